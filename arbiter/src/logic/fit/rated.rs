//! The fit of a tournament between several engines: its ratings, its SPRT and its planner's next step.

use std::collections::BTreeSet;

use rookery_proto::v1::{EloDifference, TournamentStatus};
use rookery_stats::{JobTally, Ratings};
use rookery_tournament::Format;

use super::plan::Fit;
use super::snapshot::advance_sprt;
use super::summary::{entry, summarise};
use crate::logic::sequential::SprtProgress;
use crate::model::schedule::{History, Schedule, Step, knockout};
use crate::storage::store::{Progress, Result, SearchSums, Sums, Transaction};

pub(super) struct RatedResults {
    tallies: Vec<JobTally>,
    /// For a format that plans ahead: the results of all batches but the last.
    earlier_tallies: Option<Vec<JobTally>>,
    /// For a knockout that has had a ruling: the results that decide its matches.
    deciding_tallies: Option<Vec<JobTally>>,
    searches: Vec<(usize, SearchSums)>,
    repeated_games: u64,
    voided_games: u64,
    sums: Sums,
    test: Option<SprtProgress>,
}

impl RatedResults {
    pub fn read(
        tx: &Transaction,
        schedule: &Schedule,
        progress: &Progress,
        may_plan: bool,
    ) -> Result<Self> {
        let last_batch = schedule.batches.last().filter(|_| may_plan && schedule.plans_ahead());
        let tournament = &schedule.tournament;
        let is_knockout = matches!(tournament.format, Format::Knockout { .. });
        // Where not everyone meets a disqualified engine, its opponents keep their results.
        let annulled = if is_knockout || tournament.format == Format::Swiss {
            &BTreeSet::new()
        } else {
            &tournament.event.disqualified
        };
        let earlier = last_batch
            .map(|last| tx.results_before(schedule, last.first_index))
            .transpose()?
            .map(|it| it.without(annulled));
        let results = tx.results(schedule)?;
        let sums = tx.sums(schedule.id)?.count_games(&results);
        let (tallies, repeated_games) = results.without(annulled).into_clustered();
        let jobs = (is_knockout && !schedule.rulings.is_empty())
            .then(|| tx.jobs(schedule, 0..u64::MAX))
            .transpose()?;
        let advance =
            |spec| advance_sprt(tx, schedule, spec, progress.revision, |fit| fit.sprt, None);
        Ok(Self {
            tallies,
            deciding_tallies: jobs.map(|jobs| {
                knockout::without_needless_tiebreaks(
                    tournament,
                    jobs.into_iter().map(|job| job.tally).collect(),
                )
            }),
            searches: tx.searches(schedule.id)?,
            earlier_tallies: earlier.map(|results| in_fixed_order(results.into_clustered().0)),
            repeated_games,
            voided_games: tx.voided_games(schedule.id)?,
            sums,
            test: schedule.tournament.sprt.as_ref().map(advance).transpose()?,
        })
    }

    pub fn fit(&self, schedule: &Schedule, progress: &Progress, may_plan: bool) -> Fit {
        let tournament = &schedule.with_suspended_withdrawn();
        let history = History {
            tournament,
            batches: &schedule.batches,
            tallies: self.deciding_tallies.as_ref().unwrap_or(&self.tallies),
        };
        let status = self.status(schedule, history);
        let step = may_plan.then(|| self.next_step(history, progress)).flatten();
        let ends_early = status.sprt.as_ref().is_some_and(|sprt| sprt.has_ended);
        Fit { status, step, ends_early, tune_update: None }
    }

    fn status(&self, schedule: &Schedule, history: History) -> TournamentStatus {
        let (tournament, ratings) =
            (&schedule.tournament, History { tallies: &self.tallies, ..history }.ratings());
        let mut entries: Vec<_> = tournament.engines.iter().map(entry).collect();
        history.award_places(&ratings, &mut entries);
        self.searches.iter().for_each(|(engine, sums)| sums.fill_in(&mut entries[*engine]));
        tournament
            .event
            .disqualified
            .iter()
            .for_each(|&engine| entries[engine].disqualified = true);
        let boards: Vec<_> =
            tournament.boards.iter().map(|board| board.configuration.clone()).collect();
        TournamentStatus {
            seed: Some(tournament.seed),
            bracket: knockout::bracket(history),
            rulings: schedule.rulings.iter().map(|(ruling, _)| ruling.into()).collect(),
            advancing: tournament.event.next_stages.first().map(|stage| stage.top),
            unrated: tournament.event.rated == Some(false),
            repeated_games: self.repeated_games,
            voided_games: self.voided_games,
            difference: self.difference(schedule, &ratings),
            sprt: self.test.as_ref().map(SprtProgress::status),
            remark: self.test.as_ref().and_then(SprtProgress::remark),
            ..summarise(entries, &boards, &self.tallies, &self.sums, tournament.tolerance, &ratings)
        }
    }

    /// Returns the planner's next step, or `None` if it has to wait for more results.
    fn next_step(&self, history: History, progress: &Progress) -> Option<Step> {
        let ahead = self
            .earlier_tallies
            .as_ref()
            .and_then(|tallies| History { tallies, ..history }.step_ahead());
        ahead.or_else(|| progress.has_all_games().then(|| history.next_step()))
    }

    fn difference(&self, schedule: &Schedule, ratings: &Ratings) -> Option<EloDifference> {
        let [first, second] = &schedule.tournament.engines[..] else { return None };
        let (elo, elo_error) = match &self.test {
            Some(test) => test.estimate().map(|estimate| (estimate.elo, estimate.elo_error))?,
            None => (ratings.engines[0].elo? - ratings.engines[1].elo?, ratings.gap_error(0, 1)?),
        };
        let (engine, opponent) = (first.name.clone(), second.name.clone());
        Some(EloDifference { engine, opponent, elo, elo_error })
    }
}

/// Sorts and merges tallies. How they were split and ordered depends on which later games are stored
/// already, and that must not change the rounding of a plan.
fn in_fixed_order(mut tallies: Vec<JobTally>) -> Vec<JobTally> {
    tallies.sort_by(|a, b| {
        (a.layout, &a.games, a.cluster.is_some()).cmp(&(b.layout, &b.games, b.cluster.is_some()))
    });
    tallies.dedup_by(|next, kept| kept.absorb(next));
    tallies
}
