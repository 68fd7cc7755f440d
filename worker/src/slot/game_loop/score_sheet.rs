//! The moves, clocks, search results and faults of a game in progress.

use std::time::{Duration, Instant};

use rookery_rules::{Game, Move, ReplayError, Seat};
use rookery_tournament::{
    Adjudicator, Clock, EngineId, Fault, GameSoFar, Job, MoveInfo, PlannedGame, Ruling,
    SearchDetails, Step,
};

use crate::protocol::Turn;

pub(super) struct ScoreSheet<'a> {
    pub job: &'a Job,
    pub planned: &'a PlannedGame,
    pub game: Game,
    pub clocks: Vec<Clock<'a>>,
    adjudicator: Adjudicator,
    /// The adjudication that the last move's score or number calls for.
    pub due: Option<Ruling>,
    /// For each seat, the pauses of the worker that its clock has paid for.
    pub credits: Vec<Duration>,
    pub thoughts: Vec<MoveInfo>,
    /// The bytes of text in the thoughts' details, counting text that was dropped for lack of room.
    text_bytes: usize,
    pub faults: Vec<Fault>,
    /// The name and author that each seat's engine declared.
    pub engine_ids: Vec<EngineId>,
    /// For each seat, whether its own book has run out. The book is then not consulted again.
    pub has_left_book: Vec<bool>,
    pub last_answer_at: Option<Instant>,
    pub overhead: Duration,
    /// Whether two engines may think at once, in which case they must not share a core.
    pub has_ponderer: bool,
    pub has_people: bool,
    /// How many steps of a game with people the arbiter has stored.
    pub stored_steps: usize,
}

impl<'a> ScoreSheet<'a> {
    /// Returns the sheet of a game whose opening has been played.
    pub fn new(
        job: &'a Job,
        planned: &'a PlannedGame,
        opening: &[Move],
    ) -> Result<Self, ReplayError> {
        let game = Game::replay(job.opening.start.clone(), opening, &[])?;
        Ok(Self {
            job,
            planned,
            adjudicator: Adjudicator::new(&job.conditions.adjudication, &game),
            due: None,
            game,
            clocks: job.clocks(planned),
            credits: vec![Duration::ZERO; planned.seating.len()],
            thoughts: Vec::new(),
            text_bytes: 0,
            faults: Vec::new(),
            engine_ids: vec![EngineId::default(); planned.seating.len()],
            has_left_book: vec![false; planned.seating.len()],
            last_answer_at: None,
            overhead: Duration::ZERO,
            has_people: job.players.iter().any(|player| player.engine.is_person()),
            stored_steps: 0,
            has_ponderer: planned.seating.len() == 2
                && job.players.iter().any(|player| player.engine.settings.ponder),
        })
    }

    /// Returns the number of steps so far: moves and forfeits.
    pub fn steps(&self) -> usize {
        self.game.moves().len() + self.faults.len()
    }

    pub fn so_far(&self) -> GameSoFar {
        GameSoFar {
            moves: self.game.moves().to_vec(),
            thoughts: self.thoughts.clone(),
            faults: self.faults.clone(),
        }
    }

    /// Plays the steps of `so_far` that this game lacks. The game must have no opening.
    pub fn catch_up(&mut self, so_far: GameSoFar) -> Result<(), ReplayError> {
        let mut thoughts = so_far.thoughts.into_iter().skip(self.thoughts.len());
        while let Some(step) = Step::next(&self.game, &so_far.moves, &so_far.faults) {
            let seat = self.game.turn();
            step.apply(&mut self.game)?;
            if let Step::Forfeit(fault) = step {
                self.faults.push(fault.clone());
            } else {
                let thought = thoughts.next().unwrap_or_default();
                self.clocks[seat.index()].spend(Duration::from_millis(thought.time_ms.into()));
                self.record_move(seat, thought);
            }
        }
        // Waiting for the arbiter is not the worker's overhead.
        (self.stored_steps, self.last_answer_at) = (self.steps(), None);
        Ok(())
    }

    pub fn turn(&self, seat: Seat) -> Turn<'_> {
        let recording = &self.job.conditions.recording;
        Turn {
            game: &self.game,
            seat,
            clocks: &self.clocks,
            control: &self.job.player(self.planned, seat).time_control,
            detailed: recording.counters || recording.pv,
        }
    }

    /// Records the search behind the move just played, and updates the adjudication.
    pub fn record_move(&mut self, seat: Seat, mut thought: MoveInfo) {
        self.due = self.adjudicator.observe(&self.game, seat, thought.score);
        if let Some(details) = &mut thought.details {
            self.text_bytes += details.text_bytes();
            if self.text_bytes > SearchDetails::MAX_TEXT_BYTES_PER_GAME {
                (details.pv, details.lines, details.warnings) = Default::default();
            }
        }
        self.thoughts.push(thought);
        if self.job.conditions.recording.pv_is_for_spectators {
            self.drop_outdated_pv();
        }
    }

    /// Drops the PV that spectators are no longer shown. Sending every PV would slow quick games.
    fn drop_outdated_pv(&mut self) {
        let Some(outdated) = self.thoughts.iter_mut().nth_back(self.clocks.len()) else { return };
        outdated.details.take_if(|details| {
            self.text_bytes = self.text_bytes.saturating_sub(std::mem::take(&mut details.pv).len());
            **details == SearchDetails::default()
        });
    }

    /// Charges a move's time to the seat's clock. The worker was not running for `pauses` of it.
    pub fn charge_time(&mut self, seat: Seat, asked_at: Instant, took: Duration, pauses: Duration) {
        self.clocks[seat.index()].spend(took);
        self.credits[seat.index()] += pauses;
        if let Some(last_answer_at) = self.last_answer_at.replace(asked_at + took) {
            self.overhead += asked_at - last_answer_at;
        }
    }
}
