//! What an organiser does by form: tournaments, and tests and tunes from Git.

use serde_json::json;

use super::browser::Browser;
use super::visitor::{PASSWORD, Visitor, link};
use crate::support::{Arena, Folder, randoms};

#[test]
#[ignore = "needs curl, a browser, Git and a compiler"]
fn a_tournament_is_made_extended_and_deleted_by_form() {
    let (arena, browser) = (Arena::new("15"), Browser::new());
    browser.open(&link(&arena, "organiser", "Grace"));
    browser.submit("#set-password", &[("password", PASSWORD)]);
    browser.until_text("#visitor", "Grace");
    browser.open(&super::url(&arena, "/manage"));
    browser.submit(
        "#new-tournament",
        &[("name", "Cup"), ("time_control", "nodes=50"), ("adjudication.max_moves", "10")],
    );
    browser.until_text("#new-tournament [role=alert]", "A tournament needs at least two engines");
    ["random", "alphabeta"]
        .iter()
        .for_each(|bot| browser.click(&format!("[name=engines][value={bot}]")));
    browser.submit("#new-tournament", &[]);
    browser.until_text("#settings", "round-robin");
    let id = browser.value("location.pathname.split('/')[2]").as_str().unwrap().to_owned();

    browser.open(&super::url(&arena, &format!("/tournaments/{id}/manage")));
    browser.submit("#state form", &[]);
    browser.until_text("h1", "paused");
    browser.submit("#edit", &[("rounds", "3"), ("priority", "7")]);
    browser.until(
        "all('[name=rounds]')[0].placeholder === '3' && all('[name=priority]')[0].value === '7'",
    );
    browser.submit("#state form", &[]);
    let _worker = arena.worker("w", &[]);
    arena.status_when(&id, |status| status["state"] == "finished" && status["games"] == 6);
    assert!(super::api(&arena, "ratings").to_string().contains("alphabeta"));

    browser.submit("#delete", &[("name", "Mug")]);
    browser.until_text("#delete [role=alert]", "To confirm");
    browser.submit("#delete", &[("name", "Cup")]);
    browser.until_text("#results", "No tournament has ended");
    assert_eq!(super::api(&arena, "ratings")["items"], json!([]));
    arena.tournament(&["show", &id]).fails(2, &["no tournament"]);
}

#[test]
#[ignore = "needs curl, a browser, Git and a compiler"]
fn a_running_tournament_is_deleted_and_the_next_is_played() {
    let arena = Arena::new("15");
    let _worker = arena.worker("w", &[]);
    let id = arena.submit(&randoms("configurations = ['chess']\nrounds = 100000", &["a", "b"]));
    arena.status_when(&id, |status| status["games"].as_u64() > Some(10));
    arena.tournament(&["delete", &id]).fails(2, &["nothing was deleted"]);
    arena.tournament(&["delete", &id, "--yes"]).ok();
    let next = arena.submit(&randoms("configurations = ['chess']\nrounds = 10", &["c", "d"]));
    arena.status_when(&next, |status| status["state"] == "finished");
    let rated = super::api(&arena, "ratings");
    assert_eq!(
        Vec::from_iter(rated["items"].as_array().unwrap().iter().map(|it| it["games"].clone())),
        [20, 20]
    );
    assert!(!arena.arbiter.as_ref().unwrap().stderr().contains("ERROR"));
}

#[test]
#[ignore = "needs curl, a browser, Git and a compiler"]
fn a_test_and_a_tune_come_only_from_a_listed_repository() {
    let (arena, source) = (Arena::new("15"), Folder::new());
    let (_worker, admin) = (arena.worker("w", &[]), Visitor::invited(&arena, "admin", "Root"));
    source
        .write("hill.c", include_str!("../self_play/hill.c"))
        .write("Makefile", "all:\n\tcc -o $(EXE) hill.c\n");
    source.write(
        "rookery.toml",
        "[presets.default]\nopenings = { random_plies = 4 }\nadjudication = { max_moves = 1 }\n",
    );
    let script = "git init -qb main . && git add -A && commit && git checkout -qb change && echo >>hill.c && commit && git checkout -qb nosy && \
        echo 'configurations = [\"/etc/passwd\"]' >>rookery.toml && commit && git checkout -qb far main && \
        git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub && mkdir sub && \
        printf '[submodule \"sub\"]\\npath = sub\\nurl = /unlisted\\n' >.gitmodules && git add .gitmodules && commit && git checkout -q main";
    source.start_program("sh", &["-c", &format!("commit() {{ git -c user.name=A -c user.email=a@example.org commit -qam c; }}; {script}")]).wait().ok();
    let test = |repository: &str, rev| {
        admin.post("tests", json!({"repository": repository, "rev": rev, "time_control": "nodes=1", "max_games": 2}))
    };
    let url = source.path("").display().to_string();
    test(&url, "change").fails(404, "no repository is listed");
    admin.post("repositories", json!({"name": "hill", "url": url})).ok();
    test("hill", "nosy").fails(400, "outside");
    test("hill", "far").fails(400, "only from listed addresses");
    test("hill", "main").fails(400, "nothing to test");
    let id = test("hill", "change").text_of("id");
    assert_eq!(
        admin.until(&format!("tests/{id}"), |test| test["state"] != "running")["owner"],
        "Root"
    );
    arena.status_when(&id, |status| status["games"] == 2);

    let id = admin.post("tunes", json!({"repository": "hill", "parameters": "Alpha, 20, 0, 100", "games": 100, "time_control": "nodes=1"})).text_of("id");
    assert_eq!(
        arena.status_when(&id, |status| status["tune"]["games"] == 100)["tune"]["parameters"][0]["name"],
        "Alpha"
    );
}
