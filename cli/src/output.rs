//! Results go to stdout, as tables or as one JSON document. All else goes to stderr.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use comfy_table::{CellAlignment, Table, presets};
use serde::Serialize;

use crate::error::{CommandError, Result, failed};

macro_rules! note {
    ($($format:tt)*) => { $crate::output::note(format_args!($($format)*)) };
}

macro_rules! warn {
    ($($format:tt)*) => { $crate::output::warn(format_args!($($format)*)) };
}

/// Longer lines on stderr are shortened, since a message may echo a value of any length.
const MAX_LINE_BYTES: usize = 1_200;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn json(self, value: &impl Serialize) -> Result<()> {
        self.verbatim(serde_json::to_string_pretty(value).map_err(failed)?)
    }

    pub fn text(self, text: impl Display) -> Result<()> {
        self.verbatim(printable(&text.to_string()))
    }

    /// Prints `document` under `--json`, and `text` otherwise.
    pub fn either(self, document: &impl Serialize, text: impl Display) -> Result<()> {
        if self.json { self.json(document) } else { self.text(text) }
    }

    /// Prints without escaping. Only for text with Rookery's own colours and no user input.
    pub fn verbatim(self, text: impl Display) -> Result<()> {
        writeln!(io::stdout(), "{text}").map_err(|cause| write_failure("the result", &cause))
    }
}

/// Returns the error for a failed write. A closed pipe, as after `| head`, gets no message.
pub fn write_failure(what: impl Display, cause: &io::Error) -> CommandError {
    match cause.kind() {
        io::ErrorKind::BrokenPipe => CommandError::Silent,
        _ => failed!("cannot write {what}: {cause}"),
    }
}

/// Returns the error for a file that the user named and that cannot be opened for writing.
pub fn unwritable(path: &Path, cause: &io::Error) -> CommandError {
    bad_input!("cannot write {}: {cause}; choose another path", path.display())
}

/// Returns a file's folder, where a temporary file can be created and then renamed over it.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn table(headers: impl IntoIterator<Item: Display>) -> Table {
    let mut table = Table::new();
    let headers = headers.into_iter().map(|header| header.to_string());
    table.load_style(presets::NOTHING).set_header(headers);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table
}

/// Prints to stderr. Unlike `eprintln!`, escapes control characters and never panics.
pub fn note(message: impl Display) {
    let lines: Vec<_> =
        message.to_string().split('\n').map(|line| printable(&shortened(line))).collect();
    let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
}

/// Escapes control characters, so that text from a file or an engine cannot control the terminal.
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

/// Cuts out the middle of a long line, since a message has its subject first and its hint last.
fn shortened(line: &str) -> String {
    if line.len() <= MAX_LINE_BYTES {
        return line.to_owned();
    }
    let start = &line[..line.floor_char_boundary(MAX_LINE_BYTES / 2)];
    let end = &line[line.ceil_char_boundary(line.len() - MAX_LINE_BYTES / 2)..];
    format!("{start} … {end}")
}

pub fn warn(message: impl Display) {
    note!("warning: {message}");
}

pub fn align_right(mut table: Table, columns: &[usize]) -> Table {
    for column in table.column_iter_mut().filter(|column| columns.contains(&column.index)) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table
}

pub fn known<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| "-".to_owned(), show)
}
