// The buttons of the list, and of one engagement's page.
import { isDeliberate } from "./decide.js";
import { byId, followStream } from "./live.js";
import { request } from "./send.js";

const refresh = followStream();

/** @param {HTMLButtonElement} button @param {string} route @param {object} [body] */
async function post(button, route, body) {
  button.disabled = byId("error").hidden = true;
  try {
    await request("POST", route, body);
  } catch (error) {
    Object.assign(byId("error"), { hidden: false, textContent: `Not done: ${error instanceof Error ? error.message : error}.` });
    button.disabled = false;
  }
  refresh(); // The page itself shows the result, and enables the button if it is still needed.
}

document.addEventListener("click", (event) => {
  const button = event.target;
  if (!(button instanceof HTMLButtonElement)) return;
  const route = button.id === "retry" ? "/api/outbox/retry" : button.dataset.decide;
  if (route && (!button.dataset.decide || isDeliberate(event, button))) post(button, route);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement && form.matches(".answer") && event.submitter instanceof HTMLButtonElement)) return;
  event.preventDefault();
  post(event.submitter, form.action, { text: new FormData(form).get("text") });
});

// An engagement's way back leads to the filter, page and row that it was opened from.
document.addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a");
  if (!link) return;
  const row = link.closest("#listing tr");
  if (row) sessionStorage.setItem("list", JSON.stringify({ page: link.pathname, back: `/workrooms${location.search}#${row.id}` }));
  const opened = JSON.parse(sessionStorage.getItem("list") ?? "{}");
  if (link.id === "back" && opened.page === location.pathname) link.href = opened.back;
});
