//! `board import`: converting a `variants.ini`, or the JSON of the original OtherChess program, to a board file.

use std::{fmt::Display, path::Path};

use rookery_rules::{Configuration, MAX_IMPORT_BYTES, ini};
use rookery_text::TextError;

use crate::{Output, Result};

pub fn run(path: &Path, name: Option<&str>, out: Output) -> Result<()> {
    let refuse = |cause: &dyn Display| bad_input!("{}: {cause}", path.display());
    let unreadable = |cause| match TextError::within(&cause) {
        Some(TextError::TooLarge(_)) => {
            refuse(&format_args!("at most {} MiB can be imported", MAX_IMPORT_BYTES >> 20))
        }
        Some(cause) => refuse(cause),
        None => refuse(&format_args!("cannot read it: {cause}; check the path")),
    };
    let text = rookery_text::read(path, MAX_IMPORT_BYTES as u64).map_err(unreadable)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let is_ini =
        name.is_some() || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("ini"));
    let configuration = match is_ini {
        true => ini::import(&text, name).map_err(|cause| refuse(&cause))?,
        false => Configuration::import(text.as_bytes(), &stem).map_err(|cause| refuse(&cause))?,
    };
    out.either(&configuration, configuration.to_board_file().trim_end())
}
