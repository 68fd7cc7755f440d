use rookery_rules::Termination;
use rookery_tournament::MoveInfo;

use super::*;
use crate::model::schedule::{Batch, Schedule, examples::tournament};
use crate::model::work::WorkKind;
use crate::storage::store::examples::{Backend, on_both_databases};
use crate::storage::store::{RatedTeam, TeamResult};

/// A person has White against a bot.
async fn with_a_game(backend: Backend, test: fn(&Transaction, TournamentId) -> Result<()>) {
    let (store, _folder) = backend.empty_store().await;
    let mut game = tournament(&["chess"], 2, 1);
    setup::seat_person(&mut game.engines[0]);
    let batches = vec![Batch::of_one_game(vec![0, 1])];
    let schedule =
        Schedule::new(7.into(), WorkKind::GameWithPeople, game, batches, Default::default());
    let written = store.write(move |tx| {
        tx.save(&schedule)?;
        tx.begin_play(schedule.id, &schedule.tournament, &[], true)?;
        test(tx, schedule.id)
    });
    written.await.unwrap();
}

fn story(moves: &str) -> GameSoFar {
    let moves: Vec<_> = moves.split(' ').map(|text| text.parse().unwrap()).collect();
    GameSoFar { thoughts: vec![MoveInfo::default(); moves.len()], moves, faults: Vec::new() }
}

async fn a_game_that_is_left_ends_by_the_resignation_of_the_person_to_move(backend: Backend) {
    with_a_game(backend, |tx, id| {
        end_if_abandoned(tx, id, ABANDONED_AFTER_MS)?;
        assert_eq!(ReplayedGame::read(tx, id)?.game.outcome(), None);
        end_if_abandoned(tx, id, 0)?;
        let ReplayedGame { game, play, .. } = ReplayedGame::read(tx, id)?;
        let outcome = game.outcome().unwrap();
        assert_eq!(outcome.termination, Termination::Resignation);
        assert_eq!(outcome.places, [2, 1]);
        assert!(!play.awaits_person);
        Ok(())
    })
    .await;
}

async fn a_worker_adds_only_its_bots_legal_moves_to_the_stored_game(backend: Backend) {
    with_a_game(backend, |tx, id| {
        let offer = |moves| {
            let stored = ReplayedGame::read(tx, id)?;
            stored.continued_by_bots(story(moves))?.map(|story| stored.save(tx, &story)).transpose()
        };
        let refusal = |moves| offer(moves).unwrap_err().to_string();
        assert_eq!(refusal("e2e4"), "it acts for a person");
        let stored = ReplayedGame::read(tx, id)?;
        stored.save(tx, &stored.after(0, &Action::Move("e2e4".into()))?)?;
        assert_eq!(offer("d2d4 e7e5")?, None);
        assert_eq!(refusal("e2e4 e7e5 d2d4"), "it offers more than one step");
        assert_eq!(refusal("e2e4 e7e4"), "move 2, e7e4, is illegal: piece-rule");
        assert_eq!((offer("e2e4 e7e5")?, offer("e2e4 e7e5")?), (Some(()), None));
        Ok(())
    })
    .await;
}

#[test]
fn an_unrated_engine_counts_as_zero_only_where_no_rated_one_is_connected() {
    let drew = |person: &str, engine: &str| {
        let engine = RatedTeam::Engine { identity: engine.into(), time_control: "1+0".into() };
        let sides = [RatedTeam::Person(person.into()), engine];
        let teams =
            |sides: [RatedTeam; 2]| sides.map(|who| TeamResult { who, seats: 1, place: 1 }).into();
        let reversed = [sides[1].clone(), sides[0].clone()];
        [sides, reversed].map(|sides| ("board".to_owned(), teams(sides), 50))
    };
    let results = [drew("ann", "rated"), drew("ann", "unrated"), drew("bob", "other")];
    let rated = Standing { identity: "rated".into(), elo: Some(300.0), ..Default::default() };
    let people = people::rank(results.into_iter().flatten().collect(), &[rated], str::to_owned);
    let rounded = |it: &Standing| (it.engine.clone(), (it.elo.unwrap() / 50.0).round() as i32 * 50);
    let ratings: Vec<_> = people.iter().map(rounded).collect();
    assert_eq!(ratings, [("ann".into(), 300), ("bob".into(), 0)]);
}

on_both_databases!(
    a_game_that_is_left_ends_by_the_resignation_of_the_person_to_move,
    a_worker_adds_only_its_bots_legal_moves_to_the_stored_game,
);
