//! What strengths and endings are worth to one team, against all the others.

use rookery_rules::{Ending, MAX_SEATS, Position, Seat};

use crate::eval::Strengths;
use crate::history::History;
use crate::score::{Score, WIN, is_decisive};

/// How much worse than level a draw is: a shared first place is worth little among many teams.
const CONTEMPT_OF_TWO: Score = 15;
const CONTEMPT_OF_MANY: Score = 500;

/// Scores positions for "us", the team of one seat.
pub struct Stakes {
    seat: Seat,
    ours: [bool; MAX_SEATS],
    /// In quarters, what our pieces count for. Among many teams, an even trade helps the others.
    own_weight: Score,
    /// The score at which we are as well off as the mean enemy team.
    level: Score,
    contempt: Score,
}

impl Stakes {
    /// For a search that starts from this position, which has these strengths.
    pub fn new(position: &Position, seat: Seat, strengths: &Strengths) -> Self {
        let board = position.configuration();
        let mut ours = [false; MAX_SEATS];
        board.teams()[board.team_of(seat)].iter().for_each(|ally| ours[ally.index()] = true);
        let enemies = teams_in(position).saturating_sub(1).max(1) as Score;
        let (own_weight, contempt) =
            if enemies > 1 { (5, CONTEMPT_OF_MANY) } else { (4, CONTEMPT_OF_TWO) };
        let mut stakes = Self { seat, ours, own_weight, level: 0, contempt };
        let [theirs, ours] = stakes.totals(strengths);
        stakes.level = stakes.score(strengths) - (ours - theirs / enemies);
        stakes
    }

    #[inline]
    pub fn is_ours(&self, seat: Seat) -> bool {
        self.ours[seat.index()]
    }

    /// Theirs, then ours.
    #[inline]
    fn totals(&self, strengths: &Strengths) -> [Score; 2] {
        let ours: Score = strengths.iter().zip(self.ours).map(|(s, us)| s * Score::from(us)).sum();
        [strengths.iter().sum::<Score>() - ours, ours]
    }

    /// The score of a game that goes on.
    #[inline]
    pub fn score(&self, strengths: &Strengths) -> Score {
        let [theirs, ours] = self.totals(strengths);
        ours * self.own_weight / 4 - theirs
    }

    /// A score with up to half its lead gone as the quiet limit nears, so that progress pays.
    pub fn faded(&self, score: Score, position: &Position) -> Score {
        let limit = i64::from(position.configuration().quiet_plies());
        let quiet = i64::from(position.quiet_count()).min(limit);
        score - (i64::from(score - self.level) * quiet / (2 * limit)) as Score
    }

    /// A score as it is reported: our lead over the mean enemy team.
    pub fn lead(&self, score: Score) -> Score {
        if is_decisive(score) { score } else { score - self.level }
    }

    /// The score of a game that is over for us, `ply` moves from the first position.
    pub fn ending(&self, history: &History, ply: usize) -> Option<Score> {
        let position = history.position();
        let board = position.configuration();
        let win = WIN - ply as Score;
        let draw = self.level - self.contempt;
        if let Some(outcome) = position.outcome() {
            let place = outcome.places[self.seat.index()];
            let sharers = outcome.places.iter().filter(|&&other| other == place).count();
            // Where the first seat out ends the game, outlasting it is the best there is.
            let won = match board.ending() {
                Ending::FirstOut => sharers < board.seats(),
                _ => sharers == board.teams()[board.team_of(self.seat)].len(),
            };
            return Some(match (place, won) {
                (1, true) => win,
                (1, false) => draw,
                _ => -win,
            });
        }
        if !board.turn_order().iter().any(|&seat| self.is_ours(seat) && position.is_in(seat)) {
            return Some(-win);
        }
        history.is_drawn().then_some(draw)
    }
}

/// How many teams still have a seat in the game.
pub fn teams_in(position: &Position) -> usize {
    let teams = position.configuration().teams().iter();
    teams.filter(|team| team.iter().any(|&seat| position.is_in(seat))).count()
}
