// A game's scores and times, move by move.

import { seatName } from "./board.js";
import { html, svg } from "./dom.js";

// Lines differ by their dashes, so that colour is not needed.
const DASHES = ["", "6 4", "2 3", "8 3 2 3"];

// Returns a step's score scaled to -1..1 by tanh, so that small scores show beside mates.
function height(step, teams) {
  if (step.score === null && step.mate === null) return null;
  const squeezed = step.mate === null ? Math.tanh(step.score / 4) : step.mate > 0 ? 1 : -1;
  const isDuel = Math.max(...teams) === 1;
  return isDuel && teams[step.seat - 1] !== teams[0] ? -squeezed : squeezed;
}

// `ticks` label the top, the middle and the bottom of the y axis.
function figure({ title, note, ticks, players }, count, shown, jump, ...marks) {
  const click = (event) => jump(Math.round((event.offsetX / event.currentTarget.clientWidth) * count));
  const cursor = svg("line", { class: "cursor", x1: shown, x2: shown, y1: 0, y2: 100 });
  const plot = svg("svg", { viewBox: `0 0 ${count} 100`, preserveAspectRatio: "none", role: "img", "aria-label": title, click }, ...marks, cursor);
  const axis = (name, labels) => html("div", { class: name }, labels.map((label) => html("span", {}, label)));
  const legend = html("div", { class: "legend" }, players.map((name, at) => html("span", { class: `key tone-${at % 4}` }, html("span", { class: "name" }, `${seatName(at + 1, players.length)}: ${name}`))));
  const axes = html("div", { class: "axes" }, axis("y-axis", ticks), plot, axis("x-axis", ["0", `${count} plies`]));
  return html("section", { class: "graph" }, html("h2", {}, `${title} `, html("small", {}, note)), axes, legend);
}

export function graphs({ steps, teams, players }, shown, jump) {
  const count = steps.length;
  if (!count) return [];
  const seats = teams.map((_, index) => index + 1);
  const line = (seat) => {
    const own = steps.map((step, at) => [at + 1, step.seat === seat ? height(step, teams) : null]);
    const points = own.filter(([, y]) => y !== null).map(([x, y]) => `${x},${50 - 46 * y}`);
    return svg("polyline", { class: `line tone-${(seat - 1) % 4}`, points: points.join(" "), "stroke-dasharray": DASHES[(seat - 1) % 4] }, svg("title", {}, seatName(seat, seats.length)));
  };
  const longest = steps.reduce((most, step) => Math.max(most, step.time_ms ?? 0), 1);
  const bars = (seat) => {
    const bar = (step, at) => (step.seat === seat ? `M${at + 0.1} 100v${(-96 * (step.time_ms ?? 0)) / longest}h.8V100z` : "");
    return svg("path", { class: `bars tone-${(seat - 1) % 4}`, d: steps.map(bar).join("") });
  };
  const level = svg("line", { class: "mark", x1: 0, x2: count, y1: 50, y2: 50 });
  const first = seats.length === 2 ? "White" : "Seat 1’s team";
  const whose = Math.max(...teams) === 1 ? `${first}’s advantage` : "each player’s own view";
  return [
    figure({ title: "Score", note: whose, ticks: ["won", "0", "lost"], players }, count, shown, jump, level, seats.map(line)),
    figure({ title: "Time", note: "for each move", ticks: [`${longest / 1000} s`, "", "0"], players }, count, shown, jump, seats.map(bars)),
  ];
}
