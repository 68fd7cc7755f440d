//! Configurations: one complete set of rules and a start position.

mod builtin;
mod definition;
mod empty_boards;
mod file;
mod grid;
mod hash;
mod import;

use std::fmt;
use std::sync::Arc;

pub(crate) use definition::Definition;
pub use file::{BoardError, MAX_BOARD_FILE_BYTES};
pub use import::MAX_IMPORT_BYTES;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::board::{AnyBoard, Cpu, Setup, on_board};
use crate::{Ending, Knights, Piece, Position, Riders, Seat, Square, Variant};

/// One complete set of rules, with its board and start position. It is cheap to clone.
///
/// It is serialised as the object that [`Configuration::to_json`] writes.
#[derive(Clone)]
pub struct Configuration(Arc<Shared>);

struct Shared {
    definition: Definition,
    signature: String,
    exact_hash: String,
    cpu: Cpu,
    /// The same for configurations that can share their tables.
    tables_key: String,
}

impl Configuration {
    fn new(definition: Definition, cpu: Cpu) -> Configuration {
        let (signature, exact_hash) = (hash::signature(&definition), hash::exact(&definition));
        let tables_key = format!("{exact_hash} {cpu:?}");
        Configuration(Arc::new(Shared { definition, signature, exact_hash, cpu, tables_key }))
    }

    fn empty_board(&self) -> Arc<AnyBoard> {
        empty_boards::get(&self.0.tables_key, || AnyBoard::empty(self.definition(), self.0.cpu))
    }

    /// The same configuration, generating moves without AVX2 or BMI2 even where they exist.
    #[must_use]
    pub fn portable(&self) -> Configuration {
        Configuration::new(self.definition().clone(), Cpu::PORTABLE)
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.definition().name
    }

    /// Which game it is.
    #[inline]
    pub fn variant(&self) -> Variant {
        self.definition().variant
    }

    /// The number of files.
    #[inline]
    pub fn width(&self) -> usize {
        self.definition().grid.width
    }

    /// The number of ranks.
    #[inline]
    pub fn height(&self) -> usize {
        self.definition().grid.height
    }

    /// The number of seats.
    #[inline]
    pub fn seats(&self) -> usize {
        self.turn_order().len()
    }

    /// Every seat, in the order in which they move.
    #[inline]
    pub fn turn_order(&self) -> &[Seat] {
        &self.definition().turn_order
    }

    /// Every team, teams of one too, in the order in which they first move.
    #[inline]
    pub fn teams(&self) -> &[Vec<Seat>] {
        &self.definition().teams
    }

    /// The index of a seat's team in [`Configuration::teams`]. An absent seat's lies past the end.
    #[inline]
    pub fn team_of(&self, seat: Seat) -> usize {
        self.definition().team_of(seat)
    }

    /// Whether a square is a wall.
    #[inline]
    pub fn is_wall(&self, square: Square) -> bool {
        self.definition().grid.is_wall(square)
    }

    /// Whether a square is an upgrade square. Only OtherChess has them.
    #[inline]
    pub fn is_upgrade(&self, square: Square) -> bool {
        self.definition().grid.is_upgrade(square)
    }

    /// How many squares a piece attacks from a square, with nothing but walls in its way.
    pub fn reach(&self, piece: Piece, from: Square) -> usize {
        on_board!(&*self.empty_board(), board => board.reach(piece, from))
    }

    /// How far rooks, bishops and queens go.
    pub fn riders(&self) -> Riders {
        self.definition().riders
    }

    /// What walls do to knights.
    pub fn knights(&self) -> Knights {
        self.definition().knights
    }

    /// When a game of several seats ends.
    pub fn ending(&self) -> Ending {
        self.definition().ending
    }

    /// How many moves in a row without progress draw the game.
    #[inline]
    pub fn quiet_plies(&self) -> u32 {
        self.definition().quiet_plies
    }

    /// A hash, in hex, of the game that this is. Names, layout, the numbering of seats, rotations
    /// and reflections leave it alone.
    pub fn signature(&self) -> &str {
        &self.0.signature
    }

    /// A hash, in hex, of exactly this configuration, with its name, orientation and seat numbers.
    pub fn exact_hash(&self) -> &str {
        &self.0.exact_hash
    }

    /// The start position. That of Chess960 is the orthodox one.
    pub fn start(&self) -> Position {
        self.settled(&self.definition().setup())
    }

    /// In Chess960, the start position with Scharnagl's number `seed % 960`; elsewhere the only one.
    pub fn start_from(&self, seed: u64) -> Position {
        if self.variant() != Variant::Chess960 {
            return self.start();
        }
        let grid = builtin::chess_grid((seed % 960) as usize);
        self.settled(&Definition { grid, ..self.definition().clone() }.setup())
    }

    #[inline]
    pub(crate) fn definition(&self) -> &Definition {
        &self.0.definition
    }

    /// A position exactly as stated, even if the seat to move is stuck or mated.
    pub(crate) fn unsettled(&self, setup: &Setup) -> Position {
        let mut board = AnyBoard::clone(&self.empty_board());
        on_board!(&mut board, board => board.set_up(setup));
        Position { configuration: self.clone(), board }
    }

    pub(crate) fn settled(&self, setup: &Setup) -> Position {
        let mut position = self.unsettled(setup);
        on_board!(&mut position.board, board => board.settle());
        position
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
