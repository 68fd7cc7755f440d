//! Has a shell kill a process group when this process ends, however it ends.
//!
//! The shell waits for the end of a pipe that only this process holds open.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::Pid;

pub(super) struct KillOnExit(Child);

impl KillOnExit {
    pub fn new(group: Pid) -> io::Result<Self> {
        let script = format!("read line; kill -s KILL -- -{}", group.as_raw_nonzero());
        let mut shell = Command::new("/bin/sh");
        // In a group of its own, the shell outlives a Ctrl-C.
        shell.args(["-c", &script]).process_group(0);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }
}

impl Drop for KillOnExit {
    /// Ends the shell before it can act, since the group's id may soon be another's.
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn the_group_is_killed_when_the_pipe_closes() {
    use std::os::unix::process::ExitStatusExt;

    let mut engine = Command::new("sleep").arg("600").process_group(0).spawn().unwrap();
    let mut watchdog = KillOnExit::new(Pid::from_child(&engine)).unwrap();
    drop(watchdog.0.stdin.take());
    assert_eq!(engine.wait().unwrap().signal(), Some(libc::SIGKILL));
}
