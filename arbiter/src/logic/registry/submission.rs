//! Taking a bot in: its manifest is checked, its files are staged, and only then is anything kept.

use std::{collections::HashMap, pin::pin, sync::Arc};

use futures_util::{Stream, TryStreamExt};
use rookery_proto::v1::{Admission, EngineVersion};
use rookery_tournament::{
    ContentHash, Engine, EngineRef, MAX_BUNDLE_BYTES, Tournament, TournamentId,
};
use tonic::Status;

use super::{Registry, ladder, trial};
use crate::{
    logic::{
        quotas::Quotas,
        tokens::{Caller, Tokens},
    },
    storage::{
        files::Staged,
        store::{Application, LEAST_FILE_BYTES, StoreError, Tx, Version},
    },
};

/// For each author.
const MAX_VERSIONS: usize = 1_000;
const MAX_OWN_ADMISSIONS: usize = 4;
/// For the whole arbiter.
const MAX_ADMISSIONS: usize = 256;

/// A checked manifest, and who sent it.
pub struct Offer {
    caller: Caller,
    name: EngineRef,
    engine: Engine,
    /// In the order that they are sent, each with its size.
    files: Vec<(ContentHash, u64)>,
    ladder: Option<TournamentId>,
}

impl Offer {
    pub fn new(
        caller: Caller,
        engine: Engine,
        sizes: &[u64],
        ladder: Option<TournamentId>,
    ) -> Result<Self, Status> {
        let name = engine.name.parse::<EngineRef>();
        let name = name.map_err(|cause| Status::invalid_argument(cause.to_string()))?;
        let refused = |cause: &str| Status::invalid_argument(format!("{name}: {cause}"));
        let bundle = engine.as_bot().map_err(|cause| refused(&cause))?;
        if name.version().is_some() {
            return Err(refused("the arbiter numbers the versions; give the name alone"));
        }
        if sizes.len() != bundle.files.len() {
            return Err(refused("the manifest must give one size for each file"));
        }
        if sizes.iter().copied().fold(0, u64::saturating_add) > MAX_BUNDLE_BYTES {
            return Err(refused("its files are past the upload limit of 512 MiB"));
        }
        let files = bundle.files.iter().map(|file| file.hash).zip(sizes.iter().copied()).collect();
        Ok(Self { caller, name, engine, files, ladder })
    }

    /// Refuses what may not be stored, and gives the tournament to try it in, if it needs one.
    fn weigh(&self, tx: &Tx<'_>, quotas: Quotas) -> Result<Option<Tournament>, Status> {
        let Self { caller, name, engine, .. } = self;
        if let Some(taken) = tx.engine_version(name)?.filter(|newest| newest.owner != caller.name) {
            let message =
                format!("the name {name} belongs to {:?}; choose another `--name`", taken.owner);
            return Err(Status::permission_denied(message));
        }
        let ladder = self.ladder.map(|id| ladder(tx, id)).transpose()?;
        let mut bot = Engine { owner: Some(caller.name.clone()), ..engine.clone() };
        if caller.is_confined() {
            quotas.cap_memory(&mut bot);
        }
        let trial = trial::plan(bot, ladder.as_ref().map(|ladder| &ladder.tournament));
        let trial = trial.map_err(|cause| Status::invalid_argument(format!("{name}: {cause}")))?;
        match tx.same_version(engine)? {
            Some(same) if same.admission != Admission::Rejected => return Ok(None),
            None if caller.is_confined() => self.check_quota(tx, quotas.bytes)?,
            _ => {}
        }
        let pending = tx.pending_versions()?;
        let own = pending.iter().filter(|version| version.owner == caller.name).count();
        let (limit, whose) = match pending.len() {
            _ if caller.is_confined() && own >= MAX_OWN_ADMISSIONS => {
                (MAX_OWN_ADMISSIONS, "of your ")
            }
            MAX_ADMISSIONS.. => (MAX_ADMISSIONS, ""),
            _ => return Ok(Some(trial)),
        };
        Err(Status::resource_exhausted(format!(
            "{limit} {whose}versions are awaiting admission, which is the limit; try again when one has its verdict"
        )))
    }

    fn check_quota(&self, tx: &Tx<'_>, quota: u64) -> Result<(), Status> {
        let owner = &self.caller.name;
        let mut bytes = tx.bytes_owned(owner)?;
        for (hash, size) in self.files.iter().copied().collect::<HashMap<_, _>>() {
            bytes += if tx.owns_file(owner, hash)? { 0 } else { size.max(LEAST_FILE_BYTES) };
        }
        let limit = match tx.versions_owned(owner)? {
            MAX_VERSIONS.. => format!("{MAX_VERSIONS} versions"),
            _ if bytes > quota => format!("{} MiB of files", quota >> 20),
            _ => return Ok(()),
        };
        Err(Status::failed_precondition(format!(
            "this is past your quota of {limit}; ask the admin"
        )))
    }

    fn version(&self, tx: &Tx<'_>) -> Result<Version, StoreError> {
        tx.same_version(&self.engine)?.ok_or_else(|| StoreError::damaged("a version has gone"))
    }

    fn own_files(&self, tx: &Tx<'_>) -> Result<(), StoreError> {
        self.files.iter().try_for_each(|&(hash, size)| tx.own_file(&self.caller.name, hash, size))
    }

    /// Notes any application.
    fn record(&self, tx: &Tx<'_>) -> Result<(), StoreError> {
        let version = self.version(tx)?;
        if let Some(ladder) = self.ladder {
            tx.save_application(&version, &Application { ladder, answered: false, refusal: None })?;
        }
        Ok(())
    }
}

impl Registry {
    /// `data` is the bytes of the offer's files, one after another.
    pub async fn submit(
        self: Arc<Self>,
        offer: Offer,
        data: impl Stream<Item = Result<Vec<u8>, Status>>,
        tokens: &Tokens,
    ) -> Result<EngineVersion, Status> {
        let offer = Arc::new(offer);
        let mut turn = None;
        if offer.caller.is_confined() {
            self.quotas.check_engine(&offer.engine)?;
            // One upload at a time, since staged files count against no quota.
            turn = Some(offer.caller.upload_turn.clone().lock_owned().await);
            let (files, owner) = (self.files.clone(), offer.caller.name.clone());
            let store = &self.tournaments.store;
            store
                .write(move |tx| {
                    crate::storage::unneeded_files::remove_for_owner(tx, &files, &owner)
                })
                .await?;
        }
        self.weigh(&offer).await?;
        let staged = self.stage(&offer.files, data).await?;
        let files = offer.engine.files();
        for file in &staged {
            let name =
                files.iter().find(|named| named.hash == file.hash).map_or("a file", |it| &it.path);
            tokens.check_upload(file.path(), name).await?;
        }
        // In a task of its own, so that a caller who hangs up now leaves no files without a version.
        let commit = tokio::spawn(async move {
            let number = self.commit(&offer, staged).await?;
            drop(turn);
            self.news.notify_one();
            self.show(&offer.caller, offer.name.at(number)).await
        });
        commit.await.map_err(StoreError::from)?
    }

    async fn weigh(&self, offer: &Arc<Offer>) -> Result<Option<Tournament>, Status> {
        let (offer, quotas) = (offer.clone(), self.quotas);
        self.tournaments.store.read(move |tx| offer.weigh(tx, quotas)).await
    }

    async fn stage(
        &self,
        files: &[(ContentHash, u64)],
        data: impl Stream<Item = Result<Vec<u8>, Status>>,
    ) -> Result<Vec<Staged>, Status> {
        let (mut data, mut chunk, mut used) = (pin!(data), Vec::new(), 0);
        let mut staged = Vec::new();
        for &(hash, size) in files {
            let (mut upload, mut left) = (self.files.begin()?, size as usize);
            while left > 0 {
                if used == chunk.len() {
                    let cut_off =
                        || Status::invalid_argument("the upload was cut off; send it again");
                    (chunk, used) = (data.try_next().await?.ok_or_else(cut_off)?, 0);
                }
                let length = left.min(chunk.len() - used);
                upload.append(&chunk[used..used + length]).await?;
                (used, left) = (used + length, left - length);
            }
            staged.push(upload.seal(hash).await?);
        }
        if used < chunk.len() || data.try_next().await?.is_some() {
            return Err(Status::invalid_argument("the upload is longer than its manifest says"));
        }
        Ok(staged)
    }

    async fn commit(&self, offer: &Arc<Offer>, staged: Vec<Staged>) -> Result<u32, Status> {
        let _turn = self.turn.lock().await;
        let trial = self.weigh(offer).await?;
        let (own, store) = (offer.clone(), &self.tournaments.store);
        store.write(move |tx| own.own_files(tx)).await?;
        self.files.keep(staged).await?;
        let own = offer.clone();
        if let Some(trial) = trial {
            let begun = self.tournaments.submit_with(trial, move |tx, id| {
                let bytes = own.files.iter().map(|&(_, size)| size).sum();
                tx.begin_admission(&own.engine, &own.caller.name, bytes, id)?;
                tx.end_holds(&own.caller.name, id)?;
                Ok(own.record(tx)?)
            });
            begun.await?;
        } else {
            store.write(move |tx| own.record(tx)).await?;
        }
        let own = offer.clone();
        Ok(store.read(move |tx| own.version(tx)).await?.number)
    }
}
