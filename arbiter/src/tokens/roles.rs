//! Who may do what.

use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
    sync::Arc,
};

use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::folder::TOKENS;

/// What a token allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Everything.
    Admin,
    /// Any tournament and any engine, but no tokens, bars or backups.
    Organiser,
    /// Engines and two-engine tournaments of their own, within a quota.
    Author,
    /// Playing games, and fetching the programs for them.
    Worker,
    /// Reading a private arbiter.
    Reader,
}

impl Role {
    const ALL: [Self; 5] = [Self::Admin, Self::Organiser, Self::Author, Self::Worker, Self::Reader];

    /// Where an arbiter with this data folder keeps the first token of the admin or of workers.
    pub fn token_file(self, data: &Path) -> PathBuf {
        data.join(TOKENS).join(self.word())
    }

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Organiser => "organiser",
            Self::Author => "author",
            Self::Worker => "worker",
            Self::Reader => "reader",
        }
    }

    pub(crate) fn meets(self, need: Need) -> bool {
        match need {
            Need::Read => true,
            Need::Author => matches!(self, Self::Admin | Self::Organiser | Self::Author),
            Need::Organise => matches!(self, Self::Admin | Self::Organiser),
            Need::Work => matches!(self, Self::Admin | Self::Worker),
            Need::Admin => self == Self::Admin,
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.word())
    }
}

impl FromStr for Role {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        let role = Self::ALL.into_iter().find(|role| role.word() == word);
        role.ok_or("a role is admin, organiser, author, worker or reader")
    }
}

/// What a call asks of its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Read,
    Author,
    Organise,
    Work,
    Admin,
}

impl Need {
    /// The tokens that would do, and where to get one.
    pub(super) fn wanted(self) -> (&'static str, &'static str) {
        const ISSUED: &str = "pass `--token-file FILE` or set ROOKERY_TOKEN; the admin makes one with `rookery token create`";
        match self {
            Self::Read => (
                "a token, since the arbiter is private",
                "pass `--token-file FILE` or set ROOKERY_TOKEN, or over HTTP send `Authorization: Bearer TOKEN`",
            ),
            Self::Author => ("an author, organiser or admin token", ISSUED),
            Self::Organise => ("an organiser or admin token", ISSUED),
            Self::Work => (
                "a worker token",
                "pass `--token-file DATA/tokens/worker`, from the arbiter's data folder, or set ROOKERY_TOKEN",
            ),
            Self::Admin => (
                "the admin token",
                "pass `--token-file DATA/tokens/admin`, from the arbiter's data folder, or set ROOKERY_TOKEN",
            ),
        }
    }
}

/// Whoever made a call.
#[derive(Clone, Debug)]
pub struct Caller {
    /// The token's name, which is what owns things. Empty for a reader with no token.
    pub name: String,
    pub role: Role,
    /// Cancelled when the token is revoked.
    pub(crate) dismissed: CancellationToken,
    /// Held while an author uploads, so that uploads side by side cannot pass the quota.
    pub(crate) upload_turn: Arc<Mutex<()>>,
}

impl Caller {
    pub(crate) fn new(name: &str, role: Role) -> Self {
        let (dismissed, upload_turn) = Default::default();
        Self { name: name.to_owned(), role, dismissed, upload_turn }
    }

    /// With a signal of its own, or all the streams of one token would poll one lock.
    pub(super) fn for_one_call(&self) -> Self {
        Self { dismissed: self.dismissed.child_token(), ..self.clone() }
    }

    /// Whether quotas hold, and only what is the caller's own may be used or changed.
    pub fn is_confined(&self) -> bool {
        !self.role.meets(Need::Organise)
    }
}
