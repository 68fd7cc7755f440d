//! Standings and their crosstable.

use rookery_proto::v1::Standing;
use rookery_web::{
    documents,
    wording::{self, counts},
};

use crate::output::{align_right, known, table};

/// A crosstable of two engines adds nothing, and a larger one than this is too wide to read.
const CROSSTABLE_ENGINES: std::ops::RangeInclusive<usize> = 3..=12;

pub fn json(standings: &[Standing]) -> Vec<documents::Standing> {
    documents::all(standings)
}

pub fn text(standings: &[Standing]) -> String {
    let has_met = standings.iter().any(|standing| !standing.opponents.is_empty());
    let is_crossed = has_met && CROSSTABLE_ENGINES.contains(&standings.len());
    text_crossing(standings, if is_crossed { standings.len() } else { 0 })
}

/// Returns the standings as a table, followed by a crosstable of the first `crossed` engines.
pub fn text_crossing(standings: &[Standing], crossed: usize) -> String {
    let groups = standings.iter().filter_map(|standing| standing.group).max().unwrap_or(1);
    let has_places = standings.iter().any(|standing| standing.place.is_some());
    let mut text = if groups == 1 || has_places { ranking(standings) } else { by_group(standings) };
    if groups > 1 {
        text += &format!(
            "\n\nThese are {groups} groups that never met. Ratings can be compared only within a group."
        );
    }
    if crossed > 0 {
        text += &format!("\n\n{}", crosstable(&standings[..crossed]));
    }
    text
}

fn by_group(standings: &[Standing]) -> String {
    let section = |members: &[Standing]| match members[0].group {
        Some(group) => format!("Group {group}\n{}", ranking(members)),
        None => format!("No games yet\n{}", ranking(members)),
    };
    standings.chunk_by(|a, b| a.group == b.group).map(section).collect::<Vec<_>>().join("\n\n")
}

/// Returns the heading and cell of each optional column, and whether this engine needs the column.
fn optional_cells(standing: &Standing) -> Vec<(&'static str, String, bool)> {
    let Standing { place, byes, group, tie_break, time_control, faults, .. } = standing;
    let number = |value: &Option<u32>| known(*value, |value| value.to_string());
    let rule = tie_break.as_ref().map(ToString::to_string).unwrap_or_default();
    let mut cells = vec![("Place", number(place), place.is_some())];
    let figures = wording::figures(standing).into_iter();
    cells.extend(
        figures.map(|(heading, text)| (heading, text.clone().unwrap_or_default(), text.is_some())),
    );
    cells.extend([
        ("Byes", number(byes), *byes > Some(0)),
        ("Group", number(group), *group > Some(1) && byes.is_some()),
        ("Tie-break", rule, tie_break.is_some()),
        ("Time control", standing.time_control().to_owned(), time_control.is_some()),
        ("Family", standing.family().to_owned(), standing.family.is_some()),
        ("Faults", counts(faults), !faults.is_empty()),
    ]);
    cells
}

fn ranking(standings: &[Standing]) -> String {
    let optional: Vec<_> = standings.iter().map(optional_cells).collect();
    let shown: Vec<_> = (0..optional.first().map_or(0, Vec::len))
        .filter(|&column| optional.iter().any(|row| row[column].2))
        .collect();
    let headers = ["#", "Engine", "Elo", "95%", "LOS", "Games", "Points"];
    let mut table = table(headers.into_iter().chain(shown.iter().map(|&at| optional[0][at].0)));
    for ((rank, standing), row) in (1..).zip(standings).zip(&optional) {
        let cells = [
            format!("{rank}"),
            format!("{}{}", standing.engine, absence(standing)),
            // Adding zero turns -0 into 0.
            known(standing.elo, |elo| {
                if standing.anchored {
                    wording::rating(standing)
                } else {
                    format!("{:+}", elo.round() + 0.0)
                }
            }),
            known(standing.elo_error, |error| format!("±{error:.0}")),
            known(standing.los, |chance| format!("{:.0}%", 100.0 * chance)),
            standing.games.to_string(),
            format!("{:.1}", standing.score),
        ];
        table.add_row(cells.into_iter().chain(shown.iter().map(|&at| row[at].1.clone())));
    }
    align_right(table, &[0, 2, 3, 4, 5, 6]).trim_fmt()
}

fn absence(standing: &Standing) -> &'static str {
    match (standing.withdrawn, standing.suspended) {
        _ if standing.disqualified => " (disqualified)",
        (true, _) => " (withdrawn)",
        (_, true) => " (suspended)",
        _ => "",
    }
}

/// Returns a crosstable, whose cells hold the wins, draws and losses of the row's engine.
fn crosstable(standings: &[Standing]) -> String {
    let ranks = (1..=standings.len()).map(|rank| rank.to_string());
    let mut table = table(["#".to_owned(), "Won-drawn-lost".to_owned()].into_iter().chain(ranks));
    for (rank, standing) in (1..).zip(standings) {
        let mut opponents = standing.opponents.iter().peekable();
        let cell = |other: &Standing| {
            let met = opponents.next_if(|met| met.engine == other.engine);
            met.map_or("·".to_owned(), |met| format!("{}-{}-{}", met.wins, met.draws, met.losses))
        };
        let head = [format!("{rank}"), standing.engine.clone()];
        table.add_row(head.into_iter().chain(standings.iter().map(cell)));
    }
    align_right(table, &[0]).trim_fmt()
}
