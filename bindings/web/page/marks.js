/** @import { Board } from "../../../src/render/html/board.js" */

// What the page draws over the board. A place is a column and a row.

/** Frames squares, large enough to be seen however small they are. @param {Board} board @param {number[][]} places @param {string} colour */
export function frameSquares(board, places, colour) {
  const { pen, tile } = board;
  const side = Math.max(tile, 12 * devicePixelRatio);
  pen.beginPath();
  for (const place of places) {
    const [x, y] = board.pixel(place).map((start) => start + (tile - side) / 2);
    pen.roundRect(x, y, side, side, side / 6);
  }
  const width = Math.max(side / 12, 2 * devicePixelRatio);
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: width + 2 * devicePixelRatio }).stroke();
  Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
}

/** @param {Board} board @param {number[][]} places */
export function markFaults(board, places) {
  frameSquares(board, places, "#e11d2e");
  Object.assign(board.pen, { fillStyle: "#e11d2e66" }).fill();
}

/** Draws an arrow along moves from the player's square, to where their last one pushes its box. @param {Board} board @param {string} moves */
export function drawTrail(board, moves) {
  if (!moves) return;
  const { pen, tile, replay } = board;
  let [place, way] = [board.place(replay.player), [0, 0]];
  /** @type {(ahead: number, aside?: number) => [number, number]} */
  const point = (ahead, aside = 0) => {
    const [x, y] = board.pixel(place);
    return [x + (0.5 + ahead * way[0] + aside * way[1]) * tile, y + (0.5 + ahead * way[1] + aside * way[0]) * tile];
  };
  pen.beginPath();
  for (const [index, letter] of [...moves.toLowerCase()].entries()) {
    way = [[0, -1], [0, 1], [-1, 0], [1, 0]]["udlr".indexOf(letter)];
    // Each step is a line of its own, since the next may lie in another strip.
    pen.moveTo(...point(index === 0 ? 0.45 : 0));
    pen.lineTo(...point(1));
    place = place.map((at, axis) => at + way[axis]);
  }
  for (const aside of [-0.2, 0, 0.2]) {
    pen.moveTo(...point(aside ? 0.7 : 0, aside));
    pen.lineTo(...point(0.9));
  }
  pen.lineCap = "round";
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: tile / 5 }).stroke();
  Object.assign(pen, { strokeStyle: "#2559c7", lineWidth: tile / 9 }).stroke();
}

/** Rules off the squares, also those outside the walls. @param {Board} board */
export function drawGrid(board) {
  const { pen, size, tile } = board;
  const [left, top] = board.pixel([0, 0]);
  pen.fillStyle = "#8892aa55";
  for (let x = 0; x <= size[0]; x++) pen.fillRect(left + x * tile, top, 1, size[1] * tile);
  for (let y = 0; y <= size[1]; y++) pen.fillRect(left, top + y * tile, size[0] * tile, 1);
}
