//! What a machine has, and what an engine asks of one.

use std::{fmt, mem};

use serde::{Deserialize, Serialize};

use crate::{Bundle, Engine, Program};

/// A machine that plays games. The default has no limits, and so runs anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Host {
    /// As in `x86_64-linux`. Empty for one that runs every build, whatever `cpu` holds.
    pub platform: String,
    /// The features of its processor, as in `avx2`.
    pub cpu: Vec<String>,
    /// How many threads it runs at once, or 0 for any number.
    pub cores: u32,
    /// Its memory in MiB, or 0 for any amount.
    pub memory_mb: u64,
}

/// The machines that a program runs on. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// As in `x86_64-linux`, or one half of that. Empty for any.
    pub platform: String,
    /// The processor features that it needs, sorted.
    pub cpu: Vec<String>,
}

/// An engine's program, as made for some machines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Build {
    /// Where it runs.
    pub target: Target,
    /// What to run there.
    pub bundle: Bundle,
}

/// What one game takes of a machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Room {
    /// The most threads that think at one time.
    pub cores: u32,
    /// The memory that its engines declare, in MiB.
    pub memory_mb: u64,
}

impl Room {
    /// For a game with these engines, by seat.
    pub(crate) fn for_game<'a>(seats: impl Iterator<Item = &'a Engine>) -> Self {
        let (mut pondering, mut on_turn, mut memory_mb) = (0_u32, 0, 0_u64);
        for engine in seats {
            if engine.ponder {
                pondering = pondering.saturating_add(engine.cores());
            } else {
                on_turn = engine.cores().max(on_turn);
            }
            memory_mb = memory_mb.saturating_add(engine.memory_mb.unwrap_or(0));
        }
        Self { cores: pondering.saturating_add(on_turn), memory_mb }
    }
}

impl Host {
    /// Whether a program for `target` runs here.
    pub fn runs(&self, target: &Target) -> bool {
        let is = |part: &str| {
            self.platform.split('-').any(|own| own == part || (own, part) == ("x86_64", "x86"))
        };
        let is_platform = target.platform.is_empty() || target.platform.split('-').all(is);
        self.platform.is_empty()
            || is_platform && target.cpu.iter().all(|feature| self.cpu.contains(feature))
    }

    /// Why no build of `engine` runs here, as the end of "no connected worker …".
    pub fn lacks(&self, engine: &Engine) -> Option<String> {
        if engine.targets().any(|target| self.runs(target)) {
            return None;
        }
        let targets: Vec<_> = engine.targets().map(Target::to_string).collect();
        Some(format!("is {}, which engine {:?} is built for", targets.join(" or "), engine.name))
    }

    /// Why a game with these engines, by seat, is too large, as the end of "no connected worker …".
    pub fn lacks_room<'a>(
        &self,
        seats: impl Iterator<Item = &'a Engine> + Clone,
    ) -> Option<String> {
        let Room { cores, memory_mb } = Room::for_game(seats.clone());
        let lacking = if (1..cores).contains(&self.cores) {
            format!("{cores} cores")
        } else if (1..memory_mb).contains(&self.memory_mb) {
            format!("{memory_mb} MiB of memory")
        } else {
            return None;
        };
        let mut names: Vec<_> = seats.map(|engine| format!("{:?}", engine.name)).collect();
        names.sort();
        names.dedup();
        Some(format!("has the {lacking} that a game of {} needs", names.join(" and ")))
    }

    /// Makes `engine` a plain one, whose program is its first build that runs here.
    pub fn choose_build(&self, engine: &mut Engine) {
        let mut builds = mem::take(&mut engine.builds).into_iter();
        if let Some(Build { target, bundle }) = builds.find(|build| self.runs(&build.target)) {
            (engine.target, engine.program) = (target, Program::Bundle(bundle));
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.platform.is_empty() { "a machine" } else { &self.platform })?;
        if !self.cpu.is_empty() {
            write!(f, " with {}", self.cpu.join("+"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(platform: &str, cpu: &[&str], program: &str) -> Build {
        let cpu = cpu.iter().map(ToString::to_string).collect();
        let bundle = Bundle { command: vec![program.into()], files: Vec::new() };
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
            host.lacks(&engine).unwrap_or_else(|| {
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
        let large = Engine { threads: Some(4), memory_mb: Some(600), ..engine() };
        let pondering = Engine { name: "p".into(), ponder: true, ..engine() };
        let lacks = |cores, memory_mb, seats: [&Engine; 2]| {
            Host { cores, memory_mb, ..Host::default() }.lacks_room(seats.into_iter())
        };
        assert_eq!(lacks(4, 1_200, [&large, &large]), None);
        assert_eq!(lacks(0, 0, [&large, &pondering]), None);
        assert_eq!(
            lacks(4, 1_199, [&large, &large]).unwrap(),
            r#"has the 1200 MiB of memory that a game of "x" needs"#
        );
        assert_eq!(
            lacks(4, 0, [&large, &pondering]).unwrap(),
            r#"has the 5 cores that a game of "p" and "x" needs"#
        );
    }
}
