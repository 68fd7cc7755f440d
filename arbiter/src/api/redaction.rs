//! Withholding what engines write, and their options, from readers who may not see them.

use rookery_proto::v1;
use rookery_rules::Seat;
use rookery_tournament::{GameRecord, Tournament};

use crate::logic::tokens::Caller;

const PUBLIC_OPTIONS: [&str; 2] = ["Hash", "Threads"];
const WITHHELD: &str = "only its owner is shown more";

/// Returns the game as this caller may see it. Every game that leaves the arbiter passes through this function
/// or [`without_engine_output`].
pub fn shown_to(caller: &Caller, mut game: GameRecord) -> v1::Game {
    // A dialogue is long, and only `forfeit_shown_to` gives it.
    game.transcript.faults.iter_mut().for_each(|fault| fault.dialogue = String::new());
    if !caller.is_restricted() {
        return (&game).into();
    }
    let owner = |seat: Seat| game.owners.get(seat.index()).and_then(Option::as_ref);
    let is_private = |seat: Seat| !owner(seat).is_some_and(|owner| caller.is_or_belongs_to(owner));
    // An organiser's engine has no owner. Its evaluations are public, but any other line of its output may hold
    // the value of an option, such as a licence key.
    let is_anothers = |seat: Seat| is_private(seat) && owner(seat).is_some();
    // A tournament's recording can keep any line that an engine writes.
    if game.transcript.thoughts.iter().any(|thought| thought.details.is_some()) {
        let movers = game.transcript.movers(game.start.clone());
        let mut movers = movers.into_iter().skip(game.transcript.opening_plies());
        for thought in &mut game.transcript.thoughts {
            let (mover, Some(details)) = (movers.next(), &mut thought.details) else { continue };
            if mover.is_none_or(is_private) {
                details.lines.clear();
            }
            if mover.is_none_or(is_anothers) {
                details.pv.clear();
                details.warnings.clear();
            }
        }
    }
    let seats = || (1..).filter_map(Seat::new);
    for (stderr, _) in
        game.transcript.stderr.iter_mut().zip(seats()).filter(|(_, seat)| is_private(*seat))
    {
        stderr.clear();
    }
    let ids = game.transcript.labels.engine_ids.iter_mut();
    for (id, _) in ids.zip(seats()).filter(|(_, seat)| is_anothers(*seat)) {
        *id = Default::default();
    }
    for fault in game.transcript.faults.iter_mut().filter(|fault| is_private(fault.forfeit.seat)) {
        (fault.exchange, fault.stderr) = Default::default();
        if is_anothers(fault.forfeit.seat) {
            fault.detail = WITHHELD.into();
        }
    }
    (&game).into()
}

/// Returns the game's first forfeit that has a dialogue and that this caller may see, with its engine.
pub fn forfeit_shown_to(
    caller: &Caller,
    game: &GameRecord,
    tournament: &Tournament,
) -> Option<v1::GetForfeitResponse> {
    game.transcript.faults.iter().filter(|fault| !fault.dialogue.is_empty()).find_map(|fault| {
        let name = game.engines.get(fault.forfeit.seat.index())?;
        // A tune's games add the side to its one engine's name.
        let is_seated = |engine: &&rookery_tournament::Engine| {
            engine.name == *name || tournament.format.is_self_play()
        };
        let engine = tournament.engines.iter().find(is_seated)?;
        let owner = game.owners.get(fault.forfeit.seat.index()).and_then(Option::as_ref);
        let may_see =
            !caller.is_restricted() || owner.is_some_and(|owner| caller.is_or_belongs_to(owner));
        may_see.then(|| v1::GetForfeitResponse {
            fault: Some(fault.into()),
            engine: Some(engine.into()),
        })
    })
}

/// Returns a test as this caller may see it. A build's log may quote private source.
pub fn test_shown_to(caller: &Caller, mut test: v1::TestStatus) -> v1::TestStatus {
    if !caller.is_restricted() || caller.name == test.owner {
        return test;
    }
    test.workers
        .iter_mut()
        .flat_map(|worker| &mut worker.builds)
        .for_each(|build| build.log.clear());
    for stage in &mut test.stages {
        stage.status = stage.status.take().map(|status| status_shown_to(caller, status));
        for engine in stage.tournament.iter_mut().flat_map(|tournament| &mut tournament.engines) {
            (engine.program, engine.builds, engine.init) = Default::default();
            let is_public =
                |name: &str| PUBLIC_OPTIONS.iter().any(|public| name.eq_ignore_ascii_case(public));
            engine
                .options
                .iter_mut()
                .filter(|it| !is_public(&it.name))
                .for_each(|it| it.value = "…".into());
        }
    }
    test
}

/// Returns the status as this caller may see it. Lines of an error after the first may quote an engine.
pub fn status_shown_to(caller: &Caller, mut status: v1::TournamentStatus) -> v1::TournamentStatus {
    let last_faults = status.standings.iter_mut().flat_map(|standing| &mut standing.last_fault);
    for text in status.error.iter_mut().chain(last_faults).filter(|_| caller.is_restricted()) {
        text.truncate(text.find('\n').unwrap_or(text.len()));
    }
    status
}

/// Removes all engine output from a live game, since all its spectators share one copy. A broadcast keeps each search's
/// nodes and speed, and `shows_pv` its principal variation too.
pub fn without_engine_output(mut live: v1::LiveGame, shows_pv: bool) -> v1::LiveGame {
    if let Some(transcript) = live.game.as_mut().and_then(|game| game.transcript.as_mut()) {
        for thought in &mut transcript.thoughts {
            thought.details = thought.details.take().map(|it| {
                let pv = if shows_pv { it.pv } else { String::new() };
                Box::new(v1::Details { nodes: it.nodes, nps: it.nps, pv, ..Default::default() })
            });
        }
        transcript.engine_ids.clear();
        transcript.stderr.clear();
        for fault in &mut transcript.faults {
            (fault.detail, fault.exchange, fault.stderr, fault.dialogue) = Default::default();
        }
    }
    live
}

#[cfg(test)]
mod tests {
    use rookery_rules::{Configuration, Game};
    use rookery_tournament::{MoveInfo, SearchDetails, Transcript};

    use super::*;
    use crate::model::{role::Role, verify::examples::fools_mate};

    #[test]
    fn recorded_lines_are_kept_only_for_the_moves_of_ones_own_bot() {
        let start = Configuration::builtin("chess").unwrap().start();
        let mut game = Game::new(start.clone());
        for _ in 0..4 {
            game.play(game.position().legal_moves()[0]).unwrap();
        }
        game.adjudicate(None).unwrap();
        let (pv, lines) = ("pv".into(), vec!["line".into()]);
        let details = SearchDetails { pv, lines, ..SearchDetails::default() };
        let thought = MoveInfo { details: Some(Box::new(details)), ..MoveInfo::default() };
        let record = GameRecord {
            index: 0,
            event: String::new(),
            round: 1,
            start,
            engines: vec!["a".into(), "b".into()],
            rulings: Vec::new(),
            owners: vec![Some("ann".into()), Some("bob".into())],
            time_controls: Vec::new(),
            transcript: Transcript {
                moves: game.moves().to_vec(),
                thoughts: vec![thought; 3],
                outcome: game.outcome().unwrap().clone(),
                ..fools_mate()
            },
            worker: String::new(),
            finished_at_ms: 0,
            withdrawn: false,
        };
        let seen = |name, role| {
            let shown = shown_to(&Caller::new(name, role), record.clone());
            let thoughts = shown.transcript.unwrap().thoughts;
            let details = thoughts.into_iter().filter_map(|thought| thought.details);
            details.map(|details| details.pv + &details.lines.concat()).collect::<Vec<_>>()
        };
        assert_eq!(seen("bob", Role::Author), ["pvline", "", "pvline"]);
        assert_eq!(seen("ann", Role::Author), ["", "pvline", ""]);
        assert_eq!(seen("", Role::Reader), ["", "", ""]);
        assert_eq!(seen("olga", Role::Organiser), ["pvline"; 3]);
    }
}
