//! The places of a round-robin or a Swiss that has tie-breaks.

use rookery_proto::v1::{self, Standing};
use rookery_stats::{Ratings, TieBreak, crosstable};
use rookery_tournament::{Format, TieBreakRule};

use super::{History, layout, swiss};

/// Fills in `standings`, which are by engine. A disqualified engine gets the last place.
pub(super) fn award(
    history: History,
    rules: &[TieBreakRule],
    ratings: &Ratings,
    standings: &mut [Standing],
) {
    let tournament = history.tournament;
    let (all, layouts) = (
        Vec::from_iter(0..standings.len()),
        Vec::from_iter(tournament.boards.iter().map(|it| layout(&it.configuration))),
    );
    let points = match tournament.format {
        Format::Swiss => swiss::points(history, ratings),
        _ => ratings.engines.iter().map(|rating| rating.score).collect(),
    };
    let field = Vec::from_iter(
        all.iter().copied().filter(|engine| !tournament.event.disqualified.contains(engine)),
    );
    let formula = |rule: &TieBreakRule| match rule {
        TieBreakRule::DirectEncounter => TieBreak::DirectEncounter,
        TieBreakRule::SonnebornBerger => TieBreak::SonnebornBerger,
        TieBreakRule::Buchholz => TieBreak::Buchholz,
        TieBreakRule::Wins => TieBreak::Wins,
    };
    let formulas = Vec::from_iter(rules.iter().map(formula));
    let places = rookery_stats::places(
        &field,
        &points,
        &crosstable(&all, &layouts, history.tallies),
        &formulas,
    );
    let number = |rule: TieBreakRule| v1::TieBreakRule::from(rule).into();
    for (standing, place) in standings.iter_mut().zip(places) {
        let place = place.unwrap_or(rookery_stats::Place {
            place: field.len() as u32 + 1,
            ..Default::default()
        });
        let score = |(at, &rule): (usize, _)| v1::TieBreakScore {
            rule: number(rule),
            score: place.scores.get(at).copied().flatten(),
        };
        standing.place = Some(place.place);
        standing.tie_break_scores = rules.iter().enumerate().map(score).collect();
        standing.tie_break = place.behind.map(|(ahead, rule)| v1::TieBreak {
            winner: tournament.engines[ahead].name.clone(),
            rule: number(rules[rule]),
        });
    }
}
