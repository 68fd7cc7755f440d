//! Reading the results of every tournament and import in a scope.

use rookery_rules::Configuration;
use rookery_stats::JobTally;
use rookery_tournament::TournamentId;

use super::MergedResults;
use super::numbering::{EntryNumbers, entries_of, number_entries, renumber, with_engines};
use crate::logic::fit::Scope;
use crate::logic::fit::career::Appearance;
use crate::logic::fit::entries::Entries;
use crate::model::{schedule::Schedule, work::WorkKind};
use crate::storage::store::{Progress, Result, Results, Sums, Transaction, history_name};

impl MergedResults {
    pub fn read(tx: &Transaction, scope: &Scope) -> Result<Self> {
        let newest_first = match scope.tournament {
            Some(id) => Vec::from_iter(tx.progress(id)?),
            None => tx.list(None, None, u32::MAX as usize)?,
        };
        let mut merged = Self {
            scope: scope.clone(),
            version: tx.version()?,
            entries: Entries::new(tx.entry_edits()?),
            ..Self::default()
        };
        let signature = scope.signature.as_deref();
        for progress in newest_first.iter().rev() {
            if progress.kind == WorkKind::Import {
                merged.add_import(tx, progress)?;
                continue;
            }
            let schedule = tx.schedule(progress)?;
            // Whoever asks for one tournament wants it rated, unless it has only one engine.
            let kind = if scope.tournament.is_some() && progress.kind != WorkKind::SelfPlay {
                WorkKind::Official
            } else if schedule.tournament.event.rated == Some(false) {
                WorkKind::Private
            } else {
                progress.kind
            };
            let boards = merged.number_boards(
                schedule.id,
                schedule.tournament.boards.iter().map(|it| &it.configuration),
                kind,
            );
            let (results, Sums { faults, courses }) = match kind {
                WorkKind::Official | WorkKind::Survey => {
                    let all = tx.results(&schedule)?;
                    let sums = tx.sums(progress.id)?.count_games(&all);
                    (rated_results(tx, &schedule, all)?, sums)
                }
                WorkKind::Private
                | WorkKind::TestStage
                | WorkKind::SelfPlay
                | WorkKind::Admission
                | WorkKind::Import
                | WorkKind::GameWithPeople => {
                    merged.note_appearances(&schedule, &EntryNumbers::new());
                    continue;
                }
            };
            let on_board = |(board, sums): (usize, _)| Some((boards[board]?, sums));
            merged.sums.courses.extend(courses.into_iter().filter_map(on_board));
            if kind == WorkKind::Survey {
                let numbers = number_entries(&mut merged.survey_bots, &schedule, &results);
                merged.surveyed.append(results, |tally| renumber(tally, &boards, &numbers));
                merged.note_appearances(&schedule, &EntryNumbers::new());
                continue;
            }
            // Entries are numbered on all boards, so that their names are the same in every scope.
            let numbers = number_entries(&mut merged.entries, &schedule, &results);
            let is_at_wanted_time = |engine, board| {
                scope.time_control.as_ref().is_none_or(|wanted| {
                    schedule.time_control(board, engine).to_string() == *wanted
                })
            };
            let mut wanted = numbers.clone();
            wanted.retain(|&(engine, board), _| {
                boards[board].is_some() && is_at_wanted_time(engine, board)
            });
            wanted.iter().for_each(|(&(engine, board), &entry)| {
                merged.entries.origins[entry].last_played = Some((schedule.id, engine, board))
            });
            let games = merged.rated.append(results, |tally| renumber(tally, &boards, &wanted));
            merged.rated_games += games;
            if schedule.tournament.format.pairs_by_rating() {
                merged.games_paired_by_rating += games;
            }
            merged.note_appearances(&schedule, &numbers);
            // Faults are not stored by board.
            if signature.is_none() {
                merged.add_faults(faults, &numbers);
            }
        }
        merged.apply_edits();
        Ok(merged)
    }

    fn add_import(&mut self, tx: &Transaction, import: &Progress) -> Result<()> {
        let (header, tallies) = (tx.import_header(import.id)?, tx.import_results(import.id)?);
        let (boards, mut numbers) = (
            self.number_boards(import.id, header.boards.iter(), import.kind),
            vec![None; header.names.len()],
        );
        for &engine in tallies.iter().flat_map(|tally| &tally.games).flat_map(|game| &game.engines)
        {
            numbers[engine]
                .get_or_insert_with(|| self.entries.number_of_imported(&header.names[engine]));
        }
        for (name, entry) in header
            .names
            .iter()
            .zip(&numbers)
            .filter_map(|(name, entry)| Some((name.clone(), (*entry)?)))
        {
            self.appearances.push(Appearance {
                tournament: import.id.to_string(),
                history_name: name.clone(),
                name,
                entries: vec![entry],
            });
        }
        let wanted = &self.scope.time_control;
        let layouts = Vec::from_iter(
            header
                .conditions
                .iter()
                .map(|(board, own)| boards[*board].filter(|_| wanted.is_none() || wanted == own)),
        );
        let renumber = |tally: JobTally| {
            with_engines(JobTally { layout: layouts[tally.layout]?, ..tally }, |engine| {
                numbers[engine]
            })
        };
        self.rated_games += self.rated.append(Results::of_tallies(tallies), renumber);
        Ok(())
    }

    /// Gives each entry's games to the entry that it is the same as, and drops the games of excluded entries.
    fn apply_edits(&mut self) {
        let Self { entries, rated, appearances, sums, .. } = self;
        let targets =
            Vec::from_iter((0..entries.standings.len()).map(|entry| entries.counted_as(entry)));
        for (entry, target) in
            targets.iter().enumerate().filter_map(|(entry, target)| Some((entry, (*target)?)))
        {
            entries.standings[target].imported |= entries.standings[entry].imported;
            entries.origins[target].last_played =
                entries.origins[target].last_played.or(entries.origins[entry].last_played);
        }
        if targets.iter().copied().eq((0..targets.len()).map(Some)) {
            return;
        }
        let has_two =
            |tally: &JobTally| tally.games[0].engines.windows(2).any(|two| two[0] != two[1]);
        let unedited = std::mem::take(rated);
        rated.append(unedited, |tally| with_engines(tally, |entry| targets[entry]).filter(has_two));
        appearances.iter_mut().for_each(|it| {
            it.entries = it.entries.iter().filter_map(|&entry| targets[entry]).collect()
        });
        sums.faults
            .retain_mut(|(entry, ..)| targets[*entry].map(|target| *entry = target).is_some());
    }

    /// Returns the merged number of each of a tournament's boards, or `None` for a board without the wanted
    /// signature. Only an official tournament renames a known board.
    fn number_boards<'a>(
        &mut self,
        id: TournamentId,
        boards: impl Iterator<Item = &'a Configuration>,
        kind: WorkKind,
    ) -> Vec<Option<usize>> {
        let mut numbers = Vec::new();
        for configuration in boards {
            let is_wanted = self
                .scope
                .signature
                .as_ref()
                .is_none_or(|digits| configuration.signature().starts_with(digits));
            numbers.push(is_wanted.then(|| {
                let next_number = self.boards.len();
                let signature = configuration.signature().to_owned();
                let number = *self.board_numbers.entry(signature).or_insert(next_number);
                if number == next_number {
                    self.boards.push((configuration.clone(), id));
                } else if kind == WorkKind::Official {
                    self.boards[number] = (configuration.clone(), id);
                }
                number
            }));
        }
        numbers
    }

    fn note_appearances(&mut self, schedule: &Schedule, numbers: &EntryNumbers) {
        for (number, engine) in schedule.tournament.engines.iter().enumerate() {
            self.appearances.push(Appearance {
                tournament: schedule.id.to_string(),
                name: engine.name.clone(),
                history_name: history_name(engine),
                entries: entries_of(numbers, number).into_iter().collect(),
            });
        }
    }

    /// Adds faults to entries. An engine that played at several time controls is skipped, since its faults are
    /// stored as one sum.
    fn add_faults(&mut self, faults: Vec<(usize, String, u64)>, numbers: &EntryNumbers) {
        for (engine, reason, count) in faults {
            if let [entry] = Vec::from_iter(entries_of(numbers, engine))[..] {
                self.sums.faults.push((entry, reason, count));
            }
        }
    }
}

/// Leaves out the games of disqualified engines, and a knockout's extra rounds if they are faster than the others.
fn rated_results(tx: &Transaction, schedule: &Schedule, all: Results) -> Result<Results> {
    let event = &schedule.tournament.event;
    let results = match event.tiebreak_time_control {
        Some(_) => Results::of_jobs(
            tx.jobs(schedule, 0..u64::MAX)?
                .into_iter()
                .filter(|job| !schedule.is_tiebreak(job.first_index)),
        ),
        None => all,
    };
    Ok(results.without(&event.disqualified))
}
