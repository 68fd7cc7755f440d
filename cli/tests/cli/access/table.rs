//! Every RPC and every HTTP route, for every role and for no token.

use std::collections::BTreeSet;

use prost::Message;
use prost_types::FileDescriptorSet;
use tonic::{Code, Request, client::Grpc, transport::Channel};
use tonic_prost::ProstCodec;

use super::{FILE, http_status, http_status_of, issue};
use crate::support::Arena;

const ROLES: [&str; 5] = ["admin", "organiser", "author", "worker", "reader"];

/// Who is let in. `public` is anyone while the arbiter is not private, and `anyone` even when it is.
const OPEN: &str = "admin organiser author worker reader anyone";
const READ: &str = "admin organiser author worker reader public";
const AUTHOR: &str = "admin organiser author";
const PEOPLE: &str = "admin organiser author reader";
const ORGANISE: &str = "admin organiser";
const WORK: &str = "admin worker";
const ADMIN: &str = "admin";

const RPCS: &[(&str, &str)] = &[
    ("/grpc.health.v1.Health/Check", OPEN),
    ("/grpc.health.v1.Health/Watch", OPEN),
    ("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", READ),
    ("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", READ),
    ("/rookery.v1.AccountService/CreateLink", ORGANISE),
    ("/rookery.v1.AccountService/CreateOwnToken", PEOPLE),
    ("/rookery.v1.AccountService/GetAccount", ORGANISE),
    ("/rookery.v1.AccountService/GetLink", OPEN),
    ("/rookery.v1.AccountService/GetMe", READ),
    ("/rookery.v1.AccountService/Invite", ORGANISE),
    ("/rookery.v1.AccountService/Join", OPEN),
    ("/rookery.v1.AccountService/JoinTeam", AUTHOR),
    ("/rookery.v1.AccountService/LeaveTeam", AUTHOR),
    ("/rookery.v1.AccountService/ListAccounts", ORGANISE),
    ("/rookery.v1.AccountService/ListAudit", ORGANISE),
    ("/rookery.v1.AccountService/RevokeOwnToken", PEOPLE),
    ("/rookery.v1.AccountService/SignIn", OPEN),
    ("/rookery.v1.AccountService/SignOut", PEOPLE),
    ("/rookery.v1.AccountService/UpdateAccount", ORGANISE),
    ("/rookery.v1.AccountService/UpdateMe", PEOPLE),
    ("/rookery.v1.AccountService/UseLink", OPEN),
    ("/rookery.v1.ArenaService/Challenge", AUTHOR),
    ("/rookery.v1.ArenaService/DeleteTournament", AUTHOR),
    ("/rookery.v1.ArenaService/EditTournament", AUTHOR),
    ("/rookery.v1.ArenaService/GetEntry", AUTHOR),
    ("/rookery.v1.ArenaService/GetOverview", READ),
    ("/rookery.v1.ArenaService/GetSettings", READ),
    ("/rookery.v1.ArenaService/ListRepositories", ORGANISE),
    ("/rookery.v1.ArenaService/MakeRuling", ORGANISE),
    ("/rookery.v1.ArenaService/RemoveRepository", ADMIN),
    ("/rookery.v1.ArenaService/SetRepository", ADMIN),
    ("/rookery.v1.ArenaService/StartTest", ORGANISE),
    ("/rookery.v1.ArenaService/StartTune", ORGANISE),
    ("/rookery.v1.ArenaService/UploadBot", AUTHOR),
    ("/rookery.v1.ArenaService/UploadTournament", AUTHOR),
    ("/rookery.v1.ArbiterService/Backup", ADMIN),
    ("/rookery.v1.ArbiterService/BarWorker", ADMIN),
    ("/rookery.v1.ArbiterService/CreateToken", ADMIN),
    ("/rookery.v1.ArbiterService/FetchFile", AUTHOR),
    ("/rookery.v1.ArbiterService/FindMissingFiles", AUTHOR),
    ("/rookery.v1.ArbiterService/GetForfeit", AUTHOR),
    ("/rookery.v1.ArbiterService/GetRatings", READ),
    ("/rookery.v1.ArbiterService/GetTournament", READ),
    ("/rookery.v1.ArbiterService/ListGames", READ),
    ("/rookery.v1.ArbiterService/ListTokens", ADMIN),
    ("/rookery.v1.ArbiterService/ListTournaments", READ),
    ("/rookery.v1.ArbiterService/ListWorkers", READ),
    ("/rookery.v1.ArbiterService/RevokeToken", ADMIN),
    ("/rookery.v1.ArbiterService/SetTournamentPriority", AUTHOR),
    ("/rookery.v1.ArbiterService/SetTournamentState", AUTHOR),
    ("/rookery.v1.ArbiterService/SubmitTournament", AUTHOR),
    ("/rookery.v1.ArbiterService/UnbarWorker", ADMIN),
    ("/rookery.v1.ArbiterService/UpdateTournament", AUTHOR),
    ("/rookery.v1.ArbiterService/UploadFile", AUTHOR),
    ("/rookery.v1.ArbiterService/WatchGames", READ),
    ("/rookery.v1.ArbiterService/WatchTournament", READ),
    ("/rookery.v1.BrowseService/GetBoard", READ),
    ("/rookery.v1.BrowseService/GetCareer", READ),
    ("/rookery.v1.BrowseService/GetImportedPgn", READ),
    ("/rookery.v1.BrowseService/GetRatingList", READ),
    ("/rookery.v1.BrowseService/GetPace", READ),
    ("/rookery.v1.BrowseService/GetQueue", READ),
    ("/rookery.v1.BrowseService/SearchGames", READ),
    ("/rookery.v1.LiveService/ListLiveJobs", READ),
    ("/rookery.v1.LiveService/WatchLiveGames", READ),
    ("/rookery.v1.PlayService/ListPeople", READ),
    ("/rookery.v1.PlayService/MakeMove", READ),
    ("/rookery.v1.PlayService/StartPlay", AUTHOR),
    ("/rookery.v1.PlayService/WatchPlay", READ),
    ("/rookery.v1.RatingService/DeleteRatingList", ORGANISE),
    ("/rookery.v1.RatingService/EditEntries", ORGANISE),
    ("/rookery.v1.RatingService/ImportGames", ORGANISE),
    ("/rookery.v1.RatingService/ListEntryEdits", READ),
    ("/rookery.v1.RatingService/ListRatingLists", READ),
    ("/rookery.v1.RatingService/SaveRatingList", ORGANISE),
    ("/rookery.v1.RegistryService/EnterEngine", AUTHOR),
    ("/rookery.v1.RegistryService/GetEngine", READ),
    ("/rookery.v1.RegistryService/ListEngines", READ),
    ("/rookery.v1.RegistryService/RetireEngine", AUTHOR),
    ("/rookery.v1.RegistryService/SubmitEngine", AUTHOR),
    ("/rookery.v1.TestService/GetTest", READ),
    ("/rookery.v1.TestService/ListNetworks", AUTHOR),
    ("/rookery.v1.TestService/ListTests", READ),
    ("/rookery.v1.TestService/NameNetwork", AUTHOR),
    ("/rookery.v1.TestService/RemoveNetwork", AUTHOR),
    ("/rookery.v1.TestService/SubmitTest", AUTHOR),
    ("/rookery.v1.WorkerService/DownloadFile", WORK),
    ("/rookery.v1.WorkerService/Work", WORK),
];

const ROUTES: &[(&str, &str)] = &[
    ("/healthz", OPEN),
    ("/metrics", READ),
    ("/readyz", OPEN),
    ("/", READ),
    ("/tournaments/{id}", READ),
    ("/tournaments/{id}/games", READ),
    ("/tournaments/{id}/games/{number}", READ),
    ("/tournaments/{id}/live", READ),
    ("/tournaments/{id}/live/events", READ),
    ("/tests", READ),
    ("/tests/{id}", READ),
    ("/engines", READ),
    ("/engines/{name}", READ),
    ("/configurations", READ),
    ("/configurations/{signature}", READ),
    ("/configurations/{signature}/board.svg", READ),
    ("/editor", READ),
    ("/workers", READ),
    ("/play", READ),
    ("/play/{id}", READ),
    ("/play/{id}/events", READ),
    ("/assets/{file}", OPEN),
    ("/sign-in", OPEN),
    ("/links/{secret}", OPEN),
    ("/join", OPEN),
    ("/account", PEOPLE),
    ("/bots", AUTHOR),
    ("/tournaments/{id}/enter", AUTHOR),
    ("/tournaments/{id}/manage", AUTHOR),
    ("/api/v1/tournaments/{id}/entry", AUTHOR),
    ("/bots/{engine}", READ),
    ("/api/v1/me", READ),
    ("/api/v1/overview", READ),
    ("/api/v1/tournaments/{id}/settings", READ),
    ("/api/v1/tournaments/{id}/results.csv", READ),
    ("/api/v1/bots", READ),
    ("/api/v1/bots/{engine}", READ),
    ("/api/v1/starters/{language}", READ),
    ("/manage", ORGANISE),
    ("/manage/contest", ORGANISE),
    ("/manage/git", ORGANISE),
    ("/manage/ratings", ORGANISE),
    ("/lists", READ),
    ("/lists/{name}", READ),
    ("/families/{name}", READ),
    ("/api/v1/lists", READ),
    ("/api/v1/lists/{name}", READ),
    ("/api/v1/lists/{name}/export/{format}", READ),
    ("/api/v1/entries", READ),
    ("/api/v1/tournaments/{id}/live.pgn", READ),
    ("/api/v1/tournaments/{id}/games/{number}/pgn", READ),
    ("/manage/people", ORGANISE),
    ("/manage/people/{name}", ORGANISE),
    ("/manage/audit", ORGANISE),
    ("/api/v1/accounts", ORGANISE),
    ("/api/v1/accounts/{name}", ORGANISE),
    ("/api/v1/audit", ORGANISE),
    ("/api/v1/repositories", ORGANISE),
    ("/manage/workers", ADMIN),
    ("/api/v1/openapi.json", READ),
    ("/api/v1/tournaments", READ),
    ("/api/v1/tournaments/{id}", READ),
    ("/api/v1/tournaments/{id}/games", READ),
    ("/api/v1/tournaments/{id}/export/{format}", READ),
    ("/api/v1/tests", READ),
    ("/api/v1/tests/{id}", READ),
    ("/api/v1/ratings", READ),
    ("/api/v1/ratings/{engine}/history", READ),
    ("/api/v1/configurations", READ),
    ("/api/v1/workers", READ),
];

/// The dashboard's writes, each with a body that gets as far as the check of the caller's role.
const POSTS: &[(&str, &str, &str)] = &[
    ("/editor/check", r#"{"file": ""}"#, READ),
    ("/api/v1/sign-in", "{}", OPEN),
    ("/api/v1/use-link", "{}", OPEN),
    ("/api/v1/join", "{}", OPEN),
    ("/api/v1/sign-out", "{}", PEOPLE),
    ("/api/v1/me", "{}", PEOPLE),
    ("/api/v1/me/tokens", "{}", PEOPLE),
    ("/api/v1/me/tokens/revoke", "{}", PEOPLE),
    ("/api/v1/me/team", "{}", AUTHOR),
    ("/api/v1/me/team/leave", "{}", AUTHOR),
    ("/api/v1/tournaments", "{}", AUTHOR),
    ("/api/v1/tournament-files", FILE, AUTHOR),
    ("/api/v1/tournaments/{id}/settings", "{}", AUTHOR),
    ("/api/v1/tournaments/{id}/delete", "{}", AUTHOR),
    ("/api/v1/challenges", "{}", AUTHOR),
    ("/api/v1/bots", FILE, AUTHOR),
    ("/api/v1/bots/{engine}/enter", "{}", AUTHOR),
    ("/api/v1/bots/{engine}/retire", "{}", AUTHOR),
    ("/api/v1/invitations", "{}", ORGANISE),
    ("/api/v1/accounts/{name}", "{}", ORGANISE),
    ("/api/v1/accounts/{name}/link", "{}", ORGANISE),
    ("/api/v1/tests", "{}", ORGANISE),
    ("/api/v1/tunes", "{}", ORGANISE),
    ("/api/v1/imports", FILE, ORGANISE),
    ("/api/v1/lists", "{}", ORGANISE),
    ("/api/v1/delete-list", "{}", ORGANISE),
    ("/api/v1/entries", "{}", ORGANISE),
    ("/api/v1/tournaments/{id}/rulings", "{}", ORGANISE),
    ("/api/v1/accounts/{name}/revoke", "{}", ADMIN),
    ("/api/v1/tokens", "{}", ADMIN),
    ("/api/v1/repositories", "{}", ADMIN),
    ("/api/v1/repositories/remove", "{}", ADMIN),
    ("/api/v1/workers/bar", "{}", ADMIN),
    ("/api/v1/workers/unbar", "{}", ADMIN),
    (
        "/editor/survey",
        r#"{"file": "rules = 'otherchess'\nboard = '''\nk . . .\n. . . .\n. . . .\n. . R K'''"}"#,
        AUTHOR,
    ),
    ("/play", r#"{"board": "chess", "sides": [{"person": "Ada"}, {"bot": "random"}]}"#, AUTHOR),
];

#[derive(Debug, PartialEq)]
enum Outcome {
    LetIn,
    Unknown,
    Forbidden,
}

fn paths(rows: &[(&str, &str)]) -> BTreeSet<String> {
    rows.iter().map(|(path, _)| (*path).to_owned()).collect()
}

#[test]
fn every_rpc_and_route_has_a_row() {
    let mut served = BTreeSet::new();
    for descriptor in [
        rookery_proto::DESCRIPTOR,
        tonic_health::pb::FILE_DESCRIPTOR_SET,
        tonic_reflection::pb::v1::FILE_DESCRIPTOR_SET,
        tonic_reflection::pb::v1alpha::FILE_DESCRIPTOR_SET,
    ] {
        for file in FileDescriptorSet::decode(descriptor).unwrap().file {
            for service in &file.service {
                let stem = format!("/{}.{}/", file.package(), service.name());
                served.extend(service.method.iter().map(|method| stem.clone() + method.name()));
            }
        }
    }
    assert_eq!(served, paths(RPCS));
    assert_eq!(
        rookery_arbiter::http_routes()
            .chain(rookery_web::paths())
            .map(String::from)
            .collect::<BTreeSet<_>>(),
        paths(ROUTES)
            .into_iter()
            .chain(POSTS.iter().map(|(path, ..)| (*path).to_owned()))
            .collect()
    );
}

/// Sends one empty message, which any kind of call can read and none acts on.
async fn call(channel: &Channel, path: &str, token: Option<&str>) -> Outcome {
    let mut request = Request::new(tokio_stream::once(()));
    if let Some(token) = token {
        request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
    }
    let mut grpc = Grpc::new(channel.clone());
    grpc.ready().await.unwrap();
    let first = async {
        let answers =
            grpc.streaming(request, path.parse().unwrap(), ProstCodec::<(), ()>::default());
        answers.await?.into_inner().message().await
    };
    match first.await.map_err(|status| (status.code(), status)) {
        Ok(_) | Err((Code::InvalidArgument | Code::NotFound, _)) => Outcome::LetIn,
        Err((Code::Unauthenticated, _)) if path.ends_with("/SignIn") => Outcome::LetIn,
        Err((Code::ResourceExhausted, _)) if path.ends_with("/SignIn") => Outcome::LetIn,
        Err((Code::Unauthenticated, _)) => Outcome::Unknown,
        Err((Code::PermissionDenied, _)) => Outcome::Forbidden,
        Err((_, status)) => panic!("{path}: {status}"),
    }
}

#[tokio::test]
async fn each_role_reaches_just_what_its_rows_say_on_a_public_and_on_a_private_arbiter() {
    for private in [false, true] {
        let arena = Arena::without_redis(if private { "--private" } else { "" });
        let channel = arena.channel();
        let mut callers = vec![("no token", None), ("a bad token", Some("guess".to_owned()))];
        callers
            .extend(ROLES.map(|role| (role, Some(issue(&arena, role, &format!("some-{role}"))))));
        callers.push(("a revoked token", Some(issue(&arena, "admin", "gone"))));
        super::run_as(&arena, "admin", "token revoke gone").ok();

        for (caller, token) in &callers {
            let expected = |row: &str| {
                let lists = |word| row.split(' ').any(|listed| listed == word);
                if lists(*caller) || lists("anyone") || lists("public") && !private {
                    Outcome::LetIn
                } else if ROLES.contains(caller) {
                    Outcome::Forbidden
                } else {
                    Outcome::Unknown
                }
            };
            for (path, row) in RPCS {
                let outcome = call(&channel, path, token.as_deref()).await;
                assert_eq!(outcome, expected(row), "{path}, {caller}, private: {private}");
            }
            let gets = ROUTES.iter().map(|(path, row)| (path, "", row));
            for (path, body, row) in
                gets.chain(POSTS.iter().map(|(path, body, row)| (path, *body, row)))
            {
                let outcome = match http_status_of(
                    &arena,
                    &path.replace(['{', '}'], ""),
                    body,
                    token.as_deref(),
                ) {
                    200 | 400 | 404 | 405 => Outcome::LetIn,
                    // These are a wrong password, and too many of them.
                    401 | 429 if path.ends_with("/sign-in") && !body.is_empty() => Outcome::LetIn,
                    401 => Outcome::Unknown,
                    403 => Outcome::Forbidden,
                    status => panic!("{path}: {status}"),
                };
                assert_eq!(outcome, expected(row), "{path}, {caller}, private: {private}");
            }
        }
        assert_eq!(http_status(&arena, "/unlisted", None), if private { 401 } else { 404 });
    }
}
