//! How far a log-likelihood ratio (LLR) is expected to pass a bound before a test sees it there.
//!
//! Wald's bounds assume that the LLR stops exactly on them. It moves in steps, so it overshoots, and the
//! test is stricter and longer than was asked. Far from the start, the mean overshoot is `E[h²] / 2E[h]`,
//! where `h` is the step from one extreme of the LLR to the next (Siegmund, Sequential Analysis, 8.33).

/// The steps by which an LLR has set new lows and new highs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Overshoot {
    pub lows: Extremes,
    pub highs: Extremes,
}

/// The new extremes in one direction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extremes {
    /// How far the LLR has been from 0, which is the sum of the steps.
    pub furthest: f64,
    pub sum_of_squares: f64,
}

impl Overshoot {
    /// Takes the LLR after each observation.
    pub fn observe(&mut self, llr: f64) {
        self.lows.observe(-llr);
        self.highs.observe(llr);
    }
}

impl Extremes {
    fn observe(&mut self, distance: f64) {
        if distance > self.furthest {
            self.sum_of_squares += (distance - self.furthest).powi(2);
            self.furthest = distance;
        }
    }

    pub(super) fn mean_overshoot(&self) -> f64 {
        if self.furthest > 0.0 { self.sum_of_squares / self.furthest / 2.0 } else { 0.0 }
    }
}
