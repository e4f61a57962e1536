import { countPushes } from "../../../src/render/html/replay.js";

/** @type {(number: number, one: string, many?: string) => string} */
export const counted = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

/** @param {string} route */
export const movesAndPushes = (route) => `${counted(route.length, "move")}, ${counted(countPushes(route), "push", "pushes")}`;

/** One of the library's reasons as a sentence. @param {unknown} reason */
export function sentence(reason) {
  const text = reason instanceof Error ? reason.message : String(reason);
  return text.replace(/^holds/, "this text holds").replace(/^./, (first) => first.toUpperCase()).replace(/[a-z0-9)]$/i, "$&.");
}

/** A board with its title, as a level file. @param {string} board @param {string | null | undefined} title */
export const titled = (board, title) => (title ? `${board}Title: ${title}\n` : board);
