//! What to say to an engine, and what its lines mean. Nothing here does I/O or reads the time.

mod mismatch;
mod option_error;
mod options;
mod uci;
pub(crate) mod xboard;

use std::{path::Path, time::Duration};

use rookery_rules::{Configuration, Game, Move, Outcome, Seat, Termination};
use rookery_tournament::{Clock, Details, Engine, EngineId, Protocol, Score, TimeControl};

pub use self::{
    mismatch::{Mismatch, MismatchCause},
    option_error::{OptionError, OptionProblem},
};
pub(crate) use self::{options::ThreadsProblem, uci::Uci};

const ORTHODOX_START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/// Begins a conversation in the protocol that an engine speaks.
pub(crate) fn driver_for(engine: &Engine) -> Box<dyn ProtocolDriver> {
    match engine.settings.protocol {
        Protocol::Uci => Box::new(Uci::new(engine)),
        Protocol::Xboard => Box::new(xboard::Xboard::new(engine)),
    }
}

/// One conversation with one engine. Each method that returns bytes gives whole lines to send in
/// one write. Unless the method says otherwise, the engine owes one [`Response`] for them.
pub(crate) trait ProtocolDriver {
    /// The next step of the handshake, or nothing once that is over.
    fn greet(&mut self) -> &[u8];

    /// Sets the user's options, and says what is wrong with any that it leaves out.
    fn set_options(
        &mut self,
        options: &[(String, String)],
        complaints: &mut Vec<OptionError>,
    ) -> &[u8];

    /// What [`Self::set_options`] found wrong with the engine's `threads`.
    fn threads_problem(&self) -> Option<ThreadsProblem>;

    /// Says why the engine cannot play a configuration, if what it has declared shows that.
    fn mismatch(&self, configuration: &Configuration) -> Option<MismatchCause>;

    /// A user's option that the configuration would set to something else, as `NAME=VALUE`.
    fn overridden_option(&self, _: &Configuration) -> Option<String> {
        None
    }

    /// What the engine has said of itself.
    fn id(&self) -> EngineId;

    /// Whether the engine has declared, since it was last asked, something that changes how its
    /// options and its game must be sent.
    fn take_late_declaration(&mut self) -> bool {
        false
    }

    /// Asks whether it is ready. Gives nothing if it cannot be asked now.
    fn ping(&mut self) -> &[u8] {
        &[]
    }

    /// Says why the engine cannot play at a time control.
    fn time_mismatch(&self, _: &TimeControl) -> Option<MismatchCause> {
        None
    }

    /// The text of a file that the engine must read before its next game, to learn these rules.
    fn rules_to_load(&self, _: &Configuration) -> Option<String> {
        None
    }

    /// Readies the engine for a game with no mismatch, whose opening has been played.
    fn new_game(&mut self, turn: &Turn, rules_file: Option<&Path>) -> &[u8];

    /// Asks for a move.
    fn request(&mut self, turn: &Turn) -> &[u8];

    /// Sets an engine that has just moved thinking, if it must be told to. It owes no answer.
    fn ponder(&mut self, _: &Turn) -> &[u8] {
        &[]
    }

    /// Ends its pondering, unless that is on the move `played`. Gives nothing if there is no need.
    fn interrupt(&mut self, _played: Option<Move>) -> &[u8] {
        &[]
    }

    /// Tells of the end of a game, or with no outcome that it is broken off. It owes no answer.
    fn game_over(&mut self, _: Option<&Outcome>) -> &[u8] {
        &[]
    }

    /// Takes in a line, which may be the answer to what was last sent.
    fn handle_line(&mut self, line: &[u8]) -> Option<Response>;

    /// What must be said at once to the line just heard. It changes nothing that is owed.
    fn take_reply(&mut self) -> Vec<u8> {
        Vec::new()
    }

    /// Where the engine need not answer what was last sent: how long after it has read that its
    /// silence counts as [`Response::Ready`].
    fn grace(&self) -> Option<Duration> {
        None
    }

    /// Whether the process can play another game.
    fn is_reusable(&self) -> bool {
        true
    }
}

/// All that a player may know of its game.
pub(crate) struct Turn<'a> {
    pub game: &'a Game,
    pub seat: Seat,
    /// By seat.
    pub clocks: &'a [Clock<'a>],
    /// The player's own.
    pub control: &'a TimeControl,
    /// Whether [`SearchInfo::details`] are wanted.
    pub detailed: bool,
}

impl Turn<'_> {
    fn clock(&self) -> &Clock<'_> {
        &self.clocks[self.seat.index()]
    }

    fn blank_search_info(&self) -> SearchInfo {
        SearchInfo { details: self.detailed.then(Box::default), ..SearchInfo::default() }
    }
}

/// An engine's answer.
#[derive(Debug, PartialEq)]
pub(crate) enum Response {
    /// It has done as it was told.
    Ready,
    /// It has ended its search, with a move or with something that is none.
    Choice(Option<Move>, SearchInfo),
    /// It will not play on, and this is what it did. It may say so out of turn.
    Forfeit(Termination, String),
}

/// The last that an engine said of its search.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SearchInfo {
    /// Exact: a bound is never kept.
    pub score: Option<Score>,
    /// The depth that gave the score, or with no score the last.
    pub depth: Option<u32>,
    /// The last depth, which a score on a later line belongs to.
    begun_depth: Option<u32>,
    /// Never from a line with a bound.
    pub details: Option<Box<Details>>,
}

fn parse<T: std::str::FromStr>(word: Option<&[u8]>) -> Option<T> {
    str::from_utf8(word?).ok()?.parse().ok()
}

/// Replaces `text` with these words, in the room that it has already.
fn join_words<'a>(text: &mut String, words: impl Iterator<Item = &'a [u8]>) {
    text.clear();
    for word in words {
        if !text.is_empty() {
            text.push(' ');
        }
        text.extend(String::from_utf8_lossy(word).chars().filter(|c| !c.is_control()));
    }
}
