//! Who is calling. Only the hashes of tokens are kept, in the store and in memory.

mod caller;
mod files;
mod issue;
mod leaks;
mod rates;
mod secrets;

use std::{collections::HashMap, net::IpAddr, sync::Arc, time::Instant};

pub use caller::Caller;
pub use files::{IN_FILES, TokenFileError, adopt_token_files, recover_admin_token};
pub use issue::check_name;
use parking_lot::Mutex;
pub use rates::network_of;
pub use secrets::{random_secret, read_or_create, read_token};

use self::rates::{Addresses, Bucket, Rate};
use crate::logic::error::{Busy, Forbidden, Result, Unauthenticated};
use crate::logic::quotas::Quotas;
use crate::model::role::{Permission, Role};
use crate::storage::store::{Store, now_ms};

#[derive(Clone)]
pub struct Tokens(Arc<Shared>);

struct Shared {
    store: Store,
    /// The tokens and sessions that are not revoked, by hash. BLAKE3 hashes compare in constant time.
    live: Mutex<HashMap<blake3::Hash, LiveToken>>,
    /// The rate limit of each account, which all its tokens share.
    buckets: Mutex<HashMap<String, Bucket>>,
    /// The quotas of an account that has none of its own.
    quotas: Quotas,
    /// The store's count of changes to tokens when `live` was read.
    changes_read: Mutex<Option<u64>>,
    /// The hash of the token in the admin's file. In-process callers may use that token even once it is revoked.
    admin_file_hash: Option<blake3::Hash>,
    private: bool,
    rate: Option<Rate>,
    addresses: Mutex<Addresses>,
}

struct LiveToken {
    caller: Caller,
    /// Set for a session.
    expires_at_ms: Option<i64>,
}

impl Tokens {
    pub fn is_admin_file_token(&self, token: Option<blake3::Hash>) -> bool {
        token.is_some() && token == self.0.admin_file_hash
    }

    /// Reads the tokens again for a caller who has one, in case another arbiter has just created or revoked it.
    pub async fn catch_up(&self, token: Option<blake3::Hash>) -> Result<()> {
        if token.is_some() && self.0.store.is_shared() {
            self.refresh().await?;
        }
        Ok(())
    }

    /// Returns the caller who has the token with this hash, whatever their role.
    pub fn holder(&self, token: blake3::Hash) -> Option<Caller> {
        let live = self.0.live.lock();
        let token = live
            .get(&token)
            .filter(|token| token.expires_at_ms.is_none_or(|end| end > now_ms()))?;
        Some(token.caller.for_one_call())
    }

    pub fn usual_quotas(&self) -> Quotas {
        self.0.quotas
    }

    /// Returns the caller who has the token with this hash, if their role has the required permission.
    pub fn authorise(&self, token: Option<blake3::Hash>, required: Permission) -> Result<Caller> {
        match token.and_then(|hash| self.holder(hash)) {
            Some(caller) if caller.role.meets(required) => Ok(caller),
            Some(Caller { role, .. }) => Err(Forbidden::Role { required, role }.into()),
            // An unknown token can still read a public arbiter, since a client may send a stale token from its folder.
            None if required == Permission::Read && !self.0.private => {
                Ok(Caller::new("", Role::Reader))
            }
            None if token.is_some() => Err(Unauthenticated::UnknownToken(required).into()),
            None => Err(Unauthenticated::NoToken(required).into()),
        }
    }

    /// Counts a call against its token's rate limit or, with no good token, against its address's.
    pub fn count_call(&self, token: Option<blake3::Hash>, from: IpAddr) -> Result<(), Busy> {
        let (Some(rate), now) = (self.0.rate, Instant::now()) else { return Ok(()) };
        let token_has_room =
            token.and_then(|hash| self.holder(hash)).map(|Caller { name, role, .. }| {
                !matches!(role, Role::Author | Role::Reader)
                    || self.0.buckets.lock().entry(name).or_default().take(rate, now)
            });
        match token_has_room {
            Some(true) => Ok(()),
            Some(false) => Err(Busy::TokenRate(rate.get())),
            None if self.0.addresses.lock().take(from, rate, now) => Ok(()),
            None => Err(Busy::AddressRate(rate.get())),
        }
    }
}
