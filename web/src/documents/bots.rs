//! Versions of bots, and the check of an engine.

use rookery_proto::v1;
use rookery_tournament::{CheckReport, CheckStep};
use serde::Serialize;
use utoipa::ToSchema;

use super::{RatingPoint, all, time};

documents! {
    /// What a list shows of a version. `state` is pending, admitted or rejected, and `owner` a display name.
    struct BotHeadline from |version: v1::EngineVersion| {
        engine: String = version.label(),
        name: String,
        version: u32,
        owner: String,
        state: String = version.admission().word().into(),
        bytes: u64,
        submitted_at: String = time(version.submitted_at_ms),
    }

    /// Why a version was rejected. All but `reason` is empty for anyone but its owner and organisers.
    struct Rejection from |rejection: v1::Rejection| {
        reason: String,
        detail: String,
        exchange: Vec<String>,
        stderr: String,
    }

    /// A version's place on a ladder. `state` is asked, entered, retired or refused.
    struct LadderEntry from |entry: v1::LadderEntry| {
        id: String = entry.tournament.clone(),
        state: String = entry.state().word().into(),
        refusal: Option<String>,
        games: u64,
        elo: Option<f64>,
        elo_error: Option<f64>,
    }

    /// The check of an engine. Each `verdict` is pass, warn or fail.
    struct Check from |report: CheckReport| {
        name: Option<String>,
        protocol: String = serde_json::json!(report.protocol).as_str().unwrap_or_default().into(),
        verdict: String = report.verdict().name().into(),
        needs_legal_moves: bool,
        steps: Vec<Step> = all(&report.steps),
    }

    struct Step from |step: CheckStep| {
        name: String,
        verdict: String = step.verdict.name().into(),
        finding: String,
        cure: Option<String> = step.hint.clone(),
        exchange: Vec<String>,
        stderr: String,
    }
}

/// One version of a bot.
#[derive(Serialize, ToSchema)]
pub struct Bot {
    #[serde(flatten)]
    headline: BotHeadline,
    configurations: Vec<String>,
    waiting: Option<String>,
    check: Option<Check>,
    rejection: Option<Rejection>,
    ladders: Vec<LadderEntry>,
    history: Vec<RatingPoint>,
}

impl From<&v1::EngineVersion> for Bot {
    fn from(version: &v1::EngineVersion) -> Self {
        Self {
            headline: version.into(),
            configurations: version.configurations.clone(),
            waiting: version.waiting.clone(),
            check: version.check.clone().map(|report| Check::from(&CheckReport::from(report))),
            rejection: version.rejection.as_ref().map(Into::into),
            ladders: all(&version.ladders),
            history: all(&version.history),
        }
    }
}
