//! All that Rookery asks of the operating system beyond Rust's portable library.
//!
//! No other crate makes a system call of its own, so a port to another system changes only this one.

pub mod private;
