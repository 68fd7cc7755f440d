//! An engine's `rookery.toml` as typed.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};

use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::{AdjudicationTable, OpeningsTable, OptionsTable, Scalar};
use crate::{BuildSettings, choices};

/// How `rookery test` builds and tests an engine. Every key is optional.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProjectFile {
    /// The branch that changes are compared with. The default is the repository's default branch.
    pub base: Option<String>,
    pub build: Option<BuildSettings>,
    /// The settings of each kind of stage, by name. The other presets add to `default`.
    #[serde(default)]
    pub presets: BTreeMap<String, PresetTable>,
}

/// The settings of one stage of a test.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table such as [presets.stc]")]
pub struct PresetTable {
    /// Such as "8+0.08" or "nodes=25000".
    #[schemars(with = "Option<Scalar>")]
    pub time_control: Option<Spanned<Scalar>>,
    /// The options of both engines.
    #[serde(default)]
    pub options: OptionsTable,
    #[serde(default)]
    pub sprt: PresetSprtTable,
    /// Built-in names, or paths of board files. The default is chess.
    #[schemars(with = "Option<Vec<String>>")]
    pub configurations: Option<Vec<Spanned<String>>>,
    #[schemars(with = "Option<OpeningsTable>")]
    pub openings: Option<Spanned<OpeningsTable>>,
    /// An empty table plays every game to its end.
    pub adjudication: Option<AdjudicationTable>,
    /// The speed of the base's bench at which the clocks are as written. Each worker scales them by its own.
    pub nps: Option<NonZeroU64>,
    /// Seconds by which a move may overrun.
    #[schemars(with = "Option<f64>")]
    pub time_margin: Option<Spanned<f64>>,
}

/// The stage's sequential test.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table, as in `{ elo0 = 0, elo1 = 5 }`")]
pub struct PresetSprtTable {
    /// The change's Elo gain under H0.
    pub elo0: Option<f64>,
    /// The change's Elo gain under H1.
    pub elo1: Option<f64>,
    /// The chance of accepting H1 wrongly.
    pub alpha: Option<f64>,
    /// The chance of accepting H0 wrongly.
    pub beta: Option<f64>,
    #[schemars(with = "Option<choices::ModelWord>")]
    pub model: Option<Spanned<String>>,
    pub max_games: Option<NonZeroU32>,
}
