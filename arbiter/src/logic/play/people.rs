//! People's ratings, on the scale of the engines' overall ratings.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use rookery_proto::v1::Standing;
use rookery_stats::{GameResult, JobTally, TeamLayout, rate_anchored};

use super::Plays;
use crate::{
    logic::fit::{Pooled, Scope, standings},
    storage::store::{RatedTeam, StoreError, TeamResult},
};

const MAX_LISTED: usize = 1_000;

/// The last fit, with what it was made of.
pub(super) struct Ranking {
    version: (u64, u64),
    engines: Arc<Pooled>,
    people: Vec<Standing>,
}

impl Plays {
    /// Best first.
    pub async fn people(&self) -> Result<Vec<Standing>, StoreError> {
        // Readers need no token, so only one fit runs at a time.
        let mut last = self.last_ranking.lock().await;
        let store = &self.tournaments.store;
        let version = store.read(|tx| tx.version()).await?;
        let engines = self.overall.pooled(Scope::default()).await?;
        let is_current =
            |it: &&Ranking| it.version == version && Arc::ptr_eq(&it.engines, &engines);
        if let Some(ranking) = last.as_ref().filter(is_current) {
            return Ok(ranking.people.clone());
        }
        let (results, held) = (store.read(|tx| tx.play_tallies()).await?, engines.clone());
        let people =
            tokio::task::spawn_blocking(move || rank(results, &held.ratings.standings)).await?;
        Ok(last.insert(Ranking { version, engines, people }).people.clone())
    }
}

pub(super) fn rank(
    results: Vec<(String, Vec<TeamResult>, u64)>,
    engines: &[Standing],
) -> Vec<Standing> {
    let (mut rated_teams, mut numbers) = (Vec::new(), HashMap::new());
    let (mut layouts, mut boards, mut tallies) = (Vec::new(), HashMap::new(), Vec::new());
    for (signature, teams, count) in results {
        let layout = *boards.entry(signature).or_insert_with(|| {
            layouts.push(TeamLayout { team_sizes: teams.iter().map(|team| team.seats).collect() });
            layouts.len() - 1
        });
        let number = |team: &TeamResult| {
            *numbers.entry(team.who.clone()).or_insert_with(|| {
                rated_teams.push(team.who.clone());
                rated_teams.len() - 1
            })
        };
        let game = GameResult {
            engines: teams.iter().map(number).collect(),
            places: teams.iter().map(|team| team.place).collect(),
            forfeited: false,
        };
        tallies.push(JobTally { layout, games: vec![game], count, cluster: None });
    }

    let anchor = |(at, who): (usize, &RatedTeam)| Some((at, overall_elo(who, engines)?));
    let mut anchors: Vec<_> = rated_teams.iter().enumerate().filter_map(anchor).collect();
    let mut ratings = rate_anchored(rated_teams.len(), &layouts, &tallies, &anchors);
    let anchored: HashSet<_> = anchors.iter().map(|&(at, _)| ratings.engines[at].group).collect();
    let is_adrift = |&at: &usize| {
        matches!(rated_teams[at], RatedTeam::Engine { .. })
            && !anchored.contains(&ratings.engines[at].group)
    };
    let adrift: Vec<_> = (0..rated_teams.len()).filter(is_adrift).collect();
    if !adrift.is_empty() {
        anchors.extend(adrift.into_iter().map(|at| (at, 0.0)));
        ratings = rate_anchored(rated_teams.len(), &layouts, &tallies, &anchors);
    }

    let entry = |who: RatedTeam| match who {
        RatedTeam::Person(engine) => Standing { engine, ..Default::default() },
        RatedTeam::Guest { name, host } => {
            Standing { engine: format!("{name} (guest of {host})"), ..Default::default() }
        }
        RatedTeam::Engine { identity, .. } => Standing { identity, ..Default::default() },
    };
    let all =
        standings(rated_teams.into_iter().map(entry).collect(), &ratings, &layouts, &tallies, 0);
    // The next of a group may have been an engine.
    let people =
        all.into_iter().filter(|it| it.identity.is_empty()).map(|it| Standing { los: None, ..it });
    people.take(MAX_LISTED).collect()
}

/// An engine's overall rating at the time control that it played at. If it has none there, the one
/// that rests on the most games.
fn overall_elo(who: &RatedTeam, entries: &[Standing]) -> Option<f64> {
    let RatedTeam::Engine { identity, time_control } = who else { return None };
    let own = entries.iter().filter(|entry| entry.identity == *identity);
    own.max_by_key(|entry| (entry.time_control() == time_control, entry.games))?.elo
}
