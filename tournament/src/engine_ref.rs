//! How a bot in an arbiter's registry is named.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

const MAX_NAME_BYTES: usize = 32;

/// A reference to a registered bot: `mine@3`, or `mine` with no version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct EngineRef {
    name: String,
    version: Option<u32>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not NAME or NAME@VERSION, as in `mine@3`; a name is 1 to {MAX_NAME_BYTES} of a-z, \
     0-9, `-`, `_` and `.`, and begins with a letter or digit"
)]
pub struct BadEngineRef(String);

impl EngineRef {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the version, from 1, if the reference has one.
    pub fn version(&self) -> Option<u32> {
        self.version
    }

    pub fn at(&self, version: u32) -> Self {
        Self { name: self.name.clone(), version: Some(version) }
    }

    /// Returns the bot's default name in a tournament, until the arbiter has chosen the version.
    pub fn provisional_name(&self) -> String {
        if self.version.is_some() { self.to_string() } else { format!("{self}@latest") }
    }
}

impl FromStr for EngineRef {
    type Err = BadEngineRef;

    fn from_str(text: &str) -> Result<Self, BadEngineRef> {
        let bad = || BadEngineRef(text.chars().take(60).collect());
        let (name, version) = match text.split_once('@') {
            Some((name, number)) => {
                (name, Some(number.parse().ok().filter(|&number| number > 0).ok_or_else(bad)?))
            }
            None => (text, None),
        };
        let plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
        let is_valid = name.len() <= MAX_NAME_BYTES
            && name.starts_with(plain)
            && name.chars().all(|letter| plain(letter) || "-_.".contains(letter));
        if is_valid { Ok(Self { name: name.to_owned(), version }) } else { Err(bad()) }
    }
}

impl fmt::Display for EngineRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.version.map_or(Ok(()), |version| write!(f, "@{version}"))
    }
}

crate::string_conversions!(EngineRef);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_short_and_plain_and_a_version_counts_from_one() {
        for text in ["mine", "mine@3", "a.b_c-9@12", &"a".repeat(32)] {
            assert_eq!(text.parse::<EngineRef>().unwrap().to_string(), text);
        }
        for text in
            ["", "Mine", "a b", "../a", "-a", "=a", "é", "a@0", "a@", "a@1@2", &"a".repeat(33)]
        {
            assert!(text.parse::<EngineRef>().is_err(), "{text}");
        }
    }
}
