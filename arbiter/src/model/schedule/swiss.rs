//! The Swiss planner. Each board is paired separately, using the points from all boards.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use rookery_proto::v1::TieBreakRule;
use rookery_stats::{Rating, Ratings};

use super::batch::{Groups, Part, parts};
use super::history::{History, MAX_GAMES, Placing, Step, seated};
use super::matching;
use super::openings::ListedOpenings;

/// Pairs the rounds of one Swiss. A caller who keeps it from one round to the next saves counting the earlier
/// rounds again.
#[derive(Default)]
pub struct SwissPairer {
    counted_batches: usize,
    /// By board, as is `openings`.
    paired_rounds: Vec<PairedRounds>,
    openings: Vec<ListedOpenings>,
}

impl SwissPairer {
    /// Plans the next round on each board that has rounds left.
    pub fn next_step(&mut self, history: History) -> Step {
        self.count_new_batches(history);
        let rounds = next_rounds(history, &self.paired_rounds);
        let batches = history.batches_with_openings(rounds, |board| self.openings[board].clone());
        let mut paired = Vec::from_iter(self.paired_rounds.iter().map(|past| past.rounds));
        parts(&batches).for_each(|part| paired[part.board] += 1);
        let games_to_come = games_after(history, paired).into_iter().fold(0, u64::saturating_add);
        Step { batches, games_to_come: games_to_come.min(MAX_GAMES), remark: None }
    }

    fn count_new_batches(&mut self, history: History) {
        for board in &history.tournament.boards[self.paired_rounds.len()..] {
            self.paired_rounds.push(PairedRounds::default());
            self.openings.push(ListedOpenings::new(board.opening_policy));
        }
        for part in parts(&history.batches[self.counted_batches..]) {
            self.paired_rounds[part.board].count(part);
            self.openings[part.board].count(part);
        }
        self.counted_batches = history.batches.len();
    }
}

/// Returns the next round's groups on each board that has rounds left, by the round's number.
fn next_rounds(
    history: History,
    paired_rounds: &[PairedRounds],
) -> BTreeMap<u32, Vec<(usize, Groups)>> {
    let ratings = history.ratings();
    let ranking = ranking(history, paired_rounds, &ratings);

    let mut rounds = BTreeMap::<_, Vec<_>>::new();
    for (index, (board, past)) in history.tournament.boards.iter().zip(paired_rounds).enumerate() {
        let (entrants, teams) = (history.entrants(index), history.teams(index));
        if past.rounds >= board.rounds || entrants.len() < 2 {
            continue;
        }
        let mut field: Vec<_> = ranking.iter().map(|rank| rank.engine).collect();
        field.retain(|engine| entrants.binary_search(engine).is_ok());
        let (rows, byes) = match teams {
            2 => past.pairs(&field),
            _ if field.len() < teams => {
                (vec![seated(&entrants, teams, past.rounds as usize)], Vec::new())
            }
            _ => past.groups(field, teams),
        };
        let groups = Groups::Listed { rows, laps: 1, byes };
        rounds.entry(past.rounds).or_default().push((index, groups));
    }
    rounds
}

/// The games of the rounds that are not yet paired, by board.
pub fn forecast(history: History) -> Vec<u64> {
    let mut paired = vec![0; history.tournament.boards.len()];
    parts(history.batches).for_each(|part| paired[part.board] += 1);
    games_after(history, paired)
}

/// Returns the games that are left on each board, given how many of its rounds are paired.
fn games_after(history: History, paired: Vec<u32>) -> Vec<u64> {
    let games = |(board, paired): (usize, u32)| {
        let (engines, teams) = (history.entrants(board).len(), history.teams(board));
        let groups = if engines < 2 { 0 } else { (engines / teams).max(1) };
        let rounds = history.tournament.boards[board].rounds.saturating_sub(paired);
        u64::from(rounds) * (groups * teams) as u64
    };
    paired.into_iter().enumerate().map(games).collect()
}

pub fn placings(history: History, ratings: &Ratings) -> Vec<Placing> {
    let paired_rounds = PairedRounds::by_board(history);
    let mut placings = vec![Placing::default(); history.tournament.engines.len()];
    let mut above: Option<Rank> = None;
    for (place, rank) in (1..).zip(ranking(history, &paired_rounds, ratings)) {
        let has_played = ratings.engines[rank.engine].games > 0;
        let level = above.replace(rank).filter(|above| {
            has_played && (above.withdrawn, above.points) == (rank.withdrawn, rank.points)
        });
        let rule = |above: Rank| match above.elo == rank.elo {
            true => (above.engine, TieBreakRule::Seeding),
            false => (above.engine, TieBreakRule::Elo),
        };
        let byes = paired_rounds.iter().map(|past| past.byes(rank.engine)).sum();
        placings[rank.engine] = Placing { place: Some(place), byes, lost_tie: level.map(rule) };
    }
    placings
}

/// Returns each engine's points, with byes as won games.
pub fn points(history: History, ratings: &Ratings) -> Vec<f64> {
    let paired_rounds = PairedRounds::by_board(history);
    ratings
        .engines
        .iter()
        .enumerate()
        .map(|(engine, rating)| rating.score + points_for_byes(history, &paired_rounds, engine))
        .collect()
}

fn points_for_byes(history: History, paired_rounds: &[PairedRounds], engine: usize) -> f64 {
    paired_rounds
        .iter()
        .enumerate()
        .map(|(board, past)| past.byes(engine) as usize * history.teams(board))
        .sum::<usize>() as f64
}

/// Sorts the best first: by points with byes as won games, then by Elo, then in the file's order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    withdrawn: bool,
    points: Reverse<i64>,
    elo: Reverse<i64>,
    engine: usize,
}

fn ranking(history: History, paired_rounds: &[PairedRounds], ratings: &Ratings) -> Vec<Rank> {
    // Rounded, so that the order of a sum breaks no tie.
    let falling = |value: f64| Reverse((value * 1e3).round() as i64);
    let rank = |(engine, rating): (usize, &Rating)| Rank {
        withdrawn: history.tournament.engines[engine].settings.withdrawn,
        points: falling(rating.score + points_for_byes(history, paired_rounds, engine)),
        elo: falling(rating.elo.unwrap_or(0.0)),
        engine,
    };
    let mut ranks: Vec<_> = ratings.engines.iter().enumerate().map(rank).collect();
    ranks.sort_unstable();
    ranks
}

#[derive(Clone, Default)]
struct PairedRounds {
    rounds: u32,
    /// How often each two engines have met, with the lower engine number first.
    meetings: HashMap<(usize, usize), u32>,
    byes: HashMap<usize, u32>,
}

/// The groups of a round, and the engines that have a bye.
type Round = (Vec<Vec<usize>>, Vec<usize>);

impl PairedRounds {
    fn by_board(history: History) -> Vec<Self> {
        let mut paired_rounds = vec![Self::default(); history.tournament.boards.len()];
        parts(history.batches).for_each(|part| paired_rounds[part.board].count(part));
        paired_rounds
    }

    fn count(&mut self, part: &Part) {
        let Groups::Listed { rows, byes, .. } = &part.groups else { return };
        self.rounds += 1;
        byes.iter().for_each(|&engine| *self.byes.entry(engine).or_default() += 1);
        for row in rows {
            for (at, &a) in row.iter().enumerate() {
                for &b in row[..at].iter().filter(|&&b| b != a) {
                    *self.meetings.entry((a.min(b), a.max(b))).or_default() += 1;
                }
            }
        }
    }

    fn meetings(&self, a: usize, b: usize) -> u32 {
        self.meetings.get(&(a.min(b), a.max(b))).copied().unwrap_or(0)
    }

    fn byes(&self, engine: usize) -> u32 {
        self.byes.get(&engine).copied().unwrap_or(0)
    }

    /// Orders the engines for a bye: the fewest byes first, and then the lowest rank first.
    fn in_line_for_a_bye(&self, field: &[usize]) -> Vec<usize> {
        let mut line: Vec<_> = field.iter().rev().copied().collect();
        line.sort_by_key(|&engine| self.byes(engine));
        line
    }

    fn pairs(&self, field: &[usize]) -> Round {
        let without = |bye: Option<usize>| -> Round {
            let rest: Vec<_> =
                field.iter().copied().filter(|&engine| Some(engine) != bye).collect();
            let pairs = matching::pair(rest.len(), |a, b| self.meetings(rest[a], rest[b]));
            (pairs.iter().map(|&[a, b]| vec![rest[a], rest[b]]).collect(), Vec::from_iter(bye))
        };
        if field.len().is_multiple_of(2) {
            return without(None);
        }
        // The bye goes to a later candidate only if that avoids a rematch.
        let line = self.in_line_for_a_bye(field);
        let fewest =
            matching::fewest_meetings(field.len(), |a, b| self.meetings(field[a], field[b]));
        let repeats = |(rows, _): &Round| -> u32 {
            rows.iter().map(|row| self.meetings(row[0], row[1]) - fewest).sum()
        };
        let mut best = without(Some(line[0]));
        for &bye in line[1..].iter().take_while(|&&engine| self.byes(engine) == self.byes(line[0]))
        {
            if repeats(&best) == 0 {
                break;
            }
            best = std::cmp::min_by_key(best, without(Some(bye)), repeats);
        }
        best
    }

    /// Forms groups of `teams` engines. Each starts with the best engine left, and adds the engines that its
    /// members have met least, preferring the better ranked.
    fn groups(&self, mut field: Vec<usize>, teams: usize) -> Round {
        let mut byes = self.in_line_for_a_bye(&field);
        byes.truncate(field.len() % teams);
        field.retain(|engine| !byes.contains(engine));
        let mut rows = vec![Vec::new(); field.len() / teams];
        for row in &mut rows {
            while row.len() < teams {
                let met = |&rank: &usize| -> u32 {
                    row.iter().map(|&member| self.meetings(member, field[rank])).sum()
                };
                let stranger = (0..field.len()).find(|rank| met(rank) == 0);
                let next = stranger.or_else(|| (0..field.len()).min_by_key(met));
                row.push(field.remove(next.unwrap_or(0)));
            }
        }
        (rows, byes)
    }
}
