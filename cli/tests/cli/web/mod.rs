//! The dashboard, the JSON API and the metrics.

mod accounts;
mod api;
mod browser;
mod contest;
mod contest_rules;
mod event;
mod manage;
mod pages;
mod prometheus;
mod visitor;

use std::process::Command;

use serde_json::Value;

use crate::support::{Arena, randoms};

/// Names that are markup, a formula, quoted, and a path.
const AWKWARD: [&str; 3] = ["<b>x</b>", "=1+1", r#"a "b",'c'\/?#"#];

/// Returns the HTTP status and the body.
fn curl(url: &str, arguments: &[&str]) -> (u16, String) {
    let mut command = Command::new("curl");
    command
        .args(["--silent", "--noproxy", "*", "--write-out", "%{http_code}", url])
        .args(arguments);
    let mut text = String::from_utf8(command.output().unwrap().stdout).unwrap();
    (text.split_off(text.len() - 3).parse().unwrap(), text)
}

fn url(arena: &Arena, path: &str) -> String {
    format!("http://{}{path}", arena.address)
}

fn api(arena: &Arena, path: &str) -> Value {
    let (status, body) = curl(&url(arena, &format!("/api/v1/{path}")), &[]);
    assert_eq!(status, 200, "{path}: {body}");
    serde_json::from_str(&body).unwrap()
}

/// An arena with a finished tournament of 18 games among engines with awkward names, and its id.
fn played() -> (Arena, String) {
    let arena = Arena::new("15");
    let _worker = arena.worker("<i>w</i>", &[]);
    let top = "name = '<b>cup</b>'\nconfigurations = [{ board = 'extinction', rounds = 2 }, 'alltheway']\nadjudication.max_moves = 100";
    let id = arena.submit(&randoms(top, &AWKWARD));
    arena.status_when(&id, |status| status["state"] == "finished");
    (arena, id)
}
