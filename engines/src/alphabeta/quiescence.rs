//! Quiescence search: captures are played out at the leaves before a position is evaluated.

use super::Searched;
use std::mem;

use rookery_rules::Move;

use super::picker::Action;
use super::table::Entry;
use super::{Search, Technique, Window};
use crate::perspective::teams_in;
use crate::score::{INFINITE, Score, is_decisive};

/// After this many captures only recaptures are tried, or a crowded board would take too long.
const FREE_CAPTURES: u8 = 6;
/// Delta pruning: a capture is skipped if its gain plus this margin cannot reach alpha.
const DELTA_MARGIN: Score = 200;

impl Search<'_> {
    /// Searches captures. `captures` counts those made since the main search's last node.
    pub(super) fn quiesce(&mut self, window: Window, ply: usize, captures: u8) -> Searched {
        if let Some(score) = self.enter(ply)? {
            return Ok(score);
        }
        let probed = self.probe(ply);
        if let Some(entry) = probed.filter(|entry| window.is_cut_off_by(entry, 0)) {
            return Ok(entry.score);
        }
        let (in_check, goes_on) = (self.frames[ply].in_check, self.uses(Technique::Quiescence));
        let evades = in_check && goes_on && captures < FREE_CAPTURES;
        let mut evaluation = probed.and_then(|entry| entry.evaluation);
        let mut eval = None;
        let mut highest = if evades {
            -INFINITE
        } else if goes_on && !in_check && self.has_enemy_waiting() {
            // Instead of standing pat, pass, so that the next enemy may capture too.
            self.search_child((Action::Pass, ply), window, |next, window| {
                next.quiesce(window, ply + 1, captures)
            })?
        } else {
            let evaluation = *evaluation.get_or_insert_with(|| self.evaluate());
            *eval.insert(self.relative_eval(evaluation))
        };

        let mut best = None;
        if highest < window.beta && goes_on {
            let mut picker = mem::take(&mut self.frames[ply].picker);
            match evades {
                true => picker.restart(None, false),
                false => self.list_captures(&mut picker.queue),
            }
            while highest < window.beta
                && let Some(action @ Action::Move(mv)) = match evades {
                    true => picker.next(self, ply),
                    false => picker.queue.pop().map(Action::Move),
                }
            {
                let rest = Window { alpha: window.alpha.max(highest), ..window };
                if evades {
                    // One evasion is enough to show that the position is not mate.
                    if !is_decisive(highest)
                        && self.evaluator.gain(self.history.position(), mv) == 0
                    {
                        break;
                    }
                } else if !self.is_worth_trying(mv, eval.map(|s| rest.alpha - s), ply, captures) {
                    continue;
                }
                let score = self.search_child((action, ply), rest, |next, window| {
                    next.quiesce(window, ply + 1, captures + 1)
                })?;
                highest = highest.max(score);
                best = if score > rest.alpha { Some(mv) } else { best };
            }
            self.frames[ply].picker = picker;
        }
        let bound = window.bound(highest);
        self.store(ply, &Entry { best, score: highest, evaluation, depth: 0, bound });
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
        // Skip captures of one enemy by another, which only help our team.
        let spares_us = position.piece_at(mv.to()).is_some_and(|p| !self.pov.is_ours(p.seat));
        if spares_us && !self.is_our_turn() {
            return false;
        }
        let gain = self.evaluator.gain(position, mv);
        let matters = deficit.is_none_or(|deficit| gain + DELTA_MARGIN > deficit);
        // With three or more teams, our team does not start an even trade.
        let least = Score::from(self.is_our_turn() && !recaptures && teams_in(position) > 2);
        (matters || position.attacks_king(mv)) && self.exchange(mv) >= least
    }
}
