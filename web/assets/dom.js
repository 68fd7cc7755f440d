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

// The arbiter's own messages for these statuses name command-line flags, which a browser lacks.
const TOKEN_ERRORS = {
  401: "This needs a valid token. Ask the arena’s admin for one, and paste it into the token field.",
  403: "Your token may not do this. Ask the arena’s admin for an author’s or organiser’s token.",
};

// Posts JSON and returns the answer. A refusal throws an error whose message can be shown.
export async function post(path, body, token) {
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token.trim()}`;
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const answer = isJson ? await response.json() : { error: await response.text() };
  if (!response.ok) throw new Error(TOKEN_ERRORS[response.status] ?? answer.error);
  return answer;
}

export function say(element, text, kind = "") {
  element.textContent = text;
  element.className = text ? `note ${kind}` : "";
}
