//! Pictures of positions.

use std::collections::HashSet;

use rookery_rules::Seat;

use crate::support::{board, builtin};

#[test]
fn markup_in_a_board_name_is_escaped() {
    let named = board("name = \"</title><b>&\\uffff\"", "k . . ./. . . ./. . . ./. . . K");
    assert!(named.start().svg().contains("<title>&lt;/title&gt;&lt;b&gt;&amp;\u{fffd}</title>"));
}

#[test]
fn a_piece_is_drawn_on_its_square_with_the_first_rank_at_the_bottom() {
    let svg = builtin("chess").start().svg();
    let line = svg.lines().find(|line| line.contains("king of seat 1 on e1")).unwrap();
    assert!(line.starts_with("<g transform=\"translate(216 360)\">"), "{line}");
    assert!(line.contains("fill=\"#ffffff\""), "{line}");
}

#[test]
fn sixteen_seats_differ_by_colour_and_by_badge() {
    let kings: String = (1..=16).map(|seat| format!("K{seat} . . ./. . . ./")).collect();
    let ranks: Vec<&str> = kings.split('/').collect();
    let picture: String = (0..16).map(|at| format!("{} {}/", ranks[at], ranks[at + 16])).collect();
    let svg = board("", &picture).start().svg();
    let badges: HashSet<_> =
        svg.lines().filter_map(|line| Some(line.split_once("<circle")?.1)).collect();
    let colours: HashSet<_> = (1..=16).filter_map(Seat::new).map(Seat::colour).collect();
    assert_eq!((badges.len(), colours.len()), (16, 16));
}
