//! What is kept of each search.

use rookery_tournament::{MoveInfo, Recording, Score, SearchDetails};

use crate::arbiter::play;
use crate::mock::{Mock, job};

const CHATTY: &str = "on_go() {
    echo info depth 1 seldepth 2 score cp 5 nodes 10 tbhits 1 pv a2a3
    echo info string eval 1
    echo info depth 2 pv e2e4 e7e5 score cp 9 nodes 20 time 3
    echo info nps 6000 hashfull 4
    echo info depth 2 multipv 2 score cp 1 nodes 25 pv h2h3
    echo info depth 3 score cp 90 lowerbound nodes 30 pv d2d4
    echo info string eval 2 nodes 7
    play
}";

async fn thoughts(mock: &Mock, recording: Recording, moves: u32) -> Vec<MoveInfo> {
    let mut job = job(0, "chess", "nodes=1", &[mock, mock]);
    job.conditions.recording = recording;
    job.conditions.adjudication.max_moves = Some(moves);
    play(&job, &[mock]).await.thoughts
}

#[tokio::test]
async fn details_go_with_the_score_and_only_those_asked_for_are_kept() {
    let counted = SearchDetails {
        seldepth: Some(2),
        nodes: Some(20),
        nps: Some(6_000),
        hashfull: Some(4),
        tbhits: Some(1),
        time_ms: Some(3),
        ..SearchDetails::default()
    };
    let (nothing, none) = (Recording::default, SearchDetails::default);
    for (recording, details) in [
        (nothing(), None),
        (Recording { counters: true, ..nothing() }, Some(counted)),
        (
            Recording { pv: true, ..nothing() },
            Some(SearchDetails { pv: "e2e4 e7e5".into(), ..none() }),
        ),
        (
            Recording { patterns: vec![r"eval \d".into(), "^absent".into()], ..nothing() },
            Some(SearchDetails { lines: vec!["info string eval 2 nodes 7".into()], ..none() }),
        ),
    ] {
        let thoughts = thoughts(&Mock::new("a", CHATTY), recording, 1).await;
        assert_eq!(thoughts[0].details, details.map(Box::new));
    }
}

#[tokio::test]
async fn once_a_game_has_a_megabyte_of_text_moves_keep_only_their_numbers() {
    let long = "pv=$(yes e2e4 | head -n 12000); n=0
        on_go() {
            echo info nodes 1 pv $pv
            set -- ${line#*searchmoves}; n=$((n + 7)); shift $((n % $#)); echo bestmove $1
        }";
    let recording = Recording { counters: true, pv: true, ..Recording::default() };
    let thoughts = thoughts(&Mock::new("a", long), recording, 10).await;
    let kept = |ply: usize| thoughts[ply].details.as_ref().map(|kept| (kept.nodes, kept.pv.len()));
    assert_eq!([kept(16), kept(17)], [Some((Some(1), 59_999)), Some((Some(1), 0))]);
}

#[tokio::test]
async fn scores_from_whites_side_are_turned_round_for_black() {
    let mut mock = Mock::new("a", "on_go() { echo info score mate 3; play; }");
    mock.engine.settings.white_pov = true;
    let thoughts = thoughts(&mock, Recording::default(), 1).await;
    assert_eq!(
        [thoughts[0].score, thoughts[1].score],
        [Some(Score::Mate(3)), Some(Score::Mate(-3))]
    );
}
