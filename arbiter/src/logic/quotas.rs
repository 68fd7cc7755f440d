//! What an author may ask for, and how much of it.

use std::time::Duration;

use rookery_proto::v1::AccountQuotas;
use rookery_tournament::{
    Engine, Format, MAX_PLIES, Openings, Program, SequentialTest, TimeControl, Tournament,
    TournamentId,
};

use crate::logic::error::{Conflict, Forbidden, Result};
use crate::logic::tokens::Caller;
use crate::storage::store::Transaction;

/// The length of the period of a daily limit.
pub const DAY_MS: i64 = 24 * 60 * 60 * 1_000;
/// The number of moves that [`Quotas::time`] applies to.
const MOVES: u32 = 100;
const MAX_NODES: u64 = 100_000_000;
const MAX_DEPTH: u64 = 30;
const MAX_MARGIN: Duration = Duration::from_secs(10);
const MAX_START_TIMEOUT: Duration = Duration::from_secs(300);

/// The limits on each author. Organisers and admins have none.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Quotas {
    /// The size of all the files that one author has uploaded.
    pub bytes: u64,
    /// The most games in all of one author's unfinished tournaments.
    pub games: u64,
    /// The most unfinished tournaments that one author may have.
    pub tournaments: u64,
    /// The most that a time control may give one seat for 100 moves.
    pub time: Duration,
    pub threads: u32,
    /// The most memory for one engine, in MiB.
    pub memory_mb: u64,
    /// The most challenges in any 24 hours.
    pub challenges: u64,
}

impl Quotas {
    pub const DEFAULT: Self = Self {
        bytes: 4 << 30,
        games: 200_000,
        tournaments: 20,
        time: Duration::from_secs(1_800),
        threads: 8,
        memory_mb: 8_192,
        challenges: 20,
    };

    /// Returns these quotas, with an account's own in their place.
    pub(crate) fn with(self, own: AccountQuotas) -> Self {
        Self {
            bytes: own.upload_mb.map_or(self.bytes, |size| size.saturating_mul(1 << 20)),
            games: own.games.unwrap_or(self.games),
            tournaments: own.tournaments.unwrap_or(self.tournaments),
            time: own.time.map_or(self.time, Duration::from_secs),
            threads: own.threads.unwrap_or(self.threads),
            memory_mb: own.memory_mb.unwrap_or(self.memory_mb),
            challenges: own.challenges.unwrap_or(self.challenges),
        }
    }

    pub(crate) fn as_message(self) -> AccountQuotas {
        AccountQuotas {
            upload_mb: Some(self.bytes >> 20),
            games: Some(self.games),
            tournaments: Some(self.tournaments),
            time: Some(self.time.as_secs()),
            threads: Some(self.threads),
            memory_mb: Some(self.memory_mb),
            challenges: Some(self.challenges),
        }
    }

    pub(crate) fn check_engine(&self, engine: &Engine) -> Result<()> {
        let part = |part| format!("engine {:?}: its {part}", engine.name);
        check_limit(&part("number of threads"), engine.most_threads(), self.threads.into())?;
        check_limit(&part("memory in MiB"), engine.most_memory_mb(), self.memory_mb)?;
        // `init` lines could set options, and no sandbox holds a built-in bot to its limits.
        if matches!(engine.program, Program::Builtin(_)) && !engine.settings.init.is_empty() {
            return Err(Forbidden::InitForBuiltin(engine.name.clone()).into());
        }
        check_duration(&part("`time_margin`"), engine.settings.time_margin, MAX_MARGIN)?;
        engine.settings.time_control.as_ref().map_or(Ok(()), |control| self.check_time(control))
    }

    /// Sets an uploaded engine's `memory_mb` to the quota, if the sandbox's default limit would be higher.
    pub(crate) fn cap_memory(&self, engine: &mut Engine) {
        if engine.bundles().next().is_some() && engine.memory_limit_mb() > self.memory_mb {
            engine.settings.memory_mb.get_or_insert(self.memory_mb);
        }
    }

    pub(crate) fn check_time(&self, control: &TimeControl) -> Result<()> {
        let part = |part| format!("time control \"{control}\": its {part}");
        if let Some(time) = control.max_total_time(MOVES) {
            // A later stage of the time control could add far more time than the first 100 moves get.
            let most_moves = MAX_PLIES as u32 / 2;
            let mean =
                control.max_total_time(most_moves).unwrap_or_default() / (most_moves / MOVES);
            return check_duration(&part("time for 100 moves"), Some(time.max(mean)), self.time);
        }
        match (control.nodes(), control.depth()) {
            (Some(..=MAX_NODES), _) => Ok(()),
            (_, Some(depth)) => check_limit(&part("depth"), depth, MAX_DEPTH),
            (nodes, None) => {
                check_limit(&part("number of nodes"), nodes.unwrap_or(u64::MAX), MAX_NODES)
            }
        }
    }
}

impl Caller {
    /// Limits an author's SPRT that has no `max_games` to half the quota of games, so that two can run at once.
    pub fn limit_open_ended_test(&self, tournament: &mut Tournament) {
        if !self.is_restricted() || tournament.sprt.is_none() {
            return;
        }
        let half_quota = u32::try_from(self.quotas.games / 2).unwrap_or(u32::MAX);
        let [unlimited, allowed] = [SequentialTest::DEFAULT_MAX_GAMES, half_quota]
            .map(|games| SequentialTest::rounds_within(games, tournament.boards.len()));
        for board in tournament.boards.iter_mut().filter(|board| board.rounds == unlimited) {
            board.rounds = unlimited.min(allowed);
        }
    }

    /// Refuses a tournament that the caller may not run.
    pub fn check_tournament(&self, tournament: &Tournament) -> Result<()> {
        let quotas = &self.quotas;
        if !self.is_restricted() {
            return Ok(());
        }
        let is_a_match = tournament.engines.len() == 2 && tournament.format == Format::RoundRobin;
        if !is_a_match && !tournament.format.is_self_play()
            || !tournament.event.next_stages.is_empty()
        {
            return Err(Forbidden::Format.into());
        }
        if let Format::Tune(tune) = &tournament.format {
            check_limit(
                "the games of a tune's closing check, by default as many as its budget,",
                tune.check_games,
                quotas.games,
            )?;
            // The quotas apply to the highest value that each option may get.
            let mut at_most = tournament.engines[0].clone();
            at_most.settings.options = tune
                .parameters
                .iter()
                .map(|it| (it.name.clone(), it.max.ceil().to_string()))
                .collect();
            quotas.check_engine(&at_most)?;
        }
        if tournament.priority > 0 {
            return Err(Forbidden::Priority.into());
        }
        check_duration("`time_margin`", tournament.conditions.time_margin, MAX_MARGIN)?;
        let start_timeout = Some(tournament.conditions.start_timeout);
        check_duration("`start_timeout`", start_timeout, MAX_START_TIMEOUT)?;
        tournament.engines.iter().try_for_each(|engine| quotas.check_engine(engine))?;
        let controls =
            tournament.boards.chunk_by(|one, next| one.time_control == next.time_control);
        controls.into_iter().try_for_each(|alike| quotas.check_time(&alike[0].time_control))
    }

    /// Refuses a test's stage that may play more games than the quota.
    pub fn check_stage_size(&self, stage: &Tournament) -> Result<()> {
        let games = stage.boards.iter().map(|board| 2 * u64::from(board.rounds)).sum();
        if self.is_restricted() {
            check_limit("a stage's `max_games`", games, self.quotas.games)
        } else {
            Ok(())
        }
    }

    /// Refuses a file that the caller does not own, with the same error as for a missing file. The tournament
    /// must be as the caller sent it, before registered bots are resolved.
    pub fn check_files(&self, tx: &Transaction, tournament: &Tournament) -> Result<()> {
        if !self.is_restricted() {
            return Ok(());
        }
        for engine in tournament.engines.iter().filter(|engine| !engine.settings.withdrawn) {
            for file in engine.files() {
                if !tx.owns_file(&self.name, file.hash)? {
                    let (engine, path) = (engine.name.clone(), file.path.clone());
                    return Err(Conflict::MissingFile { engine, path }.into());
                }
            }
        }
        for board in &tournament.boards {
            if let Openings::Book(book) = &board.openings
                && !tx.owns_file(&self.name, book.hash)?
            {
                return Err(Conflict::MissingBook(board.configuration.name().to_owned()).into());
            }
        }
        Ok(())
    }

    /// Refuses a tournament that the caller may not change. Returns its owner, if it exists.
    pub fn check_is_own(&self, tx: &Transaction, id: TournamentId) -> Result<Option<String>> {
        match tx.tournament_owner(id)? {
            Some(owner) if self.is_restricted() && owner != self.name => {
                Err(Forbidden::OthersTournament(id).into())
            }
            owner => Ok(owner),
        }
    }

    /// Applies a change if the caller may change the tournament, and makes the caller the owner of a new
    /// tournament. Quotas are checked after the change, so an error must roll the transaction back.
    pub fn apply_change(
        &self,
        tx: &Transaction,
        id: TournamentId,
        change: impl FnOnce(&Transaction) -> Result<()>,
    ) -> Result<()> {
        let quotas = &self.quotas;
        let owner = self.check_is_own(tx, id)?;
        let before = self.is_restricted().then(|| tx.unfinished_of(&self.name)).transpose()?;
        change(tx)?;
        if owner.is_none() {
            tx.set_tournament_owner(id, &self.name)?;
        }
        tx.end_holds(&self.name, id)?;
        let Some((tournaments_before, games_before)) = before else { return Ok(()) };
        // An author who is over a lowered quota may still pause and cancel.
        let (tournaments, games) = tx.unfinished_of(&self.name)?;
        if tournaments > quotas.tournaments.max(tournaments_before) {
            return Err(Conflict::TournamentQuota(quotas.tournaments).into());
        }
        if games > quotas.games.max(games_before) {
            return Err(Conflict::GameQuota { games, quota: quotas.games }.into());
        }
        Ok(())
    }
}

fn check_duration(what: &str, asked: Option<Duration>, quota: Duration) -> Result<()> {
    let seconds = asked.unwrap_or_default().as_secs_f64().ceil() as u64;
    check_limit(&format!("{what} in seconds"), seconds, quota.as_secs())
}

fn check_limit(what: &str, asked: u64, quota: u64) -> Result<()> {
    if asked <= quota {
        return Ok(());
    }
    Err(Conflict::SettingQuota { what: what.to_owned(), asked, quota }.into())
}
