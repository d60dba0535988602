// Keeps a page current. The gateway makes all markup; this only puts it in place.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id An element that the page is sure to have.
 * @returns {T}
 */
export const byId = (id) => /** @type {T} */ (document.getElementById(id));

/**
 * @param {string} html Markup from the gateway.
 * @returns {DocumentFragment}
 */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  localize(template.content);
  return template.content;
}

const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const dateFormat = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** @param {ParentNode} root */
function localize(root) {
  const today = new Date().toDateString();
  for (const time of root.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    time.textContent = (date.toDateString() === today ? timeFormat : dateFormat).format(date);
    time.title = date.toLocaleString();
  }
}

/**
 * Makes old look like fresh with few changes, so that the focus, a selection and an open <details> survive.
 * @param {Node} old
 * @param {Node} fresh
 */
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element) || old.tagName !== fresh.tagName || old.id !== fresh.id) {
    old.parentNode?.replaceChild(fresh, old);
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }

  const idOf = (/** @type {Node} */ node) => (node instanceof Element ? node.id : "");
  const wanted = new Set([...fresh.children].map(idOf));
  for (const child of [...old.children]) if (child.id && !wanted.has(child.id)) child.remove();
  const kept = new Map([...old.children].map((child) => [child.id, child]));

  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = idOf(child) ? kept.get(idOf(child)) : next && !idOf(next) ? next : null;
    if (!match) {
      old.insertBefore(child, next);
      continue;
    }
    while (next && next !== match && !idOf(next)) next = drop(next);
    if (next === match) next = match.nextSibling;
    else old.insertBefore(match, next);
    morph(match, child);
  }
  while (next) next = drop(next);
}

/**
 * @param {ChildNode} node
 * @returns {ChildNode | null} The node that followed it.
 */
function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

/**
 * Each element replaces the one with its id, or else is appended to the one that its data-into names.
 * @param {string} html
 */
function apply(html) {
  for (const fresh of [...parse(html).children]) {
    const old = document.getElementById(fresh.id);
    for (const quote of document.querySelectorAll(`[data-quotes="${CSS.escape(fresh.id)}"]`)) quote.textContent = fresh.querySelector(".prose")?.textContent ?? "";
    if (old) morph(old, fresh);
    else document.getElementById(fresh.getAttribute("data-into") ?? "")?.append(fresh);
  }
}

/** @param {"Live" | "Reconnecting" | "Not responding"} state */
function showConnection(state) {
  byId("connection").textContent = state;
  byId("connection").className = state === "Live" ? "badge good" : "badge warning";
}

/** Reloads if this page now leads to the sign-in page, or is gone. */
async function checkPage() {
  const response = await fetch(location.href).catch(() => null);
  if (response?.redirected || response?.status === 404) location.reload();
}

/** After how many milliseconds without an event the gateway counts as hung. It sends one every five seconds. */
const silence = 12_000;

/**
 * Follows the page's stream while the tab is in view: a browser has only six connections for all its tabs.
 * @returns {(query?: Record<string, string>) => void} Reconnects, with any changes to the stream's query, which brings the page up to date.
 */
export function followStream() {
  const address = new URL(document.body.dataset.stream ?? "", location.href);
  address.searchParams.set("start", document.body.dataset.start ?? "");
  /** @type {EventSource | undefined} */
  let source;
  let timer = 0;
  let delay = 500;

  /** Replaces the one thing that is scheduled. @param {number} wait @param {() => void} action */
  function schedule(wait, action) {
    clearTimeout(timer);
    timer = setTimeout(action, wait);
  }

  function expectEvent() {
    schedule(silence, () => {
      showConnection("Not responding");
      connect();
    });
  }

  function connect() {
    clearTimeout(timer);
    source?.close();
    if (document.hidden) return;
    source = new EventSource(address);
    expectEvent();
    source.addEventListener("alive", expectEvent);
    source.addEventListener("restarted", () => {
      source?.close();
      location.reload();
    });
    source.onmessage = (event) => {
      apply(JSON.parse(event.data));
      address.searchParams.set("after", event.lastEventId);
      delay = 500;
      expectEvent();
      showConnection("Live");
    };
    source.onerror = () => {
      if (source?.readyState === EventSource.CLOSED) checkPage();
      source?.close();
      showConnection("Reconnecting");
      schedule(delay, connect);
      delay = Math.min(2 * delay, 10_000);
    };
  }

  localize(document);
  document.addEventListener("visibilitychange", connect);
  connect();
  return (query = {}) => {
    for (const [name, value] of Object.entries(query)) address.searchParams.set(name, value);
    connect();
  };
}
