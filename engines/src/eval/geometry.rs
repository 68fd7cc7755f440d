//! Distances and centrality on a board with walls, computed once for each board.

use std::collections::VecDeque;

use rookery_rules::{Configuration, Kind, Piece, Seat, Square};

use super::roles::Role;

/// The distance to an unreachable square.
pub const FAR: u8 = u8::MAX;
/// Four straight steps, then four diagonal ones.
const STEPS: [(isize, isize); 8] =
    [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)];

/// A pawn's shortest path around the walls to a promotion square.
#[derive(Clone, Copy)]
pub struct Route {
    pub steps: u8,
    /// The [index](Geometry::index) of the promotion square.
    pub goal: usize,
}

/// A board's distance tables, which are addressed by a square's [index](Geometry::index).
pub struct Geometry {
    pub board: Configuration,
    width: usize,
    /// The number of squares, walls included.
    pub squares: usize,
    /// Every square that is not a wall.
    pub floor: Vec<Square>,
    /// For each pair of squares, the number of king moves between them.
    walks: Vec<u8>,
    /// From 0 for the square that is farthest from all others, to 100 for the nearest.
    pub centrality: Vec<i32>,
    /// The number of king moves to the nearest upgrade square.
    pub to_upgrade: Vec<u8>,
    /// By seat.
    routes: Vec<Vec<Route>>,
    /// By seat, the number of king moves to its nearest goal square.
    pub to_goal: Vec<Vec<u8>>,
    /// By piece kind.
    pub roles: [Role; Kind::COUNT],
    pub longest_route: u8,
    /// By piece kind, the mean number of squares that it attacks on the empty board.
    pub mean_reach: [f32; Kind::COUNT],
}

impl Geometry {
    pub fn new(board: &Configuration) -> Self {
        let (width, squares) = (board.width(), board.width() * board.height());
        let floor: Vec<_> = board.squares().filter(|&square| !board.is_wall(square)).collect();
        let index = |square: &Square| square.rank() * width + square.file();
        let (king, pawn) = (Neighbours::new(board, &STEPS), Neighbours::new(board, &STEPS[..4]));
        let steps = |routes: Vec<Route>| routes.into_iter().map(|route| route.steps);
        let walks: Vec<_> = (0..squares).flat_map(|from| steps(king.to([from]))).collect();

        let span = 2 * width.max(board.height()) as i32;
        let remoteness = |from: usize| -> i32 {
            floor.iter().map(|to| i32::from(walks[from * squares + index(to)]).min(span)).sum()
        };
        let remoteness: Vec<_> = (0..squares).map(remoteness).collect();
        let of_floor = || floor.iter().map(|square| remoteness[index(square)]);
        let (least, most) = (of_floor().min().unwrap_or(0), of_floor().max().unwrap_or(0));
        let centrality = |own: &i32| (100 * (most - own) / (most - least).max(1)).clamp(0, 100);

        let seats = || (1..=board.seats()).filter_map(Seat::new);
        let routes = Vec::from_iter(seats().map(|seat| {
            // In Kinglet, promoting a pawn brings defeat nearer.
            let is_harmful = board.vital_kinds().eq([Kind::Pawn]);
            let goals = if is_harmful { Vec::new() } else { board.promotion_squares(seat) };
            // A pawn that starts on an upgrade square has to step off it and back.
            let round_trip =
                |route: Route| if route.steps == 0 { Route { steps: 2, ..route } } else { route };
            let routes = pawn.to(goals.iter().map(index));
            routes.into_iter().map(round_trip).collect::<Vec<_>>()
        }));
        let upgrades = floor.iter().filter(|&&square| board.is_upgrade(square)).map(index);
        let mean_reach = |kind| {
            let piece = Piece { seat: board.turn_order()[0], kind };
            let total: usize = floor.iter().map(|&from| board.reach(piece, from)).sum();
            total as f32 / floor.len() as f32
        };
        let longest_route = steps(routes[0].clone()).filter(|&steps| steps != FAR).max();
        Self {
            centrality: remoteness.iter().map(centrality).collect(),
            to_upgrade: steps(king.to(upgrades)).collect(),
            longest_route: longest_route.unwrap_or(0),
            to_goal: seats()
                .map(|seat| steps(king.to(board.goal_squares(seat).iter().map(index))).collect())
                .collect(),
            mean_reach: by_kind(board, 0.0, mean_reach),
            roles: by_kind(board, Role::of(Kind::Pawn, board), |kind| Role::of(kind, board)),
            board: board.clone(),
            width,
            squares,
            floor,
            walks,
            routes,
        }
    }

    #[inline]
    pub fn index(&self, square: Square) -> usize {
        square.rank() * self.width + square.file()
    }

    /// Returns the kind of chess whose weights apply to a kind.
    #[inline]
    pub fn like(&self, kind: Kind) -> Kind {
        self.roles[kind as usize].like
    }

    /// Returns, for each square, the number of king moves from the square with index `from`.
    #[inline]
    pub fn walks_from(&self, from: usize) -> &[u8] {
        &self.walks[from * self.squares..][..self.squares]
    }

    #[inline]
    pub fn route(&self, seat: Seat, from: usize) -> Route {
        self.routes[seat.index()][from]
    }
}

/// Returns a list by kind, with `absent` for the kinds that the game lacks.
pub fn by_kind<T: Copy>(
    board: &Configuration,
    absent: T,
    value: impl Fn(Kind) -> T,
) -> [T; Kind::COUNT] {
    let mut list = [absent; _];
    board.kinds().for_each(|kind| list[kind as usize] = value(kind));
    list
}

/// For each square's index, the indexes of the squares that are one step away.
pub struct Neighbours(pub Vec<Vec<usize>>);

impl Neighbours {
    /// Returns the neighbours along ranks and files.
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
        Self(board.squares().map(from).collect())
    }

    /// Returns each square's route to the nearest of `goals`, by breadth-first search.
    fn to(&self, goals: impl IntoIterator<Item = usize>) -> Vec<Route> {
        let mut routes = vec![Route { steps: FAR, goal: 0 }; self.0.len()];
        let mut frontier: VecDeque<_> = goals.into_iter().collect();
        frontier.iter().for_each(|&goal| routes[goal] = Route { steps: 0, goal });
        while let Some(at) = frontier.pop_front() {
            let onward = Route { steps: (routes[at].steps + 1).min(FAR - 1), ..routes[at] };
            for &next in &self.0[at] {
                if routes[next].steps == FAR {
                    routes[next] = onward;
                    frontier.push_back(next);
                }
            }
        }
        routes
    }
}
