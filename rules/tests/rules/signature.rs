//! Which changes to a board alter its signature and its exact hash.

use std::collections::HashSet;

use rookery_rules::Configuration;

use crate::random_boards::RandomBoard;
use crate::support::{board, builtin};

const TRIO: &str = "k . . . K3/. . # . ./. + . . ./P . . . ./K . . N3 .";

#[test]
fn all_eight_views_of_a_board_have_one_signature_and_one_perft_count() {
    for mut draft in RandomBoard::series(20) {
        let first = draft.configuration();
        for turn in 0..7 {
            draft = if turn % 2 == 0 { draft.mirrored() } else { draft.transposed() };
            let view = draft.configuration();
            assert_eq!(view.signature(), first.signature());
            assert_eq!(view.start().perft(3), first.start().perft(3));
            assert_ne!(view.exact_hash(), first.exact_hash());
        }
    }
}

#[test]
fn names_defaults_and_seat_numbers_leave_the_signature_alone() {
    let plain = board("", TRIO);
    let defaults = "# A comment\nriders = 'free'\nquiet_plies = 300\nteams = [[2]]";
    assert_eq!(board(defaults, TRIO).exact_hash(), plain.exact_hash());
    let renumbered =
        board("turn_order = [3, 1, 2]", "K . . . k/. . # . ./. + . . ./P3 . . . ./K3 . . n .");
    for other in [board("name = 'another'", TRIO), renumbered] {
        assert_eq!(other.signature(), plain.signature());
        assert_ne!(other.exact_hash(), plain.exact_hash());
    }
}

#[test]
fn every_change_of_the_game_changes_the_signature() {
    let options = [
        "",
        "riders = 'halfling'",
        "riders = 'all-the-way'",
        "knights = 'jump'",
        "ending = 'first-out'",
        "turn_order = [1, 3, 2]",
        "turn_order = [2, 3, 1]",
        "teams = [[1, 2]]",
        "teams = [[1, 3]]",
        "quiet_plies = 299",
    ];
    let edits = [("#", "."), ("+", "."), ("P", "P+"), ("P", "N"), ("N3", "N")];
    let all = (options.map(|option| board(option, TRIO)).into_iter())
        .chain(edits.map(|(old, new)| board("", &TRIO.replace(old, new))))
        .chain(Configuration::builtin_names().map(builtin));
    assert_eq!(all.map(|one| one.signature().to_owned()).collect::<HashSet<_>>().len(), 93);
}

/// The values are pinned, not derived: stores hold them, so a change here needs a migration.
#[test]
fn stored_hashes_never_change() {
    let trio = board("", TRIO);
    assert_eq!(
        trio.signature(),
        "118c0fcff6b82da986fea71258768fee7b565dec3e08cb58c2d219f3a4317c2e"
    );
    assert_eq!(
        trio.exact_hash(),
        "7f161b951c4f2d43d511a98a1a1c4fb271fa3a8148baa75d7d4d2ae7308b8df8"
    );
    assert_eq!(
        builtin("shogi").signature(),
        "4b77eb956e395088cb0a3c63fd8e877b8668392f147e7e093af5a41285c3a524"
    );
    assert_eq!(builtin("chess").start().key(), 2_380_844_911_204_912_595);
}
