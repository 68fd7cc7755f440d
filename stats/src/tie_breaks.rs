//! Placing engines by points, and then by tie-breaks.

use std::collections::BTreeMap;

use crate::Encounters;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TieBreak {
    /// The points in the games among the engines that are still level, if they have all met.
    DirectEncounter,
    /// For each game, the opponent's points times the points scored.
    SonnebornBerger,
    /// For each game, the opponent's points.
    Buchholz,
    Wins,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    /// From 1. Engines that stay level share it.
    pub place: u32,
    /// One for each tie-break. A direct encounter has one only where it is applied.
    pub scores: Vec<Option<f64>>,
    /// The engine just ahead with the same points, and the position of the tie-break that put it there.
    pub behind: Option<(usize, usize)>,
}

/// Places the engines of `field`. `points` and the rows of `crosstable` are by engine, and so is the result.
pub fn places(
    field: &[usize],
    points: &[f64],
    crosstable: &[BTreeMap<usize, Encounters>],
    rules: &[TieBreak],
) -> Vec<Option<Place>> {
    let mut places = vec![None; points.len()];
    field.iter().for_each(|&engine| places[engine] = Some(Place::default()));
    let mut groups = split(field, |engine| points[engine]);
    for (position, &rule) in rules.iter().enumerate() {
        let mut finer = Vec::new();
        for level in &groups {
            let score = |engine| rule.score(engine, level, points, crosstable);
            let scores = BTreeMap::from_iter(level.iter().map(|&engine| (engine, score(engine))));
            let is_applied = scores.values().all(Option::is_some);
            let parts =
                split(level, |engine| scores[&engine].filter(|_| is_applied).unwrap_or(0.0));
            for (at, part) in parts.iter().enumerate() {
                let ahead = parts[..at].last().and_then(|ahead| ahead.last());
                for &engine in part {
                    let own: &mut Place = places[engine].get_or_insert_default();
                    own.scores.push(scores[&engine].filter(|_| is_applied));
                    own.behind = ahead.map(|&ahead| (ahead, position)).or(own.behind);
                }
            }
            finer.extend(parts);
        }
        groups = finer;
    }
    let mut place = 1;
    for level in groups {
        level.iter().for_each(|&engine| places[engine].get_or_insert_default().place = place);
        place += level.len() as u32;
    }
    places
}

/// Groups engines by a score, the highest first. Scores are rounded, so that the order of a sum breaks no tie.
fn split(engines: &[usize], score: impl Fn(usize) -> f64) -> Vec<Vec<usize>> {
    let mut by_score = BTreeMap::<_, Vec<_>>::new();
    engines.iter().for_each(|&engine| {
        by_score.entry((score(engine) * 1e3).round() as i64).or_default().push(engine)
    });
    by_score.into_values().rev().collect()
}

impl TieBreak {
    fn score(
        self,
        engine: usize,
        level: &[usize],
        points: &[f64],
        crosstable: &[BTreeMap<usize, Encounters>],
    ) -> Option<f64> {
        let scored = |met: &Encounters| met.wins as f64 + met.draws as f64 / 2.0;
        let sum = |term: &dyn Fn(f64, &Encounters) -> f64| {
            Some(
                crosstable[engine]
                    .iter()
                    .fold(0.0, |sum, (&other, met)| sum + term(points[other], met)),
            )
        };
        match self {
            Self::DirectEncounter if level.len() == 1 => None,
            Self::DirectEncounter => level
                .iter()
                .filter(|&&other| other != engine)
                .map(|other| crosstable[engine].get(other).map(scored))
                .sum(),
            Self::SonnebornBerger => sum(&|others, met| others * scored(met)),
            Self::Buchholz => {
                sum(&|others, met| others * (met.wins + met.draws + met.losses) as f64)
            }
            Self::Wins => sum(&|_, met| met.wins as f64),
        }
    }
}
