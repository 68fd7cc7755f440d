//! Databases in the PostgreSQL that `scripts/test` starts.

use std::process::{self, Command, Output};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The script that makes and runs a server, for a test that needs one of its own.
pub const POSTGRES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/postgres");

/// An empty database, which is removed when this is dropped.
pub struct Database {
    pub url: String,
    name: String,
}

impl Database {
    pub fn new() -> Self {
        static CREATED: AtomicUsize = AtomicUsize::new(0);
        let name = format!("cli_{}_{}", process::id(), CREATED.fetch_add(1, Ordering::Relaxed));
        query(&server(), &format!("CREATE DATABASE {name}"));
        Self { url: server().replacen("/postgres?", &format!("/{name}?"), 1), name }
    }

    #[track_caller]
    pub fn query(&self, sql: &str) -> String {
        query(&self.url, sql)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        psql(&server(), &format!("DROP DATABASE {} WITH (FORCE)", self.name));
    }
}

fn server() -> String {
    std::env::var("ROOKERY_TEST_POSTGRES").expect("scripts/test sets ROOKERY_TEST_POSTGRES")
}

fn psql(url: &str, sql: &str) -> Output {
    let output = Command::new("psql").args(["-XAtq", "-c", sql, url]).output();
    output.expect("scripts/test installs psql")
}

/// Returns one line for each row, with `|` between the columns.
#[track_caller]
pub fn query(url: &str, sql: &str) -> String {
    let output = psql(url, sql);
    assert!(output.status.success(), "{sql}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}

pub fn postgres_answers(url: &str) -> bool {
    psql(url, "SELECT 1").status.success()
}
