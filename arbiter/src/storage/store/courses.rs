//! Sums of how games ran, for playability.

use rookery_rules::Termination;
use rookery_tournament::{Rule, TournamentId};
use rusqlite::params;

use super::{Packed, Played, StoreError, Tx};

/// Legal moves are counted at one ply in so many, starting from another in each game.
const STRIDE: u64 = 5;

/// One board's row of the table `courses`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CourseSums {
    pub on_board: u64,
    pub plies: u64,
    pub choices: u64,
}

impl CourseSums {
    pub fn add(&mut self, other: Self) {
        self.on_board += other.on_board;
        self.plies += other.plies;
        self.choices += other.choices;
    }

    pub(super) fn of(game: &Played<'_>) -> Self {
        let transcript = game.transcript;
        if !transcript.faults.is_empty() {
            return Self::default();
        }
        let by_a_limit = match transcript.ruling {
            Some(ruling) => !matches!(ruling.rule, Rule::Resign | Rule::Syzygy),
            None => matches!(
                transcript.outcome.termination,
                Termination::Repetition | Termination::QuietLimit
            ),
        };
        let mut position = game.start.clone();
        let choices = (game.index..).zip(&transcript.moves).map(|(turn, &played)| {
            let choices = if turn.is_multiple_of(STRIDE) { STRIDE * position.perft(1) } else { 0 };
            position.make(played);
            choices
        });
        Self {
            on_board: (!by_a_limit).into(),
            plies: transcript.moves.len() as u64,
            choices: choices.sum(),
        }
    }
}

impl Tx<'_> {
    /// Adds a game that was just inserted.
    pub(super) fn count_course(
        &self,
        id: &str,
        game: &Played<'_>,
        packed: &Packed,
    ) -> Result<(), StoreError> {
        let CourseSums { on_board, plies, choices } = packed.course;
        self.execute(
            "INSERT INTO courses VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
             SET on_board = on_board + ?3, plies = plies + ?4, choices = choices + ?5",
            params![id, game.matchup.board, on_board, plies, choices],
        )
        .map(drop)
    }

    /// Takes out a game that is being voided.
    pub(super) fn uncount_course(&self, id: &str, game: &Played<'_>) -> Result<(), StoreError> {
        let CourseSums { on_board, plies, choices } = CourseSums::of(game);
        self.execute(
            "UPDATE courses SET on_board = on_board - ?3, plies = plies - ?4, choices = choices - ?5
             WHERE tournament = ?1 AND venue = ?2",
            params![id, game.matchup.board, on_board, plies, choices],
        )
        .map(drop)
    }

    /// For each board that has had games.
    pub fn courses(&self, id: TournamentId) -> Result<Vec<(usize, CourseSums)>, StoreError> {
        self.query(
            "SELECT venue, on_board, plies, choices FROM courses WHERE tournament = ?",
            [id.to_string()],
            |row| {
                let (board, on_board, plies, choices) = row.try_into()?;
                Ok((board, CourseSums { on_board, plies, choices }))
            },
        )
    }
}
