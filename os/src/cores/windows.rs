//! CPU affinity on Windows, within one processor group of at most 64 cores.
#![allow(unsafe_code, reason = "std has no CPU affinity")]

use std::{cell::Cell, io, os::windows::io::AsRawHandle, process::Child};

use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetCurrentThread, GetProcessAffinityMask, SetProcessAffinityMask,
    SetThreadAffinityMask,
};

use crate::succeeded;

const MAX_CORES: usize = usize::BITS as usize;

thread_local! {
    /// The cores that this thread is pinned to. A child inherits its process's cores, not its thread's.
    static PINNED: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Returns the cores that this process may run on, in order.
pub fn allowed() -> Vec<usize> {
    let (mut own, mut system) = (0, 0);
    // SAFETY: both pointers are to integers of the right size. After a failure they stay 0.
    unsafe { GetProcessAffinityMask(GetCurrentProcess(), &mut own, &mut system) };
    (0..MAX_CORES).filter(|core| own >> core & 1 == 1).collect()
}

/// Pins this thread, and the engines that it starts later, to these cores.
pub fn pin_thread(cores: &[usize]) -> io::Result<()> {
    let mask =
        cores.iter().filter(|&&core| core < MAX_CORES).fold(0, |mask, core| mask | 1 << core);
    // SAFETY: the call takes only a handle that is always valid, and an integer.
    let old_mask = unsafe { SetThreadAffinityMask(GetCurrentThread(), mask) };
    succeeded((old_mask != 0).into()).inspect(|()| PINNED.set(Some(mask)))
}

pub(crate) fn pin_like_this_thread(child: &Child) -> io::Result<()> {
    let Some(mask) = PINNED.get() else { return Ok(()) };
    // SAFETY: the handle is open.
    succeeded(unsafe { SetProcessAffinityMask(child.as_raw_handle(), mask) })
}
