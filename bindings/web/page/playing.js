import { $, onClick } from "../../../src/render/html/player.js";
import { playMoves, search } from "./library.js";
import { drawTrail, markFaults } from "./marks.js";
import { mebibytes } from "./solving.js";
import { counted, movesAndPushes, sentence } from "./words.js";
/** @import { Board } from "../../../src/render/html/board.js" */
/** @import { Keys, Player } from "../../../src/render/html/player.js" */
/** @import { Level } from "./library.js" */

/** A hint is from the shortest route if that comes at once, and else from any. */
const HINT_SEARCHES = [{ objective: "moves", seconds: 2 }, { objective: "any", seconds: 30 }];

/** Playing by hand. The library makes each move, and the player shows it. */
export class Playing {
  /** @type {Level | undefined} */
  #level;
  #moves = "";
  /** The hinted route from the start, for as long as the moves agree with it. */
  #plan = "";
  #isPlanShortest = false;
  /** @type {number[][]} */
  #stuck = [];
  /** @type {AbortController | undefined} */
  #thinking;

  /** @type {Keys} */
  keys = {
    arrowup: () => this.#go("u"), arrowdown: () => this.#go("d"),
    arrowleft: () => this.#go("l"), arrowright: () => this.#go("r"),
    u: () => this.#undo(), z: () => this.#undo(), backspace: () => this.#undo(),
    r: () => this.#play(""),
    h: () => this.#hint(),
    f: ({ repeat }) => repeat || this.player.toggleWhole(),
  };

  /** @param {Player} player @param {(route: string) => boolean} onSolved Says whether the route is a gain. */
  constructor(player, onSolved) {
    this.player = player;
    this.onSolved = onSolved;
    onClick({
      up: () => this.#go("u"), down: () => this.#go("d"), left: () => this.#go("l"), right: () => this.#go("r"),
      undo: () => this.#undo(),
      restart: () => this.#play(""),
      hint: () => this.#hint(),
    });
  }

  /** Goes on with the game on that board, or begins one. @param {Level} level */
  enter(level) {
    if (level.board !== this.#level?.board) this.#moves = this.#plan = "";
    this.#level = level;
    this.#play(this.#moves);
  }

  leave() {
    this.#thinking?.abort();
    this.#thinking = undefined;
  }

  /** Walks to a square, or pushes the box on it. @param {number[]} place */
  click(place) {
    this.#play(this.#moves, place);
  }

  /** @param {Board} board */
  overlay(board) {
    markFaults(board, this.#stuck);
    drawTrail(board, this.#nextPush());
  }

  /** @param {string} moves */
  #go(moves) {
    this.#play(this.#moves + moves);
  }

  #undo() {
    this.#play(this.#moves.slice(0, -1));
  }

  /** @param {string} moves @param {number[]} [square] */
  #play(moves, square) {
    if (!this.#level) return;
    let played;
    try {
      played = playMoves(this.#level, moves, square);
    } catch {
      return this.#say("Not that way.");
    }
    this.leave();
    const { route, isSolved, stuck } = played;
    if (!this.#plan.startsWith(route) || route.length < this.#moves.length) this.#plan = "";
    [this.#moves, this.#stuck] = [route, stuck ? [stuck] : []];
    this.player.setRoute(route);
    this.player.go(route.length, true);
    if (isSolved) this.#say(`Solved in ${movesAndPushes(route)}.${this.onSolved(route) ? " It is kept as the best so far." : ""}`);
    else if (stuck) this.#say("The marked box is stuck for good.");
    else this.#say(this.#plan ? this.#describePlan() : "Push every box onto a goal. Choose a square to walk to it.");
  }

  /** Asks for a hint, or follows the one on show. */
  async #hint() {
    const { placed, scene } = this.player.replay;
    if (!this.#level || this.#thinking || placed === scene.boxes.length) return;
    if (this.#plan) return this.#go(this.#nextPush());
    const { signal } = (this.#thinking = new AbortController());
    let reply = "The solver found no route in time.";
    this.#say("Looking for a hint…");
    try {
      for (const attempt of HINT_SEARCHES) {
        const found = await search(this.#level, { ...attempt, mebibytes: mebibytes(), after: this.#moves }, signal);
        if (!found) return;
        if (found.status === "unsolvable") reply = `There is no solution from here.${this.#moves ? " Undo or restart." : ""}`;
        else if (!found.route) continue;
        else [this.#plan, this.#isPlanShortest] = [this.#moves + found.route, found.status === "optimal"];
        break;
      }
    } catch (error) {
      reply = sentence(error);
    }
    this.#thinking = undefined;
    this.#say(this.#plan ? this.#describePlan() : reply);
    this.player.redraw();
  }

  #nextPush() {
    return this.#plan.slice(this.#moves.length).match(/^[a-z]*[A-Z]/)?.[0] ?? "";
  }

  #describePlan() {
    const way = ["up", "down", "left", "right"]["udlr".indexOf(this.#plan[this.#moves.length].toLowerCase())];
    const left = counted(this.#plan.length - this.#moves.length, "move");
    return `Go ${way}, or press Hint again. ${left} to go${this.#isPlanShortest ? ", the fewest possible" : ""}.`;
  }

  /** @param {string} text */
  #say(text) {
    if ($("advice").textContent !== text) $("advice").textContent = text;
  }
}
