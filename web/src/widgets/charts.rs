//! Small SVG charts. Lengths are percentages, so that a chart stretches but its text does not.

use maud::{Markup, html};

/// The values that an axis spans.
#[derive(Clone, Copy)]
pub struct AxisRange(pub f64, pub f64);

impl AxisRange {
    pub fn around(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = values
            .fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let margin = ((high - low) * 0.06).max(1e-6);
        Self(low - margin, high + margin)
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

/// Draws a line through `points` of x, y and y's error, with labelled horizontal `levels`.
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
                svg viewBox="0 0 100 100" preserveAspectRatio="none" {
                    polygon.band points=(band) {}
                    polyline.line points=(points.iter().map(corner(0.0)).collect::<String>()) {}
                }
                @for (level, name) in levels {
                    line.mark x1="0" x2="100%" y1=(height(*level)) y2=(height(*level)) {}
                    text x="0" y=(height(*level)) dy="-4" { (name) }
                }
                @if let Some([x, y, _]) = points.last() { circle cx=(xs.across(*x)) cy=(height(*y)) r="4" {} }
            }
            figcaption { span { (first) } span { (last) } }
        }
    }
}
