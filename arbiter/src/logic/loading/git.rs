//! Tests and tunes of a repository that an admin has listed.

use std::collections::HashMap;
use std::path::Path;

use rookery_files::{
    EngineProject, EngineSource, LoadError, ParameterRequest, Repository, Revision, SelfPlay,
    SelfPlayRequest, SourceRequest, StageRequest,
};
use rookery_proto::v1::{self, StartTestRequest, StartTuneRequest};
use rookery_tournament::{Engine, Program, TimeControl, Tournament};

use super::{Loader, run_with_permit};
use crate::logic::error::{Error, NotFound, Result, invalid};
use crate::logic::testing::NewTest;
use crate::logic::tokens::Caller;
use crate::storage::store::Stage;

const DEFAULT_PRESETS: [&str; 2] = ["stc", "ltc"];
/// A test's texts are limited to 500 bytes, and a tournament's name to fewer.
const MAX_TEXT_BYTES: usize = 400;
const MAX_NAME_BYTES: usize = 80;

#[derive(Debug, thiserror::Error)]
pub enum BadTest {
    #[error("a time control makes one stage, so give at most one preset with it")]
    PresetsAndTimeControl,
    #[error("give both `elo0` and `elo1`, or neither")]
    OneBound,
    #[error(
        "there is nothing to test: {0:.80} is the same commit as its base; name an older revision as the base"
    )]
    SameCommit(String),
}

/// Returns the name and the settings of each of a test's stages. `common` has all but the preset.
pub fn stage_requests(
    presets: &[String],
    common: &StageRequest,
) -> Result<Vec<(String, StageRequest)>, BadTest> {
    let request = |preset: &str| StageRequest {
        preset: preset.to_owned(),
        time_control: common.time_control.clone(),
        ..*common
    };
    let named = |preset: &str| (preset.to_owned(), request(preset));
    match (presets, &common.time_control) {
        ([], None) => Ok(DEFAULT_PRESETS.map(named).into()),
        ([], Some(time_control)) => {
            Ok(vec![(time_control.to_string().replace('/', " in "), request("default"))])
        }
        ([_, _, ..], Some(_)) => Err(BadTest::PresetsAndTimeControl),
        (presets, _) => Ok(presets.iter().map(|preset| named(preset)).collect()),
    }
}

/// Describes one side of a test, in texts that are short enough for it.
pub fn describe_revision(revision: &Revision, network: &str) -> v1::Revision {
    let [name, author, subject, network] =
        [&revision.name, &revision.author, &revision.subject, network]
            .map(|text| cut(text, MAX_TEXT_BYTES));
    v1::Revision {
        commit: revision.commit.clone(),
        name,
        author,
        subject,
        has_uncommitted_changes: revision.has_uncommitted_changes,
        network,
    }
}

/// Returns the name of the tournament for one stage of a test, such as `my-branch/stc`.
pub fn stage_title(dev: &Revision, stage: &str) -> String {
    format!("{}/{stage}", cut(&dev.name, MAX_NAME_BYTES))
}

fn cut(text: &str, max_bytes: usize) -> String {
    text[..text.floor_char_boundary(max_bytes)].replace(char::is_control, " ")
}

impl Loader {
    /// Stores the source of both revisions, and returns the test.
    pub async fn test(&self, caller: &Caller, request: StartTestRequest) -> Result<NewTest> {
        let bounds = match (request.elo0, request.elo1) {
            (Some(_), None) | (None, Some(_)) => return Err(invalid(BadTest::OneBound)),
            (elo0, elo1) => elo0.zip(elo1).map(Into::into),
        };
        let common = StageRequest {
            preset: String::new(),
            time_control: time_control(&request.time_control)?,
            bounds,
            max_games: request.max_games,
        };
        let (requests, owner) =
            (stage_requests(&request.presets, &common).map_err(invalid)?, caller.name.clone());
        let (url, listed) = self.repository(&request.repository).await?;
        let load = move || {
            let (project, dev) = open(&url, &request.rev, &listed)?;
            let repository = &project.repository;
            let base = request.base.map_or_else(
                || repository.fork_point(&dev, project.base()),
                |name| repository.revision(name.trim()),
            );
            let base = base.map_err(invalid)?;
            if base.commit == dev.commit {
                return Err(invalid(BadTest::SameCommit(dev.name)));
            }
            let ((dev_engine, dev_source), (base_engine, base_source)) =
                (engine(&project, "dev", &dev)?, engine(&project, "base", &base)?);
            let (mut stages, mut paths) = (
                Vec::new(),
                HashMap::from_iter(
                    dev_source.paths.clone().into_iter().chain(base_source.paths.clone()),
                ),
            );
            for (name, stage) in requests {
                let title = stage_title(&dev, &name);
                let loaded = project
                    .stage(&stage, title, [dev_engine.clone(), base_engine.clone()])
                    .map_err(in_clone(&project))?;
                paths.extend(loaded.sources);
                stages.push(Stage {
                    name,
                    tournament: Tournament { priority: request.priority, ..loaded.tournament },
                });
            }
            let diff_url = repository
                .diff_url(&base, &dev)
                .filter(|url| url.len() <= MAX_TEXT_BYTES)
                .unwrap_or_default();
            let change = v1::Change {
                dev: Some(describe_revision(&dev, "")),
                base: Some(describe_revision(&base, "")),
                diff_url,
            };
            Ok((
                NewTest { owner, change, stages, is_fresh: false },
                paths,
                (project, dev_source, base_source),
            ))
        };
        let ((test, paths, _temporary_files), _permit) =
            run_with_permit(&self.cloning, load).await?;
        self.store_files(caller, paths).await.map(|()| test)
    }

    /// Stores the revision's source, and returns the tune.
    pub async fn tune(&self, caller: &Caller, request: StartTuneRequest) -> Result<Tournament> {
        let parameters = ParameterRequest::from_lines(&request.parameters, Path::new("parameters"))
            .map_err(invalid)?;
        let stage = StageRequest {
            preset: "tune".into(),
            time_control: time_control(&request.time_control)?,
            bounds: None,
            max_games: None,
        };
        let (url, listed) = self.repository(&request.repository).await?;
        let load = move || {
            let (project, revision) =
                open(&url, request.rev.as_deref().unwrap_or("HEAD"), &listed)?;
            let (engine, source) = engine(&project, &request.repository, &revision)?;
            let name = format!("tune of {} {}", request.repository, revision.short_commit());
            let kind = SelfPlay::Tune { parameters, games: request.games };
            let tune =
                SelfPlayRequest { kind, name, stage, seed: None, openings: None, book: None };
            let mut loaded = project.self_play(tune, engine, source).map_err(in_clone(&project))?;
            loaded.take_listed_parameters().map_err(invalid)?;
            loaded.tournament.priority = request.priority;
            Ok((loaded, project))
        };
        let ((loaded, _temporary_files), _permit) = run_with_permit(&self.cloning, load).await?;
        self.store_files(caller, loaded.sources.clone()).await.map(|()| loaded.tournament)
    }

    /// Returns the address of a listed repository, and all listed addresses.
    async fn repository(&self, name: &str) -> Result<(String, Vec<String>)> {
        let listed = self.tournaments.store.read(|tx| tx.repositories()).await?;
        let (_, url) = listed
            .iter()
            .find(|(known, _)| known == name)
            .ok_or_else(|| NotFound::Repository(name.to_owned()))?;
        Ok((url.clone(), listed.into_iter().map(|(_, url)| url).collect()))
    }
}

fn open(url: &str, rev: &str, listed: &[String]) -> Result<(EngineProject, Revision)> {
    // Git may quote the address, which may hold a password.
    let without_address =
        |cause: rookery_files::GitError| invalid(cause.to_string().replace(url, "the repository"));
    let repository =
        Repository::clone_confined(url, rev.trim(), listed).map_err(without_address)?;
    let (revision, root) =
        (repository.revision(rev.trim()).map_err(invalid)?, repository.root().to_owned());
    Ok((EngineProject::new(repository).map_err(|error| invalid(error.within(&root)))?, revision))
}

fn engine(
    project: &EngineProject,
    name: &str,
    revision: &Revision,
) -> Result<(Engine, EngineSource)> {
    let (repository, build) = (&project.repository, &project.build_of(revision));
    let request = SourceRequest {
        repository,
        revision,
        build,
        network: None,
        options: &[],
        options_folder: repository.root(),
    };
    let source = EngineSource::new(&request).map_err(invalid)?;
    Ok((Engine::new(name.to_owned(), Program::Bundle(source.bundle.clone())), source))
}

fn in_clone(project: &EngineProject) -> impl Fn(LoadError) -> Error {
    |error| invalid(error.within(project.repository.root()))
}

fn time_control(text: &Option<String>) -> Result<Option<TimeControl>> {
    text.as_deref().map(str::parse).transpose().map_err(invalid)
}
