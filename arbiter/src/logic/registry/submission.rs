//! Submitting a bot: its manifest is checked, its files are staged, and only then is anything stored.

use std::{collections::HashMap, pin::pin, sync::Arc};

use futures_util::{Stream, TryStreamExt};
use rookery_proto::v1::{Admission, EngineVersion};
use rookery_tournament::{
    ContentHash, Engine, EngineRef, MAX_BUNDLE_BYTES, Tournament, TournamentId,
};

use super::{Registry, admission_games, require_ladder};
use crate::logic::error::{Busy, Conflict, Error, Forbidden, Result, invalid, invalid_in};
use crate::logic::tokens::{Caller, Tokens};
use crate::logic::tournaments::contests::EntryRequest;
use crate::model::work::WorkKind;
use crate::storage::files::{Staged, UploadError};
use crate::storage::store::{
    Application, MIN_FILE_BYTES, StoreError, Transaction, Version, now_ms,
};
use crate::storage::unneeded_files::remove_for_owner;

const MAX_VERSIONS: usize = 1_000;
const MAX_OWN_ADMISSIONS: usize = 4;
/// The most pending admissions of all authors together.
const MAX_ADMISSIONS: usize = 256;

#[derive(Debug, thiserror::Error)]
enum BadManifest {
    #[error("the arbiter numbers the versions; give the name alone")]
    HasVersion,
    #[error("the manifest must give one size for each file")]
    SizeCount,
    #[error("its files are past the upload limit of 512 MiB")]
    TooLarge,
}

/// A checked manifest, and who sent it.
#[derive(Clone)]
pub struct Submission {
    caller: Caller,
    name: EngineRef,
    engine: Engine,
    /// Each file's hash and size, in the order of the upload.
    files: Vec<(ContentHash, u64)>,
    ladder: Option<TournamentId>,
    /// The number of its entry, once a contest has received it.
    pub entry: Option<u64>,
}

impl Submission {
    pub fn new(
        caller: Caller,
        engine: Engine,
        sizes: &[u64],
        ladder: Option<TournamentId>,
    ) -> Result<Self> {
        let name = engine.name.parse::<EngineRef>().map_err(invalid)?;
        let bundle = engine.as_bot().map_err(|cause| invalid_in(&name, cause))?;
        if name.version().is_some() {
            return Err(invalid_in(name, BadManifest::HasVersion));
        } else if sizes.len() != bundle.files.len() {
            return Err(invalid_in(name, BadManifest::SizeCount));
        } else if sizes.iter().copied().fold(0, u64::saturating_add) > MAX_BUNDLE_BYTES {
            return Err(invalid_in(name, BadManifest::TooLarge));
        }
        let files = bundle.files.iter().map(|file| file.hash).zip(sizes.iter().copied()).collect();
        Ok(Self { caller, name, engine, files, ladder, entry: None })
    }

    /// Checks ownership and quotas. Returns the admission tournament, or `None` if the same version is already
    /// pending or admitted.
    fn check(&self, tx: &Transaction) -> Result<Option<Tournament>> {
        let Self { caller, name, engine, .. } = self;
        if let Some(taken) =
            tx.engine_version(name)?.filter(|newest| newest.owner != caller.bot_owner())
        {
            return Err(
                Forbidden::OthersName { name: name.clone(), owner: taken.owner_name }.into()
            );
        }
        let ladder = self.ladder.map(|id| require_ladder(tx, id)).transpose()?;
        let mut bot = Engine { owner: Some(caller.bot_owner().to_owned()), ..engine.clone() };
        if caller.is_restricted() {
            caller.quotas.cap_memory(&mut bot);
        }
        let tournament =
            admission_games::plan(bot, ladder.as_ref().map(|ladder| &ladder.tournament));
        let tournament = tournament.map_err(|cause| invalid_in(name, cause))?;
        match tx.same_version(engine)? {
            Some(same) if same.admission != Admission::Rejected => return Ok(None),
            None if caller.is_restricted() => self.check_quota(tx, caller.quotas.bytes)?,
            _ => {}
        }
        let pending = tx.pending_versions()?;
        let own = pending.iter().filter(|version| version.owner == caller.bot_owner()).count();
        match pending.len() {
            _ if caller.is_restricted() && own >= MAX_OWN_ADMISSIONS => {
                Err(Busy::OwnAdmissions(MAX_OWN_ADMISSIONS).into())
            }
            MAX_ADMISSIONS.. => Err(Busy::Admissions(MAX_ADMISSIONS).into()),
            _ => Ok(Some(tournament)),
        }
    }

    fn check_quota(&self, tx: &Transaction, quota: u64) -> Result<()> {
        let owner = self.caller.bot_owner();
        let mut bytes = tx.bytes_owned(owner)?;
        for (hash, size) in self.files.iter().copied().collect::<HashMap<_, _>>() {
            bytes += if tx.owns_file(owner, hash)? { 0 } else { size.max(MIN_FILE_BYTES) };
        }
        match tx.versions_owned(owner)? {
            MAX_VERSIONS.. => Err(Conflict::VersionQuota(MAX_VERSIONS).into()),
            _ if bytes > quota => Err(Conflict::FileQuota(quota).into()),
            _ => Ok(()),
        }
    }

    fn version(&self, tx: &Transaction) -> Result<Version, StoreError> {
        tx.same_version(&self.engine)?.ok_or_else(|| StoreError::damaged("a version has gone"))
    }

    fn own_files(&self, tx: &Transaction) -> Result<(), StoreError> {
        self.files
            .iter()
            .try_for_each(|&(hash, size)| tx.own_file(self.caller.bot_owner(), hash, size))
    }

    /// Stores the request to enter a ladder, if the submission has one.
    fn save_application(&self, tx: &Transaction) -> Result<(), StoreError> {
        let version = self.version(tx)?;
        self.entry
            .iter()
            .try_for_each(|&entry| tx.complete_entry(entry, &self.name.at(version.number)))?;
        tx.audit(&self.caller.name, "uploaded", &version.label(), self.ladder)?;
        if let Some(ladder) = self.ladder {
            tx.save_application(&version, &Application { ladder, answered: false, refusal: None })?;
        }
        Ok(())
    }
}

impl Registry {
    /// Stores a submitted bot, and starts its admission. `data` is the contents of its files, concatenated.
    pub async fn submit(
        self: Arc<Self>,
        mut submission: Submission,
        data: impl Stream<Item = Result<Vec<u8>>>,
        tokens: &Tokens,
    ) -> Result<EngineVersion> {
        let mut upload_guard = None;
        if submission.caller.is_restricted() {
            submission.caller.quotas.check_engine(&submission.engine)?;
            // One upload at a time, since staged files count against no quota.
            upload_guard = Some(submission.caller.upload_lock.clone().lock_owned().await);
            let (files, owner) = (self.files.clone(), submission.caller.bot_owner().to_owned());
            self.store.write(move |tx| remove_for_owner(tx, &files, &owner)).await?;
        }
        let checked = submission.clone();
        self.store.read(move |tx| checked.check(tx)).await?;
        if submission.entry.is_none() {
            self.check_entry(&submission.caller, submission.ladder).await?;
        }
        let mut received_at_ms = now_ms();
        let staged =
            self.stage(&submission.files, data.inspect_ok(|_| received_at_ms = now_ms())).await?;
        // In a task of its own, so that a caller who hangs up now leaves no files without a version.
        let tokens = tokens.clone();
        let commit = tokio::spawn(async move {
            if submission.entry.is_none() {
                submission.entry = self
                    .receive_entry(&submission.caller, submission.ladder, received_at_ms)
                    .await?;
            }
            let submission = Arc::new(submission);
            let storing = async {
                let files = submission.engine.files();
                for file in &staged {
                    let name = files
                        .iter()
                        .find(|named| named.hash == file.hash)
                        .map_or("a file", |it| &it.path);
                    tokens.check_upload(file.path(), name).await?;
                }
                self.commit(&submission, staged).await
            };
            let number = self.drop_entry_on_error(submission.entry, storing).await?;
            drop(upload_guard);
            self.wake.notify_one();
            self.show(&submission.caller, submission.name.at(number)).await
        });
        commit.await?
    }

    /// Refuses an upload before it is sent, if the ladder is a contest that would refuse it now.
    pub async fn check_entry(&self, caller: &Caller, ladder: Option<TournamentId>) -> Result<()> {
        let (Some(id), caller) = (ladder, caller.clone()) else { return Ok(()) };
        let check = self.store.read(move |tx| {
            let ladder = require_ladder(tx, id)?;
            EntryRequest::now(&caller, &ladder)
                .iter()
                .try_for_each(|request| request.check(tx, true))
        });
        check.await
    }

    /// Stores that an upload's last byte arrived at `at_ms`, if the ladder is a contest. Returns the entry's number.
    pub async fn receive_entry(
        &self,
        caller: &Caller,
        ladder: Option<TournamentId>,
        at_ms: i64,
    ) -> Result<Option<u64>> {
        let (Some(id), caller) = (ladder, caller.clone()) else { return Ok(None) };
        let accept = self.store.write(move |tx| {
            let ladder = require_ladder(tx, id)?;
            EntryRequest::now(&caller, &ladder)
                .map(|request| EntryRequest { at_ms, ..request }.accept(tx, true))
                .transpose()
        });
        accept.await
    }

    /// Awaits the storing of an upload. If that fails, the upload's entry is dropped, and counts against no limit.
    pub async fn drop_entry_on_error<T>(
        &self,
        entry: Option<u64>,
        storing: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let stored = storing.await;
        if let (Err(_), Some(entry)) = (&stored, entry) {
            self.store.write(move |tx| tx.drop_entry(entry)).await?;
        }
        stored
    }

    async fn stage(
        &self,
        files: &[(ContentHash, u64)],
        data: impl Stream<Item = Result<Vec<u8>>>,
    ) -> Result<Vec<Staged>> {
        let (mut data, mut chunk, mut used) = (pin!(data), Vec::new(), 0);
        let mut staged = Vec::new();
        for &(hash, size) in files {
            let (mut upload, mut left) = (self.files.begin()?, size as usize);
            while left > 0 {
                if used == chunk.len() {
                    (chunk, used) = (data.try_next().await?.ok_or(UploadError::CutOff)?, 0);
                }
                let length = left.min(chunk.len() - used);
                upload.append(&chunk[used..used + length]).await?;
                (used, left) = (used + length, left - length);
            }
            staged.push(upload.seal(hash).await?);
        }
        if used < chunk.len() || data.try_next().await?.is_some() {
            return Err(UploadError::LongerThanManifest.into());
        }
        Ok(staged)
    }

    /// Each transaction checks the submission again, since others may be stored between them.
    async fn commit(&self, submission: &Arc<Submission>, staged: Vec<Staged>) -> Result<u32> {
        let own = submission.clone();
        self.store.write(move |tx| own.check(tx).and_then(|_| Ok(own.own_files(tx)?))).await?;
        self.files.keep(staged).await?;
        loop {
            let own = submission.clone();
            let apply_if_known = self.store.write(move |tx| match own.check(tx)? {
                None => own.save_application(tx).map(|()| None).map_err(Error::from),
                admission => Ok(admission),
            });
            let Some(admission) = apply_if_known.await? else { break };
            match self.begin_admission(submission.clone(), admission).await {
                Err(Error::Busy(Busy::SameSubmission)) => {}
                begun => break begun?,
            }
        }
        let own = submission.clone();
        Ok(self.store.read(move |tx| own.version(tx)).await?.number)
    }

    async fn begin_admission(&self, own: Arc<Submission>, admission: Tournament) -> Result<()> {
        let begin = move |tx: &Transaction, id| {
            own.check(tx)?.ok_or(Busy::SameSubmission)?;
            let bytes = own.files.iter().map(|&(_, size)| size).sum();
            tx.begin_admission(&own.engine, own.caller.bot_owner(), bytes, id)?;
            tx.end_holds(own.caller.bot_owner(), id)?;
            Ok(own.save_application(tx)?)
        };
        self.tournaments.submit(WorkKind::Admission, admission, Vec::new(), begin).await.map(drop)
    }
}
