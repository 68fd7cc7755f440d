//! Finding a configuration by its name or its file.

use std::path::Path;

use rookery_rules::{Configuration, MAX_BOARD_FILE_BYTES};

use crate::{LoadCause, LoadError, toml_file::TomlFile};

/// Returns the built-in configuration of this name, or else the board file at this path relative to
/// `base`.
pub fn load_board(name_or_path: &str, base: &Path) -> Result<Configuration, LoadError> {
    let path = base.join(name_or_path);
    let builtin = Configuration::builtin(name_or_path);
    if let Some(builtin) = builtin.or_else(|| {
        Configuration::builtin_name(name_or_path)
            .and_then(Configuration::builtin)
            .filter(|_| !path.is_file())
    }) {
        return Ok(builtin);
    }
    if !name_or_path.contains(['/', '.']) && !path.is_file() {
        let known = Configuration::builtin_names().map(String::from).collect();
        return Err(LoadCause::UnknownBoard { typed: name_or_path.into(), known }.into());
    }
    let too_large = LoadCause::TooLarge { kind: "board file", limit: "64 KiB" };
    let file = TomlFile::read(&path, MAX_BOARD_FILE_BYTES as u64, too_large)?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    Configuration::from_board_file(&file.content, &stem)
        .map_err(|cause| LoadError { line: cause.line(), ..LoadError::whole(&path, cause) })
}
