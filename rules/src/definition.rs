//! A configuration as plain data.

use serde_json::Value;

use crate::{EndCondition, Knights, Riders, Seat, Variant, grid::Grid};

/// The keys of a board file, in the order in which they are written.
pub const KEYS: [&str; 9] =
    ["name", "rules", "riders", "knights", "ending", "turn_order", "teams", "quiet_plies", "board"];

/// Everything that a board file says, checked and with the defaults filled in.
#[derive(Clone, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    pub variant: Variant,
    pub riders: Riders,
    pub knights: Knights,
    pub ending: EndCondition,
    pub turn_order: Vec<Seat>,
    pub teams: Vec<Vec<Seat>>,
    pub quiet_plies: u32,
    pub grid: Grid,
}

impl Definition {
    #[inline]
    pub fn team_of(&self, seat: Seat) -> usize {
        self.teams.iter().position(|team| team.contains(&seat)).unwrap_or(self.teams.len())
    }

    /// Returns each of [`KEYS`] with its value.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, Value)> {
        let numbers = |seats: &Vec<Seat>| seats.iter().map(|seat| seat.number()).collect::<Value>();
        KEYS.into_iter().zip([
            self.name.as_str().into(),
            self.variant.name().into(),
            self.riders.name().into(),
            self.knights.name().into(),
            self.ending.name().into(),
            numbers(&self.turn_order),
            self.teams.iter().map(numbers).collect(),
            self.quiet_plies.into(),
            self.grid.to_text(false).into(),
        ])
    }
}
