//! Checking a worker's report by replaying its game.

use std::{borrow::Cow, error::Error, sync::Arc, time::Duration};

use rookery_rules::{Game, Move, MoveError, Outcome, Seat, Termination};
use rookery_tournament::{
    Adjudicator, Clock, Fault, GameSoFar, Job, MoveInfo, PlannedGame, Rule, Ruling, Step, Syzygy,
    Transcript,
};

type Result<T, E = BadReport> = std::result::Result<T, E>;

/// Why a report is refused. Moves are numbered from 1, counting the moves of all seats.
#[derive(Clone, Debug, thiserror::Error)]
pub enum BadReport {
    #[error("{0}")]
    Malformed(Arc<dyn Error + Send + Sync>),
    #[error("no game has this index")]
    UnknownIndex,
    #[error("there must be one thought for each move after the opening")]
    ThoughtCount,
    #[error("the game does not start with its opening")]
    WrongOpening,
    #[error("the game's `tune_step` is missing or unknown, or is set outside a tune")]
    TuneStep,
    #[error("move {number}, {played}, is illegal: {reason}")]
    IllegalMove { number: usize, played: Move, reason: MoveError },
    #[error("the clocks were scaled, and the tournament has no `scale_time`")]
    ScaledClocks,
    #[error("move {number} came after seat {seat}'s flag fell")]
    LateMove { number: usize, seat: Seat },
    #[error("seat {seat} still had time after {time_ms} ms")]
    StillHadTime { seat: Seat, time_ms: u32 },
    #[error("the moves end in {} with places {:?}, not in {} with places {:?}", real.termination, real.places, claimed.termination, claimed.places)]
    WrongOutcome { real: Outcome, claimed: Outcome },
    #[error("the moves leave the game unfinished, not ended by {0}")]
    Unfinished(Termination),
    #[error("the game was to be adjudicated after move {0}")]
    PlayedPastAdjudication(usize),
    #[error("the tournament's rules adjudicate the game otherwise")]
    WrongAdjudication,
    #[error("the forfeit at ply {0} is out of place")]
    MisplacedForfeit(usize),
    #[error("seat {0} cannot forfeit by {1} out of turn")]
    ForfeitOutOfTurn(Seat, Termination),
    #[error("seat {0} cannot forfeit: {1}")]
    ImpossibleForfeit(Seat, MoveError),
    #[error("it departs from the stored moves")]
    NotTheStoredMoves,
}

impl BadReport {
    pub const LABELS: [&str; 4] = ["malformed", "illegal-move", "clock", "result"];

    pub fn malformed(cause: impl Error + Send + Sync + 'static) -> Self {
        Self::Malformed(Arc::new(cause))
    }

    /// The `reason` under which the metrics count this refusal.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Malformed(_) | Self::UnknownIndex | Self::ThoughtCount | Self::TuneStep => {
                "malformed"
            }
            Self::WrongOpening | Self::IllegalMove { .. } => "illegal-move",
            Self::ScaledClocks | Self::LateMove { .. } | Self::StillHadTime { .. } => "clock",
            _ => "result",
        }
    }
}

/// Replays a reported game of `job`. The game that it returns ended as the transcript says.
pub fn verify(job: &Job, planned: &PlannedGame, transcript: &Transcript) -> Result<Game> {
    let mut job = Cow::Borrowed(job);
    if let Some(scale) = transcript.time_scale {
        if !job.conditions.scale_time {
            return Err(BadReport::ScaledClocks);
        }
        job.to_mut().scale_time(scale);
    }
    let Transcript { moves, thoughts, faults, .. } = transcript;
    let (mut replay, due) = follow(&job, planned, moves, thoughts, faults)?;
    replay.rule(transcript.ruling, due, job.conditions.adjudication.syzygy)?;

    let claimed = &transcript.outcome;
    match replay.game.outcome() {
        Some(outcome) if outcome == claimed => Ok(replay.game),
        Some(outcome) => {
            Err(BadReport::WrongOutcome { real: outcome.clone(), claimed: claimed.clone() })
        }
        None => Err(BadReport::Unfinished(claimed.termination)),
    }
}

/// Replays a game that need not be over. Returns the game, and each seat's time left.
pub fn verify_so_far(
    job: &Job,
    planned: &PlannedGame,
    story: &GameSoFar,
) -> Result<(Game, Vec<Option<Duration>>)> {
    let (Replay { game, clocks }, _) =
        follow(job, planned, &story.moves, &story.thoughts, &story.faults)?;
    Ok((game, clocks.iter().map(Clock::left).collect()))
}

/// Replays moves and forfeits. Also returns the adjudication that is due after the last move.
fn follow<'a>(
    job: &'a Job,
    planned: &PlannedGame,
    moves: &[Move],
    thoughts: &[MoveInfo],
    faults: &[Fault],
) -> Result<(Replay<'a>, Option<Ruling>)> {
    let opening = job
        .opening
        .candidates()
        .find(|opening| moves.starts_with(opening))
        .ok_or(BadReport::WrongOpening)?;
    let mut replay =
        Replay { game: Game::new(job.opening.start.clone()), clocks: job.clocks(planned) };
    let rules = &job.conditions.adjudication;
    let mut adjudicator = Adjudicator::new(rules, &replay.game);
    let mut due = None;
    while let Some(step) = Step::next(&replay.game, moves, faults) {
        let ply = replay.game.moves().len();
        let after_opening = ply.checked_sub(opening.len());
        let played = match step {
            Step::Move(played) => played,
            Step::Forfeit(fault) if after_opening.is_some() && fault.forfeit.ply == ply => {
                replay.forfeit(fault)?;
                continue;
            }
            Step::Forfeit(fault) => return Err(BadReport::MisplacedForfeit(fault.forfeit.ply)),
        };
        if due.is_some() {
            return Err(BadReport::PlayedPastAdjudication(ply));
        }
        let seat = replay.game.turn();
        let illegal = |reason| BadReport::IllegalMove { number: ply + 1, played, reason };
        replay.game.play(played).map_err(illegal)?;
        let Some(thought) = after_opening.and_then(|at| thoughts.get(at)) else { continue };
        due = adjudicator.observe(&replay.game, seat, thought.score);
        if !replay.clocks[seat.index()].spend(Duration::from_millis(thought.time_ms.into())) {
            return Err(BadReport::LateMove { number: ply + 1, seat });
        }
    }
    if thoughts.len() != moves.len() - opening.len() {
        return Err(BadReport::ThoughtCount);
    }
    Ok((replay, due))
}

struct Replay<'a> {
    game: Game,
    clocks: Vec<Clock<'a>>,
}

impl Replay<'_> {
    fn forfeit(&mut self, fault: &Fault) -> Result<()> {
        let (seat, reason) = (fault.forfeit.seat, fault.forfeit.reason);
        let needs_the_move = matches!(reason, Termination::Time | Termination::IllegalMove);
        if needs_the_move && seat != self.game.turn() {
            return Err(BadReport::ForfeitOutOfTurn(seat, reason));
        }
        if reason == Termination::Time {
            // Each earlier time was rounded down, by less than a millisecond.
            let at_most =
                Duration::from_millis(u64::from(fault.time_ms) + self.game.moves().len() as u64);
            if self.clocks[seat.index()].limit().is_none_or(|limit| at_most < limit) {
                return Err(BadReport::StillHadTime { seat, time_ms: fault.time_ms });
            }
        }
        self.game.forfeit(seat, reason).map_err(|why| BadReport::ImpossibleForfeit(seat, why))
    }

    /// Applies the claimed adjudication, which must equal `due`. The arbiter has no Syzygy tables, so for a
    /// tablebase result it checks only that the tables could apply.
    fn rule(
        &mut self,
        claimed: Option<Ruling>,
        due: Option<Ruling>,
        tables: Option<Syzygy>,
    ) -> Result<()> {
        let applies = match claimed {
            Some(Ruling { rule: Rule::Syzygy, winner }) => tables.is_some_and(|tables| {
                tables.covers(self.game.position()) && tables.accepts(winner)
            }),
            _ => claimed == due,
        };
        if !applies || claimed.is_some_and(|ruling| self.game.adjudicate(ruling.winner).is_err()) {
            return Err(BadReport::WrongAdjudication);
        }
        Ok(())
    }
}

#[cfg(test)]
pub mod examples {
    use rookery_rules::{Forfeit, Outcome, Seat};

    use super::*;

    pub fn transcript(moves: &str, termination: Termination, places: &[u8]) -> Transcript {
        let moves: Vec<_> = moves.split_whitespace().map(|text| text.parse().unwrap()).collect();
        Transcript {
            thoughts: vec![MoveInfo::default(); moves.len()],
            moves,
            faults: Vec::new(),
            ruling: None,
            time_scale: None,
            labels: Default::default(),
            stderr: Vec::new(),
            tune_step: None,
            outcome: Outcome { termination, places: places.to_vec() },
        }
    }

    pub fn fools_mate() -> Transcript {
        transcript("f2f3 e7e5 g2g4 d8h4", Termination::Checkmate, &[2, 1])
    }

    /// White plays one move, and `seat` then forfeits.
    pub fn forfeit(seat: usize, reason: Termination, time_ms: u32) -> Transcript {
        let forfeit = Forfeit { seat: Seat::new(seat).unwrap(), ply: 1, reason };
        let fault = Fault::new(forfeit, time_ms, "why".into());
        let fault = Fault { exchange: vec!["> go".into()], stderr: "oops".into(), ..fault };
        let places = if seat == 1 { [2, 1] } else { [1, 2] };
        Transcript { faults: vec![fault], ..transcript("e2e4", reason, &places) }
    }
}

#[cfg(test)]
mod tests {
    use Termination::{Adjudication, Checkmate, Crash, Stalemate, Time};

    use super::{examples::*, *};
    use crate::model::schedule::examples::{schedule, tournament};

    /// On chess at 1+0.1, drawn after three moves each.
    fn flaw_after(opening: &str, reported: &Transcript) -> Option<&'static str> {
        let schedule = schedule(tournament(&["chess"], 2, 1), vec![]);
        let mut job = schedule.job(&schedule.matchup(0).unwrap(), &[0]).unwrap();
        job.conditions.adjudication.max_moves = Some(3);
        job.opening.moves = transcript(opening, Checkmate, &[]).moves;
        verify(&job, &job.games[0], reported).err().map(|refusal| refusal.label())
    }

    fn flaw(reported: &Transcript) -> Option<&'static str> {
        flaw_after("", reported)
    }

    #[test]
    fn clocks_are_checked_at_the_workers_scale_where_the_tournament_scales() {
        let flaw = |scale_time, factor, time_ms| {
            let schedule = schedule(tournament(&["chess"], 2, 1), vec![]);
            let mut job = schedule.job(&schedule.matchup(0).unwrap(), &[0]).unwrap();
            job.conditions.scale_time = scale_time;
            let mut game = fools_mate();
            game.time_scale = rookery_tournament::TimeScale::new(factor);
            game.thoughts[0].time_ms = time_ms;
            verify(&job, &job.games[0], &game).err().map(|refusal| refusal.label())
        };
        assert_eq!(flaw(true, 2.0, 2_200), None);
        assert_eq!(flaw(true, 2.0, 2_201), Some("clock"));
        assert_eq!(flaw(true, 0.5, 551), Some("clock"));
        assert_eq!(flaw(false, 2.0, 0), Some("clock"));
    }

    #[test]
    fn a_result_must_be_the_one_that_the_moves_give() {
        assert_eq!(flaw(&fools_mate()), None);
        for (moves, termination, places) in [
            ("f2f3 e7e5 g2g4 d8h4", Checkmate, &[1, 2][..]),
            ("f2f3 e7e5 g2g4 d8h4", Stalemate, &[2, 1]),
            ("f2f3 e7e5 g2g4 d8h4", Checkmate, &[2, 1, 1]),
            ("f2f3 e7e5", Checkmate, &[2, 1]),
            ("f2f3 e7e5", Crash, &[2, 1]),
            ("f2f3 e7e5", Adjudication, &[1, 1]),
        ] {
            let reported = transcript(moves, termination, places);
            assert_eq!(flaw(&reported), Some("result"), "{termination} {places:?}");
        }
    }

    #[test]
    fn every_move_must_be_legal_and_none_may_follow_the_end() {
        for moves in ["f2f5 e7e5 g2g4 d8h4", "f2f3 e7e5 g2g4 d8h4 a2a3"] {
            assert_eq!(flaw(&transcript(moves, Checkmate, &[2, 1])), Some("illegal-move"));
        }
    }

    #[test]
    fn the_game_must_start_with_its_own_opening() {
        let mut reported = fools_mate();
        assert_eq!(flaw_after("f2f3", &reported), Some("malformed"));
        reported.thoughts.pop();
        assert_eq!(flaw_after("f2f3", &reported), None);
        assert_eq!(flaw_after("f2f4", &reported), Some("illegal-move"));
    }

    #[test]
    fn the_times_must_agree_with_the_flag() {
        let mut late = fools_mate();
        late.thoughts[1].time_ms = 1_101;
        assert_eq!(flaw(&late), Some("clock"));
        assert_eq!(flaw(&forfeit(2, Time, 1_101)), None);
        assert_eq!(flaw(&forfeit(2, Time, 1_000)), Some("clock"));
        assert_eq!(flaw(&forfeit(1, Time, 5_000)), Some("result"));
    }

    #[test]
    fn a_forfeit_must_fall_within_the_game() {
        assert_eq!(flaw(&forfeit(1, Crash, 0)), None);
        assert_eq!(flaw(&forfeit(3, Crash, 0)), Some("result"));
        let mut beyond = forfeit(2, Crash, 0);
        beyond.faults[0].forfeit.ply = 2;
        assert_eq!(flaw(&beyond), Some("result"));
    }

    #[test]
    fn a_ruling_must_be_the_one_that_is_due() {
        let ruled = |moves, rule| {
            let ruling = Some(Ruling { rule, winner: None });
            flaw(&Transcript { ruling, ..transcript(moves, Adjudication, &[1, 1]) })
        };
        let six = "e2e4 e7e5 d2d4 d7d5 c2c4 c7c5";
        assert_eq!(ruled(six, Rule::MaxMoves), None);
        assert_eq!(ruled(six, Rule::Draw), Some("result"));
        assert_eq!(ruled(six, Rule::Syzygy), Some("result"));
        assert_eq!(ruled(&format!("{six} a2a3"), Rule::MaxMoves), Some("result"));
    }

    #[test]
    fn a_short_game_cannot_be_drawn_at_the_ply_limit() {
        let ruling = Some(Ruling { rule: Rule::PlyLimit, winner: None });
        let reported = Transcript { ruling, ..transcript("e2e4", Adjudication, &[1, 1]) };
        assert_eq!(flaw(&reported), Some("result"));
    }
}
