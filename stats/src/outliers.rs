//! Finding workers on which engines score or fail differently than on the other workers.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::SQRT_2;

use crate::elo::ELO_PER_LOGIT;
use crate::results::{GameResult, TeamLayout};

const MIN_GAMES: u64 = 20;
const MIN_FAULTS: u64 = 5;
/// The chance that one call flags any worker when all are honest.
const FALSE_ALARM: f64 = 0.001;

/// One engine's sums in one tournament, by worker.
type ByWorker = BTreeMap<usize, WorkerSums>;

/// Each engine's results, split by the worker that played the games.
#[derive(Debug, Default)]
pub struct WorkerResults {
    /// By tournament and engine.
    cells: BTreeMap<(usize, usize), ByWorker>,
}

/// A worker on which an engine's results differ significantly from those on other workers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outlier {
    /// The worker's number, as given to [`WorkerResults::add`].
    pub worker: usize,
    /// The tournament's number, as given to [`WorkerResults::add`].
    pub tournament: usize,
    /// The engine whose results differ most.
    pub engine: usize,
    pub measure: OutlierMeasure,
    /// The number of the engine's games on this worker.
    pub games: u64,
    /// The measure's mean on this worker.
    pub here: f64,
    /// The measure's mean on the other workers.
    pub elsewhere: f64,
    /// The difference, in standard errors.
    pub z: f64,
    /// The only other worker, if there is just one. Either may be wrong, so both are flagged.
    pub rival: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutlierMeasure {
    /// An engine's score in a game, minus the score that the ratings predict.
    Score,
    /// Whether the engine forfeited a game by a fault, such as a crash.
    Faults,
}

#[derive(Clone, Copy, Debug, Default)]
struct WorkerSums {
    games: u64,
    faults: u64,
    residual: f64,
    squares: f64,
}

impl WorkerResults {
    /// Adds a game. `elos` has each engine's rating, and `faulted` says if a team had a fault.
    pub fn add(
        &mut self,
        (tournament, worker): (usize, usize),
        (layout, game): (&TeamLayout, &GameResult),
        elos: &[f64],
        faulted: impl Fn(usize) -> bool,
    ) {
        if !layout.fits(game) {
            return;
        }
        let strength =
            |team: usize| elos.get(game.engines[team]).map_or(0.0, |elo| elo / ELO_PER_LOGIT);
        let residual = |team| {
            let chance = |other| 1.0 / (1.0 + libm::exp(strength(other) - strength(team)));
            layout.score(&game.places, team) - layout.mean_over_others(team, chance)
        };
        for &engine in BTreeSet::from_iter(&game.engines) {
            let teams =
                || (0..game.engines.len()).filter(move |&team| game.engines[team] == engine);
            let residual = teams().map(residual).sum::<f64>() / teams().count() as f64;
            let faults = teams().any(&faulted).into();
            let sums =
                self.cells.entry((tournament, engine)).or_default().entry(worker).or_default();
            *sums =
                sums.plus(WorkerSums { games: 1, faults, residual, squares: residual * residual });
        }
    }

    /// Returns the outliers, most extreme first. Each is removed before the next is sought, so that
    /// one bad worker does not make the others look odd.
    pub fn outliers(mut self) -> Vec<Outlier> {
        self.cells.retain(|_, cell| comparisons(cell).next().is_some());
        let tests = 2 * self.cells.values().flat_map(comparisons).count();
        let is_significant = |z: f64| libm::erfc(z.abs() / SQRT_2) * tests as f64 <= FALSE_ALARM;
        let mut found = Vec::new();
        while let Some(worst) = self.most_extreme().filter(|worst| is_significant(worst.z)) {
            let cell = &self.cells[&(worst.tournament, worst.engine)];
            let rival =
                only_rival(cell, worst.worker).filter(|_| worst.measure == OutlierMeasure::Score);
            let subject = (worst.tournament, worst.engine);
            let mirrored = comparisons(cell)
                .find(|(worker, ..)| Some(*worker) == rival)
                .and_then(|sides| compare(subject, sides, OutlierMeasure::Score))
                .map(|other| Outlier { rival: Some(worst.worker), ..other });
            for outlier in [Outlier { rival, ..worst }].into_iter().chain(mirrored) {
                for cell in self.cells.values_mut() {
                    cell.remove(&outlier.worker);
                }
                found.push(outlier);
            }
        }
        found
    }

    fn most_extreme(&self) -> Option<Outlier> {
        let all = self.cells.iter().flat_map(|(&subject, cell)| {
            comparisons(cell).flat_map(move |sides| {
                [OutlierMeasure::Score, OutlierMeasure::Faults]
                    .map(|measure| compare(subject, sides, measure))
            })
        });
        all.flatten().max_by(|a, b| a.z.abs().total_cmp(&b.z.abs()))
    }
}

/// Returns each worker with its own sums and the other workers', where both have enough games.
fn comparisons(cell: &ByWorker) -> impl Iterator<Item = (usize, WorkerSums, WorkerSums)> {
    let all = cell.values().fold(WorkerSums::default(), |all, &sums| all.plus(sums));
    cell.iter()
        .map(move |(&worker, &own)| (worker, own, all.minus(own)))
        .filter(|(_, own, others)| own.games.min(others.games) >= MIN_GAMES)
}

/// Returns the one other worker with enough games, if all the rest together have too few.
fn only_rival(cell: &ByWorker, worker: usize) -> Option<usize> {
    let others = || cell.iter().filter(|(other, _)| **other != worker);
    let (&rival, most) = others().max_by_key(|(_, sums)| sums.games)?;
    let rest = others().map(|(_, sums)| sums.games).sum::<u64>() - most.games;
    (most.games >= MIN_GAMES && rest < MIN_GAMES).then_some(rival)
}

fn compare(
    (tournament, engine): (usize, usize),
    (worker, own, others): (usize, WorkerSums, WorkerSums),
    measure: OutlierMeasure,
) -> Option<Outlier> {
    let all = own.plus(others);
    let (here, elsewhere, z) = match measure {
        OutlierMeasure::Score => {
            // The pooled variance alone would make much of two losses by an engine that seldom loses.
            let spread = |side: WorkerSums| side.variance().max(all.variance()) / side.games as f64;
            let error = (spread(own) + spread(others)).sqrt();
            (own.mean(), others.mean(), (own.mean() - others.mean()) / error.max(1e-6))
        }
        OutlierMeasure::Faults if own.faults >= MIN_FAULTS && own.rate() > others.rate() => {
            // The root of the likelihood ratio stays near normal even where faults are rare.
            let gain = own.likelihood() + others.likelihood() - all.likelihood();
            (own.rate(), others.rate(), (2.0 * gain).max(0.0).sqrt())
        }
        OutlierMeasure::Faults => return None,
    };
    let games = own.games;
    Some(Outlier { worker, tournament, engine, measure, games, here, elsewhere, z, rival: None })
}

impl WorkerSums {
    fn plus(self, other: Self) -> Self {
        Self {
            games: self.games + other.games,
            faults: self.faults + other.faults,
            residual: self.residual + other.residual,
            squares: self.squares + other.squares,
        }
    }

    fn minus(self, other: Self) -> Self {
        Self {
            games: self.games - other.games,
            faults: self.faults - other.faults,
            residual: self.residual - other.residual,
            squares: self.squares - other.squares,
        }
    }

    fn mean(self) -> f64 {
        self.residual / self.games as f64
    }

    fn variance(self) -> f64 {
        (self.squares / self.games as f64 - self.mean() * self.mean()).max(0.0)
    }

    fn rate(self) -> f64 {
        self.faults as f64 / self.games as f64
    }

    /// Returns the binomial log-likelihood of the faults at their observed rate.
    fn likelihood(self) -> f64 {
        let counts = [self.faults, self.games - self.faults].into_iter().filter(|&count| count > 0);
        counts.map(|count| count as f64 * libm::log(count as f64 / self.games as f64)).sum()
    }
}
