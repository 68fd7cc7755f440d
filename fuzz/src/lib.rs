//! Checks shared by the fuzz targets: parsed input must be playable, and survive a round trip.

use std::sync::LazyLock;

use rookery_rules::{Configuration, Game, Position};

const PLIES: usize = 6;

/// Reads a first line that names a built-in configuration, and returns the text after it.
pub fn split_configuration(text: &str) -> Option<(&'static Configuration, &str)> {
    static BUILTIN: LazyLock<Vec<Configuration>> = LazyLock::new(|| {
        Configuration::builtin_names().filter_map(Configuration::builtin).collect()
    });
    let (name, rest) = text.split_once('\n')?;
    Some((BUILTIN.iter().find(|configuration| configuration.name() == name)?, rest))
}

/// Writes a configuration in both forms, reads them back, and plays from its start.
pub fn exercise_configuration(configuration: &Configuration) {
    let file = configuration.to_board_file();
    assert_eq!(Configuration::from_board_file(&file, "fuzz").as_ref(), Ok(configuration));
    assert_eq!(Configuration::from_json(&configuration.to_json()).as_ref(), Ok(configuration));
    exercise_position(configuration.start());
}

/// Plays a few moves, checking the notation of each move and position on the way.
pub fn exercise_position(start: Position) {
    let mut game = Game::new(start);
    while game.outcome().is_none() && game.moves().len() < PLIES {
        let position = game.position();
        assert_eq!(position.configuration().position(&position.fen()).as_ref(), Ok(position));
        let moves = position.legal_moves();
        assert_eq!(position.perft(1), moves.len() as u64);
        let mv = moves[position.key() as usize % moves.len()];
        assert_eq!(position.parse_san(&position.san(mv)), Ok(mv));
        assert_eq!(game.play(mv), Ok(mv));
    }
}
