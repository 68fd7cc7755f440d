//! Who is calling. Only the hashes of tokens are kept, in the store and in memory.

mod issue;
mod leaks;
mod rates;
mod roles;
mod secrets;

use std::{collections::HashMap, net::IpAddr, sync::Arc, time::Instant};

use axum::http::{HeaderMap, header::AUTHORIZATION};
use parking_lot::Mutex;
pub use roles::{Caller, Need};
pub use secrets::{random_word, read_or_create, read_token};
use tonic::{Request, Status};

use self::rates::{Addresses, Bucket, Rate};
use crate::{model::role::Role, storage::store::Store};

#[derive(Clone)]
pub struct Tokens(Arc<Shared>);

struct Shared {
    store: Store,
    /// BLAKE3 hashes compare in constant time.
    live: Mutex<HashMap<blake3::Hash, Holder>>,
    /// Of the admin's file. Whoever has the data folder open may use it, even once it is revoked.
    own: blake3::Hash,
    private: bool,
    rate: Option<Rate>,
    addresses: Mutex<Addresses>,
}

struct Holder {
    caller: Caller,
    bucket: Bucket,
}

impl Holder {
    fn new(name: &str, role: Role) -> Self {
        Self { caller: Caller::new(name, role), bucket: Bucket::default() }
    }
}

impl Tokens {
    /// Who made this call, if they may.
    pub fn require<T>(&self, request: &Request<T>, need: Need) -> Result<Caller, Status> {
        let headers = request.metadata().as_ref();
        // What tonic knows of a pipe within the process is `()`.
        if request.extensions().get::<()>().is_some() && shown(headers) == Some(self.0.own) {
            return Ok(Caller::new(Role::Admin.word(), Role::Admin));
        }
        self.require_http(headers, need)
    }

    /// The same, from an HTTP request's headers.
    pub fn require_http(&self, headers: &HeaderMap, need: Need) -> Result<Caller, Status> {
        let (wanted, hint) = need.wanted();
        let hash = shown(headers);
        match hash.and_then(|hash| Some(self.0.live.lock().get(&hash)?.caller.for_one_call())) {
            Some(caller) if caller.role.meets(need) => Ok(caller),
            Some(Caller { role, .. }) => Err(Status::permission_denied(format!(
                "this needs {wanted}, and yours has the role {role}: {hint}"
            ))),
            // A client may show a token that it found lying in its folder, and needs none to read.
            None if need == Need::Read && !self.0.private => Ok(Caller::new("", Role::Reader)),
            None if hash.is_some() => Err(Status::unauthenticated(format!(
                "the arbiter does not know this token, or it has been revoked: {hint}"
            ))),
            None => Err(Status::unauthenticated(format!("this needs {wanted}: {hint}"))),
        }
    }

    /// Counts a call against its token's rate limit, or with no good token against its address's.
    pub fn count_call(&self, headers: &HeaderMap, from: IpAddr) -> Result<(), Status> {
        let Some(rate) = self.0.rate else { return Ok(()) };
        let now = Instant::now();
        let by_token = shown(headers).and_then(|hash| {
            let mut live = self.0.live.lock();
            let Holder { caller, bucket } = live.get_mut(&hash)?;
            Some(!matches!(caller.role, Role::Author | Role::Reader) || bucket.take(rate, now))
        });
        if by_token.unwrap_or_else(|| self.0.addresses.lock().take(from, rate, now)) {
            return Ok(());
        }
        Err(Status::resource_exhausted(format!(
            "this {} is past the arbiter's limit of {} calls a second; slow down, and try again",
            if by_token.is_some() { "token" } else { "address" },
            rate.per_second
        )))
    }
}

/// The hash of the token that a request shows.
fn shown(headers: &HeaderMap) -> Option<blake3::Hash> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| blake3::hash(token.trim().as_bytes()))
}
