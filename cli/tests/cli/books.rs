//! Opening books, from the tournament file to what engines are sent.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::{Arena, Folder, ROOKERY, Reply, json_lines};

const PGN: &str = "[Event \"a\"]\n\n1. e4 e5 2. Nf3 *\n\n[Event \"b\"]\n\n1. d4 d5 *\n";
const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
const ROOK: &str = "4k3/8/8/8/8/8/8/R3K3 w Q -";

/// Two engines that run `./engine`, for one move each after the book.
fn tournament(rounds: usize, openings: &str) -> String {
    format!(
        "configurations = ['chess']\ntime_control = 'depth=1'\nrounds = {rounds}\n\
         openings = {{ {openings} }}\nadjudication = {{ max_moves = 1 }}\n\
         [[engines]]\nname = 'a'\ncommand = './engine'\n\
         [[engines]]\nname = 'b'\ncommand = './engine'\n"
    )
}

/// A random mover that runs a command before it hears each `$line`.
fn engine(command: &str) -> String {
    format!("while read -r line; do {command}; echo \"$line\"; done | '{ROOKERY}' bot random")
}

/// A run whose engines log every line that they receive.
struct Run {
    folder: Folder,
    reply: Reply,
}

impl Run {
    fn new(name: &str, book: impl AsRef<[u8]>, rounds: usize, settings: &str) -> Self {
        let folder = Folder::new();
        let heard = folder.path("heard").display().to_string();
        folder
            .script("engine", &engine(&format!("echo \"$line\" >> '{heard}'")))
            .write(name, book)
            .write("t.toml", tournament(rounds, &format!("file = '{name}'{settings}")));
        let reply = folder.run(&["run", "t.toml", "--games", "g.jsonl"]);
        Self { folder, reply }
    }

    /// Each round's opening, in the words in which an engine was told it.
    fn openings(self) -> Vec<String> {
        self.reply.ok();
        let heard = self.folder.read("heard");
        let opening = |game: &Value| {
            let mut words = match game["fen"].as_str().unwrap() {
                START => vec!["startpos"],
                fen => vec!["fen", fen],
            };
            if let [book @ .., _, _] = &game["moves"].as_array().unwrap()[..]
                && !book.is_empty()
            {
                words.push("moves");
                words.extend(book.iter().map(|mv| mv.as_str().unwrap()));
            }
            let opening = words.join(" ");
            assert!(heard.contains(&format!("position {opening}\n")), "{opening}: {heard}");
            opening
        };
        json_lines(&self.folder.read("g.jsonl")).iter().step_by(2).map(opening).collect()
    }
}

#[test]
fn crlf_marks_blank_lines_comments_and_variations_give_the_openings_of_the_clean_book() {
    let untidy = "\u{feff}; mine\r\n\r\n[Event \"a\"]\r\n\r\n\r\n1. e4 {best\r\nby test} e5 \
                  (1... c5 2. c3) 2. Nf3 $1 *\r\n\r\n\r\n[Event \"b\"]\r\n1. d4 d5 *\r\n\r\n";
    for book in [PGN, untidy] {
        assert_eq!(
            Run::new("b.pgn", book, 2, "").openings(),
            ["startpos moves e2e4 e7e5 g1f3", "startpos moves d2d4 d7d5"]
        );
    }
    let clean = format!("{ROOK} 0 7\n{ROOK} hmvc 2; fmvn 9;\n");
    for book in [format!("\u{feff}# mine\r\n{}", clean.replace('\n', "\r\n\r\n")), clean] {
        assert_eq!(
            Run::new("b.epd", book, 2, "").openings(),
            [format!("fen {ROOK} 0 7"), format!("fen {ROOK} 2 9")]
        );
    }
}

#[test]
fn the_variant_normal_is_chess_and_an_eval_comment_is_skipped() {
    let book = "[Variant \"normal\"]\n\n1.d4 {[%eval 0,1]} Nf6 *\n";
    assert_eq!(Run::new("b.pgn", book, 1, "").openings(), ["startpos moves d2d4 g8f6"]);
}

#[test]
fn binary_bytes_and_a_book_for_another_board_are_refused_by_line_before_any_game() {
    let binary = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0>\0\x01\0\0\0\0\0\0\0\0\0\0\0";
    let misfit = format!("{ROOK}\n\nk4/5/5/5/K3R w - -\n");
    for (name, book, words) in [
        ("b.epd", &binary[..], "b.epd: this is not text"),
        ("b.pgn", binary, "b.pgn: this is not text"),
        ("b.bin", binary, "b.bin:2: entry 2 is out of order"),
        ("b.epd", misfit.as_bytes(), "b.epd:3: the FEN has 5 ranks, but chess has 8"),
    ] {
        let run = Run::new(name, book, 1, "");
        run.reply.fails(2, &[words]);
        assert_eq!(run.folder.read("heard"), "");
    }
}

#[test]
fn a_finished_line_gets_a_warning_and_no_engine_is_asked_to_move_in_it() {
    let run = Run::new("b.pgn", "1.e4 *\n1.f3 e5 2.g4 Qh4#\n1.d4 *\n", 2, "");
    let warning = "b.pgn:2: this opening is already over by checkmate";
    assert!(run.reply.stderr.contains(warning), "{:?}", run.reply);
    assert_eq!(run.openings(), ["startpos moves e2e4", "startpos moves d2d4"]);
    Run::new("b.pgn", "1.f3 e5 2.g4 Qh4#", 1, "").reply.fails(2, &["b.pgn:1: ", "checkmate"]);
}

#[test]
fn a_book_starts_at_start_is_cut_at_plies_and_comes_round_again() {
    assert_eq!(
        Run::new("b.pgn", PGN, 3, ", start = 2, plies = 1").openings(),
        ["startpos moves d2d4", "startpos moves e2e4", "startpos moves d2d4"]
    );
}

#[test]
fn two_workers_use_up_a_shuffled_book_before_any_opening_comes_twice() {
    let arena = Arena::new("30");
    let place = arena.folder.path("").display().to_string();
    // No move is made until two have been asked for, which takes both workers.
    let wait = format!(
        "case $line in go*)
           echo >> '{place}/asked'
           until [ $(wc -l < '{place}/asked') -ge 2 ]; do sleep 0.02; done ;;
         esac"
    );
    let book: String = (1..=20).map(|number| format!("{ROOK} 0 {number}\n")).collect();
    arena.folder.script("engine", &engine(&wait)).write("b.epd", book);
    let id = arena.submit(&tournament(25, "file = 'b.epd', order = 'random'"));
    // The arbiter has its own copy.
    arena.folder.write("b.epd", "");
    let _workers = ["one", "two"].map(|name| arena.worker(name, &["--no-sandbox"]));
    arena.status_when(&id, |status| status["state"] == "finished");

    let games = arena.games(&id);
    let workers: HashSet<_> = games.iter().map(|game| &game["worker"]).collect();
    assert_eq!(workers, HashSet::from([&json!("one"), &json!("two")]));
    let number = |game: &Value| -> u32 {
        game["fen"].as_str().unwrap().rsplit_once(' ').unwrap().1.parse().unwrap()
    };
    assert!(games.chunks(2).all(|pair| number(&pair[0]) == number(&pair[1])));
    let mut rounds: Vec<_> = games.iter().step_by(2).map(number).collect();
    let again = rounds.split_off(20);
    assert_eq!(again, rounds[..5]);
    assert!(!rounds.is_sorted());
    rounds.sort_unstable();
    assert_eq!(rounds, Vec::from_iter(1..=20));
}
