//! All that Rookery asks of the operating system beyond Rust's portable library.
//!
//! No other crate makes a system call of its own, so a port to another system changes only this one.

pub mod command;
pub mod cores;
pub mod file;
pub mod group;
pub mod machine;
pub mod pipe;
pub mod private;
pub mod process;
pub mod program;
pub mod sandbox;
pub mod signals;
pub mod trace;
