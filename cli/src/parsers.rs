//! Parsers for the values of command-line flags.

use std::{net::IpAddr, path::PathBuf, str::FromStr, time::Duration};

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use ipnet::IpNet;
use rookery_engines::Bot;
use rookery_lab::Symmetry;
use rookery_rules::Termination;
use rookery_stats::MAX_ANCHOR;
use rookery_tournament::{DataFormat, Protocol};

const MAX_CORE: usize = 1_023;
/// A year.
const MAX_MINUTES: f64 = 525_600.0;
const MAX_TIMEOUT_SECONDS: f64 = 3_600.0;

/// Why a flag's value is refused. clap prints the flag and the value before the message.
#[derive(Debug, thiserror::Error)]
pub enum ValueError {
    #[error("write a whole number from 1, such as 200000, 200k or 100M")]
    Count,
    #[error("a lease is from 0.1 to 86400 seconds")]
    Lease,
    #[error("give a number of minutes, such as 10 or 0.5")]
    Minutes,
    #[error("give a number of seconds above 0, up to {MAX_TIMEOUT_SECONDS}")]
    Timeout,
    #[error("write an IP address, or a network such as 10.0.0.0/8")]
    Network,
    #[error("give two numbers with the lower first, such as 0,5 or -5,0")]
    Bounds,
    #[error("give a probability from 0.5 to 0.9999, such as 0.95")]
    Confidence,
    #[error("there is no such folder")]
    Folder,
    #[error("give a size such as 10x12")]
    Size,
    #[error("write NAME=VALUE, such as Hash=64")]
    Option,
    #[error("write NAME=ELO, such as stockfish=3500")]
    Anchor,
    #[error("ELO must be a number from -{MAX_ANCHOR} to {MAX_ANCHOR}")]
    AnchorElo,
    #[error("give five counts with commas between them, such as 10,200,500,230,12")]
    Pairs,
    #[error("a count is past the limit of 1,000,000,000 pairs")]
    TooManyPairs,
    #[error("{0:?} is not a core or a range of them; write a list such as 0,2,4-7")]
    Cores(String),
    #[error("there is no such choice")]
    Choice,
}

type Result<T> = std::result::Result<T, ValueError>;

pub fn lease(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().filter(|seconds| (0.1..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or(ValueError::Lease)
}

pub fn minutes(text: &str) -> Result<Duration> {
    let minutes = text.parse().ok().filter(|minutes| (0.0..=MAX_MINUTES).contains(minutes));
    minutes.map(|minutes: f64| Duration::from_secs_f64(60.0 * minutes)).ok_or(ValueError::Minutes)
}

pub fn folder(typed: &str) -> Result<PathBuf> {
    std::path::absolute(typed).ok().filter(|path| path.is_dir()).ok_or(ValueError::Folder)
}

pub fn timeout(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().filter(|&time| time > 0.0 && time <= MAX_TIMEOUT_SECONDS);
    seconds.map(Duration::from_secs_f64).ok_or(ValueError::Timeout)
}

pub fn network(text: &str) -> Result<IpNet> {
    let address = |_| text.parse::<IpAddr>().map(IpNet::from);
    text.parse().or_else(address).map_err(|_| ValueError::Network)
}

pub fn size(text: &str) -> Result<(usize, usize)> {
    let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    let side = |side: &str| side.trim().parse().map_err(|_| ValueError::Size);
    Ok((side(width)?, side(height)?))
}

/// Also takes `[0.00, 5.00]`, as OpenBench writes bounds.
pub fn bounds(text: &str) -> Result<[f64; 2]> {
    let (lower, upper) =
        text.trim_matches(['[', ']', ' ']).split_once(',').ok_or(ValueError::Bounds)?;
    match [lower, upper].map(|bound| bound.trim().parse::<f64>()) {
        [Ok(lower), Ok(upper)] if lower < upper => Ok([lower, upper]),
        _ => Err(ValueError::Bounds),
    }
}

pub fn confidence(text: &str) -> Result<f64> {
    text.parse().ok().filter(|it| (0.5..=0.9999).contains(it)).ok_or(ValueError::Confidence)
}

pub fn option(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').ok_or(ValueError::Option)?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn anchor(text: &str) -> Result<(String, f64)> {
    let (name, elo) = text.rsplit_once('=').ok_or(ValueError::Anchor)?;
    let elo = elo.trim().parse().ok().filter(|elo: &f64| elo.abs() <= MAX_ANCHOR);
    Ok((rookery_text::composed(name.trim()), elo.ok_or(ValueError::AnchorElo)?))
}

/// Parses pentanomial counts, as `1,2,3,4,5` or as match runners print them: `[1, 2, 3, 4, 5]`.
pub fn pairs(text: &str) -> Result<[u64; 5]> {
    let cells = text.trim().trim_matches(['[', ']']).split(',');
    let counts: Option<Vec<u64>> = cells.map(|count| count.trim().parse().ok()).collect();
    let counts: [u64; 5] = counts.and_then(|all| all.try_into().ok()).ok_or(ValueError::Pairs)?;
    // Far beyond this limit, an empty cell's share is lost in rounding and the LLR is not a number.
    if counts.iter().any(|&count| count > 1_000_000_000) {
        return Err(ValueError::TooManyPairs);
    }
    Ok(counts)
}

/// Reads a count from 1, which may be written as `200000`, `200_000`, `2e5` or `200k`.
pub fn large_count(text: &str) -> Result<u64> {
    let number =
        text.replace('_', "").replace(['k', 'K'], "e3").replace('M', "e6").replace('B', "e9");
    number
        .parse::<f64>()
        .ok()
        .filter(|it| (1.0..1e15).contains(it) && it.fract() == 0.0)
        .map(|it| it as u64)
        .ok_or(ValueError::Count)
}

pub fn data_format() -> impl TypedValueParser<Value = DataFormat> {
    let by_name =
        |name: String| DataFormat::ALL.into_iter().find(|it| it.name() == name).unwrap_or_default();
    PossibleValuesParser::new(DataFormat::ALL.map(DataFormat::name)).map(by_name)
}

pub fn slot_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=1_024)
}

pub fn termination() -> PossibleValuesParser {
    PossibleValuesParser::new(Termination::ALL.iter().map(|it| it.name()))
}

pub fn protocol() -> impl TypedValueParser<Value = Protocol> {
    one_of(vec![(Protocol::Uci, "uci"), (Protocol::Xboard, "xboard"), (Protocol::Usi, "usi")])
}

pub fn symmetry() -> impl TypedValueParser<Value = Symmetry> {
    one_of(Symmetry::ALL.into())
}

pub fn bot() -> impl TypedValueParser<Value = Bot> {
    one_of(Bot::ALL.iter().map(|&bot| (bot, bot.name())).collect())
}

fn one_of<T: Copy + Send + Sync + 'static>(
    choices: Vec<(T, &'static str)>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|choice| choice.1)).try_map(move |name| {
        let chosen = choices.iter().find(|choice| choice.1 == name);
        chosen.map(|choice| choice.0).ok_or(ValueError::Choice)
    })
}

/// The numbers of processor cores, written as `0,2,4-7`. The list may be empty.
#[derive(Clone)]
pub struct CoreList(pub Vec<usize>);

impl FromStr for CoreList {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self> {
        let mut cores = Vec::new();
        for part in text.split(',').filter(|part| !part.is_empty()) {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            match (first.trim().parse(), last.trim().parse()) {
                (Ok(first), Ok(last @ ..=MAX_CORE)) if first <= last => cores.extend(first..=last),
                _ => return Err(ValueError::Cores(part.to_owned())),
            }
        }
        Ok(Self(cores))
    }
}
