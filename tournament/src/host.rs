//! What a machine has, and what an engine asks of one.

use std::{collections::BTreeSet, mem};

use crate::{Build, Engine, Program, Target};

/// A machine that plays games. The default has no limits, and so runs anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Host {
    /// As in `x86_64-linux`. Empty for a machine that runs every build, whatever `cpu` holds.
    pub platform: String,
    /// The processor's features, such as `avx2`.
    pub cpu: Vec<String>,
    /// How many threads the machine runs at once, or 0 for no limit.
    pub cores: u32,
    /// The machine's memory in MiB, or 0 for no limit.
    pub memory_mb: u64,
    /// The interpreters, compilers and packages that engines can use. Empty for a machine that is not asked.
    pub runtimes: Vec<String>,
}

/// The cores and memory that one game needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// The most threads that think at one time.
    pub cores: u32,
    /// The memory that the game's engines declare, in MiB.
    pub memory_mb: u64,
}

/// What a machine lacks for a game. Its text ends the sentence "no connected worker …".
#[derive(Debug, thiserror::Error)]
pub enum UnmetRequirement {
    #[error(
        "is {}, which engine {engine:?} is built for",
        list(targets, Target::to_string, " or ")
    )]
    Build { engine: String, targets: Vec<Target> },
    #[error("has {runtime}, which engine {engine:?} needs")]
    Runtime { engine: String, runtime: String },
    #[error("has the {cores} cores that a game of {} needs", quoted(engines))]
    Cores { cores: u32, engines: Vec<String> },
    #[error("has the {memory_mb} MiB of memory that a game of {} needs", quoted(engines))]
    Memory { memory_mb: u64, engines: Vec<String> },
}

fn list<T>(items: &[T], text: fn(&T) -> String, separator: &str) -> String {
    Vec::from_iter(items.iter().map(text)).join(separator)
}

fn quoted(names: &[String]) -> String {
    list(names, |name| format!("{name:?}"), " and ")
}

impl Resources {
    /// Returns the needs of a game with these engines, by seat.
    pub(crate) fn for_game<'a>(seats: impl Iterator<Item = &'a Engine>) -> Self {
        let (mut pondering, mut on_turn, mut memory_mb) = (0_u32, 0, 0_u64);
        for engine in seats {
            if engine.settings.ponder {
                pondering = pondering.saturating_add(engine.cores());
            } else {
                on_turn = engine.cores().max(on_turn);
            }
            memory_mb = memory_mb.saturating_add(engine.settings.memory_mb.unwrap_or(0));
        }
        Self { cores: pondering.saturating_add(on_turn), memory_mb }
    }
}

impl Host {
    pub fn runs(&self, target: &Target) -> bool {
        let is = |part: &str| {
            self.platform.split('-').any(|own| own == part || (own, part) == ("x86_64", "x86"))
        };
        let is_platform = target.platform.is_empty() || target.platform.split('-').all(is);
        self.platform.is_empty()
            || is_platform && target.cpu.iter().all(|feature| self.cpu.contains(feature))
    }

    /// Returns what this machine lacks, if it cannot run `engine`.
    pub fn lacks(&self, engine: &Engine) -> Option<UnmetRequirement> {
        let name = || engine.name.clone();
        let Some(chosen) = engine.targets().position(|target| self.runs(target)) else {
            return Some(UnmetRequirement::Build {
                engine: name(),
                targets: engine.targets().cloned().collect(),
            });
        };
        // As in Python's package names.
        let normal = |name: &str| name.to_ascii_lowercase().replace('_', "-");
        let is_missing =
            |runtime: &&str| !self.runtimes.iter().any(|own| normal(own) == normal(runtime));
        let bundle = engine.bundles().nth(chosen).filter(|_| !self.runtimes.is_empty())?;
        let runtime = bundle.runtimes().find(is_missing)?.to_owned();
        Some(UnmetRequirement::Runtime { engine: name(), runtime })
    }

    /// Returns what this machine lacks, if a game with these engines, by seat, is too large for it.
    pub fn lacks_resources<'a>(
        &self,
        seats: impl Iterator<Item = &'a Engine> + Clone,
    ) -> Option<UnmetRequirement> {
        let Resources { cores, memory_mb } = Resources::for_game(seats.clone());
        let names = || Vec::from_iter(BTreeSet::from_iter(seats.map(|engine| engine.name.clone())));
        if (1..cores).contains(&self.cores) {
            return Some(UnmetRequirement::Cores { cores, engines: names() });
        }
        let is_short = (1..memory_mb).contains(&self.memory_mb);
        is_short.then(|| UnmetRequirement::Memory { memory_mb, engines: names() })
    }

    /// Replaces the engine's program with its first build that runs here, and drops the other builds.
    pub fn choose_build(&self, engine: &mut Engine) {
        let mut builds = mem::take(&mut engine.builds).into_iter();
        if let Some(Build { target, bundle }) = builds.find(|build| self.runs(&build.target)) {
            (engine.target, engine.program) = (target, Program::Bundle(bundle));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Bundle;

    fn build(platform: &str, cpu: &[&str], program: &str) -> Build {
        let cpu = cpu.iter().map(ToString::to_string).collect();
        let bundle = Bundle { command: vec![program.into()], ..Bundle::default() };
        Build { target: Target { platform: platform.into(), cpu }, bundle }
    }

    fn engine() -> Engine {
        let Build { target, bundle } = build("aarch64", &[], "arm");
        let builds =
            vec![build("x86_64-linux", &["avx2"], "fast"), build("x86_64-linux", &[], "plain")];
        Engine { target, builds, ..Engine::new("x".into(), Program::Bundle(bundle)) }
    }

    #[test]
    fn the_first_build_that_fits_is_chosen() {
        let choice = |platform: &str, cpu: &str| {
            let host = Host { platform: platform.into(), cpu: vec![cpu.into()], ..Host::default() };
            let mut engine = engine();
            host.lacks(&engine).map(|lack| lack.to_string()).unwrap_or_else(|| {
                host.choose_build(&mut engine);
                engine.bundles().map(|bundle| bundle.command.concat()).collect()
            })
        };
        assert_eq!(choice("x86_64-linux", "avx2"), "fast");
        assert_eq!(choice("x86_64-linux", "sse2"), "plain");
        assert_eq!(choice("aarch64-linux", "neon"), "arm");
        assert_eq!(
            choice("x86_64-macos", "avx2"),
            r#"is x86_64-linux with avx2 or x86_64-linux or aarch64, which engine "x" is built for"#
        );
    }

    #[test]
    fn a_game_needs_the_threads_that_think_at_once_and_all_the_memory() {
        let (mut large, mut pondering) = (engine(), Engine { name: "p".into(), ..engine() });
        (large.settings.threads, large.settings.memory_mb) = (Some(4), Some(600));
        pondering.settings.ponder = true;
        let lacks = |cores, memory_mb, seats: [&Engine; 2]| {
            let host = Host { cores, memory_mb, ..Host::default() };
            host.lacks_resources(seats.into_iter()).map(|lack| lack.to_string())
        };
        assert_eq!(lacks(4, 1_200, [&large, &large]), None);
        assert_eq!(lacks(0, 0, [&large, &pondering]), None);
        let lack = lacks(4, 1_199, [&large, &large]).unwrap();
        assert_eq!(lack, r#"has the 1200 MiB of memory that a game of "x" needs"#);
        let lack = lacks(4, 0, [&large, &pondering]).unwrap();
        assert_eq!(lack, r#"has the 5 cores that a game of "p" and "x" needs"#);
    }
}
