//! `rookery board`: looking at boards, and playing, training and searching for them.

mod describe;
mod diagram;
mod import;
mod moves;
mod perft;
mod play;
mod search;
mod self_play;
mod survey;
mod train;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use rookery_rules::{Configuration, Position};
use tracing::Level;

use crate::runtime::block_on;
use crate::{Output, Result, bad_input};

/// If this variable is set to anything but `0`, moves are generated without AVX2 and BMI2.
const PORTABLE_VARIABLE: &str = "ROOKERY_PORTABLE";
/// Deeper than any perft can finish, yet shallow enough for any thread's stack.
const MAX_PERFT_DEPTH: i64 = 64;

#[derive(Subcommand)]
pub enum BoardCommand {
    /// List the built-in configurations
    #[command(after_help = "Example:\n  rookery board list")]
    List,
    /// Draw a board, with its rules
    #[command(after_help = "Example:\n  rookery board show cross-4p\n  \
        rookery board show cross-4p --svg > cross.svg\n\n\
        A terminal gets colours, unless NO_COLOR is set.")]
    Show {
        #[command(flatten)]
        argument: BoardArgument,
        /// Print an SVG picture of the board instead
        #[arg(long)]
        svg: bool,
    },
    /// Check a board file, and print its signature
    #[command(after_help = "Example:\n  rookery board check boards/mine.toml")]
    Check(BoardArgument),
    /// Print a board file for a variant of Fairy-Stockfish, or a board of the OtherChess program
    #[command(
        after_help = "Examples:\n  rookery board import variants.ini --name minihouse > minihouse.toml\n  rookery board import saved.json > saved.toml"
    )]
    Import {
        /// Fairy-Stockfish's variants.ini, or the JSON of the OtherChess program
        file: PathBuf,
        /// The variant to take from a variants.ini that has several
        #[arg(long)]
        name: Option<String>,
    },
    /// List the legal moves of a position, or say how the game has ended
    #[command(after_help = "Example:\n  rookery board moves alltheway --play \"e2e4 e7e5\"")]
    Moves {
        #[command(flatten)]
        start: PositionArguments,
        /// Moves to play first, with spaces between them
        #[arg(long, value_name = "MOVES", allow_hyphen_values = true)]
        play: Option<String>,
    },
    /// Count the sequences of legal moves of a given length
    #[command(after_help = "Example:\n  rookery board perft chess 5 --divide\n\n\
        With ROOKERY_PORTABLE=1, moves are generated without AVX2 and BMI2.")]
    Perft {
        #[command(flatten)]
        start: PositionArguments,
        /// The depth, in plies
        #[arg(value_parser = clap::value_parser!(u32).range(..=MAX_PERFT_DEPTH))]
        depth: u32,
        /// Also print the count for each first move
        #[arg(long)]
        divide: bool,
        /// Share the first moves among this many threads
        #[arg(long, value_name = "N", default_value = "1")]
        threads: NonZeroUsize,
    },
    /// Rank boards by how they play, from the built-in bot's games against itself
    #[command(after_help = "Example:\n  rookery board survey chess boards/mine.toml --games 200")]
    Survey(survey::Arguments),
    /// Vary a board's walls, upgrade squares and armies, and write out the fairest and most playable
    #[command(after_help = "Examples:\n  rookery board search boards/mine.toml\n  \
        rookery board search --size 12x12 --seats 4 --symmetry quarter-turn --minutes 30")]
    Search(search::Arguments),
    /// Learn what each piece is worth on each square of a board, from the built-in bot's games
    #[command(after_help = "Example:\n  rookery board train boards/mine.toml --svg learned.svg")]
    Train(train::Arguments),
    /// Play a board in your browser, against bots or other people
    #[command(
        after_help = "Examples:\n  rookery board play citadel-12x12\n  rookery board play cross-4p --with Ada --against greedy"
    )]
    Play(play::Arguments),
}

#[derive(Args)]
pub struct BoardArgument {
    /// A built-in name, or the path of a board file
    board: String,
}

impl BoardArgument {
    fn load(&self) -> Result<Configuration> {
        load_configuration(&self.board)
    }
}

/// Loads a built-in board by name, or a board file by path.
fn load_configuration(board: &str) -> Result<Configuration> {
    let loaded = rookery_files::load_board(board, Path::new("")).map_err(bad_input)?;
    let portable = std::env::var_os(PORTABLE_VARIABLE).is_some_and(|v| !v.is_empty() && v != "0");
    Ok(if portable { loaded.portable() } else { loaded })
}

#[derive(Args)]
pub struct PositionArguments {
    #[command(flatten)]
    argument: BoardArgument,
    /// The position, if not the board's start
    #[arg(long)]
    fen: Option<String>,
}

impl PositionArguments {
    fn position(&self) -> Result<Position> {
        let configuration = self.argument.load()?;
        let Some(fen) = &self.fen else { return Ok(configuration.start()) };
        configuration.position(fen).map_err(|error| bad_input!("--fen: {error}"))
    }
}

pub fn run(command: BoardCommand, out: Output) -> Result<()> {
    match command {
        BoardCommand::Survey(arguments) => block_on(Level::WARN, survey::run(arguments, out)),
        BoardCommand::Search(arguments) => block_on(Level::WARN, search::run(arguments, out)),
        BoardCommand::Train(arguments) => block_on(Level::WARN, train::run(arguments, out)),
        BoardCommand::Play(arguments) => block_on(Level::WARN, play::run(arguments, out)),
        BoardCommand::List => describe::list(out),
        BoardCommand::Show { argument, svg: false } => describe::show(&argument.load()?, out),
        BoardCommand::Show { argument, svg: true } => describe::show_svg(&argument.load()?, out),
        BoardCommand::Import { file, name } => import::run(&file, name.as_deref(), out),
        BoardCommand::Check(argument) => describe::check(&argument.load()?, out),
        BoardCommand::Moves { start, play } => {
            moves::run(start.position()?, &play.unwrap_or_default(), out)
        }
        BoardCommand::Perft { start, depth, divide, threads } => {
            perft::run(&start.position()?, depth, divide, threads.get(), out)
        }
    }
}
