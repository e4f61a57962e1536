import { $, copy, onClick } from "../../../src/render/html/player.js";
import { choose } from "./chooser.js";
import { readLevels } from "./library.js";
import { keep, recall } from "./storage.js";
import { counted, sentence, titled } from "./words.js";
/** @import { Level, Source } from "./library.js" */

/** A file is read on the page's own thread, which a longer one would hold up. */
const MOST_MEBIBYTES = 32;

const area = /** @type {HTMLTextAreaElement} */ ($("text"));
const picker = /** @type {HTMLInputElement} */ ($("file"));

/**
 * The level's text, and the ways in which it comes: typed, pasted, opened, dropped or linked.
 * A text that is replaced stays in the tab's history, so Back brings it again.
 */
export class LevelText {
  /** @type {Level | undefined} */
  level;
  /** @type {Parameters<typeof choose>[0] | undefined} */
  #pack;

  /** @param {(isDrawn: boolean) => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    area.addEventListener("input", () => this.#read());
    addEventListener("paste", (event) => {
      const text = event.clipboardData?.getData("text");
      // A whole level takes the place of the last, wherever the caret is.
      if (!text || (event.target === area && !holdsLevels(text))) return;
      event.preventDefault();
      if (this.#replace(text) > 1) this.#choose(this.#pack);
    });
    addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
    addEventListener("drop", (event) => {
      const file = event.dataTransfer?.files[0];
      if (file) event.preventDefault();
      this.#open(file);
    });
    picker.addEventListener("change", () => this.#open(picker.files?.[0]).then(() => (picker.value = "")));
    addEventListener("popstate", () => this.restore());
    onClick({
      open: () => picker.click(),
      pack: () => this.#choose(this.#pack),
      examples: () => this.#choose({ name: "Examples", source: examples(), total: readLevels(examples(), { skip: 0, count: 0 }).total }),
      link: () => copy($("link"), this.#link()),
    });
  }

  get value() {
    return area.value;
  }

  /** Takes the text of the link, or else of this tab, of the last visit or of the first example. */
  restore() {
    const linked = new URLSearchParams(location.hash.slice(1)).get("level");
    area.value = linked ?? history.state ?? recall("text") ?? readLevels(examples(), { skip: 0, count: 1 }).entries[0].text;
    this.#read();
  }

  /** Takes a board from the editor. @param {string} text @param {boolean} isFirst */
  draw(text, isFirst) {
    if (isFirst) history.pushState(null, "");
    area.value = text;
    this.#read(true);
  }

  /** @param {string} text */
  #replace(text) {
    history.pushState(null, "");
    area.value = text;
    return this.#read();
  }

  /** Reads the text's first level, and gives the number of its levels. */
  #read(isDrawn = false) {
    const source = area.value;
    let [total, faults] = [0, /** @type {unknown[]} */ ([])];
    this.level = undefined;
    try {
      const read = readLevels(source, { skip: 0, count: 1 });
      const [entry] = read.entries;
      [total, faults] = [read.total, entry.error ? [entry.error] : entry.warnings];
      if (entry.scene) this.level = { ...entry, scene: entry.scene };
    } catch (error) {
      if (source.trim()) faults = [error];
    }
    if (total > 1) this.#setPack({ name: "Your text", source, total });
    this.#complain(faults.slice(0, 3).map(sentence).join("\n"), Boolean(this.level));
    area.setAttribute("aria-invalid", String(!this.level && faults.length > 0));
    $("link").toggleAttribute("disabled", !this.level);
    this.onChange(isDrawn);
    keep("text", source);
    // Without the link, so that a reload shows the text as it is now.
    history.replaceState(source, "", address());
    return total;
  }

  /** @param {File | undefined} file */
  async #open(file) {
    if (!file) return;
    try {
      if (file.size > MOST_MEBIBYTES << 20) throw new Error(`the page reads files of up to ${MOST_MEBIBYTES} MiB, and the command longer ones`);
      const source = new Uint8Array(await file.arrayBuffer());
      const { total, entries } = readLevels(source, { skip: 0, count: 1, mostSquares: 0 });
      if (total === 1) this.#replace(entries[0].text);
      else this.#choose(this.#setPack({ name: file.name, source, total }));
    } catch (error) {
      this.#complain(`${file.name}: ${/** @type {Error} */ (error).message}.`, false);
      $("error").scrollIntoView({ block: "nearest" });
    }
  }

  /** @param {{ name: string, source: Source, total: number }} pack */
  #setPack(pack) {
    Object.assign($("pack"), { hidden: false, textContent: `Choose from ${counted(pack.total, "level")}` });
    return (this.#pack = pack);
  }

  /** @param {Parameters<typeof choose>[0] | undefined} pack */
  #choose(pack) {
    if (!pack) return;
    choose(pack, (text) => {
      this.#replace(text);
      scrollTo(0, 0);
      $("solve").focus();
    });
  }

  /** @param {string} text @param {boolean} isWarning */
  #complain(text, isWarning) {
    Object.assign($("error"), { textContent: text, className: isWarning ? "warning" : "" });
  }

  #link() {
    const { board = "", title, scene } = this.level ?? {};
    // A chat would take stars for emphasis.
    return `${address()}#${new URLSearchParams({ level: titled(board, scene?.isCourseMap ? null : title) })}`.replaceAll("*", "%2A");
  }
}

/** @param {string} text */
function holdsLevels(text) {
  try {
    const { total, entries } = readLevels(text, { skip: 0, count: 1, mostSquares: 0 });
    return total > 1 || !entries[0].error;
  } catch {
    return false;
  }
}

const address = () => location.href.split("#")[0];
const examples = () => $("example-levels").textContent;
