//! Chess and Chess960 against `cozy-chess`, which shares no code with this crate.

use cozy_chess::util::{display_san_move, display_uci_move};
use cozy_chess::{Board, GameStatus};
use rand::seq::IndexedRandom;
use rookery_rules::{Position, Termination, Variant};

use crate::support::{builtin, mv, position, rng, sorted};

fn compare_random_game(mut ours: Position, mut theirs: Board, seed: u64) {
    let mut rng = rng(seed);
    let shuffled = ours.configuration().variant() == Variant::Chess960;
    for _ in 0..200 {
        let mut moves = Vec::new();
        theirs.generate_moves(|some| {
            moves.extend(some);
            false
        });
        let convert = |&their: &cozy_chess::Move| match shuffled {
            true => mv(&their.to_string()),
            false => mv(&display_uci_move(&theirs, their).to_string()),
        };
        assert_eq!(
            sorted(ours.legal_moves()),
            sorted(moves.iter().map(convert).collect()),
            "{ours:?}"
        );
        assert_eq!(ours.in_check(), !theirs.checkers().is_empty());
        let is_mate = ours.outcome().is_some_and(|end| end.termination == Termination::Checkmate);
        assert_eq!(is_mate, theirs.status() == GameStatus::Won);
        for fen in [format!("{theirs:#}"), ours.fen()] {
            assert_eq!(ours.configuration().position(&fen).map(|read| read.key()), Ok(ours.key()));
        }

        // Castling is rare in random play, so half of the games take it whenever they can.
        let castles = moves.iter().find(|m| theirs.color_on(m.to) == Some(theirs.side_to_move()));
        let Some(&chosen) = castles.filter(|_| seed.is_multiple_of(2)).or(moves.choose(&mut rng))
        else {
            return;
        };
        assert_eq!(ours.check(convert(&chosen)), Ok(convert(&chosen)));
        assert_eq!(ours.san(convert(&chosen)), display_san_move(&theirs, chosen).to_string());
        ours.make(convert(&chosen));
        theirs.play(chosen);
    }
}

#[test]
fn random_games_of_chess_agree() {
    for seed in 0..60 {
        compare_random_game(builtin("chess").start(), Board::startpos(), seed);
    }
}

#[test]
fn all_960_start_positions_and_random_games_from_them_agree() {
    for number in 0..960 {
        let ours = builtin("chess960").start_from(960 + u64::from(number));
        let theirs = Board::chess960_startpos(number);
        assert_eq!(ours, position("chess960", &format!("{theirs:#}")));
        if number % 7 == 0 {
            compare_random_game(ours, theirs, number.into());
        }
    }
}

#[test]
fn castling_on_a_bare_rank_agrees_for_every_arrangement() {
    for number in (0..960).step_by(3) {
        let fen = format!("{:#}", Board::chess960_startpos(number));
        let (pieces, rest) = fen.split_once(' ').unwrap();
        let mut bare = pieces.replace(['n', 'b', 'q', 'N', 'B', 'Q'], "1").replace(['p', 'P'], "1");
        for run in (2..=8).rev() {
            bare = bare.replace(&"1".repeat(run), &run.to_string());
        }
        let fen = format!("{bare} {rest}");
        compare_random_game(
            position("chess960", &fen),
            Board::from_fen(&fen, true).unwrap(),
            number.into(),
        );
    }
}
