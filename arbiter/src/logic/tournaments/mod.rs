//! Submitting, editing, pausing and reading tournaments.

pub mod broadcast;
pub mod contests;
mod edits;
mod entries;
pub mod overview;
mod rulings;
pub mod stages;

use std::sync::Arc;

use rookery_files::{BookLibrary, OpeningSource};
use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::{
    Builtin, Engine, Format, GameRecord, MAX_BUNDLE_BYTES, Program, Tournament, TournamentId,
};

use crate::logic::dispatch::{DispatcherHandle, Obstacle};
use crate::logic::error::{Conflict, Error, Invalid, NotFound, Result, invalid};
use crate::logic::fit::current_fit;
use crate::logic::refit_requests::RefitRequests;
use crate::logic::tokens::Caller;
use crate::model::schedule::{Batch, History, Schedule, batches_in_advance};
use crate::model::work::WorkKind;
use crate::storage::files::Files;
use crate::storage::store::{Progress, Store, StoreError, Transaction};

/// Submits, edits and reads tournaments, and keeps the dispatcher and the fitter informed.
#[derive(Clone)]
pub struct Tournaments {
    pub store: Store,
    /// `None` where workers run programs in place, so that none is uploaded.
    pub uploads: Option<Files>,
    pub builtins: Arc<[Builtin]>,
    pub books: BookLibrary,
    pub dispatcher: DispatcherHandle,
    pub refits: Arc<RefitRequests>,
    /// The caller whose rights and quotas apply to changes. `None` for the arbiter's own changes.
    pub requester: Option<Caller>,
}

impl Tournaments {
    /// Stores a new tournament that begins with these batches. `also` runs in the same transaction.
    pub async fn submit(
        &self,
        kind: WorkKind,
        tournament: Tournament,
        batches: Vec<Batch>,
        also: impl FnOnce(&Transaction, TournamentId) -> Result<()> + Send + 'static,
    ) -> Result<TournamentStatus> {
        if tournament.contest.is_some() && self.uploads.is_none() {
            return Err(Conflict::LocalContest.into());
        }
        contests::check_new_deadline(None, &tournament)?;
        let tournament = self.checked(tournament).await?;
        let this = self.clone();
        let id = new_id()?;
        self.change(id, move |tx| {
            this.check_uploads(tx, &tournament.engines)?;
            this.requester
                .iter()
                .try_for_each(|requester| requester.check_tournament(&tournament))?;
            this.audit(tx, "started", &tournament.name, id)?;
            begin(tx, id, kind, tournament, batches)?;
            also(tx, id)
        })
        .await
    }

    pub async fn update(&self, id: TournamentId, new: Tournament) -> Result<TournamentStatus> {
        let new = self.checked(new).await?;
        let this = self.clone();
        self.change(id, move |tx| {
            let progress = require_tournament(tx, id)?;
            let old = tx.schedule(&progress)?;
            let updated = old.tournament.updated(&new).map_err(Conflict::Edit)?;
            contests::check_new_deadline(old.tournament.contest.as_ref(), &updated)?;
            contests::check_no_late_entry(tx, id, &updated)?;
            contests::note_withdrawals(tx, id, &old.tournament, &updated)?;
            this.revise(tx, &progress, updated)
        })
        .await
    }

    pub async fn set_priority(&self, id: TournamentId, priority: i32) -> Result<TournamentStatus> {
        let this = self.clone();
        self.change(id, move |tx| {
            let progress = require_tournament(tx, id)?;
            if let state @ (State::Finished | State::Cancelled) = progress.state {
                return Err(Conflict::AlreadyEnded(state).into());
            }
            this.revise(
                tx,
                &progress,
                Tournament { priority, ..tx.schedule(&progress)?.tournament.clone() },
            )
        })
        .await
    }

    pub async fn set_state(&self, id: TournamentId, wanted: State) -> Result<TournamentStatus> {
        if !matches!(wanted, State::Running | State::Paused | State::Cancelled) {
            return Err(Invalid::WantedState.into());
        }
        let resumes = wanted == State::Running;
        let this = self.clone();
        let changed = self.change(id, move |tx| {
            let progress = require_tournament(tx, id)?;
            match progress.state {
                State::Running | State::Finished
                    if resumes && tx.lift_suspensions(&progress)? =>
                {
                    this.audit(tx, "lifted the suspensions", &progress.name, id)
                }
                state if state == wanted => Ok(()),
                state @ (State::Finished | State::Cancelled) => {
                    Err(Conflict::AlreadyEnded(state).into())
                }
                _ => {
                    tx.set_state(id, wanted, None)?;
                    this.audit(
                        tx,
                        if resumes { "resumed" } else { wanted.word() },
                        &progress.name,
                        id,
                    )
                }
            }
        });
        let status = changed.await?;
        if resumes { Ok(status) } else { self.status_after_a_fit(id).await }
    }

    /// Removes a tournament with its games. `name` confirms which one is meant.
    pub async fn delete(&self, id: TournamentId, name: String) -> Result<()> {
        let this = self.clone();
        self.commit(id, move |tx| {
            let progress = require_tournament(tx, id)?;
            if matches!(
                progress.kind,
                WorkKind::TestStage | WorkKind::Admission | WorkKind::GameWithPeople
            ) {
                return Err(Conflict::NotDeletable.into());
            } else if name.trim() != progress.name.trim() {
                return Err(Invalid::Confirmation(progress.name).into());
            }
            this.audit(
                tx,
                "deleted",
                &format!("{}, with {} games", progress.name, progress.games),
                id,
            )?;
            Ok(tx.delete_tournament(id)?)
        })
        .await
    }

    /// Logs a change that a caller has asked for. The arbiter's own changes are not logged.
    fn audit(&self, tx: &Transaction, action: &str, subject: &str, id: TournamentId) -> Result<()> {
        Ok(self
            .requester
            .iter()
            .try_for_each(|caller| tx.audit(&caller.name, action, subject, Some(id)))?)
    }

    /// Fits a stopped tournament at once and returns its status, since the caller will not ask again.
    async fn status_after_a_fit(&self, id: TournamentId) -> Result<TournamentStatus> {
        let read = self.store.read(move |tx| {
            let progress = require_tournament(tx, id)?;
            let fit = current_fit(tx, tx.schedule(&progress)?, progress.clone())?;
            Ok::<_, Error>((tx.status_with(progress.clone(), fit.clone())?, progress, fit))
        });
        let (status, fitted, fit) = read.await?;
        // Any arbiter may store a fit that has every game, since the planner would make the same one.
        let save = self.store.write(move |tx| match tx.progress(id)? == Some(fitted.clone()) {
            true => tx.save_fit(id, fitted.revision, &fit),
            false => Ok(()),
        });
        save.await?;
        self.refits.request([id]);
        Ok(status)
    }

    pub async fn status(&self, id: TournamentId) -> Result<TournamentStatus> {
        let read = move |tx: &Transaction| Ok::<_, Error>(tx.status(require_tournament(tx, id)?)?);
        let mut status = self.store.read(read).await?;
        self.add_obstacle(&mut status);
        Ok(status)
    }

    /// Adds why the tournament is waiting, if it is running and not being played.
    pub fn add_obstacle(&self, status: &mut TournamentStatus) {
        let in_dispatcher = || self.dispatcher.obstacle(status.id.parse().ok()?);
        let obstacle = self.store.problem().map(Obstacle::StoreProblem).or_else(in_dispatcher);
        let obstacle = obstacle.filter(|_| status.state() == State::Running);
        (status.waiting, status.waiting_reason) =
            obstacle.map(|it| (it.with_hint(), it.to_string())).unzip();
    }

    pub async fn list(
        &self,
        name: Option<String>,
        after: Option<TournamentId>,
        limit: usize,
    ) -> Result<Vec<TournamentStatus>, StoreError> {
        let page = self.store.read(move |tx| tx.list(name.as_deref(), after, limit)).await?;
        Ok(page.into_iter().map(|progress| progress.into_status(Default::default())).collect())
    }

    pub async fn games(
        &self,
        id: TournamentId,
        from: u64,
        limit: usize,
    ) -> Result<Vec<GameRecord>> {
        let read = move |tx: &Transaction| {
            Ok(tx.games(&*tx.schedule(&require_tournament(tx, id)?)?, from, limit)?)
        };
        self.store.read(read).await
    }

    /// Returns games in the order stored, the cursor after them, and whether the tournament is running.
    pub async fn games_since(
        &self,
        id: TournamentId,
        cursor: Option<u64>,
        limit: usize,
    ) -> Result<(Vec<GameRecord>, u64, bool)> {
        let read = self.store.read(move |tx| {
            let progress = require_tournament(tx, id)?;
            let (games, cursor) = tx.games_since(&*tx.schedule(&progress)?, cursor, limit)?;
            Ok((games, cursor, progress.state == State::Running))
        });
        read.await
    }

    /// Tells the fitter and the dispatcher of tournaments that have been revised in the store.
    pub async fn announce_revisions(&self, ids: Vec<TournamentId>) {
        for id in ids {
            self.refits.request([id]);
            self.dispatcher.reload(id).await;
        }
    }

    async fn change(
        &self,
        id: TournamentId,
        change: impl FnOnce(&Transaction) -> Result<()> + Send + 'static,
    ) -> Result<TournamentStatus> {
        self.commit(id, change).await?;
        self.status(id).await
    }

    /// Commits a change and tells the dispatcher and the fitter, even if the caller hangs up between the two.
    async fn commit(
        &self,
        id: TournamentId,
        change: impl FnOnce(&Transaction) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let this = self.clone();
        let task = tokio::spawn(async move {
            let requester = this.requester.clone();
            let write = this.store.write(move |tx| match requester {
                Some(requester) => requester.apply_change(tx, id, change),
                None => change(tx),
            });
            write.await?;
            this.announce_revisions(vec![id]).await;
            Ok(())
        });
        task.await?
    }

    /// Fills in the versions of built-in bots, and checks that each board's openings can be read. This runs outside any transaction, since indexing a large
    /// book would hold up every commit.
    pub async fn checked(&self, mut tournament: Tournament) -> Result<Tournament> {
        self.fill_in_versions(&mut tournament)?;
        if matches!(&tournament.format, Format::Tune(tune) if tune.parameters.is_empty()) {
            return Err(Invalid::NoParameters.into());
        }
        let books = self.books.clone();
        let check = tokio::task::spawn_blocking(move || {
            for (index, board) in tournament.boards.iter().enumerate() {
                let name = board.configuration.name();
                OpeningSource::of(&tournament, index, &books)
                    .map_err(|cause| Invalid::Openings(name.to_owned(), cause))?;
            }
            Ok(tournament)
        });
        check.await?
    }

    fn fill_in_versions(&self, tournament: &mut Tournament) -> Result<()> {
        for engine in &mut tournament.engines {
            if let Program::Builtin(builtin) = &mut engine.program {
                let ours = self.builtins.iter().find(|ours| ours.name == builtin.name);
                let (engine, bot) = (engine.name.clone(), builtin.name.clone());
                let ours = ours.ok_or(Invalid::UnknownBuiltin { engine, bot })?;
                if builtin.version == 0 {
                    builtin.version = ours.version;
                }
            }
        }
        Ok(())
    }

    fn check_uploads(&self, tx: &Transaction, engines: &[Engine]) -> Result<()> {
        let Some(files) = &self.uploads else { return Ok(()) };
        for engine in engines.iter().filter(|engine| !engine.settings.withdrawn) {
            let mut bytes = 0;
            for file in engine.files() {
                let (engine, path) = (engine.name.clone(), file.path.clone());
                bytes +=
                    files.size(tx, file.hash)?.ok_or(Conflict::MissingFile { engine, path })?;
            }
            if bytes > MAX_BUNDLE_BYTES {
                return Err(Conflict::EngineTooLarge(engine.name.clone()).into());
            }
        }
        Ok(())
    }
}

/// Stores a new tournament that has been checked, with its first fit.
fn begin(
    tx: &Transaction,
    id: TournamentId,
    kind: WorkKind,
    tournament: Tournament,
    batches: Vec<Batch>,
) -> Result<()> {
    let schedule = save(tx, id, kind, tournament, batches)?;
    tx.note_entries(id, &schedule.tournament, 0)?;
    crate::logic::tuning::begin(tx, &schedule)?;
    tracing::info!("tournament {id}, {:?}, is submitted", schedule.tournament.name);
    let fit = current_fit(tx, Arc::new(schedule), require_tournament(tx, id)?)?;
    Ok(tx.save_fit(id, 0, &fit)?)
}

/// Like [`begin`], for a later stage of an event or a test. The stage was checked when the whole was
/// submitted, so a refusal now means that the store is damaged.
pub fn begin_stage(
    tx: &Transaction,
    id: TournamentId,
    kind: WorkKind,
    stage: Tournament,
) -> Result<(), StoreError> {
    begin(tx, id, kind, stage, Vec::new()).map_err(|error| match error {
        Error::Store(error) => error,
        other => StoreError::damaged(other),
    })
}

/// Stores the tournament with `batches` and all that can be planned now. The fitter plans the rest.
fn save(
    tx: &Transaction,
    id: TournamentId,
    kind: WorkKind,
    tournament: Tournament,
    mut batches: Vec<Batch>,
) -> Result<Schedule> {
    let mut games_to_come = 0;
    // A game with people comes planned, with its seats chosen.
    if kind != WorkKind::GameWithPeople {
        batches.extend(batches_in_advance(&tournament, &batches).map_err(invalid)?);
        let history =
            History { tournament: &tournament, batches: &batches, tallies: &tx.tallies(id)? };
        games_to_come = history.games_to_come().map_err(invalid)?;
    }
    let schedule = Schedule::new(id, kind, tournament, batches, tx.books());
    tx.save(&schedule)?;
    tx.note_file_uses(id, &schedule.tournament)?;
    tx.forecast(id, games_to_come)?;
    Ok(schedule)
}

pub fn require_tournament(tx: &Transaction, id: TournamentId) -> Result<Progress> {
    tx.progress(id)?.ok_or_else(|| NotFound::Tournament(id).into())
}

pub fn new_id() -> std::io::Result<TournamentId> {
    Ok(getrandom::u64().map_err(std::io::Error::other)?.into())
}
