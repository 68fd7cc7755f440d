//! The parts of the search that can be switched off, to measure what each is worth.

use std::str::FromStr;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Technique {
    Table,
    Quiescence,
    Ordering,
    Pruning,
    Reductions,
    /// Every evaluation term except material and pawn progress.
    Evaluation,
    /// Best-Reply Search. Without it, every enemy moves against our team (paranoid search).
    BestReply,
}

/// The names of the techniques, in the order of their declaration.
const NAMES: [&str; 7] =
    ["table", "quiescence", "ordering", "pruning", "reductions", "evaluation", "best-reply"];

/// The set of techniques that the option `Without` switches off.
#[derive(Clone, Copy, Default)]
pub struct Without(u8);

impl Without {
    #[inline]
    pub fn allows(self, technique: Technique) -> bool {
        self.0 >> technique as u8 & 1 == 0
    }
}

#[derive(Debug, thiserror::Error)]
#[error("no technique is named {0:?}: use {names}", names = NAMES.join(", "))]
pub struct UnknownTechnique(String);

impl FromStr for Without {
    type Err = UnknownTechnique;

    /// Parses names that are separated by commas or spaces.
    fn from_str(text: &str) -> Result<Self, UnknownTechnique> {
        let mut words = text.split([',', ' ']).filter(|word| !word.is_empty());
        words.try_fold(Self::default(), |without, word| {
            let bit = NAMES.iter().position(|name| name.eq_ignore_ascii_case(word));
            let bit = bit.ok_or_else(|| UnknownTechnique(word.to_owned()))?;
            Ok(Self(without.0 | 1 << bit))
        })
    }
}
