//! Tournaments that many tests play.

use serde_json::{Value, json};

use super::{Arena, ROOKERY, eventually};

/// For a script: the move that `tournament submit` has it make is neither counted nor held back.
pub const SKIP_WHEN_TRIED: &str = concat!(
    "grep -q '^TracerPid:.0$' /proc/self/status || exec '",
    env!("CARGO_BIN_EXE_rookery"),
    "' bot random"
);

/// A tournament of random movers, told apart by their seeds.
pub fn randoms(top: &str, names: &[&str]) -> String {
    let engine = |(seed, name)| {
        format!("[[engines]]\nname = {name:?}\nbuiltin = 'random'\noptions = {{ Seed = {seed} }}\n")
    };
    format!(
        "seed = 1\ntime_control = 'depth=1'\nopenings = {{ random_plies = 4 }}\n{top}\n{}",
        (1..).zip(names).map(engine).collect::<String>()
    )
}

pub fn indexes(games: &[Value]) -> Vec<u64> {
    games.iter().map(|game| game["index"].as_u64().unwrap()).collect()
}

pub fn from_the_start(top: &str) -> String {
    randoms(&format!("configurations = ['chess']\n{top}"), &["a", "b"])
        .replace("random_plies = 4", "")
}

/// Twenty games of a random mover that starts each only when the test has let it through.
pub fn gated(arena: &Arena) -> String {
    let place = arena.folder.path("").display().to_string();
    arena.folder.write("net", "weights").script(
        "engine",
        &format!(
            "test \"$(cat net)\" = weights || exit 1
             {SKIP_WHEN_TRIED}
             while read -r line; do
               case $line in ucinewgame)
                 echo >> '{place}/started'
                 until [ $(wc -l < '{place}/started') -le \"0$(cat '{place}/gate')\" ]; do sleep 0.02; done ;;
               esac
               echo \"$line\"
             done | '{ROOKERY}' bot random"
        ),
    );
    randoms("configurations = ['chess']\nrounds = 10\nstart_timeout = 100", &["a"])
        + "[[engines]]\ncommand = './engine'\nfiles = ['net']"
}

/// Lets games start until `count` have, and waits for one more to be held back.
pub fn play_until(arena: &Arena, count: usize) {
    arena.folder.write("gate", count.to_string());
    eventually("a game is held back", || {
        (arena.folder.read("started").len() > count).then_some(())
    });
}

pub fn assert_each_game_once_and_no_forfeit(games: &[Value]) {
    assert_eq!(indexes(games), (0..20).collect::<Vec<_>>());
    assert!(games.iter().all(|game| game["forfeits"] == json!([])));
}

/// What must not depend on where a tournament is played. An SPRT may store games past its verdict.
pub fn essence(status: &Value, games: &[Value]) -> Value {
    assert_eq!(
        (&status["state"], &status["games_planned"]),
        (&json!("finished"), &status["games"])
    );
    assert_eq!(status["games"], games.len());
    if !status["sprt"].is_null() {
        return status["sprt"].clone();
    }
    assert_eq!(indexes(games), Vec::from_iter(0..games.len() as u64));
    games.iter().map(|game| json!([game["round"], game["engines"], game["moves"]])).collect()
}
