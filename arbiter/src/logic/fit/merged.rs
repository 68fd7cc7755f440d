//! Rating the games of many tournaments together. Boards with the same signature count as one board.

use std::collections::{BTreeSet, HashMap};

use rookery_proto::v1::{GetRatingsResponse, TournamentStatus};
use rookery_rules::Configuration;
use rookery_stats::{JobTally, Ratings, rate_adaptive_anchored, rate_anchored};
use rookery_tournament::{Tournament, TournamentId};

use super::career::{Appearance, Careers};
use super::entries::Entries;
use super::summary::summarise;
use super::{Scope, listing};
use crate::model::schedule::{Schedule, layout};
use crate::model::work::WorkKind;
use crate::storage::store::{
    Progress, Result, Results, StoreVersion, Sums, Transaction, history_name,
};

/// The ratings and statistics of the games in a [`Scope`].
pub struct OverallRatings {
    /// The version of the store that the games were read from.
    pub version: StoreVersion,
    pub ratings: GetRatingsResponse,
    pub records: Careers,
    pub entries: Entries,
    /// For each signature, the last configuration that had it, and that configuration's tournament.
    pub boards: HashMap<String, (Configuration, TournamentId)>,
}

impl OverallRatings {
    /// Returns a generous estimate of the memory that this value takes.
    pub(super) fn bytes(&self) -> usize {
        let (entries, boards) = (self.entries.standings.len(), self.boards.len());
        1_024 * (1 + 2 * entries + 8 * boards) + 256 * self.records.appearances.len()
    }
}

/// The results of several tournaments, with entries and boards numbered as one.
#[derive(Default)]
pub(super) struct MergedResults {
    scope: Scope,
    version: StoreVersion,
    entries: Entries,
    appearances: Vec<Appearance>,
    boards: Vec<(Configuration, TournamentId)>,
    board_numbers: HashMap<String, usize>,
    rated: Results,
    rated_games: u64,
    games_paired_by_rating: u64,
    /// Surveys count only towards boards' statistics. Their bots are numbered separately, and take no entry's name.
    surveyed: Results,
    survey_bots: Entries,
    sums: Sums,
}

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

    pub fn rate(self) -> OverallRatings {
        let boards: Vec<_> = self.boards.iter().map(|(board, _)| board.clone()).collect();
        let layouts: Vec<_> = boards.iter().map(layout).collect();
        let entries = &self.entries.standings;
        let with_surveys = self.surveyed.tallies().next().is_some().then(|| self.rated.clone());

        let rate = |results: Results, entries: usize| {
            let (tallies, _) = results.into_clustered();
            let (anchors, problem) = listing::find_anchors(&self.scope, &self.entries, &tallies);
            let fit = if 2 * self.games_paired_by_rating > self.rated_games {
                rate_adaptive_anchored
            } else {
                rate_anchored
            };
            (fit(entries, &layouts, &tallies, &anchors), tallies, anchors, problem)
        };
        let (ratings, tallies, anchors, problem) = rate(self.rated, entries.len());
        let records = Careers::new(entries, self.appearances, &boards, &tallies, &ratings);
        let summary = |entries, tallies: &[JobTally], ratings: &Ratings| {
            summarise(entries, &boards, tallies, &self.sums, Tournament::DEFAULT_TOLERANCE, ratings)
        };
        let TournamentStatus { mut standings, mut configurations, .. } =
            summary(entries.clone(), &tallies, &ratings);
        listing::mark_anchored(
            &mut standings,
            &Vec::from_iter(anchors.iter().map(|&(entry, _)| &*entries[entry].engine)),
        );
        listing::keep_shown(&self.scope, &mut standings, entries, &ratings);

        if let Some(mut all) = with_surveys {
            all.append(self.surveyed, |tally| {
                with_engines(tally, |engine| Some(engine + entries.len()))
            });
            let players = [entries.clone(), self.survey_bots.standings].concat();
            let (ratings, tallies, ..) = rate(all, players.len());
            configurations = summary(players, &tallies, &ratings).configurations;
        }
        let by_signature = |board: (Configuration, _)| (board.0.signature().to_owned(), board);
        OverallRatings {
            version: self.version,
            ratings: GetRatingsResponse { standings, configurations, problem },
            records,
            entries: self.entries,
            boards: self.boards.into_iter().map(by_signature).collect(),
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

/// Maps a tournament's engine and board to the number of the entry that played there.
type EntryNumbers = std::collections::BTreeMap<(usize, usize), usize>;

fn number_entries(entries: &mut Entries, schedule: &Schedule, results: &Results) -> EntryNumbers {
    let played = results.tallies().flat_map(|tally| {
        tally.games.iter().flat_map(|game| &game.engines).map(|&engine| (engine, tally.layout))
    });
    let number = |(engine, board): (usize, usize)| {
        let time_control = schedule.time_control(board, engine);
        ((engine, board), entries.number(&schedule.tournament.engines[engine], time_control))
    };
    BTreeSet::from_iter(played).into_iter().map(number).collect()
}

fn entries_of(numbers: &EntryNumbers, engine: usize) -> BTreeSet<usize> {
    numbers.range((engine, 0)..(engine + 1, 0)).map(|(_, &entry)| entry).collect()
}

/// Replaces a tally's board and engine numbers with their numbers in the merged ratings. Returns `None` if
/// its board or an engine is left out.
fn renumber(tally: JobTally, boards: &[Option<usize>], numbers: &EntryNumbers) -> Option<JobTally> {
    let board = tally.layout;
    with_engines(JobTally { layout: boards[board]?, ..tally }, |engine| {
        numbers.get(&(engine, board)).copied()
    })
}

fn with_engines(mut tally: JobTally, number: impl Fn(usize) -> Option<usize>) -> Option<JobTally> {
    for engine in tally.games.iter_mut().flat_map(|game| &mut game.engines) {
        *engine = number(*engine)?;
    }
    Some(tally)
}
