import { $, Player, calm, onClick, press } from "../../../src/render/html/player.js";
import { Best } from "./best.js";
import { Drawing, MOST_SIDE } from "./drawing.js";
import { drawLevel, loadLibrary } from "./library.js";
import { markFaults } from "./marks.js";
import { Playing } from "./playing.js";
import { Solving } from "./solving.js";
import { LevelText } from "./source.js";
/** @import { Level } from "./library.js" */
/** @typedef {"watch" | "hand" | "draw"} Mode */

// Joins the page's parts: the level's text, the solver's panel, and the board in its three modes.

await loadLibrary($("solver").textContent);

/** @type {Mode[]} */
const MODES = ["watch", "hand", "draw"];
/** @type {Mode} */
let mode = "watch";
/** @type {{ level: Level, best: Best } | undefined} */
let subject;

const player = new Player(drawLevel({ size: [1, 1], walls: [], goals: [], boxes: [], player: [0, 0] }).scene);
const text = new LevelText(takeLevel);
const solving = new Solving(takeNews);
const playing = new Playing(player, (route) => {
  const isGain = Boolean(subject?.best.offer(route));
  solving.render();
  return isGain;
});
const drawing = new Drawing(player, (drawn, isFirst) => text.draw(drawn, isFirst));

/** @param {boolean} isDrawn */
function takeLevel(isDrawn) {
  const { level } = text;
  const isSame = level?.board === subject?.level.board && String(level?.solutions) === String(subject?.level.solutions);
  subject = level && { level, best: subject && isSame ? subject.best : new Best(level) };
  solving.show(subject);
  $("title").textContent = (level ?? (isDrawn ? drawing : null))?.title ?? "Untitled";
  $("caption").textContent = level?.author ?? "";
  document.title = level?.title ? `${level.title} · sokolean` : "sokolean";
  if (!isDrawn) setMode(mode);
}

/** @param {"start" | "progress" | "end" | "objective"} news */
function takeNews(news) {
  const [route, { moves, route: shown }] = [solving.route ?? "", player.replay];
  // A better route waits while the user is in the middle of the last one.
  const isWatched = news === "progress" && (player.isPlaying || (moves > 0 && moves < shown.length));
  if (news === "start") return setMode("watch");
  if (mode !== "watch") return;
  if (news === "end" || (route !== shown && !isWatched)) setMode("watch");
  if (news === "end" && route && !calm.matches) player.togglePlay();
}

/** @param {Mode} next */
function setMode(next) {
  const level = subject?.level;
  const isTooLarge = next === "draw" && level && Math.max(level.scene.width, level.scene.height) > MOST_SIDE;
  const excuse = isTooLarge ? "This level is too large to draw on. Edit its text."
    : !level && next !== "draw" ? "There is no level to show." : "";
  mode = next;
  playing.leave();
  document.body.dataset.mode = excuse ? "none" : mode;
  $("excuse").textContent = excuse;
  for (const it of MODES) {
    $(it).setAttribute("aria-pressed", String(it === mode));
    $(`${it}-controls`).hidden = it !== mode;
  }
  if (excuse) return player.go(0);

  player.view = mode === "draw" ? "plain" : solving.faults?.length && mode === "watch" ? "folded" : "follows";
  if (mode === "draw") return drawing.enter(text.value, level);
  if (!level) return;
  player.load(level.scene, (mode === "watch" && solving.route) || "");
  $("watch-controls").classList.toggle("idle", !solving.route);
  $("watch-controls").querySelectorAll("input, select, button:not(#fit)").forEach((it) => it.toggleAttribute("disabled", !solving.route));
  if (mode === "hand") playing.enter(level);
}

player.overlay = (board) => {
  if (mode === "watch") markFaults(board, solving.faults ?? []);
  else (mode === "hand" ? playing : drawing).overlay(board);
};

onClick(Object.fromEntries(MODES.map((it) => [it, () => {
  setMode(it);
  // Space and Enter then go to the board.
  $("board").focus({ preventScroll: true, focusVisible: false });
}])));

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) solving.start();
  press(document.body.dataset.mode === "none" ? {} : { watch: player, hand: playing, draw: drawing }[mode].keys, event);
});

$("board").tabIndex = 0;
$("board").addEventListener("click", (event) => {
  const place = player.board.placeAt(event);
  if (place && mode === "hand") playing.click(place);
});
for (const type of /** @type {const} */ (["pointerdown", "pointermove"])) {
  $("board").addEventListener(type, (event) => {
    if (mode !== "draw" || !event.isPrimary || event.buttons !== 1) return;
    if (type === "pointerdown") $("board").setPointerCapture(event.pointerId);
    const place = player.board.placeAt(event);
    if (place && $("board").hasPointerCapture(event.pointerId)) drawing.drag(place);
  });
}
$("board").addEventListener("lostpointercapture", () => drawing.lift());

text.restore();
$("starting").remove();
