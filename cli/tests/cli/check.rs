//! `rookery engine check`, on real engines and on scripts that each have one fault.

use serde_json::{Value, json};

use crate::support::{Folder, ROOKERY};

/// The report, whose verdict must agree with the exit status.
fn check(folder: &Folder, arguments: &[&str]) -> Value {
    let reply = folder.run(&[&["engine", "check", "--json"], arguments].concat());
    let report = reply.json();
    assert_eq!(reply.status, Some(i32::from(report["verdict"] == "fail")), "{reply:?}");
    report
}

fn check_script(body: &str, flags: &[&str]) -> Value {
    check(Folder::new().script("engine", body), &[&["./engine"], flags].concat())
}

/// The random bot, behind `sed` scripts that spoil what it is sent and what it answers.
fn check_spoilt(input: &str, output: &str) -> Value {
    let body =
        format!("sed -u -e '{input}' -e /^quit/q | '{ROOKERY}' bot random | sed -u '{output}'");
    check_script(&body, &["--protocol", "uci"])
}

/// A script that answers `uci` and `isready`, unless one of `cases` comes first.
fn bot(cases: &str) -> String {
    format!(
        "while read -r line; do case $line in\n{cases}\n\
         uci) echo uciok;; isready) echo readyok;; quit) exit;; esac; done"
    )
}

fn steps(report: &Value) -> &[Value] {
    report["steps"].as_array().unwrap()
}

fn named<'a>(report: &'a Value, verdict: &str) -> Vec<&'a str> {
    let chosen = steps(report).iter().filter(|step| step["verdict"] == verdict);
    chosen.map(|step| step["name"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_says(report: &Value, name: &str, field: &str, words: &str) {
    let step = steps(report).iter().find(|step| step["name"] == name).unwrap();
    assert!(step[field].as_str().unwrap().contains(words), "{step:#}");
}

#[test]
fn the_built_in_bots_pass_every_step() {
    for bot in ["random", "greedy"] {
        let report = check(&Folder::new(), &[ROOKERY, "bot", bot]);
        assert_eq!((&report["verdict"], steps(&report).len()), (&json!("pass"), 27), "{report:#}");
        assert_says(&report, "configurations", "finding", "every built-in one");
    }
}

#[test]
#[ignore = "needs Debian's engines"]
fn every_debian_engine_can_play_in_the_protocol_that_it_speaks() {
    let uci = ["stockfish", "fairy-stockfish", "ethereal-chess", "toga2", "glaurung"];
    for (protocol, engines) in [("uci", &uci[..]), ("xboard", &["gnuchess", "fairymax", "phalanx"])]
    {
        for &engine in engines {
            // On some machines Fairy-Max crashes in a game that follows another, so it is made to
            // ask for a new process for each.
            let report = match engine {
                "fairymax" => check_script("fairymax | sed -u 's/done=1/reuse=0 done=1/'", &[]),
                _ => check(&Folder::new(), &[engine]),
            };
            assert_eq!(report["protocol"], protocol, "{engine}");
            assert_ne!(report["verdict"], "fail", "{report:#}");
            if engine == "toga2" {
                assert_says(&report, "nodes", "cure", "do not use `nodes=` with it");
            }
        }
    }
}

#[test]
fn a_bot_that_only_moves_legally_passes_with_warnings() {
    let report = check_spoilt("s/^go.*/go depth 1/", "/^\\(id\\|option\\|info\\)/d");
    assert_eq!(report["verdict"], "warn", "{report:#}");
    assert_eq!(named(&report, "warn"), ["id", "score", "stop", "searchmoves"]);
    assert_says(&report, "configurations", "finding", "it can play chess; others need the option");
}

#[test]
fn a_bot_that_only_picks_from_searchmoves_is_told_to_ask_for_legal_moves() {
    let report = check_script(&bot("go*) echo \"bestmove ${line##* }\";;"), &[]);
    assert_eq!(report["needs_legal_moves"], true);
    assert_eq!(named(&report, "warn"), ["id", "first move", "score", "stop"]);
    assert_says(&report, "first move", "cure", "`legal_moves = true`");
}

#[test]
fn buffered_output_is_named_as_the_cause_of_silence() {
    let body = format!("out=$('{ROOKERY}' bot random); echo \"$out\"");
    let report = check_script(&body, &["--timeout", "1"]);
    assert_eq!(named(&report, "fail"), ["uci"]);
    assert_says(&report, "uci", "finding", "its output is buffered");
}

#[test]
fn a_program_that_floods_or_never_reads_cannot_hold_the_check_up() {
    for body in ["exec yes", "exec sleep 600", "exec cat /dev/zero"] {
        let report = check_script(body, &["--timeout", "0.2"]);
        assert_says(&report, "uci", "finding", "no `uciok` came within 0.2 s");
        assert!(steps(&report)[0]["exchange"].as_array().unwrap().len() <= 12);
    }
}

#[test]
fn a_crash_shows_standard_error_and_the_check_goes_on_with_a_new_process() {
    let cases = "*f7f8n) echo 'no such piece' >&2; exit 3;;\ngo*) echo \"bestmove ${line##* }\";;";
    let report = check_script(&bot(cases), &[]);
    assert_eq!(named(&report, "fail"), ["after an underpromotion"]);
    assert_says(&report, "after an underpromotion", "finding", "exit status: 3");
    assert_says(&report, "after an underpromotion", "stderr", "no such piece");
    assert!(named(&report, "pass").contains(&"after en passant"));
}

#[test]
fn each_fault_that_forfeits_games_fails_its_own_step() {
    for (input, output, step, words) in [
        ("", "s/^\\(bestmove a7a8\\)./\\1/", "promotion", "`a7a8` is illegal"),
        ("", "s/^bestmove g7g6/bestmove (none)/", "as Black", "`(none)` is not a move"),
        ("s/fen 8.5k2.*/startpos/", "", "from a FEN", "is illegal"),
        ("/wtime 600000/d", "", "own clock", "no `bestmove` came within 2 s"),
    ] {
        let report = check_spoilt(input, output);
        assert_eq!(named(&report, "fail"), [step]);
        assert_says(&report, step, "finding", words);
    }
}

#[test]
fn a_second_bestmove_fails() {
    assert_eq!(named(&check_spoilt("", "/^bestmove/p"), "fail")[0], "one bestmove");
}

#[test]
fn an_engine_that_never_moves_is_not_asked_again_and_again() {
    let report = check_script(&bot("go*) exit 1;;"), &[]);
    assert_eq!(named(&report, "fail"), ["first move"]);
    assert_eq!(steps(&report).len(), 6);
}

#[test]
fn options_are_sent_as_in_a_game_and_bad_ones_are_warnings() {
    let cases = "uci) echo 'option name Net File type string default a'\n\
                 echo 'option name Hash type spin'; echo uciok;;\nisready) exit;;";
    let report = check_script(&bot(cases), &["--option", "net file=b=c", "--option", "Hsah=1"]);
    assert_says(&report, "option lines", "finding", "`option name Hash type spin` has no default");
    assert_says(&report, "options given", "finding", "did you mean \"Hash\"?");
    assert_eq!(
        steps(&report)[4]["exchange"],
        json!(["> setoption name Net File value b=c", "> isready"])
    );
}

#[test]
fn an_engine_that_will_not_exit_is_warned_of() {
    let report = check_script(&format!("'{ROOKERY}' bot random; exec sleep 600"), &[]);
    assert_eq!(named(&report, "warn"), ["quit", "end of input"]);
}

#[test]
fn an_xboard_engine_is_spoken_to_as_it_declares() {
    let cases = "uci) ;;\nprotover*) echo 'feature usermove=1 san=1 setboard=1 ping=1 done=1';;\n\
                 ping*) echo \"pong ${line#* }\";; new) move=e4;;\n\
                 'usermove Qh4+') move=g3;; 'usermove Qh5+') move=g7g6;; setboard*) move=c3c1;;\n\
                 go) echo \"move $move\";;";
    let report = check_script(&bot(cases), &[]);
    assert_eq!(report["protocol"], "xboard");
    assert_eq!(
        (named(&report, "fail"), named(&report, "warn")),
        (vec!["promotion"], vec!["score"])
    );
}

#[test]
fn no_xboard_engine_that_could_play_a_game_is_failed() {
    let plays = "uci) ;; ping*) echo \"pong ${line#* }\";; 'usermove d8h4') move=g3;;\n\
                 black) move=g6;; 'setboard 8/5k2'*) move=Rc1;; setboard*) move=a7a8;;\n\
                 new) move=e4;; go) echo \"move $move\";;";
    let declare = "echo feature ping=1 setboard=1 usermove=1";
    for (start, cases) in [
        ("sleep 2.5", format!("protover*) {declare} done=1;;")),
        ("", format!("protover*) {declare} done=0;; 'accepted ping') echo feature done=1;;")),
        ("", format!("protover*) echo feature ping=1 done=1; {declare};;")),
        ("", format!("protover*) {declare} reuse=0 done=1;; result*) exit;;")),
        ("", format!("protover*) yes feature done=0 | head -n 20000; {declare} done=1;;")),
    ] {
        let report = check_script(&format!("{start}\n{}", bot(&(cases + plays))), &[]);
        assert_eq!(report["protocol"], "xboard");
        assert_eq!(
            (named(&report, "fail"), named(&report, "warn")),
            (vec![], vec!["score"]),
            "{report:#}"
        );
    }
}

#[test]
fn an_xboard_engine_gets_its_options_as_in_a_game() {
    let cases = "uci) ;;\nping*) exit;;\n\
                 protover*) echo 'feature memory=1 option=\"Book -check 0\" ping=1 done=1';;";
    let options = ["--option", "hash=64", "--option", "book=true", "--option", "Bok=1"];
    let report = check_script(&bot(cases), &options);
    assert_says(&report, "options given", "finding", "did you mean \"Book\"?");
    assert_eq!(
        steps(&report)[2]["exchange"],
        json!(["> memory 64", "> option Book=1", "> ping 1"])
    );
}

#[test]
fn the_text_report_shows_the_exchange_and_the_hint() {
    let folder = Folder::new();
    folder.script("engine", &bot("go*) echo 'bestmove e2e5';;"));
    let text = folder.run(&["engine", "check", "./engine"]).fails(1, &[]).stdout;
    for words in [
        "fail  first move",
        "`e2e5` is illegal (piece-rule)",
        "> position startpos\n",
        "< bestmove e2e5\n      Hint: write a move as its two squares",
        "The engine would forfeit games",
    ] {
        assert!(text.contains(words), "{words:?} is not in: {text}");
    }
}

#[test]
fn a_program_that_cannot_be_run_is_bad_input() {
    let folder = Folder::new();
    folder.write("plain", "");
    for (arguments, words) in [
        (&["./missing"][..], "does not exist"),
        (&["./plain"], "chmod +x"),
        (&["stockfish", "--option", "Hash"], "write NAME=VALUE"),
        (&["stockfish", "--timeout", "0"], "above 0"),
    ] {
        folder.run(&[&["engine", "check"], arguments].concat()).fails(2, &[words]);
    }
}
