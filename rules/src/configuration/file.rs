//! Board files, and the same keys as JSON.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use toml::Spanned;

use super::definition::KEYS;
use super::grid::{Grid, GridError};
use super::{Configuration, Definition, builtin};
use crate::{Ending, Kind, Knights, Riders, Seat, Variant};
use crate::{board::Cpu, nearest_name};

/// The size of the largest board file that is read.
pub const MAX_BOARD_FILE_BYTES: usize = 64 * 1024;
const MAX_NAME_BYTES: usize = 255;

/// Why a board is refused. It displays the cause and the hint; the caller adds the place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct BoardError {
    line: Option<usize>,
    message: String,
}

impl BoardError {
    /// The line of the board file, from 1, if the fault lies on one.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    pub(super) fn whole(message: impl Into<String>) -> BoardError {
        BoardError { line: None, message: message.into() }
    }
}

impl Configuration {
    /// Reads a board file. `default_name` serves if it has no `name`.
    ///
    /// # Errors
    /// The first thing that keeps the file from describing a game.
    pub fn from_board_file(text: &str, default_name: &str) -> Result<Configuration, BoardError> {
        check_size(text)?;
        if text.trim_start().starts_with('{') {
            return Err(BoardError::whole(
                "this is JSON, but a board file is TOML; `rookery board import` converts a board \
                 from the inventor's program",
            ));
        }
        let line_at = |at| 1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count();
        let table: BTreeMap<String, Spanned<Value>> =
            toml::from_str(text).map_err(|error| BoardError {
                line: error.span().map(|span| line_at(span.start)),
                message: format!(
                    "{}; a board file is TOML, with lines such as rules = \"otherchess\" and the \
                     board between triple quotes",
                    error.message().trim_end()
                ),
            })?;
        let entry = |(key, value): (String, Spanned<Value>)| {
            let line = line_at(value.span().start);
            let source = text.get(value.span()).unwrap_or_default();
            // TOML drops a line break that comes straight after the opening quotes.
            let dropped = source.get(3..).is_some_and(|rest| rest.starts_with('\n'));
            let text_line = source.contains('\n').then_some(line + usize::from(dropped));
            (key, Entry { value: value.into_inner(), line: Some(line), text_line })
        };
        Entries(table.into_iter().map(entry).collect()).build(default_name)
    }

    /// Reads what [`Configuration::to_json`] writes. As in a file, keys with defaults may be left out.
    ///
    /// # Errors
    /// As for a board file, but with no line.
    pub fn from_json(text: &str) -> Result<Configuration, BoardError> {
        check_size(text)?;
        Self::from_object(serde_json::from_str(text).map_err(|error| {
            BoardError::whole(format!("{error}; give a JSON object with the keys of a board file"))
        })?)
    }

    pub(super) fn from_object(object: Map<String, Value>) -> Result<Configuration, BoardError> {
        let entry = |(key, value)| (key, Entry { value, line: None, text_line: None });
        Entries(object.into_iter().map(entry).collect()).build("board")
    }

    /// The keys of a board file, all written out, as a JSON object on one line. `board` is a
    /// string with line breaks between the ranks and single spaces between the squares.
    pub fn to_json(&self) -> String {
        self.definition().entries().collect::<Value>().to_string()
    }

    /// A board file with every key written out.
    pub fn to_board_file(&self) -> String {
        let line = |(key, value): (&str, Value)| match value {
            _ if key == "board" => {
                format!("board = \"\"\"\n{}\n\"\"\"\n", self.definition().grid.to_text(true))
            }
            Value::Array(_) => format!("{key} = {}\n", value.to_string().replace(',', ", ")),
            // Without control characters, a JSON string is also a TOML string.
            _ => format!("{key} = {value}\n"),
        };
        self.definition().entries().map(line).collect()
    }
}

fn check_size(text: &str) -> Result<(), BoardError> {
    if text.len() > MAX_BOARD_FILE_BYTES {
        let limit = MAX_BOARD_FILE_BYTES / 1024;
        return Err(BoardError::whole(format!("a board file may hold at most {limit} KiB")));
    }
    Ok(())
}

struct Entry {
    value: Value,
    line: Option<usize>,
    /// For a string that spans lines, the line on which its text starts.
    text_line: Option<usize>,
}

/// The keys that were given, not yet checked.
struct Entries(BTreeMap<String, Entry>);

impl Entries {
    fn build(&self, default_name: &str) -> Result<Configuration, BoardError> {
        self.refuse_unknown_keys()?;
        let games = [&[Variant::OtherChess][..], &Variant::CHESS_FAMILY].concat();
        let variant = self.choice("rules", &games, Variant::name)?;
        let variant = variant
            .ok_or_else(|| BoardError::whole("`rules` is missing; add rules = \"otherchess\""))?;
        let picture: String =
            self.get("board", "text between triple quotes")?.ok_or_else(|| {
                BoardError::whole(
                    "`board` is missing; add it, with one rank a line, in triple quotes",
                )
            })?;
        let (offsets, rows): (Vec<usize>, Vec<&str>) =
            picture.lines().enumerate().filter(|(_, row)| !row.trim().is_empty()).unzip();
        let locate = |error: GridError| {
            let entry = &self.0["board"];
            let line = entry.text_line.zip(error.row).map(|(first, row)| first + offsets[row]);
            BoardError { line: line.or(entry.line), message: error.message }
        };
        let grid = Grid::parse(&rows).map_err(locate)?;
        let seats = grid.count_seats().map_err(locate)?;
        let turn_order = self.turn_order(seats)?;
        let knights = if variant == Variant::OtherChess { Knights::Around } else { Knights::Jump };
        let definition = Definition {
            name: self.name(default_name)?,
            variant,
            riders: self.choice("riders", &Riders::ALL, Riders::name)?.unwrap_or(variant.riders()),
            knights: self.choice("knights", &Knights::ALL, Knights::name)?.unwrap_or(knights),
            ending: self
                .choice("ending", &Ending::ALL, Ending::name)?
                .unwrap_or(Ending::LastStanding),
            teams: self.teams(&turn_order)?,
            quiet_plies: self.quiet_plies(variant, seats)?,
            turn_order,
            grid,
        };
        self.refuse_altered_chess(&definition)?;
        let configuration = Configuration::new(definition, Cpu::detect());
        refuse_attacked_kings(&configuration).map_err(locate)?;
        Ok(configuration)
    }

    fn error(&self, key: &str, message: String) -> BoardError {
        BoardError { line: self.0.get(key).and_then(|entry| entry.line), message }
    }

    fn get<T: DeserializeOwned>(&self, key: &str, shape: &str) -> Result<Option<T>, BoardError> {
        let value = self.0.get(key).map(|entry| T::deserialize(&entry.value));
        value.transpose().map_err(|_| self.error(key, format!("`{key}` must be {shape}")))
    }

    fn choice<T: Copy>(
        &self,
        key: &str,
        options: &[T],
        name: fn(T) -> &'static str,
    ) -> Result<Option<T>, BoardError> {
        let names: Vec<&str> = options.iter().map(|&option| name(option)).collect();
        let listed = format!("one of \"{}\"", names.join("\", \""));
        let Some(given) = self.get::<String>(key, &listed)? else { return Ok(None) };
        match names.iter().position(|name| name.eq_ignore_ascii_case(given.trim())) {
            Some(at) => Ok(Some(options[at])),
            None => Err(self.error(
                key,
                match nearest_name(&given, &names) {
                    Some(meant) => format!("`{key}` cannot be {given:?}; did you mean {meant:?}?"),
                    None => format!("`{key}` cannot be {given:?}; write {listed}"),
                },
            )),
        }
    }

    fn refuse_unknown_keys(&self) -> Result<(), BoardError> {
        let unknown = self.0.iter().filter(|(key, _)| !KEYS.contains(&key.as_str()));
        let Some((key, _)) = unknown.min_by_key(|(_, entry)| entry.line) else { return Ok(()) };
        let hint = match nearest_name(key, KEYS) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("the keys are {}", KEYS.join(", ")),
        };
        Err(self.error(key, format!("unknown key `{}`; {hint}", key.escape_debug())))
    }

    fn name(&self, default: &str) -> Result<String, BoardError> {
        let name = self.get("name", "text in quotes")?.unwrap_or_else(|| default.to_owned());
        if name.trim().is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control)
        {
            let message = format!("set `name` to one line of 1 to {MAX_NAME_BYTES} bytes");
            return Err(self.error("name", message));
        }
        Ok(name)
    }

    fn quiet_plies(&self, variant: Variant, seats: usize) -> Result<u32, BoardError> {
        let given: Option<std::num::NonZeroU32> =
            self.get("quiet_plies", "a whole number from 1 to 4294967295")?;
        let default = if variant == Variant::OtherChess { 100 * seats as u32 } else { 100 };
        Ok(given.map_or(default, u32::from))
    }

    /// Turns the numbers under `key` into distinct seats of this board.
    fn seats(&self, key: &str, numbers: &[usize], seats: usize) -> Result<Vec<Seat>, BoardError> {
        let seat = |(at, &number): (usize, &usize)| match Seat::new(number) {
            _ if numbers[..at].contains(&number) => {
                Err(format!("`{key}` names seat {number} twice; name it once"))
            }
            Some(seat) if number <= seats => Ok(seat),
            _ => Err(format!("`{key}` names seat {number}; the board has seats 1 to {seats}")),
        };
        let checked: Result<_, _> = numbers.iter().enumerate().map(seat).collect();
        checked.map_err(|message| self.error(key, message))
    }

    fn turn_order(&self, seats: usize) -> Result<Vec<Seat>, BoardError> {
        let numbers = self.get("turn_order", "a list of seat numbers, such as [2, 1]")?;
        let numbers: Vec<usize> = numbers.unwrap_or_else(|| (1..=seats).collect());
        let order = self.seats("turn_order", &numbers, seats)?;
        match Seat::first(seats).find(|seat| !order.contains(seat)) {
            Some(seat) => {
                Err(self
                    .error("turn_order", format!("`turn_order` leaves out seat {seat}; add it")))
            }
            None => Ok(order),
        }
    }

    fn teams(&self, turn_order: &[Seat]) -> Result<Vec<Vec<Seat>>, BoardError> {
        let listed = self.get("teams", "lists of seat numbers, such as [[1, 3], [2, 4]]")?;
        let listed: Vec<Vec<usize>> = listed.unwrap_or_default();
        self.seats("teams", &listed.concat(), turn_order.len())?;
        let mut teams: Vec<Vec<Seat>> = Vec::new();
        for seat in turn_order {
            let mut team = match listed.iter().find(|team| team.contains(&seat.number())) {
                Some(numbers) => numbers.iter().filter_map(|&number| Seat::new(number)).collect(),
                None => vec![*seat],
            };
            team.sort_unstable();
            if !teams.contains(&team) {
                teams.push(team);
            }
        }
        if teams.len() < 2 {
            let message = "every seat is in the same team; make at least two teams";
            return Err(self.error("teams", message.to_owned()));
        }
        Ok(teams)
    }

    fn refuse_altered_chess(&self, definition: &Definition) -> Result<(), BoardError> {
        let Definition { variant, name, .. } = definition;
        if *variant == Variant::OtherChess
            || *definition == (Definition { name: name.clone(), ..builtin::chess_family(*variant) })
        {
            return Ok(());
        }
        let message = format!(
            "the board and options of {:?} are fixed; write rules = \"otherchess\" for a board of \
             your own, or use an opening book for other start positions",
            variant.name()
        );
        Err(self.error("rules", message))
    }
}

fn refuse_attacked_kings(configuration: &Configuration) -> Result<(), GridError> {
    let definition = configuration.definition();
    let start = configuration.unsettled(&definition.setup());
    match start.pieces().find(|(_, p)| p.kind == Kind::King && start.is_in_check(p.seat)) {
        Some((square, king)) => Err(definition.grid.error_at(
            square,
            format!(
                "the king of seat {} on {square} is attacked at the start; move it or shield it",
                king.seat
            ),
        )),
        None => Ok(()),
    }
}
