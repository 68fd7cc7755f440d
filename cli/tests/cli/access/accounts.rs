//! What belongs to an account, and what others can do to it.

use std::fs;

use rookery_proto::v1;
use rookery_proto::v1::make_move_request::Action;
use rookery_proto::v1::side::Player;
use serde_json::json;

use super::{issue, run_as};
use crate::support::{Arena, eventually, randoms};

const BOT: &str = "while read -r line; do case $line in
    uci) echo option name Key type string default none; echo uciok ;; isready) echo readyok ;;
    go*) echo \"bestmove ${line##* }\" ;; esac; done";
const SHORT: &str = "configurations = ['chess']\nadjudication.max_moves = 2";

fn uploads(arena: &Arena) -> Vec<String> {
    let files = fs::read_dir(arena.folder.path("rookery-data/files")).unwrap();
    files.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok()).collect()
}

#[test]
fn a_new_token_gets_an_accounts_bots_only_when_that_is_asked_for() {
    let arena = Arena::without_redis("");
    issue(&arena, "author", "ada");
    arena.folder.script("bot", BOT);
    run_as(&arena, "ada", "engine submit bot --name champ --legal-moves").ok();
    run_as(&arena, "admin", "token revoke ada").ok();
    for name in ["ada", "Ada"] {
        let create = format!("token create --role author --name {name}");
        run_as(&arena, "admin", &create).fails(2, &["\"ada\" exists", "--existing-account"]);
    }
    run_as(&arena, "admin", "token create --role author --name eve --existing-account")
        .fails(2, &["no account"]);
    issue(&arena, "author --existing-account", "ada");
    let next = run_as(&arena, "ada", "engine submit bot --name champ --threads 1").ok();
    assert!(next.stdout.contains("champ@2"), "{}", next.stdout);
}

#[test]
fn a_restore_revokes_the_backups_tokens_and_keeps_their_accounts() {
    let mut arena = Arena::without_redis("");
    issue(&arena, "admin", "leaver");
    arena.folder.write("first.token", arena.folder.read("rookery-data/tokens/admin"));
    arena.folder.run(&["backup", "b"]).ok();
    for (flags, status) in [(&[][..], 1), (&["--keep-tokens"], 0)] {
        arena.arbiter = None;
        fs::remove_dir_all(arena.folder.path("rookery-data")).unwrap();
        let said = arena.folder.run(&[&["restore", "b"], flags].concat()).ok().stdout;
        assert_eq!(
            said.contains("--existing-account --role admin --name leaver"),
            flags.is_empty()
        );
        arena.start_arbiter();
        for name in ["leaver", "first"] {
            run_as(&arena, name, "token list").fails(status, &[]);
        }
        run_as(&arena, "admin", "token list").ok();
    }
}

#[test]
fn a_token_in_a_bots_folder_is_not_uploaded() {
    let arena = Arena::without_redis("");
    let token = issue(&arena, "author", "ada");
    arena
        .folder
        .write("mine/bot.toml", "command = './bot'")
        .script("mine/bot", BOT)
        .write("mine/key", &token);
    run_as(&arena, "ada", "engine submit mine --name mine").fails(0, &["key is not uploaded"]);
    arena.folder.write("mine/submit.sh", format!("ROOKERY_TOKEN={token} rookery engine submit ."));
    run_as(&arena, "ada", "engine submit mine --name mine").fails(2, &["submit.sh has your token"]);
    assert!(uploads(&arena).iter().all(|file| !file.contains(&token)));
}

#[test]
fn an_options_value_reaches_no_reader_through_a_forfeit() {
    let arena = Arena::without_redis("");
    let _worker = arena.worker("w", &[]);
    arena.folder.script("bot", &BOT.replace("go*)", "setoption*) echo $line >&2 ;; go*) exit 1;"));
    let id = arena.submit(
        &(randoms(SHORT, &["a"]) + "[[engines]]\ncommand = './bot'\noptions.Key = 's3cret'"),
    );
    arena.status_when(&id, |status| status["state"] == "finished");
    assert!(json!(arena.games(&id)).to_string().contains("s3cret"));
    for path in ["", "/games", "/export/jsonl", "/export/pgn"] {
        let answer = arena.get(&format!("/api/v1/tournaments/{id}{path}"));
        assert!(answer.contains("bot") && !answer.contains("s3cret"), "{answer}");
    }
}

#[test]
fn an_authors_match_moves_no_overall_rating_and_its_default_test_fits_the_quota() {
    let arena = Arena::without_redis("");
    issue(&arena, "author", "bob");
    let test = format!("{SHORT}\nformat = 'sprt'\nsprt = {{ elo0 = 0, elo1 = 100 }}");
    arena.folder.write("t.toml", randoms(&test, &["a", "b"]));
    let submitted = run_as(&arena, "bob", "tournament submit t.toml --json").ok().json();
    assert_eq!(submitted["games_planned"], 100_000);

    let (_worker, id) = (arena.worker("w", &[]), submitted["id"].as_str().unwrap());
    arena.status_when(id, |status| status["state"] == "finished");
    let rated = |flags: &str| run_as(&arena, "bob", &format!("ratings --json {flags}")).ok().json();
    assert_eq!(rated("")["standings"], json!([]));
    assert_eq!(rated(&format!("--tournament {id}"))["standings"].as_array().unwrap().len(), 2);
}

#[test]
fn the_upload_quota_comes_back_once_nothing_needs_the_files() {
    let mut arena = Arena::without_redis("--author-upload-mb 1");
    issue(&arena, "author", "ada");
    arena.folder.script("bot", BOT);
    arena.folder.write(
        "t.toml",
        randoms(SHORT, &["a"]) + "[[engines]]\ncommand = './bot net'\nlegal_moves = true",
    );
    let submit = |arena: &Arena, net: &str, flags: &str| {
        arena.folder.write("net", net.repeat(700_000));
        run_as(arena, "ada", &format!("tournament submit t.toml --json {flags}"))
    };
    let first = submit(&arena, "1", "").ok().json();
    submit(&arena, "2", "").fails(2, &["quota"]);
    run_as(&arena, "ada", &format!("tournament cancel {}", first["id"].as_str().unwrap())).ok();
    let worker = arena.worker("w", &[]);
    submit(&arena, "2", "--wait").ok();
    submit(&arena, "3", "--wait").ok();
    assert_eq!(uploads(&arena).len(), 2);

    drop(worker);
    arena.start_arbiter();
    eventually("the last match's files are removed", || uploads(&arena).is_empty().then_some(()));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_game_that_another_account_starts_does_not_move_a_persons_rating() {
    let arena = Arena::without_redis("");
    let _worker = arena.worker("w", &[]);
    let [ada, bob] = ["ada", "bob"].map(|name| arena.client(&issue(&arena, "author", name)));
    for (host, person) in [(&bob, "ada"), (&ada, "ada"), (&ada, "Ann"), (&bob, "Ann")] {
        let sides = [Player::Person(person.into()), Player::Bot("random".into())];
        let sides = sides.map(|player| v1::Side { player: Some(player) }).into();
        let request = v1::StartPlayRequest { board: "chess".into(), sides, time_control: None };
        let mut started = host.start_play(request).await.unwrap();
        let (id, secret) = (started.id, started.invitations.remove(0).secret);
        let resign =
            v1::MakeMoveRequest { id: id.clone(), secret, action: Some(Action::Resign(true)) };
        v1::play_service_client::PlayServiceClient::new(arena.channel())
            .make_move(resign)
            .await
            .unwrap();
        host.wait(&id, |_| {}).await.unwrap();
    }
    let mut service = v1::play_service_client::PlayServiceClient::new(arena.channel());
    let people =
        service.list_people(v1::ListPeopleRequest {}).await.unwrap().into_inner().standings;
    let mut rows: Vec<_> =
        people.iter().map(|person| (person.engine.as_str(), person.games)).collect();
    rows.sort_unstable();
    assert_eq!(
        rows,
        [("Ann", 1), ("Ann (guest of bob)", 1), ("ada", 1), ("ada (guest of bob)", 1)]
    );
}

#[test]
fn a_file_with_anyones_token_in_it_is_refused_by_its_name() {
    let arena = Arena::without_redis("");
    issue(&arena, "author", "ada");
    let token = issue(&arena, "organiser", "olga");
    arena.folder.write("mine/env.sh", format!("export SECRET={token}\n")).script("mine/bot", BOT);
    arena.folder.write("mine/bot.toml", "command = './bot'");
    run_as(&arena, "ada", "engine submit mine --name mine")
        .fails(2, &["env.sh", "has a token in it"]);
    let engine = "[[engines]]\ncommand = 'mine/bot'\nfiles = ['mine']\nlegal_moves = true";
    arena.folder.write("t.toml", randoms(SHORT, &["a"]) + engine);
    run_as(&arena, "ada", "tournament submit t.toml").fails(2, &["env.sh", "has a token in it"]);
}
