//! What the tests share.

mod arena;
mod folder;
mod puppet;
mod tournaments;
mod waiting;

pub use self::{arena::*, folder::*, puppet::*, tournaments::*, waiting::*};
