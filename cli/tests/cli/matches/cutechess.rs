//! What only cutechess-cli has: its output, its list of engines, its formats and its books.

use super::{FOOLS, RESIGN, folder, lines, play};
use crate::support::Arena;

/// Engines whose scores make the earlier letter win every game under [`RESIGN`].
fn ranked(names: &[&str]) -> String {
    let engine = |name: &&str| {
        format!("-engine cmd=./fool name={name} arg={} ", if *name == "A" { 900 } else { -900 })
    };
    names.iter().map(engine).collect::<String>() + "-each nodes=1 " + RESIGN
}

/// Each finished game's players, as in `A vs B`.
fn pairings(stdout: &str) -> Vec<&str> {
    lines(stdout, "Finished game")
        .into_iter()
        .map(|line| line.split(['(', ')']).nth(1).unwrap())
        .collect()
}

#[test]
fn a_command_gets_the_output_of_the_runner_that_could_run_it() {
    let both = "-engine cmd=./fool name=A -engine cmd=./fool name=B -each nodes=1 -rounds 1";
    for (flags, score_lines, has_pairs) in [
        ("", 0, true),
        ("-resultformat wide", 2, false),
        ("-pgnout a.pgn min", 2, false),
        ("-each whitepov", 2, false),
        ("-pgnout a.pgn", 2, true),
        ("-each whitepov -testEnv", 0, true),
    ] {
        let stdout = play(&folder(), &format!("{both} {flags}")).ok().stdout;
        assert_eq!(
            (lines(&stdout, "Score of A vs B").len(), stdout.contains("Ptnml")),
            (score_lines, has_pairs),
            "{flags}"
        );
    }
}

#[test]
fn each_key_of_the_list_of_engines_acts_or_is_named() {
    let folder = folder();
    let run = |keys: &str| {
        let entry = format!(
            r#"{{"name": "A", "command": "./fool", "protocol": "uci", "variants": ["standard"], {keys}}}"#
        );
        folder.write("engines.json", format!(r#"[{{"name": "broken", "ponder": 7}}, {entry}]"#));
        play(&folder, "-engine conf=A -engine cmd=./fool -each nodes=1 -games 1 -rounds 1 -debug")
    };
    let reply = run(
        r#""debug": true, "rating": 1, "options": [{"name": "Hash", "value": 9}, {"name": "Clear", "type": "button", "value": "Clear"}]"#,
    );
    let reply = reply.fails(0, &["the key \"rating\""]);
    let sent = reply.stdout.lines().filter_map(|line| line.split_once(" >A(0): "));
    let sent: Vec<_> =
        sent.map(|(stamp, line)| stamp.parse::<u64>().map(|_| line).unwrap()).take(3).collect();
    assert_eq!(sent, ["uci", "debug on", "setoption name Hash value 9"]);
    assert!(!reply.stderr.contains("Clear"));
    run(r#""validateClaims": false"#).fails(2, &["validateClaims"]);
    run(r#""restart": "sometimes""#).fails(2, &["sometimes"]);
    folder.script("fool", "sleep 5");
    run(r#""timeoutScaleFactor": 0.01"#).fails(2, &["within 300ms"]);
}

#[test]
fn in_a_pyramid_each_engine_meets_all_before_it() {
    let line =
        format!("{} -tournament pyramid -games 1 -rounds 1 -noswap", ranked(&["A", "B", "C", "D"]));
    let stdout = play(&folder(), &line).ok().stdout;
    assert_eq!(pairings(&stdout), ["B vs A", "C vs A", "C vs B", "D vs A", "D vs B", "D vs C"]);
}

#[test]
fn a_knockout_follows_its_seeds_and_names_its_winner() {
    let line = format!("{} -tournament knockout -games 4 -seeds 3", ranked(&["B", "C", "A"]));
    let stdout = play(&folder(), &line).ok().stdout;
    assert_eq!(
        pairings(&stdout),
        [["C vs A", "A vs C"].repeat(2), ["B vs A", "A vs B"].repeat(2)].concat()
    );
    assert!(stdout.contains("Winner: A\nPlace 2: B\nPlace 3: C\n"), "{stdout}");
}

#[test]
fn the_seed_decides_the_moves_of_an_engines_own_book() {
    let folder = folder();
    // From the start position: a3, b3, c3 and d3, with equal weights.
    let entries = [0x0210, 0x0251, 0x0292, 0x02d3]
        .map(|code: u128| (0x463b_9618_1691_fc9c << 64 | code << 48 | 1 << 32).to_be_bytes());
    folder.write("own.bin", entries.as_flattened());
    let first_moves = |seed: u8| {
        let engines = FOOLS.replace("name=A", "name=A book=own.bin");
        let flags = format!("-rounds 8 -maxmoves 1 -srand {seed} -pgnout file=a.pgn append=false");
        play(&folder, &format!("{engines} {flags}")).ok();
        let pgn = folder.read("a.pgn");
        let lines = pgn.lines().filter_map(|line| Some(line.split_once(" {book")?.0.to_owned()));
        Vec::from_iter(lines)
    };
    let first = first_moves(1);
    assert_eq!(first.len(), 8);
    assert_eq!(first, first_moves(1));
    assert_ne!(first, first_moves(2));
}

#[test]
fn an_engines_own_book_moves_for_it_alone_here_and_on_a_cluster() {
    let (arena, folder) = (Arena::without_redis(""), folder());
    let _worker = arena.worker("w", &["--no-sandbox"]);
    // Polyglot's key of the start position, the move f2f3, a weight, and nothing learnt.
    folder.write("own.bin", 0x463b_9618_1691_fc9c_0355_0001_0000_0000_u128.to_be_bytes());
    let token = arena.folder.path("rookery-data/tokens/admin");
    for site in
        [String::new(), format!("--arbiter {} --token-file {}", arena.address, token.display())]
    {
        let engines = FOOLS.replace("name=A", "name=A book=own.bin");
        play(&folder, &format!("{engines} -rounds 1 -pgnout file=a.pgn append=false {site}")).ok();
        let pgn = folder.read("a.pgn");
        assert_eq!(
            (pgn.matches("{book}").count(), pgn.matches("1. f3 {book} e5 {-9.00").count()),
            (1, 1),
            "{pgn}"
        );
    }
}
