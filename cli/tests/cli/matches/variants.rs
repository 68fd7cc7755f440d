//! Real engines in games other than chess, through each protocol.

use rookery_rules::pgn::Reader;

use super::{folder, play};

const FAIRY: &str = "cmd=fairy-stockfish";

/// Plays a pair of games, and checks that the PGN replays and that neither game is forfeited.
#[track_caller]
fn play_without_a_forfeit(variant: &str, first: &str, second: &str) {
    let folder = folder();
    let engines = format!("-engine {first} name=A -engine {second} name=B -each tc=inf depth=2");
    play(
        &folder,
        &format!(
            "{engines} -variant {variant} -rounds 1 -games 2 -maxmoves 100 -pgnout file=games.pgn"
        ),
    )
    .ok();
    let text = folder.read("games.pgn");
    let games =
        Vec::from_iter(Reader::new(text.as_bytes()).map(|it| it.unwrap().replay().expect(&text)));
    assert!(games.len() == 2 && games.iter().all(|game| game.forfeits().is_empty()), "{text}");
}

#[test]
#[ignore = "needs Debian's engines"]
fn fairy_stockfish_plays_lichesss_variants_and_others_over_uci() {
    // Debian's build is too old for atomic.
    let lichess =
        ["crazyhouse", "antichess", "Three-check", "kingofthehill", "racingkings", "horde"];
    for variant in lichess.into_iter().chain(["makruk", "shatranj", "losalamos", "minishogi"]) {
        play_without_a_forfeit(variant, FAIRY, "cmd=./random");
    }
}

#[test]
#[ignore = "needs Debian's engines"]
fn xboard_engines_play_drops_and_ten_ranks() {
    for variant in ["crazyhouse", "grand", "shogi"] {
        play_without_a_forfeit(variant, &format!("{FAIRY} proto=xboard"), "cmd=./random");
    }
}

#[test]
#[ignore = "needs Debian's engines"]
fn a_usi_engine_plays_shogi_and_nothing_else() {
    let usi = format!("{FAIRY} proto=usi");
    play_without_a_forfeit("shogi", &usi, "cmd=./random");
    play_without_a_forfeit("minishogi", &usi, FAIRY);
    let folder = folder();
    play(&folder, &format!("-engine {usi} -engine cmd=./random -each tc=1"))
        .fails(2, &["USI is only for shogi"]);
    folder.run(&["engine", "check", "fairy-stockfish", "--protocol", "usi"]).ok();
}

#[test]
fn a_book_of_three_check_may_have_either_counter() {
    let folder = folder();
    folder.write(
        "book.epd",
        "4k3/8/8/8/8/8/8/R3K3 w - - 1+3 0 1\r\n4k3/8/8/8/8/8/8/Q3K3 w - - 0 1 +2+0 ; id two\r\n",
    );
    let engines = "-engine cmd=./random name=A -engine cmd=./random name=B -each tc=inf nodes=1";
    play(
        &folder,
        &format!(
            "{engines} -variant 3check -openings file=book.epd -rounds 2 -pgnout file=games.pgn"
        ),
    )
    .ok();
    assert_eq!(folder.read("games.pgn").matches("3K3 w - - 1+3 0 1\"]").count(), 4);
}
