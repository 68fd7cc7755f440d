//! Tokens and quotas hold on both arbiters at once.

use super::two_arbiters;
use crate::access::{http_status, issue, run_as, start_as};
use crate::support::{Arena, Folder, ROOKERY, Reply, eventually, from_the_start};
use crate::workers::row;

/// Creates a token on `one`, and gives both folders its file.
fn issue_for_both(one: &Arena, two: &Arena, role: &str, name: &str) -> String {
    let token = issue(one, role, name);
    two.folder.write(&format!("{name}.token"), &token);
    token
}

fn submit_as_ada(arena: &Arena, file: &str) -> Reply {
    arena.folder.write("t.toml", file);
    run_as(arena, "ada", "tournament submit t.toml --json")
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs PostgreSQL and Redis"]
async fn a_token_works_on_the_other_arbiter_from_its_creation_until_its_revocation() {
    let (one, two) = two_arbiters("15", "--private");
    let admin = one.client(&one.folder.read("rookery-data/tokens/admin"));
    // Several times, so that no poll of the database can make the test pass by luck.
    for name in ["a", "b", "c", "d", "e"] {
        let token = admin.create_token(name, "reader").await.unwrap();
        assert_eq!(http_status(&two, "/api/v1/tournaments", Some(&token)), 200);
        admin.revoke_token(name).await.unwrap();
        assert_eq!(http_status(&two, "/api/v1/tournaments", Some(&token)), 401);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs PostgreSQL and Redis"]
async fn revoking_ends_the_streams_that_the_other_arbiter_serves() {
    let (one, two) = two_arbiters("15", "--private");
    issue_for_both(&one, &two, "worker", "attic");
    let worker = start_as(&two, "attic", "worker --slots 1 --name attic");
    eventually("it is connected", || (row(&two, "attic")["connected"] == true).then_some(()));
    run_as(&one, "admin", "token revoke attic").ok();
    worker.wait().fails(1, &["revoked"]);

    let id = one.submit(&from_the_start(""));
    let reader = two.client(&issue(&one, "reader", "ada"));
    let revoke = |_: &_| drop(run_as(&one, "admin", "token revoke ada"));
    let end = reader.wait(&id, revoke).await.unwrap_err();
    assert_eq!(end.to_string(), "the token has been revoked; ask the admin for another");
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn an_authors_games_and_uploads_count_on_both_arbiters() {
    let (one, two) = two_arbiters("15", "--author-games 10 --author-upload-mb 1");
    issue_for_both(&one, &two, "author", "ada");
    let first = submit_as_ada(&one, &from_the_start("rounds = 3")).ok().json();
    submit_as_ada(&two, &from_the_start("rounds = 3")).fails(2, &["12 games", "quota is 10"]);
    run_as(&two, "ada", &format!("tournament cancel {}", first["id"].as_str().unwrap())).ok();
    submit_as_ada(&one, &from_the_start("rounds = 3")).ok();

    let with_net = |arena: &Arena, byte: u8| {
        arena.folder.script("bot", &format!("exec '{ROOKERY}' bot random"));
        arena.folder.write("net", vec![byte; 600_000]);
        let engines = "engines = [{ command = './bot', files = ['net'] }, { builtin = 'random' }]";
        submit_as_ada(
            arena,
            &format!("configurations = ['chess']\ntime_control = 'depth=1'\n{engines}"),
        )
    };
    with_net(&one, 1).ok();
    with_net(&two, 2).fails(2, &["quota of 1 MiB"]);
    with_net(&two, 1).ok();
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn an_author_who_submits_to_both_arbiters_at_once_stays_within_the_quota() {
    let (one, two) = two_arbiters("15", "--author-tournaments 3");
    issue_for_both(&one, &two, "author", "ada");
    for arena in [&one, &two] {
        arena.folder.write("t.toml", from_the_start(""));
    }
    let submit = |arena| start_as(arena, "ada", "tournament submit t.toml");
    let submissions: Vec<_> = [&one, &two].into_iter().cycle().take(10).map(submit).collect();
    let mut statuses: Vec<_> = submissions.into_iter().map(|it| it.wait().status).collect();
    statuses.sort();
    assert_eq!(statuses, [0, 0, 0, 2, 2, 2, 2, 2, 2, 2].map(Some));
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn whoever_has_the_database_recovers_the_admins_token() {
    let (one, two) = two_arbiters("15", "");
    let recover = ["token", "recover", "--database", &one.database().url];
    let token = Folder::new().run(&recover).ok().stdout;
    assert_eq!(token.len(), 65);
    for arena in [&one, &two] {
        arena.folder.write("new.token", &token);
        let listed = run_as(arena, "new", "token list --json").ok().json();
        assert_eq!(listed["items"].as_array().unwrap().len(), 2);
        run_as(arena, "admin", "token list").fails(1, &["revoked"]);
    }
}
