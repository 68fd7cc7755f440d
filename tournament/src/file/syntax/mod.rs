//! The tournament file as typed. Values keep their spans, so that errors can name their lines.

mod forms;
mod parse;

use std::num::{NonZeroU32, NonZeroU64};

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::schema;
pub use parse::parse;

/// A Rookery tournament.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct File {
    /// `rookery run` resumes by it. The default is the file's.
    pub name: Option<String>,
    /// Who meets whom.
    #[schemars(with = "Option<schema::Format>")]
    pub format: Option<Spanned<String>>,
    /// Built-in names, paths of board files, or tables with a `board`.
    #[serde(default)]
    #[schemars(with = "Vec<BoardSettings>")]
    pub configurations: Vec<Spanned<BoardSettings>>,
    /// How often everyone meets. The default is 1.
    #[schemars(with = "Option<u32>")]
    pub rounds: Option<Spanned<u32>>,
    /// Such as "10+0.1", "40/60", "movetime=0.1", "nodes=5000" or "depth=4".
    #[schemars(with = "Option<Scalar>")]
    pub time_control: Option<Spanned<Scalar>>,
    /// The same seed gives the same openings. A new tournament without one draws its own.
    pub seed: Option<u64>,
    /// On a cluster, higher goes first.
    #[serde(default)]
    pub priority: i32,
    /// Seconds by which a move may overrun.
    #[schemars(with = "Option<f64>")]
    pub time_margin: Option<Spanned<f64>>,
    /// Faults in a row that suspend an engine; 0 for never.
    pub max_faults: Option<u32>,
    /// Seconds that an engine has to start or get ready.
    #[schemars(with = "Option<f64>")]
    pub start_timeout: Option<Spanned<f64>>,
    /// Whether each machine scales the clocks by its speed.
    #[serde(default)]
    pub scale_time: bool,
    #[schemars(with = "Option<Openings>")]
    pub openings: Option<Spanned<Openings>>,
    #[serde(default)]
    pub adjudication: Adjudication,
    #[schemars(with = "Option<Gauntlet>")]
    pub gauntlet: Option<Spanned<Gauntlet>>,
    #[schemars(with = "Option<Sprt>")]
    pub sprt: Option<Spanned<Sprt>>,
    #[schemars(with = "Option<Knockout>")]
    pub knockout: Option<Spanned<Knockout>>,
    #[schemars(with = "Option<Limits>")]
    pub adaptive: Option<Spanned<Limits>>,
    #[schemars(with = "Option<Ladder>")]
    pub ladder: Option<Spanned<Ladder>>,
    #[serde(default)]
    pub fairness: Fairness,
    #[serde(default)]
    #[schemars(with = "Vec<Engine>")]
    pub engines: Vec<Spanned<Engine>>,
}

/// A board's name or path, or a table.
pub struct BoardSettings(pub BoardTable);

/// A board with settings of its own.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BoardTable {
    /// A built-in name, or the path of a board file.
    pub board: String,
    #[schemars(with = "Option<Openings>")]
    pub openings: Option<Spanned<Openings>>,
    #[schemars(with = "Option<Scalar>")]
    pub time_control: Option<Spanned<Scalar>>,
    #[schemars(with = "Option<u32>")]
    pub rounds: Option<Spanned<u32>>,
}

/// Where games start: after random moves, or from a book.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table, as in `{ random_plies = 4 }`")]
pub struct Openings {
    /// How many random legal moves.
    pub random_plies: Option<u32>,
    /// An opening book.
    #[schemars(with = "Option<String>")]
    pub file: Option<Spanned<String>>,
    #[schemars(with = "Option<schema::BookFormat>")]
    pub format: Option<Spanned<String>>,
    #[schemars(with = "Option<schema::Order>")]
    pub order: Option<Spanned<String>>,
    /// The most moves to take from each of the book's openings.
    pub plies: Option<u32>,
    /// The first opening to use, from 1.
    pub start: Option<NonZeroU64>,
    /// "round" gives all pairings of a round the same opening.
    #[schemars(with = "Option<schema::Policy>")]
    pub policy: Option<Spanned<String>>,
}

/// A sequential test of the first engine against the second.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an [sprt] table")]
pub struct Sprt {
    /// Its lead under H0.
    pub elo0: f64,
    /// Its lead under H1.
    pub elo1: f64,
    /// The chance of accepting H1 wrongly.
    pub alpha: Option<f64>,
    /// The chance of accepting H0 wrongly.
    pub beta: Option<f64>,
    #[schemars(with = "Option<schema::Model>")]
    pub model: Option<Spanned<String>>,
    pub max_games: Option<NonZeroU32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [fairness] table")]
pub struct Fairness {
    /// The most skew that counts as fair.
    pub tolerance: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [knockout] table")]
pub struct Knockout {
    /// The most rounds that a level match goes on for.
    pub tiebreak_rounds: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with `target_error` or `max_games`")]
pub struct Limits {
    /// The 95% error, in Elo, at which play stops.
    pub target_error: Option<f64>,
    pub max_games: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [ladder] table")]
pub struct Ladder {
    /// The 95% error, in Elo, at which an engine rests.
    pub target_error: Option<f64>,
    pub max_games: Option<u64>,
    /// For each submitted bot.
    pub threads: Option<NonZeroU32>,
    /// For each submitted bot.
    pub memory_mb: Option<NonZeroU32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [gauntlet] table")]
pub struct Gauntlet {
    /// How many of the first engines challenge, or their names.
    pub challengers: Challengers,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected how many of the first engines challenge, or a list of names"
)]
pub enum Challengers {
    First(usize),
    Named(Vec<String>),
}

/// Rules that end a game early.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an [adjudication] table")]
pub struct Adjudication {
    pub resign: Option<Resign>,
    pub draw: Option<Draw>,
    /// A draw once each seat has made this many moves.
    pub max_moves: Option<NonZeroU32>,
    /// `true`, or the folders.
    #[schemars(with = "Option<Scalar>")]
    pub syzygy: Option<Spanned<Scalar>>,
    /// The most pieces for which tables are asked.
    pub syzygy_pieces: Option<u32>,
    /// Whether a win counts although the fifty-move rule would draw it.
    #[serde(default)]
    pub syzygy_ignore_fifty: bool,
}

/// An engine loses once it has been `score` centipawns down for `moves` moves.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table, as in `{ score = 600, moves = 3 }`")]
pub struct Resign {
    pub score: u32,
    pub moves: Option<NonZeroU32>,
    /// Whether the other must agree.
    #[serde(default)]
    pub two_sided: bool,
}

/// A draw once all scores have been within `score` for `moves` moves each.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table, as in `{ score = 10, moves = 8, after = 40 }`")]
pub struct Draw {
    pub score: u32,
    pub moves: Option<NonZeroU32>,
    /// The first move that counts.
    #[serde(default)]
    pub after: u32,
}

/// An entry, with one of `command`, `builds`, `builtin` and `registered`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an [[engines]] table")]
pub struct Engine {
    /// Unique in the tournament. The default is the program's.
    pub name: Option<String>,
    #[schemars(with = "Option<Command>")]
    pub command: Option<Spanned<Command>>,
    /// Programs for different machines, the best first.
    #[serde(default)]
    pub builds: Vec<Build>,
    /// "random", "greedy", "alphabeta" or "mcts".
    #[schemars(with = "Option<String>")]
    pub builtin: Option<Spanned<String>>,
    /// A bot that was submitted to the arbiter, as "mine@3" or "mine".
    #[schemars(with = "Option<String>")]
    pub registered: Option<Spanned<String>>,
    /// What it needs beside its program.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub files: Vec<Spanned<String>>,
    /// The folder that it starts in.
    #[schemars(with = "Option<String>")]
    pub dir: Option<Spanned<String>>,
    #[schemars(with = "Option<schema::Protocol>")]
    pub protocol: Option<Spanned<String>>,
    #[serde(default)]
    pub options: Options,
    /// Whether every `go` lists the legal moves, so that it can play any board.
    #[serde(default)]
    pub legal_moves: bool,
    /// Its own, for odds games.
    #[schemars(with = "Option<Scalar>")]
    pub time_control: Option<Spanned<Scalar>>,
    /// The names of those that it plays. The default is all.
    pub configurations: Option<Vec<String>>,
    /// Whether it plays no more.
    #[serde(default)]
    pub withdrawn: bool,
    /// Whether it may think on its opponent's time.
    #[serde(default)]
    pub ponder: bool,
    /// Sets its option `Threads`.
    pub threads: Option<NonZeroU32>,
    /// The MiB that one process of it needs.
    pub memory_mb: Option<NonZeroU32>,
    /// Whether each game gets a new process.
    #[serde(default)]
    pub restart: bool,
    #[schemars(with = "Option<f64>")]
    pub time_margin: Option<Spanned<f64>>,
    /// Lines to send before any other.
    #[serde(default)]
    pub init: Vec<String>,
    /// Whether its scores are from White's side.
    #[serde(default)]
    pub white_pov: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table, as in `{ platform = \"x86_64-linux\", command = \"./bot\" }`"
)]
pub struct Build {
    /// Such as "x86_64-linux".
    #[schemars(with = "Option<String>")]
    pub platform: Option<Spanned<String>>,
    /// The processor features that it needs, such as "avx2".
    #[schemars(with = "Option<Features>")]
    pub cpu: Option<Spanned<Features>>,
    #[schemars(with = "Command")]
    pub command: Spanned<Command>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a processor feature such as \"avx2\", or a list of them")]
pub enum Features {
    One(String),
    Several(Vec<String>),
}

impl Features {
    pub fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}

/// A list of words, or a string that is split as a shell would split it.
#[derive(JsonSchema)]
#[schemars(untagged)]
pub enum Command {
    Line(String),
    Words(Vec<String>),
}

/// Names and values in the file's order.
#[derive(Default)]
pub struct Options(pub Vec<(String, String)>);

/// A string, number or boolean, as text.
pub struct Scalar(pub String);
