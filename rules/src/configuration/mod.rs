//! Configurations: one complete set of rules and a start position.

mod builtin;
mod error;
mod file;
mod hash;
mod import;
mod pieces;
mod table_cache;

use std::fmt;
use std::sync::{Arc, OnceLock};

pub use error::{BoardError, MAX_BOARD_FILE_BYTES, MAX_IMPORT_BYTES};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::board::{AnyBoard, Cpu, Setup, on_board};
use crate::{EndCondition, Knights, Piece, Riders, Seat, Square, Variant};
use crate::{definition::Definition, piece::KindSet};

/// One complete set of rules, with its board and start position. It is cheap to clone.
///
/// A configuration is serialised as the object that [`Configuration::to_json`] writes.
#[derive(Clone)]
pub struct Configuration(Arc<Shared>);

struct Shared {
    definition: Definition,
    signature: String,
    exact_hash: String,
    cpu: Cpu,
    /// The key of the configuration's move tables in the table cache.
    tables_key: String,
    kinds: KindSet,
    rules_name: OnceLock<&'static str>,
    /// Kept, since every job and every exported game carries it.
    json: OnceLock<String>,
}

impl Configuration {
    fn new(definition: Definition, cpu: Cpu) -> Configuration {
        let (signature, exact_hash) = (hash::signature(&definition), hash::exact(&definition));
        let tables_key = format!("{exact_hash} {cpu:?}");
        let (kinds, rules_name) = (definition.kinds(), OnceLock::new());
        Configuration(Arc::new(Shared {
            definition,
            signature,
            exact_hash,
            cpu,
            tables_key,
            kinds,
            rules_name,
            json: OnceLock::new(),
        }))
    }

    fn empty_board(&self) -> Arc<AnyBoard> {
        table_cache::empty_board(&self.0.tables_key, || {
            AnyBoard::empty(self.definition(), self.0.cpu)
        })
    }

    /// Returns a copy that generates moves without AVX2 or BMI2, even if the CPU has them.
    #[must_use]
    pub fn portable(&self) -> Configuration {
        Configuration::new(self.definition().clone(), Cpu::PORTABLE)
    }

    /// Returns the configuration's name, such as `chess` or `cross-4p`.
    pub fn name(&self) -> &str {
        &self.definition().name
    }

    /// Returns who invented the game, if its file says so.
    pub fn inventor(&self) -> Option<&str> {
        self.definition().inventor.as_deref()
    }

    /// Returns the variant whose rules apply.
    #[inline]
    pub fn variant(&self) -> Variant {
        self.definition().variant
    }

    /// Returns the number of files.
    #[inline]
    pub fn width(&self) -> usize {
        self.definition().grid.width
    }

    /// Returns the number of ranks.
    #[inline]
    pub fn height(&self) -> usize {
        self.definition().grid.height
    }

    /// Returns every square, walls included, rank by rank from `a1`.
    pub fn squares(&self) -> impl Iterator<Item = Square> {
        self.definition().grid.squares()
    }

    /// Returns the number of seats.
    #[inline]
    pub fn seats(&self) -> usize {
        self.turn_order().len()
    }

    /// Returns every seat, in the order in which they move.
    #[inline]
    pub fn turn_order(&self) -> &[Seat] {
        &self.definition().turn_order
    }

    /// Returns the teams in the order of their first turns. A seat without allies is a team too.
    #[inline]
    pub fn teams(&self) -> &[Vec<Seat>] {
        &self.definition().teams
    }

    /// Returns the index of a seat's team in [`Self::teams`], or its length for an unknown seat.
    #[inline]
    pub fn team_of(&self, seat: Seat) -> usize {
        self.definition().team_of(seat)
    }

    /// Returns whether a square is a wall.
    #[inline]
    pub fn is_wall(&self, square: Square) -> bool {
        self.definition().grid.is_wall(square)
    }

    /// Returns whether a square is an upgrade square.
    #[inline]
    pub fn is_upgrade(&self, square: Square) -> bool {
        self.definition().grid.is_upgrade(square)
    }

    /// Returns how many squares a piece attacks from `from` on an otherwise empty board.
    pub fn reach(&self, piece: Piece, from: Square) -> usize {
        on_board!(&*self.empty_board(), board => board.reach(piece, from))
    }

    /// Returns how far rooks, bishops and queens go.
    pub fn riders(&self) -> Riders {
        self.definition().riders
    }

    /// Returns whether knights go around walls or jump them.
    pub fn knights(&self) -> Knights {
        self.definition().knights
    }

    /// Returns the condition that ends a game of three or more seats.
    pub fn ending(&self) -> EndCondition {
        self.definition().ending
    }

    /// Returns the value of [`halfmove_clock`](crate::Position::halfmove_clock) that draws a game,
    /// or `u32::MAX` if none does.
    #[inline]
    pub fn quiet_plies(&self) -> u32 {
        self.definition().quiet_plies
    }

    /// Returns a hash, in hex, that identifies the game. It ignores the name, the file's
    /// formatting, the numbering of seats, and rotations and reflections of the board.
    pub fn signature(&self) -> &str {
        &self.0.signature
    }

    /// Returns a hash, in hex, that also covers the name, orientation and seat numbers.
    pub fn exact_hash(&self) -> &str {
        &self.0.exact_hash
    }

    #[inline]
    pub(crate) fn definition(&self) -> &Definition {
        &self.0.definition
    }

    /// Returns a board exactly as `setup` states it, even if the seat to move has no legal move.
    pub(crate) fn board(&self, setup: &Setup) -> AnyBoard {
        let mut board = AnyBoard::clone(&self.empty_board());
        on_board!(&mut board, board => board.set_up(setup));
        board
    }
}

impl PartialEq for Configuration {
    fn eq(&self, other: &Configuration) -> bool {
        self.exact_hash() == other.exact_hash()
    }
}

impl Eq for Configuration {}

impl fmt::Debug for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Configuration").field(&self.name()).field(&self.exact_hash()).finish()
    }
}

impl Serialize for Configuration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.definition().entries())
    }
}

impl<'de> Deserialize<'de> for Configuration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Configuration::from_object(Deserialize::deserialize(deserializer)?)
            .map_err(serde::de::Error::custom)
    }
}
