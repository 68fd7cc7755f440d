//! Hosts in network namespaces, with the test as the router between them.
//!
//! All of it is inside a user namespace, so it needs no root and cannot reach the machine's network.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::support::{Folder, Process, eventually};

const IS_ROUTER: &str = "ROOKERY_TEST_IS_ROUTER";

/// Runs `body` in new namespaces, by starting this program again for the test named `test`. Every
/// process that `body` starts ends with it.
pub fn in_namespaces(test: &str, body: impl FnOnce(Network)) {
    if env::var_os(IS_ROUTER).is_some() {
        return body(Network::new());
    }
    let (output, writer) = io::pipe().unwrap();
    let mut child = Command::new("unshare")
        .args(
            "--user --map-root-user --net --ipc --pid --fork --kill-child --mount-proc".split(' '),
        )
        // The shell is process 1, and reaps the children of killed processes.
        .args(["bash", "-c", r#""$@"; exit"#, "bash"])
        .arg(env::current_exe().unwrap())
        .args([test, "--exact", "--include-ignored", "--nocapture"])
        .env(IS_ROUTER, "1")
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let mut has_passed = false;
    for line in BufReader::new(output).lines().map(Result::unwrap) {
        has_passed |= line.starts_with("test result: ok. 1 passed");
        println!("| {line}");
    }
    assert!(
        child.wait().unwrap().success() && has_passed,
        "the test failed in its namespaces, or this system does not let users make namespaces"
    );
}

pub struct Host {
    pub ip: String,
    /// An idle process that keeps the namespace while the host's programs are killed.
    holder: Process,
}

impl Host {
    fn pid(&self) -> String {
        self.holder.pid().as_raw_nonzero().to_string()
    }

    /// Starts a program on this host. The process that is returned is the program itself.
    pub fn start(&self, folder: &Folder, command: &[&str]) -> Process {
        folder.start_program("nsenter", &[&["--target", &self.pid(), "--net"], command].concat())
    }
}

pub struct Network {
    hosts: u8,
    rules: Vec<String>,
}

impl Network {
    fn new() -> Self {
        let devices = fs::read_to_string("/proc/self/net/dev").unwrap();
        let routes = fs::read_to_string("/proc/self/net/route").unwrap();
        assert!(routes.lines().count() <= 1, "{IS_ROUTER} is set on a real network:\n{devices}");
        fs::write("/proc/sys/net/ipv4/ip_forward", "1").unwrap();
        ip(&[], "link set lo up");
        Self { hosts: 0, rules: Vec::new() }
    }

    /// Adds a host on a subnet of its own, so that all its traffic passes the router.
    pub fn add_host(&mut self, folder: &Folder) -> Host {
        self.hosts += 1;
        let (link, subnet) = (format!("host{}", self.hosts), format!("10.0.{}", self.hosts));
        let holder = folder.start_program("unshare", &["--net", "sleep", "infinity"]);
        let host = Host { ip: format!("{subnet}.2"), holder };
        let pid = host.pid();
        let namespace = |process: &str| fs::read_link(format!("/proc/{process}/ns/net")).unwrap();
        eventually("the host has a namespace", || {
            (namespace(&pid) != namespace("self")).then_some(())
        });
        ip(
            &[],
            &format!(
                "link add {link} type veth peer name eth0 netns {pid}
                 address add {subnet}.1/24 dev {link}
                 link set {link} up"
            ),
        );
        ip(
            &["nsenter", "--target", &pid, "--net"],
            &format!(
                "link set lo up
                 address add {subnet}.2/24 dev eth0
                 link set eth0 up
                 route add default via {subnet}.1"
            ),
        );
        host
    }

    /// Silently drops every packet between `host` and the `others`. The test still reaches all hosts.
    pub fn cut<'a>(&mut self, host: &Host, others: impl IntoIterator<Item = &'a Host>) {
        assert!(self.rules.is_empty(), "one partition at a time");
        for other in others.into_iter().filter(|other| other.ip != host.ip) {
            for (from, to) in [(host, other), (other, host)] {
                self.rules.push(format!("from {} to {} blackhole", from.ip, to.ip));
            }
        }
        ip(&[], &self.rules.iter().map(|rule| format!("rule add {rule}\n")).collect::<String>());
    }

    pub fn reconnect(&mut self) {
        ip(&[], &self.rules.drain(..).map(|rule| format!("rule del {rule}\n")).collect::<String>());
    }
}

/// Runs each line as a command of `ip`, which is started through `prefix`.
fn ip(prefix: &[&str], lines: &str) {
    let command = [prefix, &["ip", "-batch", "-"]].concat();
    let mut ip =
        Command::new(command[0]).args(&command[1..]).stdin(Stdio::piped()).spawn().unwrap();
    writeln!(ip.stdin.take().unwrap(), "{lines}").unwrap();
    assert!(ip.wait().unwrap().success(), "ip failed at one of:\n{lines}");
}
