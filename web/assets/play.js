// Making moves: by a click on each square, by a drag, or by typing. A drop starts on a piece in the pocket.

import { squareAt } from "./board.js";
import { html, post, say } from "./dom.js";
import { follow } from "./viewer.js";

const PROMOTIONS = { q: "Queen", r: "Rook", b: "Bishop", n: "Knight", k: "King", "+": "Promote", "": "Do not promote" };
const root = document.getElementById("viewer");
const [hint, refusal, choices] = [html("p", { id: "hint" }), html("p", { id: "refusal", role: "alert" }), html("p", { class: "row" })];
const typed = html("input", { id: "move", placeholder: "Nf3 or g1f3", "aria-label": "Your move", autocomplete: "off", keydown: (event) => event.stopPropagation() });
const resign = html("button", { type: "button", click: () => confirm("Resign this game?") && send({ resign: true }) }, "Resign");
const form = html("form", { class: "row", submit }, typed, html("button", {}, "Move"), resign);
let chosen;

async function send(action) {
  choices.replaceChildren();
  try {
    await post(root.dataset.moves, action);
    typed.value = "";
    say(refusal, "");
  } catch (error) {
    say(refusal, error.message, "bad");
  }
}

function submit(event) {
  event.preventDefault();
  send({ move: typed.value.trim() });
}

function movesFrom(viewer, square) {
  const moves = viewer.game.legal.map((text) => text.match(/^([a-z]\d+|[A-Z]@)([a-z]\d+)([a-z+]?)$/));
  return moves.filter(([, from]) => from === square).map(([text, , to, promotion]) => ({ text, to, promotion }));
}

function choose(viewer, square) {
  const moves = movesFrom(viewer, square);
  chosen = moves.length ? square : undefined;
  viewer.jump(Infinity);
  if (!chosen) return;
  if (!square.endsWith("@")) viewer.board.mark([square]);
  viewer.board.discs(Object.fromEntries(moves.map(({ to }) => [to, 0.14])), "target");
}

// Moves the chosen piece to `square`, or offers the promotions. Returns false if it cannot go there.
function moveTo(viewer, square) {
  const moves = movesFrom(viewer, chosen).filter(({ to }) => to === square);
  if (!moves.length) return false;
  choose(viewer, undefined);
  const label = (letter) => viewer.game.board.names[letter.toUpperCase()]?.replace(/^./, (first) => first.toUpperCase()) ?? PROMOTIONS[letter];
  const button = ({ text, promotion }) => html("button", { click: () => send({ move: text }) }, label(promotion));
  if (moves.length === 1) send({ move: moves[0].text });
  else choices.replaceChildren(...moves.map(button));
  return true;
}

// The start of a drop, such as `N@`, if the event is on a piece in the mover's pocket.
const dropAt = (viewer, event) => event.target.closest(`[data-drop][data-seat="${viewer.game.turn}"]`)?.dataset.drop;

function begin(viewer, { game, seats }) {
  viewer.flipped = game.players.length === 2 && seats[0] === 2;
  viewer.extras.append(hint, choices, refusal, form);
  root.classList.toggle("playing", seats.length > 0);
  root.addEventListener("pointerdown", (event) => {
    const square = event.button === 0 && (dropAt(viewer, event) ?? squareAt(event));
    if (square && !moveTo(viewer, square)) choose(viewer, square);
  });
  root.addEventListener("pointerup", (event) => event.button === 0 && moveTo(viewer, squareAt(event)));
}

function update(viewer, { game, seats, waiting }) {
  if (chosen) choose(viewer, chosen);
  form.hidden = !game.turn || seats.every((own) => game.forfeits.some(({ seat }) => seat === own));
  const turn = seats.includes(game.turn) ? "Your move." : game.turn ? `${game.players[game.turn - 1]} is to move.` : "";
  say(hint, game.turn && waiting ? "Waiting for a worker to take up this game." : turn, seats.includes(game.turn) ? "good" : "");
}

follow(root, update, begin);
