//! The game loop.

mod own_book;
mod score_sheet;
mod spectators;

use std::thread;
use std::time::{Duration, Instant};

use rookery_rules::{Game, Move, Seat, Termination};
use rookery_tournament::{Fault, PgnNames, PlannedGame, Report, Rule, Ruling, Transcript};

use self::score_sheet::ScoreSheet;
use super::file_changes::CheckTime;
use super::placement::Placement;
use super::{Assignment, Shared};
use crate::JobError;
use crate::engine::waiter::{Answer, Interruption, NoAnswer, PlayResult, TimeLimit, Waiter};
use crate::engine::{EngineError, EngineFault, EngineResult, ProcessSpec, RunningEngine};
use crate::protocol::Response;

/// How long to wait for a shutdown after an engine was killed. A service manager signals a worker
/// and its engines together, and the engine may die before the worker notices.
const SHUTDOWN_NOTICE: Duration = Duration::from_millis(250);

/// One attempt at one game.
pub(super) struct GameLoop<'a, 'slot> {
    pub assignment: &'a Assignment,
    pub planned: &'a PlannedGame,
    /// The moves that the game starts with.
    pub opening: &'a [Move],
    /// Each seat's engine. An engine that forfeits, or whose search is aborted, is removed.
    pub seats: &'a mut [Option<RunningEngine>],
    pub placement: &'a mut Placement<'slot>,
    pub waiter: Waiter<'a>,
    pub shared: &'a Shared,
}

impl GameLoop<'_, '_> {
    pub fn play(mut self) -> PlayResult<Report> {
        let played = self.referee().and_then(|report| {
            let mut specs = self.assignment.specs.iter().flatten();
            let checked = specs.try_for_each(|spec| self.check_files(spec, CheckTime::AfterAGame));
            checked.map(|()| report).map_err(Interruption::Failure)
        });
        let outcome = played.as_ref().ok().map(|report| &report.transcript.outcome);
        let timeout = self.assignment.job.conditions.start_timeout;
        for place in self.seats {
            *place = place.take().and_then(|engine| engine.end_game(outcome, timeout, self.waiter));
        }
        played
    }

    fn check_files(&self, spec: &ProcessSpec, moment: CheckTime) -> Result<(), JobError> {
        let (job, programs) = (&self.assignment.job, &self.shared.settings.programs);
        self.shared.written_files.check_unchanged(spec, moment, job, programs, self.waiter)
    }

    fn referee(&mut self) -> PlayResult<Report> {
        let job = &self.assignment.job;
        let mut sheet = ScoreSheet::new(job, self.planned, self.opening).map_err(failure)?;
        self.sync_with_arbiter(&mut sheet)?;
        if sheet.has_ponderer {
            self.placement.release();
        }
        for seat in (1..=self.seats.len()).filter_map(Seat::new) {
            if sheet.game.outcome().is_none()
                && sheet.game.position().is_in(seat)
                && let Err(error) = self.prepare(&sheet, seat)
            {
                self.forfeit_for(&mut sheet, seat, error)?;
            }
            if let Some(engine) = &self.seats[seat.index()] {
                sheet.engine_ids[seat.index()] = engine.engine_id();
            }
        }

        let mut ruling = None;
        let outcome = loop {
            self.sync_with_arbiter(&mut sheet)?;
            if let Some(outcome) = sheet.game.outcome() {
                break outcome.clone();
            }
            let seat = sheet.game.turn();
            ruling = self.probe_tablebases(&sheet.game).or(sheet.due);
            if let Some(Ruling { winner, .. }) = ruling {
                sheet.game.adjudicate(winner).map_err(failure)?;
            } else if self.is_person(seat) {
                self.await_person(&mut sheet)?;
            } else if !self.play_book_move(&mut sheet, seat)?
                && let Err(error) = self.take_turn(&mut sheet, seat)
            {
                self.forfeit_for(&mut sheet, seat, error)?;
            }
        };
        spectators::show_ending(&self.assignment.feed, &sheet);
        let ScoreSheet { game, thoughts, faults, overhead, engine_ids, .. } = sheet;
        let (moves, time_scale) = (game.moves().to_vec(), self.assignment.time_scale);
        let labels = PgnNames { engine_ids, opening_tags: Vec::new() };
        let stderr = self.take_stderr();
        let transcript = Transcript {
            moves,
            thoughts,
            faults,
            ruling,
            outcome,
            time_scale,
            labels,
            stderr,
            tune_step: job.tune_values.as_ref().map(|it| it.step),
        };
        let (tournament, index) = (job.key.tournament, self.planned.index);
        Ok(Report {
            tournament,
            index,
            transcript,
            overhead,
            check: None,
            builds: self.assignment.builds.to_vec(),
            fen: job.opening.generated_fen(),
        })
    }

    /// Returns the value of [`Transcript::stderr`]. What an engine wrote before a forfeit is in its fault.
    fn take_stderr(&self) -> Vec<String> {
        // Taken even if it is not kept, so that a later game shows only its own.
        let tails = self.seats.iter().map(|seat| seat.as_ref().map(RunningEngine::take_stderr));
        let tails: Vec<_> = tails.map(Option::unwrap_or_default).collect();
        let is_kept =
            self.assignment.job.conditions.keep_stderr && tails.iter().any(|it| !it.is_empty());
        if is_kept { tails } else { Vec::new() }
    }

    fn probe_tablebases(&self, game: &Game) -> Option<Ruling> {
        let syzygy = self.assignment.job.conditions.adjudication.syzygy;
        let rule = syzygy.filter(|rule| rule.covers(game.position()))?;
        let winner =
            self.shared.settings.tablebases.as_ref()?.winner(game.position(), rule.ignore_fifty)?;
        rule.accepts(winner).then_some(Ruling { rule: Rule::Syzygy, winner })
    }

    fn prepare(&mut self, sheet: &ScoreSheet, seat: Seat) -> EngineResult {
        let Assignment { job, specs, .. } = self.assignment;
        let Some(spec) = &specs[self.planned.seating[seat.index()]] else { return Ok(()) };
        let (turn, conditions) = (&sheet.turn(seat), &job.conditions);
        let (place, varied) =
            (&mut self.seats[seat.index()], job.varied_options(self.planned, seat));
        if let Some(mut engine) = place.take() {
            self.placement.move_engine(&mut engine);
            engine.vary(varied)?;
            match engine.new_game(turn, conditions, self.waiter) {
                // The engine may have died while idle, which must not cost it this game.
                Err(EngineError::Fault(fault)) if fault.reason == Termination::Crash => {}
                ready => return ready.map(|engine| *place = Some(engine)),
            }
        }
        // A new process would inherit this thread's one core.
        self.placement.release();
        let traffic = self.shared.settings.traffic.as_ref();
        let started = RunningEngine::start(spec, conditions.start_timeout, self.waiter, traffic);
        // Checked before the start's result: a half-rebuilt program must not lose by crashing.
        self.check_files(spec, CheckTime::AfterAStart)?;
        let (mut engine, mut option_problems) = started?;
        option_problems.extend(engine.overridden_option(job.opening.start.configuration()));
        option_problems.retain(|problem| !problem.is_lack_of(&conditions.optional_options));
        if conditions.strict_options && !option_problems.is_empty() {
            let (engine, problems) = (spec.engine.name.clone(), option_problems);
            return Err(JobError::Options { engine, problems }.into());
        }
        engine.vary(varied)?;
        self.seats[seat.index()] = Some(engine.new_game(turn, conditions, self.waiter)?);
        Ok(())
    }

    fn take_turn(&mut self, sheet: &mut ScoreSheet, seat: Seat) -> EngineResult {
        let job = &self.assignment.job;
        let mut engine = self.seats[seat.index()].take().ok_or(JobError::EmptySeat(seat))?;
        let limit = sheet.clocks[seat.index()].limit();
        let time_limit = match limit {
            Some(limit) => TimeLimit::until(limit, sheet.credits[seat.index()]),
            None => TimeLimit::watchdog(job.conditions.start_timeout),
        };
        self.placement.move_engine(&mut engine);
        if engine.settings().ponder {
            let played = sheet.game.moves().last().copied();
            engine = engine.interrupt(played, job.conditions.start_timeout, self.waiter)?;
        }
        if let Some(timeout) = job.conditions.ping_timeout {
            engine = engine.ping(timeout, self.waiter)?;
        }
        let feed = &*self.assignment.feed;
        if feed.is_wanted() {
            spectators::show(feed, sheet, Some(Instant::now()));
        }
        engine.ask(&sheet.turn(seat));
        let answer = self.waiter.answer(&mut engine, time_limit, |thinker| {
            self.placement.release();
            self.placement.move_engine(thinker);
            spectators::show(feed, sheet, Some(thinker.asked_at()));
            if spectators::has_resignation(feed, sheet) {
                self.waiter.stop.cancel();
            }
            let others = self.seats.iter_mut().flatten();
            others.filter(|other| other.settings().ponder).for_each(RunningEngine::drain);
        });
        let Answer { response, took, pauses } = match answer {
            Ok(answer) => answer,
            Err(cause) => return Err(no_answer_error(engine, cause, limit)),
        };

        let (chosen, search_info) = match response {
            Response::Choice(Some(chosen), search_info) => (chosen, search_info),
            Response::Forfeit(reason, detail) => return Err(engine.kill_for(reason, took, detail)),
            Response::Choice(None, _) | Response::Ready => {
                let detail = format!("answered {:?}, which names no move", engine.last_line());
                return Err(engine.kill_for(Termination::IllegalMove, took, detail));
            }
        };
        let warnings = engine.output_warnings(&sheet.game, chosen);
        if let Err(refusal) = sheet.game.play(chosen) {
            let detail = format!("answered {:?}, which is refused: {refusal}", engine.last_line());
            return Err(engine.kill_for(Termination::IllegalMove, took, detail));
        }
        let mut thought = engine.thought(&sheet.turn(seat), search_info, took);
        if !warnings.is_empty() {
            thought.details.get_or_insert_default().warnings = warnings;
        }
        sheet.record_move(seat, thought);
        sheet.charge_time(seat, engine.asked_at(), took, pauses);
        if !sheet.has_ponderer {
            self.placement.observe(took);
        } else if engine.settings().ponder && sheet.game.outcome().is_none() {
            engine.ponder(&sheet.turn(seat));
        }
        self.seats[seat.index()] = Some(engine);
        Ok(())
    }

    /// Forfeits the seat if the error is its engine's fault. Otherwise returns the interruption.
    fn forfeit_for(&self, sheet: &mut ScoreSheet, seat: Seat, error: EngineError) -> PlayResult {
        let fault = match error {
            EngineError::Fault(fault) => *fault,
            EngineError::Interrupted(interruption) => return Err(interruption),
        };
        if fault.may_be_external_kill() {
            thread::sleep(SHUTDOWN_NOTICE);
        }
        if self.waiter.stop.is_cancelled()
            || (fault.reason == Termination::Crash && self.shared.drain.is_cancelled())
        {
            return Err(Interruption::Stopped);
        }
        let EngineFault { reason, after, detail, exit_report } = fault;
        let can_be_repeated =
            !matches!(reason, Termination::Time | Termination::Resignation) && !sheet.has_people;
        sheet.game.forfeit(seat, reason).map_err(failure)?;
        sheet.faults.extend(sheet.game.forfeits().last().map(|&forfeit| Fault {
            forfeit,
            time_ms: millis_rounded_up(after),
            detail: exit_report.with_refusals(&detail),
            exchange: exit_report.exchange,
            stderr: exit_report.stderr,
            dialogue: if can_be_repeated { exit_report.dialogue } else { String::new() },
        }));
        sheet.last_answer_at = None;
        Ok(())
    }
}

/// Returns the error for an engine that gave no move. `limit` is the time that its clock allowed.
fn no_answer_error(engine: RunningEngine, cause: NoAnswer, limit: Option<Duration>) -> EngineError {
    match (cause, limit) {
        (NoAnswer::Closed(after), _) => engine.crashed(after, "while it was to move"),
        (NoAnswer::Late(after), Some(limit)) => {
            let (took, allowed) = (millis_rounded_up(after), limit.as_millis());
            let detail = format!("took {took} ms or more, with {allowed} ms allowed");
            engine.kill_for(Termination::Time, after, detail)
        }
        (NoAnswer::Late(after), None) => {
            let detail = format!(
                "gave no move in {after:.1?}, the longest that a search without a clock may take"
            );
            engine.kill_for(Termination::Stall, after, detail)
        }
        (NoAnswer::Interrupted(interruption), _) => EngineError::Interrupted(interruption),
    }
}

fn failure(cause: impl std::error::Error + Send + Sync + 'static) -> Interruption {
    Interruption::Failure(JobError::Referee(cause.into()))
}

fn millis_rounded_up(time: Duration) -> u32 {
    time.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u32::MAX)
}
