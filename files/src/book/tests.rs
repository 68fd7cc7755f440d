use std::{collections::HashSet, fs, io::Write, time::SystemTime};

use flate2::{Compression, write::GzEncoder};
use rookery_rules::{Configuration, Game};
use tempfile::TempDir;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{polyglot::key_after, *};

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
const EPD: &str = "4k3/8/8/8/8/8/8/R3K3 w Q - 3 20\n4k3/8/8/8/8/8/8/4K2R b K - 0 1\n";
const PGN: &str = "[Event \"a\"]\n\n1. e4 e5 2. Nf3 *\n\n[Event \"b\"]\n\n1. d4 d5 *\n";

/// A book in a file, with the settings to open it by.
struct Case {
    folder: TempDir,
    library: BookLibrary,
    book: Book,
    board: &'static str,
    seed: u64,
}

impl Case {
    fn new(name: &str, content: impl AsRef<[u8]>) -> Self {
        Self::try_new(name, content).unwrap()
    }

    fn try_new(name: &str, content: impl AsRef<[u8]>) -> Result<Self, BookError> {
        let (folder, library) = (TempDir::new().unwrap(), BookLibrary::default());
        fs::write(folder.path().join(name), content).unwrap();
        let book = library.add(&folder.path().join(name), None)?;
        Ok(Self { folder, library, book, board: "chess", seed: 1 })
    }

    fn on(self, board: &'static str) -> Self {
        Self { board, ..self }
    }

    fn open(&self) -> Result<OpenBook, BookError> {
        self.library.open(&self.book, &Configuration::builtin(self.board).unwrap(), self.seed)
    }

    /// Each opening once: its moves, after its FEN unless that is the orthodox start.
    fn openings(&self) -> Vec<String> {
        let mut book = self.open().unwrap();
        (0..book.count()).map(|number| describe(&book.get(number).unwrap())).collect()
    }

    fn refusal(&self) -> String {
        without_folder(self.open().unwrap_err().to_string(), &self.folder)
    }

    fn warnings(&self) -> Vec<String> {
        let shown = |warning: &BookWarning| without_folder(warning.to_string(), &self.folder);
        self.open().unwrap().warnings().iter().map(shown).collect()
    }
}

fn without_folder(message: String, folder: &TempDir) -> String {
    message.replace(&format!("{}/", folder.path().display()), "")
}

fn describe(opening: &Opening) -> String {
    let fen = Some(opening.start.fen()).filter(|fen| fen != START);
    Vec::from_iter(fen.into_iter().chain(opening.moves.iter().map(ToString::to_string))).join(" ")
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// A Polyglot book from the moves that lead to a position, its move and that move's weight.
fn polyglot(entries: &[(&str, &str, u16)]) -> Vec<u8> {
    let encode = |&(before, mv, weight): &(&str, &str, u16)| {
        let square = |name: &[u8]| u16::from(name[0] - b'a') + 8 * u16::from(name[1] - b'1');
        let promotion = mv.get(4..5).map_or(0, |letter| " nbrq".find(letter).unwrap() as u16);
        let code = promotion << 12 | square(mv.as_bytes()) << 6 | square(&mv.as_bytes()[2..]);
        [&key_after(before).to_be_bytes()[..], &code.to_be_bytes(), &weight.to_be_bytes(), &[0; 4]]
            .concat()
    };
    let mut entries: Vec<_> = entries.iter().map(encode).collect();
    entries.sort();
    entries.concat()
}

/// Positions that differ in their move number alone, from 1.
fn numbered(count: u32) -> Case {
    let line = |number| format!("4k3/8/8/8/8/8/8/R3K3 w - - 0 {number}\n");
    Case::new("b.epd", (1..=count).map(line).collect::<String>())
}

fn numbers(case: &Case, count: u64) -> Vec<u32> {
    let mut book = case.open().unwrap();
    (0..count).map(|number| book.get(number).unwrap().start.move_number()).collect()
}

#[test]
fn a_sequential_book_passes_over_its_first_openings_and_wraps_round() {
    let mut case = numbered(3);
    assert_eq!(numbers(&case, 5), [1, 2, 3, 1, 2]);
    case.book.skip = 2;
    assert_eq!(numbers(&case, 5), [3, 1, 2, 3, 1]);
    case.book.skip = u64::MAX;
    assert_eq!(case.open().unwrap().get(u64::MAX).unwrap().start.move_number(), 1);
}

#[test]
fn a_book_that_is_checked_in_parts_keeps_its_order_and_names_its_first_fault() {
    assert_eq!(numbers(&numbered(20_000), 20_000), Vec::from_iter(1..=20_000));
    let case = Case::new("b.epd", [EPD.repeat(9_000), EPD.repeat(1_500), "\0".into()].join("x\n"));
    assert!(case.refusal().starts_with("b.epd:18001: "), "{}", case.refusal());
}

#[test]
fn a_seed_shuffles_a_book_the_same_way_in_every_release() {
    let mut case = numbered(8);
    case.book.order = BookOrder::Random;
    assert_eq!(numbers(&case, 10), [7, 1, 5, 6, 8, 3, 4, 2, 7, 1]);
    case.book.skip = 3;
    assert_eq!(numbers(&case, 3), [6, 8, 3]);
    (case.book.skip, case.seed) = (0, 2);
    assert_ne!(numbers(&case, 8), [7, 1, 5, 6, 8, 3, 4, 2]);
}

#[test]
fn an_epd_lines_counters_are_those_that_fastchess_gives_it() {
    for (rest, counters) in [
        ("", "0 1"),
        (" 7", "7 1"),
        (" 7 30", "7 30"),
        (" 7 30 bm Ra8", "7 30"),
        (" 7 30 [0.5]", "7 30"),
        (" bm Ra8", "0 1"),
        (";", "0 1"),
        (" 7 30; id \"x\";", "0 1"),
        (" hmvc 7; fmvn 30;", "7 30"),
        ("\thmvc\u{a0}7;fmvn  30", "7 30"),
        (" c0 \"no fmvn 9; here\"; fmvn 30; hmvc 7;", "7 30"),
    ] {
        let case = Case::new("b.epd", format!("4k3/8/8/8/8/8/8/R3K3 w - -{rest}"));
        assert_eq!(case.openings(), [format!("4k3/8/8/8/8/8/8/R3K3 w - - {counters}")], "{rest}");
    }
}

#[test]
fn line_ends_marks_comments_and_packing_leave_the_openings_alone() {
    for (clean, comment, expected) in [
        (EPD, "# é", Vec::from_iter(EPD.lines())),
        (PGN, "; é", vec!["e2e4 e7e5 g1f3", "d2d4 d7d5"]),
    ] {
        let marked = format!("\u{feff}{comment}\n\n{}", clean.replace('\n', " \r\n\r\n"));
        let (head, tail) = clean.as_bytes().split_at(20);
        for (form, bytes) in [
            ("clean", clean.into()),
            ("no last line end", clean.trim_end().into()),
            ("CR", clean.replace('\n', "\r").into()),
            ("marked", marked.clone().into()),
            ("UTF-16LE", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            ("UTF-16BE", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            ("gzip", gzip(marked.as_bytes())),
            ("gzip in two members", [gzip(head), gzip(tail)].concat()),
            ("zip", zip(&[("a/book", clean.as_bytes()), ("__MACOSX/a/._book", b"\0")])),
        ] {
            assert_eq!(Case::new("book", bytes).openings(), expected, "{form}");
        }
    }
}

#[test]
fn the_format_is_told_by_plain_content_or_else_by_name() {
    let moves = b"e4 e5 *";
    for (name, content, format) in [
        ("b.epd", PGN.into(), BookFormat::Pgn),
        ("b.pgn", EPD.into(), BookFormat::Epd),
        ("B.PGN.GZ", gzip(moves), BookFormat::Pgn),
        ("b.zip", zip(&[("README", b"hello"), ("b.pgn", moves)]), BookFormat::Pgn),
        ("b", gzip(&polyglot(&[("", "e2e4", 1)])), BookFormat::Polyglot),
    ] {
        let case = Case::new(name, content);
        assert_eq!(case.book.format, format, "{name}");
        assert!(case.open().is_ok(), "{name}");
    }
}

#[test]
fn a_pgn_opening_is_its_main_line_from_its_fen_up_to_plies() {
    let mut case = Case::new(
        "b.pgn",
        "[Variant \"normal\"]\n\n1.d4 {[%eval 0,1]} d5 (1... Nf6 (1... f5) 2. c4) 2. c4! $1 *\n\n\
         [SetUp \"1\"]\n[FEN \"r3k3/8/8/8/8/8/8/4K3 b q - 0 9\"]\n\n9... O-O-O *\n",
    );
    let castles = "r3k3/8/8/8/8/8/8/4K3 b q - 0 9 e8c8";
    assert_eq!(case.openings(), ["d2d4 d7d5 c2c4", castles]);
    case.book.plies = Some(2);
    assert_eq!(case.openings(), ["d2d4 d7d5", castles]);
}

#[test]
fn books_serve_chess960_and_other_boards() {
    let pieces = "bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w";
    let case = Case::new("b.epd", format!("{pieces} HFhf -\n{pieces} KQkq -")).on("chess960");
    assert_eq!(case.openings(), vec![format!("{pieces} KQkq - 0 1"); 2]);

    let board = Configuration::builtin("cross-4p").unwrap();
    let mut game = Game::new(board.start());
    let mut movetext = String::new();
    for _ in 0..5 {
        let mv = game.position().legal_moves()[0];
        movetext += &format!("{} ", game.position().san(mv));
        game.play(mv).unwrap();
    }
    let fen = game.position().fen();
    assert_eq!(Case::new("b.epd", &fen).on("cross-4p").openings(), [fen]);
    let opening = Case::new("b.pgn", movetext).on("cross-4p").open().unwrap().get(0).unwrap();
    assert_eq!(opening.moves, game.moves());
}

#[test]
fn finished_openings_are_left_out_with_a_warning() {
    let repeated = "1. Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8 e4";
    let mut case = Case::new("b.pgn", format!("1. e4\n1.f3 e5 2.g4 Qh4#\n{repeated}\n1. d4\n"));
    assert_eq!(case.openings(), ["e2e4", "d2d4"]);
    assert_eq!(
        case.warnings(),
        [
            "b.pgn:2: this opening is already over by checkmate, so it is left out",
            "b.pgn:3: this opening is already over by repetition, so it is left out"
        ]
    );
    case.book.plies = Some(3);
    assert_eq!((case.openings().len(), case.warnings().len()), (4, 0));

    let case = Case::new("b.epd", "R3k3/8/4K3/8/8/8/8/8 b - -\n".repeat(25) + EPD);
    assert_eq!(case.openings().len(), 2);
    assert_eq!(
        case.warnings()[9..],
        [
            "b.epd:10: this opening is already over by checkmate, so it is left out",
            "b.epd: 15 more openings are left out"
        ]
    );
}

#[test]
fn a_bad_book_is_refused_by_its_line() {
    let book = polyglot(&[("", "e2e4", 1), ("e2e4", "e7e5", 1)]);
    let packed = gzip(EPD.as_bytes());
    for (name, content, start) in [
        ("b.epd", Vec::new(), "b.epd: the book has no opening"),
        ("b.epd", b"\x7fELF\0\x03".into(), "b.epd: this is not text"),
        ("b.pgn", b"\x7fELF\0\x03".into(), "b.pgn: this is not text"),
        ("b.epd", format!("{START} moves e2e5").into(), "b.epd:1: \"e2e5\" is not a legal move"),
        (
            "b.epd",
            b"bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w KQkq -".into(),
            "b.epd:1: the castling right",
        ),
        ("b.epd", b"\r\n\r\n8/8 w - -".into(), "b.epd:3: the FEN has 2 ranks, but chess has 8"),
        ("b.epd", vec![b'x'; 70_000], "b.epd:1: a line may take at most 64 KiB"),
        ("b.epd", format!("{EPD}{PGN}").into(), "b.epd:3: this is PGN"),
        ("b.pgn", b"1. e4 e5\n2. Ke3".into(), "b.pgn:2: \"Ke3\" is "),
        ("b.pgn", b"[Variant \"duck\"]\n1. e4".into(), "b.pgn:1: this game is of the variant"),
        ("b.pgn", b"1.f3 e5 2.g4 Qh4#".into(), "b.pgn:1: this opening is already over"),
        ("b.bin", book[..20].into(), "b.bin:2: entry 2 is cut short"),
        ("b.bin", [&book[16..], &book[..16]].concat(), "b.bin:2: entry 2 is out of order"),
        ("b.bin", book[16..].into(), "b.bin: the book has no move for the start position"),
        ("b.gz", packed[..packed.len() - 6].into(), "b.gz: cannot unpack the book"),
        ("b.zip", b"PK\x03\x04 and no more".into(), "b.zip: cannot unpack the book"),
        ("b.zip", zip(&[("a.epd", b""), ("b.pgn", b"")]), "b.zip: the archive holds both a.epd"),
    ] {
        let refusal = match Case::try_new(name, content) {
            Ok(case) => case.refusal(),
            Err(error) => error.to_string().rsplit_once('/').unwrap().1.to_owned(),
        };
        assert!(refusal.starts_with(start) && refusal.contains("; "), "{refusal}");
    }
    let expected = "b.bin: Polyglot cannot describe the board of cross-4p; give an EPD or PGN book";
    assert_eq!(Case::new("b.bin", book).on("cross-4p").refusal(), expected);
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((2 << 30) + 1).unwrap();
    let refusal = BookLibrary::default().add(file.path(), None).unwrap_err().to_string();
    assert!(refusal.ends_with(": a book may take at most 2 GiB; use a part of it"), "{refusal}");
}

#[test]
fn a_book_may_be_touched_or_removed_while_in_use_but_not_rewritten() {
    let case = Case::new("b.epd", EPD);
    let (path, mut book) = (case.folder.path().join("b.epd"), case.open().unwrap());
    let mut file = fs::File::options().write(true).open(&path).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    fs::remove_file(&path).unwrap();
    assert_eq!(case.openings(), Vec::from_iter(EPD.lines()));
    file.write_all(b"3k4").unwrap();
    assert!(book.get(0).unwrap_err().to_string().contains("b.epd: the book has changed"));
}

#[test]
fn an_arbiters_library_finds_a_book_by_its_hash() {
    let mut case = Case::new("b.epd", EPD);
    let folder = case.folder.path().to_owned();
    let find = move |hash: rookery_tournament::ContentHash| {
        Ok(Some(folder.join(hash.to_string())).filter(|path| path.exists()))
    };
    case.library = BookLibrary::of_uploads(find);
    assert!(case.refusal().ends_with("there is no book with this hash; upload it first"));
    fs::write(case.folder.path().join(case.book.hash.to_string()), EPD).unwrap();
    assert_eq!(case.openings().len(), 2);
}

#[test]
fn polyglot_lines_end_in_distinct_positions_in_an_order_that_never_changes() {
    let mut case = Case::new(
        "b.bin",
        polyglot(&[
            ("", "d2d4", 60_000),
            ("", "g1f3", 60_000),
            ("", "a2a3", 1),
            ("", "h2h4", 0),
            ("", "e2e5", 9),
            ("d2d4", "e7e6", 1),
            ("d2d4", "g8f6", 1),
            ("g1f3", "g8f6", 1),
            ("d2d4 g8f6", "g1f3", 1),
            ("g1f3 g8f6", "d2d4", 1),
        ]),
    );
    assert_eq!(case.openings(), ["g1f3 g8f6 d2d4", "d2d4 e7e6", "a2a3"]);
    assert!(matches!(&case.warnings()[..], [only] if only.contains("entry's move is illegal")));
    case.book.plies = Some(1);
    let first_moves = HashSet::from(["d2d4", "g1f3", "a2a3"].map(String::from));
    assert_eq!(HashSet::from_iter(case.openings()), first_moves);
}

#[test]
fn polyglot_moves_are_drawn_by_their_weights() {
    let mut case = Case::new("b.bin", polyglot(&[("", "e2e4", 9), ("", "d2d4", 1)]));
    let starts_with_e4 = |&seed: &u64| {
        case.seed = seed;
        case.openings()[0] == "e2e4"
    };
    // The standard deviation is under 7.
    assert!((425..475).contains(&(0..500).filter(starts_with_e4).count()));
}

#[test]
fn polyglot_castling_and_promotion_become_the_configurations_own_moves() {
    let before = "e2e4 d7d5 e4d5 c7c6 d5c6 g8f6 c6b7 e7e6 b7a8n f8e7 g1f3";
    let moves: Vec<_> = before.split(' ').chain(["e8h8"]).collect();
    let prefixes: Vec<_> = (0..moves.len()).map(|ply| moves[..ply].join(" ")).collect();
    let entries: Vec<_> = prefixes.iter().zip(moves).map(|(line, mv)| (&**line, mv, 1)).collect();
    let case = Case::new("b.bin", polyglot(&entries));
    assert_eq!(case.openings(), [format!("{before} e8g8")]);
    assert_eq!(case.on("chess960").openings(), [format!("{before} e8h8")]);
}

#[test]
fn a_right_that_the_pieces_rule_out_is_dropped() {
    let odds = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/1NBQKBNR w";
    let expected = [format!("{odds} Kkq - 0 1")];
    assert_eq!(Case::new("b.epd", format!("{odds} KQkq e6 0 1")).openings(), expected);
    assert_eq!(Case::new("b.pgn", format!("[FEN \"{odds} KQkq - 0 1\"]\n*")).openings(), expected);
}

#[test]
fn an_epd_lines_moves_are_played_up_to_plies_and_its_stray_bytes_are_ignored() {
    let epd = START.strip_suffix(" 0 1").unwrap();
    let lines = format!(
        "{START} moves e2e4 e7e5\0\nposition startpos moves d4 d5\n{epd} id \"x moves y\"; moves c2c4 c7c5; c0 z;\n{epd} id two moves;\n"
    );
    let mut case = Case::new("b.epd", [lines.as_bytes(), b"\xff"].concat());
    assert_eq!(case.openings(), ["e2e4 e7e5", "d2d4 d7d5", "c2c4 c7c5", ""]);
    case.book.plies = Some(1);
    assert_eq!(case.openings(), ["e2e4", "d2d4", "c2c4", ""]);
}
