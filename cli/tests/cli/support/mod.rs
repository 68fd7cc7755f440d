//! What the tests share.

mod arena;
mod fake_worker;
mod folder;
mod http;
mod nginx;
mod postgres;
mod tournaments;
mod waiting;

pub use self::{
    arena::*, fake_worker::*, folder::*, http::*, nginx::*, postgres::*, tournaments::*, waiting::*,
};
