//! A tournament's sequential test, which ends at the first crossing.
//!
//! It takes pairs in index order with no gaps, so that quick games count no sooner than slow ones.

use rookery_proto::v1::{SprtPoint, SprtStatus, Verdict};
use rookery_stats::{BadSprt, Model, Sample, Sprt};
use rookery_tournament::SequentialTest;

/// How many pairs are read at a time.
pub const STRIDE: u64 = 4_096;
const MAX_PATH_POINTS: usize = 256;

pub struct Sequence {
    test: Sprt,
    pairs: [u64; 5],
    path: Vec<SprtPoint>,
}

impl Sequence {
    /// Goes on from an earlier status, if there is one.
    pub fn resume(spec: &SequentialTest, earlier: Option<SprtStatus>) -> Result<Self, BadSprt> {
        let model = if spec.logistic { Model::Logistic } else { Model::Normalized };
        let SprtStatus { pairs, path, .. } = earlier.unwrap_or_default();
        Ok(Self {
            test: Sprt::new(model, spec.elo0, spec.elo1, spec.alpha, spec.beta)?,
            pairs: pairs.try_into().unwrap_or_default(),
            path,
        })
    }

    /// The index of the next pair's first game.
    pub fn next_index(&self) -> u64 {
        2 * self.pairs.iter().sum::<u64>()
    }

    /// Takes in stored games from [`Self::next_index`] on, each with its index and its places by team.
    pub fn advance(&mut self, games: &[(u64, Vec<u8>)]) {
        for [(first, as_white), (second, as_black)] in games.as_chunks().0 {
            if self.verdict(self.llr()) != Verdict::Continue
                || [*first, *second] != [self.next_index(), self.next_index() + 1]
            {
                return;
            }
            let half_points = |places: &[u8], team: usize| {
                (1 + places[1 - team].cmp(&places[team]) as isize) as usize
            };
            self.pairs[half_points(as_white, 0) + half_points(as_black, 1)] += 1;
            self.extend_path();
        }
    }

    /// A full path keeps every second point, and goes on at twice the spacing.
    fn extend_path(&mut self) {
        let (pairs, spacing) =
            (self.next_index() / 2, self.path.first().map_or(1, |point| point.pairs));
        if pairs.is_multiple_of(spacing) {
            self.path.push(SprtPoint { pairs, llr: self.llr() });
        }
        if self.path.len() > MAX_PATH_POINTS {
            self.path.retain(|point| point.pairs.is_multiple_of(2 * spacing));
        }
    }

    pub fn status(&self) -> SprtStatus {
        let ([lower, upper], llr) = (self.test.bounds(), self.llr());
        SprtStatus {
            llr,
            lower,
            upper,
            verdict: self.verdict(llr).into(),
            pairs: self.pairs.into(),
            path: self.path.clone(),
        }
    }

    fn llr(&self) -> f64 {
        if self.next_index() == 0 { 0.0 } else { self.test.llr(Sample::Pairs(self.pairs)) }
    }

    fn verdict(&self, llr: f64) -> Verdict {
        match self.test.verdict(llr) {
            None => Verdict::Continue,
            Some(rookery_stats::Verdict::H0) => Verdict::H0,
            Some(rookery_stats::Verdict::H1) => Verdict::H1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPEC: SequentialTest =
        SequentialTest { elo0: 0.0, elo1: 5.0, alpha: 0.05, beta: 0.05, logistic: false };

    fn after(games: impl IntoIterator<Item = (u64, [u8; 2])>) -> SprtStatus {
        let mut sequence = Sequence::resume(&SPEC, None).unwrap();
        sequence.advance(
            &games.into_iter().map(|(index, places)| (index, places.to_vec())).collect::<Vec<_>>(),
        );
        sequence.status()
    }

    #[test]
    fn pairs_are_scored_for_the_first_engine_and_none_is_taken_past_a_gap() {
        let games = [
            (0, [1, 2]),
            (1, [1, 2]),
            (2, [1, 1]),
            (3, [2, 1]),
            (5, [1, 2]),
            (6, [1, 2]),
            (7, [2, 1]),
        ];
        assert_eq!(after(games).pairs, [0, 0, 1, 1, 0]);
    }

    #[test]
    fn a_long_path_is_thinned_evenly() {
        let path = after((0..1_200).map(|index| (index, [1, 2]))).path;
        assert_eq!((path.len(), path[0].pairs, path[149].pairs), (150, 4, 600));
    }

    #[test]
    fn later_games_do_not_undo_the_first_crossing() {
        // 300 won pairs give 6.04, so the bound of 2.94 falls just short of half way.
        let status =
            after((0..2_000).map(|index| {
                (index, if (index % 2 == 0) == (index < 600) { [1, 2] } else { [2, 1] })
            }));
        assert_eq!((status.verdict(), &status.pairs[..]), (Verdict::H1, &[0, 0, 0, 0, 147][..]));
    }
}
