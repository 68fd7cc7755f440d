//! No command destroys a file that it did not write for the same job.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::{Folder, ROOKERY, randoms};

const PRECIOUS: &str = "my only copy\n";

fn tournament(rounds: u32) -> String {
    let top = format!("configurations = ['chess']\nrounds = {rounds}\nadjudication.max_moves = 2");
    randoms(&top, &["a", "b"])
}

fn run(folder: &Folder, line: &str) -> crate::support::Reply {
    let line = line.replace("MATCH", &format!(
        "match -engine name=a -engine name=b -each cmd={ROOKERY} 'args=bot random' nodes=1 -maxmoves 2 -rounds 1"
    ));
    folder.run(&shlex::split(&line).unwrap().iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn a_file_in_an_outputs_way_is_kept_as_a_numbered_backup() {
    for (line, file) in [
        ("run t.toml --pgn out", "out"),
        ("run t.toml --games out", "out"),
        ("board train chess --games 2 --export out", "out"),
        ("board train chess --minutes 0 --svg out", "out"),
        ("MATCH -pgnout file=out append=false", "out"),
        ("MATCH -log file=out append=false", "out"),
        ("backup out --data kept", "out"),
        ("init --schemas", "schemas/board.json"),
        ("manual man", "man/rookery.1"),
    ] {
        let folder = Folder::new();
        run(folder.write("t.toml", tournament(1)), "run t.toml --data kept").ok();
        folder.write(file, PRECIOUS).write(&format!("{file}.~1~"), "older");
        run(&folder, line).fails(0, &[&format!("{file} is kept as {file}.~2~")]);
        assert_eq!(folder.read(&format!("{file}.~2~")), PRECIOUS, "{line}");
        assert_eq!(folder.read(&format!("{file}.~1~")), "older", "{line}");
    }
}

#[test]
fn a_resumed_run_keeps_no_backup_of_its_own_games_and_a_fresh_one_does() {
    let folder = Folder::new();
    run(folder.write("t.toml", tournament(1)), "run t.toml --pgn g.pgn").ok();
    let first = folder.read("g.pgn");
    folder.write("g.pgn", &first[..first.len() - 20]);
    run(folder.write("t.toml", tournament(2)), "run t.toml --pgn g.pgn").ok();
    let whole = folder.read("g.pgn");
    assert!(whole.starts_with(&first) && !folder.path("g.pgn.~1~").exists());
    run(&folder, "run t.toml --pgn g.pgn --fresh").ok();
    assert_eq!(folder.read("g.pgn.~1~"), whole);
}

#[test]
fn a_store_or_an_input_is_never_an_output() {
    let folder = Folder::new();
    run(folder.write("t.toml", tournament(1)).write("book.pgn", "1. e4 *"), "run t.toml").ok();
    fs::copy(folder.path("rookery-data/rookery.db"), folder.path("copy")).unwrap();
    for line in [
        "run t.toml --pgn rookery-data/rookery.db",
        "run t.toml --games rookery-data/rookery.db-wal",
        "run t.toml --games rookery-data/tokens/admin",
        "run t.toml --engine-log copy",
        "board train chess --minutes 0 --export copy",
        "MATCH -pgnout file=copy",
        "backup copy",
    ] {
        run(&folder, line).fails(2, &["is part of a store"]);
    }
    for line in ["run t.toml --pgn ./t.toml", "MATCH -openings file=book.pgn -pgnout file=book.pgn"]
    {
        run(&folder, line).fails(2, &["is in use already"]);
    }
}

#[test]
fn a_match_leaves_another_config_json_and_an_unfinished_matchs_where_they_are() {
    let folder = Folder::new();
    run(folder.write("config.json", PRECIOUS), "MATCH").fails(0, &["saved as config.1.json"]);
    assert_eq!(folder.read("config.json"), PRECIOUS);

    let unfinished =
        folder.read("config.1.json").replace("\"finished\": true", "\"finished\": false");
    fs::remove_file(folder.path("config.1.json")).unwrap();
    run(folder.write("config.json", &unfinished), "MATCH")
        .fails(0, &["`rookery match -config file=config.json` resumes", "saved as config.1.json"]);
    assert_eq!(folder.read("config.json"), unfinished);
}

#[test]
fn after_a_run_the_stores_own_file_has_every_game_and_is_private() {
    let folder = Folder::new();
    run(folder.write("t.toml", tournament(2)).write("old/notes", ""), "run t.toml").ok();
    fs::copy(folder.path("rookery-data/rookery.db"), folder.path("old/rookery.db")).unwrap();
    fs::set_permissions(folder.path("old/rookery.db"), fs::Permissions::from_mode(0o644)).unwrap();
    assert_eq!(run(&folder, "ratings --data old --json").ok().json()["standings"][0]["games"], 4);
    for private in ["rookery-data", "rookery-data/rookery.db", "old/rookery.db", "old/files"] {
        assert_eq!(
            folder.path(private).metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{private}"
        );
    }
}

#[test]
fn a_match_does_not_save_its_state_over_its_own_games() {
    let folder = Folder::new();
    run(&folder, "MATCH -pgnout file=./config.json").fails(0, &["saved as config.1.json"]);
    assert!(folder.read("config.json").starts_with("[Event "));
}
