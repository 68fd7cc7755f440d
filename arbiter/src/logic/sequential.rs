//! A tournament's SPRT, which ends when its log-likelihood ratio first crosses a bound.
//!
//! Pairs are counted in index order with no gaps, so that quick games count no sooner than slow games. Where
//! each opening is played only once, a pair is one game.

use std::collections::HashSet;

use rookery_proto::v1::{SprtExtremes, SprtPoint, SprtStatus, Verdict};
use rookery_stats::{
    EloEstimate, EloModel, Extremes, GameResult, Overshoot, RepeatClusters, RepeatFinder, Sample,
    Sprt, SprtError,
};
use rookery_tournament::{SequentialTest, SprtModel};

use crate::storage::store::StoredJob;

const MAX_PATH_POINTS: usize = 256;
/// From this many pairs on, a test ends undecided if half of them repeat earlier ones.
const PAIRS_TO_GIVE_UP: u64 = 20;

pub struct SprtProgress {
    test: Sprt,
    by_games: bool,
    /// `None` for a test with fixed bounds.
    overshoot: Option<Overshoot>,
    /// The number of pairs in which the first engine scored 0 to 4 half points. Single games count only in `games`.
    pairs: [u64; 5],
    games: [u64; 3],
    repeated_pairs: u64,
    path: Vec<SprtPoint>,
    /// The stored pairs that share a fingerprint with another game, and so may be repeats, in index order.
    shared: Vec<StoredJob>,
    /// The first indexes of the pairs whose games all repeat earlier games.
    repeating: HashSet<u64>,
}

impl SprtProgress {
    /// Continues from an earlier status, if there is one. `shared` holds the tournament's jobs with a shared
    /// fingerprint, in index order.
    pub fn resume(
        spec: &SequentialTest,
        earlier: Option<SprtStatus>,
        shared: Vec<StoredJob>,
    ) -> Result<Self, SprtError> {
        let SprtStatus { pairs, games, repeated_pairs, path, lows, highs, .. } =
            earlier.unwrap_or_default();
        let [lows, highs] = [lows, highs].map(|stored| {
            let SprtExtremes { furthest, sum_of_squares } = stored.unwrap_or_default();
            Extremes { furthest, sum_of_squares }
        });
        let mut finder = RepeatFinder::default();
        let repeats_wholly =
            |job: &&StoredJob| finder.add_job(job.game_keys().flatten()) == job.tally.games.len();
        Ok(Self {
            test: sprt(spec)?,
            by_games: spec.by_games,
            overshoot: spec.allows_for_overshoot.then_some(Overshoot { lows, highs }),
            pairs: pairs.try_into().unwrap_or_default(),
            games: games.try_into().unwrap_or_default(),
            repeated_pairs,
            path,
            repeating: shared.iter().filter(repeats_wholly).map(|job| job.first_index).collect(),
            shared,
        })
    }

    /// The index of the next pair's first game.
    pub fn next_index(&self) -> u64 {
        self.games.iter().sum()
    }

    /// Counts stored jobs from [`Self::next_index`] on, until a job is missing or the test ends.
    pub fn advance(&mut self, jobs: &[StoredJob]) {
        for job in jobs {
            if self.has_ended() || job.first_index != self.next_index() || !job.is_complete {
                return;
            }
            job.tally.games.iter().for_each(|game| self.games[half_points(game)] += 1);
            if let [first, second] = &job.tally.games[..] {
                self.pairs[half_points(first) + half_points(second)] += 1;
            }
            self.repeated_pairs += u64::from(self.repeating.contains(&job.first_index));
            let llr = self.llr();
            self.overshoot.iter_mut().for_each(|overshoot| overshoot.observe(llr));
            self.extend_path(llr);
        }
    }

    /// Returns how many pairs are counted. A pair of two games is in `pairs` once and in `games` twice, and a
    /// single game is only in `games`.
    fn pairs_taken(&self) -> u64 {
        self.next_index() - self.pairs.iter().sum::<u64>()
    }

    /// Adds a point to the plot of the LLR. A full plot drops every second point, and doubles its spacing.
    fn extend_path(&mut self, llr: f64) {
        let (pairs, spacing) =
            (self.pairs_taken(), self.path.first().map_or(1, |point| point.pairs));
        if pairs.is_multiple_of(spacing) {
            self.path.push(SprtPoint { pairs, llr });
        }
        if self.path.len() > MAX_PATH_POINTS {
            self.path.retain(|point| point.pairs.is_multiple_of(2 * spacing));
        }
    }

    pub fn status(&self) -> SprtStatus {
        let [lower, upper] = self.test.bounds();
        let message =
            |Extremes { furthest, sum_of_squares }| SprtExtremes { furthest, sum_of_squares };
        SprtStatus {
            llr: self.llr(),
            lower,
            upper,
            verdict: self.verdict().into(),
            pairs: self.pairs.into(),
            path: self.path.clone(),
            games: self.games.into(),
            repeated_pairs: self.repeated_pairs,
            has_ended: self.has_ended(),
            lows: self.overshoot.map(|it| message(it.lows)),
            highs: self.overshoot.map(|it| message(it.highs)),
        }
    }

    /// Why the test has ended undecided, if it has.
    pub fn remark(&self) -> Option<String> {
        self.has_given_up().then(|| {
            format!(
                "the test ended undecided, because {} of its {} pairs repeat earlier ones move for \
                 move and are no evidence; give it more openings",
                self.repeated_pairs,
                self.pairs_taken()
            )
        })
    }

    /// Returns the first engine's Elo advantage in the counted games, if there are any.
    pub fn estimate(&self) -> Option<EloEstimate> {
        let mut repeats = RepeatClusters::default();
        for job in self.shared.iter().take_while(|job| job.first_index < self.next_index()) {
            let scores = job.tally.games.iter().map(|game| half_points(game) as f32 / 2.0);
            if self.by_games {
                scores.zip(job.game_keys()).for_each(|(score, key)| repeats.add(score, key));
            } else {
                repeats.add(scores.sum::<f32>() / 2.0, job.game_keys().flatten());
            }
        }
        (self.next_index() > 0).then(|| EloEstimate::with_repeats(self.sample(), &repeats))
    }

    fn narrowed(&self) -> Sprt {
        self.test.allowing_for(&self.overshoot.unwrap_or_default())
    }

    fn sample(&self) -> Sample {
        if self.by_games { Sample::Games(self.games) } else { Sample::Pairs(self.pairs) }
    }

    fn llr(&self) -> f64 {
        if self.next_index() == 0 { 0.0 } else { self.test.llr(self.sample()) }
    }

    fn is_mostly_repeats(&self) -> bool {
        2 * self.repeated_pairs >= self.pairs_taken()
    }

    fn has_given_up(&self) -> bool {
        self.is_mostly_repeats() && self.pairs_taken() >= PAIRS_TO_GIVE_UP
    }

    fn has_ended(&self) -> bool {
        self.has_given_up() || self.verdict() != Verdict::Continue
    }

    fn verdict(&self) -> Verdict {
        match self.narrowed().verdict(self.llr()).filter(|_| !self.is_mostly_repeats()) {
            None => Verdict::Continue,
            Some(rookery_stats::SprtVerdict::H0) => Verdict::H0,
            Some(rookery_stats::SprtVerdict::H1) => Verdict::H1,
        }
    }
}

/// Returns the statistical test for a tournament's SPRT settings.
pub fn sprt(spec: &SequentialTest) -> Result<Sprt, SprtError> {
    let model = match spec.model {
        SprtModel::Normalized => EloModel::Normalized,
        SprtModel::Logistic => EloModel::Logistic,
        SprtModel::Bayesian => EloModel::Bayesian,
    };
    Sprt::new(model, spec.elo0, spec.elo1, spec.alpha, spec.beta)
}

/// Returns the first engine's half points: 0, 1 or 2.
fn half_points(game: &GameResult) -> usize {
    let team = usize::from(game.engines[0] != 0);
    (1 + game.places[1 - team].cmp(&game.places[team]) as isize) as usize
}

#[cfg(test)]
mod tests {
    use rookery_stats::JobTally;

    use super::*;

    const SPEC: SequentialTest = SequentialTest {
        elo0: 0.0,
        elo1: 5.0,
        alpha: 0.05,
        beta: 0.05,
        model: SprtModel::Normalized,
        by_games: false,
        allows_for_overshoot: false,
    };
    /// Places by team, with the first engine as White and then as Black.
    const WON: [[u8; 2]; 2] = [[1, 2], [2, 1]];
    const LOST: [[u8; 2]; 2] = [[2, 1], [1, 2]];
    const SPLIT: [[u8; 2]; 2] = [[1, 2], [1, 2]];

    fn pair(number: u64, places: [[u8; 2]; 2], fingerprint: Option<i64>) -> StoredJob {
        let game = |(engines, places): ([usize; 2], [u8; 2])| GameResult {
            engines: engines.into(),
            places: places[..].into(),
            forfeited: false,
        };
        let games = [[0, 1], [1, 0]].into_iter().zip(places).map(game).collect();
        StoredJob {
            first_index: 2 * number,
            is_complete: true,
            tally: JobTally { layout: 0, games, count: 1, cluster: None },
            fingerprints: vec![fingerprint; 2],
        }
    }

    fn after(spec: &SequentialTest, pairs: impl IntoIterator<Item = StoredJob>) -> SprtProgress {
        let pairs = Vec::from_iter(pairs);
        let shared = pairs.iter().filter(|job| job.fingerprints[0].is_some()).cloned().collect();
        let mut sequence = SprtProgress::resume(spec, None, shared).unwrap();
        sequence.advance(&pairs);
        sequence
    }

    #[test]
    fn pairs_are_scored_for_the_first_engine_and_none_is_taken_past_a_gap() {
        let pairs = [pair(0, SPLIT, None), pair(1, [[1, 1], [2, 1]], None), pair(3, WON, None)];
        let status = after(&SPEC, pairs).status();
        assert_eq!((&status.pairs[..], &status.games[..]), (&[0, 0, 1, 1, 0][..], &[1, 1, 2][..]));
    }

    #[test]
    fn a_long_path_is_thinned_evenly() {
        let path = after(&SPEC, (0..600).map(|number| pair(number, SPLIT, None))).path;
        assert_eq!((path.len(), path[0].pairs, path[149].pairs), (150, 4, 600));
    }

    #[test]
    fn later_games_do_not_undo_the_first_crossing() {
        // 300 won pairs give 6.04, so the bound of 2.94 falls just short of half way.
        let pairs =
            (0..1_000).map(|number| pair(number, if number < 300 { WON } else { LOST }, None));
        let status = after(&SPEC, pairs).status();
        assert_eq!((status.verdict(), &status.pairs[..]), (Verdict::H1, &[0, 0, 0, 0, 147][..]));
    }

    #[test]
    fn a_test_of_one_pair_played_again_and_again_ends_undecided_after_20() {
        let wide = SequentialTest { elo1: 200.0, ..SPEC };
        let sequence = after(&wide, (0..100).map(|number| pair(number, WON, Some(7))));
        let status = sequence.status();
        assert!(status.llr > status.upper && status.has_ended);
        assert_eq!((status.verdict(), status.pairs[4]), (Verdict::Continue, 20));
        assert!(sequence.remark().unwrap().contains("19 of its 20 pairs"));
        assert!(sequence.estimate().unwrap().elo_error > 1_000.0);
    }

    #[test]
    fn a_verdict_waits_until_fewer_than_half_the_pairs_repeat_and_counts_them_all() {
        let wide = SequentialTest { elo1: 200.0, ..SPEC };
        let pairs = (0..100).map(|number| pair(number, WON, (number < 9).then_some(7)));
        let status = after(&wide, pairs).status();
        assert_eq!(status.verdict(), Verdict::H1);
        assert_eq!((status.repeated_pairs, status.pairs[4]), (8, 17));
    }
}
