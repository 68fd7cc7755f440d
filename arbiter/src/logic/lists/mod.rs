//! Saved rating lists. Each keeps its last fit in the store, so that its page does not wait for one.

mod edits;
mod gauntlets;

use std::sync::Arc;
use std::time::{Duration, Instant};

use rookery_proto::v1::{GetRatingListRequest, GetRatingListResponse, RatingList};

pub use self::edits::list_edits;
use crate::logic::cached::COOLDOWN_FACTOR;
use crate::logic::error::{Conflict, Error, Invalid, NotFound, Result, invalid};
use crate::logic::fit::{RatingsCache, Scope};
use crate::logic::text::one_line;
use crate::logic::{imports, tournaments::Tournaments};
use crate::storage::store::{StoredList, Transaction};

const MAX_LISTS: usize = 50;
const MAX_NAME_CHARS: usize = 30;
const MIN_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Lists {
    pub tournaments: Tournaments,
    pub overall: Arc<RatingsCache>,
}

fn scope_of(list: &RatingList) -> Result<Scope> {
    let mut scope = Scope::new(list.signature.clone(), None, list.filter.clone())?;
    scope.anchor_keys = list.anchor_keys.clone();
    Ok(scope)
}

fn require_list(tx: &Transaction, name: &str) -> Result<StoredList> {
    Ok(tx
        .rating_lists()?
        .into_iter()
        .find(|it| it.settings.name == name)
        .ok_or_else(|| NotFound::List(name.to_owned()))?)
}

impl Lists {
    pub async fn save(&self, by: String, list: RatingList) -> Result<String> {
        let mut list = RatingList {
            anchor_keys: Default::default(),
            name: one_line("a list's name", &list.name, MAX_NAME_CHARS)?,
            ..list
        };
        if list.name.trim_matches('.').is_empty() {
            return Err(invalid(rookery_tournament::InvalidName::Dots));
        } else if list.target_error.is_some_and(|error| !(error > 0.0 && error.is_finite())) {
            return Err(invalid(rookery_tournament::InvalidTournament::TargetError));
        }
        let (fit, name) = (self.overall.current(scope_of(&list)?).await?, list.name.clone());
        fit.ratings.problem.clone().map_or(Ok(()), |problem| Err(Invalid::Anchor(problem)))?;
        let key_of = |name: &String| {
            Some((name.clone(), fit.entries.origins[fit.entries.find(name)?].key.clone()))
        };
        list.anchor_keys = scope_of(&list)?.anchor_names().filter_map(key_of).collect();
        let write = self.tournaments.store.write(move |tx| {
            tx.save_list(&list)?;
            if tx.rating_lists()?.len() > MAX_LISTS {
                return Err(Error::from(Conflict::Limit(MAX_LISTS, "rating lists")));
            }
            // Saving a list again lets it go on after a gauntlet that was stopped.
            let last = require_list(tx, &list.name)?
                .gauntlet
                .map(|id| tx.progress(id))
                .transpose()?
                .flatten();
            tx.set_list_gauntlet(
                &list.name,
                last.filter(|it| !it.state.has_ended()).map(|it| it.id),
            )?;
            tx.save_list_ratings(&list, fit.version, &fit.ratings)?;
            Ok(tx.audit(&by, "saved the list", &list.name, None)?)
        });
        write.await.map(|()| name)
    }

    pub async fn delete(&self, by: String, name: String) -> Result<()> {
        let write = self.tournaments.store.write(move |tx| {
            tx.remove_list(&require_list(tx, &name)?.settings.name)?;
            Ok(tx.audit(&by, "deleted the list", &name, None)?)
        });
        write.await
    }

    pub async fn get(&self, request: GetRatingListRequest) -> Result<GetRatingListResponse> {
        let GetRatingListRequest { name, history_of, all_entries, current } = request;
        let read = self.tournaments.store.read(move |tx| {
            let list = require_list(tx, &name)?;
            let ratings = tx.list_ratings(&name)?;
            let entry = ratings.standings.iter().find(|it| Some(&it.engine) == history_of.as_ref());
            let history = entry
                .map(|it| tx.list_history(&name, &it.entry_key))
                .transpose()?
                .unwrap_or_default();
            Ok::<_, Error>((list.version == tx.version()?, ratings, history, list))
        });
        let (is_current, mut ratings, history, list) = read.await?;
        if all_entries || current && !is_current {
            let scope = scope_of(&list.settings)?;
            ratings = self
                .overall
                .get(if all_entries { scope.showing_all() } else { scope })
                .await?
                .ratings
                .clone();
        }
        Ok(GetRatingListResponse {
            list: Some(list.settings),
            ratings: Some(ratings),
            history,
            gauntlet: list.gauntlet.map(|id| id.to_string()),
        })
    }

    /// Makes all ratings follow an organiser's change at once, even those whose fits are slow.
    pub async fn refresh(&self) -> Result<()> {
        imports::recount_outdated(&self.tournaments.store).await?;
        self.overall.clear();
        self.fit_outdated().await
    }

    async fn fit_outdated(&self) -> Result<()> {
        let store = &self.tournaments.store;
        for list in store.read(|tx| tx.rating_lists()).await? {
            if list.version != store.read(|tx| tx.version()).await? {
                let fit = self.overall.current(scope_of(&list.settings)?).await?;
                store
                    .write(move |tx| {
                        tx.save_list_ratings(&list.settings, fit.version, &fit.ratings)
                    })
                    .await?;
            }
        }
        Ok(())
    }

    /// Fits each list as games come in and, on a cluster, plays the engines that are short of its target.
    pub async fn keep_up_to_date(self) {
        loop {
            let started = Instant::now();
            let update = async {
                imports::recount_outdated(&self.tournaments.store).await?;
                self.fit_outdated().await?;
                if self.tournaments.uploads.is_some() {
                    self.start_gauntlets().await
                } else {
                    Ok(())
                }
            };
            match update.await {
                // The store reports its own failures.
                Ok(()) | Err(Error::Store(_)) => {}
                Err(error) => {
                    tracing::error!("cannot update the rating lists, and will try again: {error}")
                }
            }
            tokio::time::sleep(
                MIN_PAUSE.max(started.elapsed() * COOLDOWN_FACTOR).min(60 * MIN_PAUSE),
            )
            .await;
        }
    }
}
