//! Small SVG charts. Lengths are percentages, so that a chart stretches but its text does not.

use maud::{Markup, html};

/// The values that an axis spans.
#[derive(Clone, Copy)]
pub struct AxisRange(pub f64, pub f64);

impl AxisRange {
    pub fn around(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = values
            .fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let margin = if high > low { (high - low) * 0.06 } else { 1.0 };
        Self(low - margin, high + margin)
    }

    /// Returns two to six round values within the range, each with its text.
    fn ticks(self) -> Vec<(f64, String)> {
        let rough = (self.1 - self.0) / 5.0;
        let power = 10_f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|digit| digit * power)
            .into_iter()
            .find(|&step| step >= rough)
            .unwrap_or(10.0 * power);
        let decimals = (-step.log10().floor()).max(0.0) as usize;
        let ticks = (0..6).map(|count| ((self.0 / step).ceil() + f64::from(count)) * step + 0.0);
        ticks
            .filter(|&tick| tick <= self.1)
            .map(|tick| (tick, format!("{tick:.decimals$}")))
            .collect()
    }

    fn share(self, value: f64) -> f64 {
        (100.0 * (value - self.0) / (self.1 - self.0)).clamp(0.0, 100.0)
    }

    fn across(self, value: f64) -> String {
        format!("{:.1}%", self.share(value))
    }

    fn down(self, value: f64) -> f64 {
        100.0 - self.share(value)
    }
}

/// Draws a value with its error bar, and a vertical line at the neutral value `mark`.
pub fn interval(span: AxisRange, mark: f64, [low, value, high]: [f64; 3]) -> Markup {
    html! {
        svg.interval role="img" aria-label=(format!("{low:.2} to {high:.2}")) {
            line.mark x1=(span.across(mark)) x2=(span.across(mark)) y1="0" y2="100%" {}
            line.range x1=(span.across(low)) x2=(span.across(high)) y1="50%" y2="50%" {}
            circle cx=(span.across(value)) cy="50%" r="4" {}
        }
    }
}

/// Draws a line through `points` of x, y and y's error, with labelled horizontal `levels`. `label` is the legend, and the
/// last argument labels the ends of the x axis.
pub fn line(
    label: &str,
    points: &[[f64; 3]],
    levels: &[(f64, String)],
    [first, last]: [String; 2],
) -> Markup {
    let xs = AxisRange::around(points.iter().map(|point| point[0]));
    let heights = points.iter().flat_map(|[_, y, error]| [y - error, y + error]);
    let ys = AxisRange::around(heights.chain(levels.iter().map(|level| level.0)));
    let corner = |sign: f64| {
        move |[x, y, error]: &[f64; 3]| {
            format!("{:.2},{:.2} ", xs.share(*x), ys.down(y + sign * error))
        }
    };
    let band: String =
        points.iter().map(corner(1.0)).chain(points.iter().rev().map(corner(-1.0))).collect();
    let height = |y: f64| format!("{:.1}%", ys.down(y));
    html! {
        figure.chart {
            svg role="img" aria-label=(label) {
                @for (tick, name) in ys.ticks() {
                    line.grid x1="0" x2="100%" y1=(height(tick)) y2=(height(tick)) {}
                    text.tick x="-6" y=(height(tick)) dy="4" { (name) }
                }
                line.axis x1="0" x2="0" y1="0" y2="100%" {}
                line.axis x1="0" x2="100%" y1="100%" y2="100%" {}
                text.tick.first x="0" y="100%" dy="16" { (first) }
                text.tick x="100%" y="100%" dy="16" { (last) }
                svg viewBox="0 0 100 100" preserveAspectRatio="none" {
                    polygon.band points=(band) {}
                    polyline.line points=(points.iter().map(corner(0.0)).collect::<String>()) {}
                }
                @for (level, name) in levels {
                    line.mark x1="0" x2="100%" y1=(height(*level)) y2=(height(*level)) {}
                    text.level x="6" y=(height(*level)) dy="-4" { (name) }
                }
                @if let Some([x, y, _]) = points.last() { circle cx=(xs.across(*x)) cy=(height(*y)) r="4" {} }
            }
            figcaption.legend { span.key.tone-0 { (label) } }
        }
    }
}

#[test]
fn ticks_are_round_numbers_within_the_range() {
    let ticks = |low, high| {
        Vec::from_iter(AxisRange(low, high).ticks().into_iter().map(|(_, text)| text)).join(" ")
    };
    assert_eq!(
        [ticks(-3.3, 3.3), ticks(2_810.0, 3_120.0), ticks(-0.11, 0.29)],
        ["-2 0 2", "2900 3000 3100", "-0.1 0.0 0.1 0.2"]
    );
}
