//! `/api/v1`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{AWKWARD, api, curl, played, url};
use crate::support::{Arena, indexes};

/// Every item of a list, two at a time.
fn whole(arena: &Arena, path: &str) -> Vec<Value> {
    let (mut items, mut after) = (Vec::new(), String::new());
    loop {
        let page = api(arena, &format!("{path}limit=2&after={after}"));
        assert!(page["items"].as_array().unwrap().len() <= 2);
        items.extend_from_slice(page["items"].as_array().unwrap());
        let Some(next) = page["next"].as_str() else { return items };
        after = next.to_owned();
    }
}

#[test]
#[ignore = "needs curl"]
fn the_api_says_what_the_commands_say_in_pages_and_as_openapi_describes() {
    let (arena, id) = played();
    let status = arena.status_when(&id, |_| true);
    assert_eq!(api(&arena, &format!("tournaments/{id}")), status);
    assert_eq!(whole(&arena, &format!("tournaments/{id}/games?")), arena.games(&id));
    assert_eq!(
        json!(whole(&arena, &format!("ratings?tournament={id}&signature=&"))),
        status["standings"]
    );
    assert_eq!(whole(&arena, "ratings/%3Cb%3Ex%3C%2Fb%3E/history?")[0]["games"], 12);

    let filtered =
        whole(&arena, &format!("tournaments/{id}/games?engine=%3D1%2B1&configuration=alltheway&"));
    assert_eq!(indexes(&filtered), [0, 1, 4, 5]);
    let (ending, count) = status["terminations"].as_object().unwrap().iter().next().unwrap();
    assert_eq!(
        json!(whole(&arena, &format!("tournaments/{id}/games?termination={ending}&")).len()),
        *count
    );

    let description = api(&arena, "openapi.json");
    let keys =
        |object: &Value| object.as_object().unwrap().keys().cloned().collect::<BTreeSet<_>>();
    let served =
        rookery_web::paths().filter(|path| path.starts_with("/api") && !path.ends_with(".json"));
    let served = served.chain(["/editor/check", "/editor/survey", "/play", "/play/{id}"]);
    assert_eq!(keys(&description["paths"]), served.map(String::from).collect());
    for (path, schema) in [
        ("tournaments?", "Headline"),
        (&format!("tournaments/{id}/games?"), "Game"),
        ("ratings?", "Standing"),
        ("configurations?", "Configuration"),
        ("workers?", "Worker"),
    ] {
        let list = &description["components"]["schemas"][format!("List_{schema}")];
        let mut described = keys(&list["properties"]["items"]["items"]["properties"]);
        // Only some games keep their engines' standard error, or have had a ruling.
        described.retain(|key| !["stderr", "rulings"].contains(&&**key));
        assert_eq!(keys(&whole(&arena, path)[0]), described, "{path}");
    }

    for (path, code) in [
        ("tournaments/0123456789abcdef", 404),
        ("tournaments/x", 400),
        ("workers?limit=many", 400),
        ("ratings?after=x", 400),
        ("ratings?signature=chess", 400),
        (&format!("tournaments/{id}/games?termination=no"), 400),
        ("ratings/nobody/history", 404),
        ("ratings/%ff/history", 400),
        ("nothing", 404),
    ] {
        let (status, body) = curl(&url(&arena, &format!("/api/v1/{path}")), &[]);
        assert_eq!(
            (status, serde_json::from_str::<Value>(&body).unwrap()["error"].is_string()),
            (code, true),
            "{path}"
        );
    }
}

#[test]
#[ignore = "needs Python and curl"]
fn downloads_hold_every_game_and_keep_names_as_text() {
    let (arena, id) = played();
    let download =
        |format| curl(&url(&arena, &format!("/api/v1/tournaments/{id}/export/{format}")), &[]).1;
    for format in ["pgn", "jsonl"] {
        assert_eq!(
            download(format),
            arena.tournament(&["games", &id, "--format", format]).ok().stdout
        );
    }
    arena.folder.write("games.csv", download("csv"));
    let read = "import csv, json; print(json.dumps([row['engine'] for row in csv.DictReader(open('games.csv'))]))";
    let engines = arena.folder.start_program("/usr/bin/python3", &["-c", read]).wait().ok().json();
    assert_eq!(engines.as_array().unwrap().len(), 36);
    assert_eq!([&engines[4], &engines[0], &engines[5]], [AWKWARD[0], "'=1+1", AWKWARD[2]]);
}

#[test]
#[ignore = "needs curl"]
fn a_private_arbiter_takes_a_token_as_a_password_and_sends_a_browser_to_sign_in() {
    let mut arena = Arena::empty("3600");
    arena.queue_flags = vec!["--private".into()];
    arena.start_arbiter();
    let page = url(&arena, "/workers");
    let (status, refusal) = curl(&page, &["--include"]);
    assert_eq!(status, 401);
    assert!(refusal.contains("www-authenticate: Basic realm="), "{refusal}");
    assert!(
        curl(&page, &["--include", "--header", "Accept: text/html"])
            .1
            .contains("refresh: 0; url=/sign-in")
    );
    let token = arena.folder.read("rookery-data/tokens/admin");
    assert_eq!(curl(&page, &["--user", &format!("anyone:{}", token.trim())]).0, 200);

    let (status, refusal) = curl(&url(&arena, "/api/v1/workers"), &[]);
    assert_eq!(status, 401);
    assert!(serde_json::from_str::<Value>(&refusal).unwrap()["error"].is_string());
}

#[test]
#[ignore = "needs curl"]
fn a_query_key_that_a_route_does_not_read_is_refused_by_name() {
    let arena = Arena::without_redis("");
    for path in
        ["/api/v1/ratings?tournamnt=1", "/api/v1/openapi.json?tournamnt", "/engines?tournamnt=1"]
    {
        let answer = arena.get(path);
        assert!(answer.contains("400 Bad Request") && answer.contains("`tournamnt`"), "{answer}");
    }
    assert!(arena.get("/?utm_source=mail").contains("200 OK"));
}
