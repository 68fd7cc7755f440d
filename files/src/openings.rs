//! Handing out a board's openings, whether they come from a book or from random moves.

use rookery_tournament::{
    BoardSettings, NoRandomOpening, Opening, OpeningChoice, Openings, RandomOpenings,
};

use crate::book::{BookError, BookLibrary, BookWarning, OpenBook};

#[derive(Debug, thiserror::Error)]
pub enum OpeningError {
    #[error(transparent)]
    Random(#[from] NoRandomOpening),
    #[error(transparent)]
    Book(#[from] BookError),
}

/// Hands out a board's openings by number, the same ones for the same seed.
///
/// None comes twice before all are used up.
#[derive(Debug)]
pub struct OpeningSource {
    source: Source,
    max_score: Option<u32>,
}

#[derive(Debug)]
enum Source {
    Random(Box<RandomOpenings>),
    Book(Box<OpenBook>),
}

impl OpeningSource {
    /// Returns an error if there is no usable opening. Blocks while a book is indexed.
    pub fn new(
        board: &BoardSettings,
        seed: u64,
        books: &BookLibrary,
    ) -> Result<Self, OpeningError> {
        let random = |plies| RandomOpenings::new(&board.configuration, plies, seed).map(Box::new);
        let (source, max_score) = match &board.openings {
            Openings::Start => (Source::Random(random(0)?), None),
            Openings::Random { plies } => (Source::Random(random(*plies)?), None),
            Openings::Balanced { plies, max_score } => {
                (Source::Random(random(*plies)?), Some(*max_score))
            }
            Openings::Book(book) => {
                (Source::Book(books.open(book, &board.configuration, seed)?.into()), None)
            }
        };
        Ok(Self { source, max_score })
    }

    /// Returns the chosen opening. Random openings are generated, once, up to the chosen one.
    pub fn get(&mut self, choice: OpeningChoice) -> Result<Opening, OpeningError> {
        let count = self.count_if_at_most(choice.number_if_endless());
        let number = count.map_or(choice.number_if_endless(), |count| choice.number_among(count));
        match &mut self.source {
            Source::Random(random) => {
                Ok(Opening { max_score: self.max_score, ..random.get(number) })
            }
            Source::Book(book) => Ok(book.get(number)?),
        }
    }

    /// Returns the number of distinct openings, or `None` if there are more than `most`.
    pub fn count_if_at_most(&mut self, most: u64) -> Option<u64> {
        match &mut self.source {
            Source::Random(random) => random.count_if_at_most(most),
            Source::Book(book) => Some(book.count()).filter(|&count| count <= most),
        }
    }

    pub(crate) fn warnings(&self) -> &[BookWarning] {
        match &self.source {
            Source::Random(_) => &[],
            Source::Book(book) => book.warnings(),
        }
    }
}
