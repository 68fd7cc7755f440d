//! Manual pages and shell completions, made from the same words as `--help`.

use std::{fs, path::PathBuf};

use clap::Command;
use clap_complete::Shell;

use crate::{
    failure::Failure,
    output::{Output, write_failure},
};

/// Print completions for a shell
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  rookery completions bash > ~/.local/share/bash-completion/completions/rookery"
)]
pub struct Completions {
    /// Which shell
    shell: Shell,
}

/// Write the manual pages, one for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery manual ~/.local/share/man/man1")]
pub struct Manual {
    /// The folder to write them in, which is made if missing
    dir: PathBuf,
}

pub fn completions(
    arguments: Completions,
    mut rookery: Command,
    out: Output,
) -> Result<(), Failure> {
    // Into memory first, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut rookery, "rookery", &mut script);
    out.text(String::from_utf8_lossy(&script).trim_end())
}

pub fn pages(Manual { dir }: Manual, rookery: Command) -> Result<(), Failure> {
    let written = fs::create_dir_all(&dir).and_then(|()| clap_mangen::generate_to(rookery, &dir));
    written.map_err(|cause| write_failure(dir.display(), &cause))
}
