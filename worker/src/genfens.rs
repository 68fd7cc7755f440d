//! Getting openings from an engine's own `genfens` command, as OpenBench defines it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use quick_cache::sync::Cache;
use rookery_os::command::CommandFailure;
use rookery_rules::{Configuration, FenError, Position};
use rookery_tournament::{GenfensCall, TournamentId};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use crate::bench::run_with_arguments;
use crate::engine::ProcessSpec;

const PREFIX: &str = "info string genfens ";
/// OpenBench waits this long for each position.
const TIME_EACH: Duration = Duration::from_secs(15);
const CACHED_CALLS: usize = 256;

#[derive(Debug, thiserror::Error)]
pub enum GenfensError {
    #[error("cannot run its genfens: {0}")]
    NotRun(#[from] io::Error),
    #[error("its genfens {0}")]
    Failed(CommandFailure),
    #[error(
        "its genfens printed {printed} lines that start with `{PREFIX}`, and was asked for {asked} with the seed {seed}"
    )]
    TooFew { printed: usize, asked: u32, seed: u64 },
    #[error("its genfens gave {fen:?}, which is no position of this configuration: {cause}")]
    BadFen { fen: String, cause: FenError },
}

/// The output of recent calls. Neighbouring jobs share a call, and each plays another of its positions.
pub(crate) struct Genfens(Cache<(TournamentId, u64), Arc<[String]>>);

impl Default for Genfens {
    fn default() -> Self {
        Self(Cache::new(CACHED_CALLS))
    }
}

impl Genfens {
    /// Dropping the future stops the engine.
    pub async fn position(
        &self,
        tournament: TournamentId,
        call: &GenfensCall,
        spec: &ProcessSpec,
        configuration: &Configuration,
    ) -> Result<Position, GenfensError> {
        let generate = async {
            let (stop, call, spec) = (CancellationToken::new(), call.clone(), spec.clone());
            let _stop_if_dropped = stop.clone().drop_guard();
            spawn_blocking(move || run(&call, &spec, &stop)).await.map_err(io::Error::other)?
        };
        let fens = self.0.get_or_insert_async(&(tournament, call.seed), generate).await?;
        let read = |fen: &String| {
            let shown = || fen.chars().take(200).collect();
            configuration
                .position(fen)
                .map_err(|cause| GenfensError::BadFen { fen: shown(), cause })
        };
        let too_few =
            || GenfensError::TooFew { printed: fens.len(), asked: call.count, seed: call.seed };
        // One bad line must not end a long datagen. Another line takes its place, and the arbiter drops the repeat.
        read(fens.get(call.chosen as usize).ok_or_else(too_few)?)
            .or_else(|error| fens.iter().find_map(|fen| read(fen).ok()).ok_or(error))
    }
}

fn run(
    call: &GenfensCall,
    spec: &ProcessSpec,
    stop: &CancellationToken,
) -> Result<Arc<[String]>, GenfensError> {
    let GenfensCall { count, seed, book, arguments, .. } = call;
    let book =
        book.as_ref().map_or("None".to_owned(), |book| spec.launch.locate(&spec.engine, book));
    let command = format!("genfens {count} seed {seed} book {book} {arguments}");
    // Only lines with `PREFIX` are kept, or an engine's searches could push the FENs out of the kept output.
    let outcome = run_with_arguments(
        &spec.launch,
        &[command.trim_end(), "quit"],
        PREFIX,
        TIME_EACH * *count,
        stop,
    )?;
    let fens = Vec::from_iter(
        outcome
            .output
            .lines()
            .filter_map(|line| Some(line.strip_prefix(PREFIX)?.trim().to_owned())),
    );
    match outcome.failure {
        Some(failure @ (CommandFailure::Limit(_) | CommandFailure::Stopped)) => {
            Err(GenfensError::Failed(failure))
        }
        _ if fens.len() < *count as usize => {
            Err(GenfensError::TooFew { printed: fens.len(), asked: *count, seed: *seed })
        }
        _ => Ok(fens.into()),
    }
}
