//! Board files, and the same keys as JSON.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use toml::Spanned;

use super::error::{BoardError, Cause, MAX_BOARD_FILE_BYTES, MAX_NAME_BYTES, one_of};
use super::{Configuration, builtin};
use crate::board::{Cpu, Setup, on_board};
use crate::definition::{Definition, KEYS};
use crate::grid::{Grid, GridError};
use crate::{EndCondition, Kind, Knights, Piece, Riders, Seat, Variant};

impl Configuration {
    /// Parses a board file. `default_name` is used if the file has no `name`.
    ///
    /// # Errors
    /// The first mistake in the file, with its line.
    pub fn from_board_file(text: &str, default_name: &str) -> Result<Configuration, BoardError> {
        check_size(text)?;
        if text.trim_start().starts_with('{') {
            return Err(Cause::JsonAsBoardFile.on_line(None));
        }
        let line_at = |at| 1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count();
        let table: BTreeMap<String, Spanned<Value>> = toml::from_str(text).map_err(|error| {
            let line = error.span().map(|span| line_at(span.start));
            Cause::TomlSyntax(Box::new(error)).on_line(line)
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

    /// Parses the output of [`Configuration::to_json`]. Keys with defaults may be left out.
    ///
    /// # Errors
    /// The first mistake in the JSON, without a line.
    pub fn from_json(text: &str) -> Result<Configuration, BoardError> {
        check_size(text)?;
        let invalid = |error: serde_json::Error| Cause::JsonSyntax(error.to_string()).on_line(None);
        Self::from_object(serde_json::from_str(text).map_err(invalid)?)
    }

    pub(super) fn from_object(object: Map<String, Value>) -> Result<Configuration, BoardError> {
        let entry = |(key, value)| (key, Entry { value, line: None, text_line: None });
        Entries(object.into_iter().map(entry).collect()).build("board")
    }

    /// Returns every key of a board file as a JSON object on one line. `board` is a string with
    /// line breaks between the ranks and single spaces between the squares.
    pub fn to_json(&self) -> String {
        self.definition().entries().collect::<Value>().to_string()
    }

    /// Returns a board file with every key written out.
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
    if text.len() > MAX_BOARD_FILE_BYTES { Err(Cause::TooLarge.on_line(None)) } else { Ok(()) }
}

type Key = &'static str;

struct Entry {
    value: Value,
    line: Option<usize>,
    /// For a string that spans lines, the line on which its text starts.
    text_line: Option<usize>,
}

/// The unvalidated keys of a board file.
struct Entries(BTreeMap<String, Entry>);

impl Entries {
    fn build(&self, default_name: &str) -> Result<Configuration, BoardError> {
        self.refuse_unknown_keys()?;
        let games = [&[Variant::OtherChess][..], Variant::CHESS_FAMILY].concat();
        let variant = self.choice("rules", &games, Variant::name)?;
        let variant = variant.ok_or(Cause::MissingRules.on_line(None))?;
        let picture: Option<String> = self.get("board", "text between triple quotes")?;
        let picture = picture.ok_or(Cause::MissingBoard.on_line(None))?;
        let (offsets, rows): (Vec<usize>, Vec<&str>) =
            picture.lines().enumerate().filter(|(_, row)| !row.trim().is_empty()).unzip();
        let locate = |error: GridError| {
            let entry = &self.0["board"];
            let offset = error.rank().map(|rank| offsets[rows.len() - rank]);
            let line = entry.text_line.zip(offset).map(|(first, offset)| first + offset);
            Cause::Grid(error).on_line(line.or(entry.line))
        };
        let grid = Grid::parse(&rows).map_err(locate)?;
        let seats = grid.count_seats().map_err(locate)?;
        let turn_order = self.turn_order(seats)?;
        let knights = if variant == Variant::OtherChess { Knights::Around } else { Knights::Jump };
        let definition = Definition {
            name: self.name(default_name)?,
            variant,
            riders: self.choice("riders", Riders::ALL, Riders::name)?.unwrap_or(variant.riders()),
            knights: self.choice("knights", Knights::ALL, Knights::name)?.unwrap_or(knights),
            ending: self
                .choice("ending", EndCondition::ALL, EndCondition::name)?
                .unwrap_or(EndCondition::LastStanding),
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

    fn error(&self, key: &str, cause: Cause) -> BoardError {
        cause.on_line(self.0.get(key).and_then(|entry| entry.line))
    }

    /// Returns the value of `key`, if it is given. `expected` describes a `T` for the error.
    fn get<T: DeserializeOwned>(&self, key: Key, expected: &str) -> Result<Option<T>, BoardError> {
        let value = self.0.get(key).map(|entry| T::deserialize(&entry.value)).transpose();
        value.map_err(|_| self.error(key, Cause::WrongType { key, expected: expected.into() }))
    }

    fn choice<T: Copy>(
        &self,
        key: Key,
        options: &[T],
        name: fn(T) -> &'static str,
    ) -> Result<Option<T>, BoardError> {
        let choices: Vec<&str> = options.iter().map(|&option| name(option)).collect();
        let Some(given) = self.get::<String>(key, &one_of(&choices))? else { return Ok(None) };
        match choices.iter().position(|name| name.eq_ignore_ascii_case(given.trim())) {
            Some(at) => Ok(Some(options[at])),
            None => Err(self.error(key, Cause::UnknownChoice { key, given, choices })),
        }
    }

    fn refuse_unknown_keys(&self) -> Result<(), BoardError> {
        let unknown = self.0.iter().filter(|(key, _)| !KEYS.contains(&key.as_str()));
        let Some((key, _)) = unknown.min_by_key(|(_, entry)| entry.line) else { return Ok(()) };
        Err(self.error(key, Cause::UnknownKey { key: key.clone() }))
    }

    fn name(&self, default: &str) -> Result<String, BoardError> {
        let name = self.get("name", "text in quotes")?.unwrap_or_else(|| default.to_owned());
        if name.trim().is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control)
        {
            return Err(self.error("name", Cause::BadName));
        }
        Ok(name)
    }

    fn quiet_plies(&self, variant: Variant, seats: usize) -> Result<u32, BoardError> {
        let given: Option<std::num::NonZeroU32> =
            self.get("quiet_plies", "a whole number from 1 to 4294967295")?;
        let default = if variant == Variant::OtherChess { 100 * seats as u32 } else { 100 };
        Ok(given.map_or(default, u32::from))
    }

    /// Checks that the `numbers` under `key` are distinct seats of this board, and converts them.
    fn seats(&self, key: Key, numbers: &[usize], seats: usize) -> Result<Vec<Seat>, BoardError> {
        let seat = |(at, &number): (usize, &usize)| match Seat::new(number) {
            _ if numbers[..at].contains(&number) => Err(Cause::RepeatedSeat { key, number }),
            Some(seat) if number <= seats => Ok(seat),
            _ => Err(Cause::UnknownSeat { key, number, seats }),
        };
        let checked: Result<_, _> = numbers.iter().enumerate().map(seat).collect();
        checked.map_err(|cause| self.error(key, cause))
    }

    fn turn_order(&self, seats: usize) -> Result<Vec<Seat>, BoardError> {
        let numbers = self.get("turn_order", "a list of seat numbers, such as [2, 1]")?;
        let numbers: Vec<usize> = numbers.unwrap_or_else(|| (1..=seats).collect());
        let order = self.seats("turn_order", &numbers, seats)?;
        match Seat::first(seats).find(|seat| !order.contains(seat)) {
            Some(seat) => Err(self.error("turn_order", Cause::SeatWithoutTurn(seat))),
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
            return Err(self.error("teams", Cause::OneTeam));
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
        Err(self.error("rules", Cause::AlteredChess(*variant)))
    }
}

fn refuse_attacked_kings(configuration: &Configuration) -> Result<(), GridError> {
    let setup = Setup::start(configuration.definition());
    let board = configuration.board(&setup);
    for (square, Piece { seat, kind }) in setup.pieces {
        if kind == Kind::King && on_board!(&board, board => board.is_in_check(seat)) {
            return Err(GridError::KingAttacked { seat, square });
        }
    }
    Ok(())
}
