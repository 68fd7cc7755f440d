//! The small tournament that a version plays for its admission, and the verdict from its games.

use std::time::Duration;

use rookery_proto::v1::{Rejection, State};
use rookery_rules::{Configuration, Termination};
use rookery_tournament::{
    BoardSettings, Builtin, CheckReport, CheckVerdict, Engine, GameRecord, MAX_BOT_CONFIGURATIONS,
    Openings, Program, Tournament,
};

use crate::storage::store::Progress;

/// The name of the bot's opponent. No registered bot can have this name.
const OPPONENT: &str = "built-in random";
const TIME_CONTROL: &str = "5+0.2";
const MAX_MOVES: u32 = 16;
const START_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("the ladder plays {0}; add one of them to its `configurations`")]
    NoSharedConfiguration(String),
    #[error(
        "{0:.60?} in its `configurations` is neither built in nor played by a ladder that it enters; `rookery board list` shows the names"
    )]
    UnknownConfiguration(String),
    #[error(transparent)]
    Invalid(#[from] rookery_tournament::InvalidTournament),
}

/// Plans one opening from every side, on each configuration that the bot declares, or else on chess and the
/// ladder's configurations. The bot gets the threads and memory that the ladder will give it.
pub fn plan(mut bot: Engine, ladder: Option<&Tournament>) -> Result<Tournament, PlanError> {
    let (threads, memory_mb) =
        ladder.map(|ladder| ladder.format.bot_resources()).unwrap_or_default();
    bot.set_resources(threads, memory_mb);
    let offered =
        || ladder.into_iter().flat_map(|ladder| &ladder.boards).map(|board| &board.configuration);
    let mut names: Vec<_> = bot.settings.configurations.iter().map(String::as_str).collect();
    if names.is_empty() {
        names.push("chess");
        names.extend(offered().map(Configuration::name).filter(|name| *name != "chess"));
        names.truncate(MAX_BOT_CONFIGURATIONS);
    } else if ladder.is_some() && !offered().any(|configuration| bot.plays(configuration.name())) {
        let played = offered().map(Configuration::name).collect::<Vec<_>>().join(", ");
        return Err(PlanError::NoSharedConfiguration(played));
    }
    let board = |name: &str| {
        let known = offered().find(|configuration| configuration.name() == name).cloned();
        let configuration = known.or_else(|| Configuration::builtin(name));
        let configuration =
            configuration.ok_or_else(|| PlanError::UnknownConfiguration(name.to_owned()))?;
        let time_control = TIME_CONTROL.parse().expect("the constant is a time control");
        Ok(BoardSettings::new(configuration, 1, time_control, Openings::Start))
    };
    let boards = names.into_iter().map(board).collect::<Result<_, PlanError>>()?;
    let random = Program::Builtin(Builtin { name: "random".into(), version: 0 });
    let engines = vec![bot.clone(), Engine::new(OPPONENT.into(), random)];
    let mut tournament = Tournament::new(format!("admission of {}", bot.name), boards, engines);
    (tournament.priority, tournament.max_faults) = (Tournament::INTERACTIVE_PRIORITY, 0);
    tournament.conditions.check_engine = true;
    tournament.conditions.strict_options = true;
    tournament.conditions.start_timeout = START_TIMEOUT;
    tournament.conditions.adjudication.max_moves = Some(MAX_MOVES);
    tournament.check()?;
    Ok(tournament)
}

/// Returns why the bot is rejected, if that is clear yet. A forfeit is reported only once the check's report
/// has arrived, since that report has the hints.
pub fn rejection(
    progress: &Progress,
    check: Option<&CheckReport>,
    games: &[GameRecord],
) -> Option<Rejection> {
    let plain = |reason: &str| Some(Rejection { reason: reason.to_owned(), ..Default::default() });
    if check.is_some_and(|check| check.verdict() == CheckVerdict::Fail) {
        return plain("it failed the check");
    }
    let mut forfeit = games.iter().find_map(forfeit);
    if let Some(forfeit) =
        forfeit.as_mut().filter(|_| check.is_some_and(|check| check.needs_legal_moves))
    {
        forfeit.reason +=
            "; it moves only if it is sent its legal moves, so submit it with `legal_moves`";
    }
    match progress.state {
        _ if forfeit.is_some() && check.is_some() => forfeit,
        State::Failed => Some(Rejection {
            reason: "it could not be built, or one of its games could not be played".into(),
            detail: progress.error.clone().unwrap_or_default(),
            ..Default::default()
        }),
        State::Cancelled => plain("its admission was cancelled; submit it again"),
        State::Finished if check.is_none() => {
            forfeit.or(plain("the worker could not check it; submit it again"))
        }
        _ => None,
    }
}

fn forfeit(game: &GameRecord) -> Option<Rejection> {
    let fault = game.transcript.faults.iter().find(|fault| {
        fault.forfeit.reason != Termination::Resignation
            && game.engines.get(fault.forfeit.seat.index()).is_some_and(|name| name != OPPONENT)
    })?;
    let board = game.start.configuration().name();
    Some(Rejection {
        reason: format!("it forfeited a game of {board} ({})", fault.forfeit.reason),
        detail: fault.detail.clone(),
        exchange: fault.exchange.clone(),
        stderr: fault.stderr.clone(),
    })
}
