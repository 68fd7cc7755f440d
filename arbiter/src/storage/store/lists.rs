//! Saved rating lists with their last fits and their history, and the edits of entries.

use std::collections::BTreeMap;

use prost::Message;
use rookery_proto::v1::{EntryEdit, GetRatingsResponse, RatingList, RatingPoint};
use rookery_tournament::TournamentId;

use super::value::{Json, Protobuf, to_json};
use super::{Result, StoreVersion, Transaction, now_ms, values};

const MAX_POINTS: usize = 1_000;
/// A list's history has at most one point of an entry in each such period.
const PERIOD_MS: i64 = 3_600_000;

/// Edits by their entries' keys. Each `same_as` is a key too.
pub type EntryEdits = BTreeMap<String, EntryEdit>;

pub struct StoredList {
    pub settings: RatingList,
    /// The version of the store that its ratings were fitted to.
    pub version: StoreVersion,
    /// The last tournament that it started, to reach its target.
    pub gauntlet: Option<TournamentId>,
}

impl Transaction<'_> {
    /// By name.
    pub fn rating_lists(&self) -> Result<Vec<StoredList>> {
        let rows = self.query(
            "SELECT json, games, revisions, gauntlet FROM rating_lists ORDER BY name",
            &[],
        )?;
        Ok(rows
            .into_iter()
            .map(|(Json(settings, _), version, gauntlet)| StoredList {
                settings,
                version,
                gauntlet,
            })
            .collect())
    }

    pub fn save_list(&self, list: &RatingList) -> Result<()> {
        let sql = "INSERT INTO rating_lists VALUES (?1, ?2, 0, 0, ?3, NULL) ON CONFLICT (name) DO UPDATE SET json = ?2, games = 0, revisions = 0";
        self.execute(sql, &values![list.name, to_json(list)?, Vec::<u8>::new()])
    }

    pub fn remove_list(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM list_history WHERE list = ?", &values![name])?;
        self.execute("DELETE FROM rating_lists WHERE name = ?", &values![name])
    }

    pub fn set_list_gauntlet(&self, name: &str, gauntlet: Option<TournamentId>) -> Result<()> {
        self.execute(
            "UPDATE rating_lists SET gauntlet = ? WHERE name = ?",
            &values![gauntlet, name],
        )
    }

    pub fn list_ratings(&self, name: &str) -> Result<GetRatingsResponse> {
        self.one_row("SELECT ratings FROM rating_lists WHERE name = ?", &values![name])
            .map(|Protobuf(ratings)| ratings)
    }

    /// Stores a list's ratings unless its settings have changed, and adds a point for each entry whose rating has moved.
    pub fn save_list_ratings(
        &self,
        list: &RatingList,
        (games, revisions): StoreVersion,
        ratings: &GetRatingsResponse,
    ) -> Result<()> {
        if !self.exists(
            "SELECT 1 FROM rating_lists WHERE name = ? AND json = ?",
            &values![list.name, to_json(list)?],
        )? {
            return Ok(());
        }
        let shown = |it: &rookery_proto::v1::Standing| {
            (it.engine.clone(), it.games, it.elo().round() as i64)
        };
        let before = std::collections::HashSet::<_>::from_iter(
            self.list_ratings(&list.name)?.standings.iter().map(shown),
        );
        let sql = "UPDATE rating_lists SET games = ?, revisions = ?, ratings = ? WHERE name = ?";
        self.execute(sql, &values![games, revisions, ratings.encode_to_vec(), list.name])?;
        let (moved, period) = (
            ratings.standings.iter().filter(|it| !before.contains(&shown(it))),
            now_ms() / PERIOD_MS * PERIOD_MS,
        );
        self.execute_rows(
            "INSERT INTO list_history VALUES {rows} ON CONFLICT (list, entry, at_ms)
             DO UPDATE SET games = excluded.games, elo = excluded.elo, elo_error = excluded.elo_error",
            moved.map(|it| values![list.name, it.entry_key, it.games, period, it.elo(), it.elo_error()]),
        )
    }

    /// An entry's latest points, the oldest first.
    pub fn list_history(&self, list: &str, key: &str) -> Result<Vec<RatingPoint>> {
        let sql = "SELECT games, at_ms, elo, elo_error FROM list_history WHERE list = ? AND entry = ? ORDER BY at_ms DESC LIMIT ?";
        let point = |(games, at_ms, elo, elo_error)| RatingPoint {
            tournament: String::new(),
            games,
            at_ms,
            elo,
            elo_error,
        };
        Ok(self.query(sql, &values![list, key, MAX_POINTS])?.into_iter().rev().map(point).collect())
    }

    pub fn entry_edits(&self) -> Result<EntryEdits> {
        Ok(self
            .query("SELECT entry, json FROM entry_edits", &[])?
            .into_iter()
            .map(|(key, Json(edit, _))| (key, edit))
            .collect())
    }

    pub fn save_entry_edit(&self, key: &str, edit: &EntryEdit) -> Result<()> {
        let sql = "INSERT INTO entry_edits AS old VALUES (?1, ?2, 1) ON CONFLICT (entry) DO UPDATE SET json = ?2, changes = old.changes + 1";
        self.execute(sql, &values![key, to_json(edit)?])
    }
}
