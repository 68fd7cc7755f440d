//! What each tournament is for. That decides where it is shown, and what its games count towards.

use rookery_tournament::TournamentId;
use rusqlite::params;

use super::{StoreError, Tx};

/// An SQL condition on `tournaments`: the kinds that lists and metrics include.
pub(super) const IS_LISTED: &str = "kind NOT IN ('admission', 'play')";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An organiser's or an admin's. Only this kind counts towards overall ratings.
    Official,
    /// An author's own match. The author chose its terms, so it must not move a rival's rating.
    Private,
    /// Built-in bots trying a board out. It counts only towards that board's figures.
    Survey,
    /// The trial games of a submitted bot.
    Admission,
    /// One game with people.
    Play,
}

impl Kind {
    const ALL: [Self; 5] =
        [Self::Official, Self::Private, Self::Survey, Self::Admission, Self::Play];

    fn word(self) -> &'static str {
        match self {
            Self::Official => "official",
            Self::Private => "private",
            Self::Survey => "survey",
            Self::Admission => "admission",
            Self::Play => "play",
        }
    }
}

impl Tx<'_> {
    pub fn set_kind(&self, id: TournamentId, kind: Kind) -> Result<(), StoreError> {
        let sql = "UPDATE tournaments SET kind = ? WHERE id = ?";
        self.execute(sql, params![kind.word(), id.to_string()]).map(drop)
    }

    pub fn kind(&self, id: TournamentId) -> Result<Kind, StoreError> {
        let sql = "SELECT kind FROM tournaments WHERE id = ?";
        let word = self.query_first(sql, [id.to_string()], |row| Ok(row.get::<_, String>(0)?))?;
        let kind = Kind::ALL.into_iter().find(|kind| Some(kind.word()) == word.as_deref());
        kind.ok_or_else(|| StoreError::damaged(format_args!("a tournament of the kind {word:?}")))
    }
}
