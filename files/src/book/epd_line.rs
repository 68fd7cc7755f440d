//! One line of an EPD book: a FEN or an EPD record, perhaps with moves to play from it.

use std::borrow::Cow;

use rookery_rules::{Configuration, FenError, Game, Position, Variant};

use super::error::BadOpening;

/// Returns the record on a line, or `None` for a blank line or a comment.
pub(super) fn record_in(line: &str) -> Option<&str> {
    // Joined files leave byte-order marks in the middle, and old ones end with NUL, Ctrl-Z or 0xFF.
    let record = line.trim_matches(|c: char| {
        c.is_whitespace() || c.is_control() || matches!(c, '\u{feff}' | 'ÿ')
    });
    let is_comment = record.starts_with(['#', ';', '%']) || record.starts_with("//");
    // The line may be a UCI command.
    let record = record.strip_prefix("position ").unwrap_or(record).trim_start();
    let record = record.strip_prefix("fen ").unwrap_or(record);
    (!record.is_empty() && !is_comment).then_some(record)
}

pub(super) fn position(record: &str, configuration: &Configuration) -> Result<Position, FenError> {
    let record = record.trim();
    if record == "startpos" {
        return Ok(configuration.start());
    }
    let (head, has_semicolon) = record.split_once(';').map_or((record, false), |(h, _)| (h, true));
    if !has_semicolon && let Ok(position) = configuration.book_position(record) {
        return Ok(position);
    }
    // These games' FENs may have more fields, or fewer, than an EPD record's four.
    if configuration.variant() == Variant::Fairy
        && operand(record, "hmvc").or(operand(record, "fmvn")).is_none()
    {
        return configuration
            .book_position(&format!("{};", head.split('#').next().unwrap_or(head)));
    }
    let mut words = head.split_whitespace();
    let [Some(pieces), Some(turn), Some(castling), Some(en_passant)] =
        [(); 4].map(|()| words.next())
    else {
        return configuration.book_position(head);
    };
    let checks = words.clone().take_while(|word| !word.starts_with(char::is_alphabetic));
    let mut checks = checks.filter(|_| configuration.variant() == Variant::Fairy);
    let checks = checks.find(|word| word.contains('+')).unwrap_or_default();
    let mut counters = [operand(record, "hmvc"), operand(record, "fmvn")];
    // As in fastchess, a `;` makes the line EPD, whose counters are in its opcodes alone.
    if !has_semicolon {
        let is_counter = |word: &&str| !word.starts_with(|c: char| c.is_alphabetic() || c == '#');
        for (counter, word) in
            counters.iter_mut().zip(words.filter(|&word| word != checks).take_while(is_counter))
        {
            *counter = Some(word);
        }
    }
    let (quiet, number) = (counters[0].unwrap_or("0"), counters[1].unwrap_or("1"));
    configuration
        .book_position(&[pieces, turn, castling, en_passant, quiet, number, checks].join(" "))
}

/// Returns the word after an opcode that stands outside quotes.
fn operand<'a>(record: &'a str, opcode: &str) -> Option<&'a str> {
    if !record.contains(opcode) {
        return None;
    }
    let unquoted = record.split('"').step_by(2);
    let words = unquoted.flat_map(|text| text.split(|c: char| c.is_whitespace() || c == ';'));
    words.filter(|word| !word.is_empty()).skip_while(|&word| word != opcode).nth(1)
}

/// Returns the record without its moves, and those moves. They follow the word `moves`, as in UCI's
/// `position` command.
pub(super) fn split_moves(record: &str) -> (Cow<'_, str>, &str) {
    let Some(at) = find_moves_opcode(record) else { return (record.into(), "") };
    let (before, after) = (&record[..at], &record[at + "moves".len()..]);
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

/// Returns where the word `moves` stands as an opcode, and not within an operand such as `id two
/// moves`.
fn find_moves_opcode(record: &str) -> Option<usize> {
    if !record.contains("moves") {
        return None;
    }
    let (mut at, mut fields_left, mut expects_opcode, mut is_quoted) = (0, 4, true, false);
    for piece in record.split_inclusive(|c: char| c.is_whitespace() || c == ';') {
        let word = piece.trim_end_matches(|c: char| c.is_whitespace() || c == ';');
        if word == "moves" && expects_opcode && !is_quoted {
            return Some(at);
        }
        is_quoted ^= word.matches('"').count() % 2 == 1;
        if piece.ends_with(';') && !is_quoted {
            (fields_left, expects_opcode) = (0, true);
        } else if fields_left > 0 {
            fields_left -= u8::from(!word.is_empty());
        } else {
            // A FEN's counters may stand between its fields and the first opcode.
            expects_opcode &= word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'+');
        }
        at += piece.len();
    }
    None
}

/// Plays at most `plies` of the moves, and stops where the game ends.
pub(super) fn play(start: Position, moves: &str, plies: usize) -> Result<Game, BadOpening> {
    let mut game = Game::new(start);
    for text in moves.split_whitespace().take(plies) {
        if game.outcome().is_some() {
            break;
        }
        let mv =
            game.position().parse_san(text).map_err(|it| BadOpening::Notation(text.into(), it))?;
        game.play(mv).map_err(|it| BadOpening::Move(text.into(), it))?;
    }
    Ok(game)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_are_found_after_every_form_of_position_and_never_in_an_operand() {
        let fields = "4k3/8/8/8/8/8/4P3/4K3 w - -";
        for (line, moves) in [
            (format!("{fields} moves e4"), "e4"),
            (format!("{fields} 0 1  moves e4 Kd7"), "e4 Kd7"),
            (format!("position fen {fields} 0 1 moves e2e4"), "e2e4"),
            (format!("fen {fields} moves e2e4"), "e2e4"),
            ("position startpos moves e2e4".to_owned(), "e2e4"),
            (format!("{fields} id x; moves e4; c0 y;"), "e4"),
            (format!("{fields} id two moves e4;"), ""),
            (format!("{fields} id \"a; moves e4\";"), ""),
        ] {
            let (head, found) = split_moves(record_in(&line).unwrap());
            assert_eq!(found, moves, "{line}");
            position(&head, &Configuration::builtin("chess").unwrap()).unwrap();
        }
    }
}

#[test]
fn counts_of_checks_and_lines_of_usi_are_read() {
    for (game, line, fen) in [
        (
            "3check",
            "4k3/8/8/8/8/8/8/R3K3 w - - 2+3 hmvc 4; fmvn 7;",
            "4k3/8/8/8/8/8/8/R3K3 w - - 2+3 4 7",
        ),
        ("minishogi", "4k/5/5/5/K4 b B2Pb 5", "4k/5/5/5/K4[BPPb] w - - 0 3"),
        (
            "minishogi",
            "position sfen 4k/5/5/5/K4 b G 1 moves G*3c 1a2a",
            "3k1/5/2G2/5/K4[] w - - 2 2",
        ),
        (
            "minishogi",
            "4k/5/5/5/KB3[] w - - 0 1 moves Bc2 Kd5 Bb3 Kc5 Bd5=+B",
            "2k+B1/5/5/5/K4[] b - - 5 3",
        ),
        ("minishogi", "startpos moves 5d5c", "rbsgk/4p/P4/5/KGSBR[] b - - 0 1"),
    ] {
        let (head, moves) = split_moves(record_in(line).unwrap());
        let game = Configuration::builtin(game).unwrap();
        let end = play(position(&head, &game).unwrap(), moves, 9).unwrap();
        assert_eq!(end.position().key(), game.position(fen).unwrap().key(), "{line}");
    }
}
