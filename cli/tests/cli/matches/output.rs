//! What a match prints and records.

use super::{FOOLS, RESIGN, folder, game_numbers, lines, play, sorted};
use crate::support::Arena;

/// Holds the second game of `book.pgn` back until the fourth has been printed.
const HOLD_GAME_2: &str = r#"case $1$position in 900*'moves f2f3')
    until grep -q 'Finished game 4' .*.out; do sleep 0.01; done ;; esac"#;

/// The movetext of the first game, without the times.
fn moves(pgn: &str) -> String {
    let words = pgn.split("\n\n").nth(1).unwrap().split_whitespace();
    let timeless = |word: &'_ str| match word.split_once('s') {
        Some((time, rest)) if time.parse::<f64>().is_ok() => format!("T{rest}"),
        _ => word.to_owned(),
    };
    words.map(timeless).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_match_prints_the_lines_of_fastchess() {
    let reply = play(&folder(), &format!("{FOOLS} option.Hash=8 -rounds 1")).ok();
    let (fixed, rest) = reply.stdout.split_once("Runner: ").unwrap();
    assert_eq!(
        fixed,
        "Started game 1 of 2 (A vs B)
Finished game 1 (A vs B): 0-1 {Black mates}
Started game 2 of 2 (B vs A)
Finished game 2 (B vs A): 0-1 {Black mates}
--------------------------------------------------
Results of A vs B (50 nodes, NULL, 8MB):
Elo: 0.00 +/- 273.96, nElo: 0.00 +/- 480.55
LOS: 50.00 %, DrawRatio: 100.00 %, PairsRatio: 0.00
Games: 2, Wins: 1, Losses: 1, Draws: 0, Points: 1.0 (50.00 %)
Ptnml(0-2): [0, 0, 1, 0, 0], WL/DD Ratio: 1.00
--------------------------------------------------
Player: A
  Won: checkmate 1
  Lost: checkmate 1
  Faults: none
Player: B
  Won: checkmate 1
  Lost: checkmate 1
  Faults: none
"
    );
    assert!(rest.contains(" for each move\nFinished match\nTotal Time: 00:0"), "{rest}");
}

#[test]
fn the_cutechess_format_scores_each_game() {
    let reply =
        play(&folder(), &format!("{FOOLS} {RESIGN} -rounds 1 -output format=cutechess")).ok();
    assert_eq!(
        lines(&reply.stdout, "Score"),
        ["Score of A vs B: 1 - 0 - 0  [1.000] 1", "Score of A vs B: 2 - 0 - 0  [1.000] 2"]
    );
    assert!(reply.stdout.contains("(B vs A): 0-1 {Black wins by adjudication}\n"));
}

#[test]
fn pairs_are_formed_by_number_whichever_game_ends_first() {
    let folder = folder();
    folder.write("hook", HOLD_GAME_2);
    let flags = "-openings file=book.pgn -concurrency 2 -ratinginterval 1";
    let reply = play(&folder, &format!("{FOOLS} {flags}")).ok();
    assert!(lines(&reply.stdout, "Finished game")[3].starts_with("Finished game 2 "));
    assert_eq!(
        lines(&reply.stdout, "Ptnml"),
        [
            "Ptnml(0-2): [0, 0, 1, 0, 0], WL/DD Ratio: 1.00",
            "Ptnml(0-2): [0, 0, 2, 0, 0], WL/DD Ratio: 2.00"
        ]
    );
}

#[test]
fn a_sequential_test_takes_games_in_the_order_of_the_schedule() {
    let folder = folder();
    folder.write("hook", HOLD_GAME_2);
    let flags =
        "-openings file=book.pgn -concurrency 2 -rounds 2 -sprt elo0=0 elo1=5 -pgnout a.pgn";
    let reply = play(&folder, &format!("{FOOLS} {flags}")).ok();
    assert_eq!(game_numbers(&folder.read("a.pgn")), [1, 2, 3, 4]);
    assert!(!reply.stdout.contains("accepted"));
}

/// 300 won pairs give 6.04312, so the 147th is the first past ln 19.
const WON_TEST: &str = "LLR: 2.96 (100.6%) (-2.94, 2.94) [0.00, 5.00]
--------------------------------------------------
SPRT ([0.00, 5.00]) completed - H1 was accepted
";
const SPRT: &str = "-sprt elo0=0 elo1=5 alpha=0.05 beta=0.05 -rounds 10000";
const VARIED: &str = "-openings file=varied.epd";

/// With a book of start positions that differ only in their move numbers, so that no game repeats.
fn folder_with_a_long_book() -> crate::support::Folder {
    let start = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0";
    let folder = folder();
    folder.write("varied.epd", (1..=999).map(|n| format!("{start} {n}\n")).collect::<String>());
    folder
}

#[test]
fn a_sequential_test_of_one_pair_played_again_and_again_ends_undecided() {
    let reply = play(&folder(), &format!("{FOOLS} {RESIGN} {SPRT} --json")).ok();
    let (status, said) = (reply.json(), &reply.stderr);
    assert!(said.contains("19 of its 20 pairs repeat") && !said.contains("accepted"), "{said}");
    assert_eq!(
        (&status["sprt"]["verdict"], &status["state"]),
        (&"continue".into(), &"finished".into())
    );
    assert!(status["sprt"]["elo_error"].as_f64() > status["sprt"]["elo"].as_f64());
}

#[test]
fn a_sequential_test_ends_at_the_first_crossing() {
    let folder = folder_with_a_long_book();
    let reply =
        play(&folder, &format!("{FOOLS} {RESIGN} {SPRT} {VARIED} -concurrency 2 -pgnout a.pgn"))
            .ok();
    assert!(reply.stdout.contains(WON_TEST), "{}", reply.stdout);
    assert!(reply.stdout.contains("Games: 294, Wins: 294, Losses: 0, Draws: 0, Points: 294.0 ("));
    assert_eq!(game_numbers(&folder.read("a.pgn")), Vec::from_iter(1..=294));
}

#[test]
fn a_sequential_test_of_single_games_reaches_its_verdict_with_any_sides() {
    for flags in ["-noswap -games 1", "-games 1", "-output format=cutechess"] {
        let line = format!("{FOOLS} {RESIGN} {VARIED} -sprt elo0=0 elo1=50 {flags} --json");
        let status = play(&folder_with_a_long_book(), &line).ok().json();
        assert_eq!(status["sprt"]["verdict"], "H1", "{flags}");
    }
}

#[test]
fn a_cluster_plays_the_same_test_and_ends_it_by_itself() {
    let (arena, folder) = (Arena::new("30"), folder_with_a_long_book());
    let _worker = arena.worker("one", &["--no-sandbox"]);
    let token = arena.folder.path("rookery-data/tokens/admin");
    let site = format!("--arbiter {} --token-file {}", arena.address, token.display());
    let reply = play(&folder, &format!("{FOOLS} {RESIGN} {SPRT} {VARIED} {site} --json")).ok();
    assert!(reply.stderr.contains(WON_TEST), "{}", reply.stderr);
    let status = reply.json();
    assert_eq!((&status["state"], &status["sprt"]["verdict"]), (&"finished".into(), &"H1".into()));
    assert_eq!(status["standings"][0]["games"], status["games"]);
    assert_eq!(status["elo_difference"], status["sprt"]["elo"]);
}

#[test]
fn each_fault_uses_the_words_that_are_counted_once_and_quotes_the_engine_as_it_spoke() {
    let words = "install: timeout in `command`";
    let noise = format!("echo '{words}' >&2");
    for (fault, limit, reason, word, termination) in [
        ("exit 1", "", "White disconnects}", "disconnect", "abandoned"),
        ("move=e2e5", "", "White makes an illegal move}", "an illegal", "illegal move"),
        ("sleep 60", "st=2", "White loses on time (", "on time", "time forfeit"),
    ] {
        let folder = folder();
        folder.write("hook", format!("{noise}; {fault}"));
        let reply =
            play(&folder, &format!("{FOOLS} {limit} -games 1 -rounds 1 -pgnout a.pgn")).ok();
        let all = reply.stdout + &reply.stderr;
        assert!(all.contains(&format!("Finished game 1 (A vs B): 0-1 {{{reason}")), "{all}");
        assert_eq!(all.contains(words), limit.is_empty(), "{all}");
        let all = all.replace(words, "");
        for counted in ["disconnect", "stall", "on time", "timeout", "an illegal"] {
            assert_eq!(all.matches(counted).count(), usize::from(counted == word), "{all}");
        }
        assert!(folder.read("a.pgn").contains(&format!("[Termination \"{termination}\"]")));
    }
}

#[test]
fn strict_stops_at_a_bad_option_in_the_words_that_fishtest_knows() {
    let reply = play(&folder(), &format!("{FOOLS} option.Hush=1 option.Hash=99 -strict"));
    let words = ["Warning; engine \"A\" doesn't have option", "Warning; Invalid value for option"];
    assert_eq!(reply.fails(1, &words).stdout, "");
}

#[test]
fn a_claimed_mate_must_be_shown() {
    let folder = folder();
    folder.write("hook", "echo \"info depth 1 score mate 1 pv $move\"");
    let reply =
        play(&folder, &format!("{FOOLS} -games 1 -rounds 1 -check-mate-pvs -pgnout a.pgn")).ok();
    let false_claim =
        |name| format!("Warning; Mating PV does not end with checkmate - from {name}");
    assert_eq!(lines(&reply.stderr, "Warning"), ["A", "B", "A"].map(false_claim));
    assert!(!folder.read("a.pgn").contains("line="));
}

#[test]
fn the_pgn_has_the_notation_and_the_comments_that_are_asked_for() {
    for (settings, expected) in [
        ("min", "1. f3 e5 2. g4 Qh4# 0-1"),
        ("min=true notation=lan", "1. f2f3 e7e5 2. g2g4 Qd8h4# 0-1"),
        ("min=true notation=uci", "1. f2f3 e7e5 2. g2g4 d8h4 0-1"),
        (
            "seldepth=true nodes=true pv=true match_line=^info.string",
            "1. f3 {book} e5 {book} 2. g4 {+9.00/3 T, n=50, sd=4, pv=\"g2g4\", line=\"info string (x)\"} \
             Qh4# {-9.00/3 T, n=50, sd=4, pv=\"d8h4\", line=\"info string (x)\", Black mates} 0-1",
        ),
    ] {
        let folder = folder();
        folder.write("hook", "echo 'info string {x}'");
        let flags = "-openings file=book.pgn start=2 -rounds 1 -epdout end.epd -pgnout games/a.pgn";
        play(&folder, &format!("{FOOLS} {flags} {settings}")).ok();
        assert_eq!(moves(&folder.read("games/a.pgn")), expected);
        let end = "rnb1kbnr/pppp1ppp/8/4p3/6Pq/5P2/PPPPP2P/RNBQKBNR w KQkq - hmvc 1; fmvn 3;\n";
        assert_eq!(folder.read("end.epd"), end.repeat(2));
    }
}

#[test]
fn a_board_of_three_teams_is_played_in_every_rotation() {
    let flags = "-engine cmd=./random -engine cmd=./random -engine cmd=./random -each depth=1";
    let reply = play(&folder(), &format!("{flags} -variant triad-3p -rounds 1 -maxmoves 2")).ok();
    let finished = sorted(lines(&reply.stdout, "Finished game"));
    assert!(finished.len() >= 3, "{finished:?}");
    assert!(finished.iter().all(|line| line.ends_with("): 1-1-1 {Draw by adjudication}")));
}
