// The message that is being written. The tab keeps all of it, for each thread.
import { newId } from "./send.js";

/**
 * A post on the page, by its element's data.
 * @typedef {{id?: string, by?: string, user?: string}} Post
 */

/**
 * @typedef {object} Draft
 * @property {string} id It changes only with the message, so a retry after a lost response is not a duplicate.
 * @property {string} text
 * @property {import("./send.js").Upload[]} files
 * @property {Post | null} [replyTo] The post that it replies to.
 * @property {Post | null} [editing] The message whose text it replaces.
 */

/** @param {string} key @returns {Draft} */
export function loadDraft(key) {
  /** @param {string} part */
  const read = (part) => JSON.parse(sessionStorage.getItem(`${part} ${key}`) ?? "null");
  return { id: newId(), text: "", ...read("draft"), files: read("files") ?? [] };
}

/**
 * @param {string} key
 * @param {Draft} draft
 * @param {boolean} withFiles They are too large to write at each key press.
 * @returns {boolean} False if the browser has no room for it.
 */
export function saveDraft(key, { files, ...rest }, withFiles) {
  try {
    if (withFiles) sessionStorage.removeItem(`files ${key}`);
    sessionStorage.setItem(`draft ${key}`, JSON.stringify(rest));
    if (withFiles) sessionStorage.setItem(`files ${key}`, JSON.stringify(files));
    return true;
  } catch {
    return false;
  }
}
