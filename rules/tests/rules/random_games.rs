//! What must hold in every position of seeded random games.

use std::collections::BTreeSet;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rookery_rules::{Configuration, Kind, Move, Position, Square};

use crate::random_boards::RandomBoard;
use crate::reference::ReferencePosition;
use crate::support::{any_move, builtin, rng, sorted};

/// Returns random boards, the chess family and a crowded four-seat board, with the plies to play.
fn games(boards: usize) -> impl Iterator<Item = (Configuration, usize, ChaCha8Rng)> {
    let random = RandomBoard::series(boards).map(|draft| {
        let configuration = draft.configuration();
        let plies = 3000 / (configuration.width() * configuration.height());
        (configuration, plies)
    });
    let family = Configuration::builtin_names().take(9).filter(|&name| name != "chess960");
    let family = family.flat_map(|name| std::iter::repeat_n((builtin(name), 120), 3));
    let brawl =
        Configuration::from_board_file(include_str!("../vectors/boards/brawl-4p.toml"), "brawl");
    let brawls = std::iter::repeat_n((brawl.expect("a valid board"), 40), 30);
    random.chain(family).chain(brawls).zip(0..).map(|((configuration, plies), seed)| {
        (if seed % 2 == 0 { configuration } else { configuration.portable() }, plies, rng(seed))
    })
}

fn for_each_position(boards: usize, mut check: impl FnMut(&Position, &mut ChaCha8Rng)) {
    for (configuration, plies, mut rng) in games(boards) {
        let mut position = configuration.start();
        for _ in 0..plies {
            check(&position, &mut rng);
            let Some(mv) = any_move(&position, &mut rng) else { break };
            position.make(mv);
        }
    }
}

#[test]
fn the_random_boards_have_every_number_of_seats_and_every_option() {
    let all: Vec<_> = RandomBoard::series(80).map(|draft| draft.configuration()).collect();
    let seats: BTreeSet<_> = all.iter().map(Configuration::seats).collect();
    assert_eq!(seats, (2..=16).collect());
    let options = |c: &Configuration| (c.riders().name(), c.knights().name(), c.ending().name());
    assert_eq!(all.iter().map(options).collect::<BTreeSet<_>>().len(), 12);
    assert!(all.iter().any(|c| c.teams().len() < c.seats() && !c.turn_order().is_sorted()));
}

#[test]
fn the_move_generator_agrees_with_the_reference_rules() {
    let (mut kings_taken, mut seats_mated) = (0, 0);
    for (configuration, plies, mut rng) in games(80) {
        let (mut fast, mut plain) =
            (configuration.start(), ReferencePosition::start(&configuration));
        let kings =
            |position: &Position| position.pieces().filter(|p| p.1.kind == Kind::King).count();
        for _ in 0..plies {
            let place = format!("{} on\n{}", fast.fen(), configuration.to_board_file());
            assert!(fast.pieces().eq(plain.pieces.clone()), "{place}");
            assert_eq!(fast.turn(), plain.turn, "{place}");
            let moves = plain.legal_moves();
            assert_eq!(sorted(fast.legal_moves()), moves, "{place}");
            assert_eq!(fast.perft(1), moves.len() as u64, "{place}");
            assert_eq!(fast.outcome().is_some(), moves.is_empty(), "{place}");

            let Some(&mv) = moves.choose(&mut rng) else { break };
            let takes_king = fast.piece_at(mv.to()).is_some_and(|piece| piece.kind == Kind::King);
            let before = kings(&fast);
            fast.make(mv);
            plain.play(mv);
            kings_taken += usize::from(takes_king);
            seats_mated += usize::from(!takes_king && kings(&fast) < before);
        }
    }
    assert!(kings_taken > 0 && seats_mated > 0, "the games must reach the rare rules");
}

#[test]
fn a_move_passes_the_check_exactly_if_it_is_generated() {
    for_each_position(100, |position, rng| {
        let (width, height) = (position.configuration().width(), position.configuration().height());
        let own: Vec<_> = position.pieces().filter(|p| p.1.seat == position.turn()).collect();
        let legal = sorted(position.legal_moves());
        for (from, _) in own.sample(rng, 4) {
            let squares = (0..=width * height).filter_map(|at| Square::new(at % width, at / width));
            for to in squares {
                let promotions =
                    [None, Some(Kind::Queen), Some(Kind::ORTHODOX[rng.random_range(1..6)])];
                for mv in promotions.map(|promotion| Move::new(*from, to, promotion)) {
                    match position.check(mv) {
                        Ok(spelt) => assert!(legal.contains(&spelt), "{mv} in {position:?}"),
                        Err(why) => assert!(!legal.contains(&mv), "{mv} {why} in {position:?}"),
                    }
                }
            }
        }
    });
}

#[test]
fn captures_are_the_legal_moves_that_capture_or_promote() {
    let mut captures = Vec::new();
    for_each_position(150, |position, _| {
        let mut expected = sorted(position.legal_moves());
        expected.retain(|mv| {
            let is_pawn = position.piece_at(mv.from()).is_some_and(|p| p.kind == Kind::Pawn);
            let slants = mv.from().file() != mv.to().file() && mv.from().rank() != mv.to().rank();
            mv.promotion().is_some() || position.piece_at(mv.to()).is_some() || is_pawn && slants
        });
        position.captures_into(&mut captures);
        assert_eq!(sorted(captures.clone()), expected, "{position:?}");
    });
}

#[test]
fn unmaking_a_whole_game_passes_through_the_same_positions() {
    for (configuration, plies, mut rng) in games(150) {
        let mut position = configuration.start();
        let mut line = Vec::new();
        while let Some(mv) = any_move(&position, &mut rng).filter(|_| line.len() < plies) {
            line.push((position.fen(), position.key(), position.perft(1), position.make(mv)));
        }
        for (fen, key, moves, undo) in line.into_iter().rev() {
            position.unmake(undo);
            assert_eq!((position.fen(), position.key(), position.perft(1)), (fen, key, moves));
        }
    }
}

#[test]
fn a_fen_reads_back_as_the_same_position() {
    for_each_position(150, |position, _| {
        let again = position.configuration().position(&position.fen());
        let again = again.map(|again| (again.key(), again.fen()));
        assert_eq!(again, Ok((position.key(), position.fen())));
    });
}

#[test]
fn every_move_reads_back_from_its_san() {
    for_each_position(60, |position, _| {
        for mv in position.legal_moves() {
            let san = position.san(mv);
            assert_eq!(position.parse_san(&san), Ok(mv), "{san} in {position:?}");
        }
    });
}

#[test]
fn a_configuration_reads_back_from_its_file_and_its_json() {
    let random = RandomBoard::series(40).map(|draft| draft.configuration());
    for configuration in random.chain(Configuration::builtin_names().map(builtin)) {
        let json = configuration.to_json();
        assert_eq!(serde_json::to_string(&configuration).unwrap(), json);
        assert_eq!(serde_json::from_str::<Configuration>(&json).unwrap(), configuration);
        assert_eq!(Configuration::from_json(&json).unwrap(), configuration);
        let file = configuration.to_board_file();
        assert_eq!(Configuration::from_board_file(&file, "other").unwrap(), configuration);
    }
}
