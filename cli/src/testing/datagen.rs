//! `rookery datagen`: training data from the engine in a Git repository.

use std::path::PathBuf;

use rookery_files::SelfPlay;
use rookery_os::path::PathExt;
use rookery_tournament::{DataFormat, Datagen, Openings};

use super::engines::open_project;
use super::self_play::{SelfPlayArguments, SelfPlayJob};
use crate::training_data::{DataFolder, FileSizeArguments};
use crate::{Output, Result, parsers};

/// Make training data from games of the engine in this Git repository against itself
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rookery datagen --positions 100M --out data\n  rookery datagen --positions 1M --genfens --format bullet-text --out data"
)]
pub struct Arguments {
    /// Play until the games have this many positions
    #[arg(long, value_name = "N", value_parser = parsers::large_count)]
    positions: u64,
    /// The format of the files
    #[arg(long, default_value = "viriformat", value_parser = parsers::data_format())]
    format: DataFormat,
    /// The folder for the numbered files and their manifest
    #[arg(long, value_name = "DIR", default_value = "training-data", conflicts_with = "detach")]
    out: PathBuf,
    #[command(flatten)]
    file_size: FileSizeArguments,
    /// Open each game with this many random moves [default: 8]
    #[arg(long, value_name = "N", conflicts_with_all = ["book", "genfens"])]
    random_plies: Option<u32>,
    /// Take the openings from the engine's `genfens`, with any --book, and with these words added to that command
    #[arg(long, value_name = "WORDS", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    genfens: Option<String>,
    /// Drop an opening if the engine's first score is further from zero than this [default: 1000]
    #[arg(long, value_name = "CENTIPAWNS")]
    max_score: Option<u32>,
    #[command(flatten)]
    pub common: SelfPlayArguments,
}

pub async fn run(arguments: Arguments, out: Output) -> Result<()> {
    let Arguments {
        positions,
        format,
        out: folder,
        file_size,
        random_plies,
        genfens,
        max_score,
        common,
    } = arguments;
    let project = open_project()?;
    let revision = common.revision(&project)?;
    let commit =
        Some(revision.commit + if revision.has_uncommitted_changes { "-dirty" } else { "" });
    let openings = match (genfens, random_plies) {
        (Some(arguments), _) => {
            let absolute = |book: &PathBuf| {
                book.real_path().map_err(|cause| bad_input!("--book {}: {cause}", book.display()))
            };
            let book = common
                .book
                .as_ref()
                .map(absolute)
                .transpose()?
                .map(|path| path.display().to_string());
            Some(Openings::Genfens { book, arguments })
        }
        (None, plies) => {
            plies.map(|plies| if plies == 0 { Openings::Start } else { Openings::Random { plies } })
        }
    };
    let job = SelfPlayJob {
        name: "datagen",
        kind: SelfPlay::Datagen { settings: Datagen { positions, format, commit }, max_score },
        openings,
        bounds: None,
        max_games: None,
        out: (!common.dry_run && !common.detach)
            .then(|| DataFolder::open(&folder, &file_size))
            .transpose()?,
    };
    common.run(&project, job, out).await
}
