//! Three arbiters, three workers, Redis and PostgreSQL, each on a host of its own.

use std::fs;
use std::net::TcpStream;

use rustix::process::{Pid, Signal, kill_process};

use super::network::{Host, Network};
use crate::chaos::show_logs_after_a_failure;
use crate::support::{Folder, POSTGRES, Process, ROOKERY, eventually, postgres_answers};

/// In seconds.
const LEASE: &str = "1";
/// The first arbiter writes the tokens, since it starts on the empty database.
pub const ADMIN_TOKEN: &str = "arbiter-0/tokens/admin";
const WORKER_TOKEN: &str = "arbiter-0/tokens/worker";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node {
    Postgres,
    Redis,
    Arbiter(usize),
    Worker(usize),
}

pub const ARBITERS: [Node; 3] = [Node::Arbiter(0), Node::Arbiter(1), Node::Arbiter(2)];
pub const WORKERS: [Node; 3] = [Node::Worker(0), Node::Worker(1), Node::Worker(2)];

/// In the order in which they start.
pub fn all_nodes() -> Vec<Node> {
    [&[Node::Postgres, Node::Redis][..], &ARBITERS, &WORKERS].concat()
}

fn position(node: Node) -> usize {
    all_nodes().iter().position(|&other| other == node).unwrap()
}

pub struct Cluster {
    /// Each node's process, or `None` while the node is killed.
    processes: Vec<Option<Process>>,
    hosts: Vec<Host>,
    network: Network,
    pub folder: Folder,
}

impl Cluster {
    pub fn start(mut network: Network) -> Self {
        let folder = Folder::new();
        folder.write("hba.conf", "local all all trust\nhost all all 10.0.0.0/16 trust\n");
        let hosts: Vec<_> = all_nodes().iter().map(|_| network.add_host(&folder)).collect();
        let processes = hosts.iter().map(|_| None).collect();
        let mut cluster = Self { processes, hosts, network, folder };
        all_nodes().into_iter().for_each(|node| cluster.start_node(node));
        cluster
    }

    pub fn address(&self, node: Node) -> String {
        let port = match node {
            Node::Postgres => 5432,
            Node::Redis => 6379,
            _ => 7400,
        };
        format!("{}:{port}", self.hosts[position(node)].ip)
    }

    /// Starts a node that is not running, and waits until it serves.
    pub fn start_node(&mut self, node: Node) {
        let (program, arguments) = match node {
            // PostgreSQL refuses to run as root, which the test is in its user namespace.
            Node::Postgres => (
                &["unshare", "--user", "--map-user=1000", POSTGRES][..],
                format!(
                    "postgres -c listen_addresses=* -c hba_file={} -c fsync=off -c dynamic_shared_memory_type=mmap",
                    self.folder.path("hba.conf").display()
                ),
            ),
            Node::Redis => (&["redis-server", "--save", ""][..], "--protected-mode no".into()),
            Node::Arbiter(number) => (
                &[ROOKERY, "arbiter"][..],
                format!(
                    "--listen {} --insecure --lease {LEASE} --data arbiter-{number} --database {} --redis redis://{}",
                    self.address(node),
                    self.database_url(),
                    self.address(Node::Redis),
                ),
            ),
            Node::Worker(number) => {
                let mut addresses = ARBITERS.map(|arbiter| self.address(arbiter));
                addresses.rotate_left(number);
                let arguments = format!(
                    "--arbiter {} --token-file {WORKER_TOKEN} --cache cache-{number} --slots 1 --no-sandbox",
                    addresses.join(",")
                );
                (&[ROOKERY, "worker"][..], arguments)
            }
        };
        let command: Vec<_> = program.iter().copied().chain(arguments.split(' ')).collect();
        let mut process = self.hosts[position(node)].start(&self.folder, &command);
        eventually("the node serves", || {
            assert!(!process.has_ended(), "{node:?} did not start: {}", process.stderr());
            let serves = match node {
                Node::Postgres => postgres_answers(&self.database_url()),
                Node::Redis => TcpStream::connect(self.address(node)).is_ok(),
                Node::Arbiter(_) => process.stderr().contains("listening on"),
                Node::Worker(_) => true,
            };
            serves.then_some(())
        });
        self.processes[position(node)] = Some(process);
    }

    fn database_url(&self) -> String {
        format!("postgres://rookery@{}/postgres", self.address(Node::Postgres))
    }

    pub fn kill(&mut self, node: Node) {
        // Frozen first, so that PostgreSQL starts no child that would be missed.
        self.signal(node, Signal::STOP);
        let children = self.signal(node, Signal::KILL);
        self.processes[position(node)] = None;
        // PostgreSQL does not start while an old process still has its shared memory.
        eventually("the node's processes have gone", || {
            children.iter().all(|&child| parent(child).is_none()).then_some(())
        });
    }

    /// Signals a node's process and, for PostgreSQL, its children, which leave its process group.
    /// Returns those children.
    pub fn signal(&self, node: Node, signal: Signal) -> Vec<Pid> {
        let process = self.processes[position(node)].as_ref().unwrap();
        if signal == Signal::STOP {
            process.signal(signal);
        }
        let children = if node == Node::Postgres { children(process.pid()) } else { Vec::new() };
        for &child in &children {
            // The child may have ended since it was listed.
            let _ = kill_process(child, signal);
        }
        process.signal(signal);
        children
    }

    pub fn cut(&mut self, node: Node, others: &[Node]) {
        let others = others.iter().map(|&other| &self.hosts[position(other)]);
        self.network.cut(&self.hosts[position(node)], others);
    }

    pub fn reconnect(&mut self) {
        self.network.reconnect();
    }

    pub fn flush_redis(&self) {
        let url = format!("redis://{}", self.address(Node::Redis));
        let reply = self.folder.start_program("redis-cli", &["-u", &url, "FLUSHALL"]).wait();
        assert_eq!(reply.ok().stdout, "OK\n");
    }

    pub fn assert_that_no_node_has_ended_by_itself(&mut self) {
        for (node, process) in all_nodes().into_iter().zip(&mut self.processes) {
            assert!(!process.as_mut().is_some_and(Process::has_ended), "{node:?} has ended");
        }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        show_logs_after_a_failure(self.processes.iter().flatten());
        // PostgreSQL's children would go on writing while the folder is removed.
        if self.processes[position(Node::Postgres)].as_mut().is_some_and(|it| !it.has_ended()) {
            self.kill(Node::Postgres);
        }
    }
}

fn parent(process: Pid) -> Option<Pid> {
    let status = fs::read_to_string(format!("/proc/{}/status", process.as_raw_nonzero())).ok()?;
    Pid::from_raw(status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()?)
}

fn children(process: Pid) -> Vec<Pid> {
    let pid = |entry: fs::DirEntry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?);
    let all = fs::read_dir("/proc").unwrap().flatten().filter_map(pid);
    all.filter(|&other| parent(other) == Some(process)).collect()
}
