//! Following a process and its children with `ptrace`.

#![allow(unsafe_code, reason = "neither std nor rustix has ptrace")]

use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::{ffi::OsStrExt, fs::FileExt, process::CommandExt};
use std::path::PathBuf;
use std::process::Command;

use libc::{SYS_ptrace, c_int, c_long, pid_t, syscall};

use super::Access;

const OPTIONS: c_int = libc::PTRACE_O_TRACESYSGOOD
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_TRACEEXEC
    | libc::PTRACE_O_EXITKILL;
const SYSCALL_STOP: c_int = libc::SIGTRAP | 0x80;
const PTRACE_GET_SYSCALL_INFO: c_long = 0x420e;
#[cfg(target_arch = "x86_64")]
const RENAMEAT: c_long = libc::SYS_renameat;
/// The libc crate does not define this call for AArch64.
#[cfg(target_arch = "aarch64")]
const RENAMEAT: c_long = 38;
const ENTRY: u8 = 1;
const EXIT: u8 = 2;

/// The kernel's `struct ptrace_syscall_info`.
#[derive(Default)]
#[repr(C)]
struct CallInfo {
    stage: u8,
    _architecture_and_pointers: [u32; 5],
    /// At an entry, the call's number. At an exit, its result.
    number_or_result: i64,
    arguments: [u64; 6],
}

/// A call that names a file, between its entry and its exit.
struct Call {
    path: PathBuf,
    /// `None` for a call that only looks whether the file is there.
    access: Option<Access>,
}

pub(super) fn run(mut records: File, program: &OsStr, arguments: &[OsString]) -> io::Result<u8> {
    let mut command = Command::new(program);
    // SAFETY: the closure makes one system call, which is allowed between `fork` and `exec`.
    unsafe { command.pre_exec(|| request(libc::PTRACE_TRACEME.into(), 0, 0)) };
    let leader = command.args(arguments).spawn()?.id() as pid_t;
    let mut seen = HashSet::new();
    let mut record = |access: Access, path: PathBuf| {
        let bytes = [&[access as u8], path.as_os_str().as_bytes(), &[0]].concat();
        if seen.insert((access, path)) { records.write_all(&bytes) } else { Ok(()) }
    };
    record(Access::Executed, program.into())?;

    let (mut known, mut calls) = (HashSet::new(), HashMap::new());
    loop {
        let (thread, status) = wait()?;
        if !libc::WIFSTOPPED(status) {
            match (thread == leader, libc::WIFEXITED(status)) {
                (true, true) => return Ok(libc::WEXITSTATUS(status) as u8),
                (true, false) => return Ok(128 + libc::WTERMSIG(status) as u8),
                (false, _) => continue,
            }
        }
        let mut signal = 0;
        match libc::WSTOPSIG(status) {
            // A thread's first stop is the kernel's doing. Children inherit the options.
            _ if known.insert(thread) => {
                drop(request(libc::PTRACE_SETOPTIONS.into(), thread, OPTIONS))
            }
            SYSCALL_STOP => match call_info(thread) {
                Ok(info) if info.stage == ENTRY => drop(calls.insert(thread, call(thread, &info))),
                Ok(CallInfo { stage: EXIT, number_or_result: result, .. }) => {
                    match calls.remove(&thread).flatten() {
                        Some(Call { path, .. }) if result == -i64::from(libc::ENOENT) => {
                            record(Access::Missing, path)?;
                        }
                        Some(Call { path, access: Some(access) }) if result >= 0 => {
                            record(access, path)?
                        }
                        _ => {}
                    }
                }
                _ => {}
            },
            // The thread has started another thread, a process or a program.
            libc::SIGTRAP => {}
            other => signal = other,
        }
        // This fails only if the thread has been killed meanwhile.
        let _ = request(libc::PTRACE_SYSCALL.into(), thread, signal);
    }
}

fn call(thread: pid_t, info: &CallInfo) -> Option<Call> {
    let [first, second, third, fourth, ..] = info.arguments;
    let here = libc::AT_FDCWD as u64;
    let opened = |flags: u64| match flags as c_int & libc::O_ACCMODE {
        libc::O_RDONLY => Some(Access::Read),
        _ => Some(Access::Written),
    };
    let (folder, address, access) = match info.number_or_result {
        libc::SYS_openat => (first, second, opened(third)),
        libc::SYS_execve => (here, first, Some(Access::Executed)),
        libc::SYS_renameat2 => (third, fourth, Some(Access::Written)),
        libc::SYS_newfstatat | libc::SYS_statx | libc::SYS_faccessat | libc::SYS_faccessat2 => {
            (first, second, None)
        }
        #[cfg(target_arch = "x86_64")]
        libc::SYS_open => (here, first, opened(second)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_rename => (here, second, Some(Access::Written)),
        RENAMEAT => (third, fourth, Some(Access::Written)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_stat | libc::SYS_lstat | libc::SYS_access => (here, first, None),
        _ => return None,
    };
    let mut bytes = [0; libc::PATH_MAX as usize];
    File::open(format!("/proc/{thread}/mem")).ok()?.read_at(&mut bytes, address).ok()?;
    let named = OsStr::from_bytes(CStr::from_bytes_until_nul(&bytes).ok()?.to_bytes());
    let folder = match folder as c_int {
        libc::AT_FDCWD => format!("/proc/{thread}/cwd"),
        descriptor => format!("/proc/{thread}/fd/{descriptor}"),
    };
    Some(Call { path: fs::read_link(folder).ok()?.join(named), access })
}

/// Makes a `ptrace` request that takes a number and no pointer.
fn request(request: c_long, thread: pid_t, number: c_int) -> io::Result<()> {
    // SAFETY: these requests read and write no memory of this process.
    checked(unsafe {
        syscall(SYS_ptrace, request, c_long::from(thread), 0_usize, c_long::from(number))
    })
}

fn call_info(thread: pid_t) -> io::Result<CallInfo> {
    let (mut info, size) = (CallInfo::default(), size_of::<CallInfo>());
    // SAFETY: the kernel writes at most `size` bytes, and any bytes make a `CallInfo`.
    checked(unsafe {
        syscall(SYS_ptrace, PTRACE_GET_SYSCALL_INFO, c_long::from(thread), size, &raw mut info)
    })?;
    Ok(info)
}

/// Waits for a traced thread to stop or end, and returns its id and status.
fn wait() -> io::Result<(pid_t, c_int)> {
    let mut status = 0;
    // SAFETY: `status` is an integer that outlives the call.
    let thread = unsafe { libc::waitpid(-1, &raw mut status, libc::__WALL) };
    checked(thread.into()).map(|()| (thread, status))
}

fn checked(result: c_long) -> io::Result<()> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
