//! A job object, whose processes Windows kills when this process ends, however it ends.
#![allow(unsafe_code, reason = "std has no job objects")]

use std::os::windows::io::{AsHandle, AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{io, ptr, thread};

use windows_sys::Win32::Foundation::{HANDLE, NTSTATUS, WAIT_TIMEOUT};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicAccountingInformation,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject,
    TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED, WaitForSingleObject,
};

use crate::process::retry_while_busy;
use crate::{cores, program::find_installed, succeeded};

const DEATH_TIMEOUT: Duration = Duration::from_secs(2);

#[link(name = "ntdll")]
unsafe extern "system" {
    /// `ResumeThread` would need the handle of the child's first thread, which std closes.
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

/// Looks a bare name up as a shell would. By itself, Windows would find no batch file.
pub(super) fn file_to_run(program: &Path) -> PathBuf {
    let name = program.to_str().filter(|name| !name.contains(std::path::is_separator));
    name.and_then(find_installed).unwrap_or_else(|| program.into())
}

pub(super) struct Group {
    job: OwnedHandle,
    leader: OwnedHandle,
}

impl Group {
    pub fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        let job = new_job()?;
        // The child must be in the job before it can start others. A new group gets no Ctrl-C.
        command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP);
        let mut child = retry_while_busy(|| command.spawn())?;
        match resume_in_job(&child, &job) {
            Ok(leader) => Ok((child, Self { job, leader })),
            Err(error) => child.kill().and(Err(error)),
        }
    }

    pub fn leader_has_exited(&self) -> bool {
        // SAFETY: the handle is open.
        unsafe { WaitForSingleObject(self.leader.as_raw_handle(), 0) != WAIT_TIMEOUT }
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }

    /// Waits a little for the killed processes to end, since until then their files cannot be removed.
    pub fn wait_for_the_rest(&self) {
        let deadline = Instant::now() + DEATH_TIMEOUT;
        while self.processes() > 0 && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn processes(&self) -> u32 {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&counts) as u32);
        let (job, place) = (self.job.as_raw_handle(), (&raw mut counts).cast());
        // SAFETY: `counts` is the structure of this class, and has this size. After a failure it stays 0.
        unsafe { QueryInformationJobObject(job, class, place, size, ptr::null_mut()) };
        counts.ActiveProcesses
    }
}

fn new_job() -> io::Result<OwnedHandle> {
    // SAFETY: null asks for the defaults, and the result is null or a handle that nothing else owns.
    let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
    let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: `limits` is the structure of this class, and has this size.
    succeeded(unsafe {
        SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size)
    })?;
    Ok(job)
}

/// Returns a handle of the child.
fn resume_in_job(child: &Child, job: &OwnedHandle) -> io::Result<OwnedHandle> {
    // SAFETY: both handles are open.
    succeeded(unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) })?;
    cores::pin_like_this_thread(child)?;
    // SAFETY: the handle is open.
    match unsafe { NtResumeProcess(child.as_raw_handle()) } {
        0.. => child.as_handle().try_clone_to_owned(),
        status => Err(io::Error::other(format!("it cannot be resumed ({status:#x})"))),
    }
}
