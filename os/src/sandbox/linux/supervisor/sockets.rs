//! Sockets. A tree has only Unix stream sockets, between its own processes.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::{
    AF_NETLINK, AF_UNIX, O_CLOEXEC, O_NONBLOCK, SOCK_CLOEXEC, SOCK_NONBLOCK, SOCK_SEQPACKET,
    SOCK_STREAM, c_int,
};
use rustix::fs::OFlags;
use rustix::io::{Errno, ioctl_fionbio};
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType, socket_with};

use super::files::PathArgument;
use super::listener::{Answer, Call, Result, errno};
use super::{Supervisor, path_of};
use crate::sandbox::Refusal;

impl Supervisor {
    /// Answers `socket` and `socketpair`.
    pub(super) fn create_socket(&self, call: &Call) -> Result {
        match (call.integer(0), call.integer(1) & !(SOCK_CLOEXEC | SOCK_NONBLOCK)) {
            (AF_UNIX, SOCK_STREAM | SOCK_SEQPACKET) => Ok(Answer::Run),
            // A datagram can be sent to any address, with no `connect` to check.
            (AF_UNIX, _) => self.refuse(Refusal::OutsideSocket, Errno::ACCESS),
            (AF_NETLINK, _) => Err(Errno::ACCESS),
            _ => self.refuse(Refusal::Network, Errno::ACCESS),
        }
    }

    /// Landlock decides where a socket may be made. An abstract name is in no folder, and is refused.
    pub(super) fn bind(&self, call: &Call) -> Result {
        self.socket_path(call).map(|_| Answer::Run)
    }

    /// Connects a new socket, which replaces the program's. If the kernel were left to connect, another thread
    /// could change the address after the check.
    pub(super) fn connect(&self, call: &Call) -> Result {
        let (number, path) = (call.integer(0), self.socket_path(call)?);
        let target =
            self.locate_writable_or(call, PathArgument::plain(1), &path, OFlags::empty(), |_| {
                Refusal::OutsideSocket
            })?;
        let flags = descriptor_flags(call, number)?;
        // The supervisor must not wait for a listener whose queue is full.
        let socket = socket_with(
            AddressFamily::UNIX,
            SocketType::STREAM,
            SocketFlags::CLOEXEC | SocketFlags::NONBLOCK,
            None,
        )?;
        rustix::net::connect(&socket, &SocketAddrUnix::new(path_of(&target))?)?;
        ioctl_fionbio(&socket, flags & O_NONBLOCK != 0)?;
        call.add_descriptor(socket, Some(number), flags & O_CLOEXEC != 0).map(|_| Answer::Return(0))
    }

    /// The path in the address that the second and third arguments give.
    fn socket_path(&self, call: &Call) -> Result<PathBuf> {
        let address =
            call.read(1, (call.arguments[2] as usize).min(size_of::<libc::sockaddr_un>()))?;
        let name = address.get(size_of::<libc::sa_family_t>()..).unwrap_or_default();
        let path =
            Path::new(OsStr::from_bytes(name.split(|&byte| byte == 0).next().unwrap_or_default()));
        if path.as_os_str().is_empty() {
            return self.refuse(Refusal::OutsideSocket, Errno::ACCESS);
        }
        Ok(path.to_owned())
    }
}

fn descriptor_flags(call: &Call, number: c_int) -> Result<c_int> {
    let description =
        fs::read_to_string(call.folder().join(format!("fdinfo/{number}"))).map_err(errno)?;
    let flags = description.lines().find_map(|line| line.strip_prefix("flags:"));
    flags.and_then(|octal| c_int::from_str_radix(octal.trim(), 8).ok()).ok_or(Errno::BADF)
}
