//! The tournament file as typed. Values keep their spans, so that errors can name their lines.

mod engine;
mod engine_project;
mod forms;

use std::num::{NonZeroU32, NonZeroU64};

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

pub use self::engine::{BuildTable, EngineTable};
pub use self::engine_project::{PresetTable, ProjectFile};
use crate::{LoadError, choices, toml_file::TomlFile};

/// The keys that users put below a `[table]` by mistake.
#[rustfmt::skip]
const TOP_KEYS: [&str; 12] = [
    "format", "configurations", "rounds", "time_control", "seed", "priority", "openings",
    "scale_time", "max_faults", "start_timeout", "tie_breaks", "rated",
];

/// A Rookery tournament.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TournamentFile {
    /// The name by which `rookery run` resumes the tournament. The default is the file's name.
    pub name: Option<String>,
    /// Who meets whom.
    #[schemars(with = "Option<choices::FormatWord>")]
    pub format: Option<Spanned<String>>,
    /// Built-in names, paths of board files, or tables with a `board`.
    #[serde(default)]
    #[schemars(with = "Vec<BoardEntry>")]
    pub configurations: Vec<Spanned<BoardEntry>>,
    /// How many times each group of engines meets. The default is 1.
    #[schemars(with = "Option<u32>")]
    pub rounds: Option<Spanned<u32>>,
    /// Such as "10+0.1", "40/60", "movetime=0.1", "nodes=5000" or "depth=4".
    #[schemars(with = "Option<Scalar>")]
    pub time_control: Option<Spanned<Scalar>>,
    /// The same seed gives the same openings. A new tournament without one draws its own.
    pub seed: Option<u64>,
    /// On a cluster, tournaments with a higher priority are played first.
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
    /// Places engines by points, and then by these.
    #[schemars(with = "Option<Vec<choices::TieBreakWord>>")]
    pub tie_breaks: Option<Vec<Spanned<String>>>,
    /// Whether the games count in ratings across tournaments. They do by default.
    pub rated: Option<bool>,
    /// The stages that follow this tournament, in order.
    #[serde(default)]
    #[schemars(with = "Vec<StageTable>")]
    pub stages: Vec<Spanned<StageTable>>,
    #[schemars(with = "Option<OpeningsTable>")]
    pub openings: Option<Spanned<OpeningsTable>>,
    #[serde(default)]
    pub adjudication: AdjudicationTable,
    #[schemars(with = "Option<GauntletTable>")]
    pub gauntlet: Option<Spanned<GauntletTable>>,
    #[schemars(with = "Option<SprtTable>")]
    pub sprt: Option<Spanned<SprtTable>>,
    #[schemars(with = "Option<KnockoutTable>")]
    pub knockout: Option<Spanned<KnockoutTable>>,
    #[schemars(with = "Option<AdaptiveTable>")]
    pub adaptive: Option<Spanned<AdaptiveTable>>,
    #[schemars(with = "Option<LadderTable>")]
    pub ladder: Option<Spanned<LadderTable>>,
    #[schemars(with = "Option<ContestTable>")]
    pub contest: Option<Spanned<ContestTable>>,
    #[schemars(with = "Option<TuneTable>")]
    pub tune: Option<Spanned<TuneTable>>,
    #[schemars(with = "Option<DatagenTable>")]
    pub datagen: Option<Spanned<DatagenTable>>,
    #[serde(default)]
    pub fairness: FairnessTable,
    #[serde(default)]
    #[schemars(with = "Vec<EngineTable>")]
    pub engines: Vec<Spanned<EngineTable>>,
}

impl TournamentFile {
    pub fn parse(file: &TomlFile) -> Result<Self, LoadError> {
        file.parse(&TOP_KEYS, engine::nest_settings)
    }
}

/// Makes a ladder a contest, with a deadline and a final.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContestTable {
    /// When entries begin, with a time zone, as in "2027-01-08T09:00:00Z". The default is at once.
    #[schemars(with = "Option<String>")]
    pub opens: Option<Spanned<toml::Value>>,
    /// The deadline, with a time zone, as in "2027-01-15T18:00:00+01:00".
    #[schemars(with = "String")]
    pub closes: Spanned<toml::Value>,
    /// With a code, only those who give it, or who are invited, may enter.
    pub join_code: Option<String>,
    /// How many versions one person or team may upload in any 24 hours. The default is 20.
    pub uploads_per_day: Option<u32>,
    #[serde(default)]
    pub r#final: FinalTable,
}

/// The tournament that follows a contest's deadline.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FinalTable {
    /// The default is a round-robin.
    #[schemars(with = "Option<choices::FormatWord>")]
    pub format: Option<Spanned<String>>,
    /// The default is 1, and in a Swiss enough to find a winner among 128.
    pub rounds: Option<u32>,
}

/// A board's name or path, or a table.
pub struct BoardEntry(pub BoardTable);

/// A board with settings of its own.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BoardTable {
    /// A built-in name, or the path of a board file.
    pub board: String,
    #[schemars(with = "Option<OpeningsTable>")]
    pub openings: Option<Spanned<OpeningsTable>>,
    #[schemars(with = "Option<Scalar>")]
    pub time_control: Option<Spanned<Scalar>>,
    #[schemars(with = "Option<u32>")]
    pub rounds: Option<Spanned<u32>>,
}

/// Where games start: after random moves, or from a book.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table, as in `{ random_plies = 4 }`")]
pub struct OpeningsTable {
    /// The number of random legal moves in each opening.
    pub random_plies: Option<u32>,
    /// With `random_plies`: an opening is drawn again if the later-listed engine scores it past this many centipawns.
    /// A datagen drops any opening whose first score is past it.
    pub max_score: Option<u32>,
    /// In a datagen: `true` for openings from the engine's `genfens`, or the words to add to that command.
    pub genfens: Option<Scalar>,
    /// An opening book.
    #[schemars(with = "Option<String>")]
    pub file: Option<Spanned<String>>,
    #[schemars(with = "Option<choices::BookFormatWord>")]
    pub format: Option<Spanned<String>>,
    #[schemars(with = "Option<choices::OrderWord>")]
    pub order: Option<Spanned<String>>,
    /// The most moves to take from each of the book's openings.
    pub plies: Option<u32>,
    /// The first opening to use, from 1.
    pub start: Option<NonZeroU64>,
    /// "round" gives all pairings of a round the same opening.
    #[schemars(with = "Option<choices::PolicyWord>")]
    pub policy: Option<Spanned<String>>,
}

/// A sequential test of the first engine against the second.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an [sprt] table")]
pub struct SprtTable {
    /// The first engine's Elo advantage under H0.
    pub elo0: f64,
    /// The first engine's Elo advantage under H1.
    pub elo1: f64,
    /// The chance of accepting H1 wrongly.
    pub alpha: Option<f64>,
    /// The chance of accepting H0 wrongly.
    pub beta: Option<f64>,
    #[schemars(with = "Option<choices::ModelWord>")]
    pub model: Option<Spanned<String>>,
    pub max_games: Option<NonZeroU32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [fairness] table")]
pub struct FairnessTable {
    /// The largest skew (the best seat's score minus the worst's) at which a board counts as fair.
    pub tolerance: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [knockout] table")]
pub struct KnockoutTable {
    /// The most extra rounds that a tied match gets.
    pub tiebreak_rounds: Option<u32>,
    /// The time control of those extra rounds.
    #[schemars(with = "Option<Scalar>")]
    pub tiebreak_time_control: Option<Spanned<Scalar>>,
    /// The rounds of the final, if they differ from the other matches'.
    pub final_rounds: Option<u32>,
}

/// A tournament between the best engines of the stage before. The file's top-level keys are the first stage.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [[stages]] table with `top`")]
pub struct StageTable {
    /// The default is "stage 2", and so on.
    pub name: Option<String>,
    /// How many engines go on to this stage.
    pub top: u32,
    /// The default is a round-robin.
    #[schemars(with = "Option<choices::FormatWord>")]
    pub format: Option<Spanned<String>>,
    /// The default is 1.
    pub rounds: Option<u32>,
    /// The default is that of the stage before.
    #[schemars(with = "Option<Scalar>")]
    pub time_control: Option<Spanned<Scalar>>,
    pub knockout: Option<KnockoutTable>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with `target_error` or `max_games`")]
pub struct AdaptiveTable {
    /// The tournament ends once every engine's 95% error is at most this many Elo.
    pub target_error: Option<f64>,
    pub max_games: Option<u64>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [ladder] table")]
pub struct LadderTable {
    /// The 95% error, in Elo, at which an engine stops playing.
    pub target_error: Option<f64>,
    pub max_games: Option<u64>,
    /// The threads of each submitted bot.
    pub threads: Option<NonZeroU32>,
    /// The memory of each submitted bot, in MiB.
    pub memory_mb: Option<NonZeroU32>,
}

/// The parameters to tune, and the budget.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [tune] table")]
pub struct TuneTable {
    /// Names of the engine's spin options, or patterns such as "Lmr*".
    #[serde(default)]
    pub parameters: Vec<String>,
    /// Instead of `parameters`: a file of OpenBench's or Fishtest's lines.
    pub file: Option<String>,
    /// The budget, without the closing check.
    pub games: u64,
}

/// How much training data to make.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [datagen] table")]
pub struct DatagenTable {
    pub positions: u64,
    #[schemars(with = "Option<choices::DataFormatWord>")]
    pub format: Option<Spanned<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a [gauntlet] table")]
pub struct GauntletTable {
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
pub struct AdjudicationTable {
    pub resign: Option<ResignTable>,
    pub draw: Option<DrawTable>,
    /// A draw once each seat has made this many moves.
    pub max_moves: Option<NonZeroU32>,
    /// `true` to adjudicate by Syzygy tables, or the tables' folders, separated by colons.
    #[schemars(with = "Option<Scalar>")]
    pub syzygy: Option<Spanned<Scalar>>,
    /// The most pieces for which tables are probed.
    pub syzygy_pieces: Option<u32>,
    /// Whether a win counts although the fifty-move rule would draw it.
    #[serde(default)]
    pub syzygy_ignore_fifty: bool,
}

/// An engine loses once it has been `score` centipawns down for `moves` moves.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table, as in `{ score = 600, moves = 3 }`")]
pub struct ResignTable {
    pub score: u32,
    pub moves: Option<NonZeroU32>,
    /// Whether the opponent's scores must agree.
    #[serde(default)]
    pub two_sided: bool,
}

/// A draw once all scores have been within `score` for `moves` moves each.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table, as in `{ score = 10, moves = 8, after = 40 }`")]
pub struct DrawTable {
    pub score: u32,
    pub moves: Option<NonZeroU32>,
    /// The first move that counts.
    #[serde(default)]
    pub after: u32,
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
pub struct OptionsTable(pub Vec<(String, String)>);

/// A string, number or boolean, as text.
pub struct Scalar(pub String);
