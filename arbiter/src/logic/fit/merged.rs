//! Rating the games of many tournaments together. Boards with the same signature count as one board.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use rookery_proto::v1::{GetRatingsResponse, TournamentStatus};
use rookery_rules::Configuration;
use rookery_stats::{JobTally, Ratings};
use rookery_tournament::{Tournament, TournamentId};

use super::career::{Appearance, Careers};
use super::entries::Entries;
use super::summary::summarise;
use crate::logic::error::Invalid;
use crate::model::schedule::{Schedule, layout, rating_for};
use crate::model::work::WorkKind;
use crate::storage::store::{Result, Results, StoreVersion, Sums, Transaction, history_name};

/// Tables show the first 12 digits of a signature.
const SIGNATURE_DIGITS: RangeInclusive<usize> = 12..=64;

/// Which games are rated. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    signature: Option<String>,
    tournament: Option<TournamentId>,
}

impl Scope {
    /// Refuses text that is no signature, so that a typo is not taken for a board with no games.
    pub fn new(signature: Option<String>, id: Option<TournamentId>) -> Result<Self, Invalid> {
        let is_hex = |text: &str| text.bytes().all(|digit| digit.is_ascii_hexdigit());
        let is_signature = |text: &str| SIGNATURE_DIGITS.contains(&text.len()) && is_hex(text);
        match signature {
            Some(text) if !is_signature(&text) => Err(Invalid::Signature(text)),
            signature => Ok(Self { signature, tournament: id }),
        }
    }
}

/// The ratings and statistics of the games in a [`Scope`].
pub struct OverallRatings {
    /// The version of the store that the games were read from.
    pub version: StoreVersion,
    pub ratings: GetRatingsResponse,
    pub records: Careers,
    /// For each signature, the last configuration that had it, and that configuration's tournament.
    pub boards: HashMap<String, (Configuration, TournamentId)>,
}

impl OverallRatings {
    /// Returns a generous estimate of the memory that this value takes.
    pub(super) fn bytes(&self) -> usize {
        let (entries, boards) = (self.ratings.standings.len(), self.boards.len());
        1_024 * (1 + 2 * entries + 8 * boards) + 256 * self.records.appearances.len()
    }
}

/// The results of several tournaments, with entries and boards numbered as one.
#[derive(Default)]
pub(super) struct MergedResults {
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
        let mut merged = Self { version: tx.version()?, ..Self::default() };
        let signature = scope.signature.as_deref();
        for progress in newest_first.iter().rev() {
            let schedule = tx.schedule(progress)?;
            // Whoever asks for one tournament wants it rated, unless it has only one engine.
            let kind = if scope.tournament.is_some() && progress.kind != WorkKind::SelfPlay {
                WorkKind::Official
            } else {
                progress.kind
            };
            let boards = merged.number_boards(&schedule, kind, signature);
            let (results, Sums { faults, courses }) = match kind {
                WorkKind::Official | WorkKind::Survey => {
                    (tx.results(&schedule)?, tx.sums(progress.id)?)
                }
                WorkKind::Private
                | WorkKind::TestStage
                | WorkKind::SelfPlay
                | WorkKind::Admission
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
            merged.rated_games += progress.games;
            if schedule.tournament.format.pairs_by_rating() {
                merged.games_paired_by_rating += progress.games;
            }
            merged.rated.append(results, |tally| renumber(tally, &boards, &numbers));
            merged.note_appearances(&schedule, &numbers);
            // Faults are not stored by board.
            if signature.is_none() {
                merged.add_faults(faults, &numbers);
            }
        }
        Ok(merged)
    }

    /// Returns the merged number of each of a schedule's boards, or `None` for a board without the wanted
    /// signature. Only an official tournament renames a known board.
    fn number_boards(
        &mut self,
        schedule: &Schedule,
        kind: WorkKind,
        wanted: Option<&str>,
    ) -> Vec<Option<usize>> {
        let mut numbers = Vec::new();
        for configuration in schedule.tournament.boards.iter().map(|board| &board.configuration) {
            let is_wanted =
                wanted.is_none_or(|digits| configuration.signature().starts_with(digits));
            numbers.push(is_wanted.then(|| {
                let next_number = self.boards.len();
                let signature = configuration.signature().to_owned();
                let number = *self.board_numbers.entry(signature).or_insert(next_number);
                if number == next_number {
                    self.boards.push((configuration.clone(), schedule.id));
                } else if kind == WorkKind::Official {
                    self.boards[number] = (configuration.clone(), schedule.id);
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
        let entries = self.entries.standings;
        let with_surveys = self.surveyed.tallies().next().is_some().then(|| self.rated.clone());

        let rate = |results: Results, entries: usize| {
            let (tallies, _) = results.into_clustered();
            let fit = rating_for(2 * self.games_paired_by_rating > self.rated_games);
            let ratings = fit(entries, &layouts, &tallies);
            (tallies, ratings)
        };
        let (tallies, ratings) = rate(self.rated, entries.len());
        let records = Careers::new(&entries, self.appearances, &boards, &tallies, &ratings);
        let summary = |entries, tallies: &[JobTally], ratings: &Ratings| {
            summarise(entries, &boards, tallies, &self.sums, Tournament::DEFAULT_TOLERANCE, ratings)
        };
        let TournamentStatus { mut standings, mut configurations, .. } =
            summary(entries.clone(), &tallies, &ratings);
        standings.retain(|standing| standing.games > 0);

        if let Some(mut all) = with_surveys {
            all.append(self.surveyed, |mut tally| {
                engines_of(&mut tally).for_each(|engine| *engine += entries.len());
                Some(tally)
            });
            let players = [entries, self.survey_bots.standings].concat();
            let (tallies, ratings) = rate(all, players.len());
            configurations = summary(players, &tallies, &ratings).configurations;
        }
        let by_signature = |board: (Configuration, _)| (board.0.signature().to_owned(), board);
        OverallRatings {
            version: self.version,
            ratings: GetRatingsResponse { standings, configurations },
            records,
            boards: self.boards.into_iter().map(by_signature).collect(),
        }
    }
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
/// its board is left out.
fn renumber(
    mut tally: JobTally,
    boards: &[Option<usize>],
    numbers: &EntryNumbers,
) -> Option<JobTally> {
    let board = tally.layout;
    tally.layout = boards[board]?;
    engines_of(&mut tally).for_each(|engine| *engine = numbers[&(*engine, board)]);
    Some(tally)
}

fn engines_of(tally: &mut JobTally) -> impl Iterator<Item = &mut usize> {
    tally.games.iter_mut().flat_map(|game| &mut game.engines)
}
