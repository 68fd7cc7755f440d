//! `board train` and `board search`.

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Folder, eventually, json_lines};

const YARD: &str =
    "rules = 'otherchess'\nboard = '''\nr n k . .\np p . . .\n. . + . .\n. . . P P\n. . K N R\n'''";
const LOPSIDED: &str =
    "rules = 'otherchess'\nboard = '''\n. . k . .\n. p p . .\n. . . . .\n. P P P .\nR Q K N R\n'''";

fn train(folder: &Folder, flags: &[&str]) -> Value {
    folder.run(&[&["board", "train", "yard.toml", "--json"], flags].concat()).ok().json()
}

fn duel(board: &str, values: &str) -> String {
    format!(
        "configurations = ['{board}']\ntime_control = 'nodes=200'\n\
         [[engines]]\nbuiltin = 'alphabeta'\noptions = {{ Values = '{values}' }}\n\
         [[engines]]\nbuiltin = 'mcts'"
    )
}

#[test]
fn training_goes_on_where_it_stopped_and_exports_every_game_once() {
    let folder = Folder::new();
    folder.write("yard.toml", YARD);
    assert_eq!(train(&folder, &["--games", "6"])["games"], 6);
    let outputs =
        ["--export", "games.jsonl", "--positions", "positions.jsonl", "--svg", "maps.svg"];
    let trained = train(&folder, &[&["--games", "10"][..], &outputs].concat());
    assert_eq!([&trained["games"], &trained["generations"]], [10, 2]);

    let games = json_lines(&folder.read("games.jsonl"));
    assert!(games.iter().map(|game| game["index"].as_u64().unwrap()).eq(0..10));
    let scored = games.iter().flat_map(|game| game["scores"].as_array().unwrap());
    let positions = json_lines(&folder.read("positions.jsonl"));
    assert_eq!(positions.len(), scored.filter(|score| !score.is_null()).count());
    assert_eq!(folder.read("maps.svg").matches("<rect x=").count(), 6 * 25);

    let file = trained["file"].as_str().unwrap();
    assert_eq!(
        file,
        format!("rookery-data/values/{}.json", trained["signature"].as_str().unwrap())
    );
    let stored = folder.read(file);
    std::fs::remove_file(folder.path(file)).unwrap();
    assert_eq!(train(&folder, &["--minutes", "0"]), trained);
    assert_eq!(folder.read(file), stored);

    let again = |flags: &[&str]| folder.run(&[&["board", "train", "yard.toml"], flags].concat());
    again(&["--export", file]).fails(2, &["training's own"]);
    std::fs::remove_dir_all(folder.path("rookery-data/training")).unwrap();
    again(&["--games", "2"]).fails(2, &["would replace it"]);
    assert_eq!(folder.read(file), stored);
}

#[test]
fn an_interrupted_training_keeps_what_it_has_learned() {
    let folder = Folder::new();
    folder.write("yard.toml", YARD);
    let training = folder.start(&["board", "train", "yard.toml"]);
    eventually("a generation ends", || training.stderr().contains("generation 1").then_some(()));
    training.signal(Signal::INT);
    training.wait().fails(1, &["goes on from here"]);
    assert!(train(&folder, &["--minutes", "0"])["games"].as_u64() >= Some(60));
}

#[test]
fn a_tournament_takes_in_the_values_that_its_file_names_or_says_why_not() {
    let folder = Folder::new();
    folder.write("yard.toml", YARD);
    train(&folder, &["--games", "2"]);
    let run =
        |text: String| folder.write("in/duel.toml", text).run(&["run", "in/duel.toml", "--json"]);
    assert_eq!(run(duel("../yard.toml", "../rookery-data/values")).ok().json()["games"], 2);
    run(duel("chess", "../rookery-data/values"))
        .fails(2, &["\"alphabeta\"", "none are for a board"]);
    run(duel("../yard.toml", "../yard.toml")).fails(2, &["yard.toml", "board train"]);

    train(&folder, &["--games", "4"]);
    run(duel("../yard.toml", "../rookery-data/values")).fails(2, &["options"]);
}

#[test]
fn a_search_from_a_lopsided_board_writes_a_fairer_one() {
    let folder = Folder::new();
    folder.write("lopsided.toml", LOPSIDED);
    let search = folder.start(&["board", "search", "lopsided.toml", "--keep", "2", "--json"]);
    eventually("a generation ends", || search.stderr().contains("generation 1").then_some(()));
    search.signal(Signal::INT);
    let found = search.wait().fails(1, &["best boards so far"]).json();
    assert!(found["surveyed"].as_u64() >= Some(12), "{found}");

    let best = found["files"][0].as_str().unwrap();
    let skew = |board| {
        let flags = ["board", "survey", board, "--games", "60", "--seed", "2", "--json"];
        folder.run(&flags).ok().json()["configurations"][0]["skew"].as_f64().unwrap()
    };
    assert!(skew("lopsided.toml") > 0.8 && skew(best) < 0.4, "{}", folder.read(best));
}

#[test]
fn a_search_that_can_make_no_board_is_refused_at_once() {
    let cases: [(&[&str], &str); 6] = [
        (&["chess"], "OtherChess board"),
        (&["--size", "30x8"], "4 to 26"),
        (&["--size", "4", "--seats", "16"], "do not fit"),
        (&["--seats", "3", "--symmetry", "mirror"], "even number"),
        (&["--minutes", "nan"], "number of minutes"),
        (&["--out", "file/below"], "another --out"),
    ];
    for (flags, cause) in cases {
        Folder::new()
            .write("file", "")
            .run(&[&["board", "search"], flags].concat())
            .fails(2, &[cause]);
    }
}
