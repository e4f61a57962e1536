import { clamp, sprite } from "../../../src/render/html/board.js";
import { $, onClick } from "../../../src/render/html/player.js";
import { drawLevel } from "./library.js";
import { drawGrid, frameSquares } from "./marks.js";
import { keep, recall } from "./storage.js";
import { titled } from "./words.js";
/** @import { Board, Scene } from "../../../src/render/html/board.js" */
/** @import { Keys, Player } from "../../../src/render/html/player.js" */
/** @import { Level } from "./library.js" */

/**
 * A place is a column and a row, either of which may be negative. Whatever is not listed is floor.
 * @typedef {{ wall: number[][], goal: number[][], box: number[][], player: number[][] }} Sketch
 * @typedef {keyof Sketch | "floor"} Tool
 */

/** Each stroke draws the whole level anew, and its squares must be large enough to hit. */
export const MOST_SIDE = 100;
/** @type {Tool[]} */
const TOOLS = ["wall", "floor", "goal", "box", "player"];
/** @type {Record<Tool, (keyof Sketch)[]>} What each tool takes off its square. */
const CLEARS = { wall: ["goal", "box"], floor: ["wall", "goal", "box"], goal: ["wall"], box: ["wall"], player: ["wall", "box"] };

/** @type {(a: number[]) => (b: number[]) => boolean} */
const isAt = (a) => (b) => a[0] === b[0] && a[1] === b[1];

/** @param {Scene} scene @returns {Sketch} */
function sketchOf({ width, grounds, tiles, boxes, player }) {
  /** @param {number} square */
  const place = (square) => [square % width, Math.floor(square / width)];
  /** @param {string} tile */
  const all = (tile) => grounds.flatMap((ground, square) => (tiles[ground] === tile ? [place(square)] : []));
  return { wall: all("wall"), goal: all("goal"), box: boxes.map(place), player: [place(player)] };
}

/** @returns {Sketch} */
function emptyRoom() {
  const places = Array.from({ length: 56 }, (_, square) => [square % 8, Math.floor(square / 8)]);
  return { wall: places.filter(([x, y]) => x % 7 === 0 || y % 6 === 0), goal: [], box: [], player: [[2, 3]] };
}

/** The least rectangle that holds a sketch and a margin. @param {Sketch} sketch @param {number} margin */
function frameOf(sketch, margin) {
  const ranges = [0, 1].map((axis) => Object.values(sketch).flat().map((place) => place[axis]));
  const corner = ranges.map((all) => Math.min(...all) - margin);
  return { corner, size: ranges.map((all, axis) => Math.max(...all) + margin + 1 - corner[axis]) };
}

/** @param {Sketch} sketch @param {ReturnType<typeof frameOf>} frame */
function levelOf({ wall, goal, box, player }, { corner, size }) {
  const [walls, goals, boxes, players] = [wall, goal, box, player].map((all) => all.map(([x, y]) => [x - corner[0], y - corner[1]]));
  return drawLevel({ size, walls, goals, boxes, player: players[0] });
}

/** Drawing a level. It has a margin of one square, so it grows by drawing there. */
export class Drawing {
  #sketch = emptyRoom();
  /** It stays the same during a stroke. */
  #frame = frameOf(this.#sketch, 1);
  /** @type {string | null} */
  title = null;
  /** @type {string | undefined} The text that the sketch stands for. */
  #text;
  /** @type {Sketch[]} */
  #earlier = [];
  /** @type {Tool} */
  #tool = "wall";
  /** @type {{ before: Sketch, removes: boolean } | undefined} */
  #stroke;
  #cursor = [0, 0];
  #showsCursor = false;

  /** @type {Keys} */
  keys = {
    arrowup: (event) => this.#moveCursor([0, -1], event), arrowdown: (event) => this.#moveCursor([0, 1], event),
    arrowleft: (event) => this.#moveCursor([-1, 0], event), arrowright: (event) => this.#moveCursor([1, 0], event),
    " ": ({ repeat }) => repeat || this.#dab([this.#cursor]),
    enter: ({ repeat }) => repeat || this.#dab([this.#cursor]),
    u: () => this.#undo(), z: () => this.#undo(), backspace: () => this.#undo(),
    ...Object.fromEntries(TOOLS.map((tool, at) => [at + 1, () => this.#choose(tool)])),
  };

  /** @param {Player} player @param {(text: string, isFirst: boolean) => void} onDrawn */
  constructor(player, onDrawn) {
    this.player = player;
    this.onDrawn = onDrawn;
    onClick({
      ...Object.fromEntries(TOOLS.map((tool) => [`tool-${tool}`, () => this.#choose(tool)])),
      "undo-stroke": () => this.#undo(),
      clear: () => {
        this.#earlier.push(this.#sketch);
        [this.#sketch, this.title] = [emptyRoom(), null];
        this.#publish(true);
      },
    });
    const { scene } = drawLevel({ size: [5, 1], walls: [[0, 0]], goals: [[2, 0]], boxes: [], player: [1, 0] });
    const [wall, , goal, , floor] = scene.grounds.map((ground) => scene.groundArt[ground]);
    [wall, floor, goal, scene.boxArt[0], scene.playerArt[1]].forEach((art, at) => $(`tool-${TOOLS[at]}`).prepend(sprite(art, 84)));
  }

  /** Goes on with the sketch that made this text, which may not be a level yet, or else begins one. @param {string} text @param {Level} [level] */
  enter(text, level) {
    if (text !== this.#text) {
      const [kept, fresh] = [recall("drawing"), { sketch: level ? sketchOf(level.scene) : emptyRoom(), title: level?.title ?? null }];
      ({ sketch: this.#sketch, title: this.title } = kept?.text === text ? kept : fresh);
      [this.#text, this.#earlier, this.#cursor] = [text, [], this.#sketch.player[0]];
    }
    this.#show();
  }

  #show() {
    const { corner, size } = (this.#frame = frameOf(this.#sketch, Math.max(...frameOf(this.#sketch, 0).size) < MOST_SIDE ? 1 : 0));
    this.#cursor = this.#cursor.map((at, axis) => clamp(at, corner[axis], corner[axis] + size[axis] - 1));
    this.player.load(levelOf(this.#sketch, this.#frame).scene);
  }

  /** Begins a stroke or goes on with it. @param {number[]} shown A place on the board. */
  drag(shown) {
    const [from, to] = [this.#cursor, shown.map((at, axis) => at + this.#frame.corner[axis])];
    // A quick hand passes over squares between two events.
    const steps = this.#stroke ? Math.max(...to.map((at, axis) => Math.abs(at - from[axis]))) : 1;
    for (let step = 1; step <= steps; step++) this.#paint(to.map((at, axis) => Math.round(from[axis] + ((at - from[axis]) * step) / steps)));
    [this.#cursor, this.#showsCursor] = [to, false];
    if (steps > 0) this.player.load(levelOf(this.#sketch, this.#frame).scene);
  }

  /** Ends the stroke. */
  lift() {
    const before = this.#stroke?.before;
    this.#stroke = undefined;
    if (!before || before === this.#sketch) return;
    this.#earlier.push(before);
    this.#publish(this.#earlier.length === 1);
  }

  /** @param {Board} board */
  overlay(board) {
    drawGrid(board);
    if (this.#showsCursor) frameSquares(board, [this.#cursor.map((at, axis) => at - this.#frame.corner[axis])], "#2559c7");
  }

  /** A stroke that begins on what its tool draws takes that away instead. The player can only be moved. @param {number[]} place */
  #paint(place) {
    const [tool, sketch] = [this.#tool, { ...this.#sketch }];
    const has = tool !== "floor" && sketch[tool].some(isAt(place));
    const { removes } = (this.#stroke ??= { before: this.#sketch, removes: has && tool !== "player" });
    if (tool !== "floor" && has !== removes) return;
    if ((tool === "wall" || tool === "box") && isAt(place)(sketch.player[0])) return;
    for (const kind of removes && tool !== "floor" ? [tool] : CLEARS[tool]) sketch[kind] = sketch[kind].filter((at) => !isAt(place)(at));
    if (tool !== "floor" && !removes) sketch[tool] = [...(tool === "player" ? [] : sketch[tool]), place];
    if (JSON.stringify(sketch) !== JSON.stringify(this.#sketch)) this.#sketch = sketch;
  }

  /** A whole stroke, by the keyboard. @param {number[][]} places */
  #dab(places, adds = false) {
    if (adds) this.#stroke = { before: this.#sketch, removes: false };
    places.forEach((place) => this.#paint(place));
    this.#showsCursor = true;
    this.lift();
  }

  /** @param {number[]} way @param {KeyboardEvent} event */
  #moveCursor(way, { shiftKey }) {
    const [from, { corner, size }] = [this.#cursor, this.#frame];
    this.#cursor = from.map((at, axis) => clamp(at + way[axis], corner[axis], corner[axis] + size[axis] - 1));
    this.#dab(shiftKey ? [from, this.#cursor] : [], true);
    this.player.redraw();
  }

  /** @param {Tool} tool */
  #choose(tool) {
    this.#tool = tool;
    TOOLS.forEach((it) => $(`tool-${it}`).setAttribute("aria-pressed", String(it === tool)));
  }

  #undo() {
    const sketch = this.#earlier.pop();
    if (!sketch) return;
    this.#sketch = sketch;
    this.#publish(false);
  }

  /** @param {boolean} isFirst Whether the text that it replaces is worth going back to. */
  #publish(isFirst) {
    this.#show();
    this.#text = titled(levelOf(this.#sketch, frameOf(this.#sketch, 0)).board, this.title);
    keep("drawing", { text: this.#text, sketch: this.#sketch, title: this.title });
    this.onDrawn(this.#text, isFirst);
  }
}
