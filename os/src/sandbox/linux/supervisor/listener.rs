//! Hearing of a confined thread's system call, and answering it. See seccomp_unotify(2).

#![allow(unsafe_code, reason = "rustix has none of seccomp's ioctls")]

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

use libc::{Ioctl, c_int, seccomp_notif, seccomp_notif_addfd, seccomp_notif_resp};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::Pid;

pub struct Listener(pub OwnedFd);

/// A system call, whose thread waits for the answer.
pub struct Call<'a> {
    listener: &'a Listener,
    id: u64,
    pub thread: Pid,
    pub number: libc::c_long,
    /// The thread cannot change these while it waits, but another thread can change what they point to.
    pub arguments: [u64; 6],
}

pub enum Answer {
    /// The kernel runs the call. That must be safe whatever its arguments point to.
    Run,
    Return(i64),
    /// The call returns a new descriptor of this file.
    Open {
        file: OwnedFd,
        close_on_exec: bool,
    },
}

pub type Result<T = Answer> = std::result::Result<T, Errno>;

impl Listener {
    /// Waits for the next call. Fails once the last confined process has gone.
    pub fn next(&self, timeout: Duration) -> Result<Option<Call<'_>>> {
        let mut waited = [PollFd::new(&self.0, PollFlags::IN)];
        match poll(&mut waited, timeout.try_into().ok().as_ref()) {
            Ok(0) | Err(Errno::INTR) => return Ok(None),
            _ if !waited[0].revents().contains(PollFlags::IN) => return Err(Errno::PIPE),
            _ => {}
        }
        // SAFETY: all zeros are valid for a struct of integers.
        let mut heard: seccomp_notif = unsafe { std::mem::zeroed() };
        // This fails if the thread has been killed or interrupted meanwhile.
        let received = self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut heard).ok();
        let thread = received.and_then(|_| Pid::from_raw(heard.pid.cast_signed()));
        let (id, number, arguments) = (heard.id, heard.data.nr.into(), heard.data.args);
        Ok(thread.map(|thread| Call { listener: self, id, thread, number, arguments }))
    }

    fn control<T>(&self, request: Ioctl, argument: &mut T) -> Result<c_int> {
        // SAFETY: each caller in this file passes the type that its request reads or fills in.
        match unsafe { libc::ioctl(self.0.as_raw_fd(), request, std::ptr::from_mut(argument)) } {
            -1 => Err(errno(io::Error::last_os_error())),
            result => Ok(result),
        }
    }
}

impl Call<'_> {
    /// An argument of which the kernel reads only the low 32 bits.
    pub fn integer(&self, position: usize) -> c_int {
        self.arguments[position] as c_int
    }

    /// The thread's folder in /proc.
    pub fn folder(&self) -> PathBuf {
        format!("/proc/{}", self.thread.as_raw_pid()).into()
    }

    /// Reads up to `length` bytes at the address in an argument.
    pub fn read(&self, position: usize, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let count = self
            .memory()?
            .read_at(&mut bytes, self.arguments[position])
            .map_err(|_| Errno::FAULT)?;
        bytes.truncate(count);
        Ok(bytes)
    }

    pub fn path(&self, position: usize) -> Result<PathBuf> {
        let mut bytes = self.read(position, libc::PATH_MAX as usize)?;
        bytes.truncate(bytes.iter().position(|&byte| byte == 0).ok_or(Errno::NAMETOOLONG)?);
        Ok(OsString::from_vec(bytes).into())
    }

    /// Writes bytes at `offset` from the address in an argument.
    pub fn write(&self, position: usize, offset: usize, bytes: &[u8]) -> Result<()> {
        let address = self.arguments[position].wrapping_add(offset as u64);
        self.memory()?.write_all_at(bytes, address).map_err(|_| Errno::FAULT)
    }

    /// Gives the thread's process a descriptor of `file`, with a new number or in place of `replaced`.
    pub fn add_descriptor(
        &self,
        file: impl AsFd,
        replaced: Option<c_int>,
        close_on_exec: bool,
    ) -> Result<c_int> {
        let mut request = seccomp_notif_addfd {
            id: self.id,
            flags: replaced.map_or(0, |_| libc::SECCOMP_ADDFD_FLAG_SETFD as u32),
            srcfd: file.as_fd().as_raw_fd().cast_unsigned(),
            newfd: replaced.unwrap_or(0).cast_unsigned(),
            newfd_flags: if close_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
        };
        self.listener.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut request)
    }

    pub fn answer(self, answer: Result) {
        let mut response = seccomp_notif_resp { id: self.id, val: 0, error: 0, flags: 0 };
        match answer {
            Ok(Answer::Run) => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Ok(Answer::Return(value)) => response.val = value,
            Ok(Answer::Open { file, close_on_exec }) => {
                let added = self.add_descriptor(file, None, close_on_exec);
                return self.answer(added.map(|number| Answer::Return(number.into())));
            }
            Err(error) => response.error = -error.raw_os_error(),
        }
        // This fails only if the thread no longer waits.
        let _ = self.listener.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response);
    }

    /// Fails unless the thread still waits. Otherwise its id may have passed to another process.
    pub fn check_is_waiting(&self) -> Result<()> {
        self.listener.control(libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut self.id.clone()).map(drop)
    }

    fn memory(&self) -> Result<File> {
        let memory = File::options()
            .read(true)
            .write(true)
            .open(self.folder().join("mem"))
            .map_err(errno)?;
        self.check_is_waiting().map(|()| memory)
    }
}

pub fn errno(error: io::Error) -> Errno {
    Errno::from_io_error(&error).unwrap_or(Errno::IO)
}
