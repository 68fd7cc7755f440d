// Building elements. Strings become text nodes, so users' text stays text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// The arbiter's own messages about roles name command-line flags, which a browser lacks.
function refusal(status, message) {
  if (!/ token\b.*(--token-file|ROOKERY_TOKEN)/.test(message)) return message;
  return status === 401 ? "This needs you to sign in, or a valid token." : "Your account may not do this. Ask the arena’s admin.";
}

// Posts JSON or a file, and returns the answer. A refusal throws an error whose message can be shown.
export async function post(path, body, token) {
  const isFile = body instanceof Blob;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  if (token) headers.Authorization = `Bearer ${token.trim()}`;
  const response = await fetch(path, { method: "POST", headers, body: isFile ? body : JSON.stringify(body) }).catch(() => {
    throw new Error("The arena did not answer. Check the connection, and try again.");
  });
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const answer = isJson ? await response.json() : { error: await response.text() };
  if (!response.ok) throw new Error(refusal(response.status, answer.error));
  return answer;
}

// Returns a file's text. Windows programs save "Unicode text" as UTF-16.
export async function textOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8").decode(bytes);
}

export function download(name, text, type) {
  html("a", { href: URL.createObjectURL(new Blob([text], { type })), download: name }).click();
}

// The visitor's account, or null.
export const account = fetch("/api/v1/me").then((response) => (response.ok ? response.json() : {})).then((me) => me.account ?? null, () => null);

export function say(element, text, kind = "") {
  element.textContent = text;
  element.className = text ? `note ${kind}` : "";
}
