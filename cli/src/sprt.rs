//! `rookery sprt`: where a sequential test stands, from its counts of pairs.

use rookery_stats::{EloEstimate, EloModel, Sample, Sprt, SprtVerdict};
use serde_json::json;

use crate::{failure::Failure, output::Output};

/// Test whether one engine leads another, from the results of pairs of games
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Example:\n  rookery sprt --pairs 412,15020,33871,15388,440 --elo0=0 --elo1=2"
)]
pub struct Arguments {
    /// How many pairs gave the candidate 0, ½, 1, 1½ and 2 points
    #[arg(long, value_name = "A,B,C,D,E", value_parser = pairs, allow_hyphen_values = true)]
    pairs: [u64; 5],
    /// The candidate's lead under H0
    #[arg(long, value_name = "ELO")]
    elo0: f64,
    /// Its lead under H1
    #[arg(long, value_name = "ELO")]
    elo1: f64,
    /// The chance of accepting H1 when H0 holds
    #[arg(long, value_name = "P", default_value_t = 0.05)]
    alpha: f64,
    /// The chance of accepting H0 when H1 holds
    #[arg(long, value_name = "P", default_value_t = 0.05)]
    beta: f64,
    /// The scale of the two leads
    #[arg(long, value_enum, default_value_t = Scale::Normalized)]
    model: Scale,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Scale {
    Normalized,
    Logistic,
}

/// Also takes the list as runners print it: `[1, 2, 3, 4, 5]`.
fn pairs(text: &str) -> Result<[u64; 5], &'static str> {
    let cells = text.trim().trim_matches(['[', ']']).split(',');
    let counts: Option<Vec<u64>> = cells.map(|count| count.trim().parse().ok()).collect();
    let counts: [u64; 5] = counts
        .and_then(|counts| counts.try_into().ok())
        .ok_or("give five counts with commas between them, such as 10,200,500,230,12")?;
    // Far beyond this, an empty cell's share is lost in rounding and the LLR is not a number.
    if counts.iter().any(|&count| count > 1_000_000_000) {
        return Err("a count is past the limit of 1,000,000,000 pairs");
    }
    Ok(counts)
}

pub fn run(arguments: &Arguments, out: Output) -> Result<(), Failure> {
    let &Arguments { pairs, elo0, elo1, alpha, beta, model } = arguments;
    let model = match model {
        Scale::Normalized => EloModel::Normalized,
        Scale::Logistic => EloModel::Logistic,
    };
    let test = Sprt::new(model, elo0, elo1, alpha, beta).map_err(Failure::input)?;
    let sample = Sample::Pairs(pairs);
    let estimate = (pairs != [0; 5]).then(|| EloEstimate::of(sample));
    let llr = estimate.map_or(0.0, |_| test.llr(sample));
    let [lower, upper] = test.bounds();
    let verdict = match test.verdict(llr) {
        Some(SprtVerdict::H0) => "H0",
        Some(SprtVerdict::H1) => "H1",
        None => "continue",
    };
    if out.json {
        return out.json(&json!({
            "llr": llr,
            "lower": lower,
            "upper": upper,
            "verdict": verdict,
            "elo": estimate.map(|lead| lead.elo),
            "elo_error": estimate.map(|lead| lead.elo_error),
        }));
    }
    out.text(format_args!("SPRT: {verdict}, LLR {llr:.2} in ({lower:.2}, {upper:.2})"))?;
    estimate.map_or(Ok(()), |lead| {
        out.text(format_args!(
            "Elo {:+.2} ±{:.2}, normalized {:+.2} ±{:.2}",
            lead.elo, lead.elo_error, lead.normalized_elo, lead.normalized_elo_error
        ))
    })
}
