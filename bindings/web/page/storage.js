import { $ } from "../../../src/render/html/player.js";

// What outlives a reload. The browser may refuse to keep it, or have no room.

/** @param {string} key @returns {any} `null` if there is none. */
export function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(`sokolean:${key}`) ?? "null");
  } catch {
    return null;
  }
}

/** @param {string} key @param {unknown} value */
export function keep(key, value) {
  try {
    localStorage.setItem(`sokolean:${key}`, JSON.stringify(value));
  } catch {
    $("unkept").hidden = false;
  }
}
