//! Who may start which game, and where.

use rookery_lab::Lab;
use rookery_proto::v1::make_move_request::Action;
use rookery_proto::v1::{self, State};
use rookery_worker::{BundlePolicy, Programs, WorkerSettings};

use super::{admin, request, start};
use crate::support::{Arena, Folder, ROOKERY};

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_game_that_cannot_be_played_is_refused_and_an_author_has_only_eight() {
    let arena = Arena::without_redis("");
    let token =
        ["token", "create", "--role", "author", "--name", "al", "--arbiter", &arena.address];
    let author = arena.client(&arena.folder.run(&token).ok().stdout);
    let refusal = async |request| author.start_play(request).await.unwrap_err().to_string();
    let timed = |control: &str| v1::StartPlayRequest {
        time_control: Some(control.into()),
        ..request("chess", &["Ann", "random"])
    };
    for (request, words) in [
        (request("chest", &["Ann", "random"]), "none is called \"chest\""),
        (request("chess", &["Ann"]), "the board has 2 teams"),
        (request("chess", &["random", "random"]), "at least one must be a person"),
        (request("chess", &["Ann", "Ann"]), "two players are called \"Ann\""),
        (request("chess", &["Ann", "nobody"]), "nobody"),
        (timed("none"), "sets no limit"),
        (timed("movetime=1000"), "time for 100 moves"),
    ] {
        let refusal = refusal(request).await;
        assert!(refusal.contains(words), "{refusal}");
    }
    for _ in 0..8 {
        author.start_play(timed("1+1")).await.unwrap();
    }
    assert!(refusal(timed("1+1")).await.contains("may have 8 games going"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_lab_that_is_opened_again_goes_on_with_its_game() {
    let folder = Folder::new();
    let data = folder.path("data");
    let lab = Lab::open(&data, Default::default()).await.unwrap();
    let mut started = lab.client().start_play(request("chess", &["Ann", "random"])).await.unwrap();
    let (id, secret) = (started.id, started.invitations.remove(0).secret);
    let act = |action| v1::MakeMoveRequest {
        id: id.clone(),
        secret: secret.clone(),
        action: Some(action),
    };
    lab.client().make_move(act(Action::Move("e2e4".into()))).await.unwrap();
    lab.client().pause_or_cancel(&id, State::Paused).await.unwrap();
    lab.close().await.unwrap();

    let mut lab = Lab::open(&data, Default::default()).await.unwrap();
    let client = lab.client().clone();
    client.set_state(&id, State::Running).await.unwrap();
    let programs = Programs {
        rookery: ROOKERY.into(),
        builtins: rookery_lab::builtins(),
        bundles: BundlePolicy::Refuse,
        sandbox: None,
    };
    let person = async {
        while client.make_move(act(Action::Move("d1e2".into()))).await.is_err() {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
        client.make_move(act(Action::Resign(true))).await.unwrap();
        std::future::pending::<()>().await;
    };
    let person = tokio::time::timeout(std::time::Duration::from_secs(120), person);
    let status = lab
        .play(&id, WorkerSettings::new("here".into(), 1, programs), person, |_| {})
        .await
        .unwrap();
    assert_eq!(
        (status.state(), status.terminations),
        (State::Finished, [("resignation".into(), 1)].into())
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs Python"]
async fn a_registered_bot_plays_a_person_once_it_is_admitted() {
    let arena = Arena::without_redis("");
    let bot = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/bots/python");
    let submit = ["engine", "submit", bot, "--name", "mine", "--arbiter", &arena.address];
    arena.folder.run(&submit).ok();
    let early = admin(&arena).start_play(request("chess", &["mine", "Ann"])).await;
    assert!(early.unwrap_err().to_string().contains("mine@1 is pending"));

    let _worker = arena.worker("w", &[]);
    arena.folder.run(&[&submit[..], &["--wait"]].concat()).ok();
    let [ann] = start(&arena, "chess", &["mine", "Ann"]).await;
    let (view, _) = ann.when(&arena, |_, it| it.moves.len() == 1).await;
    assert_eq!(view.game.unwrap().game.unwrap().engines, ["mine@1", "Ann"]);
}
