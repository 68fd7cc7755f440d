//! Reading the files that users give Rookery: tournaments, boards, bots, engines and opening books.
//!
//! An engine has a type for each stage. It is written as an `EngineTable` in a tournament file, is
//! stored as a [`rookery_tournament::Engine`], and is started from a [`Launch`].

mod archive;
mod board;
mod book;
mod bot;
mod builder;
mod bundler;
mod choices;
mod error;
mod escaped_paths;
mod file_names;
mod git;
mod launch;
mod loader;
mod located;
mod named_files;
mod numbered_backup;
mod openings;
mod parameters;
mod platform;
mod program;
mod schema;
mod source_file;
mod syntax;
mod toml_file;
mod used_files;

pub use board::load_board;
pub use book::{BookCause, BookError, BookLibrary, BookWarning, EngineBooks};
pub use bot::{LoadedBot, PackagesError, PythonTarget, load_bot};
pub use builder::{LoadWarning, LoadedTournament, TournamentBuilder, find_engine};
pub use error::{LoadCause, LoadError};
pub use file_names::{is_named_as_network, is_named_for_learning};
pub use git::{
    BuildSettings, EngineSource, GitError, NetworkFile, Repository, Revision, SourceRequest,
};
pub use launch::{Launch, lay_out};
pub use loader::{EngineProject, SelfPlay, SelfPlayRequest, StageRequest, load, load_upload};
pub use located::Located;
pub use numbered_backup::move_to_numbered_backup;
pub use openings::{OpeningError, OpeningSource};
pub use parameters::{ParameterError, ParameterRequest};
pub use platform::this_host;
pub use program::{EngineProgramError, ProgramError, default_name};
pub use schema::schemas;
pub use source_file::{FileKind, SourceFile, hash_file};
pub use used_files::FileScope;
