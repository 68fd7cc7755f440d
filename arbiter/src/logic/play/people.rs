//! People's ratings, on the scale of the engines' overall ratings.

use std::collections::{HashMap, HashSet};

use rookery_proto::v1::Standing;
use rookery_stats::{GameResult, JobTally, TeamLayout, rate_anchored};

use super::Plays;
use crate::logic::fit::{Scope, standings};
use crate::storage::store::{RatedTeam, Result, StoreError, TeamResult};

const MAX_LISTED: usize = 1_000;

impl Plays {
    /// Returns the people's standings, the best first.
    pub async fn people(&self) -> Result<Vec<Standing>> {
        let (store, version) = (self.store.clone(), self.store.read(|tx| tx.version()).await?);
        let engines = self.overall.get(Scope::default()).await?;
        let versions = [version, engines.version];
        let compute = async move {
            let (results, hosts) = store
                .read(|tx| Ok::<_, StoreError>((tx.play_tallies()?, tx.display_names()?)))
                .await?;
            let shown = move |host: &str| hosts.get(host).cloned().unwrap_or_default();
            Ok(tokio::task::spawn_blocking(move || {
                rank(results, &engines.ratings.standings, shown)
            })
            .await?)
        };
        self.people.get(versions, compute).await
    }
}

/// Rates people from `results`, holding each engine at its rating in `engines`. `shown` gives an account's display name.
pub fn rank(
    results: Vec<(String, Vec<TeamResult>, u64)>,
    engines: &[Standing],
    shown: impl Fn(&str) -> String,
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
    let is_unanchored = |&at: &usize| {
        matches!(rated_teams[at], RatedTeam::Engine { .. })
            && !anchored.contains(&ratings.engines[at].group)
    };
    let unanchored: Vec<_> = (0..rated_teams.len()).filter(is_unanchored).collect();
    if !unanchored.is_empty() {
        anchors.extend(unanchored.into_iter().map(|at| (at, 0.0)));
        ratings = rate_anchored(rated_teams.len(), &layouts, &tallies, &anchors);
    }

    let entry = |who: RatedTeam| match who {
        RatedTeam::Person(engine) => Standing { engine, ..Default::default() },
        RatedTeam::Guest { name, host } => {
            Standing { engine: format!("{name} (guest of {})", shown(&host)), ..Default::default() }
        }
        RatedTeam::Engine { identity, .. } => Standing { identity, ..Default::default() },
    };
    let all =
        standings(rated_teams.into_iter().map(entry).collect(), &ratings, &layouts, &tallies, 0);
    // The likelihood of superiority is dropped, since it may compare a person with an engine.
    let people =
        all.into_iter().filter(|it| it.identity.is_empty()).map(|it| Standing { los: None, ..it });
    people.take(MAX_LISTED).collect()
}

/// Returns an engine's overall rating at the time control that it played at. Failing that, returns its rating
/// with the most games.
fn overall_elo(who: &RatedTeam, entries: &[Standing]) -> Option<f64> {
    let RatedTeam::Engine { identity, time_control } = who else { return None };
    let own = entries.iter().filter(|entry| entry.identity == *identity);
    own.max_by_key(|entry| (entry.time_control() == time_control, entry.games))?.elo
}
