//! Entries, which are the players of the overall ratings, and their names.
//!
//! An entry is a program with its settings, or a registered version, at one time control.

use std::collections::HashMap;

use rookery_proto::v1::Standing;
use rookery_tournament::{Engine, TimeControl};

use crate::storage::store::history_name;

/// Entries, numbered in the order in which they first played.
#[derive(Default)]
pub(super) struct Entries {
    /// Each entry's standing before its first game, indexed by the entry's number.
    pub standings: Vec<Standing>,
    numbers: HashMap<EntryKey, usize>,
    /// Each name in use, with the program that has it.
    names: HashMap<String, EngineKey>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct EntryKey {
    player: EngineKey,
    time_control: String,
}

/// What identifies an entry, apart from its time control.
#[derive(Clone, PartialEq, Eq, Hash)]
struct EngineKey {
    identity: String,
    /// The registered version, which tells apart two authors who submitted the same files.
    version: Option<String>,
    ponder: bool,
}

impl Entries {
    /// Returns the number of an engine's entry at this time control, adding the entry if it is new. Tournaments
    /// must be added oldest first, so that a later tournament never changes a name.
    pub fn number(&mut self, engine: &Engine, time_control: &TimeControl) -> usize {
        let player = EngineKey {
            identity: engine.identity().to_string(),
            version: engine.version.as_ref().map(ToString::to_string),
            ponder: engine.settings.ponder,
        };
        let key = EntryKey { player, time_control: time_control.to_string() };
        if let Some(&number) = self.numbers.get(&key) {
            return number;
        }
        let name = self.free_name(history_name(engine), &key);
        self.names.insert(name.clone(), key.player.clone());
        self.standings.push(Standing {
            engine: name,
            identity: key.player.identity.clone(),
            time_control: Some(key.time_control.clone()),
            ..Default::default()
        });
        self.numbers.insert(key, self.standings.len() - 1);
        self.standings.len() - 1
    }

    /// Returns `name` if no entry has it, and otherwise `name` with a suffix that says what differs.
    fn free_name(&self, name: String, EntryKey { player, time_control }: &EntryKey) -> String {
        let Some(holder) = self.names.get(&name) else { return name };
        let build = &player.identity[..8];
        let difference = match holder {
            _ if holder == player => time_control,
            EngineKey { identity, .. } if *identity == player.identity && player.ponder => "ponder",
            _ => build,
        };
        let suffixes = [difference.to_owned(), format!("{build}, {time_control}")];
        let numbered = (2..=self.names.len() + 2).map(|n| format!("{build}, {time_control}, {n}"));
        let mut names =
            suffixes.into_iter().chain(numbered).map(|suffix| format!("{name} ({suffix})"));
        names.find(|name| !self.names.contains_key(name)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use rookery_tournament::{Builtin, Program};

    use super::*;

    fn engine(name: &str, bot: &str) -> Engine {
        Engine::new(name.into(), Program::Builtin(Builtin { name: bot.into(), version: 1 }))
    }

    fn names(entrants: &[(Engine, &str)]) -> Vec<String> {
        let mut entries = Entries::default();
        let name = |(engine, control): &(Engine, &str)| {
            let number = entries.number(engine, &control.parse().unwrap());
            entries.standings[number].engine.clone()
        };
        entrants.iter().map(name).collect()
    }

    #[test]
    fn an_entry_keeps_its_first_name_and_a_later_namesake_gets_a_suffix() {
        let (first, other) = (engine("dev", "random"), engine("dev", "greedy"));
        let build = &other.identity().to_string()[..8];
        let entrants = [
            (first.clone(), "1+0.1"),
            (engine("base", "random"), "1+0.1"),
            (first, "nodes=5"),
            (other.clone(), "1+0.1"),
            (other, "nodes=5"),
        ];
        let suffixed = [format!("dev ({build})"), format!("dev ({build}, nodes=5)")];
        assert_eq!(names(&entrants), ["dev", "dev", "dev (nodes=5)", &suffixed[0], &suffixed[1]]);
    }

    #[test]
    fn two_authors_who_sent_the_same_files_are_two_entries_under_their_versions() {
        let sent =
            |version: &str| Engine { version: version.parse().ok(), ..engine("x", "random") };
        assert_eq!(names(&[(sent("ada@1"), "1+0"), (sent("bob@1"), "1+0")]), ["ada@1", "bob@1"]);
    }
}
