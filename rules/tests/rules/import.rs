//! Importing the JSON of the original OtherChess program.

use rookery_rules::{BoardError, Configuration};

use crate::support::board;

const START: &str = r#"{
    "starting board name": "the \"pit\"", "width": "5", "height": 4, "turn": "Black",
    "walls": [{"posx": "1", "posy": "1", "type": "wall"}],
    "upgradeSquares": [{"posx": 2, "posy": 2}, {"posx": 4, "posy": 2.0}],
    "boardStack": [[
        {"posx": "0", "posy": "0", "type": "king", "side": "white"},
        {"posx": "4", "posy": "3", "type": "King", "side": "black"},
        {"posx": "4", "posy": "2", "type": "knight", "side": "black"}
    ], []],
    "playerSides": {"white": "unassigned"}
}"#;

fn import(json: &str) -> Result<Configuration, BoardError> {
    Configuration::import(json.as_bytes(), "test")
}

#[test]
fn the_side_to_move_of_a_starting_board_becomes_seat_1() {
    let picture = "k . . . ./. # . . ./. . + . N+/. . . . K";
    let expected = board("name = 'the \"pit\"'\nknights = 'jump'", picture);
    assert_eq!(import(START).unwrap(), expected);
}

#[test]
fn a_position_with_no_turn_starts_with_white() {
    let position = r#"{"width": 4, "height": 4, "walls": null,
        "upgrade_squares": [{"posx": 1, "posy": 1}], "pieces": [
        {"posx": 0, "posy": 0, "type": "king", "side": "red"},
        {"posx": 0, "posy": 3, "type": "king", "side": "white"},
        {"posx": 3, "posy": 3, "type": "king", "side": "blue"}]}"#;
    let expected = board("knights = 'jump'", "K3 . . ./. + . ./. . . ./K . . k");
    assert_eq!(import(position).unwrap(), expected);
}

#[test]
fn an_error_names_its_key_or_square() {
    for (old, new, expected) in [
        ("\"height\": 4,", "\"height\" 4", "at line 2"),
        ("\"height\": 4,", "", "the JSON has no `height`"),
        ("\"5\"", "27", "`width` is 27; it must be a whole number from 4 to 26"),
        ("2.0", "1.5", "`upgradeSquares[1].posy` is 1.5; it must be a whole number from 0 to 3"),
        ("2, \"posy\": 2}", "1, \"posy\": 1}", "`upgradeSquares[0]` is on b3, which is a wall"),
        ("knight", "camel", "`boardStack[0][2].type` is \"camel\"; it must be one of pawn,"),
        ("\"3\"", "\"2\"", "`boardStack[0][2]` shares e2 with another piece"),
        ("\"0\", \"posy\": \"0\"", "1, \"posy\": 1", "`boardStack[0][0]` shares b3 with a wall"),
        ("Black", "green", "`turn` is \"green\"; it must be a side that has pieces"),
        ("boardStack", "stack", "the JSON has no pieces"),
        ("\"king\"", "\"rook\"", "no king; add a `k` (seat 1 is \"black\", seat 2 is \"white\")"),
    ] {
        let message = import(&START.replace(old, new)).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
