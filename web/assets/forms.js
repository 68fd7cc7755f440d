// Sends each form that is marked `data-api` to the JSON API. `widgets/forms.rs` writes these forms.

import { download, html, post, say, textOf } from "./dom.js";

const MAX_UPLOAD_BYTES = 128 << 20;

function valueOf(field) {
  if (field.type === "checkbox") return field.checked || !("onlyTicked" in field.dataset) ? field.checked : undefined;
  if (field.value === "") return "sendsEmpty" in field.dataset ? "" : undefined;
  if (field.type === "number") return Number(field.value);
  if (field.type === "datetime-local") return new Date(field.value).toISOString();
  if ("list" in field.dataset) return field.value.split(",").map((word) => word.trim()).filter(Boolean);
  return "item" in field.dataset ? [field.value] : field.value;
}

function requestOf(form) {
  const request = Object.fromEntries([...form.querySelectorAll("[data-always]")].map((part) => [part.dataset.always, {}]));
  for (const field of [...form.elements].filter((field) => field.name && field.type !== "file")) {
    const isItem = field.type === "checkbox" && "list" in field.dataset;
    const value = valueOf(field);
    if (value === undefined || (isItem && !value)) continue;
    const path = field.name.split(".");
    const key = path.pop();
    const table = path.reduce((table, name) => (table[name] ??= {}), request);
    table[key] = isItem ? [...(table[key] ?? []), field.value] : value;
  }
  return request;
}

// A file is the request's body, and the other fields are then its query.
function send(form) {
  const [route, file] = [form.getAttribute("action"), form.querySelector("[type=file][name]")?.files[0]];
  if (!file) return post(route, requestOf(form));
  if (file.size > MAX_UPLOAD_BYTES) throw new Error("The file is larger than 128 MiB.");
  return post(`${route}?${new URLSearchParams({ ...requestOf(form), file_name: file.name })}`, file);
}

const copyable = (label, value) => html("label", { class: "field" }, label, html("input", { readonly: "", value }));

// An apostrophe goes before text that a spreadsheet would take for a formula.
const cell = (text) => `"${(text ?? "").replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;

// The ways to show an answer, which `data-show` names.
const SHOW = {
  saved: (place) => say(place, "Done.", "good"),
  imported(place, { id, imported, duplicates, unfinished, unreadable, problems }) {
    say(place, `${imported} games imported, ${duplicates} imported before, ${unfinished} unfinished, ${unreadable} unreadable.`, imported + duplicates ? "good" : "bad");
    if (id) place.append(html("p", {}, html("a", { href: `/tournaments/${id}` }, "See the import")));
    if (problems.length) place.append(html("pre", {}, problems.join("\n")));
  },
  token(place, { token }) {
    say(place, "Copy the token now. It is shown only once.", "good");
    place.append(copyable("Token", token));
  },
  links(place, { links, link }) {
    const people = (links ?? [link]).map((person) => ({ ...person, url: person.path && location.origin + person.path }));
    const rows = [["name", "account", "link", "expires"], ...people.map((person) => [person.display_name, person.name, person.url, person.expires])];
    const click = () => download("links.csv", `\ufeff${rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`, "text/csv");
    const item = ({ display_name, name, url }) => (url ? copyable(`${display_name} (${name})`, url) : html("p", {}, `${display_name} (${name}) has an account already.`));
    say(place, "Send each person their own link. A link works once, and is shown only now.", "good");
    place.append(html("p", {}, html("button", { type: "button", click }, "Download as CSV")), ...people.map(item));
  },
  signedIn(_, { contest }) {
    const next = new URL(new URLSearchParams(location.search).get("next") ?? (contest ? `/tournaments/${contest}/enter` : "/"), location.href);
    if (!/^\/(sign-in|links\/)/.test(location.pathname)) location.reload();
    else location.replace(next.origin === location.origin ? next : "/");
  },
};

async function submit(form) {
  const { question, open, show } = form.dataset;
  const place = form.querySelector("[role=alert]");
  if (form.ariaBusy === "true" || (question && !confirm(question))) return;
  form.ariaBusy = "true";
  say(place, form.matches(".inline") ? "" : "Working…");
  try {
    const answer = await send(form);
    if (show) SHOW[show](place, answer);
    else if (open) location.assign(open.replace(/\{(\w+)\}/g, (_, key) => encodeURIComponent(answer[key])));
    else location.reload();
  } catch (error) {
    say(place, error.message.replace(/^./, (first) => (/^\w+ /.test(error.message) ? first.toUpperCase() : first)), "bad");
  }
  form.ariaBusy = "false";
}

// The document listens, since a refresh replaces forms.
document.addEventListener("submit", (event) => {
  if (!("api" in event.target.dataset)) return;
  event.preventDefault();
  submit(event.target);
});
document.addEventListener("change", async ({ target }) => {
  if (target.dataset.fills && target.files[0]) target.form.elements[target.dataset.fills].value = await textOf(target.files[0]);
});
document.addEventListener("focusin", ({ target }) => target.readOnly && target.select());

for (const field of document.querySelectorAll("[data-time]")) {
  const time = new Date(field.dataset.time);
  field.value = new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
for (const field of document.querySelectorAll("[data-path]")) field.value = location.origin + field.dataset.path;
document.getElementById("sign-in-at-once")?.requestSubmit();
