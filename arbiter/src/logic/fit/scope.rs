//! Which games are rated across tournaments, on which scale, and which entries are shown.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rookery_proto::v1::RatingFilter;
use rookery_stats::MAX_ANCHOR;
use rookery_tournament::{TimeControl, TournamentId};

use crate::logic::error::{Invalid, Result, invalid, invalid_in};

/// Tables show the first 12 digits of a signature.
const SIGNATURE_DIGITS: RangeInclusive<usize> = 12..=64;
const MAX_ANCHORS: usize = 100;
const MAX_ANCHOR_BYTES: usize = 500;

#[derive(Debug, thiserror::Error)]
enum BadAnchor {
    #[error("the anchor {0:.200?} is not NAME=ELO, with an Elo from -{MAX_ANCHOR} to {MAX_ANCHOR}")]
    Form(String),
    #[error("the anchors give {0:.200?} two ratings; keep one")]
    Twice(String),
    #[error("there are more than {MAX_ANCHORS} anchors")]
    TooMany,
}

/// The default is all games and all entries, around a mean of 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    pub(super) signature: Option<String>,
    pub(super) tournament: Option<TournamentId>,
    /// As [`TimeControl`] writes it.
    pub(super) time_control: Option<String>,
    /// Each name, with the bits of its Elo.
    pub(super) anchors: Vec<(String, u64)>,
    /// For a saved list, the key of the entry that each anchor named when it was saved.
    pub anchor_keys: BTreeMap<String, String>,
    pub(super) min_games: u64,
    pub(super) best_of_family: bool,
}

impl Scope {
    /// Refuses text that is no signature, so that a typo is not taken for a board with no games.
    pub fn new(
        signature: Option<String>,
        tournament: Option<TournamentId>,
        filter: Option<RatingFilter>,
    ) -> Result<Self> {
        let is_signature = |text: &str| {
            SIGNATURE_DIGITS.contains(&text.len())
                && text.bytes().all(|digit| digit.is_ascii_hexdigit())
        };
        if let Some(text) = signature.clone().filter(|text| !is_signature(text)) {
            return Err(Invalid::Signature(text).into());
        }
        let RatingFilter { anchors, time_control, min_games, best_of_family } =
            filter.unwrap_or_default();
        let control = |text: String| {
            text.parse::<TimeControl>()
                .map(|it| it.to_string())
                .map_err(|cause| invalid_in("time_control", cause))
        };
        let anchors = read_anchors(&anchors).map_err(invalid)?;
        Ok(Self {
            signature,
            tournament,
            time_control: time_control.map(control).transpose()?,
            anchors,
            anchor_keys: BTreeMap::new(),
            min_games,
            best_of_family,
        })
    }

    pub fn anchor_names(&self) -> impl Iterator<Item = &String> {
        self.anchors.iter().map(|(name, _)| name)
    }

    /// Returns the scope with the same ratings that shows every entry.
    pub fn showing_all(self) -> Self {
        Self { min_games: 0, best_of_family: false, ..self }
    }
}

fn read_anchors(texts: &[String]) -> Result<Vec<(String, u64)>, BadAnchor> {
    if texts.len() > MAX_ANCHORS {
        return Err(BadAnchor::TooMany);
    }
    let read = |text: &String| {
        let (name, elo) = text.rsplit_once('=').filter(|_| text.len() <= MAX_ANCHOR_BYTES)?;
        let elo = elo.trim().parse::<f64>().ok().filter(|elo| elo.abs() <= MAX_ANCHOR)?;
        Some((rookery_text::composed(name.trim()), elo.to_bits()))
    };
    let mut anchors: Vec<_> = texts
        .iter()
        .map(|text| read(text).ok_or_else(|| BadAnchor::Form(text.clone())))
        .collect::<Result<_, _>>()?;
    anchors.sort_unstable();
    anchors.dedup();
    match anchors.windows(2).find(|two| two[0].0 == two[1].0) {
        Some(two) => Err(BadAnchor::Twice(two[0].0.clone())),
        None => Ok(anchors),
    }
}
