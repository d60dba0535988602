// Completes @aliases and !commands from the options that the page lists.

/**
 * Call it before adding other key listeners to the textarea: a key that it uses has its default prevented.
 * @param {HTMLTextAreaElement} textarea
 * @param {HTMLElement} list
 */
export function complete(textarea, list) {
  const options = [...list.querySelectorAll("li")];
  options.forEach((option, i) => (option.id = `completion-${i}`));
  /** @type {HTMLLIElement[]} */
  let matches = [];
  let chosen = 0;

  /** The alias, or the command that opens the message, that ends at the caret. */
  const typed = () => textarea.value.slice(0, textarea.selectionStart).match(/(?<=^|\s)@\S*$|^!\S*$/)?.[0] ?? "";

  /** @param {HTMLLIElement[]} shown @param {number} index */
  function show(shown, index = 0) {
    [matches, chosen] = [shown, index];
    list.hidden = shown.length === 0;
    for (const option of options) {
      option.hidden = !shown.includes(option);
      option.ariaSelected = String(option === shown[index]);
    }
    textarea.setAttribute("aria-activedescendant", shown[index]?.id ?? "");
    shown[index]?.scrollIntoView({ block: "nearest" });
  }

  /** @param {HTMLLIElement} option */
  function accept(option) {
    textarea.setRangeText(`${option.dataset.word} `, textarea.selectionStart - typed().length, textarea.selectionStart, "end");
    textarea.dispatchEvent(new Event("input"));
  }

  textarea.addEventListener("input", () => {
    const start = typed().toLowerCase();
    show(start ? options.filter((option) => option.dataset.word?.toLowerCase().startsWith(start)) : []);
  });
  textarea.addEventListener("blur", () => show([]));
  textarea.addEventListener("click", () => show([]));
  textarea.addEventListener("keydown", (event) => {
    if (matches.length === 0 || event.isComposing || event.shiftKey) return;
    const isWhole = matches[chosen].dataset.word === typed();
    if (event.key === "ArrowDown") show(matches, (chosen + 1) % matches.length);
    else if (event.key === "ArrowUp") show(matches, (chosen + matches.length - 1) % matches.length);
    else if (event.key === "Tab" || (event.key === "Enter" && !isWhole)) accept(matches[chosen]);
    else if (event.key === "Escape") show([]);
    else return show([]);
    event.preventDefault();
  });
  for (const option of options) {
    option.addEventListener("mousedown", (event) => event.preventDefault()); // The textarea keeps the focus.
    option.addEventListener("click", () => accept(option));
  }
}
