//! `rookery board search`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rookery_files::load_board;
use rookery_lab::{Candidate, Lab, Search, SearchContext, SearchOrigin, Symmetry};
use rookery_proto::v1::Fairness;
use serde_json::json;

use super::self_play::{SelfPlayArguments, temporary_data_folder};
use crate::runtime::stop_token;
use crate::status::boards;
use crate::{Output, Result, bad_input, failed, note, output_files, parsers, warn};

#[derive(clap::Args)]
pub struct Arguments {
    /// The board to start from: a built-in name, or the path of a board file
    #[arg(conflicts_with_all = ["size", "seats"])]
    board: Option<String>,
    /// Start from an empty board of this size instead
    #[arg(long, value_name = "WxH", default_value = "8x8", value_parser = parsers::size)]
    size: (usize, usize),
    /// How many players the empty board gets
    #[arg(long, value_name = "N", default_value = "2")]
    seats: usize,
    /// The symmetry that every new board must have [default: any that fits]
    #[arg(long, value_parser = parsers::symmetry())]
    symmetry: Option<Symmetry>,
    /// How long to search
    #[arg(long, value_name = "N", default_value = "10", value_parser = parsers::minutes)]
    minutes: Duration,
    /// How many boards to write
    #[arg(long, value_name = "N", default_value = "3", value_parser = clap::value_parser!(u8).range(1..))]
    keep: u8,
    /// The folder to write the boards to
    #[arg(long, value_name = "DIR", default_value = "found")]
    out: PathBuf,
    #[command(flatten)]
    self_play: SelfPlayArguments,
}

pub async fn run(arguments: Arguments, out: Output) -> Result<()> {
    let Arguments { size: (width, height), seats, out: folder, self_play, .. } = arguments;
    let origin = match &arguments.board {
        Some(board) => SearchOrigin::Board(load_board(board, Path::new("")).map_err(bad_input)?),
        None => SearchOrigin::Size { width, height, seats },
    };
    let search = Search::new(&origin, arguments.symmetry, self_play.seed).map_err(bad_input)?;
    // Check the folder now, so that a bad path does not lose the search's results.
    fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder)).map_err(|cause| {
        bad_input!("cannot write to {}: {cause}; choose another --out", folder.display())
    })?;

    let (data, stop) = (temporary_data_folder()?, stop_token()?);
    let mut lab = Lab::open(data.path(), Default::default()).await?;
    note!(
        "Searching for {}. Ctrl-C writes the best boards so far",
        indicatif::HumanDuration(arguments.minutes)
    );
    let settings = self_play.settings()?;
    let context = SearchContext { lab: &mut lab, settings, stop: stop.clone(), report: &note };
    let (found, surveyed) = search.run(context, arguments.minutes, arguments.keep.into()).await?;
    lab.close().await?;
    if found.is_empty() {
        return Err(failed("no game ended in that time; give more --minutes"));
    }

    let files = found.iter().map(|one| write(one, &folder)).collect::<Result<Vec<_>, _>>()?;
    let statuses: Vec<_> = found.into_iter().map(|one| one.status).collect();
    if statuses[0].verdict() != Fairness::Fair {
        warn("no board was shown to be fair; search on from the first, or give more --minutes");
    }
    if out.json {
        out.json(&json!({"surveyed": surveyed, "files": files, "configurations": boards::json(&statuses)}))?;
    } else {
        let (summary, parts) = (boards::text(&statuses), boards::parts_text(&statuses));
        let files = files.join("\n");
        out.text(format_args!("{summary}\n\n{parts}\n\nThe best of {surveyed} boards:\n{files}"))?;
    }
    match stop.is_cancelled() {
        true => Err(failed("interrupted; these are the best boards so far")),
        false => Ok(()),
    }
}

/// Writes a board file, with its survey results in a comment, and returns its path.
fn write(Candidate { board, status, .. }: &Candidate, folder: &Path) -> Result<String> {
    let path = folder.join(format!("{}.toml", board.name()));
    let [skew, playability] = [status.skew, status.playability].map(Option::unwrap_or_default);
    let text = format!(
        "# In {} games: {}, with skew {skew:.2} and playability {playability:.2}.\n{}",
        status.games,
        status.verdict().word(),
        board.to_board_file()
    );
    output_files::write(&path, &text)?;
    Ok(path.display().to_string())
}
