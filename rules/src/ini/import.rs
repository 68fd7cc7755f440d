//! Converting a variant of a `variants.ini` to the keys of a board file.

use std::str::FromStr;

use serde_json::{Map, Value, json};

use super::piece_types::{KING, PAWN, SHOGI_PAWN};
use super::sections::{ImportError, lineage};
use super::state::{COLOURS, State, Type};
use crate::ruleset::betza::Betza;
use crate::{Configuration, Kind, Piece, Seat, Square, grid::Grid, square::MAX_SIDE};

const CHESS_FEN: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
/// The values with which a key that Rookery lacks changes nothing.
const SWITCHED_OFF: [&str; 5] = ["false", "none", "-", "0", ""];

/// Reads the variant `name` from the text of a `variants.ini`, or without a name its only variant.
///
/// # Errors
/// The variant is missing, or has keys that a board file cannot express. The error names them all.
pub fn import(text: &str, name: Option<&str>) -> Result<Configuration, ImportError> {
    let (name, sections) = lineage(text, name)?;
    let mut it =
        Converter { state: State::after(&sections), keys: Map::new(), unsupported: Vec::new() };
    it.put("name", name);
    it.put("rules", "fairy");
    let mut fen = it.text("startFen", CHESS_FEN);
    if !fen.contains(' ') {
        fen += " w - - 0 1";
    }
    let grid = it.board(&fen);
    let pawns = it.pawns();
    it.pieces(&pawns);
    let royal = it.goals(&grid, &fen, &pawns);
    it.castling(&grid, &fen, royal);
    it.drops(&pawns);
    it.draws(&pawns);

    let Converter { state, keys, mut unsupported } = it;
    let left = state.values.iter().filter(|(_, value)| !SWITCHED_OFF.contains(&value.as_str()));
    unsupported.extend(left.map(|(key, value)| format!("`{key} = {value}`")));
    if !unsupported.is_empty() {
        return Err(ImportError::Unsupported(unsupported));
    }
    let board = Configuration::from_object(keys).map_err(ImportError::Board)?;
    match board.book_position(&fen) {
        Ok(start) if start.key() == board.start().key() => Ok(board),
        _ => Err(ImportError::Unsupported(vec![format!(
            "`startFen = {fen}`, which would start as {}",
            board.start().fen()
        )])),
    }
}

/// Each key is taken out of `state.values` when it is converted, so those left are unsupported.
struct Converter {
    state: State,
    keys: Map<String, Value>,
    unsupported: Vec<String>,
}

impl Converter {
    fn put(&mut self, key: &str, value: impl Into<Value>) {
        self.keys.insert(key.to_owned(), value.into());
    }

    /// Puts one value if both colours have the same, or else a list.
    fn put_by_colour(&mut self, key: &str, [white, black]: [String; 2]) {
        self.put(key, if white == black { json!(white) } else { json!([white, black]) });
    }

    fn refuse_if(&mut self, applies: bool, what: &str) {
        self.unsupported.extend(applies.then(|| what.to_owned()));
    }

    fn text(&mut self, key: &str, default: &str) -> String {
        self.state.values.remove(key).unwrap_or_else(|| default.to_owned())
    }

    fn parsed<T: FromStr>(&mut self, key: &str, default: T) -> T {
        let Some(text) = self.state.values.remove(key) else { return default };
        text.parse().unwrap_or_else(|_| {
            self.unsupported.push(format!("`{key} = {text}`, which is no value of that key"));
            default
        })
    }

    /// Reads a file as a letter or a number. Returns its number, from 1.
    fn file(&mut self, key: &str, default: usize) -> usize {
        match self.state.values.get(key).map(String::as_bytes) {
            Some(&[letter @ b'a'..=b'z']) => {
                self.state.values.remove(key);
                usize::from(letter - b'a') + 1
            }
            _ => self.parsed(key, default),
        }
    }

    /// Returns the types that a key lists, if both colours have the same.
    fn types(&mut self, key: &str) -> Vec<Type> {
        let [white, black] = COLOURS.map(|colour| self.state.types(&format!("{key}{colour}")));
        self.refuse_if(white != black, &format!("different `{key}` for White and Black"));
        white
    }

    fn size(&self) -> (usize, usize) {
        let rows = Vec::from_iter(self.keys["board"].as_str().unwrap_or_default().lines());
        (rows.first().map_or(0, |row| row.split(' ').count()), rows.len())
    }

    /// Converts a key's regions for White and Black to zones. `*` stands for every file or rank.
    fn zones(&mut self, key: &str, defaults: [&str; 2]) -> [String; 2] {
        let (width, height) = self.size();
        [0, 1].map(|side| {
            let region = self.text(&format!("{key}{}", COLOURS[side]), defaults[side]);
            let word = |word: &str| match (word.strip_prefix('*'), word.strip_suffix('*')) {
                (Some("" | "*"), _) => Some("all".to_owned()),
                (Some(rank), _) => match rank.parse::<usize>() {
                    Ok(rank) if rank > height => None,
                    Ok(rank) => Some([rank, height + 1 - rank][side].to_string()),
                    Err(_) => Some(word.to_owned()),
                },
                (_, Some(file)) => Some(format!("{file}1-{file}{height}")),
                _ if word == "-"
                    || Square::from_name(word)
                        .is_some_and(|at| at.file() >= width || at.rank() >= height) =>
                {
                    None
                }
                _ => Some(word.to_owned()),
            };
            Vec::from_iter(region.split_whitespace().filter_map(word)).join(" ")
        })
    }

    fn board(&mut self, fen: &str) -> Option<Grid> {
        let (width, height) = (self.file("maxFile", 8), self.parsed("maxRank", 8));
        let mut fields = fen.split_whitespace();
        let pieces = fields.next().unwrap_or_default();
        let (pieces, pocket) = pieces.trim_end_matches(']').split_once('[').unwrap_or((pieces, ""));
        let row = |rank: &str| {
            let (mut words, mut rest) = (Vec::new(), rank);
            while !rest.is_empty() && words.len() <= MAX_SIDE {
                let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
                let length =
                    if digits > 0 { digits } else { 1 + usize::from(rest.starts_with('+')) };
                let word;
                (word, rest) = rest.split_at_checked(length).unwrap_or((rest, ""));
                match word.parse::<u8>() {
                    Ok(run) => words.extend(std::iter::repeat_n(".", run.into())),
                    Err(_) => words.push(if word == "*" { "#" } else { word }),
                }
            }
            words.join(" ")
        };
        let rows = Vec::from_iter(pieces.split('/').take(MAX_SIDE + 1).map(row));
        self.put("board", rows.join("\n"));
        self.refuse_if(
            self.size() != (width, height),
            &format!("`startFen = {fen}`, which is not {width} files by {height} ranks"),
        );
        self.put("pocket", pocket);
        if fields.next() == Some("b") {
            self.put("turn_order", json!([2, 1]));
        }
        Grid::parse(&Vec::from_iter(rows.iter().map(String::as_str))).ok()
    }

    /// Converts the rules of pawns. Returns the types that are pawns.
    fn pawns(&mut self) -> Vec<Type> {
        let promoting_pawns = self.types("promotionPawnTypes");
        let mut pawns = promoting_pawns.clone();
        pawns.extend(self.state.pieces.keys().filter(|name| *name == PAWN).cloned());
        if pawns.is_empty() {
            pawns.extend(self.state.pieces.keys().filter(|name| *name == SHOGI_PAWN).cloned());
        }
        if pawns.is_empty() {
            pawns = self.types("nMoveRuleTypes");
        }
        pawns.sort_unstable();
        pawns.dedup();
        let choices = COLOURS.map(|colour| {
            self.state.letters(&self.state.types(&format!("promotionPieceTypes{colour}")))
        });
        let chooses = !promoting_pawns.is_empty() || pawns == [PAWN];
        self.refuse_if(
            chooses && choices.iter().any(String::is_empty),
            "pawns with no `promotionPieceTypes`",
        );
        self.put("pawns", self.state.letters(&pawns));
        self.put_by_colour("promotions", if chooses { choices } else { Default::default() });
        let zones = self.zones("promotionRegion", ["*8", "*1"]);
        self.put_by_colour("promotion_zone", zones);

        let forced = [
            self.parsed("mandatoryPawnPromotion", true),
            self.parsed("mandatoryPiecePromotion", false),
        ];
        let has_shogi_promotion =
            self.state.promoted.keys().any(|name| self.state.pieces.contains_key(name));
        self.refuse_if(
            chooses && has_shogi_promotion && forced[0] != forced[1],
            "`mandatoryPawnPromotion` and `mandatoryPiecePromotion` that differ",
        );
        self.put("optional_promotion", !forced[usize::from(has_shogi_promotion)]);
        let stays_mobile = self.parsed("immobilityIllegal", false);
        self.put("must_stay_mobile", stays_mobile);

        let zones = self.zones("doubleStepRegion", ["*2", "*7"]);
        let has_initial_move = |name: &&Type| self.state.pieces[*name].1.contains('i');
        let movers = Vec::from_iter(self.state.pieces.keys().filter(has_initial_move).cloned());
        let has_double_step = self.parsed("doubleStep", true) && !movers.is_empty();
        self.put_by_colour("double_step", if has_double_step { zones } else { Default::default() });
        // Fairy-Stockfish lists these regions by the side that captures, and Rookery by the side that
        // makes the double step, so the colours are swapped.
        let [white, black] =
            COLOURS.map(|colour| self.state.values.remove(&format!("enPassantRegion{colour}")));
        self.state.values.extend(black.map(|it| ("enPassantRegionWhite".into(), it)));
        self.state.values.extend(white.map(|it| ("enPassantRegionBlack".into(), it)));
        let (zones, capturers) =
            (self.zones("enPassantRegion", ["*"; 2]), self.types("enPassantTypes"));
        if has_double_step {
            let is_off = capturers.is_empty() || zones.iter().all(String::is_empty);
            self.refuse_if(
                !is_off && (capturers != pawns || movers.iter().any(|it| !pawns.contains(it))),
                "en passant by or of pieces other than the pawns (`enPassantTypes`)",
            );
            self.put_by_colour("en_passant", if is_off { Default::default() } else { zones });
        }
        pawns
    }

    fn pieces(&mut self, pawns: &[Type]) {
        let State { pieces, promoted, limits, .. } = &self.state;
        let mut table =
            Map::from_iter(pieces.values().map(|(kind, moves)| (kind.to_string(), json!(moves))));
        let mut chains = false;
        for (from, to) in promoted.iter().filter(|(from, _)| pieces.contains_key(*from)) {
            chains |= to == KING || promoted.contains_key(to) || pawns.contains(to);
            table.extend(
                pieces
                    .get(to)
                    .map(|(_, moves)| (pieces[from].0.promoted().to_string(), json!(moves))),
            );
        }
        let limit = |(name, most): (&Type, &String)| {
            Some((
                pieces.get(name)?.0.to_string(),
                json!(most.parse::<u8>().ok().filter(|&most| most > 0)?),
            ))
        };
        let limits_promoted = limits.keys().any(|name| promoted.values().any(|to| to == name));
        let limits = Map::from_iter(limits.iter().filter_map(limit));
        self.refuse_if(chains, "a `promotedPieceType` that is royal or promotes again");
        self.refuse_if(limits_promoted, "a `promotionLimit` on a `promotedPieceType`");
        self.put("promotion_limits", limits);
        self.put("pieces", table);
    }

    /// Converts the ways to win. Returns the royal type.
    fn goals(&mut self, grid: &Option<Grid>, fen: &str, pawns: &[Type]) -> Option<Type> {
        let explodes = self.parsed("blastOnCapture", false);
        self.refuse_if(
            explodes && pawns.iter().any(|name| name != PAWN),
            "`blastOnCapture` with pawns other than `pawn`",
        );
        self.put("explosions", explodes);
        let royal = self.extinction(grid);
        self.put("royal", self.state.letters(royal.as_slice()));

        let (zones, has_reply) =
            (self.zones("flagRegion", ["-"; 2]), self.parsed("flagMove", false));
        if zones.iter().any(|zone| !zone.is_empty()) {
            let runners = match zones.iter().position(String::is_empty) {
                Some(without) => self.state.types(&format!("flagPiece{}", COLOURS[1 - without])),
                None => self.types("flagPiece"),
            };
            self.refuse_if(
                has_reply && runners != [KING],
                "`flagMove = true` for a piece other than the king",
            );
            self.put("goal_pieces", self.state.letters(&runners));
            self.put("goal_reply", has_reply);
            self.put_by_colour("goal", zones);
        }
        self.state
            .values
            .retain(|key, value| (key.as_str(), value.as_str()) != ("flagPieceCount", "1"));
        let has_king = royal.as_deref() == Some(KING);
        if self.parsed("checkCounting", false) && has_king {
            let left = fen
                .split_whitespace()
                .skip(2)
                .find_map(|field| field.split_once('+')?.0.parse().ok());
            self.put("checks", left.unwrap_or(1_u8));
        }
        let (checking, checkmate) =
            (self.parsed("checking", true), self.text("checkmateValue", "loss"));
        self.put("checking", checking || !has_king);
        if royal.is_some() {
            self.put("checkmate", checkmate);
        }
        let must_capture = self.parsed("mustCapture", false);
        self.put("must_capture", must_capture);
        let (stalemate, by_count) =
            (self.text("stalemateValue", "draw"), self.parsed("stalematePieceCount", false));
        self.refuse_if(
            by_count && stalemate == "loss",
            "`stalematePieceCount` with `stalemateValue = loss`",
        );
        self.put(
            "stalemate",
            if by_count && stalemate == "win" { "fewer-pieces-win" } else { &stalemate },
        );
        royal
    }

    /// Converts the keys for extinction, which also describe a bare king and a king that can
    /// explode. Returns the royal type.
    fn extinction(&mut self, grid: &Option<Grid>) -> Option<Type> {
        let king = self.state.pieces.contains_key(KING).then(|| KING.to_owned());
        let (result, types) =
            (self.text("extinctionValue", "none"), self.state.types("extinctionPieceTypes"));
        let counts = [
            self.parsed("extinctionPieceCount", 0_u8),
            self.parsed("extinctionOpponentPieceCount", 0),
        ];
        let (is_claimed, is_royal) =
            (self.parsed("extinctionClaim", false), self.parsed("extinctionPseudoRoyal", false));
        if types.is_empty() || result == "none" && !is_royal {
            return king;
        }
        if is_royal {
            let letter = self.state.pieces.get(&types[0]).map(|piece| piece.0);
            let count = |seat| {
                grid.iter()
                    .flat_map(Grid::pieces)
                    .filter(|it| (it.1.seat, Some(it.1.kind)) == (seat, letter))
                    .count()
            };
            let is_gained = COLOURS.iter().any(|colour| {
                self.state.types(&format!("promotionPieceTypes{colour}")).contains(&types[0])
            }) || self.state.promoted.values().any(|to| *to == types[0]);
            let is_single = king.is_none()
                && types.len() == 1
                && [Seat::WHITE, Seat::BLACK].map(count) == [1, 1];
            self.refuse_if(
                !is_single || is_gained || counts != [0, 0],
                "`extinctionPseudoRoyal = true` for more than one piece a side",
            );
            return types.into_iter().next();
        }
        if is_claimed && counts == [1, 2] && types == ["*"] && result == "loss" && king.is_some() {
            self.put("bare_king", true);
            return king;
        }
        self.refuse_if(is_claimed, "`extinctionClaim = true` other than for a bare king");
        self.refuse_if(counts[1] > 0, "`extinctionOpponentPieceCount` other than for a bare king");
        self.put("extinction", self.state.letters(&types));
        self.put("extinction_count", counts[0]);
        self.put("extinction_result", result);
        king
    }

    fn castling(&mut self, grid: &Option<Grid>, fen: &str, royal: Option<Type>) {
        let files = [self.file("castlingQueensideFile", 3), self.file("castlingKingsideFile", 7)];
        let (rank, is_shuffled) = (self.parsed("castlingRank", 1), self.parsed("chess960", false));
        // The start position shows where the king and the rooks are.
        for key in ["castlingKingFile", "castlingRookKingsideFile", "castlingRookQueensideFile"] {
            self.state.values.remove(key);
        }
        let rights =
            fen.split_whitespace().nth(2).filter(|field| field.starts_with(char::is_alphabetic));
        let (kings, partners) = (self.types("castlingKingPiece"), self.types("castlingRookPieces"));
        let kind = kings.first().and_then(|name| self.state.pieces.get(name)).map(|piece| piece.0);
        let is_home = |&(at, Piece { seat, kind: own }): &(Square, Piece)| {
            let height = grid.as_ref().map_or(0, |grid| grid.height);
            Some(own) == kind && [at.rank() + 1, height - at.rank()][seat.index() % 2] == rank
        };
        let king = grid
            .iter()
            .flat_map(Grid::pieces)
            .find(is_home)
            .filter(|_| self.parsed("castling", true));
        self.state.values.remove("castling");
        let Some((rights, (king, piece))) = rights.zip(king) else {
            return self.put("castling", false);
        };
        let is_the_king = royal.map_or(piece.kind == Kind::King, |royal| kings == [royal]);
        self.refuse_if(!is_the_king, "a `castlingKingPiece` other than the king");
        let lacks =
            |other_side: char| rights.chars().all(|right| right.eq_ignore_ascii_case(&other_side));
        let steps = |side: usize| {
            if lacks(['k', 'q'][side]) { 0 } else { files[side].abs_diff(king.file() + 1) }
        };
        self.put("castling", json!([steps(0), steps(1)]));
        self.put("castling_partners", self.state.letters(&partners));
        self.put("chess960", is_shuffled);
    }

    fn drops(&mut self, pawns: &[Type]) {
        let (drops, returns, loops) = (
            self.parsed("pieceDrops", false),
            self.parsed("capturesToHand", false),
            self.parsed("dropLoop", false),
        );
        let (first_rank, promotion_zone) = (
            self.parsed("firstRankPawnDrops", false),
            self.parsed("promotionZonePawnDrops", false),
        );
        let (zones, per_file) =
            (self.zones("dropRegion", ["*"; 2]), self.parsed("dropNoDoubledCount", 1_u8));
        let forbids_mate = self.parsed("shogiPawnDropMateIllegal", false)
            && self.state.pieces.contains_key(SHOGI_PAWN);
        self.state
            .values
            .retain(|key, value| (key.as_str(), value.as_str()) != ("dropChecks", "true"));
        self.refuse_if(
            self.state.values.contains_key("dropChecks") && drops,
            "`dropChecks = false`",
        );
        if !drops {
            return self.put("pocket", "");
        }
        self.put(
            "captured",
            [["removed"; 2], ["pocket", "pocket-promoted"]][usize::from(returns)]
                [usize::from(loops)],
        );
        self.put_by_colour("drop_zone", zones);
        let is_orthodox = pawns.iter().any(|name| name == PAWN);
        self.refuse_if(is_orthodox && pawns.len() > 1, "`pieceDrops` with several `pawnTypes`");
        let height = self.size().1;
        match (first_rank || !is_orthodox, promotion_zone || !is_orthodox) {
            (false, false) => {}
            (true, true) => self.put("pawn_drop_zone", "all"),
            (false, true) => self.put("pawn_drop_zone", format!("2-{height}")),
            (true, false) => {
                let is_last_rank = self.keys["promotion_zone"] == json!(height.to_string());
                self.refuse_if(
                    !is_last_rank,
                    "`firstRankPawnDrops` with a promotion zone other than the last rank",
                );
                self.put("pawn_drop_zone", format!("1-{}", height.saturating_sub(1)));
            }
        }
        let undoubled = self.state.types("dropNoDoubled");
        self.refuse_if(
            !undoubled.is_empty() && undoubled != pawns,
            "`dropNoDoubled` for a piece other than the pawn",
        );
        self.refuse_if(!undoubled.is_empty() && per_file == 0, "`dropNoDoubledCount = 0`");
        self.refuse_if(
            returns && self.keys.get("explosions") == Some(&json!(true)),
            "`capturesToHand` with `blastOnCapture`",
        );
        self.put("pawns_per_file", if undoubled.is_empty() { 0 } else { per_file });
        self.refuse_if(
            forbids_mate && pawns != [SHOGI_PAWN],
            "`shogiPawnDropMateIllegal` beside other pawns",
        );
        self.put("pawn_drop_mate", !forbids_mate);
    }

    fn draws(&mut self, pawns: &[Type]) {
        let moves = self.parsed("nMoveRule", 50_u16);
        let only_advances = |name: &&Type| {
            let moves = self.state.pieces.get(*name).and_then(|it| it.1.parse::<Betza>().ok());
            moves.is_some_and(|moves| !moves.steps.iter().any(|step| step.retreats()))
        };
        let advancing = Vec::from_iter(pawns.iter().filter(only_advances).cloned());
        let differs = moves > 0 && self.types("nMoveRuleTypes") != advancing;
        self.refuse_if(differs, "`nMoveRuleTypes` other than the pawns that cannot retreat");
        self.put(
            "quiet_plies",
            if moves == 0 { json!(false) } else { json!(2 * u32::from(moves)) },
        );
        let (times, value) = (self.parsed("nFoldRule", 3_u8), self.text("nFoldValue", "draw"));
        let white_begins = !self.keys.contains_key("turn_order");
        let result = match (value.as_str(), self.parsed("nFoldValueAbsolute", false)) {
            ("win", false) => "loss",
            ("loss", false) => "win",
            ("win" | "loss", true) if (value == "win") == white_begins => "first-seat-wins",
            ("win" | "loss", true) => "first-seat-loses",
            (other, _) => other,
        };
        self.put("repetition", result);
        self.put("repetitions", times);
        let (forbids_checks, counting) =
            (self.parsed("perpetualCheckIllegal", false), self.text("countingRule", "none"));
        self.put("perpetual_check", !forbids_checks);
        self.refuse_if(counting == "cambodian", "`countingRule = cambodian`");
        self.put("counting", counting);
    }
}
