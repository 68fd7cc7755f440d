//! Playing out captures at the leaves, so that no position is judged in mid-exchange.

use std::mem;

use rookery_rules::Move;

use super::picker::Step;
use super::table::Entry;
use super::{Search, Stopped, Technique, Window};
use crate::score::{INFINITE, Score, is_decisive};
use crate::stakes::teams_in;

/// After this many captures only recaptures are tried, which bounds a crowded board's melee.
const FREE_CAPTURES: u8 = 6;
/// A capture is skipped if it falls short of mattering by more than this.
const HOPELESS_MARGIN: Score = 200;

impl Search<'_> {
    /// `captures` have been made since the last node of the full search.
    pub(super) fn quiesce(
        &mut self,
        window: Window,
        ply: usize,
        captures: u8,
    ) -> Result<Score, Stopped> {
        if let Some(score) = self.enter(ply)? {
            return Ok(score);
        }
        let known = self.recall(ply);
        if let Some(entry) = known.filter(|entry| window.is_settled_by(entry, 0)) {
            return Ok(entry.score);
        }
        let (in_check, goes_on) = (self.frames[ply].in_check, self.uses(Technique::Quiescence));
        let evades = in_check && goes_on && captures < FREE_CAPTURES;
        let mut evaluation = known.and_then(|entry| entry.evaluation);
        let mut standing = None;
        let mut highest = if evades {
            -INFINITE
        } else if goes_on && !in_check && self.has_enemy_waiting() {
            // Making no capture hands the turn to the next enemy, to take what it can.
            self.after((Step::Pass, ply), window, |next, window| {
                next.quiesce(window, ply + 1, captures)
            })?
        } else {
            let evaluation = *evaluation.get_or_insert_with(|| self.evaluate());
            *standing.insert(self.standing(evaluation))
        };

        let mut best = None;
        if highest < window.beta && goes_on {
            let mut picker = mem::take(&mut self.frames[ply].picker);
            match evades {
                true => picker.restart(None, false),
                false => self.list_captures(&mut picker.queue),
            }
            while highest < window.beta
                && let Some(step @ Step::Move(mv)) = match evades {
                    true => picker.next(self, ply),
                    false => picker.queue.pop().map(Step::Move),
                }
            {
                let rest = Window { alpha: window.alpha.max(highest), ..window };
                if evades {
                    // One way out is enough to show that it is no mate.
                    if !is_decisive(highest)
                        && self.evaluator.gain(self.history.position(), mv) == 0
                    {
                        break;
                    }
                } else if !self.is_worth_trying(mv, standing.map(|s| rest.alpha - s), ply, captures)
                {
                    continue;
                }
                let score = self.after((step, ply), rest, |next, window| {
                    next.quiesce(window, ply + 1, captures + 1)
                })?;
                highest = highest.max(score);
                best = if score > rest.alpha { Some(mv) } else { best };
            }
            self.frames[ply].picker = picker;
        }
        let bound = window.bound(highest);
        self.remember(ply, &Entry { best, score: highest, evaluation, depth: 0, bound });
        Ok(highest)
    }

    fn is_worth_trying(&self, mv: Move, deficit: Option<Score>, ply: usize, captures: u8) -> bool {
        let position = self.history.position();
        let recaptures = self.frames[ply].last.is_some_and(|last| last.to() == mv.to());
        if !recaptures && captures >= FREE_CAPTURES {
            return false;
        }
        if !self.has_mate() {
            return true;
        }
        // Enemies that fight each other only help us.
        let spares_us = position.piece_at(mv.to()).is_some_and(|p| !self.stakes.is_ours(p.seat));
        if spares_us && !self.is_our_turn() {
            return false;
        }
        let gain = self.evaluator.gain(position, mv);
        let matters = deficit.is_none_or(|deficit| gain + HOPELESS_MARGIN > deficit);
        // Among many, an even trade is ours to avoid.
        let least = Score::from(self.is_our_turn() && !recaptures && teams_in(position) > 2);
        (matters || position.attacks_king(mv)) && self.exchange(mv) >= least
    }
}
