//! What the option `Values` can say.

use std::path::{Path, PathBuf};

use rookery_rules::Configuration;
use serde_json::value::RawValue;

use super::{Values, ValuesError};

/// Where a bot gets its values.
#[derive(Default)]
pub enum Source {
    #[default]
    Builtin,
    None,
    /// Those of some boards, written out.
    Given(Vec<Values>),
    /// A file or a folder.
    Path(PathBuf),
}

impl Source {
    pub fn parse(text: &str) -> Result<Self, ValuesError> {
        Ok(match text.trim() {
            word if word.is_empty() || word.eq_ignore_ascii_case("builtin") => Self::Builtin,
            word if word.eq_ignore_ascii_case("none") => Self::None,
            one if one.starts_with('{') => Self::Given(vec![Values::from_json(one)?]),
            list if list.starts_with('[') => {
                let list: Vec<&RawValue> = serde_json::from_str(list)
                    .map_err(|cause| ValuesError::Malformed(cause.to_string()))?;
                let each = list.iter().map(|one| Values::from_json(one.get()));
                Self::Given(each.collect::<Result<_, _>>()?)
            }
            path => Self::Path(path.into()),
        })
    }

    /// The values that the user gave for a board.
    pub fn given(&self, board: &Configuration) -> Result<Option<Values>, ValuesError> {
        match self {
            Self::Builtin | Self::None => Ok(None),
            Self::Given(all) => Ok(all.iter().find(|values| values.fit(board)).cloned()),
            Self::Path(path) => Values::read(path, board),
        }
    }

    pub fn is_given(&self) -> bool {
        matches!(self, Self::Given(_) | Self::Path(_))
    }
}

impl Values {
    /// The name of the option by which `alphabeta` and `mcts` take them.
    pub const OPTION: &str = "Values";

    /// Rewrites that option's `text` so that it holds the values for these boards, and needs no
    /// file. A path in it starts from `base`. It is `None` if it gives values, and none fits.
    ///
    /// # Errors
    /// If the values cannot be read.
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
