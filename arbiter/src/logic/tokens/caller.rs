//! The identity behind a call.

use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio_util::sync::CancellationToken;

use crate::logic::quotas::Quotas;
use crate::model::role::{Permission, Role};

#[derive(Clone, Debug)]
pub struct Caller {
    /// The account's name, which owns files and tournaments. Empty for a reader with no token.
    pub name: String,
    pub role: Role,
    /// The id of the caller's team.
    pub team: Option<String>,
    /// They apply only if the caller [is restricted](Self::is_restricted).
    pub quotas: Quotas,
    pub(crate) revoked: CancellationToken,
    /// Held while an author uploads, so that concurrent uploads cannot exceed the quota.
    pub(crate) upload_lock: Arc<Mutex<()>>,
}

impl Caller {
    pub(crate) fn new(name: &str, role: Role) -> Self {
        let (revoked, upload_lock) = Default::default();
        Self {
            name: name.to_owned(),
            role,
            team: None,
            quotas: Quotas::DEFAULT,
            revoked,
            upload_lock,
        }
    }

    /// Who owns the bots that the caller submits: their team, or else they themselves.
    pub fn bot_owner(&self) -> &str {
        self.team.as_deref().unwrap_or(&self.name)
    }

    /// Waits for an author's other uploads to end. Returns the guard that keeps more from starting, and a caller who may
    /// upload meanwhile.
    pub async fn lock_uploads(self) -> (Self, Option<OwnedMutexGuard<()>>) {
        let guard = if self.is_restricted() {
            Some(self.upload_lock.clone().lock_owned().await)
        } else {
            None
        };
        (Self { upload_lock: Arc::default(), ..self }, guard)
    }

    pub fn is_or_belongs_to(&self, owner: &str) -> bool {
        owner == self.name || owner == self.bot_owner()
    }

    /// Returns a copy with its own cancellation token, so that one account's streams do not contend for one lock.
    pub(super) fn for_one_call(&self) -> Self {
        Self { revoked: self.revoked.child_token(), ..self.clone() }
    }

    /// Whether the caller ranks below an organiser, and so has quotas, and may use or change only what they own.
    pub fn is_restricted(&self) -> bool {
        !self.role.meets(Permission::Organise)
    }
}
