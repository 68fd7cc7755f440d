//! The Elo that a tune leaves with no settings, against what customary SPSA leaves, in simulation.

#[path = "../tests/stats/landscapes.rs"]
mod landscapes;

use std::process::ExitCode;
use std::thread;

use landscapes::{Landscape, Shape};
use rookery_stats::tuning::Tuner;

const SEEDS: u64 = 20;
const MOST_RATIO: f64 = 1.0 / 3.0;

/// Each shape with its number of parameters, the Elo by which it starts down, and its games.
const LANDSCAPES: [(Shape, usize, f64, u64); 12] = [
    (Shape::Quadratic, 16, 10.0, 200_000),
    (Shape::SteeperOnOneSide, 16, 10.0, 200_000),
    (Shape::Coupled, 16, 10.0, 200_000),
    (Shape::DeadParameters, 16, 10.0, 200_000),
    (Shape::SmallIntegers, 16, 10.0, 200_000),
    (Shape::Quadratic, 64, 20.0, 200_000),
    (Shape::Wall, 16, 10.0, 200_000),
    (Shape::Plateau, 16, 10.0, 200_000),
    (Shape::WideRanges, 8, 30.0, 40_000),
    (Shape::Cone, 6, 100.0, 10_000),
    (Shape::Quadratic, 6, 100.0, 10_000),
    (Shape::SteeperOnOneSide, 6, 100.0, 100_000),
];

fn mean_loss((shape, count, loss, games): (Shape, usize, f64, u64), is_spsa: bool) -> f64 {
    let left = |seed| {
        let landscape = Landscape::new(shape, count, loss, seed);
        let mut tuner = Tuner::new(
            landscape.parameters.clone(),
            games,
            seed,
            is_spsa.then(|| landscape.customary_spsa()),
        );
        landscape.loss_of(&landscape.tune(&mut tuner, games, seed, |_| false))
    };
    // The tuner's constants were chosen on seeds below 100.
    (100..100 + SEEDS).map(left).sum::<f64>() / SEEDS as f64
}

fn main() -> ExitCode {
    println!(
        "{:<18}{:>11}{:>7}{:>8}{:>8}{:>9}{:>7}",
        "Landscape", "Parameters", "Start", "Games", "SPSA", "Rookery", "Ratio"
    );
    let ratios = LANDSCAPES.map(|landscape @ (shape, count, loss, games)| {
        let [spsa, own] = thread::scope(|scope| {
            let threads =
                [true, false].map(|is_spsa| scope.spawn(move || mean_loss(landscape, is_spsa)));
            threads.map(|thread| thread.join().unwrap_or(f64::NAN))
        });
        println!(
            "{:<18}{count:>11}{loss:>7}{games:>8}{spsa:>8.2}{own:>9.2}{:>7.2}",
            format!("{shape:?}"),
            own / spsa
        );
        own / spsa
    });
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!("geometric mean of the ratios: {mean:.3}");
    if mean <= MOST_RATIO && ratios.iter().all(|&ratio| ratio <= 1.0) {
        return ExitCode::SUCCESS;
    }
    eprintln!("the tuner must leave at most a third of SPSA's loss, and be worse on no landscape");
    ExitCode::FAILURE
}
