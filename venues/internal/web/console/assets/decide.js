// Makes a double click on Approve or Deny one decision, though the next approval's button takes the first one's position.

/** For how many milliseconds after a decision another approval's buttons do nothing. */
const pause = 700;

let last = { question: "", at: -Infinity };

/**
 * Reports whether a click is meant as a decision of its own.
 * @param {MouseEvent} click
 * @param {HTMLElement} button A button inside the element whose id names the approval.
 */
export function isDeliberate(click, button) {
  const question = button.closest("[id]")?.id ?? "";
  if (click.detail > 1 || (question !== last.question && click.timeStamp - last.at < pause)) return false;
  last = { question, at: click.timeStamp };
  return true;
}
