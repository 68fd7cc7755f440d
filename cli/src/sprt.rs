//! `rookery sprt`: the LLR and verdict of an SPRT, from pentanomial counts.

use rookery_proto::v1::Verdict;
use rookery_stats::{EloEstimate, EloModel, Sample, Sprt, SprtVerdict};
use rookery_web::wording;
use serde_json::json;

use crate::{Output, Result, bad_input, parsers};

/// Test whether one engine leads another, from the results of pairs of games
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Example:\n  rookery sprt --pairs 412,15020,33871,15388,440 --elo0=0 --elo1=2"
)]
pub struct Arguments {
    /// How many pairs gave the candidate 0, ½, 1, 1½ and 2 points
    #[arg(long, value_name = "A,B,C,D,E", value_parser = parsers::pairs, allow_hyphen_values = true)]
    pairs: [u64; 5],
    /// The candidate's Elo lead under H0, which fails the test
    #[arg(long, value_name = "ELO")]
    elo0: f64,
    /// The candidate's Elo lead under H1, which passes the test
    #[arg(long, value_name = "ELO")]
    elo1: f64,
    /// The chance of accepting H1 when H0 holds
    #[arg(long, value_name = "P", default_value_t = 0.05)]
    alpha: f64,
    /// The chance of accepting H0 when H1 holds
    #[arg(long, value_name = "P", default_value_t = 0.05)]
    beta: f64,
    /// The Elo model of --elo0 and --elo1
    #[arg(long, value_enum, default_value_t = Model::Normalized)]
    model: Model,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Model {
    Normalized,
    Logistic,
}

pub fn run(arguments: &Arguments, out: Output) -> Result<()> {
    let &Arguments { pairs, elo0, elo1, alpha, beta, model } = arguments;
    let model = match model {
        Model::Normalized => EloModel::Normalized,
        Model::Logistic => EloModel::Logistic,
    };
    let test = Sprt::new(model, elo0, elo1, alpha, beta).map_err(bad_input)?;
    let sample = Sample::Pairs(pairs);
    let estimate = (pairs != [0; 5]).then(|| EloEstimate::of(sample));
    let llr = estimate.map_or(0.0, |_| test.llr(sample));
    let [lower, upper] = test.bounds();
    let verdict = match test.verdict(llr) {
        Some(SprtVerdict::H0) => Verdict::H0,
        Some(SprtVerdict::H1) => Verdict::H1,
        None => Verdict::Continue,
    };
    if out.json {
        return out.json(&json!({
            "llr": llr,
            "lower": lower,
            "upper": upper,
            "verdict": verdict.word(),
            "elo": estimate.map(|lead| lead.elo),
            "elo_error": estimate.map(|lead| lead.elo_error),
        }));
    }
    let conclusion = wording::sprt_conclusion(verdict, "the candidate");
    out.text(format_args!("{conclusion} {}.", wording::llr(llr, [lower, upper])))?;
    estimate.map_or(Ok(()), |lead| {
        out.text(format_args!(
            "Elo {:+.2} ±{:.2}, normalized {:+.2} ±{:.2}",
            lead.elo, lead.elo_error, lead.normalized_elo, lead.normalized_elo_error
        ))
    })
}
