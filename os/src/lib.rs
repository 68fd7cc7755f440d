//! All that Rookery asks of the operating system beyond Rust's portable library.
//!
//! No other crate makes a system call of its own, so a port to another system changes only this one.
//! Where systems differ, a module has a file for each, and all of them give the same names.

pub mod command;
pub mod cores;
pub mod file;
pub mod group;
pub mod machine;
pub mod path;
pub mod pipe;
pub mod private;
pub mod process;
pub mod program;
pub mod sandbox;
pub mod signals;
pub mod trace;

/// Turns the `BOOL` that a function of Windows returns into a result.
#[cfg(windows)]
fn succeeded(result: i32) -> std::io::Result<()> {
    if result == 0 { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
