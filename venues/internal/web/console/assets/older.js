// Loads the messages before those that the chat opened with.
import { byId, parse } from "./live.js";

/** @type {Promise<void> | undefined} */
let loading;

/** Loads one more page. Calls that overlap share it. */
export function showOlder() {
  return (loading ??= load().finally(() => (loading = undefined)));
}

async function load() {
  const button = document.getElementById("older");
  if (!button) return;
  const response = await fetch(button.dataset.from ?? "", { redirect: "error" });
  if (!response.ok) throw new Error(`the gateway answered ${response.status}`);
  button.replaceWith(parse(await response.text()));
}

/**
 * Loads older messages until one matches, and scrolls to it.
 * @param {string} selector
 */
export async function reveal(selector) {
  /** @returns {HTMLElement | null} */
  const find = () => byId("posts").querySelector(selector);
  while (!find() && document.getElementById("older")) await showOlder();
  const post = find();
  if (!post) throw new Error("it is not in this chat");
  for (const other of document.querySelectorAll(".revealed")) other.classList.remove("revealed");
  post.classList.add("revealed");
  post.scrollIntoView({ block: "center" });
  return post;
}
