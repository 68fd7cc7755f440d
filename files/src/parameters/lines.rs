//! Reading lines of parameters: OpenBench's, Fishtest's, or plain ranges.

use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};
use rookery_tournament::{TuneMethod, TunedParameter};

use super::{ParameterError, ParameterRequest};
use crate::{LoadCause, LoadError, error::Result, toml_file::TomlFile};

const MAX_FILE_BYTES: u64 = 1 << 20;
const NUMBERS: [&str; 5] = ["start", "min", "max", "c_end", "r_end"];

impl ParameterRequest {
    pub fn read(file: &Path) -> Result<Self> {
        let too_large = LoadCause::TooLarge { kind: "file of parameters", limit: "1 MiB" };
        Self::from_lines(&TomlFile::read(file, MAX_FILE_BYTES, too_large)?.content, file)
    }

    /// Errors call the text `file`.
    pub fn from_lines(text: &str, file: &Path) -> Result<Self> {
        let (mut method, mut lines) = (None, Vec::new());
        for (number, line) in
            (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.starts_with('#'))
        {
            let at_line = |cause: ParameterError| LoadError::at(number, cause.into()).in_file(file);
            let mut reader = ReaderBuilder::new()
                .has_headers(false)
                .trim(Trim::All)
                .from_reader(line.as_bytes());
            let mut fields = reader
                .records()
                .next()
                .transpose()
                .map_err(|cause| at_line(cause.into()))?
                .unwrap_or_default();
            // A spreadsheet pads its rows with empty cells.
            fields.truncate(
                fields.len() - fields.iter().rev().take_while(|field| field.is_empty()).count(),
            );
            let is_header = lines.is_empty()
                && fields
                    .iter()
                    .next_back()
                    .is_some_and(|last| ["r_end", "max"].contains(&&*last.to_lowercase()));
            if fields.is_empty() || is_header {
                continue;
            }
            let (own_method, parameter) = parse(&fields).map_err(at_line)?;
            if *method.get_or_insert(own_method) != own_method {
                return Err(at_line(ParameterError::MixedLines));
            }
            lines.push((number, parameter));
        }
        let method = method.ok_or_else(|| LoadError::whole(file, ParameterError::Empty))?;
        Ok(Self::Lines { file: file.to_owned(), method, lines })
    }
}

fn parse(fields: &StringRecord) -> Result<(TuneMethod, TunedParameter), ParameterError> {
    let (method, is_integer) = match fields.len() {
        4 => (TuneMethod::Adaptive, !fields.iter().skip(1).any(|number| number.contains('.'))),
        6 => (TuneMethod::Fishtest, true),
        7 if fields[1].eq_ignore_ascii_case("int") => (TuneMethod::OpenBench, true),
        7 if fields[1].eq_ignore_ascii_case("float") => (TuneMethod::OpenBench, false),
        7 => return Err(ParameterError::Kind(fields[1].to_owned())),
        count => return Err(ParameterError::FieldCount(count)),
    };
    let mut numbers = [0.0; 5];
    for ((number, field), typed) in numbers
        .iter_mut()
        .zip(NUMBERS)
        .zip(fields.iter().skip(if method == TuneMethod::OpenBench { 2 } else { 1 }))
    {
        *number = typed
            .parse()
            .map_err(|_| ParameterError::NotANumber { field, typed: typed.to_owned() })?;
    }
    let [start, min, max, c_end, r_end] = numbers;
    let parameter =
        TunedParameter { name: fields[0].to_owned(), start, min, max, is_integer, c_end, r_end };
    parameter
        .check(method)
        .map_err(|cause| ParameterError::Invalid { name: parameter.name.clone(), cause })?;
    Ok((method, parameter))
}
