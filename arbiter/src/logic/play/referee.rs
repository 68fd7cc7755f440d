//! Which steps may be added to a stored game.

use std::{sync::Arc, time::Duration};

use rookery_proto::v1::State;
use rookery_rules::{Game, Move, SanError, Seat, Termination};
use rookery_tournament::{Fault, GameSoFar, Job, MAX_PLIES, MoveInfo, TournamentId};

use crate::logic::error::{Error, Invalid, NotFound, Result, invalid};
use crate::model::{schedule::Schedule, verify::verify_so_far};
use crate::storage::store::{Play, Progress, StoreError, Transaction};

pub enum Action {
    Move(String),
    Resign,
    /// A resignation that the arbiter makes for a person who has not moved for days.
    Abandon,
}

pub(super) struct ReplayedGame {
    pub progress: Progress,
    pub schedule: Arc<Schedule>,
    pub job: Job,
    pub play: Play,
    pub game: Game,
    /// The time left, by seat.
    pub clocks: Vec<Option<Duration>>,
}

impl ReplayedGame {
    pub fn read(tx: &Transaction, id: TournamentId) -> Result<Self> {
        let (play, progress) =
            tx.play(id)?.zip(tx.progress(id)?).ok_or(NotFound::GameWithPeople(id))?;
        let schedule = tx.schedule(&progress)?;
        let matchup =
            schedule.matchup(0).ok_or_else(|| StoreError::damaged("an unplanned game"))?;
        let job = schedule.job(&matchup, &[0]).map_err(StoreError::damaged)?;
        let (game, clocks) =
            verify_so_far(&job, &job.games[0], &play.story).map_err(StoreError::damaged)?;
        Ok(Self { progress, schedule, job, play, game, clocks })
    }

    pub fn team_to_move(&self) -> usize {
        self.game.start().configuration().team_of(self.game.turn())
    }

    /// Returns the game after a person's action, or why the action is not allowed.
    pub fn after(&self, team: usize, action: &Action) -> Result<GameSoFar> {
        if self.progress.state == State::Cancelled || is_over(&self.game) {
            return Err(Invalid::GameOver.into());
        }
        let (mut game, mut story) = (self.game.clone(), self.play.story.clone());
        let is_their_turn = self.team_to_move() == team;
        let time_ms =
            if is_their_turn { self.play.idle_ms().try_into().unwrap_or(u32::MAX) } else { 0 };
        let detail = match action {
            Action::Move(_) if !is_their_turn => {
                return Err(Invalid::NotYourTurn(game.turn()).into());
            }
            Action::Move(text) => {
                let chosen = text.parse::<Move>().or_else(|malformed| {
                    match game.position().parse_san(text) {
                        Err(SanError::Malformed) => Err(Error::from(Invalid::IllegalMove {
                            reason: malformed,
                            text: text.chars().take(20).collect(),
                        })),
                        other => other.map_err(|cause| {
                            Invalid::IllegalSan { cause, text: text.chars().take(20).collect() }
                                .into()
                        }),
                    }
                });
                let played = game.play(chosen?);
                let explain =
                    |reason| Invalid::IllegalMove { reason, text: text.chars().take(20).collect() };
                story.moves.push(played.map_err(explain)?);
                story.thoughts.push(MoveInfo { time_ms, ..MoveInfo::default() });
                return Ok(story);
            }
            Action::Resign => "resigned",
            Action::Abandon => "left the game",
        };
        for &seat in &self.game.start().configuration().teams()[team] {
            if game.forfeit(seat, Termination::Resignation).is_ok() {
                let fault = |&forfeit| Fault::new(forfeit, time_ms, detail.to_owned());
                story.faults.extend(game.forfeits().last().map(fault));
            }
        }
        if story.steps() == self.play.story.steps() {
            return Err(Invalid::SeatsOut.into());
        }
        Ok(story)
    }

    /// Returns the game with a worker's new steps added. Returns `None` if the worker offers no new step, or
    /// has missed a resignation.
    pub fn continued_by_bots(&self, offered: GameSoFar) -> Result<Option<GameSoFar>> {
        let mut story = self.play.story.clone();
        if offered.steps() == story.steps() || !offered.continues(&story) {
            return Ok(None);
        }
        let (moves, faults) =
            (&offered.moves[story.moves.len()..], &offered.faults[story.faults.len()..]);
        // A worker waits for each move to be stored before it does anything more.
        if moves.len() + usize::from(!faults.is_empty()) > 1 {
            return Err(Invalid::SeveralSteps.into());
        }
        let forfeiters = faults.iter().map(|fault| fault.forfeit.seat);
        let mover = moves.first().map(|_| self.game.turn());
        if forfeiters.chain(mover).any(|seat| self.is_person(seat)) {
            return Err(Invalid::StepForPerson.into());
        }
        story.moves.extend(moves);
        story.faults.extend_from_slice(faults);
        story.thoughts.extend(offered.thoughts.into_iter().skip(story.thoughts.len()));
        Ok(Some(story))
    }

    /// Replays a game with new steps, and stores it if it is legal.
    pub fn save(&self, tx: &Transaction, story: &GameSoFar) -> Result<()> {
        let (game, _) = verify_so_far(&self.job, &self.job.games[0], story).map_err(invalid)?;
        let awaits_person = !is_over(&game) && self.is_person(game.turn());
        let story = GameSoFar { moves: game.moves().to_vec(), ..story.clone() };
        Ok(tx.save_play(self.progress.id, &story, awaits_person)?)
    }

    fn is_person(&self, seat: Seat) -> bool {
        self.job.seats(&self.job.games[0]).nth(seat.index()).is_some_and(|it| it.is_person())
    }
}

fn is_over(game: &Game) -> bool {
    game.outcome().is_some() || game.moves().len() >= MAX_PLIES
}
