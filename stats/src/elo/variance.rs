//! How uncertain the strengths are.
//!
//! It is the sandwich `H⁻¹ B H⁻¹`, where `H` is the information and `B` the spread of the
//! observations' gradients. An observation is a whole job, so that what its games have in common
//! cancels, or a whole cluster of jobs that repeat each other's games.

use nalgebra::{DMatrix, DVector};

use super::information::{Information, add_outer_product};
use super::model::{Comparison, Job, Model};
use super::samples::{Samples, SignedSums};
use super::sparse::SparseSolver;
use crate::repeats::few_clusters_allowance;

/// The least variance assumed of a game's score, for each game of the prior: ordinarily one upset
/// in a hundred. It keeps a perfect score, which only the prior bounds, from passing for an exact one.
const MIN_SCORE_VARIANCE: f64 = 0.1;

/// The covariance of the parameters, about their groups' anchors or the means of their blocks.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Covariance {
    /// `H⁻¹` and `B H⁻¹`. Few entries of their product are ever wanted.
    Full { inverse: DMatrix<f64>, half: DMatrix<f64> },
    /// Samples from `H⁻¹` and from the sandwich.
    Sampled { inverse: Samples, sandwich: Samples },
}

impl Covariance {
    pub fn new(model: &Model, at: &DVector<f64>) -> Self {
        match Information::new(model, at) {
            Information::Dense(factors) => full_sandwich(model, at, factors.inverse()),
            Information::Sparse(solver) => sampled_sandwich(model, at, &solver),
        }
    }

    pub fn variance(&self, a: usize) -> f64 {
        match self {
            Self::Full { inverse, half } => inverse.column(a).dot(&half.column(a)),
            Self::Sampled { sandwich, .. } => sandwich.variance(a),
        }
    }

    /// The variance of the difference of two parameters of one group.
    pub fn gap_variance(&self, a: usize, b: usize) -> f64 {
        match self {
            Self::Full { inverse, half } => {
                (inverse.column(a) - inverse.column(b)).dot(&(half.column(a) - half.column(b)))
            }
            Self::Sampled { sandwich, .. } => sandwich.gap_variance(a, b),
        }
    }

    /// As [`Self::gap_variance`], if games had no draws and were all independent.
    pub fn modelled_gap(&self, a: usize, b: usize) -> f64 {
        match self {
            Self::Full { inverse, .. } => gap(inverse, a, b),
            Self::Sampled { inverse, .. } => inverse.gap_variance(a, b),
        }
    }
}

fn gap(covariance: &DMatrix<f64>, a: usize, b: usize) -> f64 {
    covariance[(a, a)] + covariance[(b, b)] - 2.0 * covariance[(a, b)]
}

fn full_sandwich(model: &Model, at: &DVector<f64>, mut inverse: DMatrix<f64>) -> Covariance {
    model.anchored().for_each(|anchor| inverse[(anchor, anchor)] = 0.0);
    let mut spread = DMatrix::zeros(at.len(), at.len());
    let gap_variance = |a, b| gap(&inverse, a, b);
    each_share_of_spread(model, at, gap_variance, |share, scale| match share {
        Share::Observed(gradient) => {
            for &(column, y) in gradient {
                gradient.iter().for_each(|&(row, x)| spread[(row, column)] += scale * x * y);
            }
        }
        Share::Assumed(comparison) => add_outer_product(&mut spread, comparison, scale),
    });
    spread.fill_upper_triangle_with_lower_triangle();
    Covariance::Full { half: spread * &inverse, inverse }
}

fn sampled_sandwich(model: &Model, at: &DVector<f64>, information: &SparseSolver) -> Covariance {
    // With `H` in the place of `B`, the sandwich is `H⁻¹`.
    let mut sums = SignedSums::new(at.len());
    model.each_comparison(|comparison, count| {
        sums.add(comparison.terms(), count * comparison.derivatives(at).1);
    });
    let inverse = sums.solve(model, information);

    let mut sums = SignedSums::new(at.len());
    let gap_variance = |a, b| inverse.gap_variance(a, b);
    each_share_of_spread(model, at, gap_variance, |share, scale| match share {
        Share::Observed(gradient) => sums.add(gradient.iter().copied(), scale),
        Share::Assumed(comparison) => sums.add(comparison.terms(), scale),
    });
    Covariance::Sampled { sandwich: sums.solve(model, information), inverse }
}

/// A vector whose outer product with itself is part of `B`.
enum Share<'a> {
    /// An observation's gradient, as parameters and their values.
    Observed(&'a [(usize, f64)]),
    /// The fit bends towards each observation by its leverage, which hides that part of its spread:
    /// all of it, for the only one that links two engines. The model's own variance stands in for it.
    Assumed(&'a Comparison),
}

/// Visits the shares of `B`, each with its scale. `gap_variance` is the model's variance for the
/// difference of two strengths.
fn each_share_of_spread(
    model: &Model,
    at: &DVector<f64>,
    gap_variance: impl Fn(usize, usize) -> f64,
    mut visit: impl FnMut(Share, f64),
) {
    let mut gradient = SparseSum::new(at.len());
    for jobs in model.jobs_by_cluster() {
        // A `Job` outside a cluster stands for `count` observations of one job each.
        let is_cluster = jobs[0].cluster.is_some();
        let observations = if is_cluster { 1.0 } else { jobs[0].count };
        let copies = |job: &Job| if is_cluster { job.count } else { 1.0 };

        let mut total_leverage = 0.0;
        for job in jobs {
            model.each_comparison_of(job, |comparison| {
                let (slope, curvature) = comparison.derivatives(at);
                comparison
                    .terms()
                    .for_each(|(i, sign)| gradient.add(i, copies(job) * sign * slope));
                let [a, b] = comparison.strengths;
                if a != b {
                    total_leverage += copies(job) * curvature * gap_variance(a, b);
                }
            });
        }

        let engines = gradient.entries.iter().filter(|&&(i, _)| i < model.strengths()).count();
        let gaps = engines.saturating_sub(1).max(1);
        let leverage = (total_leverage / gaps as f64).min(1.0);
        let allowance = if is_cluster { few_clusters_allowance(leverage) } else { 1.0 };
        visit(Share::Observed(&gradient.entries), observations * allowance);

        // The sum of n copies varies n times as much as the sum of n independent jobs.
        let size: f64 = jobs.iter().map(copies).sum();
        for job in jobs {
            model.each_comparison_of(job, |comparison| {
                // Copies make the fit surer of a perfect score, which the least variance must follow.
                let least = comparison.weight * MIN_SCORE_VARIANCE * model.prior_draws / size;
                let variance = comparison.derivatives(at).1.max(least);
                visit(Share::Assumed(comparison), job.count * size * leverage * variance);
            });
        }
        gradient.clear();
    }
}

/// A long vector of which few entries are used at a time.
struct SparseSum {
    entries: Vec<(usize, f64)>,
    slots: Vec<Option<usize>>,
}

impl SparseSum {
    fn new(length: usize) -> Self {
        Self { entries: Vec::new(), slots: vec![None; length] }
    }

    fn add(&mut self, index: usize, value: f64) {
        let slot = *self.slots[index].get_or_insert_with(|| {
            self.entries.push((index, 0.0));
            self.entries.len() - 1
        });
        self.entries[slot].1 += value;
    }

    fn clear(&mut self) {
        self.entries.drain(..).for_each(|(index, _)| self.slots[index] = None);
    }
}
