//! Manual pages and shell completions, made from the same words as `--help`.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use serde_json::json;

use crate::output::unwritable;
use crate::{Output, Result, failed, output_files};

/// Print completions for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  rookery completions bash > ~/.local/share/bash-completion/completions/rookery"
)]
pub struct Completions {
    /// The shell to print completions for
    shell: Shell,
}

/// Write the manual pages, one for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery manual ~/.local/share/man/man1")]
pub struct Manual {
    /// The folder to write the pages to, which is made if missing
    dir: PathBuf,
}

pub fn completions(arguments: Completions, mut rookery: Command, out: Output) -> Result<()> {
    // Generate into memory first, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut rookery, "rookery", &mut script);
    let script = String::from_utf8_lossy(&script);
    out.either(&json!({"script": script}), script.trim_end())
}

pub fn pages(Manual { dir }: Manual, rookery: Command, out: Output) -> Result<()> {
    let (mut rookery, mut files) = (rookery.disable_help_subcommand(true), Vec::new());
    rookery.build();
    fs::create_dir_all(&dir).map_err(|cause| unwritable(&dir, &cause))?;
    write_pages(&rookery, &dir, &mut files)?;
    if out.json { out.json(&json!({"files": files})) } else { Ok(()) }
}

fn write_pages(command: &Command, dir: &Path, files: &mut Vec<String>) -> Result<()> {
    let (page, mut roff) = (Man::new(command.clone()), Vec::new());
    page.render(&mut roff).map_err(failed)?;
    // Give the examples a better heading, and keep their line breaks.
    let roff = String::from_utf8_lossy(&roff).replace(".SH EXTRA\n", ".SH USAGE\n.nf\n");
    let path = dir.join(page.get_filename());
    output_files::write(&path, &roff)?;
    files.push(path.display().to_string());
    let mut shown = command.get_subcommands().filter(|command| !command.is_hide_set());
    shown.try_for_each(|command| write_pages(command, dir, files))
}
