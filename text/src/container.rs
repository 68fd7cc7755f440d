//! Unpacking gzip, zstd, xz, bzip2 and zip. A file's first bytes tell which it is, not its name.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
};

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use liblzma::bufread::XzDecoder;
use zip::ZipArchive;

/// An open file, which holds one member unless it is a zip archive.
pub struct Container(Kind);

enum Kind {
    Plain(BufReader<File>),
    Compressed(Box<dyn Read + Send>),
    Zip(ZipArchive<BufReader<File>>),
}

/// One file within a [`Container`].
#[derive(Clone, Debug)]
pub struct Member {
    /// Its path, if the container is a zip archive.
    pub name: Option<String>,
}

impl Container {
    /// Reads from the file's current position. Only a zip archive needs a file that can seek.
    pub fn open(file: File) -> io::Result<Self> {
        let mut file = BufReader::new(file);
        // Each decoder reads on past its first stream, since packed files may be joined.
        Ok(Self(match file.fill_buf()? {
            start if infer::archive::is_zip(start) => Kind::Zip(ZipArchive::new(file)?),
            start if infer::archive::is_gz(start) => {
                Kind::Compressed(Box::new(MultiGzDecoder::new(file)))
            }
            start if infer::archive::is_bz2(start) => {
                Kind::Compressed(Box::new(MultiBzDecoder::new(file)))
            }
            start if infer::archive::is_xz(start) => {
                Kind::Compressed(Box::new(XzDecoder::new_multi_decoder(file)))
            }
            start if infer::archive::is_zst(start) => {
                Kind::Compressed(Box::new(zstd::Decoder::with_buffer(file)?))
            }
            _ => Kind::Plain(file),
        }))
    }

    /// Whether its member's bytes differ from the file's own.
    pub fn is_packed(&self) -> bool {
        !matches!(self.0, Kind::Plain(_))
    }

    /// Its members. Of an archive, those whose names `is_wanted` picks, or all if it picks none.
    /// What macOS adds to an archive is left out.
    pub fn members(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Member> {
        let Kind::Zip(archive) = &self.0 else { return vec![Member { name: None }] };
        let is_users_file = |name: &String| {
            !name.ends_with('/') && !name.starts_with("__MACOSX/") && !name.ends_with(".DS_Store")
        };
        let names = archive.file_names().filter_map(|name| Some(name.ok()?.into()));
        let (wanted, others): (Vec<String>, _) =
            names.filter(is_users_file).partition(|name| is_wanted(name));
        let chosen = if wanted.is_empty() { others } else { wanted };
        chosen.into_iter().map(|name| Member { name: Some(name) }).collect()
    }

    /// The bytes of one of its [members](Self::members).
    pub fn read(&mut self, member: &Member) -> io::Result<Box<dyn Read + '_>> {
        Ok(match &mut self.0 {
            Kind::Plain(file) => Box::new(file),
            Kind::Compressed(stream) => Box::new(stream),
            Kind::Zip(archive) => {
                Box::new(archive.by_name(member.name.as_deref().unwrap_or_default())?)
            }
        })
    }
}
