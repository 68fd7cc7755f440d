//! `rookery test`: from a change in Git to a verdict.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rookery_client::Client;
use rookery_files::{EngineProject, LoadedTournament, NetworkFile, Revision, StageRequest};
use rookery_proto::v1::{self, State, TestStatus, TournamentStatus};
use rookery_tournament::TimeControl;
use rookery_web::test_wording::{bounds, time_control};
use tokio_util::sync::CancellationToken;

use super::engines::{BASE, DEV, LocalWorkerArguments, engine_of, open_project};
use super::place::{Place, PlaceArguments};
use super::{network, report};
use crate::progress::Progress;
use crate::runtime::stop_token;
use crate::{Output, Result, bad_input, failed, output_files, parsers};

const DEFAULT_PRESETS: [&str; 2] = ["stc", "ltc"];
/// The arbiter takes texts of up to 500 bytes, and tournaments' names of fewer.
const MAX_TEXT_BYTES: usize = 400;
const MAX_NAME_BYTES: usize = 80;
const MAX_LISTED_FILES: usize = 5;

/// Test a change to the engine in this Git repository: exits with 0 if it passes, 3 if it fails, and 4 if undecided
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rookery test\n  rookery test my-branch --preset regression\n  \
    rookery test --arbiter https://arena.example --detach"
)]
pub struct Arguments {
    /// The branch, tag or commit to test [default: the working tree, with its uncommitted changes]
    #[arg(value_name = "REV")]
    revision: Option<String>,
    /// The revision to compare it with [default: where it left the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// A stage: stc, ltc, smp, regression, or one of rookery.toml's; may be repeated [default: stc, then ltc]
    #[arg(long = "preset", value_name = "NAME")]
    presets: Vec<String>,
    /// Play one stage at this time control, such as 10+0.1 or nodes=25000
    #[arg(long, value_name = "TC")]
    time_control: Option<TimeControl>,
    /// The SPRT's hypotheses, in normalised Elo [default: 0,5]
    #[arg(long, value_name = "ELO0,ELO1", allow_hyphen_values = true, value_parser = parsers::bounds)]
    bounds: Option<[f64; 2]>,
    /// End a stage as undecided after this many games
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..))]
    max_games: Option<u32>,
    /// Write a summary for a pull request to this file
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Start another test, even if the same one has been started or finished
    #[arg(long)]
    fresh: bool,
    /// With --arbiter: start the test, and do not wait for it
    #[arg(long, conflicts_with = "markdown")]
    detach: bool,
    /// With --arbiter: tests with a higher priority are played first
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    priority: i32,
    #[command(flatten)]
    place: PlaceArguments,
    #[command(flatten)]
    sides: SideArguments,
    #[command(flatten)]
    worker: LocalWorkerArguments,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options and networks")]
struct SideArguments {
    /// Set an option of both engines; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = parsers::option)]
    option: Vec<(String, String)>,
    /// Set an option of the changed engine only
    #[arg(long, value_name = "NAME=VALUE", value_parser = parsers::option)]
    dev_option: Vec<(String, String)>,
    /// Set an option of the base only
    #[arg(long, value_name = "NAME=VALUE", value_parser = parsers::option)]
    base_option: Vec<(String, String)>,
    /// Build both engines with this network: a file, or a name from `rookery network list`
    #[arg(long, value_name = "NETWORK")]
    network: Option<String>,
    /// The network of the changed engine only
    #[arg(long, value_name = "NETWORK")]
    dev_network: Option<String>,
    /// The network of the base only
    #[arg(long, value_name = "NETWORK")]
    base_network: Option<String>,
}

pub async fn run(arguments: Arguments, out: Output) -> Result<()> {
    if arguments.detach && arguments.place.cluster().is_none() {
        return Err(bad_input(
            "--detach needs --arbiter, since a test on this machine ends with the command",
        ));
    }
    arguments.markdown.iter().try_for_each(|path| output_files::check(path, None::<&Path>))?;
    // From here on a signal lets the temporary files be removed.
    let (stop, project) = (stop_token()?, open_project()?);
    let mut place = arguments.place.open(project.books.clone()).await?;
    let submitted = stop.run_until_cancelled(arguments.submit(&project, place.client())).await;
    let (test, stages) = submitted.ok_or_else(|| failed("interrupted"))??;
    note!("{}", report::sides(&test));
    if let Some(arbiter) = arguments.place.cluster() {
        note!(
            "Test {} is at {}. It goes on if you stop waiting.",
            test.id,
            page_of(arbiter, &test.id)
        );
    }
    if arguments.detach {
        return out.either(&rookery_web::documents::Test::from(&test), &test.id);
    }
    let test = match &mut place {
        Place::Cluster(client) => follow(client, &test, &stop, true).await?,
        Place::Here(lab) => {
            let client = lab.client().clone();
            lab.work_until(
                arguments.worker.settings(&stages)?,
                follow(&client, &test, &stop, false),
            )
            .await??
        }
    };
    let printed = report::conclude(place.client(), &test, arguments.markdown.as_deref(), out).await;
    place.close().await.and(printed)
}

impl Arguments {
    /// Uploads the source and starts the test, or resumes the same one.
    async fn submit(
        &self,
        project: &EngineProject,
        client: &Client,
    ) -> Result<(TestStatus, Vec<LoadedTournament>)> {
        let (sides, requests) = (&self.sides, self.stage_requests()?);
        let [dev, base] = self.revisions(project).map_err(bad_input)?;
        let network = async |own: &Option<String>| match own.as_ref().or(sides.network.as_ref()) {
            Some(typed) => network::find(client, typed).await.map(Some),
            None => Ok(None),
        };
        let (dev_network, base_network) =
            (network(&sides.dev_network).await?, network(&sides.base_network).await?);
        let options = |own: &[(String, String)]| [&sides.option[..], own].concat();
        let (dev_engine, dev_source) =
            engine_of(project, DEV, &dev, dev_network.as_ref(), &options(&sides.dev_option))?;
        let (base_engine, base_source) =
            engine_of(project, BASE, &base, base_network.as_ref(), &options(&sides.base_option))?;
        if self.revision.is_none() {
            note_files_left_out(project, &dev_source.bundle)?;
        }
        if self.base.is_none()
            && (dev_engine.files(), &dev_source.bundle.build, &dev_engine.settings)
                == (base_engine.files(), &base_source.bundle.build, &base_engine.settings)
        {
            return Err(bad_input!(
                "there is nothing to test: {} is the same as {}; change something, or name an older revision, as in --base HEAD~1",
                self.revision.as_deref().unwrap_or("the working tree"),
                base.name
            ));
        }

        let (mut stages, mut messages) = (Vec::new(), Vec::new());
        for (name, request) in requests {
            let title = format!("{}/{name}", one_line(&dev.name, MAX_NAME_BYTES));
            let mut stage = project
                .stage(&request, title, [dev_engine.clone(), base_engine.clone()])
                .map_err(bad_input)?;
            stage.tournament.priority = self.priority;
            stage.warnings.iter().for_each(crate::warn);
            messages.push(v1::TestStage {
                name,
                tournament: Some((&stage.tournament).into()),
                ..Default::default()
            });
            stages.push(stage);
        }
        for stage in &stages {
            let paths = [&stage.sources, &dev_source.paths, &base_source.paths];
            client
                .upload(
                    &stage.tournament,
                    &HashMap::from_iter(paths.into_iter().flat_map(Clone::clone)),
                )
                .await?;
        }
        let change = v1::Change {
            dev: Some(describe(&dev, dev_network)),
            base: Some(describe(&base, base_network)),
            diff_url: project
                .repository
                .diff_url(&base, &dev)
                .filter(|url| url.len() <= MAX_TEXT_BYTES)
                .unwrap_or_default(),
        };
        let request =
            v1::SubmitTestRequest { change: Some(change), stages: messages, fresh: self.fresh };
        Ok((client.submit_test(request).await?, stages))
    }

    fn revisions(&self, project: &EngineProject) -> Result<[Revision; 2], rookery_files::GitError> {
        let repository = &project.repository;
        let dev = self
            .revision
            .as_ref()
            .map_or_else(|| repository.working_tree(), |name| repository.revision(name))?;
        let base = self.base.as_ref().map_or_else(
            || repository.fork_point(&dev, project.base()),
            |name| repository.revision(name),
        )?;
        Ok([dev, base])
    }

    /// Returns each stage's name and settings.
    fn stage_requests(&self) -> Result<Vec<(String, StageRequest)>> {
        let Self { time_control, bounds, max_games, .. } = self;
        let request = |preset: &str| StageRequest {
            preset: preset.to_owned(),
            time_control: time_control.clone(),
            bounds: *bounds,
            max_games: *max_games,
        };
        let named = |preset: &str| (preset.to_owned(), request(preset));
        match (&self.presets[..], time_control) {
            ([], None) => Ok(DEFAULT_PRESETS.map(named).into()),
            ([], Some(time_control)) => {
                Ok(vec![(time_control.to_string().replace('/', " in "), request("default"))])
            }
            ([_, _, ..], Some(_)) => {
                Err(bad_input("--time-control makes one stage, so give at most one --preset"))
            }
            (presets, _) => Ok(presets.iter().map(|preset| named(preset)).collect()),
        }
    }
}

/// Waits for a test to end. If a signal comes first, a test on this machine is paused.
async fn follow(
    client: &Client,
    test: &TestStatus,
    stop: &CancellationToken,
    is_on_a_cluster: bool,
) -> Result<TestStatus> {
    if test.state() == State::Finished {
        note!("This test has been played. --fresh starts another.");
    }
    let mut current: Option<(String, Progress)> = None;
    let watch = |test: &TestStatus, status: &TournamentStatus| {
        if current.as_ref().is_none_or(|(id, _)| *id != status.id) {
            current = None;
            for (stage, _) in test.started_stages().filter(|(_, it)| it.id == status.id) {
                let start = match status.games {
                    0 => "Building both engines if need be, and running their benches.".to_owned(),
                    games => format!("Going on after {games} games."),
                };
                note!(
                    "Stage {}: {}, bounds {}. {start}",
                    stage.name,
                    time_control(stage),
                    bounds(stage)
                );
            }
        }
        let (_, progress) =
            current.get_or_insert_with(|| (status.id.clone(), Progress::new(status)));
        // This machine's worker is on its way, so "no worker is connected" is not shown.
        progress.show(&TournamentStatus {
            waiting: status.waiting.clone().filter(|_| is_on_a_cluster),
            ..status.clone()
        });
    };
    match stop.run_until_cancelled(client.wait_for_test(&test.id, watch)).await {
        Some(ended) => Ok(ended?),
        None if is_on_a_cluster => {
            Err(failed("interrupted; the test goes on, and the same command waits for it again"))
        }
        None => {
            if let Some((_, last)) = client.test(&test.id).await?.started_stages().next_back() {
                client.pause_or_cancel(&last.id, State::Paused).await?;
            }
            Ok(client.test(&test.id).await?)
        }
    }
}

fn note_files_left_out(project: &EngineProject, bundle: &rookery_tournament::Bundle) -> Result<()> {
    let mut left_out = project.repository.files_left_out().map_err(bad_input)?;
    left_out.retain(|path| bundle.files.iter().all(|file| Path::new(&file.path) != path));
    let mut listed = Vec::from_iter(
        left_out.iter().take(MAX_LISTED_FILES).map(|path| path.display().to_string()),
    );
    listed.extend(
        (left_out.len() > MAX_LISTED_FILES)
            .then(|| format!("and {} more", left_out.len() - MAX_LISTED_FILES)),
    );
    if !listed.is_empty() {
        note!(
            "Untracked files that are not code are left out: {}. `git add` any that the engine needs.",
            listed.join(", ")
        );
    }
    Ok(())
}

fn describe(revision: &Revision, network: Option<NetworkFile>) -> v1::Revision {
    v1::Revision {
        commit: revision.commit.clone(),
        name: one_line(&revision.name, MAX_TEXT_BYTES),
        author: one_line(&revision.author, MAX_TEXT_BYTES),
        subject: one_line(&revision.subject, MAX_TEXT_BYTES),
        has_uncommitted_changes: revision.has_uncommitted_changes,
        network: network.map(|it| one_line(&it.name, MAX_TEXT_BYTES)).unwrap_or_default(),
    }
}

fn one_line(text: &str, max_bytes: usize) -> String {
    text[..text.floor_char_boundary(max_bytes)].replace(char::is_control, " ")
}

fn page_of(arbiters: &str, id: &str) -> String {
    let site =
        rookery_client::split_addresses(arbiters).next().unwrap_or(arbiters).trim_end_matches('/');
    format!("{}{site}/tests/{id}", if site.contains("://") { "" } else { "http://" })
}
