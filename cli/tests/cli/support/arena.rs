//! A cluster of real processes, for tests.

use std::env;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use rookery_client::Client;
use serde_json::Value;
use tonic::transport::Channel;

use super::{Database, Folder, Process, Reply, eventually, get, json_lines, metric};

pub const ANY_PORT: &str = "127.0.0.1:0";

/// A Redis and an arbiter, whose data folder is the default one of `folder`.
pub struct Arena {
    pub address: String,
    pub arbiter: Option<Process>,
    pub redis: Option<Process>,
    /// How the arbiter is told of its Redis.
    pub queue_flags: Vec<String>,
    /// `None` if the arbiter stores in SQLite.
    pub database: Option<Arc<Database>>,
    pub folder: Folder,
    lease: &'static str,
}

/// Kept together, so that the process dies before its folder goes.
pub struct Worker {
    pub process: Process,
    _folder: Folder,
}

impl Arena {
    /// An arena on the store that ROOKERY_TEST_STORE names, by default SQLite.
    pub fn new(lease: &'static str) -> Self {
        match env::var("ROOKERY_TEST_STORE").as_deref() {
            Err(_) | Ok("sqlite") => Self::on_sqlite(lease),
            Ok("postgres") => Self::on_postgres(lease, ""),
            Ok(other) => panic!("ROOKERY_TEST_STORE is sqlite or postgres, not {other:?}"),
        }
    }

    /// An arbiter with these flags, a Redis and a database of its own.
    pub fn on_postgres(lease: &'static str, flags: &str) -> Self {
        let mut arena = Self::with_empty_database(lease);
        arena.queue_flags.extend(flags.split_whitespace().map(String::from));
        arena.start_arbiter();
        arena
    }

    /// Returns an arena with a Redis and an empty database, whose arbiter is not started yet.
    pub fn with_empty_database(lease: &'static str) -> Self {
        let mut arena = Self::empty(lease);
        arena.database = Some(Database::new().into());
        arena.start_redis();
        arena
    }

    /// Another arbiter, not started yet, with this one's database and flags and a folder of its own.
    pub fn another(&self) -> Self {
        let (database, queue_flags) = (self.database.clone(), self.queue_flags.clone());
        Self { database, queue_flags, ..Self::empty(self.lease) }
    }

    /// Makes this folder's clients and workers send the tokens that `other`'s send.
    pub fn copy_tokens_of(&self, other: &Self) {
        for file in ["rookery-data/tokens/admin", "rookery-data/tokens/worker"] {
            self.folder.write(file, other.folder.read(file));
        }
    }

    pub fn database(&self) -> &Database {
        self.database.as_ref().unwrap()
    }

    /// Uses Redis under `scripts/test`, and the arbiter's own queue under plain `cargo test`.
    pub fn on_sqlite(lease: &'static str) -> Self {
        if env::var_os("ROOKERY_TEST_REDIS").is_none() {
            return Self::without_redis_leasing_for(lease, "");
        }
        let mut arena = Self::empty(lease);
        arena.start_redis();
        arena.start_arbiter();
        arena
    }

    /// An arbiter with these flags, whose queue is in memory and whose leases outlast any test.
    pub fn without_redis(flags: &str) -> Self {
        Self::without_redis_leasing_for("3600", flags)
    }

    pub fn without_redis_leasing_for(lease: &'static str, flags: &str) -> Self {
        let mut arena = Self::empty(lease);
        arena.queue_flags = flags.split_whitespace().map(String::from).collect();
        arena.start_arbiter();
        arena
    }

    /// Returns an arena in which no process is started yet.
    pub fn empty(lease: &'static str) -> Self {
        let folder = Folder::new();
        let redis = format!("redis+unix://{}", folder.path("redis").display());
        Self {
            address: ANY_PORT.into(),
            arbiter: None,
            redis: None,
            queue_flags: vec!["--redis".into(), redis],
            database: None,
            folder,
            lease,
        }
    }

    /// Starts Redis, killing any running one. Redis loads the snapshot that `SAVE` last made.
    pub fn start_redis(&mut self) {
        self.redis = None;
        self.redis = Some(self.folder.start_program(
            "redis-server",
            &["--port", "0", "--unixsocket", "redis", "--save", ""],
        ));
        eventually("Redis listens", || UnixStream::connect(self.folder.path("redis")).ok());
        eventually("Redis has loaded", || self.tell_redis("PING").contains("PONG").then_some(()));
    }

    pub fn tell_redis(&self, command: &str) -> String {
        let arguments: Vec<_> = ["-s", "redis"].into_iter().chain(command.split(' ')).collect();
        self.folder.start_program("redis-cli", &arguments).wait().ok().stdout
    }

    /// Starts an arbiter, killing any running one and taking over its address.
    pub fn start_arbiter(&mut self) {
        self.arbiter = None;
        self.wait_until_listening(self.launch_arbiter());
    }

    /// Makes a launched arbiter this arena's.
    pub fn wait_until_listening(&mut self, mut arbiter: Process) {
        self.address = eventually("the arbiter listens", || {
            assert!(!arbiter.has_ended(), "{}", arbiter.stderr());
            let log = arbiter.stderr();
            let url = log.split_once("listening on ")?.1.split_once('\n')?.0;
            Some(url.split_once("://")?.1.to_owned())
        });
        self.arbiter = Some(arbiter);
    }

    /// Starts an arbiter without waiting for it to listen.
    pub fn launch_arbiter(&self) -> Process {
        let mut arguments = vec!["arbiter", "--listen", &self.address, "--lease", self.lease];
        arguments.extend(self.queue_flags.iter().map(String::as_str));
        arguments.extend(self.database.iter().flat_map(|database| ["--database", &database.url]));
        self.folder.start(&arguments)
    }

    /// Starts a worker with one slot in an empty folder.
    pub fn worker(&self, name: &str, flags: &[&str]) -> Worker {
        self.worker_through(&self.address, name, flags)
    }

    /// As [`Self::worker`], for one that is given another address for the arbiter.
    pub fn worker_through(&self, address: &str, name: &str, flags: &[&str]) -> Worker {
        let (folder, token) = (Folder::new(), self.folder.path("rookery-data/tokens/worker"));
        let arguments = [
            "worker",
            "--arbiter",
            address,
            "--token-file",
            token.to_str().unwrap(),
            "--slots",
            "1",
            "--name",
            name,
        ];
        Worker { process: folder.start(&[&arguments, flags].concat()), _folder: folder }
    }

    pub fn start_tournament_command(&self, arguments: &[&str]) -> Process {
        self.folder.start(&[&["tournament", "--arbiter", &self.address], arguments].concat())
    }

    pub fn tournament(&self, arguments: &[&str]) -> Reply {
        self.start_tournament_command(arguments).wait()
    }

    /// Submits a tournament, and returns its id.
    pub fn submit(&self, file: &str) -> String {
        self.folder.write("t.toml", file);
        self.tournament(&["submit", "t.toml", "--json"]).ok().json()["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub fn status_when(&self, id: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually("the tournament gets there", || {
            Some(self.tournament(&["show", id, "--json"]).ok().json()).filter(&holds)
        })
    }

    pub fn games(&self, id: &str) -> Vec<Value> {
        json_lines(&self.tournament(&["games", id]).ok().stdout)
    }

    pub fn client(&self, token: &str) -> Client {
        Client::new(&self.address, Some(token)).unwrap()
    }

    pub fn channel(&self) -> Channel {
        Channel::from_shared(format!("http://{}", self.address)).unwrap().connect_lazy()
    }

    pub fn get(&self, path: &str) -> String {
        get(&self.address, path)
    }

    /// The value of one series, named with its labels.
    pub fn metric(&self, series: &str) -> Option<f64> {
        metric(&self.address, series)
    }
}
