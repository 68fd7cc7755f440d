//! Fitting a game's clocks to a machine's speed.

use std::time::Duration;

/// A factor on a game's clocks, from ¼ to 16. The factor is stored in thousandths, so that a worker
/// and the arbiter get the same times from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeScale(u32);

impl TimeScale {
    const LEAST: f64 = 0.25;
    const MOST: f64 = 16.0;

    /// Returns `None` if the factor is out of range.
    pub fn new(factor: f64) -> Option<Self> {
        (Self::LEAST..=Self::MOST).contains(&factor).then(|| Self((factor * 1e3).round() as u32))
    }

    /// Returns the scale at which a machine of this speed searches as much as the reference machine.
    pub fn for_speed(speed: f64) -> Self {
        Self::new(speed.recip().clamp(Self::LEAST, Self::MOST)).unwrap_or(Self(1_000))
    }

    /// Returns the factor, which is above 1 on a slow machine.
    pub fn factor(self) -> f64 {
        f64::from(self.0) / 1e3
    }

    /// Scales a time, rounding up to milliseconds so that no time becomes zero.
    pub(crate) fn apply(self, time: Duration) -> Duration {
        Duration::from_millis((time.as_millis() as u64 * u64::from(self.0)).div_ceil(1_000))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TimeControl;

    #[test]
    fn a_slow_machine_gets_more_time_within_bounds() {
        let factors =
            [0.5, 3.0, 100.0, 0.0, f64::NAN].map(|speed| TimeScale::for_speed(speed).factor());
        assert_eq!(factors, [2.0, 0.333, 0.25, 16.0, 1.0]);
        assert_eq!([0.2, 17.0, f64::NAN].map(TimeScale::new), [None; 3]);
    }

    #[test]
    fn every_time_is_scaled_and_no_count() {
        let scaled = |text: &str| {
            text.parse::<TimeControl>().unwrap().scaled(TimeScale::for_speed(4.0)).to_string()
        };
        assert_eq!(scaled("40/60+1,20+0.001 depth=8"), "40/15+0.25,5+0.001 depth=8");
        assert_eq!(scaled("movetime=0.1 nodes=40"), "movetime=0.025 nodes=40");
    }
}
