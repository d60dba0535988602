import { isDeliberate } from "./decide.js";
import { followStream } from "./live.js";

const refresh = followStream();

document.addEventListener("click", async (event) => {
  const button = event.target;
  if (!(button instanceof HTMLButtonElement)) return;
  const route = button.id === "retry" ? "/api/outbox/retry" : button.dataset.decide;
  if (!route || (button.dataset.decide && !isDeliberate(event, button))) return;
  button.disabled = true;
  await fetch(route, { method: "POST" }).catch(() => null);
  refresh(); // The page itself shows the result, and enables the button if it is still needed.
});
