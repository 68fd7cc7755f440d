//! Reading and writing Fairy-Stockfish's `variants.ini`.

use rookery_rules::Configuration;
use rookery_rules::ini::{export, import};

use super::{game, games};
use crate::support::builtin;

const FILE: &str = "
# Two variants, the second built on the first.
[house-of-checks:crazyhouse]
startFen = rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR[] w KQkq - 3+3 0 1
checkCounting = true
pocketSize = 5

[camels:house-of-checks]
customPiece1 = n:C
promotionPieceTypes = qn
flagPiece = k
flagRegionWhite = *8
flagRegionBlack = *1

[odd:chess]
gating = true
pass = false
connectN = 4
";

#[test]
fn every_built_in_game_reads_back_from_its_ini() {
    for game in games() {
        let text = export(&game, "copy").unwrap();
        let again = import(&text, None).unwrap_or_else(|error| panic!("{game:?}: {error}"));
        assert_eq!(again.start().fen(), game.start().fen());
        assert_eq!(again.start().perft(3), game.start().perft(3), "{text}");
        let rules = |game: &Configuration| {
            let file = game.to_board_file();
            // The other keys are spelled differently, or matter only to pieces that the game lacks.
            let keys = [
                "check",
                "stalemate",
                "ex",
                "must",
                "bare",
                "re",
                "per",
                "count",
                "quiet",
                "captured",
            ];
            Vec::from_iter(
                file.lines()
                    .filter(|line| keys.iter().any(|key| line.starts_with(key)))
                    .map(str::to_owned),
            )
        };
        assert_eq!(rules(&again), rules(&game));
    }
}

#[test]
fn a_variant_inherits_from_the_file_and_from_built_in_games() {
    let keys = "checks = 3\nquiet_plies = 100\npieces.N = 'C'\npromotions = 'QN'\ngoal = 'last'";
    assert_eq!(
        import(FILE, Some("camels")).unwrap().signature(),
        game("crazyhouse", keys, "").signature()
    );
}

#[test]
fn what_cannot_be_imported_is_named() {
    let error = |text, name| import(text, name).unwrap_err().to_string();
    assert_eq!(error(FILE, Some("odd")), "Rookery cannot honour `connectN = 4`, `gating = true`");
    assert!(error(FILE, Some("camel")).contains("did you mean \"camels\"?"));
    assert!(error(FILE, None).ends_with("--name: house-of-checks, camels, odd"));
    assert!(error("[a:xiangqi]", None).contains("inherits from \"xiangqi\""));
    assert!(error("[a:chess]\nmaxRank 6", None).starts_with("line 2 "));
    assert!(error("[a:chess]\nmaxRank = 6", None).contains("not 8 files by 6 ranks"));
    assert!(error("[a:chess]\nnMoveRuleTypes = -", None).contains("`nMoveRuleTypes`"));
    let wide = format!("[a:chess]\nstartFen = {}", "255p".repeat(25_000));
    assert!(error(&wide, None).contains("not 8 files by 8 ranks"));
}

#[test]
fn what_an_ini_cannot_express_is_named() {
    for (board, cause) in [
        (builtin("cross-4p"), "only two seats"),
        (builtin("alltheway"), "riders = \"free\""),
        (game("chess", "pieces.N = 'CC'", ""), "riders only of W, F and N"),
        (game("atomic", "checks = 3", ""), "cannot count or forbid checks"),
    ] {
        let error = export(&board, "x").unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
