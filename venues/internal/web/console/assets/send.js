// Sends a person's message through the route that scripts use.

/**
 * @typedef {object} Message
 * @property {string} id The gateway ignores a second message with the same id.
 * @property {string} user
 * @property {string} text
 * @property {string} threadId
 * @property {string} [replyTo]
 */

/** The gateway takes a request of 1 MiB, and base64 adds a third. */
const maxFileBytes = 700 * 1024;

/** crypto.randomUUID exists only on HTTPS and localhost. */
export const newId = () => [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(36)).join("");

/**
 * @param {File} file
 * @returns {Promise<{name: string, mediaType: string, data: string}>}
 */
function encode(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, mediaType: file.type, data: String(reader.result).replace(/^.*(,|data:$)/, "") });
    reader.onerror = () => reject(new Error(`${file.name} could not be read`));
    reader.readAsDataURL(file);
  });
}

/**
 * Resolves once the message is stored, or throws an error that a person can read.
 * @param {string} venue
 * @param {Message} message
 * @param {File[]} files
 */
export async function sendMessage(venue, message, files) {
  if (files.reduce((sum, file) => sum + file.size, 0) > maxFileBytes) {
    throw new Error("the files of one message can be at most 700 KiB here");
  }
  const body = JSON.stringify({ ...message, attachments: await Promise.all(files.map(encode)) });
  await request("POST", venue, "", body);
}

/**
 * Replaces the text of a person's message or, with none, deletes the message.
 * @param {string} venue
 * @param {DOMStringMap} message The data of its element.
 * @param {string} [text]
 */
export function changeMessage(venue, { id = "", user = "" }, text) {
  const path = `/${encodeURIComponent(id)}`;
  if (text === undefined) return request("DELETE", venue, `${path}?${new URLSearchParams({ user })}`);
  return request("PATCH", venue, path, JSON.stringify({ user, text }));
}

/** @param {string} method @param {string} venue @param {string} path @param {string} [body] */
async function request(method, venue, path, body) {
  const response = await fetch(`/api/venues/${encodeURIComponent(venue)}/messages${path}`, {
    method,
    headers: { "Content-Type": "application/json" },
    body,
  }).catch(() => null);
  if (!response) throw new Error("the gateway cannot be reached");
  if (response.status === 401) throw new Error("you are signed out; reload the page to sign in");
  if (!response.ok) {
    const answer = await response.json().catch(() => null);
    throw new Error(answer?.error ?? `the gateway answered ${response.status}`);
  }
}
