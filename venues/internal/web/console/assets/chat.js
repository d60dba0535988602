// @ts-check
// The chat's composer and buttons.
import { complete } from "./complete.js";
import { byId, follow, parse } from "./live.js";
import { newId, speak } from "./speak.js";

/** @type {HTMLFormElement} */ const form = byId("composer");
/** @type {HTMLTextAreaElement} */ const box = byId("text");
/** @type {HTMLInputElement} */ const person = byId("person");
/** @type {HTMLInputElement} */ const picker = byId("picker");
/** @type {HTMLButtonElement} */ const sendButton = byId("send");
const { venue = "", thread = "" } = form.dataset;

/**
 * What goes with the text. The id stays until something changes, so sending again after a lost answer repeats nothing.
 * @type {{id: string, files: File[], replyTo?: HTMLElement | null}}
 */
const draft = { id: newId(), files: [] };
const draftKey = JSON.stringify(["draft", venue, thread]);

/** @param {Partial<typeof draft>} [change] */
function revise(change) {
  Object.assign(draft, change, { id: newId() });
  sessionStorage.setItem(draftKey, box.value);
  if (!change) return;
  const chips = draft.files.map((file) => chip(file.name, () => ({ files: draft.files.filter((other) => other !== file) })));
  if (draft.replyTo) chips.unshift(chip(`Replying to ${draft.replyTo.dataset.by}`, () => ({ replyTo: null })));
  byId("chips").replaceChildren(...chips);
  box.focus();
}

/** @param {string} label @param {() => Partial<typeof draft>} removal */
function chip(label, removal) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: label, ariaLabel: `Remove: ${label}` });
  button.addEventListener("click", () => revise(removal()));
  return button;
}

/**
 * Runs a request with its button disabled, and shows its fault, if any.
 * @param {HTMLButtonElement} button
 * @param {string} failure
 * @param {() => Promise<void>} request
 */
async function attempt(button, failure, request) {
  if (button.disabled) return;
  button.disabled = byId("fault").hidden = true;
  try {
    await request();
  } catch (error) {
    Object.assign(byId("fault"), { hidden: false, textContent: `${failure}: ${error instanceof Error ? error.message : error}.` });
  }
  button.disabled = false;
}

/** @param {string} text @param {typeof draft} extras */
async function say(text, { id, files, replyTo }) {
  await speak(venue, { id, user: person.value.trim(), text, threadId: thread, replyTo: replyTo?.dataset.id }, files);
  byId("scroller").scrollTop = 0; // It is reversed, so that is its end.
}

/** @param {HTMLButtonElement} button */
async function showOlder(button) {
  const response = await fetch(button.dataset.from ?? "");
  if (!response.ok) throw new Error(`the gateway answered ${response.status}`);
  button.replaceWith(parse(await response.text()));
  (document.getElementById("older") ?? byId("scroller")).focus({ preventScroll: true });
}

/** @param {FileList | null | undefined} files @param {Event} event */
function attach(files, event) {
  if (!files?.length) return;
  event.preventDefault();
  revise({ files: [...draft.files, ...files] });
  picker.value = "";
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const text = box.value;
  if (text.trim() === "" && draft.files.length === 0) return;
  attempt(sendButton, "Not sent", async () => {
    const sent = { ...draft };
    await say(text, sent);
    if (box.value.startsWith(text)) box.value = box.value.slice(text.length); // What was typed meanwhile stays.
    revise({ files: draft.files.filter((file) => !sent.files.includes(file)), replyTo: null });
  });
});

complete(box, byId("completions"));
box.value = sessionStorage.getItem(draftKey) ?? box.value;
box.addEventListener("input", () => revise());
box.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.isComposing) return;
  if (event.key === "Escape") revise({ replyTo: null });
  if (event.key === "Enter" && !event.shiftKey) {
    event.preventDefault();
    form.requestSubmit();
  }
});

picker.addEventListener("change", (event) => attach(picker.files, event));
box.addEventListener("paste", (event) => attach(event.clipboardData?.getData("text/plain") ? null : event.clipboardData?.files, event));
document.addEventListener("drop", (event) => attach(event.dataTransfer?.files, event));
document.addEventListener("dragover", (event) => event.preventDefault());

person.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  box.focus();
});
person.addEventListener("change", () => {
  const name = person.value.trim();
  document.cookie = `greenroom_person=${encodeURIComponent(name)}; path=/; max-age=31536000; samesite=lax`;
  revise();
  if ("direct" in form.dataset) location.search = String(new URLSearchParams({ venue, as: name }));
});

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element && target.closest("button");
  if (!button) return;
  const { say: opening, send: command, answer, reply } = button.dataset;
  if (opening) {
    byId("drawer").togglePopover(false);
    box.value = opening + box.value;
    revise({});
  } else if (command) {
    attempt(button, "Not sent", () => say(command, { id: newId(), files: [] }));
  } else if (answer) {
    revise({ replyTo: /** @type {HTMLElement | null} */ (document.querySelector(`[data-question="${CSS.escape(answer)}"]`)) });
  } else if (reply !== undefined) {
    revise({ replyTo: button.closest("article") });
  } else if (button.id === "attach") {
    picker.click();
  } else if (button.id === "older") {
    attempt(button, "Older messages could not be loaded", () => showOlder(button));
  }
});

follow();
