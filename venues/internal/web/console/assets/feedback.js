// The buttons that rate an answer.
import { byId } from "./live.js";

document.addEventListener("click", async (event) => {
  const button = event.target instanceof Element && event.target.closest("button");
  if (!button || !button.dataset.rating) return;
  const { engagement } = button.dataset;
  const rating = button.ariaPressed === "true" ? "none" : button.dataset.rating;
  const user = /** @type {HTMLInputElement} */ (byId("person")).value.trim();
  const response = await fetch(`/api/engagements/${engagement}/feedback`, { method: "POST", body: JSON.stringify({ user, rating }) }).catch(() => null);
  if (!response?.ok) {
    Object.assign(byId("error"), { hidden: false, textContent: `Not rated: the gateway ${response ? `answered ${response.status}` : "cannot be reached"}.` });
    return;
  }
  for (const each of document.querySelectorAll(`[data-rating][data-engagement="${engagement}"]`)) {
    each.ariaPressed = String(each.getAttribute("data-rating") === rating);
  }
});
