//! Collecting where a tournament's programs and books lie on this machine.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rookery_os::program::Header;
use rookery_tournament::{
    Build, Bundle, ContentHash, Engine, InvalidTournament, Openings, Program, Tournament,
};

use crate::bundler::HashedFiles;
use crate::program::ProgramRequest;
use crate::{
    BookLibrary, BookWarning, EngineProgramError, EngineSource, Launch, LoadCause, LoadError,
    OpeningSource, ParameterRequest, ProgramError, this_host,
};

/// A tournament, with the local paths of its programs and books.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadedTournament {
    /// The tournament, checked and ready to submit.
    pub tournament: Tournament,
    /// How to start each engine in its own folder, by name. Built-in bots are absent, as are
    /// engines with no build for this machine.
    pub launches: HashMap<String, Launch>,
    /// The local path of each file that the tournament names by hash.
    pub sources: HashMap<ContentHash, PathBuf>,
    pub board_files: Vec<PathBuf>,
    /// The opening books, already indexed.
    pub books: BookLibrary,
    /// The folders of Syzygy tables, separated by colons.
    pub syzygy: Option<String>,
    pub warnings: Vec<LoadWarning>,
    /// Whether the file has no `seed`, so that one was drawn.
    pub seed_is_drawn: bool,
    /// For a tune, the parameters as the user named them. See [`Self::find_parameters`].
    pub parameter_request: Option<ParameterRequest>,
    /// Keeps the temporary files that some of `sources` are.
    pub(crate) _engine_sources: Vec<EngineSource>,
}

/// A setting of a tournament that is allowed but probably unintended.
#[derive(Clone, Debug, thiserror::Error)]
pub enum LoadWarning {
    #[error(transparent)]
    Book(BookWarning),
    #[error(
        "all {rounds} rounds on {configuration} start from one position, so engines may repeat \
         their games; give the openings a book or `random_plies`"
    )]
    OneOpening { rounds: u32, configuration: String },
}

impl LoadedTournament {
    /// Returns the tournament as an edit of a stored one, which keeps its seed unless the file
    /// names another.
    pub fn as_edit(&self, stored_seed: u64) -> Tournament {
        let seed = if self.seed_is_drawn { stored_seed } else { self.tournament.seed };
        Tournament { seed, ..self.tournament.clone() }
    }
}

/// The part of a tournament that is at fault, so that a file's error can name its line.
pub(crate) enum Part {
    Whole,
    Board(usize),
    Engine(usize),
}

/// Makes a [`LoadedTournament`] from parts, as a tournament file or a command line gives them.
#[derive(Default)]
pub struct TournamentBuilder {
    hashed: HashedFiles,
    launches: HashMap<String, Launch>,
    books: BookLibrary,
    engine_sources: Vec<EngineSource>,
}

impl TournamentBuilder {
    pub(crate) fn with_books(books: BookLibrary) -> Self {
        Self { books, ..Self::default() }
    }

    /// Adds the files of an engine that workers build.
    pub(crate) fn keep(&mut self, source: EngineSource) {
        self.engine_sources.push(source);
    }

    /// Returns the library to which the tournament's books must be added.
    pub fn books(&self) -> &BookLibrary {
        &self.books
    }

    /// Finds and hashes the program of the engine of this name, which starts in `dir`. The
    /// paths in its options and `files` are tried from there, and then from the current folder.
    pub fn program(
        &mut self,
        name: &str,
        command: &[String],
        options: &[(String, String)],
        files: &[&str],
        dir: &Path,
    ) -> Result<Program, EngineProgramError> {
        let request = ProgramRequest { command, files, options, dir, base: Path::new("") };
        let (bundle, launch) = self.find(name, &request)?;
        self.launches.insert(name.to_owned(), launch);
        Ok(Program::Bundle(bundle))
    }

    /// Checks the tournament and its openings.
    pub fn finish(self, mut tournament: Tournament) -> Result<LoadedTournament, LoadError> {
        for engine in &mut tournament.engines {
            let launch = self.launches.get(&engine.name);
            if let (Program::Bundle(bundle), Some(launch)) = (&engine.program, launch) {
                engine.target.platform = platform_of(bundle, launch);
            }
        }
        self.finish_with(tournament, |_, cause| cause.into())
    }

    pub(crate) fn find(
        &mut self,
        name: &str,
        request: &ProgramRequest,
    ) -> Result<(Bundle, Launch), EngineProgramError> {
        let found = request.find(&mut self.hashed);
        found.map_err(|cause| EngineProgramError { engine: name.into(), cause })
    }

    /// Detects a build's platform if none is given, and keeps `launch` if this is the first build
    /// that runs here. An engine's `only` program is always kept, since the kernel may emulate its
    /// platform.
    pub(crate) fn add_build(&mut self, name: &str, build: &mut Build, launch: Launch, only: bool) {
        if build.target.platform.is_empty() {
            build.target.platform = platform_of(&build.bundle, &launch);
        }
        if only || this_host().runs(&build.target) {
            self.launches.entry(name.to_owned()).or_insert(launch);
        }
    }

    /// Like [`Self::finish`]. `locate` adds the file and line of the faulty part to an error.
    pub(crate) fn finish_with(
        self,
        tournament: Tournament,
        locate: impl Fn(Part, LoadCause) -> LoadError,
    ) -> Result<LoadedTournament, LoadError> {
        tournament.check().map_err(|invalid| match invalid {
            InvalidTournament::Engine { index, .. } => locate(Part::Engine(index), invalid.into()),
            InvalidTournament::Board { index, .. } => locate(Part::Board(index), invalid.into()),
            _ => locate(Part::Whole, invalid.into()),
        })?;
        let mut sources: HashMap<_, _> =
            self.hashed.into_values().map(|file| (file.hash, file.path)).collect();
        sources.extend(self.engine_sources.iter().flat_map(|source| source.paths.clone()));
        let mut warnings = Vec::new();
        for (index, board) in tournament.boards.iter().enumerate() {
            let (rounds, name) = (board.rounds, || board.configuration.name().to_owned());
            let mut source =
                OpeningSource::of(&tournament, index, &self.books).map_err(|cause| {
                    locate(Part::Board(index), LoadCause::Openings { configuration: name(), cause })
                })?;
            warnings.extend(source.warnings().iter().cloned().map(LoadWarning::Book));
            if rounds > 1 && source.count_if_at_most(1).is_some() {
                warnings.push(LoadWarning::OneOpening { rounds, configuration: name() });
            }
            if let Openings::Book(book) = &board.openings {
                sources.extend(self.books.path(book.hash).map(|path| (book.hash, path)));
            }
        }
        Ok(LoadedTournament {
            tournament,
            launches: self.launches,
            sources,
            books: self.books,
            board_files: Vec::new(),
            syzygy: None,
            warnings,
            seed_is_drawn: false,
            parameter_request: None,
            _engine_sources: self.engine_sources,
        })
    }
}

/// Returns a lone engine, found as a tournament file in the current folder would find it.
pub fn find_engine(
    command: &[String],
    options: &[(String, String)],
) -> Result<(Engine, Launch), ProgramError> {
    let (name, here) = (command.first().ok_or(ProgramError::NoCommand)?, Path::new("."));
    let request = ProgramRequest { command, files: &[], options, dir: here, base: here };
    let (bundle, launch) = request.find(&mut HashedFiles::new())?;
    let mut engine = Engine::new(name.clone(), Program::Bundle(bundle));
    engine.settings.options = options.to_vec();
    Ok((engine, launch))
}

/// Returns the platform in a program's header. Empty for a script or an interpreter, since each
/// worker uses its own interpreter.
fn platform_of(bundle: &Bundle, launch: &Launch) -> String {
    let is_bundled =
        bundle.command.first().is_some_and(|word| bundle.file_meant_by(word).is_some());
    let header = Header::read(&launch.program).filter(|_| is_bundled);
    header.and_then(|header| header.platform).unwrap_or_default()
}
