//! The pages, in a real browser.

use std::fs;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{api, browser::Browser, curl, played, url};
use crate::support::{Arena, Folder, eventually, randoms};

const LEFT: &str = "\u{e012}";
const RIGHT: &str = "\u{e014}";
const HOME: &str = "\u{e011}";
const ENTER: &str = "\u{e007}";
const SHOWN: &str = "all('.stage')[0]?.dataset.shown";
const PIECES: &str =
    "all('.board use').map((piece) => piece.dataset.at + piece.getAttribute('href'))";

fn square(name: &str) -> String {
    format!("[data-square={name}]")
}

#[test]
#[ignore = "needs a browser and curl"]
fn a_running_tournament_is_followed_and_its_live_game_moves() {
    let (folder, browser) = (Folder::new(), Browser::new());
    let engine = |name| format!("[[engines]]\nname = '{name}'\nbuiltin = 'alphabeta'\n");
    let top = "configurations = ['chess']\nformat = 'sprt'\nsprt = { elo0 = 0, elo1 = 5 }\ntime_control = '3+0.05'\nadjudication.max_moves = 10\n";
    folder
        .write("t.toml", format!("{top}openings.random_plies = 2\n{}{}", engine("a"), engine("b")));
    let run = folder.start(&["run", "t.toml", "--concurrency", "1", "--serve", "127.0.0.1:0"]);
    let page = eventually("it serves", || {
        Some(run.stderr().split_once("is at ")?.1.split_once('\n')?.0.to_owned())
    });

    browser.open(&page);
    let games = browser.value("Number(all('#games')[0].textContent)");
    browser.until(&format!("Number(all('#games')[0].textContent) > {games} + 1 && all('#standings .interval').length == 2"));
    assert_eq!(
        browser.value("all('.chart .level').map((label) => label.textContent)"),
        json!(["Passes at 2.94", "", "Fails at -2.94"])
    );

    browser.open(&format!("{page}/live"));
    let first = browser.until(&format!("all('.clock')[0]?.textContent && {PIECES}.join()"));
    browser.until(&format!("{PIECES}.join() != {first}"));
    assert_eq!(browser.console_errors(), [""; 0]);
    run.signal(Signal::INT);
    run.wait().fails(1, &["interrupted"]);
}

#[test]
#[ignore = "needs a browser and curl"]
fn a_four_seat_game_is_replayed_by_keyboard() {
    let (arena, browser) = (Arena::new("15"), Browser::new());
    let _worker = arena.worker("w", &[]);
    let id = arena
        .submit(&randoms("configurations = ['cross-4p']\nadjudication.max_moves = 3", &["a", "b"]));
    arena.status_when(&id, |status| status["state"] == "finished");
    let game = &arena.games(&id)[0];

    browser.open(&url(&arena, &format!("/tournaments/{id}/games")));
    browser.click("tbody .players");
    assert_eq!(browser.until(SHOWN), "16");
    browser.press(HOME);
    let start = browser.value(PIECES);
    assert_eq!(
        start
            .as_array()
            .unwrap()
            .iter()
            .filter(|piece| piece.as_str().unwrap().contains("#numbered-"))
            .count(),
        64
    );

    browser.press(&[RIGHT, RIGHT, LEFT].concat());
    let marked = browser.value("all('.board use').map((piece) => piece.dataset.at)");
    let first = game["moves"][0].as_str().unwrap();
    let (from, to) = first.split_at(first.rfind(char::is_alphabetic).unwrap());
    assert_eq!(
        [from, to].map(|square| marked.as_array().unwrap().contains(&json!(square))),
        [false, true]
    );
    assert_eq!(
        (browser.value(SHOWN), browser.value("all('.graph').length")),
        (json!("1"), json!(2))
    );
    assert_eq!(browser.console_errors(), [""; 0]);
}

#[test]
#[ignore = "needs a browser and curl"]
fn a_board_is_painted_checked_downloaded_and_surveyed() {
    let (arena, browser) = (Arena::new("15"), Browser::new());
    browser.open(&url(&arena, "/editor"));
    let signature = || browser.until("all('#verdict code')[0]?.textContent");
    let before = signature();
    browser.click(&square("a5"));
    let after = signature();
    assert_ne!(before, after);

    browser.click("[aria-label=King]");
    browser.click(&square("a3"));
    assert!(
        browser.until("all('#verdict.bad')[0]?.textContent").as_str().unwrap().contains("king")
    );
    browser.click("[aria-label=Floor]");
    browser.click(&square("a3"));
    assert_eq!(signature(), after);

    browser.click("#undo");
    browser.until("all('#verdict.bad')[0]");
    browser.click("#redo");
    assert_eq!(signature(), after);
    browser.open(&url(&arena, "/editor"));
    assert_eq!(signature(), after);
    browser.value("(all('#symmetry')[0].value = 'half', all('#canvas')[0].focus())");
    browser.press("\u{e013}\u{e013}\u{e013} ");
    assert_eq!(browser.value("['a4', 'j7'].map((square) => all(`[data-square=${square}]`)[0].getAttribute('class')).join()"), "wall,wall");
    browser.click("#undo");

    browser.click("#download");
    let file = browser.folder.path("my-board.toml");
    eventually("it is downloaded", || fs::metadata(&file).ok().filter(|file| file.len() > 0));
    assert_eq!(
        browser.folder.run(&["board", "check", "my-board.toml", "--json"]).ok().json()["signature"],
        after
    );

    browser.click("#clear");
    browser.fill("#open", &file.display().to_string());
    assert_eq!(signature(), after);

    browser.click("#survey input");
    browser.press(&[arena.folder.read("rookery-data/tokens/admin").trim(), ENTER].concat());
    browser.until("all('h1')[0].textContent.startsWith('survey of my-board')");
    assert_eq!(api(&arena, "configurations")["items"][0]["signature"], after);

    browser.open(&url(&arena, "/editor"));
    browser.until("document.documentElement.dataset.role");
    browser.fill("#survey input", arena.folder.read("rookery-data/tokens/admin").trim());
    browser.click("#play");
    browser.until_text("#hint", "Your move");
    browser.fill("#move", &format!("Nd3{ENTER}"));
    browser.until_text(".moves li", "Nd3");
    assert_eq!(browser.console_errors(), [""; 0]);
}

#[test]
#[ignore = "needs a browser and curl"]
fn a_person_plays_a_bot_to_the_end_through_a_restart_and_an_illegal_move_is_refused() {
    let (folder, browser) = (Folder::new(), Browser::new());
    folder.write("b.toml", "rules = 'otherchess'\nquiet_plies = 6\nboard = '''\n. . . . k\n. . . . p\n# # # # #\n. . . . .\nK . . . R'''");
    let serve = |address: &str| {
        let flags = ["--name", "Ada", "--against", "random", "--listen", address];
        let output = folder.path("link");
        let _ = fs::remove_file(&output);
        let server = folder.start_program(
            "sh",
            &[
                &[
                    "-c",
                    "exec \"$@\" > link",
                    "-",
                    crate::support::ROOKERY,
                    "board",
                    "play",
                    "b.toml",
                ],
                &flags[..],
            ]
            .concat(),
        );
        (
            eventually("it prints the link", || {
                Some(folder.read("link").strip_suffix('\n')?.to_owned())
            }),
            server,
        )
    };
    let (link, server) = serve("127.0.0.1:0");
    let (status, refusal) = curl(&link, &["--json", r#"{"move": "e1e4"}"#]);
    assert_eq!(status, 400);
    assert!(
        serde_json::from_str::<Value>(&refusal).unwrap()["error"]
            .as_str()
            .unwrap()
            .starts_with("wall"),
        "{refusal}"
    );

    browser.open(&link);
    let play = |from, to, targets| {
        browser.until("all('#hint')[0]?.textContent == 'Your move.'");
        let shown = browser.value(SHOWN);
        browser.click(&square(from));
        assert_eq!(browser.value("all('.target').length"), targets);
        browser.click(&square(to));
        browser.until(&format!("{SHOWN} != {shown}"));
    };
    play("e1", "e2", 4);
    assert_eq!(browser.console_errors(), [""; 0]);

    browser.open("about:blank");
    drop(server);
    let (_, _server) = serve(link.split('/').nth(2).unwrap());
    browser.open(&link);
    play("e2", "d2", 5);
    play("d2", "d1", 5);
    browser.until("all('#ending')[0].textContent == 'Draw: too many moves without progress.'");
    browser.open(&format!("{}/play", link.split_once("/play").unwrap().0));
    eventually("she is rated", || {
        browser.open(browser.value("location.href").as_str().unwrap());
        (browser.value("all('tbody th').map((cell) => cell.textContent)") == json!(["Ada"]))
            .then_some(())
    });
    assert_eq!(browser.console_errors(), [""; 0]);
}

#[test]
#[ignore = "needs a browser and curl"]
fn a_person_drops_a_piece_from_the_pocket_and_chooses_a_promotion() {
    let (folder, browser) = (Folder::new(), Browser::new());
    let picture = ". . . . k\n# # # # #\n. . . . .\n. . . . .\nK . . . .";
    folder.write(
        "b.toml",
        format!(
            "rules = 'minishogi'\npocket = 'SS'\npromotion_zone = '3'\nboard = '''\n{picture}'''"
        ),
    );
    let serve = format!(
        "exec '{}' board play b.toml --against random --listen 127.0.0.1:0 > link",
        crate::support::ROOKERY
    );
    let _server = folder.start_program("sh", &["-c", &serve]);
    browser.open(&eventually("it prints the link", || {
        Some(folder.read("link").strip_suffix('\n')?.to_owned())
    }));
    let click_at = |shown: usize, selectors: [&str; 2]| {
        browser
            .until(&format!("all('#hint')[0]?.textContent == 'Your move.' && {SHOWN} == {shown}"));
        selectors.iter().for_each(|selector| browser.click(selector));
    };
    click_at(0, ["[aria-label='silver, 2 in the pocket']", &square("c2")]);
    click_at(2, [&square("c2"), &square("c3")]);
    browser.value("all('button').find((button) => button.textContent == 'Promote').click()");
    browser.until("all('[data-at=c3]')[0]?.dataset.piece == '+S'");
    assert_eq!(
        browser.value("all('.pocket button').map((it) => it.ariaLabel)"),
        json!(["silver, 1 in the pocket"])
    );
    assert_eq!(browser.console_errors(), [""; 0]);
}

#[test]
#[ignore = "needs a browser and curl"]
fn the_editor_changes_a_built_in_game_and_paints_a_new_piece() {
    let (arena, browser) = (Arena::new("15"), Browser::new());
    browser.open(&url(&arena, "/editor?from=shogi"));
    browser.until_text(
        "#verdict",
        rookery_rules::Configuration::builtin("shogi").unwrap().signature(),
    );
    browser.open(&url(&arena, "/editor?from=chess"));
    browser.until_text("#verdict", "The board is valid");
    browser.fill("[name=more]", "pieces.W = { moves = 'CF', name = 'wizard' }");
    // The brushes are drawn again when the verdict comes.
    browser.until_text("#verdict", "The board is valid");
    browser.until("all('[aria-label=W]').length == 1");
    browser.click("[aria-label=W]");
    browser.click(&square("d3"));
    browser.until("all('[aria-label=wizard]').length == 1 && all('[data-at=d3] path').length == 1");
    assert_eq!(browser.console_errors(), [""; 0]);
}

#[test]
#[ignore = "needs a browser and curl"]
fn every_page_that_links_lead_to_keeps_awkward_names_as_text() {
    let ((arena, _), browser) = (played(), Browser::new());
    browser.open(&url(&arena, "/sign-in"));
    browser
        .submit("#sign-in", &[("password", arena.folder.read("rookery-data/tokens/admin").trim())]);
    browser.until_text("#visitor", "admin");
    let (mut found, mut visited) = (vec!["/".to_owned()], 0);
    while let Some(path) = found.get(visited) {
        browser.open(&url(&arena, path));
        assert_eq!(browser.value("all('b, i').length"), 0, "{path}");
        assert_eq!(browser.console_errors(), [""; 0], "{path}");
        let links = browser.value(
            "all('header a, main a:not([download])').map((link) => link.getAttribute('href'))",
        );
        for link in links.as_array().unwrap().iter().map(|link| link.as_str().unwrap().to_owned()) {
            // One game of each engine's is enough.
            let is_wanted =
                link.rsplit_once("/games/").is_none_or(|(_, index)| index == "0" || index == "5");
            if is_wanted && !found.contains(&link) {
                found.push(link);
            }
        }
        visited += 1;
    }
    assert!(visited >= 20, "{found:?}");
    browser.open(&url(&arena, "/engines/%3Cb%3Ex%3C%2Fb%3E"));
    assert_eq!(
        browser.value("[all('h1')[0].textContent, all('tbody tr').length]"),
        json!(["<b>x</b>", 3])
    );
}
