//! `rookery sprt`.

use crate::support::{Folder, Reply};

fn sprt(flags: &str) -> Reply {
    Folder::new().run(&[vec!["sprt"], flags.split(' ').collect()].concat())
}

#[test]
fn the_ratio_and_verdict_follow_the_model_and_the_chances() {
    let test = "--pairs 412,15020,33871,15388,440 --elo0=0 --elo1=2";
    let undecided =
        "Undecided: the candidate has neither passed nor failed. LLR 2.63 (bounds ±2.94).\n";
    assert!(sprt(test).ok().stdout.starts_with(undecided));
    assert!(sprt(&format!("{test} --model logistic")).ok().stdout.contains("LLR 1.09"));
    let bold = sprt(&format!("{test} --alpha 0.1 --beta 0.2 --json")).ok().json();
    let figures =
        ["llr", "lower", "upper"].map(|key| format!("{:.3}", bold[key].as_f64().unwrap()));
    assert_eq!(figures, ["2.632", "-1.504", "2.079"]);
    assert_eq!(bold["verdict"], "H1");
}

#[test]
fn hypotheses_may_be_negative() {
    let reply =
        sprt("--pairs 440,15388,33871,15020,412 --elo0 -2 --elo1=-0 --alpha 0.1 --beta 0.1");
    assert!(
        reply.ok().stdout.starts_with("Failed: the candidate is not strong enough (H0). LLR -2.63")
    );
}

#[test]
fn bad_counts_and_hypotheses_are_refused() {
    sprt("--pairs 1,2,3 --elo0 0 --elo1 2").fails(2, &["five counts"]);
    sprt("--pairs -1,2,3,4,5 --elo0 0 --elo1 2").fails(2, &["five counts"]);
    sprt("--pairs 0,0,0,0,18446744073709551615 --elo0 0 --elo1 2").fails(2, &["1,000,000,000"]);
    sprt("--pairs 1,2,3,4,5 --elo0 2 --elo1 nan").fails(2, &["elo0 must be below elo1"]);
}
