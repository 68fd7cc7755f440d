//! What must hold in every position of seeded random games.

use rand::seq::IndexedRandom;
use rookery_rules::{Configuration, Game, Kind, Move, Position, Square, pgn};

use super::{game, games};
use crate::random_boards::RandomBoard;
use crate::support::{any_move, builtin, rng, sorted};

const FOUR_SEATS: &str = ". . r k n . . ./. . p p p . . ./. . . . . . P3 N3/R4 P4 . # + . P3 K3/K4 P4 . + # . P3 R3/\
                          A4 P4 . . . . . ./. . . P P P . ./. . . N K . . R";

/// Returns the built-in games, and rules in combination with each other, with walls and with more seats.
fn configurations() -> impl Iterator<Item = Configuration> {
    let pieces = "pieces.A = 'nNpRmB2'\ndouble_step = 'all'";
    let crowded = [
        ("crazyhouse", "riders = 'halfling'\npawns_per_file = 1\npawn_drop_mate = false"),
        ("atomic", "teams = [[1, 2], [3, 4]]\nknights = 'around'"),
        ("antichess", "riders = 'all-the-way'"),
        ("3check", "captured = 'pocket'\nending = 'first-out'"),
        ("chess", "goal = '+'\nstalemate = 'loss'\nextinction = 'P'"),
        ("losers", "explosions = true"),
        ("chess", "checking = false"),
    ];
    let pairs = [
        ("atomic", "chess960 = true\ncaptured = 'pocket'"),
        ("alltheway", "checks = 2"),
        ("shogi", "riders = 'halfling'"),
    ];
    let crowded =
        crowded.map(|(rules, options)| game(rules, &format!("{pieces}\n{options}"), FOUR_SEATS));
    games().chain(crowded).chain(pairs.map(|(rules, options)| game(rules, options, "")))
}

fn for_each_position(games: u64, mut check: impl FnMut(&Position)) {
    for (configuration, seed) in
        configurations().flat_map(|it| (0..games).map(move |seed| (it.clone(), seed)))
    {
        let configuration = if seed % 2 == 0 { configuration } else { configuration.portable() };
        let (mut position, mut rng) = (configuration.start_from(seed * 331), rng(seed));
        for _ in 0..160 {
            check(&position);
            let Some(mv) = any_move(&position, &mut rng) else { break };
            position.make(mv);
        }
    }
}

#[test]
fn the_general_move_generator_agrees_with_the_one_for_fixed_rules() {
    let family = Configuration::builtin_names().take(9).map(builtin);
    for (fixed, seed) in family.chain(RandomBoard::series(60).map(|it| it.configuration())).zip(0..)
    {
        // A key that changes nothing here, but which the fixed rules lack.
        let file = format!("pawn_drop_mate = false\n{}", fixed.to_board_file());
        if fixed.start().outcome().is_some() {
            continue;
        }
        let general = Configuration::from_board_file(&file, "general").unwrap();
        let (mut a, mut b, mut rng) = (fixed.start_from(seed), general.start_from(seed), rng(seed));
        for _ in 0..150 {
            assert_eq!(a.outcome(), b.outcome(), "{a:?} {b:?}");
            let Some(mv) = any_move(&a, &mut rng) else { break };
            assert_eq!(
                (a.fen(), sorted(a.legal_moves())),
                (b.fen(), sorted(b.legal_moves())),
                "{file}"
            );
            assert_eq!(
                a.san(mv).trim_end_matches(['+', '#']),
                b.san(mv).trim_end_matches(['+', '#'])
            );
            a.make(mv);
            b.make(mv);
        }
    }
}

#[test]
fn no_legal_move_leaves_the_movers_king_in_check() {
    for_each_position(2, |position| {
        let board = position.configuration();
        for mv in position.legal_moves().into_iter().filter(|_| board.seats() == 2) {
            let mut after = position.clone();
            after.make(mv);
            if after.outcome().is_none() {
                after.pass();
                assert!(!after.in_check(), "{mv} in {position:?}");
            }
        }
    });
}

#[test]
fn counting_listing_and_checking_moves_agree() {
    let (mut captures, mut rng) = (Vec::new(), rng(0));
    for_each_position(2, |position| {
        let legal = sorted(position.legal_moves());
        assert_eq!(position.perft(1), legal.len() as u64, "{position:?}");
        assert_eq!(position.outcome().is_some(), legal.is_empty(), "{position:?}");
        position.captures_into(&mut captures);
        let is_loud = |mv: &Move| mv.is_promotion() || position.captured(*mv).is_some();
        assert_eq!(
            sorted(captures.clone()),
            Vec::from_iter(legal.iter().copied().filter(is_loud)),
            "{position:?}"
        );

        let squares: Vec<Square> = position.configuration().squares().collect();
        let from = *squares.choose(&mut rng).unwrap();
        let tries =
            squares.iter().flat_map(|&to| [Move::new(from, to, None), Move::drop(Kind::Pawn, to)]);
        for mv in tries.chain(legal.iter().copied()) {
            assert_eq!(Move::from_bits(mv.to_bits()), Some(mv));
            match position.check(mv) {
                Ok(spelt) => assert!(legal.contains(&spelt), "{mv} in {position:?}"),
                Err(why) => assert!(!legal.contains(&mv), "{mv} {why} in {position:?}"),
            }
        }
    });
}

#[test]
fn a_move_reads_back_from_its_text_and_is_taken_back_whole() {
    for_each_position(1, |position| {
        let mut copy = position.clone();
        for mv in position.legal_moves() {
            let san = position.san(mv);
            assert_eq!(
                (position.parse_san(&san), mv.to_string().parse()),
                (Ok(mv), Ok(mv)),
                "{san} in {position:?}"
            );
            let undo = copy.make(mv);
            copy.unmake(undo);
        }
        assert_eq!((copy.fen(), copy.key()), (position.fen(), position.key()));
    });
}

#[test]
fn a_fen_reads_back_as_the_same_position() {
    for_each_position(4, |position| {
        // A FEN cannot say whether a seat without pieces has lost them to win.
        if position.configuration().seats() > 2 && position.outcome().is_some() {
            return;
        }
        let again = position.configuration().position(&position.fen());
        let facts = |it: &Position| (it.key(), it.fen(), sorted(it.legal_moves()));
        assert_eq!(again.as_ref().map(facts), Ok(facts(position)), "{position:?}");
    });
}

#[test]
fn a_game_replays_from_its_pgn() {
    for (configuration, seed) in configurations().zip(0..) {
        let (mut played, mut rng, mut text) =
            (Game::new(configuration.start_from(seed)), rng(seed), String::new());
        while played.outcome().is_none() && played.moves().len() < 300 {
            played.play(any_move(played.position(), &mut rng).unwrap()).unwrap();
        }
        pgn::write(&mut text, &played, &[], |_, _| {});
        let again =
            pgn::Reader::new(text.as_bytes()).next().unwrap().unwrap().replay().expect(&text);
        assert_eq!((again.moves(), again.outcome()), (played.moves(), played.outcome()), "{text}");
        assert_eq!(again.start().configuration().signature(), configuration.signature());
    }
}
