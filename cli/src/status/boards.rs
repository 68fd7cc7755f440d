//! Each configuration's fairness and playability.

use rookery_proto::v1::{ConfigurationStatus, SeatScore};
use rookery_web::documents;
use rookery_web::wording::{playability_parts, seat_name};

use crate::output::{align_right, known, table};

pub fn json(boards: &[ConfigurationStatus]) -> Vec<documents::Configuration> {
    documents::all(boards)
}

pub fn text(boards: &[ConfigurationStatus]) -> String {
    let mut table =
        table(["Configuration", "Games", "Skew", "95%", "Fairness", "Playability", "Score"]);
    for board in boards {
        table.add_row([
            board.name.clone(),
            match board.forfeited {
                0 => board.games.to_string(),
                forfeited => format!("{} ({forfeited} forfeited)", board.games),
            },
            share(board.skew),
            known(board.skew_low.zip(board.skew_high), |(low, high)| {
                format!("{low:.2} to {high:.2}")
            }),
            board.verdict().word().to_owned(),
            share(board.playability),
            seat_scores(board),
        ]);
    }
    align_right(table, &[1, 2, 5]).trim_fmt()
}

/// Returns a table of the parts of each board's playability.
pub fn parts_text(boards: &[ConfigurationStatus]) -> String {
    let names = playability_parts(None).map(|(name, _)| name);
    let mut table = table(["Configuration"].into_iter().chain(names).chain(["Plies", "Branching"]));
    for board in boards {
        let shares = playability_parts(board.parts).map(|(_, part)| share(part));
        let means =
            [board.plies, board.branching].map(|mean| known(mean, |mean| format!("{mean:.0}")));
        table.add_row([board.name.clone()].into_iter().chain(shares).chain(means));
    }
    align_right(table, &[1, 2, 3, 4, 5, 6, 7, 8]).trim_fmt()
}

/// Returns each seat's mean score, as in "White: 0.540  Black: 0.460".
pub fn seat_scores(board: &ConfigurationStatus) -> String {
    let seat = |seat: &SeatScore| {
        let score = known(seat.score, |score| format!("{score:.3}"));
        format!("{}: {score}", seat_name(seat.seat as usize, board.seats.len()))
    };
    board.seats.iter().map(seat).collect::<Vec<_>>().join("  ")
}

fn share(value: Option<f64>) -> String {
    known(value, |value| format!("{value:.2}"))
}
