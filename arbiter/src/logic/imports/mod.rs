//! Importing outside PGN, so that each game counts once however often it is imported.

mod reading;

use std::collections::HashSet;
use std::num::NonZero;
use std::sync::Arc;

use futures_util::Stream;
use prost::Message;
use rookery_proto::v1::{ImportGamesResponse, Standing, State, TournamentStatus};
use rookery_stats::JobTally;
use rookery_tournament::{Tournament, TournamentId};

use self::reading::ReadFile;
use crate::logic::error::{Error, Invalid, Result, invalid_in};
use crate::logic::fit::standings;
use crate::logic::tournaments::new_id;
use crate::logic::uploads::write_parts;
use crate::model::pgn_results::{FinishedGames, MatchupKeys};
use crate::model::schedule::{Schedule, layout};
use crate::model::work::WorkKind;
use crate::storage::store::{
    GameSummaries, ImportHeader, ImportResults, ImportedGame, Store, Transaction,
};

const MAX_BYTES: u64 = 32 << 30;
const MAX_NAME_CHARS: usize = 45;

/// An import's results, without the games that earlier imports have.
struct Counted {
    results: Vec<u8>,
    games: u64,
    duplicates: u64,
    fit: TournamentStatus,
}

/// Stores all of a file's games in one transaction, or none of them.
pub async fn import(
    store: &Store,
    by: String,
    file_name: &str,
    data: impl Stream<Item = Result<Vec<u8>>>,
) -> Result<ImportGamesResponse> {
    let last = file_name.rsplit(['/', '\\']).next().unwrap_or_default();
    let name =
        String::from_iter(last.trim().chars().filter(|it| !it.is_control()).take(MAX_NAME_CHARS));
    let name = if name.trim_matches('.').is_empty() { "import".to_owned() } else { name };
    let (received, shown) = (receive(data).await?, name.clone());
    let read =
        move || ReadFile::read(received.path(), &shown).map_err(|cause| invalid_in(shown, cause));
    let file = Arc::new(tokio::task::spawn_blocking(read).await??);
    let (unfinished, unreadable) = (&file.collector.unfinished, &file.collector.unreadable);
    let nothing_new = ImportGamesResponse {
        duplicates: file.games,
        unfinished: unfinished.count,
        unreadable: unreadable.count,
        problems: [&unreadable.first[..], &unfinished.first].concat(),
        ..Default::default()
    };
    loop {
        let (own, id) = (file.clone(), new_id()?);
        let (earlier, counted) = store.read(move |tx| count_file(tx, &own)).await?;
        let (imported, duplicates, file, name, by) =
            (counted.games, counted.duplicates, file.clone(), name.clone(), by.clone());
        // A file that only repeats stored games adds nothing, not even an empty import.
        if imported == 0 {
            return Ok(nothing_new);
        }
        let write = store.write(move |tx| match ids(tx)? == earlier {
            true => {
                add(tx, id, &name, &by, &file).and_then(|()| counted.save(tx, id)).map(|()| true)
            }
            false => Ok(false),
        });
        if write.await? {
            return Ok(ImportGamesResponse {
                id: Some(id.to_string()),
                imported,
                duplicates,
                ..nothing_new
            });
        }
    }
}

/// After an import is deleted, recounts the later imports, whose duplicates may now count.
pub async fn recount_outdated(store: &Store) -> Result<()> {
    let count = |tx: &Transaction| {
        let imports = tx.imports()?;
        let Some(at) = imports.iter().position(|(_, is_outdated)| *is_outdated) else {
            return Ok(None);
        };
        let (all, id) = (ids(tx)?, imports[at].0);
        let mut counter = GameCounter::after(tx, &all[..at])?;
        tx.each_imported_game(id, |game| counter.add(game))?;
        Ok::<_, Error>(Some((all, id, counter.finish(&tx.import_header(id)?))))
    };
    while let Some((all, id, counted)) = store.read(count).await? {
        store.write(move |tx| if ids(tx)? == all { counted.save(tx, id) } else { Ok(()) }).await?;
    }
    Ok(())
}

async fn receive(data: impl Stream<Item = Result<Vec<u8>>>) -> Result<tempfile::NamedTempFile> {
    let received = tempfile::NamedTempFile::with_prefix("rookery-import-")?;
    let file = tokio::fs::File::from_std(received.reopen()?);
    write_parts(data, file, MAX_BYTES, Invalid::ImportTooLarge).await?;
    Ok(received)
}

fn ids(tx: &Transaction) -> Result<Vec<TournamentId>> {
    Ok(tx.imports()?.into_iter().map(|(id, _)| id).collect())
}

/// Returns the imports so far, and the file's results after them.
fn count_file(tx: &Transaction, file: &ReadFile) -> Result<(Vec<TournamentId>, Counted)> {
    let earlier = ids(tx)?;
    let mut counter = GameCounter::after(tx, &earlier)?;
    for part in file.parts() {
        GameSummaries::decode(&part?[0][..])
            .map_err(std::io::Error::other)?
            .games
            .into_iter()
            .for_each(|game| counter.add(game));
    }
    Ok((earlier, counter.finish(&file.header)))
}

fn add(tx: &Transaction, id: TournamentId, name: &str, by: &str, file: &ReadFile) -> Result<()> {
    let tournament = Tournament::new(name.to_owned(), Vec::new(), Vec::new());
    tx.save(&Schedule::new(id, WorkKind::Import, tournament, Vec::new(), tx.books()))?;
    tx.set_state(id, State::Finished, None)?;
    tx.set_tournament_owner(id, by)?;
    tx.add_import(id, &file.header)?;
    for (number, part) in file.parts().enumerate() {
        let [summaries, pgn] = part?;
        tx.add_imported_part(id, number, summaries, pgn)?;
    }
    Ok(tx.audit(by, "imported", &format!("{name}, with {} games", file.games), Some(id))?)
}

#[derive(Default)]
struct GameCounter {
    seen: HashSet<u64>,
    new: FinishedGames,
    duplicates: u64,
}

impl GameCounter {
    fn after(tx: &Transaction, earlier: &[TournamentId]) -> Result<Self> {
        let mut counter = Self::default();
        earlier.iter().try_for_each(|&id| {
            tx.each_imported_game(id, |game| counter.seen.extend([game.key]))
        })?;
        Ok(counter)
    }

    fn add(&mut self, game: ImportedGame) {
        let ImportedGame {
            key,
            conditions,
            engines,
            places,
            opening,
            first_moves,
            round,
            number,
            fingerprint,
        } = game;
        if self.seen.insert(key) {
            let keys = MatchupKeys {
                opening,
                first_moves,
                round,
                number,
                fingerprint: NonZero::new(fingerprint),
            };
            self.new.add(conditions as usize, &engines, &places, keys);
        } else {
            self.duplicates += 1;
        }
    }

    fn finish(self, header: &ImportHeader) -> Counted {
        let Self { seen, new, duplicates } = self;
        drop(seen);
        let games = new.count() as u64;
        let (mut tallies, repeated) = new.into_tallies();
        tallies = merge_alike(tallies);
        let results = ImportResults::encode_tallies(&tallies);
        tallies.iter_mut().for_each(|tally| tally.layout = header.conditions[tally.layout].0);
        let layouts = Vec::from_iter(header.boards.iter().map(layout));
        let entries =
            header.names.iter().map(|name| Standing { engine: name.clone(), ..Default::default() });
        let mut standings = standings(
            entries.collect(),
            &rookery_stats::rate(header.names.len(), &layouts, &tallies),
            &layouts,
            &tallies,
            0,
        );
        standings.retain(|standing| standing.games > 0);
        let remark = (duplicates > 0).then(|| {
            format!("{duplicates} more games of the file were imported before, and count there")
        });
        let fit = TournamentStatus {
            standings,
            imported: true,
            repeated_games: repeated as u64,
            remark,
            ..Default::default()
        };
        Counted { results, games, duplicates, fit }
    }
}

fn merge_alike(mut tallies: Vec<JobTally>) -> Vec<JobTally> {
    tallies.sort_unstable_by(|a, b| {
        (a.layout, &a.games, a.cluster).cmp(&(b.layout, &b.games, b.cluster))
    });
    tallies.dedup_by(|next, kept| kept.absorb(next));
    tallies
}

impl Counted {
    fn save(&self, tx: &Transaction, id: TournamentId) -> Result<()> {
        tx.save_import_results(id, &self.results, self.games, self.duplicates)?;
        Ok(tx.save_fit(id, 0, &self.fit)?)
    }
}
