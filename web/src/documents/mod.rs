//! The JSON that the API serves and that `--json` prints. Unknown values are null.

use std::collections::BTreeMap;

use rookery_proto::v1;
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

/// Declares JSON types with their conversions from protobuf messages. A field without `= value` is
/// copied. The fields are described in `docs/tournaments.md` and in the `.proto` files.
macro_rules! documents {
    ($($(#[$about:meta])* struct $name:ident from |$message:ident: $source:ty| {
        $($field:ident: $kind:ty $(= $value:expr)?,)*
    })*) => {$(
        $(#[$about])*
        #[derive(Serialize, ToSchema)]
        pub struct $name {
            $($field: $kind,)*
        }

        impl From<&$source> for $name {
            fn from($message: &$source) -> Self {
                Self { $($field: documents!(@value $message $field $($value)?),)* }
            }
        }
    )*};
    (@value $message:ident $field:ident) => { Clone::clone(&$message.$field) };
    (@value $message:ident $field:ident $value:expr) => { $value };
}

mod bots;
mod self_play;
mod testing;

pub use rookery_proto::time;

pub use self::bots::{Bot, BotHeadline, Check};
pub use self::testing::Test;

documents! {
    /// What a list shows of a tournament. `state` is running, paused, finished, cancelled or failed.
    struct Headline from |status: v1::TournamentStatus| {
        id: String,
        name: String,
        state: String = status.state().word().into(),
        error: Option<String>,
        games: u64,
        games_planned: u64,
    }

    /// A tournament's status. With two engines, `elo_difference` is the first one's lead.
    struct Tournament from |status: v1::TournamentStatus| {
        id: String,
        name: String,
        state: String = status.state().word().into(),
        error: Option<String>,
        games: u64,
        games_planned: u64,
        seed: Option<u64>,
        waiting: Option<String>,
        remark: Option<String>,
        elo_difference: Option<f64> = status.difference.as_ref().map(|lead| lead.elo),
        elo_difference_error: Option<f64> = status.difference.as_ref().map(|lead| lead.elo_error),
        sprt: Option<Sprt> = Sprt::of(status),
        tune: Option<self_play::Tune> = status.tune.as_ref().map(Into::into),
        datagen: Option<self_play::Datagen> = status.datagen.as_ref().map(Into::into),
        contest: Option<Contest> = status.contest.as_ref().map(Into::into),
        standings: Vec<Standing> = all(&status.standings),
        configurations: Vec<Configuration> = all(&status.configurations),
        winners: Vec<String> = crate::wording::winners(status).into_iter().map(String::from).collect(),
        bracket: Vec<KnockoutMatch> = all(&status.bracket),
        rulings: Vec<Ruling> = all(&status.rulings),
        previous_stage: Option<String>,
        next_stage: Option<String>,
        unrated: bool,
        imported: bool,
        repeated_games: u64,
        terminations: BTreeMap<String, u64>,
    }

    /// A match of a knockout. A bye has one engine, and an engine is null until an earlier match is decided.
    struct KnockoutMatch from |own: v1::KnockoutMatch| {
        round: u32,
        engines: Vec<Option<String>> = own.sides.iter().map(|side| side.engine.clone()).collect(),
        points: Vec<f64> = own.sides.iter().map(|side| side.points).collect(),
        winner: Option<String>,
    }

    /// An organiser's ruling. `kind` is replay, override or disqualify, and places are by seat.
    struct Ruling from |ruling: v1::OrganiserRuling| {
        number: u32,
        kind: String = format!("{:?}", ruling.kind()).to_lowercase(),
        index: Option<u64>,
        engine: Option<String>,
        old_places: Vec<u32> = ruling.old_places.iter().map(|&place| place.into()).collect(),
        places: Vec<u32> = ruling.places.iter().map(|&place| place.into()).collect(),
        reason: String,
        at: String,
    }

    /// A contest's times. `final` is the id of its final, once that exists.
    struct Contest from |contest: v1::ContestStatus| {
        opens: Option<String> = contest.opens_ms.map(time),
        closes: String = time(contest.closes_ms),
        r#final: Option<String> = contest.final_id.clone(),
    }

    /// An SPRT. `verdict` is H0, H1 or continue; `pairs` counts the pairs that gave the candidate 0 to
    /// 2 points, and `elo` is the candidate's lead.
    struct Sprt from |test: v1::SprtStatus| {
        llr: f64,
        lower: f64,
        upper: f64,
        verdict: String = test.verdict().word().into(),
        pairs: Vec<u64>,
        repeated_pairs: u64,
        elo: Option<f64> = None,
        elo_error: Option<f64> = None,
    }

    /// One engine's results. `score` is in points, and `elo_error` is half of a 95% interval.
    struct Standing from |standing: v1::Standing| {
        engine: String,
        games: u64,
        score: f64,
        elo: Option<f64>,
        elo_error: Option<f64>,
        los: Option<f64>,
        group: Option<u32>,
        identity: Option<String> = Some(standing.identity.clone()).filter(|hash| !hash.is_empty()),
        place: Option<u32>,
        byes: Option<u32>,
        tie_break: Option<TieBreak> = standing.tie_break.as_ref().map(Into::into),
        tie_break_scores: BTreeMap<String, Option<f64>> = standing.tie_break_scores.iter().map(|it| (it.rule().word().into(), it.score)).collect(),
        mean_depth: Option<f64>,
        mean_nps: Option<f64>,
        mean_time_ms: Option<f64>,
        time_control: Option<String>,
        anchored: bool,
        family: Option<String>,
        imported: bool,
        disqualified: bool,
        withdrawn: bool,
        suspended: bool,
        last_fault: Option<String>,
        faults: BTreeMap<String, u64>,
        opponents: Vec<Encounters> = all(&standing.opponents),
    }

    /// The tie-break that ranked an engine behind `winner`: Elo, extra games, seeding, or one of the tournament's `tie_breaks`.
    struct TieBreak from |tie: v1::TieBreak| {
        winner: String,
        rule: String = tie.rule().word().into(),
    }

    /// One engine's games against another.
    struct Encounters from |met: v1::Encounters| {
        engine: String,
        wins: u64,
        draws: u64,
        losses: u64,
    }

    /// A board's fairness and playability. `verdict` is fair, skewed or undecided.
    struct Configuration from |board: v1::ConfigurationStatus| {
        name: String,
        signature: String,
        games: u64,
        forfeited: u64,
        seats: Vec<SeatScore> = all(&board.seats),
        skew: Option<f64>,
        skew_low: Option<f64>,
        skew_high: Option<f64>,
        verdict: String = board.verdict().word().into(),
        playability: Option<f64>,
        parts: Option<Parts> = board.parts.as_ref().map(Into::into),
        branching: Option<f64>,
        plies: Option<f64>,
    }

    /// A seat's mean score, from 0 to 1, with the ends of its 95% interval.
    struct SeatScore from |seat: v1::SeatScore| {
        seat: u32,
        score: Option<f64>,
        score_low: Option<f64>,
        score_high: Option<f64>,
    }

    /// The parts of playability, each from 0 to 1.
    struct Parts from |parts: v1::PlayabilityParts| {
        balance: f64,
        decisiveness: f64,
        completion: f64,
        length: f64,
        choice: f64,
        skill: Option<f64>,
    }

    /// An engine's rating at the end of a tournament, or after a step of a ladder.
    struct RatingPoint from |point: v1::RatingPoint| {
        tournament: String,
        games: u64,
        at: String = time(point.at_ms),
        elo: f64,
        elo_error: f64,
    }

    /// The totals of all workers of one name. `flagged` says why their results are outliers.
    struct Worker from |worker: v1::WorkerStatus| {
        name: String,
        connected: bool,
        slots: u32,
        platform: Option<String>,
        speed: Option<f64>,
        protections: Vec<String>,
        runtimes: Vec<String>,
        games: u64,
        faults: u64,
        failures: u64,
        refused: u64,
        voided: u64,
        last_seen: String = time(worker.last_seen_ms),
        barred: bool,
        flagged: Option<String>,
    }
}

impl Sprt {
    fn of(status: &v1::TournamentStatus) -> Option<Self> {
        let (elo, elo_error) = status.difference.as_ref().map(|it| (it.elo, it.elo_error)).unzip();
        Some(Self { elo, elo_error, ..status.sprt.as_ref()?.into() })
    }
}

/// One page of a list.
#[derive(Serialize, ToSchema)]
pub struct List<T> {
    /// The page's items. There may be fewer than the limit even if more pages follow.
    pub items: Vec<T>,
    /// The value to pass as `after` for the next page; null on the last page.
    pub next: Option<String>,
}

impl<T> List<T> {
    /// Makes a list that has no further page.
    pub fn whole(items: Vec<T>) -> Self {
        Self { items, next: None }
    }
}

/// Describes a new game with people, with each person's link. `site` goes before each link's path.
pub fn started_game(started: &v1::StartPlayResponse, site: &str) -> Value {
    let invitations = started.invitations.iter().map(|invitation| {
        let link = invitation_link(site, &started.id, invitation);
        json!({"person": invitation.person, "seats": invitation.seats, "link": link})
    });
    json!({"id": started.id, "invitations": Value::from_iter(invitations)})
}

/// Returns the address at which an invited person plays the game `id`.
pub fn invitation_link(site: &str, id: &str, invitation: &v1::Invitation) -> String {
    format!("{site}/play/{id}?secret={}", invitation.secret)
}

/// Why a request was refused.
#[derive(Serialize, ToSchema)]
pub(crate) struct Problem {
    pub error: String,
}

/// Converts each protobuf message to its JSON type.
pub fn all<'a, M, D: From<&'a M>>(messages: &'a [M]) -> Vec<D> {
    messages.iter().map(Into::into).collect()
}
