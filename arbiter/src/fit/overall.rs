//! Ratings across tournaments, where an engine is its identity and a board its signature.

use std::{
    cmp::Reverse,
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use rookery_proto::v1::{BoardStrength, GetRatingsResponse, Standing};
use rookery_rules::Configuration;
use rookery_stats::Tally;
use rookery_tournament::{Tournament, TournamentId};

use super::{
    REST_FACTOR,
    summary::{entry, layout, summarise},
};
use crate::{
    locks::lock,
    store::{Progress, Store, StoreError, Sums, Tx},
};

/// As many as tables show.
const MIN_SIGNATURE_DIGITS: usize = 12;
const MAX_KEPT_FITS: usize = 64;
/// A reader waits for a new fit if the last took less than this, and is otherwise served the last.
const BRIEF: Duration = Duration::from_millis(200);

/// Which games count. The default is all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub signature: Option<String>,
    pub tournament: Option<TournamentId>,
}

impl Scope {
    /// Refuses what could be no signature, so that a slip is not taken for a board with no games.
    pub fn new(
        signature: Option<String>,
        tournament: Option<TournamentId>,
    ) -> Result<Self, String> {
        let is_signature = |text: &&String| {
            text.len() >= MIN_SIGNATURE_DIGITS
                && text.bytes().all(|digit| digit.is_ascii_hexdigit())
        };
        match signature.iter().find(|text| !is_signature(text)) {
            Some(text) => Err(format!(
                "{text:.64?} is no signature; give at least {MIN_SIGNATURE_DIGITS} digits of the one that `rookery board check` prints"
            )),
            None => Ok(Self { signature, tournament }),
        }
    }
}

/// What the games of a scope come to.
pub struct Pooled {
    pub ratings: GetRatingsResponse,
    /// By engine name, the most played first.
    pub careers: HashMap<String, Vec<BoardStrength>>,
    /// By engine name, the name under which its latest build is rated.
    pub rated_as: HashMap<String, String>,
    /// By signature, the configuration that last had it, and where.
    pub boards: HashMap<String, (Configuration, TournamentId)>,
}

pub struct Overall {
    store: Store,
    fits: Mutex<HashMap<Scope, Fit>>,
    /// Readers need no token, so only one fit runs at a time.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Clone)]
struct Fit {
    ratings: Arc<Pooled>,
    /// The store's, when it was read.
    version: (u64, u64),
    took: Duration,
    /// When it was made, or its next was begun.
    since: Instant,
}

impl Overall {
    pub fn new(store: Store) -> Arc<Self> {
        Arc::new(Self { store, fits: Mutex::default(), turn: Default::default() })
    }

    /// The last fit over all games, however old.
    pub fn last(&self) -> Option<Arc<Pooled>> {
        lock(&self.fits).get(&Scope::default()).map(|fit| fit.ratings.clone())
    }

    pub async fn pooled(self: &Arc<Self>, scope: Scope) -> Result<Arc<Pooled>, StoreError> {
        let slow = lock(&self.fits).get_mut(&scope).filter(|fit| fit.took >= BRIEF).map(|fit| {
            let is_due = fit.since.elapsed() > fit.took * REST_FACTOR;
            if is_due {
                fit.since = Instant::now();
            }
            (fit.ratings.clone(), is_due)
        });
        match slow {
            Some((last, false)) => Ok(last),
            Some((last, true)) => {
                tokio::spawn(self.clone().refit(scope));
                Ok(last)
            }
            // In a task of its own, so that a reader who gives up still leaves a fit for the next.
            None => tokio::spawn(self.clone().refit(scope)).await?,
        }
    }

    async fn refit(self: Arc<Self>, scope: Scope) -> Result<Arc<Pooled>, StoreError> {
        let version = self.store.read(|tx| tx.version()).await?;
        let current = || lock(&self.fits).get(&scope).filter(|fit| fit.version == version).cloned();
        if let Some(fit) = current() {
            return Ok(fit.ratings);
        }
        let _turn = self.turn.lock().await;
        if let Some(fit) = current() {
            return Ok(fit.ratings);
        }

        let (started, wanted) = (Instant::now(), scope.clone());
        let pool = self.store.read(move |tx| Pool::read(tx, &wanted)).await?;
        let ratings = Arc::new(tokio::task::spawn_blocking(|| pool.rate()).await?);
        let mut fits = lock(&self.fits);
        let cheapest = fits.iter().min_by_key(|(_, fit)| fit.took).map(|(scope, _)| scope.clone());
        if let Some(cheapest) = cheapest.filter(|_| fits.len() >= MAX_KEPT_FITS) {
            fits.remove(&cheapest);
        }
        fits.insert(
            scope,
            Fit {
                ratings: ratings.clone(),
                version,
                took: started.elapsed(),
                since: Instant::now(),
            },
        );
        Ok(ratings)
    }
}

/// The results of several tournaments, numbered as one.
#[derive(Default)]
struct Pool {
    entries: Numbered<Standing>,
    boards: Numbered<(Configuration, TournamentId)>,
    rated_as: HashMap<String, String>,
    tallies: Vec<Tally>,
    sums: Sums,
}

impl Pool {
    fn read(tx: &Tx<'_>, scope: &Scope) -> Result<Self, StoreError> {
        let newest_first = match scope.tournament {
            Some(id) => Vec::from_iter(tx.progress(id)?),
            None => tx.list(None, None, u32::MAX as usize)?,
        };
        let mut pool = Self::default();
        for progress in &newest_first {
            pool.add(tx, progress, scope.signature.as_deref())?;
        }
        Ok(pool)
    }

    fn add(
        &mut self,
        tx: &Tx<'_>,
        progress: &Progress,
        signature: Option<&str>,
    ) -> Result<(), StoreError> {
        let Tournament { venues, engines, .. } = &tx.schedule(progress)?.tournament;
        let wanted = |board: &&Configuration| {
            signature.is_none_or(|wanted| is_short_for(wanted, board.signature()))
        };
        let boards = venues.iter().map(|venue| Some(&venue.configuration).filter(wanted));
        let boards: Vec<_> = boards
            .map(|board| {
                board.map(|board| {
                    self.boards.number(board.signature().to_owned(), (board.clone(), progress.id))
                })
            })
            .collect();
        if boards.iter().all(Option::is_none) {
            return Ok(());
        }
        let number = |entry: Standing| {
            let name = entry.engine.clone();
            let number =
                self.entries.number(entry.identity.clone(), Standing { withdrawn: false, ..entry });
            self.rated_as.entry(name).or_insert_with(|| self.entries.items[number].engine.clone());
            number
        };
        let engines: Vec<_> = engines.iter().map(entry).map(number).collect();

        for mut tally in tx.tallies(progress.id)? {
            let Some(layout) = boards[tally.layout] else { continue };
            for engine in tally.games.iter_mut().flat_map(|game| &mut game.engines) {
                *engine = engines[*engine];
            }
            self.tallies.push(Tally { layout, ..tally });
        }
        let Sums { faults, courses } = tx.sums(progress.id)?;
        self.sums
            .courses
            .extend(courses.into_iter().filter_map(|(venue, sums)| Some((boards[venue]?, sums))));
        // Faults are not kept by board.
        let faults = faults.into_iter().filter(|_| signature.is_none());
        self.sums
            .faults
            .extend(faults.map(|(engine, reason, count)| (engines[engine], reason, count)));
        Ok(())
    }

    fn rate(self) -> Pooled {
        let (entries, boards) = (self.entries.items, self.boards.items);
        let configurations: Vec<_> = boards.iter().map(|(board, _)| board.clone()).collect();
        let layouts: Vec<_> = configurations.iter().map(layout).collect();
        let ratings = rookery_stats::rate(entries.len(), &layouts, &self.tallies);

        let mut careers = HashMap::<_, Vec<_>>::new();
        for ((engine, board), own) in rookery_stats::performances(&layouts, &self.tallies, &ratings)
        {
            careers.entry(entries[engine].engine.clone()).or_default().push(BoardStrength {
                name: configurations[board].name().to_owned(),
                signature: configurations[board].signature().to_owned(),
                games: own.games,
                score: own.score,
                performance: Some(own.elo),
            });
        }
        careers.values_mut().for_each(|boards| boards.sort_by_key(|board| Reverse(board.games)));

        let tolerance = Tournament::DEFAULT_TOLERANCE;
        let mut fit =
            summarise(entries, &configurations, &self.tallies, self.sums, tolerance, &ratings);
        fit.standings.retain(|standing| standing.games > 0);
        Pooled {
            ratings: GetRatingsResponse {
                standings: fit.standings,
                configurations: fit.configurations,
            },
            careers,
            rated_as: self.rated_as,
            boards: boards
                .into_iter()
                .map(|found| (found.0.signature().to_owned(), found))
                .collect(),
        }
    }
}

fn is_short_for(typed: &str, signature: &str) -> bool {
    typed.len() >= MIN_SIGNATURE_DIGITS && signature.starts_with(typed)
}

/// The first item given for each key.
struct Numbered<T> {
    items: Vec<T>,
    numbers: HashMap<String, usize>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: HashMap::new() }
    }
}

impl<T> Numbered<T> {
    fn number(&mut self, key: String, item: T) -> usize {
        *self.numbers.entry(key).or_insert_with(|| {
            self.items.push(item);
            self.items.len() - 1
        })
    }
}
