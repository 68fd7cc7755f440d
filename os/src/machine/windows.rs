//! The machine, as Windows describes it.
#![allow(unsafe_code, reason = "std has no size of memory or processor time")]

use std::time::{Duration, Instant};
use std::{env, path::PathBuf};

use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};

pub fn host_name() -> String {
    env::var("COMPUTERNAME").unwrap_or_else(|_| "windows".into())
}

/// Returns the folder for this user's caches.
pub fn cache_folder() -> PathBuf {
    env::var_os("LOCALAPPDATA").map_or_else(env::temp_dir, PathBuf::from)
}

pub fn memory_bytes() -> u64 {
    let size = size_of::<MEMORYSTATUSEX>() as u32;
    let mut status = MEMORYSTATUSEX { dwLength: size, ..MEMORYSTATUSEX::default() };
    // SAFETY: the structure states its own size.
    unsafe { GlobalMemoryStatusEx(&mut status) };
    status.ullTotalPhys
}

/// Returns how long `work` takes. Windows counts processor time only in steps of 15 ms.
pub fn time_of(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

/// Returns the processor time that this process has used, without its children's.
pub fn process_cpu_time() -> Duration {
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: each pointer is to a structure of the right type.
    unsafe {
        GetProcessTimes(GetCurrentProcess(), &mut created, &mut exited, &mut kernel, &mut user)
    };
    let ticks =
        |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    Duration::from_nanos(100 * (ticks(kernel) + ticks(user)))
}

/// Returns `None`, since Windows has no limit on open files.
pub fn open_file_limit() -> Option<u64> {
    None
}

pub fn raise_open_file_limit() {}
