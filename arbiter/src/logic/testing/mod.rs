//! Tests of a change to an engine: a series of SPRTs of `dev` against `base`, each a tournament.

mod benches;
mod status;
mod verdict;

use rookery_proto::v1::{self, State, TestVerdict};
use rookery_tournament::{BuildReport, ContentHash, Pairing, Tournament, TournamentId};

pub use self::status::{list, status};
use crate::logic::error::{Result, invalid};
use crate::logic::tournaments::{Tournaments, begin_stage, new_id};
use crate::model::work::WorkKind;
use crate::storage::store::{self, Stage, Transaction};

const MAX_STAGES: usize = 8;
const MAX_TEXT_BYTES: usize = 500;

#[derive(Debug, thiserror::Error)]
enum InvalidTest {
    #[error("a test has from 1 to {MAX_STAGES} stages")]
    StageCount,
    #[error("each stage of a test is an SPRT of pairs, between the same two programs")]
    Stage,
    #[error("each text of a test is one line of at most {MAX_TEXT_BYTES} bytes")]
    Text,
    #[error("a test's `diff_url` starts with https:// or http://")]
    DiffUrl,
}

pub struct NewTest {
    pub owner: String,
    pub change: v1::Change,
    pub stages: Vec<Stage>,
    /// Whether to start another even if the same test exists.
    pub is_fresh: bool,
}

impl NewTest {
    fn check(&self) -> Result<(), InvalidTest> {
        let first = self
            .stages
            .first()
            .filter(|_| self.stages.len() <= MAX_STAGES)
            .ok_or(InvalidTest::StageCount)?;
        let programs = |stage: &Stage| {
            Vec::from_iter(
                stage.tournament.engines.iter().map(|it| (it.name.clone(), it.program.clone())),
            )
        };
        let is_of_pairs = |it: &Tournament| {
            it.sprt.is_some_and(|sprt| !sprt.by_games) && it.pairing == Pairing::default()
        };
        if !self
            .stages
            .iter()
            .all(|stage| is_of_pairs(&stage.tournament) && programs(stage) == programs(first))
        {
            return Err(InvalidTest::Stage);
        }
        let v1::Change { dev, base, diff_url } = &self.change;
        let revisions = dev
            .iter()
            .chain(base)
            .flat_map(|it| [&it.commit, &it.name, &it.author, &it.subject, &it.network]);
        let mut texts =
            revisions.chain(self.stages.iter().map(|stage| &stage.name)).chain([diff_url]);
        if texts.any(|text| text.len() > MAX_TEXT_BYTES || text.contains(char::is_control)) {
            return Err(InvalidTest::Text);
        }
        let is_a_page = ["https://", "http://"].iter().any(|scheme| diff_url.starts_with(scheme));
        if is_a_page || diff_url.is_empty() { Ok(()) } else { Err(InvalidTest::DiffUrl) }
    }

    /// A hash of the commits and the settings. Another seed or priority, or another name for the base, makes no other test.
    fn fingerprint(&self) -> Result<ContentHash> {
        let settings =
            |stage: &Stage| Tournament { seed: 0, priority: 0, ..stage.tournament.clone() };
        let parts = (
            &self.owner,
            [&self.change.dev, &self.change.base].map(|side| side.as_ref().map(|it| &it.commit)),
            Vec::from_iter(self.stages.iter().map(settings)),
        );
        Ok(ContentHash::of(&serde_json::to_vec(&parts).map_err(invalid)?))
    }
}

/// Starts a test, or resumes the same one unless that was cancelled. Returns its id.
pub async fn submit(tournaments: &Tournaments, mut test: NewTest) -> Result<TournamentId> {
    test.check().map_err(invalid)?;
    let (fingerprint, is_fresh) = (test.fingerprint()?, test.is_fresh);
    let same = tournaments.store.read(move |tx| {
        match tx.newest_test(fingerprint)?.filter(|_| !is_fresh) {
            Some(id) => tx.test_of(id),
            None => Ok(None),
        }
    });
    if let Some(same) = same.await?
        && let Some(last) = same.started.last().filter(|last| last.state != State::Cancelled)
    {
        if last.state != State::Finished {
            tournaments.set_state(last.id, State::Running).await?;
        }
        return Ok(same.id);
    }
    for stage in &mut test.stages {
        stage.tournament = tournaments.checked(stage.tournament.clone()).await?;
    }
    let first = test.stages[0].tournament.clone();
    let add_test = move |tx: &Transaction, id| {
        // A later stage's book must be kept until that stage starts.
        test.stages.iter().try_for_each(|stage| tx.note_file_uses(id, &stage.tournament))?;
        Ok(tx.add_test(id, fingerprint, &test.change, &test.stages)?)
    };
    let status = tournaments.submit(WorkKind::TestStage, first, Vec::new(), add_test).await?;
    status.id.parse().map_err(invalid)
}

/// Starts the stage after one that has just finished, if that one has passed. Returns the new tournament's id.
pub fn start_next_stage(
    tx: &Transaction,
    finished: TournamentId,
    priority: i32,
) -> store::Result<Option<TournamentId>> {
    let Some(test) = tx.test_of(finished)? else { return Ok(None) };
    let position = test.started.len();
    let (Some(last), Some(next)) =
        (test.started.last().filter(|last| last.id == finished), test.stages.get(position))
    else {
        return Ok(None);
    };
    if verdict::of_stage(&tx.status(last.clone())?, &test.stages[position - 1].tournament).0
        != TestVerdict::Passed
    {
        return Ok(None);
    }
    let id = new_id()?;
    let tournament = Tournament { priority, ..next.tournament.clone() };
    begin_stage(tx, id, WorkKind::TestStage, tournament)?;
    test.stages[position..]
        .iter()
        .try_for_each(|stage| tx.note_file_uses(id, &stage.tournament))?;
    tx.set_tournament_owner(id, &test.owner)?;
    tx.add_stage(test.id, position, id)?;
    Ok(Some(id))
}

/// Stores what workers have found about the two engines of a stage's test, and leaves out each worker that
/// disagrees with the others. Returns the stages that this has revised.
pub fn note_builds<'a>(
    tx: &Transaction,
    stage: TournamentId,
    reports: impl IntoIterator<Item = (&'a str, &'a [BuildReport])>,
) -> store::Result<Vec<TournamentId>> {
    let counts = |builds: &[BuildReport]| {
        Vec::from_iter(builds.iter().map(|it| (it.nodes(), it.check(Default::default()).is_ok())))
    };
    let mut news = Vec::new();
    for (worker, builds) in reports.into_iter().filter(|(_, builds)| builds.len() == 2) {
        if tx.builds_of(stage, worker)?.is_none_or(|known| counts(&known) != counts(builds)) {
            news.push((worker, builds));
        }
    }
    let test = if news.is_empty() { None } else { tx.test_of(stage)? };
    let Some(test) = test else { return Ok(Vec::new()) };
    news.into_iter().try_for_each(|(worker, builds)| tx.save_builds(test.id, worker, builds))?;
    let workers = tx.test_workers(test.id)?;
    let left_out = benches::compare(&workers, &test).left_out;
    if workers.iter().all(|it| it.left_out.as_ref() == left_out.get(&it.worker)) {
        return Ok(Vec::new());
    }
    for (worker, reason) in &left_out {
        tracing::warn!("worker {worker:?} is left out of test {}: {reason}", test.id);
    }
    tx.leave_out(&test, &left_out)?;
    Ok(test.started.iter().map(|stage| stage.id).collect())
}
