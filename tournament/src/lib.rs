//! What a tournament is: its file, time controls, openings, jobs and game records.
//!
//! Whatever the arbiter and the workers must agree on, such as how a [`Clock`] runs, is a pure
//! state machine here, so that the arbiter can check what a worker did by running the same code.

mod adjudication;
mod book;
mod check;
mod clock;
mod engine;
mod file;
mod format;
mod hash;
mod host;
mod id;
mod job;
mod numbered_backup;
mod openings;
mod output_warning;
mod platform;
mod random_openings;
mod record;
mod registered;
mod resources;
mod sequential;
mod source_file;
mod story;
mod time_control;
mod time_scale;
mod tournament;
mod transcript;
mod update;

pub use adjudication::{Adjudication, Adjudicator, Draw, Resign, Syzygy};
pub use book::{Book, BookError, BookFormat, EngineBook, EngineBooks, Library, OpenBook, Order};
pub use check::{CheckReport, CheckStep, Verdict};
pub use clock::Clock;
pub use engine::{
    Builtin, Bundle, BundledFile, Confinement, Engine, Launch, MAX_BUNDLE_BYTES, Program, Protocol,
};
pub use file::{
    BotFlags, Gatherer, LoadError, Loaded, Reach, Submission, default_name, load, load_board,
    load_bot, schemas,
};
pub use format::Format;
pub use hash::{BadHash, ContentHash};
pub use host::{Build, Host, Room, Target};
pub use id::{BadId, TournamentId};
pub use job::{Conditions, Job, JobKey, PlannedGame, Player, Recording};
pub use numbered_backup::move_to_numbered_backup;
pub use openings::{Opening, OpeningChoice, OpeningError, OpeningPolicy, OpeningSource, Openings};
pub use output_warning::{OutputFlaw, OutputWarning};
pub use record::GameRecord;
pub use registered::{BadEngineRef, EngineRef, MAX_BOT_CONFIGURATIONS};
pub use sequential::{SequentialTest, SprtModel};
pub use source_file::{FileKind, SourceFile, is_named_as_network};
pub use story::Story;
pub use time_control::{BadTimeControl, TimeControl};
pub use time_scale::TimeScale;
pub use tournament::{BoardSettings, Invalid, Pairing, Tournament};
pub use transcript::{
    Details, EngineId, Fault, Labels, MAX_PLIES, Report, Rule, Ruling, Score, Thought, Transcript,
};
pub use update::RefusedChange;
