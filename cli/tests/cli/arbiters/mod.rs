//! Two arbiters that serve one arena from PostgreSQL and Redis, each with a data folder of its own.

mod access;
mod connecting;
mod failover;
mod moving;
mod serving;
mod starting;

use crate::support::{Arena, eventually};

/// Starts two arbiters with these flags. The first one's arena has the Redis.
fn two_arbiters(lease: &'static str, flags: &str) -> (Arena, Arena) {
    let one = Arena::on_postgres(lease, flags);
    let mut two = one.another();
    two.start_arbiter();
    two.copy_tokens_of(&one);
    (one, two)
}

/// Waits until `arena`'s arbiter is ready, and knows of exactly `count` live arbiters.
fn wait_for_arbiters(arena: &Arena, count: u8) {
    eventually("the arbiter is ready, and counts the live arbiters", || {
        let is_ready = arena.get("/readyz").contains("200 OK");
        (is_ready && arena.metric("rookery_arbiters") == Some(count.into())).then_some(())
    });
}

/// The value for `--arbiter` that names both.
fn both(one: &Arena, two: &Arena) -> String {
    format!("{},{}", one.address, two.address)
}
