//! One line of an EPD book: a FEN or an EPD record, perhaps with moves to play from it.

use std::borrow::Cow;

use rookery_rules::{Configuration, FenError, Game, Position};

/// What a line holds, unless it is blank or a comment.
pub(super) fn record_in(line: &str) -> Option<&str> {
    // Joined files leave byte-order marks in the middle, and old ones end with NUL, Ctrl-Z or 0xFF.
    let record = line.trim_matches(|c: char| {
        c.is_whitespace() || c.is_control() || matches!(c, '\u{feff}' | 'ÿ')
    });
    let is_comment = record.starts_with(['#', ';', '%']) || record.starts_with("//");
    (!record.is_empty() && !is_comment).then_some(record)
}

pub(super) fn position(record: &str, configuration: &Configuration) -> Result<Position, FenError> {
    let record = record.strip_prefix("position ").unwrap_or(record);
    let record = record.strip_prefix("fen ").unwrap_or(record).trim();
    if record == "startpos" {
        return Ok(configuration.start());
    }
    let (head, has_semicolon) = record.split_once(';').map_or((record, false), |(h, _)| (h, true));
    if !has_semicolon && let Ok(position) = configuration.book_position(record) {
        return Ok(position);
    }
    let mut words = head.split_whitespace();
    let [Some(pieces), Some(turn), Some(castling), Some(en_passant)] =
        [(); 4].map(|()| words.next())
    else {
        return configuration.book_position(head);
    };
    let mut counters = [operand(record, "hmvc"), operand(record, "fmvn")];
    // As in fastchess, a `;` makes the line EPD, whose counters are in its opcodes alone.
    if !has_semicolon {
        let is_counter = |word: &&str| !word.starts_with(|c: char| c.is_alphabetic() || c == '#');
        for (counter, word) in counters.iter_mut().zip(words.take_while(is_counter)) {
            *counter = Some(word);
        }
    }
    let (quiet, number) = (counters[0].unwrap_or("0"), counters[1].unwrap_or("1"));
    configuration.book_position(&[pieces, turn, castling, en_passant, quiet, number].join(" "))
}

/// The word after an opcode that stands outside quotes.
fn operand<'a>(record: &'a str, opcode: &str) -> Option<&'a str> {
    if !record.contains(opcode) {
        return None;
    }
    let unquoted = record.split('"').step_by(2);
    let words = unquoted.flat_map(|text| text.split(|c: char| c.is_whitespace() || c == ';'));
    words.filter(|word| !word.is_empty()).skip_while(|&word| word != opcode).nth(1)
}

/// The record without its moves, and those moves. They follow the word `moves`, as in UCI's
/// `position` command.
pub(super) fn split_moves(record: &str) -> (Cow<'_, str>, &str) {
    let is_the_opcode = |&(at, word): &(usize, &str)| {
        let is_quoted = record[..at].matches('"').count() % 2 == 1;
        record[..at].ends_with(|c: char| c.is_whitespace() || c == ';')
            && record[at + word.len()..].chars().next().is_none_or(char::is_whitespace)
            && !is_quoted
            && starts_an_operation(&record[..at])
    };
    let Some((at, word)) = record.match_indices("moves").find(is_the_opcode) else {
        return (record.into(), "");
    };
    let (before, after) = (&record[..at], &record[at + word.len()..]);
    match after.split_once(';') {
        // Counters before `moves` stay those of a FEN.
        Some((moves, rest))
            if before.contains(';') || rest.contains("hmvc") || rest.contains("fmvn") =>
        {
            (format!("{before};{rest}").into(), moves.trim())
        }
        Some((moves, _)) => (before.into(), moves.trim()),
        None => (before.into(), after.trim()),
    }
}

/// Whether a word after this text is an opcode, and not part of an operand such as `id two moves`.
fn starts_an_operation(before: &str) -> bool {
    match before.rsplit_once(';') {
        Some((_, operation)) => operation.trim().is_empty(),
        None => before.split_whitespace().skip(4).all(|word| word.parse::<u32>().is_ok()),
    }
}

/// Plays at most `plies` of the moves, and stops where the game ends.
pub(super) fn play(start: Position, moves: &str, plies: usize) -> Result<Game, String> {
    let mut game = Game::new(start);
    for text in moves.split_whitespace().take(plies) {
        if game.outcome().is_some() {
            break;
        }
        let mv = game.position().parse_san(text).map_err(|cause| format!("{text:?} is {cause}"))?;
        game.play(mv).map_err(|cause| format!("{text:?} is refused: {cause}"))?;
    }
    Ok(game)
}
