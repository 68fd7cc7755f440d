//! A datagen's openings, which are each kept once, and its counts of positions.

use std::ops::Range;

use rookery_rules::Variant;
use rookery_tournament::{Format, TournamentId};

use super::played::PlayedGame;
use super::{Result, StoreError, Transaction, values};
use crate::model::schedule::{Schedule, datagen::BatchCounts};

/// The changes to a batch's games, positions, forfeited games, lopsided openings and repeated openings.
type CountChanges = [i64; 5];

impl Transaction<'_> {
    /// Drops the opening of a datagen's new game if it is lopsided, or if another game has it. Returns true if it did.
    pub fn drop_if_lopsided_or_repeated(
        &self,
        schedule: &Schedule,
        game: &PlayedGame,
    ) -> Result<bool> {
        let (id, first_score) =
            (schedule.id, game.transcript.thoughts.first().and_then(|it| it.score));
        let is_lopsided = schedule.tournament.conditions.adjudication.is_lopsided(first_score);
        if !is_lopsided {
            let opening = opening_key(game)?;
            self.execute(
                "INSERT INTO datagen_openings VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                &values![id, opening, game.index],
            )?;
            let sql =
                "SELECT game_index FROM datagen_openings WHERE tournament = ? AND opening = ?";
            if self.one_row::<u64>(sql, &values![id, opening])? == game.index {
                return Ok(false);
            }
        }
        self.execute("INSERT INTO dropped_openings VALUES (?, ?)", &values![id, game.index])?;
        let sql = "UPDATE tournaments SET games_scheduled = games_scheduled - 1, games_planned = games_planned - 1 WHERE id = ?";
        self.execute(sql, &values![id])?;
        self.change_counts(
            schedule,
            game.index,
            [0, 0, 0, is_lopsided.into(), (!is_lopsided).into()],
        )?;
        Ok(true)
    }

    /// Counts a game that is stored (`sign` is 1) or voided (-1), if it is of a datagen.
    pub(super) fn count_positions(
        &self,
        schedule: &Schedule,
        game: &PlayedGame,
        sign: i64,
    ) -> Result<()> {
        let Format::Datagen(datagen) = &schedule.tournament.format else { return Ok(()) };
        let (positions, forfeited) =
            (datagen.format.positions(game.transcript) as i64, game.transcript.has_fault());
        self.change_counts(
            schedule,
            game.index,
            [sign, sign * positions, sign * i64::from(forfeited), 0, 0],
        )
    }

    fn change_counts(&self, schedule: &Schedule, index: u64, changes: CountChanges) -> Result<()> {
        let batch = schedule.batches.partition_point(|batch| batch.end() <= index);
        let [games, positions, forfeited, lopsided, repeated] = changes;
        self.execute(
            "INSERT INTO datagen_counts AS old VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (tournament, batch) DO UPDATE SET
             games = old.games + excluded.games, positions = old.positions + excluded.positions,
             forfeited = old.forfeited + excluded.forfeited, lopsided = old.lopsided + excluded.lopsided,
             repeated = old.repeated + excluded.repeated",
            &values![schedule.id, batch, games, positions, forfeited, lopsided, repeated],
        )
    }

    /// Returns one entry for each of the schedule's batches.
    pub fn datagen_counts(&self, schedule: &Schedule) -> Result<Vec<BatchCounts>> {
        let sql = "SELECT batch, games, positions, forfeited, lopsided, repeated FROM datagen_counts WHERE tournament = ?";
        let mut counts = vec![BatchCounts::default(); schedule.batches.len()];
        for (batch, games, positions, forfeited, lopsided, repeated) in
            self.query::<(usize, _, _, _, _, _)>(sql, &values![schedule.id])?
        {
            *counts.get_mut(batch).ok_or_else(|| StoreError::damaged("counts of no batch"))? =
                BatchCounts { games, positions, forfeited, lopsided, repeated };
        }
        Ok(counts)
    }

    pub(super) fn dropped_among(
        &self,
        id: TournamentId,
        Range { start, end }: Range<u64>,
    ) -> Result<Vec<u64>> {
        let sql = "SELECT game_index FROM dropped_openings WHERE tournament = ? AND game_index >= ? AND game_index < ?";
        self.query(sql, &values![id, start, end])
    }
}

/// A hash of the position after the opening, whatever moves led to it, and of its board. Chess and Chess960 count as
/// one board, since a trainer cannot tell their positions apart.
fn opening_key(game: &PlayedGame) -> Result<i64> {
    let position =
        game.transcript.position_after_opening(game.start).map_err(StoreError::damaged)?;
    let fen = match position.configuration().variant() {
        Variant::Chess | Variant::Chess960 => position.shredder_fen(),
        _ => format!("{} {}", game.matchup.board, position.fen()),
    };
    let without_counters = fen.rsplitn(3, ' ').last().unwrap_or_default();
    Ok(super::played::short_hash(without_counters.as_bytes()))
}
