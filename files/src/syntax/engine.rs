//! An engine as it is written in a tournament file.

use std::num::NonZeroU32;

use rookery_tournament::EngineSettings;
use schemars::{JsonSchema, schema_for};
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Command, OptionsTable, Scalar};
use crate::{BuildSettings, choices};

/// An entry, with one of `command`, `builds`, `git`, `builtin` and `registered`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an [[engines]] table")]
pub struct EngineTable {
    /// The engine's name, unique in the tournament. The default is the program's name.
    pub name: Option<String>,
    #[schemars(with = "Option<Command>")]
    pub command: Option<Spanned<Command>>,
    /// Programs for different machines, the best first.
    #[serde(default)]
    pub builds: Vec<BuildTable>,
    /// The address or the folder of a Git repository, from which each worker builds the engine.
    #[schemars(with = "Option<String>")]
    pub git: Option<Spanned<String>>,
    /// With `git`: a branch, a tag or a commit. The default is HEAD.
    pub rev: Option<String>,
    /// With `git`: how to build it. The default is as `rookery test` would.
    pub build: Option<BuildSettings>,
    /// With `git`: the nodes that its bench must search. The default is the commit message's `Bench:`.
    pub bench: Option<u64>,
    /// "random", "greedy", "alphabeta" or "mcts".
    #[schemars(with = "Option<String>")]
    pub builtin: Option<Spanned<String>>,
    /// A bot that was submitted to the arbiter, as "mine@3" or "mine".
    #[schemars(with = "Option<String>")]
    pub registered: Option<Spanned<String>>,
    /// The files that the engine needs besides its program.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub files: Vec<Spanned<String>>,
    /// The folder that the engine starts in.
    #[schemars(with = "Option<String>")]
    pub dir: Option<Spanned<String>>,
    #[schemars(with = "Option<choices::ProtocolWord>")]
    pub protocol: Option<Spanned<String>>,
    #[serde(default)]
    pub options: OptionsTable,
    /// The engine's own time control, for odds games.
    #[schemars(with = "Option<Scalar>")]
    pub time_control: Option<Spanned<Scalar>>,
    /// The configurations that the engine plays. The default is all.
    pub configurations: Option<Vec<String>>,
    /// Sets the engine's option `Threads`.
    pub threads: Option<NonZeroU32>,
    /// The memory that one process of the engine needs, in MiB.
    pub memory_mb: Option<NonZeroU32>,
    #[schemars(with = "Option<f64>")]
    pub time_margin: Option<Spanned<f64>>,
    // The keys that are written just as they are stored. `nest_settings` moves them here.
    #[serde(default)]
    #[schemars(flatten)]
    pub settings: EngineSettings,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table, as in `{ platform = \"x86_64-linux\", command = \"./bot\" }`"
)]
pub struct BuildTable {
    /// Such as "x86_64-linux".
    #[schemars(with = "Option<String>")]
    pub platform: Option<Spanned<String>>,
    /// The processor features that the build needs, such as "avx2".
    #[schemars(with = "Option<CpuFeatures>")]
    pub cpu: Option<Spanned<CpuFeatures>>,
    #[schemars(with = "Command")]
    pub command: Spanned<Command>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a processor feature such as \"avx2\", or a list of them")]
pub enum CpuFeatures {
    One(String),
    Several(Vec<String>),
}

impl CpuFeatures {
    pub fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}

/// Moves those keys of each engine that [`EngineSettings`] reads itself into a table `settings`.
/// Serde's `flatten` would do the same, but lose their lines.
pub(super) fn nest_settings(file: &mut DeTable) {
    let schema = schema_for!(EngineSettings).to_value();
    let Some(DeValue::Array(engines)) = file.get_mut("engines").map(Spanned::get_mut) else {
        return;
    };
    for engine in engines.iter_mut() {
        let span = engine.span();
        let DeValue::Table(table) = engine.get_mut() else { continue };
        let keys = std::mem::take(table).into_iter();
        let (settings, others) =
            keys.partition(|(key, _)| schema["properties"].get(&**key.get_ref()).is_some());
        *table = others;
        let key = Spanned::new(span.clone(), "settings".into());
        table.insert(key, Spanned::new(span, DeValue::Table(settings)));
    }
}
