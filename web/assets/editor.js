// Painting a board, and writing its file.

import { Board, pieceIcon, pieceName, squareAt, squareName } from "./board.js";
import { account, download, html, post, say, textOf } from "./dom.js";

const TERRAIN = { ".": "Floor", "#": "Wall", "+": "Upgrade" };
const PIECES = { K: "King", Q: "Queen", R: "Rook", B: "Bishop", N: "Knight", P: "Pawn" };
// The keys that have fields of their own. All others go in the field `more`.
const OWN_KEYS = ["name", "inventor", "rules", "riders", "knights", "ending", "turn_order", "teams", "quiet_plies", "board"];
const CHECK_AFTER_MS = 150;
const MAX_UNDONE = 200;
const STORAGE_KEY = "rookery-design";
// For a square on a board whose last file and rank are `right` and `top`: the other squares that a stroke paints, each
// with how many seats further on its piece is, and among how many seats.
const SYMMETRIES = {
  none: () => [],
  across: (file, rank, right) => [[right - file, rank, 0, 1]],
  facing: (file, rank, _, top) => [[file, top - rank, 1, 2]],
  half: (file, rank, right, top) => [[right - file, top - rank, 1, 2]],
  quarter: (file, rank, right, top) => (right === top ? [[rank, top - file, 1, 4], [right - file, top - rank, 2, 4], [right - rank, file, 3, 4]] : []),
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const byId = (id) => document.getElementById(id);
const [canvas, verdict, seat] = ["canvas", "verdict", "seat"].map(byId);
const fields = byId("rules").elements;
const from = new URLSearchParams(location.search).get("from");

// Each square that is not bare floor, as the file writes it.
let cells = new Map();
// The names and drawings of the pieces, as of the last valid design.
let look = JSON.parse(byId("editor").dataset.look);
let brush = "#";
let checking;
// The file and the rank that the keyboard paints.
let cursor = [0, 0];
// The designs that undo and redo go to, and the one that is shown, each as JSON.
const [past, future] = [[], []];
let present;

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
    rules: fields.rules.value || "otherchess",
    riders: fields.riders.value,
    knights: fields.knights.value,
    ending: fields.ending.value,
    turn_order: numbers(fields.turn_order.value),
    teams: fields.teams.value.split(",").map(numbers).filter((team) => team.length),
    quiet_plies: fields.quiet_plies.value && Number(fields.quiet_plies.value),
  };
  const lines = Object.entries(keys).filter(([, value]) => value.length !== 0).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  const picture = rows.map((row) => row.map((cell) => cell.padEnd(widest)).join(" ").trimEnd());
  // The typed lines come last, since they may open a table.
  return [...lines, 'board = """', ...picture, '"""', fields.more.value.trim()].join("\n").trimEnd() + "\n";
}

async function check() {
  const text = file();
  const { error, signature, seats, look: found } = await post("/editor/check", { file: text }).catch((failure) => ({ error: failure.message }));
  if (text !== file()) return;
  if (found && JSON.stringify([found.drawings, found.goals]) !== JSON.stringify([look.drawings, look.goals])) {
    look = found;
    drawBoard();
    drawBrushes();
  }
  say(verdict, error ?? `The board is valid. It has ${seats} players. Signature `, error ? "bad" : "good");
  if (signature) verdict.append(html("code", { class: "long" }, signature));
}

const design = () => JSON.stringify({ from, cells: [...cells], fields: Object.fromEntries([...fields].map((field) => [field.name, field.value])) });

function restore(json) {
  const kept = JSON.parse(json);
  cells = new Map(kept.cells);
  for (const [name, value] of Object.entries(kept.fields)) fields[name].value = value;
}

// Ends a step that can be undone.
function remember() {
  if (design() === present) return;
  if (present) past.splice(0, past.push(present) - MAX_UNDONE);
  future.length = 0;
  keep();
}

function keep() {
  present = design();
  [byId("undo").disabled, byId("redo").disabled] = [!past.length, !future.length];
  localStorage.setItem(STORAGE_KEY, present);
}

function travel(source, target) {
  if (!source.length) return;
  target.push(present);
  restore(source.pop());
  keep();
  draw();
}

const pieceIn = (cell) => cell.replace(/[#+]$/, "");

function drawBoard() {
  const [width, height] = size();
  const squares = ranks().flat().filter((square) => cells.has(square));
  const having = (sign) => squares.filter((square) => cells.get(square).endsWith(sign));
  const pieces = squares.map((square) => [square, pieceIn(cells.get(square))]).filter(([, piece]) => piece);
  const seats = pieces.some(([, piece]) => /\d/.test(piece)) ? 3 : 2;
  const board = new Board({ width, height, walls: having("#"), upgrades: having("+"), goals: look.goals, drawings: look.drawings }, seats);
  board.place(Object.fromEntries(pieces));
  if (canvas.matches(":focus-visible")) board.mark([squareName(...cursor)]);
  canvas.replaceChildren(board.element);
}

function draw() {
  drawBoard();
  say(verdict, "Checking…");
  clearTimeout(checking);
  checking = setTimeout(check, CHECK_AFTER_MS);
}

function paintSquare(square, owner) {
  const old = cells.get(square) ?? "";
  const [piece, upgrade] = [pieceIn(old), old.endsWith("+") ? "+" : ""];
  const painted = { ".": "", "#": "#", "+": `${piece}+` }[brush] ?? pieceName(brush, owner) + upgrade;
  if (painted) cells.set(square, painted);
  else cells.delete(square);
}

function stroke(file, rank) {
  const [[width, height], own] = [size(), Number(seat.value) - 1];
  for (const [x, y, further, seats] of SYMMETRIES[byId("symmetry").value](file, rank, width - 1, height - 1)) {
    paintSquare(squareName(x, y), own - (own % seats) + ((own + further) % seats) + 1);
  }
  paintSquare(squareName(file, rank), own + 1);
}

function paint(event) {
  const square = event.buttons === 1 && squareAt(event);
  if (!square) return;
  const before = design();
  stroke(square.charCodeAt(0) - 97, Number(square.slice(1)) - 1);
  if (design() !== before) draw();
}

function drawBrushes() {
  const button = ([sign, name]) => {
    const click = () => {
      brush = sign;
      drawBrushes();
      byId("brushes").querySelector("[aria-checked=true]").focus();
    };
    const face = /[A-Z]/.test(sign) ? pieceIcon(pieceName(sign, Number(seat.value)), Number(seat.value), look.drawings) : name;
    return html("button", { click, role: "radio", "aria-checked": String(sign === brush), "aria-label": name, title: name }, face);
  };
  // A piece that has just been defined is not in the game until it is painted.
  const defined = [...fields.more.value.matchAll(/^\s*(?:pieces\.)?([A-Z])\s*=/gm)].map(([, letter]) => [letter, letter]);
  const brushes = { ...TERRAIN, ...Object.fromEntries(defined), ...PIECES, ...look.names };
  byId("brushes").replaceChildren(...Object.entries(brushes).map(button));
}

const tomlKey = (key) => (key.startsWith("+") ? `"${key}"` : key);

function toml(value) {
  if (value?.constructor !== Object) return JSON.stringify(value);
  return `{ ${Object.entries(value).map(([key, inner]) => `${tomlKey(key)} = ${toml(inner)}`).join(", ")} }`;
}

function load(origin) {
  const { pieces = {}, ...rest } = origin;
  const more = Object.entries(rest).filter(([key, value]) => !OWN_KEYS.includes(key) || (key === "quiet_plies" && value === false));
  const definitions = Object.entries(pieces).map(([letter, piece]) => [`pieces.${tomlKey(letter)}`, piece]);
  fields.more.value = [...definitions, ...more].map(([key, value]) => `${key} = ${toml(value)}`).join("\n");
  for (const key of ["teams", "turn_order", "quiet_plies"]) fields[key].value = "";
  const rows = origin.board.split("\n").map((row) => row.split(" "));
  [fields.width.value, fields.height.value] = [rows[0].length, rows.length];
  for (const key of ["rules", "riders", "knights", "ending"]) fields[key].value = origin[key];
  // Defaults are left unsaid, so that they follow the number of seats.
  if (origin.teams.some((team) => team.length > 1)) fields.teams.value = origin.teams.map((team) => team.join(" ")).join(", ");
  if (origin.turn_order.some((number, at) => number !== at + 1)) fields.turn_order.value = origin.turn_order.join(" ");
  const usualPlies = (origin.rules === "otherchess" ? 100 : 50) * origin.turn_order.length;
  if (origin.quiet_plies && origin.quiet_plies !== usualPlies) fields.quiet_plies.value = origin.quiet_plies;
  const painted = rows.flat();
  cells = new Map(ranks().flat().map((square, at) => [square, painted[at]]).filter(([, cell]) => cell !== "."));
}

canvas.addEventListener("pointerdown", (event) => {
  // The board under the pointer is drawn anew at each stroke, so the canvas must hold on to it.
  canvas.setPointerCapture(event.pointerId);
  paint(event);
});
canvas.addEventListener("pointermove", paint);
canvas.addEventListener("lostpointercapture", remember);
canvas.addEventListener("focus", () => canvas.matches(":focus-visible") && draw());
canvas.addEventListener("keydown", (event) => {
  if (ARROWS[event.key]) cursor = cursor.map((at, axis) => Math.max(0, Math.min(size()[axis] - 1, at + ARROWS[event.key][axis])));
  else if ([" ", "Enter"].includes(event.key)) stroke(...cursor);
  else return;
  event.preventDefault();
  remember();
  draw();
});
addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z" || event.target.matches("input, textarea")) return;
  event.preventDefault();
  byId(event.shiftKey ? "redo" : "undo").click();
});
byId("undo").addEventListener("click", () => travel(past, future));
byId("redo").addEventListener("click", () => travel(future, past));
byId("rules").addEventListener("change", remember);
// A reload in the middle of typing keeps what was typed.
addEventListener("pagehide", remember);
seat.addEventListener("change", drawBrushes);
byId("rules").addEventListener("input", draw);
fields.more.addEventListener("input", drawBrushes);
byId("from").addEventListener("change", ({ target }) => target.value && location.assign(`/editor?from=${target.value}`));
byId("rules").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => {
  cells.clear();
  remember();
  draw();
});
byId("download").addEventListener("click", () => download(`${fields.name.value || "board"}.toml`, file(), "application/toml"));
byId("survey").addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    const { id } = await post("/editor/survey", { file: file() }, event.target.token.value);
    location.assign(`/tournaments/${id}`);
  } catch (error) {
    say(verdict, error.message, "bad");
  }
});
byId("open").addEventListener("change", async ({ target }) => {
  const [opened] = target.files;
  if (!opened) return;
  const { error, board } = await post("/editor/check", { file: await textOf(opened) }).catch((failure) => ({ error: failure.message }));
  target.value = "";
  const origin = board && JSON.parse(board);
  if (!origin) return say(verdict, `${opened.name}: ${error}`, "bad");
  load(origin);
  fields.name.value = origin.name === "board" ? opened.name.replace(/\.\w+$/, "") : origin.name;
  remember();
  draw();
});
byId("play").addEventListener("click", async () => {
  try {
    const { error, teams } = await post("/editor/check", { file: file() });
    if (error) throw new Error(error);
    const sides = [{ person: (await account)?.display_name ?? "You" }, ...Array(teams - 1).fill({ bot: byId("editor").dataset.opponent })];
    const { invitations } = await post("/play", { board: file(), sides }, byId("survey").token.value);
    location.assign(invitations[0].link);
  } catch (error) {
    say(verdict, error.message, "bad");
  }
});

// A link that names another board starts from that board, and undo goes back to the kept design.
const kept = localStorage.getItem(STORAGE_KEY);
if (kept && (!from || JSON.parse(kept).from === from)) restore(kept);
else {
  present = kept;
  load(JSON.parse(byId("editor").dataset.origin));
}
remember();
drawBrushes();
draw();
