//! The adaptive planner: how many games each board gets next, and when to stop.
//!
//! The stats crate chooses who plays them.

use rookery_stats::{Matchmaker, Ratings, step_games};

use super::batch::Groups;
use super::history::{
    History, Step, TooManyGames, expected_error, may_plan_ahead, seated, shuffle_key,
};
use super::round_robin;

/// The most rows in a step. A longer step plays its rows several times, so that its batch stays small.
const MAX_ROWS: u64 = 1_024;
const MAX_STEP_GAMES: u64 = 1_000_000;
/// The first steps have this many games, which keep 64 slots busy, unless that would leave a
/// tournament fewer than `FEWEST_STEPS`.
const BUSY_STEP_GAMES: u64 = 320;
const FEWEST_STEPS: u64 = 15;
/// Without `max_games`, the planner gives up on a target that would take more games than this.
const GIVE_UP_GAMES: u64 = 1_000_000;
/// The games per engine that are needed before giving up on a target. Errors from fewer games are too rough.
const GAMES_TO_JUDGE: u64 = 300;
/// The games per engine that are needed before giving up over repeats, which may otherwise be chance.
const GAMES_TO_JUDGE_REPEATS: u64 = 40;
/// The 95% error that one game between equals leaves, in Elo.
const ERROR_OF_ONE_GAME: f64 = 681.0;

#[derive(Clone, Copy)]
pub struct Limits {
    pub target_error: Option<f64>,
    pub max_games: Option<u64>,
}

pub fn plan(history: History, limits: Limits) -> Step {
    // This cannot fail, since a tournament with too many games is refused when it is submitted.
    let Ok(shares) = Shares::of(history) else { return Step::default() };
    let (played, unplayed) = (games_played(history), history.unplayed().by_board);
    let (games, ahead) = (played.iter().sum::<u64>(), unplayed.iter().sum::<u64>());
    if !may_plan_ahead(games, ahead) {
        return Step::default();
    }
    let (ratings, budget) = (history.ratings(), shares.budget(limits));
    let mut expected = shares.first_guess(history, limits);

    if let Some(target) = limits.target_error
        && let Some(error) = widest_error(history, &ratings)
    {
        if expected_error(error, games, ahead) <= target {
            return Step::default();
        }
        if limits.max_games.is_none() && is_mostly_repeats(history, games) {
            let remark = format!(
                "gave up at an error of {error:.0} Elo, since most games repeat others move for move; \
                 give it more openings"
            );
            return Step { remark: Some(remark), ..Step::default() };
        }
        let needed = (games as f64 * (error / target).powi(2)) as u64;
        let judged = games >= GAMES_TO_JUDGE * ratings.engines.len() as u64 / 2;
        if limits.max_games.is_none() && needed > GIVE_UP_GAMES && judged {
            let remark = format!(
                "gave up at an error of {error:.0} Elo, since `target_error` would take over a million games, \
                 or an engine wins or loses them all; set `max_games` to play on"
            );
            return Step { remark: Some(remark), ..Step::default() };
        }
        expected = needed.min(limits.max_games.unwrap_or(GIVE_UP_GAMES));
    }

    // From here on, games that are still being played count as spent.
    let games = games + ahead;
    let mut room = budget.saturating_sub(games);
    let most_teams = (0..played.len()).map(|board| history.teams(board)).max().unwrap_or(2);
    let least = (expected / FEWEST_STEPS).min(BUSY_STEP_GAMES);
    let step =
        step_games(ratings.engines.len(), most_teams, games).clamp(least, MAX_STEP_GAMES).min(room);
    let mut matchmaker = Matchmaker::new(&ratings, history.tallies);
    let mut parts = Vec::new();
    for (board, due) in shares.split(games + step).enumerate() {
        let (entrants, teams) = (history.entrants(board), history.teams(board));
        let wanted =
            due.saturating_sub(played[board] + unplayed[board]).min(step).div_ceil(teams as u64);
        let groups = wanted.min(room / teams as u64);
        if groups == 0 {
            continue;
        }
        let laps = groups.div_ceil(MAX_ROWS.max(2 * entrants.len() as u64));
        let chosen = matchmaker.choose(&entrants, teams, (groups / laps) as usize, laps);
        let rows: Vec<_> = (games..)
            .zip(chosen)
            .map(|(salt, group)| seated(&shuffled(group, salt), teams, 0))
            .collect();
        room -= (rows.len() * teams) as u64 * laps;
        parts.push((board, Groups::Listed { rows, laps, byes: Vec::new() }));
    }

    let batches = history.batches_of([(history.batches.len() as u32, parts)]);
    let missed = limits.target_error.filter(|_| batches.is_empty() && shares.total() > 0);
    Step {
        games_to_come: expected.saturating_sub(budget.max(games) - room),
        remark: missed
            .map(|_| "`max_games` came before `target_error`; raise it to play on".into()),
        batches,
    }
}

/// Returns the games expected on each board beyond those scheduled, without using ratings.
pub fn forecast(history: History, limits: Limits) -> Result<Vec<u64>, TooManyGames> {
    let shares = Shares::of(history)?;
    let is_in = |engine: usize| !history.tournament.engines[engine].settings.withdrawn;
    let scheduled: u64 = history.batches.iter().map(|batch| batch.games_among(is_in)).sum();
    let spent = scheduled + games_of_withdrawn(history);
    Ok(shares.split(shares.first_guess(history, limits).saturating_sub(spent)).collect())
}

/// The number of games that each board would have in a round-robin. Games are shared out in these proportions.
struct Shares(Vec<u64>);

impl Shares {
    fn of(history: History) -> Result<Self, TooManyGames> {
        round_robin::forecast(history.tournament, &[]).map(Self)
    }

    fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    fn budget(&self, limits: Limits) -> u64 {
        limits.max_games.or(limits.target_error.map(|_| u64::MAX)).unwrap_or(self.total())
    }

    /// Estimates the total number of games, assuming that the engines are equally strong.
    fn first_guess(&self, history: History, limits: Limits) -> u64 {
        let Some(target) = limits.target_error else { return self.budget(limits) };
        let gaps = (history.tournament.engines.len() - 1) as f64;
        let games = gaps * gaps / (gaps + 1.0) / 2.0 * (ERROR_OF_ONE_GAME / target).powi(2);
        (games.ceil() as u64).min(limits.max_games.unwrap_or(GIVE_UP_GAMES))
    }

    /// Splits `games` among the boards. The parts sum to `games`, unless no board can be played.
    fn split(&self, games: u64) -> impl Iterator<Item = u64> {
        let total = u128::from(self.total().max(1));
        let of = move |shares: u64| (u128::from(games) * u128::from(shares) / total) as u64;
        self.0.iter().scan(0, move |before, share| {
            *before += share;
            Some(of(*before) - of(*before - share))
        })
    }
}

fn games_played(history: History) -> Vec<u64> {
    let mut games = vec![0; history.tournament.boards.len()];
    for tally in history.tallies {
        games[tally.layout] += tally.count * tally.games.len() as u64;
    }
    games
}

/// Whether most games repeat others, in which case more games will not make the errors smaller.
fn is_mostly_repeats(history: History, games: u64) -> bool {
    let clustered = history.tallies.iter().filter(|tally| tally.cluster.is_some());
    let repeats: u64 = clustered.map(|tally| tally.count * tally.games.len() as u64).sum();
    let enough = GAMES_TO_JUDGE_REPEATS * history.tournament.engines.len() as u64 / 2;
    games >= enough && 2 * repeats >= games
}

fn games_of_withdrawn(history: History) -> u64 {
    let is_out = |&engine: &usize| history.tournament.engines[engine].settings.withdrawn;
    let counts = history.tallies.iter().flat_map(|tally| {
        tally.games.iter().filter(|game| game.engines.iter().any(is_out)).map(|_| tally.count)
    });
    counts.sum()
}

/// Returns the largest rating error, or `None` until games connect the entrants of each board.
fn widest_error(history: History, ratings: &Ratings) -> Option<f64> {
    let mut widest = 0.0_f64;
    let fields = (0..history.tournament.boards.len()).map(|board| history.entrants(board));
    for field in fields.filter(|field| field.len() > 1) {
        for rating in field.iter().map(|&engine| &ratings.engines[engine]) {
            let connected = rating.group == ratings.engines[field[0]].group;
            widest = widest.max(rating.error.filter(|_| connected)?);
        }
    }
    Some(widest)
}

/// Shuffles a group, so that rank decides neither who moves after whom, nor who takes a spare team.
fn shuffled(mut group: Vec<usize>, salt: u64) -> Vec<usize> {
    group.sort_by_cached_key(|&engine| shuffle_key(salt, engine as u64));
    group
}
