//! The game is the result: a report is believed only as far as a replay bears it out.

use std::{borrow::Cow, time::Duration};

use rookery_rules::{Game, Move, Termination};
use rookery_tournament::{
    Adjudicator, Clock, Fault, Job, PlannedGame, Rule, Ruling, Story, Syzygy, Thought, Transcript,
};

/// Why a report is not stored.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub flaw: Flaw,
    message: String,
}

/// The kind of a refusal: a label of its metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Malformed,
    IllegalMove,
    Clock,
    Result,
}

impl Flaw {
    pub const ALL: [Self; 4] = [Self::Malformed, Self::IllegalMove, Self::Clock, Self::Result];

    pub fn label(self) -> &'static str {
        match self {
            Self::Malformed => "malformed",
            Self::IllegalMove => "illegal-move",
            Self::Clock => "clock",
            Self::Result => "result",
        }
    }

    pub fn because(self, message: impl ToString) -> Refusal {
        Refusal { flaw: self, message: message.to_string() }
    }
}

/// Replays a reported game of `job`. The game that it returns ended as the transcript says.
pub fn verify(job: &Job, planned: &PlannedGame, transcript: &Transcript) -> Result<Game, Refusal> {
    let mut job = Cow::Borrowed(job);
    if let Some(scale) = transcript.time_scale {
        if !job.conditions.scale_time {
            return Err(Flaw::Clock
                .because("the clocks were scaled, and the tournament has no `scale_time`"));
        }
        job.to_mut().scale_time(scale);
    }
    let Transcript { moves, thoughts, faults, .. } = transcript;
    let (mut replay, due) = follow(&job, planned, moves, thoughts, faults)?;
    replay.rule(transcript.ruling, due, job.conditions.adjudication.syzygy)?;

    let claimed = &transcript.outcome;
    match replay.game.outcome() {
        Some(outcome) if outcome == claimed => Ok(replay.game),
        Some(outcome) => Err(Flaw::Result.because(format_args!(
            "the moves end in {} with places {:?}, not in {} with places {:?}",
            outcome.termination, outcome.places, claimed.termination, claimed.places
        ))),
        None => Err(Flaw::Result.because(format_args!(
            "the moves leave the game unfinished, not ended by {}",
            claimed.termination
        ))),
    }
}

/// Replays a game that need not be over. Also gives each seat's time left.
pub fn verify_so_far(
    job: &Job,
    planned: &PlannedGame,
    story: &Story,
) -> Result<(Game, Vec<Option<Duration>>), Refusal> {
    let (Replay { game, clocks }, _) =
        follow(job, planned, &story.moves, &story.thoughts, &story.faults)?;
    Ok((game, clocks.iter().map(Clock::left).collect()))
}

/// Also gives the ruling that is due after the last move.
fn follow<'a>(
    job: &'a Job,
    planned: &PlannedGame,
    moves: &[Move],
    thoughts: &[Thought],
    faults: &[Fault],
) -> Result<(Replay<'a>, Option<Ruling>), Refusal> {
    let opening = &job.opening.moves;
    if !moves.starts_with(opening) {
        return Err(Flaw::IllegalMove.because("the game does not start with its opening"));
    }
    let mut replay =
        Replay { game: Game::new(job.opening.start.clone()), clocks: job.clocks(planned) };
    let rules = &job.conditions.adjudication;
    let mut adjudicator = Adjudicator::new(rules, &replay.game);
    let mut due = None;
    let mut faults = faults.iter().peekable();
    for ply in 0..=moves.len() {
        let after_opening = ply.checked_sub(opening.len());
        while let Some(fault) =
            faults.next_if(|fault| after_opening.is_some() && fault.forfeit.ply == ply)
        {
            replay.forfeit(fault)?;
        }
        let Some(&played) = moves.get(ply) else { break };
        if due.is_some() {
            return Err(Flaw::Result
                .because(format_args!("the game was to be adjudicated after move {ply}")));
        }
        let seat = replay.game.turn();
        replay.game.play(played).map_err(|reason| {
            Flaw::IllegalMove
                .because(format_args!("move {}, {played}, is illegal: {reason}", ply + 1))
        })?;
        let Some(thought) = after_opening.and_then(|at| thoughts.get(at)) else {
            continue;
        };
        due = adjudicator.observe(&replay.game, seat, thought.score);
        if !replay.clocks[seat.index()].spend(Duration::from_millis(thought.time_ms.into())) {
            return Err(Flaw::Clock
                .because(format_args!("move {} came after seat {seat}'s flag fell", ply + 1)));
        }
    }
    if thoughts.len() != moves.len() - opening.len() {
        return Err(
            Flaw::Malformed.because("there must be one thought for each move after the opening")
        );
    }
    if let Some(fault) = faults.next() {
        return Err(Flaw::Result
            .because(format_args!("the forfeit at ply {} is out of place", fault.forfeit.ply)));
    }
    Ok((replay, due))
}

struct Replay<'a> {
    game: Game,
    clocks: Vec<Clock<'a>>,
}

impl Replay<'_> {
    fn forfeit(&mut self, fault: &Fault) -> Result<(), Refusal> {
        let (seat, reason) = (fault.forfeit.seat, fault.forfeit.reason);
        let needs_the_move = matches!(reason, Termination::Time | Termination::IllegalMove);
        if needs_the_move && seat != self.game.turn() {
            return Err(Flaw::Result
                .because(format_args!("seat {seat} cannot forfeit by {reason} out of turn")));
        }
        if reason == Termination::Time {
            // Each earlier time was rounded down, by less than a millisecond.
            let at_most =
                Duration::from_millis(u64::from(fault.time_ms) + self.game.moves().len() as u64);
            if self.clocks[seat.index()].limit().is_none_or(|limit| at_most < limit) {
                return Err(Flaw::Clock.because(format_args!(
                    "seat {seat} still had time after {} ms",
                    fault.time_ms
                )));
            }
        }
        self.game
            .forfeit(seat, reason)
            .map_err(|why| Flaw::Result.because(format_args!("seat {seat} cannot forfeit: {why}")))
    }

    /// `due` is what the scores and the length call for. The arbiter has no tables, so it checks only that they could apply.
    fn rule(
        &mut self,
        claimed: Option<Ruling>,
        due: Option<Ruling>,
        tables: Option<Syzygy>,
    ) -> Result<(), Refusal> {
        let applies = match claimed {
            Some(Ruling { rule: Rule::Syzygy, winner }) => tables.is_some_and(|tables| {
                tables.covers(self.game.position()) && tables.accepts(winner)
            }),
            _ => claimed == due,
        };
        if !applies || claimed.is_some_and(|ruling| self.game.adjudicate(ruling.winner).is_err()) {
            return Err(
                Flaw::Result.because("the tournament's rules adjudicate the game otherwise")
            );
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
            thoughts: vec![Thought::default(); moves.len()],
            moves,
            faults: Vec::new(),
            ruling: None,
            time_scale: None,
            labels: Default::default(),
            outcome: Outcome { termination, places: places.to_vec() },
        }
    }

    pub fn fools_mate() -> Transcript {
        transcript("f2f3 e7e5 g2g4 d8h4", Termination::Checkmate, &[2, 1])
    }

    /// White plays one move, and `seat` then forfeits.
    pub fn forfeit(seat: usize, reason: Termination, time_ms: u32) -> Transcript {
        let forfeit = Forfeit { seat: Seat::new(seat).unwrap(), ply: 1, reason };
        let fault = Fault {
            forfeit,
            time_ms,
            detail: "why".into(),
            exchange: vec!["> go".into()],
            stderr: "oops".into(),
        };
        Transcript {
            faults: vec![fault],
            ..transcript("e2e4", reason, if seat == 1 { &[2, 1] } else { &[1, 2] })
        }
    }
}

#[cfg(test)]
mod tests {
    use Termination::{Adjudication, Checkmate, Crash, Stalemate, Time};

    use super::{examples::*, *};
    use crate::model::schedule::examples::{schedule, tournament};

    /// On chess at 1+0.1, drawn after three moves each.
    fn flaw_after(opening: &str, reported: &Transcript) -> Option<Flaw> {
        let schedule = schedule(tournament(&["chess"], 2, 1), vec![]);
        let mut job = schedule.job(&schedule.matchup(0).unwrap(), &[0]).unwrap();
        job.conditions.adjudication.max_moves = Some(3);
        job.opening.moves = transcript(opening, Checkmate, &[]).moves;
        verify(&job, &job.games[0], reported).err().map(|refusal| refusal.flaw)
    }

    fn flaw(reported: &Transcript) -> Option<Flaw> {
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
            verify(&job, &job.games[0], &game).err().map(|refusal| refusal.flaw)
        };
        assert_eq!(flaw(true, 2.0, 2_200), None);
        assert_eq!(flaw(true, 2.0, 2_201), Some(Flaw::Clock));
        assert_eq!(flaw(true, 0.5, 551), Some(Flaw::Clock));
        assert_eq!(flaw(false, 2.0, 0), Some(Flaw::Clock));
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
            assert_eq!(
                flaw(&transcript(moves, termination, places)),
                Some(Flaw::Result),
                "{termination} {places:?}"
            );
        }
    }

    #[test]
    fn every_move_must_be_legal_and_none_may_follow_the_end() {
        assert_eq!(
            flaw(&transcript("f2f5 e7e5 g2g4 d8h4", Checkmate, &[2, 1])),
            Some(Flaw::IllegalMove)
        );
        assert_eq!(
            flaw(&transcript("f2f3 e7e5 g2g4 d8h4 a2a3", Checkmate, &[2, 1])),
            Some(Flaw::IllegalMove)
        );
    }

    #[test]
    fn the_game_must_start_with_its_own_opening() {
        let mut reported = fools_mate();
        assert_eq!(flaw_after("f2f3", &reported), Some(Flaw::Malformed));
        reported.thoughts.pop();
        assert_eq!(flaw_after("f2f3", &reported), None);
        assert_eq!(flaw_after("f2f4", &reported), Some(Flaw::IllegalMove));
    }

    #[test]
    fn the_times_must_agree_with_the_flag() {
        let mut late = fools_mate();
        late.thoughts[1].time_ms = 1_101;
        assert_eq!(flaw(&late), Some(Flaw::Clock));
        assert_eq!(flaw(&forfeit(2, Time, 1_101)), None);
        assert_eq!(flaw(&forfeit(2, Time, 1_000)), Some(Flaw::Clock));
        assert_eq!(flaw(&forfeit(1, Time, 5_000)), Some(Flaw::Result));
    }

    #[test]
    fn a_forfeit_must_fall_within_the_game() {
        assert_eq!(flaw(&forfeit(1, Crash, 0)), None);
        assert_eq!(flaw(&forfeit(3, Crash, 0)), Some(Flaw::Result));
        let mut beyond = forfeit(2, Crash, 0);
        beyond.faults[0].forfeit.ply = 2;
        assert_eq!(flaw(&beyond), Some(Flaw::Result));
    }

    #[test]
    fn a_ruling_must_be_the_one_that_is_due() {
        let ruled = |moves, rule| {
            flaw(&Transcript {
                ruling: Some(Ruling { rule, winner: None }),
                ..transcript(moves, Adjudication, &[1, 1])
            })
        };
        let six = "e2e4 e7e5 d2d4 d7d5 c2c4 c7c5";
        assert_eq!(ruled(six, Rule::MaxMoves), None);
        assert_eq!(ruled(six, Rule::Draw), Some(Flaw::Result));
        assert_eq!(ruled(six, Rule::Syzygy), Some(Flaw::Result));
        assert_eq!(ruled(&format!("{six} a2a3"), Rule::MaxMoves), Some(Flaw::Result));
    }

    #[test]
    fn a_short_game_cannot_be_drawn_at_the_ply_limit() {
        let ruling = Some(Ruling { rule: Rule::PlyLimit, winner: None });
        assert_eq!(
            flaw(&Transcript { ruling, ..transcript("e2e4", Adjudication, &[1, 1]) }),
            Some(Flaw::Result)
        );
    }
}
