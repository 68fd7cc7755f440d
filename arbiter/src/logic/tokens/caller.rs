//! The identity behind a call.

use std::sync::Arc;

use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::model::role::{Need, Role};

/// Whoever made a call.
#[derive(Clone, Debug)]
pub struct Caller {
    /// The token's name, which is what owns things. Empty for a reader with no token.
    pub name: String,
    pub role: Role,
    /// Cancelled when the token is revoked.
    pub(crate) revoked: CancellationToken,
    /// Held while an author uploads, so that uploads side by side cannot pass the quota.
    pub(crate) upload_turn: Arc<Mutex<()>>,
}

impl Caller {
    pub(crate) fn new(name: &str, role: Role) -> Self {
        let (revoked, upload_turn) = Default::default();
        Self { name: name.to_owned(), role, revoked, upload_turn }
    }

    /// With a signal of its own, or all the streams of one token would poll one lock.
    pub(super) fn for_one_call(&self) -> Self {
        Self { revoked: self.revoked.child_token(), ..self.clone() }
    }

    /// Whether quotas hold, and only what is the caller's own may be used or changed.
    pub fn is_confined(&self) -> bool {
        !self.role.meets(Need::Organise)
    }
}
