//! The two JSON shapes of the inventor's OtherChess program.

use serde_json::{Map, Value};

use super::grid::{Cell, Grid, MIN_SIDE, Terrain};
use super::{BoardError, Configuration};
use crate::square::MAX_SIDE;
use crate::{Kind, Knights, MAX_SEATS, Piece, Seat, Square, Variant};

/// The size of the largest file that is imported. A saved board holds every position of its game.
pub const MAX_IMPORT_BYTES: usize = 16 * 1024 * 1024;

impl Configuration {
    /// Reads a starting board of the inventor's program, or a position that it sends to its AI.
    ///
    /// Seat 1 is the side that `turn` names or, without one, white. The other sides follow in the
    /// order of their first pieces. Knights jump. `default_name` serves if the board has no name.
    ///
    /// # Errors
    /// The first thing that keeps the text from describing a game, with the key that holds it.
    pub fn import(json: &[u8], default_name: &str) -> Result<Configuration, BoardError> {
        if json.len() > MAX_IMPORT_BYTES {
            let limit = MAX_IMPORT_BYTES >> 20;
            return Err(BoardError::whole(format!("at most {limit} MiB can be imported")));
        }
        let root = serde_json::from_slice(json).map_err(|error| {
            BoardError::whole(format!("{error}; give a board from OtherChess, as JSON"))
        })?;
        let root = Node { value: &root, path: String::new() };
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
            let seats =
                sides.iter().zip(1..).map(|(side, seat)| format!("seat {seat} is {side:?}"));
            BoardError::whole(format!("{error} ({})", seats.collect::<Vec<_>>().join(", ")))
        })
    }
}

/// The picture, and the colour of each seat.
fn read_grid(root: &Node) -> Result<(Grid, Vec<String>), BoardError> {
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
                return Err(item.error(format!("is on {square}, which is a wall; remove one")));
            }
            cell.terrain = terrain;
        }
    }
    let pieces = first_position(root)?.items()?;
    let sides = sides_in_turn(root, &pieces)?;
    for item in &pieces {
        let side = item.get("side")?.word()?;
        let seat = sides.iter().position(|known| *known == side).and_then(|at| Seat::new(at + 1));
        let seat = seat.ok_or_else(|| {
            item.error(format!("is of one side too many, {side:?}; keep at most {MAX_SEATS}"))
        })?;
        let (square, cell) = item.cell(&mut grid)?;
        if cell.terrain == Terrain::Wall || cell.piece.is_some() {
            let other = if cell.piece.is_some() { "another piece" } else { "a wall" };
            return Err(item.error(format!("shares {square} with {other}; move one of them")));
        }
        cell.piece = Some(Piece { seat, kind: item.get("type")?.kind()? });
    }
    Ok((grid, sides))
}

fn first_position<'a>(root: &Node<'a>) -> Result<Node<'a>, BoardError> {
    match root.find("boardStack") {
        Some(stack) => stack.items()?.into_iter().next().ok_or_else(|| {
            stack.error("is empty; it must begin with the list of pieces at the start")
        }),
        None => root.find("pieces").ok_or_else(|| {
            root.error("has no pieces; a starting board has `boardStack`, a position `pieces`")
        }),
    }
}

/// The sides that have pieces, from the one to move, as far as there are seats.
fn sides_in_turn(root: &Node, pieces: &[Node]) -> Result<Vec<String>, BoardError> {
    let mut sides = Vec::new();
    for piece in pieces {
        let side = piece.get("side")?.word()?;
        if sides.len() < MAX_SEATS && !sides.contains(&side) {
            sides.push(side);
        }
    }
    if sides.len() < 2 {
        return Err(root.error("has pieces of fewer than two sides; give each side a king"));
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

/// A JSON value that knows where it is, for its errors.
struct Node<'a> {
    value: &'a Value,
    path: String,
}

impl<'a> Node<'a> {
    fn error(&self, fault: impl AsRef<str>) -> BoardError {
        BoardError::whole(match self.path.as_str() {
            "" => format!("the JSON {}", fault.as_ref()),
            path => format!("`{path}` {}", fault.as_ref()),
        })
    }

    fn expected(&self, shape: impl AsRef<str>) -> BoardError {
        let found = match self.value {
            Value::Array(_) => "a list".to_owned(),
            Value::Object(_) => "an object".to_owned(),
            scalar => format!("{:.40}", scalar.to_string()),
        };
        self.error(format!("is {found}; it must be {}", shape.as_ref()))
    }

    fn find(&self, key: &str) -> Option<Node<'a>> {
        let value = self.value.get(key).filter(|value| !value.is_null())?;
        let dot = if self.path.is_empty() { "" } else { "." };
        Some(Node { value, path: format!("{}{dot}{key}", self.path) })
    }

    fn get(&self, key: &str) -> Result<Node<'a>, BoardError> {
        self.find(key).ok_or_else(|| match self.value {
            Value::Object(_) => self.error(format!("has no `{key}`; add it")),
            _ => self.expected(format!("an object with `{key}`")),
        })
    }

    fn items(&self) -> Result<Vec<Node<'a>>, BoardError> {
        let list = self.value.as_array().ok_or_else(|| self.expected("a list"))?;
        let item = |(at, value)| Node { value, path: format!("{}[{at}]", self.path) };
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
        let (word, names) = (self.word()?, Kind::ALL.map(Kind::name));
        let kind = Kind::ALL.into_iter().find(|kind| kind.name() == word);
        kind.ok_or_else(|| self.expected(format!("one of {}", names.join(", "))))
    }

    /// The cell at this object's `posx` and `posy`, which counts from the top.
    fn cell<'g>(&self, grid: &'g mut Grid) -> Result<(Square, &'g mut Cell), BoardError> {
        let file = self.get("posx")?.number(0, grid.width - 1)?;
        let row = self.get("posy")?.number(0, grid.height - 1)?;
        let square = Square::at(file, grid.height - 1 - row);
        let index = grid.index(square);
        Ok((square, &mut grid.cells[index]))
    }
}
