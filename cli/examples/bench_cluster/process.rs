//! A server's process, and what it has used.

use std::fs;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};

use crate::Result;

/// The unit of the times in `/proc`, which Linux keeps fixed.
const TICKS_A_SECOND: f64 = 100.0;

/// A child process, which is ended when this is dropped.
pub struct Process {
    child: Child,
    ends_on: Signal,
}

impl Process {
    pub fn start(command: &mut Command, ends_on: Signal) -> Result<Self> {
        Ok(Self { child: command.spawn()?, ends_on })
    }

    pub fn peak_megabytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        Ok(number_after(&status, "VmHWM:")? * 1_024.0 / 1e6)
    }

    /// The processor time of the process and of its children, whether they still run or have ended.
    pub fn processor_seconds(&self) -> Result<f64> {
        let (own, mut ticks) = (self.child.id().to_string(), 0);
        for entry in fs::read_dir("/proc")?.flatten() {
            // Not every entry is a process, and a process may end meanwhile.
            let Ok(stat) = fs::read_to_string(entry.path().join("stat")) else { continue };
            let Some((_, after_name)) = stat.rsplit_once(") ") else { continue };
            // The parent is the second field, and the four times start at the twelfth.
            let fields: Vec<_> = after_name.split(' ').collect();
            if entry.file_name() == *own || fields[1] == own {
                for time in &fields[11..15] {
                    ticks += time.parse::<u64>()?;
                }
            }
        }
        Ok(ticks as f64 / TICKS_A_SECOND)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if kill_process(Pid::from_child(&self.child), self.ends_on).is_ok() {
            let _ = self.child.wait();
        }
    }
}

pub fn number_after(text: &str, label: &str) -> Result<f64> {
    let rest = text.split_once(label).ok_or_else(|| format!("no {label}"))?.1;
    Ok(rest.split_whitespace().next().unwrap_or_default().parse()?)
}
