//! An author's bots: uploading one, and each version's admission, logs and ladders.

use axum::extract::Path;
use maud::{Markup, html};
use rookery_proto::time;
use rookery_proto::v1::{self, Admission, EngineVersion, EntryState, LadderEntry};
use rookery_tournament::{CheckReport, CheckVerdict};

use super::PageResult;
use crate::backend::{AUTHORS, Backend};
use crate::widgets::forms::{Field, Form, Then, checkbox, hidden, select};
use crate::widgets::{Page, badge, count, elo, elo_error, escaped, table, when};

const MAX_VERSIONS: u32 = 200;

pub async fn list(backend: Backend) -> PageResult {
    backend.account_as(AUTHORS).await?;
    let versions = backend.own_versions(MAX_VERSIONS).await?;
    let mut contests = backend
        .arena()
        .get_overview(v1::GetOverviewRequest::default())
        .await?
        .into_inner()
        .under_way;
    contests.retain(|tournament| tournament.closes.is_some());
    let rows = html! { @for version in &versions { tr {
        th.wide scope="row" { (link(version)) }
        td { (badge(version.admission().word())) }
        td.quiet.prose { (when(&time(version.submitted_at_ms))) }
    } } };
    let body = html! {
        h1 { "My bots" }
        @for contest in &contests { section.banner {
            p.long { strong { (contest.name) } " has its deadline on " (when(contest.closes())) "." }
            a.button.primary href={ "/tournaments/" (contest.id) "/enter" } { "My entry" }
        } }
        .columns {
            section { h2 { "Upload a bot " small { "without entering it anywhere" } } (upload_form(&backend, None, versions.first())) }
            section #versions data-refresh {
                h2 { "Versions" }
                @if versions.is_empty() { p.empty { "You have uploaded nothing yet." } } @else { (table(&["Version", "Admission", "Uploaded"], rows)) }
            }
        }
    };
    Ok(Page::new("My bots", body).under("My bots"))
}

pub fn link(version: &EngineVersion) -> Markup {
    html! { a.name href={ "/bots/" (escaped(&version.label())) } { (version.label()) } }
}

/// `ladder` is the id of the ladder or the contest that the bot is to enter.
pub fn upload_form(
    backend: &Backend,
    ladder: Option<&str>,
    newest: Option<&EngineVersion>,
) -> Markup {
    let fields = html! {
        @if let Some(id) = ladder { (hidden("enter", id)) }
        (Field::new("The bot’s name", "name", "text").required().value_if(newest.map(|it| &it.name)).hint("Up to 32 of a-z, 0-9, - _ and . The same name makes a new version."))
        (Field::new("File", "file", "file").required().hint("One script, program or file of C, C++, Rust or Java; or a zip with a bot.toml."))
        (checkbox("Send the bot its legal moves with each “go”", "legal_moves", true))
    };
    html! {
        (Form::new("upload", "/bots", "Upload", fields).then(Then::Open("/bots/{engine}")))
        p.row { span.quiet { "Starter bots:" } @for starter in backend.starters() { a.chip href={ "/api/v1/starters/" (starter.name) } download { (starter.language) } } }
    }
}

pub async fn one(backend: Backend, Path(engine): Path<String>) -> PageResult {
    let version = backend.version(engine).await?;
    let label = version.label();
    let may_play = version.may_manage && version.admission() != Admission::Rejected;
    let opponents = if may_play { backend.admitted_bots().await? } else { Vec::new() };
    let body = html! {
        div #version data-refresh[version.admission() != Admission::Rejected] {
            h1 { (label) " " (badge(version.admission().word())) " " small { "by " (version.owner) ", " (when(&time(version.submitted_at_ms))) } }
            (admission(&version))
            @if !version.ladders.is_empty() { section #ladders { h2 { "Ladders and contests" } (ladders(&version)) } }
            @if let Some(chart) = super::engines::history(&version.history) { section { h2 { "Rating history" } (chart) } }
            @if let Some(report) = version.check.clone() { section #check { h2 { "The check" } (check(&report.into())) } }
        }
        @if may_play { .columns {
            section { h2 { "Challenge a bot " small { "unrated" } } (challenge_form(&version, &[opponents, backend.bots().iter().map(|&it| it.into()).collect()].concat())) }
            section { h2 { "Play against it" } p { a.button href={ "/play?bot=" (escaped(&label)) } { "Start a game" } } }
        } }
    };
    Ok(Page::new(&label, body).under("My bots"))
}

fn admission(version: &EngineVersion) -> Markup {
    html! { section #admission {
        @match (version.admission(), &version.rejection) {
            (_, Some(rejection)) => {
                p.note.bad { "Rejected: " (rejection.reason) "." }
                (log("What happened", &rejection.detail))
                (log("The last lines, with > for those sent to the bot", &rejection.exchange.join("\n")))
                (log("The bot’s standard error", &rejection.stderr))
                @if version.may_manage { p { "Fix it, and upload it again. Your last admitted version plays on." } }
            }
            (Admission::Admitted, _) => p.note.good { "Admitted: it has passed the check, and played its first games without a fault." },
            _ => {
                p.note.pending { @if version.check.is_some() { "It is built and checked, and is playing its first games." } @else { "A worker is to build and check it. This page follows along." } }
                @if let Some(waiting) = &version.waiting { p.quiet { "Waiting: " (waiting) "." } }
            }
        }
    } }
}

fn log(title: &str, text: &str) -> Markup {
    html! { @if !text.trim().is_empty() { h3 { (title) } pre tabindex="0" { (text) } } }
}

fn check(report: &CheckReport) -> Markup {
    html! { @for step in &report.steps { .step {
        p.long { (badge(step.verdict.name())) " " strong { (step.name) } " " span.lines { (step.finding) } }
        @if let Some(hint) = &step.hint { p.note { "Hint: " (hint) } }
        @if step.verdict != CheckVerdict::Pass {
            (log("The last lines", &step.exchange.join("\n")))
            (log("Standard error", &step.stderr))
        }
    } } }
}

fn ladders(version: &EngineVersion) -> Markup {
    table(
        &["Name", "", ">Elo", ">95%?", ">Games", ""],
        html! { @for entry in &version.ladders { tr {
            th.wide.short scope="row" { a.name href={ "/tournaments/" (entry.tournament) } { (entry.name) } }
            (entry_cells(version, entry, true))
        } } },
    )
}

/// Returns the cells of a version's state, rating and games on a ladder, and of the button that changes its state.
pub fn entry_cells(version: &EngineVersion, entry: &LadderEntry, is_open: bool) -> Markup {
    let (label, ladder) = (escaped(&version.label()), [("tournament", &*entry.tournament)]);
    let word = match (version.admission(), entry.state()) {
        (Admission::Admitted, EntryState::Entered) => "active",
        (Admission::Admitted, EntryState::Retired) => "inactive",
        (Admission::Admitted, EntryState::Refused) => "refused",
        (admission, _) => admission.word(),
    };
    html! {
        td { span title=[&entry.refusal] { (badge(word)) } }
        td.number { strong { (elo(entry.elo)) } }
        td.number.quiet.optional { (elo_error(entry.elo_error)) }
        td.number { @if entry.games > 0 { a href={ "/tournaments/" (entry.tournament) "/games?engine=" (label) } { (count(entry.games)) } } }
        td { @if is_open && version.may_manage && version.admission() == Admission::Admitted {
            @if entry.state() == EntryState::Entered { (Form::button(format!("/bots/{label}/retire"), "Withdraw", &ladder)) }
            @else { (Form::button(format!("/bots/{label}/enter"), "Make active", &ladder)) }
        } }
    }
}

fn challenge_form(version: &EngineVersion, opponents: &[String]) -> Markup {
    let ladders = version.ladders.iter().map(|entry| (&*entry.tournament, &*entry.name));
    let fields = html! {
        (hidden("engine", &version.label()))
        (Field::new("Opponent", "opponent", "text").required().suggesting(opponents).hint("A bot’s name, or NAME@VERSION."))
        (select("Board and clock", "like", ladders.chain([("", "Chess at 10+0.1")]), version.ladders.first().map_or("", |it| &it.tournament)))
    };
    html! { (Form::new("challenge", "/challenges", "Challenge", fields).then(Then::Open("/tournaments/{id}"))) }
}
