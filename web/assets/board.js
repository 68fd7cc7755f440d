// A board in SVG. Squares go by their names, and pieces as in a board file: K, k, K3, +r.

import { svg } from "./dom.js";

const SIDE = 48;
const BRICKS = "m0 16h48m-48 16h48m-24-32v16m-12 0v16m24-16v16m-12 0v16";
const DIAMOND = "m3 3h42v42h-42zm21 13l8 8-8 8-8-8z";

export const squareName = (file, rank) => String.fromCharCode(97 + file) + (rank + 1);

export const seatName = (seat, seats) => (seats === 2 ? ["White", "Black"][seat - 1] : `Seat ${seat}`);
export const pieceName = (letter, seat) => (seat === 1 ? letter : seat === 2 ? letter.toLowerCase() : letter + seat);

// With more than two seats, each piece bears its seat's number, so that colour is not needed.
// `drawings` has the SVG of a game's own pieces, which the arbiter draws. The page has those of chess.
function drawing(piece, seats, drawings, place = {}) {
  const id = `${seats > 2 ? "numbered" : "piece"}-${piece}`;
  if (!drawings?.[piece] && document.getElementById(id)) return svg("use", { href: `#${id}`, ...place });
  const { x = 0, y = 0, ...rest } = place;
  const group = svg("g", { transform: `translate(${x} ${y})`, "data-piece": piece, ...rest });
  if (drawings?.[piece]) group.innerHTML = drawings[piece];
  else group.append(svg("text", { x: SIDE / 2, y: 32, class: "letter" }, piece));
  return group;
}

export const pieceIcon = (piece, seats, drawings) =>
  svg("svg", { class: "icon", viewBox: `0 0 ${SIDE} ${SIDE}`, "aria-hidden": "true" }, drawing(piece, seats, drawings));

export class Board {
  #width;
  #height;
  #seats;
  #flipped;
  #drawings;
  #marks = svg("g");
  #pieces = svg("g");
  #discs = svg("g");

  constructor({ width, height, walls, upgrades, goals = [], drawings }, seats, flipped = false) {
    [this.#width, this.#height, this.#seats, this.#flipped, this.#drawings] = [width, height, seats, flipped, drawings];
    const [floor, labels] = [svg("g"), svg("g", { class: "labels" })];
    for (let rank = 0; rank < height; rank++) {
      for (let file = 0; file < width; file++) {
        const name = squareName(file, rank);
        const { x, y } = this.#corner(name);
        const kind = walls.includes(name) ? "wall" : upgrades.includes(name) ? "upgrade" : "";
        const shade = `${(file + rank) % 2 ? "light" : "dark"}${goals.includes(name) ? " goal" : ""}`;
        floor.append(svg("rect", { x, y, width: SIDE, height: SIDE, class: kind || shade, "data-square": name }));
        if (kind) floor.append(svg("path", { class: `${kind}-mark`, d: `M${x} ${y}${kind === "wall" ? BRICKS : DIAMOND}` }));
        if (x === 0) labels.append(svg("text", { x: -10, y: y + 29 }, String(rank + 1)));
        if (y === 0) labels.append(svg("text", { x: x + 24, y: height * SIDE + 15 }, name[0]));
      }
    }
    const viewBox = `-20 0 ${width * SIDE + 20} ${height * SIDE + 20}`;
    const label = `A board of ${width} by ${height}`;
    this.element = svg("svg", { class: "board", viewBox, role: "img", "aria-label": label }, floor, labels, this.#marks, this.#pieces, this.#discs);
  }

  #corner(name) {
    const [file, rank] = [name.charCodeAt(0) - 97, Number(name.slice(1)) - 1];
    const [column, row] = this.#flipped ? [this.#width - 1 - file, rank] : [file, this.#height - 1 - rank];
    return { x: column * SIDE, y: row * SIDE };
  }

  place(pieces) {
    const piece = ([square, name]) => drawing(name, this.#seats, this.#drawings, { ...this.#corner(square), "data-at": square });
    this.#pieces.replaceChildren(...Object.entries(pieces).map(piece));
  }

  mark(squares) {
    this.#marks.replaceChildren(...squares.map((square) => svg("rect", { ...this.#corner(square), width: SIDE, height: SIDE, class: "marked" })));
  }

  // `sizes` has a share of the square's area for each square.
  discs(sizes, kind) {
    const disc = ([square, share]) => {
      const { x, y } = this.#corner(square);
      return svg("circle", { cx: x + SIDE / 2, cy: y + SIDE / 2, r: (SIDE / 2 - 1) * Math.sqrt(share), class: kind, "data-at": square });
    };
    this.#discs.replaceChildren(...Object.entries(sizes).map(disc));
  }
}

// The name of the square that a pointer is on, if it is on one.
export const squareAt = (event) => document.elementFromPoint(event.clientX, event.clientY)?.dataset.square;
