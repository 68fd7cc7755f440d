//! Comparing two programs' speeds, from runs that took turns on the same machines.

/// The two-sided 95% points of Student's t, for 1 to 10 degrees of freedom.
const T_95: [f64; 10] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

/// How much faster the first program is: 0.05 for 5%.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpeedChange {
    pub change: f64,
    /// Half the width of the 95% interval.
    pub error: f64,
}

impl SpeedChange {
    /// Takes pairs of speeds. Returns `None` unless at least two pairs have both speeds above 0.
    pub fn of(pairs: impl IntoIterator<Item = [f64; 2]>) -> Option<Self> {
        let ratios = pairs.into_iter().map(|[first, second]| (first / second).ln());
        let logs = Vec::from_iter(ratios.filter(|log| log.is_finite()));
        let (count, freedom) = (logs.len() as f64, logs.len().checked_sub(1).filter(|&it| it > 0)?);
        let mean = logs.iter().sum::<f64>() / count;
        let variance = logs.iter().map(|log| (log - mean).powi(2)).sum::<f64>() / freedom as f64;
        // Past the table, this is within 0.3% of the true point.
        let t = T_95.get(freedom - 1).copied().unwrap_or(1.96 + 2.6 / freedom as f64);
        let half_width = t * (variance / count).sqrt();
        Some(Self { change: mean.exp() - 1.0, error: mean.exp() * half_width.sinh() })
    }
}

#[test]
fn a_slow_machine_does_not_widen_the_interval() {
    let steady = SpeedChange::of([[110.0, 100.0], [11.0, 10.0]]).unwrap();
    assert!((steady.change - 0.1).abs() < 1e-9 && steady.error < 1e-9);
    // The logarithms are 0 and ±0.1, so the half width is 4.303 × 0.1 / √3 = 0.2484.
    let noisy = SpeedChange::of([-0.1_f64, 0.0, 0.1].map(|log| [log.exp(), 1.0])).unwrap();
    assert!(noisy.change.abs() < 1e-9 && (noisy.error - 0.2510).abs() < 1e-4, "{noisy:?}");
    assert_eq!(SpeedChange::of([[1.0, 1.0], [0.0, 1.0]]), None);
}
