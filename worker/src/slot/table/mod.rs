//! The game loop.

mod audience;
mod own_book;
mod sheet;

use std::{
    thread,
    time::{Duration, Instant},
};

use rookery_rules::{Game, Seat, Termination};
use rookery_tournament::{
    EngineBooks, Fault, Labels, PlannedGame, Report, Rule, Ruling, Transcript,
};
use tokio_util::sync::CancellationToken;

use self::sheet::Sheet;
use super::{
    Assignment,
    placement::Placement,
    sources::{Moment, WrittenFiles},
};
use crate::{
    Settings,
    engine::{Offence, Recipe, Running, Setback},
    protocol::Heard,
    watch::{Answer, Failure, Lapse, Patience, Trouble, Watch},
};

/// A service manager signals a worker and its engines together, and either may notice first.
const SHUTDOWN_NOTICE: Duration = Duration::from_millis(250);

/// One attempt at one game.
pub(super) struct Table<'a, 'slot> {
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

impl Table<'_, '_> {
    pub fn play(mut self) -> Result<Report, Trouble> {
        let played = self.referee().and_then(|report| {
            let mut recipes = self.assignment.recipes.iter().flatten();
            let checked =
                recipes.try_for_each(|recipe| self.check_files(recipe, Moment::AfterAGame));
            checked.map(|()| report).map_err(Trouble::Failure)
        });
        let outcome = played.as_ref().ok().map(|report| &report.transcript.outcome);
        let timeout = self.assignment.job.conditions.start_timeout;
        for place in self.seats {
            *place = place.take().and_then(|engine| engine.end_game(outcome, timeout, self.watch));
        }
        played
    }

    fn check_files(&self, recipe: &Recipe, moment: Moment) -> Result<(), Failure> {
        let (job, programs) = (&self.assignment.job, &self.settings.programs);
        self.written_files.check_unchanged(recipe, moment, job, programs, self.watch)
    }

    fn referee(&mut self) -> Result<Report, Trouble> {
        let job = &self.assignment.job;
        let mut sheet = Sheet::new(job, self.planned).map_err(failure)?;
        self.agree(&mut sheet)?;
        if sheet.has_ponderer {
            self.placement.release();
        }
        for seat in (1..=self.seats.len()).filter_map(Seat::new) {
            if sheet.game.outcome().is_none()
                && sheet.game.position().is_in(seat)
                && let Err(setback) = self.prepare(&sheet, seat)
            {
                self.charge(&mut sheet, seat, setback)?;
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
                && let Err(setback) = self.take_turn(&mut sheet, seat)
            {
                self.charge(&mut sheet, seat, setback)?;
            }
        };
        audience::show_ending(&self.assignment.feed, &sheet);
        let Sheet { game, thoughts, faults, overhead, engine_ids, .. } = sheet;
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

    fn prepare(&mut self, sheet: &Sheet, seat: Seat) -> Result<(), Setback> {
        let Assignment { job, recipes, .. } = self.assignment;
        let Some(recipe) = &recipes[self.planned.seating[seat.index()]] else { return Ok(()) };
        let (turn, conditions) = (&sheet.turn(seat), &job.conditions);
        let place = &mut self.seats[seat.index()];
        if let Some(mut engine) = place.take() {
            self.placement.gather(&mut engine);
            match engine.new_game(turn, conditions, self.watch) {
                // It may have died while idle, which is no part of this game.
                Err(Setback::Offence(Offence { reason: Termination::Crash, .. })) => {}
                ready => return ready.map(|engine| *place = Some(engine)),
            }
        }
        // A new process would inherit this thread's one core.
        self.placement.release();
        let traffic = self.settings.traffic.as_ref();
        let started = Running::start(recipe, conditions.start_timeout, self.watch, traffic);
        // First, since a program that is half rebuilt must not lose a game for crashing.
        self.check_files(recipe, Moment::AfterAStart)?;
        let (engine, mut option_problems) = started?;
        option_problems.extend(engine.overridden_option(job.opening.start.configuration()));
        if conditions.strict_options && !option_problems.is_empty() {
            let (name, problems) = (&recipe.engine.name, option_problems.join("\n  "));
            let reason = format!("engine {name:?} does not take its options\n  {problems}");
            return Err(Failure::of_engine(&recipe.engine, reason).into());
        }
        self.seats[seat.index()] = Some(engine.new_game(turn, conditions, self.watch)?);
        Ok(())
    }

    fn take_turn(&mut self, sheet: &mut Sheet, seat: Seat) -> Result<(), Setback> {
        let job = &self.assignment.job;
        let Some(mut engine) = self.seats[seat.index()].take() else {
            return Err(Setback::Trouble(failure(format_args!(
                "seat {} has no engine",
                seat.number()
            ))));
        };
        let limit = sheet.clocks[seat.index()].limit();
        let patience = match limit {
            Some(limit) => Patience::until(limit, sheet.credits[seat.index()]),
            None => Patience::watchdog(job.conditions.start_timeout),
        };
        self.placement.gather(&mut engine);
        if engine.recipe().engine.ponder {
            let played = sheet.game.moves().last().copied();
            engine = engine.interrupt(played, job.conditions.start_timeout, self.watch)?;
        }
        if let Some(timeout) = job.conditions.ping_timeout {
            engine = engine.ping(timeout, self.watch)?;
        }
        let feed = &*self.assignment.feed;
        if feed.is_wanted() {
            audience::show(feed, sheet, Some(Instant::now()));
        }
        engine.ask(&sheet.turn(seat));
        let answer = self.watch.answer(&mut engine, patience, |thinker| {
            self.placement.release();
            self.placement.gather(thinker);
            audience::show(feed, sheet, Some(thinker.asked_at()));
            if audience::is_overtaken(feed, sheet) {
                self.watch.stop.cancel();
            }
            let others = self.seats.iter_mut().flatten();
            others.filter(|other| other.recipe().engine.ponder).for_each(Running::drain);
        });
        let Answer { heard, took, gaps } = match answer {
            Ok(answer) => answer,
            Err(lapse) => return Err(blame(engine, lapse, limit)),
        };

        let (chosen, opinion) = match heard {
            Heard::Choice(Some(chosen), opinion) => (chosen, opinion),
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
        let mut thought = engine.thought(&sheet.turn(seat), opinion, took);
        if !warnings.is_empty() {
            thought.details.get_or_insert_default().warnings = warnings;
        }
        sheet.note(seat, thought);
        sheet.time(seat, engine.asked_at(), took, gaps);
        if !sheet.has_ponderer {
            self.placement.observe(took);
        } else if engine.recipe().engine.ponder && sheet.game.outcome().is_none() {
            engine.ponder(&sheet.turn(seat));
        }
        self.seats[seat.index()] = Some(engine);
        Ok(())
    }

    /// Puts a seat out, if the setback is its engine's own fault.
    fn charge(&self, sheet: &mut Sheet, seat: Seat, setback: Setback) -> Result<(), Trouble> {
        let offence = match setback {
            Setback::Offence(offence) => offence,
            Setback::Trouble(trouble) => return Err(trouble),
        };
        if offence.may_be_a_kill() {
            thread::sleep(SHUTDOWN_NOTICE);
        }
        if self.watch.stop.is_cancelled()
            || (offence.reason == Termination::Crash && self.drain.is_cancelled())
        {
            return Err(Trouble::Stopped);
        }
        let Offence { reason, after, detail, remains } = offence;
        sheet.game.forfeit(seat, reason).map_err(failure)?;
        sheet.faults.extend(sheet.game.forfeits().last().map(|&forfeit| Fault {
            forfeit,
            time_ms: millis_rounded_up(after),
            detail,
            exchange: remains.exchange,
            stderr: remains.stderr,
        }));
        sheet.last_answer_at = None;
        Ok(())
    }
}

/// Names what went wrong with a move that was to take at most `limit`.
fn blame(engine: Running, lapse: Lapse, limit: Option<Duration>) -> Setback {
    match (lapse, limit) {
        (Lapse::Closed(after), _) => engine.crashed(after, "while it was to move"),
        (Lapse::Late(after), Some(limit)) => {
            let detail = format!(
                "took {} ms or more, with {} ms allowed",
                millis_rounded_up(after),
                limit.as_millis()
            );
            engine.convict(Termination::Time, after, detail)
        }
        (Lapse::Late(after), None) => {
            let detail = format!(
                "gave no move in {after:.1?}, the longest that a search without a clock may take"
            );
            engine.convict(Termination::Stall, after, detail)
        }
        (Lapse::Trouble(trouble), _) => Setback::Trouble(trouble),
    }
}

fn failure(cause: impl std::fmt::Display) -> Trouble {
    Trouble::Failure(Failure::of_the_worker(format!("cannot referee the game: {cause}")))
}

fn millis_rounded_up(time: Duration) -> u32 {
    time.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u32::MAX)
}
