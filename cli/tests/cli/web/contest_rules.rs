//! A contest's deadline, active versions, limits and teams.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::visitor::{BOT, Visitor, zipped};
use crate::support::Arena;

const TOP: &str = "name = 'c'\nformat = 'ladder'\nconfigurations = ['chess']\ntime_control = '5+0.1'\nadjudication.max_moves = 6\nladder.max_games = 4";

fn active(status: &Value) -> String {
    let playing =
        status["standings"].as_array().unwrap().iter().filter(|it| it["withdrawn"] == false);
    Vec::from_iter(BTreeSet::from_iter(playing.map(|it| it["engine"].as_str().unwrap()))).join(" ")
}

#[test]
#[ignore = "needs curl, Python and compilers"]
fn an_upload_before_the_deadline_plays_the_final_even_if_it_is_admitted_after_a_restart() {
    let mut arena = Arena::new("15");
    let book = String::from_iter(("abcdefgh".chars()).flat_map(|white| {
        "abcdefgh".chars().map(move |black| format!("1. {white}3 {black}6 *\n\n"))
    }));
    let file = |closes: &str| {
        format!(
            "{TOP}\nopenings.file = 'b.pgn'\n[contest]\ncloses = {closes}\nfinal = {{ format = 'round-robin', rounds = 2 }}"
        )
    };
    let [organiser, ada, bob] = [("organiser", "o"), ("author", "Ada"), ("author", "=Bob")]
        .map(|(role, name)| Visitor::invited(&arena, role, name));
    let upload = |query: &str, closes: &str| {
        organiser.upload(
            &format!("tournament-files?file_name=c.zip{query}"),
            zipped(&[("c/c.toml", &file(closes)), ("c/b.pgn", &book)]),
        )
    };
    upload("", "2999-01-01T00:00:00").fails(
        400,
        "c.toml:9: \\\"2999-01-01T00:00:00\\\" is not a date with a time and a time zone",
    );
    let id = upload("", "2999-01-01T01:00:00+01:00").text_of("id");
    let status = format!("tournaments/{id}");
    assert_eq!(
        ada.get(&status).ok()["contest"],
        json!({"opens": null, "closes": "2999-01-01T00:00:00Z", "final": null})
    );
    assert!(ada.request(&format!("/{status}"), &[]).text.contains("b.pgn, in order"));

    let worker = arena.worker("w", &[]);
    for (author, name) in [(&ada, "a"), (&ada, "other"), (&bob, "b")] {
        author.enter(&id, name, "1").ok();
    }
    ada.until(&status, |it| active(it) == "b@1 other@1" && it["games"].as_u64() > Some(0));
    ada.until("bots/a", |it| it["state"] == "admitted");
    bob.post("bots/a@1/enter", json!({"tournament": id})).fails(403, "belongs to");
    ada.post("bots/a@1/enter", json!({"tournament": id})).ok();
    ada.until(&status, |it| active(it) == "a@1 b@1");
    drop(worker);

    bob.enter(&id, "b", "2").ok();
    upload(&format!("&id={id}"), "'2020-01-01 00:00Z'")
        .fails(409, "2020-01-01T00:00:00Z has passed");
    let now = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
    upload(&format!("&id={id}"), &now).ok();
    bob.enter(&id, "b", "3").fails(409, &format!("closed at {now}"));
    bob.post("me/team", json!({"name": "Late"})).fails(409, "cannot change between the deadline");
    ada.post("bots/other@1/enter", json!({"tournament": id})).fails(409, "closed at");
    ada.post("bots/a@1/retire", json!({"tournament": id})).fails(409, "closed at");
    bob.upload("bots?name=b&file_name=bot.py&legal_moves=true", BOT).ok();
    assert_eq!(ada.get(&status).ok()["contest"]["final"], Value::Null);
    arena.start_arbiter();
    let _worker = arena.worker("w", &[]);

    let ended = ada.until(&status, |it| it["state"] == "finished");
    let the_final = ended["contest"]["final"].as_str().unwrap();
    let result = arena.status_when(the_final, |it| it["state"] == "finished");
    assert_eq!((active(&result), &result["games"]), ("a@1 b@2".into(), &json!(4)));
    let openings = |id| {
        BTreeSet::from_iter(
            arena.games(id).iter().map(|game| format!("{}{}", game["moves"][0], game["moves"][1])),
        )
    };
    assert!(openings(the_final).is_disjoint(&openings(&id)));
    upload(&format!("&id={id}"), "2999-01-01T00:00:00Z").fails(409, "the contest has ended");
    bob.post("me/team", json!({"name": "After"})).ok();
    let csv = |visitor: &Visitor| visitor.get(&format!("tournaments/{the_final}/results.csv")).text;
    assert!(
        csv(&organiser).contains(r#","b@2","'=Bob","bob",4,"#)
            && csv(&ada).contains(r#","b@2","'=Bob","",4,"#),
        "{}",
        csv(&organiser)
    );
}

#[test]
#[ignore = "needs curl, Python and compilers"]
fn a_team_has_one_active_bot_and_one_limit_on_uploads() {
    let arena = Arena::new("15");
    let _worker = arena.worker("w", &[]);
    let id = arena.submit(&format!("{TOP}\n[contest]\ncloses = 2999-01-01T00:00:00Z\njoin_code = 'secret-1'\nuploads_per_day = 2"));
    let [ada, bob, cy] = ["Ada", "Bob", "Cy"].map(|name| Visitor::invited(&arena, "author", name));
    ada.enter(&id, "a", "1").fails(403, "join code");
    assert!(!ada.get(&format!("tournaments/{id}/settings")).text.contains("secret-1"));
    ada.post("join", json!({"code": "secret-2"})).fails(400, "no contest");
    for person in [&ada, &bob] {
        person.post("join", json!({"code": " Secret-1 "})).ok();
    }
    ada.upload(&format!("bots?name=a&file_name=a.zip&enter={id}"), zipped(&[("a.py", BOT)]))
        .fails(400, "a.zip: it has no bot.toml");
    ada.enter(&id, "a", "1").ok();
    bob.enter(&id, "b", "1").ok();
    let status = format!("tournaments/{id}");
    ada.until(&status, |it| active(it) == "a@1 b@1");

    ada.post("me/team", json!({"name": "Pair"})).ok();
    let code = ada.get("me").ok()["team"]["code"].clone();
    bob.enter(&id, "a", "2").fails(403, "belongs to \\\"Pair");
    bob.post("me/team", json!({"code": code})).ok();
    ada.until(&status, |it| active(it) == "b@1");
    bob.enter(&id, "a", "2").ok();
    bob.enter(&id, "a", "3").fails(409, "limit is 2 uploads");
    ada.until(&status, |it| active(it) == "a@2");
    ada.post("bots/a@2/retire", json!({"tournament": id})).ok();
    ada.until(&status, |it| active(it).is_empty());
    bob.post("me/team/leave", json!({})).ok();
    bob.post("me/team", json!({"code": code})).fails(400, "no team has this code");
    bob.post("bots/a@2/enter", json!({"tournament": id})).fails(403, "belongs to");

    let admin = Visitor::invited(&arena, "admin", "Root");
    admin.post("accounts/ada", json!({"quotas": {"challenges": 1}})).ok();
    let challenge = json!({"engine": "a", "opponent": "random", "like": id});
    cy.post("challenges", challenge.clone()).fails(403, "belongs to");
    let played = arena
        .status_when(&ada.post("challenges", challenge.clone()).text_of("id"), |it| {
            it["state"] == "finished"
        });
    assert_eq!((active(&played), &played["games"]), ("a@2 random".into(), &json!(4)));
    ada.post("challenges", challenge).fails(409, "quota is 1 challenges");
    assert!(!ada.get("ratings").text.contains("random"));

    ada.post("bots/a@2/enter", json!({"tournament": id})).ok();
    ada.until(&status, |it| active(it) == "a@2");
    admin.post("accounts/ada", json!({"disabled": true})).ok();
    admin.until(&status, |it| active(it).is_empty());
}

#[test]
#[ignore = "needs curl, Python and compilers"]
fn one_file_of_source_is_built_and_a_hostile_or_huge_upload_is_refused() {
    let arena = Arena::new("15");
    let (_worker, ada) = (arena.worker("w", &[]), Visitor::invited(&arena, "author", "Ada"));
    let sources = [
        ("cpp", "my%20bot.CPP", include_str!("../../../src/init/bots/cpp/bot.cpp")),
        ("java", "Bot%20(1).java", include_str!("../../../src/init/bots/java/Bot.java")),
        ("rust", "..%2F..%2Fmain.rs", include_str!("../../../src/init/bots/rust/main.rs")),
    ];
    for (name, file, text) in sources {
        ada.upload(&format!("bots?name={name}&file_name={file}&legal_moves=true"), text).ok();
        let version = ada.until(&format!("bots/{name}"), |it| it["state"] != "pending");
        assert_eq!(version["state"], "admitted", "{version}");
    }
    let upload = |files| ada.upload("bots?name=x&file_name=x.zip", zipped(files));
    upload(&[("../escaped", ""), ("bot.toml", "command = 'a'")])
        .fails(400, "keep every file inside");
    upload(&[("bot.toml", "command = 'sh a.sh'\nfiles = ['/etc/passwd']")])
        .fails(400, "keep every file inside");
    let huge = [
        "--header",
        "Content-Type: application/octet-stream",
        "--header",
        "Content-Length: 200000000",
        "--data-binary",
        "x",
    ];
    ada.request("/api/v1/bots?name=x&file_name=x.py", &huge).fails(413, "128 MiB");
    let engines = "[[engines]]\nbuiltin = 'random'\n[[engines]]\nname = 'b'";
    for (keys, words) in [
        (
            format!("configurations = ['/etc/passwd']\n{engines}\nbuiltin = 'random'"),
            "outside the uploaded files",
        ),
        (
            format!(
                "configurations = ['chess']\nopenings.file = '../b'\n{engines}\nbuiltin = 'random'"
            ),
            "outside the uploaded files",
        ),
        (
            format!("configurations = ['chess']\n{engines}\ncommand = '/bin/sh'"),
            "only `registered` and `builtin`",
        ),
        (
            format!("configurations = ['chess']\n{engines}\ngit = '.'"),
            "only `registered` and `builtin`",
        ),
    ] {
        ada.upload("tournament-files?file_name=t.toml", format!("time_control = '1'\n{keys}"))
            .fails(400, words);
    }
}
