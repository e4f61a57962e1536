import { countPushes } from "../../../src/render/html/replay.js";
import { playMoves } from "./library.js";
import { keep, recall } from "./storage.js";
/** @import { Level, Standing } from "./library.js" */
/** @typedef {"moves" | "pushes"} Measure */

/** @type {Measure[]} */
const MEASURES = ["moves", "pushes"];

/** An objective's first measure. For `any` it is the pushes. @param {string} objective @returns {Measure} */
export const measureOf = (objective) => (objective.startsWith("moves") ? "moves" : "pushes");

/** A route's cost in that measure, and then in the other. @param {string} route @param {Measure} measure */
export const rank = (route, measure) => (measure === "moves" ? [route.length, countPushes(route)] : [countPushes(route), route.length]);

/** The best routes and bounds of one board. The browser keeps each gain at once. */
export class Best {
  /** @type {Partial<Record<Measure, string>>} */
  routes = {};
  /** @type {Partial<Record<Measure, number>>} */
  bounds = {};
  /** @type {string[]} The objectives for which the route is proved. */
  proved = [];
  #level;

  /** @param {Level} level */
  constructor(level) {
    this.#level = level;
    this.#recall();
    level.solutions.forEach((route) => this.#take(route));
  }

  /** Takes a route that solves the level, and says whether it is a gain. @param {string} route */
  offer(route) {
    const isGain = this.#take(route);
    if (isGain) this.#keep();
    return isGain;
  }

  /** @param {string} objective @param {Standing} standing */
  learn(objective, { status, route, bound }) {
    const measure = measureOf(objective);
    if (route !== null) this.#take(route);
    this.#raise(measure, bound);
    if (status === "optimal") this.proved = [...new Set([...this.proved, objective, measure])];
    this.#keep();
  }

  /** What is proved of that measure's route, in the command's words. @param {Measure} measure */
  claim(measure) {
    const objective = this.proved.filter((it) => measureOf(it) === measure).sort().at(-1);
    return objective && `proved optimal in ${objective.replace("/", ", then ")}`;
  }

  /** Each route under its heading for a SOK file. @returns {[string, string][]} */
  headed() {
    const measures = MEASURES.toSorted((a, b) => Number(!this.claim(a)) - Number(!this.claim(b)));
    return measures.flatMap((measure) => {
      const [route, claim] = [this.routes[measure], this.claim(measure)];
      return route ? [[`Solution ${rank(route, "moves").join("/")}${claim ? ` (${claim} by sokolean)` : ""}`, route]] : [];
    });
  }

  /** Adds what an earlier visit or another tab has kept, if the rules accept its routes. */
  #recall() {
    try {
      const { routes, bounds, proved } = recall(this.#level.board);
      const news = Object.values(routes).filter((route) => !Object.values(this.routes).includes(route));
      const played = news.map((route) => playMoves(this.#level, route));
      if (!played.every(({ isSolved }) => isSolved)) return;
      played.forEach(({ route }) => this.#take(route));
      for (const measure of MEASURES) this.#raise(measure, bounds[measure]);
      this.proved = [...new Set([...this.proved, ...proved])];
    } catch {
      // Nothing was kept for this board, or nothing that can be read.
    }
  }

  #keep() {
    this.#recall();
    keep(this.#level.board, this);
  }

  /** @param {Measure} measure @param {unknown} bound */
  #raise(measure, bound) {
    if (typeof bound === "number") this.bounds[measure] = Math.max(bound, this.bounds[measure] ?? 0);
  }

  /** @param {string} route */
  #take(route) {
    const gains = MEASURES.filter((measure) => {
      const [own, old] = [rank(route, measure), this.routes[measure]];
      return old === undefined || (own[0] - rank(old, measure)[0] || own[1] - rank(old, measure)[1]) < 0;
    });
    gains.forEach((measure) => (this.routes[measure] = route));
    return gains.length > 0;
  }
}
