//! Engines that speak XBoard.

use rookery_rules::{Configuration, Termination};
use rookery_tournament::{Conditions, Job, Protocol, Score, Transcript};
use rookery_worker::probe;

use crate::arbiter::{Arbiter, play};
use crate::mock::{FOOL, Mock, job, paired, programs};

const MODERN: &str = "ping=1 setboard=1 usermove=1 colors=0";

/// Answers each turn of a game with the next of `turns`, in which `|` parts lines, and then resigns.
fn xboard(features: &str, turns: &[&str], cases: &str) -> Mock {
    let turns: String = turns.iter().map(|turn| format!("'{turn}' ")).collect();
    let script = format!(
        r#"echo $$ >> pids
        while read -r line; do
            printf '%s\n' "$line" >> heard
            case $line in
                {cases}
                protover*) echo 'feature done=0'; echo 'feature {features} done=1' ;;
                ping*) echo "pong ${{line#* }}" ;;
                new) set -- {turns} ;;
                force) playing= ;;
                go | usermove* | [a-h][1-8]*)
                    [ "$line" = go ] && playing=yes
                    if [ "$playing" ]; then echo "${{1:-resign}}" | tr '|' '\n'; [ $# = 0 ] || shift; fi ;;
            esac
        done"#
    );
    let mut mock = Mock::of_script("x", &script);
    mock.engine.settings.protocol = Protocol::Xboard;
    mock
}

/// Plays a game with this engine as White, against Black's half of fool's mate.
async fn game(white: &Mock, time_control: &str, adjust: impl Fn(&mut Job)) -> Transcript {
    let mocks = [white, &Mock::new("fool", FOOL)];
    let mut job = job(0, "chess", "nodes=1", &mocks);
    job.players[0].time_control = time_control.parse().unwrap();
    adjust(&mut job);
    play(&job, &mocks).await
}

/// Returns what the engine was sent between two lines, without the clocks.
fn between(mock: &Mock, after: &str, before: &str) -> String {
    let lines = mock.lines("heard").into_iter().skip_while(|line| line != after).skip(1);
    let is_clock = |line: &String| line.starts_with("time") || line.starts_with("otim");
    let lines = lines.take_while(|line| !line.starts_with(before)).filter(|line| !is_clock(line));
    lines.collect::<Vec<_>>().join("; ")
}

#[tokio::test]
async fn a_game_goes_from_features_to_result() {
    let features = format!(
        r#"{MODERN} myname="A B" sigint=1 sigterm=0 wings=2 memory=1 smp=1 option="Own Book -check 0""#
    );
    let mut white =
        xboard(&features, &["3 -15 0 9 f3|4 50 0 9 f3!|move f2f3", "1 -100001 0 1|2. ... g4"], "");
    white.engine.settings.options =
        vec![("own book".into(), "true".into()), ("Hash".into(), "8".into())];
    white.engine.settings.threads = Some(2);
    let game = game(&white, "40/90+0.5 depth=3", |_| {}).await;
    assert_eq!(game.outcome.termination, Termination::Checkmate);
    assert_eq!(
        [0, 2].map(|ply| (game.thoughts[ply].depth, game.thoughts[ply].score)),
        [(Some(3), Some(Score::Centipawns(-15))), (Some(1), Some(Score::Mate(-1)))]
    );
    assert_eq!(
        between(&white, "xboard", "quit"),
        "protover 2; accepted done; accepted ping; accepted setboard; accepted usermove; \
         accepted colors; accepted myname; rejected sigint; accepted sigterm; rejected wings; \
         accepted memory; accepted smp; accepted option; accepted done; \
         cores 2; option Own Book=1; memory 8; ping 1; \
         new; force; post; hard; easy; level 40 1:30 0.5; sd 3; ping 2; \
         go; usermove e7e5; result 0-1 {checkmate}; force"
    );
    assert_eq!(white.heard("time")[0], "time 9050");
}

#[tokio::test]
async fn features_that_come_late_or_in_a_flood_cost_no_game() {
    for cases in [
        format!("protover*) ;; new) set -- 'move f3' 'move g4'; echo feature {MODERN} ;;"),
        format!("protover*) yes feature done=0 | head -n 20000; echo feature {MODERN} done=1 ;;"),
    ] {
        let game = game(&xboard("", &["move f3", "move g4"], &cases), "depth=1", |_| {}).await;
        assert_eq!(game.outcome.termination, Termination::Checkmate, "{cases}");
    }
}

#[tokio::test]
async fn a_game_is_set_up_again_once_late_features_change_how_moves_are_sent() {
    let late = "protover*) ;; new) set -- 'move g4'; echo feature done=0 ping=1; echo feature usermove=1 done=1 ;;";
    let white = xboard("", &["move g4"], late);
    let game = game(&white, "depth=1", |job| {
        job.opening.moves = ["f2f3", "e7e5"].map(|it| it.parse().unwrap()).into()
    });
    assert_eq!(game.await.outcome.termination, Termination::Checkmate);
    assert!(between(&white, "xboard", "result").contains("usermove f2f3; usermove e7e5"));
}

#[tokio::test]
async fn an_engine_with_no_features_is_set_up_by_edit() {
    let white = xboard("", &["move a7a8"], "protover*) ;;");
    let game = game(&white, "depth=1", |job| {
        let chess = job.opening.start.configuration();
        job.opening.start = chess.position("8/P6k/8/8/8/8/8/K7 b - - 0 9").unwrap();
        job.opening.moves = vec!["h7h6".parse().unwrap()];
        job.conditions.adjudication.max_moves = Some(1);
    });
    assert_eq!(game.await.moves[1].to_string(), "a7a8q");
    assert_eq!(
        between(&white, "sd 1", "result"),
        "a2a3; edit; #; Ka1; Pa7; c; Kh7; .; h7h6; white; go"
    );
}

#[tokio::test]
async fn chess960_castles_by_name_in_both_directions_and_san_is_sent_on_request() {
    for (san, king_move) in [(0, "usermove g1h1"), (1, "usermove Kh1")] {
        let features = format!(r#"{MODERN} san={san} variants="normal,fischerandom""#);
        let white = xboard(&features, &["move O-O-O"], "");
        let game = game(&white, "depth=1", |job| {
            let rules = Configuration::builtin("chess960").unwrap();
            job.opening.start = rules.position("rk6/pp6/8/8/8/8/6PP/5KR1 w Kq - 0 7").unwrap();
            job.opening.moves = ["f1g1", "b7b6", "g1h1"].map(|text| text.parse().unwrap()).into();
            job.games[0].seating = vec![1, 0];
        });
        assert_eq!(game.await.moves[3].to_string(), "b8a8");
        assert_eq!(white.heard("variant"), ["variant fischerandom"]);
        assert_eq!(white.heard("setboard"), ["setboard rk6/pp6/8/8/8/8/6PP/5KR1 w Kq - 0 1"]);
        let moves = white.heard("usermove");
        assert_eq!([&moves[0], &moves[2]], ["usermove O-O", king_move]);
    }
}

#[tokio::test]
async fn each_limit_is_sent_in_a_form_that_the_engine_accepts() {
    for (control, cases, told) in [
        ("movetime=20", "", "st 20"),
        ("movetime=20.5", "", "level 1 0:20 0"),
        ("nodes=5000", "", "st 1; nps 5000"),
        ("0+30", "", "level 0 0:01 30"),
        ("1/60,120+1", "", "level 1 1 0; level 0 2:"),
        ("depth=4", r#"sd*) echo "Illegal move: $line" ;;"#, "level 0 600 0; sd 4; depth 4"),
        ("movetime=20", "st*) echo 'Error (unknown command): st' ;;", "st 20; level 1 0:20 0"),
    ] {
        let white = xboard("ping=1 nps=1", &["move f3", "move g4"], cases);
        assert_eq!(game(&white, control, |_| {}).await.faults, []);
        let is_limit = |line: &String| {
            ["level", "st", "sd", "nps", "depth"].contains(&line.split(' ').next().unwrap())
        };
        let limits: Vec<_> = white.lines("heard").into_iter().filter(is_limit).collect();
        assert!(limits.join("; ").starts_with(told), "{limits:?}");
    }
}

#[tokio::test]
async fn a_period_is_longer_by_the_moves_of_the_opening() {
    let white = xboard(MODERN, &["move g4"], "");
    game(&white, "40/60", |job| {
        job.opening.moves = ["f2f3", "e7e5"].map(|text| text.parse().unwrap()).into();
    })
    .await;
    assert_eq!(between(&white, "easy", "go"), "level 41 1 0; usermove f2f3; usermove e7e5; ping 2");
}

#[tokio::test]
async fn a_double_step_is_played_out_and_lengthens_the_period() {
    let white = xboard(MODERN, &["move e5d6"], "");
    let game = game(&white, "40/60", |job| {
        let chess = job.opening.start.configuration();
        job.opening.start = chess.position("4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 30").unwrap();
    });
    assert_eq!(game.await.moves[0].to_string(), "e5d6");
    assert_eq!(
        between(&white, "easy", "go"),
        "level 41 1 0; setboard 4k3/3p4/8/4P3/8/8/8/4K3 b - - 0 1; usermove d7d5; ping 2"
    );
}

#[tokio::test]
async fn giving_up_or_refusing_to_play_on_loses_at_the_next_turn() {
    use Termination::{IllegalMove, Resignation};
    for (features, turns, reason, quoted) in [
        (MODERN, ["move f3", "resign"], Resignation, "resign"),
        (MODERN, ["move f3|0-1 {I resign}", "#"], Resignation, "0-1 {I resign}"),
        (MODERN, ["move f3", "1-0 {White mates}"], IllegalMove, "1-0 {White mates}"),
        (MODERN, ["move f3|1/2-1/2 {Dull}", "#"], IllegalMove, "1/2-1/2 {Dull}"),
        ("ping=0", ["move f3", "1/2-1/2 {Dull}"], IllegalMove, "1/2-1/2 {Dull}"),
        (MODERN, ["move f3", "Illegal move: e7e5"], IllegalMove, "Illegal move: e7e5"),
        (MODERN, ["move f3", "move Qh8"], IllegalMove, "move Qh8"),
    ] {
        let game = game(&xboard(features, &turns, ""), "600", |_| {}).await;
        let fault = &game.faults[0];
        assert_eq!((fault.forfeit.reason, fault.forfeit.ply), (reason, 2), "{turns:?}");
        assert_eq!(game.outcome.places, [2, 1]);
        assert!(fault.detail.contains(quoted), "{}", fault.detail);
    }
}

#[tokio::test]
async fn a_claim_an_offer_or_a_complaint_is_no_fault_in_an_engine_that_plays_on() {
    let turns = ["offer draw|move f3|1/2-1/2 {Dull}", "move g4"];
    let white = xboard(MODERN, &turns, r#"otim*) echo "Illegal move: $line" ;;"#);
    assert_eq!(game(&white, "600", |_| {}).await.outcome.termination, Termination::Checkmate);
}

#[tokio::test]
async fn an_engine_that_cannot_be_reused_is_started_for_each_game() {
    for (reuse, processes) in [(0, 2), (1, 1)] {
        let features = format!("{MODERN} reuse={reuse}");
        let mocks = [&xboard(&features, &[], ""), &Mock::new("b", "on_go() { exit; }")];
        let mut job = paired(job(0, "chess", "depth=1", &mocks));
        job.opening.moves = vec!["e2e4".parse().unwrap()];
        job.games[1].seating = vec![0, 1];
        Arbiter::with(&mocks).await.play(&job).await;
        assert_eq!(mocks[0].lines("pids").len(), processes);
    }
}

#[test]
fn a_probe_refuses_unlisted_variants_and_a_node_limit() {
    let mut mock = xboard(r#"ping=1 variants="normal,kinglet""#, &[], "");
    mock.engine.settings.time_control = Some("nodes=9".parse().unwrap());
    let boards = ["chess", "kinglet", "chess960"].map(|name| Configuration::builtin(name).unwrap());
    let found = probe(&mock.engine, &boards, &Conditions::default(), &programs(&[&mock])).unwrap();
    assert_eq!(
        found
            .mismatches
            .iter()
            .map(|it| it.to_string().split(';').next().unwrap().to_owned())
            .collect::<Vec<_>>(),
        [
            r#"engine "x" cannot play chess960: it does not list fischerandom under `feature variants`"#,
            r#"engine "x" cannot play at nodes=9: XBoard limits nodes only with `feature nps=1`, which it does not declare"#
        ]
    );
}
