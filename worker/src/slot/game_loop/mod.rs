//! The game loop.

mod own_book;
mod score_sheet;
mod spectators;

use std::{
    thread,
    time::{Duration, Instant},
};

use rookery_rules::{Game, Seat, Termination};
use rookery_tournament::{
    EngineBooks, Fault, Labels, PlannedGame, Report, Rule, Ruling, Transcript,
};
use tokio_util::sync::CancellationToken;

use self::score_sheet::ScoreSheet;
use super::{
    Assignment,
    placement::Placement,
    sources::{Moment, WrittenFiles},
};
use crate::{
    Settings,
    engine::{
        EngineError, EngineFault, ProcessSpec, Running,
        watch::{Answer, Failure, Interruption, NoAnswer, TimeLimit, Watch},
    },
    protocol::Heard,
};

/// A service manager signals a worker and its engines together, and either may notice first.
const SHUTDOWN_NOTICE: Duration = Duration::from_millis(250);

/// One attempt at one game.
pub(super) struct GameLoop<'a, 'slot> {
    pub assignment: &'a Assignment,
    pub planned: &'a PlannedGame,
    /// Each seat's engine. One that is at fault, or is cut off in its thinking, does not come back.
    pub seats: &'a mut [Option<Running>],
    pub placement: &'a mut Placement<'slot>,
    pub watch: Watch<'a>,
    pub drain: &'a CancellationToken,
    pub settings: &'a Settings,
    pub written_files: &'a WrittenFiles,
    pub engine_books: &'a EngineBooks,
}

impl GameLoop<'_, '_> {
    pub fn play(mut self) -> Result<Report, Interruption> {
        let played = self.referee().and_then(|report| {
            let mut specs = self.assignment.specs.iter().flatten();
            let checked = specs.try_for_each(|spec| self.check_files(spec, Moment::AfterAGame));
            checked.map(|()| report).map_err(Interruption::Failure)
        });
        let outcome = played.as_ref().ok().map(|report| &report.transcript.outcome);
        let timeout = self.assignment.job.conditions.start_timeout;
        for place in self.seats {
            *place = place.take().and_then(|engine| engine.end_game(outcome, timeout, self.watch));
        }
        played
    }

    fn check_files(&self, spec: &ProcessSpec, moment: Moment) -> Result<(), Failure> {
        let (job, programs) = (&self.assignment.job, &self.settings.programs);
        self.written_files.check_unchanged(spec, moment, job, programs, self.watch)
    }

    fn referee(&mut self) -> Result<Report, Interruption> {
        let job = &self.assignment.job;
        let mut sheet = ScoreSheet::new(job, self.planned).map_err(failure)?;
        self.agree(&mut sheet)?;
        if sheet.has_ponderer {
            self.placement.release();
        }
        for seat in (1..=self.seats.len()).filter_map(Seat::new) {
            if sheet.game.outcome().is_none()
                && sheet.game.position().is_in(seat)
                && let Err(error) = self.prepare(&sheet, seat)
            {
                self.charge(&mut sheet, seat, error)?;
            }
            if let Some(engine) = &self.seats[seat.index()] {
                sheet.engine_ids[seat.index()] = engine.engine_id();
            }
        }

        let mut ruling = None;
        let outcome = loop {
            self.agree(&mut sheet)?;
            if let Some(outcome) = sheet.game.outcome() {
                break outcome.clone();
            }
            let seat = sheet.game.turn();
            ruling = self.ask_the_tables(&sheet.game).or(sheet.due);
            if let Some(Ruling { winner, .. }) = ruling {
                sheet.game.adjudicate(winner).map_err(failure)?;
            } else if self.is_person(seat) {
                self.await_person(&mut sheet)?;
            } else if !self.play_from_own_book(&mut sheet, seat)?
                && let Err(error) = self.take_turn(&mut sheet, seat)
            {
                self.charge(&mut sheet, seat, error)?;
            }
        };
        spectators::show_ending(&self.assignment.feed, &sheet);
        let ScoreSheet { game, thoughts, faults, overhead, engine_ids, .. } = sheet;
        let time_scale = self.assignment.time_scale;
        let transcript = Transcript {
            moves: game.moves().to_vec(),
            thoughts,
            faults,
            ruling,
            outcome,
            time_scale,
            labels: Labels { engine_ids, opening_tags: Vec::new() },
        };
        Ok(Report {
            tournament: job.key.tournament,
            index: self.planned.index,
            transcript,
            overhead,
            check: None,
        })
    }

    fn ask_the_tables(&self, game: &Game) -> Option<Ruling> {
        let rule = self
            .assignment
            .job
            .conditions
            .adjudication
            .syzygy
            .filter(|rule| rule.covers(game.position()))?;
        let winner =
            self.settings.tablebases.as_ref()?.winner(game.position(), rule.ignore_fifty)?;
        rule.accepts(winner).then_some(Ruling { rule: Rule::Syzygy, winner })
    }

    fn prepare(&mut self, sheet: &ScoreSheet, seat: Seat) -> Result<(), EngineError> {
        let Assignment { job, specs, .. } = self.assignment;
        let Some(spec) = &specs[self.planned.seating[seat.index()]] else { return Ok(()) };
        let (turn, conditions) = (&sheet.turn(seat), &job.conditions);
        let place = &mut self.seats[seat.index()];
        if let Some(mut engine) = place.take() {
            self.placement.gather(&mut engine);
            match engine.new_game(turn, conditions, self.watch) {
                // It may have died while idle, which is no part of this game.
                Err(EngineError::EngineFault(EngineFault {
                    reason: Termination::Crash, ..
                })) => {}
                ready => return ready.map(|engine| *place = Some(engine)),
            }
        }
        // A new process would inherit this thread's one core.
        self.placement.release();
        let traffic = self.settings.traffic.as_ref();
        let started = Running::start(spec, conditions.start_timeout, self.watch, traffic);
        // First, since a program that is half rebuilt must not lose a game for crashing.
        self.check_files(spec, Moment::AfterAStart)?;
        let (engine, mut option_problems) = started?;
        option_problems.extend(engine.overridden_option(job.opening.start.configuration()));
        if conditions.strict_options && !option_problems.is_empty() {
            let problems = Vec::from_iter(option_problems.iter().map(ToString::to_string));
            let (name, problems) = (&spec.engine.name, problems.join("\n  "));
            let reason = format!("engine {name:?} does not take its options\n  {problems}");
            return Err(Failure::of_engine(&spec.engine, reason).into());
        }
        self.seats[seat.index()] = Some(engine.new_game(turn, conditions, self.watch)?);
        Ok(())
    }

    fn take_turn(&mut self, sheet: &mut ScoreSheet, seat: Seat) -> Result<(), EngineError> {
        let job = &self.assignment.job;
        let Some(mut engine) = self.seats[seat.index()].take() else {
            return Err(EngineError::Interruption(failure(format_args!(
                "seat {} has no engine",
                seat.number()
            ))));
        };
        let limit = sheet.clocks[seat.index()].limit();
        let time_limit = match limit {
            Some(limit) => TimeLimit::until(limit, sheet.credits[seat.index()]),
            None => TimeLimit::watchdog(job.conditions.start_timeout),
        };
        self.placement.gather(&mut engine);
        if engine.spec().engine.ponder {
            let played = sheet.game.moves().last().copied();
            engine = engine.interrupt(played, job.conditions.start_timeout, self.watch)?;
        }
        if let Some(timeout) = job.conditions.ping_timeout {
            engine = engine.ping(timeout, self.watch)?;
        }
        let feed = &*self.assignment.feed;
        if feed.is_wanted() {
            spectators::show(feed, sheet, Some(Instant::now()));
        }
        engine.ask(&sheet.turn(seat));
        let answer = self.watch.answer(&mut engine, time_limit, |thinker| {
            self.placement.release();
            self.placement.gather(thinker);
            spectators::show(feed, sheet, Some(thinker.asked_at()));
            if spectators::is_overtaken(feed, sheet) {
                self.watch.stop.cancel();
            }
            let others = self.seats.iter_mut().flatten();
            others.filter(|other| other.spec().engine.ponder).for_each(Running::drain);
        });
        let Answer { heard, took, pauses } = match answer {
            Ok(answer) => answer,
            Err(no_answer) => return Err(blame(engine, no_answer, limit)),
        };

        let (chosen, search_info) = match heard {
            Heard::Choice(Some(chosen), search_info) => (chosen, search_info),
            Heard::Forfeit(reason, detail) => return Err(engine.convict(reason, took, detail)),
            Heard::Choice(None, _) | Heard::Ready => {
                let detail = format!("answered {:?}, which names no move", engine.last_line());
                return Err(engine.convict(Termination::IllegalMove, took, detail));
            }
        };
        let warnings = engine.output_warnings(&sheet.game, chosen);
        if let Err(refusal) = sheet.game.play(chosen) {
            let detail = format!("answered {:?}, which is refused: {refusal}", engine.last_line());
            return Err(engine.convict(Termination::IllegalMove, took, detail));
        }
        let mut thought = engine.thought(&sheet.turn(seat), search_info, took);
        if !warnings.is_empty() {
            thought.details.get_or_insert_default().warnings = warnings;
        }
        sheet.note(seat, thought);
        sheet.time(seat, engine.asked_at(), took, pauses);
        if !sheet.has_ponderer {
            self.placement.observe(took);
        } else if engine.spec().engine.ponder && sheet.game.outcome().is_none() {
            engine.ponder(&sheet.turn(seat));
        }
        self.seats[seat.index()] = Some(engine);
        Ok(())
    }

    /// Puts a seat out, if the setback is its engine's own fault.
    fn charge(
        &self,
        sheet: &mut ScoreSheet,
        seat: Seat,
        error: EngineError,
    ) -> Result<(), Interruption> {
        let fault = match error {
            EngineError::EngineFault(fault) => fault,
            EngineError::Interruption(interruption) => return Err(interruption),
        };
        if fault.may_be_a_kill() {
            thread::sleep(SHUTDOWN_NOTICE);
        }
        if self.watch.stop.is_cancelled()
            || (fault.reason == Termination::Crash && self.drain.is_cancelled())
        {
            return Err(Interruption::Stopped);
        }
        let EngineFault { reason, after, detail, exit_report } = fault;
        sheet.game.forfeit(seat, reason).map_err(failure)?;
        sheet.faults.extend(sheet.game.forfeits().last().map(|&forfeit| Fault {
            forfeit,
            time_ms: millis_rounded_up(after),
            detail,
            exchange: exit_report.exchange,
            stderr: exit_report.stderr,
        }));
        sheet.last_answer_at = None;
        Ok(())
    }
}

/// Names what went wrong with a move that was to take at most `limit`.
fn blame(engine: Running, no_answer: NoAnswer, limit: Option<Duration>) -> EngineError {
    match (no_answer, limit) {
        (NoAnswer::Closed(after), _) => engine.crashed(after, "while it was to move"),
        (NoAnswer::Late(after), Some(limit)) => {
            let detail = format!(
                "took {} ms or more, with {} ms allowed",
                millis_rounded_up(after),
                limit.as_millis()
            );
            engine.convict(Termination::Time, after, detail)
        }
        (NoAnswer::Late(after), None) => {
            let detail = format!(
                "gave no move in {after:.1?}, the longest that a search without a clock may take"
            );
            engine.convict(Termination::Stall, after, detail)
        }
        (NoAnswer::Interruption(interruption), _) => EngineError::Interruption(interruption),
    }
}

fn failure(cause: impl std::fmt::Display) -> Interruption {
    Interruption::Failure(Failure::of_the_worker(format!("cannot referee the game: {cause}")))
}

fn millis_rounded_up(time: Duration) -> u32 {
    time.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u32::MAX)
}
