//! Surveys, repeated games, and ratings across tournaments.

use serde_json::{Value, json};

use crate::support::{Arena, Folder, randoms};

fn board(name: &str, rows: &str) -> String {
    format!("name = '{name}'\nrules = 'otherchess'\nboard = '''\n{rows}\n'''")
}

fn duel(name: &str, boards: &str, more: &str) -> String {
    format!(
        "name = '{name}'\nconfigurations = {boards}\ntime_control = 'depth=1'\n{more}\n\
         [[engines]]\nname = '{name}-greedy'\nbuiltin = 'greedy'\n[[engines]]\nbuiltin = 'random'"
    )
}

fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a Value> {
    rows.as_array().unwrap().iter().map(|row| &row[field]).collect()
}

#[test]
fn a_survey_finds_an_extra_queen_and_rook_skewed_and_armies_walled_apart_unplayable() {
    let folder = Folder::new();
    folder.write(
        "odds.toml",
        board(
            "odds",
            ". . k n . .\n. p p p . .\n. . . . . .\n. . . . . .\n. P P P . .\nR Q K N . .",
        ),
    );
    folder.write(
        "apart.toml",
        format!(
            "quiet_plies = 20\n{}",
            board("apart", "r . k .\n. . . .\n# # # #\n. . . .\nR . K .")
        ),
    );
    let survey = folder
        .run(&["board", "survey", "apart.toml", "odds.toml", "--games", "40", "--json"])
        .ok()
        .json();
    let found = |name| {
        survey["configurations"]
            .as_array()
            .unwrap()
            .iter()
            .find(|board| board["name"] == name)
            .unwrap()
    };
    assert_eq!(
        (&found("odds")["verdict"], &found("odds")["games"]),
        (&json!("skewed"), &json!(40))
    );
    assert_eq!(found("apart")["playability"], 0.0);
    assert_eq!(found("apart")["parts"]["completion"], 0.0);
    assert!((4.0..12.0).contains(&found("apart")["branching"].as_f64().unwrap()), "{survey}");
    assert!(!folder.path("rookery-data").exists());
}

#[test]
fn repeated_games_are_counted_and_warned_of_but_still_rated() {
    let folder = Folder::new();
    let engine =
        |name| format!("[[engines]]\nname = '{name}'\ncommand = './last'\nlegal_moves = true\n");
    folder.script("last", "while read -r l; do case $l in uci) echo uciok;; isready) echo readyok;; go*) echo bestmove ${l##* };; esac; done");
    folder.write("t.toml", format!("configurations = ['chess']\nrounds = 4\ntime_control = 'depth=1'\nadjudication.max_moves = 3\n{}{}", engine("a"), engine("b")));
    let reply = folder.run(&["run", "t.toml", "--json"]).fails(0, &["6 of the 8 games repeat"]);
    assert_eq!(reply.json()["repeated_games"], 6);
    assert_eq!(column(&reply.json()["standings"], "games"), [8, 8]);
}

#[test]
fn the_tolerance_decides_the_verdict() {
    let folder = Folder::new();
    let verdict = |tolerance| {
        let more = format!(
            "seed = 1\nrounds = 100\nopenings.random_plies = 4\nfairness.tolerance = {tolerance}"
        );
        let file =
            duel("t", "['chess']", &more).replace("builtin = 'random'", "builtin = 'greedy'");
        folder.write("t.toml", file);
        folder.run(&["run", "t.toml", "--fresh", "--json"])
    };
    let board = |tolerance| verdict(tolerance).json()["configurations"][0].clone();
    let skew_high = board(0.5)["skew_high"].as_f64().unwrap();
    assert_eq!(board(skew_high - 0.01)["verdict"], "undecided");
    assert_eq!(board(skew_high + 0.01)["verdict"], "fair");
    verdict(15.0).fails(2, &["`tolerance` must be above 0 and below 1"]);
}

#[test]
fn ratings_pool_an_engine_over_tournaments_and_split_by_signature() {
    let arena = Arena::new("15");
    let _worker = arena.worker("w", &[]);
    let more = "rounds = 2\nopenings.random_plies = 2\nadjudication.max_moves = 40";
    let ids = [("old", "['chess']"), ("new", "['chess', 'extinction']")]
        .map(|(name, boards)| arena.submit(&duel(name, boards, more)));
    let last =
        ids.each_ref().map(|id| arena.status_when(id, |status| status["state"] == "finished"));
    let ratings = |flags: &[&str]| {
        arena
            .folder
            .run(&[&["ratings", "--json", "--arbiter", &arena.address], flags].concat())
            .ok()
            .json()
    };

    let all = ratings(&[]);
    assert_eq!(column(&all["standings"], "engine"), ["old-greedy", "random"]);
    assert_eq!(column(&all["standings"], "games"), [12, 12]);
    assert_eq!(column(&all["configurations"], "games"), [8, 4]);
    assert_eq!(column(&ratings(&["--board", "chess"])["standings"], "games"), [8, 8]);
    let of_one = ratings(&["--tournament", &ids[0]]);
    assert_eq!(column(&of_one["standings"], "elo"), column(&last[0]["standings"], "elo"));
    assert_eq!(column(&ratings(&["--signature", "320a59d9b95c"])["standings"], "games"), [8, 8]);
    assert_eq!(ratings(&["--signature", "000000000000"])["standings"], json!([]));
    arena
        .folder
        .run(&["ratings", "--signature", "3", "--arbiter", &arena.address])
        .fails(2, &["no signature"]);

    let chess = &all["configurations"][0];
    let labels = format!("{{configuration=\"chess\",signature={}}}", chess["signature"]);
    for figure in ["skew", "skew_low", "skew_high", "playability"] {
        assert_eq!(
            arena.metric(&format!("rookery_configuration_{figure}{labels}")),
            chess[figure].as_f64(),
            "{figure}"
        );
    }
}

#[test]
fn the_ratings_of_local_runs_are_read_from_their_data_folder() {
    let folder = Folder::new();
    folder.run(&["ratings", "--data", "rookery-data"]).fails(2, &["holds no games"]);
    folder.write("t.toml", duel("t", "['chess']", "adjudication.max_moves = 5"));
    for _ in 0..2 {
        folder.run(&["run", "t.toml", "--fresh"]).ok();
    }
    let ratings = folder.run(&["ratings", "--data", "rookery-data", "--json"]).ok().json();
    assert_eq!(column(&ratings["standings"], "games"), [4, 4]);
}

#[test]
fn a_board_on_which_no_game_is_won_is_not_called_fair() {
    let more = "rounds = 150\nopenings.random_plies = 2\nadjudication.max_moves = 1";
    let folder = Folder::new();
    folder.write("t.toml", duel("t", "['chess']", &format!("seed = 1\n{more}")));
    let board = &folder.run(&["run", "t.toml", "--json"]).ok().json()["configurations"][0];
    assert!(board["skew_high"].as_f64().unwrap() < 0.15, "{board}");
    assert_eq!(board["verdict"], "undecided");
}

#[test]
fn plain_chess_shows_its_fairness_only_when_asked() {
    let folder = Folder::new();
    let top = "configurations = ['chess']\nadjudication.max_moves = 2";
    folder.write("t.toml", randoms(top, &["a", "b"]));
    let plain = folder.run(&["run", "t.toml"]).ok().stdout;
    assert!(plain.contains("White: 0.500  Black: 0.500") && !plain.contains("Skew"), "{plain}");
    assert!(folder.run(&["run", "t.toml", "--fairness"]).ok().stdout.contains("Playability"));
}
