//! The `rookery` binary, used as people use it: real engine processes, a real Redis and a real PostgreSQL.

#![allow(clippy::unwrap_used, reason = "a failed step fails its test")]

mod access;
mod api;
mod arbiters;
mod backup;
mod board;
mod books;
mod chaos;
mod check;
mod cluster;
mod dispatch;
mod docs;
mod events;
mod fairness;
mod faults;
mod fixtures;
mod formats;
mod hosts;
mod input;
mod lab;
mod limits;
mod lists;
mod live;
mod matches;
mod outputs;
mod overall;
mod play;
mod programs;
mod protocols;
mod proxy;
mod rate;
mod redis;
mod registry;
mod run;
mod sandbox;
mod self_play;
mod sprt;
mod store;
mod support;
mod syzygy;
mod testing;
mod web;
mod workers;
