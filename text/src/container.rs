//! Unpacking gzip, zstd, xz, bzip2 and zip. A file's first bytes tell which it is, not its name.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
};

use zip::ZipArchive;

/// niffler refuses a file that is shorter than the longest signature.
const SIGNATURE_BYTES: usize = 5;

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
        let start = file.fill_buf()?;
        let is_compressed = start.len() >= SIGNATURE_BYTES
            && niffler::sniff(Box::new(start))
                .is_ok_and(|(_, format)| format != niffler::Format::No);
        Ok(Self(match start {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Kind::Zip(ZipArchive::new(file)?),
            _ if is_compressed => Kind::Compressed(
                niffler::send::get_reader(Box::new(file)).map_err(io::Error::other)?.0,
            ),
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
