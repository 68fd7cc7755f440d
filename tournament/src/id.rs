//! A tournament's id, and its written form.

use std::{fmt, str::FromStr};

/// A tournament's random id, so that a report meant for another arbiter never matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TournamentId(u64);

#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not a tournament id, which is 16 hexadecimal digits; `rookery tournament list` shows them"
)]
pub struct BadId(String);

impl From<u64> for TournamentId {
    fn from(bits: u64) -> Self {
        Self(bits)
    }
}

impl fmt::Display for TournamentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for TournamentId {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        let well_formed = text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        match u64::from_str_radix(text, 16) {
            Ok(bits) if well_formed => Ok(Self(bits)),
            _ => Err(BadId(text.chars().take(40).collect())),
        }
    }
}
