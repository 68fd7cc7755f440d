//! How uncertain the strengths are.
//!
//! It is the sandwich `H⁻¹ B H⁻¹`, where `H` is the information and `B` the spread of whole jobs'
//! gradients. What a job's games have in common thus cancels.

use nalgebra::{DMatrix, DVector};

use super::information::{self, Unfactored, add_outer_product};
use super::model::{AnchoredGroup, Comparison, Model};

/// The least variance assumed of a game's score, for each game of the prior: ordinarily one upset
/// in a hundred. It keeps a perfect score, which only the prior bounds, from passing for an exact one.
const MIN_SCORE_VARIANCE: f64 = 0.1;

/// The covariance of the parameters, about their groups' anchors or the means of their blocks.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Covariance {
    /// `H⁻¹` and `B H⁻¹`. Few entries of their product are ever wanted.
    Full { inverse: DMatrix<f64>, half: DMatrix<f64> },
    /// The diagonals of `H⁻¹` and of the sandwich, and the variance that each parameter shares
    /// with its group, from not knowing where the anchors stand in it.
    Diagonal { inverse: Vec<f64>, sandwich: Vec<f64>, shared: Vec<f64> },
}

impl Covariance {
    pub fn new(model: &Model, at: &DVector<f64>) -> Self {
        match information::factor(model, at) {
            Some(factors) => full_sandwich(model, at, factors.inverse()),
            None => diagonal_sandwich(model, at),
        }
    }

    /// For two parameters of one group.
    pub fn of(&self, a: usize, b: usize) -> f64 {
        match self {
            Self::Full { inverse, half } => inverse.column(a).dot(&half.column(b)),
            Self::Diagonal { sandwich, shared, .. } if a == b => sandwich[a] + shared[a],
            Self::Diagonal { shared, .. } => shared[a].min(shared[b]),
        }
    }

    /// The variance of a difference if games had no draws and were all independent.
    pub fn modelled_gap(&self, a: usize, b: usize) -> f64 {
        match self {
            Self::Full { inverse, .. } => gap(inverse, a, b),
            Self::Diagonal { inverse, .. } => inverse[a] + inverse[b],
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

/// Takes each engine's opponents as exactly known, which is close when it has many.
fn diagonal_sandwich(model: &Model, at: &DVector<f64>) -> Covariance {
    let information = Unfactored::new(model, at).diagonal;
    let mut spread = vec![0.0; at.len()];
    let gap_variance = |a: usize, b: usize| information[a].recip() + information[b].recip();
    each_share_of_spread(model, at, gap_variance, |share, scale| match share {
        Share::Observed(gradient) => gradient.iter().for_each(|&(i, x)| spread[i] += scale * x * x),
        Share::Assumed(comparison) => {
            comparison.terms().for_each(|(i, sign)| spread[i] += sign.abs() * scale);
        }
    });
    for block in model.blocks() {
        let off_mean = 1.0 - (block.len() as f64).recip();
        block.iter().for_each(|&i| spread[i] *= (off_mean / information[i]).powi(2));
    }
    let mut inverse: Vec<_> = information.iter().map(|x| x.recip()).collect();
    let mut shared = vec![0.0; at.len()];
    for AnchoredGroup { anchors, free } in model.anchored_groups() {
        let pooled = |values: &[f64]| anchors.iter().map(|&(i, _)| values[i]).sum::<f64>();
        let level_variance = pooled(&spread) / pooled(information.as_slice()).powi(2);
        for &i in free {
            spread[i] /= information[i].powi(2);
            shared[i] = level_variance;
        }
        anchors.iter().for_each(|&(i, _)| (inverse[i], spread[i]) = (0.0, 0.0));
    }
    Covariance::Diagonal { inverse, sandwich: spread, shared }
}

/// A vector whose outer product with itself is part of `B`.
enum Share<'a> {
    /// A job's gradient, as parameters and their values.
    Observed(&'a [(usize, f64)]),
    /// The fit bends towards each job by its leverage, which hides that part of its spread: all of
    /// it, for the only job that links two engines. The model's own variance stands in for it.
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
    for job in model.jobs() {
        let mut total_leverage = 0.0;
        model.each_comparison_of(job, |comparison| {
            let (slope, curvature) = comparison.derivatives(at);
            comparison.terms().for_each(|(i, sign)| gradient.add(i, sign * slope));
            let [a, b] = comparison.strengths;
            if a != b {
                total_leverage += curvature * gap_variance(a, b);
            }
        });
        visit(Share::Observed(&gradient.entries), job.count);

        let engines = gradient.entries.iter().filter(|&&(i, _)| i < model.strengths()).count();
        let gaps = engines.saturating_sub(1).max(1);
        let leverage = (total_leverage / gaps as f64).min(1.0);
        model.each_comparison_of(job, |comparison| {
            let variance = comparison
                .derivatives(at)
                .1
                .max(comparison.weight * MIN_SCORE_VARIANCE * model.prior_draws);
            visit(Share::Assumed(comparison), job.count * leverage * variance);
        });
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
