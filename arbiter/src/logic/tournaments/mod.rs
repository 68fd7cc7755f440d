//! What can be done with tournaments, whoever asks and by whatever route.

mod entries;

use std::sync::Arc;

use rookery_files::{Library, OpeningSource};
use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::{
    Builtin, Engine, GameRecord, MAX_BUNDLE_BYTES, Program, Tournament, TournamentId,
};

use crate::logic::error::{Conflict, Error, Invalid, NotFound, invalid};
use crate::model::work::WorkKind;
use crate::{
    logic::{
        dispatch::DispatcherHandle, fit::current_fit, quotas::Requester,
        refit_requests::RefitRequests,
    },
    model::schedule::{Batch, History, Schedule, batches_in_advance},
    storage::{
        files::Files,
        store::{Progress, Store, StoreError, Transaction},
    },
};

#[derive(Clone)]
pub struct Tournaments {
    pub store: Store,
    /// `None` where workers run programs in place, so that none is uploaded.
    pub uploads: Option<Files>,
    pub builtins: Arc<[Builtin]>,
    pub books: Library,
    pub dispatcher: DispatcherHandle,
    pub refits: Arc<RefitRequests>,
    /// Whose rights and quotas hold. `None` for what the arbiter does itself.
    pub requester: Option<Requester>,
}

impl Tournaments {
    /// Stores a new tournament that begins with these batches. `also` runs in the same transaction.
    pub async fn submit(
        &self,
        kind: WorkKind,
        mut tournament: Tournament,
        batches: Vec<Batch>,
        also: impl FnOnce(&Transaction<'_>, TournamentId) -> Result<(), Error> + Send + 'static,
    ) -> Result<TournamentStatus, Error> {
        self.fill_in_versions(&mut tournament)?;
        self.check_uploads(&tournament.engines)?;
        let tournament = self.with_openings_checked(tournament).await?;
        let this = self.clone();
        let id = getrandom::u64().map_err(std::io::Error::other)?.into();
        self.change(id, move |tx| {
            let schedule = this.save(tx, id, kind, tournament, batches)?;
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
    ) -> Result<TournamentStatus, Error> {
        self.fill_in_versions(&mut edited)?;
        let edited = self.with_openings_checked(edited).await?;
        let this = self.clone();
        self.change(id, move |tx| {
            let progress = found(tx, id)?;
            let old = tx.schedule(&progress)?;
            let updated = old.tournament.updated(&edited).map_err(Conflict::Edit)?;
            this.revise(tx, &progress, updated)
        })
        .await
    }

    pub async fn set_state(
        &self,
        id: TournamentId,
        wanted: State,
    ) -> Result<TournamentStatus, Error> {
        if !matches!(wanted, State::Running | State::Paused | State::Cancelled) {
            return Err(Invalid::WantedState.into());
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
                state @ (State::Finished | State::Cancelled) => {
                    Err(Conflict::AlreadyEnded(state).into())
                }
                _ => Ok(tx.set_state(id, wanted, None)?),
            }
        });
        let status = changed.await?;
        if wanted == State::Running { Ok(status) } else { self.status_after_a_fit(id).await }
    }

    /// For a tournament that has stopped, whose caller will not look again.
    async fn status_after_a_fit(&self, id: TournamentId) -> Result<TournamentStatus, Error> {
        let read = self.store.read(move |tx| {
            let progress = found(tx, id)?;
            let (revision, schedule) = (progress.revision, tx.schedule(&progress)?);
            let fit = current_fit(tx, schedule, progress.clone())?;
            Ok::<_, Error>((revision, tx.status_with(progress, fit.clone())?, fit))
        });
        let (revision, status, fit) = read.await?;
        self.store.write(move |tx| tx.save_fit(id, revision, &fit)).await?;
        self.refits.request([id]);
        Ok(status)
    }

    pub async fn status(&self, id: TournamentId) -> Result<TournamentStatus, Error> {
        let status = self.store.read(move |tx| Ok::<_, Error>(tx.status(found(tx, id)?)?)).await?;
        let obstacle = self.store.problem().map(|problem| problem.to_string());
        let obstacle = obstacle.or_else(|| Some(self.dispatcher.obstacle(id)?.to_string()));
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
    ) -> Result<Vec<GameRecord>, Error> {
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
    ) -> Result<(Vec<GameRecord>, u64, bool), Error> {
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
        change: impl FnOnce(&Transaction<'_>) -> Result<(), Error> + Send + 'static,
    ) -> Result<TournamentStatus, Error> {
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
            this.dispatcher.reload(id).await;
            status
        });
        task.await?
    }

    /// Stores the tournament with `batches` and all that can be planned now. The fitter plans the rest.
    fn save(
        &self,
        tx: &Transaction<'_>,
        id: TournamentId,
        kind: WorkKind,
        tournament: Tournament,
        mut batches: Vec<Batch>,
    ) -> Result<Schedule, Error> {
        if let Some(requester) = &self.requester {
            requester.check(&tournament)?;
        }
        let mut games_to_come = 0;
        // A game with people comes planned, with its seats chosen.
        if kind != WorkKind::GameWithPeople {
            batches.extend(batches_in_advance(&tournament, &batches).map_err(invalid)?);
            let history =
                History { tournament: &tournament, batches: &batches, tallies: &tx.tallies(id)? };
            games_to_come = history.games_to_come().map_err(invalid)?;
        }
        let schedule = Schedule::new(id, kind, tournament, batches, self.books.clone());
        tx.save(&schedule)?;
        tx.note_file_uses(&schedule)?;
        tx.forecast(id, games_to_come)?;
        Ok(schedule)
    }

    /// Done before the transaction, since indexing a large book would hold up every commit.
    async fn with_openings_checked(&self, tournament: Tournament) -> Result<Tournament, Error> {
        let books = self.books.clone();
        let check = tokio::task::spawn_blocking(move || {
            for board in &tournament.boards {
                let name = board.configuration.name();
                OpeningSource::new(board, tournament.seed, &books)
                    .map_err(|cause| Invalid::Openings(name.to_owned(), cause))?;
            }
            Ok(tournament)
        });
        check.await?
    }

    fn fill_in_versions(&self, tournament: &mut Tournament) -> Result<(), Error> {
        for engine in &mut tournament.engines {
            if let Program::Builtin(builtin) = &mut engine.program {
                let ours = self.builtins.iter().find(|ours| ours.name == builtin.name);
                let unknown = || Invalid::UnknownBuiltin {
                    engine: engine.name.clone(),
                    bot: builtin.name.clone(),
                };
                let ours = ours.ok_or_else(unknown)?;
                if builtin.version == 0 {
                    builtin.version = ours.version;
                }
            }
        }
        Ok(())
    }

    fn check_uploads(&self, engines: &[Engine]) -> Result<(), Error> {
        let Some(files) = &self.uploads else { return Ok(()) };
        for engine in engines.iter().filter(|engine| !engine.settings.withdrawn) {
            let missing = |path: &str| Conflict::MissingFile {
                engine: engine.name.clone(),
                path: path.to_owned(),
            };
            let sizes = engine
                .files()
                .into_iter()
                .map(|file| files.size(file.hash).ok_or_else(|| missing(&file.path)));
            if sizes.sum::<Result<u64, _>>()? > MAX_BUNDLE_BYTES {
                return Err(Conflict::EngineTooLarge(engine.name.clone()).into());
            }
        }
        Ok(())
    }
}

pub fn found(tx: &Transaction<'_>, id: TournamentId) -> Result<Progress, Error> {
    tx.progress(id)?.ok_or_else(|| NotFound::Tournament(id).into())
}
