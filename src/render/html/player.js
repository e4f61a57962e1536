import { Board, clamp } from "./board.js";
import { Replay, countPushes } from "./replay.js";
/** @import { Scene } from "./board.js" */
/** @typedef {Record<string, (event: KeyboardEvent) => void>} Keys What each key does, by its name in small letters. */

/** @param {string} id */
export const $ = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
export const calm = matchMedia("(prefers-reduced-motion: reduce)");
const speed = /** @type {HTMLSelectElement} */ ($("speed"));
const scrub = /** @type {HTMLInputElement} */ ($("scrub"));

/** Plays a route, with the controls of `player.html`. */
export class Player {
  isPlaying = false;
  /** @type {"follows" | "folded" | "plain"} */
  view = "follows";
  /** @type {(board: Board) => void} Draws over each picture. */
  overlay = () => {};
  /** The move in the picture, which glides to the replay's. */
  #shown = 0;
  /** @type {number | undefined} When the last picture was drawn, if another is to come. */
  #drawnAt;

  /** @type {Keys} */
  keys = {
    " ": ({ repeat }) => repeat || this.togglePlay(),
    f: ({ repeat }) => repeat || this.toggleWhole(),
    home: () => this.go(0),
    end: () => this.go(Infinity),
    arrowleft: ({ shiftKey }) => (shiftKey ? this.#goToPush(-1) : this.go(this.replay.moves - 1)),
    arrowright: ({ shiftKey }) => (shiftKey ? this.#goToPush(1) : this.go(this.replay.moves + 1, true)),
    arrowup: () => changeSpeed(1), "+": () => changeSpeed(1),
    arrowdown: () => changeSpeed(-1), "-": () => changeSpeed(-1),
  };

  /** @param {Scene} scene */
  constructor(scene) {
    this.board = new Board(/** @type {HTMLCanvasElement} */ ($("board")), new Replay(scene));
    onClick({
      start: () => this.go(0),
      back: () => this.go(this.replay.moves - 1),
      play: () => this.togglePlay(),
      forward: () => this.go(this.replay.moves + 1, true),
      end: () => this.go(Infinity),
      fit: () => this.toggleWhole(),
      // The course's judge wants capitals.
      copy: () => copy($("copy"), this.replay.scene.isCourseMap ? this.replay.route.toUpperCase() : this.replay.route),
    });
    scrub.addEventListener("input", () => this.go(Number(scrub.value)));
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
    new ResizeObserver(() => this.resize()).observe(this.board.canvas);
    this.load(scene);
  }

  get replay() {
    return this.board.replay;
  }

  /** Shows a level at the start of a route. @param {Scene} scene */
  load(scene, route = scene.route) {
    if (scene !== this.replay.scene) this.board = new Board(this.board.canvas, new Replay(scene));
    // A route that follows another keeps the user's speed.
    if (!this.replay.route) speed.value = route.length > 400 ? "16" : "8";
    this.setRoute(route);
    this.go(0);
    this.resize();
  }

  /** Takes another route, and goes back to where the two part. @param {string} route */
  setRoute(route) {
    const { replay } = this;
    let shared = 0;
    while (shared < replay.moves && route[shared] === replay.route[shared]) shared++;
    this.go(shared);
    replay.route = route;
    scrub.max = String(route.length);
    for (const [count, total] of Object.entries({ moves: route.length, pushes: countPushes(route), placed: replay.scene.boxes.length })) {
      $(`all-${count}`).textContent = String(total);
      $(count).style.minWidth = `${String(total).length}ch`;
    }
  }

  /** @param {number} moves */
  go(moves, glides = false) {
    const { replay } = this;
    const before = replay.moves;
    replay.seek(clamp(moves, 0, replay.route.length));
    this.isPlaying = false;
    this.#shown = glides ? Math.max(before, replay.moves - 1) : replay.moves;
    this.redraw();
  }

  togglePlay() {
    const plays = !this.isPlaying;
    if (plays && this.replay.moves === this.replay.route.length) this.go(0);
    this.isPlaying = plays;
    this.redraw();
  }

  toggleWhole() {
    this.view = this.view === "follows" ? "folded" : "follows";
    this.resize();
  }

  resize() {
    this.board.resize(this.view);
    $("fit").hidden = $("fit-key").hidden = !this.board.isLarge;
    $("fit").setAttribute("aria-pressed", String(this.view !== "follows"));
    // Resizing has wiped the canvas.
    this.#draw();
  }

  redraw() {
    this.#report();
    if (this.#drawnAt === undefined) requestAnimationFrame((now) => this.#tick(now));
    this.#drawnAt ??= performance.now();
  }

  /** @param {number} now */
  #tick(now) {
    const [{ replay }, seconds] = [this, clamp((now - (this.#drawnAt ?? now)) / 1000, 0, 0.1)];
    if (this.isPlaying) {
      this.#shown = Math.min(replay.route.length, this.#shown + seconds * Number(speed.value));
      this.isPlaying = this.#shown < replay.route.length;
      replay.seek(Math.ceil(this.#shown));
    } else {
      this.#shown = Math.min(replay.moves, this.#shown + seconds * 10);
    }
    this.#report();
    this.#draw();
    this.#drawnAt = this.isPlaying || this.#shown < replay.moves ? now : undefined;
    if (this.#drawnAt !== undefined) requestAnimationFrame((now) => this.#tick(now));
  }

  #draw() {
    this.board.draw(calm.matches ? 0 : this.replay.moves - this.#shown);
    this.overlay(this.board);
  }

  #report() {
    const { moves, pushes, placed, route, scene } = this.replay;
    for (const [id, count] of Object.entries({ moves, pushes, placed })) $(id).textContent = String(count);
    const isSolved = placed === scene.boxes.length && this.#shown === moves;
    if (document.body.classList.contains("solved") !== isSolved) $("solved").textContent = isSolved ? "Solved" : "";
    document.body.classList.toggle("solved", isSolved);
    scrub.value = String(moves);
    scrub.style.setProperty("--done", `${(100 * moves) / (route.length || 1)}%`);
    $("past").textContent = route.substring(moves - 48, moves - 1);
    $("now").textContent = route[moves - 1] ?? "";
    $("future").textContent = route.substring(moves, moves + 48);
    $("play").setAttribute("aria-label", this.isPlaying ? "Pause" : "Play");
  }

  /** @param {1 | -1} way */
  #goToPush(way) {
    let moves = this.replay.moves + way;
    while (moves > 0 && moves < this.replay.route.length && !this.replay.isPush(moves - 1)) moves += way;
    this.go(moves);
  }
}

/** @param {number} by */
function changeSpeed(by) {
  speed.selectedIndex = clamp(speed.selectedIndex + by, 0, speed.length - 1);
}

/** Copies the text, and says so on the button. @param {HTMLElement} button @param {string} text */
export async function copy(button, text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    prompt("Copy this", text);
    return;
  }
  const label = (button.dataset.label ??= button.textContent);
  button.style.width = `${button.getBoundingClientRect().width}px`;
  button.textContent = "Copied";
  setTimeout(() => Object.assign(button, { textContent: label, style: "" }), 1500);
}

/** Gives buttons their actions, by id. @param {Record<string, () => unknown>} actions */
export function onClick(actions) {
  for (const [id, action] of Object.entries(actions)) {
    $(id).addEventListener("click", (event) => {
      // After a click with the mouse, Space plays instead of pressing the button again.
      if (event.detail > 0) $(id).blur();
      action();
    });
  }
}

/** Acts on a key, unless the control in focus has its own use for it. @param {Keys} keys @param {KeyboardEvent} event */
export function press(keys, event) {
  const [key, target] = [event.key.toLowerCase(), /** @type {Element} */ (event.target)];
  // A held Enter clicks again and again, which suits steps and not switches.
  if (key === "enter" && event.repeat && target.matches("button:not([data-repeats])")) event.preventDefault();
  const isTaken = target.closest("textarea, dialog") || (target.matches("select") && key !== "f")
    || (target.matches("button") && [" ", "enter"].includes(key));
  if (isTaken || !Object.hasOwn(keys, key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[key](event);
}
