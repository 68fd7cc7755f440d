//! Betza's notation for how a piece moves, such as `BN` or `fmWfcF`.

use std::str::FromStr;

use crate::square::MAX_SIDE;

/// The range of a rider that only the edge of the board stops.
pub const UNLIMITED: u8 = MAX_SIDE as u8;
const MAX_TEXT_BYTES: usize = 200;
const DIRECTIONS: &str = "fbvlrsh";

/// Each letter's leap, with the longer leg first.
pub const ATOMS: [(char, (i8, i8)); 11] = [
    ('W', (1, 0)),
    ('F', (1, 1)),
    ('D', (2, 0)),
    ('N', (2, 1)),
    ('A', (2, 2)),
    ('H', (3, 0)),
    ('C', (3, 1)),
    ('L', (3, 1)),
    ('Z', (3, 2)),
    ('J', (3, 2)),
    ('G', (3, 3)),
];

/// How a move treats the pieces in its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blocking {
    /// A leap passes over pieces, and a rider stops at the first that it lands on.
    Plain,
    /// `n`: a piece on the squares that a leap passes blocks it.
    Lame,
    /// `p`: a rider passes exactly one piece, as a cannon does.
    Hop,
    /// `g`: a rider lands right behind the first piece, as a grasshopper does.
    Grasshop,
}

/// One direction in which a piece moves, or captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    /// The leap, in squares to the right and squares forward.
    pub offset: (i8, i8),
    /// How often the leap may be repeated: 1 for a leaper.
    pub range: u8,
    /// Whether this is a capture, or else a move to an empty square.
    pub captures: bool,
    pub blocking: Blocking,
    /// Whether the piece must stand where double steps are allowed.
    pub is_initial: bool,
}

impl Step {
    /// Returns whether this is a move backwards to an empty square.
    pub fn retreats(self) -> bool {
        !self.captures && self.offset.1 < 0
    }

    /// Returns the leap with its longer leg first, and no signs.
    pub fn atom(self) -> (i8, i8) {
        let (x, y) = (self.offset.0.abs(), self.offset.1.abs());
        (x.max(y), x.min(y))
    }
}

/// How a piece moves. Two spellings of the same moves are equal.
#[derive(Clone, Debug)]
pub struct Betza {
    pub text: String,
    /// Sorted, without repeats.
    pub steps: Vec<Step>,
}

impl Betza {
    /// Returns whether `text` spells these moves.
    pub fn is(&self, text: &str) -> bool {
        text.parse::<Betza>().is_ok_and(|other| other == *self)
    }
}

impl PartialEq for Betza {
    fn eq(&self, other: &Betza) -> bool {
        self.steps == other.steps
    }
}

impl Eq for Betza {}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BetzaError {
    #[error("it is longer than {MAX_TEXT_BYTES} letters")]
    TooLong,
    #[error(
        "{0:?} is not known; the moves are W F D N A H C Z G K R B Q, and the modifiers are \
         f b l r v s h m c e n i p g"
    )]
    UnknownLetter(char),
    #[error("no move follows the modifiers `{0}`")]
    Unfinished(String),
    #[error("the directions in `{0}` leave no move")]
    NoDirection(String),
    #[error("`{0}` hops, so it needs a rider such as R, and only one of `n`, `p` and `g`")]
    BadHopper(String),
    #[error("`{0}` is an initial move, which cannot capture")]
    InitialCapture(String),
}

impl FromStr for Betza {
    type Err = BetzaError;

    fn from_str(text: &str) -> Result<Betza, BetzaError> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(BetzaError::TooLong);
        }
        let text = text.replace(char::is_whitespace, "");
        let (mut steps, mut rest) = (Vec::new(), text.as_str());
        while !rest.is_empty() {
            rest = read_move(rest, &mut steps)?;
        }
        steps.sort_unstable();
        steps.dedup();
        Ok(Betza { text, steps })
    }
}

/// Adds the steps of the first move of `text`: its modifiers, atom and range. Returns the rest.
fn read_move<'a>(text: &'a str, steps: &mut Vec<Step>) -> Result<&'a str, BetzaError> {
    let rest = text.trim_start_matches(|c| DIRECTIONS.contains(c) || "mcenipg".contains(c));
    let modifiers = &text[..text.len() - rest.len()];
    let letter = rest.chars().next().ok_or_else(|| BetzaError::Unfinished(text.into()))?;
    let atoms = match letter {
        'K' | 'Q' => vec![(1, 0), (1, 1)],
        'R' => vec![(1, 0)],
        'B' => vec![(1, 1)],
        _ => vec![
            ATOMS.iter().find(|atom| atom.0 == letter).ok_or(BetzaError::UnknownLetter(letter))?.1,
        ],
    };
    let after_digits = rest[1..].trim_start_matches(|c: char| c.is_ascii_digit());
    let (range, rest) = match &rest[1..rest.len() - after_digits.len()] {
        "" if after_digits.starts_with(letter) => (UNLIMITED, &after_digits[1..]),
        "" => (if "RBQ".contains(letter) { UNLIMITED } else { 1 }, after_digits),
        // XBoard writes a rider as `N0`.
        digits => match digits.parse() {
            Ok(range @ 1..UNLIMITED) => (range, after_digits),
            _ => (UNLIMITED, after_digits),
        },
    };
    let written = || text[..text.len() - rest.len()].to_owned();

    let has = |modifier| modifiers.contains(modifier);
    let blocking = match (has('n'), has('p'), has('g')) {
        (false, false, false) => Blocking::Plain,
        (true, false, false) => Blocking::Lame,
        (false, true, false) if range > 1 => Blocking::Hop,
        (false, false, true) if range > 1 => Blocking::Grasshop,
        _ => return Err(BetzaError::BadHopper(written())),
    };
    let modes: &[bool] = match (has('m'), has('c'), has('i')) {
        (_, true, true) => return Err(BetzaError::InitialCapture(written())),
        (true, false, _) | (_, _, true) => &[false],
        (false, true, _) => &[true],
        _ => &[false, true],
    };
    let directions = directions(modifiers, atoms.len() == 1 && atoms[0].1 == 0);
    let known = steps.len();
    for (long, short) in atoms {
        // A step to a neighbour passes no square.
        let blocking =
            if blocking == Blocking::Lame && long == 1 { Blocking::Plain } else { blocking };
        let signs = [(1, 1), (1, -1), (-1, 1), (-1, -1)].into_iter();
        let offsets = signs.flat_map(|(a, b)| [(a * long, b * short), (a * short, b * long)]);
        let is_meant = |&offset: &_| {
            directions.is_empty() || directions.iter().any(|&pair| includes(pair, offset))
        };
        for offset in offsets.filter(is_meant) {
            let step = |&captures| Step { offset, range, captures, blocking, is_initial: has('i') };
            steps.extend(modes.iter().map(step));
        }
    }
    if steps.len() == known { Err(BetzaError::NoDirection(written())) } else { Ok(rest) }
}

/// Groups the direction modifiers in pairs, as XBoard does. A single one is doubled. Orthogonal
/// moves have no pairs: `fsW` is `fW` and `sW`.
fn directions(modifiers: &str, is_orthogonal: bool) -> Vec<(char, char)> {
    let is_vertical = |c| "fbvh".contains(c);
    let is_horizontal = |c| "lrsh".contains(c);
    let (mut letters, mut pairs) = (modifiers.chars().peekable(), Vec::new());
    while let Some(first) = letters.find(|&c| DIRECTIONS.contains(c)) {
        let combines = |&second: &char| {
            second == first
                || is_vertical(first) && is_horizontal(second)
                || is_horizontal(first) && is_vertical(second)
        };
        match letters.next_if(combines) {
            Some(second) if is_orthogonal => pairs.extend([(first, first), (second, second)]),
            second => pairs.push((first, second.unwrap_or(first))),
        }
    }
    pairs
}

/// Returns whether a pair of direction modifiers includes a leap. The second letter names the axis
/// of the longer leg: `rf` is a knight's narrow leap forward and right, and `fr` its wide one.
fn includes((first, second): (char, char), (x, y): (i8, i8)) -> bool {
    let points = |letter| match letter {
        'f' => y >= 0,
        'b' => y <= 0,
        'r' => x >= 0,
        'l' => x <= 0,
        _ => true,
    };
    let (is_narrow, is_wide) = (y.abs() >= x.abs(), x.abs() >= y.abs());
    match (first, second) {
        ('h', 'r') => is_narrow && x * y >= 0 || is_wide && x * y <= 0,
        ('h', 'l') => is_narrow && x * y <= 0 || is_wide && x * y >= 0,
        ('h', _) => false,
        (_, 'h') => points(first),
        (_, 'f' | 'b' | 'v') => points(first) && points(second) && is_narrow,
        _ => points(first) && points(second) && is_wide,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quiet_leaps(text: &str) -> Vec<(i8, i8)> {
        let steps = text.parse::<Betza>().unwrap().steps;
        steps.iter().filter(|step| !step.captures).map(|step| step.offset).collect()
    }

    #[test]
    fn directions_pick_the_leaps_that_xboard_documents() {
        assert_eq!(quiet_leaps("fN"), [(-1, 2), (1, 2)]);
        assert_eq!(quiet_leaps("fsN"), [(-2, 1), (2, 1)]);
        assert_eq!(quiet_leaps("fhN"), [(-2, 1), (-1, 2), (1, 2), (2, 1)]);
        assert_eq!(quiet_leaps("rfNbrN"), [(1, 2), (2, -1)]);
        assert_eq!(quiet_leaps("hrN"), [(-2, 1), (-1, -2), (1, 2), (2, -1)]);
        assert_eq!(quiet_leaps("fsW"), [(-1, 0), (0, 1), (1, 0)]);
        assert_eq!(quiet_leaps("mflFcflW"), [(-1, 1)]);
    }

    #[test]
    fn spellings_of_the_same_moves_are_equal() {
        for (a, b) in
            [("Q", "RB"), ("K", "FW"), ("R", "WW"), ("NN", "N0"), ("BN", "N B"), ("mcN", "N")]
        {
            assert!(a.parse::<Betza>().unwrap().is(b), "{a} {b}");
        }
        assert!(!"R3".parse::<Betza>().unwrap().is("R"));
    }

    #[test]
    fn what_is_not_understood_is_refused() {
        let error = |text: &str| text.parse::<Betza>().unwrap_err();
        assert_eq!(error("mafsW"), BetzaError::UnknownLetter('a'));
        assert_eq!(error("Né"), BetzaError::UnknownLetter('é'));
        assert_eq!(error("Nfm"), BetzaError::Unfinished("fm".into()));
        assert_eq!(error("RpN"), BetzaError::BadHopper("pN".into()));
        assert_eq!(error("hW"), BetzaError::NoDirection("hW".into()));
        assert_eq!(error("icD"), BetzaError::InitialCapture("icD".into()));
    }
}
