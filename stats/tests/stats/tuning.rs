//! The tuners, on simulated engines.

use rookery_stats::tuning::{Gains, GameOutcome, Parameter, SpsaSchedule, Step, Tuner};

use crate::landscapes::{Landscape, Shape};

fn tune(landscape: &Landscape, games: u64, crashes: impl Fn(&[f64]) -> bool) -> (Tuner, Step) {
    let mut tuner = Tuner::new(landscape.parameters.clone(), games, 1, None);
    let step = landscape.tune(&mut tuner, games, 1, crashes);
    (tuner, step)
}

#[test]
fn with_no_settings_the_tuner_regains_four_fifths_of_the_loss_and_beats_customary_spsa() {
    use Shape::*;
    for shape in
        [Quadratic, SteeperOnOneSide, Coupled, SmallIntegers, Wall, Plateau, Cone, WideRanges]
    {
        let landscape = Landscape::new(shape, 6, 60.0, 1);
        let mut spsa =
            Tuner::new(landscape.parameters.clone(), 10_000, 1, Some(landscape.customary_spsa()));
        let customary = landscape.loss_of(&landscape.tune(&mut spsa, 10_000, 1, |_| false));
        let own = landscape.loss_of(&tune(&landscape, 10_000, |_| false).1);
        assert!(own < 12.0 && own < customary, "{shape:?}: {own} against {customary}");
    }
}

#[test]
fn only_parameters_with_an_effect_settle() {
    let (_, step) = tune(&Landscape::new(Shape::DeadParameters, 8, 40.0, 1), 20_000, |_| false);
    assert_eq!(
        Vec::from_iter(step.probes.iter().map(|it| it.is_settled)),
        [true, false, false, false, true, false, false, false]
    );
}

#[test]
fn the_parameters_that_crash_are_blamed_and_the_others_are_still_tuned() {
    let landscape = Landscape::new(Shape::Quadratic, 6, 60.0, 2);
    let [high, low] =
        [(0, 8.0), (1, -8.0)].map(|(index, away)| landscape.parameters[index].start + away);
    let (tuner, step) = tune(&landscape, 10_000, |values| values[0] > high || values[1] < low);
    let blamed =
        Vec::from_iter(tuner.crashes().iter().map(|it| (it.below.is_some(), it.above.is_some())));
    assert_eq!(blamed, [[(false, true), (true, false)].as_slice(), &[(false, false); 4]].concat());
    assert!(step.probes[0].best <= high && step.probes[1].best >= low && !tuner.has_given_up());
    let untuned = step.probes[..2]
        .iter()
        .map(|it| it.best)
        .chain(landscape.parameters[2..].iter().map(|it| it.start));
    assert!(landscape.loss_of(&step) < landscape.loss(&Vec::from_iter(untuned)) - 5.0, "{step:?}");
}

#[test]
fn the_tuner_gives_up_on_an_engine_that_always_crashes() {
    assert!(tune(&Landscape::new(Shape::Quadratic, 3, 10.0, 1), 4_000, |_| true).0.has_given_up());
}

/// The expected values are worked out with the formulas in each tool's source, for 16,000 games.
#[test]
fn spsa_follows_the_schedules_of_openbench_and_fishtest() {
    let parameter = Parameter { start: 100.0, min: 0.0, max: 200.0, is_integer: true };
    for (schedule, c_end, c, moved) in [
        (SpsaSchedule::OpenBench, 10.0, 20.0909, 0.041913),
        (SpsaSchedule::OpenBench, 0.1, 0.5, 0.000168),
        (SpsaSchedule::Fishtest, 10.0, 24.7863, 0.034152),
    ] {
        let mut tuner = Tuner::new(
            vec![parameter],
            16_000,
            1,
            Some((schedule, vec![Gains { c_end, r_end: 0.002 }])),
        );
        let step = tuner.next_step(0);
        assert!((step.probes[0].high - 100.0 - c).abs() < 1e-3, "{step:?}");
        let first_is_high = step.perturbation(&[parameter], 1, 0).first_is_high[0];
        tuner.record(&step, 0, GameOutcome::Score(if first_is_high { 1 } else { -1 }));
        let best = tuner.next_step(1).probes[0].best;
        assert!((best - 100.0 - moved).abs() < 2e-6, "{schedule:?}: {best}");
    }
}
