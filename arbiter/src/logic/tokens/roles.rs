//! Who may do what.

use std::sync::Arc;

use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::model::role::Role;

impl Role {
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
