//! Values as JSON, and as files that are named by their signature.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use rookery_rules::{Configuration, Kind};
use serde::{Deserialize, Serialize};

use super::{Layout, Values};
use crate::eval::terms::{Pair, SLOTS, Term};

const FORMAT: u32 = 1;
/// Several times the values of 16 unlike seats on the largest board.
const MAX_FILE_BYTES: u64 = 8 << 20;
/// A hundred pawns. It keeps every sum far from overflow.
pub const MAX_WEIGHT: i32 = 100_000;

/// Why values cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ValuesError {
    /// The text is not what training writes.
    #[error("{0}; give what `rookery board train` wrote")]
    Malformed(String),
    /// The file cannot be opened or read.
    #[error("{0}; give a file or folder that `rookery board train` wrote")]
    Unreadable(#[from] io::Error),
    /// One of the above, in this file.
    #[error("{}: {}", .0.display(), .1)]
    InFile(PathBuf, Box<ValuesError>),
}

#[derive(Serialize, Deserialize)]
#[serde(expecting = "an object with a board's values")]
struct Stored {
    format: u32,
    signature: String,
    games: u64,
    board: Configuration,
    /// A term that is left out keeps its untrained weights.
    terms: BTreeMap<String, Vec<Pair>>,
    /// For each group of seats that stand alike and each kind, a table for each phase.
    squares: Vec<BTreeMap<String, [Vec<i32>; 2]>>,
}

/// Read first, so that a later format is named as such whatever else it holds.
#[derive(Deserialize)]
#[serde(expecting = "an object with a board's values")]
struct Versioned {
    format: u32,
}

impl Values {
    /// The name of the file for a board's values, in a folder of them.
    pub fn file_name(board: &Configuration) -> String {
        format!("{}.json", board.signature())
    }

    /// Reads those for `board` from a file, or from its own file in a folder. It is `None` if they
    /// are another board's, or if the folder has none.
    ///
    /// # Errors
    /// If the path does not exist, or the file cannot be read or understood.
    pub fn read(path: &Path, board: &Configuration) -> Result<Option<Self>, ValuesError> {
        let file = if path.is_dir() { path.join(Self::file_name(board)) } else { path.to_owned() };
        if path.is_dir() && !file.exists() {
            return Ok(None);
        }
        let read = || Self::from_json(&rookery_text::read(&file, MAX_FILE_BYTES)?);
        match read() {
            Ok(values) => Ok(Some(values).filter(|values| values.fit(board))),
            Err(cause) => Err(ValuesError::InFile(file, Box::new(cause))),
        }
    }

    /// Them as JSON on one line, which is a whole file and also a value for the option `Values`.
    pub fn to_json(&self) -> String {
        let terms = Term::ALL.map(|(term, name)| {
            let used = self.weights[term].iter().rposition(|&pair| pair != [0; 2]);
            (name.to_owned(), self.weights[term][..used.map_or(0, |last| last + 1)].to_vec())
        });
        let table = self.board.width() * self.board.height();
        let phases = |table: &[Pair]| [0, 1].map(|at| table.iter().map(|pair| pair[at]).collect());
        let group = |group: &[Pair]| {
            let names = Kind::ALL.map(|kind| kind.name().to_owned());
            names.into_iter().zip(group.chunks(table).map(phases)).collect()
        };
        let stored = Stored {
            format: FORMAT,
            signature: self.board.signature().to_owned(),
            games: self.games,
            board: self.board.clone(),
            terms: terms.into(),
            squares: self.squares.chunks(table * Kind::ALL.len()).map(group).collect(),
        };
        serde_json::to_string(&stored).expect("every key is a string")
    }

    pub(crate) fn from_json(text: &str) -> Result<Self, ValuesError> {
        let unreadable = |cause: serde_json::Error| ValuesError::Malformed(cause.to_string());
        let Versioned { format } = serde_json::from_str(text).map_err(unreadable)?;
        if format != FORMAT {
            let cause =
                format!("these values have format {format}, and this rookery reads {FORMAT}");
            return Err(ValuesError::Malformed(cause));
        }
        Self::check(serde_json::from_str(text).map_err(unreadable)?).map_err(ValuesError::Malformed)
    }

    fn check(stored: Stored) -> Result<Self, String> {
        if stored.signature != stored.board.signature() {
            return Err("`signature` is not that of `board`".into());
        }
        let mut values = Self { games: stored.games, ..Self::untrained(&stored.board) };
        for (name, weights) in &stored.terms {
            let known = Term::ALL.iter().find(|(_, known)| known == name);
            let &(term, _) = known.ok_or_else(|| format!("no term is named {name:?}"))?;
            if weights.len() > SLOTS {
                return Err(format!("the term {name:?} has more than {SLOTS} weights"));
            }
            values.weights[term] =
                std::array::from_fn(|slot| weights.get(slot).copied().unwrap_or_default());
        }
        let layout = Layout::new(&stored.board);
        values.squares.clear();
        for (group, kind) in stored.squares.iter().flat_map(|g| Kind::ALL.map(|kind| (g, kind))) {
            let fits = |tables: &&[Vec<i32>; 2]| tables.iter().all(|t| t.len() == layout.squares);
            let [opening, ending] = group.get(kind.name()).filter(fits).ok_or_else(|| {
                format!("`squares` needs two tables of {} for {:?}", layout.squares, kind.name())
            })?;
            values.squares.extend(opening.iter().zip(ending).map(|(&a, &b)| [a, b]));
        }
        if values.squares.len() != layout.cells() {
            return Err("`squares` needs one entry for each group of seats that stand alike".into());
        }
        let mut weights = values.weights.0.iter().flatten().chain(&values.squares).flatten();
        match weights.find(|weight| weight.unsigned_abs() > MAX_WEIGHT as u32) {
            Some(weight) => Err(format!("the weight {weight} is beyond ±{MAX_WEIGHT}")),
            None => Ok(values),
        }
    }
}
