//! The FEN of games that a board file defines: pockets, castling anywhere, checks and makruk's count.
//!
//! It is written as Fairy-Stockfish writes it, and also read as Lichess and Cute Chess do.

use super::Castling;
use super::error::Cause;
use super::read::{StaleRights, read_counter, read_placement, read_turn};
use crate::board::{Castle, CastlingRights, Count, FairySetup, Setup};
use crate::ruleset::setting::{MAX_PIECES, Pockets};
use crate::ruleset::{Captured, Counting};
use crate::{Configuration, MAX_SEATS, Piece, Position, Seat, Square};

type Pieces = [(Square, Piece)];

impl Position {
    /// Returns the fields after the seat to move.
    pub(super) fn fairy_fields(&self, setup: &FairySetup, style: Castling) -> String {
        let rules = &self.configuration.definition().rules;
        let or_dash = |field: String| if field.is_empty() { "-".to_owned() } else { field };
        let mut fields =
            vec![or_dash(setup.castles.iter().map(|it| self.castling_letter(it, style)).collect())];
        fields.push(match self.state().en_passant.zip(setup.en_passant_victim) {
            _ if setup.count.limit > 0 => setup.count.limit.to_string(),
            Some((skipped, en_passant_victim))
                if skipped.file() == en_passant_victim.file()
                    && self.configuration.seats() == 2 =>
            {
                skipped.to_string()
            }
            Some((a, b)) => format!("{}{}", a.min(b), a.max(b)),
            None => "-".to_owned(),
        });
        if rules.checks > 0 {
            let left =
                setup.checks[..self.configuration.seats()].iter().map(|given| rules.checks - given);
            fields.push(Vec::from_iter(left.map(|left| left.to_string())).join("+"));
        }
        let clock =
            if setup.count.limit > 0 { setup.count.plies.into() } else { self.halfmove_clock() };
        format!("{} {clock} {}", fields.join(" "), self.move_number())
    }

    fn castling_letter(&self, castle: &Castle, style: Castling) -> String {
        let outermost =
            || self.configuration.shuffled_castle(*castle, &Vec::from_iter(self.pieces()), None);
        let by_file = self.configuration.is_chess960()
            && (style == Castling::ByFile || outermost() != Some(*castle));
        let letter = if by_file {
            castle.rook.file_letter()
        } else if castle.is_kingside {
            'k'
        } else {
            'q'
        };
        match castle.seat {
            Seat::WHITE => letter.to_ascii_uppercase().into(),
            Seat::BLACK => letter.into(),
            seat => format!("({}{seat})", letter.to_ascii_uppercase()),
        }
    }
}

impl Configuration {
    pub(super) fn read_fairy_setup(
        &self,
        fen: &str,
        is_epd: bool,
        stale: StaleRights,
    ) -> Result<Setup, Cause> {
        let rules = &self.definition().rules;
        let is_shogi = self.has_promoted_kinds() && self.has_pockets() && self.seats() == 2;
        let sfen = is_shogi.then(|| crate::usi::read_sfen(fen)).flatten();
        let mut fields = sfen.as_deref().unwrap_or(fen).split_whitespace().peekable();
        let (placement, turn) = fields.next().zip(fields.next()).ok_or(Cause::MissingField)?;
        let (placement, pockets) = self.split_pockets(placement)?;
        let mut fairy = FairySetup { pockets, ..FairySetup::default() };
        let pieces = read_placement(self, placement, Some(&mut fairy.former_pawns))?;
        if rules.captured != Captured::Pocket {
            fairy.former_pawns.clear();
        }
        let turn = read_turn(self, turn)?;
        self.check_armies(&pieces, &fairy.pockets, turn)?;

        // Shogi's FEN leaves out castling and en passant, or just the second.
        let is_word = |field: &&str| !field.starts_with(|c: char| c.is_ascii_digit() || c == '+');
        let (castling, mut en_passant) = (fields.next_if(is_word), fields.next_if(is_word));
        let mut numbers = Vec::new();
        for field in fields.take_while(|field| !is_epd || !field.starts_with(char::is_alphabetic)) {
            match field.contains('+') && rules.checks > 0 {
                true => fairy.checks = self.read_checks(field)?,
                false => numbers.push(field),
            }
        }
        if rules.counting != Counting::None && en_passant.is_none() && numbers.len() == 3 {
            let [limit, plies] =
                [numbers.remove(0), numbers[0]].map(|field| read_counter(Some(field), "count"));
            let short = |number: u32| number.min(u16::MAX.into()) as u16;
            fairy.count = Count { limit: short(limit?), plies: short(plies?) };
            if fairy.count.limit > 0 {
                numbers[0] = "0"
            } else {
                fairy.count = Count::default()
            }
            en_passant = Some("-");
        }
        let (quiet, move_number) = match numbers[..] {
            [_, _, extra, ..] => return Err(Cause::ExtraField(extra.into())),
            [number] if en_passant.is_none() => (None, Some(number)),
            _ => (numbers.first().copied(), numbers.get(1).copied()),
        };
        fairy.castles = self.read_castles(castling.unwrap_or("-"), &pieces, stale)?;
        let (en_passant, en_passant_victim) =
            self.read_double_step(en_passant.unwrap_or("-"), &pieces, turn, stale)?.unzip();
        fairy.en_passant_victim = en_passant_victim;
        Ok(Setup {
            quiet: read_counter(quiet, "halfmove clock")?,
            move_number: read_counter(move_number, "move number")?.max(1),
            castling: CastlingRights::NONE,
            pieces,
            turn,
            en_passant,
            fairy,
        })
    }

    /// Splits off the pockets, which are in brackets or, from Lichess, written as one more rank.
    fn split_pockets<'a>(&self, field: &'a str) -> Result<(&'a str, Pockets), Cause> {
        let is_extra_rank = self.has_pockets() && field.matches('/').count() == self.height();
        let (placement, text) = match field.strip_suffix(']') {
            Some(rest) => rest.split_once('['),
            None => field.rsplit_once('/').filter(|_| is_extra_rank),
        }
        .unwrap_or((field, ""));
        let can_drop = |piece: &Piece| {
            self.has_pockets()
                && piece.seat.number() <= self.seats()
                && self.kind_set().contains(piece.kind)
                && self.royal_kind() != Some(piece.kind)
        };
        let pockets = Pockets::parse(text).filter(|pockets| pockets.0.iter().all(can_drop));
        Ok((placement, pockets.ok_or_else(|| Cause::BadPockets(text.into()))?))
    }

    fn check_armies(&self, pieces: &Pieces, pockets: &Pockets, turn: Seat) -> Result<(), Cause> {
        let (seats, definition) = (self.seats(), self.definition());
        if let Some(&(square, Piece { seat, .. })) =
            pieces.iter().find(|it| it.1.seat.number() > seats)
        {
            return Err(Cause::UnknownSeat { square, seat, seats });
        }
        if pieces.len() + pockets.0.len() > MAX_PIECES {
            return Err(Cause::PocketsTooFull);
        }
        let is_in = |seat| {
            seats == 2 || pieces.iter().map(|it| &it.1).chain(&pockets.0).any(|it| it.seat == seat)
        };
        if !is_in(turn) {
            return Err(Cause::MoverIsOut { seat: turn, seats });
        }
        let Some(kind) = self.royal_kind() else { return Ok(()) };
        // One king is missing after an explosion, or a capture that has ended a game of many seats.
        let mut may_be_missing = self.has_explosions() || seats > 2;
        for seat in Seat::first(seats).filter(|&seat| is_in(seat)) {
            let king = Piece { seat, kind };
            let mut kings = pieces.iter().filter(|it| it.1 == king).map(|it| it.0);
            match (kings.next(), kings.next()) {
                (Some(a), Some(b)) => return Err(Cause::TwoKings { seat, seats, kings: [a, b] }),
                (None, _)
                    if definition.grid.pieces().any(|it| it.1 == king)
                        && !std::mem::take(&mut may_be_missing) =>
                {
                    return Err(Cause::NoKing { seat, seats });
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Reads the checks that are left, as `3+2`, or those that were given, as `+0+1`.
    fn read_checks(&self, field: &str) -> Result<[u8; MAX_SEATS], Cause> {
        let needed = self.definition().rules.checks;
        let given = |number: &str| {
            let number = number.parse().ok().filter(|&number| number <= needed)?;
            Some(if field.starts_with('+') { number } else { needed - number })
        };
        let numbers: Option<Vec<u8>> =
            field.strip_prefix('+').unwrap_or(field).split('+').map(given).collect();
        let numbers = numbers.filter(|numbers| numbers.len() == self.seats());
        let numbers = numbers.ok_or_else(|| Cause::BadChecks { field: field.into(), needed })?;
        Ok(std::array::from_fn(|seat| numbers.get(seat).copied().unwrap_or(0)))
    }

    fn read_castles(
        &self,
        field: &str,
        pieces: &Pieces,
        stale: StaleRights,
    ) -> Result<Vec<Castle>, Cause> {
        let mut rest = field.strip_prefix('-').unwrap_or(field);
        let at_start =
            if rest.is_empty() { Vec::new() } else { Castle::at_start(self.definition()) };
        let mut castles = Vec::new();
        while let Some(first) = rest.chars().next() {
            let word;
            (word, rest) = match rest.strip_prefix('(').and_then(|inside| inside.split_once(')')) {
                Some(enclosed) => enclosed,
                None => rest.split_at(first.len_utf8()),
            };
            // A right is spelled as a piece is: `K`, `q`, `(K3)`, or with a file's letter.
            let right = Piece::from_name(word).ok_or(Cause::BadCastlingLetter(first))?;
            match at_start.iter().find_map(|&castle| self.granted(castle, right, pieces)) {
                Some(castle) => castles.push(castle),
                None if stale == StaleRights::Drop => {}
                None => return Err(Cause::CastlingOffStart(word.into())),
            }
        }
        castles.sort_by_key(|castle| (castle.seat, !castle.is_kingside));
        castles.dedup_by_key(|castle| (castle.seat, castle.is_kingside));
        Ok(castles)
    }

    /// Returns one of the start position's castles, if `right` names it and the pieces allow it.
    fn granted(&self, castle: Castle, right: Piece, pieces: &Pieces) -> Option<Castle> {
        let file = Some(right.kind.letter().to_ascii_lowercase())
            .filter(|letter| !matches!(letter, 'k' | 'q'));
        if right.seat != castle.seat
            || file.is_none() && castle.is_kingside != (right.kind.letter() == 'K')
        {
            return None;
        }
        if self.is_chess960() {
            return self.shuffled_castle(castle, pieces, file);
        }
        let rules = &self.definition().rules;
        let kind_on = |square| {
            pieces.iter().find(|it| it.0 == square && it.1.seat == castle.seat).map(|it| it.1.kind)
        };
        let is_home = kind_on(castle.king)? == rules.castling_king()
            && rules.castling_partners.contains(kind_on(castle.rook)?);
        (is_home && file.is_none_or(|file| file == castle.rook.file_letter())).then_some(castle)
    }

    /// Returns an ordinary castle with its king and rook where they stand in a Chess960 position: the
    /// rook on `file`, or else the outermost.
    pub(crate) fn shuffled_castle(
        &self,
        castle: Castle,
        pieces: &Pieces,
        file: Option<char>,
    ) -> Option<Castle> {
        let rules = &self.definition().rules;
        let own = || {
            pieces.iter().filter(|it| it.1.seat == castle.seat && it.0.rank() == castle.king.rank())
        };
        let king = own().find(|it| it.1.kind == rules.castling_king())?.0;
        let rooks = own().filter(|it| rules.castling_partners.contains(it.1.kind)).map(|it| it.0);
        let rooks = rooks.filter(|&at| {
            (at > king) == castle.is_kingside && file.is_none_or(|file| file == at.file_letter())
        });
        Some(Castle {
            king,
            rook: rooks.max_by_key(|at| at.file().abs_diff(king.file()))?,
            ..castle
        })
    }

    /// Reads the en passant field. Returns the square that a pawn has passed, and the pawn's own,
    /// which is written too unless it is straight ahead.
    fn read_double_step(
        &self,
        field: &str,
        pieces: &Pieces,
        turn: Seat,
        stale: StaleRights,
    ) -> Result<Option<(Square, Square)>, Cause> {
        if field == "-" {
            return Ok(None);
        }
        let definition = self.definition();
        let squares = || match Square::read(field.as_bytes())? {
            (first, []) => Some((first?, None)),
            (first, rest) => Some((first?, Some(Square::from_name(str::from_utf8(rest).ok()?)?))),
        };
        let (first, second) = squares()
            .filter(|it| definition.grid.contains(it.0))
            .ok_or_else(|| Cause::BadEnPassant(field.into()))?;
        let has_passed = |&(skipped, pawn): &(Square, Square)| {
            let Some(&(_, piece)) = pieces.iter().find(|it| it.0 == pawn) else { return false };
            let rank = |at| definition.facing(piece.seat).rank(at, &definition.grid);
            let is_free = definition.grid.contains(skipped)
                && !self.is_wall(skipped)
                && pieces.iter().all(|it| it.0 != skipped);
            is_free
                && self.is_pawn(piece.kind)
                && piece.seat != turn
                && rank(pawn) == rank(skipped) + 1
                && pawn.file().abs_diff(skipped.file()).max(pawn.rank().abs_diff(skipped.rank()))
                    == 1
        };
        let candidates = match second {
            Some(second) => vec![(first, second), (second, first)],
            None => pieces
                .iter()
                .filter(|it| it.0.file() == first.file())
                .map(|it| (first, it.0))
                .collect(),
        };
        match candidates.into_iter().find(has_passed) {
            None if stale == StaleRights::Refuse => Err(Cause::StaleEnPassant(first)),
            found => Ok(found.filter(|(skipped, pawn)| {
                let en_passant_victim =
                    pieces.iter().find(|it| it.0 == *pawn).map_or(turn, |it| it.1.seat);
                definition
                    .squares_in(&definition.rules.en_passant, en_passant_victim)
                    .contains(skipped)
            })),
        }
    }
}
