//! Three lines: a configuration's name, a FEN, and moves by their squares or in SAN.
#![no_main]

use rookery_rules::{Game, Move};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((configuration, rest)) = rookery_fuzz::split_configuration(text) else { return };
    let Some((fen, words)) = rest.split_once('\n') else { return };
    let mut game = Game::new(configuration.position(fen).unwrap_or_else(|_| configuration.start()));
    for word in words.split(' ') {
        let position = game.position();
        let by_squares = word.parse::<Move>().and_then(|mv| position.check(mv));
        if let Some(mv) = position.parse_san(word).ok().or(by_squares.ok()) {
            assert!(position.legal_moves().contains(&mv), "{word:?} in {position:?}");
            let is_unfinished = game.outcome().is_none();
            assert_eq!(game.play(mv).is_ok(), is_unfinished);
        }
    }
});
