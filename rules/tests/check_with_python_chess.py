"""Checks the games that `rules/fairy/python_chess.rs` writes, one on each line of the input."""

import json
import sys

import chess
import chess.variant


def places(board):
    """Returns the result as Rookery does, where nobody has to claim a draw."""
    outcome = board.outcome()
    if outcome:
        return {chess.WHITE: [1, 2], chess.BLACK: [2, 1], None: [1, 1]}[outcome.winner]
    return [1, 1] if board.is_repetition(3) or board.is_fifty_moves() else None


def same_fen(board):
    """Returns the FEN without the halfmove clock of crazyhouse, which no rule reads."""
    fields = board.fen().split()
    return fields[:4] + fields[5:] if board.uci_variant == "crazyhouse" else fields


def check(game):
    rules = chess.variant.find_variant(game["game"])
    board = rules()
    for step in game["steps"]:
        place = (game["game"], board.fen(), step)
        assert places(board) is None, place
        assert same_fen(rules(step["fen"])) == same_fen(board), place
        assert sorted(move.uci() for move in board.legal_moves) == sorted(step["legal"]), place
        too_little = [board.has_insufficient_material(side) for side in (chess.BLACK, chess.WHITE)]
        assert too_little == step["draws_on_time"], place
        move = chess.Move.from_uci(step["move"])
        # Lichess writes a pawn's drop as P@e4, and python-chess as @e4.
        san, theirs = step["san"].removeprefix("P"), board.san(move)
        board.push(move)
        assert san == theirs or places(board) and san.rstrip("#") == theirs.rstrip("#"), place
    assert places(board) == game["places"], (game["game"], board.fen(), game["places"])


games = 0
for line in sys.stdin:
    check(json.loads(line))
    games += 1
assert games > 0
print(f"python-chess agrees on {games} games")
