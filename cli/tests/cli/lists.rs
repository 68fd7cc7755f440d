//! Imports, rating lists and the edits of entries.

use serde_json::{Value, json};

use crate::support::{Arena, Folder, eventually, randoms};

/// Games of these rounds among four players, of whom the earlier are stronger.
fn pgn(rounds: std::ops::Range<usize>) -> String {
    let names = ["Sf 10", "Sf 9", "=Toga", "Weak"];
    let game = |round: usize, [white, black]: [usize; 2]| {
        let result = ["1-0", "1-0", "1/2-1/2", "1/2-1/2", "0-1", "0-1"]
            [(2 + (round * 7 + white) % 5 + white).saturating_sub(black + 2).min(5)];
        let (file, control) = (
            char::from(b'a' + (round % 8) as u8),
            if round.is_multiple_of(2) { "60+0.6" } else { "40/900" },
        );
        let (white, black) = (names[white], names[black]);
        format!(
            "[Round \"{round}\"]\n[White \"{white}\"]\n[Black \"{black}\"]\n[Result \"{result}\"]\n[TimeControl \"{control}\"]\n\n1. {file}3 e5 {result}\n\n"
        )
    };
    let pairs = || (0..16).map(|it| [it / 4, it % 4]).filter(|[white, black]| white != black);
    rounds.flat_map(|round| pairs().map(move |pair| game(round, pair))).collect()
}

fn local(folder: &Folder, words: &[&str]) -> Value {
    folder.run(&[words, &["--data", "d", "--json"]].concat()).ok().json()
}

fn games(ratings: &Value) -> String {
    let mut all = Vec::from_iter(
        ratings["standings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{} {}", it["engine"].as_str().unwrap(), it["games"])),
    );
    all.sort();
    all.join(", ")
}

#[test]
fn an_import_counts_each_game_once_and_agrees_with_rate() {
    let folder = Folder::new();
    let bad = "[White \"a\"]\n[Black \"b\"]\n[Result \"1-0\"]\n\n1. e4 e5\n2. Ke3 1-0\n\n[White \"a\"]\n[Black \"b\"]\n\n1. e4 *\n\n";
    folder
        .write("a.pgn", format!("{bad}{}", pgn(0..30)))
        .write("b.pgn", pgn(20..40).replace("e5", "{x} e5"))
        .write("all.pgn", pgn(0..40));
    let first = local(&folder, &["import", "a.pgn"]);
    assert_eq!(
        ["imported", "unreadable", "unfinished"].map(|key| first[key].as_u64().unwrap()),
        [360, 1, 1]
    );
    assert!(first["files"][0]["problems"][0].as_str().unwrap().starts_with("a.pgn:6: "), "{first}");
    let more = local(&folder, &["import", "b.pgn", "a.pgn"]);
    assert_eq!(
        (&more["imported"], &more["duplicates"], &more["files"][1]["id"]),
        (&json!(120), &json!(480), &Value::Null)
    );

    let listed = local(&folder, &["ratings", "--anchor", "=Toga=2850"]);
    let rated = folder.run(&["rate", "all.pgn", "--anchor", "=Toga=2850", "--json"]).ok().json();
    assert_eq!(games(&listed), games(&rated));
    for at in 0..4 {
        let [own, other] = [&listed, &rated].map(|it| it["standings"][at]["elo"].as_f64().unwrap());
        assert!((own - other).abs() < 0.01, "{own} {other}");
    }
    let print = |format| {
        folder
            .run(&["ratings", "--data", "d", "--anchor", "=Toga=2850", "--format", format])
            .ok()
            .stdout
    };
    assert!(
        print("table").contains(" 2850 ")
            && print("html").contains("<strong>2850<")
            && print("csv").contains(",\"'=Toga\",2850.0,0.0,240,")
    );
    assert!(
        games(&local(&folder, &["ratings", "--time-control", "1:00+0.60"]))
            .starts_with("=Toga 120")
    );
    folder
        .run(&["ratings", "--data", "d", "--anchor", "Toga=1"])
        .fails(2, &["did you mean \"=Toga\""]);

    local(&folder, &["tournament", "delete", "a.pgn", "--yes"]);
    assert!(games(&local(&folder, &["ratings"])).starts_with("=Toga 120"));
    let stored = folder.run(&["tournament", "games", "b.pgn", "--data", "d"]).ok().stdout;
    assert_eq!(stored.matches("[Imported \"b.pgn\"]").count(), 240);
    assert_eq!(
        local(folder.write("again.pgn", stored), &["import", "again.pgn"])["duplicates"],
        240
    );
}

#[test]
fn identical_results_with_no_moves_all_count_within_a_file() {
    let (folder, game) =
        (Folder::new(), "[White \"a\"]\n[Black \"b\"]\n[Result \"1-0\"]\n\n1-0\n\n");
    folder.write("three.pgn", game.repeat(3)).write("five.pgn", game.repeat(5));
    assert_eq!(local(&folder, &["import", "three.pgn", "five.pgn"])["imported"], 5);
}

#[test]
fn each_edit_of_an_entry_can_be_undone() {
    let folder = Folder::new();
    folder
        .write("a.pgn", pgn(0..10))
        .write("t.toml", randoms("configurations = ['chess']", &["Weak", "new"]));
    local(&folder, &["import", "a.pgn"]);
    local(&folder, &["run", "t.toml"]);
    local(&folder, &["ratings", "save", "All", "--anchor", "Sf 9=3000", "--best-of-family"]);
    let list = || local(&folder, &["ratings", "--list", "All"]);
    let before = list();
    let twin = before["standings"]
        .as_array()
        .unwrap()
        .iter()
        .find_map(|it| it["engine"].as_str().filter(|name| name.starts_with("Weak (")))
        .unwrap();

    local(&folder, &["ratings", "same", twin, "Weak"]);
    folder.run(&["ratings", "same", "Weak", twin, "--data", "d"]).fails(2, &["already"]);
    folder.run(&["ratings", "rename", "Sf 9", "Sf 10", "--data", "d"]).fails(2, &["another entry"]);
    local(&folder, &["ratings", "rename", "Sf 9", "Old"]);
    local(&folder, &["ratings", "exclude", "=Toga"]);
    assert_eq!(games(&list()), "Old 40, Sf 10 40, Weak 42, new 2");
    assert!(list()["standings"].as_array().unwrap().iter().all(|it| it["anchored"] == true));
    local(&folder, &["ratings", "family", "Sf", "Old", "Sf 10"]);
    assert_eq!(games(&list()), "Sf 10 40, Weak 42, new 2");
    assert_eq!(games(&local(&folder, &["ratings", "--min-games", "41"])), "Weak 42");
    local(&folder, &["tournament", "unrated", "t"]);
    local(&folder, &["run", "t.toml"]);
    assert_eq!(games(&list()), "Sf 10 40, Weak 40");

    local(&folder, &["tournament", "unrated", "t", "--undo"]);
    for entry in [twin, "Old", "Sf 10", "=Toga"] {
        local(&folder, &["ratings", "undo", entry]);
    }
    assert_eq!(
        (list(), local(&folder, &["ratings", "edits"])["items"].clone()),
        (before.clone(), json!([]))
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_list_plays_its_engines_to_its_target_and_has_pages_and_metrics() {
    let arena = Arena::on_postgres("15", "");
    let run = |words: &[&str]| {
        arena.folder.run(&[words, &["--json", "--arbiter", &arena.address]].concat()).ok().json()
    };
    let _worker = arena.worker("w", &[]);
    arena.folder.write("a.pgn", pgn(0..2));
    run(&["import", "a.pgn"]);
    let id = arena.submit(&randoms("configurations = ['chess']", &["a 9", "a 10", "b"]));
    arena.status_when(&id, |it| it["state"] == "finished");
    run(&["ratings", "family", "A", "a 9", "a 10"]);
    run(&[
        "ratings",
        "save",
        "<L>",
        "--time-control",
        "depth=1",
        "--anchor",
        "b=1500",
        "--target-error",
        "45",
    ]);
    let errors = || {
        Vec::from_iter(
            run(&["ratings", "--list", "<L>"])["standings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["elo_error"].as_f64().unwrap()),
        )
    };
    eventually("every error is within the target", || {
        errors().iter().all(|&error| error <= 45.0).then_some(())
    });
    assert!(
        errors().len() == 3 && run(&["tournament", "list"])["items"].as_array().unwrap().len() > 2
    );

    assert_eq!(arena.metric(r#"rookery_list_elo{engine="b",list="<L>"}"#), Some(1_500.0));
    assert_eq!(
        arena.metric(&format!(r#"rookery_engine_games{{engine="b",tournament="{id}"}}"#)),
        Some(4.0)
    );
    let [list, family] =
        ["/lists/%3CL%3E?entry=b", "/families/A?list=%3CL%3E"].map(|path| arena.get(path));
    assert!(list.contains("<strong>1500<") && !list.contains("<L>"), "{list}");
    assert!(
        family.contains("Elo of each version") && family.find(">a 9<") < family.find(">a 10<"),
        "{family}"
    );
}
