//! A Polyglot book that belongs to one engine, and makes moves for its side alone.

use std::{path::Path, sync::Arc};

use quick_cache::sync::Cache;
use rookery_rules::{Game, Move};
use rookery_tournament::{BookFormat, ContentHash, EngineBook};

use super::entries::{Entries, Entry, by_weight};
use super::key::key;
use crate::book::{BookCause, BookError, content::Content};

/// Each book holds an open file, and a 256th of that file's size in memory.
const MAX_OPEN_BOOKS: usize = 16;

/// A cache of the open Polyglot books that belong to single engines.
#[derive(Debug)]
pub struct EngineBooks(Cache<ContentHash, Arc<Entries>>);

impl Default for EngineBooks {
    fn default() -> Self {
        Self(Cache::new(MAX_OPEN_BOOKS))
    }
}

impl EngineBooks {
    /// Returns the book's move in a game, if it has one. `random` picks among several by their weights.
    /// Fails if the file at `path` cannot be read, is no Polyglot book, or has another hash.
    pub fn choose(
        &self,
        book: EngineBook,
        path: &Path,
        game: &Game,
        random: u64,
    ) -> Result<Option<Move>, BookError> {
        let choose = || {
            let open = || {
                Entries::check(Content::open(path, book.hash, BookFormat::Polyglot)?).map(Arc::new)
            };
            let entries = self.0.get_or_insert_with(&book.hash, open)?;
            if !super::can_describe(game.start().configuration()) {
                return Err(BookCause::EngineBookBoard.into());
            }
            if game.moves().len() >= book.plies as usize {
                return Ok(None);
            }
            let legal = |entry: &Entry| Some((entry.move_in(game.position())?, entry.weight));
            let choices: Vec<_> = entries.of(key(game))?.iter().filter_map(legal).collect();
            Ok(by_weight(choices.into_iter(), random))
        };
        choose().map_err(|error: BookError| error.in_file(path))
    }
}
