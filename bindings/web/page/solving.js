import { $, copy, onClick } from "../../../src/render/html/player.js";
import { measureOf, rank } from "./best.js";
import { search, toSok } from "./library.js";
import { keep, recall } from "./storage.js";
import { counted, movesAndPushes, sentence } from "./words.js";
/** @import { Best } from "./best.js" */
/** @import { Level, Standing } from "./library.js" */

const objectives = /** @type {HTMLSelectElement} */ ($("objective"));
const memory = /** @type {HTMLSelectElement} */ ($("memory"));

/** The memory that the user allows a search. */
export const mebibytes = () => Number(memory.value);

/** @param {Standing} standing */
function whyUnsolvable({ cause, squares }) {
  if (cause === "too_few_targets") return `There are too few goals that a box can reach.${squares.length ? " None can reach those marked." : ""}`;
  if (squares.length === 0) return "No sequence of pushes puts every box on a goal.";
  return squares.length === 1 ? "The marked box can never reach a goal." : "The marked boxes can never all be on goals.";
}

/** The panel that starts and stops a search, and says what is known of the level. */
export class Solving {
  /** @type {{ level: Level, best: Best } | undefined} */
  #subject;
  /** @type {AbortController | undefined} Set while a search runs. */
  #running;
  /** @type {Standing | undefined} How the last search stands or has ended. */
  #standing;
  #failure = "";
  #work = "";

  /** @param {(news: "start" | "progress" | "end" | "objective") => void} onNews */
  constructor(onNews) {
    this.onNews = onNews;
    // A phone ends a page that takes much memory.
    const usual = { objective: "moves", memory: matchMedia("(pointer: coarse)").matches ? "256" : "1024" };
    for (const select of [objectives, memory]) {
      select.value = recall(select.id);
      select.value ||= usual[/** @type {"objective" | "memory"} */ (select.id)];
      select.addEventListener("change", () => keep(select.id, select.value));
    }
    objectives.addEventListener("change", () => {
      if (!this.faults) this.#standing = undefined;
      this.#work = this.#failure = "";
      this.render();
      onNews("objective");
    });
    onClick({
      solve: () => (this.#running ? this.#running.abort() : this.start()),
      save: () => this.#save(),
      "copy-command": () => copy($("copy-command"), $("command").textContent),
    });
  }

  /** The best route for the chosen objective. */
  get route() {
    return this.#subject?.best.routes[measureOf(objectives.value)];
  }

  /** The squares at fault, if it is proved that there is no route. */
  get faults() {
    return this.#standing?.status === "unsolvable" ? this.#standing.squares : undefined;
  }

  /** Turns to a level, or to none. A search goes on if the board is the same. @param {{ level: Level, best: Best }} [subject] */
  show(subject) {
    if (subject?.best !== this.#subject?.best) {
      this.#running?.abort();
      [this.#running, this.#standing, this.#failure, this.#work] = [undefined, undefined, "", ""];
    }
    this.#subject = subject;
    this.render();
  }

  async start() {
    if (!this.#subject || this.#running) return;
    const [{ level, best }, objective, running, began] = [this.#subject, objectives.value, new AbortController(), performance.now()];
    [this.#running, this.#standing, this.#failure] = [running, undefined, ""];
    let states = 0;
    /** @param {Standing} [standing] */
    const note = (standing) => {
      if (standing) best.learn(objective, standing);
      if (this.#running !== running) return;
      // The search for the boxes at fault may fail, and the level is still unsolvable.
      if (standing && (!this.faults || standing.status === "unsolvable")) this.#standing = standing;
      states = Math.max(states, standing?.states ?? 0);
      const seconds = (performance.now() - began) / 1000;
      this.#work = `${seconds.toFixed(seconds < 10 ? 1 : 0)} s, ${counted(states, "state")}`;
      this.render();
      if (standing) this.onNews("progress");
    };
    const timer = setInterval(note, 100);
    const result = search(level, { objective, mebibytes: mebibytes(), route: this.route, findsFaults: true }, running.signal, note);
    note();
    this.onNews("start");
    try {
      note(await result);
    } catch (error) {
      if (this.#running === running) this.#failure = sentence(error);
    }
    clearInterval(timer);
    if (this.#running !== running) return;
    this.#running = undefined;
    this.render();
    this.onNews("end");
  }

  render() {
    const [{ route }, objective, isRunning] = [this, objectives.value, Boolean(this.#running)];
    const [best, measure] = [this.#subject?.best, measureOf(objective)];
    const cost = route === undefined ? undefined : rank(route, measure)[0];
    const bound = objective === "any" ? undefined : best?.bounds[measure];
    const isProved = best?.proved.includes(objective);
    const isFull = this.#standing?.status === "stopped" && !isProved;

    $("solve").textContent = isRunning ? "Stop" : "Solve";
    for (const id of ["solve", "save"]) $(id).toggleAttribute("disabled", !best);
    objectives.disabled = memory.disabled = isRunning;
    $("gap").hidden = objective === "any" || Boolean(this.faults);
    $("gap").classList.toggle("running", isRunning);
    $("bound").textContent = bound?.toLocaleString("en") ?? "?";
    $("best").textContent = cost?.toLocaleString("en") ?? "?";
    $("measure").textContent = measure;
    // The gap between the two bars is the share of the route that may yet be saved.
    const share = (bound ?? 0) / (cost || 1);
    $("gap").style.setProperty("--bound", String(isProved ? 1 : bound ? Math.max(0.1, cost ? share : 0) : 0));
    $("gap").style.setProperty("--best", String(isProved ? 1 : cost ? Math.max(0.1, share) : 0));

    const words = this.#describe(objective, isProved, isFull);
    // A screen reader reads these out whenever they are set.
    ["verdict", "detail"].forEach((id, at) => $(id).textContent === words[at] || ($(id).textContent = words[at]));
    $("result").className = this.faults || this.#failure ? "bad" : isProved && !isRunning ? "good" : "";
    $("work").textContent = this.#work;
    $("overnight").hidden = !isFull;
    // A line breaks only between these.
    const parts = ["sokolean solve", this.#fileName(), `--objective ${objective}`, "--work-dir night"];
    $("command").replaceChildren(...parts.flatMap((textContent) => [" ", Object.assign(document.createElement("span"), { textContent })]).slice(1));
  }

  /** A verdict, and a sentence for below it. @param {string} objective @param {boolean | undefined} isProved @param {boolean} isFull */
  #describe(objective, isProved, isFull) {
    const { route } = this;
    const found = route === undefined ? "No route yet." : `Best so far: ${movesAndPushes(route)}.`;
    if (!this.#subject) return ["Nothing to solve", $("error").textContent || "Paste a level, open a file or draw one."];
    if (this.#failure) return ["Not solved", this.#failure];
    if (this.#standing && this.faults) return ["No solution", this.#running ? "Looking for the boxes at fault…" : whyUnsolvable(this.#standing)];
    if (this.#running) return ["Searching…", found];
    if (isFull) return ["The page's memory is full", found];
    if (route === undefined) return this.#work ? ["Stopped", found] : ["Ready", "Press Solve. It all runs in your browser."];
    if (isProved) return [`Proved optimal in ${objective.replace("/", ", then ")}`, `${movesAndPushes(route)}.`];
    return objective === "any" ? ["A route", `${movesAndPushes(route)}. A shorter one may exist.`] : ["Not proved", found];
  }

  /** It is safe in any shell, and on any file system. */
  #fileName() {
    const words = this.#subject?.level.title?.toLowerCase().match(/[a-z0-9]+/g) ?? ["level"];
    return `${words.join("-").slice(0, 40)}.sok`;
  }

  #save() {
    if (!this.#subject) return;
    const href = URL.createObjectURL(new Blob([toSok(this.#subject.level, this.#subject.best.headed())]));
    Object.assign(document.createElement("a"), { href, download: this.#fileName() }).click();
  }
}
