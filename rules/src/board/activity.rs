//! What each piece attacks and what attacks it, for engines' evaluations.

use super::Board;
use super::bits::Bits;
use super::tables::Tables;
use crate::{Kind, MAX_SEATS, Move, Piece, Seat, Square};

/// How one piece stands. Pins are ignored, and a rider attacks every square that it passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// Where it is.
    pub square: Square,
    /// What it is.
    pub piece: Piece,
    /// The squares that it attacks and that no friend holds, but for those that an enemy pawn
    /// attacks or, for a king, any enemy. It is 0 for a pawn.
    pub mobility: u8,
    /// The squares that it attacks on or beside an enemy king. It is 0 for a pawn and a king.
    pub king_attacks: u8,
    /// Whether an enemy attacks it.
    pub attacked: bool,
    /// Whether one of a lower class does. The classes are pawns, knights and bishops, rooks, queens.
    pub outranked: bool,
    /// Whether a friend attacks its square.
    pub defended: bool,
}

/// A set of squares for each team, from which its enemies' follows without a loop over them.
struct Claims<const N: usize> {
    own: [Bits<N>; MAX_SEATS],
    any: Bits<N>,
    shared: Bits<N>,
}

impl<const N: usize> Claims<N> {
    const NONE: Self = Self { own: [Bits::EMPTY; _], any: Bits::EMPTY, shared: Bits::EMPTY };

    #[inline(always)]
    fn add(&mut self, team: usize, squares: Bits<N>) {
        self.shared |= squares & self.any & !self.own[team];
        self.any |= squares;
        self.own[team] |= squares;
    }

    #[inline(always)]
    fn against(&self, team: usize) -> Bits<N> {
        self.shared | self.any & !self.own[team]
    }
}

impl<const N: usize> Board<N> {
    /// Appends every piece's activity.
    pub fn list_activity(&self, list: &mut Vec<Activity>) {
        self.tables.cpu.run(
            #[inline(always)]
            || self.activity(list),
        );
    }

    #[inline(always)]
    fn activity(&self, list: &mut Vec<Activity>) {
        let tables = &*self.tables;
        let team = |seat: Seat| tables.captain[seat.index()].index();
        let (mut attacks, mut king_zones) = (Claims::NONE, Claims::NONE);
        for seat in self.state.standing {
            attacks.add(team(seat), self.pawn_attacks(seat));
            king_zones.add(team(seat), self.around(self.kind(Kind::King) & self.seat(seat)));
        }
        let mut closed = [Bits::EMPTY; MAX_SEATS];
        for seat in self.state.standing {
            closed[seat.index()] = self.friends(seat) | attacks.against(team(seat));
        }

        // From the lowest class up, so that `attacks` holds just the lower ones when it is read.
        let mut outranked = Bits::EMPTY;
        for kind in [Kind::Knight, Kind::Bishop, Kind::Rook, Kind::Queen] {
            let class = match kind {
                Kind::Knight => self.kind(kind) | self.kind(Kind::Bishop),
                Kind::Bishop => Bits::EMPTY,
                _ => self.kind(kind),
            };
            for seat in self.state.standing {
                outranked |= class & self.seat(seat) & attacks.against(team(seat));
            }
            for seat in self.state.standing {
                let open = !closed[seat.index()];
                let (zone, mut all) = (king_zones.against(team(seat)), Bits::EMPTY);
                for at in self.kind(kind) & self.seat(seat) {
                    let reached = self.attacks_from(at, Piece { seat, kind }, &self.occupied);
                    all |= reached;
                    list.push(self.idle(at, Piece { seat, kind }, reached & open, reached & zone));
                }
                attacks.add(team(seat), all);
            }
        }
        for seat in self.state.standing {
            for at in self.kind(Kind::King) & self.seat(seat) {
                attacks.add(team(seat), tables.reach[at].king);
            }
        }
        for seat in self.state.standing {
            let safe = !(self.friends(seat) | attacks.against(team(seat)));
            for at in self.kind(Kind::King) & self.seat(seat) {
                let king = Piece { seat, kind: Kind::King };
                list.push(self.idle(at, king, tables.reach[at].king & safe, Bits::EMPTY));
            }
            for at in self.kind(Kind::Pawn) & self.seat(seat) {
                let pawn = Piece { seat, kind: Kind::Pawn };
                list.push(self.idle(at, pawn, Bits::EMPTY, Bits::EMPTY));
            }
        }

        let (mut attacked, mut defended) = (Bits::EMPTY, Bits::EMPTY);
        for seat in self.state.standing {
            attacked |= self.seat(seat) & attacks.against(team(seat));
            defended |= self.seat(seat) & attacks.own[team(seat)];
        }
        for activity in list {
            let at = tables.index(activity.square);
            activity.attacked = attacked.contains(at);
            activity.outranked = outranked.contains(at);
            activity.defended = defended.contains(at);
        }
    }

    /// A piece's activity, before it is known what attacks the piece.
    #[inline(always)]
    fn idle(&self, at: usize, piece: Piece, open: Bits<N>, near_king: Bits<N>) -> Activity {
        Activity {
            square: self.tables.squares[at],
            piece,
            mobility: open.len() as u8,
            king_attacks: near_king.len() as u8,
            attacked: false,
            outranked: false,
            defended: false,
        }
    }

    /// Whether the piece that a move moves then attacks an enemy king.
    #[inline]
    pub fn attacks_king(&self, mv: Move) -> bool {
        let (from, to) = (self.tables.index(mv.from()), self.tables.index(mv.to()));
        let Some(piece) = self.at(from) else { return false };
        let piece = Piece { kind: mv.promotion().unwrap_or(piece.kind), ..piece };
        let kings = self.kind(Kind::King) & !self.friends(piece.seat);
        // Tracing a rider's rays is dear, and most lead to no king at all.
        let is_aligned = |king: usize| {
            let reach = &self.tables.reach[king];
            reach.straight.contains(to) || reach.diagonal.contains(to)
        };
        let rides = matches!(piece.kind, Kind::Bishop | Kind::Rook | Kind::Queen);
        (!rides || kings.into_iter().any(is_aligned))
            && (self.attacks_from(to, piece, &(self.occupied ^ Bits::single(from))) & kings).any()
    }

    /// How many squares a piece attacks from here with nothing but walls in its way.
    pub fn reach(&self, piece: Piece, from: Square) -> usize {
        let attacks = |at| self.attacks_from(at, piece, &Bits::EMPTY).len() as usize;
        self.tables.checked_index(from).map_or(0, attacks)
    }

    /// How many empty squares a seat's king could walk to if nothing else moved, and its own.
    pub fn king_room(&self, seat: Seat) -> usize {
        let king = self.kind(Kind::King) & self.seat(seat);
        let (friends, blockers) = (self.friends(seat), self.occupied ^ king);
        let mut open = self.tables.floor & !self.occupied;
        for at in self.occupied ^ friends {
            open &= !self.at(at).map_or(Bits::EMPTY, |foe| self.attacks_from(at, foe, &blockers));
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
    fn attacks_from(&self, at: usize, piece: Piece, occupied: &Bits<N>) -> Bits<N> {
        let (reach, side) = (&self.tables.reach[at], piece.seat.index() % 2);
        let mut attacks = match piece.kind {
            Kind::Pawn => reach.pawn_captures[side],
            Kind::Knight => reach.knight[side],
            Kind::King => reach.king,
            _ => Bits::EMPTY,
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
    fn pawn_attacks(&self, seat: Seat) -> Bits<N> {
        let sideways = self.sideways(self.kind(Kind::Pawn) & self.seat(seat));
        let (up, down) = (sideways.up(self.tables.width), sideways.down(self.tables.width));
        match (self.tables.is_chess_family(), seat) {
            (true, Seat::WHITE) => up,
            (true, _) => down,
            (false, _) => up | down,
        }
    }

    /// These squares and all that touch them.
    #[inline(always)]
    fn around(&self, squares: Bits<N>) -> Bits<N> {
        let row = squares | self.sideways(squares);
        row | row.up(self.tables.width) | row.down(self.tables.width)
    }

    /// The squares to the east and west of these.
    #[inline(always)]
    pub(super) fn sideways(&self, squares: Bits<N>) -> Bits<N> {
        let Tables { west_edge, east_edge, .. } = *self.tables;
        (squares & !west_edge).down(1) | (squares & !east_edge).up(1)
    }
}
