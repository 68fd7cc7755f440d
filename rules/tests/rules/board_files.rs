//! Board files as people type them, and the error messages for invalid ones.

use rookery_rules::Configuration;

use crate::support::{board, board_file, builtin, seat};

const DUEL: &str = ". n k r/. # p +/+ # P ./. R K N";

fn error_of(text: &str) -> (Option<usize>, String) {
    let error = Configuration::from_board_file(text, "test").expect_err(text);
    (error.line(), error.to_string())
}

#[test]
fn every_built_in_configuration_has_the_name_it_is_listed_under() {
    let names: Vec<&str> = Configuration::builtin_names().collect();
    assert_eq!(names.len(), 78);
    for name in names {
        assert_eq!(builtin(name).name(), name);
    }
    assert_eq!(Configuration::builtin("otherchess"), None);
}

#[test]
fn line_endings_indents_and_capitals_read_the_same() {
    let typed = "\r\n\trules = \"OtherChess\"\r\n riders = 'FREE'\r\nboard = \"\"\"\r\n\r\n\
                 \t.\tn\tk\tr\r\n   . #  P2 +  \r\n\r\n+ # P1 .\r\n. R K N\"\"\"";
    assert_eq!(Configuration::from_board_file(typed, "test"), Ok(board("", DUEL)));
}

#[test]
fn json_has_every_key_on_one_line() {
    assert_eq!(
        board("", DUEL).to_json(),
        r#"{"name":"test","rules":"otherchess","riders":"free","knights":"around","ending":"last-standing","turn_order":[1,2],"teams":[[1],[2]],"quiet_plies":200,"board":". n k r\n. # p +\n+ # P .\n. R K N"}"#
    );
}

#[test]
fn teams_are_ordered_by_their_first_turn() {
    let options = "turn_order = [4, 2, 1, 3]\nteams = [[3, 2]]";
    let configuration = board(options, "k . . K3/. . . ./. . . ./K . . K4");
    assert_eq!(configuration.teams(), [vec![seat(4)], vec![seat(2), seat(3)], vec![seat(1)]]);
    assert_eq!(configuration.team_of(seat(3)), 1);
}

#[test]
fn a_bad_option_is_refused_on_its_line() {
    for (option, expected) in [
        ("knight = 'jump'", "unknown key `knight`; did you mean `knights`?"),
        ("zzz = 1", "unknown key `zzz`; the keys are name, inventor, rules,"),
        ("riders = 'alltheway'", "did you mean \"all-the-way\"?"),
        ("ending = 3", "`ending` must be one of \"last-standing\", \"first-out\""),
        ("quiet_plies = 0", "`quiet_plies` must be a whole number from 1"),
        ("turn_order = [1, 1]", "names seat 1 twice"),
        ("turn_order = [2]", "leaves out seat 1"),
        ("teams = [[1, 3]]", "names seat 3; the board has seats 1 to 2"),
        ("teams = [[1, 2]]", "make at least two teams"),
        ("teams = [1, 2]", "such as [[1, 3], [2, 4]]"),
        ("name = \"two\\nlines\"", "set `name` to one line"),
        ("name = duel", "a board file is TOML"),
    ] {
        let (line, message) = error_of(&board_file(option, DUEL));
        assert!(line == Some(2) && message.contains(expected), "{option}: {line:?} {message}");
    }
}

#[test]
fn a_bad_picture_is_refused_on_the_line_of_its_rank() {
    for (picture, line, expected) in [
        ("k . . . ./. . . ./. . . ./K . . .", 4, "rank 4 has 5 squares where others have 4"),
        ("k . . .//. . ./. . . ./K . . .", 6, "rank 3 has 3 squares"),
        ("k.../..../..../K...", 4, "with spaces between them"),
        ("k . . ./. . . ./K . . .", 3, "the board has 3 ranks"),
        ("k . . ./. ? . ./. . . ./K . . .", 5, "\"?\" on b3 is not a square"),
        ("k . . ./. x . ./. . . ./K . . .", 5, "the piece X on b3 has no moves"),
        ("k . . ./. . . ./. . P17 ./K . . .", 6, "\"P17\" on c2 is not a square"),
        ("k . . k/. . . ./. . . ./K . . .", 4, "seat 2 has kings on a4 and d4"),
        ("k . . ./. . . P3/. . . ./K . . .", 5, "seat 3 has a piece on d3 but no king"),
        ("k . . K4/. . . ./. . . ./K . . .", 3, "seat 3 has no pieces"),
        ("k . . ./. . . ./. . . ./K . . r", 7, "the king of seat 1 on a1 is attacked"),
    ] {
        let (found, message) = error_of(&board_file("", picture));
        assert!(
            found == Some(line) && message.contains(expected),
            "{picture}: {found:?} {message}"
        );
    }
}

#[test]
fn a_file_that_is_empty_or_huge_is_refused() {
    assert!(error_of("").1.starts_with("`rules` is missing"));
    assert!(error_of("rules = 'otherchess'").1.starts_with("`board` is missing"));
    assert_eq!(error_of(&" ".repeat(65_537)).1, "a board file may hold at most 64 KiB");
}

#[test]
fn json_given_as_a_board_file_is_pointed_to_import() {
    let (line, message) = error_of("\n{\"width\": 5}");
    assert!(line.is_none() && message.contains("`rookery board import`"), "{message}");
}
