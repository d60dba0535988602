// The chat's composer and buttons.
import { complete } from "./complete.js";
import { isDeliberate } from "./decide.js";
import "./feedback.js";
import { byId, followStream, parse } from "./live.js";
import { changeMessage, newId, sendMessage } from "./send.js";

/** @type {HTMLFormElement} */ const form = byId("composer");
/** @type {HTMLTextAreaElement} */ const textarea = byId("text");
/** @type {HTMLInputElement} */ const person = byId("person");
/** @type {HTMLInputElement} */ const picker = byId("picker");
/** @type {HTMLButtonElement} */ const sendButton = byId("send");
const { venue = "", thread = "" } = form.dataset;

/**
 * What is sent with the text.
 * @typedef {object} Draft
 * @property {string} id It changes only with the message, so a retry after a lost response is not a duplicate.
 * @property {File[]} files
 * @property {HTMLElement | null} [replyTo] The post that it replies to.
 * @property {HTMLElement | null} [editing] The message whose text it replaces.
 */

/** @type {Draft} */
const draft = { id: newId(), files: [] };
const draftKey = JSON.stringify(["draft", venue, thread]);

/** @param {Partial<Draft>} [change] */
function updateDraft(change) {
  Object.assign(draft, change, { id: newId() });
  sessionStorage.setItem(draftKey, textarea.value);
  if (!change) return;
  const chips = draft.files.map((file) => chip(file.name, () => ({ files: draft.files.filter((other) => other !== file) })));
  if (draft.replyTo) chips.unshift(chip(`Replying to ${draft.replyTo.dataset.by}`, () => ({ replyTo: null })));
  if (draft.editing) chips.unshift(chip("Editing a message", () => ({ editing: null })));
  byId("chips").replaceChildren(...chips);
  textarea.focus();
}

/** @param {string} label @param {() => Partial<Draft>} removal */
function chip(label, removal) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: label, ariaLabel: `Remove: ${label}` });
  button.addEventListener("click", () => updateDraft(removal()));
  return button;
}

/**
 * Runs a request with its button disabled, and shows its error, if any.
 * @param {HTMLButtonElement} button
 * @param {string} failure
 * @param {() => Promise<void>} request
 */
async function runRequest(button, failure, request) {
  if (button.disabled) return;
  button.disabled = byId("error").hidden = true;
  try {
    await request();
  } catch (error) {
    Object.assign(byId("error"), { hidden: false, textContent: `${failure}: ${error instanceof Error ? error.message : error}.` });
  }
  button.disabled = false;
}

/** @param {string} text @param {Draft} extras */
async function send(text, { id, files, replyTo, editing }) {
  if (editing) return changeMessage(venue, editing.dataset, text);
  await sendMessage(venue, { id, user: person.value.trim(), text, threadId: thread, replyTo: replyTo?.dataset.id }, files);
  byId("scroller").scrollTop = 0; // The column is reversed, so 0 is the bottom.
}

/** @param {HTMLButtonElement} button */
async function showOlder(button) {
  const response = await fetch(button.dataset.from ?? "");
  if (!response.ok) throw new Error(`the gateway answered ${response.status}`);
  button.replaceWith(parse(await response.text()));
  (document.getElementById("older") ?? byId("scroller")).focus({ preventScroll: true });
}

/** Clicks a post's button, and shows what only this person is told. @param {string} button */
async function click(button) {
  const query = new URLSearchParams({ venue, thread, as: person.value.trim(), button });
  const response = await fetch(`/console/click?${query}`, { method: "POST", redirect: "error" }).catch(() => null);
  if (!response?.ok) throw new Error(response ? `the gateway answered ${response.status}` : "the gateway cannot be reached, or you are signed out");
  byId("reply").replaceChildren(parse(await response.text()));
  byId("reply").firstElementChild?.scrollIntoView({ block: "nearest" });
}

/** @param {FileList | null | undefined} files @param {Event} event */
function attach(files, event) {
  if (!files?.length) return;
  event.preventDefault();
  updateDraft({ files: [...draft.files, ...files] });
  picker.value = "";
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const text = textarea.value;
  if (text.trim() === "" && draft.files.length === 0) return;
  runRequest(sendButton, "Not sent", async () => {
    const sent = { ...draft };
    await send(text, sent);
    if (textarea.value.startsWith(text)) textarea.value = textarea.value.slice(text.length); // What was typed meanwhile stays.
    updateDraft({ files: draft.files.filter((file) => sent.editing || !sent.files.includes(file)), replyTo: null, editing: null });
  });
});

complete(textarea, byId("completions"));
textarea.value = sessionStorage.getItem(draftKey) ?? textarea.value;
textarea.addEventListener("input", () => updateDraft());
textarea.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing) return;
  if (event.key === "Escape") updateDraft({ replyTo: null, editing: null });
  if (event.key === "Enter" && !event.shiftKey) {
    event.preventDefault();
    form.requestSubmit();
  }
});

picker.addEventListener("change", (event) => attach(picker.files, event));
textarea.addEventListener("paste", (event) => attach(event.clipboardData?.getData("text/plain") ? null : event.clipboardData?.files, event));
document.addEventListener("drop", (event) => attach(event.dataTransfer?.files, event));
document.addEventListener("dragover", (event) => event.preventDefault());

person.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  textarea.focus();
});
person.addEventListener("change", () => {
  const name = person.value.trim();
  document.cookie = `greenroom_person=${encodeURIComponent(name)}; path=/; max-age=31536000; samesite=lax`;
  updateDraft();
  if ("direct" in form.dataset) location.search = String(new URLSearchParams({ venue, as: name }));
});

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element && event.target.closest("button");
  if (!button) return;
  const { insert, send: command, answer, reply } = button.dataset;
  if (insert) {
    byId("drawer").togglePopover(false);
    textarea.value = insert + textarea.value;
    updateDraft({});
  } else if (command) {
    if (isDeliberate(event, button)) runRequest(button, "Not sent", () => send(command, { id: newId(), files: [] }));
  } else if (button.dataset.button) {
    const value = button.dataset.button;
    if (isDeliberate(event, button)) runRequest(button, "Not done", () => click(value));
  } else if ("dismiss" in button.dataset) {
    byId("reply").replaceChildren();
  } else if (answer) {
    updateDraft({ replyTo: /** @type {HTMLElement | null} */ (document.querySelector(`[data-question="${CSS.escape(answer)}"]`)) });
  } else if (reply !== undefined) {
    updateDraft({ replyTo: button.closest("article"), editing: null });
  } else if ("edit" in button.dataset) {
    const editing = button.closest("article");
    textarea.value = editing?.querySelector(".body")?.getAttribute("data-text") ?? "";
    updateDraft({ editing, replyTo: null });
  } else if ("delete" in button.dataset) {
    const message = button.closest("article")?.dataset ?? {};
    if (confirm("Delete this message?")) runRequest(button, "Not deleted", () => changeMessage(venue, message));
  } else if (button.id === "attach") {
    picker.click();
  } else if (button.id === "older") {
    runRequest(button, "Older messages could not be loaded", () => showOlder(button));
  }
});

followStream();
