//! The routes of the JSON API that are one gRPC call each, with that call's own request and answer as JSON.

use axum::Json;
use axum::extract::{Path, Query};
use rookery_proto::v1::*;

use super::Parameters;
use crate::backend::Backend;
use crate::documents::Problem;
use crate::error::{ApiResult, JsonBody};

/// A `get` takes its request from the query, and a `post` from the body. `[field]` is the field that the path gives.
macro_rules! calls {
    ($($(#[doc = $about:literal])+ $method:ident $path:literal $([$field:ident: $name:literal])? $(?[$($key:literal),*])?
       => $service:ident.$call:ident($request:ident) -> $answer:ident;)*) => {$(
        calls!(@$method [$($about)+] $path [$($field $name)?] [$($($key)*)?] $service $call $request $answer);
    )*};
    (@get [$($about:literal)+] $path:literal [$($field:ident $name:literal)?] [$($key:literal)*] $service:ident $call:ident $request:ident $answer:ident) => {
        $(#[doc = $about])+
        #[utoipa::path(get, path = $path, params($(($name = String, Path),)? $(($key = Option<String>, Query),)*), responses((status = OK, body = $answer), (status = "4XX", body = Problem)))]
        pub async fn $call(backend: Backend, $(Path($field): Path<String>,)? request: Parameters<$request>) -> ApiResult<Json<$answer>> {
            #[allow(unused_mut, reason = "only some paths give a field")]
            let Query(mut request) = request?;
            $(request.$field = $field;)?
            Ok(Json(backend.$service().$call(request).await?.into_inner()))
        }
    };
    (@post [$($about:literal)+] $path:literal [$($field:ident $name:literal)?] [] $service:ident $call:ident $request:ident $answer:ident) => {
        $(#[doc = $about])+
        #[utoipa::path(post, path = $path, params($(($name = String, Path),)?), request_body = $request, responses((status = OK, body = $answer), (status = "4XX", body = Problem)))]
        pub async fn $call(backend: Backend, $(Path($field): Path<String>,)? request: JsonBody<$request>) -> ApiResult<Json<$answer>> {
            #[allow(unused_mut, reason = "only some paths give a field")]
            let Json(mut request) = request?;
            $(request.$field = $field;)?
            Ok(Json(backend.$service().$call(request).await?.into_inner()))
        }
    };
}

calls! {
    /// The caller's account, team and tokens. `account` is null for a caller who has not signed in.
    get "/api/v1/me" => accounts.get_me(GetMeRequest) -> GetMeResponse;
    /// Changes the caller's display name or password.
    post "/api/v1/me" => accounts.update_me(UpdateMeRequest) -> UpdateMeResponse;
    /// Makes a token with the caller's role.
    post "/api/v1/me/tokens" => accounts.create_own_token(CreateOwnTokenRequest) -> CreateOwnTokenResponse;
    /// Revokes one of the caller's tokens.
    post "/api/v1/me/tokens/revoke" => accounts.revoke_own_token(RevokeOwnTokenRequest) -> RevokeOwnTokenResponse;
    /// Forms or joins a team. The caller's bots become the team's.
    post "/api/v1/me/team" => accounts.join_team(JoinTeamRequest) -> JoinTeamResponse;
    /// Leaves the caller's team.
    post "/api/v1/me/team/leave" => accounts.leave_team(LeaveTeamRequest) -> LeaveTeamResponse;
    /// Makes accounts, each with a link that sets its password. For organisers.
    post "/api/v1/invitations" => accounts.invite(InviteRequest) -> InviteResponse;
    /// Accounts, by name. For organisers.
    get "/api/v1/accounts" ?["limit", "after"] => accounts.list_accounts(ListAccountsRequest) -> ListAccountsResponse;
    /// An account that the caller manages.
    get "/api/v1/accounts/{name}" [name: "name"] => accounts.get_account(GetAccountRequest) -> GetAccountResponse;
    /// Changes an account's display name, role or quotas, or disables it.
    post "/api/v1/accounts/{name}" [name: "name"] => accounts.update_account(UpdateAccountRequest) -> UpdateAccountResponse;
    /// Makes a link that sets an account's password.
    post "/api/v1/accounts/{name}/link" [name: "name"] => accounts.create_link(CreateLinkRequest) -> CreateLinkResponse;
    /// Revokes all of an account's tokens and sessions. For admins.
    post "/api/v1/accounts/{name}/revoke" [name: "name"] => arbiter.revoke_token(RevokeTokenRequest) -> RevokeTokenResponse;
    /// Makes a token with any role, such as a worker's. For admins.
    post "/api/v1/tokens" => arbiter.create_token(CreateTokenRequest) -> CreateTokenResponse;
    /// Who changed what, the newest first. For organisers.
    get "/api/v1/audit" ?["limit", "after"] => accounts.list_audit(ListAuditRequest) -> ListAuditResponse;
    /// The tournaments that are under way, and a page of the others, each with its leader.
    get "/api/v1/overview" ?["after"] => arena.get_overview(GetOverviewRequest) -> GetOverviewResponse;
    /// How a tournament is played, and whose bots are in it.
    get "/api/v1/tournaments/{id}/settings" [id: "id"] => arena.get_settings(GetSettingsRequest) -> GetSettingsResponse;
    /// Pauses, resumes, cancels, extends or otherwise edits a tournament.
    post "/api/v1/tournaments/{id}/settings" [id: "id"] => arena.edit_tournament(EditTournamentRequest) -> EditTournamentResponse;
    /// Removes a tournament with its games, for good.
    post "/api/v1/tournaments/{id}/delete" [id: "id"] => arena.delete_tournament(DeleteTournamentRequest) -> DeleteTournamentResponse;
    /// Has a game played again, overrides its result, or disqualifies an engine. For organisers.
    post "/api/v1/tournaments/{id}/rulings" [id: "id"] => arena.make_ruling(MakeRulingRequest) -> MakeRulingResponse;
    /// The saved rating lists' settings.
    get "/api/v1/lists" => lists.list_rating_lists(ListRatingListsRequest) -> ListRatingListsResponse;
    /// Adds a rating list, or replaces the settings of the list of that name. For organisers.
    post "/api/v1/lists" => lists.save_rating_list(SaveRatingListRequest) -> SaveRatingListResponse;
    /// Removes a rating list and its history. For organisers.
    post "/api/v1/delete-list" => lists.delete_rating_list(DeleteRatingListRequest) -> DeleteRatingListResponse;
    /// What organisers have changed about the entries that are rated.
    get "/api/v1/entries" => lists.list_entry_edits(ListEntryEditsRequest) -> ListEntryEditsResponse;
    /// Renames, joins, groups or excludes entries, or undoes that. For organisers.
    post "/api/v1/entries" => lists.edit_entries(EditEntriesRequest) -> EditEntriesResponse;
    /// Whether the caller can enter a ladder or a contest now.
    get "/api/v1/tournaments/{id}/entry" [id: "id"] => arena.get_entry(GetEntryRequest) -> GetEntryResponse;
    /// Starts a short unrated match between one of the caller's bots and another bot.
    post "/api/v1/challenges" => arena.challenge(ChallengeRequest) -> ChallengeResponse;
    /// The Git repositories that the arbiter may fetch from. For organisers.
    get "/api/v1/repositories" => arena.list_repositories(ListRepositoriesRequest) -> ListRepositoriesResponse;
    /// Lists a repository. For admins.
    post "/api/v1/repositories" => arena.set_repository(SetRepositoryRequest) -> SetRepositoryResponse;
    /// Takes a repository off the list. For admins.
    post "/api/v1/repositories/remove" => arena.remove_repository(RemoveRepositoryRequest) -> RemoveRepositoryResponse;
    /// Starts a test of a revision of a listed repository. For organisers.
    post "/api/v1/tests" => arena.start_test(StartTestRequest) -> StartTestResponse;
    /// Starts a tune of a revision of a listed repository. For organisers.
    post "/api/v1/tunes" => arena.start_tune(StartTuneRequest) -> StartTuneResponse;
    /// Shuts a worker out, and may void its games. For admins.
    post "/api/v1/workers/bar" => arbiter.bar_worker(BarWorkerRequest) -> BarWorkerResponse;
    /// Lets a barred worker back in. For admins.
    post "/api/v1/workers/unbar" => arbiter.unbar_worker(UnbarWorkerRequest) -> UnbarWorkerResponse;
}
