"""A chess bot that speaks UCI. It looks at its own move and the best reply, and counts material."""

import random
import sys

import chess

VALUES = {chess.PAWN: 100, chess.KNIGHT: 300, chess.BISHOP: 320, chess.ROOK: 500, chess.QUEEN: 900}
MATE = 30_000


def evaluate(board: chess.Board) -> int:
    """Your ideas go here. Returns how good the position is for the side to move, in centipawns."""
    own, other = board.occupied_co[board.turn], board.occupied_co[not board.turn]
    score = 0
    for kind, value in VALUES.items():
        pieces = board.pieces_mask(kind, chess.WHITE) | board.pieces_mask(kind, chess.BLACK)
        score += value * (chess.popcount(pieces & own) - chess.popcount(pieces & other))
    return score


def score_of(board: chess.Board, move: chess.Move, depth: int) -> int:
    """Returns how good a move is for its side, looking `depth` plies ahead."""
    board.push(move)
    if board.is_checkmate():
        score = MATE
    elif depth == 1:
        score = -evaluate(board)
    else:
        score = -max((score_of(board, reply, depth - 1) for reply in board.legal_moves), default=0)
    board.pop()
    return score


def search(board: chess.Board, words: list[str]) -> chess.Move:
    """Chooses a move within the limits of a `go` command."""
    moves = list(board.legal_moves)
    if "searchmoves" in words:
        moves = [move for move in moves if move.uci() in words]
    clock = "wtime" if board.turn == chess.WHITE else "btime"
    is_short_of_time = clock in words and int(words[words.index(clock) + 1]) < 3_000
    depth = 1 if is_short_of_time or "movetime" in words else 2
    random.shuffle(moves)
    scores = {move: score_of(board, move, depth) for move in moves}
    best = max(moves, key=scores.__getitem__)
    print(f"info depth {depth} score cp {scores[best]} pv {best}", flush=True)
    return best


def read_position(words: list[str]) -> chess.Board:
    end = words.index("moves") if "moves" in words else len(words)
    board = chess.Board(" ".join(words[1:end])) if words[0] == "fen" else chess.Board()
    for move in words[end + 1 :]:
        board.push_uci(move)
    return board


def main() -> None:
    board = chess.Board()
    # After `go infinite`, the move may be sent only when `stop` comes.
    held_back = None
    # Standard output is for UCI. Print your own notes with `file=sys.stderr`.
    for line in sys.stdin:
        match line.split():
            case ["uci"]:
                print("id name Starter\nid author You\nuciok", flush=True)
            case ["isready"]:
                print("readyok", flush=True)
            case ["position", *words]:
                board = read_position(words)
            case ["go", *words] if "infinite" in words:
                held_back = search(board, words)
            case ["go", *words]:
                print("bestmove", search(board, words), flush=True)
            case ["stop"] if held_back:
                print("bestmove", held_back, flush=True)
                held_back = None
            case ["quit"]:
                break


if __name__ == "__main__":
    main()
