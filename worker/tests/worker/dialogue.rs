//! What engines are sent, and what is made of their answers.

use rookery_rules::{Configuration, Game, Termination};
use rookery_tournament::{Opening, Rule, Ruling, Score, Transcript};

use crate::arbiter::{Arbiter, play};
use crate::mock::{FOOL, Mock, job, paired};

const VARIANTS: &str = "on_uci() {
    echo option name UCI_Variant type combo default chess var chess var alltheway var otherchess
    echo option name Board type string default '<empty>'
    echo option name UCI_Chess960 type check default false
    echo uciok
}";

async fn as_white(white: &Mock, time_control: &str) -> Transcript {
    let mocks = [white, &Mock::new("black", "")];
    play(&job(0, "chess", time_control, &mocks), &mocks).await
}

#[tokio::test]
async fn chess_is_plain_uci_with_one_process_for_both_games() {
    let (mut a, b) = (Mock::new("a", FOOL), Mock::new("b", FOOL));
    a.engine.settings.legal_moves = false;
    let game = play(&paired(job(0, "chess", "nodes=5", &[&a, &b])), &[&a, &b]).await;
    assert_eq!(
        (game.outcome.termination, game.outcome.places),
        (Termination::Checkmate, vec![2, 1])
    );
    assert_eq!(
        a.lines("heard").join("; "),
        "uci; isready; ucinewgame; isready; position startpos; go nodes 5; \
         position startpos moves f2f3 e7e5; go nodes 5; \
         ucinewgame; isready; position startpos moves f2f3; go nodes 5; \
         position startpos moves f2f3 e7e5 g2g4; go nodes 5; quit"
    );
}

#[tokio::test]
async fn the_opening_is_among_the_moves_but_has_no_thoughts() {
    let mocks = [&Mock::new("a", FOOL), &Mock::new("b", FOOL)];
    let mut job = job(0, "chess", "depth=2", &mocks);
    job.opening.moves = vec!["f2f3".parse().unwrap()];
    let game = play(&job, &mocks).await;
    assert_eq!((game.moves.len(), game.thoughts.len()), (4, 3));
    assert_eq!(mocks[1].heard("go")[0], "go depth 2");
}

#[tokio::test]
async fn info_lines_are_merged_and_neither_silence_nor_a_bound_is_a_score() {
    let chatter = "on_go() { echo info depth 3 score cp 9; echo info pv e2e4; echo info score mate 10 lowerbound; play; }";
    let game = as_white(&Mock::new("chatty", chatter), "nodes=1").await;
    let opinions: Vec<_> =
        game.thoughts[..2].iter().map(|thought| (thought.depth, thought.score)).collect();
    assert_eq!(opinions, [(Some(3), Some(Score::Centipawns(9))), (None, None)]);
}

#[tokio::test]
async fn banners_odd_bytes_odd_spacing_and_endless_lines_are_no_fault() {
    let untidy = r#"
        on_uci() { printf 'Welcome\n\nid name Caf\351\r\n'; head -c 300000 /dev/zero; printf 'bestmove\n uciok \r\n'; }
        on_go() { printf '\tbestmove  \t%s  ponder zz\r\n' "${line##* }"; }"#;
    assert_eq!(as_white(&Mock::new("untidy", untidy), "nodes=1").await.faults, []);
}

#[tokio::test]
async fn an_option_is_matched_whatever_its_case_and_a_bad_one_is_left_out() {
    let mut white =
        Mock::new("a", "on_uci() { echo option name NNUE file type string default; echo uciok; }");
    white.engine.settings.options =
        vec![("NNUE File".into(), "my net".into()), ("Hash".into(), "1".into())];
    as_white(&white, "nodes=1").await;
    assert_eq!(white.heard("setoption"), ["setoption name NNUE file value my net"]);
}

#[tokio::test]
async fn moves_to_go_fall_to_one_and_then_the_clock_refills() {
    let white = Mock::new("a", "");
    as_white(&white, "2/1000+0.1").await;
    let requests = white.heard("go");
    assert_eq!(requests[0], "go wtime 1000100 btime 1000100 winc 100 binc 100 movestogo 2");
    assert!(
        requests[1].ends_with("movestogo 1") && requests[2].ends_with("movestogo 2"),
        "{requests:?}"
    );
    assert!(requests[2].split(' ').nth(2).unwrap().parse::<u64>().unwrap() > 1_900_000);
}

#[tokio::test]
async fn with_only_an_increment_the_first_move_has_it() {
    let white = Mock::new("a", "");
    as_white(&white, "0+5").await;
    assert_eq!(white.heard("go")[0], "go wtime 5000 btime 5000 winc 5000 binc 5000");
}

#[tokio::test]
async fn one_process_is_told_of_each_change_of_configuration() {
    let (a, b) = (Mock::new("a", VARIANTS), Mock::new("b", "on_go() { exit; }"));
    let mut arbiter = Arbiter::with(&[&a, &b]).await;
    let jobs =
        [(0, "chess960"), (1, "alltheway"), (2, "alltheway"), (3, "gates-8x8"), (4, "chess")]
            .map(|(index, board)| job(index, board, "nodes=1", &[&a, &b]));
    for job in &jobs {
        arbiter.play(job).await;
    }
    let board = format!("Board value {}", jobs[3].opening.start.configuration().to_json());
    let set: Vec<_> =
        a.heard("setoption").iter().map(|line| line.replace("setoption name ", "")).collect();
    assert_eq!(
        set,
        [
            "UCI_Chess960 value true",
            "UCI_Variant value alltheway",
            "UCI_Chess960 value false",
            "UCI_Variant value otherchess",
            &board,
            "UCI_Variant value chess"
        ]
    );
}

#[tokio::test]
async fn only_an_engine_that_knows_the_variant_sees_the_third_clock() {
    let mocks = [
        &Mock::new("plain", "on_go() { exit; }"),
        &Mock::new("knowing", &format!("{VARIANTS}; on_go() {{ exit; }}")),
        &Mock::new("c", ""),
    ];
    play(&job(0, "triad-3p", "60+1", &mocks), &mocks).await;
    assert_eq!(mocks[0].heard("go"), ["go wtime 61000 btime 61000 winc 1000 binc 1000"]);
    assert_eq!(
        mocks[1].heard("go"),
        ["go wtime 61000 btime 61000 winc 1000 binc 1000 time3 61000 inc3 1000"]
    );
}

#[tokio::test]
async fn after_a_forfeit_the_others_play_on_from_a_fresh_position() {
    let mocks = [&Mock::new("a", "on_go() { exit; }"), &Mock::new("b", ""), &Mock::new("c", "")];
    let game = play(&job(0, "triad-3p", "nodes=1", &mocks), &mocks).await;
    assert_eq!((game.faults.len(), game.faults[0].forfeit.ply, game.outcome.places[0]), (1, 1, 3));
    let positions = mocks[1].heard("position fen");
    assert!(
        positions[0].contains("RQKN")
            && !positions[1].contains("RQKN")
            && !positions[1].contains("moves"),
        "{positions:?}"
    );
    assert_eq!(positions[2], format!("{} moves {} {}", positions[1], game.moves[2], game.moves[3]));
}

#[tokio::test]
async fn a_game_is_drawn_at_the_ply_limit_and_a_request_may_be_larger_than_the_pipe() {
    let rooms = "K R R . . . . .\n. . . . . . . .\n. . . . . . . .\n# # # # # # # #\n. . . . . . . .\n. . . . . . . .\nk r r . . . . .";
    let file = format!("rules = 'otherchess'\nquiet_plies = 30000\nboard = '''\n{rooms}'''");
    let mut opening = Game::new(Configuration::from_board_file(&file, "rooms").unwrap().start());
    let (mut legal, mut state) = (Vec::new(), 1_u64);
    while opening.moves().len() < 19_998 {
        opening.position().legal_moves_into(&mut legal);
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        opening.play(legal[(state >> 33) as usize % legal.len()]).unwrap();
    }
    let mocks = [&Mock::new("a", ""), &Mock::new("b", "")];
    let mut job = job(0, "chess", "nodes=1", &mocks);
    job.opening = Opening::of(&opening);
    let game = play(&job, &mocks).await;
    assert_eq!(
        (game.moves.len(), game.ruling),
        (20_000, Some(Ruling { rule: Rule::PlyLimit, winner: None }))
    );
    assert_eq!(game.outcome.termination, Termination::Adjudication);
}
