//! Collecting where a tournament's programs and books lie on this machine.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use rookery_os::program::Header;
use rookery_tournament::{
    Build, Bundle, ContentHash, Engine, InvalidTournament, Openings, Program, Tournament,
};

use crate::{
    BookWarning, EngineProgramError, Launch, Library, LoadCause, LoadError, OpeningSource,
    ProgramError, bundler::HashedFiles, program::ProgramRequest, this_host,
};

/// A tournament, and where its parts lie on this machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadedTournament {
    /// Checked, and ready to submit.
    pub tournament: Tournament,
    /// How to start each engine in place, by name. Built-in ones are not here, nor those with
    /// no build for this machine.
    pub launches: HashMap<String, Launch>,
    /// Where each file that the tournament names by hash is.
    pub sources: HashMap<ContentHash, PathBuf>,
    /// The board files that it names.
    pub board_files: Vec<PathBuf>,
    /// Its books, already indexed.
    pub books: Library,
    /// The folders of Syzygy tables that it names, separated by colons.
    pub syzygy: Option<String>,
    /// What is allowed but probably not meant.
    pub warnings: Vec<LoadWarning>,
    /// Whether the file has no `seed`, so that one was drawn.
    pub seed_is_drawn: bool,
}

/// What is allowed in a tournament, but probably not meant.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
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
    /// The tournament as an edit of a stored one, which keeps its seed unless the file names another.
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
    books: Library,
}

impl TournamentBuilder {
    /// Where the tournament's books are to be added.
    pub fn books(&self) -> &Library {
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
            if let (Program::Bundle(bundle), Some(launch)) =
                (&engine.program, self.launches.get(&engine.name))
            {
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
        request
            .find(&mut self.hashed)
            .map_err(|cause| EngineProgramError { engine: name.into(), cause })
    }

    /// Completes a build's target, and runs the engine from it if it is the first that fits here.
    /// An engine's only program is tried in any case, since the kernel may emulate its platform.
    pub(crate) fn offer(&mut self, name: &str, build: &mut Build, launch: Launch, only: bool) {
        if build.target.platform.is_empty() {
            build.target.platform = platform_of(&build.bundle, &launch);
        }
        if only || this_host().runs(&build.target) {
            self.launches.entry(name.to_owned()).or_insert(launch);
        }
    }

    /// `locate` gives an error the place of the part that is at fault.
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
        let mut warnings = Vec::new();
        for (index, board) in tournament.boards.iter().enumerate() {
            let (rounds, configuration) = (board.rounds, board.configuration.name().to_owned());
            let mut source = match OpeningSource::new(board, tournament.seed, &self.books) {
                Ok(source) => source,
                Err(cause) => {
                    return Err(locate(
                        Part::Board(index),
                        LoadCause::Openings { configuration, cause },
                    ));
                }
            };
            warnings.extend(source.warnings().iter().cloned().map(LoadWarning::Book));
            if rounds > 1 && source.count_if_at_most(1).is_some() {
                warnings.push(LoadWarning::OneOpening { rounds, configuration });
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

/// Empty for a script, and for an interpreter, since each worker uses its own.
fn platform_of(bundle: &Bundle, launch: &Launch) -> String {
    let is_bundled =
        bundle.command.first().is_some_and(|word| bundle.file_meant_by(word).is_some());
    Header::read(&launch.program)
        .and_then(|it| it.platform)
        .filter(|_| is_bundled)
        .unwrap_or_default()
}
