// Painting a board, and writing its file.

import { Board, pieceIcon, pieceName, squareAt, squareName } from "./board.js";
import { html, post, say } from "./dom.js";

const BRUSHES = { ".": "Floor", "#": "Wall", "+": "Upgrade", K: "King", Q: "Queen", R: "Rook", B: "Bishop", N: "Knight", P: "Pawn" };
const CHECK_AFTER_MS = 150;
const byId = (id) => document.getElementById(id);
const [canvas, verdict, seat] = ["canvas", "verdict", "seat"].map(byId);
const fields = byId("rules").elements;
const origin = JSON.parse(byId("editor").dataset.origin);

// Each square that is not bare floor, as the file writes it.
let cells = new Map();
let brush = "#";
let checking;

const size = () => ["width", "height"].map((side) => Math.min(26, Math.max(4, Math.round(Number(fields[side].value)) || 4)));
const numbers = (text) => (text.match(/\d+/g) ?? []).map(Number);

function ranks() {
  const [width, height] = size();
  return Array.from({ length: height }, (_, row) => Array.from({ length: width }, (_, file) => squareName(file, height - 1 - row)));
}

function file() {
  const rows = ranks().map((rank) => rank.map((square) => cells.get(square) ?? "."));
  const widest = Math.max(...rows.flat().map((cell) => cell.length));
  const keys = {
    name: fields.name.value,
    rules: "otherchess",
    riders: fields.riders.value,
    knights: fields.knights.value,
    ending: fields.ending.value,
    turn_order: numbers(fields.turn_order.value),
    teams: fields.teams.value.split(",").map(numbers).filter((team) => team.length),
    quiet_plies: fields.quiet_plies.value && Number(fields.quiet_plies.value),
  };
  const lines = Object.entries(keys).filter(([, value]) => value.length !== 0).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  return [...lines, 'board = """', ...rows.map((row) => row.map((cell) => cell.padEnd(widest)).join(" ").trimEnd()), '"""', ""].join("\n");
}

async function check() {
  const text = file();
  const { error, signature, seats } = await post("/editor/check", { file: text }).catch((failure) => ({ error: failure.message }));
  if (text !== file()) return;
  say(verdict, error ?? `The board is valid. It has ${seats} players. Signature `, error ? "bad" : "good");
  if (signature) verdict.append(html("code", { class: "long" }, signature));
}

function draw() {
  const [width, height] = size();
  const squares = ranks().flat().filter((square) => cells.has(square));
  const having = (sign) => squares.filter((square) => cells.get(square).includes(sign));
  const pieces = squares.map((square) => [square, cells.get(square).replace(/[#+]/, "")]).filter(([, piece]) => piece);
  const seats = pieces.some(([, piece]) => piece.length > 1) ? 3 : 2;
  const board = new Board({ width, height, walls: having("#"), upgrades: having("+") }, seats);
  board.place(Object.fromEntries(pieces));
  canvas.replaceChildren(board.element);
  say(verdict, "Checking…");
  clearTimeout(checking);
  checking = setTimeout(check, CHECK_AFTER_MS);
}

function paint(event) {
  const square = event.buttons === 1 && squareAt(event);
  if (!square) return;
  const old = cells.get(square) ?? "";
  const [piece, upgrade] = [old.replace(/[#+]/, ""), old.endsWith("+") ? "+" : ""];
  const painted = { ".": "", "#": "#", "+": `${piece}+` }[brush] ?? pieceName(brush, Number(seat.value)) + upgrade;
  if (painted === old) return;
  if (painted) cells.set(square, painted);
  else cells.delete(square);
  draw();
}

function drawBrushes() {
  const button = ([sign, name]) => {
    const click = () => {
      brush = sign;
      drawBrushes();
      byId("brushes").querySelector("[aria-checked=true]").focus();
    };
    const face = /[A-Z]/.test(sign) ? pieceIcon(pieceName(sign, Number(seat.value)), Number(seat.value)) : name;
    return html("button", { click, role: "radio", "aria-checked": String(sign === brush), "aria-label": name, title: name }, face);
  };
  byId("brushes").replaceChildren(...Object.entries(BRUSHES).map(button));
}

function load() {
  const rows = origin.board.split("\n").map((row) => row.split(" "));
  [fields.width.value, fields.height.value] = [rows[0].length, rows.length];
  for (const key of ["riders", "knights", "ending"]) fields[key].value = origin[key];
  // Defaults are left unsaid, so that they follow the number of seats.
  if (origin.teams.some((team) => team.length > 1)) fields.teams.value = origin.teams.map((team) => team.join(" ")).join(", ");
  if (origin.turn_order.some((number, at) => number !== at + 1)) fields.turn_order.value = origin.turn_order.join(" ");
  if (origin.quiet_plies !== 100 * origin.turn_order.length) fields.quiet_plies.value = origin.quiet_plies;
  const painted = rows.flat();
  cells = new Map(ranks().flat().map((square, at) => [square, painted[at]]).filter(([, cell]) => cell !== "."));
}

canvas.addEventListener("pointerdown", (event) => {
  // The board under the pointer is drawn anew at each stroke, so the canvas must hold on to it.
  canvas.setPointerCapture(event.pointerId);
  paint(event);
});
canvas.addEventListener("pointermove", paint);
seat.addEventListener("change", drawBrushes);
byId("rules").addEventListener("input", draw);
byId("rules").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => {
  cells.clear();
  draw();
});
byId("download").addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([file()], { type: "application/toml" }));
  html("a", { href, download: `${fields.name.value || "board"}.toml` }).click();
});
byId("survey").addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    const { id } = await post("/editor/survey", { file: file() }, event.target.token.value);
    location.assign(`/tournaments/${id}`);
  } catch (error) {
    say(verdict, error.message, "bad");
  }
});
load();
drawBrushes();
draw();
