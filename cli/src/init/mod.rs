//! `rookery init`.

pub mod starters;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use rookery_files::{EngineProject, Repository};
use serde_json::json;

use self::starters::Language;
use crate::output::unwritable;
use crate::{Output, Result, output_files};

const TOURNAMENT: (&str, &str) = ("tournament.toml", include_str!("tournament.toml"));
const ENGINE: (&str, &str) = (EngineProject::FILE_NAME, include_str!("rookery.toml"));
/// The folder for JSON Schemas. The template's first line must name the same folder.
const SCHEMAS: &str = "schemas";

/// Write a commented tournament.toml with JSON Schemas for your editor, a starter bot, or an engine's rookery.toml
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rookery init && rookery run tournament.toml\n  \
    rookery init --bot python mine && rookery engine check mine")]
pub struct Arguments {
    /// The folder to write to, which is made if missing [default: the current one]
    #[arg(value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Write only the schemas, as after an upgrade
    #[arg(long, group = "kind")]
    schemas: bool,
    /// Write a starter bot in this language
    #[arg(long, value_name = "LANGUAGE", ignore_case = true, group = "kind")]
    bot: Option<Language>,
    /// Write a commented rookery.toml, for `rookery test` in an engine's repository
    #[arg(long, group = "kind")]
    engine: bool,
}

pub fn run(Arguments { dir, schemas, bot, engine }: Arguments, out: Output) -> Result<()> {
    let dir = dir.unwrap_or_default();
    let (written, next_step) = match bot {
        Some(language) => {
            let written = write_new(&dir, language.files(), "name another folder")?;
            (written, Some(format!("Check it with: rookery engine check {}", as_argument(&dir))))
        }
        None if engine => {
            let repository = Repository::open(&Path::new(".").join(&dir)).ok();
            let top = repository.as_ref().map_or(dir.as_path(), Repository::root);
            (
                write_new(top, &[ENGINE], "edit that one")?,
                Some("Test a change with: rookery test".to_owned()),
            )
        }
        None if schemas => (write_schemas(&dir)?, None),
        None => {
            let written = write_new(&dir, &[TOURNAMENT], "name another folder, or give --schemas")?;
            let next_step = format!("Play it with: rookery run {}", as_argument(&written[0]));
            ([written, write_schemas(&dir)?].concat(), Some(next_step))
        }
    };
    let written = Vec::from_iter(written.iter().map(|path| path.display().to_string()));
    let lines = [format!("Wrote {}", written.join(", "))].into_iter().chain(next_step);
    out.either(&json!({"files": written}), Vec::from_iter(lines).join("\n"))
}

/// Writes files with these names and texts, unless any of them exists. `hint` says what to do then.
fn write_new(dir: &Path, files: &[(&str, &str)], hint: &str) -> Result<Vec<PathBuf>> {
    let paths = Vec::from_iter(files.iter().map(|(name, _)| dir.join(name)));
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(bad_input!("{} exists already; {hint}", taken.display()));
    }
    fs::create_dir_all(dir).map_err(|cause| unwritable(dir, &cause))?;
    for (path, (_, text)) in paths.iter().zip(files) {
        let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|cause| unwritable(path, &cause))?;
    }
    Ok(paths)
}

fn write_schemas(dir: &Path) -> Result<Vec<PathBuf>> {
    let folder = dir.join(SCHEMAS);
    fs::create_dir_all(&folder).map_err(|cause| unwritable(&folder, &cause))?;
    let write = |(name, schema)| {
        let path = folder.join(format!("{name}.json"));
        output_files::write(&path, &format!("{schema:#}\n")).map(|()| path)
    };
    rookery_files::schemas().into_iter().map(write).collect()
}

/// Returns a path as it is typed in a shell.
fn as_argument(path: &Path) -> String {
    let text = match path.display().to_string() {
        text if text.is_empty() => ".".to_owned(),
        text if text.starts_with('-') => format!("./{text}"),
        text => text,
    };
    rookery_os::path::quote_for_shell(&text)
}
