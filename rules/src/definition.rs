//! A configuration as plain data.

use serde_json::Value;

use crate::ruleset::zone::{Facing, Zone};
use crate::ruleset::{Ruleset, setting::BySeat};
use crate::{
    EndCondition, Kind, Knights, Riders, Seat, Square, Variant, grid::Grid, piece::KindSet,
};

/// The keys of a board file besides those of its [`Ruleset`].
pub const KEYS: [&str; 10] = [
    "name",
    "inventor",
    "rules",
    "riders",
    "knights",
    "ending",
    "turn_order",
    "teams",
    "quiet_plies",
    "board",
];
/// The value of `quiet_plies` in a game that has no such limit.
pub const NO_QUIET_LIMIT: u32 = u32::MAX;

/// Everything that a board file says, checked and with the defaults filled in.
#[derive(Clone, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    pub inventor: Option<String>,
    pub variant: Variant,
    pub riders: Riders,
    pub knights: Knights,
    pub ending: EndCondition,
    pub turn_order: Vec<Seat>,
    pub teams: Vec<Vec<Seat>>,
    pub quiet_plies: u32,
    /// Unless the variant is [`Variant::Fairy`], these are always [`Ruleset::of`] it.
    pub rules: Ruleset,
    pub grid: Grid,
}

impl Definition {
    #[inline]
    pub fn team_of(&self, seat: Seat) -> usize {
        self.teams.iter().position(|team| team.contains(&seat)).unwrap_or(self.teams.len())
    }

    pub fn facing(&self, seat: Seat) -> Facing {
        let given = &self.rules.facing.0;
        let given = given.get(seat.index()).or(given.first()).copied();
        given.unwrap_or_else(|| Facing::usual(seat, self.turn_order.len(), &self.grid))
    }

    /// Returns the kinds that can occur in a game.
    pub fn kinds(&self) -> KindSet {
        if self.variant != Variant::Fairy {
            return Kind::ORTHODOX.into_iter().collect();
        }
        let rules = &self.rules;
        let pieces =
            self.grid.pieces().map(|(_, piece)| piece).chain(rules.pocket.0.iter().copied());
        let mut kinds: KindSet = pieces.map(|piece| piece.kind.unpromoted()).collect();
        if rules.pawns.iter().any(|pawn| kinds.contains(pawn)) {
            kinds = kinds.chain(rules.promotions.0.iter().copied().flatten()).collect();
        }
        let promoted = kinds.map(Kind::promoted).filter(|kind| rules.pieces.0.contains_key(kind));
        kinds.chain(promoted).collect()
    }

    /// Returns the squares of a seat's zone, without walls.
    pub fn squares_in(&self, zone: &BySeat<Zone>, seat: Seat) -> Vec<Square> {
        let (facing, grid) = (self.facing(seat), &self.grid);
        grid.squares()
            .filter(|&at| !grid.is_wall(at) && zone.of(seat).contains(at, facing, grid))
            .collect()
    }

    /// Returns the squares on which a seat may drop a pawn.
    pub fn pawn_drop_squares(&self, seat: Seat) -> Vec<Square> {
        let (rules, facing, grid) = (&self.rules, self.facing(seat), &self.grid);
        let mut squares = self.squares_in(&rules.drop_zone, seat);
        squares.retain(|&at| match &rules.pawn_drop_zone {
            Some(zone) => zone.of(seat).contains(at, facing, grid),
            None => {
                facing.rank(at, grid) > 1
                    && !rules.promotion_zone.of(seat).contains(at, facing, grid)
            }
        });
        squares
    }

    /// Returns the keys of a board file with their values, in the order in which they are written.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, Value)> {
        let numbers = |seats: &Vec<Seat>| seats.iter().map(|seat| seat.number()).collect::<Value>();
        let is_fairy = self.variant == Variant::Fairy;
        let mut entries = vec![("name", self.name.as_str().into())];
        entries.extend(self.inventor.as_deref().map(|inventor| ("inventor", inventor.into())));
        entries.extend([
            ("rules", self.variant.name().into()),
            ("riders", self.riders.name().into()),
            ("knights", self.knights.name().into()),
            ("ending", self.ending.name().into()),
            ("turn_order", numbers(&self.turn_order)),
            ("teams", self.teams.iter().map(numbers).collect()),
            match self.quiet_plies {
                NO_QUIET_LIMIT if is_fairy => ("quiet_plies", false.into()),
                plies => ("quiet_plies", plies.into()),
            },
        ]);
        if is_fairy {
            entries.extend(self.rules.entries());
        }
        entries.into_iter().chain([("board", self.grid.to_text(false).into())])
    }
}
