//! Where a bot's values come from: the option `Values`, or the files shipped with Rookery.

use std::path::{Path, PathBuf};

use rookery_rules::Configuration;
use serde_json::value::RawValue;

use super::{MalformedValues, Values, ValuesError};

macro_rules! shipped {
    ($($name:literal),* $(,)?) => {
        &[$(include_str!(concat!("../../values/", $name, ".json"))),*]
    };
}

/// The values of the chess family and the built-in OtherChess boards, which `scripts/train` writes.
const SHIPPED: &[&str] = shipped! {
    "chess", "chess960", "alltheway", "extinction", "kinglet", "halfling", "halfchess",
    "alltheway-extinction", "alltheway-kinglet",
    "gates-8x8", "bastion-10x10", "rink-10x10", "citadel-12x12", "locks-12x16", "plains-16x16",
    "expanse-20x20", "triad-3p", "cross-4p", "cross-2v2", "octagon-8p",
};

/// A file's signature lies within this many bytes of its start.
const HEAD_BYTES: usize = 100;

/// The parsed option `Values`.
#[derive(Default)]
pub enum Source {
    #[default]
    Builtin,
    None,
    /// Values for one or more boards, given as JSON in the option itself.
    Given(Vec<Values>),
    /// A file or a folder.
    Path(PathBuf),
}

impl Source {
    pub fn parse(text: &str) -> Result<Self, MalformedValues> {
        Ok(match text.trim() {
            word if word.is_empty() || word.eq_ignore_ascii_case("builtin") => Self::Builtin,
            word if word.eq_ignore_ascii_case("none") => Self::None,
            one if one.starts_with('{') => Self::Given(vec![Values::from_json(one)?]),
            list if list.starts_with('[') => {
                let list: Vec<&RawValue> = serde_json::from_str(list)?;
                let each = list.iter().map(|one| Values::from_json(one.get()));
                Self::Given(each.collect::<Result<_, _>>()?)
            }
            path => Self::Path(path.into()),
        })
    }

    /// Returns the values that the user gave for a board.
    pub fn given(&self, board: &Configuration) -> Result<Option<Values>, ValuesError> {
        match self {
            Self::Builtin | Self::None => Ok(None),
            Self::Given(all) => Ok(all.iter().find(|values| values.applies_to(board)).cloned()),
            Self::Path(path) => Values::read(path, board),
        }
    }

    pub fn is_given(&self) -> bool {
        matches!(self, Self::Given(_) | Self::Path(_))
    }
}

impl Values {
    /// The name of the UCI option through which `alphabeta` and `mcts` receive values.
    pub const OPTION: &str = "Values";

    /// Returns the shipped values for a built-in configuration, or any board with its signature.
    pub fn builtin(board: &Configuration) -> Option<Self> {
        let text = SHIPPED.iter().find(|text| text[..HEAD_BYTES].contains(board.signature()))?;
        Some(Self::from_json(text).expect("the shipped values are valid"))
    }

    /// Rewrites the option's `text` to hold the values for `boards` itself, so that it needs no
    /// file. A relative path starts from `base`. Returns `None` if the values fit no board.
    ///
    /// # Errors
    /// The values are unreadable or malformed.
    pub fn inline(
        text: &str,
        base: &Path,
        boards: &[Configuration],
    ) -> Result<Option<String>, ValuesError> {
        let source = match Source::parse(text)? {
            Source::Path(path) => Source::Path(base.join(path)),
            source if source.is_given() => source,
            _ => return Ok(Some(text.to_owned())),
        };
        let mut found = Vec::new();
        for board in boards {
            found.extend(source.given(board)?.map(|values| values.to_json()));
        }
        found.sort_unstable();
        found.dedup();
        Ok((!found.is_empty()).then(|| format!("[{}]", found.join(","))))
    }
}
