//! How a worker is to start a bot.

use std::{env::consts::EXE_SUFFIX, io, path::Path};

use rookery_os::path::PathExt;
use rookery_os::program::{Header, without_exe_suffix};
use rookery_text::TextReader;
use rookery_tournament::python_minor_version;

use crate::bundler::{Bundler, BundlerError, inside};
use crate::{LoadCause, ProgramError, file_names::is_interpreter, source_file::read_start};

/// The interpreter for each extension, for scripts with no `#!` line.
const BY_EXTENSION: [(&str, &str); 6] = [
    ("py", "python3"),
    ("sh", "sh"),
    ("js", "node"),
    ("rb", "ruby"),
    ("pl", "perl"),
    ("lua", "lua"),
];

/// Returns the command to store, and the program's header if it is compiled. A script gets its
/// interpreter put first, so that it needs neither an executable bit nor `env`. If the bot
/// `has_build`, its program need not exist yet.
pub(super) fn resolve(
    bundler: &mut Bundler,
    mut words: Vec<String>,
    has_build: bool,
) -> Result<(Vec<String>, Option<Header>), LoadCause> {
    spell_for_every_system(bundler, &mut words, has_build);
    use_the_workers_python(&mut words);
    let typed = words.first().filter(|typed| !typed.is_empty()).cloned();
    let typed = typed.ok_or(ProgramError::EmptyCommand)?;
    if typed.contains('=') && !bundler.has_file(&typed) {
        return Err(LoadCause::VariableBeforeCommand(typed));
    }
    if is_interpreter(&typed)
        && (typed.starts_with('/') || !typed.contains('/') && !bundler.has_file(&typed))
    {
        if let Some(script) =
            words.get(1).filter(|it| interpreter_by_extension(it).is_some() && !has_build)
        {
            bundler.add(Path::new(script), &[])?;
        }
        return Ok((words, None));
    }
    let is_a_script = |bundler: &Bundler| {
        bundler.inspect(Path::new(&typed)).is_ok_and(|(source, _)| Header::read(&source).is_none())
    };
    if has_build && !is_a_script(bundler) {
        // `make` would take the author's own build for up to date.
        bundler.remove(&inside(Path::new(&typed))?);
        return Ok((words, None));
    }
    let (source, kind) = bundler.inspect(Path::new(&typed))?;
    if !kind.is_file() {
        return Err(LoadCause::CommandIsFolder(typed));
    }
    if let Some(header) = Header::read(&source) {
        bundler.add(Path::new(&typed), &words[..1])?;
        return Ok((words, Some(header)));
    }
    let start =
        read_start(&source).map_err(|it| BundlerError::UnreadableInBot((&typed).into(), it))?;
    let start = io::read_to_string(TextReader::new(&start[..])).unwrap_or_default();
    let interpreter = interpreter_by_first_line(&start)
        .or_else(|| Some(vec![interpreter_by_extension(&typed)?.to_owned()]));
    words.splice(..0, interpreter.ok_or(LoadCause::NotAProgram(typed))?);
    use_the_workers_python(&mut words);
    Ok((words, None))
}

/// Rewrites what only Windows reads: backslashes in the paths of the bot's files, `python.exe`, and a
/// program whose `.exe` is left off.
fn spell_for_every_system(bundler: &Bundler, words: &mut [String], has_build: bool) {
    for (at, word) in words.iter_mut().enumerate() {
        let path = Path::new(word).with_slashes();
        if at == 0 && !has_build && bundler.has_file(&format!("{path}{EXE_SUFFIX}")) {
            *word = path + EXE_SUFFIX;
        } else if at == 0 && is_interpreter(word) {
            *word = without_exe_suffix(&path).to_owned();
        } else if at == 0 || bundler.has_file(word) {
            *word = path;
        }
    }
}

/// Replaces `python`, which many workers lack, and the Python of a virtual environment, which is not uploaded.
fn use_the_workers_python(words: &mut [String]) {
    let Some(typed) = words.first_mut() else { return };
    let (folder, name) = typed.rsplit_once('/').unwrap_or(("", typed));
    let is_in_an_environment =
        (folder.ends_with("/bin") || folder.ends_with("/Scripts")) && !folder.starts_with("/usr/");
    if typed == "python" || name.starts_with("python") && is_in_an_environment {
        *typed = if python_minor_version(name).is_some() { name } else { "python3" }.into();
    }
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
