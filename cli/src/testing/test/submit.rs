//! Turning the command line into a test: its two engines, and its stages.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rookery_arbiter::{describe_revision, stage_requests, stage_title};
use rookery_client::Client;
use rookery_files::{EngineProject, LoadedTournament, NetworkFile, Revision, StageRequest};
use rookery_proto::v1::{self, State, TestStatus};

use super::Arguments;
use crate::testing::engines::{BASE, DEV, engine_of};
use crate::testing::network;
use crate::{Result, bad_input};

/// The arbiter takes texts of up to 500 bytes.
const MAX_TEXT_BYTES: usize = 400;
const MAX_LISTED_FILES: usize = 5;

impl Arguments {
    /// Uploads the source and starts the test, or resumes the same one.
    pub(super) async fn submit(
        &self,
        project: &EngineProject,
        client: &Client,
    ) -> Result<(TestStatus, Vec<LoadedTournament>)> {
        let Self { sides, time_control, bounds, max_games, .. } = self;
        let common = StageRequest {
            preset: String::new(),
            time_control: time_control.clone(),
            bounds: *bounds,
            max_games: *max_games,
        };
        let requests = stage_requests(&self.presets, &common).map_err(|_| {
            bad_input("--time-control makes one stage, so give at most one --preset")
        })?;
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
        if self.base.is_none()
            && (dev_engine.files(), &dev_source.bundle.build, &dev_engine.settings)
                == (base_engine.files(), &base_source.bundle.build, &base_engine.settings)
        {
            note_untracked_files(project, |_| false)?;
            return Err(bad_input!(
                "there is nothing to test: {} is the same as {}; change something, or name an older revision, as in --base HEAD~1",
                self.revision.as_deref().unwrap_or("the working tree"),
                base.name
            ));
        }

        let (mut stages, mut messages) = (Vec::new(), Vec::new());
        for (name, request) in requests {
            let title = stage_title(&dev, &name);
            let mut stage = project
                .stage(&request, title, [dev_engine.clone(), base_engine.clone()])
                .map_err(bad_input)?;
            stage.tournament.priority = self.priority.unwrap_or(0);
            stage.warnings.iter().for_each(crate::warn);
            messages.push(v1::TestStage {
                name,
                tournament: Some((&stage.tournament).into()),
                ..Default::default()
            });
            stages.push(stage);
        }
        if self.revision.is_none() {
            let sent = || {
                stages
                    .iter()
                    .flat_map(|stage| stage.sources.values())
                    .chain(dev_source.paths.values())
            };
            note_untracked_files(project, |path| sent().any(|it| it.ends_with(path)))?;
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
        let test = client.submit_test(request).await?;
        // A test that goes on has the priority that it was last given.
        let running =
            test.started_stages().map(|(_, status)| status).find(|it| it.state() == State::Running);
        if let Some((stage, priority)) = running.zip(self.priority) {
            client.set_priority(&stage.id, priority).await?;
        }
        Ok((test, stages))
    }

    fn revisions(&self, project: &EngineProject) -> Result<[Revision; 2], rookery_files::GitError> {
        let repository = &project.repository;
        let dev = self
            .revision
            .as_ref()
            .map_or_else(|| project.working_tree(), |name| repository.revision(name))?;
        let base = self.base.as_ref().map_or_else(
            || repository.fork_point(&dev, project.base()),
            |name| repository.revision(name),
        )?;
        Ok([dev, base])
    }
}

fn note_untracked_files(project: &EngineProject, is_sent: impl Fn(&Path) -> bool) -> Result<()> {
    let (code, mut others) = project.repository.untracked_code_and_others().map_err(bad_input)?;
    others.retain(|path| !is_sent(path));
    let list = |paths: &[PathBuf]| {
        let names = paths.iter().take(MAX_LISTED_FILES).map(|path| path.display().to_string());
        let more = paths
            .len()
            .checked_sub(MAX_LISTED_FILES + 1)
            .map(|count| format!("and {} more", count + 1));
        Vec::from_iter(names.chain(more)).join(", ")
    };
    if !code.is_empty() {
        note!("Untracked code is part of the change: {}.", list(&code));
    }
    if !others.is_empty() {
        note!(
            "Untracked files that are not code are left out: {}. `git add` any that the engine needs.",
            list(&others)
        );
    }
    Ok(())
}

fn describe(revision: &Revision, network: Option<NetworkFile>) -> v1::Revision {
    describe_revision(revision, network.as_ref().map_or("", |it| &it.name))
}
