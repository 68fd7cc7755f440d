//! Drawing lines by weight, without replacement.
//!
//! Each walk from the start position strikes out the last move that it took, and a move that leads
//! only to struck moves is struck too. So even the rarest line is reached, in few walks.
//!
//! Stored schedules name openings by number, so neither the draws nor the limits may ever change.

use std::collections::{HashMap, HashSet};
use std::{io, ops::Range};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rookery_rules::{Configuration, Game, Move};

use super::entries::{Entries, by_weight};
use super::{DrawnLines, key::key};
use crate::book::error::Unusable;

const MAX_LINES: u64 = 100_000;
const MAX_LINE_PLIES: usize = 200;
/// These limits bound the memory and the time that a vast book, or one made of loops, can take.
const MAX_CHOICES: usize = 400_000;
const MAX_STEPS: usize = 4_000_000;

/// The first entry that could not be used, and why.
pub(super) type FirstUnusable = Option<(usize, Unusable)>;

struct Choice {
    mv: Move,
    entry: u32,
    /// The move's weight in the book, or zero once the move is struck out.
    weight: u16,
}

struct Walker<'a> {
    entries: &'a Entries,
    plies: usize,
    random: ChaCha8Rng,
    /// The choices of each position met, by its key and its ply.
    met: HashMap<(u64, u8), Range<u32>>,
    choices: Vec<Choice>,
    steps: usize,
    unusable: FirstUnusable,
}

/// Returns lines that end in distinct, unfinished positions, at `plies` or where the book does.
pub(super) fn draw(
    entries: &Entries,
    configuration: &Configuration,
    plies: usize,
    seed: u64,
) -> io::Result<(DrawnLines, FirstUnusable)> {
    let random_key = blake3::derive_key("rookery polyglot walks 1", &seed.to_le_bytes());
    let mut walker = Walker {
        entries,
        plies: plies.min(MAX_LINE_PLIES),
        random: ChaCha8Rng::from_seed(random_key),
        met: HashMap::new(),
        choices: Vec::new(),
        steps: 0,
        unusable: None,
    };
    let (start, mut lines, mut ends) =
        (configuration.start(), DrawnLines::default(), HashSet::new());
    if plies == 0 {
        lines.push(&[]);
    }
    while lines.count() < MAX_LINES && walker.choices.len() < MAX_CHOICES {
        let mut game = Game::new(start.clone());
        let Some((last, is_whole)) = walker.walk(&mut game)? else { break };
        let last = &mut walker.choices[last];
        last.weight = 0;
        if game.outcome().is_some() {
            walker.unusable.get_or_insert((last.entry as usize, Unusable::EntryEndsGame));
        } else if is_whole && ends.insert(game.position().key()) {
            lines.push(game.moves());
        }
        if walker.steps >= MAX_STEPS {
            break;
        }
    }
    Ok((lines, walker.unusable))
}

impl Walker<'_> {
    /// Plays book moves as far as possible. Returns the last choice taken, if any, and whether the
    /// line is complete rather than stopped by choices that are all struck out.
    fn walk(&mut self, game: &mut Game) -> io::Result<Option<(usize, bool)>> {
        let mut last = None;
        while game.moves().len() < self.plies && game.outcome().is_none() {
            let choices = self.choices_in(game)?;
            if choices.is_empty() {
                break;
            }
            let weighted = choices.map(|choice| (choice, self.choices[choice].weight));
            match by_weight(weighted, self.random.next_u64()) {
                Some(choice) if game.play(self.choices[choice].mv).is_ok() => last = Some(choice),
                _ => return Ok(last.map(|last| (last, false))),
            }
            self.steps += 1;
        }
        Ok(last.map(|last| (last, true)))
    }

    fn choices_in(&mut self, game: &Game) -> io::Result<Range<usize>> {
        let place = (key(game), game.moves().len() as u8);
        if let Some(known) = self.met.get(&place) {
            return Ok(known.start as usize..known.end as usize);
        }
        let first = self.choices.len();
        for entry in self.entries.of(place.0)? {
            if let Some(mv) = entry.move_in(game.position()) {
                self.choices.push(Choice { mv, entry: entry.number as u32, weight: entry.weight });
            } else {
                self.unusable.get_or_insert((entry.number, Unusable::EntryIllegal));
            }
        }
        self.met.insert(place, first as u32..self.choices.len() as u32);
        Ok(first..self.choices.len())
    }
}
