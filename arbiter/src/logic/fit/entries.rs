//! Entries, which are the players of the overall ratings, and their names.
//!
//! An entry is a program with its settings, or a registered version, at one time control; or a name in imported games.

use std::collections::HashMap;

use rookery_proto::v1::Standing;
use rookery_tournament::{Engine, TimeControl, TournamentId};

use crate::storage::store::{EntryEdits, history_name};

/// Entries, numbered in the order in which they first played.
#[derive(Default)]
pub struct Entries {
    /// Each entry's standing before its first game, indexed by the entry's number.
    pub standings: Vec<Standing>,
    pub origins: Vec<Origin>,
    /// By key.
    numbers: HashMap<String, usize>,
    /// Each name in use, with its entry's number and the program that has it.
    names: HashMap<String, (usize, EngineKey)>,
    edits: EntryEdits,
    /// The key of the entry that an organiser has given each name.
    given_names: HashMap<String, String>,
}

/// What an entry is, whatever an organiser has changed.
pub struct Origin {
    /// The store keeps edits under this key, so how it is made must never change.
    pub key: String,
    pub name: String,
    /// The tournament in which it last had a rated game, with its number and its board's number there.
    pub last_played: Option<(TournamentId, usize, usize)>,
}

/// What identifies an entry, apart from its time control. It is empty for an imported name.
#[derive(Clone, Default, PartialEq)]
struct EngineKey {
    identity: String,
    /// The registered version, which tells apart two authors who submitted the same files.
    version: Option<String>,
    ponder: bool,
}

impl Entries {
    pub(super) fn new(edits: EntryEdits) -> Self {
        let given_names = edits
            .iter()
            .filter_map(|(key, edit)| Some((edit.name.clone()?, key.clone())))
            .collect();
        Self { edits, given_names, ..Self::default() }
    }

    /// Returns the number of an engine's entry at this time control, adding the entry if it is new. Tournaments
    /// must be added oldest first, so that a later tournament never changes a name.
    pub(super) fn number(&mut self, engine: &Engine, time_control: &TimeControl) -> usize {
        let player = EngineKey {
            identity: engine.identity().to_string(),
            version: engine.version.as_ref().map(ToString::to_string),
            ponder: engine.settings.ponder,
        };
        let time_control = time_control.to_string();
        let key = format!(
            "{} {} {} {time_control}",
            player.identity,
            player.version.as_deref().unwrap_or("-"),
            player.ponder
        );
        self.numbers.get(&key).copied().unwrap_or_else(|| {
            let standing = Standing {
                engine: self.free_name(history_name(engine), &key, &player, &time_control),
                identity: player.identity.clone(),
                time_control: Some(time_control),
                family: engine.version.as_ref().map(|version| version.name().to_owned()),
                ..Default::default()
            };
            self.add(key, player, standing)
        })
    }

    /// Like [`Self::number`], for a name in imported games. It is one entry at all its time controls.
    pub(super) fn number_of_imported(&mut self, name: &str) -> usize {
        let key = format!("imported {name}");
        self.numbers.get(&key).copied().unwrap_or_else(|| {
            let suffixes = ["".into(), " (imported)".into()]
                .into_iter()
                .chain((2..).map(|n| format!(" (imported, {n})")));
            let engine = suffixes
                .map(|suffix: String| format!("{name}{suffix}"))
                .find(|name| self.is_free(name, &key))
                .unwrap_or_default();
            self.add(
                key,
                EngineKey::default(),
                Standing { engine, imported: true, ..Default::default() },
            )
        })
    }

    fn add(&mut self, key: String, player: EngineKey, mut standing: Standing) -> usize {
        let (number, name) = (self.standings.len(), standing.engine.clone());
        if let Some(edit) = self.edits.get(&key) {
            standing.engine = edit.name.clone().unwrap_or(standing.engine);
            standing.family = edit.family.clone().or(standing.family);
        }
        self.names
            .extend([&name, &standing.engine].map(|name| (name.clone(), (number, player.clone()))));
        self.numbers.insert(key.clone(), number);
        standing.entry_key.clone_from(&key);
        self.origins.push(Origin { key, name, last_played: None });
        self.standings.push(standing);
        number
    }

    /// Finds an entry by its present name, or by its name without any edit.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.get(name).map(|&(number, _)| number)
    }

    pub(super) fn find_key(&self, key: &str) -> Option<usize> {
        self.numbers.get(key).copied()
    }

    /// Returns the entry that gets an entry's games, or `None` if they are excluded.
    pub(super) fn counted_as(&self, mut entry: usize) -> Option<usize> {
        // No edit makes a cycle, and the limit only keeps a damaged store from hanging a fit.
        for _ in 0..=self.edits.len() {
            let edit = self.edits.get(&self.origins[entry].key);
            match edit.and_then(|edit| self.numbers.get(edit.same_as.as_ref()?)) {
                _ if edit.is_some_and(|edit| edit.excluded) => return None,
                Some(&other) => entry = other,
                None => break,
            }
        }
        Some(entry)
    }

    fn is_free(&self, name: &str, key: &str) -> bool {
        !self.names.contains_key(name)
            && self.given_names.get(name).is_none_or(|holder| holder == key)
    }

    /// Returns `name` if no entry has it, and otherwise `name` with a suffix that says what differs.
    fn free_name(&self, name: String, key: &str, player: &EngineKey, time_control: &str) -> String {
        if self.is_free(&name, key) {
            return name;
        }
        let build = &player.identity[..8];
        let difference = match self.names.get(&name) {
            Some((_, holder)) if holder == player => time_control,
            Some((_, holder)) if holder.identity == player.identity && player.ponder => "ponder",
            _ => build,
        };
        let suffixes = [difference.to_owned(), format!("{build}, {time_control}")];
        let numbered = (2..).map(|n| format!("{build}, {time_control}, {n}"));
        let mut names =
            suffixes.into_iter().chain(numbered).map(|suffix| format!("{name} ({suffix})"));
        names.find(|name| self.is_free(name, key)).unwrap_or_default()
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
