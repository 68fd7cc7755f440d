//! The results that every statistic is computed from.

use smallvec::SmallVec;

/// How one configuration's seats are grouped into teams.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TeamLayout {
    /// The number of seats in each team, with teams in turn order.
    pub team_sizes: Vec<usize>,
}

/// One game's result. Two teams are stored inline, since a file may hold millions of games.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GameResult {
    /// The engine that played each team. One engine may play several.
    pub engines: SmallVec<[usize; 2]>,
    /// Each team's place: lower is better, and teams may share one.
    pub places: SmallVec<[u8; 16]>,
    pub forfeited: bool,
}

/// The number of jobs that had one particular set of results.
///
/// A game is ignored unless it has an engine and a place for each team of a known layout, and
/// that layout has at least two teams, none of them empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct JobTally {
    /// The index of the configuration's [`TeamLayout`].
    pub layout: usize,
    /// The job's games, or those played so far.
    pub games: Vec<GameResult>,
    /// The number of jobs with exactly these results.
    pub count: u64,
    /// Set if these jobs repeat games, of each other or of other tallies with this number. Each job
    /// of a cluster counts in scores and ratings, but errors take the cluster as one observation.
    pub cluster: Option<usize>,
}

impl TeamLayout {
    /// Returns the score of each seat of `team`: the mean of its points against each enemy seat.
    pub(crate) fn score(&self, places: &[u8], team: usize) -> f64 {
        self.mean_over_others(team, |other| points(places[team], places[other]))
    }

    /// Returns the mean of `value` over the other teams, weighted by their numbers of seats.
    pub(crate) fn mean_over_others(&self, team: usize, mut value: impl FnMut(usize) -> f64) -> f64 {
        let (mut total, mut enemies) = (0.0, 0.0);
        for (other, &size) in self.team_sizes.iter().enumerate() {
            if other != team {
                total += size as f64 * value(other);
                enemies += size as f64;
            }
        }
        total / enemies
    }

    pub(crate) fn fits(&self, game: &GameResult) -> bool {
        let teams = self.team_sizes.len();
        let has_every_team = game.engines.len() == teams && game.places.len() == teams;
        teams >= 2 && !self.team_sizes.contains(&0) && has_every_team
    }
}

impl JobTally {
    /// Adds the count of `other` if it is otherwise the same, and returns whether it was.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let is_same =
            (self.layout, &self.games, self.cluster) == (other.layout, &other.games, other.cluster);
        self.count += if is_same { other.count } else { 0 };
        is_same
    }

    /// Returns the games that fit the tally's layout, each with that layout.
    pub(crate) fn valid_games<'a>(
        &'a self,
        layouts: &'a [TeamLayout],
    ) -> impl Iterator<Item = (&'a TeamLayout, &'a GameResult)> {
        let layout = layouts.get(self.layout).filter(|_| self.count > 0);
        self.games.iter().filter_map(move |game| Some((layout.filter(|l| l.fits(game))?, game)))
    }
}

/// Returns 1, ½ or 0: the points of a team in `place` against a team in place `other`.
pub(crate) fn points(place: u8, other: u8) -> f64 {
    f64::from(u8::from(place < other) + u8::from(place <= other)) / 2.0
}
