//! The engine's board: setting it up, and moves to and from it.

use rookery_rules::{Configuration, Kind, Move, Position, Variant};

use super::{WHITE, edit, features::Features, write_line};

/// The position that the engine has on its own board.
pub(super) struct Board {
    position: Position,
    /// How many of the game's moves the engine knows.
    plies: usize,
    /// The moves sent since the engine's own last move, each followed by a space.
    relayed: String,
}

/// The position that an engine is given, and the moves from it to the game's start.
pub(super) struct SetupMoves {
    earlier: Position,
    moves: Vec<Move>,
}

impl SetupMoves {
    pub fn to(start: &Position, features: &Features) -> Self {
        // The ways round `edit` and `setboard` know only the pawns and the castling of chess.
        if start.configuration().variant() == Variant::Fairy {
            return Self { earlier: start.clone(), moves: Vec::new() };
        }
        // Some engines, such as Phalanx, skip the en passant square in `setboard`.
        let (earlier, double_step) = edit::before_double_step(start).unzip();
        let earlier = earlier.unwrap_or_else(|| start.clone());
        let detour = if features.setboard { None } else { edit::before_losing_rights(&earlier) };
        let (earlier, mut moves) = detour.unwrap_or((earlier, Vec::new()));
        moves.extend(double_step);
        Self { earlier, moves }
    }

    /// Returns the plies from White's first move to the game's start, as the engine counts them.
    pub fn plies(&self) -> usize {
        self.moves.len() + usize::from(self.earlier.turn() != WHITE)
    }
}

impl Board {
    /// Sets up the game's start on the board of an engine that is in force mode after `new`.
    pub fn set_up(setup: SetupMoves, features: &Features, out: &mut Vec<u8>) -> Self {
        let SetupMoves { earlier, moves } = setup;
        let (fen, configuration) = (earlier.fen(), earlier.configuration());
        // XBoard's courier begins without the four opening moves that Fairy-Stockfish's has made.
        let name = Some(configuration.rules_name()).filter(|&name| name != "courier");
        let game = name.and_then(Configuration::builtin);
        let is_new =
            game.is_some_and(|game| game.start().fen() == fen) && !configuration.is_chess960();
        // In a FEN, only the fields after the pieces name squares.
        let fen = match fen.split_once(' ') {
            Some((pieces, rest)) => {
                format!("{} {}", pieces.replace("[]", "[-]"), renumber(rest, &earlier, -1))
            }
            None => fen,
        };
        if !is_new && features.setboard {
            // Some engines count towards the time control from the FEN's move number, and some not.
            write_line!(out, "setboard {} 1", fen.rsplit_once(' ').map_or(&*fen, |(rest, _)| rest));
        } else if !is_new {
            if earlier.turn() != WHITE {
                // `edit` keeps the side to move.
                send(if features.san { "a3" } else { "a2a3" }, features, out);
            }
            edit::write(&earlier, out);
        }
        let mut board = Self { position: earlier, plies: 0, relayed: String::new() };
        board.catch_up(&moves, features, out);
        board.plies = 0;
        board
    }

    /// Sends those of a game's moves that the engine does not have.
    pub fn catch_up(&mut self, moves: &[Move], features: &Features, out: &mut Vec<u8>) {
        for &played in moves.iter().skip(self.plies) {
            let text = if features.san {
                self.position.san(played)
            } else if self.takes_own_rook(played) {
                self.position.san(played).replace(['+', '#'], "")
            } else {
                played.to_string()
            };
            let text = renumber(&text, &self.position, -1);
            send(&text, features, out);
            self.relayed += &text;
            self.relayed.push(' ');
            self.position.make(played);
            self.plies += 1;
        }
    }

    pub fn was_sent(&self, text: &str) -> bool {
        self.relayed.split_whitespace().any(|sent| sent == text)
    }

    /// Reads the engine's move, and makes it if it is legal.
    pub fn play_engine_move(&mut self, text: &str) -> Option<Move> {
        let text = &renumber(text, &self.position, 1);
        let written = text.parse().ok();
        let Some(legal) = self.position.parse_san(text).ok().or_else(|| self.meant_by(written?))
        else {
            return written;
        };
        self.position.make(legal);
        self.plies += 1;
        self.relayed.clear();
        Some(legal)
    }

    /// Returns the legal move that a loosely written one means. A promotion with no letter makes a
    /// queen, and castling in Chess960 may be written as the king's own step.
    fn meant_by(&self, written: Move) -> Option<Move> {
        let (from, to) = (written.from(), written.to());
        let is_long_sidestep = from.rank() == to.rank() && from.file().abs_diff(to.file()) > 1;
        match (self.position.piece_at(from)?.kind, written.promotion()) {
            (Kind::Pawn, None) => self.position.check(Move::new(from, to, Some(Kind::Queen))).ok(),
            (Kind::King, None) if is_long_sidestep => {
                let castling =
                    [(6, "O-O"), (2, "O-O-O")].into_iter().find(|&(file, _)| file == to.file());
                self.position.parse_san(castling?.1).ok()
            }
            _ => None,
        }
    }

    fn takes_own_rook(&self, played: Move) -> bool {
        self.position.piece_at(played.to()).is_some_and(|piece| piece.seat == self.position.turn())
    }
}

/// Adds `by` to each rank's number, on a board of ten ranks. XBoard counts those from 0.
fn renumber(text: &str, position: &Position, by: i32) -> String {
    if position.configuration().height() != 10 {
        return text.to_owned();
    }
    let (mut renumbered, mut follows_letter) = (String::new(), false);
    for run in text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let run = String::from_utf8_lossy(run);
        match run.parse::<u8>().ok().filter(|_| follows_letter) {
            Some(rank) => renumbered += &(i32::from(rank) + by).to_string(),
            None => renumbered += &run,
        }
        follows_letter = run.ends_with(|c: char| c.is_ascii_alphabetic());
    }
    renumbered
}

fn send(text: &str, features: &Features, out: &mut Vec<u8>) {
    write_line!(out, "{}{text}", if features.usermove { "usermove " } else { "" });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_moves_bring_about_the_rights_that_edit_cannot_state() {
        for (goal, edited, plies) in [
            ("r3k2r/8/8/8/8/8/8/R3K2R w KQkq -", "r3k2r/8/8/8/8/8/8/R3K2R w KQkq -", 0),
            ("r3k2r/8/8/8/8/8/8/R3K2R b K -", "r3k2r/8/8/8/8/8/8/R3K2R b KQkq -", 4),
            ("4k3/8/8/3pP3/8/8/8/4K3 w - d6", "4k3/3p4/8/4P3/8/8/8/4K3 b - -", 1),
            ("4k2r/8/8/8/3pP3/8/8/4K3 b - e3", "4k2r/8/8/8/3p4/8/4P3/4K3 w k -", 5),
        ] {
            let chess = Configuration::builtin("chess").unwrap();
            let start = chess.position(&format!("{goal} 0 1")).unwrap();
            let SetupMoves { earlier: mut position, moves } =
                SetupMoves::to(&start, &Features::default());
            assert_eq!((&position.fen()[..edited.len()], moves.len()), (edited, plies));
            for played in moves {
                position.make(position.check(played).unwrap());
            }
            assert_eq!(&position.fen()[..goal.len()], goal);
        }
    }
}
