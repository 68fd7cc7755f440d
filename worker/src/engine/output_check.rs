//! Checking the scores and principal variations (PVs) that a UCI engine prints, as fastchess does.
//!
//! The lines are kept while the engine thinks and checked afterwards, so that its clock pays nothing.

use std::{cmp::Ordering, collections::VecDeque, ops::Range};

use rookery_rules::{Configuration, Game, Move, Position, Termination, Undo, Variant};
use rookery_tournament::{Conditions, Engine, OutputFlaw, OutputWarning, Protocol, Score};

use crate::text::{one_line, parse, words};

/// The most output that is kept for one search. Past this, the earlier lines are dropped.
const MAX_KEPT_BYTES: usize = 4 << 20;
const MAX_WARNINGS_PER_MOVE: usize = 8;
const MAX_QUOTED_BYTES: usize = 1 << 10;

#[derive(Default)]
pub(super) struct OutputCheck {
    checks_mates: bool,
    lines_read: usize,
    /// The `info` lines of this search that have a score.
    kept: Vec<u8>,
    /// The range of each line in `kept`.
    lines: Vec<Range<usize>>,
    /// The `bestmove` line, if its move has a capital letter.
    line_in_capitals: Option<Vec<u8>>,
    /// The moves of the line that is being checked.
    pv: Vec<Move>,
    /// Created at the game's first PV.
    replay: Option<PvReplay>,
}

impl OutputCheck {
    /// Returns `None` if the tournament wants no check, or the engine does not know the game's rules.
    pub fn for_game(
        engine: &Engine,
        configuration: &Configuration,
        conditions: &Conditions,
    ) -> Option<Self> {
        let knows_the_rules = !engine.settings.legal_moves
            || matches!(configuration.variant(), Variant::Chess | Variant::Chess960);
        let is_checked = conditions.check_output
            && engine.settings.protocol == Protocol::Uci
            && configuration.seats() == 2;
        (is_checked && knows_the_rules)
            .then(|| Self { checks_mates: conditions.check_mate_pvs, ..Self::default() })
    }

    pub fn begin(&mut self) {
        self.lines_read = 0;
        self.line_in_capitals = None;
        self.kept.clear();
        self.lines.clear();
    }

    pub fn handle_line(&mut self, line: &[u8]) {
        self.lines_read += 1;
        let mut words = words(line).take_while(|word| word != b"string");
        match words.next() {
            Some(b"info") if words.any(|word| word == b"score") => self.keep(line),
            Some(b"bestmove") if words.next().is_some_and(has_capitals) => {
                self.line_in_capitals = Some(line.to_vec());
            }
            _ => {}
        }
    }

    fn keep(&mut self, line: &[u8]) {
        if self.kept.len() > MAX_KEPT_BYTES {
            self.kept.clear();
            self.lines.clear();
        }
        self.lines.push(self.kept.len()..self.kept.len() + line.len());
        self.kept.extend_from_slice(line);
    }

    /// Returns the flaws in the output of the search that chose this move in `game`.
    pub fn warnings(&mut self, game: &Game, chosen: Move) -> Vec<OutputWarning> {
        let mut warnings = Vec::new();
        let mut warn = |flaw, bad_move: Option<Move>, line: &[u8]| {
            if warnings.len() < MAX_WARNINGS_PER_MOVE {
                let bad_move = bad_move.map(|it| it.to_string()).unwrap_or_default();
                let line = one_line(line, MAX_QUOTED_BYTES);
                warnings.push(OutputWarning { flaw, bad_move, line });
            }
        };
        if let Some(line) = &self.line_in_capitals {
            warn(OutputFlaw::BestMoveInCapitals, Some(chosen), line);
        }
        let mut last = None;
        for line in self.lines.iter().map(|line| &self.kept[line.clone()]) {
            let info = InfoLine::read(line, &mut self.pv);
            if !self.pv.is_empty() {
                let replay = self.replay.get_or_insert_with(|| PvReplay::new(game));
                match (replay.follow(game, &self.pv), info.score) {
                    (Err((flaw, bad_move)), _) => warn(flaw, Some(bad_move), line),
                    (Ok(()), Some(Score::Mate(moves))) if self.checks_mates && !info.is_bound => {
                        replay.mate_flaw(moves).into_iter().for_each(|flaw| warn(flaw, None, line));
                    }
                    _ => {}
                }
            }
            if info.is_main_line {
                last = Some((line, info, self.pv.first().copied()));
            }
        }
        match last {
            None if self.lines_read > 1 => warn(OutputFlaw::NoScore, None, b""),
            Some((line, InfoLine { score: None, .. }, _)) => {
                warn(OutputFlaw::UnreadableScore, None, line)
            }
            Some((line, InfoLine { is_bound: false, .. }, Some(first))) if first != chosen => {
                warn(OutputFlaw::BestMoveNotInPv, Some(chosen), line);
            }
            _ => {}
        }
        warnings
    }
}

/// What the checks need of an `info` line, beside its PV.
struct InfoLine {
    /// `None` if the score cannot be parsed.
    score: Option<Score>,
    is_bound: bool,
    /// Whether the line has no `multipv` above 1.
    is_main_line: bool,
}

impl InfoLine {
    /// Parses a line. Replaces `pv` with the line's PV, up to the first word that is not a move.
    fn read(line: &[u8], pv: &mut Vec<Move>) -> Self {
        let (mut info, mut words) =
            (Self { score: None, is_bound: false, is_main_line: true }, words(line).peekable());
        pv.clear();
        while let Some(word) = words.next() {
            match word {
                b"cp" => info.score = parse(words.next()).map(Score::Centipawns),
                b"mate" => info.score = parse(words.next()).map(Score::Mate),
                b"lowerbound" | b"upperbound" => info.is_bound = true,
                b"multipv" => {
                    info.is_main_line = parse(words.next()).is_none_or(|rank: u32| rank <= 1)
                }
                b"pv" => {
                    while let Some(next) = words.peek().and_then(|&word| Move::try_from(word).ok())
                    {
                        pv.push(next);
                        words.next();
                    }
                }
                b"string" => break,
                _ => {}
            }
        }
        info
    }
}

/// The position at the end of the last PV. The next PV mostly begins with the same moves, even in
/// the next search, and those are not checked again.
struct PvReplay {
    position: Position,
    /// How many of the game's moves come before `steps`.
    plies: usize,
    /// Each move as the engine wrote it, how to take it back, and the key that it leads to.
    steps: VecDeque<(Move, Undo, u64)>,
}

impl PvReplay {
    fn new(game: &Game) -> Self {
        let (position, plies) = (game.position().clone(), game.moves().len());
        Self { position, plies, steps: VecDeque::new() }
    }

    /// Makes `steps` start from the game's present position.
    fn catch_up(&mut self, game: &Game) {
        for &played in &game.moves()[self.plies..] {
            if self.steps.pop_front_if(|(expected, ..)| *expected == played).is_none() {
                self.take_back_to(0);
                self.position.make(played);
            }
        }
        self.plies = game.moves().len();
    }

    fn take_back_to(&mut self, steps: usize) {
        self.steps.drain(steps..).rev().for_each(|(_, undo, _)| self.position.unmake(undo));
    }

    fn follow(&mut self, game: &Game, pv: &[Move]) -> Result<(), (OutputFlaw, Move)> {
        self.catch_up(game);
        let shared =
            self.steps.iter().zip(pv).take_while(|((made, ..), next)| made == *next).count();
        self.take_back_to(shared);
        for &next in &pv[shared..] {
            let legal = self.check(game, next).map_err(|flaw| (flaw, next))?;
            let undo = self.position.make(legal);
            self.steps.push_back((next, undo, self.position.key()));
        }
        Ok(())
    }

    fn check(&self, game: &Game, next: Move) -> Result<Move, OutputFlaw> {
        let (legal, quiet) = (self.position.check(next), self.position.halfmove_clock());
        let is_third_time = || {
            let key = self.position.key();
            game.times_seen(key) + self.steps.iter().filter(|step| step.2 == key).count()
                >= self.position.configuration().repetitions()
        };
        match legal.is_err().then(|| self.ending()).flatten() {
            Some(Termination::Checkmate) => Err(OutputFlaw::PvAfterCheckmate),
            Some(Termination::Stalemate) => Err(OutputFlaw::PvAfterStalemate),
            _ if quiet >= self.position.configuration().quiet_plies() => {
                Err(OutputFlaw::PvAfterFiftyMoves)
            }
            // Engines search on where neither side can win, and fastchess lets them.
            _ if quiet >= 4 && is_third_time() && !self.position.lacks_material() => {
                Err(OutputFlaw::PvAfterRepetition)
            }
            _ => legal.map_err(|_| OutputFlaw::IllegalPvMove),
        }
    }

    fn ending(&self) -> Option<Termination> {
        Some(self.position.outcome()?.termination)
    }

    /// Returns the flaw of the last replayed PV, given that its score claims mate in `moves`.
    fn mate_flaw(&self, moves: i32) -> Option<OutputFlaw> {
        let plies = 2 * u64::from(moves.unsigned_abs()) - u64::from(moves > 0);
        match (self.steps.len() as u64).cmp(&plies) {
            Ordering::Less => Some(OutputFlaw::MatingPvTooShort),
            Ordering::Greater => Some(OutputFlaw::MatingPvTooLong),
            Ordering::Equal => {
                let is_won = self.position.outcome().is_some_and(|end| end.places.contains(&2));
                (!is_won).then_some(OutputFlaw::MatingPvWithoutMate)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use OutputFlaw::*;

    use super::*;

    /// The flaws of a search that prints these lines and plays `chosen`.
    fn flaws(fen: &str, lines: &[&str], chosen: &str) -> Vec<(OutputFlaw, String)> {
        let game = Game::new(Configuration::builtin("chess").unwrap().position(fen).unwrap());
        let mut check = OutputCheck { checks_mates: true, ..OutputCheck::default() };
        lines.iter().for_each(|line| check.handle_line(format!("info {line}").as_bytes()));
        check.handle_line(b"bestmove");
        let warnings = check.warnings(&game, chosen.parse().unwrap());
        warnings.into_iter().map(|warning| (warning.flaw, warning.bad_move)).collect()
    }

    /// Qg7 mates, and Qf7 stalemates.
    const QUEEN: &str = "7k/Q7/6K1/8/8/8/8/8 w - - 0 1";

    #[test]
    fn each_flaw_of_a_line_is_found_with_its_move() {
        for (line, flaw, bad_move) in [
            ("depth 1", NoScore, ""),
            ("string score cp 1", NoScore, ""),
            ("score 17 pv a7a1", UnreadableScore, ""),
            ("score cp 1 pv a7a1 h8h7", IllegalPvMove, "h8h7"),
            ("score cp 1 pv a7a1 h8g8 a1g7 g8h8", PvAfterCheckmate, "g8h8"),
            ("score cp 1 pv a7a1 h8g8 a1a7 g8h8 a7f7 h8g8", PvAfterStalemate, "h8g8"),
            (
                "score cp 1 pv a7a1 h8g8 a1a7 g8h8 a7a1 h8g8 a1a7 g8h8 a7a1",
                PvAfterRepetition,
                "a7a1",
            ),
            ("score mate 2 pv a7a1 h8g8", MatingPvTooShort, ""),
            ("score mate 1 pv a7a1 h8g8 a1g7", MatingPvTooLong, ""),
            ("score mate 1 pv a7a1", MatingPvWithoutMate, ""),
            ("score mate 1 pv a7g7", BestMoveNotInPv, "a7a1"),
        ] {
            assert_eq!(flaws(QUEEN, &[line], "a7a1"), [(flaw, bad_move.into())], "{line}");
        }
        let late = QUEEN.replace("0 1", "99 80");
        assert_eq!(
            flaws(&late, &["score cp 1 pv a7a1 h8g8"], "a7a1"),
            [(PvAfterFiftyMoves, "h8g8".into())]
        );
    }

    #[test]
    fn a_promotion_in_capitals_is_a_flaw() {
        let chess = Configuration::builtin("chess").unwrap();
        let game = Game::new(chess.position("8/P6k/8/8/8/8/8/K7 w - - 0 1").unwrap());
        let mut check = OutputCheck::default();
        check.handle_line(b"bestmove a7a8Q");
        let warnings = check.warnings(&game, "a7a8q".parse().unwrap());
        assert_eq!(Vec::from_iter(warnings.iter().map(|it| it.flaw)), [BestMoveInCapitals]);
    }

    #[test]
    fn each_search_is_checked_from_its_own_position_whether_or_not_the_last_pv_was_played() {
        let mut game = Game::new(Configuration::builtin("chess").unwrap().start());
        let mut check = OutputCheck::default();
        for (pv, reply, is_legal) in [
            ("e2e4 e7e5 g1f3 b8c6", "e7e5", true),
            ("g1f3 b8c6 f1b5", "g8f6", true),
            ("f1b5 c6d4", "f6e4", false),
            ("f3e5 e4f2", "a7a6", true),
        ] {
            check.begin();
            check.handle_line(format!("info score cp 0 pv {pv}").as_bytes());
            let chosen = pv[..4].parse().unwrap();
            assert_eq!(check.warnings(&game, chosen).is_empty(), is_legal, "{pv}");
            game.play(chosen).and_then(|_| game.play(reply.parse()?)).unwrap();
        }
    }

    #[test]
    fn valid_pvs_that_share_moves_bounds_and_a_bare_move_pass() {
        let lines = [
            "score cp 9 pv a7a1 h8g8 a1b1 g8h8",
            "score mate 2 pv a7a1 h8g8 a1g7 nodes 5",
            "multipv 2 score mate 1 pv a7g7",
        ];
        assert_eq!(flaws(QUEEN, &lines, "a7a1"), []);
        assert_eq!(flaws(QUEEN, &["score mate 5 lowerbound pv a7b7"], "a7a1"), []);
        assert_eq!(flaws(QUEEN, &[], "a7a1"), []);
    }
}

/// Returns whether a move has capitals, other than the piece of a drop such as `Q@d4`.
fn has_capitals(word: &[u8]) -> bool {
    let squares = if matches!(word, [_, b'@' | b'*', ..]) { &word[2..] } else { word };
    squares.iter().any(u8::is_ascii_uppercase)
}

#[test]
fn the_piece_of_a_drop_is_rightly_a_capital() {
    let moves = ["Q@d4", "P*5e", "e7e8q", "e7e8Q", "Q@D4"];
    assert_eq!(moves.map(|it| has_capitals(it.as_bytes())), [false, false, false, true, true]);
}
