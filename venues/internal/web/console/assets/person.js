// Whom a tab speaks as. The name is in the chat's address, and each tab remembers its own.

/**
 * Remembers the name that the page was made for, unless its address has none and the tab has another.
 * @param {string} name
 * @returns {boolean} False if the page is being replaced.
 */
export function adoptPerson(name) {
  const remembered = sessionStorage.getItem("person");
  if (remembered && remembered !== name && !new URLSearchParams(location.search).has("as")) {
    location.replace(withPerson(location.href, remembered));
    return false;
  }
  sessionStorage.setItem("person", name);
  return true;
}

/** @param {string} name */
export function setPerson(name) {
  sessionStorage.setItem("person", name);
  history.replaceState(null, "", withPerson(location.href, name));
}

/** @param {string} address @param {string} name */
function withPerson(address, name) {
  const url = new URL(address);
  url.searchParams.set("as", name);
  return url.href;
}

// A link to another chat page takes the name along, also into a new tab.
for (const type of ["click", "auxclick", "contextmenu"]) {
  document.addEventListener(type, (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    const name = sessionStorage.getItem("person");
    if (link && name && /^\/($|\?)/.test(link.getAttribute("href") ?? "")) link.setAttribute("href", withPerson(link.href, name).slice(location.origin.length));
  });
}
