//! Limiting guesses of passwords and codes. The counts are in the store, so that all arbiters share them.

use super::Accounts;
use crate::logic::error::{Busy, Error, Result};
use crate::storage::store::{Transaction, now_ms};

const PERIOD_MS: i64 = 15 * 60 * 1_000;
/// One address cannot lock a person out of their account for other addresses, and a class may share one address.
const MAX_PER_ACCOUNT_AND_ADDRESS: i64 = 10;
const MAX_PER_ACCOUNT: i64 = 100;
const MAX_PER_ADDRESS: i64 = 300;

/// The counters that a guess adds to, each with its limit.
#[derive(Clone)]
pub(super) struct Guess(Vec<(String, i64)>);

impl Guess {
    pub fn of_password(account: &str, address: &str) -> Self {
        let account = blake3::hash(account.trim().to_lowercase().as_bytes());
        let mut guess = Self::of_code(address);
        guess.0.extend([
            (format!("{account} {address}"), MAX_PER_ACCOUNT_AND_ADDRESS),
            (account.to_string(), MAX_PER_ACCOUNT),
        ]);
        guess
    }

    pub fn of_code(address: &str) -> Self {
        Self(vec![(address.to_owned(), MAX_PER_ADDRESS)])
    }

    fn check(&self, tx: &Transaction) -> Result<()> {
        for (counter, limit) in &self.0 {
            if tx.guesses(counter, now_ms() - PERIOD_MS)? >= *limit {
                return Err(Busy::Guesses.into());
            }
        }
        Ok(())
    }

    fn add(&self, tx: &Transaction, change: i64) -> Result<()> {
        Ok(self
            .0
            .iter()
            .try_for_each(|(counter, _)| tx.add_guesses(counter, change, now_ms() - PERIOD_MS))?)
    }

    /// Takes back a guess that was right.
    pub fn was_right(&self, tx: &Transaction) -> Result<()> {
        self.add(tx, -1)
    }
}

impl Accounts {
    /// Counts a guess before it is checked, so that guesses made at once cannot pass the limit.
    pub(super) async fn count(&self, guess: Guess) -> Result<Guess> {
        // A caller who is past a limit does not get to occupy the store's only writer.
        let guess = self.store.read(move |tx| guess.check(tx).map(|()| guess)).await?;
        let count = self.store.write(move |tx| {
            guess.check(tx)?;
            guess.add(tx, 1)?;
            Ok::<_, Error>(guess)
        });
        count.await
    }
}
