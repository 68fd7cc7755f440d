//! `rookery init`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use serde_json::json;

use crate::output::unwritable;
use crate::{Output, Result, output_files};

const TEMPLATE: &str = include_str!("tournament.toml");
const FILE: &str = "tournament.toml";
/// The folder for JSON Schemas. The template's first line must name the same folder.
const SCHEMAS: &str = "schemas";

/// Write a commented tournament.toml, and JSON Schemas for your editor
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery init && rookery run tournament.toml")]
pub struct Arguments {
    /// The folder to write to, which is made if missing [default: the current one]
    #[arg(value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Write only the schemas, as after an upgrade
    #[arg(long)]
    schemas: bool,
}

pub fn run(Arguments { dir, schemas }: Arguments, out: Output) -> Result<()> {
    let dir = dir.unwrap_or_default();
    let (file, folder) = (dir.join(FILE), dir.join(SCHEMAS));
    let taken = || {
        let file = file.display();
        bad_input!("{file} exists already; name another folder, or give --schemas")
    };
    if !schemas && file.symlink_metadata().is_ok() {
        return Err(taken());
    }
    fs::create_dir_all(&folder).map_err(|cause| unwritable(&folder, &cause))?;
    let mut written = Vec::new();
    if !schemas {
        match File::create_new(&file).and_then(|mut new| new.write_all(TEMPLATE.as_bytes())) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => return Err(taken()),
            result => result.map_err(|cause| unwritable(&file, &cause))?,
        }
        written.push(file.display().to_string());
    }
    for (name, schema) in rookery_files::schemas() {
        let path = folder.join(format!("{name}.json"));
        output_files::write(&path, &format!("{schema:#}\n"))?;
        written.push(path.display().to_string());
    }

    if out.json {
        return out.json(&json!({"files": written}));
    }
    out.text(format_args!("Wrote {}", written.join(", ")))?;
    if schemas {
        return Ok(());
    }
    let path =
        if written[0].starts_with('-') { format!("./{}", written[0]) } else { written[0].clone() };
    let path = shlex::try_quote(&path).unwrap_or_default();
    out.text(format_args!("Play it with: rookery run {path}"))
}
