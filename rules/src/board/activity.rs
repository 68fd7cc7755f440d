//! What each piece attacks and what attacks it, for engines' evaluations.

use super::{Board, bitboard::Bitboard, tables::Tables};
use crate::{Kind, MAX_SEATS, Move, Piece, Seat, Square};

/// One piece's mobility and safety. Pins are ignored, and a rook, bishop or queen attacks every
/// square along its line, even where the variant does not let it stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PieceActivity {
    /// The square on which the piece stands.
    pub square: Square,
    /// The piece that is described.
    pub piece: Piece,
    /// The number of squares that the piece attacks, without those that its team holds or an enemy
    /// pawn attacks. For a king, any enemy attack excludes a square. 0 for a pawn.
    pub mobility: u8,
    /// The number of attacked squares on or beside an enemy king. 0 for pawns and kings.
    pub king_attacks: u8,
    /// Whether an enemy attacks the piece.
    pub attacked: bool,
    /// Whether a less valuable enemy attacks the piece. False for pawns and kings.
    pub attacked_by_lesser: bool,
    /// Whether the piece's own team attacks its square.
    pub defended: bool,
}

/// A bitboard for each team, kept so that the union over a team's enemies needs no loop.
struct TeamSquares<const N: usize> {
    own: [Bitboard<N>; MAX_SEATS],
    any: Bitboard<N>,
    shared: Bitboard<N>,
}

impl<const N: usize> TeamSquares<N> {
    const NONE: Self =
        Self { own: [Bitboard::EMPTY; _], any: Bitboard::EMPTY, shared: Bitboard::EMPTY };

    #[inline(always)]
    fn add(&mut self, team: usize, squares: Bitboard<N>) {
        self.shared |= squares & self.any & !self.own[team];
        self.any |= squares;
        self.own[team] |= squares;
    }

    #[inline(always)]
    fn against(&self, team: usize) -> Bitboard<N> {
        self.shared | self.any & !self.own[team]
    }
}

impl<const N: usize> Board<N> {
    /// Appends every piece's activity.
    pub fn list_activity(&self, list: &mut Vec<PieceActivity>) {
        self.tables.cpu.run(
            #[inline(always)]
            || self.activity(list),
        );
    }

    #[inline(always)]
    fn activity(&self, list: &mut Vec<PieceActivity>) {
        let tables = &*self.tables;
        let team = |seat: Seat| tables.team_leader[seat.index()].index();
        let (mut attacks, mut king_zones) = (TeamSquares::NONE, TeamSquares::NONE);
        for seat in self.state.remaining {
            attacks.add(team(seat), self.pawn_attacks(seat));
            king_zones.add(team(seat), self.around(self.kind(Kind::King) & self.seat(seat)));
        }
        let mut closed = [Bitboard::EMPTY; MAX_SEATS];
        for seat in self.state.remaining {
            closed[seat.index()] = self.friends(seat) | attacks.against(team(seat));
        }

        // Least valuable kind first, so that `attacks` holds only lesser pieces' when it is read.
        let mut attacked_by_lesser = Bitboard::EMPTY;
        for kind in [Kind::Knight, Kind::Bishop, Kind::Rook, Kind::Queen] {
            let class = match kind {
                Kind::Knight => self.kind(kind) | self.kind(Kind::Bishop),
                Kind::Bishop => Bitboard::EMPTY,
                _ => self.kind(kind),
            };
            for seat in self.state.remaining {
                attacked_by_lesser |= class & self.seat(seat) & attacks.against(team(seat));
            }
            for seat in self.state.remaining {
                let open = !closed[seat.index()];
                let (zone, mut all) = (king_zones.against(team(seat)), Bitboard::EMPTY);
                for at in self.kind(kind) & self.seat(seat) {
                    let reached = self.attacks_from(at, Piece { seat, kind }, &self.occupied);
                    all |= reached;
                    list.push(self.base_activity(
                        at,
                        Piece { seat, kind },
                        reached & open,
                        reached & zone,
                    ));
                }
                attacks.add(team(seat), all);
            }
        }
        for seat in self.state.remaining {
            for at in self.kind(Kind::King) & self.seat(seat) {
                attacks.add(team(seat), tables.reach[at].king);
            }
        }
        for seat in self.state.remaining {
            let safe = !(self.friends(seat) | attacks.against(team(seat)));
            for at in self.kind(Kind::King) & self.seat(seat) {
                let king = Piece { seat, kind: Kind::King };
                list.push(self.base_activity(
                    at,
                    king,
                    tables.reach[at].king & safe,
                    Bitboard::EMPTY,
                ));
            }
            for at in self.kind(Kind::Pawn) & self.seat(seat) {
                let pawn = Piece { seat, kind: Kind::Pawn };
                list.push(self.base_activity(at, pawn, Bitboard::EMPTY, Bitboard::EMPTY));
            }
        }

        let (mut attacked, mut defended) = (Bitboard::EMPTY, Bitboard::EMPTY);
        for seat in self.state.remaining {
            attacked |= self.seat(seat) & attacks.against(team(seat));
            defended |= self.seat(seat) & attacks.own[team(seat)];
        }
        for activity in list {
            let at = tables.index(activity.square);
            activity.attacked = attacked.contains(at);
            activity.attacked_by_lesser = attacked_by_lesser.contains(at);
            activity.defended = defended.contains(at);
        }
    }

    /// Returns a piece's activity without the three flags, which are filled in afterwards.
    #[inline(always)]
    fn base_activity(
        &self,
        at: usize,
        piece: Piece,
        open: Bitboard<N>,
        near_king: Bitboard<N>,
    ) -> PieceActivity {
        PieceActivity {
            square: self.tables.squares[at],
            piece,
            mobility: open.len() as u8,
            king_attacks: near_king.len() as u8,
            attacked: false,
            attacked_by_lesser: false,
            defended: false,
        }
    }

    /// Returns whether the moved piece attacks an enemy king after the move.
    #[inline]
    pub fn attacks_king(&self, mv: Move) -> bool {
        let (from, to) = (self.tables.index(mv.from()), self.tables.index(mv.to()));
        let Some(piece) = self.at(from) else { return false };
        let piece = Piece { kind: mv.promotion().unwrap_or(piece.kind), ..piece };
        let kings = self.kind(Kind::King) & !self.friends(piece.seat);
        // Tracing a rider's rays is slow, and most are not aligned with any king.
        let is_aligned = |king: usize| {
            let reach = &self.tables.reach[king];
            reach.straight.contains(to) || reach.diagonal.contains(to)
        };
        let is_rider = matches!(piece.kind, Kind::Bishop | Kind::Rook | Kind::Queen);
        (!is_rider || kings.into_iter().any(is_aligned))
            && (self.attacks_from(to, piece, &(self.occupied ^ Bitboard::single(from))) & kings)
                .any()
    }

    /// Returns how many squares a piece attacks from `from` on an otherwise empty board.
    pub fn reach(&self, piece: Piece, from: Square) -> usize {
        let attacks = |at| self.attacks_from(at, piece, &Bitboard::EMPTY).len() as usize;
        self.tables.checked_index(from).map_or(0, attacks)
    }

    /// See [`Position::king_room`](crate::Position::king_room).
    pub fn king_room(&self, seat: Seat) -> usize {
        let king = self.kind(Kind::King) & self.seat(seat);
        let (friends, blockers) = (self.friends(seat), self.occupied ^ king);
        let mut open = self.tables.floor & !self.occupied;
        for at in self.occupied ^ friends {
            open &=
                !self.at(at).map_or(Bitboard::EMPTY, |foe| self.attacks_from(at, foe, &blockers));
        }
        let mut room = king;
        loop {
            let wider = room | self.around(room) & open;
            if wider == room {
                return room.len() as usize;
            }
            room = wider;
        }
    }

    #[inline(always)]
    fn attacks_from(&self, at: usize, piece: Piece, occupied: &Bitboard<N>) -> Bitboard<N> {
        let (reach, side) = (&self.tables.reach[at], piece.seat.index() % 2);
        let mut attacks = match piece.kind {
            Kind::Pawn => reach.pawn_captures[side],
            Kind::Knight => reach.knight[side],
            Kind::King => reach.king,
            _ => Bitboard::EMPTY,
        };
        for (rider, first) in [(Kind::Rook, 0), (Kind::Bishop, 2)] {
            if piece.kind == rider || piece.kind == Kind::Queen {
                attacks |= self.tables.slide(&reach.outward[first], occupied)
                    | self.tables.slide(&reach.outward[first + 1], occupied);
            }
        }
        attacks
    }

    #[inline(always)]
    fn pawn_attacks(&self, seat: Seat) -> Bitboard<N> {
        let sideways = self.sideways(self.kind(Kind::Pawn) & self.seat(seat));
        let (up, down) =
            (sideways.shift_up(self.tables.width), sideways.shift_down(self.tables.width));
        match (self.tables.is_chess_family(), seat) {
            (true, Seat::WHITE) => up,
            (true, _) => down,
            (false, _) => up | down,
        }
    }

    /// Returns `squares` together with all their neighbours.
    #[inline(always)]
    fn around(&self, squares: Bitboard<N>) -> Bitboard<N> {
        let row = squares | self.sideways(squares);
        row | row.shift_up(self.tables.width) | row.shift_down(self.tables.width)
    }

    /// Returns the squares directly east and west of `squares`.
    #[inline(always)]
    pub(super) fn sideways(&self, squares: Bitboard<N>) -> Bitboard<N> {
        let Tables { west_edge, east_edge, .. } = *self.tables;
        (squares & !west_edge).shift_down(1) | (squares & !east_edge).shift_up(1)
    }
}
