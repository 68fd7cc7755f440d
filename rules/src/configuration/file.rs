//! Board files, and the same keys as JSON.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use toml::Spanned;

use super::error::{BoardError, Cause, MAX_BOARD_FILE_BYTES, MAX_NAME_BYTES, all_keys, one_of};
use super::{Configuration, builtin};
use crate::board::{Cpu, Setup, on_board};
use crate::definition::{Definition, NO_QUIET_LIMIT};
use crate::grid::{Grid, GridError};
use crate::ruleset::{RULE_KEYS, Ruleset, conflicts, setting::Kinds};
use crate::{Piece, Seat, Variant, named_enum::Named};

impl Configuration {
    /// Parses a board file. `default_name` is used if the file has no `name`.
    ///
    /// # Errors
    /// The first mistake in the file, with its line.
    pub fn from_board_file(text: &str, default_name: &str) -> Result<Configuration, BoardError> {
        Entries::of_file(text)?.build(default_name)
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

    pub(crate) fn from_object(object: Map<String, Value>) -> Result<Configuration, BoardError> {
        let entry = |(key, value)| (key, Entry { value, line: None, text_line: None });
        Entries(object.into_iter().map(entry).collect()).build("board")
    }

    /// Returns the keys of a board file as a JSON object on one line. `board` is a string with
    /// line breaks between the ranks and single spaces between the squares.
    pub fn to_json(&self) -> String {
        self.0
            .json
            .get_or_init(|| self.definition().entries().collect::<Value>().to_string())
            .clone()
    }

    /// Returns a board file that depends on no other.
    pub fn to_board_file(&self) -> String {
        let line = |(key, value): (&str, Value)| match value {
            _ if key == "board" => {
                format!("board = \"\"\"\n{}\n\"\"\"\n", self.definition().grid.to_text(true))
            }
            Value::Object(pieces) if key == "pieces" => {
                let line = |(letter, piece): (&String, &Value)| {
                    format!("pieces.{} = {}\n", toml_key(letter), to_toml(piece))
                };
                pieces.iter().map(line).collect()
            }
            _ => format!("{key} = {}\n", to_toml(&value)),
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

/// Parses one of the files that are built in, whose start positions the tests check.
pub(super) fn trusted(text: &str, name: &str) -> Definition {
    let definition = Entries::of_file(text).and_then(|entries| entries.definition(name));
    definition.unwrap_or_else(|error| panic!("the built-in {name} is invalid: {error}"))
}

impl Entries {
    fn of_file(text: &str) -> Result<Entries, BoardError> {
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
        Ok(Entries(table.into_iter().map(entry).collect()))
    }

    fn build(&self, default_name: &str) -> Result<Configuration, BoardError> {
        let configuration = Configuration::new(self.definition(default_name)?, Cpu::detect());
        check_start(&configuration).map_err(|error| self.grid_error(error))?;
        Ok(configuration)
    }

    fn definition(&self, default_name: &str) -> Result<Definition, BoardError> {
        self.refuse_unknown_keys()?;
        let base = self.base()?;
        let rules = self.ruleset(&base)?;
        let grid = match self.get::<String>("board", "text between triple quotes")? {
            Some(picture) => {
                let rows = Vec::from_iter(picture.lines().filter(|row| !row.trim().is_empty()));
                Grid::parse(&rows).map_err(|error| self.grid_error(error))?
            }
            None if base.variant == Variant::OtherChess => {
                return Err(Cause::MissingBoard.on_line(None));
            }
            None => base.grid.clone(),
        };
        let kinds = || {
            grid.pieces().flat_map(|(at, piece)| [(piece.kind.unpromoted(), at), (piece.kind, at)])
        };
        if let Some((kind, square)) = kinds().find(|(kind, _)| !rules.pieces.0.contains_key(kind)) {
            return Err(self.grid_error(GridError::UndefinedPiece { kind, square }));
        }
        // A seat without a king needs another way to lose, as the horde has.
        let seats = grid.count_seats(rules.royal_kind(), rules.extinction == Kinds::none());
        let seats = seats.map_err(|error| self.grid_error(error))?;
        let turn_order = self.turn_order(seats)?;
        let mut definition = Definition {
            name: self
                .line_of_text("name")?
                .map_or_else(|| self.checked_line("name", default_name), Ok)?,
            inventor: self.line_of_text("inventor")?,
            variant: Variant::Fairy,
            riders: self.choice("riders")?.unwrap_or(base.riders),
            knights: self.choice("knights")?.unwrap_or(base.knights),
            ending: self.choice("ending")?.unwrap_or(base.ending),
            teams: self.teams(&turn_order)?,
            quiet_plies: self.quiet_plies(base.quiet_plies, seats)?,
            turn_order,
            rules,
            grid,
        };
        let conflict = |(key, cause)| self.error(key, Cause::Conflict { key, cause });
        conflicts::check(&definition).map_err(conflict)?;
        if keeps_variant(&definition, &base) {
            definition.variant = base.variant;
        }
        Ok(definition)
    }

    /// Returns the game that the key `rules` names, from which the other keys' defaults come.
    fn base(&self) -> Result<Definition, BoardError> {
        let key = "rules";
        let given: Option<String> = self.get(key, "the name of a game, such as \"chess\"")?;
        let given = given.ok_or(Cause::MissingRules.on_line(None))?;
        builtin::base(given.trim()).ok_or_else(|| {
            let choices = Configuration::rules_names().collect();
            self.error(key, Cause::UnknownChoice { key, given, choices })
        })
    }

    fn ruleset(&self, base: &Definition) -> Result<Ruleset, BoardError> {
        let mut rules = base.rules.clone();
        for &(key, _) in RULE_KEYS {
            let Some(entry) = self.0.get(key) else { continue };
            rules
                .set(key, &entry.value)
                .map_err(|cause| self.error(key, Cause::Setting { key, cause }))?;
        }
        Ok(rules)
    }

    /// Puts an error in the picture on the line of its rank.
    fn grid_error(&self, error: GridError) -> BoardError {
        let entry = self.0.get("board");
        let line_of_rank = || {
            let rows = entry?
                .value
                .as_str()?
                .lines()
                .enumerate()
                .filter(|(_, row)| !row.trim().is_empty());
            let (offset, _) = Vec::from_iter(rows).into_iter().nth_back(error.rank()? - 1)?;
            Some(entry?.text_line? + offset)
        };
        let line = line_of_rank().or(entry.and_then(|entry| entry.line));
        Cause::Grid(error).on_line(line)
    }

    fn error(&self, key: &str, cause: Cause) -> BoardError {
        cause.on_line(self.0.get(key).and_then(|entry| entry.line))
    }

    /// Returns the value of `key`, if it is given. `expected` describes a `T` for the error.
    fn get<T: DeserializeOwned>(&self, key: Key, expected: &str) -> Result<Option<T>, BoardError> {
        let value = self.0.get(key).map(|entry| T::deserialize(&entry.value)).transpose();
        value.map_err(|_| self.error(key, Cause::WrongType { key, expected: expected.into() }))
    }

    fn choice<T: Named>(&self, key: Key) -> Result<Option<T>, BoardError> {
        let choices: Vec<&str> = T::NAMED.iter().map(|&(name, _)| name).collect();
        let Some(given) = self.get::<String>(key, &one_of(&choices))? else { return Ok(None) };
        match choices.iter().position(|name| name.eq_ignore_ascii_case(given.trim())) {
            Some(at) => Ok(Some(T::NAMED[at].1)),
            None => Err(self.error(key, Cause::UnknownChoice { key, given, choices })),
        }
    }

    fn refuse_unknown_keys(&self) -> Result<(), BoardError> {
        let unknown = self.0.iter().filter(|(key, _)| !all_keys().any(|known| known == *key));
        let Some((key, _)) = unknown.min_by_key(|(_, entry)| entry.line) else { return Ok(()) };
        Err(self.error(key, Cause::UnknownKey { key: key.clone() }))
    }

    fn line_of_text(&self, key: Key) -> Result<Option<String>, BoardError> {
        let given: Option<String> = self.get(key, "text in quotes")?;
        given.map(|text| self.checked_line(key, &text)).transpose()
    }

    fn checked_line(&self, key: Key, text: &str) -> Result<String, BoardError> {
        if text.trim().is_empty() || text.len() > MAX_NAME_BYTES || text.contains(char::is_control)
        {
            return Err(self.error(key, Cause::BadLine(key)));
        }
        Ok(text.to_owned())
    }

    /// `for_two_seats` is the limit in the game that the file starts from.
    fn quiet_plies(&self, for_two_seats: u32, seats: usize) -> Result<u32, BoardError> {
        if self.0.get("quiet_plies").is_some_and(|entry| entry.value == false) {
            return Ok(NO_QUIET_LIMIT);
        }
        let given: Option<std::num::NonZeroU32> =
            self.get("quiet_plies", "a whole number from 1 to 4294967295, or false")?;
        let default = if seats == 2 {
            for_two_seats
        } else {
            for_two_seats.div_ceil(2).saturating_mul(seats as u32)
        };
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
}

/// Returns whether a file has left the fixed rules of its `base` as they are. Only OtherChess may
/// have any board.
fn keeps_variant(definition: &Definition, base: &Definition) -> bool {
    if base.variant == Variant::OtherChess {
        return definition.rules == base.rules;
    }
    let (name, inventor) = (base.name.clone(), base.inventor.clone());
    *base == Definition { name, inventor, variant: base.variant, ..definition.clone() }
}

fn check_start(configuration: &Configuration) -> Result<(), GridError> {
    let setup = Setup::start(configuration.definition());
    let board = configuration.board(&setup);
    for (square, Piece { seat, kind }) in setup.pieces {
        let is_royal = configuration.definition().rules.royal.contains(kind);
        if is_royal && on_board!(&board, board => board.is_in_check(seat)) {
            return Err(GridError::KingAttacked { seat, square });
        }
    }
    match configuration.start().outcome() {
        Some(outcome) if configuration.variant() == Variant::Fairy => {
            Err(GridError::OverAtStart(outcome.termination))
        }
        _ => Ok(()),
    }
}

/// Writes a value as TOML. Without control characters, a JSON string is also a TOML string.
fn to_toml(value: &Value) -> String {
    let entry = |(key, value): (&String, &Value)| format!("{} = {}", toml_key(key), to_toml(value));
    match value {
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(to_toml)).join(", "))
        }
        Value::Object(table) => {
            format!("{{ {} }}", Vec::from_iter(table.iter().map(entry)).join(", "))
        }
        _ => value.to_string(),
    }
}

fn toml_key(key: &str) -> String {
    if key.starts_with('+') { format!("\"{key}\"") } else { key.to_owned() }
}
