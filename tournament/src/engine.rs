//! An engine as it is stored and sent to workers: its files by their hashes, and its settings.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::{
    BenchCheck, Build, Bundle, BundledFile, ContentHash, EngineRef, EngineSettings, Target,
};

/// An engine in a tournament, described without any machine's paths.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Engine {
    /// The engine's name, unique within its tournament.
    pub name: String,
    /// The program to run on machines that none of `builds` fits.
    pub program: Program,
    /// The machines that `program` runs on.
    pub target: Target,
    /// Programs to run instead of `program` on some machines. The first that fits is used.
    pub builds: Vec<Build>,
    #[serde(flatten)]
    pub settings: EngineSettings,
    /// The account that owns the engine, if it is registered or an author submitted it. Only an
    /// arbiter sets `owner` and `version`, and neither crosses the network.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The engine's name and version in the registry, which may differ from `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<EngineRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Program {
    /// A bot inside the `rookery` binary.
    Builtin(Builtin),
    /// A user's own program.
    Bundle(Bundle),
    /// A bot in an arbiter's registry. The arbiter puts its bundle here before it stores anything.
    Registered(EngineRef),
    /// No program: a person moves, through the arbiter. Ordinary tournaments do not allow this.
    Person,
}

/// A bot inside the `rookery` binary.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Builtin {
    /// The bot's name, as in `rookery bot NAME`.
    pub name: String,
    /// Increases whenever the bot's play changes.
    pub version: u32,
}

impl Engine {
    pub fn new(name: String, program: Program) -> Self {
        let (target, builds, settings) = Default::default();
        Self { name, program, target, builds, settings, owner: None, version: None }
    }

    pub fn is_person(&self) -> bool {
        matches!(self.program, Program::Person)
    }

    /// Returns whether workers build the engine before they start it.
    pub fn is_built_by_workers(&self) -> bool {
        self.bundles().any(|bundle| bundle.build.is_some())
    }

    pub fn bench_check(&self) -> Option<BenchCheck> {
        self.bundles().find_map(|bundle| bundle.bench)
    }

    /// Returns whether the engine is entered for the named configuration.
    pub fn plays(&self, configuration: &str) -> bool {
        self.settings.configurations.is_empty()
            || self.settings.configurations.iter().any(|name| name == configuration)
    }

    /// Returns a hash that identifies the engine across tournaments. The hash covers the contents
    /// of its files, or its built-in bot and version, and its arguments and options.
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
        let EngineSettings { threads, init, .. } = &self.settings;
        let parts = serde_json::json!([builtin, files, command, options, threads, init, builds]);
        ContentHash::of(parts.to_string().as_bytes())
    }

    /// Returns the command and the sorted options, with each file's path replaced by its hash.
    pub(crate) fn by_content(&self) -> (Vec<String>, Vec<(String, String)>) {
        let (mut command, mut options) = (Vec::new(), self.settings.options.clone());
        if let Program::Bundle(bundle) = &self.program {
            command = bundle.by_content();
            options.iter_mut().for_each(|(_, value)| *value = bundle.with_hash(value));
        }
        options.sort();
        (command, options)
    }

    /// Returns the files of all the engine's builds, without duplicate contents.
    pub fn files(&self) -> Vec<&BundledFile> {
        let mut seen = HashSet::new();
        let files = self.bundles().flat_map(|bundle| &bundle.files);
        files.filter(|file| seen.insert(file.hash)).collect()
    }

    /// Returns every bundle that the engine may run from, in order of preference.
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
