//! Turning each seat's evaluation into one score, for one team against all the others.

use rookery_rules::{EndCondition, MAX_SEATS, Position, Seat};

use crate::eval::SeatScores;
use crate::history::History;
use crate::score::{Score, WIN, is_decisive};

/// Contempt in centipawns. With three or more teams a shared first place is worth little.
const CONTEMPT_OF_TWO: Score = 15;
const CONTEMPT_OF_MANY: Score = 500;
/// The score of a repetition that one side would lose. It is no mate, since that side may still deviate.
const REPETITION_WIN: Score = 3_000;

/// Scores positions for one team, called "ours" here.
pub struct Perspective {
    seat: Seat,
    ours: [bool; MAX_SEATS],
    /// The weight of our material, in quarters: 5 among three or more teams, to discourage trades.
    own_weight: Score,
    /// The score at which our team is level with the mean enemy team.
    level: Score,
    contempt: Score,
}

impl Perspective {
    /// Takes the side of `seat`'s team. `position` is the root, and `strengths` its evaluation.
    pub fn new(position: &Position, seat: Seat, strengths: &SeatScores) -> Self {
        let board = position.configuration();
        let mut ours = [false; MAX_SEATS];
        board.teams()[board.team_of(seat)].iter().for_each(|ally| ours[ally.index()] = true);
        let enemies = teams_in(position).saturating_sub(1).max(1) as Score;
        let (own_weight, contempt) =
            if enemies > 1 { (5, CONTEMPT_OF_MANY) } else { (4, CONTEMPT_OF_TWO) };
        let mut pov = Self { seat, ours, own_weight, level: 0, contempt };
        let [theirs, ours] = pov.totals(strengths);
        pov.level = pov.score(strengths) - (ours - theirs / enemies);
        pov
    }

    #[inline]
    pub fn is_ours(&self, seat: Seat) -> bool {
        self.ours[seat.index()]
    }

    /// Returns the summed strengths of the enemies, then of our team.
    #[inline]
    fn totals(&self, strengths: &SeatScores) -> [Score; 2] {
        let ours: Score = strengths.iter().zip(self.ours).map(|(s, us)| s * Score::from(us)).sum();
        [strengths.iter().sum::<Score>() - ours, ours]
    }

    /// Returns our team's score in an unfinished game.
    #[inline]
    pub fn score(&self, strengths: &SeatScores) -> Score {
        let [theirs, ours] = self.totals(strengths);
        ours * self.own_weight / 4 - theirs
    }

    /// Shrinks a score's lead by up to half as the halfmove clock nears its limit.
    pub fn damped(&self, score: Score, position: &Position) -> Score {
        let limit = i64::from(position.configuration().quiet_plies());
        let quiet = i64::from(position.halfmove_clock()).min(limit);
        score - (i64::from(score - self.level) * quiet / (2 * limit)) as Score
    }

    /// Converts a score to the one to report: our lead over the mean enemy team.
    pub fn lead(&self, score: Score) -> Score {
        if is_decisive(score) { score } else { score - self.level }
    }

    /// Returns the score if the game is over for our team. `ply` is the distance from the root.
    pub fn ending(&self, history: &History, ply: usize) -> Option<Score> {
        let position = history.position();
        let board = position.configuration();
        let win = WIN - ply as Score;
        let draw = self.level - self.contempt;
        if let Some(outcome) = position.outcome() {
            let place = outcome.places[self.seat.index()];
            let sharers = outcome.places.iter().filter(|&&other| other == place).count();
            // If the first elimination ends the game, every surviving team has won.
            let won = match board.ending() {
                EndCondition::FirstOut => sharers < board.seats(),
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
        history.is_drawn().then(|| match history.loser_by_repetition() {
            Some(loser) if self.is_ours(loser) => -REPETITION_WIN,
            Some(_) => REPETITION_WIN,
            None => draw,
        })
    }
}

/// Returns how many teams still have a seat in the game.
pub fn teams_in(position: &Position) -> usize {
    let teams = position.configuration().teams().iter();
    teams.filter(|team| team.iter().any(|&seat| position.is_in(seat))).count()
}
