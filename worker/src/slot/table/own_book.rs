//! Moves that an engine's own book makes for it.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
    time::Duration,
};

use rookery_rules::Seat;
use rookery_tournament::{ContentHash, Details, Thought};

use super::{Table, failure, sheet::Sheet};
use crate::{
    engine::Recipe,
    watch::{Failure, Trouble},
};

impl Table<'_, '_> {
    /// Plays the move of the seat's own book, and says whether there was one.
    pub(super) fn play_from_own_book(
        &self,
        sheet: &mut Sheet,
        seat: Seat,
    ) -> Result<bool, Trouble> {
        let recipe = self.assignment.recipes[self.planned.seating[seat.index()]].as_ref();
        let own = recipe.and_then(|recipe| Some((recipe, recipe.engine.book?)));
        let Some((recipe, book)) = own.filter(|_| !sheet.has_left_book[seat.index()]) else {
            return Ok(false);
        };
        // The same for both games of a pair, and for a game that is played again.
        let key = self.assignment.job.key;
        let mut hasher = DefaultHasher::new();
        (key, sheet.game.moves().len()).hash(&mut hasher);
        let chosen = self
            .engine_books
            .choose(book, &path_of(recipe, book.hash), &sheet.game, hasher.finish())
            .map_err(|cause| {
                let reason =
                    format!("engine {:?} cannot use its book\n  {cause}", recipe.engine.name);
                Trouble::Failure(Failure::of_engine(&recipe.engine, reason))
            })?;
        let Some(chosen) = chosen else {
            sheet.has_left_book[seat.index()] = true;
            return Ok(false);
        };
        sheet.game.play(chosen).map_err(failure)?;
        sheet.clocks[seat.index()].spend(Duration::ZERO);
        let details = Details { is_book_move: true, ..Details::default() };
        sheet.note(seat, Thought { details: Some(Box::new(details)), ..Thought::default() });
        Ok(true)
    }
}

/// Where one of an engine's files lies: in place, or in the folder that holds a copy of them all.
fn path_of(Recipe { engine, launch, .. }: &Recipe, hash: ContentHash) -> PathBuf {
    let in_place =
        launch.sources.iter().find(|file| file.hash == hash).map(|file| file.path.clone());
    let in_folder =
        || Some(launch.dir.join(&engine.files().into_iter().find(|file| file.hash == hash)?.path));
    in_place.or_else(in_folder).unwrap_or_default()
}
