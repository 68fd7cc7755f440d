//! What the tests share.

mod arena;
mod fake_worker;
mod folder;
mod tournaments;
mod waiting;

pub use self::{arena::*, fake_worker::*, folder::*, tournaments::*, waiting::*};
