//! The rules that a board file can set: its pieces, their special moves, and how a game ends.
//!
//! Each rule is one key of [`Ruleset`]. The move generator for such games is in `board/fairy`.

pub mod betza;
pub mod conflicts;
pub mod pieces;
pub mod setting;
pub mod zone;

use std::sync::LazyLock;

use serde_json::Value;

use crate::{Kind, Variant, named_enum::named_enum, piece::KindSet};
use pieces::{PieceType, Pieces};
use setting::{BySeat, CastlingSteps, Kinds, Limits, Pockets, Setting, SettingError};
use zone::{Facing, Zone};

named_enum! {
    /// What an event means for the seat to which it happens.
    pub enum Consequence {
        /// The seat is out.
        Loss = "loss",
        /// The seat's team wins.
        Win = "win",
        /// The game is drawn.
        Draw = "draw",
    }
}

named_enum! {
    /// What it means to have no move while not in check.
    pub enum Stalemate {
        /// The game is drawn or, while more than two seats are left, the seat is skipped.
        Draw = "draw",
        /// The seat is out.
        Loss = "loss",
        /// The seat's team wins.
        Win = "win",
        /// The seat with fewer pieces wins.
        FewerPiecesWin = "fewer-pieces-win",
    }
}

named_enum! {
    /// What it means to repeat a position too often.
    pub enum Repetition {
        /// The game is drawn.
        Draw = "draw",
        /// The seat whose move repeats the position loses.
        Loss = "loss",
        /// The seat whose move repeats the position wins.
        Win = "win",
        /// The seat that moves first loses.
        FirstSeatLoses = "first-seat-loses",
        /// The seat that moves first wins.
        FirstSeatWins = "first-seat-wins",
    }
}

named_enum! {
    /// Where a captured piece goes.
    pub enum Captured {
        /// Out of the game.
        Removed = "removed",
        /// To the capturer's pocket, as what it was before any promotion.
        Pocket = "pocket",
        /// To the capturer's pocket, where a promoted pawn keeps its new kind.
        PocketPromoted = "pocket-promoted",
    }
}

named_enum! {
    /// Whose rules limit the moves of an ending without pawns.
    pub enum Counting {
        /// There is no such limit.
        None = "none",
        /// The board's honour and the pieces' honour of Thai chess.
        Makruk = "makruk",
        /// The laws of ASEAN chess.
        Asean = "asean",
    }
}

/// Declares [`Ruleset`], whose fields are the keys of a board file.
macro_rules! ruleset {
    ($(#[doc = $doc:literal] $key:ident: $Type:ty = $default:expr,)*) => {
        /// The rules of a game. The defaults are those of chess, and never change, since stored
        /// games leave them out.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Ruleset { $(#[doc = $doc] pub $key: $Type,)* }

        /// The keys of a board file that change the rules, each with its description.
        pub const RULE_KEYS: &[(&str, &str)] = &[$((stringify!($key), $doc.trim_ascii()),)*];

        static CHESS: LazyLock<Ruleset> = LazyLock::new(|| Ruleset { $($key: $default,)* });

        impl Ruleset {
            /// Sets one of [`RULE_KEYS`]. Any other key is ignored.
            pub fn set(&mut self, key: &str, value: &Value) -> Result<(), SettingError> {
                match key {
                    $(stringify!($key) => self.$key = self.$key.read(value)?,)*
                    _ => {}
                }
                Ok(())
            }

            /// Returns the keys whose values are not the defaults.
            pub fn entries(&self) -> Vec<(&'static str, Value)> {
                let mut entries = Vec::new();
                $(if self.$key != CHESS.$key { entries.push((stringify!($key), self.$key.write())) })*
                entries
            }
        }
    };
}

ruleset! {
    /// How pieces move, by letter, in Betza's notation. "+R" is what R promotes to, as in shogi.
    pieces: Pieces = Pieces::orthodox(),
    /// By seat, the way forward: "up", "down", "left" or "right".
    facing: Facings = Facings::default(),
    /// The piece that must not be left in check, or false.
    royal: KindSet = kinds(&[Kind::King]),
    /// The pieces that promote by choice, capture en passant and survive explosions.
    pawns: KindSet = kinds(&[Kind::Pawn]),
    /// The squares from which a piece may make its initial moves, such as a pawn's double step.
    double_step: BySeat<Zone> = zone("2"),
    /// The squares on which a pawn that has passed them can be captured, or false.
    en_passant: BySeat<Zone> = zone("all"),
    /// The squares on which pieces promote.
    promotion_zone: BySeat<Zone> = zone("last +"),
    /// The pieces that a pawn may promote to.
    promotions: BySeat<KindSet> = BySeat::same(kinds(Variant::Chess.promotions())),
    /// By letter, the most pieces that promotion may give a seat.
    promotion_limits: Limits = Limits::default(),
    /// Whether a piece in the promotion zone may stay as it is.
    optional_promotion: bool = false,
    /// Whether a piece may not go where it could never move again.
    must_stay_mobile: bool = false,
    /// How many squares the king moves to castle, towards a1 and away from it, or false.
    castling: CastlingSteps = CastlingSteps([2, 2]),
    /// The pieces that the king castles with.
    castling_partners: KindSet = kinds(&[Kind::Rook]),
    /// Whether the back ranks are shuffled, and castling is that of Chess960.
    chess960: bool = false,
    /// The pieces in the pockets at the start.
    pocket: Pockets = Pockets::default(),
    /// Where a captured piece goes: "removed", "pocket" or "pocket-promoted".
    captured: Captured = Captured::Removed,
    /// The squares on which pieces may be dropped.
    drop_zone: BySeat<Zone> = zone("all"),
    /// The squares on which pawns may be dropped. By default, not the first rank or the promotion zone.
    pawn_drop_zone: Option<BySeat<Zone>> = None,
    /// No pawn is dropped on a file with this many of the seat's pawns. 0 is no limit.
    pawns_per_file: u8 = 0,
    /// Whether a pawn may be dropped to give mate.
    pawn_drop_mate: bool = true,
    /// Whether a seat that can capture must do so.
    must_capture: bool = false,
    /// Whether a capture removes the capturer too, and every neighbouring piece but pawns.
    explosions: bool = false,
    /// Whether a move may give check.
    checking: bool = true,
    /// What being mated means: "loss", "win" or "draw".
    checkmate: Consequence = Consequence::Loss,
    /// What being stalemated means: "draw", "loss", "win" or "fewer-pieces-win".
    stalemate: Stalemate = Stalemate::Draw,
    /// The number of checks that wins.
    checks: u8 = 0,
    /// The pieces that a seat must keep one of each of, or "all" if it must keep any piece at all.
    extinction: Kinds = Kinds::none(),
    /// A seat has run out when this many are left.
    extinction_count: u8 = 0,
    /// What running out means: "loss", "win" or "draw".
    extinction_result: Consequence = Consequence::Loss,
    /// Whether a lone king loses, unless it leaves the other king alone with its next move.
    bare_king: bool = false,
    /// The squares that a seat wins by reaching.
    goal: BySeat<Zone> = zone(""),
    /// The pieces that win by reaching the goal, or "all".
    goal_pieces: Kinds = Kinds::Each(kinds(&[Kind::King])),
    /// Whether the second seat draws by reaching the goal right after the first.
    goal_reply: bool = false,
    /// How often a position must occur to end the game. 0 is no limit.
    repetitions: u8 = 3,
    /// What repeating means: "draw", "loss", "win", "first-seat-loses" or "first-seat-wins".
    repetition: Repetition = Repetition::Draw,
    /// Whether a seat may repeat a position by checking with every move. If not, that loses.
    perpetual_check: bool = true,
    /// The counting rules for endings without pawns: "none", "makruk" or "asean".
    counting: Counting = Counting::None,
}

fn kinds(kinds: &[Kind]) -> KindSet {
    kinds.iter().copied().collect()
}

fn zone(text: &str) -> BySeat<Zone> {
    BySeat::same(Zone::parse(text).expect("the zone is valid"))
}

/// The way that each seat faces, or nothing to leave it to [`Facing::usual`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facings(pub Vec<Facing>);

impl Setting for Facings {
    fn read(&self, value: &Value) -> Result<Self, SettingError> {
        BySeat::same(Facing::Up).read(value).map(|each| Facings(each.0))
    }

    fn write(&self) -> Value {
        self.0.iter().map(Setting::write).collect()
    }
}

impl Ruleset {
    /// Describes a variant with fixed rules, so that a board file can start from them.
    pub fn of(variant: Variant) -> Ruleset {
        let mut rules = CHESS.clone();
        rules.promotions = BySeat::same(kinds(variant.promotions()));
        rules.extinction = Kinds::Each(kinds(variant.vital_kinds()));
        rules.royal.set(Kind::King, variant.has_check());
        rules.chess960 = variant == Variant::Chess960;
        if variant == Variant::HalfChess {
            rules.pieces.0.insert(Kind::Knight, PieceType::known("ffNbsN"));
        }
        if variant == Variant::OtherChess {
            rules.pieces.0.insert(Kind::Pawn, PieceType::known("mWcF"));
            rules.promotion_zone = zone("+");
            rules.castling = CastlingSteps([0, 0]);
        }
        rules
    }

    /// Returns the kind that must not be left in check.
    #[inline]
    pub fn royal_kind(&self) -> Option<Kind> {
        self.royal.iter().next()
    }

    /// Returns the kind that castles.
    pub fn castling_king(&self) -> Kind {
        self.royal_kind().unwrap_or(Kind::King)
    }

    pub fn has_pockets(&self) -> bool {
        self.captured != Captured::Removed || !self.pocket.0.is_empty()
    }

    pub fn has_goal(&self) -> bool {
        self.goal.0.iter().any(|zone| !zone.is_empty())
    }

    /// Returns the steps of a kind, which must be defined.
    pub fn steps(&self, kind: Kind) -> &[betza::Step] {
        &self.pieces.0[&kind].moves.steps
    }
}
