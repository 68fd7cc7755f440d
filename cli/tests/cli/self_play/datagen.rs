//! Datagens, and the files of training data.

use std::collections::{BTreeSet, HashSet};
use std::fs;

use rookery_rules::{Configuration, Position};
use serde_json::{Value, json};
use viriformat::dataformat::{Game, WDL};

use super::{HILL, HILL_ENGINE, build_hill, stockfish_repository, with_hill};
use crate::support::{Arena, Folder, eventually, json_lines};

fn manifest(folder: &Folder, out: &str) -> Value {
    serde_json::from_str(&folder.read(&format!("{out}/manifest.json"))).unwrap()
}

/// Returns the content of all of a folder's files, having checked them against its manifest.
fn content(folder: &Folder, out: &str) -> Vec<u8> {
    let files = manifest(folder, out)["files"].as_array().unwrap().clone();
    assert_eq!(fs::read_dir(folder.path(out)).unwrap().count(), files.len() + 1);
    let read = |file: &Value| {
        let path = format!("{out}/{}", file["name"].as_str().unwrap());
        assert_eq!(folder.start_program("sha256sum", &[&path]).wait().stdout[..64], file["sha256"]);
        fs::read(folder.path(&path)).unwrap()
    };
    files.iter().flat_map(read).collect()
}

fn lines(folder: &Folder, out: &str) -> Vec<Value> {
    json_lines(&String::from_utf8(content(folder, out)).unwrap())
}

/// Returns the position before each move after the opening, with that move and its score.
fn positions(game: &Value) -> Vec<(Position, String, i64)> {
    let configuration = Configuration::builtin(game["configuration"].as_str().unwrap()).unwrap();
    let (mut position, mut all) =
        (configuration.position(game["fen"].as_str().unwrap()).unwrap(), Vec::new());
    for (played, score) in
        game["moves"].as_array().unwrap().iter().zip(game["scores"].as_array().unwrap())
    {
        all.extend(
            score
                .as_i64()
                .map(|score| (position.clone(), played.as_str().unwrap().to_owned(), score)),
        );
        position.make(played.as_str().unwrap().parse().unwrap());
    }
    all
}

fn fields(fen: &str, wanted: &[usize]) -> Vec<String> {
    wanted.iter().map(|&at| fen.split(' ').nth(at).unwrap().to_owned()).collect()
}

#[test]
fn after_a_kill_the_viriformat_crate_reads_each_stored_game_back_once() {
    let folder = with_hill();
    let board = HILL.replace("['chess']", "['chess', 'chess960']");
    let rules = "[openings]\nrandom_plies = 9\n[adjudication]\nmax_moves = 50";
    let engine = format!("{HILL_ENGINE}options = {{ Alpha = 60, Beta = 40 }}");
    folder.write(
        "t.toml",
        format!("format = 'datagen'\n{board}{rules}\n[datagen]\npositions = 50_000\n{engine}"),
    );
    let arguments = ["run", "t.toml", "--out", "data", "--positions-per-file", "2k", "--json"];
    let killed = folder.start(&arguments);
    eventually("a file is whole", || folder.path("data/00001.vf").exists().then_some(()));
    drop(killed);
    let status = folder.run(&arguments).ok().json();

    let stored = json_lines(
        &folder.run(&["tournament", "games", "t", "--data", "rookery-data"]).ok().stdout,
    );
    let (bytes, mut kinds, mut openings, mut count) =
        (content(&folder, "data"), BTreeSet::new(), HashSet::new(), 0);
    let mut reader = &bytes[..];
    for game in &stored {
        let (read, positions) =
            (Game::deserialise_from(&mut reader, Vec::new()).unwrap(), positions(game));
        let (mut board, is_960) = (read.initial_position(), game["configuration"] == "chess960");
        assert!(
            openings.insert(positions[0].0.shredder_fen()) && positions[0].2.abs() <= 1_000,
            "{game}"
        );
        assert_eq!(
            (read.len(), board.castling_rights().display(true).to_string().len()),
            (
                positions.len(),
                fields(&positions[0].0.shredder_fen(), &[2])[0].trim_matches('-').len()
            )
        );
        for ((position, played, score), (packed, whites_score)) in positions.iter().zip(&read.moves)
        {
            assert_eq!(
                fields(&board.to_string(), &[0, 1, 4, 5]),
                fields(&position.fen(), &[0, 1, 4, 5])
            );
            assert_eq!(packed.display(is_960).to_string(), *played);
            assert_eq!(
                i64::from(whites_score.get()),
                if position.turn().number() == 1 { *score } else { -score }
            );
            assert!(board.legal_moves().contains(packed) && board.make_move_simple(*packed));
            kinds.insert((is_960, packed.is_castle(), packed.is_ep(), packed.is_promo()));
            count += 1;
        }
        let result =
            [(json!([1, 2]), WDL::Win), (json!([2, 1]), WDL::Loss), (json!([1, 1]), WDL::Draw)];
        assert!(result.contains(&(game["places"].clone(), read.outcome())));
    }
    assert!(reader.is_empty() && (50_000..51_000).contains(&count), "{count}");
    assert_eq!(kinds.len(), 8, "castling, en passant and promotion come in both games: {kinds:?}");
    let manifest = manifest(&folder, "data");
    assert_eq!(
        [&manifest["positions"], &status["datagen"]["positions"], &manifest["games"]],
        [count, count, stored.len()]
    );
    assert!(
        manifest["lopsided_openings"].as_u64() > Some(0)
            && manifest["complete"] == true
            && manifest["seed"] == 1,
        "{manifest}"
    );

    fs::remove_file(folder.path("data/00002.vf")).unwrap();
    folder.run(&arguments).ok();
    assert!(content(&folder, "data") == bytes);
    folder.run(&[&arguments[..], &["--fresh"]].concat()).fails(2, &["data of another tournament"]);
}

#[test]
fn json_lines_hold_four_seats_and_other_formats_are_refused_before_any_game() {
    let folder = Folder::new();
    let file = |format: &str| {
        let settings = "configurations = ['cross-4p']\ntime_control = 'depth=1'\n[adjudication]\nmax_moves = 5";
        format!(
            "format = 'datagen'\n{settings}\n[datagen]\npositions = 200\nformat = '{format}'\n[[engines]]\nbuiltin = 'random'"
        )
    };
    folder
        .write("t.toml", file("viriformat"))
        .run(&["run", "t.toml", "--out", "data"])
        .fails(2, &["holds only chess", "cross-4p"]);
    assert!(!folder.path("rookery-data").exists());
    folder.write("t.toml", file("jsonl")).run(&["run", "t.toml", "--out", "data"]).ok();
    let games = lines(&folder, "data");
    assert!(games.iter().all(|game| game["opening_plies"] == 0 && game["places"].as_array().unwrap().len() == 4));
    assert!(games.iter().map(|game| game["moves"].as_array().unwrap().len()).sum::<usize>() >= 200);
}

#[test]
fn a_datagen_ends_when_its_openings_run_out() {
    let folder = with_hill();
    let rules = "[openings]\nrandom_plies = 1\nmax_score = 5000\n[adjudication]\nmax_moves = 1";
    folder.write("t.toml", format!("format = 'datagen'\n{HILL}{rules}\n[datagen]\npositions = 999\nformat = 'bullet-text'\n{HILL_ENGINE}"));
    folder.run(&["run", "t.toml", "--out", "data"]).fails(1, &["every opening has been played"]);
    let text = String::from_utf8(content(&folder, "data")).unwrap();
    assert_eq!(HashSet::<&str>::from_iter(text.lines()).len(), 40);
    assert!(
        text.lines().all(|line| line.split(" | ").count() == 3 && line.ends_with(" | 0.5")),
        "{text}"
    );
}

#[test]
#[ignore = "needs the sandbox"]
fn on_a_cluster_genfens_reads_its_book_and_no_position_is_kept_twice() {
    let arena = Arena::new("15");
    build_hill(&arena.folder);
    arena.folder.write("books/rank.epd", "r3k2r");
    let rules = "[openings]\ngenfens = 'rooks'\nfile = 'books/rank.epd'\nmax_score = 5000\n[adjudication]\nmax_moves = 1";
    let id = arena.submit(&format!("format = 'datagen'\n{HILL}{rules}\n[datagen]\npositions = 80\nformat = 'jsonl'\n{HILL_ENGINE}"));
    let _workers = ["one", "two"].map(|name| arena.worker(name, &[]));
    let status = arena.status_when(&id, |status| status["state"] != "running");
    assert!(status["datagen"]["repeated_openings"].as_u64() > Some(0), "{status}");
    arena.tournament(&["games", &id, "--out", "data"]).ok();
    let games = lines(&arena.folder, "data");
    let starts = HashSet::<&str>::from_iter(games.iter().map(|game| game["fen"].as_str().unwrap()));
    assert!(
        games.len() >= 40
            && starts.len() == games.len()
            && starts.iter().all(|fen| fen.starts_with("r3k2r/")),
        "{starts:?}"
    );
}

#[test]
fn any_chess_tournament_is_exported_without_its_forfeits() {
    let folder = with_hill();
    let others = format!(
        "{HILL_ENGINE}name = 'b'\n{HILL_ENGINE}name = 'crashes'\noptions = {{ CrashAbove = 0 }}"
    );
    folder.write("t.toml", format!("{HILL}[openings]\nrandom_plies = 2\n[adjudication]\nmax_moves = 3\n{HILL_ENGINE}{others}"));
    folder.run(&["run", "t.toml"]).ok();
    let export = |more: &[&str]| {
        folder.run(
            &[&["tournament", "games", "t", "--data", "rookery-data", "--json"], more].concat(),
        )
    };
    let written = export(&["--out", "data", "--format", "pgn"]).ok().json();
    assert_eq!([&written["games"], &written["games_left_out"], &written["positions"]], [2, 4, 12]);
    assert_eq!(String::from_utf8(content(&folder, "data")).unwrap().matches("[FEN ").count(), 2);
    export(&["--out", "data", "--format", "viriformat"]).fails(2, &["holds these games as pgn"]);
    folder.write("mine/00001.vf", "mine");
    export(&["--out", "mine"]).fails(2, &["mine/00001.vf is not from this tournament"]);
}

#[test]
#[ignore = "needs Debian's engines"]
fn datagen_in_a_repository_names_the_commit_and_goes_on_to_more_positions() {
    let folder = stockfish_repository();
    folder.write(".big.nnue", "weights");
    let datagen = |positions| {
        folder
            .run(&[
                "datagen",
                "--positions",
                positions,
                "--time-control",
                "depth=1",
                "--network",
                ".big.nnue",
            ])
            .ok();
        manifest(&folder, "training-data")
    };
    let (first, second) = (datagen("100"), datagen("1k"));
    assert_eq!(
        first["commit"],
        folder.start_program("git", &["rev-parse", "HEAD"]).wait().stdout.trim()
    );
    assert_eq!(
        first["network"]["blake3"],
        rookery_tournament::ContentHash::of(b"weights").to_string()
    );
    assert!(
        second["tournament"] == first["tournament"] && second["positions"].as_u64() >= Some(1_000),
        "{second}"
    );
}
