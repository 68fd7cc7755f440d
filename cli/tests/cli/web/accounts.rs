//! Links, passwords, sessions and people's own tokens.

use serde_json::json;

use super::visitor::{PASSWORD, Visitor, link};
use crate::access::http_status;
use crate::support::{Arena, Folder, eventually, randoms};

#[test]
#[ignore = "needs curl, a browser and PostgreSQL"]
fn a_link_works_once_and_a_reset_ends_the_old_password_and_its_sessions() {
    let arena = Arena::without_redis("--private");
    let (ada, other) = (Visitor::new(&arena), Visitor::new(&arena));
    let secret = |link: String| link.rsplit('/').next().unwrap().to_owned();
    let [replaced, first] =
        [(); 2].map(|()| secret(link(&arena, "author", "Ada <ada@example.org>")));
    ada.post("use-link", json!({"secret": replaced, "password": PASSWORD}))
        .fails(404, "has been replaced");
    ada.post("use-link", json!({"secret": first, "password": "short"})).fails(400, "from 8");
    ada.post(
        "use-link",
        json!({"secret": first, "password": PASSWORD, "display_name": "ada@example.org"}),
    )
    .fails(400, "no @");
    assert_eq!(
        ada.post("use-link", json!({"secret": first, "password": PASSWORD})).ok(),
        json!({"contest": null})
    );
    assert!(ada.folder.read("cookies").contains("#HttpOnly_"));
    other
        .post("use-link", json!({"secret": first, "password": PASSWORD}))
        .fails(404, "has been used");

    let token = ada.post("me/tokens", json!({"label": "laptop"})).text_of("token");
    assert_eq!(http_status(&arena, "/bots", Some(&token)), 200);
    ada.post("me/tokens/revoke", json!({"label": "laptop"})).ok();
    assert_eq!(http_status(&arena, "/bots", Some(&token)), 401);
    ada.request(
        "/api/v1/me/tokens",
        &["--json", r#"{"label": "x"}"#, "--header", "Sec-Fetch-Site: same-site"],
    )
    .fails(403, "another site");
    ada.request(
        "/api/v1/me/tokens",
        &["--json", r#"{"label": "x"}"#, "--header", "Origin: http://example.org"],
    )
    .fails(403, "another site");
    ada.request("/api/v1/me/tokens", &["--data", r#"{"label": "x"}"#])
        .fails(400, "application/json");

    let reset = arena
        .folder
        .run(&["account", "reset", "ADA@example.org", "--arbiter", &arena.address])
        .ok()
        .stdout;
    other
        .post("use-link", json!({"secret": secret(reset).trim(), "password": "another password"}))
        .ok();
    ada.get("me").fails(401, "");
    let sign_in =
        |password| ada.post("sign-in", json!({"name": "ada@example.org", "password": password}));
    sign_in("another password").ok();
    (0..10).for_each(|_| sign_in(PASSWORD).fails(401, "the password is wrong"));
    sign_in("another password").fails(429, "too many wrong guesses");
    ada.post("sign-out", json!({})).ok();
    ada.get("me").fails(401, "");
}

#[test]
#[ignore = "needs curl, a browser and PostgreSQL"]
fn an_expired_link_or_session_does_not_work() {
    let arena = Arena::on_postgres("15", "");
    let (ada, late) = (Visitor::invited(&arena, "author", "Ada"), link(&arena, "author", "Late"));
    arena.database().query("UPDATE links SET expires_at_ms = 1; UPDATE tokens SET expires_at_ms = 1 WHERE name = 'ada'; UPDATE token_changes SET changes = changes + 1");
    ada.post("me/tokens", json!({"label": "x"})).fails(401, "");
    ada.post("use-link", json!({"secret": late.rsplit('/').next(), "password": PASSWORD}))
        .fails(404, "has expired");
}

#[test]
#[ignore = "needs curl, a browser and PostgreSQL"]
fn an_organiser_cannot_rise_and_nobody_changes_what_is_anothers() {
    let arena = Arena::new("15");
    let [admin, organiser, ada, bob] =
        [("admin", "Root"), ("organiser", "Org"), ("author", "Ada"), ("author", "Bob")]
            .map(|(role, name)| Visitor::invited(&arena, role, name));
    for (path, body) in [
        ("invitations", json!({"people": "Eve", "role": "admin"})),
        ("accounts/root/link", json!({})),
        ("accounts/org/link", json!({})),
        ("accounts/ada/link", json!({"only_signs_in": true})),
        ("accounts/ada", json!({"role": "organiser"})),
        ("accounts/root", json!({"disabled": true})),
    ] {
        organiser.post(path, body).fails(403, "");
    }
    assert_eq!(
        organiser.post("invitations", json!({"people": "Ada"})).ok()["links"][0]["path"],
        json!(null)
    );
    organiser.post("invitations", json!({"people": "Root"})).fails(400, "with the role admin");
    organiser.post("invitations", json!({"people": "Cy\nbad name@!"})).fails(400, "line 2");
    organiser.get("accounts/cy").fails(404, "");
    admin.post("accounts/root", json!({"role": "author"})).fails(409, "your own role");

    let settings = json!({"name": "duel", "configurations": ["chess"], "time_control": "1", "engines": ["random", "alphabeta"]});
    let id = ada.post("tournaments", settings).text_of("id");
    bob.post(&format!("tournaments/{id}/settings"), json!({"state": "paused"}))
        .fails(403, "not yours");
    bob.post(&format!("tournaments/{id}/delete"), json!({"name": "duel"})).fails(403, "not yours");
    bob.upload(&format!("tournament-files?file_name=t.toml&id={id}"), "").fails(403, "not yours");
    bob.request(&format!("/tournaments/{id}/manage"), &[]).fails(403, "");
    ada.post(&format!("tournaments/{id}/settings"), json!({"priority": 1})).fails(403, "at most 0");

    let token = bob.post("me/tokens", json!({"label": "x"})).text_of("token");
    organiser.post("accounts/bob", json!({"disabled": true})).ok();
    assert_eq!(
        (http_status(&arena, "/bots", Some(&token)), bob.request("/bots", &[]).status),
        (401, 401)
    );
    bob.post("sign-in", json!({"name": "bob", "password": PASSWORD})).fails(401, "");
    admin.post("accounts/org", json!({"role": "reader"})).ok();
    organiser.get("audit").fails(403, "");
    let log = admin.get("audit?limit=2").ok();
    assert_eq!(
        [0, 1].map(|at| format!("{} {}", log["items"][at]["account"], log["items"][at]["subject"])),
        [r#""root" "org: role reader""#, r#""org" "bob: disabled""#]
    );
}

#[test]
#[ignore = "needs curl, a browser and PostgreSQL"]
fn a_local_run_signs_its_own_user_in() {
    let folder = Folder::new();
    folder.write("t.toml", randoms("configurations = ['chess']", &["a", "b"]));
    let run = folder.start(&["run", "t.toml", "--serve", "127.0.0.1:0"]);
    let link = eventually("the link is printed", || {
        Some(run.stderr().split_once("once: ")?.1.split_once('\n')?.0.to_owned())
    });
    let browser = super::browser::Browser::new();
    browser.open(&link);
    browser.until("location.pathname.startsWith('/tournaments/') && document.documentElement.dataset.role === 'admin'");
}
