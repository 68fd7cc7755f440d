//! Collecting where a tournament's programs and books lie on this machine.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use super::{
    LoadError,
    layout::Finder,
    program::{NotFound, Wanted},
};
use crate::{
    Build, Bundle, ContentHash, Host, Launch, Library, OpeningSource, Openings, Program,
    Tournament, platform, tournament::Part,
};

/// A tournament, and where its parts lie on this machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loaded {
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
    pub warnings: Vec<String>,
    /// Whether the file has no `seed`, so that one was drawn.
    pub seed_is_drawn: bool,
}

impl Loaded {
    /// The tournament as an edit of a stored one, which keeps its seed unless the file names another.
    pub fn as_edit(&self, stored_seed: u64) -> Tournament {
        let seed = if self.seed_is_drawn { stored_seed } else { self.tournament.seed };
        Tournament { seed, ..self.tournament.clone() }
    }
}

/// Makes a [`Loaded`] from parts, as a tournament file or a command line gives them.
#[derive(Default)]
pub struct Gatherer {
    finder: Finder,
    launches: HashMap<String, Launch>,
    books: Library,
}

impl Gatherer {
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
    ) -> Result<Program, LoadError> {
        let wanted = Wanted { command, files, options, dir, base: Path::new("") };
        let (bundle, launch) = self
            .find(name, &wanted)
            .map_err(|missing| LoadError { place: None, message: missing.message })?;
        self.launches.insert(name.to_owned(), launch);
        Ok(Program::Bundle(bundle))
    }

    /// How [`Self::program`] would have a program started here.
    pub fn launch(command: &[String], options: &[(String, String)]) -> Result<Launch, LoadError> {
        if command.is_empty() {
            return Err(LoadError { place: None, message: "name the engine's program".into() });
        }
        let here = Path::new(".");
        let found =
            Finder::default().find(&Wanted { command, files: &[], options, dir: here, base: here });
        Ok(found.map_err(|missing| LoadError { place: None, message: missing.message })?.1)
    }

    /// Checks the tournament and its openings.
    pub fn finish(self, mut tournament: Tournament) -> Result<Loaded, LoadError> {
        for engine in &mut tournament.engines {
            if let (Program::Bundle(bundle), Some(launch)) =
                (&engine.program, self.launches.get(&engine.name))
            {
                engine.target.platform = platform_of(bundle, launch);
            }
        }
        self.finish_with(tournament, |_, message| LoadError { place: None, message })
    }

    pub(super) fn find(
        &mut self,
        name: &str,
        wanted: &Wanted<'_>,
    ) -> Result<(Bundle, Launch), NotFound> {
        let named = |missing: NotFound| NotFound {
            message: format!("engine {name:?}: {}", missing.message),
            ..missing
        };
        self.finder.find(wanted).map_err(named)
    }

    /// Completes a build's target, and runs the engine from it if it is the first that fits here.
    /// An engine's only program is tried in any case, since the kernel may emulate its platform.
    pub(super) fn offer(&mut self, name: &str, build: &mut Build, launch: Launch, only: bool) {
        if build.target.platform.is_empty() {
            build.target.platform = platform_of(&build.bundle, &launch);
        }
        if only || Host::here().runs(&build.target) {
            self.launches.entry(name.to_owned()).or_insert(launch);
        }
    }

    /// `locate` gives an error the place of the part that is at fault.
    pub(super) fn finish_with(
        self,
        tournament: Tournament,
        locate: impl Fn(Part, String) -> LoadError,
    ) -> Result<Loaded, LoadError> {
        tournament.check().map_err(|invalid| locate(invalid.part, invalid.to_string()))?;
        let (mut sources, mut warnings) = (self.finder.into_sources(), Vec::new());
        for (index, board) in tournament.boards.iter().enumerate() {
            let name = board.configuration.name();
            let mut source =
                OpeningSource::new(board, tournament.seed, &self.books).map_err(|cause| {
                    locate(Part::Board(index), format!("configuration {name:?}: {cause}"))
                })?;
            warnings.extend(source.warnings());
            if board.rounds > 1 && source.count_if_at_most(1).is_some() {
                warnings.push(format!(
                    "all {} rounds on {name} start from one position, so engines may repeat their games; \
                     give the openings a book or `random_plies`",
                    board.rounds
                ));
            }
            if let Openings::Book(book) = &board.openings {
                sources.extend(self.books.path(book.hash).map(|path| (book.hash, path)));
            }
        }
        Ok(Loaded {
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

/// Empty for a script, and for an interpreter, since each worker uses its own.
fn platform_of(bundle: &Bundle, launch: &Launch) -> String {
    let is_bundled =
        bundle.command.first().is_some_and(|word| bundle.file_meant_by(word).is_some());
    platform::of_program(&launch.program).filter(|_| is_bundled).unwrap_or_default()
}
