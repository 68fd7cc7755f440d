//! A played game, and what is worked out from it before it is stored.

use rookery_rules::{Position, Termination};
use rookery_tournament::{Fault, Rule, Transcript};

use super::{codec, error::Result};
use crate::model::schedule::Matchup;

/// Legal moves are counted at one ply in this many, starting from a different ply in each game.
const BRANCHING_STRIDE: u64 = 5;

/// A game whose replay has confirmed its result.
#[derive(Clone, Copy)]
pub struct PlayedGame<'a> {
    pub matchup: &'a Matchup,
    pub index: u64,
    pub start: &'a Position,
    pub transcript: &'a Transcript,
    pub worker: &'a str,
}

/// All that storing a game needs computed. It is made in advance, so as not to hold up the writer.
pub struct PackedGame {
    pub(super) body: Vec<u8>,
    pub(super) course: CourseSums,
    pub(super) fingerprint: i64,
}

/// Sums of how a board's games ran, from which its playability is worked out. Games with a forfeit
/// are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CourseSums {
    /// The games that were decided by play, and not by repetition or a move limit.
    pub on_board: u64,
    pub plies: u64,
    /// The number of legal moves, summed over all plies. It is estimated from a sample.
    pub choices: u64,
    /// The games that these sums are over. It is not stored; see [`super::Sums::count_games`].
    pub games: u64,
}

impl CourseSums {
    pub fn add(&mut self, other: Self) {
        self.on_board += other.on_board;
        self.plies += other.plies;
        self.choices += other.choices;
        self.games += other.games;
    }
}

pub(super) fn short_hash(bytes: &[u8]) -> i64 {
    let mut first = [0; 8];
    first.copy_from_slice(&blake3::hash(bytes).as_bytes()[..8]);
    i64::from_le_bytes(first)
}

impl PlayedGame<'_> {
    pub fn pack(&self) -> Result<PackedGame> {
        let fen = self.start.fen();
        let fingerprint = self.fingerprint_from(&fen);
        Ok(PackedGame {
            body: codec::encode(fen, self.transcript)?,
            course: self.course(),
            fingerprint,
        })
    }

    pub(super) fn engine_of(&self, fault: &Fault) -> usize {
        self.matchup.by_team(self.index)[self.team_of(fault)]
    }

    pub(super) fn team_of(&self, fault: &Fault) -> usize {
        self.start.configuration().team_of(fault.forfeit.seat)
    }

    /// The forfeits that are not resignations.
    pub(super) fn faults(&self) -> impl Iterator<Item = &Fault> {
        let forfeits = self.transcript.faults.iter();
        forfeits.filter(|fault| fault.forfeit.reason != Termination::Resignation)
    }

    /// One byte that says whether the game had a forfeit, and then each team's place. No place is 0.
    pub(super) fn result(&self) -> Vec<u8> {
        let teams = self.start.configuration().teams().iter();
        let places = teams.map(|seats| self.transcript.outcome.places[seats[0].index()]);
        std::iter::once(u8::from(!self.transcript.faults.is_empty())).chain(places).collect()
    }

    /// A hash of the start, moves and places, by which repeated games are found.
    pub(super) fn fingerprint(&self) -> i64 {
        self.fingerprint_from(&self.start.fen())
    }

    fn fingerprint_from(&self, start_fen: &str) -> i64 {
        let moves = self.transcript.moves.iter().map(|played| played.to_bits().to_le_bytes());
        let moves = Vec::from_iter(moves);
        short_hash(&[start_fen.as_bytes(), &self.result()[1..], moves.as_flattened()].concat())
    }

    pub(super) fn course(&self) -> CourseSums {
        let Transcript { moves, faults, ruling, outcome, .. } = self.transcript;
        if !faults.is_empty() {
            return CourseSums::default();
        }
        let ended_by_limit = match ruling {
            Some(ruling) => !matches!(ruling.rule, Rule::Resign | Rule::Syzygy),
            None => {
                matches!(
                    outcome.termination,
                    Termination::Repetition | Termination::QuietLimit | Termination::Counting
                )
            }
        };
        let (mut position, mut choices) = (self.start.clone(), 0);
        for (turn, &played) in (self.index..).zip(moves) {
            if turn.is_multiple_of(BRANCHING_STRIDE) {
                choices += BRANCHING_STRIDE * position.perft(1);
            }
            position.make(played);
        }
        CourseSums {
            on_board: (!ended_by_limit).into(),
            plies: moves.len() as u64,
            choices,
            games: 0,
        }
    }
}
