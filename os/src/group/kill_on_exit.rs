//! Has Linux kill a process group when this process ends, however it ends.
//!
//! `PR_SET_PDEATHSIG` would reach the child alone, and not an engine behind a wrapper script. But
//! the closing of one end of a pipe is signalled to the owner of the other, the owner may be a
//! process group, and the signal may be `SIGKILL`; see `F_SETOWN` and `F_SETSIG` in fcntl(2). We
//! hold both ends and arm both, since a dying process closes them in no promised order.
#![allow(unsafe_code, reason = "neither std nor rustix has F_SETOWN or F_SETSIG")]

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, AsRawFd};

use rustix::process::Pid;

/// The libc crate lacks this for glibc. The value is 10 on every architecture that Rust supports.
const F_SETSIG: libc::c_int = 10;

pub(super) struct KillOnExit {
    _ends: (PipeReader, PipeWriter),
}

impl KillOnExit {
    pub fn new(group: Pid) -> io::Result<Self> {
        let ends = io::pipe()?;
        let owner = -group.as_raw_nonzero().get();
        for end in [ends.0.as_fd(), ends.1.as_fd()] {
            for (command, argument) in
                [(libc::F_SETOWN, owner), (F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)]
            {
                // SAFETY: the descriptor is open, and each of these commands takes an integer.
                if unsafe { libc::fcntl(end.as_raw_fd(), command, argument) } == -1 {
                    return Err(io::Error::last_os_error());
                }
            }
        }
        Ok(Self { _ends: ends })
    }
}
