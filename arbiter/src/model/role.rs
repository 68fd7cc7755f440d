//! The roles that a token can have.

use std::{fmt, str::FromStr};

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

#[derive(Debug, thiserror::Error)]
#[error("a role is admin, organiser, author, worker or reader")]
pub struct UnknownRole;

impl FromStr for Role {
    type Err = UnknownRole;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        let role = Self::ALL.into_iter().find(|role| role.word() == word);
        role.ok_or(UnknownRole)
    }
}

impl Role {
    /// Whether this role may make a call with the `required` permission.
    pub(crate) fn meets(self, required: Permission) -> bool {
        match required {
            Permission::Read => true,
            Permission::OwnAccount => self != Self::Worker,
            Permission::Author => matches!(self, Self::Admin | Self::Organiser | Self::Author),
            Permission::Organise => matches!(self, Self::Admin | Self::Organiser),
            Permission::Work => matches!(self, Self::Admin | Self::Worker),
            Permission::Admin => self == Self::Admin,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    Read,
    /// Changing one's own account. A worker's token is on many machines, and so may not.
    OwnAccount,
    Author,
    Organise,
    Work,
    Admin,
}

impl Permission {
    /// Returns a description of the tokens that have this permission, and a hint on where to get one.
    pub fn describe(self) -> (&'static str, &'static str) {
        const ISSUED: &str = "pass `--token-file FILE` or set ROOKERY_TOKEN; the admin makes one with `rookery token create`";
        match self {
            Self::Read => (
                "a token, since the arbiter is private",
                "pass `--token-file FILE` or set ROOKERY_TOKEN, or over HTTP send `Authorization: Bearer TOKEN`",
            ),
            Self::OwnAccount => ("a person's token", ISSUED),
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
