//! The hashes of a configuration. The signature and the exact hash are stored, so their encoding
//! never changes.

use crate::ruleset::setting::Setting;
use crate::{Seat, Square, Variant, definition::Definition, grid::Grid};

/// The keys whose values [`encode_rules`] turns with the board.
const PLACED_KEYS: [&str; 11] = [
    "pieces",
    "facing",
    "double_step",
    "en_passant",
    "promotion_zone",
    "promotions",
    "castling",
    "pocket",
    "drop_zone",
    "pawn_drop_zone",
    "goal",
];

/// Hashes the game itself: the least encoding over the board's eight rotations and reflections,
/// with seats labelled by their place in the turn order.
pub fn signature(definition: &Definition) -> String {
    let by_turn = |seat| definition.turn_order.iter().take_while(|&&other| other != seat).count();
    let least = (0..8).map(|n| encode(definition, Symmetry(n), by_turn)).min();
    blake3::hash(&least.unwrap_or_default()).to_string()
}

pub fn exact(definition: &Definition) -> String {
    let mut bytes = encode(definition, Symmetry(0), Seat::index);
    bytes.extend(definition.name.bytes());
    if definition.variant == Variant::Fairy {
        // The pieces' names are not part of the game, but pages show them.
        bytes.extend(definition.rules.pieces.write().to_string().bytes());
    }
    blake3::hash(&bytes).to_string()
}

/// Encodes all that an engine must know besides a FEN.
pub fn rules(definition: &Definition) -> Vec<u8> {
    let Definition { riders, knights, quiet_plies, turn_order, grid, .. } = definition;
    let mut bytes =
        format!("{riders:?} {knights:?} {quiet_plies} {turn_order:?} {}", grid.width).into_bytes();
    bytes.extend(grid.cells.iter().map(|cell| cell.terrain as u8));
    encode_rules(definition, Symmetry(0), &mut bytes);
    bytes
}

/// A rotation or reflection, numbered below 8. 0 is the board as it was drawn.
#[derive(Clone, Copy)]
struct Symmetry(u8);

impl Symmetry {
    /// Returns whether ranks are flipped, files are flipped, and the two are then swapped.
    fn parts(self) -> [bool; 3] {
        [1, 2, 4].map(|bit| self.0 & bit != 0)
    }

    fn transposed<T>(self, x: T, y: T) -> (T, T) {
        if self.parts()[2] { (y, x) } else { (x, y) }
    }

    fn offset(self, (x, y): (i8, i8)) -> [u8; 2] {
        let [flip_ranks, flip_files, _] = self.parts();
        let turned =
            self.transposed(if flip_files { -x } else { x }, if flip_ranks { -y } else { y });
        <[i8; 2]>::from(turned).map(i8::cast_unsigned)
    }

    /// Returns the squares in the order in which the turned board has them.
    fn squares(self, grid: &Grid) -> impl Iterator<Item = Square> {
        let [flip_ranks, flip_files, _] = self.parts();
        let (columns, rows) = self.transposed(grid.width, grid.height);
        (0..rows).flat_map(move |y| (0..columns).map(move |x| self.transposed(x, y))).map(
            move |(file, rank)| {
                let file = if flip_files { grid.width - 1 - file } else { file };
                Square::at(file, if flip_ranks { grid.height - 1 - rank } else { rank })
            },
        )
    }
}

fn encode(definition: &Definition, symmetry: Symmetry, label: impl Fn(Seat) -> usize) -> Vec<u8> {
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
    let (columns, rows) = symmetry.transposed(grid.width, grid.height);
    bytes.extend([columns as u8, rows as u8]);
    for square in symmetry.squares(grid) {
        let cell = grid.cells[grid.index(square)];
        bytes.push(cell.terrain as u8);
        bytes.extend(cell.piece.map_or([0, 0], |piece| {
            [
                piece.kind.letter() as u8 | u8::from(piece.kind.is_promoted()) << 7,
                label(piece.seat) as u8,
            ]
        }));
    }
    if *variant == Variant::Fairy {
        encode_rules(definition, symmetry, &mut bytes);
        for &seat in turn_order {
            let pocket = definition.rules.pocket.0.iter().filter(|piece| piece.seat == seat);
            bytes.extend(pocket.map(|piece| piece.kind.letter() as u8).chain([0]));
        }
    }
    bytes
}

/// Encodes the ruleset by what it means for each seat, and not by how it is spelled.
fn encode_rules(definition: &Definition, symmetry: Symmetry, bytes: &mut Vec<u8>) {
    let (rules, grid) = (&definition.rules, &definition.grid);
    for (key, value) in rules.entries().iter().filter(|(key, _)| !PLACED_KEYS.contains(key)) {
        bytes.extend(format!("{key}={value};").bytes());
    }
    bytes.push(rules.has_pockets().into());
    for &seat in &definition.turn_order {
        let facing = definition.facing(seat);
        let mut steps = Vec::new();
        for kind in definition.kinds() {
            steps.extend(rules.steps(kind).iter().map(|step| {
                let [x, y] = symmetry.offset(facing.turn(step.offset));
                [
                    kind as u8,
                    x,
                    y,
                    step.range,
                    step.captures.into(),
                    step.blocking as u8,
                    step.is_initial.into(),
                ]
            }));
        }
        for (sign, distance) in [-1, 1].into_iter().zip(rules.castling.0).filter(|side| side.1 > 0)
        {
            let [x, y] = symmetry.offset(if facing.is_vertical() { (sign, 0) } else { (0, sign) });
            steps.push([u8::MAX, x, y, distance, 0, 0, 0]);
        }
        steps.sort_unstable();
        bytes.extend((steps.len() as u32).to_le_bytes().iter().chain(steps.as_flattened()));
        bytes.extend(rules.promotions.of(seat).map(|kind| kind.letter() as u8).chain([0]));

        let zones = [
            &rules.double_step,
            &rules.en_passant,
            &rules.promotion_zone,
            &rules.drop_zone,
            &rules.goal,
        ];
        let zones = zones.iter().map(|zone| definition.squares_in(zone, seat));
        let mut memberships = vec![0; grid.cells.len()];
        for (bit, squares) in zones.chain([definition.pawn_drop_squares(seat)]).enumerate() {
            squares.into_iter().for_each(|square| memberships[grid.index(square)] |= 1 << bit);
        }
        bytes.extend(symmetry.squares(grid).map(|square| memberships[grid.index(square)]));
    }
}
