//! An event and a list in a browser.

use super::browser::Browser;
use super::visitor::{PASSWORD, Visitor, link};
use crate::support::{Arena, eventually, randoms};

fn organiser(arena: &Arena) -> Browser {
    let browser = Browser::new();
    browser.open(&link(arena, "organiser", "Grace"));
    browser.submit("#set-password", &[("password", PASSWORD)]);
    browser.until_text("#visitor", "Grace");
    browser
}

#[test]
#[ignore = "needs curl and a browser"]
fn a_ruling_changes_who_plays_the_second_stage() {
    let arena = Arena::new("15");
    let (_worker, browser) = (arena.worker("w", &[]), organiser(&arena));
    let open = |path: &str| {
        browser.open(&format!("http://{}{path}", arena.address));
        browser.until("document.documentElement.dataset.role");
    };
    let stages = "configurations = ['chess']\nadjudication.max_moves = 3\n[[stages]]\ntop = 2\nformat = 'knockout'";
    let id = arena.submit(&randoms(stages, &["ann", "bob", "cy"]));
    // A tournament's page is cached for a moment, and that of a finished one does not refresh itself.
    let until_its_page_has = |selector: &str| {
        eventually(selector, || {
            open(&format!("/tournaments/{id}"));
            (browser.value(&format!("all({selector:?}).length")) == 1).then_some(())
        })
    };
    let finalists = || {
        let next = arena.status_when(&id, |it| it["state"] == "finished")["next_stage"].clone();
        until_its_page_has(&format!("#next-stage[href$={next}]"));
        browser.open(browser.value("all('#next-stage')[0].href").as_str().unwrap());
        browser.until("all('#winner')[0]");
        browser.value("all('#bracket .name').map((it) => it.textContent).sort().join()")
    };
    // Every game is drawn, so the ruling that takes a game from `cy` leaves it last.
    arena.status_when(&id, |it| it["state"] == "finished");
    arena.tournament(&["override", &id, "1", "1-0", "--reason", "first"]).ok();
    assert_eq!(finalists(), "ann,bob");
    let old_final = browser.value("location.pathname");

    open(&format!("/tournaments/{id}/games/1"));
    browser.value("all('#override select')[0].value = '0-1'");
    browser.submit("#override", &[("reason", "<b>Bob</b> had help")]);
    browser.until_text("#rulings", "from 1-0 to 0-1: <b>Bob</b> had help");
    assert_eq!(finalists(), "ann,cy");
    browser.until_text("#winner", "Winner: cy");
    eventually("the old stage's page says that it was replaced", || {
        open(old_final.as_str().unwrap());
        (browser.value("all('#settings')[0].textContent.includes('this stage was replaced')")
            == true)
            .then_some(())
    });

    open(&format!("/tournaments/{id}/games/1"));
    browser.submit("#replay", &[("reason", "again")]);
    browser.until("!all('#replay')[0]");
    until_its_page_has("#rulings a[href$='replayed_by=3']");
    arena.status_when(&id, |it| it["state"] == "finished");
    let pgn = |path: &str| Visitor::new(&arena).get(&format!("tournaments/{id}/{path}")).text;
    assert!(
        pgn("games/1/pgn?replayed_by=3").contains("[Result \"0-1\"]")
            && pgn("games/1/pgn").contains("[Result \"1/2-1/2\"]")
    );
    assert_eq!(
        (pgn("live.pgn").matches("[Event ").count(), browser.console_errors()),
        (6, Vec::new())
    );
}

#[test]
#[ignore = "needs curl, a browser and Debian's engines"]
fn a_live_game_shows_its_searches_and_is_in_the_live_pgn() {
    let arena = Arena::new("15");
    let (_worker, browser) = (arena.worker("w", &["--no-sandbox"]), Browser::new());
    let engine = |name| format!("[[engines]]\nname = '{name}'\ncommand = '/usr/games/stockfish'\n");
    arena.folder.write("b.pgn", "[ECO \"C20\"]\n[Opening \"King's pawn\"]\n\n1. e4 e5 *\n");
    let top = "configurations = ['chess']\ntime_control = 'movetime=0.3'\nrounds = 20\nopenings.file = 'b.pgn'";
    let id = arena.submit(&format!("{top}\n{}{}", engine("a"), engine("b")));
    browser.open(&format!("http://{}/tournaments/{id}/live", arena.address));
    browser.until_text("#opening", "C20, King's pawn");
    browser.until_text(".seating", " nodes");
    browser.until("all('.pv')[0]?.textContent && all('#next .chip')[0]");
    let live = || Visitor::new(&arena).get(&format!("tournaments/{id}/live.pgn")).text;
    eventually("a game in progress", || {
        Some(live()).filter(|pgn| pgn.contains("[Result \"*\"]") && pgn.contains("1. e4 e5 2. "))
    });
}

#[test]
#[ignore = "needs a browser"]
fn an_organiser_imports_games_edits_an_entry_and_saves_a_list() {
    let arena = Arena::new("15");
    let browser = organiser(&arena);
    let pgn = "[White \"a, 1\"]\n[Black \"b\"]\n[Result \"1/2-1/2\"]\n\n1. e4 1/2-1/2\n\n[White \"a\"]\n[Black \"b\"]\n[Result \"1-0\"]\n\n1. e5 1-0\n";
    browser.open(&format!("http://{}/manage/ratings", arena.address));
    browser.submit(
        "#import",
        &[("file", &browser.folder.write("g.pgn", pgn).path("g.pgn").display().to_string())],
    );
    browser.until_text("#import pre", "g.pgn:11: ");
    browser.submit("#edit-entry", &[("entries", "a, 1"), ("name", "<i>A</i>")]);
    browser.until_text("#edits", "Renamed to <i>A</i>");
    browser.click("#edits button");
    browser.until("all('#list')[0] && !all('#edits')[0] && document.documentElement.dataset.role");
    browser.submit("#list", &[("list.name", "My list"), ("list.filter.anchors", "b=2850")]);
    browser.until_text("#standings", "2850");
    browser.until_text("#standings", "a, 1");
}
