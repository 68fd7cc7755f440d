//! Thinking on the opponent's time.

use rookery_rules::Termination;
use rookery_tournament::{Score, Transcript};

use crate::arbiter::play;
use crate::mock::{FOOL, Mock, job};

/// White in fool's mate. It expects `first` after its first move, and `a7a6` after its second.
fn ponderer(first: &str, changes: &str) -> Mock {
    let script = format!(
        r#"on_uci() {{ echo option name Ponder type check default false; echo uciok; }}
        on_go() {{
            case $line in
                *ponder*) on_ponder ;;
                *) if mkdir moved; then echo bestmove f2f3 ponder {first}; else on_ponderhit; fi ;;
            esac
        }}
        on_ponder() {{ echo info depth 7 score cp -5; }}
        on_ponderhit() {{ echo bestmove g2g4 ponder a7a6; }}
        on_stop() {{ echo bestmove h2h3; }}
        {changes}"#
    );
    let mut mock = Mock::new("ponderer", &script);
    (mock.engine.settings.ponder, mock.engine.settings.legal_moves) = (true, false);
    mock
}

async fn against(white: &Mock, black: &str, time_control: &str) -> Transcript {
    let mocks = [white, &Mock::new("black", black)];
    let mut job = job(0, "chess", "depth=9", &mocks);
    job.players[0].time_control = time_control.parse().unwrap();
    play(&job, &mocks).await
}

#[tokio::test]
async fn a_hit_goes_on_with_its_search_and_the_end_of_the_game_stops_the_next() {
    let white = ponderer("e7e5", "");
    let game = against(&white, FOOL, "depth=9").await;
    assert_eq!(game.outcome.termination, Termination::Checkmate);
    assert_eq!(game.thoughts[2].score, Some(Score::Centipawns(-5)));
    assert_eq!(
        white.lines("heard").join("; "),
        "uci; setoption name Ponder value true; isready; ucinewgame; isready; \
         position startpos; go depth 9; \
         position startpos moves f2f3 e7e5; go ponder depth 9; ponderhit; \
         position startpos moves f2f3 e7e5 g2g4 a7a6; go ponder depth 9; stop; quit"
    );
}

#[tokio::test]
async fn after_a_miss_the_stopped_search_counts_for_nothing() {
    let white = ponderer("d7d5", "");
    let game = against(&white, FOOL, "depth=9").await;
    assert_eq!((game.outcome.termination, game.thoughts[2].score), (Termination::Checkmate, None));
    assert_eq!(
        white.lines("heard")[9..12],
        ["stop", "position startpos moves f2f3 e7e5", "go depth 9"]
    );
}

#[tokio::test]
async fn an_illegal_guess_or_an_answer_too_soon_is_no_fault() {
    for white in [
        ponderer("e7e4", ""),
        ponderer("d7d5", "on_ponder() { echo bestmove h2h3; }; on_stop() { :; }"),
    ] {
        assert_eq!(
            against(&white, FOOL, "depth=9").await.outcome.termination,
            Termination::Checkmate
        );
    }
}

#[tokio::test]
async fn pondering_is_off_the_clock_and_never_blocks_on_its_output() {
    let white = ponderer("e7e5", "on_ponder() { yes info depth 1 | head -n 25000; touch said; }");
    let said = white.dir.path().join("said");
    let waits =
        format!("on_go() {{ until [ -e {said:?} ]; do sleep 0.01; done; mkdir slept && sleep 2.1;");
    let game = against(&white, &FOOL.replace("on_go() {", &waits), "movetime=2").await;
    assert_eq!(game.outcome.termination, Termination::Checkmate);
}

#[tokio::test]
async fn an_engine_that_ignores_its_node_limit_is_stopped_after_a_hit_too() {
    let runs_away = r#"on_ponderhit() { echo info nodes 999999999; }
        on_go() { case $line in *ponder*) ;; *) on_ponderhit ;; esac; }
        on_stop() { if mkdir moved; then echo bestmove f2f3 ponder e7e5; else echo bestmove g2g4; fi; }"#;
    let game = against(&ponderer("e7e5", runs_away), FOOL, "nodes=5").await;
    assert_eq!(game.outcome.termination, Termination::Checkmate);
}
