//! Reading and writing values files, which are JSON and named by the board's signature.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use rookery_rules::{Configuration, Kind, Variant};
use serde::{Deserialize, Serialize};

use super::{TableLayout, Values};
use crate::eval::terms::{SLOTS, TERMS, Tapered, Term};

const FORMAT: u32 = 1;
/// Several times the size of the values for 16 different armies on the largest board.
const MAX_FILE_BYTES: u64 = 8 << 20;
/// The limit on a weight: 100 pawns, which keeps every sum far from overflow.
pub const MAX_WEIGHT: i32 = 100_000;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ValuesError {
    #[error("{0}; give what `rookery board train` wrote")]
    Malformed(#[from] MalformedValues),
    #[error("{0}; give a file or folder that `rookery board train` wrote")]
    Unreadable(#[from] io::Error),
    #[error("{}: {}", .0.display(), .1)]
    InFile(PathBuf, Box<ValuesError>),
}

/// What is wrong with the text of a values file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MalformedValues {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("these values have format {0}, and this rookery reads {FORMAT}")]
    Format(u32),
    #[error("`signature` does not match `board`")]
    Signature,
    #[error("no term is named {0:?}")]
    UnknownTerm(String),
    #[error("the term {0:?} has more than {SLOTS} weights")]
    LongTerm(String),
    /// The piece-square tables of this kind are missing, or lack this number of squares.
    #[error("`squares` needs two tables of {1} for {kind:?}", kind = .0.name())]
    TableSize(Kind, usize),
    #[error("`squares` needs one entry for each group of seats with symmetric armies")]
    TableCount,
    #[error("the weight {0} is beyond ±{MAX_WEIGHT}")]
    Weight(i32),
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with a board's values")]
struct Stored {
    format: u32,
    signature: String,
    games: u64,
    board: Configuration,
    /// A term that is left out keeps its untrained weights.
    terms: BTreeMap<String, Vec<Tapered>>,
    /// Piece-square bonuses, by group of symmetric seats, piece kind and phase.
    squares: Vec<BTreeMap<String, [Vec<i32>; 2]>>,
}

/// Parsed first, so that a file in a newer format is reported as such.
#[derive(Deserialize)]
#[serde(expecting = "an object with a board's values")]
struct Versioned {
    format: u32,
}

impl Values {
    /// Returns the file name that a board's values have within a folder of values.
    pub fn file_name(board: &Configuration) -> String {
        format!("{}.json", board.signature())
    }

    /// Reads the values for `board` from a file, or from a folder of values files. Returns `None`
    /// if the file is for another board, or if the folder has no file for `board`.
    ///
    /// # Errors
    /// The path does not exist, or the file is unreadable or malformed.
    pub fn read(path: &Path, board: &Configuration) -> Result<Option<Self>, ValuesError> {
        let file = if path.is_dir() { path.join(Self::file_name(board)) } else { path.to_owned() };
        if path.is_dir() && !file.exists() {
            return Ok(None);
        }
        let read = || Ok(Self::from_json(&rookery_text::read(&file, MAX_FILE_BYTES)?)?);
        match read() {
            Ok(values) => Ok(Some(values).filter(|values| values.applies_to(board))),
            Err(cause) => Err(ValuesError::InFile(file, Box::new(cause))),
        }
    }

    /// Returns the values as one line of JSON, for a values file or the option `Values`.
    pub fn to_json(&self) -> String {
        let is_used =
            |(term, ..): &(Term, _, _)| !term.is_fairy() || self.board.variant() == Variant::Fairy;
        let terms = TERMS.into_iter().filter(is_used).map(|(term, name, _)| {
            let used = self.weights[term].iter().rposition(|&pair| pair != [0; 2]);
            (name.to_owned(), self.weights[term][..used.map_or(0, |last| last + 1)].to_vec())
        });
        let table = self.board.width() * self.board.height();
        let phases =
            |table: &[Tapered]| [0, 1].map(|at| table.iter().map(|pair| pair[at]).collect());
        let group = |group: &[Tapered]| {
            let names = Kind::ORTHODOX.map(|kind| kind.name().to_owned());
            names.into_iter().zip(group.chunks(table).map(phases)).collect()
        };
        let stored = Stored {
            format: FORMAT,
            signature: self.board.signature().to_owned(),
            games: self.games,
            board: self.board.clone(),
            terms: terms.collect(),
            squares: self.squares.chunks(table * Kind::ORTHODOX.len()).map(group).collect(),
        };
        serde_json::to_string(&stored).expect("every key is a string")
    }

    pub(crate) fn from_json(text: &str) -> Result<Self, MalformedValues> {
        let Versioned { format } = serde_json::from_str(text)?;
        if format != FORMAT {
            return Err(MalformedValues::Format(format));
        }
        let stored: Stored = serde_json::from_str(text)?;
        if stored.signature != stored.board.signature() {
            return Err(MalformedValues::Signature);
        }
        let mut values = Self { games: stored.games, ..Self::untrained(&stored.board) };
        for (name, weights) in &stored.terms {
            let known = TERMS.iter().find(|(_, known, _)| known == name);
            let &(term, ..) = known.ok_or_else(|| MalformedValues::UnknownTerm(name.clone()))?;
            if weights.len() > SLOTS {
                return Err(MalformedValues::LongTerm(name.clone()));
            }
            values.weights[term] =
                std::array::from_fn(|slot| weights.get(slot).copied().unwrap_or_default());
        }
        let layout = TableLayout::new(&stored.board);
        values.squares.clear();
        for (group, kind) in
            stored.squares.iter().flat_map(|g| Kind::ORTHODOX.map(|kind| (g, kind)))
        {
            let fits = |tables: &&[Vec<i32>; 2]| tables.iter().all(|t| t.len() == layout.squares);
            let tables = group.get(kind.name()).filter(fits);
            let [opening, ending] =
                tables.ok_or(MalformedValues::TableSize(kind, layout.squares))?;
            values.squares.extend(opening.iter().zip(ending).map(|(&a, &b)| [a, b]));
        }
        if values.squares.len() != layout.cells() {
            return Err(MalformedValues::TableCount);
        }
        let mut weights = values.weights.0.iter().flatten().chain(&values.squares).flatten();
        match weights.find(|weight| weight.unsigned_abs() > MAX_WEIGHT as u32) {
            Some(&weight) => Err(MalformedValues::Weight(weight)),
            None => Ok(values),
        }
    }
}
