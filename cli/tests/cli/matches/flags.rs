//! The command lines that people and testing frameworks write.

use std::io::Read;

use super::{FOOLS, RESIGN, folder, game_numbers, lines, play, sorted};

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1\n";

/// Each game's number and engines.
fn schedule(line: &str) -> String {
    let reply = play(&folder(), &format!("{FOOLS} {line}")).ok();
    let names =
        |line: &str| line[14..line.find(':').unwrap()].replace([' ', '(', ')', 'v', 's'], "");
    sorted(lines(&reply.stdout, "Finished game").into_iter().map(names).collect()).join(" ")
}

#[test]
fn games_are_numbered_and_seated_as_in_fastchess() {
    for (line, expected) in [
        ("", "1AB 2BA 3AB 4BA"),
        ("-repeat -games 3", "1AB 2BA 3AB 4BA 5AB 6BA"),
        ("-games 3 -rounds 1", "1AB 2BA 3AB"),
        ("-rounds 1 -noswap", "1AB 2AB"),
        ("-rounds 1 -reverse -wait 1", "1BA 2AB"),
        ("-rounds 1 -engine cmd=./fool name=A", "1AB 2BA 3AA_2 4A_2A 5BA_2 6A_2B"),
        ("-rounds 1 -engine cmd=./fool name=C -tournament gauntlet", "1AB 2BA 3AC 4CA"),
    ] {
        assert_eq!(schedule(line), expected, "{line}");
    }
}

#[test]
fn a_command_line_of_fishtest_runs_unchanged() {
    let folder = folder();
    folder.write("book.epd", START).write("results.pgn", "stale");
    let reply = play(
        &folder,
        "-testEnv -recover -repeat -games 2 -rounds 2 -ratinginterval 1 -scoreinterval 1 \
         -autosaveinterval 0 -report penta=true -pgnout file=results.pgn append=false -crc32 pgn=true \
         -site https://tests.example/view/1 -event 'Batch 3: \"new\" vs base' -srand 7 \
         -resign movecount=3 score=600 -draw movenumber=34 movecount=8 score=20 -variant standard \
         -concurrency 2 -openings file=book.epd format=epd order=random plies=16 start=5 -check-mate-pvs \
         -engine name=New-1a tc=60.000+0.600 cmd=./fool dir=. option.Hash=16 \
         -engine name=Base-2b tc=60.000+0.600 cmd=./fool dir=. option.Hash=16 -each proto=uci option.Threads=1",
    )
    .ok();
    assert_eq!(
        lines(&reply.stdout, "Games: "),
        [
            "Games: 2, Wins: 1, Losses: 1, Draws: 0, Points: 1.0 (50.00 %)",
            "Games: 4, Wins: 2, Losses: 2, Draws: 0, Points: 2.0 (50.00 %)"
        ]
    );
    assert!(reply.stdout.contains("Results of New-1a vs Base-2b (60+0.6, 1t, 16MB, book.epd):"));
    let pgn = folder.read("results.pgn");
    assert!(
        pgn.starts_with("[Event \"Batch 3: \\\"new\\\" vs base\"]\n[Site \"https://tests.example")
    );
    let mut crc = flate2::Crc::new();
    let sums = pgn.split_inclusive("0-1\n\n").map(|game| {
        crc.update(game.as_bytes());
        format!("File results.pgn has CRC32: {:#x}", crc.sum())
    });
    assert_eq!(lines(&reply.stdout, "File "), sums.collect::<Vec<_>>());
    assert!(reply.stdout.rfind("has CRC32") < reply.stdout.rfind("Ptnml"));
    assert!(!folder.path("config.json").exists());
}

#[test]
fn a_command_line_of_openbench_runs_unchanged() {
    let folder = folder();
    folder.write("Books/b.epd", START).write("Engines/net", "").script("Engines/e", "exec ../fool");
    let reply = play(
        &folder,
        "-recover -variant standard -testEnv -concurrency 2 -rounds 10 -games 2 \
         -resign movecount=3 score=400 -draw movenumber=40 movecount=8 score=10 \
         -engine dir=Engines/ cmd=./e proto=uci tc=inf nodes=25000 option.Threads=1 name=E-dev \
         -engine dir=Engines/ cmd=./e proto=uci st=60.00 timemargin=250 option.Hash=8 name=E-base \
         -openings file=Books/b.epd format=epd order=random start=9 -srand 12 \
         -pgnout file=PGNs/1.pgn seldepth=true nodes=true match_line='^info string pgncomment .*'",
    )
    .ok();
    assert!(reply.stdout.contains("\nFinished game 20 (E-base vs E-dev): 0-1 {Black mates}\n"));
    assert!(reply.stdout.is_ascii() && !reply.stdout.trim_end().contains("\n\n"));
    assert_eq!(sorted(game_numbers(&folder.read("PGNs/1.pgn"))), Vec::from_iter(1..=20));
}

#[test]
fn engines_come_from_the_list_of_cute_chess() {
    let folder = folder();
    folder.write("hook", "echo grumble >&2").write(
        "engines.json",
        r#"[{"name": "Fool", "command": "./fool 5", "protocol": "uci", "initStrings": ["hello"],
             "stderrFile": "err.txt", "options": [{"name": "Hash", "type": "spin", "value": 32}]}]"#,
    );
    assert_eq!(play(&folder, "-engines").ok().stdout, "Fool\n");
    let line =
        "-engine conf=Fool -engine name=Twin conf=Fool -each tc=40/1:30+1 -games 1 -rounds 1";
    let reply = play(&folder, &format!("{line} -debug")).ok();
    for part in ["Finished game 1 (Fool vs Twin)", ": hello\n", "name Hash value 32", "score cp 5 "]
    {
        assert!(reply.stdout.contains(part), "{part}: {}", reply.stdout);
    }
    assert_eq!(folder.read("err.txt"), "grumble\n".repeat(4));
}

#[test]
fn a_packed_log_holds_the_traffic_and_the_results() {
    let folder = folder();
    let log = "-log file=logs/a level=info engine=true compress=true";
    play(&folder, &format!("{FOOLS} {RESIGN} {log}")).ok();
    let file = folder.path("logs").read_dir().unwrap().next().unwrap().unwrap().path();
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(file).unwrap())
        .read_to_string(&mut text)
        .unwrap();
    assert!(text.contains("): go nodes 50\n") && text.contains("INFO Finished match\n"), "{text}");
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name_before_any_game() {
    let folder = folder();
    for (line, words) in [
        ("-round 3", "-round: there is no such flag; did you mean -rounds?"),
        ("-rounds 0", "-rounds 0: it must be at least 1"),
        ("-rounds", "-rounds: it takes one value"),
        ("-tournament swiss", "-tournament swiss: that is not supported"),
        ("-tournament knockout -noswap", "drop -noswap"),
        ("-engine cmd=./fool book=fool", "entry"),
        ("-variant xiangqi", "-variant: \"xiangqi\""),
        ("-openings file=a.pgn policy=encounter -games 4", "policy=encounter: "),
        ("-each trust", "-each trust: "),
        ("-each tc=hg10", "hg10"),
        ("-each nodes=0", "nothing limits its thinking"),
        ("-each cmd=./missing", "./missing"),
        ("-draw moves=3", "-draw moves=3: there is no such setting"),
        ("-sprt elo0=5 elo1=0", "-sprt: elo0 must be below elo1"),
        ("-sprt elo1=5 -engine cmd=./fool", "-sprt compares two engines"),
        ("-openings file=none.epd", "none.epd"),
        ("-pgnout file=fool/a.pgn", "cannot write fool/a.pgn"),
        ("-tb nowhere", "-tb: "),
        ("-config file=fool", "-config reads only a file that"),
        ("--resume", "--resume needs"),
        ("--arbiter=127.0.0.1:1 -wait 5", "-wait applies only to games on this machine"),
    ] {
        assert_eq!(play(&folder, &format!("{FOOLS} {line}")).fails(2, &[words]).stdout, "");
    }
}

#[test]
fn the_version_the_help_and_the_protocol_check_need_no_match() {
    let folder = folder();
    for flag in ["--version", "-version"] {
        assert_eq!(
            play(&folder, flag).ok().stdout,
            concat!("rookery ", env!("CARGO_PKG_VERSION"), "\n")
        );
    }
    assert!(play(&folder, "-help").ok().stdout.contains("-sprt elo0="));
    play(&folder, "--compliance ./random").ok();
    play(&folder, "--compliance").fails(2, &["name the engine"]);
}
