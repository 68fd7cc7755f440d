//! What `rookery tune` and `rookery datagen` share: from a revision to a tournament that is played or resumed.

use std::path::PathBuf;

use rookery_files::{
    EngineProject, LoadedTournament, Revision, SelfPlay, SelfPlayRequest, StageRequest,
};
use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::{ContentHash, Format, Openings, TimeControl, Tournament};

use super::engines::{LocalWorkerArguments, engine_of};
use super::network;
use super::place::{Place, PlaceArguments, page_at};
use crate::export::Export;
use crate::machine::default_slots;
use crate::prepare::{Location, PreparedTournament};
use crate::progress::Progress;
use crate::runtime::stop_token;
use crate::training_data::DataFolder;
use crate::{Output, Result, bad_input, failed, parsers, status};

#[derive(clap::Args)]
pub struct SelfPlayArguments {
    /// The branch, tag or commit to build [default: the working tree, with its uncommitted changes]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// The preset of rookery.toml to play with [default: the one with this command's name]
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// Such as 10+0.1 or nodes=25000 [default: 8+0.08 for a tune, nodes=5000 for a datagen]
    #[arg(long, value_name = "TC")]
    time_control: Option<TimeControl>,
    /// Set an option of the engine; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = parsers::option)]
    option: Vec<(String, String)>,
    /// Build the engine with this network: a file, or a name from `rookery network list`
    #[arg(long, value_name = "NETWORK")]
    network: Option<String>,
    /// Take the openings from this book, in a random order
    #[arg(long, value_name = "FILE")]
    pub book: Option<PathBuf>,
    /// The same seed gives the same openings [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Say what would be played, and play nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Start again, even if the same command has been started or finished
    #[arg(long)]
    fresh: bool,
    /// With --arbiter: start it, and do not wait for it
    #[arg(long)]
    pub detach: bool,
    /// With --arbiter: a higher priority is played first
    #[arg(long, value_name = "N", allow_negative_numbers = true, default_value_t = 0)]
    priority: i32,
    #[command(flatten)]
    pub place: PlaceArguments,
    #[command(flatten)]
    worker: LocalWorkerArguments,
}

/// What one of the two commands adds to the shared arguments.
pub struct SelfPlayJob {
    /// The command's name.
    pub name: &'static str,
    pub kind: SelfPlay,
    pub openings: Option<Openings>,
    pub bounds: Option<[f64; 2]>,
    pub max_games: Option<u32>,
    pub out: Option<DataFolder>,
}

impl SelfPlayArguments {
    pub fn revision(&self, project: &EngineProject) -> Result<Revision> {
        self.rev
            .as_ref()
            .map_or_else(|| project.working_tree(), |name| project.repository.revision(name))
            .map_err(bad_input)
    }

    pub async fn run(
        self,
        project: &EngineProject,
        mut job: SelfPlayJob,
        out: Output,
    ) -> Result<()> {
        if self.detach && self.place.cluster().is_none() {
            return Err(bad_input!(
                "--detach needs --arbiter, since a {} on this machine ends with the command",
                job.name
            ));
        }
        let (mut place, folder) = (self.place.open(project.books.clone()).await?, job.out.take());
        let loaded = self.load(project, &place, job).await?;
        let mut prepared = PreparedTournament::probe_engines(loaded, Location::Here)?;
        prepared.find_parameters()?;
        if self.dry_run {
            return prepared
                .dry_run(default_slots(&prepared.loaded.tournament), out)
                .and(place.close().await);
        }
        let (client, mut loaded) = (place.client().clone(), prepared.loaded);
        loaded.tournament.name += &format!("-{:.8}", fingerprint(&loaded).to_string());
        let same = client.tournaments(Some(&loaded.tournament.name)).await?.into_iter().next();
        let same = same.filter(|it| !self.fresh && it.state() != State::Cancelled);
        folder
            .iter()
            .try_for_each(|folder| folder.check_is_for(same.as_ref().map(|it| &*it.id)))?;
        client.upload(&loaded.tournament, &loaded.sources).await?;
        let mut status = match same {
            Some(same) => {
                client
                    .update_and_resume(
                        &same.id,
                        &loaded.as_edit(client.status(&same.id).await?.seed()),
                    )
                    .await?
            }
            None => client.submit(&loaded.tournament).await?,
        };
        self.announce(&status);
        if self.detach {
            return out.either(&rookery_web::documents::Tournament::from(&status), &status.id);
        }
        let mut export = Export::new(client.clone(), status.id.clone(), Vec::new());
        export.training_data =
            folder.map(|it| it.into_writer(client.clone(), status.clone(), None)).transpose()?;
        status = match &mut place {
            Place::Here(lab) => {
                crate::run::play(lab, &status, self.worker.settings(&[loaded])?, &mut export)
                    .await?
            }
            Place::Cluster(_) => {
                let (stop, mut progress) = (stop_token()?, Progress::new(&status));
                let waiting = export.keep_up_during(async |cannot_export| {
                    let ended = client.wait(&status.id, |status| progress.show(status));
                    stop.run_until_cancelled(cannot_export.run_until_cancelled(ended))
                        .await
                        .flatten()
                });
                waiting.await?.ok_or_else(|| {
                    failed("interrupted; it goes on, and the same command waits for it again")
                })??
            }
        };
        export.finish().await?;
        place.close().await.and(status::conclude(&status, false, out))
    }

    async fn load(
        &self,
        project: &EngineProject,
        place: &Place,
        job: SelfPlayJob,
    ) -> Result<LoadedTournament> {
        let SelfPlayJob { name, kind, openings, bounds, max_games, .. } = job;
        let (revision, preset) =
            (self.revision(project)?, self.preset.clone().unwrap_or(name.into()));
        let network = match &self.network {
            Some(typed) => Some(network::find(place.client(), typed).await?),
            None => None,
        };
        let genfens_book = match &openings {
            Some(Openings::Genfens { book, .. }) => book.clone(),
            Some(_) => None,
            None => project.genfens_book(&preset),
        };
        // A file that an option names is sent with the source, and so the book is passed as one.
        let options = Vec::from_iter(
            self.option.iter().cloned().chain(genfens_book.map(|book| ("book".into(), book))),
        );
        let engine_name =
            project.repository.root().file_name().unwrap_or("engine".as_ref()).to_string_lossy();
        let (mut engine, source) =
            engine_of(project, &engine_name, &revision, network.as_ref(), &options)?;
        engine.settings.options.clone_from(&self.option);
        let request = SelfPlayRequest {
            kind,
            name: name.to_owned(),
            stage: StageRequest {
                preset,
                time_control: self.time_control.clone(),
                bounds,
                max_games,
            },
            seed: self.seed,
            book: self.book.clone().filter(|_| openings.is_none()),
            openings,
        };
        let mut loaded = project.self_play(request, engine, source).map_err(bad_input)?;
        loaded.tournament.priority = self.priority;
        loaded.warnings.iter().for_each(crate::warn);
        Ok(loaded)
    }

    fn announce(&self, status: &TournamentStatus) {
        match (status.state(), status.games) {
            (State::Finished, _) => {
                note!("{} has been played. --fresh starts another.", status.name)
            }
            (_, 0) => note!("Starting {}. The engine is built first, if need be.", status.name),
            (_, games) => note!("Going on with {} after {games} games.", status.name),
        }
        if let Some(arbiter) = self.place.cluster() {
            note!(
                "It is at {}, and goes on if you stop waiting.",
                page_at(arbiter, &format!("/tournaments/{}", status.id))
            );
        }
    }
}

/// Returns a hash that is the same when the same command is run again, also with more positions or another priority.
fn fingerprint(loaded: &LoadedTournament) -> ContentHash {
    let mut tournament = Tournament { priority: 0, ..loaded.as_edit(0) };
    if let Format::Datagen(datagen) = &mut tournament.format {
        datagen.positions = 0;
    }
    ContentHash::of(serde_json::json!(tournament).to_string().as_bytes())
}
