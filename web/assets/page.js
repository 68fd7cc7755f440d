// What every page does: it shows local times and the visitor's own links, and keeps its `data-refresh` parts up to date.

import { account } from "./dom.js";
import "./forms.js";

const EVERY_MS = 2000;
const parts = () => document.querySelectorAll("[data-refresh]");

const LOCAL_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function showLocalTimes(page) {
  for (const time of page.querySelectorAll("time")) [time.title, time.textContent] = [time.textContent, LOCAL_TIME.format(new Date(time.dateTime))];
}

// Whether a part has a form that is in use, or whose answer is being shown.
const isInUse = (part) => part.querySelector("form:focus-within, form[aria-busy=true], form .note");

async function refresh() {
  const response = await fetch(location.href);
  if (!response.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  showLocalTimes(fresh);
  for (const part of parts()) {
    const next = fresh.getElementById(part.id);
    if (!next || next.isEqualNode(part) || isInUse(part)) continue;
    const scrolled = [...part.querySelectorAll(".scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
    const focused = part.contains(document.activeElement) && document.activeElement.getAttribute("href");
    part.replaceWith(next);
    next.querySelectorAll(".scroll").forEach((box, at) => box.scrollTo(...(scrolled[at] ?? [0, 0])));
    [...next.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
  }
}

async function keepFresh() {
  while (parts().length) {
    await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    // An arbiter that is restarting will be there next time.
    if (!document.hidden && getSelection().isCollapsed) await refresh().catch(() => {});
  }
}

showLocalTimes(document);
keepFresh();
account.then((own) => {
  document.documentElement.dataset.role = own?.role ?? "nobody";
  if (own) document.querySelector("#visitor [href='/account']").replaceChildren(own.display_name);
});
