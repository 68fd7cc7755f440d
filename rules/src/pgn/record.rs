//! One game of a PGN file: its tags, its main line, and replaying it.

use std::borrow::Cow;

use super::error::{Cause, ReadError};
use super::scan::{GameSpans, Tag};
use super::{ADJUDICATION, BOARD, FEN, FORFEITS, ResultTag, VARIANT, tokens};
use crate::{Configuration, Forfeit, Game, GameEvent, Move, Outcome, Position, Seat, Termination};

/// The tags and main line of one game. Its moves are checked only when it is replayed.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The game's text, preceded by any text between it and the previous game.
    text: String,
    pub(super) parts: GameSpans,
    /// The line and byte offset in the source at which `text` starts.
    first_line: usize,
    offset: u64,
}

/// Returns the built-in name that the value of a `Variant` tag means, or else the value without
/// case, spaces and hyphens.
pub fn variant_name(value: &str) -> String {
    match value.to_lowercase().replace([' ', '-'], "") {
        name if matches!(name.as_str(), "" | "?" | "fromposition" | "illegal") => "chess".into(),
        name => Configuration::builtin_name(&name).map_or(name, str::to_owned),
    }
}

impl Record {
    /// Stores the game's text, which `self.parts` must already describe.
    pub(super) fn fill(&mut self, text: &str, first_line: usize, offset: u64) {
        text.clone_into(&mut self.text);
        (self.first_line, self.offset) = (first_line, offset);
    }

    /// Returns the line on which the game starts, from 1.
    pub fn line(&self) -> usize {
        let first_move = || self.parts.movetext.first().map_or(0, |span| span.start);
        self.line_at(self.parts.tags.first().map_or_else(first_move, |tag| tag.start))
    }

    /// Returns a byte offset from which a new [`Reader`](super::Reader) reads this game first.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Returns the value of a tag, trimmed and unescaped.
    #[inline]
    pub fn tag(&self, name: &str) -> Option<Cow<'_, str>> {
        self.find(name).map(|tag| self.value(tag))
    }

    /// Returns the moves of the main line, as they are written.
    pub fn moves(&self) -> impl Iterator<Item = &str> {
        self.movetext().flat_map(tokens::moves)
    }

    /// Returns the main line with its numbers and marks, split at comments and line ends.
    pub fn movetext(&self) -> impl Iterator<Item = &str> {
        self.parts.movetext.iter().map(|span| &self.text[span.clone()])
    }

    /// Returns how many spans of [`Self::movetext`] come before the last `{book}` comment.
    pub fn book_spans(&self) -> usize {
        self.parts.book_spans
    }

    /// Returns the `Result` tag's value or, if that is missing or `*`, the result after the moves.
    ///
    /// # Errors
    /// The `Result` tag holds no known result.
    pub fn result(&self) -> Result<ResultTag, ReadError> {
        let after_the_moves = self.parts.result.unwrap_or(ResultTag::Unfinished);
        let Some(tag) = self.find("Result") else { return Ok(after_the_moves) };
        let value = self.value(tag);
        match ResultTag::of_tag(&value) {
            Some(ResultTag::Unfinished) => Ok(after_the_moves),
            Some(result) => Ok(result),
            None => Err(self.error_at(tag.start, Cause::BadResult(value.into()))),
        }
    }

    /// Checks that no unclosed comment or variation cuts the game short.
    ///
    /// # Errors
    /// A comment or variation is never closed.
    pub fn check_whole(&self) -> Result<(), ReadError> {
        let Some(at) = self.parts.unclosed else { return Ok(()) };
        let is_comment = self.text[at..].starts_with('{');
        let cause = if is_comment { Cause::UnclosedComment } else { Cause::UnclosedVariation };
        Err(self.error_at(at, cause))
    }

    /// Returns the configuration that the tags describe, which defaults to chess.
    ///
    /// # Errors
    /// An unknown variant, or a board that is not valid.
    pub fn configuration(&self) -> Result<Configuration, ReadError> {
        if let Some(json) = self.tag(BOARD) {
            let board = Configuration::from_json(&json);
            return board.map_err(|error| self.tag_error(BOARD, Cause::BadBoard(error)));
        }
        let given = self.tag(VARIANT).unwrap_or_default();
        let meant = variant_name(&given);
        let unknown = || self.tag_error(VARIANT, Cause::UnknownVariant { given: given.into() });
        Configuration::builtin(&meant).ok_or_else(unknown)
    }

    /// Replays the whole game under its own configuration, with forfeits and any adjudication.
    ///
    /// # Errors
    /// The first invalid tag or move. Draws need no claim in Rookery, so a move after an unclaimed
    /// threefold repetition or fifty-move draw is an error too.
    pub fn replay(&self) -> Result<Game, ReadError> {
        self.check_whole()?;
        let forfeits = self.forfeits()?;
        let mut game = self.opening(&self.configuration()?, 0)?;
        let moves: Vec<_> = self.moves().collect();
        while let Some(event) = GameEvent::next(&game, &moves, &forfeits) {
            match event {
                GameEvent::Move(san) => self.play(&mut game, san)?,
                GameEvent::Forfeit(forfeit) => GameEvent::Forfeit(forfeit)
                    .apply(&mut game)
                    .map_err(|error| self.tag_error(FORFEITS, Cause::Replay(error)))?,
            }
        }
        if let Some(value) = self.tag(ADJUDICATION) {
            let error = |cause| self.tag_error(ADJUDICATION, cause);
            let winner = match &*value {
                "draw" => None,
                seat => Some(read_seat(seat).ok_or_else(|| error(Cause::BadAdjudication))?),
            };
            game.adjudicate(winner).map_err(|why| error(Cause::ImpossibleAdjudication(why)))?;
        }
        Ok(game)
    }

    /// Replays at most `plies` moves under `configuration`, from the `FEN` tag or else the start
    /// position. Other tags are ignored. Stops early if the game ends, since the players may have
    /// gone on after a draw that nobody claimed.
    ///
    /// # Errors
    /// A FEN or a move that does not fit the configuration, or a game that is cut short of `plies`.
    pub fn opening(&self, configuration: &Configuration, plies: usize) -> Result<Game, ReadError> {
        let mut game = Game::new(self.start(configuration)?);
        for san in self.moves().take(plies) {
            if game.outcome().is_some() {
                return Ok(game);
            }
            self.play(&mut game, san)?;
        }
        // Without tags, an unclosed comment may have swallowed the next game too.
        if game.moves().len() < plies || self.parts.tags.is_empty() {
            self.check_whole()?;
        }
        Ok(game)
    }

    /// Checks that every move is legal under `configuration`. Play may go on after a draw that nobody claimed.
    ///
    /// # Errors
    /// A FEN or a move that does not fit the configuration.
    pub fn check_moves(&self, configuration: &Configuration) -> Result<(), ReadError> {
        if configuration.seats() > 2 {
            return self.replay().map(drop);
        }
        let mut position = self.start(configuration)?;
        for san in self.moves() {
            position.make(self.parse(&position, san)?);
        }
        Ok(())
    }

    /// Returns the text of the game's tags, and all that follows them.
    pub fn tags_and_rest(&self) -> [&str; 2] {
        let Some((first, last)) = self.parts.tags.first().zip(self.parts.tags.last()) else {
            return ["", self.text.trim()];
        };
        let end = self.text[last.value.end..]
            .find(']')
            .map_or(self.text.len(), |at| last.value.end + at + 1);
        [&self.text[first.start..end], self.text[end..].trim()]
    }

    fn start(&self, configuration: &Configuration) -> Result<Position, ReadError> {
        match self.tag(FEN).filter(|fen| !fen.is_empty()) {
            Some(fen) => configuration
                .book_position(&fen)
                .map_err(|error| self.tag_error(FEN, Cause::BadFen(error))),
            None => Ok(configuration.start()),
        }
    }

    /// `san` must come from [`Self::moves`], since its address locates the error.
    fn error_in(&self, san: &str, cause: Cause) -> ReadError {
        self.error_at(san.as_ptr().addr() - self.text.as_ptr().addr(), cause)
    }

    /// Returns whether the record has neither tags nor moves.
    pub(super) fn is_empty(&self) -> bool {
        self.parts.tags.is_empty() && self.moves().next().is_none()
    }

    #[inline]
    fn find(&self, name: &str) -> Option<&Tag> {
        let (text, name) = (self.text.as_bytes(), name.as_bytes());
        // Many names are equally long, and comparing one letter is quicker than comparing all.
        let is_named = |tag: &&Tag| {
            tag.name.len() == name.len()
                && text.get(tag.name.start) == name.first()
                && text[tag.name.clone()] == *name
        };
        self.parts.tags.iter().find(is_named)
    }

    fn value(&self, tag: &Tag) -> Cow<'_, str> {
        let written = self.text[tag.value.clone()].trim();
        if !written.bytes().any(|byte| byte == b'\\') {
            return written.into();
        }
        let (mut letters, mut plain) = (written.chars().peekable(), String::new());
        while let Some(letter) = letters.next() {
            let escaped = letters.next_if(|next| letter == '\\' && matches!(next, '"' | '\\'));
            plain.push(escaped.unwrap_or(letter));
        }
        plain.into()
    }

    fn line_at(&self, at: usize) -> usize {
        self.first_line + tokens::line_ends(&self.text.as_bytes()[..at])
    }

    fn error_at(&self, at: usize, cause: Cause) -> ReadError {
        ReadError::new(self.line_at(at), cause)
    }

    /// Returns an error on the line of the tag `name`, or on the game's first line without it.
    fn tag_error(&self, name: &str, cause: Cause) -> ReadError {
        let line = self.find(name).map_or_else(|| self.line(), |tag| self.line_at(tag.start));
        ReadError::new(line, cause)
    }

    fn forfeits(&self) -> Result<Vec<Forfeit>, ReadError> {
        let Some(value) = self.tag(FORFEITS) else { return Ok(Vec::new()) };
        let forfeits: Option<_> = value.split(',').map(read_forfeit).collect();
        forfeits.ok_or_else(|| self.tag_error(FORFEITS, Cause::BadForfeits))
    }

    /// Reads one of [`Self::moves`].
    fn parse<'a>(&'a self, position: &Position, mut san: &'a str) -> Result<Move, ReadError> {
        if position.configuration().has_promoted_kinds() {
            // Moves are split at each `+`, which in shogi is a part of the move.
            let start = san.as_ptr().addr() - self.text.as_ptr().addr();
            let (before, after) = (&self.text[..start], &self.text[start + san.len()..]);
            let end = start + san.len() + usize::from(after.starts_with('+'));
            san = &self.text[start - usize::from(before.ends_with('+'))..end];
        }
        position
            .parse_san(san)
            .map_err(|cause| self.error_in(san, Cause::BadSan { san: san.into(), cause }))
    }

    /// Plays one of [`Self::moves`].
    fn play(&self, game: &mut Game, san: &str) -> Result<(), ReadError> {
        let error = |cause| self.error_in(san, cause);
        if let Some(&Outcome { termination, .. }) = game.outcome() {
            return Err(error(Cause::MoveAfterEnd { san: san.into(), termination }));
        }
        let mv = self.parse(game.position(), san)?;
        GameEvent::<_, Forfeit>::Move(mv).apply(game).map_err(|cause| error(Cause::Replay(cause)))
    }
}

fn read_seat(number: &str) -> Option<Seat> {
    Seat::new(number.parse().ok()?)
}

fn read_forfeit(text: &str) -> Option<Forfeit> {
    let [seat, ply, reason] = text.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let reason = Termination::from_name(reason)?;
    Some(Forfeit { seat: read_seat(seat)?, ply: ply.parse().ok()?, reason })
}
