//! Hashing and checking passwords, with Argon2id at its library's default cost.

use std::io;
use std::sync::Arc;

use argon2::password_hash::phc::PasswordHash;
use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

use crate::logic::error::{Invalid, Result};

const CHARS: std::ops::RangeInclusive<usize> = 8..=1_000;
/// Each hash takes a core and 19 MiB.
const HASHES_AT_ONCE: usize = 2;

pub(super) struct Passwords(Arc<Semaphore>);

impl Default for Passwords {
    fn default() -> Self {
        Self(Semaphore::new(HASHES_AT_ONCE).into())
    }
}

impl Passwords {
    pub async fn hash(&self, password: String) -> Result<String> {
        if !CHARS.contains(&password.chars().count()) {
            return Err(Invalid::Password.into());
        }
        let hashed =
            self.in_turn(move || Argon2::default().hash_password(password.as_bytes())).await?;
        Ok(hashed.map_err(io::Error::other)?.to_string())
    }

    /// Takes as long without a `hash` as with one, so that the time does not tell which accounts exist.
    pub async fn matches(&self, password: String, hash: Option<String>) -> Result<bool> {
        self.in_turn(move || match hash.and_then(|hash| PasswordHash::new(&hash).ok()) {
            Some(hash) => Argon2::default().verify_password(password.as_bytes(), &hash).is_ok(),
            None => {
                let _ = std::hint::black_box(Argon2::default().hash_password(password.as_bytes()));
                false
            }
        })
        .await
    }

    async fn in_turn<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let permit = self.0.clone().acquire_owned().await.map_err(io::Error::other)?;
        Ok(tokio::task::spawn_blocking(move || (work(), permit).0).await?)
    }
}
