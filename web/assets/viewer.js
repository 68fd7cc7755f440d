// A game with its players, clocks, moves and graphs. The game may be stored, live, or played by the visitor.

import { Board, pieceIcon, pieceName, seatName } from "./board.js";
import { html } from "./dom.js";
import { graphs } from "./graphs.js";

function clockText(ms) {
  const seconds = Math.max(ms, 0) / 1000;
  if (seconds < 20) return seconds.toFixed(1);
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

function thought(step) {
  if (step.time_ms === null) return "";
  const score = step.mate !== null ? `#${step.mate}` : step.score !== null ? `${step.score > 0 ? "+" : ""}${step.score.toFixed(2)}` : "";
  return [score, step.depth !== null && `depth ${step.depth}`, step.nodes && `${COMPACT.format(step.nodes)} nodes`, step.nps && `${COMPACT.format(step.nps)}/s`, `${step.time_ms / 1000} s`].filter(Boolean).join(" · ");
}

// What a player did to forfeit a game.
const FAULTS = { time: "ran out of time", "illegal-move": "played an illegal move", crash: "crashed", stall: "stopped answering", memory: "used too much memory", resignation: "resigned" };
// The terminations whose names do not explain themselves.
const TERMINATIONS = { "king-captured": "the king was captured", extinction: "no pieces were left", explosion: "the king was blown up", "bare-king": "only the king was left", checks: "enough checks were given", goal: "the goal was reached", "perpetual-check": "perpetual check is forbidden", counting: "the count ran out", material: "insufficient material", "quiet-limit": "too many moves without progress" };

const faultText = (reason) => FAULTS[reason] ?? `forfeited by ${reason}`;

// Returns a sentence such as "Stockfish won: Toga crashed.", or nothing while the game goes on.
function ending({ termination, places, players, teams, forfeits }) {
  if (!termination) return "";
  const last = forfeits.at(-1);
  const cause = last?.reason === termination ? `${players[last.seat - 1]} ${faultText(termination)}` : (TERMINATIONS[termination] ?? termination);
  if (places.every((place) => place === 1)) return `Draw: ${cause}.`;
  const first = (bySeat) => [...new Set(bySeat.filter((_, seat) => places[seat] === 1))];
  return `${first(players).join(" and ")} ${first(teams).length > 1 ? "drew" : "won"}: ${cause}.`;
}

export class Viewer {
  game;
  board;
  // How many steps are shown.
  shown = 0;
  flipped = false;
  // For the page's own controls.
  extras = html("div");
  #clocks = [];
  #clocksAt = 0;
  #stage = html("div", { class: "stage" });
  #opening = html("p", { id: "opening", class: "quiet" });
  #players = html("div", { class: "seating" });
  #moves = html("ol", { class: "moves" });
  #status = html("div", { id: "ending", role: "status" });
  #graphs = html("div", { class: "columns" });

  constructor(root) {
    const keys = {
      Home: ["⇤", "Start", () => this.jump(0)],
      ArrowLeft: ["←", "Back", () => this.jump(this.shown - 1)],
      ArrowRight: ["→", "Forward", () => this.jump(this.shown + 1)],
      End: ["⇥", "End", () => this.jump(Infinity)],
      f: ["⇅", "Flip the board", () => this.flip()],
    };
    const button = ([key, [sign, name, click]]) => html("button", { click, "aria-label": name, title: `${name} (${key})` }, sign);
    const controls = html("div", { class: "controls" }, Object.entries(keys).map(button));
    const side = html("section", {}, this.#opening, this.#players, this.#moves, controls, this.#status, this.extras);
    root.replaceChildren(html("div", { class: "split" }, this.#stage, side), this.#graphs);
    addEventListener("keydown", (event) => {
      // A compact viewer is only a part of its page, whose keys must go on working.
      if (root.matches(".compact") || !Object.hasOwn(keys, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key][2]();
    });
    setInterval(() => this.#drawClocks(), 100);
  }

  get isAtEnd() {
    return this.shown === this.game.steps.length;
  }

  // Updates the game. The viewer stays on its move, unless that was the last move or the game is new.
  show(game, clocks = []) {
    const isNew = game.index !== this.game?.index;
    const follows = isNew || this.isAtEnd;
    [this.game, this.#clocks, this.#clocksAt] = [game, clocks, performance.now()];
    if (isNew) this.#buildBoard();
    [this.#opening.textContent, this.#opening.hidden] = [game.opening, !game.opening];
    const seats = game.players.length;
    const move = (step, at) => {
      const item = html("li", { click: () => this.jump(at + 1), class: step.time_ms === null ? "quiet" : "" }, step.text);
      // Each seat keeps its column when another is skipped.
      if (seats <= 4) item.style.gridColumn = step.seat;
      item.classList.toggle("numbered", seats <= 4 && step.seat <= (game.steps[at - 1]?.seat ?? seats));
      return item;
    };
    this.#moves.replaceChildren(...game.steps.map(move));
    this.#moves.dataset.seats = Math.min(seats, 4);
    const forfeit = ({ seat, reason, detail }) => html("p", { class: "note bad" }, `${game.players[seat - 1]} (${seatName(seat, seats)}) ${faultText(reason)}${detail && `: ${detail}`}`);
    this.#status.replaceChildren(...[ending(game)].filter(Boolean).map((text) => html("p", { class: "note" }, text)), ...game.forfeits.map(forfeit));
    this.jump(follows ? Infinity : this.shown);
  }

  flip() {
    this.flipped = !this.flipped;
    this.#buildBoard();
    this.jump(this.shown);
  }

  jump(count) {
    const { steps, board } = this.game;
    this.shown = Math.max(0, Math.min(count, steps.length));
    const past = steps.slice(0, this.shown);
    const pieces = past.reduce((all, step) => Object.assign(all, step.changes), { ...board.pieces });
    this.board.place(Object.fromEntries(Object.entries(pieces).filter(([, piece]) => piece)));
    this.board.mark(past.at(-1)?.squares ?? []);
    this.board.discs({});
    this.#stage.dataset.shown = this.shown;

    this.#moves.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const current = this.#moves.children[this.shown - 1];
    current?.setAttribute("aria-current", "step");
    this.#moves.scrollTop = current ? current.offsetTop - this.#moves.clientHeight / 2 : 0;
    this.#drawPlayers(past);
    this.#graphs.replaceChildren(...graphs(this.game, this.shown, (count) => this.jump(count)));
  }

  #buildBoard() {
    this.board = new Board(this.game.board, this.game.players.length, this.flipped);
    this.#stage.replaceChildren(this.board.element);
  }

  #drawPlayers(past) {
    const { players, places, steps, turn, board } = this.game;
    const { pockets, checks } = past.at(-1) ?? board;
    const pocket = (seat) =>
      Object.entries(board.names).flatMap(([letter, name]) => {
        const [piece, count] = [pieceName(letter, seat), pockets[pieceName(letter, seat)]];
        const about = { type: "button", "data-drop": `${letter}@`, "data-seat": seat, title: name, "aria-label": `${name}, ${count} in the pocket` };
        return count ? [html("button", about, pieceIcon(piece, players.length, board.drawings), count > 1 && html("b", {}, String(count)))] : [];
      });
    const row = (name, index) => {
      const seat = index + 1;
      const last = past.findLast((step) => step.seat === seat);
      const isToMove = (steps[this.shown]?.seat ?? turn) === seat;
      return html("div", { class: isToMove ? "to-move" : "" },
        pieceIcon(pieceName("K", seat), players.length, board.drawings),
        html("span", { class: "who" }, html("strong", { class: "name", title: name }, name), html("small", {}, last ? thought(last) : ""), Boolean(last?.pv) && html("small", { class: "pv", title: last.pv }, last.pv)),
        places.length > 0 && players.length > 2 && html("span", { class: "badge" }, `place ${places[index]}`),
        checks[index] > 0 && html("span", { class: "badge" }, `${checks[index]} ${checks[index] > 1 ? "checks" : "check"}`),
        html("span", { class: "clock" }),
        html("span", { class: "pocket" }, pocket(seat)));
    };
    this.#players.replaceChildren(...players.map(row));
    this.#drawClocks();
  }

  #drawClocks() {
    this.#players.querySelectorAll(".clock").forEach((clock, index) => {
      const left = this.#clocks[index] ?? -1;
      const running = this.game.turn === index + 1 ? performance.now() - this.#clocksAt : 0;
      clock.textContent = left < 0 ? "" : clockText(left - running);
    });
  }
}

const RECONNECT_MS = 2000;

// Shows each update that the page's stream sends.
export function follow(root, after = () => {}, before = () => {}) {
  const notice = html("p", { class: "note paused", role: "status", hidden: "" }, "Reconnecting…");
  root.before(notice);
  let viewer;
  const connect = () => {
    const events = new EventSource(root.dataset.events);
    const again = () => {
      events.close();
      setTimeout(connect, RECONNECT_MS);
    };
    events.addEventListener("open", () => (notice.hidden = true));
    events.addEventListener("message", ({ data }) => {
      const update = JSON.parse(data);
      if (!viewer) before((viewer = new Viewer(root)), update);
      viewer.show(update.game, update.clocks_ms);
      after(viewer, update);
    });
    // The browser itself gives up after any refusal, such as that of a busy arbiter.
    events.addEventListener("error", () => {
      notice.hidden = false;
      again();
    });
    // A page that is still being refreshed is of a tournament that may be resumed.
    const mayResume = () => "resumes" in root.dataset && document.querySelector("[data-refresh]");
    events.addEventListener("end", () => (mayResume() ? again() : events.close()));
  };
  connect();
}
