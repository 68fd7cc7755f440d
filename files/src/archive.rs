//! Unpacking an untrusted tar, tar.gz or zip. Links are made last, so nothing is written through one.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use rookery_os::file::{create_new, symlink};
use rookery_os::path::PathExt;
use tar::EntryType;
use tempfile::TempDir;
use zip::ZipArchive;

use crate::bundler::{BundlerError, MAX_ENTRIES, inside};

/// What a tar's headers and padding may add to its files.
const TAR_OVERHEAD: u64 = 32 << 20;
const MAX_LINK_BYTES: u64 = 4_096;
/// A Unix mode's bits for the kind of file, and the kinds that are not devices, pipes or sockets.
const KIND_BITS: u32 = 0o170_000;
const ORDINARY_KINDS: [u32; 4] = [0, 0o100_000, 0o040_000, 0o120_000];

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("cannot unpack it: {:.120}; pack it again as tar, tar.gz or zip", .0.to_string().escape_debug().to_string())]
    Broken(io::Error),
    #[error("cannot unpack {0:?}: {1}; pack it again, with each file once")]
    Entry(PathBuf, io::Error),
    #[error("cannot make a temporary folder to unpack it in: {0}; check TMPDIR")]
    TemporaryFolder(io::Error),
    #[error(transparent)]
    Refused(#[from] BundlerError),
}

/// Unpacks into a temporary folder. Returns `None` if the file is not an archive.
pub(crate) fn unpack(path: &Path, max_bytes: u64) -> Result<Option<TempDir>, ArchiveError> {
    let mut start = Vec::new();
    let mut file = File::open(path).map_err(broken)?;
    (&file).take(262).read_to_end(&mut start).and_then(|_| file.rewind()).map_err(broken)?;
    let folder = TempDir::new().map_err(ArchiveError::TemporaryFolder)?;
    let root = folder.path().real_path().map_err(ArchiveError::TemporaryFolder)?;
    let mut unpacker = Unpacker { root, bytes_left: max_bytes, entries: 0, links: Vec::new() };
    let file = BufReader::new(file);
    match start[..] {
        [0x1f, 0x8b, ..] => unpacker.tar(MultiGzDecoder::new(file))?,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => unpacker.zip(file)?,
        _ if start.get(257..) == Some(b"ustar") => unpacker.tar(file)?,
        _ => return Ok(None),
    }
    unpacker.make_links()?;
    Ok(Some(folder))
}

struct Unpacker {
    root: PathBuf,
    bytes_left: u64,
    entries: usize,
    /// The path and the target of each symbolic link.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Unpacker {
    fn tar(&mut self, source: impl Read) -> Result<(), ArchiveError> {
        let mut archive = tar::Archive::new(source.take(self.bytes_left + TAR_OVERHEAD));
        for entry in archive.entries().map_err(broken)? {
            let entry = entry.map_err(broken)?;
            let (kind, mode) = (entry.header().entry_type(), entry.header().mode().unwrap_or(0));
            // `git archive` begins with a global header.
            if kind == EntryType::XGlobalHeader {
                continue;
            }
            let path = self.check_entry(&entry.path().map_err(broken)?, entry.size())?;
            let target = entry.link_name().map_err(broken)?.unwrap_or_default().into_owned();
            match kind {
                EntryType::Directory => self.folder(&path)?,
                EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                    self.file(&path, mode, entry)?;
                }
                EntryType::Symlink => self.links.push((path, target)),
                EntryType::Link => {
                    let original = self.root.join(inside(&target).map_err(|_| leads_out(&path))?);
                    self.file(&path, mode, File::open(original).map_err(broken)?)?;
                }
                _ => return Err(BundlerError::SpecialFile(path).into()),
            }
        }
        // Reads to the end, where gzip's checksum is.
        io::copy(&mut archive.into_inner(), &mut io::sink()).map(drop).map_err(broken)
    }

    fn zip(&mut self, source: impl Read + Seek) -> Result<(), ArchiveError> {
        let mut archive = ZipArchive::new(source).map_err(broken)?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(broken)?;
            // Some Windows tools write backslashes.
            let name = entry.name().map_err(broken)?.replace('\\', "/");
            let path = self.check_entry(Path::new(&name), entry.size())?;
            let mode = entry.unix_mode().unwrap_or(0);
            if !ORDINARY_KINDS.contains(&(mode & KIND_BITS)) {
                return Err(BundlerError::SpecialFile(path).into());
            } else if entry.is_symlink() {
                let target = io::read_to_string(entry.take(MAX_LINK_BYTES)).map_err(broken)?;
                self.links.push((path, target.into()));
            } else if name.ends_with('/') {
                self.folder(&path)?;
            } else {
                self.file(&path, mode, entry)?;
            }
        }
        Ok(())
    }

    /// Counts an entry and returns its checked path. `claimed_size` only allows an earlier refusal.
    fn check_entry(&mut self, path: &Path, claimed_size: u64) -> Result<PathBuf, ArchiveError> {
        self.entries += 1;
        match inside(path)? {
            _ if self.entries > MAX_ENTRIES => Err(BundlerError::TooManyFiles.into()),
            _ if claimed_size > self.bytes_left => Err(BundlerError::TooLarge.into()),
            path => Ok(path),
        }
    }

    fn folder(&self, path: &Path) -> Result<(), ArchiveError> {
        fs::create_dir_all(self.root.join(path)).map_err(at(path))
    }

    fn file(&mut self, path: &Path, mode: u32, content: impl Read) -> Result<(), ArchiveError> {
        self.folder(path.parent().unwrap_or(path))?;
        let file = create_new(&self.root.join(path), mode & 0o111 != 0);
        let written =
            io::copy(&mut content.take(self.bytes_left + 1), &mut file.map_err(at(path))?);
        let left = self.bytes_left.checked_sub(written.map_err(at(path))?);
        self.bytes_left = left.ok_or(BundlerError::TooLarge)?;
        Ok(())
    }

    fn make_links(&self) -> Result<(), ArchiveError> {
        for (path, _) in &self.links {
            self.folder(path.parent().unwrap_or(path))?;
        }
        // Every folder above a link exists now, so no link can take the place of one.
        for (path, target) in &self.links {
            symlink(target, self.root.join(path)).map_err(|_| leads_out(path))?;
        }
        let stays_in = |path: &Path| {
            self.root.join(path).real_path().is_ok_and(|end| end.starts_with(&self.root))
        };
        let stray =
            self.links.iter().find(|(path, target)| target.is_absolute() || !stays_in(path));
        stray.map_or(Ok(()), |(path, _)| Err(leads_out(path)))
    }
}

fn broken(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> ArchiveError {
    ArchiveError::Broken(io::Error::other(cause))
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> ArchiveError {
    move |cause| ArchiveError::Entry(path.to_owned(), cause)
}

fn leads_out(path: &Path) -> ArchiveError {
    BundlerError::LinkOutside(path.to_owned()).into()
}
