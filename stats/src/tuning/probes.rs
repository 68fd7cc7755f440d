//! Choosing a parameter's best value and its next probes, from the curves that fit its games.

use super::curve::{Curve, expected_score};

/// Each candidate for a probe is this much nearer to the best value than the one before.
const NARROWING: f32 = 0.7;
const CANDIDATES_EACH_SIDE: usize = 7;
/// Further than this share of the range from the best value, a real engine is too unlike any curve.
const MAX_DISTANCE: f32 = 0.36;

/// The loss functions of a sample of curves.
pub(super) struct Losses<F>(Vec<F>);

pub(super) fn losses<'a>(curves: impl Iterator<Item = &'a Curve>) -> Losses<impl Fn(f32) -> f32> {
    Losses(curves.map(Curve::loss).collect())
}

impl<F: Fn(f32) -> f32> Losses<F> {
    fn at(&self, position: f32) -> Vec<f32> {
        self.0.iter().map(|loss| loss(position)).collect()
    }

    fn mean_at(&self, position: f32) -> f32 {
        self.0.iter().map(|loss| loss(position)).sum::<f32>() / self.0.len() as f32
    }

    /// The loss that nine curves in ten exceed at one of these positions.
    pub fn sure_loss(&self, [low, high]: [f32; 2]) -> f32 {
        quantile(self.0.iter().map(|loss| loss(low).max(loss(high))).collect(), 0.1)
    }

    /// Returns the position with the least expected loss. The loss is convex, so a ternary search finds it.
    pub fn best(&self, [mut low, mut high]: [f32; 2]) -> f32 {
        for _ in 0..36 {
            let third = (high - low) / 3.0;
            if self.mean_at(low + third) < self.mean_at(high - third) {
                high -= third
            } else {
                low += third
            }
        }
        low.midpoint(high)
    }

    /// Returns positions from `best` towards `limit` that probably lose at most `max_loss` Elo more than `best`.
    pub fn candidates(&self, best: f32, limit: f32, max_loss: f32) -> impl Iterator<Item = f32> {
        let ceiling = self.mean_at(best) + max_loss;
        let distances = std::iter::successors(
            Some((limit - best).clamp(-MAX_DISTANCE, MAX_DISTANCE)),
            |distance| Some(distance * NARROWING),
        )
        .take(64);
        let harmless = distances
            .map(move |distance| best + distance)
            .skip_while(move |&it| quantile(self.at(it), 0.5) > ceiling);
        harmless.take(CANDIDATES_EACH_SIDE)
    }

    /// Returns the two candidates whose comparison tells most about which way to move from `best`, if its
    /// mean score will have this variance. Where the sides may differ in steepness, a wide comparison
    /// tells little, since that difference would decide it.
    pub fn most_telling(&self, best: f32, candidates: &[f32], variance: f32) -> [usize; 2] {
        let count = self.0.len() as f32;
        let nearest = candidates
            .iter()
            .map(|it| (it - best).abs())
            .filter(|&it| it > 0.0)
            .fold(1.0, f32::min);
        let slopes =
            Vec::from_iter(self.0.iter().map(|loss| loss(best - nearest) - loss(best + nearest)));
        let mean_slope = slopes.iter().sum::<f32>() / count;
        let losses = Vec::from_iter(candidates.iter().map(|&position| self.at(position)));
        let information = |&[low, high]: &[usize; 2]| {
            let (mut sum, mut squares, mut products) = (0.0, 0.0, 0.0);
            for ((low, high), slope) in losses[low].iter().zip(&losses[high]).zip(&slopes) {
                let score = expected_score(low - high);
                sum += score;
                squares += score * score;
                products += score * (slope - mean_slope);
            }
            products * products / (squares / count - (sum / count).powi(2) + variance)
        };
        let pairs = (0..candidates.len()).flat_map(|high| (0..high).map(move |low| [low, high]));
        let rated = pairs.map(|pair| (information(&pair), pair));
        rated.max_by(|a, b| a.0.total_cmp(&b.0)).map_or([0, 0], |(_, pair)| pair)
    }
}

fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    let index = (share * values.len() as f32) as usize;
    *values.select_nth_unstable_by(index, f32::total_cmp).1
}
