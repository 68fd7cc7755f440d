use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_stats::{EloEstimate, EloModel, Sample, Sprt, SprtVerdict};
use serde_json::Value;

fn sprt(model: EloModel, elo0: f64, elo1: f64) -> Sprt {
    Sprt::new(model, elo0, elo1, 0.05, 0.05).expect("a valid test")
}

#[test]
fn pentanomial_ratios_are_those_of_fishtest() {
    let lines: Vec<_> = include_str!("../vectors/sprt.jsonl").lines().collect();
    assert_eq!(lines.len(), 18);
    for line in lines {
        let case: Value = serde_json::from_str(line).unwrap();
        let number = |key: &str| case[key].as_f64().unwrap();
        let model =
            if case["model"] == "logistic" { EloModel::Logistic } else { EloModel::Normalized };
        let pairs = Sample::Pairs(serde_json::from_value(case["pairs"].clone()).unwrap());
        let llr = sprt(model, number("elo0"), number("elo1")).llr(pairs);
        assert!((llr - number("llr")).abs() < 2e-5, "{llr} for {line}");
    }
}

#[test]
fn a_verdict_needs_a_ratio_of_nineteen_at_five_percent() {
    let test = sprt(EloModel::Logistic, 0.0, 5.0);
    let verdicts = [-2.95, -2.94, 2.94, 2.95].map(|llr| test.verdict(llr));
    assert_eq!(verdicts, [Some(SprtVerdict::H0), None, None, Some(SprtVerdict::H1)]);
}

#[test]
fn hypotheses_out_of_order_and_impossible_chances_are_refused() {
    for [elo0, elo1, alpha, beta] in [
        [5.0, 5.0, 0.05, 0.05],
        [f64::NAN, 5.0, 0.05, 0.05],
        [0.0, 1e9, 0.05, 0.05],
        [0.0, 5.0, 0.0, 0.05],
        [0.0, 5.0, 0.5, 0.5],
    ] {
        assert!(Sprt::new(EloModel::Normalized, elo0, elo1, alpha, beta).is_err());
    }
}

#[test]
fn three_wins_in_four_are_191_elo() {
    // 400 log 3, and 0.25 / √0.1875 × 800 / ln 10.
    let estimate = EloEstimate::of(Sample::Games([25, 0, 75]));
    assert_eq!(format!("{:.2} {:.2}", estimate.elo, estimate.normalized_elo), "190.85 200.59");
}

#[test]
fn every_number_is_finite_for_empty_and_one_sided_samples() {
    for cells in 0..32u64 {
        for size in [1, 1_000_000] {
            let pairs: [u64; 5] = std::array::from_fn(|cell| (cells >> cell & 1) * size);
            for sample in [Sample::Pairs(pairs), Sample::Games([pairs[0], pairs[1], pairs[2]])] {
                let text = format!("{:?}", EloEstimate::of(sample));
                assert!(!text.contains("NaN") && !text.contains("inf"), "{sample:?}: {text}");
                for model in [EloModel::Normalized, EloModel::Logistic, EloModel::Bayesian] {
                    for (elo0, elo1) in [(0.0, 2.0), (-1_000.0, 1_000.0), (0.0, 400.0)] {
                        let llr = sprt(model, elo0, elo1).llr(sample);
                        assert!(llr.is_finite(), "{sample:?} {model:?} {elo1}");
                    }
                }
            }
        }
    }
}

/// Returns how many of 1,000 tests reach `wrong`, given each pair result's chance in 1,000.
fn mistakes(test: Sprt, chances: [u32; 5], wrong: SprtVerdict) -> usize {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let cells: Vec<_> = (0..5).flat_map(|cell| vec![cell; chances[cell] as usize]).collect();
    let mut play = || {
        let (mut pairs, mut overshoot) = ([0; 5], rookery_stats::Overshoot::default());
        loop {
            pairs[cells[rng.random_range(0..1_000)]] += 1;
            let llr = test.llr(Sample::Pairs(pairs));
            overshoot.observe(llr);
            if let Some(verdict) = test.allowing_for(&overshoot).verdict(llr) {
                return verdict;
            }
        }
    };
    (0..1_000).filter(|_| play() == wrong).count()
}

#[test]
fn in_simulation_the_test_keeps_its_alpha_and_beta() {
    // The second has a mean of 0.58 and a variance of 0.0536: 56.07 Elo, or 84.89 normalized.
    let (even, ahead) = ([50, 250, 400, 250, 50], [20, 170, 380, 330, 100]);
    for (model, elo1) in [(EloModel::Logistic, 56.07), (EloModel::Normalized, 84.89)] {
        let test = Sprt::new(model, 0.0, elo1, 0.05, 0.1).unwrap();
        let found = (mistakes(test, even, SprtVerdict::H1), mistakes(test, ahead, SprtVerdict::H0));
        // Two standard errors are allowed above, and more below.
        let kept = (25..=64).contains(&found.0) && (50..=119).contains(&found.1);
        assert!(kept, "{model:?}: {found:?}");
    }
}

#[test]
fn a_clean_sweep_has_the_wide_interval_of_its_few_games() {
    let two_wins = EloEstimate::of(Sample::Pairs([0, 0, 0, 0, 1]));
    assert!(two_wins.elo < two_wins.elo_error && two_wins.superiority < 0.95, "{two_wins:?}");
    // Wilson's lower bound for 54 of 54 is 54 / (54 + 1.96²), or 459 Elo.
    let sweep = EloEstimate::of(Sample::Games([0, 0, 54]));
    assert!((sweep.elo - sweep.elo_error - 459.0).abs() < 2.0, "{sweep:?}");
}

#[test]
fn each_bound_moves_by_half_the_size_biased_mean_of_its_own_record_steps() {
    let mut overshoot = rookery_stats::Overshoot::default();
    [0.2, 0.1, 0.8, -0.1, 0.5].into_iter().for_each(|llr| overshoot.observe(llr));
    let [lower, upper] = sprt(EloModel::Normalized, 0.0, 5.0).allowing_for(&overshoot).bounds();
    // The highs rose by 0.2 and 0.6, and the low fell by 0.1.
    assert!(
        (19_f64.ln() - upper - 0.25).abs() < 1e-12 && (19_f64.ln() + lower - 0.05).abs() < 1e-12
    );
}
