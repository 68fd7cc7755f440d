//! Every address of the dashboard and the JSON API.

use std::sync::Arc;

use axum::routing::{MethodRouter, get, post};

use crate::api::{self, bots, calls, sessions, uploads};
use crate::pages::{
    account, configurations, editor, engines, entry, games, home, live, manage, own_bots, play,
    sign_in, testing, tournament, workers,
};
use crate::{assets, backend::SharedState};

/// A path, the query keys that it accepts, and its handler.
type Route = (&'static str, &'static [&'static str], MethodRouter<Arc<SharedState>>);

pub fn routes() -> Vec<Route> {
    const GAMES: &[&str] = &["engine", "configuration", "termination", "after"];
    const API_GAMES: &[&str] = &["engine", "configuration", "termination", "limit", "after"];
    const BOTS: &[&str] = &["own", "limit", "after", "name", "file_name", "enter", "legal_moves"];
    const API_RATINGS: &[&str] = &["signature", "tournament", "limit", "after"];
    vec![
        ("/", &["after"], get(home::page)),
        ("/sign-in", &["next"], get(sign_in::page)),
        ("/links/{secret}", &["next"], get(sign_in::link)),
        ("/join", &["code"], get(sign_in::join)),
        ("/account", &[], get(account::page)),
        ("/bots", &[], get(own_bots::list)),
        ("/bots/{engine}", &[], get(own_bots::one)),
        ("/manage", &[], get(manage::create::tournament)),
        ("/manage/contest", &[], get(manage::create::contest)),
        ("/manage/git", &[], get(manage::git::page)),
        ("/manage/people", &["after"], get(manage::people::list)),
        ("/manage/people/{name}", &[], get(manage::people::one)),
        ("/manage/workers", &[], get(manage::workers::page)),
        ("/manage/audit", &["after"], get(manage::audit::page)),
        ("/tournaments/{id}/enter", &[], get(entry::page)),
        ("/tournaments/{id}/manage", &[], get(manage::tournament::page)),
        ("/tournaments/{id}", &["after"], get(tournament::page)),
        ("/tournaments/{id}/games", GAMES, get(games::list)),
        ("/tournaments/{id}/games/{number}", &[], get(games::one)),
        ("/tournaments/{id}/live", &["job"], get(live::page)),
        ("/tournaments/{id}/live/events", &["job"], get(live::events)),
        ("/tests", &["after"], get(testing::list)),
        ("/tests/{id}", &[], get(testing::one)),
        ("/engines", &["after"], get(engines::list)),
        ("/engines/{name}", &[], get(engines::one)),
        ("/configurations", &["by", "after"], get(configurations::gallery)),
        ("/configurations/{signature}", &["after"], get(configurations::one)),
        ("/configurations/{signature}/board.svg", &[], get(configurations::picture)),
        ("/editor", &["from"], get(editor::page)),
        ("/editor/check", &[], post(editor::check)),
        ("/editor/survey", &[], post(editor::survey)),
        ("/workers", &["after"], get(workers::page)),
        ("/play", &["board", "bot"], get(play::lobby).post(play::start)),
        ("/play/{id}", &["secret"], get(play::page).post(play::act)),
        ("/play/{id}/events", &["secret"], get(play::events)),
        ("/assets/{file}", &[], get(assets::file)),
        ("/api/v1/openapi.json", &[], get(api::openapi)),
        (
            "/api/v1/tournaments",
            &["limit", "after"],
            get(api::tournaments).post(uploads::create_tournament),
        ),
        ("/api/v1/tournaments/{id}", &[], get(api::tournament)),
        ("/api/v1/tournaments/{id}/games", API_GAMES, get(api::games)),
        ("/api/v1/tournaments/{id}/export/{format}", &[], get(api::export)),
        ("/api/v1/tests", &["limit", "after"], get(api::tests).post(calls::start_test)),
        ("/api/v1/tests/{id}", &[], get(api::test)),
        ("/api/v1/ratings", API_RATINGS, get(api::ratings)),
        ("/api/v1/ratings/{engine}/history", &["limit", "after"], get(api::history)),
        ("/api/v1/configurations", API_RATINGS, get(api::configurations)),
        ("/api/v1/workers", &["limit", "after"], get(api::workers)),
        ("/api/v1/me", &[], get(calls::get_me).post(calls::update_me)),
        ("/api/v1/me/tokens", &[], post(calls::create_own_token)),
        ("/api/v1/me/tokens/revoke", &[], post(calls::revoke_own_token)),
        ("/api/v1/me/team", &[], post(calls::join_team)),
        ("/api/v1/me/team/leave", &[], post(calls::leave_team)),
        ("/api/v1/invitations", &[], post(calls::invite)),
        ("/api/v1/accounts", &["limit", "after"], get(calls::list_accounts)),
        ("/api/v1/accounts/{name}", &[], get(calls::get_account).post(calls::update_account)),
        ("/api/v1/accounts/{name}/link", &[], post(calls::create_link)),
        ("/api/v1/accounts/{name}/revoke", &[], post(calls::revoke_token)),
        ("/api/v1/tokens", &[], post(calls::create_token)),
        ("/api/v1/audit", &["limit", "after"], get(calls::list_audit)),
        ("/api/v1/overview", &["after"], get(calls::get_overview)),
        (
            "/api/v1/tournaments/{id}/settings",
            &[],
            get(calls::get_settings).post(calls::edit_tournament),
        ),
        ("/api/v1/tournaments/{id}/delete", &[], post(calls::delete_tournament)),
        ("/api/v1/tournaments/{id}/entry", &[], get(calls::get_entry)),
        ("/api/v1/challenges", &[], post(calls::challenge)),
        ("/api/v1/repositories", &[], get(calls::list_repositories).post(calls::set_repository)),
        ("/api/v1/repositories/remove", &[], post(calls::remove_repository)),
        ("/api/v1/tunes", &[], post(calls::start_tune)),
        ("/api/v1/workers/bar", &[], post(calls::bar_worker)),
        ("/api/v1/workers/unbar", &[], post(calls::unbar_worker)),
        ("/api/v1/sign-in", &[], post(sessions::sign_in)),
        ("/api/v1/sign-out", &[], post(sessions::sign_out)),
        ("/api/v1/use-link", &[], post(sessions::use_link)),
        ("/api/v1/join", &[], post(sessions::join)),
        ("/api/v1/tournament-files", &["file_name", "id"], post(uploads::upload_tournament)),
        ("/api/v1/tournaments/{id}/results.csv", &[], get(api::results)),
        ("/api/v1/bots", BOTS, get(bots::bots).post(uploads::upload_bot)),
        ("/api/v1/bots/{engine}", &[], get(bots::bot)),
        ("/api/v1/bots/{engine}/enter", &[], post(bots::enter)),
        ("/api/v1/bots/{engine}/retire", &[], post(bots::retire)),
        ("/api/v1/starters/{language}", &[], get(bots::starter)),
    ]
}
