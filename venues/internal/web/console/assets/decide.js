// Makes a double click on Approve or Deny one decision, though the next approval's button takes the first one's position.

/** For how many milliseconds after a decision another approval's button does nothing, within how many pixels of the first click. */
const pause = 700;
const reach = 24;

let last = { question: "", at: -Infinity, x: 0, y: 0 };

/**
 * Reports whether a click is meant as a decision of its own.
 * @param {MouseEvent} click
 * @param {HTMLElement} button A button inside the element whose id names the approval.
 */
export function isDeliberate(click, button) {
  const question = button.closest("[id]")?.id ?? "";
  const repeats = click.timeStamp - last.at < pause && Math.hypot(click.clientX - last.x, click.clientY - last.y) < reach;
  if (click.detail > 1 || (question !== last.question && repeats)) return false;
  last = { question, at: click.timeStamp, x: click.clientX, y: click.clientY };
  return true;
}
