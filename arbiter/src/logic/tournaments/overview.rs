//! Describing tournaments for the dashboard: each in a line, or one with its settings.

use rookery_proto::time;
use rookery_proto::v1::{
    BoardDescription, ContestSettings, Entrant, GetOverviewResponse, GetSettingsResponse,
    TournamentSummary,
};
use rookery_tournament::{BoardSettings, BookOrder, Contest, Openings, Tournament, TournamentId};

use super::require_tournament;
use crate::logic::{error::Result, tokens::Caller};
use crate::model::work::WorkKind;
use crate::storage::store::{Progress, Transaction};

const MAX_UNDER_WAY: usize = 100;
const ENDED_PER_PAGE: usize = 30;

pub fn overview(tx: &Transaction, after: Option<TournamentId>) -> Result<GetOverviewResponse> {
    let summaries = |list: Vec<Progress>| {
        list.into_iter().map(|it| summary(tx, it)).collect::<Result<Vec<_>>>()
    };
    let ended = summaries(tx.list_by_state(true, after, ENDED_PER_PAGE)?)?;
    let next = ended.get(ENDED_PER_PAGE - 1).map(|last| last.id.clone());
    Ok(GetOverviewResponse {
        under_way: summaries(tx.list_by_state(false, None, MAX_UNDER_WAY)?)?,
        ended,
        next,
    })
}

fn summary(tx: &Transaction, progress: Progress) -> Result<TournamentSummary> {
    let Progress { id, name, kind, state, games, games_planned, .. } = progress;
    let (_, fit) = tx.last_fit(id)?.unwrap_or_default();
    let leader = fit
        .standings
        .into_iter()
        .find(|it| it.games > 0 && !it.withdrawn && kind != WorkKind::SelfPlay);
    Ok(TournamentSummary {
        id: id.to_string(),
        name,
        state: state.word().into(),
        games,
        games_planned,
        leader_points: leader.as_ref().map_or(0.0, |it| it.score),
        leader_games: leader.as_ref().map_or(0, |it| it.games),
        leader: leader.map(|it| it.engine),
        changed: time(tx.tournament_times(id)?.1),
        closes: tx.contest_status(id)?.map(|contest| time(contest.closes_ms)),
    })
}

pub fn settings(
    tx: &Transaction,
    caller: &Caller,
    id: TournamentId,
) -> Result<GetSettingsResponse> {
    let schedule = tx.schedule(&require_tournament(tx, id)?)?;
    let tournament = &schedule.tournament;
    let mut entrants =
        tx.fixed_entrants(id)?.map_or_else(|| current_entrants(tx, tournament), Ok)?;
    if caller.is_restricted() {
        entrants.iter_mut().for_each(|entrant| entrant.accounts.clear());
    }
    let format = match (tournament.sprt, tournament.pairing.challengers) {
        _ if schedule.kind == WorkKind::Import => "import",
        (Some(_), _) => "sprt",
        (_, Some(_)) => "gauntlet",
        _ => tournament.format.name(),
    };
    let is_owner =
        !caller.name.is_empty() && tx.tournament_owner(id)?.as_ref() == Some(&caller.name);
    Ok(GetSettingsResponse {
        format: format.into(),
        priority: tournament.priority,
        configurations: tournament.boards.iter().map(describe_board).collect(),
        entrants,
        seed: tournament.seed,
        started: time(tx.tournament_times(id)?.0),
        may_change: is_owner || !caller.is_restricted(),
        contest: tournament.contest.as_ref().map(|contest| describe_contest(contest, caller)),
        final_of: tx.contest_of_final(id)?.map(|id| id.to_string()),
    })
}

/// Returns who owns each of a tournament's registered bots now.
pub(super) fn current_entrants(tx: &Transaction, tournament: &Tournament) -> Result<Vec<Entrant>> {
    let mut entrants = Vec::new();
    for (engine, which) in
        tournament.engines.iter().filter_map(|it| Some((it, it.version.as_ref()?)))
    {
        let Some(version) = tx.engine_version(which)? else { continue };
        let accounts = tx.people_of(&version.owner)?.into_iter().map(|it| it.name).collect();
        entrants.push(Entrant { engine: engine.name.clone(), owner: version.owner_name, accounts });
    }
    Ok(entrants)
}

fn describe_contest(contest: &Contest, caller: &Caller) -> ContestSettings {
    ContestSettings {
        opens: contest.opens_ms.map(time),
        closes: Some(time(contest.closes_ms)),
        join_code: contest.join_code.clone().filter(|_| !caller.is_restricted()),
        uploads_per_day: Some(contest.uploads_per_day),
        final_format: Some(contest.final_format.name().into()),
        final_rounds: Some(contest.final_rounds),
    }
}

fn describe_board(board: &BoardSettings) -> BoardDescription {
    let openings = match &board.openings {
        Openings::Start => "the start position".to_owned(),
        Openings::Random { plies } => format!("{plies} random plies"),
        Openings::Balanced { plies, max_score } => {
            format!("{plies} random plies, within {max_score} centipawns")
        }
        Openings::Genfens { .. } => "the engine’s genfens".to_owned(),
        Openings::Book(book) => {
            let order = if book.order == BookOrder::Random { "shuffled" } else { "in order" };
            format!("{}, {order}", board.book_name.as_deref().unwrap_or("a book"))
        }
    };
    let (name, signature) =
        (board.configuration.name().into(), board.configuration.signature().into());
    BoardDescription {
        name,
        signature,
        rounds: board.rounds,
        time_control: board.time_control.to_string(),
        openings,
    }
}
