//! An engine as it is stored and sent to workers: its files by their hashes, and its settings.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{Build, Bundle, BundledFile, ContentHash, EngineRef, EngineSettings, Target};

/// An entrant of a tournament, free of any one machine's paths.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Engine {
    /// Unique within its tournament.
    pub name: String,
    /// What to run where none of `builds` fits.
    pub program: Program,
    /// Where `program` runs.
    pub target: Target,
    /// What to run instead on some machines. The first that fits wins.
    pub builds: Vec<Build>,
    /// How it is set up to play.
    #[serde(flatten)]
    pub settings: EngineSettings,
    /// The name of the token that it belongs to, if it is registered or an author's. Only an
    /// arbiter sets this or `version`, and neither crosses the network.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The version in the registry that it is, whatever its `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<EngineRef>,
}

/// What an engine runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Program {
    /// A bot inside the `rookery` binary.
    Builtin(Builtin),
    /// A user's own program.
    Bundle(Bundle),
    /// A bot in an arbiter's registry. The arbiter puts its bundle here before it stores anything.
    Registered(EngineRef),
    /// Nothing: a person moves, through the arbiter. No ordinary tournament has one.
    Person,
}

/// A bot inside the `rookery` binary.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Builtin {
    /// As in `rookery bot NAME`.
    pub name: String,
    /// Rises when its play changes.
    pub version: u32,
}

impl Engine {
    /// Returns an engine with the default settings.
    pub fn new(name: String, program: Program) -> Self {
        let (target, builds, settings) = Default::default();
        Self { name, program, target, builds, settings, owner: None, version: None }
    }

    /// Whether it stands for a person.
    pub fn is_person(&self) -> bool {
        matches!(self.program, Program::Person)
    }

    /// Whether it is entered for the configuration of this name.
    pub fn plays(&self, configuration: &str) -> bool {
        self.settings.configurations.is_empty()
            || self.settings.configurations.iter().any(|name| name == configuration)
    }

    /// What makes it the same engine in any tournament: its files' contents or its bot and version,
    /// with its arguments and options.
    pub fn identity(&self) -> ContentHash {
        let mut files: Vec<_> = self.files().iter().map(|file| file.hash.to_string()).collect();
        files.sort();
        let (command, options) = self.by_content();
        let builtin = match &self.program {
            Program::Builtin(builtin) => Some(builtin),
            Program::Bundle(_) | Program::Registered(_) | Program::Person => None,
        };
        let builds: Vec<_> =
            self.builds.iter().map(|build| (&build.target, build.bundle.by_content())).collect();
        let parts = serde_json::json!([
            builtin,
            files,
            command,
            options,
            self.settings.threads,
            self.settings.init,
            builds
        ]);
        ContentHash::of(parts.to_string().as_bytes())
    }

    /// The command and the sorted options with each file named by its hash, so that moving one changes nothing.
    pub(crate) fn by_content(&self) -> (Vec<String>, Vec<(String, String)>) {
        let (command, mut options) = match &self.program {
            Program::Builtin(_) | Program::Registered(_) | Program::Person => {
                (Vec::new(), self.settings.options.clone())
            }
            Program::Bundle(bundle) => {
                let options = self
                    .settings
                    .options
                    .iter()
                    .map(|(name, value)| (name.clone(), bundle.with_hash(value)));
                (bundle.by_content(), options.collect())
            }
        };
        options.sort();
        (command, options)
    }

    /// The files of all its builds, each content once.
    pub fn files(&self) -> Vec<&BundledFile> {
        let mut seen = HashSet::new();
        let files = self.bundles().flat_map(|bundle| &bundle.files);
        files.filter(|file| seen.insert(file.hash)).collect()
    }

    /// Every bundle that it may be run from, in order of choice.
    pub fn bundles(&self) -> impl Iterator<Item = &Bundle> {
        self.builds.iter().map(|build| &build.bundle).chain(match &self.program {
            Program::Builtin(_) | Program::Registered(_) | Program::Person => None,
            Program::Bundle(bundle) => Some(bundle),
        })
    }

    pub(crate) fn targets(&self) -> impl Iterator<Item = &Target> {
        self.builds.iter().map(|build| &build.target).chain([&self.target])
    }
}

#[test]
fn the_json_of_an_engine_never_changes() {
    let plain = Engine::new("a".into(), Program::Builtin(Builtin { name: "b".into(), version: 1 }));
    assert_eq!(
        serde_json::to_string(&plain).unwrap(),
        concat!(
            r#"{"name":"a","program":{"builtin":{"name":"b","version":1}},"#,
            r#""target":{"platform":"","cpu":[]},"builds":[],"protocol":"uci","options":[],"#,
            r#""legal_moves":false,"time_control":null,"configurations":[],"withdrawn":false,"#,
            r#""ponder":false,"threads":null,"memory_mb":null,"restart":false,"time_margin":null,"#,
            r#""init":[],"white_pov":false}"#,
        )
    );
    let full = concat!(
        r#"{"name":"a","program":{"bundle":{"command":["./a"],"files":[{"path":"a","#,
        r#""mentions":["./a"],"hash":"HASH","executable":true}]}},"#,
        r#""target":{"platform":"x86_64-linux","cpu":["avx2"]},"builds":[],"protocol":"xboard","#,
        r#""options":[["Hash","16"]],"legal_moves":true,"time_control":"10+0.1","#,
        r#""configurations":["chess"],"withdrawn":true,"ponder":true,"threads":2,"memory_mb":64,"#,
        r#""restart":true,"time_margin":{"secs":0,"nanos":50000000},"init":["x"],"white_pov":true,"#,
        r#""book":{"hash":"HASH","plies":8},"owner":"ada","version":"a@3"}"#,
    )
    .replace("HASH", &"0f".repeat(32));
    let engine: Engine = serde_json::from_str(&full).unwrap();
    assert_eq!(serde_json::to_string(&engine).unwrap(), full);
}
