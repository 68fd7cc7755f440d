//! People at the board.

mod starting;

use rookery_client::Client;
use rookery_proto::ConfigurationCache;
use rookery_proto::v1;
use rookery_proto::v1::make_move_request::Action;
use rookery_proto::v1::play_service_client::PlayServiceClient;
use rookery_proto::v1::side::Player;
use rookery_rules::{Configuration, Game};
use serde_json::json;
use tonic::Code;

use crate::support::{Arena, FOOLS_MATE, FakeWorker, next, randoms};

/// A side is a person if its name has a capital.
fn request(board: &str, sides: &[&str]) -> v1::StartPlayRequest {
    let side = |&name: &&str| {
        let player =
            if name.starts_with(char::is_uppercase) { Player::Person } else { Player::Bot };
        v1::Side { player: Some(player(name.into())) }
    };
    let time_control = Some("nodes=1".into());
    v1::StartPlayRequest {
        board: board.into(),
        sides: sides.iter().map(side).collect(),
        time_control,
    }
}

fn admin(arena: &Arena) -> Client {
    arena.client(&arena.folder.read("rookery-data/tokens/admin"))
}

/// One person's link.
pub struct Link {
    id: String,
    secret: String,
}

pub async fn start<const N: usize>(arena: &Arena, board: &str, sides: &[&str]) -> [Link; N] {
    let started = admin(arena).start_play(request(board, sides)).await.unwrap();
    assert_eq!(started.invitations.len(), N);
    std::array::from_fn(|at| Link {
        id: started.id.clone(),
        secret: started.invitations[at].secret.clone(),
    })
}

impl Link {
    /// Sends an action. The error is the documented reason word that starts a refusal.
    pub async fn act(&self, arena: &Arena, action: Action) -> Result<(), tonic::Status> {
        let (id, secret) = (self.id.clone(), self.secret.clone());
        let request = v1::MakeMoveRequest { id, secret, action: Some(action) };
        PlayServiceClient::new(arena.channel()).make_move(request).await.map(drop)
    }

    pub async fn play(&self, arena: &Arena, text: &str) -> Result<(), tonic::Status> {
        self.act(arena, Action::Move(text.into())).await
    }

    async fn when(
        &self,
        arena: &Arena,
        holds: impl Fn(&v1::WatchPlayResponse, &v1::Transcript) -> bool,
    ) -> (v1::WatchPlayResponse, v1::Transcript) {
        let request =
            v1::WatchPlayRequest { id: self.id.clone(), secret: Some(self.secret.clone()) };
        let mut stream =
            PlayServiceClient::new(arena.channel()).watch_play(request).await.unwrap().into_inner();
        loop {
            let view = next(&mut stream).await.unwrap();
            let transcript = view.game.clone().unwrap().game.unwrap().transcript.unwrap();
            if holds(&view, &transcript) {
                return (view, transcript);
            }
        }
    }

    pub async fn after(&self, arena: &Arena, plies: usize) -> Vec<String> {
        let is_there =
            |_: &_, it: &v1::Transcript| it.moves.len() >= plies || !it.places.is_empty();
        self.when(arena, is_there).await.1.moves
    }

    /// The stored game, once its tournament is finished.
    pub fn result(&self, arena: &Arena) -> serde_json::Value {
        arena.status_when(&self.id, |status| status["state"] == "finished");
        let [game] = arena.games(&self.id).try_into().unwrap();
        game
    }
}

fn chess(moves: &[String]) -> Game {
    let moves: Vec<_> = moves.iter().map(|text| text.parse().unwrap()).collect();
    Game::replay(Configuration::builtin("chess").unwrap().start(), &moves, &[]).unwrap()
}

fn any_move(game: &Game) -> String {
    game.position().legal_moves().into_iter().next().unwrap().to_string()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_person_plays_a_bot_to_the_end_and_the_game_is_stored_as_any_other() {
    let arena = Arena::without_redis("");
    let _worker = arena.worker("w", &[]);
    let [ann] = start(&arena, "chess", &["alphabeta", "Ann"]).await;
    let mut moves = ann.after(&arena, 1).await;
    while chess(&moves).outcome().is_none() {
        ann.play(&arena, &any_move(&chess(&moves))).await.unwrap();
        moves = ann.after(&arena, moves.len() + 2).await;
    }
    ann.result(&arena);
    let (view, transcript) = ann.when(&arena, |_, _| true).await;
    let record = ConfigurationCache::default().record(view.game.unwrap().game.unwrap()).unwrap();
    assert_eq!((view.seats, &transcript.moves, &record.worker[..]), (vec![2], &moves, "w"));
    assert_eq!(Some(&record.transcript.outcome), chess(&moves).outcome());
    assert_eq!(record.time_controls[1].to_string(), "none");
    assert_eq!(admin(&arena).tournaments(None).await.unwrap(), []);
    assert!(!arena.get("/metrics").contains("Ann"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn two_people_play_each_other_and_each_refusal_has_its_reason() {
    let arena = Arena::without_redis("");
    let _worker = arena.worker("w", &[]);
    let [ann, bob] = start(&arena, "chess", &["Ann", "Bob"]).await;
    let stranger = Link { id: ann.id.clone(), secret: "guess".into() };
    for (link, text, reason) in [
        (&stranger, "e2e4", "wrong-secret"),
        (&bob, "e7e5", "not-your-turn"),
        (&ann, "e2e5", "piece-rule"),
        (&ann, "e7e5", "not-your-piece"),
        (&ann, "a1a2", "friendly-fire"),
        (&ann, "e2e9", "off-board"),
        (&ann, "<b>", "malformed"),
    ] {
        assert_refused(link.play(&arena, text).await, reason);
    }
    for (link, text) in [(&ann, "f2f3"), (&bob, "e7e5"), (&ann, "g2g4"), (&bob, "d8h4")] {
        link.play(&arena, text).await.unwrap();
    }
    assert_refused(ann.act(&arena, Action::Resign(true)).await, "game-over");
    let game = ann.result(&arena);
    assert_eq!((&game["termination"], &game["places"]), (&json!("checkmate"), &json!([2, 1])));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_game_goes_on_after_the_arbiter_and_then_the_worker_are_killed() {
    let mut arena = Arena::without_redis_leasing_for("2", "");
    let worker = arena.worker("first", &[]);
    let [ann] = start(&arena, "chess", &["Ann", "random"]).await;
    ann.play(&arena, "e2e4").await.unwrap();
    let two = ann.after(&arena, 2).await;
    ann.play(&arena, "d1e2").await.unwrap();
    arena.start_arbiter();
    let four = ann.after(&arena, 4).await;
    assert_eq!(four[..3], [&two[..], &["d1e2".into()]].concat());

    drop(worker);
    ann.play(&arena, &any_move(&chess(&four))).await.unwrap();
    let (view, _) = ann.when(&arena, |view, _| view.waiting.is_some()).await;
    assert!(view.waiting.unwrap().starts_with("no worker is"));
    let _worker = arena.worker("second", &[]);
    let six = ann.after(&arena, 6).await;
    assert_eq!(six[..4], four);
    ann.act(&arena, Action::Resign(true)).await.unwrap();
    let game = ann.result(&arena);
    assert_eq!((&game["termination"], &game["worker"]), (&json!("resignation"), &json!("second")));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_person_who_thinks_gives_up_the_only_slot_and_may_resign_while_a_bot_thinks() {
    let arena = Arena::without_redis("");
    let _worker = arena.worker("w", &[]);
    let [ann] = start(&arena, "chess", &["random", "Ann"]).await;
    ann.after(&arena, 1).await;
    let [bob] = start(&arena, "chess", &["random", "Bob"]).await;
    bob.after(&arena, 1).await;
    ann.play(&arena, "g8f6").await.unwrap();
    assert_eq!(ann.after(&arena, 3).await[1], "g8f6");

    let slow = v1::StartPlayRequest {
        time_control: Some("movetime=1000".into()),
        ..request("chess", &["alphabeta", "Cy"])
    };
    let mut started = admin(&arena).start_play(slow).await.unwrap();
    let cy = Link { id: started.id, secret: started.invitations.remove(0).secret };
    let mut live = v1::live_service_client::LiveServiceClient::new(arena.channel());
    let watch = v1::WatchLiveGamesRequest { id: cy.id.clone(), first_index: None };
    next(&mut live.watch_live_games(watch).await.unwrap().into_inner()).await.unwrap();
    cy.act(&arena, Action::Resign(true)).await.unwrap();
    assert_eq!(cy.result(&arena)["places"], json!([1, 2]));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_others_play_on_when_one_of_four_resigns() {
    let arena = Arena::without_redis("");
    let _worker = arena.worker("w", &[]);
    let four = |name: &&str| Configuration::builtin(name).unwrap().teams().len() == 4;
    let board = Configuration::builtin_names().find(four).unwrap();
    let [ann, bob] = start(&arena, board, &["random", "Ann", "random", "Bob"]).await;
    ann.after(&arena, 1).await;
    ann.act(&arena, Action::Resign(true)).await.unwrap();
    let (view, transcript) = bob.when(&arena, |_, it| it.moves.len() == 2).await;
    assert_eq!(
        view.game.unwrap().game.unwrap().engines.iter().filter(|it| *it == "random").count(),
        2
    );
    assert_eq!(
        (transcript.faults.len(), transcript.faults[0].ply, &transcript.termination[..]),
        (1, 1, "")
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_person_is_rated_against_engines_whose_ratings_stay_as_they_were() {
    let arena = Arena::without_redis("");
    let _worker = arena.worker("w", &[]);
    let file = randoms("configurations = ['chess']\nrounds = 2", &["a", "b"]);
    let id = arena.submit(&file);
    arena.status_when(&id, |status| status["state"] == "finished");
    let ratings =
        || arena.folder.run(&["ratings", "--arbiter", &arena.address, "--json"]).ok().json();
    let before = ratings();
    for sides in [["Ann", "random"], ["random", "Ann"]] {
        let [ann] = start(&arena, "chess", &sides).await;
        ann.act(&arena, Action::Resign(true)).await.unwrap();
        ann.result(&arena);
    }
    let people =
        PlayServiceClient::new(arena.channel()).list_people(v1::ListPeopleRequest {}).await;
    let [ann] = people.unwrap().into_inner().standings.try_into().unwrap();
    assert_eq!((&ann.engine[..], ann.games, ann.score), ("Ann", 2, 0.0));
    assert!(ann.elo.unwrap() < -50.0 && ann.elo_error.unwrap() > 0.0, "{ann:?}");
    assert_eq!(ratings(), before);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_report_that_departs_from_the_stored_moves_is_refused() {
    let arena = Arena::without_redis("");
    let [ann, bob] = start(&arena, "chess", &["Ann", "Bob"]).await;
    let mut fake_worker = FakeWorker::join(&arena, 1).await;
    for (link, text) in [(&ann, "f2f3"), (&bob, "e7e5"), (&ann, "g2g4")] {
        link.play(&arena, text).await.unwrap();
    }
    assert_eq!(fake_worker.report(&ann.id, 0, FOOLS_MATE, [2, 1]).await, v1::Disposition::Refused);
    bob.play(&arena, "d8h4").await.unwrap();
    assert_eq!(fake_worker.report(&ann.id, 0, FOOLS_MATE, [2, 1]).await, v1::Disposition::Stored);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn one_link_opens_only_so_many_streams_and_shuts_nobody_else_out() {
    let arena = Arena::without_redis("");
    let [white, black] = start(&arena, "chess", &["Ann", "Bob"]).await;
    let mut service = PlayServiceClient::new(arena.channel());
    let mut watch = async |secret: Option<&String>| {
        let request = v1::WatchPlayRequest { id: white.id.clone(), secret: secret.cloned() };
        service.watch_play(request).await
    };
    let mut streams = Vec::new();
    for _ in 0..32 {
        streams.push(watch(Some(&white.secret)).await.unwrap());
    }
    assert_eq!(watch(Some(&white.secret)).await.unwrap_err().code(), Code::ResourceExhausted);
    watch(Some(&black.secret)).await.unwrap();
    watch(None).await.unwrap();

    streams.pop();
    let reopened = async { while watch(Some(&white.secret)).await.is_err() {} };
    tokio::time::timeout(std::time::Duration::from_secs(60), reopened).await.unwrap();
}

fn assert_refused(answer: Result<(), tonic::Status>, reason: &str) {
    let status = answer.unwrap_err();
    assert_eq!(
        (status.code(), status.message().split(':').next()),
        (Code::InvalidArgument, Some(reason))
    );
}
