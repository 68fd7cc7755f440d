//! What happened in a finished game, as a worker reports it.

use std::time::Duration;

use rookery_rules::{Forfeit, Move, Outcome, Seat, Termination};

use crate::{BuildReport, OutputWarning, TimeScale, TournamentId};

/// A game that gets this long, its opening included, is drawn by adjudication.
pub const MAX_PLIES: usize = 20_000;

/// A worker's report of one game. The arbiter accepts a report only after replaying it.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub tournament: TournamentId,
    /// The game's number in the tournament, from 0.
    pub index: u64,
    pub transcript: Transcript,
    /// The worker's own time between one engine's answer and the next request, summed.
    pub overhead: Duration,
    /// The result of [`Conditions::check_engine`](crate::Conditions::check_engine), if requested.
    pub check: Option<Box<crate::CheckReport>>,
    /// One for each of the job's engines that has a bench check.
    pub builds: Vec<BuildReport>,
    /// The start position, if the engine chose it with `genfens`.
    pub fen: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Transcript {
    /// Every move from the start position, including the opening.
    pub moves: Vec<Move>,
    /// The search behind each move after the opening.
    pub thoughts: Vec<MoveInfo>,
    pub faults: Vec<Fault>,
    /// The adjudication that ended the game, if any.
    pub ruling: Option<Ruling>,
    pub outcome: Outcome,
    /// The factor by which the worker scaled the clocks, if it did.
    pub time_scale: Option<TimeScale>,
    pub labels: PgnNames,
    /// By seat, the end of what the engine wrote to standard error in this game. Empty unless the job
    /// [keeps it](crate::Conditions::keep_stderr) and some engine wrote any.
    pub stderr: Vec<String>,
    /// In a tune, the [step](crate::TuneValues::step) that the game was played under.
    pub tune_step: Option<u32>,
}

/// The names that a game's engines and opening give themselves, for PGN tags.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PgnNames {
    /// The engines' ids, by seat. Empty for a game that was stored without them.
    pub engine_ids: Vec<EngineId>,
    /// The [tags](crate::Opening::tags) of the opening. The arbiter sets these.
    pub opening_tags: Vec<(String, String)>,
}

/// What an engine says about itself in its handshake. A missing value is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EngineId {
    /// UCI's `id name`, or XBoard's `myname`.
    pub name: String,
    /// UCI's `id author`.
    pub author: String,
}

impl EngineId {
    /// The length to which a worker truncates a name or an author.
    pub const MAX_BYTES: usize = 200;
}

impl Transcript {
    /// The most of one engine's standard error that is kept.
    pub const MAX_STDERR_BYTES: usize = 4 << 10;

    /// Returns whether a seat forfeited other than by resigning.
    pub fn has_fault(&self) -> bool {
        self.faults.iter().any(|fault| fault.forfeit.reason != Termination::Resignation)
    }

    pub fn opening_plies(&self) -> usize {
        self.moves.len().saturating_sub(self.thoughts.len())
    }

    /// Returns the search behind a move, or `None` for a move of the opening.
    pub fn thought(&self, ply: usize) -> Option<&MoveInfo> {
        self.thoughts.get(ply.checked_sub(self.opening_plies())?)
    }
}

/// One search: the time that an engine took for a move, and what it reported.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MoveInfo {
    /// The time used, rounded down so that replaying the clock never finds a false loss on time.
    pub time_ms: u32,
    /// The last score that the engine reported.
    pub score: Option<Score>,
    /// The last depth that the engine reported.
    pub depth: Option<u32>,
    /// Further values, where the tournament's [`Recording`](crate::Recording) asks for it.
    pub details: Option<Box<SearchDetails>>,
}

/// The last value that an engine reported for each `info` field of a search.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SearchDetails {
    pub seldepth: Option<u64>,
    pub nodes: Option<u64>,
    pub nps: Option<u64>,
    /// How full the hash table is, in thousandths.
    pub hashfull: Option<u64>,
    pub tbhits: Option<u64>,
    /// The search time that the engine reported.
    pub time_ms: Option<u64>,
    /// The principal variation, as the engine wrote it.
    pub pv: String,
    /// The lines that matched the recording's patterns.
    pub lines: Vec<String>,
    /// What [`Conditions::check_output`](crate::Conditions::check_output) found.
    pub warnings: Vec<OutputWarning>,
    /// Whether the move came from the engine's [own book](crate::EngineSettings::book), with no search.
    pub is_book_move: bool,
}

impl SearchDetails {
    /// Returns the size that counts towards [`Self::MAX_TEXT_BYTES_PER_GAME`].
    pub fn text_bytes(&self) -> usize {
        let warnings =
            self.warnings.iter().map(|it| it.line.len() + it.bad_move.len() + size_of_val(it));
        self.pv.len() + self.lines.iter().map(String::len).chain(warnings).sum::<usize>()
    }

    /// The most bytes of text in the details of one game. Later moves keep only their numbers.
    pub const MAX_TEXT_BYTES_PER_GAME: usize = 1 << 20;
}

/// An engine's evaluation, from its own side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Score {
    Centipawns(i32),
    /// Mate in this many moves. Zero or less means that the engine is being mated.
    Mate(i32),
}

/// A forfeit, with what the engine's author needs to fix it.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub forfeit: Forfeit,
    /// How long the seat had been thinking, rounded up.
    pub time_ms: u32,
    /// One line that says what happened, quoting the engine where that helps.
    pub detail: String,
    /// The last lines exchanged: `> ` marks those sent to the engine, `< ` those from it.
    pub exchange: Vec<String>,
    /// The tail of the engine's standard error.
    pub stderr: String,
    /// Every line that the process was sent, marked `> `, and each answer that was waited for, marked `< `.
    /// Empty for a loss on time, for a resignation, and if it would be longer than [`Self::MAX_DIALOGUE_BYTES`].
    pub dialogue: String,
}

impl Fault {
    pub const MAX_DIALOGUE_BYTES: usize = 512 << 10;
    /// The most bytes of text that one fault may hold, besides its dialogue.
    pub const MAX_TEXT_BYTES: usize = 32 * 1024;

    /// Returns a fault with none of the engine's output.
    pub fn new(forfeit: Forfeit, time_ms: u32, detail: String) -> Self {
        Self {
            forfeit,
            time_ms,
            detail,
            exchange: Vec::new(),
            stderr: String::new(),
            dialogue: String::new(),
        }
    }
}

/// An adjudication: a decision to end a game early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ruling {
    pub rule: Rule,
    /// A seat of the winning team, or `None` for a draw.
    pub winner: Option<Seat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The game reached [`MAX_PLIES`].
    PlyLimit,
    MaxMoves,
    Resign,
    Draw,
    Syzygy,
    /// A datagen's opening is lopsided. Such a game is dropped, and never stored.
    Lopsided,
}

impl Rule {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::PlyLimit => "ply-limit",
            Self::MaxMoves => "max-moves",
            Self::Resign => "resign",
            Self::Draw => "draw",
            Self::Syzygy => "syzygy",
            Self::Lopsided => "lopsided",
        }
    }
}
