//! The cores and memory that an engine asks for, by its keys or its options, and limits on both.

use crate::Engine;

/// The options' names in UCI and in XBoard.
const THREAD_OPTIONS: [&str; 2] = ["threads", "cores"];
const HASH_OPTIONS: [&str; 2] = ["hash", "memory"];
/// The most that a hash option adds to the memory limit, since an untrusted author may set it.
const MAX_HASH_MB: u64 = 4_096;
/// What an engine with no `memory_mb` may use besides its hash table.
const BASE_MEMORY_MB: u64 = 1_024;

impl Engine {
    /// Returns how many cores the engine keeps busy while it thinks.
    pub fn cores(&self) -> u32 {
        let option =
            self.amounts(THREAD_OPTIONS).last().map(|it| it.try_into().unwrap_or(u32::MAX));
        option.or(self.settings.threads).unwrap_or(1).max(1)
    }

    /// Returns the memory that a sandbox allows the engine, in MiB.
    pub fn memory_limit_mb(&self) -> u64 {
        let hash = self.amounts(HASH_OPTIONS).last().unwrap_or(0);
        self.settings.memory_mb.unwrap_or(BASE_MEMORY_MB + MAX_HASH_MB.min(hash))
    }

    /// Returns the most threads that any of the engine's settings names.
    pub fn most_threads(&self) -> u64 {
        self.amounts(THREAD_OPTIONS).chain(self.settings.threads.map(u64::from)).max().unwrap_or(1)
    }

    /// Returns the most memory that any of the engine's settings names, in MiB.
    pub fn most_memory_mb(&self) -> u64 {
        self.amounts(HASH_OPTIONS).chain(self.settings.memory_mb).max().unwrap_or(0)
    }

    /// Overrides the engine's threads and memory. A hash table may take three quarters of the
    /// memory. Settings that already fit are unchanged, so that the engine keeps its identity.
    pub fn set_resources(&mut self, threads: Option<u32>, memory_mb: Option<u64>) {
        if threads.is_some_and(|threads| threads != self.cores()) {
            self.settings.options.retain(|(name, _)| !is_among(name, THREAD_OPTIONS));
            self.settings.threads = threads;
        }
        let Some(memory_mb) = memory_mb else { return };
        self.settings.memory_mb = Some(memory_mb);
        let most = memory_mb - memory_mb / 4;
        for (name, value) in &mut self.settings.options {
            if is_among(name, HASH_OPTIONS) && amount(value).is_some_and(|hash| hash > most) {
                *value = most.to_string();
            }
        }
    }

    fn amounts(&self, names: [&str; 2]) -> impl Iterator<Item = u64> {
        let named = self.settings.options.iter().filter(move |(name, _)| is_among(name, names));
        named.filter_map(|(_, value)| amount(value))
    }
}

fn is_among(name: &str, names: [&str; 2]) -> bool {
    names.iter().any(|known| name.trim().eq_ignore_ascii_case(known))
}

/// Parses an option as a float, since a worker accepts any number in range, even `1e3`.
fn amount(value: &str) -> Option<u64> {
    value.trim().parse().ok().map(|number: f64| number.ceil() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Builtin, EngineSettings, Program};

    fn with(options: &[(&str, &str)]) -> Engine {
        let program = Program::Builtin(Builtin { name: "x".into(), version: 1 });
        let options = options.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let settings = EngineSettings { options, ..Default::default() };
        Engine { settings, ..Engine::new("x".into(), program) }
    }

    #[test]
    fn the_default_memory_allows_for_a_hash_but_not_for_any_hash() {
        let limit = |hash, memory_mb| {
            let mut engine = with(&[("Hash", hash)]);
            engine.settings.memory_mb = memory_mb;
            engine.memory_limit_mb()
        };
        assert_eq!(limit("much", None), 1_024);
        assert_eq!(limit("1024", None), 2_048);
        assert_eq!(limit("18446744073709551615", None), 5_120);
        assert_eq!(limit("1024", Some(300)), 300);
    }

    #[test]
    fn every_spelling_of_an_option_counts() {
        let engine =
            with(&[(" THREADS", "1e2"), ("cores", "2"), ("memory", "900.0"), ("Hash", "1")]);
        assert_eq!((engine.most_threads(), engine.most_memory_mb()), (100, 900));
    }

    #[test]
    fn an_allotment_wins_over_options_and_leaves_those_that_fit() {
        let mut large = with(&[("Threads", "8"), ("Hash", "4096"), ("Skill", "9000")]);
        large.set_resources(Some(2), Some(400));
        assert_eq!((large.cores(), large.memory_limit_mb()), (2, 400));
        let expected = with(&[("Hash", "300"), ("Skill", "9000")]);
        assert_eq!(large.settings.options, expected.settings.options);

        let mut small = with(&[("Hash", "16")]);
        small.set_resources(Some(1), Some(400));
        assert_eq!(small.identity(), with(&[("Hash", "16")]).identity());
    }
}
