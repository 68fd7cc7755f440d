//! Results go to stdout, as tables or as one JSON document. All else goes to stderr.

use std::{
    fmt::Display,
    io::{self, Write},
    path::Path,
};

use comfy_table::{Table, presets};
use serde::Serialize;

use crate::failure::Failure;

/// On stderr. A message may echo a value of any length.
const MAX_LINE_BYTES: usize = 1_200;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn json(self, value: &impl Serialize) -> Result<(), Failure> {
        self.verbatim(serde_json::to_string_pretty(value).map_err(Failure::running)?)
    }

    pub fn text(self, text: impl Display) -> Result<(), Failure> {
        self.verbatim(printable(&text.to_string()))
    }

    /// For text that has colours of Rookery's own, and nothing from a user.
    pub fn verbatim(self, text: impl Display) -> Result<(), Failure> {
        writeln!(io::stdout(), "{text}").map_err(|cause| write_failure("the result", &cause))
    }
}

/// A reader that has had enough, as `head` does, needs no message.
pub fn write_failure(what: impl Display, cause: &io::Error) -> Failure {
    match cause.kind() {
        io::ErrorKind::BrokenPipe => Failure::Silent,
        _ => Failure::running(format_args!("cannot write {what}: {cause}")),
    }
}

/// For a file that the user named, and that cannot be opened for writing.
pub fn unwritable(path: &Path, cause: &io::Error) -> Failure {
    Failure::input(format_args!("cannot write {}: {cause}; choose another path", path.display()))
}

/// Where to draft a file, so that a rename can put it in place.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn table(headers: impl IntoIterator<Item: Display>) -> Table {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(headers.into_iter().map(|header| header.to_string()));
    table.column_iter_mut().for_each(|column| {
        column.set_padding((0, 2));
    });
    table
}

/// Unlike `eprintln!`, this does not panic when stderr is closed.
pub fn note(message: impl Display) {
    let lines: Vec<_> =
        message.to_string().split('\n').map(|line| printable(&shortened(line))).collect();
    let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}

/// Spells control characters out, so that no file, engine or author can steer the terminal.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter.is_control() && !matches!(letter, '\n' | '\t') {
            true => printable.extend(letter.escape_default()),
            false => printable.push(letter),
        }
    }
    printable
}

/// Keeps both ends of a long line: a message names its place first, and its hint last.
fn shortened(line: &str) -> String {
    if line.len() <= MAX_LINE_BYTES {
        return line.to_owned();
    }
    let start = &line[..line.floor_char_boundary(MAX_LINE_BYTES / 2)];
    let end = &line[line.ceil_char_boundary(line.len() - MAX_LINE_BYTES / 2)..];
    format!("{start} … {end}")
}

pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}
