//! The parts of the search that can be switched off, to measure what each is worth.

use std::str::FromStr;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Technique {
    Table,
    Quiescence,
    Ordering,
    Pruning,
    Reductions,
    /// All of the evaluation but material and pawns' progress.
    Evaluation,
    /// Without it, a search among three teams or more is paranoid.
    BestReply,
}

const NAMES: [(Technique, &str); 7] = [
    (Technique::Table, "table"),
    (Technique::Quiescence, "quiescence"),
    (Technique::Ordering, "ordering"),
    (Technique::Pruning, "pruning"),
    (Technique::Reductions, "reductions"),
    (Technique::Evaluation, "evaluation"),
    (Technique::BestReply, "best-reply"),
];

/// Those that are switched off.
#[derive(Clone, Copy, Default)]
pub struct Without(u8);

impl Without {
    #[inline]
    pub fn spares(self, technique: Technique) -> bool {
        self.0 >> technique as u8 & 1 == 0
    }
}

#[derive(Debug, thiserror::Error)]
#[error("no technique is named {0:?}: use {names}", names = NAMES.map(|(_, name)| name).join(", "))]
pub struct UnknownTechnique(String);

impl FromStr for Without {
    type Err = UnknownTechnique;

    /// Reads names that are parted by commas or spaces.
    fn from_str(text: &str) -> Result<Self, UnknownTechnique> {
        let mut words = text.split([',', ' ']).filter(|word| !word.is_empty());
        words.try_fold(Self::default(), |without, word| {
            let known = NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(word));
            let &(technique, _) = known.ok_or_else(|| UnknownTechnique(word.to_owned()))?;
            Ok(Self(without.0 | 1 << technique as u8))
        })
    }
}
