//! What can be done with tournaments, whoever asks and by whatever route.

mod entries;

use std::sync::Arc;

use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::{
    Builtin, Engine, GameRecord, Library, MAX_BUNDLE_BYTES, OpeningSource, Program, Tournament,
    TournamentId,
};
use tokio::sync::{mpsc, watch};
use tonic::Status;

use crate::{
    logic::{
        dispatch::{Event, Obstacles},
        fit::current_fit,
        quotas::Requester,
        refit_requests::Refits,
    },
    model::schedule::{Batch, History, Schedule, TooManyGames, batches_in_advance},
    storage::{
        files::Files,
        store::{Kind, Progress, Store, StoreError, Tx},
    },
};

#[derive(Clone)]
pub struct Tournaments {
    pub store: Store,
    /// `None` where workers run programs in place, so that none is uploaded.
    pub uploads: Option<Files>,
    pub builtins: Arc<[Builtin]>,
    pub books: Library,
    pub dispatcher: mpsc::Sender<Event>,
    pub obstacles: watch::Receiver<Obstacles>,
    pub refits: Arc<Refits>,
    /// Whose rights and quotas hold. `None` for what the arbiter does itself.
    pub requester: Option<Requester>,
}

impl Tournaments {
    pub async fn submit(
        &self,
        tournament: Tournament,
        kind: Kind,
    ) -> Result<TournamentStatus, Status> {
        self.submit_with(tournament, move |tx, id| Ok(tx.set_kind(id, kind)?)).await
    }

    /// `also` is done in the transaction that stores the tournament.
    pub async fn submit_with(
        &self,
        tournament: Tournament,
        also: impl FnOnce(&Tx<'_>, TournamentId) -> Result<(), Status> + Send + 'static,
    ) -> Result<TournamentStatus, Status> {
        self.submit_planned(tournament, Vec::new(), also).await
    }

    /// As [`Self::submit_with`], for a tournament that begins with these batches.
    pub async fn submit_planned(
        &self,
        mut tournament: Tournament,
        batches: Vec<Batch>,
        also: impl FnOnce(&Tx<'_>, TournamentId) -> Result<(), Status> + Send + 'static,
    ) -> Result<TournamentStatus, Status> {
        self.fill_in_versions(&mut tournament)?;
        self.check_uploads(&tournament.engines)?;
        let tournament = self.with_openings_checked(tournament).await?;
        let this = self.clone();
        let id = getrandom::u64()
            .map_err(|cause| Status::internal(format!("cannot make an id: {cause}")))?
            .into();
        self.change(id, move |tx| {
            let schedule = this.save(tx, id, tournament, batches)?;
            tx.note_entries(id, &schedule.tournament, 0)?;
            also(tx, id)?;
            tracing::info!("tournament {id}, {:?}, is submitted", schedule.tournament.name);
            let fit = current_fit(tx, Arc::new(schedule), found(tx, id)?)?;
            Ok(tx.save_fit(id, 0, &fit)?)
        })
        .await
    }

    pub async fn update(
        &self,
        id: TournamentId,
        mut edited: Tournament,
    ) -> Result<TournamentStatus, Status> {
        self.fill_in_versions(&mut edited)?;
        let edited = self.with_openings_checked(edited).await?;
        let this = self.clone();
        self.change(id, move |tx| {
            let progress = found(tx, id)?;
            let old = tx.schedule(&progress)?;
            let updated = old
                .tournament
                .updated(&edited)
                .map_err(|refused| Status::failed_precondition(refused.to_string()))?;
            this.revise(tx, &progress, updated)
        })
        .await
    }

    pub async fn set_state(
        &self,
        id: TournamentId,
        wanted: State,
    ) -> Result<TournamentStatus, Status> {
        if !matches!(wanted, State::Running | State::Paused | State::Cancelled) {
            return Err(Status::invalid_argument(
                "a tournament can be set to running, paused or cancelled",
            ));
        }
        let changed = self.change(id, move |tx| {
            let progress = found(tx, id)?;
            match progress.state {
                State::Running | State::Finished
                    if wanted == State::Running && tx.lift_suspensions(&progress)? =>
                {
                    Ok(())
                }
                state if state == wanted => Ok(()),
                state @ (State::Finished | State::Cancelled) => Err(Status::failed_precondition(
                    format!("the tournament is already {}", state.word()),
                )),
                _ => Ok(tx.set_state(id, wanted, None)?),
            }
        });
        let status = changed.await?;
        if wanted == State::Running { Ok(status) } else { self.status_after_a_fit(id).await }
    }

    /// For a tournament that has stopped, whose caller will not look again.
    async fn status_after_a_fit(&self, id: TournamentId) -> Result<TournamentStatus, Status> {
        let read = self.store.read(move |tx| {
            let progress = found(tx, id)?;
            let (revision, schedule) = (progress.revision, tx.schedule(&progress)?);
            let fit = current_fit(tx, schedule, progress.clone())?;
            Ok::<_, Status>((revision, tx.status_with(progress, fit.clone())?, fit))
        });
        let (revision, status, fit) = read.await?;
        self.store.write(move |tx| tx.save_fit(id, revision, &fit)).await?;
        self.refits.request([id]);
        Ok(status)
    }

    pub async fn status(&self, id: TournamentId) -> Result<TournamentStatus, Status> {
        let status = self.store.read(move |tx| Ok::<_, Status>(tx.status(found(tx, id)?)?)).await?;
        let obstacle = self.store.trouble().or_else(|| self.obstacles.borrow().get(&id).cloned());
        let waiting = obstacle.filter(|_| status.state() == State::Running);
        Ok(TournamentStatus { waiting, ..status })
    }

    pub async fn list(
        &self,
        name: Option<String>,
        after: Option<TournamentId>,
        limit: usize,
    ) -> Result<Vec<TournamentStatus>, StoreError> {
        let page = self.store.read(move |tx| tx.list(name.as_deref(), after, limit)).await?;
        Ok(page
            .into_iter()
            .map(|progress| progress.into_status(TournamentStatus::default()))
            .collect())
    }

    pub async fn games(
        &self,
        id: TournamentId,
        from_index: u64,
        limit: usize,
    ) -> Result<Vec<GameRecord>, Status> {
        self.store
            .read(move |tx| Ok(tx.games(&*tx.schedule(&found(tx, id)?)?, from_index, limit)?))
            .await
    }

    /// Games in the order stored, the cursor after them, and whether more may yet come.
    pub async fn games_since(
        &self,
        id: TournamentId,
        cursor: Option<u64>,
        limit: usize,
    ) -> Result<(Vec<GameRecord>, u64, bool), Status> {
        let read = self.store.read(move |tx| {
            let progress = found(tx, id)?;
            let (games, cursor) = tx.games_since(&*tx.schedule(&progress)?, cursor, limit)?;
            Ok((games, cursor, progress.state == State::Running))
        });
        read.await
    }

    /// Commits a change and tells the dispatcher and the fitter, even if the caller hangs up between the two.
    async fn change(
        &self,
        id: TournamentId,
        change: impl FnOnce(&Tx<'_>) -> Result<(), Status> + Send + 'static,
    ) -> Result<TournamentStatus, Status> {
        let this = self.clone();
        let task = tokio::spawn(async move {
            let requester = this.requester.clone();
            let write = this.store.write(move |tx| match requester {
                Some(requester) => requester.oversee(tx, id, change),
                None => change(tx),
            });
            write.await?;
            let status = this.status(id).await;
            this.refits.request([id]);
            let _ = this.dispatcher.send(Event::Changed(id)).await;
            status
        });
        task.await.map_err(StoreError::from)?
    }

    /// Stores the tournament with `batches` and all that can be planned now. The fitter plans the rest.
    fn save(
        &self,
        tx: &Tx<'_>,
        id: TournamentId,
        tournament: Tournament,
        mut batches: Vec<Batch>,
    ) -> Result<Schedule, Status> {
        if let Some(requester) = &self.requester {
            requester.check(&tournament)?;
        }
        let refused = |cause: TooManyGames| Status::invalid_argument(cause.to_string());
        let mut games_to_come = 0;
        // A game with people comes planned, with its seats chosen.
        if !tournament.has_people() {
            batches.extend(batches_in_advance(&tournament, &batches).map_err(refused)?);
            let history =
                History { tournament: &tournament, batches: &batches, tallies: &tx.tallies(id)? };
            games_to_come = history.games_to_come().map_err(refused)?;
        }
        let schedule = Schedule::new(id, tournament, batches, self.books.clone());
        tx.save(&schedule)?;
        tx.note_file_uses(&schedule)?;
        tx.forecast(id, games_to_come)?;
        Ok(schedule)
    }

    /// Done before the transaction, since indexing a large book would hold up every commit.
    async fn with_openings_checked(&self, tournament: Tournament) -> Result<Tournament, Status> {
        let books = self.books.clone();
        let check = tokio::task::spawn_blocking(move || {
            for board in &tournament.boards {
                let name = board.configuration.name();
                OpeningSource::new(board, tournament.seed, &books).map_err(|cause| {
                    Status::invalid_argument(format!("configuration {name:?}: {cause}"))
                })?;
            }
            Ok(tournament)
        });
        check.await.map_err(StoreError::from)?
    }

    fn fill_in_versions(&self, tournament: &mut Tournament) -> Result<(), Status> {
        for engine in &mut tournament.engines {
            if let Program::Builtin(builtin) = &mut engine.program {
                let ours = self.builtins.iter().find(|ours| ours.name == builtin.name);
                let unknown = || {
                    Status::invalid_argument(format!(
                        "engine {:?}: no built-in bot is called {:?}",
                        engine.name, builtin.name
                    ))
                };
                let ours = ours.ok_or_else(unknown)?;
                if builtin.version == 0 {
                    builtin.version = ours.version;
                }
            }
        }
        Ok(())
    }

    fn check_uploads(&self, engines: &[Engine]) -> Result<(), Status> {
        let Some(files) = &self.uploads else { return Ok(()) };
        for engine in engines.iter().filter(|engine| !engine.withdrawn) {
            let refuse =
                |cause| Status::failed_precondition(format!("engine {:?}: {cause}", engine.name));
            let sizes = engine.files().into_iter().map(|file| {
                files.size(file.hash).ok_or_else(|| refuse(format!("upload {:?} first", file.path)))
            });
            if sizes.sum::<Result<u64, _>>()? > MAX_BUNDLE_BYTES {
                return Err(refuse("its files are past the upload limit of 512 MiB".to_owned()));
            }
        }
        Ok(())
    }
}

pub fn found(tx: &Tx<'_>, id: TournamentId) -> Result<Progress, Status> {
    tx.progress(id)?.ok_or_else(|| {
        Status::not_found(format!(
            "no tournament has the id {id}; `rookery tournament list` shows them"
        ))
    })
}
