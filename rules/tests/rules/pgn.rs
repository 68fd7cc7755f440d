//! Writing PGN, reading it back, and reading what others write.

use std::io::Write;
use std::process::{Command, Stdio};

use rand::RngExt;
use rand::seq::IndexedRandom;
use rookery_rules::pgn::{self, ReadError, Reader, Record, ResultTag};
use rookery_rules::{Configuration, Game, Termination};

use crate::random_boards::RandomBoard;
use crate::support::{any_move, builtin, played, position, rng, seat};

fn written(game: &Game, tags: &[(&str, &str)], comment: &str) -> String {
    let mut text = String::new();
    pgn::write(&mut text, game, tags, |_, out| out.push_str(comment));
    text
}

fn read(text: impl AsRef<[u8]>) -> Vec<Record> {
    Reader::new(text.as_ref()).collect::<Result<_, _>>().expect("well-formed PGN")
}

/// Plays a random game, which now and then has a forfeit or is adjudicated.
fn random_game(configuration: &Configuration, seed: u64) -> Game {
    let mut rng = rng(seed);
    let mut game = Game::new(configuration.start_from(seed));
    while game.outcome().is_none() && game.moves().len() < 300 {
        let someone = *configuration.turn_order().choose(&mut rng).expect("there are seats");
        let step = match rng.random_range(0..300) {
            0 | 1 if game.position().is_in(someone) => game.forfeit(someone, Termination::Time),
            2 => game.adjudicate(rng.random_bool(0.5).then_some(game.turn())),
            _ => game.play(any_move(game.position(), &mut rng).expect("not over")).map(drop),
        };
        assert_eq!(step, Ok(()));
    }
    game
}

#[test]
fn a_game_of_chess_is_written_in_export_format() {
    let game = played(builtin("chess").start(), "f2f3 e7e5 g2g4 d8h4");
    let tags = [("TimeControl", "1+0"), ("Black", "a \"b\"\\\nc"), ("Result", "1-0"), ("FEN", "x")];
    assert_eq!(
        written(&game, &tags, ""),
        "[Event \"?\"]\n[Site \"?\"]\n[Date \"????.??.??\"]\n[Round \"?\"]\n[White \"?\"]\n\
         [Black \"a \\\"b\\\"\\\\ c\"]\n[Result \"0-1\"]\n[TimeControl \"1+0\"]\n[PlyCount \"4\"]\n\n\
         1. f3 e5 2. g4 Qh4# 0-1\n\n"
    );
    assert_eq!(read(written(&game, &tags, ""))[0].tag("Black").as_deref(), Some("a \"b\"\\ c"));
}

#[test]
fn comments_cannot_close_themselves_and_renumber_the_next_move() {
    let game = played(position("chess", "k7/p7/8/8/8/8/8/K7 b - - 0 9"), "a7a5 a1a2 a5a4");
    assert!(
        written(&game, &[], "x}\ny")
            .ends_with("\n9... a5 {x) y} 10. Ka2 {x) y} 10... a4 {x) y} *\n\n")
    );
    assert!(
        written(&Game::new(game.start().clone()), &[], "no moves").ends_with("\n{no moves} *\n\n")
    );
}

#[test]
fn a_game_of_four_names_its_forfeits_and_places() {
    let mut game = played(builtin("cross-2v2").start(), "d2d3");
    game.forfeit(seat(3), Termination::IllegalMove).unwrap();
    let record = &read(written(&game, &[], ""))[0];
    let tags = ["Result", "Variant", "Forfeits", "Places"].map(|name| record.tag(name).unwrap());
    assert_eq!(tags, ["0-1", "otherchess", "3 1 illegal-move", "2 1 2 1"]);
}

#[test]
fn every_game_replays_from_its_pgn_alone() {
    let random = RandomBoard::series(60).map(|draft| draft.configuration());
    let all = random.chain(Configuration::builtin_names().map(builtin));
    let games: Vec<Game> = all.zip(0..).map(|(one, seed)| random_game(&one, seed)).collect();
    let text: String = games.iter().map(|game| written(game, &[], "+0.25/9 0.01s")).collect();
    assert!(text.lines().all(|line| line.starts_with('[') || line.len() < 80));
    let records = read(&text);
    assert_eq!(records.len(), games.len());
    for (record, game) in records.iter().zip(&games) {
        let again = record.replay().unwrap();
        assert_eq!((again.start(), again.moves()), (game.start(), game.moves()));
        assert_eq!((again.forfeits(), again.outcome()), (game.forfeits(), game.outcome()));
        assert!(text[record.offset() as usize..].trim_start().starts_with("[Event"));
    }
}

#[test]
#[ignore = "needs pgn-extract"]
fn pgn_extract_reads_every_game_without_complaint() {
    let games =
        (0..40).map(|seed| random_game(&builtin(["chess", "chess960"][seed % 2]), seed as u64));
    let text: String =
        games.map(|game| written(&game, &[("White", "\"a\" \\")], "%x [y] {z}")).collect();
    let path = format!("{}:/usr/games", std::env::var("PATH").unwrap());
    let mut child = (Command::new("pgn-extract").env("PATH", path).args(["-r", "--quiet"]))
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("pgn-extract is installed");
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let complaints = child.wait_with_output().unwrap().stderr;
    assert_eq!(String::from_utf8_lossy(&complaints), "");
}

#[test]
fn untidy_books_give_the_same_opening() {
    let expected = played(builtin("chess").start(), "d2d4 g8f6 c2c4");
    for text in [
        "\u{feff}[Variant \"normal\"]\r\n\r\n\r\n1.d4 {[%eval 0,1]} Nf6\r\n2.c4 1/2-1/2\r\n\x1a",
        "% escape\n{intro} 1. d4!? $1 (1. e4 {)} (1. c4) e5 1-0) 1... Nf6 ; 2. e4\n2. c4$2 +- * {end}",
        "[White \"André \"A\" B\"] [Site \"C:\\\"]\n1. d4\n1. ... Nf6 2 c4",
        "d2d4 g8f6 c2c4*",
        "Indian games after d4, ECO A50\n\n[Variant \"?\"]\n\n1.d4!Nf6+-2.c4TN *",
        "1. d4 {from\n\n[Event \"y\"]\n} Nf6 2. c4 *",
        "[Variant \"Classical\"]\r\r1. d4 ; a comment\rNf6 2. c4 *\0\rÿ",
        "Club games\n\n[Annotator \"Someone]\n[Site \"two\nlines\"]\n[Round 3]\n\n1. d4⩲ N 1…♘f6 [#] 2.\u{a0}c2-c4 ∞ ½–½",
        "1. d4 (1. e4)) {fine} } Sf6 ] 2. Pc4, 1–0 1-0",
    ] {
        let records = read([text, "\n", "1. d4 Nf6 2. c4"].concat());
        assert_eq!(records.len(), 2, "{text}");
        assert!(
            records.iter().all(|record| record.replay().unwrap().moves() == expected.moves()),
            "{text}"
        );
    }
    assert_eq!(read("[White \"André \"A\" B\"]")[0].tag("White").as_deref(), Some("André \"A\" B"));
}

#[test]
fn a_blank_line_ends_a_game_that_has_no_tags_or_numbers() {
    let plies =
        |text| Vec::from_iter(read(text).iter().map(|it| it.replay().unwrap().moves().len()));
    assert_eq!(plies("e4 e5\n\nd4 d5\nc4\n\nc4\n"), [2, 3, 1]);
    assert_eq!(plies("1. e4 e5 2. bc4\n\nbc5 3. Nf3 Nf6 4. e1h1\n"), [7]);
}

#[test]
fn games_with_only_tags_are_told_apart() {
    let records = read("[White \"a\"]\n[Result \"1-0\"]\n\n[White \"b\"]\n\n0-1");
    let seen: Vec<_> =
        records.iter().map(|record| (record.line(), record.result().unwrap())).collect();
    assert_eq!(seen, [(1, ResultTag::WhiteWins), (4, ResultTag::BlackWins)]);
}

#[test]
fn a_game_that_is_cut_short_gives_the_opening_that_it_has_and_spares_the_next_game() {
    for cut in ["{never closed", "(2. d4"] {
        let records =
            read(format!("[Event \"a\"]\n\n1. e4 e5 {cut}\n\n[Event \"b\"]\n\n1. d4 {{fine}} *\n"));
        let plies = |record: &Record, most| {
            Some(record.opening(&builtin("chess"), most).ok()?.moves().len())
        };
        assert_eq!(
            [plies(&records[0], 2), plies(&records[0], 3), plies(&records[1], 3)],
            [Some(2), None, Some(1)]
        );
    }
}

#[test]
fn buffer_boundaries_change_no_game_or_line_number() {
    let game = |number: usize| {
        format!(
            "[Round \"{number}\"]\r\n\r\n1. e4 {{{}\r\n}} e5 1/2-1/2\r\n\r\n",
            "é".repeat(number % 97)
        )
    };
    let records = read((0..5_000).map(game).collect::<String>());
    assert_eq!(records.len(), 5_000);
    for (number, record) in records.iter().enumerate() {
        assert_eq!(
            (record.line(), record.moves().count(), record.result()),
            (1 + 5 * number, 2, Ok(ResultTag::Draw))
        );
    }
}

#[test]
fn quoted_tags_stay_in_their_comment_wherever_a_buffer_ends() {
    for quote in ["[Event \"y\"]", "[White \"x\"]\n[Black \"y\"]\n\n1. e4 e5 0-1"] {
        for padding in 0..3_000 {
            let text = format!("1. d4 {{{}\n\n{quote}\n}} Nf6 *\n", "x".repeat(padding));
            let plies = Vec::from_iter(read(text).iter().map(|record| record.moves().count()));
            assert_eq!(plies, [2], "{padding}");
        }
    }
}

#[test]
fn the_chunks_of_a_reader_hold_the_same_games() {
    const HEADER: &str = "[Event \"a\"]\n[White \"b\"]\n";
    const LINES: [&str; 18] = [
        "\n",
        "\r\n\r\n",
        "[Black \"c \\\"d\\\"\"]\n",
        "[Result 1-0\n",
        "[#]\n",
        "1. e4 e5\n",
        "1. d4 {[%clk 0:01]} 1-0\n\n",
        "2. c4 (2. e4 0-1\n",
        "2. c4 {open 1/2-1/2\n",
        "} *\n",
        "; 1-0\n",
        "% 0-1\n",
        "A title\n",
        "[White \"e\"] [Black \"f\"] 1. c4\n",
        "{no moves\n",
        "1-0\n\n",
        HEADER,
        HEADER,
    ];
    let seen = |record: Record| {
        let tags = ["Event", "White", "Black"].map(|name| record.tag(name).map(String::from));
        let moves = Vec::from_iter(record.moves().map(String::from));
        (record.line(), tags, moves, record.result(), record.check_whole())
    };
    for seed in 0..300 {
        let mut rng = rng(seed);
        // With few kinds of line, some files have no results or no blank lines.
        let kinds = Vec::from_iter(LINES.into_iter().filter(|_| rng.random_bool(0.6)));
        let text = String::from_iter((0..2_000).filter_map(|_| kinds.choose(&mut rng).copied()));
        let (mut reader, mut in_chunks) = (Reader::new(text.as_bytes()), Vec::new());
        while let Some(chunk) = reader.next_chunk().unwrap() {
            in_chunks.extend(chunk.map(|record| seen(record.unwrap())));
        }
        let whole = Vec::from_iter(read(&text).into_iter().map(seen));
        assert_eq!(in_chunks.iter().zip(&whole).find(|(a, b)| a != b), None, "seed {seed}");
        assert_eq!(in_chunks.len(), whole.len(), "seed {seed}");
    }
}

#[test]
fn a_file_with_no_results_after_its_games_is_still_read_in_even_chunks() {
    for ending in ["[Result \"1-0\"]", "\n{never closed"] {
        let text = format!("[White \"a\"]\n[Black \"b\"]\n{ending}\n\n").repeat(20_000);
        let mut reader = Reader::new(text.as_bytes());
        let sizes = std::iter::from_fn(|| Some(reader.next_chunk().unwrap()?.count()));
        let sizes = Vec::from_iter(sizes);
        assert_eq!(sizes.iter().sum::<usize>(), 20_000);
        assert!(sizes.len() < 30 && sizes.iter().all(|&games| games < 2_000), "{sizes:?}");
    }
}

#[test]
fn an_opening_is_cut_short_and_played_under_the_callers_rules() {
    let record = &read("1. e4 e5 2. d3")[0];
    assert_eq!(record.opening(&builtin("alltheway"), 2).unwrap().moves().len(), 2);
    let error = record.opening(&builtin("alltheway"), 8).unwrap_err();
    assert_eq!(error.to_string(), "\"d3\" is not a legal move");
}

#[test]
fn an_error_names_its_line() {
    for (text, line, expected) in [
        ("1. e4\nNf 2. d4", 2, "\"Nf\" is not a move"),
        ("1. e4\n{open\n\n", 2, "a comment is never closed"),
        ("1. e4\n(1. d4\n\n[Event \"\"]", 2, "a variation is never closed"),
        ("1. e4 e5\n2. Ke3", 2, "\"Ke3\" is not a legal move"),
        ("1. e4 --", 1, "\"--\" is not a move"),
        ("1. f3 e5 2. g4 Qh4#\n3. a3", 2, "after the game has ended by checkmate"),
        ("[Event \"\"]\n[Variant \"duck\"]", 2, "the variant \"duck\""),
        ("[FEN \"8/8 w - -\"]", 1, "bad FEN tag: the FEN has 2 ranks"),
        ("[Forfeits \"1 3 time\"]\n1. e4", 1, "after the last move"),
    ] {
        let first = Reader::new(text.as_bytes()).next().unwrap();
        let error: ReadError = first.and_then(|record| record.replay()).unwrap_err();
        assert!(
            error.line() == line && error.to_string().contains(expected),
            "{text:?}: {error:?}"
        );
    }
}

#[test]
fn endless_text_is_refused_at_the_limit() {
    let mut reader = Reader::new(std::io::BufReader::new(std::io::repeat(b'x')));
    assert_eq!(reader.next().unwrap().unwrap_err().to_string(), "a game may take at most 16 MiB");
    assert!(reader.next().is_none());
}

#[test]
fn long_and_coordinate_notation_spell_captures_castling_and_promotions() {
    let chess = rookery_rules::Configuration::builtin("chess").unwrap();
    let mut game = Game::new(chess.position("r3k3/1P6/8/8/8/8/8/4K2R w K - 0 1").unwrap());
    for played in ["e1g1", "e8e7", "b7a8q", "e7e6", "f1e1"] {
        game.play(played.parse().unwrap()).unwrap();
    }
    for (notation, moves) in [
        (pgn::Notation::Lan, "1. O-O Ke8e7 2. b7xa8=Q Ke7e6 3. Rf1e1+ *\n\n"),
        (pgn::Notation::Uci, "1. e1g1 e8e7 2. b7a8q e7e6 3. f1e1 *\n\n"),
    ] {
        let (mut style, mut text) = (pgn::Style::default(), String::new());
        style.notation = notation;
        pgn::write_as(style, &mut text, &game, &[], |_, _| {});
        assert!(text.ends_with(moves), "{text}");
    }
}
