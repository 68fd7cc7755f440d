//! Untidy engines, and clocks, as the flags set them.

use super::{FOOL, FOOLS, RESIGN, folder, lines, play};

const ONE_GAME: &str = "-games 1 -rounds 1";

/// The requests in the output of `-debug` that begin with `command`, to the engine `A`.
fn sent_to_a<'a>(traffic: &'a str, command: &str) -> Vec<&'a str> {
    let sent = traffic.lines().filter(|line| line.contains(" >A("));
    let sent = sent.filter_map(|line| Some(line.split_once("): ")?.1));
    sent.filter(|line| line.starts_with(command)).collect()
}

#[test]
fn neither_a_bound_nor_a_missing_score_is_adjudicated() {
    for (info, reason) in [
        ("score mate -10", "0-1 {Black wins by adjudication}"),
        ("score cp 0", "1/2-1/2 {Draw by adjudication}"),
        ("score mate -10 upperbound", "0-1 {Black mates}"),
        ("score mate 10 lowerbound", "0-1 {Black mates}"),
        ("score cp 0 lowerbound", "0-1 {Black mates}"),
        ("pv e2e4", "0-1 {Black mates}"),
    ] {
        let folder = folder();
        folder.write("hook", format!("echo info depth 3 {info}; echo bestmove $move; continue"));
        // A pawn's move starts the count towards a draw again, so knights go first.
        folder.script(
            "fool",
            &FOOL.replace("*) move=f2f3", "*b8c6) move=f2f3 ;; *b1c3) move=b8c6 ;; *) move=b1c3"),
        );
        let draw = "-draw movenumber=0 movecount=1 score=10";
        let reply = play(&folder, &format!("{FOOLS} {ONE_GAME} {RESIGN} {draw}")).ok();
        let finished = format!("Finished game 1 (A vs B): {reason}");
        assert_eq!(lines(&reply.stdout, "Finished game"), [finished], "{info}");
    }
}

#[test]
fn a_bad_option_is_reported_once_however_often_its_engine_starts() {
    let folder = folder();
    let declare = "echo option name Clear Hash type button; echo option name Fake type check >&2";
    folder.script("odd", &format!("{declare}; exec ./fool"));
    let line = "-engine cmd=./odd name=A option.Fake=true option.hash=99 'option.Clear Hash=false' \
                -engine cmd=./fool name=B -each nodes=1 restart=on -concurrency 2 -force-concurrency";
    let reply = play(&folder, &format!("{line} -openings file=book.pgn -debug")).ok();
    assert_eq!(lines(&reply.stdout, "Finished game").len(), 4);
    assert_eq!(
        reply.stderr.lines().filter(|line| line.contains("option")).collect::<Vec<_>>(),
        [
            "Warning; engine \"A\" doesn't have option \"Fake\"; drop its option.NAME=",
            "Warning; Invalid value for option: engine \"A\" does not take \"99\" for \"Hash\"; give a number from 1 to 64",
        ]
    );
    assert_eq!(
        [sent_to_a(&reply.stdout, "uci").len(), sent_to_a(&reply.stdout, "set").len()],
        [8, 0]
    );
}

#[test]
fn the_start_limit_can_be_set() {
    let folder = folder();
    folder.script("slow", "sleep 1; exec ./fool");
    let line = format!("-engine cmd=./slow -engine cmd=./fool -each nodes=1 {ONE_GAME}");
    play(&folder, &format!("{line} -startup-ms 100"))
        .fails(2, &["\"slow\"", "100ms", "raise -startup-ms"]);
    let reply = play(&folder, &format!("{line} -startup-ms 100000")).ok();
    assert!(reply.stdout.contains("0-1 {Black mates}"));
}

#[test]
fn moves_to_go_fall_from_forty_to_one_and_then_the_clock_refills() {
    let line = "-engine cmd=./random name=A -engine cmd=./random name=B -each tc=40/10+0.1 \
                timemargin=60000 -maxmoves 41 -debug";
    let traffic = play(&folder(), line).ok().stdout;
    let field = |request: &str, name: &str| -> u64 {
        request.split(' ').skip_while(|word| *word != name).nth(1).unwrap().parse().unwrap()
    };
    let requests = sent_to_a(&traffic, "go");
    // Not every random game lasts that long.
    let last = requests.iter().position(|request| request.ends_with("movestogo 1")).unwrap();
    let game = &requests[last - 39..=last + 1];
    let counts: Vec<_> = game.iter().map(|request| field(request, "movestogo")).collect();
    assert_eq!(counts, Vec::from_iter((1..=40).rev().chain([40])));
    let clocks = |request| field(request, "wtime") + field(request, "btime");
    assert_eq!(field(game[0], "btime"), 10_100);
    assert!(clocks(game[40]) > clocks(game[39]) + 10_000, "{game:?}");
}

#[test]
fn a_reply_after_a_fixed_time_loses_unless_the_margin_covers_it() {
    for (margin, reason) in [(0, "{White loses on time ("), (60_000, "{Black mates}")] {
        let folder = folder();
        folder.write("hook", "sleep 0.4");
        let line = format!("{FOOLS} st=0.1 timemargin={margin} {ONE_GAME}");
        let stdout = play(&folder, &line).ok().stdout;
        assert!(stdout.contains(reason), "{stdout}");
    }
}

#[test]
#[ignore = "needs Debian's engines"]
fn hints_name_flags_and_not_the_keys_of_a_tournament_file() {
    let folder = folder();
    folder.script("quitter", "exit 1");
    for (line, hint) in [
        ("", "add -openings file=BOOK"),
        ("-variant kinglet", "give it legal_moves=true if it can choose"),
        ("-variant fischerandom", "or choose another -variant"),
        ("-each cmd=./missing", "build it, or fix cmd="),
        ("-each dir=nowhere", "dir= is "),
        ("-each cmd=./quitter", "check its cmd=, dir= and options"),
        ("-each cmd=fairymax proto=xboard", "give it tc=, st= or depth= instead"),
    ] {
        let stderr = play(&folder, &format!("{FOOLS} {line}")).stderr;
        assert!(stderr.contains(hint), "{line}: {stderr}");
    }
}
