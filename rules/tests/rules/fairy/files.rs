//! Reading the rules in a board file.

use std::path::Path;

use rookery_rules::{Configuration, Kind, Variant};

use super::{file, game, games};
use crate::support::builtin;

#[test]
fn every_game_file_is_valid_built_in_and_credited() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("games");
    assert_eq!(folder.read_dir().unwrap().count(), games().count());
    for game in games() {
        let text = std::fs::read_to_string(folder.join(format!("{}.toml", game.name()))).unwrap();
        assert_eq!(Configuration::from_board_file(&text, game.name()).as_ref(), Ok(&game));
        assert!(game.inventor().is_some() && game.rules_name() == game.name(), "{game:?}");
    }
}

#[test]
fn a_file_that_changes_nothing_is_the_game_that_it_starts_from() {
    assert_eq!(game("Chess", "castling = 2", "").variant(), Variant::Chess);
    assert_eq!(game("Three-check", "", "").signature(), builtin("3check").signature());
    let respelled =
        game("chess", "checks = 3\npieces.Q = 'BR'\npromotion_zone = 'a8-h8 a1-h1'", "");
    assert_ne!(respelled.signature(), builtin("3check").signature());
    let respelled =
        game("chess", "checks = 3\npieces.Q = 'BR'\npromotion_zone = ['a8-h8', 'a1-h1']", "");
    assert_eq!(
        (respelled.signature(), respelled.rules_name()),
        (builtin("3check").signature(), "3check")
    );
}

#[test]
fn engines_know_the_rules_by_name_if_only_the_start_differs() {
    let odds = "r n b q k b n r/p p p p p p p p/. . . . . . . ./. . . . . . . ./. . . . . . . ./\
                . . . . . . . ./P P P P P P P P/R N B . K B N R";
    assert_eq!(
        [game("chess", "", odds), game("atomic", "", odds)].map(|it| it.rules_name()),
        ["chess", "atomic"]
    );
    assert_eq!(game("atomic", "", &odds.replacen('.', "#", 1)).rules_name(), "fairy");
}

#[test]
fn the_signature_turns_the_moves_with_the_board() {
    let upright = game("chess", "pieces.A = 'frF'", ". k . ./. . . ./. P . ./A K . .");
    let mirrored = ". . k ./. . . ./. . P ./. . K A";
    let turned = ". . . ./. . . ./K P . k/A . . .";
    assert_eq!(game("chess", "pieces.A = 'flF'", mirrored).signature(), upright.signature());
    assert_ne!(game("chess", "pieces.A = 'frF'", mirrored).signature(), upright.signature());
    assert_eq!(
        game("chess", "pieces.A = 'flF'\nfacing = ['right', 'left']", turned).signature(),
        upright.signature()
    );
}

#[test]
fn pieces_are_named_by_the_file_or_by_their_moves() {
    let names = |name| {
        Vec::from_iter(builtin(name).kinds().map(|kind| builtin(name).piece_name(kind))).join(", ")
    };
    assert_eq!(names("shatranj"), "pawn, knight, alfil, rook, ferz, king");
    assert_eq!(
        names("minishogi"),
        "pawn, bishop, rook, king, gold, silver, tokin, horse, dragon, promoted silver"
    );
    assert_eq!(builtin("opulent").piece_name(Kind::W), "wizard");
}

#[test]
fn a_rule_without_meaning_is_refused_on_its_line_with_the_reason() {
    let trio = "k . . K3/. . . ./. . . ./K . . P";
    for (option, picture, cause) in [
        ("pieces.A = 'BX'", "", "`pieces` gives A moves that cannot be read: 'X' is not known"),
        ("pieces.Arch = 'BN'", "", "the key \"Arch\", which is not a piece's letter"),
        ("promotions = 'QA'", "", "the piece A, whose moves are not defined"),
        ("promotions = 'QK'", "", "has the royal piece"),
        ("pawns = '+P'", "", "`pawns` cannot have a piece with a `+`"),
        ("promotion_zone = '9'", "", "`promotion_zone` has \"9\", which is not on the board"),
        ("goal = 'centre'", "", "`goal` has \"centre\"; write ranks"),
        ("goal = ['a1', 'a2', 'a3']", "", "lists 3 seats, but the board has 2"),
        ("stalemate = 'lose'", "", "`stalemate` must be one of \"draw\", \"loss\""),
        ("checks = 3\nchecking = false", "", "`checks` cannot be given"),
        ("checks = 3\nroyal = false", "", "`checks` needs a royal piece"),
        ("extinction_count = 1", "", "has no effect without `extinction`"),
        ("explosion = true", "", "did you mean `explosions`?"),
        ("perpetual_check = false", trio, "needs exactly two seats, since"),
        ("bare_king = true", trio, "needs exactly two seats, since"),
        ("chess960 = true", "k . . ./. . . ./. . . ./K . . R", "needs the back ranks of chess"),
    ] {
        let error =
            Configuration::from_board_file(&file("chess", option, picture), "test").unwrap_err();
        assert!(
            error.to_string().contains(cause) && error.line() == Some(2),
            "{option}: {error:?}"
        );
    }
    let over =
        Configuration::from_board_file(&file("chess", "goal = '1'", ""), "test").unwrap_err();
    assert!(over.to_string().contains("over by goal before the first move"), "{over}");
}
