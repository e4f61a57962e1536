/** @import { Replay } from "./replay.js" */

/**
 * @typedef {[number[], number, number]} Stroke Two corners or ends, a radius or width, and a colour.
 * @typedef {({ slab: Stroke, line?: undefined } | { slab?: undefined, line: Stroke })[]} Art
 *
 * @typedef {object} Scene What `html/mod.rs` writes. Squares are numbered in reading order.
 * @property {number} width
 * @property {number} height
 * @property {number} player
 * @property {number[]} boxes
 * @property {number[]} grounds Each square's place in `tiles` and in `groundArt`.
 * @property {("wall" | "floor" | "goal")[]} tiles
 * @property {Art[]} groundArt
 * @property {Art[]} boxArt Off a goal, and on one.
 * @property {Art[]} playerArt For each direction.
 * @property {boolean} isCourseMap
 * @property {string} route
 */

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** @param {HTMLCanvasElement} canvas */
const penOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @type {(width: number, height: number) => HTMLCanvasElement} */
const newCanvas = (width, height) => Object.assign(document.createElement("canvas"), { width, height });

/** @param {Art} art @param {number} size */
export function sprite(art, size) {
  const image = newCanvas(size, size);
  const pen = penOf(image);
  pen.scale(size, size);
  pen.lineCap = "round";
  for (const { slab, line } of art) {
    const [[x0, y0, x1, y1], measure, colour] = slab ?? line;
    pen.fillStyle = pen.strokeStyle = "#" + colour.toString(16).padStart(8, "0");
    pen.beginPath();
    if (slab) {
      pen.roundRect(x0, y0, x1 - x0, y1 - y0, measure);
      pen.fill();
    } else {
      pen.lineWidth = measure;
      pen.moveTo(x0, y0);
      pen.lineTo(x1, y1);
      pen.stroke();
    }
  }
  return image;
}

/** The bare level at one pixel a square. @param {Scene} scene */
function mapOf({ width, height, grounds, groundArt }) {
  const [image, pixels] = [newCanvas(width, height), new ImageData(width, height)];
  const colours = groundArt.map((art) => penOf(sprite(art, 9)).getImageData(4, 4, 1, 1).data);
  grounds.forEach((ground, square) => pixels.data.set(colours[ground], 4 * square));
  penOf(image).putImageData(pixels, 0, 0);
  return image;
}

/**
 * Draws a level. If it is too large to be legible, the view `follows` the player beside an overview,
 * or shows it `folded`, which is whole but cut into strips if it is long, or else `plain`.
 * A place is a column and a row.
 */
export class Board {
  /** The side of a square, in the canvas's pixels. */
  tile = 0;
  isLarge = false;
  #follows = false;
  #strips = 1;
  /** The pixel at which the level begins. */
  #origin = [0, 0];
  /** @type {number[] | undefined} The place that the view follows. */
  #centre;
  #corner = 0;
  /** @type {Map<Art, HTMLCanvasElement>} */
  #sprites = new Map();
  /** @type {HTMLCanvasElement | undefined} */
  #map;

  /** @param {HTMLCanvasElement} canvas @param {Replay} replay */
  constructor(canvas, replay) {
    this.canvas = canvas;
    this.pen = penOf(canvas);
    this.replay = replay;
    this.size = [replay.scene.width, replay.scene.height];
    /** The axis along which the level is cut. */
    this.long = Number(this.size[1] > this.size[0]);
  }

  /** @param {"follows" | "folded" | "plain"} view */
  resize(view) {
    const [{ canvas, tile: before }, [width, height], ratio] = [this, this.size, devicePixelRatio];
    canvas.width = canvas.clientWidth * ratio;
    canvas.height = canvas.clientHeight * ratio;
    /** @param {number} strips */
    const fit = (strips) => Math.min(canvas.width / this.#folded(strips)[0], canvas.height / this.#folded(strips)[1]);
    this.isLarge = fit(1) < 14 * ratio;
    this.#follows = this.isLarge && view === "follows";
    this.#strips = 1;
    for (let strips = 2; this.isLarge && view === "folded" && strips <= 24; strips++) {
      if (fit(strips) > Math.max(fit(this.#strips), 2 * fit(1), 4)) this.#strips = strips;
    }
    const across = Math.max(canvas.width / (width + 2), canvas.height / height);
    const tile = this.#follows ? clamp(across, 24 * ratio, 36 * ratio) : Math.min(fit(this.#strips), 88 * ratio);
    this.tile = tile >= 4 ? Math.floor(tile) : tile;
    if (this.tile !== before) this.#sprites.clear();
  }

  /** @param {number} square */
  place(square) {
    return [square % this.size[0], Math.floor(square / this.size[0])];
  }

  /** The pixel at the top left of a place. @param {number[]} place */
  pixel(place) {
    const strip = Math.floor(Math.round(place[this.long]) / this.#folded(this.#strips)[this.long]);
    return place.map((at, axis) => Math.round(this.#origin[axis] + (at + strip * this.#stride(axis)) * this.tile));
  }

  /** The place under a pointer, if the level has it. @param {MouseEvent} event */
  placeAt({ offsetX, offsetY }) {
    const shown = [offsetX, offsetY].map((at, axis) => Math.floor((at * devicePixelRatio - this.#origin[axis]) / this.tile));
    const strip = Math.floor(shown[1 - this.long] / this.#stride(1 - this.long));
    const place = shown.map((at, axis) => at - strip * this.#stride(axis));
    return place.every((at, axis) => at >= 0 && at < this.size[axis]) ? place : undefined;
  }

  /** Draws the last move `lag` of a square short of its end. */
  draw(lag = 0) {
    const { canvas, replay, tile } = this;
    const { scene, boxes } = replay;
    const last = replay.moves - 1;
    const facing = last < 0 ? 1 : replay.direction(last);
    /** @param {number} square */
    const sliding = (square) => this.place(square).map((at, axis) => at - lag * [[0, 0, -1, 1], [-1, 1, 0, 0]][axis][facing]);
    const player = sliding(replay.player);
    const [left, top] = this.#aim(player);
    this.pen.clearRect(0, 0, canvas.width, canvas.height);
    if (tile < 4) return this.#drawMap(left, top, tile, player);

    const visible = [];
    const [right, bottom] = this.#follows ? [(canvas.width - left) / tile, (canvas.height - top) / tile] : this.size;
    for (let y = Math.max(0, Math.floor(-top / tile)); y < Math.min(scene.height, bottom); y++) {
      for (let x = Math.max(0, Math.floor(-left / tile)); x < Math.min(scene.width, right); x++) {
        this.#stamp(scene.groundArt[scene.grounds[y * scene.width + x]], [x, y]);
        if (boxes[y * scene.width + x]) visible.push(y * scene.width + x);
      }
    }
    const pushed = lag > 0 && replay.isPush(last) ? replay.player + replay.offset(last) : -1;
    for (const box of visible) {
      const nearest = box === pushed && lag > 0.3 ? replay.player : box;
      this.#stamp(scene.boxArt[Number(replay.isGoal(nearest))], box === pushed ? sliding(box) : this.place(box));
    }
    this.#stamp(scene.playerArt[facing], player);
    if (this.#follows) this.#drawOverview(player);
  }

  /** The squares across and down when the level is cut into strips, with one square between them. @param {number} strips */
  #folded(strips) {
    return this.size.map((length, axis) => (axis === this.long ? Math.ceil(length / strips) : strips * (length + 1) - 1));
  }

  /** How many squares each strip is shifted from the one before. @param {number} axis */
  #stride(axis) {
    return axis === this.long ? -this.#folded(this.#strips)[axis] : this.size[axis] + 1;
  }

  /** Centres the level, or else keeps the player near the middle. @param {number[]} player */
  #aim(player) {
    const [{ tile }, centre] = [this, (this.#centre ??= player)];
    return (this.#origin = [this.canvas.width, this.canvas.height].map((room, axis) => {
      const length = this.#folded(this.#strips)[axis] * tile;
      if (length <= room + 1) return Math.round((room - length) / 2);
      const slack = room / tile / 6;
      centre[axis] = clamp(centre[axis], player[axis] - slack, player[axis] + slack);
      return Math.round(clamp(room / 2 - (centre[axis] + 0.5) * tile, room - length, 0));
    }));
  }

  /** @param {Art} art @param {number[]} place */
  #stamp(art, place) {
    const [image, [x, y]] = [this.#sprites.get(art) ?? sprite(art, this.tile), this.pixel(place)];
    this.#sprites.set(art, image);
    this.pen.drawImage(image, x, y);
  }

  /** @param {number} left @param {number} top @param {number} scale @param {number[]} player */
  #drawMap(left, top, scale, player) {
    const { pen, replay } = this;
    const { scene, boxes } = replay;
    pen.imageSmoothingEnabled = scale < 1;
    pen.drawImage((this.#map ??= mapOf(scene)), left, top, scene.width * scale, scene.height * scale);
    /** @type {(place: number[], size: number, colour: string) => void} */
    const dot = ([x, y], size, colour) => {
      pen.fillStyle = colour;
      pen.fillRect(left + (x + 0.5) * scale - size / 2, top + (y + 0.5) * scale - size / 2, size, size);
    };
    // A few boxes are worth enlarging, but a crowd of them would hide the level.
    const size = Math.max(scale, scene.boxes.length < 1000 ? 2 : 0);
    for (let at = boxes.indexOf(1); at >= 0; at = boxes.indexOf(1, at + 1)) {
      dot(this.place(at), size, replay.isGoal(at) ? "#1fa563" : "#e08a12");
    }
    dot(player, Math.max(scale, 5 * devicePixelRatio), "#3b82f6");
  }

  /** @param {number[]} player */
  #drawOverview(player) {
    const [{ pen, size, tile }, origin, ratio] = [this, this.#origin, devicePixelRatio];
    const room = [this.canvas.width, this.canvas.height];
    const sixteenth = Math.sqrt((room[0] * room[1]) / 16 / (size[0] * size[1]));
    const scale = Math.min(room[0] / size[0], room[1] / size[1], sixteenth, 4 * ratio);
    const [extent, gap] = [size.map((length) => length * scale), 6 * ratio];
    const beside = origin.map((start, axis) => clamp(start + size[axis] * tile + 6 * gap, 0, room[axis] - extent[axis]));
    // The overview keeps its corner until the player comes within a square or two of it.
    const corners = [beside, [0, beside[1]], [beside[0], 0], [0, 0]];
    /** @param {number[]} corner */
    const isClear = (corner) => corner.some((start, axis) => {
      const at = origin[axis] + (player[axis] + 0.5) * tile;
      return Math.abs(at - start - extent[axis] / 2) > extent[axis] / 2 + gap + 2 * tile;
    });
    if (!isClear(corners[this.#corner])) this.#corner = Math.max(0, corners.findIndex(isClear));
    const [x, y] = corners[this.#corner];
    pen.fillStyle = getComputedStyle(document.body).backgroundColor;
    pen.fillRect(x - gap, y - gap, extent[0] + 2 * gap, extent[1] + 2 * gap);
    this.#drawMap(x, y, scale, player);
    const [[x0, x1], [y0, y1]] = origin.map((start, axis) =>
      [-start, room[axis] - start].map((edge) => clamp(edge / tile, 0, size[axis]) * scale));
    // No square has this colour, and it shows on light and on dark.
    pen.strokeStyle = "#e0187a";
    pen.lineWidth = 3 * ratio;
    pen.strokeRect(x + x0, y + y0, x1 - x0, y1 - y0);
  }
}
