//! Moves that an engine's own book makes for it.

use std::{path::PathBuf, time::Duration};

use rookery_rules::Seat;
use rookery_tournament::{ContentHash, Job, MoveInfo, SearchDetails};

use super::score_sheet::ScoreSheet;
use super::{GameLoop, failure};
use crate::JobError;
use crate::engine::ProcessSpec;
use crate::engine::waiter::{Interruption, PlayResult};

impl GameLoop<'_, '_> {
    /// Plays a move from the seat's own book. Returns false if the book has none.
    pub(super) fn play_book_move(&self, sheet: &mut ScoreSheet, seat: Seat) -> PlayResult<bool> {
        let spec = self.assignment.specs[self.planned.seating[seat.index()]].as_ref();
        let own = spec.and_then(|spec| Some((spec, spec.engine.settings.book?)));
        let Some((spec, book)) = own.filter(|_| !sheet.has_left_book[seat.index()]) else {
            return Ok(false);
        };
        let random = random_for(&self.assignment.job, sheet.game.moves().len());
        let path = path_of(spec, book.hash);
        let chosen = self.shared.engine_books.choose(book, &path, &sheet.game, random);
        let chosen = chosen.map_err(|cause| {
            Interruption::Failure(JobError::Book { engine: spec.engine.name.clone(), cause })
        })?;
        let Some(chosen) = chosen else {
            sheet.has_left_book[seat.index()] = true;
            return Ok(false);
        };
        sheet.game.play(chosen).map_err(failure)?;
        sheet.clocks[seat.index()].spend(Duration::ZERO);
        let details = SearchDetails { is_book_move: true, ..SearchDetails::default() };
        let info = MoveInfo { details: Some(Box::new(details)), ..MoveInfo::default() };
        sheet.record_move(seat, info);
        Ok(true)
    }
}

/// Returns a random number that is the same for both games of a pair, for a given seed.
fn random_for(job: &Job, ply: usize) -> u64 {
    let numbers = [job.seed, job.key.first_index, ply as u64].map(u64::to_le_bytes);
    let mut bytes = [0; 8];
    blake3::Hasher::new().update(numbers.as_flattened()).finalize_xof().fill(&mut bytes);
    u64::from_le_bytes(bytes)
}

/// Returns the path of one of an engine's files: the original, or else the copy in its folder.
fn path_of(ProcessSpec { engine, launch, .. }: &ProcessSpec, hash: ContentHash) -> PathBuf {
    let in_place =
        launch.sources.iter().find(|file| file.hash == hash).map(|file| file.path.clone());
    let in_folder =
        || Some(launch.dir.join(&engine.files().into_iter().find(|file| file.hash == hash)?.path));
    in_place.or_else(in_folder).unwrap_or_default()
}
