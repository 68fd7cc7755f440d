//! Handing out a board's openings, whether they come from a book or from random moves.

use rookery_rules::Position;
use rookery_tournament::{
    Format, GenfensCall, NoRandomOpening, Opening, OpeningChoice, Openings, RandomOpenings,
    Tournament,
};

use crate::book::{BookError, BookLibrary, BookWarning, OpenBook};

/// A datagen finds repeated openings in the store, so it checks only enough here to see a small set run out.
const CHECKED_IN_DATAGEN: usize = 1 << 14;
/// One start of the engine gives this many openings. Workers on a cluster may each play only one of them.
const FENS_PER_CALL: u32 = 32;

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
    /// The call for the first openings. The worker replaces the position.
    Genfens(Box<(Position, GenfensCall)>),
}

impl OpeningSource {
    /// Returns an error if there is no usable opening. Blocks while a book is indexed.
    pub fn of(
        tournament: &Tournament,
        board_index: usize,
        books: &BookLibrary,
    ) -> Result<Self, OpeningError> {
        let (board, seed) = (&tournament.boards[board_index], tournament.seed);
        let random = |plies| {
            let openings = RandomOpenings::new(&board.configuration, plies, seed)?;
            let is_datagen = matches!(tournament.format, Format::Datagen(_));
            Ok::<_, NoRandomOpening>(Box::new(if is_datagen {
                openings.checking_only(CHECKED_IN_DATAGEN)
            } else {
                openings
            }))
        };
        let (source, max_score) = match &board.openings {
            Openings::Start => (Source::Random(random(0)?), None),
            Openings::Random { plies } => (Source::Random(random(*plies)?), None),
            Openings::Balanced { plies, max_score } => {
                (Source::Random(random(*plies)?), Some(*max_score))
            }
            Openings::Genfens { book, arguments } => {
                let hash = blake3::hash(&[seed, board_index as u64].map(u64::to_le_bytes).concat());
                // Calls count up from here. An engine may read the seed as a signed number, or use only its low 32 bits.
                let seed = u64::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at]))
                    & 0x7fff_ffff_3fff_ffff;
                let call = GenfensCall {
                    count: FENS_PER_CALL,
                    seed,
                    book: book.clone(),
                    arguments: arguments.clone(),
                    chosen: 0,
                };
                (Source::Genfens((board.configuration.start(), call).into()), None)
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
            Source::Genfens(first) => {
                let (start, first) = &**first;
                let (seed, chosen) = (
                    first.seed + number / u64::from(FENS_PER_CALL),
                    (number % u64::from(FENS_PER_CALL)) as u32,
                );
                Ok(Opening {
                    genfens: Some(GenfensCall { seed, chosen, ..first.clone() }),
                    ..Opening::new(start.clone(), Vec::new())
                })
            }
        }
    }

    /// Returns the number of distinct openings, or `None` if there are more than `most`.
    pub fn count_if_at_most(&mut self, most: u64) -> Option<u64> {
        match &mut self.source {
            Source::Random(random) => random.count_if_at_most(most),
            Source::Book(book) => Some(book.count()).filter(|&count| count <= most),
            Source::Genfens(_) => None,
        }
    }

    pub(crate) fn warnings(&self) -> &[BookWarning] {
        match &self.source {
            Source::Random(_) | Source::Genfens(_) => &[],
            Source::Book(book) => book.warnings(),
        }
    }
}
