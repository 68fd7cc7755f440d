//! A process-wide cache of the move tables of recently used configurations.
//!
//! A large board's tables take megabytes, and a process may know thousands of boards. So a
//! configuration does not own its tables. They live as long as a position or this cache has them,
//! and each thread keeps the last that it used.

use std::cell::RefCell;
use std::convert::Infallible;
use std::sync::{Arc, LazyLock};

use quick_cache::{Weighter, sync::Cache};

use crate::board::{AnyBoard, on_board};

const MAX_BYTES: u64 = 64 << 20;
/// Low enough that the cache is not sharded, as a shard would hold only a large board or two.
const EXPECTED_BOARDS: usize = 32;

static BOARDS: LazyLock<Cache<String, Arc<AnyBoard>, ByteWeighter>> =
    LazyLock::new(|| Cache::with_weighter(EXPECTED_BOARDS, MAX_BYTES, ByteWeighter));

#[derive(Clone)]
struct ByteWeighter;

impl Weighter<String, Arc<AnyBoard>> for ByteWeighter {
    fn weight(&self, _: &String, board: &Arc<AnyBoard>) -> u64 {
        on_board!(&**board, board => board.bytes()) as u64
    }
}

thread_local! {
    /// The board that this thread asked for last, with its key. Threads that read a book would
    /// otherwise take turns at the cache's lock for every line.
    static LAST: RefCell<Option<(String, Arc<AnyBoard>)>> = const { RefCell::new(None) };
}

/// Returns the cached empty board for `key`, and calls `make` if there is none.
pub(super) fn empty_board(key: &str, make: impl FnOnce() -> AnyBoard) -> Arc<AnyBoard> {
    let last = LAST.with_borrow(|last| Some(last.as_ref().filter(|it| it.0 == key)?.1.clone()));
    last.unwrap_or_else(|| {
        let Ok(board) = BOARDS.get_or_insert_with(key, || Ok::<_, Infallible>(Arc::new(make())));
        LAST.set(Some((key.to_owned(), Arc::new(AnyBoard::clone(&board)))));
        board
    })
}
