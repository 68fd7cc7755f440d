// A bot that speaks UCI. It plays any board, by choosing among the legal moves that each `go` offers.

const readline = require("node:readline");

// Your ideas go here. `position` is the words of the last `position` command. This promotes to a
// queen when it can, and otherwise moves at random.
function choose(position, moves) {
  const promotion = moves.find((move) => move.endsWith("q"));
  return promotion ?? moves[Math.floor(Math.random() * moves.length)];
}

let position = [];
// After `go infinite`, the move may be sent only when `stop` comes.
let heldBack = null;

// Standard output is for UCI. Print your own notes with `console.error`.
readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const [command, ...words] = line.trim().split(/\s+/);
  if (command === "uci") {
    console.log("id name Starter\nid author You\nuciok");
  } else if (command === "isready") {
    console.log("readyok");
  } else if (command === "position") {
    position = words;
  } else if (command === "go") {
    const listStart = words.indexOf("searchmoves") + 1;
    const move = listStart > 0 ? choose(position, words.slice(listStart)) : "0000";
    console.log("info depth 1 score cp 0");
    if (words.includes("infinite")) heldBack = move;
    else console.log(`bestmove ${move}`);
  } else if (command === "stop" && heldBack) {
    console.log(`bestmove ${heldBack}`);
    heldBack = null;
  } else if (command === "quit") {
    process.exit(0);
  }
});
