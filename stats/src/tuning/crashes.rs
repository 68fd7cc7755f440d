//! Finding the values of one parameter at which an engine crashes, and keeping away from them.

use serde::{Deserialize, Serialize};

use super::Parameter;

/// How many standard deviations the crashes must lean to one probe before a tune's only parameter is blamed.
const THRESHOLD: f64 = 4.2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crashes {
    /// The engine crashes at this value, which is below all that have played well.
    pub below: Option<f64>,
    /// The engine crashes at this value, which is above all that have played well.
    pub above: Option<f64>,
    /// The lowest and highest values in games without a crash, or else the start.
    safe: [f64; 2],
    /// How often the side that crashed had the lower value, and the higher, since this parameter was last blamed.
    counts: [u32; 2],
}

impl Crashes {
    pub(super) fn new(parameter: &Parameter) -> Self {
        Self { below: None, above: None, safe: [parameter.start; 2], counts: [0; 2] }
    }

    pub(super) fn record_safe(&mut self, value: f64) {
        // A crash may take a rare position, so a good game does not clear a value that is blamed.
        if self.below.is_none_or(|limit| value > limit)
            && self.above.is_none_or(|limit| value < limit)
        {
            self.safe = [self.safe[0].min(value), self.safe[1].max(value)];
        }
    }

    /// Returns true if this parameter is now blamed. The more `parameters` a tune has, the more evidence that takes.
    pub(super) fn record_crash(
        &mut self,
        [crashed, opponent]: [f64; 2],
        parameters: usize,
    ) -> bool {
        if crashed == opponent {
            return false;
        }
        let side = usize::from(crashed > opponent);
        self.counts[side] += 1;
        let [same, other] = [side, 1 - side].map(|side| f64::from(self.counts[side]));
        let threshold = (THRESHOLD.powi(2) + 2.0 * (parameters as f64).ln()).sqrt();
        if same - other < threshold * (same + other).sqrt() {
            return false;
        }
        self.counts = [0; 2];
        if crashed > opponent {
            self.above = Some(self.above.map_or(crashed, |known| known.min(crashed)));
        } else {
            self.below = Some(self.below.map_or(crashed, |known| known.max(crashed)));
        }
        if (self.safe[0]..=self.safe[1]).contains(&crashed) {
            self.safe[side] = opponent.clamp(self.safe[0], self.safe[1]);
        }
        true
    }

    /// Returns the range to probe. It ends halfway between a safe value and one that crashes, so that the
    /// boundary is found by bisection.
    pub(super) fn narrow(&self, parameter: &Parameter) -> Parameter {
        let halfway = |safe: f64, crashing: f64| {
            let distance = (crashing - safe) / 2.0;
            let is_near = distance.abs() < (parameter.max - parameter.min) / 50.0;
            safe + if is_near {
                0.0
            } else if parameter.is_integer {
                distance.trunc()
            } else {
                distance
            }
        };
        Parameter {
            min: self.below.map_or(parameter.min, |crashing| {
                halfway(self.safe[0], crashing).min(self.safe[0])
            }),
            max: self.above.map_or(parameter.max, |crashing| {
                halfway(self.safe[1], crashing).max(self.safe[1])
            }),
            ..*parameter
        }
    }

    /// Moves a value that is on the way to a crashing one back to the last that has played well.
    pub(super) fn nearest_safe(&self, value: f64) -> f64 {
        let value = self.below.map_or(value, |_| value.max(self.safe[0]));
        self.above.map_or(value, |_| value.min(self.safe[1]))
    }
}
