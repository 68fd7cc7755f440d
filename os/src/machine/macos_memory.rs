//! How much memory a Mac has.
#![allow(unsafe_code, reason = "neither std nor rustix has the size of memory on macOS")]

pub fn memory_bytes() -> u64 {
    // SAFETY: the call takes only an integer.
    let read = |name| u64::try_from(unsafe { libc::sysconf(name) }).unwrap_or_default();
    read(libc::_SC_PHYS_PAGES) * read(libc::_SC_PAGESIZE)
}
