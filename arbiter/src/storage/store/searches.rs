//! Sums over each engine's searches in a tournament that is broadcast, from which its means are worked out.

use std::collections::BTreeMap;

use rookery_proto::v1::Standing;
use rookery_tournament::{MoveInfo, TournamentId};

use super::played::PlayedGame;
use super::{Result, Transaction, values};
use crate::model::schedule::Schedule;

/// Real numbers, since an engine may report any number and no sum may overflow.
#[derive(Clone, Copy, Debug, Default)]
pub struct SearchSums {
    moves: f64,
    time_ms: f64,
    /// The moves that have a depth.
    depths: f64,
    depth: f64,
    nodes: f64,
    /// The time of the searches that have nodes, by the engine's own speed if it gives one.
    nodes_seconds: f64,
}

impl SearchSums {
    fn add(&mut self, search: &MoveInfo, sign: f64) {
        self.moves += sign;
        self.time_ms += sign * f64::from(search.time_ms);
        if let Some(depth) = search.depth {
            self.depths += sign;
            self.depth += sign * f64::from(depth);
        }
        if let Some((nodes, nps)) =
            search.details.as_ref().and_then(|it| Some((it.nodes? as f64, it.nps)))
        {
            // The measured time was rounded down.
            let measured = (f64::from(search.time_ms) + 0.5) / 1e3;
            self.nodes += sign * nodes;
            self.nodes_seconds +=
                sign * nps.filter(|&nps| nps > 0).map_or(measured, |nps| nodes / nps as f64);
        }
    }

    pub fn fill_in(&self, standing: &mut Standing) {
        standing.mean_time_ms = (self.moves > 0.5).then(|| self.time_ms / self.moves);
        standing.mean_depth = (self.depths > 0.5).then(|| self.depth / self.depths);
        standing.mean_nps =
            (self.nodes > 0.5 && self.nodes_seconds > 0.0).then(|| self.nodes / self.nodes_seconds);
    }
}

impl Transaction<'_> {
    pub(super) fn count_searches<'a>(
        &self,
        schedule: &Schedule,
        games: impl Iterator<Item = &'a PlayedGame<'a>>,
        sign: f64,
    ) -> Result<()> {
        let mut sums = BTreeMap::<usize, SearchSums>::new();
        for PlayedGame { matchup, index, start, transcript, .. } in
            games.filter(|_| schedule.tournament.event.broadcast)
        {
            let engines = schedule.by_seat(matchup.board, &matchup.by_team(*index));
            // Two seats always take turns, which saves a replay.
            let movers = (engines.len() > 2).then(|| transcript.movers((*start).clone()));
            for (ply, search) in (transcript.opening_plies()..)
                .zip(&transcript.thoughts)
                .filter(|(_, it)| !it.is_book_move())
            {
                let seat = movers.as_ref().map_or(Some((start.turn().index() + ply) % 2), |all| {
                    Some(all.get(ply)?.index())
                });
                seat.into_iter()
                    .for_each(|seat| sums.entry(engines[seat]).or_default().add(search, sign));
            }
        }
        self.execute_rows(
            "INSERT INTO searches AS old VALUES {rows} ON CONFLICT (tournament, engine) DO UPDATE SET moves = old.moves + excluded.moves,
                 time_ms = old.time_ms + excluded.time_ms, depths = old.depths + excluded.depths, depth = old.depth + excluded.depth,
                 nodes = old.nodes + excluded.nodes, nodes_seconds = old.nodes_seconds + excluded.nodes_seconds",
            sums.iter().map(|(engine, it)| values![schedule.id, engine, it.moves, it.time_ms, it.depths, it.depth, it.nodes, it.nodes_seconds]),
        )
    }

    pub fn searches(&self, id: TournamentId) -> Result<Vec<(usize, SearchSums)>> {
        let sql = "SELECT engine, moves, time_ms, depths, depth, nodes, nodes_seconds FROM searches WHERE tournament = ?";
        let sums = |(engine, moves, time_ms, depths, depth, nodes, nodes_seconds)| {
            (engine, SearchSums { moves, time_ms, depths, depth, nodes, nodes_seconds })
        };
        Ok(self.query(sql, &values![id])?.into_iter().map(sums).collect())
    }
}
