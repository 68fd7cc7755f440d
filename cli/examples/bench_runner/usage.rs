//! The memory and open files of a running process.

use std::{fs, process::Child, thread, time::Duration};

use crate::Result;

#[derive(Default)]
pub struct Usage {
    /// The kernel's record of the most resident memory so far, so no peak falls between samples.
    pub megabytes: f64,
    pub files: usize,
}

/// Samples a process until it exits, which must be with success.
pub fn watch(mut child: Child, interval: Duration) -> Result<Vec<Usage>> {
    let mut samples = Vec::new();
    loop {
        samples.extend(sample(child.id()));
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(samples),
            Some(status) => return Err(format!("the match failed with {status}").into()),
            None => thread::sleep(interval),
        }
    }
}

pub fn most(samples: &[Usage]) -> Usage {
    samples.iter().fold(Usage::default(), |most, sample| Usage {
        megabytes: most.megabytes.max(sample.megabytes),
        files: most.files.max(sample.files),
    })
}

fn sample(process: u32) -> Option<Usage> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes: f64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    let files = fs::read_dir(format!("/proc/{process}/fd")).ok()?.count();
    Some(Usage { megabytes: kibibytes * 1024.0 / 1e6, files })
}
