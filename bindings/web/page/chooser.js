import { Board } from "../../../src/render/html/board.js";
import { $ } from "../../../src/render/html/player.js";
import { Replay } from "../../../src/render/html/replay.js";
import { readLevels } from "./library.js";
import { counted } from "./words.js";
/** @import { Source } from "./library.js" */

const LEVELS_AT_ONCE = 60;
/** A larger level gets no thumbnail. */
const MOST_SQUARES = 40_000;

const dialog = /** @type {HTMLDialogElement} */ ($("chooser"));
const ranges = /** @type {HTMLSelectElement} */ ($("range"));

/**
 * Shows the thumbnails of a pack.
 * @param {{ name: string, source: Source, total: number, chosen?: number }} pack It remembers the choice.
 * @param {(text: string) => void} onChoice
 */
export function choose(pack, onChoice) {
  const { name, source, total, chosen = 0 } = pack;
  const options = Array.from({ length: Math.ceil(total / LEVELS_AT_ONCE) }, (_, at) =>
    new Option(`${at * LEVELS_AT_ONCE + 1} to ${Math.min(total, (at + 1) * LEVELS_AT_ONCE)}`));
  ranges.replaceChildren(...options);
  ranges.selectedIndex = Math.floor(chosen / LEVELS_AT_ONCE);
  ranges.hidden = options.length === 1;
  $("pack-name").textContent = name;
  $("pack-size").textContent = counted(total, "level");

  const fill = () => {
    const skip = ranges.selectedIndex * LEVELS_AT_ONCE;
    const { entries } = readLevels(source, { skip, count: LEVELS_AT_ONCE, mostSquares: MOST_SQUARES });
    const buttons = entries.map(({ title, text, error, scene }, at) => {
      const [button, label] = [document.createElement("button"), document.createElement("span")];
      const number = String(skip + at + 1);
      label.textContent = button.title = title && title !== number ? `${number}. ${title}` : number;
      const blank = Object.assign(document.createElement("i"), { textContent: error ? "Has an error" : "Very large" });
      button.append(scene ? document.createElement("canvas") : blank, label);
      button.onclick = () => {
        pack.chosen = skip + at;
        dialog.close();
        onChoice(text);
      };
      return button;
    });
    $("thumbnails").replaceChildren(...buttons);
    $("thumbnails").scrollTop = 0;
    entries.forEach(({ scene }, at) => {
      if (!scene) return;
      const board = new Board(/** @type {HTMLCanvasElement} */ (buttons[at].firstChild), new Replay(scene));
      board.resize("plain");
      board.draw();
    });
    return buttons;
  };
  ranges.onchange = fill;
  dialog.showModal();
  fill()[chosen % LEVELS_AT_ONCE].focus();
}

dialog.addEventListener("click", ({ target }) => (target === dialog || target === $("close")) && dialog.close());
