//! Describing a configuration as a variant that Fairy-Stockfish can load.

use std::collections::BTreeMap;

use super::Section;
use super::piece_types::{CUSTOM, KING, NAMED_TYPES, PAWN, SHOGI_PAWN, spelled_out};
use crate::board::Castle;
use crate::definition::{Definition, NO_QUIET_LIMIT};
use crate::ruleset::betza::{Blocking, Step};
use crate::ruleset::setting::{BySeat, Kinds};
use crate::ruleset::zone::{Facing, Zone};
use crate::ruleset::{Captured, Consequence, Repetition, Stalemate};
use crate::{Configuration, Kind, Knights, Riders, Seat, Square};

const COLOURS: [(Seat, &str); 2] = [(Seat::WHITE, "White"), (Seat::BLACK, "Black")];
const MAX_CUSTOM_PIECES: usize = 25;

/// Why a `variants.ini` cannot express a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a variants.ini {0}")]
pub struct Inexpressible(&'static str);

/// Returns a `variants.ini` that defines the game as the variant `name`.
///
/// # Errors
/// The first rule that the file cannot express.
pub fn export(board: &Configuration, name: &str) -> Result<String, Inexpressible> {
    let lines = section(board)?.into_iter().map(|(key, value)| format!("{key} = {value}\n"));
    Ok(format!("[{name}]\n{}", String::from_iter(lines)))
}

pub(super) fn section(board: &Configuration) -> Result<Section, Inexpressible> {
    let mut writer =
        Writer { definition: board.definition(), keys: Vec::new(), types: BTreeMap::new() };
    writer.board(board)?;
    writer.pieces()?;
    writer.pawns()?;
    writer.castling()?;
    writer.drops()?;
    writer.goals()?;
    writer.draws();
    Ok(writer.keys)
}

fn refuse_if(applies: bool, reason: &'static str) -> Result<(), Inexpressible> {
    if applies { Err(Inexpressible(reason)) } else { Ok(()) }
}

struct Writer<'a> {
    definition: &'a Definition,
    keys: Section,
    /// Each kind's type, and the letter of that type.
    types: BTreeMap<Kind, (String, char)>,
}

impl Writer<'_> {
    fn set(&mut self, key: &str, value: impl ToString) {
        self.keys.push((key.to_owned(), value.to_string()));
    }

    /// Returns the letters of those kinds that the game has, or `-` for none.
    fn letters(&self, kinds: impl Iterator<Item = Kind>) -> String {
        let letters: String = kinds.filter_map(|kind| Some(self.types.get(&kind)?.1)).collect();
        if letters.is_empty() { "-".into() } else { letters }
    }

    fn has_type(&self, kind: Kind, name: &str) -> bool {
        self.types.get(&kind).is_none_or(|(own, _)| own == name)
    }

    /// Writes squares, with `*3` for a whole rank.
    fn region(&self, squares: &[Square]) -> String {
        let grid = &self.definition.grid;
        let floor =
            |rank| grid.squares().filter(|&at| at.rank() == rank && !grid.is_wall(at)).count();
        let word = |rank: &[Square]| match rank.len() == floor(rank[0].rank()) {
            true => format!("*{}", rank[0].rank() + 1),
            false => Vec::from_iter(rank.iter().map(Square::to_string)).join(" "),
        };
        let words = Vec::from_iter(squares.chunk_by(|a, b| a.rank() == b.rank()).map(word));
        if words.is_empty() { "-".into() } else { words.join(" ") }
    }

    fn set_zone(&mut self, key: &str, zone: &BySeat<Zone>) {
        for (seat, colour) in COLOURS {
            self.set(
                &format!("{key}{colour}"),
                self.region(&self.definition.squares_in(zone, seat)),
            );
        }
    }

    fn is_everywhere(&self, zone: &BySeat<Zone>) -> bool {
        let floor =
            self.definition.grid.squares().filter(|&at| !self.definition.grid.is_wall(at)).count();
        COLOURS.iter().all(|&(seat, _)| self.definition.squares_in(zone, seat).len() == floor)
    }

    fn board(&mut self, board: &Configuration) -> Result<(), Inexpressible> {
        let Definition { rules, grid, .. } = self.definition;
        let has_step =
            |test: fn(&Step) -> bool| board.kinds().any(|kind| rules.steps(kind).iter().any(test));
        let has_walls = grid.squares().any(|square| grid.is_wall(square));
        refuse_if(board.seats() > 2, "has only two seats")?;
        refuse_if(grid.width > 12 || grid.height > 10, "has at most 12 files and 10 ranks")?;
        refuse_if(board.riders() != Riders::Free, "needs riders = \"free\"")?;
        refuse_if(
            has_walls && board.knights() != Knights::Jump && has_step(|step| step.atom() == (2, 1)),
            "needs knights = \"jump\" on a board with walls",
        )?;
        refuse_if(
            has_walls && has_step(|step| step.blocking >= Blocking::Hop),
            "lets hoppers pass walls",
        )?;
        refuse_if(
            COLOURS.map(|(seat, _)| self.definition.facing(seat)) != [Facing::Up, Facing::Down],
            "needs White to face up and Black down",
        )?;
        self.set("maxFile", grid.width);
        self.set("maxRank", grid.height);
        self.set("startFen", board.start().fen());
        Ok(())
    }

    fn pieces(&mut self) -> Result<(), Inexpressible> {
        let (rules, kinds) = (&self.definition.rules, self.definition.kinds());
        let (mut customs, mut promotions) = (0, Vec::new());
        // The pawns go first, so that they get the types that have the rules of pawns.
        for kind in kinds
            .filter(|&kind| rules.pawns.contains(kind))
            .chain(kinds.filter(|&kind| !rules.pawns.contains(kind)))
        {
            let moves = &rules.pieces.0[&kind].moves;
            let spelled = || {
                spelled_out(moves).ok_or(Inexpressible("has riders only of W, F and N, hoppers only of R and B, and lame leapers only of N, A, Z and D"))
            };
            let is_free = |name: &str| self.types.values().all(|(taken, _)| taken != name);
            let named = NAMED_TYPES.iter().find(|&&(name, known, _)| {
                moves.is(known) && (name != PAWN || rules.pawns.contains(kind))
            });
            // Promoted kinds can share a type, such as the gold, unless that type promotes itself.
            let promotes = |other: Kind| {
                rules.pawns.contains(other)
                    || !other.is_promoted() && kinds.contains(other.promoted())
            };
            let is_shared = |name: &str| {
                kind.is_promoted()
                    && self.types.iter().all(|(&other, it)| it.0 != name || !promotes(other))
            };
            let (name, suffix) = match named {
                _ if rules.royal.contains(kind) && !rules.explosions => (
                    KING.to_owned(),
                    if moves.is("K") { String::new() } else { format!(":{}", spelled()?) },
                ),
                Some(&(name, ..)) if is_free(name) || is_shared(name) => {
                    (name.to_owned(), String::new())
                }
                _ => {
                    customs += 1;
                    (format!("{CUSTOM}{customs}"), format!(":{}", spelled()?))
                }
            };
            let known = self.types.values().find(|(taken, _)| *taken == name).map(|it| it.1);
            let letter = match known {
                Some(letter) => letter,
                None if kind.is_promoted() => self.spare_letter(named.map(|it| it.2))?,
                None => kind.letter().to_ascii_lowercase(),
            };
            if known.is_none() {
                self.set(&name, format!("{letter}{suffix}"));
            }
            if kind.is_promoted() {
                promotions.push(format!("{}:{letter}", kind.letter().to_ascii_lowercase()));
            }
            self.types.insert(kind, (name, letter));
        }
        refuse_if(customs > MAX_CUSTOM_PIECES, "has at most 25 pieces of one's own")?;
        if !promotions.is_empty() {
            self.set("promotedPieceType", promotions.join(" "));
            self.set("mandatoryPiecePromotion", !rules.optional_promotion);
        }
        Ok(())
    }

    /// Returns a letter for a promoted kind, which Fairy-Stockfish needs but never shows.
    fn spare_letter(&self, usual: Option<char>) -> Result<char, Inexpressible> {
        let is_taken = |letter: char| {
            self.definition.kinds().any(|kind| kind.letter().eq_ignore_ascii_case(&letter))
                || self.types.values().any(|it| it.1 == letter)
        };
        let mut letters = usual.into_iter().chain('a'..='z');
        letters
            .find(|&letter| !is_taken(letter))
            .ok_or(Inexpressible("has at most 26 kinds of piece"))
    }

    fn pawns(&mut self) -> Result<(), Inexpressible> {
        let (rules, kinds) = (&self.definition.rules, self.definition.kinds());
        let has_initial_move = |&kind: &Kind| rules.steps(kind).iter().any(|step| step.is_initial);
        let can_retreat = |&kind: &Kind| rules.steps(kind).iter().any(|step| step.retreats());
        let pawns = || rules.pawns.filter(|&kind| kinds.contains(kind));
        let has_promotions = rules.promotions.0.iter().any(|kinds| !kinds.is_empty());
        self.set("promotionPawnTypes", self.letters(pawns().filter(|_| has_promotions)));
        self.set("nMoveRuleTypes", self.letters(pawns().filter(|kind| !can_retreat(kind))));
        self.set_zone("promotionRegion", &rules.promotion_zone);
        for (seat, colour) in COLOURS {
            self.set(
                &format!("promotionPieceTypes{colour}"),
                self.letters(*rules.promotions.of(seat)),
            );
        }
        refuse_if(
            rules.promotions.0.iter().any(|kinds| kinds.is_empty())
                && pawns().any(|kind| has_promotions || self.has_type(kind, PAWN)),
            "needs something for each side's pawns to promote to",
        )?;
        if !rules.promotion_limits.0.is_empty() {
            let limit = |(kind, most)| Some(format!("{}:{most}", self.types.get(kind)?.1));
            self.set(
                "promotionLimit",
                Vec::from_iter(rules.promotion_limits.0.iter().filter_map(limit)).join(" "),
            );
        }
        self.set("mandatoryPawnPromotion", !(rules.optional_promotion && has_promotions));
        self.set("immobilityIllegal", rules.must_stay_mobile);

        let has_double_step = rules.double_step.0.iter().any(|zone| !zone.is_empty());
        self.set("doubleStep", has_double_step && kinds.iter().any(|kind| has_initial_move(&kind)));
        if has_double_step {
            self.set_zone("doubleStepRegion", &rules.double_step);
        }
        if has_double_step && pawns().any(|kind| has_initial_move(&kind)) {
            refuse_if(
                kinds.filter(has_initial_move).any(|kind| !rules.pawns.contains(kind)),
                "lets any piece with an initial move be captured en passant",
            )?;
            self.set("enPassantTypes", self.letters(pawns()));
            if !self.is_everywhere(&rules.en_passant) {
                // Its regions belong to the side that captures.
                for ((passer, _), (_, colour)) in COLOURS.into_iter().rev().zip(COLOURS) {
                    self.set(
                        &format!("enPassantRegion{colour}"),
                        self.region(&self.definition.squares_in(&rules.en_passant, passer)),
                    );
                }
            }
        } else if has_double_step {
            self.set("enPassantRegion", "-");
        }
        Ok(())
    }

    fn castling(&mut self) -> Result<(), Inexpressible> {
        let (rules, castles) = (&self.definition.rules, Castle::at_start(self.definition));
        self.set("castling", !castles.is_empty());
        let Some(first) = castles.first() else { return Ok(()) };
        let rank = |castle: &Castle| {
            self.definition.facing(castle.seat).rank(castle.king, &self.definition.grid)
        };
        let differs = |castle: &Castle| {
            (rank(castle), castle.king.file()) != (rank(first), first.king.file())
        };
        refuse_if(
            castles.iter().any(differs),
            "needs both kings to castle from the same file and rank",
        )?;
        self.set("castlingRank", rank(first));
        self.set("castlingKingFile", first.king.file_letter());
        self.set("castlingKingPiece", self.letters([rules.castling_king()].into_iter()));
        self.set("castlingRookPieces", self.letters(rules.castling_partners));
        for (is_kingside, key) in [(true, "castlingKingsideFile"), (false, "castlingQueensideFile")]
        {
            if let Some(castle) = castles.iter().find(|castle| castle.is_kingside == is_kingside) {
                self.set(key, castle.king_to.file_letter());
            }
        }
        if rules.chess960 {
            self.set("chess960", true);
        }
        Ok(())
    }

    fn drops(&mut self) -> Result<(), Inexpressible> {
        let (definition, rules) = (self.definition, &self.definition.rules);
        if !rules.has_pockets() {
            return Ok(());
        }
        self.set("pieceDrops", true);
        self.set("capturesToHand", rules.captured != Captured::Removed);
        self.set("dropLoop", rules.captured == Captured::PocketPromoted);
        if !self.is_everywhere(&rules.drop_zone) {
            self.set_zone("dropRegion", &rules.drop_zone);
        }
        let are_all = |name| {
            rules.pawns.iter().all(|kind| self.types.get(&kind).is_none_or(|it| it.0 == name))
        };
        let (are_orthodox, are_of_shogi) = (are_all(PAWN), are_all(SHOGI_PAWN));
        let fits = |&(first_rank, promotion_zone): &(bool, bool)| {
            COLOURS.iter().all(|&(seat, _)| {
                let (zone, facing) =
                    (definition.squares_in(&rules.promotion_zone, seat), definition.facing(seat));
                let mut allowed = definition.squares_in(&rules.drop_zone, seat);
                allowed.retain(|&at| {
                    (first_rank || facing.rank(at, &definition.grid) > 1)
                        && (promotion_zone || !zone.contains(&at))
                });
                allowed == definition.pawn_drop_squares(seat)
            })
        };
        // Only the pawn of chess can be kept off the first rank and the promotion zone.
        let choices: &[_] = if are_orthodox {
            &[(false, false), (true, false), (false, true), (true, true)]
        } else {
            &[(true, true)]
        };
        let unfit = Inexpressible(
            "keeps only the pawn of chess from being dropped, on the first rank or in the promotion zone",
        );
        let (first_rank, promotion_zone) = choices.iter().copied().find(fits).ok_or(unfit)?;
        if are_orthodox {
            self.set("firstRankPawnDrops", first_rank);
            self.set("promotionZonePawnDrops", promotion_zone);
        }
        if rules.pawns_per_file > 0 {
            refuse_if(rules.pawns.count() > 1, "limits only one kind of pawn on a file")?;
            self.set("dropNoDoubled", self.letters(rules.pawns));
            self.set("dropNoDoubledCount", rules.pawns_per_file);
        }
        refuse_if(
            !rules.pawn_drop_mate && !are_of_shogi,
            "forbids mate by a drop only for the pawn of shogi",
        )?;
        self.set("shogiPawnDropMateIllegal", !rules.pawn_drop_mate);
        Ok(())
    }

    fn goals(&mut self) -> Result<(), Inexpressible> {
        let rules = &self.definition.rules;
        let letters =
            |kinds| if let Kinds::Each(kinds) = kinds { self.letters(kinds) } else { "*".into() };
        let (extinct, goal_pieces) = (letters(rules.extinction), letters(rules.goal_pieces));
        let can_explode = rules.explosions && !rules.royal.is_empty();
        let uses = [rules.extinction != Kinds::none(), rules.bare_king, can_explode];
        refuse_if(
            uses.iter().filter(|&&is_used| is_used).count() > 1,
            "has only one of extinction, a bare king and a king that explodes",
        )?;
        refuse_if(
            can_explode && (rules.checks > 0 || !rules.checking),
            "cannot count or forbid checks where captures explode",
        )?;
        refuse_if(
            rules.explosions && rules.captured != Captured::Removed,
            "puts every exploded piece in a pocket, and not only the captured one",
        )?;
        refuse_if(
            rules.explosions && !rules.pawns.iter().all(|kind| self.has_type(kind, PAWN)),
            "spares only the pawn of chess in an explosion",
        )?;
        refuse_if(
            rules.has_goal() && goal_pieces.len() > 1,
            "lets one kind of piece reach the goal, or all",
        )?;
        refuse_if(
            rules.goal_reply
                && (rules.goal_pieces != Kinds::Each(rules.royal)
                    || rules.explosions
                    || self.definition.turn_order[0] != Seat::WHITE),
            "allows a reply only in a race of kings that White begins",
        )?;
        if uses[0] {
            self.set("extinctionValue", rules.extinction_result.name());
            self.set("extinctionPieceTypes", extinct);
            self.set("extinctionPieceCount", rules.extinction_count);
        } else if rules.bare_king {
            for (key, value) in [
                ("Value", "loss"),
                ("PieceTypes", "*"),
                ("PieceCount", "1"),
                ("OpponentPieceCount", "2"),
                ("Claim", "true"),
            ] {
                self.set(&format!("extinction{key}"), value);
            }
        } else if can_explode {
            self.set("extinctionValue", Consequence::Loss.name());
            self.set("extinctionPieceTypes", self.letters(rules.royal));
            self.set("extinctionPseudoRoyal", true);
        }
        if rules.has_goal() {
            self.set_zone("flagRegion", &rules.goal);
            self.set("flagPiece", goal_pieces);
            self.set("flagMove", rules.goal_reply);
        }
        self.set("blastOnCapture", rules.explosions);
        self.set("mustCapture", rules.must_capture);
        self.set("checking", rules.checking);
        self.set("checkCounting", rules.checks > 0);
        self.set("checkmateValue", rules.checkmate.name());
        let by_count = rules.stalemate == Stalemate::FewerPiecesWin;
        self.set("stalemateValue", if by_count { "win" } else { rules.stalemate.name() });
        self.set("stalematePieceCount", by_count);
        Ok(())
    }

    fn draws(&mut self) {
        let Definition { rules, quiet_plies, turn_order, .. } = self.definition;
        self.set(
            "nMoveRule",
            if *quiet_plies == NO_QUIET_LIMIT { 0 } else { quiet_plies.div_ceil(2) },
        );
        self.set("nFoldRule", rules.repetitions);
        // The value is for the side to move or, if it is absolute, for White.
        let (value, is_absolute) = match (rules.repetition, turn_order[0]) {
            (Repetition::Draw, _) => ("draw", false),
            (Repetition::Loss, _) => ("win", false),
            (Repetition::Win, _) => ("loss", false),
            (Repetition::FirstSeatLoses, Seat::WHITE)
            | (Repetition::FirstSeatWins, Seat::BLACK) => ("loss", true),
            _ => ("win", true),
        };
        self.set("nFoldValue", value);
        self.set("nFoldValueAbsolute", is_absolute);
        self.set("perpetualCheckIllegal", !rules.perpetual_check);
        self.set("countingRule", rules.counting.name());
    }
}
