//! Rewording errors and warnings so that their hints name `match`'s flags, not a tournament file's keys.

use rookery_files::{LoadCause, LoadError, LoadWarning, ProgramError};
use rookery_lab::EngineProblem;
use rookery_rules::Termination;
use rookery_tournament::InvalidTournament;
use rookery_worker::{Mismatch, MismatchCause, StartError};

pub fn of_program(error: &ProgramError) -> String {
    match error {
        ProgramError::DirIsNoFolder(dir) => {
            format!("dir= is {}, which is not a folder", dir.display())
        }
        ProgramError::EmptyCommand => "cmd= is empty; name the program to run".into(),
        ProgramError::NotExecutable(path) => format!(
            "{} is not executable; `chmod +x` it, or put its interpreter first in cmd=",
            path.display()
        ),
        ProgramError::NotInstalled { typed, dir } => format!(
            "the program {typed:?} is not found in {} or in PATH; install it, or give its path in cmd=",
            dir.display()
        ),
        ProgramError::NotFound { typed, path } => format!(
            "the program {typed:?} is not found: {} does not exist; build it, or fix cmd=",
            path.display()
        ),
        other => other.to_string(),
    }
}

pub fn of_tournament(error: &LoadError) -> String {
    match *error.cause {
        LoadCause::Tournament(InvalidTournament::StartTimeout) => {
            "-startup-ms must be above 0".into()
        }
        _ => error.to_string(),
    }
}

pub fn of_openings(warning: &LoadWarning) -> String {
    match warning {
        LoadWarning::OneOpening { rounds, configuration } => format!(
            "all {rounds} rounds on {configuration} start from one position, so engines may repeat \
             their games; add -openings file=BOOK"
        ),
        other => other.to_string(),
    }
}

pub fn of_engine(problem: &EngineProblem) -> String {
    match problem {
        EngineProblem::Start(error) => of_start(error),
        EngineProblem::Mismatch(mismatch) => of_mismatch(mismatch),
        EngineProblem::AbsolutePath { engine, file } => format!(
            "engine {engine:?} opens {} by its absolute path, which it would not find on a worker; \
             have it use a path from its dir=, or name the file in one of its options",
            file.display()
        ),
        EngineProblem::FileLeftBehind { engine, file } => format!(
            "engine {engine:?} looks for {}, which it would not find on a worker; keep that file \
             within its dir=",
            file.display()
        ),
        EngineProblem::CopyFails(error) => {
            format!("{}\nIt plays here, but not with only what would be uploaded", of_start(error))
        }
        other => other.to_string(),
    }
}

fn of_start(error: &StartError) -> String {
    let StartError::Fault(fault) = error else { return error.to_string() };
    let protocol = fault.protocol;
    fault.with_hint(&match fault.reason {
        Termination::Stall => format!(
            "check that it speaks {protocol}, as its proto= says, and flushes its output, or raise -startup-ms"
        ),
        _ => format!("check its cmd=, dir= and options, and that it speaks {protocol}"),
    })
}

fn of_mismatch(mismatch @ Mismatch { engine, game, cause }: &Mismatch) -> String {
    let hint = match cause {
        MismatchCause::UciRules { .. } => {
            "give it legal_moves=true if it can choose among `searchmoves`, or choose another -variant"
        }
        MismatchCause::XboardBoard | MismatchCause::XboardVariant(_) | MismatchCause::UsiGame => {
            "choose another -variant"
        }
        MismatchCause::XboardNodes => "give it tc=, st= or depth= instead",
        MismatchCause::XboardNodesAndTime => "give it only one of them",
        MismatchCause::XboardWholeSeconds => return mismatch.to_string(),
    };
    format!("engine {engine:?} cannot play {game}: {cause}; {hint}")
}
