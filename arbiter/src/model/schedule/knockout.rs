//! The knockout planner. Two engines meet at most once, so the tallies alone give the bracket.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use rookery_proto::v1::{KnockoutMatch, MatchSide, TieBreakRule};
use rookery_stats::{GameResult, JobTally};
use rookery_tournament::{BoardSettings, Format, Tournament};

use super::batch::{Batch, Groups};
use super::history::{History, Placing, seated};

/// A smaller lead than this is a rounding error, and the match is tied.
const TIE_MARGIN: f64 = 1e-6;

/// A status has only this many of the last rounds, which hold 64 engines.
const SHOWN_ROUNDS: u32 = 6;

/// The two engines of a match, the higher seed first.
type Pair = [usize; 2];

/// Plans every match whose engines are known, and the next tie-break of each tied match.
pub(super) fn plan(history: History, tiebreak_rounds: u32) -> Vec<Batch> {
    let (mut rounds, mut are_tiebreaks) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for ((stage, is_tiebreak), pairs) in Bracket::of(history, tiebreak_rounds).open {
        for (index, board) in history.tournament.boards.iter().enumerate() {
            let rows = pairs.iter().flat_map(|pair| seatings(pair, history.teams(index))).collect();
            let laps = if is_tiebreak { 1 } else { rounds_of(history.tournament, board, stage) };
            let groups = Groups::Listed { rows, laps, byes: Vec::new() };
            rounds.entry(stage).or_default().push((index, groups));
            are_tiebreaks.push(is_tiebreak);
        }
    }
    let mut batches = history.batches_of(rounds);
    batches
        .iter_mut()
        .flat_map(|batch| std::sync::Arc::make_mut(&mut batch.parts))
        .zip(are_tiebreaks)
        .for_each(|(part, is)| part.is_tiebreak = is);
    batches
}

/// Returns the matches to show, or none if the tournament is no knockout.
pub fn bracket(history: History) -> Vec<KnockoutMatch> {
    let Format::Knockout { tiebreak_rounds } = history.tournament.format else { return Vec::new() };
    Bracket::of(history, tiebreak_rounds).shown_matches
}

/// Drops the extra rounds of each match that, after a ruling, was not tied before them. `jobs` are single, and in order.
pub fn without_needless_tiebreaks(
    tournament: &Tournament,
    mut jobs: Vec<JobTally>,
) -> Vec<JobTally> {
    let mut scores = MatchScores::new(History { tournament, batches: &[], tallies: &[] }, 0);
    jobs.retain(|job| {
        let pair = pair_in(&job.games[0].engines);
        let is_needed =
            scores.whole_tiebreaks(pair).is_none() || scores.score(pair).lead.abs() <= TIE_MARGIN;
        job.games.iter().filter(|_| is_needed).for_each(|game| scores.add(game, 1));
        is_needed
    });
    jobs
}

/// Returns the games on each board of the matches not yet scheduled, assuming no tie-breaks.
pub(super) fn forecast(history: History, tiebreak_rounds: u32) -> Vec<u64> {
    let Bracket { placings, open, .. } = Bracket::of(history, tiebreak_rounds);
    let mut scheduled = HashSet::new();
    for part in history.batches.iter().flat_map(|batch| batch.parts.iter()) {
        if let Groups::Listed { rows, .. } = &part.groups {
            scheduled.extend(rows.iter().map(|row| pair_in(row)));
        }
    }
    let under_way = open.values().flatten().filter(|&pair| scheduled.contains(pair)).count();
    let engines = history.tournament.engines.iter().zip(placings);
    let left =
        engines.filter(|(engine, placing)| !engine.settings.withdrawn && placing.place.is_none());
    let matches = left.count().saturating_sub(1 + under_way) as u64;
    let rounds = |board: &BoardSettings| {
        matches.saturating_sub(1) * u64::from(board.rounds)
            + matches.min(1) * rounds_of(history.tournament, board, final_stage(history.tournament))
    };
    history.tournament.boards.iter().map(|board| games_per_round(board) * rounds(board)).collect()
}

/// Returns each engine's placing. An engine that is still in has no place, and the losers of a stage share a place.
pub(super) fn placings(history: History, tiebreak_rounds: u32) -> Vec<Placing> {
    Bracket::of(history, tiebreak_rounds).placings
}

/// Returns the seatings of one round. With an odd number of teams, each engine has the spare team in one seating.
fn seatings(pair: &Pair, teams: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..=teams % 2).map(move |turn| seated(pair, teams, turn))
}

fn pair_in(row: &[usize]) -> Pair {
    row.iter().fold([usize::MAX, 0], |[low, high], &engine| [low.min(engine), high.max(engine)])
}

fn games_per_round(board: &BoardSettings) -> u64 {
    let teams = board.configuration.teams().len();
    (seatings(&[0, 1], teams).count() * teams) as u64
}

fn final_stage(tournament: &Tournament) -> u32 {
    tournament.engines.len().next_power_of_two().ilog2().saturating_sub(1)
}

/// Returns a match's ordinary rounds on a board.
fn rounds_of(tournament: &Tournament, board: &BoardSettings, stage: u32) -> u64 {
    tournament
        .event
        .final_rounds
        .filter(|_| stage == final_stage(tournament))
        .unwrap_or(board.rounds)
        .into()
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
    shown_matches: Vec<KnockoutMatch>,
}

impl Bracket {
    fn of(history: History, tiebreak_rounds: u32) -> Self {
        let engines = history.tournament.engines.len();
        let seeds = seed_order(engines);
        let scores = MatchScores::new(history, tiebreak_rounds);
        let mut bracket = Self {
            placings: vec![Placing::default(); engines],
            open: BTreeMap::new(),
            shown_matches: Vec::new(),
        };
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
                        let is_tiebreak = scores.extra_games(pair).is_some();
                        bracket.open.entry((stage, is_tiebreak)).or_default().push(pair);
                    }
                }
                winner
            };
            let winners: Vec<_> = field.as_chunks().0.iter().map(winner).collect();
            if stage + SHOWN_ROUNDS > final_stage(history.tournament) {
                let matches = field.as_chunks().0.iter().zip(&winners);
                bracket
                    .shown_matches
                    .extend(matches.map(|(&sides, &winner)| scores.describe(stage, sides, winner)));
            }
            field = winners;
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
    /// By engine, its line of the bracket.
    lines: Vec<usize>,
    tiebreak_games: u64,
    tiebreak_rounds: u64,
}

impl<'a> MatchScores<'a> {
    fn new(history: History<'a>, tiebreak_rounds: u32) -> Self {
        let seeds = seed_order(history.tournament.engines.len());
        let mut lines = vec![0; seeds.len()];
        seeds.iter().enumerate().for_each(|(line, &seed)| lines[seed] = line);
        let mut scores = Self {
            history,
            scores: HashMap::new(),
            reached: vec![None; seeds.len()],
            lines,
            tiebreak_games: history.tournament.boards.iter().map(games_per_round).sum(),
            tiebreak_rounds: tiebreak_rounds.into(),
        };
        for tally in history.tallies {
            tally.games.iter().for_each(|game| scores.add(game, tally.count));
        }
        scores
    }

    fn add(&mut self, game: &GameResult, count: u64) {
        let pair @ [high, low] = pair_in(&game.engines);
        let places = |engine| {
            let teams = game.engines.iter().zip(&game.places);
            teams.filter(move |&(&held_by, _)| held_by == engine).map(|(_, place)| place)
        };
        // With more than two teams, a game scores the mean of the duels between one engine's teams and the other's.
        let duels: Vec<_> = places(high)
            .flat_map(|own| places(low).map(move |other| f64::from(other.cmp(own) as i8)))
            .collect();
        let score = self.scores.entry(pair).or_default();
        score.games += count;
        score.lead += count as f64 * duels.iter().sum::<f64>() / duels.len() as f64;
        for engine in pair {
            self.reached[engine] = self.reached[engine].max(Some(self.stage_of(pair)));
        }
    }

    fn stage_of(&self, [high, low]: Pair) -> u32 {
        (self.lines[high] ^ self.lines[low]).max(1).ilog2()
    }

    /// Returns a match's games after its ordinary rounds, once those are played.
    fn extra_games(&self, pair: Pair) -> Option<u64> {
        let (tournament, stage) = (self.history.tournament, self.stage_of(pair));
        let ordinary = tournament
            .boards
            .iter()
            .map(|board| games_per_round(board) * rounds_of(tournament, board, stage));
        self.score(pair).games.checked_sub(ordinary.sum())
    }

    /// Returns how many extra rounds a match has had, unless it is in the middle of its ordinary rounds or of an extra one.
    fn whole_tiebreaks(&self, pair: Pair) -> Option<u64> {
        self.extra_games(pair)
            .filter(|extra| extra.is_multiple_of(self.tiebreak_games))
            .map(|extra| extra / self.tiebreak_games)
    }

    fn describe(
        &self,
        stage: u32,
        sides: [Option<usize>; 2],
        winner: Option<usize>,
    ) -> KnockoutMatch {
        let engines = &self.history.tournament.engines;
        let pair = sides[0].zip(sides[1]).map(|(a, b)| pair_in(&[a, b]));
        let MatchScore { games, lead } = pair.map(|pair| self.score(pair)).unwrap_or_default();
        let side = |side: Option<usize>| MatchSide {
            engine: side.map(|engine| engines[engine].name.clone()),
            points: (games as f64 + if side == pair.map(|[high, _]| high) { lead } else { -lead })
                / 2.0,
        };
        KnockoutMatch {
            round: stage + 1,
            sides: sides
                .into_iter()
                .filter(|side| side.is_none_or(|engine| engine < engines.len()))
                .map(side)
                .collect(),
            winner: winner.map(|engine| engines[engine].name.clone()),
        }
    }

    fn score(&self, pair: Pair) -> MatchScore {
        self.scores.get(&pair).copied().unwrap_or_default()
    }

    /// For a match that has a winner, the rule that decided it, if its ordinary rounds did not.
    fn tie_break(&self, pair: Pair) -> Option<TieBreakRule> {
        let extra = self.whole_tiebreaks(pair).filter(|_| self.disqualified_in(pair).is_none())?;
        if self.score(pair).lead.abs() > TIE_MARGIN {
            (extra > 0).then_some(TieBreakRule::ExtraGames)
        } else {
            (extra >= self.tiebreak_rounds).then_some(TieBreakRule::Seeding)
        }
    }

    /// A disqualified engine loses the last match in which it has a game. Of two, the lower seed does.
    fn disqualified_in(&self, pair: Pair) -> Option<usize> {
        let disqualified = &self.history.tournament.event.disqualified;
        pair.into_iter().rfind(|engine| {
            disqualified.contains(engine) && self.reached[*engine] <= Some(self.stage_of(pair))
        })
    }

    fn winner(&self, pair @ [high, low]: Pair) -> Option<usize> {
        if let Some(loser) = self.disqualified_in(pair) {
            return Some(high + low - loser);
        }
        let lead = self.score(pair).lead;
        let withdrawn = |engine: usize| self.history.tournament.engines[engine].settings.withdrawn;
        let weakness = |&engine: &usize| (withdrawn(engine), Reverse(self.reached[engine]));
        match self.whole_tiebreaks(pair) {
            Some(_) if lead.abs() > TIE_MARGIN => Some(if lead > 0.0 { high } else { low }),
            Some(extra) if extra >= self.tiebreak_rounds => Some(high),
            // An engine that withdraws after winning by walkover keeps that win.
            _ if withdrawn(high) || withdrawn(low) => pair.into_iter().min_by_key(weakness),
            _ => None,
        }
    }
}
