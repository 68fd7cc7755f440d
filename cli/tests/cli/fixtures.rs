//! Data folders that earlier releases wrote, which `scripts/make-fixture` keeps.

use std::{fs, path::Path};

use serde_json::Value;

use crate::support::{Arena, json_lines};

/// Asserts that `now` says all that `then` did. It may say more, and a fit may differ in its last digits.
#[track_caller]
pub fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (_, Value::Object(fields)) => {
            fields
                .iter()
                .for_each(|(key, then)| assert_holds(&now[key], then, &format!("{place}.{key}")));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, place));
        }
        (_, Value::Number(_)) => {
            let error = now.as_f64().zip(then.as_f64()).map(|(now, then)| (now - then).abs());
            assert!(error.is_some_and(|error| error < 1e-3), "{place}: {now} was {then}");
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

fn opens_whole_and_plays_on(fixture: &Path) {
    let mut arena = Arena::empty("15");
    let archive = fixture.join("data.tar.gz");
    arena.folder.start_program("tar", &["-xzf", archive.to_str().unwrap()]).wait().ok();
    arena.start_redis();
    arena.start_arbiter();

    let mut paused = Vec::new();
    for answer in json_lines(&fs::read_to_string(fixture.join("answers.jsonl")).unwrap()) {
        let command = answer["command"].as_str().unwrap();
        let words: Vec<_> = command.split(' ').chain(["--arbiter", &arena.address]).collect();
        let printed = arena.folder.run(&words).ok().stdout;
        let documents = serde_json::Deserializer::from_str(&printed).into_iter::<Value>();
        let mut documents: Value = documents.map(Result::unwrap).collect();
        let mut then = answer["prints"].clone();
        if command.starts_with("token") {
            // The first two are made anew, and so are listed last.
            for tokens in [&mut documents, &mut then] {
                tokens[0]["items"]
                    .as_array_mut()
                    .unwrap()
                    .sort_by_key(|one| one["name"].to_string());
            }
        }
        assert_holds(&documents, &then, command);
        paused.extend((then[0]["state"] == "paused").then(|| then[0].clone()));
    }

    // This needs the stored schedule, and the stored files of an author's bot.
    let [paused] = &paused[..] else { panic!("{paused:?}") };
    let (id, _worker) = (paused["id"].as_str().unwrap(), arena.worker("later", &[]));
    arena.tournament(&["resume", id]).ok();
    let finished = arena.status_when(id, |status| status["state"] == "finished");
    assert!(finished["games"] == paused["games_planned"] && finished["games"] != paused["games"]);
    assert!(arena.games(id).iter().all(|game| game["forfeits"] == Value::Array(Vec::new())));

    let board = fixture.join("harbour.toml");
    let duel = format!(
        "configurations = [{board:?}]\ntime_control = 'nodes=1'\n\
         engines = [{{ builtin = 'mcts', options = {{ Values = 'rookery-data/values' }} }}, {{ builtin = 'random' }}]"
    );
    arena.folder.write("duel.toml", duel).run(&["run", "duel.toml", "--dry-run"]).ok();
    let train = ["board", "train", board.to_str().unwrap(), "--minutes", "0", "--json"];
    assert_eq!(arena.folder.run(&train).ok().json()["games"], 2);
}

#[test]
#[ignore = "needs Redis"]
fn every_kept_data_folder_opens_whole_and_plays_on() {
    let fixtures = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures")).unwrap();
    let opened = fixtures.map(|entry| opens_whole_and_plays_on(&entry.unwrap().path())).count();
    assert!(opened > 0);
}
