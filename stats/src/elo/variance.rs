//! The covariance of the fitted parameters.
//!
//! This is the sandwich estimator `H⁻¹ B H⁻¹`, where `H` is the information matrix and `B` sums the
//! outer products of the observations' gradients. An observation is a whole job, so that an
//! opening's bias cancels, or a whole cluster of jobs that repeat each other's games.

use nalgebra::{DMatrix, DVector};

use super::cholesky::product;
use super::information::{Information, add_outer_product};
use super::model::{Comparison, JobResult, RatingModel, by_cluster};
use super::samples::{Samples, SignedSums};
use super::sparse::SparseSolver;
use crate::repeats::few_clusters_factor;

/// The least variance assumed of a game's score, for each draw of the prior: ordinarily one upset
/// in a hundred. Without it, a perfect score would seem to have no error.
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
    pub fn new(model: &RatingModel, at: &DVector<f64>) -> Self {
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

    /// Returns the variance of the difference of two parameters of one group.
    pub fn gap_variance(&self, a: usize, b: usize) -> f64 {
        match self {
            Self::Full { inverse, half } => {
                (inverse.column(a) - inverse.column(b)).dot(&(half.column(a) - half.column(b)))
            }
            Self::Sampled { sandwich, .. } => sandwich.gap_variance(a, b),
        }
    }

    /// As [`Self::gap_variance`], but from `H⁻¹` alone, as if games were independent and decisive.
    pub fn modelled_gap(&self, a: usize, b: usize) -> f64 {
        match self {
            Self::Full { inverse, .. } => inverse[(a, a)] + inverse[(b, b)] - 2.0 * inverse[(a, b)],
            Self::Sampled { inverse, .. } => inverse.gap_variance(a, b),
        }
    }
}

fn full_sandwich(model: &RatingModel, at: &DVector<f64>, mut inverse: DMatrix<f64>) -> Covariance {
    model.anchored().for_each(|anchor| inverse[(anchor, anchor)] = 0.0);
    // The diagonal is copied, since its entries lie far apart in memory.
    let diagonal = inverse.diagonal();
    let gap_variance =
        |a: usize, b: usize| diagonal[a] + diagonal[b] - 2.0 * inverse[(a.max(b), a.min(b))];
    let mut spread = model.sum_over_jobs(|jobs| {
        let mut spread = DMatrix::zeros(at.len(), at.len());
        each_outer_product(model, jobs, at, gap_variance, |share, scale| match share {
            OuterProduct::Observed(gradient) => {
                for (done, &(i, x)) in gradient.iter().enumerate() {
                    for &(j, y) in &gradient[..=done] {
                        spread[(i.max(j), i.min(j))] += scale * x * y;
                    }
                }
            }
            OuterProduct::Assumed(comparison) => add_outer_product(&mut spread, comparison, scale),
        });
        spread
    });
    spread.fill_upper_triangle_with_lower_triangle();
    Covariance::Full { half: product(&spread, &inverse), inverse }
}

fn sampled_sandwich(model: &RatingModel, at: &DVector<f64>, solver: &SparseSolver) -> Covariance {
    // With `H` in the place of `B`, the sandwich is `H⁻¹`.
    let mut sums = SignedSums::new(at.len());
    model.each_comparison(|comparison, count| {
        sums.add(comparison.terms(), count * comparison.derivatives(at).1);
    });
    let inverse = sums.solve(model, solver);

    let mut sums = SignedSums::new(at.len());
    let gap_variance = |a, b| inverse.gap_variance(a, b);
    each_outer_product(model, &model.jobs, at, gap_variance, |share, scale| match share {
        OuterProduct::Observed(gradient) => sums.add(gradient.iter().copied(), scale),
        OuterProduct::Assumed(comparison) => sums.add(comparison.terms(), scale),
    });
    Covariance::Sampled { sandwich: sums.solve(model, solver), inverse }
}

/// A vector whose outer product with itself is part of `B`.
enum OuterProduct<'a> {
    /// An observation's gradient, as parameters and their values.
    Observed(&'a [(usize, f64)]),
    /// The fit moves towards each observation by its leverage, which hides that share of its
    /// residual. The model's variance for this comparison replaces the hidden share.
    Assumed(&'a Comparison),
}

/// Visits the outer products that these jobs add to `B`, each with its scale. `gap_variance` returns the
/// model's variance for the difference of two strengths.
fn each_outer_product(
    model: &RatingModel,
    jobs: &[JobResult],
    at: &DVector<f64>,
    gap_variance: impl Fn(usize, usize) -> f64,
    mut visit: impl FnMut(OuterProduct, f64),
) {
    let (mut gradient, mut curvatures) = (SparseSum::new(at.len()), Vec::new());
    for jobs in by_cluster(jobs) {
        // A `JobResult` outside a cluster stands for `count` observations of one job each.
        let is_cluster = jobs[0].cluster.is_some();
        let observations = if is_cluster { 1.0 } else { jobs[0].count };
        let copies = |job: &JobResult| if is_cluster { job.count } else { 1.0 };

        let mut total_leverage = 0.0;
        for job in jobs {
            model.each_comparison_of(job, |comparison| {
                let (slope, curvature) = comparison.derivatives(at);
                curvatures.push(curvature);
                let slope_of = |sign: f64| copies(job) * sign * slope;
                comparison.terms().for_each(|(i, sign)| gradient.add(i, slope_of(sign)));
                let [a, b] = comparison.strengths;
                if a != b {
                    total_leverage += copies(job) * curvature * gap_variance(a, b);
                }
            });
        }

        let engines = gradient.entries.iter().filter(|&&(i, _)| i < model.strengths()).count();
        let gaps = engines.saturating_sub(1).max(1);
        let leverage = (total_leverage / gaps as f64).min(1.0);
        let factor = if is_cluster { few_clusters_factor(leverage) } else { 1.0 };
        visit(OuterProduct::Observed(&gradient.entries), observations * factor);

        // The sum of n copies varies n times as much as the sum of n independent jobs.
        let size: f64 = jobs.iter().map(copies).sum();
        let mut curvatures = curvatures.drain(..);
        for job in jobs {
            model.each_comparison_of(job, |comparison| {
                // Copies shrink the error of a perfect score, so divide the floor by their number.
                let least = comparison.weight * MIN_SCORE_VARIANCE * comparison.prior_draws / size;
                let variance = curvatures.next().unwrap_or_default().max(least);
                visit(OuterProduct::Assumed(comparison), job.count * size * leverage * variance);
            });
        }
        gradient.clear();
    }
}

/// Accumulates a long vector of which only a few entries are nonzero.
struct SparseSum {
    entries: Vec<(usize, f64)>,
    slots: Vec<Option<usize>>,
}

impl SparseSum {
    fn new(length: usize) -> Self {
        Self { entries: Vec::new(), slots: vec![None; length] }
    }

    #[inline]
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
