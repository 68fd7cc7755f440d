// Choosing who plays each team of a new game.

import { seatName } from "./board.js";
import { account, html, post, say } from "./dom.js";

const [form, sides, invitations] = ["lobby", "sides", "invitations"].map((id) => document.getElementById(id));
const bots = JSON.parse(form.dataset.bots);

function side(seats, at, teams) {
  const name = html("input", { placeholder: "Name", "aria-label": "Name", maxlength: 60 });
  const change = () => (name.required = !(name.hidden = bots.includes(kind.value)));
  const options = [html("option", { value: "person" }, "A person"), ...bots.map((bot) => html("option", {}, bot)), html("option", { value: "bot" }, "A submitted bot")];
  const kind = html("select", { change }, options);
  kind.selectedIndex = at ? 1 : 0;
  if (at && form.dataset.opponent) [kind.value, name.value] = ["bot", form.dataset.opponent];
  if (!at) account.then((own) => (name.value ||= own?.display_name ?? ""));
  change();
  return html("p", { class: "row" }, html("label", {}, `${seats.map((seat) => seatName(seat, teams.flat().length)).join(" and ")} `, kind), name);
}

function showSides() {
  sides.replaceChildren(...JSON.parse(form.board.selectedOptions[0].dataset.teams).map(side));
}

function player(row) {
  const [kind, name] = [row.querySelector("select").value, row.querySelector("input").value];
  return bots.includes(kind) ? { bot: kind } : { [kind]: name };
}

form.board.addEventListener("change", showSides);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const game = { board: form.board.value, time_control: form.time_control.value, sides: [...sides.children].map(player) };
  try {
    const started = await post("/play", game, form.token.value);
    if (started.invitations.length === 1) return location.assign(started.invitations[0].link);
    const invitation = ({ person, link }) => html("p", {}, `${person}: `, html("a", { href: link, class: "long" }, location.origin + link));
    say(invitations, "Send each person their own link. It is shown only now.");
    invitations.append(...started.invitations.map(invitation));
  } catch (error) {
    say(invitations, error.message, "bad");
  }
});
showSides();
