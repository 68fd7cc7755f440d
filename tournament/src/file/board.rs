//! Finding a configuration by its name or its file.

use std::path::Path;

use rookery_rules::{Configuration, MAX_BOARD_FILE_BYTES};

use super::{LoadError, suggest, text::Text};

/// The built-in configuration of this name, or else the board file at this path from `base`.
pub fn load_board(name_or_path: &str, base: &Path) -> Result<Configuration, LoadError> {
    let path = base.join(name_or_path);
    let builtin = Configuration::builtin(name_or_path);
    if let Some(builtin) = builtin.or_else(|| {
        Configuration::builtin(&name_or_path.to_lowercase()).filter(|_| !path.is_file())
    }) {
        return Ok(builtin);
    }
    if !name_or_path.contains(['/', '.']) && !path.is_file() {
        let hint = suggest(name_or_path, &Configuration::builtin_names().collect::<Vec<_>>());
        let message = format!(
            "{name_or_path:?} is neither a built-in configuration nor a board file; {hint}"
        );
        return Err(LoadError { place: None, message });
    }
    let text = Text::read(&path, MAX_BOARD_FILE_BYTES as u64, "a board file is at most 64 KiB")?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    Configuration::from_board_file(text.content(), &stem)
        .map_err(|cause| LoadError::in_file(&path, cause.line(), cause))
}
