//! Syzygy endgame tables. Only their win-draw-loss files are read.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use pyrrhic_rs::{Color, EngineAdapter, TBError, TableBases, WdlProbeResult};
use rookery_os::path::{LIST_SEPARATOR, without_drive_letter};
use rookery_rules::{Kind, Position, Seat};

/// How a win-draw-loss file begins.
const MAGIC: [u8; 4] = [0x71, 0xe8, 0x23, 0x5d];

/// The Syzygy tables of this process, which can have only one set.
#[derive(Clone)]
pub struct Tablebases {
    prober: TableBases<Attacks>,
    /// How many pieces the largest table has.
    pieces: usize,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot use the Syzygy tables in {place}: {cause}")]
pub struct TablebasesError {
    place: String,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("{0}; name a folder of .rtbw files")]
    Folder(#[from] io::Error),
    #[error("it holds no .rtbw file; name the folder that does")]
    NoTable,
    #[error("{0}.rtbw is cut short or is no table; fetch it again")]
    Damaged(String),
    #[error("{0}.rtbw: {1}; fix it or remove it")]
    Unreadable(String, io::Error),
    #[error("this process has opened tables already")]
    AlreadyOpen,
    #[error("the prober does not start ({0:?})")]
    Prober(TBError),
}

impl Tablebases {
    /// Finds the tables in these folders, which are separated as in `PATH`.
    pub fn open(folders: &str) -> Result<Self, TablebasesError> {
        let refuse = |place: &str, cause| TablebasesError { place: place.to_owned(), cause };
        let (mut pieces, mut for_prober) = (0, Vec::new());
        for folder in folders.split(LIST_SEPARATOR) {
            pieces = pieces
                .max(largest_table(Path::new(folder)).map_err(|cause| refuse(folder, cause))?);
            let path = without_drive_letter(Path::new(folder));
            for_prober.push(path.map_err(|cause| refuse(folder, Cause::Folder(cause)))?);
        }
        if pieces == 0 {
            return Err(refuse(folders, Cause::NoTable));
        }
        let prober = TableBases::new(for_prober.join(":")).map_err(|error| match error {
            TBError::AlreadyInitialized => Cause::AlreadyOpen,
            other => Cause::Prober(other),
        });
        Ok(Self { prober: prober.map_err(|cause| refuse(folders, cause))?, pieces })
    }

    /// Returns `Some(winner)` for a position in the tables, where a `winner` of `None` is a draw.
    ///
    /// The tables assume a halfmove clock of 0, as after the capture by which a game enters them.
    pub(crate) fn winner(&self, position: &Position, ignore_fifty: bool) -> Option<Option<Seat>> {
        if (position.halfmove_clock() > 0 && !ignore_fifty)
            || position.pieces().count() > self.pieces
        {
            return None;
        }
        let fen = position.fen();
        let mut rights = fen.split(' ').skip(2);
        let en_passant = match (rights.next()?, rights.next()?.as_bytes()) {
            ("-", &[file, rank]) => u32::from(rank - b'1') * 8 + u32::from(file - b'a'),
            ("-", _) => 0,
            _ => return None,
        };
        let squares = |keep: &dyn Fn(Seat, Kind) -> bool| {
            let kept = position.pieces().filter(|(_, piece)| keep(piece.seat, piece.kind));
            kept.fold(0, |set, (square, _)| set | 1_u64 << (square.rank() * 8 + square.file()))
        };
        let [white, black] = [0, 1].map(|index| squares(&|seat, _| seat.index() == index));
        let [kings, queens, rooks, bishops, knights, pawns] =
            [Kind::King, Kind::Queen, Kind::Rook, Kind::Bishop, Kind::Knight, Kind::Pawn]
                .map(|wanted| squares(&|_, kind| kind == wanted));
        let mover = position.turn();
        let is_white = mover.index() == 0;
        let probe = self.prober.probe_wdl(
            white, black, kings, queens, rooks, bishops, knights, pawns, en_passant, is_white,
        );
        Some(match (probe.ok()?, ignore_fifty) {
            (WdlProbeResult::Win, _) | (WdlProbeResult::CursedWin, true) => Some(mover),
            (WdlProbeResult::Loss, _) | (WdlProbeResult::BlessedLoss, true) => {
                Seat::new(3 - mover.number())
            }
            _ => None,
        })
    }
}

/// Returns the number of pieces in a folder's largest table, or 0 if it has none.
///
/// Also checks each table, since the prober would read past the end of one that is cut short.
fn largest_table(folder: &Path) -> Result<usize, Cause> {
    let mut pieces = 0;
    for entry in folder.read_dir()? {
        let name = entry?.file_name();
        let table = name.to_str().and_then(|name| name.strip_suffix(".rtbw"));
        let Some(table) = table.filter(|table| table.starts_with('K')) else { continue };
        match is_whole(&folder.join(&name)) {
            Ok(true) => pieces = pieces.max(table.len() - "v".len()),
            Ok(false) => return Err(Cause::Damaged(table.into())),
            Err(cause) => return Err(Cause::Unreadable(table.into(), cause)),
        }
    }
    Ok(pieces)
}

/// A table is padded to a multiple of 64 bytes, and then has a checksum of 16.
fn is_whole(path: &Path) -> io::Result<bool> {
    let length = path.metadata()?.len();
    if length < 64 || length % 64 != 16 {
        return Ok(false);
    }
    let mut start = [0; 4];
    File::open(path)?.read_exact(&mut start)?;
    Ok(start == MAGIC)
}

/// The attack sets that the prober asks for. It runs about once a game, so these walk square by square.
#[derive(Clone)]
struct Attacks;

const STRAIGHT: [(i64, i64); 4] = [(1, 0), (-1, 0), (0, 1), (0, -1)];
const DIAGONAL: [(i64, i64); 4] = [(1, 1), (-1, 1), (1, -1), (-1, -1)];
const KNIGHT_STEPS: [(i64, i64); 8] =
    [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)];
/// With every square taken, a ray is one step long.
const FULL: u64 = u64::MAX;

fn rays(square: u64, steps: &[(i64, i64)], occupied: u64) -> u64 {
    let mut reached = 0;
    for (across, up) in steps {
        let (mut file, mut rank) = (square as i64 % 8 + across, square as i64 / 8 + up);
        while (0..8).contains(&file) && (0..8).contains(&rank) {
            let bit = 1 << (rank * 8 + file);
            reached |= bit;
            if occupied & bit != 0 {
                break;
            }
            (file, rank) = (file + across, rank + up);
        }
    }
    reached
}

impl EngineAdapter for Attacks {
    fn pawn_attacks(color: Color, square: u64) -> u64 {
        rays(square, if color == Color::White { &DIAGONAL[..2] } else { &DIAGONAL[2..] }, FULL)
    }

    fn knight_attacks(square: u64) -> u64 {
        rays(square, &KNIGHT_STEPS, FULL)
    }

    fn bishop_attacks(square: u64, occupied: u64) -> u64 {
        rays(square, &DIAGONAL, occupied)
    }

    fn rook_attacks(square: u64, occupied: u64) -> u64 {
        rays(square, &STRAIGHT, occupied)
    }

    fn queen_attacks(square: u64, occupied: u64) -> u64 {
        Self::bishop_attacks(square, occupied) | Self::rook_attacks(square, occupied)
    }

    fn king_attacks(square: u64) -> u64 {
        Self::queen_attacks(square, FULL)
    }
}
