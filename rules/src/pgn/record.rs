//! One game as it stands in a PGN file, and replaying it.

use std::borrow::Cow;

use super::{
    ADJUDICATION, BOARD, FEN, FORFEITS, GameResult, ReadError, VARIANT,
    read::line_ends,
    scan::{Parts, Tag},
    words,
};
use crate::{Configuration, Forfeit, Game, ReplayError, Seat, Termination, Variant};

/// The tags and main line of one game. Its moves are checked only when it is replayed.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The game, with whatever stood between it and the last.
    text: String,
    pub(super) parts: Parts,
    /// Where `text` starts in the source.
    first_line: usize,
    offset: u64,
}

/// What the value of a `Variant` tag means, in lower case and without spaces or hyphens.
pub fn variant_name(value: &str) -> String {
    let name = squashed(value);
    match name.as_str() {
        "" | "?" | "normal" | "standard" | "classical" | "orthodox" | "fromposition"
        | "illegal" => "chess".into(),
        "fischerandom" | "fischerrandom" | "fischerrandomchess" | "frc" | "960" | "wild/fr"
        | "freestyle" => "chess960".into(),
        _ => name,
    }
}

fn squashed(name: &str) -> String {
    name.to_lowercase().replace([' ', '-'], "")
}

impl Record {
    /// `parts` must have been found in `text`.
    pub(super) fn fill(&mut self, text: &str, first_line: usize, offset: u64) {
        text.clone_into(&mut self.text);
        (self.first_line, self.offset) = (first_line, offset);
    }

    /// The line on which the game starts, from 1.
    pub fn line(&self) -> usize {
        let first_move = || self.parts.movetext.first().map_or(0, |span| span.start);
        self.line_at(self.parts.tags.first().map_or_else(first_move, |tag| tag.start))
    }

    /// An offset in the source from which a [`Reader`](super::Reader) reads this game first.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The value of a tag, without the space around it.
    pub fn tag(&self, name: &str) -> Option<Cow<'_, str>> {
        self.find(name).map(|tag| self.value(tag))
    }

    /// The moves of the main line, as they are written.
    pub fn moves(&self) -> impl Iterator<Item = &str> {
        self.movetext().flat_map(words::moves)
    }

    /// The main line with its numbers and marks, in the spans that comments and line ends leave.
    pub fn movetext(&self) -> impl Iterator<Item = &str> {
        self.parts.movetext.iter().map(|span| &self.text[span.clone()])
    }

    /// How many spans of [`Self::movetext`] come before the last `{book}` comment.
    pub fn book_spans(&self) -> usize {
        self.parts.book_spans
    }

    /// What the `Result` tag says, or if it says nothing, the result after the moves.
    ///
    /// # Errors
    /// A tag that holds no known result.
    pub fn result(&self) -> Result<GameResult, ReadError> {
        let after_the_moves = self.parts.result.unwrap_or(GameResult::Unfinished);
        let Some(tag) = self.find("Result") else { return Ok(after_the_moves) };
        let value = self.value(tag);
        match GameResult::of_tag(&value) {
            Some(GameResult::Unfinished) => Ok(after_the_moves),
            Some(result) => Ok(result),
            None => Err(self.error_at(
                tag.start,
                format!("the result `{value:.20}` is not 1-0, 0-1, 1/2-1/2 or *"),
            )),
        }
    }

    /// Fails if a comment or a variation is never closed, so that the game is cut short.
    ///
    /// # Errors
    /// Which of the two it is, and its line.
    pub fn check_whole(&self) -> Result<(), ReadError> {
        match self.parts.unclosed {
            None => Ok(()),
            Some(at) if self.text[at..].starts_with('{') => {
                Err(self.error_at(at, "a comment is never closed; add a `}`"))
            }
            Some(at) => Err(self.error_at(at, "a variation is never closed; add a `)`")),
        }
    }

    /// The configuration that the tags describe: chess if they describe none.
    ///
    /// # Errors
    /// An unknown variant, or OtherChess without a valid board.
    pub fn configuration(&self) -> Result<Configuration, ReadError> {
        if let Some(tag) = self.find(BOARD) {
            return Configuration::from_json(&self.value(tag))
                .map_err(|error| self.bad_tag(tag, error));
        }
        let given = self.tag(VARIANT).unwrap_or_default();
        let meant = variant_name(&given);
        let name = Configuration::builtin_names().find(|name| squashed(name) == meant);
        name.and_then(Configuration::builtin).ok_or_else(|| {
            let known = Variant::CHESS_FAMILY.map(Variant::name).join(", ");
            let line = self.line_of(VARIANT);
            ReadError::new(
                line,
                format!("the variant {given:?} needs an {BOARD} tag, as it is none of {known}"),
            )
        })
    }

    /// The whole game under its own configuration, with its forfeits and any adjudication.
    ///
    /// # Errors
    /// The first tag or move that cannot be. That includes a move after a draw that the players
    /// did not claim, since here none needs a claim.
    pub fn replay(&self) -> Result<Game, ReadError> {
        self.check_whole()?;
        let forfeits = self.forfeits()?;
        let mut pending = &forfeits[..];
        let refused = |error: ReplayError| ReadError::new(self.line_of(FORFEITS), error);
        let mut game = self.opening(&self.configuration()?, 0)?;
        for san in self.moves() {
            game.apply_due(&mut pending).map_err(refused)?;
            self.play(&mut game, san)?;
        }
        game.apply_due(&mut pending).map_err(refused)?;
        if let Some(&forfeit) = pending.first() {
            return Err(refused(ReplayError::MisplacedForfeit(forfeit)));
        }
        if let Some(tag) = self.find(ADJUDICATION) {
            let winner = match &*self.value(tag) {
                "draw" => None,
                seat => Some(
                    read_seat(seat).ok_or_else(|| self.bad_tag(tag, "write a seat or `draw`"))?,
                ),
            };
            game.adjudicate(winner).map_err(|reason| self.bad_tag(tag, reason))?;
        }
        Ok(game)
    }

    /// At most `plies` moves, played under a configuration of the caller's choice, from the `FEN`
    /// tag or else that configuration's start. No other tag is looked at. It stops where the game
    /// ends, since players may have gone on past a draw that needed a claim.
    ///
    /// # Errors
    /// A FEN or a move that does not fit the configuration, or a game that is cut short of `plies`.
    pub fn opening(&self, configuration: &Configuration, plies: usize) -> Result<Game, ReadError> {
        let mut game = Game::new(match self.find(FEN).filter(|tag| !self.value(tag).is_empty()) {
            Some(tag) => configuration
                .book_position(&self.value(tag))
                .map_err(|error| self.bad_tag(tag, error))?,
            None => configuration.start(),
        });
        for san in self.moves().take(plies) {
            if game.outcome().is_some() {
                return Ok(game);
            }
            self.play(&mut game, san)?;
        }
        // Without tags, nothing shows where the next game begins, so the fault may hide it too.
        if game.moves().len() < plies || self.parts.tags.is_empty() {
            self.check_whole()?;
        }
        Ok(game)
    }

    /// Whether it is only what lies between games.
    pub(super) fn is_empty(&self) -> bool {
        self.parts.tags.is_empty() && self.moves().next().is_none()
    }

    fn find(&self, name: &str) -> Option<&Tag> {
        let (text, name) = (self.text.as_bytes(), name.as_bytes());
        // Many names are equally long, and comparing one letter is quicker than comparing all.
        let is_named = |tag: &&Tag| {
            text.get(tag.name.start) == name.first() && text[tag.name.clone()] == *name
        };
        self.parts.tags.iter().find(is_named)
    }

    fn value(&self, tag: &Tag) -> Cow<'_, str> {
        let written = self.text[tag.value.clone()].trim();
        if !written.contains('\\') {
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
        self.first_line + line_ends(&self.text.as_bytes()[..at])
    }

    /// The line of a tag, or of the game if it lacks the tag.
    fn line_of(&self, name: &str) -> usize {
        self.find(name).map_or_else(|| self.line(), |tag| self.line_at(tag.start))
    }

    fn error_at(&self, at: usize, message: impl ToString) -> ReadError {
        ReadError::new(self.line_at(at), message)
    }

    fn bad_tag(&self, tag: &Tag, cause: impl std::fmt::Display) -> ReadError {
        self.error_at(tag.start, format!("bad {} tag: {cause}", &self.text[tag.name.clone()]))
    }

    fn forfeits(&self) -> Result<Vec<Forfeit>, ReadError> {
        let Some(tag) = self.find(FORFEITS) else { return Ok(Vec::new()) };
        let forfeits: Option<_> = self.value(tag).split(',').map(read_forfeit).collect();
        forfeits.ok_or_else(|| {
            self.bad_tag(tag, "write each as seat, ply and reason, such as `2 40 time`")
        })
    }

    /// `san` must be one of [`Self::moves`], so that its address tells its line.
    fn play(&self, game: &mut Game, san: &str) -> Result<(), ReadError> {
        let at = san.as_ptr().addr() - self.text.as_ptr().addr();
        let refused =
            |cause: String| self.error_at(at, format!("{:.40} {cause}", format!("{san:?}")));
        if let Some(outcome) = game.outcome() {
            return Err(refused(format!(
                "comes after the game has ended by {}",
                outcome.termination
            )));
        }
        let mv = game.position().parse_san(san).map_err(|error| refused(format!("is {error}")))?;
        game.play(mv).map(drop).map_err(|reason| refused(format!("is refused: {reason}")))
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
