//! The move tables of the configurations that were used last.
//!
//! A large board's tables take megabytes, and a process may know thousands of boards. So a
//! configuration does not own its tables. They live as long as a position or this cache has them.

use std::{
    convert::Infallible,
    sync::{Arc, LazyLock},
};

use quick_cache::{Weighter, sync::Cache};

use crate::board::{AnyBoard, on_board};

const MAX_BYTES: u64 = 64 << 20;
/// So few that the cache is not split into parts, each with room for only a large board or two.
const EXPECTED_BOARDS: usize = 32;

static BOARDS: LazyLock<Cache<String, Arc<AnyBoard>, Bytes>> =
    LazyLock::new(|| Cache::with_weighter(EXPECTED_BOARDS, MAX_BYTES, Bytes));

#[derive(Clone)]
struct Bytes;

impl Weighter<String, Arc<AnyBoard>> for Bytes {
    fn weight(&self, _: &String, board: &Arc<AnyBoard>) -> u64 {
        on_board!(&**board, board => board.bytes()) as u64
    }
}

/// What `make` has given for this key, or gives now.
pub(super) fn get(key: &str, make: impl FnOnce() -> AnyBoard) -> Arc<AnyBoard> {
    let Ok(board) = BOARDS.get_or_insert_with(key, || Ok::<_, Infallible>(Arc::new(make())));
    board
}
