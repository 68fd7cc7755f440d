//! A guess at how an engine's strength depends on one parameter, and how likely each guess is before any game.
//!
//! A position on a curve is the distance from the parameter's start, as a share of its range.

use serde::{Deserialize, Serialize};

/// The Elo lead that gives an expected score of 1, on a scale of -1 to 1, if small leads are extrapolated.
pub(super) const ELO_PER_SCORE: f64 = 800.0 / std::f64::consts::LN_10;

/// A hill with one peak. Each side starts as a parabola, and may bend away from it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Curve {
    pub peak: f32,
    /// The logarithm of the root of the Elo that would be lost a whole range from the peak.
    pub steepness: f32,
    /// How much steeper the high side is than `steepness`, and the low side less steep.
    pub skew: f32,
    /// For the low and the high side: above 0 it falls faster than a parabola, and below 0 it tends to a line.
    pub bends: [f32; 2],
}

impl Curve {
    /// The distance from the peak at which about 64 Elo are lost. An author would have noticed much more.
    pub fn usual_distance(&self) -> f32 {
        8.0 * (-self.steepness).exp()
    }

    /// Returns a function that gives the Elo lost at a position.
    pub fn loss(&self) -> impl Fn(f32) -> f32 + use<> {
        let Self { peak, steepness, skew, bends } = *self;
        let slopes = [(steepness - skew).exp(), (steepness + skew).exp()];
        move |position| {
            let (slope, bend) =
                if position > peak { (slopes[1], bends[1]) } else { (slopes[0], bends[0]) };
            let root = slope * (position - peak).abs();
            root * root * (1.0 + bend.max(0.0) * root) / (1.0 - bend.min(0.0) * root)
        }
    }
}

/// The expected score, from -1 to 1, of a side that is this many Elo ahead.
pub(super) fn expected_score(lead: f32) -> f32 {
    let linear = lead / ELO_PER_SCORE as f32;
    linear / (1.0 + linear * linear).sqrt()
}

/// What is typical of one tune's parameters. It is learned from all of them together.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Prior {
    pub steepness: f32,
    /// The typical distance from a start to its peak.
    pub distance: f32,
    pub skew: f32,
}

impl Prior {
    /// A parameter loses about 55 Elo a whole range from its peak, and starts about a seventh of the range from it.
    pub const USUAL: Self = Self { steepness: 2.0, distance: 0.15, skew: 0.25 };

    /// Returns the logarithm of a curve's density, apart from a constant.
    pub fn log_density(&self, curve: &Curve) -> f32 {
        // Some parameters are unlike the others: they have no effect, or a range that is far too wide.
        let steepness = 0.7 * student(curve.steepness - self.steepness, 0.5)
            + 0.3 * student(curve.steepness - 1.5, 2.0);
        // The steeper a curve, the nearer to its peak the engine's author will have started.
        let distance = self.distance.min(curve.usual_distance());
        let bends: f32 = curve.bends.iter().map(|&bend| student(bend, 0.2)).product();
        (f64::from(steepness * student(curve.peak, distance))
            * f64::from(student(curve.skew, self.skew) * bends))
        .ln() as f32
    }

    /// Returns a prior near this one under which the games of all parameters are likelier. Each of `samples` has
    /// the curves that fit one parameter's games under this prior.
    pub fn improved(self, samples: &[Vec<Curve>]) -> Self {
        let before = Vec::from_iter(
            samples
                .iter()
                .map(|curves| Vec::from_iter(curves.iter().map(|it| self.log_density(it)))),
        );
        let fit = |prior: &Self| {
            let gain = |(curves, before): (&Vec<Curve>, &Vec<f32>)| {
                let ratios = curves
                    .iter()
                    .zip(before)
                    .map(|(curve, before)| (prior.log_density(curve) - before).exp());
                (ratios.sum::<f32>() / before.len() as f32).ln()
            };
            prior.log_plausibility() + samples.iter().zip(&before).map(gain).sum::<f32>()
        };
        let changes: [fn(&mut Self, f32); 3] = [
            |it, by| it.steepness += by,
            |it, by| it.distance *= by.exp(),
            |it, by| it.skew *= by.exp(),
        ];
        let mut best = (fit(&self), self);
        for (change, by) in changes.iter().flat_map(|change| [(change, -0.1), (change, 0.1)]) {
            let mut prior = best.1;
            change(&mut prior, by);
            best = std::cmp::max_by(best, (fit(&prior), prior), |a, b| a.0.total_cmp(&b.0));
        }
        best.1
    }

    /// Returns the logarithm of this prior's own density, apart from a constant.
    fn log_plausibility(&self) -> f32 {
        let usual = Self::USUAL;
        let deviations = [
            self.steepness - usual.steepness,
            (self.distance / usual.distance).ln() / 0.7,
            (self.skew / usual.skew).ln() / 0.7,
        ];
        -0.5 * deviations.iter().map(|it| it * it).sum::<f32>()
    }
}

/// The density of Student's t with three degrees of freedom, apart from a constant factor.
fn student(value: f32, scale: f32) -> f32 {
    (1.0 + (value / scale).powi(2) / 3.0).powi(-2) / scale
}
