//! What a board's shape says about its squares, worked out once.

use std::collections::VecDeque;

use rookery_rules::{Configuration, Kind, Piece, Seat, Square, Variant};

/// The distance to what cannot be reached.
pub const FAR: u8 = u8::MAX;
/// Four straight steps, then four diagonal ones.
const STEPS: [(isize, isize); 8] =
    [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)];

/// A pawn's shortest way round the walls to where it becomes a queen.
#[derive(Clone, Copy)]
pub struct Way {
    pub steps: u8,
    /// The [index](Geometry::index) of its end.
    pub goal: usize,
}

/// Tables by [index](Geometry::index).
pub struct Geometry {
    pub board: Configuration,
    width: usize,
    /// Walls included.
    pub squares: usize,
    /// Every square that is not a wall.
    pub floor: Vec<Square>,
    /// A king's steps between any two squares.
    walks: Vec<u8>,
    /// From 0 for the square with the longest walks to all others, to 100 for the shortest.
    pub centrality: Vec<i32>,
    /// A king's steps to the nearest upgrade square.
    pub to_upgrade: Vec<u8>,
    /// For seats of even and odd index, whose pawns face opposite ways in the chess family.
    ways: [Vec<Way>; 2],
    pub longest_way: u8,
    /// By kind, how many squares it attacks from the mean square of the empty board.
    pub mean_reach: [f32; 6],
}

impl Geometry {
    pub fn new(board: &Configuration) -> Self {
        let (width, squares) = (board.width(), board.width() * board.height());
        let floor: Vec<_> = all_squares(board).filter(|&square| !board.is_wall(square)).collect();
        let index = |square: &Square| square.rank() * width + square.file();
        let (king, pawn) = (Paths::new(board, &STEPS), Paths::new(board, &STEPS[..4]));
        let steps = |ways: Vec<Way>| ways.into_iter().map(|way| way.steps);
        let walks: Vec<_> = (0..squares).flat_map(|from| steps(king.to([from]))).collect();

        let span = 2 * width.max(board.height()) as i32;
        let remoteness = |from: usize| -> i32 {
            floor.iter().map(|to| i32::from(walks[from * squares + index(to)]).min(span)).sum()
        };
        let remoteness: Vec<_> = (0..squares).map(remoteness).collect();
        let of_floor = || floor.iter().map(|square| remoteness[index(square)]);
        let (least, most) = (of_floor().min().unwrap_or(0), of_floor().max().unwrap_or(0));
        let centrality = |own: &i32| (100 * (most - own) / (most - least).max(1)).clamp(0, 100);

        let ways = [board.height() - 1, 0].map(|last_rank| {
            let promotes = |square: &&Square| match board.variant() {
                Variant::OtherChess => board.is_upgrade(**square),
                // A Kinglet pawn that promotes is a pawn lost.
                variant if variant.vital_kinds() == [Kind::Pawn] => false,
                _ => square.rank() == last_rank,
            };
            // A pawn that starts on an upgrade square has to step off it and back.
            let round_trip = |way: Way| if way.steps == 0 { Way { steps: 2, ..way } } else { way };
            let ways = pawn.to(floor.iter().filter(promotes).map(index));
            ways.into_iter().map(round_trip).collect::<Vec<_>>()
        });
        let upgrades = floor.iter().filter(|&&square| board.is_upgrade(square)).map(index);
        let mean_reach = |kind| {
            let piece = Piece { seat: board.turn_order()[0], kind };
            let total: usize = floor.iter().map(|&from| board.reach(piece, from)).sum();
            total as f32 / floor.len() as f32
        };
        Self {
            centrality: remoteness.iter().map(centrality).collect(),
            to_upgrade: steps(king.to(upgrades)).collect(),
            longest_way: steps(ways[0].clone()).filter(|&steps| steps != FAR).max().unwrap_or(0),
            mean_reach: Kind::ALL.map(mean_reach),
            board: board.clone(),
            width,
            squares,
            floor,
            walks,
            ways,
        }
    }

    #[inline]
    pub fn index(&self, square: Square) -> usize {
        square.rank() * self.width + square.file()
    }

    /// By index, a king's steps from the square with this one.
    #[inline]
    pub fn walks_from(&self, from: usize) -> &[u8] {
        &self.walks[from * self.squares..][..self.squares]
    }

    #[inline]
    pub fn way(&self, seat: Seat, from: usize) -> Way {
        self.ways[seat.index() % 2][from]
    }
}

/// Every square, walls too, in the order of their indexes.
pub fn all_squares(board: &Configuration) -> impl Iterator<Item = Square> + use<> {
    let (width, height) = (board.width(), board.height());
    (0..height).flat_map(move |rank| (0..width).filter_map(move |file| Square::new(file, rank)))
}

/// By index, the squares that are one step away.
pub struct Paths(pub Vec<Vec<usize>>);

impl Paths {
    /// Along ranks and files.
    pub fn straight(board: &Configuration) -> Self {
        Self::new(board, &STEPS[..4])
    }

    fn new(board: &Configuration, steps: &[(isize, isize)]) -> Self {
        let step = |from: Square, (files, ranks): (isize, isize)| {
            let file = from.file().checked_add_signed(files).filter(|&to| to < board.width())?;
            let rank = from.rank().checked_add_signed(ranks).filter(|&to| to < board.height())?;
            let is_open = !board.is_wall(from) && !board.is_wall(Square::new(file, rank)?);
            is_open.then_some(rank * board.width() + file)
        };
        let from = |from| steps.iter().filter_map(|&by| step(from, by)).collect();
        Self(all_squares(board).map(from).collect())
    }

    /// By index, the way to the nearest goal.
    fn to(&self, goals: impl IntoIterator<Item = usize>) -> Vec<Way> {
        let mut ways = vec![Way { steps: FAR, goal: 0 }; self.0.len()];
        let mut frontier: VecDeque<_> = goals.into_iter().collect();
        frontier.iter().for_each(|&goal| ways[goal] = Way { steps: 0, goal });
        while let Some(at) = frontier.pop_front() {
            let onward = Way { steps: (ways[at].steps + 1).min(FAR - 1), ..ways[at] };
            for &next in &self.0[at] {
                if ways[next].steps == FAR {
                    ways[next] = onward;
                    frontier.push_back(next);
                }
            }
        }
        ways
    }
}
