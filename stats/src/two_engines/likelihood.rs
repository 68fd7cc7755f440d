//! Maximum-likelihood distributions of results, under the constraint of an SPRT hypothesis.

use super::Distribution;

const MAX_REFINEMENTS: usize = 100;
const TOLERANCE: f64 = 1e-9;
/// Enough halvings to use every bit of an `f64`.
const BISECTIONS: usize = 56;

/// Returns the likeliest distribution with this mean, which lies strictly between 0 and 1.
pub fn with_mean(observed: &Distribution, mean: f64) -> Distribution {
    let excess: Vec<_> = observed.scores().map(|score| score - mean).collect();
    constrain(observed, &excess).unwrap_or_else(|| observed.clone())
}

/// Returns the likeliest distribution whose mean exceeds ½ by `lead` standard deviations.
///
/// The constraint is not linear, so each iteration uses its tangent at the previous guess.
pub fn with_lead(observed: &Distribution, lead: f64) -> Distribution {
    let cells = observed.0.len();
    let mut guess = Distribution(vec![1.0 / cells as f64; cells]);
    for _ in 0..MAX_REFINEMENTS {
        let (mean, variance) = guess.mean_and_variance();
        let deviation = |score: f64| (variance + (score - mean).powi(2)) / (2.0 * variance.sqrt());
        let excess: Vec<_> =
            observed.scores().map(|score| score - 0.5 - lead * deviation(score)).collect();
        let Some(next) = constrain(observed, &excess) else {
            // The guess is too far from so great a lead, so move it halfway to the extreme result.
            guess.0.iter_mut().for_each(|chance| *chance /= 2.0);
            guess.0[if lead > 0.0 { cells - 1 } else { 0 }] += 0.5;
            continue;
        };
        let converged = next.0.iter().zip(&guess.0).all(|(new, old)| (new - old).abs() < TOLERANCE);
        guess = next;
        if converged {
            break;
        }
    }
    guess
}

/// Returns the likeliest distribution under which `excess` has a mean of zero, if there is one.
fn constrain(observed: &Distribution, excess: &[f64]) -> Option<Distribution> {
    let least = excess.iter().copied().reduce(f64::min).filter(|&least| least < 0.0)?;
    let most = excess.iter().copied().reduce(f64::max).filter(|&most| most > 0.0)?;
    let tilted = |multiplier: f64| {
        let cells = observed.0.iter().zip(excess);
        cells.map(move |(chance, excess)| chance / (1.0 + multiplier * excess))
    };
    // Between these two Lagrange multipliers, the mean falls from +∞ to −∞.
    let (mut low, mut high) = (-1.0 / most, -1.0 / least);
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        let mean: f64 = tilted(middle).zip(excess).map(|(chance, excess)| chance * excess).sum();
        *(if mean > 0.0 { &mut low } else { &mut high }) = middle;
    }
    Some(Distribution(tilted(low.midpoint(high)).collect()))
}
