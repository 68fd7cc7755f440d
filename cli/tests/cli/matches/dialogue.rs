//! What engines are sent, and what is made of their answers.

use super::{FOOL, FOOLS, folder, lines, play};
use crate::support::ROOKERY;

const ONE_GAME: &str = "-games 1 -rounds 1";

#[test]
#[ignore = "needs Debian's engines"]
fn threads_come_first_no_increment_is_left_out_and_chess960_names_its_rooks_files() {
    let folder = folder();
    folder.write("b.epd", "nrkbbqrn/pppppppp/8/8/8/8/PPPPPPPP/NRKBBQRN w KQkq -");
    let line = "-engine cmd=stockfish name=A option.Hash=1 option.Threads=1 -engine cmd=./random -each tc=60 depth=1";
    let flags = "-variant fischerandom -openings file=b.epd -maxmoves 1 -debug";
    let traffic = play(&folder, &format!("{line} {ONE_GAME} {flags}")).ok().stdout;
    assert_eq!(
        Vec::from_iter(traffic.lines().filter_map(|line| Some(line.split_once(" >A(0): ")?.1))),
        [
            "uci",
            "setoption name Threads value 1",
            "setoption name Hash value 1",
            "isready",
            "setoption name UCI_Chess960 value true",
            "ucinewgame",
            "isready",
            "position fen nrkbbqrn/pppppppp/8/8/8/8/PPPPPPPP/NRKBBQRN w GBgb - 0 1",
            "go wtime 60000 btime 60000 depth 1",
            "quit",
        ]
    );
}

#[test]
#[ignore = "needs Debian's engines"]
fn an_option_that_the_rules_would_undo_is_refused_by_name() {
    let folder = folder();
    let line = format!(
        "-engine cmd=fairy-stockfish -engine cmd=./random -each depth=1 {ONE_GAME} -maxmoves 1"
    );
    for option in ["UCI_Variant=3check", "UCI_Chess960=true"] {
        play(&folder, &line.replacen("fish", &format!("fish option.{option}"), 1))
            .fails(2, &[option, "-variant"]);
    }
    play(&folder, &line.replacen("fish", "fish option.UCI_Variant=chess", 1)).ok();
    let engines = "[[engines]]\nbuiltin = 'random'\n[[engines]]\ncommand = 'fairy-stockfish'\noptions.UCI_Variant = '3check'";
    folder.write(
        "t.toml",
        format!("configurations = ['chess']\ntime_control = 'depth=1'\n{engines}"),
    );
    folder.run(&["run", "t.toml"]).fails(2, &["UCI_Variant=3check"]);
}

#[test]
fn an_engine_may_take_its_time_after_quit_while_the_next_game_is_played() {
    let folder = folder();
    folder.write("hook", "echo >> moves.log; has_played=1");
    // The lines of the first game can be printed only once the second game is over.
    let leave = "quit) [ -z \"$has_played\" ] && exit; until [ $(wc -l < moves.log) = 8 ]; do sleep 0.02; done
                 sleep 1; head -c 200000 /dev/zero; echo >> saved; exit ;;";
    folder.script("fool", &FOOL.replace("quit) exit ;;", leave));
    play(&folder, &format!("{FOOLS} restart=on -rounds 1")).ok();
    assert_eq!(folder.read("saved").len(), 4);
}

#[test]
fn the_limits_on_getting_ready_and_on_a_ping_each_apply_to_their_own_command() {
    let slow_game = FOOL.replace("position*)", "ucinewgame) sleep 1 ;; position*)");
    let slow_ping = FOOL.replace("isready)", "isready) [ -z \"$position\" ] || sleep 1;");
    for (script, flags, ending) in [
        (&slow_game, "-ucinewgame-ms 100", "connection stalls"),
        (&slow_ping, "-ping-ms 100", "connection stalls"),
        (&slow_ping, "-ping-ms 60000", "Black mates"),
    ] {
        let stdout = play(folder().script("fool", script), &format!("{FOOLS} {ONE_GAME} {flags}"))
            .ok()
            .stdout;
        assert!(stdout.contains(ending), "{flags}: {stdout}");
    }
}

#[test]
fn flaws_get_the_warnings_on_which_fishtest_stops() {
    for (answer, flags, warning) in [
        (
            "info depth 1; echo bestmove $move",
            "",
            "No info line available to extract score from engine A",
        ),
        (
            "info score 5; echo bestmove $move",
            "",
            "Could not extract score from engine A: info score 5",
        ),
        (
            "info score cp 5 pv $move h1h8; echo bestmove $move",
            "",
            "Illegal PV move - move h1h8 from A :: Info; ",
        ),
        (
            "info score cp 5 pv a2a3; echo bestmove $move",
            "",
            "Bestmove does not match beginning of last PV - move f2f3 from A",
        ),
        (
            "info score mate 3; echo bestmove $move",
            "",
            "Sign mismatch in mate scores 3 and 3 from A (White) and B (Black)",
        ),
        ("bestmove e2e5", "", "Illegal move e2e5 played by A"),
        (
            "bestmove Nf3",
            "",
            "Move does not match uci move format, lowercase and 4/5 chars. Move Nf3 played by A",
        ),
        ("bestmove $move", "option.Hash=big", "Failed to set option"),
    ] {
        let folder = folder();
        folder.write("hook", format!("echo {answer}; continue"));
        play(&folder, &format!("{FOOLS} {flags} {ONE_GAME} -testEnv"))
            .fails(0, &[&format!("Warning; {warning}")]);
    }
}

#[test]
#[ignore = "needs Debian's engines"]
fn stockfish_gets_no_warning_and_its_pgn_names_it_its_limit_and_its_opening() {
    let folder = folder();
    folder.write(
        "b.pgn",
        "[ECO \"C20\"]\n[Opening \"King's \\\"pawn\\\"\"]\n[White \"Ada\"]\n\n1. e4 e5 *\n",
    );
    let line = "-engine cmd=stockfish name=A nodes=300 -engine cmd=stockfish name=B nodes=400 -each depth=3";
    let reply = play(
        &folder,
        &format!("{line} {ONE_GAME} -maxmoves 8 -openings file=b.pgn -pgnout file=a.pgn"),
    )
    .ok();
    assert_eq!(lines(&reply.stderr, "Warning"), [""; 0]);
    let pgn = folder.read("a.pgn");
    for tag in [
        "[EngineWhiteName \"Stockfish ",
        "[EngineBlackAuthor \"the Stockfish",
        "[BlackNodeLimit \"400\"]",
        "[DepthLimit \"3\"]",
        "[ECO \"C20\"]",
        "[Opening \"King's \\\"pawn\\\"\"]",
    ] {
        assert!(pgn.contains(tag) && !pgn.contains("Ada"), "{tag}: {pgn}");
    }
}

#[test]
fn nameless_scripts_are_called_by_their_files() {
    let folder = folder();
    folder.write("alpha.sh", FOOL).write("beta.sh", FOOL);
    let stdout = play(
        &folder,
        &format!("-engine 'cmd=sh alpha.sh' -engine cmd=sh args=beta.sh -each nodes=1 {ONE_GAME}"),
    )
    .ok()
    .stdout;
    assert!(stdout.contains("Finished game 1 (alpha vs beta)"), "{stdout}");
}

#[test]
fn a_low_limit_on_open_files_is_raised_or_else_lowers_the_concurrency() {
    for (limit, is_lowered) in [("-S", false), ("", true)] {
        let line = format!(
            "ulimit {limit} -n 100; exec '{ROOKERY}' match {FOOLS} -rounds 24 -concurrency 24 -force-concurrency"
        );
        let reply = folder().start_program("sh", &["-c", &line]).wait().ok();
        assert_eq!(reply.stdout.matches("{Black mates}").count(), 48);
        assert_eq!(
            reply.stderr.contains("so 4 are played at once"),
            is_lowered,
            "{}",
            reply.stderr
        );
    }
}
