//! The list of tests of changes, and a test's page.

use axum::extract::Path;
use maud::{Markup, html};
use rookery_proto::v1::{self, State, TestStage, TestStatus};

use super::{After, PageResult};
use crate::backend::Backend;
use crate::test_wording::{self, bounds, outcome, short_commit, time_control};
use crate::widgets::{Page, badge, count, escaped, known, pager, table};

const PAGE: u32 = 50;

pub async fn list(backend: Backend, After(after): After<String>) -> PageResult {
    let first = after.is_some().then(|| "/tests".to_owned());
    let page =
        backend.tests().list_tests(v1::ListTestsRequest { after, limit: PAGE }).await?.into_inner();
    let headings = [
        "Result",
        "Author",
        "Branch",
        "Commit message",
        "Time control",
        "Bounds",
        ">LLR",
        ">Elo",
        ">Games",
    ];
    let body = html! {
        .spread { h1 { "Tests" } a.button href="/manage/git" data-for="organiser" { "Start a test" } }
        section #tests data-refresh {
            @if page.items.is_empty() {
                p.empty { "No test yet. Start one with " code { "rookery test --arbiter URL" } " in an engine's repository." }
            } @else {
                (table(&headings, html! { @for test in &page.items { (row(test)) } }))
            }
            (pager(first, page.next.map(|next| format!("/tests?after={next}"))))
        }
    };
    Ok(Page::new("Tests", body).under("Tests"))
}

fn row(test: &TestStatus) -> Markup {
    let [dev, _] = test.revisions();
    html! { @if let Some((stage, status)) = test.started_stages().next_back() { tr {
        td { (badge(outcome(test))) }
        td { (dev.author) " " span.quiet title="The account that submitted the test" { (test.owner) } }
        th scope="row" { a.name href={ "/tests/" (test.id) } { (dev.name) } }
        td.wraps { (dev.subject) }
        td { (time_control(stage)) }
        td { (bounds(stage)) }
        td.number { (known(status.sprt.as_ref(), |sprt| format!("{:.2}", sprt.llr))) }
        td.number { (known(status.difference.as_ref(), |lead| format!("{:+.1} ±{:.1}", lead.elo, lead.elo_error))) }
        td.number { (count(status.games)) }
    } } }
}

pub async fn one(backend: Backend, Path(id): Path<String>) -> PageResult {
    let test = backend.test(id).await?;
    let [dev, _] = test.revisions();
    let body = html! {
        div #test data-refresh[matches!(test.state(), State::Running | State::Paused)] {
            h1 { (dev.name) " " (badge(outcome(&test))) }
            section {
                p { (test_wording::conclusion(&test)) " " span.quiet { "Submitted by " (test.owner) "." } }
                @if let Some(wrong) = &test.wrong_bench { p.note.bad { (wrong) } }
                (sides(&test))
            }
            @for stage in &test.stages { (stage_section(stage)) }
            @if !test.workers.is_empty() { section #workers { h2 { "Workers" } (workers(&test)) } }
        }
        // Outside the part that is refreshed, so that an open log stays open.
        @if !test.workers.is_empty() { section #logs { h2 { "Build logs" } (logs(&test)) } }
    };
    Ok(Page::new(&dev.name, body).under("Tests"))
}

fn sides(test: &TestStatus) -> Markup {
    let sides =
        ["Dev", "Base"].into_iter().zip(test.revisions()).zip([test.dev_bench, test.base_bench]);
    let rows = html! { @for ((label, revision), bench) in sides { tr {
        th scope="row" { (label) }
        td { (revision.name) }
        td { code title=(revision.commit) { (short_commit(&revision)) } }
        td.wraps { (revision.subject) }
        td { (revision.author) }
        td { (revision.network) }
        td.number { (known(bench, |it| it.nodes.to_string())) }
        td.number { (known(bench.and_then(|it| it.nps), |nps| count(nps as u64))) }
    } } };
    let diff_url = test.change.as_ref().map(|it| &it.diff_url).filter(|url| !url.is_empty());
    html! {
        (table(&["", "Name", "Commit", "Message", "Author", "Network", ">Bench", ">Nodes a second"], rows))
        p.spread {
            @if let Some(speed) = test.speed { span { "Speed: " strong { (test_wording::speed(speed)) } } }
            @if let Some(url) = diff_url { a.button href=(url) { "Diff" } }
        }
    }
}

fn stage_section(stage: &TestStage) -> Markup {
    let settings = html! { @for (label, text) in test_wording::settings(stage) { tr { th scope="row" { (label) } td { (text) } } } };
    html! { section {
        h2 { (stage.name) " " @if stage.verdict() != v1::TestVerdict::Undecided { (badge(stage.verdict().word())) } }
        @if let Some(status) = &stage.status {
            @if let Some(reason) = &status.waiting_reason { p.note { "Waiting: " (reason) "." } }
            @if let Some(error) = &status.error { pre.bad { (error) } }
            @if let Some(block) = test_wording::block(stage) { pre { (block) } }
            p.row {
                a.button href={ "/tournaments/" (status.id) } { "Games and chart" }
                @for standing in &status.standings { @for (reason, games) in &standing.faults {
                    a.chip href={ "/tournaments/" (status.id) "/games?termination=" (escaped(reason)) } { (standing.engine) ": " (reason) " " strong { (count(*games)) } }
                } }
            }
        } @else { p.quiet { "This stage has not started." } }
        (table(&["Setting", "Value"], settings))
    } }
}

fn workers(test: &TestStatus) -> Markup {
    let bench = |worker: &v1::TestWorker, side: usize| {
        known(worker.builds.get(side).and_then(|it| it.runs.first()), |run| run.nodes.to_string())
    };
    let rows = html! { @for worker in &test.workers { tr {
        th scope="row" { (worker.name) }
        @for games in [worker.wins, worker.draws, worker.losses, worker.faults] { td.number { (count(games)) } }
        td.number { (bench(worker, 0)) }
        td.number { (bench(worker, 1)) }
        td { @if let Some(reason) = &worker.left_out { (badge("flagged")) " Left out. " (reason) } }
    } } };
    table(
        &[
            "Worker",
            ">Dev's wins",
            ">Draws",
            ">Losses",
            ">Faults",
            ">Dev's bench",
            ">Base's bench",
            "",
        ],
        rows,
    )
}

fn logs(test: &TestStatus) -> Markup {
    html! { @for worker in &test.workers { @for build in &worker.builds { details {
        summary { (build.engine) " on " (worker.name) }
        @if build.log.is_empty() { p.quiet { "The build printed nothing, or you may not read it. Its owner, organisers and admins may." } }
        @else { pre { (build.log) } }
    } } } }
}
