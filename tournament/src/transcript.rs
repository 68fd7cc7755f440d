//! What happened in a finished game, as a worker reports it.

use std::time::Duration;

use rookery_rules::{Forfeit, Move, Outcome, Seat};

use crate::{OutputWarning, TimeScale, TournamentId};

/// A game that gets this long, its opening included, is drawn by adjudication.
pub const MAX_PLIES: usize = 20_000;

/// A worker's account of one game. The arbiter believes it only after a replay.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// The tournament that the game belongs to.
    pub tournament: TournamentId,
    /// The game's number in it.
    pub index: u64,
    /// What happened.
    pub transcript: Transcript,
    /// The worker's own time between one engine's answer and the next request, summed.
    pub overhead: Duration,
    /// What [`Conditions::check_engine`](crate::Conditions::check_engine) asks for.
    pub check: Option<Box<crate::CheckReport>>,
}

/// All that happened in a game.
#[derive(Clone, Debug, PartialEq)]
pub struct Transcript {
    /// Every move from the start position, the opening's too.
    pub moves: Vec<Move>,
    /// One for each move after the opening.
    pub thoughts: Vec<Thought>,
    /// The forfeits, in order.
    pub faults: Vec<Fault>,
    /// Why the game was stopped, if it was.
    pub ruling: Option<Ruling>,
    /// How it ended.
    pub outcome: Outcome,
    /// What its worker scaled the clocks by, if it did.
    pub time_scale: Option<TimeScale>,
    /// The names that its PGN gives.
    pub labels: Labels,
}

/// What a game's engines and its opening are called by their own authors.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    /// By seat. Empty for a game that was stored without them.
    pub engine_ids: Vec<EngineId>,
    /// The [tags](crate::Opening::tags) of its opening. The arbiter sets these.
    pub opening_tags: Vec<(String, String)>,
}

/// What an engine says of itself in its handshake. What it does not say is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EngineId {
    /// UCI's `id name`, or XBoard's `myname`.
    pub name: String,
    /// UCI's `id author`.
    pub author: String,
}

impl EngineId {
    /// A worker cuts a longer name or author.
    pub const MAX_BYTES: usize = 200;
}

impl Transcript {
    /// How many of the moves are the opening's.
    pub fn opening_plies(&self) -> usize {
        self.moves.len().saturating_sub(self.thoughts.len())
    }

    /// The thought behind a move; the opening's have none.
    pub fn thought(&self, ply: usize) -> Option<&Thought> {
        self.thoughts.get(ply.checked_sub(self.opening_plies())?)
    }
}

/// What an engine spent on a move, and said of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thought {
    /// Rounded down, so that a replay of the clock never finds less time than there was.
    pub time_ms: u32,
    /// The last score that it gave.
    pub score: Option<Score>,
    /// The last depth that it gave.
    pub depth: Option<u32>,
    /// More, where the tournament's [`Recording`](crate::Recording) asks for it.
    pub details: Option<Box<Details>>,
}

/// The last that an engine said of each part of a search.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Details {
    /// The greatest depth of any line.
    pub seldepth: Option<u64>,
    /// The nodes searched.
    pub nodes: Option<u64>,
    /// Nodes per second.
    pub nps: Option<u64>,
    /// How full its hash table is, in thousandths.
    pub hashfull: Option<u64>,
    /// Positions found in endgame tables.
    pub tbhits: Option<u64>,
    /// The time that it says it took.
    pub time_ms: Option<u64>,
    /// The principal variation, as it wrote it.
    pub pv: String,
    /// The lines that matched the recording's patterns.
    pub lines: Vec<String>,
    /// What [`Conditions::check_output`](crate::Conditions::check_output) found.
    pub warnings: Vec<OutputWarning>,
    /// Whether the move came from the engine's [own book](crate::EngineSettings::book), with no search.
    pub is_book_move: bool,
}

impl Details {
    /// The bytes of its text.
    pub fn text_bytes(&self) -> usize {
        let warnings =
            self.warnings.iter().map(|it| it.line.len() + it.bad_move.len() + size_of_val(it));
        self.pv.len() + self.lines.iter().map(String::len).chain(warnings).sum::<usize>()
    }

    /// The most bytes of text in the details of one game. Later moves keep only their numbers.
    pub const MAX_TEXT_BYTES_PER_GAME: usize = 1 << 20;
}

/// An engine's opinion of its own position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Score {
    /// In hundredths of a pawn.
    Centipawns(i32),
    /// Mate in this many moves; being mated, if not above zero.
    Mate(i32),
}

/// A forfeit, with what the engine's author needs to fix it.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// Who, when and why.
    pub forfeit: Forfeit,
    /// How long the seat had been thinking, rounded up.
    pub time_ms: u32,
    /// One line that says what happened, quoting the engine where that helps.
    pub detail: String,
    /// The last lines exchanged: `> ` marks those sent to the engine, `< ` those from it.
    pub exchange: Vec<String>,
    /// The tail of the engine's standard error.
    pub stderr: String,
}

impl Fault {
    /// The most bytes of text that one fault may hold in all.
    pub const MAX_TEXT_BYTES: usize = 32 * 1024;
}

/// A decision that ends a game off the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ruling {
    /// The rule that applied.
    pub rule: Rule,
    /// A seat of the winning team, or `None` for a draw.
    pub winner: Option<Seat>,
}

/// A rule that may end a game off the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The game reached [`MAX_PLIES`].
    PlyLimit,
    /// [`Adjudication::max_moves`](crate::Adjudication::max_moves).
    MaxMoves,
    /// [`Resign`](crate::Resign).
    Resign,
    /// [`Draw`](crate::Draw).
    Draw,
    /// [`Syzygy`](crate::Syzygy).
    Syzygy,
}

impl Rule {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::PlyLimit => "ply-limit",
            Self::MaxMoves => "max-moves",
            Self::Resign => "resign",
            Self::Draw => "draw",
            Self::Syzygy => "syzygy",
        }
    }
}
