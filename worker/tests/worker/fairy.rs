//! Engines that learn a board from a `variants.ini`.

use std::path::Path;

use rookery_rules::Configuration;
use rookery_tournament::Conditions;
use rookery_worker::probe;

use crate::arbiter::Arbiter;
use crate::mock::{Mock, job, programs};

/// A mock Fairy-Stockfish, which keeps a copy of the `variants.ini` that it is given.
fn fairy(variants: &str) -> Mock {
    let changes = format!(
        r#"on_uci() {{
            echo option name UCI_Variant type combo default chess var chess var fairy {variants}
            echo option name VariantPath type string default '<empty>'
            echo uciok
        }}
        on_isready() {{ sed -n 's/.*VariantPath value //p' heard | xargs -r cat > loaded; echo readyok; }}"#
    );
    let mut mock = Mock::new("f", &changes);
    mock.engine.settings.legal_moves = false;
    mock
}

#[tokio::test]
async fn a_board_is_loaded_once_from_a_file_that_goes_with_the_process() {
    let mocks = [&Mock::new("a", "on_go() { exit; }"), &fairy("var legan var capablanca")];
    let mut arbiter = Arbiter::with(&mocks).await;
    for (index, board) in (0..).zip(["bastion-10x10", "bastion-10x10", "chess"]) {
        arbiter.play(&job(index, board, "nodes=1", &mocks)).await;
    }
    let (set, loaded) = (mocks[1].heard("setoption"), mocks[1].lines("loaded"));
    let values: Vec<_> = set.iter().map(|line| line.split_once(" value ").unwrap().1).collect();
    let [path, name, "chess"] = values[..] else { panic!("{set:?}") };
    assert_eq!(loaded[0], format!("[{name}]"));
    for line in [
        "maxRank = 10",
        "promotionRegionBlack = e5 f5 e6 f6",
        "nMoveRule = 100",
        "startFen = 1rnbqkbnr1/1pppppppp1/10/3****3/1*6*1/1*6*1/3****3/10/1PPPPPPPP1/1RNBQKBNR1 w - - 0 1",
    ] {
        assert!(loaded.contains(&line.to_owned()), "{line} is not in {loaded:?}");
    }
    arbiter.shutdown.drain.cancel();
    arbiter.releases().await;
    crate::mock::eventually(|| !Path::new(path).exists()).await;
}

#[test]
fn what_the_file_or_the_build_cannot_express_is_refused_with_the_reason() {
    let current = "var legan var capablanca";
    for (variants, board, reason) in [
        (current, "alltheway", "needs riders = \"free\""),
        (current, "triad-3p", "only two seats"),
        (current, "citadel-12x12", "at most 12 files and 10 ranks"),
        (current, "gates-8x8", "needs knights = \"jump\""),
        ("var capablanca", "bastion-10x10", "too old"),
        ("var legan", "bastion-10x10", "without largeboards=yes"),
    ] {
        let (mock, boards) = (fairy(variants), [Configuration::builtin(board).unwrap()]);
        let found = probe(&mock.engine, &boards, &Conditions::default(), &programs(&[&mock]));
        let mismatches = found.unwrap().mismatches;
        assert!(mismatches[0].to_string().contains(reason), "{mismatches:?}");
    }
}
