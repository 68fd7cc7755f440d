//! The two hashes of a configuration. Both are stored, so their encoding never changes.

use crate::{Seat, definition::Definition};

/// Hashes the game itself: the least encoding over the board's eight rotations and reflections,
/// with seats labelled by their place in the turn order.
pub fn signature(definition: &Definition) -> String {
    let by_turn = |seat| definition.turn_order.iter().take_while(|&&other| other != seat).count();
    let least = (0..8).map(|n| encode(definition, n, by_turn)).min();
    blake3::hash(&least.unwrap_or_default()).to_string()
}

pub fn exact(definition: &Definition) -> String {
    let mut bytes = encode(definition, 0, Seat::index);
    bytes.extend(definition.name.bytes());
    blake3::hash(&bytes).to_string()
}

/// `symmetry`, below 8, picks a rotation or reflection. 0 is the board as it was drawn.
fn encode(definition: &Definition, symmetry: u8, label: impl Fn(Seat) -> usize) -> Vec<u8> {
    let Definition { variant, riders, knights, ending, turn_order, grid, .. } = definition;
    let mut bytes = Vec::new();
    for word in [variant.name(), riders.name(), knights.name(), ending.name()] {
        bytes.extend(word.bytes().chain([0]));
    }
    bytes.extend(definition.quiet_plies.to_le_bytes());
    bytes.push(turn_order.len() as u8);
    for &seat in turn_order {
        bytes.extend([label(seat) as u8, definition.team_of(seat) as u8]);
    }
    let [flip_ranks, flip_files, transpose] = [1, 2, 4].map(|bit| symmetry & bit != 0);
    let turned = |x, y| if transpose { (y, x) } else { (x, y) };
    let (columns, rows) = turned(grid.width, grid.height);
    bytes.extend([columns as u8, rows as u8]);
    for (file, rank) in (0..rows).flat_map(|y| (0..columns).map(move |x| turned(x, y))) {
        let file = if flip_files { grid.width - 1 - file } else { file };
        let rank = if flip_ranks { grid.height - 1 - rank } else { rank };
        let cell = grid.cells[rank * grid.width + file];
        bytes.push(cell.terrain as u8);
        bytes.extend(cell.piece.map_or([0, 0], |p| [p.kind.letter() as u8, label(p.seat) as u8]));
    }
    bytes
}
