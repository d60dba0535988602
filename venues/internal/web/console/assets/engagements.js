import { followStream } from "./live.js";

const refresh = followStream();

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLButtonElement) || target.id !== "retry") return;
  target.disabled = true;
  await fetch("/api/outbox/retry", { method: "POST" }).catch(() => null);
  refresh(); // The backlog itself shows the result.
});
