//! Tunes and datagens.

mod datagen;
mod tune;

use crate::support::Folder;

const HILL: &str = "configurations = ['chess']\ntime_control = 'nodes=1'\nseed = 1\n";
const HILL_ENGINE: &str = "[[engines]]\ncommand = './hill'\nlegal_moves = true\n";

/// Builds the engine `hill` in this folder. Its best values are Alpha = 60 and Beta = 40, and Idle has no effect.
fn build_hill(folder: &Folder) {
    folder
        .write("hill.c", include_str!("hill.c"))
        .start_program("cc", &["-O1", "-o", "hill", "hill.c"])
        .wait()
        .ok();
}

fn with_hill() -> Folder {
    let folder = Folder::new();
    build_hill(&folder);
    folder
}

/// Returns a Git repository whose Makefile makes a script that runs Stockfish.
fn stockfish_repository() -> Folder {
    let folder = Folder::new();
    folder.script(
        "engine.sh",
        "[ \"$1\" = bench ] && echo 1 nodes 1 nps || exec /usr/games/stockfish",
    );
    folder.write("Makefile", "all:\n\tcp engine.sh $(EXE)\n").write(".gitignore", ".*\n");
    let commit = "git init -q && git add -A && git -c user.name=Ada -c user.email=ada@example.org commit -qm Start";
    folder.start_program("sh", &["-c", commit]).wait().ok();
    folder
}
