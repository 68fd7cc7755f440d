//! Finding an engine's program on this worker.

use std::{collections::HashMap, path::PathBuf};

use rookery_files::Launch;
use rookery_os::sandbox::Sandbox;
use rookery_tournament::{Builtin, Bundle, Engine, Program};

use crate::error::{JobError, NoProgram};

#[derive(Clone, Debug)]
pub struct Programs {
    /// The binary that runs `rookery bot NAME`.
    pub rookery: PathBuf,
    /// The bots in that binary.
    pub builtins: Vec<Builtin>,
    pub bundles: BundlePolicy,
    /// Confines users' own programs, each to the folder that it starts in.
    pub sandbox: Option<Sandbox>,
}

/// What a worker does about users' own programs.
#[derive(Clone, Debug)]
pub enum BundlePolicy {
    Refuse,
    /// The worker downloads their files from the arbiter.
    Download {
        /// The folder for the downloads. Several workers may share one.
        cache: PathBuf,
    },
    /// The worker runs them in place. The key is the engine's name.
    Local(HashMap<String, Launch>),
}

/// Where an engine's program is.
pub(crate) enum ProgramSource<'a> {
    Here(Box<Launch>),
    /// The player is a person, and has no program.
    Nowhere,
    /// The program's files must be fetched into the cache.
    Cache {
        bundle: &'a Bundle,
        cache: &'a PathBuf,
    },
}

impl Programs {
    pub(crate) fn source<'a>(&'a self, engine: &'a Engine) -> Result<ProgramSource<'a>, JobError> {
        let found = match (&engine.program, &self.bundles) {
            (Program::Builtin(bot), _) if self.builtins.contains(bot) => {
                // A built-in bot runs unconfined with any author's options, so it may not open files.
                let arguments = vec!["bot".into(), bot.name.clone(), "--no-files".into()];
                Ok(ProgramSource::Here(
                    Launch::new(self.rookery.clone(), arguments, ".".into()).into(),
                ))
            }
            (Program::Builtin(bot), _) => Err(NoProgram::Builtin(bot.clone())),
            (Program::Bundle(bundle), BundlePolicy::Download { cache }) => {
                Ok(ProgramSource::Cache { bundle, cache })
            }
            (Program::Bundle(_), BundlePolicy::Local(launches)) => match launches.get(&engine.name)
            {
                Some(launch) => {
                    Ok(ProgramSource::Here(self.confine(launch.clone(), engine).into()))
                }
                None => Err(NoProgram::Unknown),
            },
            (Program::Bundle(_), BundlePolicy::Refuse) => Err(NoProgram::NoSandbox),
            (Program::Registered(_), _) => Err(NoProgram::Registered),
            (Program::Person, _) => Ok(ProgramSource::Nowhere),
        };
        found.map_err(|cause| JobError::NoProgram { engine: engine.name.clone(), cause })
    }

    /// Puts a user's program in the sandbox, if there is one, within the engine's limits.
    pub(crate) fn confine(&self, mut launch: Launch, engine: &Engine) -> Launch {
        let confine = |it: &Sandbox| it.confinement(engine.memory_limit_mb(), engine.cores());
        launch.confinement = self.sandbox.as_ref().map(confine);
        launch
    }
}
