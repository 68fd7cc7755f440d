//! The boards that a search has tried, and the choice of which to try next. It plays no game.

use std::ops::{Range, RangeInclusive};

use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_proto::v1::{ConfigurationStatus, Fairness};
use rookery_rules::{Configuration, Seat, Variant};

use crate::{self_play::check_openings, survey};

use super::draft::BoardDraft;
use super::first_board::first_board;
use super::symmetry::Symmetry;
use super::vary::{ExtremeSeats, head_start, symmetrise, vary};
use super::{SearchError, SearchOrigin};

/// The allowed lengths of a board's sides.
const SIDES: RangeInclusive<usize> = 4..=26;
const SEATS: RangeInclusive<usize> = 2..=16;
/// New boards come from this many of the best.
const PARENTS: usize = 3;
const ATTEMPTS_PER_BOARD: usize = 200;
/// The prior for a symmetric board's skew, and the weight of that prior in games.
const SYMMETRIC_SKEW: (f64, f64) = (0.05, 60.0);
const UNSYMMETRIC_SKEW: (f64, f64) = (0.3, 10.0);
/// Boards with a smaller share of decisive games lose fitness quickly.
const DECISIVE_ENOUGH: f64 = 0.65;
/// A new board's name is a stem and the start of its signature, each cut to these lengths.
const NAME_SIGNATURE: usize = 8;
const NAME_STEM: usize = 40;

/// A board that a search has made, with the results of its games.
#[derive(Clone)]
#[non_exhaustive]
pub struct Candidate {
    pub board: Configuration,
    /// The results of the board's survey so far.
    pub status: ConfigurationStatus,
    draft: BoardDraft,
}

impl Candidate {
    /// Returns the playability, minus penalties for skew, for draws and for having few games.
    pub(super) fn fitness(&self) -> f64 {
        let (games, status) = (self.status.games as f64, &self.status);
        let (guess, weight) = if self.is_symmetric() { SYMMETRIC_SKEW } else { UNSYMMETRIC_SKEW };
        let skew = (guess * weight + status.skew.unwrap_or(0.0) * games) / (weight + games);
        let decisive = status.parts.map_or(0.0, |parts| parts.decisiveness);
        status.playability.unwrap_or(0.0)
            - 4.0 * skew
            - 2.0 * (DECISIVE_ENOUGH - decisive).max(0.0)
            - 3.0 / (games + 1.0).sqrt()
    }

    /// Returns whether the seats differ only in when they move.
    fn is_symmetric(&self) -> bool {
        self.draft.symmetry.order() == self.board.seats()
    }

    /// Sorts fair boards first, and then by fitness.
    pub(super) fn rank(candidates: &mut [Self]) {
        let is_fair = |one: &Self| one.status.verdict() == Fairness::Fair;
        candidates
            .sort_by(|a, b| is_fair(b).cmp(&is_fair(a)).then(b.fitness().total_cmp(&a.fitness())));
    }

    fn extremes(&self) -> ExtremeSeats {
        let scores = || self.status.seats.iter().filter_map(|one| Some((one.score?, one.seat)));
        let by_score = |a: &(f64, u32), b: &(f64, u32)| a.0.total_cmp(&b.0);
        let seat = |(_, number): (f64, u32)| Seat::new(number as usize);
        self.status.skew.filter(|&skew| skew > 0.1)?;
        Some([seat(scores().min_by(by_score)?)?, seat(scores().max_by(by_score)?)?])
    }
}

/// Returns the indexes of the best among some candidates, in order.
pub fn best_of(
    all: &[Candidate],
    among: impl IntoIterator<Item = usize>,
    most: usize,
) -> Vec<usize> {
    let mut best: Vec<_> = among.into_iter().collect();
    best.sort_by(|&a, &b| all[b].fitness().total_cmp(&all[a].fitness()));
    best.truncate(most);
    best
}

pub struct CandidatePool {
    pub candidates: Vec<Candidate>,
    /// The symmetries that new boards may have.
    symmetries: Vec<Symmetry>,
    /// The drafts that the first generation is made from.
    first_drafts: Vec<BoardDraft>,
    stem: String,
    pub seed: u64,
    rng: ChaCha8Rng,
}

impl CandidatePool {
    pub fn new(
        origin: &SearchOrigin,
        symmetry: Option<Symmetry>,
        seed: u64,
    ) -> Result<Self, SearchError> {
        let (size, seats, stem) = match *origin {
            SearchOrigin::Board(ref board) if board.variant() != Variant::OtherChess => {
                return Err(SearchError::NotOtherChess(board.name().into()));
            }
            SearchOrigin::Board(ref board) => {
                ((board.width(), board.height()), board.seats(), board.name().to_owned())
            }
            SearchOrigin::Size { width, height, seats } => {
                ((width, height), seats, format!("{width}x{height}-{seats}p"))
            }
        };
        if !(SIDES.contains(&size.0) && SIDES.contains(&size.1) && SEATS.contains(&seats)) {
            return Err(SearchError::OutOfRange);
        }
        let allowed = |each: &Symmetry| symmetry.is_none_or(|only| only == *each);
        let mut symmetries: Vec<_> = Symmetry::ALL.map(|(each, _)| each).into();
        symmetries.retain(|each| allowed(each) && each.fits(size, seats));
        if symmetries.is_empty() {
            return Err(SearchError::Symmetry);
        }
        let first_drafts: Vec<_> = match origin {
            SearchOrigin::Board(board) => vec![BoardDraft::of(board)],
            SearchOrigin::Size { .. } => {
                symmetries.iter().filter_map(|&each| first_board(size, seats, each)).collect()
            }
        };
        if first_drafts.is_empty() {
            return Err(SearchError::TooSmall { seats, width: size.0, height: size.1 });
        }
        let plain = |c: char| if c.is_alphanumeric() || c == '_' { c } else { '-' };
        let stem: String = stem.chars().map(plain).take(NAME_STEM).collect();
        let (stem, rng) =
            (stem.trim_start_matches('-').to_owned(), ChaCha8Rng::seed_from_u64(seed));
        let mut pool = Self { candidates: Vec::new(), symmetries, first_drafts, stem, seed, rng };
        for draft in pool.first_drafts.clone() {
            pool.try_add(draft);
        }
        Ok(pool)
    }

    /// Adds boards until about `wanted` have had no game. Returns the indexes of those boards.
    pub fn add_variations(&mut self, wanted: usize) -> Range<usize> {
        let first = self.surveyed().end;
        let parents = best_of(&self.candidates, 0..first, PARENTS);
        for _ in 0..wanted * ATTEMPTS_PER_BOARD {
            if self.candidates.len() >= first + wanted {
                break;
            }
            self.variation(&parents).and_then(|draft| self.try_add(draft));
        }
        first..self.candidates.len()
    }

    /// Returns up to `wanted` copies of `parents` in which the weakest seat has a head start.
    /// Returns none if every board must be symmetric.
    pub fn head_starts(&mut self, parents: &[Candidate], wanted: usize) -> Vec<Candidate> {
        let first = self.candidates.len();
        for parent in parents.iter().cycle().take(wanted * ATTEMPTS_PER_BOARD) {
            if self.candidates.len() >= first + wanted {
                break;
            }
            let measured = parent.extremes().filter(|_| !parent.is_symmetric());
            let last = parent.board.turn_order()[parent.board.seats() - 1];
            let behind = measured.map_or(last, |[weakest, _]| weakest);
            head_start(&parent.board, behind, &mut self.rng).and_then(|draft| self.try_add(draft));
        }
        self.candidates.split_off(first)
    }

    /// Returns the indexes up to the last board that has had a game.
    fn surveyed(&self) -> Range<usize> {
        0..self.candidates.iter().rposition(|one| one.status.games > 0).map_or(0, |last| last + 1)
    }

    /// Returns the final survey's seed: the complement, which no user is likely to try next.
    pub fn final_seed(&self) -> u64 {
        !self.seed
    }

    fn variation(&mut self, parents: &[usize]) -> Option<BoardDraft> {
        let rng = &mut self.rng;
        let parent = parents.choose(rng).map(|&at| &self.candidates[at]);
        let mut draft =
            parent.map(|parent| &parent.draft).or(self.first_drafts.choose(rng))?.clone();
        let mut changes = rng.random_range(1..=3);
        if draft.symmetry == Symmetry::None {
            let symmetry = self.symmetries.iter().copied().choose(rng)?;
            if symmetry != Symmetry::None {
                draft = symmetrise(&draft, symmetry, rng)?;
                changes -= 1;
            }
        }
        let extremes = parent.and_then(Candidate::extremes);
        (0..changes).try_for_each(|_| vary(&mut draft, extremes, rng))?;
        Some(draft)
    }

    /// Adds a draft, if it is a new, valid board with an allowed symmetry, and can be surveyed.
    fn try_add(&mut self, draft: BoardDraft) -> Option<()> {
        self.symmetries.contains(&draft.symmetry).then_some(())?;
        let signature = draft.build(&self.stem)?.signature().to_owned();
        let name = format!("{}-{}", self.stem, &signature[..NAME_SIGNATURE]);
        let board = draft.build(&name)?;
        self.candidates.iter().all(|known| known.board.name() != name).then_some(())?;
        for seed in [self.seed, self.final_seed()] {
            check_openings(&survey(vec![(board.clone(), 1)], seed).ok()?).ok()?;
        }
        let status = ConfigurationStatus { name, signature, ..Default::default() };
        self.candidates.push(Candidate { board, status, draft });
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_board_whose_games_end_at_once_is_never_a_candidate() {
        let file = "rules = 'otherchess'\nboard = '''\nk p . .\n. . + .\n. . . .\n. . P K\n'''";
        let origin = SearchOrigin::Board(Configuration::from_board_file(file, "small").unwrap());
        let mut pool = CandidatePool::new(&origin, None, 1).unwrap();
        assert_eq!(pool.add_variations(150).len(), 150);
        let boards = pool.candidates.iter().map(|one| (one.board.clone(), 1)).collect();
        check_openings(&survey(boards, 1).unwrap()).unwrap();
    }
}
