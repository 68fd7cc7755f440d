//! The results that every statistic is computed from.

/// How one configuration's seats are grouped into teams.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The number of seats in each team, with teams in turn order.
    pub team_sizes: Vec<usize>,
}

/// How one game ended.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GameResult {
    /// The engine that played each team. One engine may play several.
    pub engines: Vec<usize>,
    /// Each team's place: lower is better, and teams may share one.
    pub places: Vec<u8>,
    /// Whether any seat forfeited.
    pub forfeited: bool,
}

/// One bar of a histogram of whole jobs' outcomes.
///
/// A game is ignored unless it has an engine and a place for each team of a known layout, and
/// that layout has at least two teams, none of them empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tally {
    /// The index of the configuration's [`Layout`].
    pub layout: usize,
    /// The job's games, or those played so far.
    pub games: Vec<GameResult>,
    /// How many jobs went just like this.
    pub count: u64,
    /// Set if these jobs repeat games, of each other or of other tallies with this number. Each job
    /// of a cluster counts in scores and ratings, but errors take the cluster as one observation.
    pub cluster: Option<usize>,
}

impl Layout {
    /// The score of each seat of `team`: its mean over enemy seats.
    pub(crate) fn score(&self, places: &[u8], team: usize) -> f64 {
        self.mean_over_enemies(team, |other| points(places[team], places[other]))
    }

    /// The mean over `team`'s enemy seats of a value for each of their teams.
    pub(crate) fn mean_over_enemies(
        &self,
        team: usize,
        mut value: impl FnMut(usize) -> f64,
    ) -> f64 {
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
        teams >= 2
            && !self.team_sizes.contains(&0)
            && game.engines.len() == teams
            && game.places.len() == teams
    }
}

impl Tally {
    /// The games that count, each with its layout.
    pub(crate) fn sound_games<'a>(
        &'a self,
        layouts: &'a [Layout],
    ) -> impl Iterator<Item = (&'a Layout, &'a GameResult)> {
        let layout = layouts.get(self.layout).filter(|_| self.count > 0);
        self.games.iter().filter_map(move |game| Some((layout.filter(|l| l.fits(game))?, game)))
    }
}

/// What a team in `place` takes from one in `other`.
pub(crate) fn points(place: u8, other: u8) -> f64 {
    f64::from(u8::from(place < other) + u8::from(place <= other)) / 2.0
}
