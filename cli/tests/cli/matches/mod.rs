//! `rookery match`, as the scripts of fastchess and cutechess-cli use it.

mod alias;
mod cutechess;
mod dialogue;
mod engines;
mod flags;
mod output;
mod resume;
mod variants;

use crate::support::{Folder, Process, ROOKERY, Reply};

/// Both sides play the fool's mate, so Black always wins. It gives its first argument as its score,
/// and runs the file `hook` before each move.
const FOOL: &str = r#"
while read -r line; do
    case $line in
        uci) printf 'option name %s type spin default 1 min 1 max 64\n' Hash Threads; echo uciok ;;
        isready) echo readyok ;;
        position*) position=$line ;;
        go*)
            case $position in
                *g2g4) move=d8h4 ;; *e7e5) move=g2g4 ;; *f2f3) move=e7e5 ;; *) move=f2f3 ;;
            esac
            [ -e hook ] && . ./hook
            echo "info depth 3 seldepth 4 score cp ${1:-0} nodes 50 pv $move"
            echo "bestmove $move" ;;
        quit) exit ;;
    esac
done"#;

const FOOLS: &str =
    "-engine cmd=./fool name=A args=900 -engine cmd=./fool name=B args=-900 -each tc=inf nodes=50";
/// With these flags, A always wins.
const RESIGN: &str = "-resign movecount=1 score=500";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.script("fool", FOOL).script("random", &format!("exec '{ROOKERY}' bot random"));
    folder.write("book.pgn", "1. f3 *\n\n1. f3 e5 *\n");
    folder
}

fn start(folder: &Folder, line: &str) -> Process {
    let words = shlex::split(&format!("match {line}")).unwrap();
    folder.start(&words.iter().map(String::as_str).collect::<Vec<_>>())
}

fn play(folder: &Folder, line: &str) -> Reply {
    start(folder, line).wait()
}

fn lines<'a>(text: &'a str, start: &str) -> Vec<&'a str> {
    text.lines().filter(|line| line.starts_with(start)).collect()
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

fn game_numbers(pgn: &str) -> Vec<u32> {
    let number = |line: &str| line.split('"').nth(1).unwrap().parse().unwrap();
    lines(pgn, "[GameNumber").into_iter().map(number).collect()
}
