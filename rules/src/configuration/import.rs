//! Importing boards from the JSON of the original OtherChess program, by the game's inventor.

use serde_json::{Map, Value};

use super::Configuration;
use super::error::{BoardError, Cause, MAX_IMPORT_BYTES, ValueError};
use crate::grid::{Cell, Grid, MIN_SIDE, Terrain};
use crate::{Kind, Knights, MAX_SEATS, Piece, Seat, Square, Variant, square::MAX_SIDE};

impl Configuration {
    /// Imports a starting board of the inventor's program, or a position that it sends to its AI.
    ///
    /// Seat 1 is the side that `turn` names, or else white. The other sides follow in the order of
    /// their first pieces. Knights jump walls. `default_name` is used if the board has none.
    ///
    /// # Errors
    /// The first mistake in the JSON, with the path of its key.
    pub fn import(json: &[u8], default_name: &str) -> Result<Configuration, BoardError> {
        if json.len() > MAX_IMPORT_BYTES {
            return Err(Cause::ImportTooLarge.on_line(None));
        }
        let root = serde_json::from_slice(json)
            .map_err(|error| Cause::ImportSyntax(error.to_string()).on_line(None))?;
        let root = JsonNode { value: &root, path: String::new() };
        let (grid, sides) = read_grid(&root)?;
        let name = root.find("starting board name").map(|name| name.text()).transpose()?;
        let name = name.filter(|name| !name.is_empty()).unwrap_or(default_name);
        let name = name.replace(char::is_control, " ");
        let keys = [
            ("name", name.trim().to_owned()),
            ("rules", Variant::OtherChess.name().to_owned()),
            ("knights", Knights::Jump.name().to_owned()),
            ("board", grid.to_text(false)),
        ];
        let object = Map::from_iter(keys.map(|(key, text)| (key.to_owned(), text.into())));
        Configuration::from_object(object).map_err(|error| {
            Cause::ImportedBoard { cause: error.cause.into(), sides }.on_line(None)
        })
    }
}

/// Returns the grid, and the colour name of each seat.
fn read_grid(root: &JsonNode) -> Result<(Grid, Vec<String>), BoardError> {
    let width = root.get("width")?.number(MIN_SIDE, MAX_SIDE)?;
    let height = root.get("height")?.number(MIN_SIDE, MAX_SIDE)?;
    let mut grid = Grid { width, height, cells: vec![Cell::default(); width * height] };
    for (key, terrain) in [
        ("walls", Terrain::Wall),
        ("upgradeSquares", Terrain::Upgrade),
        ("upgrade_squares", Terrain::Upgrade),
    ] {
        let Some(list) = root.find(key) else { continue };
        for item in list.items()? {
            let (square, cell) = item.cell(&mut grid)?;
            if cell.terrain == Terrain::Wall && terrain != Terrain::Wall {
                return Err(item.error(ValueError::UpgradeOnWall(square)));
            }
            cell.terrain = terrain;
        }
    }
    let pieces = first_position(root)?.items()?;
    let sides = sides_in_turn(root, &pieces)?;
    for item in &pieces {
        let side = item.get("side")?.word()?;
        let seat = sides.iter().position(|known| *known == side).and_then(|at| Seat::new(at + 1));
        let seat = seat.ok_or_else(|| item.error(ValueError::TooManySides(side)))?;
        let (square, cell) = item.cell(&mut grid)?;
        if cell.piece.is_some() {
            return Err(item.error(ValueError::PieceOnPiece(square)));
        } else if cell.terrain == Terrain::Wall {
            return Err(item.error(ValueError::PieceOnWall(square)));
        }
        cell.piece = Some(Piece { seat, kind: item.get("type")?.kind()? });
    }
    Ok((grid, sides))
}

fn first_position<'a>(root: &JsonNode<'a>) -> Result<JsonNode<'a>, BoardError> {
    let Some(stack) = root.find("boardStack") else {
        return root.find("pieces").ok_or_else(|| root.error(ValueError::NoPieces));
    };
    stack.items()?.into_iter().next().ok_or_else(|| stack.error(ValueError::EmptyStack))
}

/// Returns up to [`MAX_SEATS`] sides that have pieces, starting with the side to move.
fn sides_in_turn(root: &JsonNode, pieces: &[JsonNode]) -> Result<Vec<String>, BoardError> {
    let mut sides = Vec::new();
    for piece in pieces {
        let side = piece.get("side")?.word()?;
        if sides.len() < MAX_SEATS && !sides.contains(&side) {
            sides.push(side);
        }
    }
    if sides.len() < 2 {
        return Err(root.error(ValueError::TooFewSides));
    }
    let place = |name: &str| sides.iter().position(|side| side == name);
    let first = match root.find("turn") {
        Some(turn) => place(&turn.word()?)
            .ok_or_else(|| turn.expected(format!("a side that has pieces, one of {sides:?}")))?,
        None => place("white").unwrap_or(0),
    };
    sides.rotate_left(first);
    Ok(sides)
}

/// A JSON value with its path, such as `pieces[2].type`, for error messages.
struct JsonNode<'a> {
    value: &'a Value,
    path: String,
}

impl<'a> JsonNode<'a> {
    fn error(&self, cause: ValueError) -> BoardError {
        Cause::ImportValue { path: self.path.clone(), cause }.on_line(None)
    }

    fn expected(&self, expected: impl Into<String>) -> BoardError {
        let found = match self.value {
            Value::Array(_) => "a list".to_owned(),
            Value::Object(_) => "an object".to_owned(),
            scalar => format!("{:.40}", scalar.to_string()),
        };
        self.error(ValueError::Unexpected { found, expected: expected.into() })
    }

    fn find(&self, key: &str) -> Option<JsonNode<'a>> {
        let value = self.value.get(key).filter(|value| !value.is_null())?;
        let dot = if self.path.is_empty() { "" } else { "." };
        Some(JsonNode { value, path: format!("{}{dot}{key}", self.path) })
    }

    fn get(&self, key: &'static str) -> Result<JsonNode<'a>, BoardError> {
        self.find(key).ok_or_else(|| match self.value {
            Value::Object(_) => self.error(ValueError::MissingKey(key)),
            _ => self.expected(format!("an object with `{key}`")),
        })
    }

    fn items(&self) -> Result<Vec<JsonNode<'a>>, BoardError> {
        let list = self.value.as_array().ok_or_else(|| self.expected("a list"))?;
        let item = |(at, value)| JsonNode { value, path: format!("{}[{at}]", self.path) };
        Ok(list.iter().enumerate().map(item).collect())
    }

    fn text(&self) -> Result<&'a str, BoardError> {
        self.value.as_str().map(str::trim).ok_or_else(|| self.expected("text in quotes"))
    }

    fn word(&self) -> Result<String, BoardError> {
        self.text().map(str::to_lowercase)
    }

    fn number(&self, least: usize, most: usize) -> Result<usize, BoardError> {
        let number = self.value.as_f64().or_else(|| self.value.as_str()?.trim().parse().ok());
        (least..=most)
            .find(|&whole| number == Some(whole as f64))
            .ok_or_else(|| self.expected(format!("a whole number from {least} to {most}")))
    }

    fn kind(&self) -> Result<Kind, BoardError> {
        let (word, names) = (self.word()?, Kind::ORTHODOX.map(Kind::name));
        let kind = Kind::ORTHODOX.into_iter().find(|kind| kind.name() == word);
        kind.ok_or_else(|| self.expected(format!("one of {}", names.join(", "))))
    }

    /// Returns the cell at this object's `posx` and `posy`. `posy` counts from the top.
    fn cell<'g>(&self, grid: &'g mut Grid) -> Result<(Square, &'g mut Cell), BoardError> {
        let file = self.get("posx")?.number(0, grid.width - 1)?;
        let row = self.get("posy")?.number(0, grid.height - 1)?;
        let square = Square::at(file, grid.height - 1 - row);
        let index = grid.index(square);
        Ok((square, &mut grid.cells[index]))
    }
}
