//! How a worker is to start a bot.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use rookery_text::TextReader;

use super::{contents::Contents, program::is_interpreter};

/// For scripts with no `#!` line.
const BY_EXTENSION: [(&str, &str); 6] = [
    ("py", "python3"),
    ("sh", "sh"),
    ("js", "node"),
    ("rb", "ruby"),
    ("pl", "perl"),
    ("lua", "lua"),
];

/// The command to store, and the program if it is a binary. A script gets its interpreter put
/// first, so that it needs neither an executable bit nor `env`.
pub(super) fn resolve(
    contents: &mut Contents,
    mut words: Vec<String>,
) -> Result<(Vec<String>, Option<PathBuf>), String> {
    let typed = words.first().filter(|typed| !typed.is_empty()).cloned();
    let typed = typed.ok_or("`command` is empty; name the program to run")?;
    if is_interpreter(&typed)
        && (typed.starts_with('/') || !typed.contains('/') && !contents.has(&typed))
    {
        let is_script = |word: &&String| interpreter_by_extension(word).is_some();
        if let Some(script) = words.get(1).filter(is_script) {
            contents.add(Path::new(script))?;
        }
        return Ok((words, None));
    }
    let (source, kind) = contents.inspect(Path::new(&typed))?;
    if !kind.is_file() {
        return Err(format!("{typed:?} is a folder; name the program in it"));
    }
    let mut start = Vec::new();
    File::open(&source)
        .and_then(|file| file.take(256).read_to_end(&mut start))
        .map_err(|cause| format!("cannot read {typed:?}: {cause}"))?;
    if start.starts_with(b"\x7fELF") {
        contents.add_program(&typed)?;
        return Ok((words, Some(source)));
    }
    let interpreter = io::read_to_string(TextReader::new(&start[..])).ok().and_then(|text| interpreter_by_first_line(&text))
        .or_else(|| Some(vec![interpreter_by_extension(&typed)?.to_owned()]))
        .ok_or_else(|| {
            format!(
                "{typed:?} is not a Linux program, a script with a #! line, or a tar, tar.gz or zip archive; \
                 build it for Linux, or name its interpreter in a bot.toml"
            )
        })?;
    words.splice(..0, interpreter);
    Ok((words, None))
}

fn interpreter_by_first_line(start: &str) -> Option<Vec<String>> {
    let line = start.strip_prefix("#!")?.lines().next()?;
    let words = line.split_whitespace().skip_while(|word| word.ends_with("/env") || *word == "-S");
    Some(words.map(str::to_owned).collect::<Vec<_>>()).filter(|words| !words.is_empty())
}

fn interpreter_by_extension(script: &str) -> Option<&'static str> {
    let extension = Path::new(script).extension()?;
    BY_EXTENSION.iter().find(|(known, _)| extension == *known).map(|&(_, interpreter)| interpreter)
}
