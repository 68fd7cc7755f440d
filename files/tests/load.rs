//! Reading a tournament file.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::fs;

use rookery_files::{LoadError, LoadedTournament, load, schemas};
use rookery_tournament::{Builtin, EngineSettings};

/// Loads a file whose second engine has these lines, from line 6 on. Beside it lie `net` and `sub/`.
fn load_with(lines: &str) -> Result<LoadedTournament, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.toml");
    let head = "configurations = ['chess']\ntime_control = '1'\n[[engines]]\nbuiltin = 'b'\n";
    fs::write(&path, format!("{head}[[engines]]\n{lines}")).unwrap();
    fs::write(folder.path().join("net"), "weights").unwrap();
    fs::create_dir(folder.path().join("sub")).unwrap();
    load(&path, &[Builtin { name: "b".into(), version: 1 }])
}

#[test]
fn plain_keys_are_read_straight_into_an_engines_settings() {
    let loaded = load_with("restart = true\ncommand = 'cat'\ninit = ['x']\nthreads = 2").unwrap();
    let (restart, init, threads) = (true, vec!["x".into()], Some(2));
    let expected = EngineSettings { restart, init, threads, ..EngineSettings::default() };
    assert_eq!(loaded.tournament.engines[1].settings, expected);
}

#[test]
fn a_bad_key_is_refused_on_its_own_line() {
    for (lines, refusal) in [
        ("command = 'cat'\nrestart = 1", "7: invalid type: integer `1`, expected a boolean"),
        ("command = 'cat'\npnoder = true", "7: unknown key `pnoder`; did you mean `ponder`?"),
        ("command = 'cat'\nsettings = {}", "7: unknown key `settings`"),
        ("command = 'cat'\nbook = 'net'", "7: unknown key `book`"),
        ("command = 'cat'\nseed = 1", "7: unknown key `seed` in this table; move it above"),
        ("builds = [{ comand = 'cat' }]", "6: unknown key `comand`; did you mean `command`?"),
        ("command = 'cat'\n[openings]\nplys = 1", "8: unknown key `plys`; did you mean `plies`?"),
        ("command = 'cat'\nfiles = ['gone']", "7: engine \"cat\": "),
        ("name = 'x'", "5: an engine needs exactly one of"),
    ] {
        let error = load_with(lines).unwrap_err();
        let error = format!("{}: {}", error.line.unwrap_or(0), error.cause);
        assert!(error.starts_with(refusal), "{error}");
    }
}

#[test]
fn the_schema_lists_an_engines_plain_keys_among_its_others() {
    let engine = &schemas()[0].1["definitions"]["EngineTable"];
    assert_eq!(engine["additionalProperties"], false);
    assert_eq!(engine["properties"]["ponder"]["type"], "boolean");
    assert_eq!(engine["properties"].as_object().unwrap().len(), 24);
}

#[test]
fn an_option_names_a_file_beside_the_tournament_file_by_its_whole_path() {
    let lines = "command = 'cat'\ndir = 'sub'\noptions = { Net = 'net', Style = 'cat' }";
    let loaded = load_with(lines).unwrap();
    let launch = &loaded.launches["cat"];
    let net = launch.dir.with_file_name("net").display().to_string();
    assert_eq!(
        launch.options_of(&loaded.tournament.engines[1]),
        [("Net".into(), net), ("Style".into(), "cat".into())]
    );
}
