//! Finding the most likely parameters, by Newton's method.

use nalgebra::DVector;

use super::information::StepSolver;
use super::model::{AnchoredGroup, RatingModel, SEAT_PRECISION};

const MAX_STEPS: usize = 60;
/// After a step this small the information matrix has hardly changed, so it is reused.
const SLIGHT_CHANGE: f64 = 0.05;
/// A step this small leaves an error of under 0.01 Elo.
const TOLERANCE: f64 = 1e-3;
/// A full Newton step that changes no lead by more than this always raises the likelihood.
const SAFE_CHANGE: f64 = 1.5;

/// Returns the fitted parameters, with each block's mean at 0 and each anchor at its strength.
pub(super) fn maximise_likelihood(model: &RatingModel) -> DVector<f64> {
    let mut estimate = first_guess(model);
    let mut slope = gradient(model, &estimate);
    let (mut information, mut change) = (StepSolver::new(model, &estimate, None), 0.0);
    for _ in 0..MAX_STEPS {
        if change > SLIGHT_CHANGE {
            information = StepSolver::new(model, &estimate, Some(&information));
        }
        let mut step = information.solve(model, &slope);
        model.centre(step.as_mut_slice());
        if !step.sum().is_finite() {
            break;
        }
        change = greatest_change(model, &step);
        estimate += &step;
        if change < TOLERANCE {
            break;
        }
        slope = gradient(model, &estimate);
        if change > SAFE_CHANGE && slope.dot(&step) < 0.0 {
            // The step overshot the maximum. Moving a lead by d multiplies its curvature by at most
            // eᵈ, so this fraction of the step is sure to raise the likelihood.
            estimate.axpy(change.ln_1p() / change - 1.0, &step, 1.0);
            slope = gradient(model, &estimate);
        }
    }
    estimate
}

/// Returns the largest change that `step` makes to a lead, or an upper bound if that is safe.
fn greatest_change(model: &RatingModel, step: &DVector<f64>) -> f64 {
    let (strengths, seats) = step.as_slice().split_at(model.strengths());
    let greatest = |moves: &[f64]| moves.iter().fold(0.0, |most: f64, moved| most.max(moved.abs()));
    let bound = 2.0 * (greatest(strengths) + greatest(seats));
    if bound <= SAFE_CHANGE {
        return bound;
    }
    let mut change = 0.0_f64;
    model.each_comparison(|comparison, _| change = change.max(comparison.lead(step).abs()));
    change
}

/// Returns the starting point: 0 for every engine, or the mean of its group's anchors.
fn first_guess(model: &RatingModel) -> DVector<f64> {
    let mut guess = DVector::zeros(model.parameters);
    for AnchoredGroup { anchors, free } in &model.anchored_groups {
        let mean = anchors.iter().map(|(_, strength)| strength).sum::<f64>() / anchors.len() as f64;
        free.iter().for_each(|&i| guess[i] = mean);
        anchors.iter().for_each(|&(i, strength)| guess[i] = strength);
    }
    guess
}

fn gradient(model: &RatingModel, at: &DVector<f64>) -> DVector<f64> {
    let mut gradient = model.sum(
        || DVector::zeros(at.len()),
        |gradient, comparison, count| {
            let slope = count * comparison.derivatives(at).0;
            comparison.terms().for_each(|(i, sign)| gradient[i] += sign * slope);
        },
    );
    (model.strengths()..at.len()).for_each(|seat| gradient[seat] -= SEAT_PRECISION * at[seat]);
    model.anchored().for_each(|anchor| gradient[anchor] = 0.0);
    model.centre(gradient.as_mut_slice());
    gradient
}
