//! A simulated field of 32 engines, evenly spread over 1,600 Elo. The benchmark uses it too.

use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use rookery_stats::{
    GameResult, JobTally, Matchmaker, Ratings, TeamLayout, rate, rate_adaptive, step_games,
};

pub const ENGINES: usize = 32;
const SPREAD: f64 = 1_600.0;
const FIRST_MOVE_ADVANTAGE: f64 = 40.0;
/// The draw rate between equal engines. It falls as the gap grows.
const DRAW_RATE: f64 = 0.3;
/// How often an opening fixes White's luck for both its games.
const BIAS_RATE: f64 = 0.3;

pub struct Field {
    /// Each engine's true Elo, in shuffled order.
    pub strengths: Vec<f64>,
    tallies: Vec<JobTally>,
    is_adaptive: bool,
    rng: ChaCha8Rng,
}

impl Field {
    pub fn new(seed: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let strength = |rank| SPREAD * (rank as f64 / (ENGINES - 1) as f64 - 0.5);
        let mut strengths: Vec<_> = (0..ENGINES).map(strength).collect();
        strengths.shuffle(&mut rng);
        Self { strengths, tallies: Vec::new(), is_adaptive: false, rng }
    }

    pub fn play_round_robin(&mut self, rounds: usize) {
        for _ in 0..rounds {
            (0..ENGINES).for_each(|a| (0..a).for_each(|b| self.play(a, b)));
        }
    }

    /// Plays on until there are this many games.
    pub fn play_adaptive(&mut self, budget: usize) {
        self.is_adaptive = true;
        while self.tallies.len() < budget / 2 {
            let (games, ratings) = (2 * self.tallies.len(), self.ratings());
            let step = (step_games(ENGINES, 2, games as u64) as usize).min(budget - games);
            let all = Vec::from_iter(0..ENGINES);
            for pair in Matchmaker::new(&ratings, &self.tallies).choose(&all, 2, step / 2, 1) {
                self.play(pair[0], pair[1]);
            }
        }
    }

    pub fn ratings(&self) -> Ratings {
        let rate = if self.is_adaptive { rate_adaptive } else { rate };
        rate(ENGINES, &[TeamLayout { team_sizes: vec![1, 1] }], &self.tallies)
    }

    /// Returns the mean squared error of the rated gaps between engines of neighbouring strength.
    pub fn squared_gap_error(&self) -> f64 {
        let (ratings, mut ranked) = (self.ratings(), Vec::from_iter(0..ENGINES));
        ranked.sort_by(|&a, &b| self.strengths[a].total_cmp(&self.strengths[b]));
        let miss =
            |engine: usize| ratings.engines[engine].elo.unwrap_or(0.0) - self.strengths[engine];
        let squares = ranked.windows(2).map(|pair| (miss(pair[0]) - miss(pair[1])).powi(2));
        squares.sum::<f64>() / (ENGINES - 1) as f64
    }

    fn play(&mut self, a: usize, b: usize) {
        let opening = self.rng.random_bool(BIAS_RATE).then(|| self.rng.random::<f64>());
        let games = [[a, b], [b, a]].map(|[white, black]| {
            let lead = self.strengths[white] + FIRST_MOVE_ADVANTAGE - self.strengths[black];
            let score = 1.0 / (1.0 + 10_f64.powf(-lead / 400.0));
            let half_draws = 2.0 * DRAW_RATE * score * (1.0 - score);
            let luck = opening.unwrap_or_else(|| self.rng.random());
            let places = [luck > score + half_draws, luck < score - half_draws]
                .map(|lost| 1 + u8::from(lost));
            GameResult {
                engines: [white, black].into(),
                places: places[..].into(),
                forfeited: false,
            }
        });
        self.tallies.push(JobTally { layout: 0, games: games.into(), count: 1, cluster: None });
    }
}
