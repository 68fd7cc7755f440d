//! Where books are, and the indexes that have been made of them.

use std::path::{Path, PathBuf};
use std::{collections::HashMap, fmt, io, sync::Arc};

use parking_lot::Mutex;
use quick_cache::{Weighter, sync::Cache};
use rookery_rules::Configuration;
use rookery_tournament::{Book, BookFormat, BookOrder, ContentHash};

use super::error::{BookCause, BookError, Result};
use super::{OpenBook, content, detect, index::Index};

/// The size of the cache. An index that is in use stays alive after its eviction.
const MAX_CACHED_BYTES: u64 = 256 << 20;
/// Each index holds up to two open files.
const MAX_CACHED_INDEXES: usize = 32;

/// The paths of opening books, and a cache of their indexes. Clones share both.
#[derive(Clone, Default)]
pub struct BookLibrary(Arc<LibraryState>);

impl fmt::Debug for BookLibrary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("BookLibrary").field(&self.0.paths).finish_non_exhaustive()
    }
}

type FindUpload = dyn Fn(ContentHash) -> io::Result<Option<PathBuf>> + Send + Sync;

struct LibraryState {
    find_upload: Box<FindUpload>,
    paths: Mutex<HashMap<ContentHash, PathBuf>>,
    indexes: Cache<IndexKey, Arc<Index>, IndexWeight>,
}

impl Default for LibraryState {
    fn default() -> Self {
        let indexes = Cache::with_weighter(MAX_CACHED_INDEXES, MAX_CACHED_BYTES, IndexWeight);
        Self { find_upload: Box::new(|_| Ok(None)), paths: Mutex::default(), indexes }
    }
}

#[derive(Clone)]
struct IndexWeight;

impl Weighter<IndexKey, Arc<Index>> for IndexWeight {
    fn weight(&self, _: &IndexKey, index: &Arc<Index>) -> u64 {
        index.bytes_of_lines().max(MAX_CACHED_BYTES / MAX_CACHED_INDEXES as u64)
    }
}

/// All that an index depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct IndexKey {
    hash: ContentHash,
    format: BookFormat,
    /// The configuration's exact hash.
    configuration: String,
    plies: Option<u32>,
    seed: Option<u64>,
}

impl BookLibrary {
    /// Returns an arbiter's library. `find` returns the path of an uploaded file, and may block.
    pub fn of_uploads(
        find: impl Fn(ContentHash) -> io::Result<Option<PathBuf>> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(LibraryState { find_upload: Box::new(find), ..LibraryState::default() }))
    }

    /// Hashes a local book and remembers its path. A missing `format` is detected from the name and
    /// the content. The returned book is sequential, with no limit on plies and nothing skipped.
    /// Fails if the file cannot be read, or is past 2 GiB.
    pub fn add(&self, path: &Path, format: Option<BookFormat>) -> Result<Book> {
        let examine = || {
            let file = content::open_file(path)?;
            let format = format.map_or_else(|| detect::format(&file, path), Ok)?;
            Ok((content::hash_of(&file)?, format))
        };
        let (hash, format) = examine().map_err(|error: BookError| error.in_file(path))?;
        self.0.paths.lock().insert(hash, path.to_owned());
        Ok(Book { hash, format, order: BookOrder::Sequential, plies: None, skip: 0 })
    }

    /// Returns the file of a book that was added.
    pub fn path(&self, hash: ContentHash) -> Option<PathBuf> {
        self.0.paths.lock().get(&hash).cloned()
    }

    fn find(&self, hash: ContentHash) -> Result<PathBuf> {
        let failed = |cause| BookError::whole(hash.to_string().as_ref(), cause);
        let found =
            self.path(hash).map_or_else(|| (self.0.find_upload)(hash), |path| Ok(Some(path)));
        let found = found.map_err(|cause| failed(BookCause::Unreadable(cause)))?;
        found.ok_or_else(|| failed(BookCause::NotUploaded))
    }

    /// Indexes and checks the whole book for a configuration, unless the index is cached. Blocks,
    /// for seconds if the book has millions of lines.
    /// Fails if the book is missing, does not fit the configuration or has no usable opening.
    pub(crate) fn open(&self, book: &Book, board: &Configuration, seed: u64) -> Result<OpenBook> {
        let key = IndexKey {
            hash: book.hash,
            format: book.format,
            configuration: board.exact_hash().to_owned(),
            plies: book.plies,
            seed: (book.format == BookFormat::Polyglot).then_some(seed),
        };
        // First, since an arbiter removes the books that nothing needs.
        let path = self.find(book.hash)?;
        let build = || Index::build(&path, book, board, seed).map(Arc::new);
        let index =
            self.0.indexes.get_or_insert_with(&key, build).map_err(|error| error.in_file(&path))?;
        Ok(OpenBook::new(index, book, seed))
    }
}
