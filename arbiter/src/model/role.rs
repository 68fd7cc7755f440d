//! The roles that a token can have.

use std::{fmt, str::FromStr};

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

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Organiser => "organiser",
            Self::Author => "author",
            Self::Worker => "worker",
            Self::Reader => "reader",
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
