// A heat map of the squares that moves end on.

import { Board } from "./board.js";

const root = document.getElementById("heat");
const [terrain, arrivals] = [root.dataset.board, root.dataset.arrivals].map((text) => JSON.parse(text));
const most = Math.max(...Object.values(arrivals));
const board = new Board(terrain, Number(root.dataset.seats));
board.discs(Object.fromEntries(Object.entries(arrivals).map(([square, moves]) => [square, moves / most])), "heat");
root.append(board.element);
