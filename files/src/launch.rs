//! An engine as it is started on this machine.

use std::path::{Path, PathBuf};
use std::{fs, io};

use std::time::{Duration, SystemTime};

use rookery_os::program::{Header, names_a_file};
use rookery_os::{file::make_readable, sandbox::Confinement};
use rookery_tournament::{Bundle, BundledFile, ContentHash, Engine, replace_path};

use crate::SourceFile;
use crate::bundler::inside;

const COMPILED_FILES_AGE: Duration = Duration::from_secs(3_600);

/// How to start an engine's program on this machine. It holds none of the engine's settings, which
/// come with each job.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    /// An absolute path, or a bare name to look up in `PATH`.
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// The folder that the program starts in.
    pub dir: PathBuf,
    pub confinement: Option<Confinement>,
    /// The file to which the program's standard error is appended, if the user wants it kept.
    pub stderr: Option<PathBuf>,
    /// The engine's files, if they are in the user's own folders and so may change.
    pub sources: Vec<SourceFile>,
    named_files: Vec<NamedFile>,
}

/// A file that an argument or an option names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NamedFile {
    /// The path as the user wrote it.
    pub mention: String,
    pub hash: ContentHash,
    /// The path by which the engine finds the file from its folder.
    pub path: String,
}

impl Launch {
    /// Returns the launch of a program that has no files of its own.
    pub fn new(program: PathBuf, arguments: Vec<String>, dir: PathBuf) -> Self {
        Self { program, arguments, dir, ..Self::default() }
    }

    /// Returns the launch of a bundle whose files have been laid out in `folder`, an absolute path.
    pub fn in_folder(bundle: &Bundle, folder: &Path) -> Self {
        let typed = bundle.command.first().map_or("", String::as_str);
        let is_built = |typed: &str| {
            inside(Path::new(typed)).is_ok() && (typed.contains('/') || names_a_file(folder, typed))
        };
        let program = match bundle.file_meant_by(typed) {
            Some(file) => folder.join(&file.path),
            None if bundle.build.is_some() && is_built(typed) => folder.join(typed),
            None if Path::new(typed).exists() => typed.into(),
            None => Path::new(typed).file_name().unwrap_or_default().into(),
        };
        let named = bundle.files.iter().flat_map(|BundledFile { mentions, hash, path, .. }| {
            let file = |mention| NamedFile { mention, hash: *hash, path: path.clone() };
            mentions.iter().cloned().map(file)
        });
        let arguments = bundle.command.get(1..).unwrap_or_default().to_vec();
        Self::new(program, arguments, folder.to_owned()).with_named_files(named.collect())
    }

    /// Makes the arguments, and later the options, name these files by their paths on this machine.
    pub(crate) fn with_named_files(mut self, named_files: Vec<NamedFile>) -> Self {
        self.named_files = named_files;
        let locate = |word: &String| replace_path(word, |mention| self.path_of(mention, None));
        Self { arguments: self.arguments.iter().map(locate).collect(), ..self }
    }

    /// Returns the options to set for `engine`, with each file named by its path on this machine.
    pub fn options_of(&self, engine: &Engine) -> Vec<(String, String)> {
        let options = engine.settings.options.iter();
        options.map(|(name, value)| (name.clone(), self.locate(engine, value))).collect()
    }

    /// Returns `word`, with any of the engine's files that it mentions named by its path on this machine.
    pub fn locate(&self, engine: &Engine, word: &str) -> String {
        replace_path(word, |mention| {
            let file = engine.bundles().find_map(|bundle| bundle.file_meant_by(mention));
            self.path_of(mention, file.map(|file| file.hash))
        })
    }

    /// Returns the local path of a file that a word names. A stored tournament keeps its first
    /// spelling of a path, so a file that the user has since moved is found by its `hash`.
    fn path_of(&self, mention: &str, hash: Option<ContentHash>) -> Option<String> {
        let by_hash = || self.named_files.iter().find(|file| Some(file.hash) == hash);
        let by_mention = self.named_files.iter().find(|file| file.mention == mention);
        by_mention.or_else(by_hash).map(|file| file.path.clone())
    }
}

/// Copies a bundle's files to their places in `folder`.
pub fn lay_out(
    files: &[BundledFile],
    source_of: impl Fn(&BundledFile) -> PathBuf,
    folder: &Path,
) -> io::Result<()> {
    let now = SystemTime::now();
    for file in files {
        // A name that is plain on Linux may have a drive or `..\` for Windows.
        let path = folder.join(inside(Path::new(&file.path)).map_err(io::Error::other)?);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        let mut copy = fs::File::create(&path)?;
        io::copy(&mut fs::File::open(source_of(file))?, &mut copy)?;
        // An author's object files may be stale, so `make` must find them older than their sources.
        copy.set_modified(if is_compiled(&path) { now - COMPILED_FILES_AGE } else { now })?;
        drop(copy);
        make_readable(&path, file.executable)?;
    }
    Ok(())
}

fn is_compiled(path: &Path) -> bool {
    let extensions = ["a", "class", "gch", "jar", "o", "obj", "pch", "so"];
    path.extension().is_some_and(|it| extensions.iter().any(|known| it == *known))
        || Header::read(path).is_some()
}

#[test]
fn an_object_file_is_laid_out_as_older_than_its_source() {
    let (source, folder) = (tempfile::NamedTempFile::new().unwrap(), tempfile::tempdir().unwrap());
    let files = ["bot.cpp", "bot.o"].map(|path| BundledFile {
        path: path.into(),
        mentions: Vec::new(),
        hash: ContentHash::of(b""),
        executable: false,
        written: false,
    });
    lay_out(&files, |_| source.path().to_owned(), folder.path()).unwrap();
    let [code, object] =
        files.map(|it| folder.path().join(it.path).metadata().unwrap().modified().unwrap());
    assert!(object < code);
}

#[test]
fn words_that_name_files_follow_them_into_the_folder_whatever_a_jobs_options_are() {
    let file = |path: &str, mention: &str, content: &str| {
        let (mentions, hash) = (vec![mention.into()], ContentHash::of(content.as_bytes()));
        BundledFile { path: path.into(), mentions, hash, executable: false, written: false }
    };
    let mut bundle = Bundle {
        command: ["../bot", "--net=/nets/a.nnue", "-q"].map(String::from).into(),
        files: vec![file("bot", "../bot", "program"), file("a.nnue", "/nets/a.nnue", "net")],
        ..Bundle::default()
    };
    let launch = Launch::in_folder(&bundle, Path::new("/w"));
    assert_eq!(launch.program, Path::new("/w/bot"));
    assert_eq!(launch.arguments, ["--net=a.nnue", "-q"]);

    bundle.files[1] = file("old.nnue", "/before/old.nnue", "net");
    let mut engine = Engine::new("x".into(), rookery_tournament::Program::Bundle(bundle));
    for (value, set) in [("/nets/a.nnue", "a.nnue"), ("/before/old.nnue", "a.nnue"), ("7", "7")] {
        engine.settings.options = vec![("Any".into(), value.into())];
        assert_eq!(launch.options_of(&engine), [("Any".into(), set.into())]);
    }
}
