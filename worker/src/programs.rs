//! Finding an engine's program on this worker.

use std::{collections::HashMap, path::PathBuf};

use rookery_tournament::{Builtin, Bundle, Engine, Launch, Program};

use crate::Sandbox;

/// The programs that a worker can run.
#[derive(Clone, Debug)]
pub struct Programs {
    /// The binary that runs `rookery bot NAME`.
    pub rookery: PathBuf,
    /// The bots in that binary.
    pub builtins: Vec<Builtin>,
    /// What to do about users' own programs.
    pub bundles: Bundles,
    /// Confines users' own programs, each to the folder that it starts in.
    pub sandbox: Option<Sandbox>,
}

/// What a worker does about users' own programs.
#[derive(Clone, Debug)]
pub enum Bundles {
    /// It runs none.
    Refuse,
    /// It fetches their files from the arbiter.
    Download {
        /// Where it keeps them. Several workers may share one folder.
        cache: PathBuf,
    },
    /// It runs them where they lie, by engine name.
    Local(HashMap<String, Launch>),
}

/// Where an engine's program is.
pub(crate) enum Source<'a> {
    Here(Launch),
    /// A person needs none.
    Nowhere,
    Arbiter {
        bundle: &'a Bundle,
        cache: &'a PathBuf,
    },
}

impl Programs {
    /// Finds an engine's program, or says why this worker has none.
    pub(crate) fn source<'a>(&'a self, engine: &'a Engine) -> Result<Source<'a>, String> {
        const UNKNOWN: &str =
            "its program is not known here; add the engine to the tournament file";
        const REGISTERED: &str =
            "a `registered` engine needs a cluster; use `rookery tournament submit`";
        const UNCONFINED: &str = "this worker cannot sandbox uploaded programs, and its log says \
            why; --no-sandbox runs them unconfined";
        let found = match (&engine.program, &self.bundles) {
            (Program::Builtin(builtin), _) => self.builtin(builtin, engine).map(Source::Here),
            (Program::Bundle(bundle), Bundles::Download { cache }) => {
                Ok(Source::Arbiter { bundle, cache })
            }
            (Program::Bundle(_), Bundles::Local(launches)) => match launches.get(&engine.name) {
                Some(launch) => Ok(Source::Here(self.confine(launch.clone(), engine))),
                None => Err(UNKNOWN.into()),
            },
            (Program::Bundle(_), Bundles::Refuse) => Err(UNCONFINED.into()),
            (Program::Registered(_), _) => Err(REGISTERED.into()),
            (Program::Person, _) => Ok(Source::Nowhere),
        };
        found.map_err(|cause| format!("engine {:?}: {cause}", engine.name))
    }

    /// Puts a user's program in the sandbox, if there is one.
    pub(crate) fn confine(&self, launch: Launch, engine: &Engine) -> Launch {
        match &self.sandbox {
            Some(sandbox) => sandbox.confine(launch, engine),
            None => launch,
        }
    }

    fn builtin(&self, wanted: &Builtin, engine: &Engine) -> Result<Launch, String> {
        if !self.builtins.contains(wanted) {
            return Err(format!(
                "this rookery has no version {} of the bot {:?}; use the release that the tournament was made with",
                wanted.version, wanted.name
            ));
        }
        Ok(Launch {
            program: self.rookery.clone(),
            // It runs unconfined, with options that any author may have set.
            arguments: vec!["bot".into(), wanted.name.clone(), "--no-files".into()],
            dir: ".".into(),
            options: engine.options.clone(),
            confinement: None,
            sources: Vec::new(),
        })
    }
}
