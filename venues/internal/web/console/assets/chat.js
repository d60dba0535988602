// The chat's composer and buttons.
import { complete } from "./complete.js";
import { loadDraft, saveDraft } from "./draft.js";
import { isDeliberate } from "./decide.js";
import "./feedback.js";
import { byId, followStream, parse } from "./live.js";
import { reveal, showOlder } from "./older.js";
import { adoptPerson, setPerson } from "./person.js";
import { changeMessage, newId, readFile, sendMessage } from "./send.js";

/** @typedef {import("./draft.js").Draft} Draft */

/** @type {HTMLFormElement} */ const form = byId("composer");
/** @type {HTMLTextAreaElement} */ const textarea = byId("text");
/** @type {HTMLInputElement} */ const person = byId("person");
/** @type {HTMLInputElement} */ const picker = byId("picker");
/** @type {HTMLButtonElement} */ const sendButton = byId("send");
const { venue = "", thread = "" } = form.dataset;

const isDirect = "direct" in form.dataset;
const draftKey = JSON.stringify([venue, thread]);
const draft = loadDraft(draftKey);
/** Settles once the chosen files have been read. */
let attaching = Promise.resolve();

/** @param {Partial<Draft>} [change] */
function updateDraft(change) {
  Object.assign(draft, change, { id: newId(), text: textarea.value });
  if (!saveDraft(draftKey, draft, change?.files !== undefined)) showError("This draft will be lost if you leave the page", "the browser has no room for it");
  if (!change) return;
  showChips();
  textarea.focus();
}

function showChips() {
  const chips = draft.files.map((file) => chip(file.name, () => ({ files: draft.files.filter((other) => other !== file) })));
  if (draft.replyTo) chips.unshift(chip(`Replying to ${draft.replyTo.by}`, () => ({ replyTo: null })));
  if (draft.editing) chips.unshift(chip("Editing a message", () => ({ editing: null })));
  byId("chips").replaceChildren(...chips);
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
    showError(failure, error);
  }
  button.disabled = false;
}

/** @param {string} failure @param {unknown} error */
function showError(failure, error) {
  Object.assign(byId("error"), { hidden: false, textContent: `${failure}: ${error instanceof Error ? error.message : error}.` });
}

/** @param {Draft} message */
async function send({ id, text, files, replyTo, editing }) {
  if (editing) return changeMessage(venue, editing, text);
  const user = person.value.trim();
  if (document.getElementById("excluded")?.dataset.person === user) throw new Error(`${user} may not use this venue`);
  await sendMessage(venue, { id, user, text, threadId: thread, replyTo: replyTo?.id }, files);
  byId("scroller").scrollTop = 0; // The column is reversed, so 0 is the bottom.
}

/** @param {Element} inside @returns {import("./draft.js").Post} */
function postOf(inside) {
  const { id, by, user } = inside.closest("article")?.dataset ?? {};
  return { id, by, user };
}

/** @param {string} hash Of a link, which may be to a post. */
function followLink(hash) {
  if (/^#post-\d+$/.test(hash)) reveal(hash).catch((error) => showError("That message cannot be shown", error));
}

/** Puts a starter in place of another, and anything else before what has been typed. @param {string} words */
function insertWords(words) {
  const starters = [...document.querySelectorAll(".suggestions button")].map((button) => button.getAttribute("data-insert"));
  const typed = starters.includes(textarea.value) ? "" : textarea.value;
  textarea.value = typed ? `${words.trim()} ${typed}` : words;
  updateDraft({});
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
  const read = Promise.all([attaching, ...[...files].map(readFile)]);
  attaching = read.then(([, ...uploads]) => updateDraft({ files: [...draft.files, ...uploads] }), (error) => showError("Not attached", error));
  picker.value = "";
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await attaching;
  const text = textarea.value;
  if (text.trim() === "" && draft.files.length === 0) return;
  runRequest(sendButton, "Not sent", async () => {
    const sent = { ...draft, text };
    await send(sent);
    if (textarea.value.startsWith(text)) textarea.value = textarea.value.slice(text.length); // What was typed meanwhile stays.
    updateDraft({ files: draft.files.filter((file) => sent.editing || !sent.files.includes(file)), replyTo: null, editing: null });
  });
});

complete(textarea, byId("completions"));
textarea.value = draft.text || textarea.value;
showChips();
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
  if (!name) return;
  setPerson(name);
  byId("reply").replaceChildren();
  updateDraft();
  if (isDirect) location.search = String(new URLSearchParams({ venue, as: name }));
  else refresh?.({ as: name });
});

document.addEventListener("click", (event) => {
  const quotation = event.target instanceof Element && event.target.closest('.quoted[href^="#"]');
  if (quotation) {
    event.preventDefault();
    followLink(quotation.getAttribute("href") ?? "");
  }
  const button = event.target instanceof Element && event.target.closest("button");
  if (!button) return;
  const { insert, send: command, answer, engagement, reply } = button.dataset;
  if (insert) {
    byId("drawer").togglePopover(false);
    insertWords(insert);
  } else if (command) {
    if (isDeliberate(event, button)) runRequest(button, "Not sent", () => send({ id: newId(), text: command, files: [] }));
  } else if (button.dataset.button) {
    const value = button.dataset.button;
    if (isDeliberate(event, button)) runRequest(button, "Not done", () => click(value));
  } else if ("dismiss" in button.dataset) {
    byId("reply").replaceChildren();
  } else if (answer) {
    const asking = `[data-question="${CSS.escape(answer)}"]:has(a[href="/workrooms/${engagement}"])`;
    runRequest(button, "Answer on the engagement's page, as the question cannot be shown", async () => updateDraft({ replyTo: postOf(await reveal(asking)), editing: null }));
  } else if (reply !== undefined) {
    updateDraft({ replyTo: postOf(button), editing: null });
  } else if ("edit" in button.dataset) {
    textarea.value = button.closest("article")?.querySelector(".body")?.getAttribute("data-text") ?? "";
    updateDraft({ editing: postOf(button), replyTo: null });
  } else if ("delete" in button.dataset) {
    if (confirm("Delete this message?")) runRequest(button, "Not deleted", () => changeMessage(venue, postOf(button)));
  } else if (button.id === "attach") {
    picker.click();
  } else if (button.id === "older") {
    runRequest(button, "Older messages could not be loaded", async () => {
      await showOlder();
      (document.getElementById("older") ?? byId("scroller")).focus({ preventScroll: true });
    });
  }
});

const refresh = adoptPerson(person.defaultValue) ? followStream() : null;
if (refresh) followLink(location.hash);
