//! The games that an SPRT takes and the mistakes that it makes, in simulation, beside Fishtest's rule.
//!
//! Every rule sees the same pairs. `scripts/bench sprt` runs it.

use std::process::ExitCode;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_stats::{EloEstimate, EloModel, Overshoot, Sample, Sprt, SprtVerdict};

const RUNS: u32 = 4_000;
const ERROR_RATE: f64 = 0.05;
/// Each result of a pair between equals, in thousandths.
const EVEN: [f64; 5] = [30.0, 240.0, 460.0, 240.0, 30.0];

/// The bounds as Fishtest's documentation gives them, when it is updated after every pair.
#[derive(Default)]
struct Fishtest {
    /// The steps from record to record, downwards and upwards.
    steps: [Vec<f64>; 2],
    records: [f64; 2],
    allowances: [f64; 2],
}

impl Fishtest {
    fn verdict(&mut self, llr: f64, [lower, upper]: [f64; 2]) -> Option<SprtVerdict> {
        for (side, distance) in [-llr, llr].into_iter().enumerate() {
            if distance > self.records[side] {
                self.steps[side].push(distance - self.records[side]);
                let squares: f64 = self.steps[side].iter().map(|step| step * step).sum();
                (self.records[side], self.allowances[side]) = (distance, squares / distance / 2.0);
            }
        }
        let rejects = (llr < lower + self.allowances[0]).then_some(SprtVerdict::H0);
        rejects.or((llr > upper - self.allowances[1]).then_some(SprtVerdict::H1))
    }
}

/// Returns the chances of a pair's results for a lead of this many normalized Elo.
fn chances(elo: f64) -> [f64; 5] {
    let tilted = |tilt: f64| std::array::from_fn(|cell| EVEN[cell] * (tilt * cell as f64).exp());
    let (mut low, mut high) = (0.0, 2.0);
    for _ in 0..40 {
        let middle = f64::midpoint(low, high);
        let counts = tilted(middle).map(|chance: f64| (chance * 1e6) as u64);
        let is_below = EloEstimate::of(Sample::Pairs(counts)).normalized_elo < elo;
        *(if is_below { &mut low } else { &mut high }) = middle;
    }
    tilted(low)
}

/// Returns the games and the verdict under fixed bounds, Fishtest's rule and Rookery's.
fn play(test: Sprt, chances: [f64; 5], rng: &mut ChaCha8Rng) -> [(u64, SprtVerdict); 3] {
    let (mut pairs, mut ends) = ([0; 5], [None; 3]);
    let (mut fishtest, mut overshoot) = (Fishtest::default(), Overshoot::default());
    loop {
        let mut luck = rng.random::<f64>() * chances.iter().sum::<f64>();
        let cell = chances.iter().position(|chance| {
            luck -= chance;
            luck < 0.0
        });
        pairs[cell.unwrap_or(4)] += 1;
        let (games, llr) = (2 * pairs.iter().sum::<u64>(), test.llr(Sample::Pairs(pairs)));
        overshoot.observe(llr);
        let theirs = fishtest.verdict(llr, test.bounds());
        let verdicts = [test.verdict(llr), theirs, test.allowing_for(&overshoot).verdict(llr)];
        for (end, verdict) in ends.iter_mut().zip(verdicts) {
            *end = end.or(verdict.map(|verdict| (games, verdict)));
        }
        if let [Some(fixed), Some(theirs), Some(ours)] = ends {
            return [fixed, theirs, ours];
        }
    }
}

fn main() -> ExitCode {
    let (mut rng, mut holds) = (ChaCha8Rng::seed_from_u64(1), true);
    // Two standard errors of the simulation.
    let most_mistakes =
        ERROR_RATE + 2.0 * (ERROR_RATE * (1.0 - ERROR_RATE) / f64::from(RUNS)).sqrt();
    println!("Bounds   True lead   Mean games and mistakes: fixed bounds, Fishtest, Rookery");
    for elo1 in [20.0, 50.0] {
        let Ok(test) = Sprt::new(EloModel::Normalized, 0.0, elo1, ERROR_RATE, ERROR_RATE) else {
            return ExitCode::FAILURE;
        };
        for (elo, wrong) in [(0.0, SprtVerdict::H1), (elo1, SprtVerdict::H0)] {
            let (chances, mut sums) = (chances(elo), [(0, 0); 3]);
            for _ in 0..RUNS {
                for (sum, (games, verdict)) in sums.iter_mut().zip(play(test, chances, &mut rng)) {
                    *sum = (sum.0 + games, sum.1 + u64::from(verdict == wrong));
                }
            }
            let means = sums
                .map(|(games, mistakes)| [games, mistakes].map(|it| it as f64 / f64::from(RUNS)));
            let cells =
                means.map(|[games, mistakes]| format!("{games:>9.1} {:.1}%", 100.0 * mistakes));
            println!("[0, {elo1}] {elo:>10}   {}", cells.concat());
            holds &= means[2][0] <= means[1][0] && means[2][1] <= most_mistakes;
        }
    }
    if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
