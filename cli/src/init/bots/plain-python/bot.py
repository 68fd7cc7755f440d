"""A bot that needs no packages. Rookery lists the legal moves at the end of each `go`."""

import random
import sys


def choose(position: list[str], moves: list[str]) -> str:
    """Your ideas go here. `position` is the start and the moves so far, as UCI gives them.

    Print only to sys.stderr. You can read that on each game's page.
    """
    promotions = [move for move in moves if move.endswith("q")]
    return random.choice(promotions or moves)


def main() -> None:
    position: list[str] = []
    for line in sys.stdin:
        command, *words = line.split() or [""]
        if command == "uci":
            print("id name Starter\nid author You\nuciok", flush=True)
        elif command == "isready":
            print("readyok", flush=True)
        elif command == "position":
            position = words
        elif command == "go":
            moves = words[words.index("searchmoves") + 1 :] if "searchmoves" in words else []
            print("bestmove", choose(position, moves) if moves else "0000", flush=True)
        elif command == "quit":
            return


main()
