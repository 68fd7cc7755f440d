//! A whole contest in a browser, with no command after the first link.

use super::browser::Browser;
use super::visitor::{BOT, PASSWORD, link};
use crate::support::{Arena, eventually};

#[test]
#[ignore = "needs a browser, Python, compilers and PostgreSQL"]
fn a_contest_runs_on_sqlite() {
    let arena = Arena::on_sqlite("15");
    run_contest([&arena, &arena]);
}

#[test]
#[ignore = "needs a browser, Python, compilers and PostgreSQL"]
fn a_contest_runs_on_postgres_with_its_requests_spread_over_two_arbiters() {
    let first = Arena::on_postgres("15", "");
    let mut second = first.another();
    second.start_arbiter();
    run_contest([&first, &second]);
}

fn run_contest(arenas: [&Arena; 2]) {
    let _worker = arenas[0].worker("w", &[]);
    let (browser, mut sites) = (
        Browser::new(),
        arenas.map(|arena| format!("http://{}", arena.address)).into_iter().cycle(),
    );
    // A browser sends a host's cookie to all its ports.
    let mut open = |path: &str| browser.open(&(sites.next().unwrap() + path));
    let path = |start: &str| {
        browser
            .until(&format!("location.pathname.startsWith({start:?}) && location.pathname"))
            .as_str()
            .unwrap()
            .to_owned()
    };
    let file =
        |name: &str, text: &str| browser.folder.write(name, text).path(name).display().to_string();
    let set_deadline = |form: &str, time: &str| {
        browser.value(&format!("all(\"{form} [name='contest.closes']\")[0].value = {time}"))
    };

    browser.open(&link(arenas[0], "admin", "Grace <grace@example.org>"));
    browser.submit("#set-password", &[("password", PASSWORD)]);
    browser.until_text("#visitor", "Grace");
    open("/manage/contest");
    set_deadline("#new-contest", "'2999-01-01T00:00'");
    let settings = [
        ("name", "<b>Spring</b>"),
        ("contest.join_code", "spring-27"),
        ("time_control", "2+0.05"),
        ("adjudication.max_moves", "10"),
    ];
    browser.submit("#new-contest", &settings);
    let contest = path("/tournaments/").replace("/manage", "");
    browser.submit("#invite", &[("people", "Ada <i>L</i>, ada@example.org")]);
    let invitation = browser.until("all('#invite .note input')[0]?.value && new URL(all('#invite .note input')[0].value).pathname");

    open(invitation.as_str().unwrap());
    browser.submit("#set-password", &[("display_name", "Ada <i>L</i>"), ("password", PASSWORD)]);
    assert_eq!(path("/tournaments/"), format!("{contest}/enter"));
    browser.submit(
        "#upload",
        &[("name", "ada"), ("file", &file("bot.c", "int main() { return <script>; }"))],
    );
    browser.until_text("#admission", "Rejected");
    browser.until_text("#version", "int main() { return <script>; }");
    open(&format!("{contest}/enter"));
    browser.submit("#upload", &[("file", &file("bot.py", BOT))]);
    browser.until_text("#admission", "Admitted");
    browser.until("/\\d/.test(all('#ladders td strong')[0]?.textContent)");
    open(invitation.as_str().unwrap());
    browser.until_text("h1", "no longer works");

    open("/account");
    browser.submit("form[action$=sign-out]", &[]);
    browser.until("document.documentElement.dataset.role === 'nobody'");
    open("/join?code=SPRING-27");
    browser.submit(
        "#join",
        &[("name", "bob@example.org"), ("display_name", "Bob"), ("password", PASSWORD)],
    );
    browser.click("#entry a[href$='/cpp']");
    let starter = eventually("the starter is downloaded", || {
        Some(browser.folder.path("cpp-bot.zip")).filter(|path| path.exists())
    });
    browser.submit("#upload", &[("name", "bob"), ("file", &starter.display().to_string())]);
    browser.until_text("#admission", "Admitted");

    // Bob's page stays open while the deadline passes.
    open(&format!("{contest}/enter"));
    let organiser = Browser::new();
    organiser.open(&format!("http://{}{contest}/manage", arenas[1].address));
    organiser.submit("#sign-in", &[("name", "Grace@example.org"), ("password", PASSWORD)]);
    let now =
        "new Date(Date.now() - new Date().getTimezoneOffset() * 60000).toISOString().slice(0, 16)";
    organiser.until(&format!("all('#edit-contest')[0] && document.documentElement.dataset.role && (all(\"[name='contest.closes']\")[0].value = {now})"));
    organiser.submit("#edit-contest", &[]);
    browser.until("all('#final')[0]");
    browser.submit("#upload", &[("file", &file("bot.py", BOT))]);
    browser.until_text("#upload [role=alert]", "takes nothing after its deadline");

    browser.open(browser.value("all('#final')[0].href").as_str().unwrap());
    browser.until_text("h1", "finished");
    assert_eq!(
        browser
            .value("all('#standings tbody th').map((it) => it.textContent.trim()).sort().join()"),
        "ada@2 Ada <i>L</i>,bob@1 Bob"
    );
    for page in ["/", &contest, "/engines/ada", "/bots/ada@1"] {
        open(page);
        assert_eq!(browser.value("document.body.innerHTML.includes('example.org') || all('main b, main i, main script').length > 0"), false, "{page}");
    }
    organiser.open(&format!("http://{}/manage/audit", arenas[0].address));
    organiser.until_text("#audit", "edited <b>Spring</b>: closes 20");
    assert_eq!(
        Vec::from_iter(
            browser
                .console_errors()
                .into_iter()
                .filter(|error| !error.contains("Failed to load resource"))
        ),
        [""; 0]
    );
}
