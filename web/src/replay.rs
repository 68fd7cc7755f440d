//! A game in the JSON that `viewer.js` reads: the start position, and what each move changes.

use std::collections::BTreeMap;

use rookery_proto::{v1, v1::thought::Score};
use rookery_rules::{Configuration, Game, Move, Piece, Position, Seat, Square, Variant};
use rookery_tournament::{Fault, Step};
use serde::Serialize;
use tonic::Status;

use crate::backend::Backend;

const MAX_PV_PLIES: usize = 16;

/// Pieces by square, each as in a board file.
type Placement = BTreeMap<String, String>;

#[derive(Serialize)]
pub struct BoardLayout {
    width: usize,
    height: usize,
    walls: Vec<String>,
    upgrades: Vec<String>,
    goals: Vec<String>,
    pieces: Placement,
    pockets: Pockets,
    /// Each piece's SVG, and each kind's name, unless they are those of chess.
    drawings: BTreeMap<String, String>,
    names: BTreeMap<String, String>,
    /// By seat, the checks that count towards a win. Empty until there is one.
    checks: Vec<u8>,
}

/// How many of each piece are in the pockets.
type Pockets = BTreeMap<String, usize>;

fn pockets(position: &Position) -> Pockets {
    let of_seat = |&seat| {
        position
            .pocket(seat)
            .into_iter()
            .map(move |(kind, count)| (Piece { seat, kind }.to_string(), count))
    };
    position.configuration().turn_order().iter().flat_map(of_seat).collect()
}

/// Returns the checks that each seat has given, or nothing if none counts.
fn checks(position: &Position) -> Vec<u8> {
    let seats = (1..=position.configuration().seats()).filter_map(Seat::new);
    let given = Vec::from_iter(seats.map(|seat| position.checks_given(seat)));
    if given.iter().any(|&checks| checks > 0) { given } else { Vec::new() }
}

impl BoardLayout {
    pub fn of(position: &Position) -> Self {
        let board = position.configuration();
        let squares = |wanted: fn(&Configuration, Square) -> bool| {
            let found = board.squares().filter(|&square| wanted(board, square));
            found.map(|square| square.to_string()).collect()
        };
        let kinds = || board.kinds().filter(|_| board.variant() == Variant::Fairy);
        let all_pieces = board
            .turn_order()
            .iter()
            .flat_map(|&seat| kinds().map(move |kind| Piece { seat, kind }));
        Self {
            goals: board.all_goal_squares().iter().map(Square::to_string).collect(),
            pockets: pockets(position),
            checks: checks(position),
            drawings: all_pieces.map(|piece| (piece.to_string(), board.piece_svg(piece))).collect(),
            names: kinds().map(|kind| (kind.to_string(), board.piece_name(kind))).collect(),
            width: board.width(),
            height: board.height(),
            walls: squares(Configuration::is_wall),
            upgrades: squares(Configuration::is_upgrade),
            pieces: position
                .pieces()
                .map(|(at, piece)| (at.to_string(), piece.to_string()))
                .collect(),
        }
    }
}

#[derive(Serialize)]
pub struct Replay {
    index: u64,
    configuration: String,
    /// The opening's code and name, if its book gives them.
    opening: String,
    players: Vec<String>,
    /// The team of each seat, numbered from 0.
    teams: Vec<usize>,
    board: BoardLayout,
    steps: Vec<ReplayStep>,
    /// The seat to move, unless the game is over.
    turn: Option<usize>,
    /// The legal moves, if the visitor plays the seat to move.
    legal: Vec<String>,
    termination: String,
    places: Vec<u32>,
    forfeits: Vec<ReplayForfeit>,
}

#[derive(Default, Serialize)]
struct ReplayStep {
    seat: usize,
    /// The move, or the reason for a forfeit.
    text: String,
    /// The move's two squares.
    squares: Vec<String>,
    /// The new content of each square that has changed.
    changes: BTreeMap<String, Option<String>>,
    /// The pockets and the checks given after the step, as in [`BoardLayout`].
    pockets: Pockets,
    checks: Vec<u8>,
    /// The score in pawns, from the mover's point of view.
    score: Option<f64>,
    mate: Option<i32>,
    depth: Option<u32>,
    /// The thinking time, or `None` for a move of the opening.
    time_ms: Option<u32>,
    nodes: Option<u64>,
    nps: Option<u64>,
    /// The principal variation, in SAN and as far as it is legal.
    pv: String,
}

#[derive(Serialize)]
struct ReplayForfeit {
    seat: u32,
    reason: String,
    detail: String,
}

impl Replay {
    /// Replays a game. A game in progress is not verified yet, so it is shown only as far as it is legal.
    pub fn new(backend: &Backend, message: v1::Game, own_seats: &[u32]) -> Result<Self, Status> {
        let board = backend.read(|boards| boards.get(message.board))?;
        let start =
            board.position(&message.fen).map_err(|cause| Status::internal(cause.to_string()))?;
        let v1::Transcript { moves, thoughts, faults, termination, places, opening_tags, .. } =
            message.transcript.unwrap_or_default();
        let (layout, mut game, mut steps) = (BoardLayout::of(&start), Game::new(start), Vec::new());
        let opening = moves.len().saturating_sub(thoughts.len());
        let moves: Vec<_> = moves.iter().map_while(|text| text.parse().ok()).collect();
        let known: Vec<_> = faults.iter().cloned().flat_map(Fault::try_from).collect();
        while let Some(step) = Step::next(&game, &moves, &known) {
            let (before, ply) = (game.position().clone(), game.moves().len());
            if step.apply(&mut game).is_err() {
                break;
            }
            let thought = ply.checked_sub(opening).and_then(|at| thoughts.get(at));
            steps.push(match step {
                Step::Move(_) => move_step(&before, game.moves()[ply], game.position(), thought),
                Step::Forfeit(fault) => forfeit_step(&before, fault, &game),
            });
        }
        let turn = Some(game.turn().number())
            .filter(|_| termination.is_empty() && game.outcome().is_none());
        let may_move = turn.is_some_and(|seat| own_seats.contains(&(seat as u32)));
        let legal = if may_move { game.position().legal_moves() } else { Vec::new() };
        let seats = (1..=board.seats()).filter_map(Seat::new);
        let forfeit =
            |v1::Fault { seat, reason, detail, .. }| ReplayForfeit { seat, reason, detail };
        let tag = |name| opening_tags.iter().find(|tag| tag.name == name).map(|tag| &*tag.value);
        Ok(Self {
            opening: Vec::from_iter(["ECO", "Opening", "Variation"].into_iter().filter_map(tag))
                .join(", "),
            index: message.index,
            configuration: board.name().to_owned(),
            players: message.engines,
            teams: seats.map(|seat| board.team_of(seat)).collect(),
            board: layout,
            steps,
            turn,
            legal: legal.iter().map(ToString::to_string).collect(),
            termination,
            places,
            forfeits: faults.into_iter().map(forfeit).collect(),
        })
    }
}

fn move_step(
    before: &Position,
    played: Move,
    after: &Position,
    thought: Option<&v1::Thought>,
) -> ReplayStep {
    let (score, mate) = match thought.and_then(|thought| thought.score) {
        Some(Score::Centipawns(centipawns)) => (Some(f64::from(centipawns) / 100.0), None),
        Some(Score::Mate(moves)) => (None, Some(moves)),
        None => (None, None),
    };
    let details = thought.and_then(|thought| thought.details.as_deref());
    ReplayStep {
        nodes: details.and_then(|it| it.nodes),
        nps: details.and_then(|it| it.nps),
        pv: details.map(|it| variation(before, &it.pv)).unwrap_or_default(),
        squares: vec![played.from().to_string(), played.to().to_string()],
        score,
        mate,
        depth: thought.and_then(|thought| thought.depth),
        time_ms: thought.map(|thought| thought.time_ms),
        ..ReplayStep::between(before, after, before.turn(), before.san(played))
    }
}

fn variation(start: &Position, pv: &str) -> String {
    let mut position = start.clone();
    let in_san = pv.split_whitespace().take(MAX_PV_PLIES).map_while(|text| {
        let legal = position.parse_san(text).ok()?;
        let san = position.san(legal);
        position.make(legal);
        Some(san)
    });
    Vec::from_iter(in_san).join(" ")
}

fn forfeit_step(before: &Position, fault: &Fault, game: &Game) -> ReplayStep {
    // If the forfeit ends the game, keep the loser's pieces in the final position.
    let after = if game.outcome().is_some() { before } else { game.position() };
    ReplayStep::between(before, after, fault.forfeit.seat, fault.forfeit.reason.name().into())
}

impl ReplayStep {
    fn between(before: &Position, after: &Position, seat: Seat, text: String) -> Self {
        let squares = before.pieces().chain(after.pieces()).map(|(square, _)| square);
        let changed = squares.filter(|&square| before.piece_at(square) != after.piece_at(square));
        let changes = changed.map(|square| {
            (square.to_string(), after.piece_at(square).map(|piece| piece.to_string()))
        });
        Self {
            seat: seat.number(),
            text,
            changes: changes.collect(),
            pockets: pockets(after),
            checks: checks(after),
            ..Self::default()
        }
    }
}
