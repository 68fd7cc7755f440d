//! Choosing an opening that is not lopsided, by asking one of the job's engines.

use rookery_rules::{Game, Move};
use rookery_tournament::{Clock, Job, Score};

use super::{Assignment, Slot};
use crate::engine::waiter::{Interruption, NoAnswer, PlayResult, TimeLimit, Waiter};
use crate::engine::{EngineError, EngineResult, ProcessSpec, RunningEngine};
use crate::protocol::{Response, Turn};

/// Deep enough to see a piece hang, and a few milliseconds for most engines. A limit by depth also makes
/// every worker choose alike.
const DEPTH: u64 = 8;

impl Slot<'_> {
    /// Returns the moves that the job's games start with.
    pub(super) fn choose_opening(
        &mut self,
        Assignment { job, specs, stop, .. }: &Assignment,
    ) -> PlayResult<Vec<Move>> {
        let (Some(max_score), Some(Some(spec))) = (job.opening.max_score, specs.last()) else {
            return Ok(job.opening.moves.clone());
        };
        let waiter = Waiter { pause_detector: &self.shared.pause_detector, stop };
        let mut judge = self.idle_engines.seat([Some(spec)].into_iter());
        let mut best = (u32::MAX, job.opening.moves.clone());
        for moves in job.opening.candidates() {
            let imbalance = match self.imbalance(&mut judge[0], spec, job, &moves, waiter) {
                Ok(imbalance) => imbalance,
                Err(EngineError::Interrupted(Interruption::Stopped)) => {
                    return Err(Interruption::Stopped);
                }
                // Whatever is wrong shows again in the games, where it is reported.
                Err(_) => None,
            };
            let Some(imbalance) = imbalance else { break };
            if imbalance < best.0 {
                best = (imbalance, moves);
            }
            if imbalance <= max_score {
                break;
            }
        }
        self.idle_engines.take_back(judge);
        Ok(best.1)
    }

    /// Returns how many centipawns either side is ahead after `moves`, or `None` if the engine does not say.
    fn imbalance(
        &mut self,
        place: &mut Option<RunningEngine>,
        spec: &ProcessSpec,
        job: &Job,
        moves: &[Move],
        waiter: Waiter,
    ) -> EngineResult<Option<u32>> {
        let (conditions, timeout) = (&job.conditions, job.conditions.start_timeout);
        let (Ok(game), Some(player)) =
            (Game::replay(job.opening.start.clone(), moves, &[]), job.players.last())
        else {
            return Ok(None);
        };
        let control = player.time_control.within_depth(DEPTH);
        let clocks = vec![Clock::new(&control, None); game.start().configuration().seats()];
        let turn = &Turn::new(&game, &clocks, &control);
        let mut engine = match place.take() {
            Some(engine) => engine,
            None => {
                // A new process would inherit this thread's one core.
                self.placement.release();
                let (engine, problems) = RunningEngine::start(
                    spec,
                    timeout,
                    waiter,
                    self.shared.settings.traffic.as_ref(),
                )?;
                // A game checks the options only of a process that it starts itself.
                let is_overridden =
                    engine.overridden_option(game.start().configuration()).is_some();
                if is_overridden
                    || !problems.iter().all(|it| it.is_lack_of(&conditions.optional_options))
                {
                    return Ok(None);
                }
                engine
            }
        };
        self.placement.move_engine(&mut engine);
        engine = engine.new_game(turn, conditions, waiter)?;
        engine.ask(turn);
        let limit = clocks[0].limit().map_or(TimeLimit::watchdog(timeout), |it| {
            TimeLimit::until(it + timeout, Default::default())
        });
        let score = match waiter.answer(&mut engine, limit, |_| {}).map(|answer| answer.response) {
            Ok(Response::Choice(_, search_info)) => search_info.score,
            Err(NoAnswer::Interrupted(interruption)) => {
                return Err(EngineError::Interrupted(interruption));
            }
            _ => return Ok(None),
        };
        *place = engine.end_game(None, timeout, waiter);
        Ok(score.map(Score::as_number).map(i32::unsigned_abs))
    }
}
