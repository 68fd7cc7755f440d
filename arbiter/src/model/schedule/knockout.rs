//! The knockout planner. Two engines meet at most once, so the tallies alone give the bracket.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use rookery_proto::v1::TieBreakRule;

use super::batch::{Batch, Groups};
use super::history::{History, Placing, seated};

/// A smaller lead than this is a rounding error, and the match is tied.
const TIE_MARGIN: f64 = 1e-6;

/// The two engines of a match, the higher seed first.
type Pair = [usize; 2];

/// Plans every match whose engines are known, and the next tie-break of each tied match.
pub fn plan(history: History, tiebreak_rounds: u32) -> Vec<Batch> {
    let mut rounds = BTreeMap::<_, Vec<_>>::new();
    for ((stage, is_tiebreak), pairs) in Bracket::of(history, tiebreak_rounds).open {
        for (index, board) in history.tournament.boards.iter().enumerate() {
            let rows = pairs.iter().flat_map(|pair| seatings(pair, history.teams(index))).collect();
            let laps = if is_tiebreak { 1 } else { board.rounds.into() };
            let groups = Groups::Listed { rows, laps, byes: Vec::new() };
            rounds.entry(stage).or_default().push((index, groups));
        }
    }
    history.batches_of(rounds)
}

/// Returns the games on each board of the matches not yet scheduled, assuming no tie-breaks.
pub fn forecast(history: History, tiebreak_rounds: u32) -> Vec<u64> {
    let Bracket { placings, open } = Bracket::of(history, tiebreak_rounds);
    let mut scheduled = HashSet::new();
    for part in history.batches.iter().flat_map(|batch| &batch.parts) {
        if let Groups::Listed { rows, .. } = &part.groups {
            scheduled.extend(rows.iter().map(|row| pair_in(row)));
        }
    }
    let under_way = open.values().flatten().filter(|&pair| scheduled.contains(pair)).count();
    let engines = history.tournament.engines.iter().zip(placings);
    let left =
        engines.filter(|(engine, placing)| !engine.settings.withdrawn && placing.place.is_none());
    let matches = left.count().saturating_sub(1 + under_way) as u64;
    games_of_a_match(history).map(|(per_round, rounds)| matches * per_round * rounds).collect()
}

/// Returns each engine's placing. An engine that is still in has no place, and the losers of a stage share a place.
pub fn placings(history: History, tiebreak_rounds: u32) -> Vec<Placing> {
    Bracket::of(history, tiebreak_rounds).placings
}

/// Returns the seatings of one round. With an odd number of teams, each engine has the spare team in one seating.
fn seatings(pair: &Pair, teams: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..=teams % 2).map(move |turn| seated(pair, teams, turn))
}

fn pair_in(row: &[usize]) -> Pair {
    row.iter().fold([usize::MAX, 0], |[low, high], &engine| [low.min(engine), high.max(engine)])
}

/// Returns the games per round and the number of rounds, for each board.
fn games_of_a_match(history: History) -> impl Iterator<Item = (u64, u64)> {
    history.tournament.boards.iter().map(|board| {
        let teams = board.configuration.teams().len();
        ((seatings(&[0, 1], teams).count() * teams) as u64, board.rounds.into())
    })
}

/// Returns the seeds from the top of a bracket to the bottom, arranged so that the best meet last.
fn seed_order(size: usize) -> Vec<usize> {
    let mut seeds = vec![0];
    while seeds.len() < size {
        let last = 2 * seeds.len() - 1;
        seeds = seeds.into_iter().flat_map(|seed| [seed, last - seed]).collect();
    }
    seeds
}

struct Bracket {
    placings: Vec<Placing>,
    /// The undecided matches, by stage and by whether they are past their ordinary rounds.
    open: BTreeMap<(u32, bool), Vec<Pair>>,
}

impl Bracket {
    fn of(history: History, tiebreak_rounds: u32) -> Self {
        let engines = history.tournament.engines.len();
        let seeds = seed_order(engines);
        let scores = MatchScores::new(history, tiebreak_rounds, &seeds);
        let mut bracket =
            Self { placings: vec![Placing::default(); engines], open: BTreeMap::new() };
        // `None` is the winner of an undecided match.
        let mut field: Vec<_> = seeds.into_iter().map(Some).collect();
        for stage in 0..field.len().ilog2() {
            let losers_place = field.len() as u32 / 2 + 1;
            let winner = |&[a, b]: &[Option<usize>; 2]| {
                let pair @ [high, low] = pair_in(&[a?, b?]);
                if low >= engines {
                    bracket.placings[high].byes += 1;
                    return Some(high);
                }
                let winner = scores.winner(pair);
                match winner {
                    Some(winner) => {
                        let loser = &mut bracket.placings[high + low - winner];
                        loser.place = Some(losers_place);
                        loser.lost_tie = scores.tie_break(pair).map(|rule| (winner, rule));
                    }
                    None => {
                        let is_tiebreak = scores.score(pair).games >= scores.match_games;
                        bracket.open.entry((stage, is_tiebreak)).or_default().push(pair);
                    }
                }
                winner
            };
            field = field.as_chunks().0.iter().map(winner).collect();
        }
        if let [Some(champion)] = field[..] {
            bracket.placings[champion].place = Some(1);
        }
        bracket
    }
}

#[derive(Clone, Copy, Default)]
struct MatchScore {
    games: u64,
    /// The higher seed's wins less its losses.
    lead: f64,
}

/// The scores of all matches, and the rules that decide their winners.
struct MatchScores<'a> {
    history: History<'a>,
    scores: HashMap<Pair, MatchScore>,
    /// By engine, the last stage in which it has a game.
    reached: Vec<Option<u32>>,
    match_games: u64,
    tiebreak_games: u64,
    tiebreak_rounds: u64,
}

impl<'a> MatchScores<'a> {
    fn new(history: History<'a>, tiebreak_rounds: u32, seeds: &[usize]) -> Self {
        let mut lines = vec![0; seeds.len()];
        seeds.iter().enumerate().for_each(|(line, &seed)| lines[seed] = line);
        let (mut scores, mut reached) = (HashMap::<_, MatchScore>::new(), vec![None; seeds.len()]);
        for tally in history.tallies {
            for game in &tally.games {
                let pair @ [high, low] = pair_in(&game.engines);
                let places = |engine| {
                    let teams = game.engines.iter().zip(&game.places);
                    teams.filter(move |&(&held_by, _)| held_by == engine).map(|(_, place)| place)
                };
                // With more than two teams, a game scores the mean of the duels between one engine's teams and
                // the other's.
                let duels: Vec<_> = places(high)
                    .flat_map(|own| places(low).map(move |other| f64::from(other.cmp(own) as i8)))
                    .collect();
                let score = scores.entry(pair).or_default();
                score.games += tally.count;
                score.lead += tally.count as f64 * duels.iter().sum::<f64>() / duels.len() as f64;
                for engine in pair {
                    reached[engine] =
                        reached[engine].max((lines[high] ^ lines[low]).checked_ilog2());
                }
            }
        }
        Self {
            history,
            scores,
            reached,
            match_games: games_of_a_match(history).map(|(games, rounds)| games * rounds).sum(),
            tiebreak_games: games_of_a_match(history).map(|(games, _)| games).sum(),
            tiebreak_rounds: tiebreak_rounds.into(),
        }
    }

    fn score(&self, pair: Pair) -> MatchScore {
        self.scores.get(&pair).copied().unwrap_or_default()
    }

    /// For a match that has a winner, the rule that decided it, if its ordinary rounds did not.
    fn tie_break(&self, pair: Pair) -> Option<TieBreakRule> {
        let MatchScore { games, lead } = self.score(pair);
        let extra = games.checked_sub(self.match_games)?;
        if !extra.is_multiple_of(self.tiebreak_games) {
            None
        } else if lead.abs() > TIE_MARGIN {
            (extra > 0).then_some(TieBreakRule::ExtraGames)
        } else {
            (extra / self.tiebreak_games >= self.tiebreak_rounds).then_some(TieBreakRule::Seeding)
        }
    }

    fn winner(&self, pair @ [high, low]: Pair) -> Option<usize> {
        let MatchScore { games, lead } = self.score(pair);
        let extra = games.checked_sub(self.match_games);
        let withdrawn = |engine: usize| self.history.tournament.engines[engine].settings.withdrawn;
        let weakness = |&engine: &usize| (withdrawn(engine), Reverse(self.reached[engine]));
        match extra.filter(|extra| extra.is_multiple_of(self.tiebreak_games)) {
            Some(_) if lead.abs() > TIE_MARGIN => Some(if lead > 0.0 { high } else { low }),
            Some(extra) if extra / self.tiebreak_games >= self.tiebreak_rounds => Some(high),
            // An engine that withdraws after winning by walkover keeps that win.
            _ if withdrawn(high) || withdrawn(low) => pair.into_iter().min_by_key(weakness),
            _ => None,
        }
    }
}
