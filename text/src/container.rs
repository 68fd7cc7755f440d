//! Unpacking gzip, zstd, xz, bzip2 and zip. The format is detected by content, not by name.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use infer::archive::{is_bz2, is_gz, is_xz, is_zip, is_zst};
use liblzma::bufread::XzDecoder;
use zip::{ZipArchive, result::ZipError};

use crate::Damaged;

/// An open file that may be compressed. It holds one member, unless it is a zip archive.
pub struct Container(Source);

enum Source {
    Plain(BufReader<File>),
    Compressed(Box<dyn Read + Send>),
    Zip(ZipArchive<BufReader<File>>),
}

#[derive(Clone, Debug)]
pub struct Member {
    /// The member's path, if the container is a zip archive.
    pub name: Option<String>,
}

impl Container {
    /// Detects the format at the file's current position. Only a zip archive must be seekable.
    pub fn open(file: File) -> io::Result<Self> {
        let mut file = BufReader::new(file);
        // Each decoder reads past its first stream, since compressed files may be concatenated.
        let decoder: Box<dyn Read + Send> = match file.fill_buf()? {
            start if is_gz(start) => Box::new(MultiGzDecoder::new(file)),
            start if is_bz2(start) => Box::new(MultiBzDecoder::new(file)),
            start if is_xz(start) => Box::new(XzDecoder::new_multi_decoder(file)),
            start if is_zst(start) => Box::new(zstd::Decoder::with_buffer(file)?),
            start if is_zip(start) => {
                let archive = ZipArchive::new(file).map_err(|cause| match cause {
                    ZipError::InvalidArchive(_) => Damaged(cause.into()).into(),
                    other => io::Error::from(other),
                })?;
                return Ok(Self(Source::Zip(archive)));
            }
            _ => return Ok(Self(Source::Plain(file))),
        };
        Ok(Self(Source::Compressed(decoder)))
    }

    /// Returns whether the file is compressed or an archive.
    pub fn is_packed(&self) -> bool {
        !matches!(self.0, Source::Plain(_))
    }

    /// Lists the members. In a zip archive these are the files whose names `is_wanted` accepts, or
    /// all files if it accepts none. The metadata that macOS adds is left out.
    pub fn members(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Member> {
        let Source::Zip(archive) = &self.0 else { return vec![Member { name: None }] };
        let is_users_file = |name: &String| {
            !name.ends_with('/') && !name.starts_with("__MACOSX/") && !name.ends_with(".DS_Store")
        };
        let names = archive.file_names().filter_map(|name| Some(name.ok()?.into()));
        let (wanted, others): (Vec<String>, _) =
            names.filter(is_users_file).partition(|name| is_wanted(name));
        let chosen = if wanted.is_empty() { others } else { wanted };
        chosen.into_iter().map(|name| Member { name: Some(name) }).collect()
    }

    /// Returns a reader for the unpacked bytes of one of the [members](Self::members).
    pub fn read(&mut self, member: &Member) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(match &mut self.0 {
            Source::Plain(file) => Box::new(file),
            Source::Compressed(stream) => Box::new(stream),
            Source::Zip(archive) => {
                Box::new(archive.by_name(member.name.as_deref().unwrap_or_default())?)
            }
        })
    }
}
