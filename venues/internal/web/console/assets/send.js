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

/** @typedef {{name: string, mediaType: string, size: number, data: string}} Upload */

/** For how many milliseconds a request waits for its response. */
const timeout = 20_000;

/**
 * Reads a file, unless it is too large to be sent.
 * @param {File} file
 * @returns {Promise<Upload>}
 */
export function readFile(file) {
  const upload = { name: file.name, mediaType: file.type, size: file.size, data: "" };
  if (file.size > maxFileBytes) return Promise.resolve(upload);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ ...upload, data: String(reader.result).replace(/^.*(,|data:$)/, "") });
    reader.onerror = () => reject(new Error(`${file.name} could not be read`));
    reader.readAsDataURL(file);
  });
}

/** @param {string} venue */
const messagesOf = (venue) => `/api/venues/${encodeURIComponent(venue)}/messages`;

/**
 * Resolves once the message is stored.
 * @param {string} venue
 * @param {Message} message
 * @param {Upload[]} files
 */
export async function sendMessage(venue, message, files) {
  if (files.reduce((sum, file) => sum + file.size, 0) > maxFileBytes) {
    throw new Error("the files of one message can be at most 700 KiB here");
  }
  await request("POST", messagesOf(venue), { ...message, attachments: files.map(({ name, mediaType, data }) => ({ name, mediaType, data })) });
}

/**
 * Replaces the text of a person's message or, with none, deletes the message.
 * @param {string} venue
 * @param {import("./draft.js").Post} message
 * @param {string} [text]
 */
export function changeMessage(venue, { id = "", user = "" }, text) {
  const path = `${messagesOf(venue)}/${encodeURIComponent(id)}`;
  if (text === undefined) return request("DELETE", `${path}?${new URLSearchParams({ user })}`);
  return request("PATCH", path, { user, text });
}

/**
 * Calls a JSON route, or throws an error that a person can read.
 * @param {string} method @param {string} route @param {object} [body]
 */
export async function request(method, route, body) {
  const response = await fetch(route, {
    method,
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(timeout),
  }).catch(() => null);
  if (!response) throw new Error("the gateway did not answer; it is safe to try again");
  if (response.status === 401) throw new Error("you are signed out; reload the page to sign in");
  if (!response.ok) {
    const answer = await response.json().catch(() => null);
    throw new Error(answer?.error ?? `the gateway answered ${response.status}`);
  }
}
