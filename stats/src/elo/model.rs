//! The likelihood: each game is a set of comparisons between two of its teams.
//!
//! The parameters, in log-odds, are a strength for each engine that has met another, followed by
//! an advantage for each team of each layout that has been played.

use std::ops::{AddAssign, Range};
use std::{panic::resume_unwind, thread};

use nalgebra::DVector;

use super::{ELO_PER_LOGIT, rated_games};
use crate::repeats::root;
use crate::results::{JobTally, TeamLayout, points};

/// The prior on seat advantages: normal around 0, with a deviation of about 550 Elo.
pub(super) const SEAT_PRECISION: f64 = 0.1;
const GAMES_WORTH_A_THREAD: usize = 100_000;

pub(super) struct RatingModel {
    pub prior: Prior,
    /// Sorted by cluster.
    pub jobs: Vec<JobResult>,
    games: Vec<GameTeams>,
    teams: Vec<Team>,
    /// By engine, its group: the engines that games connect it to.
    pub groups: Vec<usize>,
    pub engine_parameters: Vec<Option<usize>>,
    first_seat_parameters: Vec<Option<usize>>,
    /// By strength parameter, the share of the engine's virtual draws that each real game gets.
    prior_shares: Vec<f64>,
    /// Sets of parameters of which games reveal only differences, so each is held to a mean of 0:
    /// the strengths of each group without an anchor, and each layout's seat advantages.
    pub blocks: Vec<Vec<usize>>,
    pub anchored_groups: Vec<AnchoredGroup>,
    pub parameters: usize,
}

/// The prior on strengths: how many virtual draws each engine gets, split among its games.
pub(super) enum Prior {
    Fixed(f64),
    /// From `close` for a game between equals down to `far` for a mismatch, as judged by an earlier estimate.
    ByCloseness {
        close: f64,
        far: f64,
        estimate: DVector<f64>,
    },
}

impl Prior {
    #[inline]
    fn draws(&self, [a, b]: [usize; 2]) -> f64 {
        match self {
            Self::Fixed(draws) => *draws,
            Self::ByCloseness { close, far, estimate } => {
                // This is 4p(1 − p), where p is the expected score.
                let closeness = ((estimate[a] - estimate[b]) / 2.0).cosh().powi(-2);
                far + (close - far) * closeness
            }
        }
    }
}

/// The parameters of a group whose level is set by anchors, and not by its mean.
pub(super) struct AnchoredGroup {
    /// Each anchor's parameter, with the strength at which it is held.
    pub anchors: Vec<(usize, f64)>,
    pub free: Vec<usize>,
}

/// `count` jobs with identical results.
pub(super) struct JobResult {
    pub count: f64,
    pub cluster: Option<usize>,
    games: Range<u32>,
}

struct GameTeams {
    teams: Range<u32>,
    first_seat: u32,
}

struct Team {
    strength: u32,
    place: u8,
}

/// Returns the jobs of each cluster as one slice, and each unclustered job alone.
pub(super) fn by_cluster(jobs: &[JobResult]) -> impl Iterator<Item = &[JobResult]> {
    jobs.chunk_by(|a, b| a.cluster.is_some() && a.cluster == b.cluster)
}

/// One team of a game against another.
pub(super) struct Comparison {
    /// The two engines' strength parameters, which are equal if an engine faces itself.
    pub strengths: [usize; 2],
    /// The two teams' seat advantage parameters, in rising order.
    pub seats: [usize; 2],
    /// The number of games that the comparison counts as.
    pub weight: f64,
    /// The virtual draws for each engine, if all its games were like this one.
    pub prior_draws: f64,
    /// The first team's score, from 0 to 1.
    score: f64,
}

impl Comparison {
    /// Returns the parameters that make up the first team's lead, each with its sign.
    #[inline]
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> {
        let ([a, b], [s, t]) = (self.strengths, self.seats);
        let sign = if a == b { 0.0 } else { 1.0 };
        [(a, sign), (b, -sign), (s, 1.0), (t, -1.0)].into_iter()
    }

    /// Returns the first team's lead in log-odds, for the parameter values `at`.
    #[inline]
    pub fn lead(&self, at: &DVector<f64>) -> f64 {
        let ([a, b], [s, t]) = (self.strengths, self.seats);
        (at[a] - at[b]) + (at[s] - at[t])
    }

    /// Returns the log-likelihood's first derivative by the lead, and its negated second one.
    #[inline]
    pub fn derivatives(&self, at: &DVector<f64>) -> (f64, f64) {
        let lead = self.lead(at);
        // Computing the weaker side's chance keeps a tiny value from being rounded away.
        let odds = (-lead.abs()).exp();
        let upset = odds / (1.0 + odds);
        let residual = if lead < 0.0 { self.score - upset } else { self.score - 1.0 + upset };
        (self.weight * residual, self.weight * upset * (1.0 - upset))
    }
}

impl RatingModel {
    /// `anchors` has, for each engine, the Elo at which it is held, if any.
    pub fn new(
        anchors: &[Option<f64>],
        layouts: &[TeamLayout],
        tallies: &[JobTally],
        prior: Prior,
    ) -> Self {
        let engines = anchors.len();
        let games = tallies.iter().map(|tally| tally.games.len()).sum();
        let (groups, opposition) = find_groups(engines, layouts, tallies);
        let mut model = Self {
            prior,
            jobs: Vec::with_capacity(tallies.len()),
            games: Vec::with_capacity(games),
            teams: Vec::with_capacity(2 * games),
            engine_parameters: vec![None; engines],
            first_seat_parameters: vec![None; layouts.len()],
            prior_shares: Vec::new(),
            blocks: vec![Vec::new(); engines],
            anchored_groups: Vec::new(),
            parameters: 0,
            groups,
        };
        for (engine, games) in opposition.into_iter().enumerate().filter(|&(_, games)| games > 0.0)
        {
            model.engine_parameters[engine] = Some(model.parameters);
            model.blocks[model.groups[engine]].push(model.parameters);
            model.prior_shares.push(1.0 / games);
            model.parameters += 1;
        }
        let by_parameter = anchors.iter().zip(&model.engine_parameters);
        let held: Vec<_> = by_parameter.filter_map(|(elo, place)| place.map(|_| *elo)).collect();
        for block in &mut model.blocks {
            let anchor = |&i: &usize| Some((i, held[i]? / ELO_PER_LOGIT));
            let anchors: Vec<_> = block.iter().filter_map(anchor).collect();
            if !anchors.is_empty() {
                let free = block.drain(..).filter(|&i| held[i].is_none()).collect();
                model.anchored_groups.push(AnchoredGroup { anchors, free });
            }
        }
        model.blocks.retain(|block| !block.is_empty());
        for tally in tallies {
            model.add(layouts, tally);
        }
        model.jobs.sort_by_key(|job| job.cluster);
        model
    }

    fn add(&mut self, layouts: &[TeamLayout], tally: &JobTally) {
        let first_game = self.games.len() as u32;
        for (_, game) in rated_games(self.groups.len(), layouts, tally) {
            let first_seat = *self.first_seat_parameters[tally.layout].get_or_insert_with(|| {
                let first = self.parameters;
                self.parameters += game.places.len();
                self.blocks.push((first..self.parameters).collect());
                first
            });
            let first_team = self.teams.len() as u32;
            for (&engine, &place) in game.engines.iter().zip(&game.places) {
                // An engine without a parameter only ever faces itself, so any index cancels out.
                let strength = self.engine_parameters[engine].unwrap_or(0) as u32;
                self.teams.push(Team { strength, place });
            }
            let teams = first_team..self.teams.len() as u32;
            self.games.push(GameTeams { teams, first_seat: first_seat as u32 });
        }
        let games = first_game..self.games.len() as u32;
        self.jobs.push(JobResult { count: tally.count as f64, cluster: tally.cluster, games });
    }

    /// Returns the number of parameters that are engine strengths. They come first.
    pub fn strengths(&self) -> usize {
        self.prior_shares.len()
    }

    /// Returns the parameters that are held fixed.
    pub fn anchored(&self) -> impl Iterator<Item = usize> {
        self.anchored_groups.iter().flat_map(|group| &group.anchors).map(|&(i, _)| i)
    }

    /// Moves each block's mean to 0.
    pub fn centre(&self, vector: &mut [f64]) {
        for block in &self.blocks {
            let mean = block.iter().map(|&i| vector[i]).sum::<f64>() / block.len() as f64;
            block.iter().for_each(|&i| vector[i] -= mean);
        }
    }

    /// Visits every comparison, with the number of times that it occurred.
    pub fn each_comparison(&self, mut visit: impl FnMut(&Comparison, f64)) {
        for job in &self.jobs {
            self.each_comparison_of(job, |comparison| visit(comparison, job.count));
        }
    }

    /// Folds `add` over every comparison, starting from `zero`.
    pub fn sum<T: Send + AddAssign>(
        &self,
        zero: impl Fn() -> T + Sync,
        add: impl Fn(&mut T, &Comparison, f64) + Sync,
    ) -> T {
        self.sum_over_jobs(|jobs| {
            let mut sum = zero();
            for job in jobs {
                self.each_comparison_of(job, |comparison| add(&mut sum, comparison, job.count));
            }
            sum
        })
    }

    /// Adds up `sum_of` over slices of jobs that hold whole clusters. Large sums use exactly two threads,
    /// so that the rounding is the same on every machine.
    pub fn sum_over_jobs<T: Send + AddAssign>(
        &self,
        sum_of: impl Fn(&[JobResult]) -> T + Sync,
    ) -> T {
        if self.games.len() < GAMES_WORTH_A_THREAD {
            return sum_of(&self.jobs);
        }
        let middle = self.jobs.len() / 2;
        let rest_of_cluster = by_cluster(&self.jobs[middle..]).next().map_or(0, <[_]>::len);
        let (early, late) = self.jobs.split_at(middle + rest_of_cluster);
        thread::scope(|scope| {
            let other = scope.spawn(|| sum_of(late));
            let mut sum = sum_of(early);
            sum += other.join().unwrap_or_else(|panic| resume_unwind(panic));
            sum
        })
    }

    #[inline]
    pub fn each_comparison_of(&self, job: &JobResult, mut visit: impl FnMut(&Comparison)) {
        for game in &self.games[job.games.start as usize..job.games.end as usize] {
            let teams = &self.teams[game.teams.start as usize..game.teams.end as usize];
            let first_seat = game.first_seat as usize;
            // The comparisons of one game overlap. At this weight their curvature equals the
            // variance of their gradient between equals, so boards of any size combine well.
            let weight = 3.0 / (teams.len() + 1) as f64;
            for (i, first) in teams.iter().enumerate() {
                for (j, second) in teams.iter().enumerate().skip(i + 1) {
                    let [a, b] = [first.strength as usize, second.strength as usize];
                    let prior_draws = self.prior.draws([a, b]);
                    let draws = if a == b {
                        0.0
                    } else {
                        prior_draws * (self.prior_shares[a] + self.prior_shares[b]) / 2.0
                    };
                    visit(&Comparison {
                        strengths: [a, b],
                        seats: [first_seat + i, first_seat + j],
                        prior_draws,
                        weight: weight * (1.0 + draws),
                        score: (points(first.place, second.place) + draws / 2.0) / (1.0 + draws),
                    });
                }
            }
        }
    }
}

/// Returns each engine's group, and how often it played a team in a game with another engine.
fn find_groups(
    engines: usize,
    layouts: &[TeamLayout],
    tallies: &[JobTally],
) -> (Vec<usize>, Vec<f64>) {
    // A union-find forest, in which each tree's root is its first engine.
    let mut parents: Vec<u32> = (0..engines as u32).collect();
    let mut opposition = vec![0.0; engines];
    for tally in tallies {
        for (_, game) in rated_games(engines, layouts, tally) {
            let first = game.engines[0];
            if game.engines.iter().all(|&engine| engine == first) {
                continue;
            }
            for &engine in &game.engines {
                opposition[engine] += tally.count as f64;
                let (a, b) = (root(&mut parents, first), root(&mut parents, engine));
                parents[a.max(b)] = a.min(b) as u32;
            }
        }
    }
    let mut groups = Vec::with_capacity(engines);
    let mut next_group = 0;
    for (engine, parent) in parents.into_iter().map(|parent| parent as usize).enumerate() {
        groups.push(if parent == engine { next_group } else { groups[parent] });
        next_group += usize::from(parent == engine);
    }
    (groups, opposition)
}
