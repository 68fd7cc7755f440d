//! Privacy by access control lists.
#![allow(unsafe_code, reason = "std has no access control lists")]

use std::fs::{self, File};
use std::os::windows::ffi::OsStrExt;
use std::path::Path;
use std::{io, ptr};

use windows_sys::Win32::Foundation::{ERROR_NOT_SUPPORTED, ERROR_SUCCESS, HANDLE};
use windows_sys::Win32::Security::Authorization::{SE_FILE_OBJECT, SetNamedSecurityInfoW};
use windows_sys::Win32::Security::{
    ACL, ACL_REVISION, AddAccessAllowedAceEx, CONTAINER_INHERIT_ACE, DACL_SECURITY_INFORMATION,
    GetTokenInformation, InitializeAcl, OBJECT_INHERIT_ACE, PROTECTED_DACL_SECURITY_INFORMATION,
    TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::FILE_ALL_ACCESS;

use crate::succeeded;

/// What `GetCurrentProcessToken` returns. That function is inline, so no DLL has it.
const OWN_TOKEN: HANDLE = -4_isize as HANDLE;

/// Aligned room for a structure that is followed by one security identifier, of at most 68 bytes.
type Buffer = [u64; 32];

/// Creates a private folder and its missing parents. A folder that exists is left as it is.
pub fn create_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() { Ok(()) } else { fs::create_dir_all(path).and_then(|()| restrict(path)) }
}

/// Creates a private file for writing. Fails if the file exists.
pub fn create_file(path: &Path) -> io::Result<File> {
    let file = File::create_new(path)?;
    restrict(path).map(|()| file)
}

/// Takes away all rights of other users to a file, or to a folder and all that is in it.
pub fn restrict(path: &Path) -> io::Result<()> {
    let (mut user, mut list, mut length) = (Buffer::default(), Buffer::default(), 0);
    let (user, list) = (user.as_mut_ptr().cast::<TOKEN_USER>(), list.as_mut_ptr().cast::<ACL>());
    let (size, inherit) = (size_of::<Buffer>() as u32, OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE);
    let name = Vec::from_iter(path.as_os_str().encode_wide().chain([0]));
    let what = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    // SAFETY: each buffer has `size` bytes and is filled before it is read, and `name` ends with NUL.
    let result = unsafe {
        succeeded(GetTokenInformation(OWN_TOKEN, TokenUser, user.cast(), size, &mut length))?;
        succeeded(InitializeAcl(list, size, ACL_REVISION))?;
        let owner = (*user).User.Sid;
        succeeded(AddAccessAllowedAceEx(list, ACL_REVISION, inherit, FILE_ALL_ACCESS, owner))?;
        let unchanged = ptr::null_mut();
        SetNamedSecurityInfoW(
            name.as_ptr(),
            SE_FILE_OBJECT,
            what,
            unchanged,
            unchanged,
            list,
            ptr::null(),
        )
    };
    match result {
        // FAT has no owners.
        ERROR_SUCCESS | ERROR_NOT_SUPPORTED => Ok(()),
        code => Err(io::Error::from_raw_os_error(code.cast_signed())),
    }
}
