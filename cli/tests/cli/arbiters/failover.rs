//! One arbiter goes on when the other is killed, frozen or restarted.

use rustix::process::Signal;

use super::{both, two_arbiters, wait_for_arbiters};
use crate::support::{
    Arena, Worker, assert_each_game_once_and_no_forfeit, essence, eventually, gated, indexes,
    json_lines, nginx, play_until,
};
use crate::workers::finished;

fn restart(arena: &mut Arena, signal: Signal) {
    let arbiter = arena.arbiter.take().unwrap();
    arbiter.signal(signal);
    arbiter.wait();
    arena.start_arbiter();
}

/// Submits a Swiss of five rounds, and holds it in its second. Returns its id and its worker.
fn swiss_in_second_round(one: &Arena, two: &Arena) -> (String, Worker) {
    let mut file = gated(one)
        .replace("['chess']\nrounds = 10", "['extinction']\nformat = 'swiss'\nrounds = 5");
    for seed in 2..6 {
        file +=
            &format!("\n[[engines]]\nname = 'e{seed}'\nbuiltin = 'random'\noptions.Seed = {seed}");
    }
    let id = one.submit(&file);
    let worker = one.worker_through(&both(one, two), "w", &["--no-sandbox"]);
    // The gated engine plays two games in each round.
    play_until(one, 2);
    (id, worker)
}

/// Waits until exactly one arbiter plans a tournament. Returns that arbiter, and then the other.
fn planner_first<'a>(one: &'a Arena, two: &'a Arena) -> [&'a Arena; 2] {
    eventually("the tournament has one planner", || {
        [[one, two], [two, one]].into_iter().find(|arenas| {
            arenas.map(|arena| arena.metric("rookery_tournaments_planned"))
                == [Some(1.0), Some(0.0)]
        })
    })
}

/// Lets the Swiss that `one` submitted end, and compares what `asked` says with a local run.
fn assert_ends_as_if_undisturbed(one: &Arena, asked: &Arena, id: &str) {
    one.folder.write("gate", "999");
    let played = essence(&finished(asked, id), &asked.games(id));
    let run = ["run", "t.toml", "--data", "local", "--json", "--games", "g.jsonl"];
    let local = one.folder.run(&run).ok().json();
    assert_eq!(played, essence(&local, &json_lines(&one.folder.read("g.jsonl"))));
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn a_swiss_is_taken_over_when_its_planner_is_killed() {
    let (one, two) = two_arbiters("2", "");
    let (id, _worker) = swiss_in_second_round(&one, &two);
    let [planner, other] = planner_first(&one, &two);
    planner.arbiter.as_ref().unwrap().signal(Signal::KILL);
    assert_ends_as_if_undisturbed(&one, other, &id);
    wait_for_arbiters(other, 1);
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn a_swiss_is_taken_over_from_a_frozen_planner_which_changes_nothing_when_it_thaws() {
    let (one, two) = two_arbiters("2", "");
    let (id, _worker) = swiss_in_second_round(&one, &two);
    let [planner, other] = planner_first(&one, &two);
    planner.arbiter.as_ref().unwrap().signal(Signal::STOP);
    play_until(&one, 6);
    let before = other.games(&id);
    assert!(before.iter().any(|game| game["round"] == 3));

    planner.arbiter.as_ref().unwrap().signal(Signal::CONT);
    wait_for_arbiters(other, 2);
    wait_for_arbiters(planner, 2);
    planner_first(&one, &two);
    assert_ends_as_if_undisturbed(&one, planner, &id);
    let after = planner.games(&id);
    assert!(before.iter().all(|game| after.contains(game)));
    assert_eq!(finished(planner, &id), finished(other, &id));
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn restarting_both_arbiters_in_turn_loses_no_game_in_progress() {
    let (mut one, mut two) = two_arbiters("5", "");
    one.folder.write("t.toml", gated(&one).replace("rounds = 10", "rounds = 2"));
    let token = "rookery-data/tokens/admin";
    let submit = ["tournament", "submit", "t.toml", "--wait", "--json", "--token-file", token];
    let waiting = one.folder.start(&[&submit[..], &["--arbiter", &both(&one, &two)]].concat());
    let mut workers = Vec::new();
    for (held, addresses) in [both(&one, &two), both(&two, &one)].iter().enumerate() {
        workers.push(one.worker_through(addresses, &format!("busy {held}"), &["--no-sandbox"]));
        eventually("it starts a game", || (one.folder.read("started").len() > held).then_some(()));
    }
    // This worker would start any job whose lease was lost.
    workers.push(one.worker_through(&both(&one, &two), "idle", &["--no-sandbox"]));

    let wait_for_workers = |one: &Arena, two: &Arena| {
        eventually("every worker is connected", || {
            (one.metric("rookery_workers")? + two.metric("rookery_workers")? == 3.0).then_some(())
        });
    };
    for signal in [Signal::TERM, Signal::KILL] {
        restart(&mut one, signal);
        wait_for_workers(&one, &two);
        restart(&mut two, signal);
        wait_for_workers(&one, &two);
    }
    // The killed arbiters are counted until a lease has passed.
    wait_for_arbiters(&one, 2);
    assert_eq!(one.folder.read("started").len(), 2);

    one.folder.write("gate", "999");
    let games = two.games(waiting.wait().ok().json()["id"].as_str().unwrap());
    assert_eq!(indexes(&games), [0, 1, 2, 3]);
    assert!(games.iter().all(|game| game["worker"] != "idle"));
    assert_eq!(one.folder.read("started").len(), 4, "no game is started twice");
}

#[test]
#[ignore = "needs PostgreSQL, Redis and nginx"]
fn workers_and_a_waiting_client_behind_a_load_balancer_outlast_each_arbiter() {
    let (mut one, mut two) = two_arbiters("2", "");
    let upstream =
        format!("upstream arbiters {{ server {}; server {}; }}\n", one.address, two.address);
    let (_nginx, address) =
        nginx(&one, |server| upstream.clone() + &server.replace(&one.address, "arbiters"));
    let mut workers = ["a", "b"].map(|name| one.worker_through(&address, name, &["--no-sandbox"]));
    one.folder.write("t.toml", format!("adjudication.max_moves = 5\n{}", gated(&one)));
    let submit = ["tournament", "--arbiter", &address, "submit", "t.toml", "--wait", "--json"];
    let waiting = one.folder.start(&submit);
    play_until(&one, 4);
    one.arbiter = None;
    play_until(&one, 10);
    one.start_arbiter();
    two.arbiter = None;
    one.folder.write("gate", "999");

    let status = waiting.wait().ok().json();
    assert_each_game_once_and_no_forfeit(&one.games(status["id"].as_str().unwrap()));
    assert!(!workers.iter_mut().any(|worker| worker.process.has_ended()));
}
