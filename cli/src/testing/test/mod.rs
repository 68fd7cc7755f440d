//! `rookery test`: from a change in Git to a verdict.

mod follow;
mod report;
mod submit;

use std::path::{Path, PathBuf};

use rookery_tournament::TimeControl;

use self::follow::follow;
use super::engines::{LocalWorkerArguments, open_project};
use super::place::{Place, PlaceArguments, page_at};
use crate::runtime::stop_token;
use crate::{Output, Result, bad_input, failed, output_files, parsers};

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
    /// With --arbiter: tests with a higher priority are played first [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    priority: Option<i32>,
    #[command(flatten)]
    pub place: PlaceArguments,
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
            page_at(arbiter, &format!("/tests/{}", test.id))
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
