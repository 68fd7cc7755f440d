//! Games. Each is stored once, under its tournament and index.

use std::{collections::BTreeSet, ops::Range};

use rookery_rules::{Position, Termination};
use rookery_tournament::{Fault, GameRecord, TournamentId, Transcript};
use rusqlite::{Row, params};

use super::{CourseSums, StoreError, Tx, codec, now_ms, repeats, tallies};
use crate::model::schedule::{Matchup, Schedule};

/// A game that has been replayed.
pub struct Played<'a> {
    pub matchup: &'a Matchup,
    pub index: u64,
    pub start: &'a Position,
    pub transcript: &'a Transcript,
    pub worker: &'a str,
}

impl<'a> Played<'a> {
    pub(super) fn stored(matchup: &'a Matchup, record: &'a GameRecord) -> Self {
        let GameRecord { index, start, transcript, worker, .. } = record;
        Self { matchup, index: *index, start, transcript, worker }
    }

    /// The forfeits that are not resignations, each with its team.
    pub(super) fn faults(&self) -> impl Iterator<Item = (usize, &Fault)> {
        let forfeits = self.transcript.faults.iter();
        forfeits
            .filter(|fault| fault.forfeit.reason != Termination::Resignation)
            .map(|fault| (self.start.configuration().team_of(fault.forfeit.seat), fault))
    }
}

/// All that storing a game has to work out, which need not hold up the writer.
pub struct Packed {
    body: Vec<u8>,
    pub(super) course: CourseSums,
    fingerprint: i64,
}

impl Packed {
    pub fn new(game: &Played<'_>) -> Result<Self, StoreError> {
        Ok(Self {
            body: codec::encode(game.start, game.transcript)?,
            course: CourseSums::of(game),
            fingerprint: repeats::fingerprint(game),
        })
    }
}

/// What can be read of a game without decoding it.
pub struct Outline {
    pub tournament: TournamentId,
    pub index: u64,
    pub worker: String,
    /// By team.
    pub places: Vec<u8>,
    /// A bit for each team that had a fault.
    pub faulted: u32,
}

impl Tx<'_> {
    /// Stores a game and counts it, unless one with its index is stored. Tells whether it was new.
    pub fn insert_game(
        &self,
        schedule: &Schedule,
        game: &Played<'_>,
        packed: &Packed,
    ) -> Result<bool, StoreError> {
        let id = schedule.id.to_string();
        let result = tallies::result_of(game);
        let body = &packed.body;
        let faulted = game.faults().fold(0u32, |teams, (team, _)| teams | 1 << team);
        let values = params![
            id,
            game.index,
            result,
            faulted,
            game.worker,
            now_ms(),
            game.transcript.outcome.termination.name(),
            body
        ];
        let sql = "INSERT INTO games VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING";
        if self.execute(sql, values)? == 0 {
            return Ok(false);
        }
        self.add_fingerprint(&id, game.index, self.sql.last_insert_rowid(), packed.fingerprint)?;
        self.execute("UPDATE tournaments SET games = games + 1 WHERE id = ?", [&id])?;
        self.count_course(&id, game, packed)?;
        self.count(&id, game)?;
        self.count_play(schedule, game, 1)?;
        self.follow_runs(schedule, game)?;
        self.note(game.worker, |activity| {
            activity.games += 1;
            activity.faults += game.faults().count() as u64;
        });
        Ok(true)
    }

    /// The highest number that a game has ever had.
    pub fn last_number(&self) -> Result<u64, StoreError> {
        let sql = "SELECT seq FROM sqlite_sequence WHERE name = 'games'";
        Ok(self.query_first(sql, [], |row| Ok(row.get(0)?))?.unwrap_or_default())
    }

    /// Visits the `limit` games stored last, of all tournaments.
    pub fn each_latest(
        &self,
        limit: usize,
        mut visit: impl FnMut(Outline) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let sql = "SELECT tournament, game_index, worker, substr(result, 2), faulted FROM games
                   ORDER BY number DESC LIMIT ?";
        self.query(sql, [limit], |row| {
            let (id, index, worker, places, faulted): (String, _, _, _, _) = row.try_into()?;
            let tournament = id.parse().map_err(StoreError::damaged)?;
            visit(Outline { tournament, index, worker, places, faulted })
        })
    }

    /// Which of these indexes have a game.
    pub fn played(
        &self,
        id: TournamentId,
        indexes: Range<u64>,
    ) -> Result<BTreeSet<u64>, StoreError> {
        self.query(
            "SELECT game_index FROM games WHERE tournament = ? AND game_index >= ? AND game_index < ?",
            params![id.to_string(), indexes.start, indexes.end],
            |row| Ok(row.get(0)?),
        )
    }

    /// The first `limit` games from an index on.
    pub fn games(
        &self,
        schedule: &Schedule,
        from_index: u64,
        limit: usize,
    ) -> Result<Vec<GameRecord>, StoreError> {
        let sql = "SELECT game_index, worker, finished_at_ms, body FROM games
                   WHERE tournament = ? AND game_index >= ? ORDER BY game_index LIMIT ?";

        self.query(
            sql,
            params![schedule.id.to_string(), from_index.min(i64::MAX as u64), limit],
            |row| record(schedule, row),
        )
    }

    /// The first `limit` games stored after a cursor, in that order, and the cursor after them.
    pub fn games_since(
        &self,
        schedule: &Schedule,
        cursor: Option<u64>,
        limit: usize,
    ) -> Result<(Vec<GameRecord>, u64), StoreError> {
        let id = schedule.id.to_string();
        let newest = self.last_number()?;
        let before_first = || {
            self.sql.query_row(
                "SELECT min(rowid) - 1 FROM games WHERE tournament = ?",
                [&id],
                |row| row.get(0),
            )
        };
        let cursor = cursor
            .map_or_else(before_first, |cursor| Ok(Some(cursor)))?
            .unwrap_or(newest)
            .min(newest);
        // The plus keeps SQLite off the tournament's index, by which it would read every game each time.
        let sql = "SELECT game_index, worker, finished_at_ms, body, rowid FROM games
                   WHERE rowid > ? AND +tournament = ? ORDER BY rowid LIMIT ?";
        let (games, rows): (Vec<_>, Vec<u64>) =
            self.query(sql, params![cursor, id, limit], |row| {
                Ok((record(schedule, row)?, row.get::<_, u64>(4)?))
            })?;
        Ok((games, rows.last().copied().unwrap_or(newest)))
    }
}

pub(super) fn record(schedule: &Schedule, row: &Row<'_>) -> Result<GameRecord, StoreError> {
    let (tournament, index) = (&schedule.tournament, row.get(0)?);
    let matchup = schedule
        .matchup(index)
        .ok_or_else(|| StoreError::damaged("a game that was never planned"))?;
    let engines = schedule.by_seat(matchup.board, &matchup.by_team(index));
    let (start, transcript) =
        codec::decode(&tournament.boards[matchup.board].configuration, &row.get::<_, Vec<u8>>(3)?)?;
    Ok(GameRecord {
        index,
        event: tournament.name.clone(),
        round: matchup.round + 1,
        start,
        engines: engines.iter().map(|&engine| tournament.engines[engine].name.clone()).collect(),
        owners: engines.iter().map(|&engine| tournament.engines[engine].owner.clone()).collect(),
        time_controls: engines
            .iter()
            .map(|&engine| schedule.time_control(matchup.board, engine).clone())
            .collect(),
        transcript,
        worker: row.get(1)?,
        finished_at_ms: row.get(2)?,
        withdrawn: matchup.group.iter().any(|&engine| tournament.engines[engine].withdrawn),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::{
            schedule::examples::{schedule, tournament},
            verify::examples::{fools_mate, forfeit},
        },
        storage::store::Store,
    };

    async fn with_two_rounds_of_chess(test: fn(&Tx<'_>, &Schedule) -> Result<(), StoreError>) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("db"), Default::default()).unwrap();
        let schedule = schedule(tournament(&["chess"], 2, 2), vec![]);
        store.write(move |tx| tx.save(&schedule).and_then(|()| test(tx, &schedule))).await.unwrap();
    }

    fn insert(tx: &Tx<'_>, schedule: &Schedule, index: u64, transcript: &Transcript) -> bool {
        let (matchup, start) = (
            &schedule.matchup(index).unwrap(),
            &schedule.tournament.boards[0].configuration.start(),
        );
        let game = Played { matchup, index, start, transcript, worker: "w" };
        tx.insert_game(schedule, &game, &Packed::new(&game).unwrap()).unwrap()
    }

    #[tokio::test]
    async fn a_second_report_of_a_game_changes_nothing() {
        with_two_rounds_of_chess(|tx, schedule| {
            let crash = forfeit(2, Termination::Crash, 3);
            assert!(insert(tx, schedule, 1, &crash));
            assert!(!insert(tx, schedule, 1, &fools_mate()));

            let games = tx.games(schedule, 0, 10)?;
            assert_eq!(
                games.iter().map(|game| (game.index, &game.transcript)).collect::<Vec<_>>(),
                [(1, &crash)]
            );
            assert_eq!(games[0].engines, ["e1", "e0"]);
            assert_eq!(tx.progress(schedule.id)?.unwrap().games, 1);
            assert_eq!(tx.endings(schedule.id)?, [("crash".into(), 1)].into());
            assert_eq!(tx.faults(schedule.id)?, [(0, "crash".into(), 1)]);
            Ok(())
        })
        .await;
    }

    #[tokio::test]
    async fn tallies_pair_games_by_index_whatever_order_they_end_in() {
        with_two_rounds_of_chess(|tx, schedule| {
            let sizes = || {
                tx.tallies(schedule.id)
                    .unwrap()
                    .iter()
                    .map(|tally| (tally.games.len(), tally.count))
                    .collect::<Vec<_>>()
            };
            let after = |index| insert(tx, schedule, index, &fools_mate()).then(sizes).unwrap();
            assert_eq!(after(0), [(1, 1)]);
            assert_eq!(after(2), [(1, 2)]);
            assert_eq!(after(3), [(1, 1), (2, 1)]);
            assert_eq!(after(1), [(2, 2)]);

            let pair = &tx.tallies(schedule.id)?[0].games;
            assert_eq!((&pair[0].engines[..], &pair[0].places[..]), (&[0, 1][..], &[2, 1][..]));
            assert_eq!((&pair[1].engines[..], &pair[1].places[..]), (&[1, 0][..], &[2, 1][..]));
            Ok(())
        })
        .await;
    }
}
