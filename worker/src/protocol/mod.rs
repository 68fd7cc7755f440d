//! What to say to an engine, and what its lines mean. Nothing here does I/O or reads the time.

mod mismatch;
mod option_error;
mod options;
mod uci;
mod usi;
pub(crate) mod xboard;

use std::{path::Path, time::Duration};

use rookery_rules::{Configuration, Game, Move, Outcome, Seat, Termination};
use rookery_tournament::{Clock, Engine, EngineId, Protocol, Score, SearchDetails, TimeControl};

pub use self::mismatch::{Mismatch, MismatchCause};
pub use self::option_error::{OptionError, OptionProblem};
pub(crate) use self::{
    options::{DeclaredOptions, ThreadsProblem},
    uci::Uci,
};

/// The options that a user gave an engine, each as a name and a value.
type OptionValues = [(String, String)];

const STANDARD_START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/// Returns a new driver for the protocol that an engine speaks.
pub(crate) fn driver_for(engine: &Engine) -> Box<dyn ProtocolDriver> {
    match engine.settings.protocol {
        Protocol::Uci => Box::new(Uci::new(engine)),
        Protocol::Usi => Box::new(usi::Usi::new(engine)),
        Protocol::Xboard => Box::new(xboard::Xboard::new(engine)),
    }
}

/// The state of the conversation with one engine. A method that returns bytes returns whole lines
/// to send in one write. Unless it says otherwise, the engine must answer with one [`Response`].
pub(crate) trait ProtocolDriver {
    /// Returns the next lines of the handshake, or nothing once the handshake is over.
    fn greet(&mut self) -> &[u8];

    /// Sets the user's options. Adds an error to `errors` for each option that is left out.
    fn set_options(&mut self, options: &OptionValues, errors: &mut Vec<OptionError>) -> &[u8];

    /// Returns the options that the engine has declared.
    fn options(&mut self) -> &mut DeclaredOptions;

    /// Returns what [`Self::set_options`] found wrong with the engine's `threads`.
    fn threads_problem(&self) -> Option<ThreadsProblem>;

    /// Returns why the engine cannot play a configuration, if its declarations show that.
    fn mismatch(&self, configuration: &Configuration) -> Option<MismatchCause>;

    /// Returns a user's option that the configuration would set to another value, as `NAME=VALUE`.
    fn overridden_option(&self, _: &Configuration) -> Option<String> {
        None
    }

    /// Returns the name and the author that the engine has declared.
    fn id(&self) -> EngineId;

    /// Returns true, once, after a late declaration that changes how options and games must be sent.
    fn take_late_declaration(&mut self) -> bool {
        false
    }

    /// Asks whether the engine is ready. Returns nothing if it cannot be asked now.
    fn ping(&mut self) -> &[u8] {
        &[]
    }

    /// Returns why the engine cannot play at a time control, if it cannot.
    fn time_mismatch(&self, _: &TimeControl) -> Option<MismatchCause> {
        None
    }

    /// Returns the text of a file that the engine must load to learn these rules, if it needs one.
    fn rules_to_load(&self, _: &Configuration) -> Option<String> {
        None
    }

    /// Prepares the engine for a game that it can play. `turn` includes the opening's moves.
    fn new_game(&mut self, turn: &Turn, rules_file: Option<&Path>) -> &[u8];

    /// Asks for a move.
    fn request(&mut self, turn: &Turn) -> &[u8];

    /// Tells an engine that has just moved to ponder, if the protocol needs that. No response is due.
    fn ponder(&mut self, _: &Turn) -> &[u8] {
        &[]
    }

    /// Stops pondering, unless it is on the move `played`. Returns nothing if there is no need.
    fn interrupt(&mut self, _played: Option<Move>) -> &[u8] {
        &[]
    }

    /// Announces the end of a game, or with no outcome that it is aborted. No response is due.
    fn game_over(&mut self, _: Option<&Outcome>) -> &[u8] {
        &[]
    }

    /// Reads one line from the engine. Returns the response to the last request, if the line is that.
    fn handle_line(&mut self, line: &[u8]) -> Option<Response>;

    /// Returns lines to send at once in reply to the last line read. No response is due for them.
    fn take_reply(&mut self) -> Vec<u8> {
        Vec::new()
    }

    /// Returns `Some` if the engine need not answer the last request. Silence for this long after
    /// the engine has read the request then counts as [`Response::Ready`].
    fn grace(&self) -> Option<Duration> {
        None
    }

    /// Returns true if the process can play another game.
    fn is_reusable(&self) -> bool {
        true
    }
}

/// The game and the clocks, from the side of the seat that is asked to move.
pub(crate) struct Turn<'a> {
    pub game: &'a Game,
    pub seat: Seat,
    /// Each seat's clock.
    pub clocks: &'a [Clock<'a>],
    /// The time control of `seat`.
    pub control: &'a TimeControl,
    /// Whether [`SearchInfo::details`] are wanted.
    pub detailed: bool,
}

impl<'a> Turn<'a> {
    /// Returns the turn of the seat to move, with no search details wanted.
    pub fn new(game: &'a Game, clocks: &'a [Clock<'a>], control: &'a TimeControl) -> Self {
        Self { game, seat: game.turn(), clocks, control, detailed: false }
    }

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
    /// The engine has carried out the last commands.
    Ready,
    /// The engine has ended its search. The move is `None` if it cannot be parsed.
    Choice(Option<Move>, SearchInfo),
    /// The engine will not play on, perhaps out of turn. The text says what it did.
    Forfeit(Termination, String),
}

/// The latest score, depth and details that an engine reported in a search.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SearchInfo {
    /// The last exact score. A bound is never kept.
    pub score: Option<Score>,
    /// The depth that gave the score, or with no score the last.
    pub depth: Option<u32>,
    /// The last depth, which a score on a later line belongs to.
    begun_depth: Option<u32>,
    /// Counters and the PV, if they are wanted. Never taken from a line with a bound.
    pub details: Option<Box<SearchDetails>>,
}

/// Replaces `text` with these words, reusing its allocation.
fn join_words<'a>(text: &mut String, words: impl Iterator<Item = &'a [u8]>) {
    text.clear();
    text.reserve(64);
    for word in words {
        if !text.is_empty() {
            text.push(' ');
        }
        if word.iter().all(u8::is_ascii_graphic) {
            text.extend(word.iter().copied().map(char::from));
        } else {
            text.extend(String::from_utf8_lossy(word).chars().filter(|c| !c.is_control()));
        }
    }
}
