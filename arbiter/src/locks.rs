//! Taking a mutex, poisoned or not.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic leaves nothing half done under these locks: the store's rolls its transaction back, and
/// the others guard single changes.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
