//! What a tournament is: its engines, time controls, openings, jobs and game records.
//!
//! Whatever the arbiter and the workers must agree on, such as how a [`Clock`] runs, is a pure
//! state machine here, so that the arbiter can check what a worker did by running the same code.
//! Nothing here opens a file; `rookery-files` does that.

mod adjudication;
mod bench;
mod book;
mod bot;
mod bundle;
mod check;
mod clock;
mod contest;
mod datagen;
mod engine;
mod engine_ref;
mod engine_settings;
mod event;
mod format;
mod game_so_far;
mod hash;
mod host;
mod id;
mod job;
mod job_failure;
mod openings;
mod organiser_ruling;
mod output_warning;
mod random_openings;
mod record;
mod replay;
mod resources;
mod runtimes;
mod sequential;
mod time_control;
mod time_scale;
mod tournament;
mod transcript;
mod tune;
mod update;
mod validation;

pub use adjudication::{Adjudication, Adjudicator, Draw, Resign, Syzygy};
pub use bench::{BenchCheck, BenchRun, BuildReport, WrongBench};
pub use book::{Book, BookFormat, BookOrder, EngineBook};
pub use bot::{InvalidBot, MAX_BOT_CONFIGURATIONS};
pub use bundle::{
    Build, Bundle, BundledFile, InvalidBundle, MAX_BUNDLE_BYTES, MAX_BUNDLE_FILES, PACKAGES_FOLDER,
    Target, possible_paths, replace_path,
};
pub use check::{CheckReport, CheckStep, CheckVerdict};
pub use clock::Clock;
pub use contest::{Contest, InvalidContest};
pub use datagen::{DataError, DataFormat, Datagen};
pub use engine::{Builtin, Engine, Program};
pub use engine_ref::{BadEngineRef, EngineRef};
pub use engine_settings::{EngineSettings, Protocol};
pub use event::{Event, InvalidEvent, NextStage, TieBreakRule};
pub use format::Format;
pub use game_so_far::GameSoFar;
pub use hash::{BadHash, ContentHash};
pub use host::{Host, Resources, UnmetRequirement};
pub use id::{BadId, TournamentId};
pub use job::{Conditions, Job, JobKey, PlannedGame, Player, Recording};
pub use job_failure::{FailureKind, JobFailure};
pub use openings::{GenfensCall, Opening, OpeningChoice, OpeningPolicy, Openings};
pub use organiser_ruling::{OrganiserRuling, RulingKind, result_text};
pub use output_warning::{OutputFlaw, OutputWarning};
pub use random_openings::{NoRandomOpening, RandomOpenings};
pub use record::GameRecord;
pub use replay::Step;
pub use runtimes::{is_runtime_name, is_well_known_runtime, python_minor_version};
pub use sequential::{SequentialTest, SprtModel};
pub use time_control::{BadTimeControl, TimeControl};
pub use time_scale::TimeScale;
pub use tournament::{BoardSettings, Pairing, Tournament};
pub use transcript::{
    EngineId, Fault, MAX_PLIES, MoveInfo, PgnNames, Report, Rule, Ruling, Score, SearchDetails,
    Transcript,
};
pub use tune::{
    EngineOption, InvalidParameter, InvalidTune, MAX_TUNED_PARAMETERS, Tune, TuneMethod,
    TuneValues, TunedParameter,
};
pub use update::RefusedChange;
pub use validation::{InvalidBoard, InvalidEngine, InvalidName, InvalidSprt, InvalidTournament};

/// Converts a type to and from `String` by its `Display` and `FromStr`, which is how serde stores it.
macro_rules! string_conversions {
    ($type:ty) => {
        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }

        impl TryFrom<String> for $type {
            type Error = <$type as std::str::FromStr>::Err;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                text.parse()
            }
        }
    };
}
use string_conversions;
