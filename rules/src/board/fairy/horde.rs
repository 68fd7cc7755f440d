//! Insufficient material for a side without a king, as Lichess rules it in Horde.

use super::FairyBoard;
use crate::ruleset::{Captured, Consequence, setting::Kinds};
use crate::{Kind, Seat};

/// The armies that cannot always mate, each with the sets of enemy pieces that
/// can shut the king in for it. `B` and `b` are bishops of the two colours, and `?` is any piece.
const NEEDED_HELP: [(&str, &[&str]); 10] = [
    ("Q", &["P", "R", "BB", "bb"]),
    ("R", &["PP", "RP", "RN", "PN"]),
    ("B", &["bb", "bP", "PP"]),
    ("N", &["NN?", "PP?", "RN?", "RB?", "Rb?", "NB?", "Nb?", "RP?", "NP?", "BP?", "bP?"]),
    ("NN", &["P", "B", "b", "N"]),
    ("Bb", &["P", "B", "b", "NR", "NQ"]),
    ("BB", &["Pb", "PN", "bN", "bb", "NN", "PP"]),
    ("BN", &["P", "b", "NN", "NR", "NQ", "RR", "RQ", "QQ"]),
    ("BR", &["P", "N", "b", "R", "Q"]),
    ("BBN", &["?"]),
];

impl<const N: usize> FairyBoard<N> {
    pub(super) fn is_horde(&self) -> bool {
        let rules = self.rules();
        (rules.extinction, rules.extinction_count, rules.extinction_result)
            == (Kinds::All, 0, Consequence::Loss)
            && rules.checks == 0
            && rules.captured == Captured::Removed
            && !rules.explosions
            && self.is_like_chess()
    }

    pub(super) fn horde_cannot_mate(&self, seat: Seat) -> bool {
        let bishops = self.seat(seat) & self.kind(Kind::Bishop);
        let light = bishops.into_iter().filter(|&at| self.is_light(at)).count();
        let main_colour = 2 * light > bishops.len() as usize;
        let letters = |seat| {
            let letter = |at| match self.at(at)?.kind {
                Kind::King => None,
                Kind::Bishop if self.is_light(at) != main_colour => Some('b'),
                kind => Some(kind.letter()),
            };
            let mut letters = Vec::from_iter(self.seat(seat).into_iter().filter_map(letter));
            letters.sort_unstable();
            String::from_iter(letters)
        };
        let mut army = letters(seat);
        // A third bishop of one colour adds nothing.
        while army.contains("BBB") {
            army.remove(0);
        }
        !can_mate(&army, &letters(self.opponent(seat)))
    }
}

fn can_mate(army: &str, helpers: &str) -> bool {
    if army == "P" {
        return can_mate("Q", helpers) || can_mate("N", helpers);
    }
    let count = |text: &str, letter| text.matches(letter).count();
    let has = |needed: &&str| {
        needed.len() <= helpers.len()
            && needed.chars().all(|it| it == '?' || count(needed, it) <= count(helpers, it))
    };
    // Against a knight, only one bishop of each colour can help.
    let is_too_alike = |bishop| {
        army == "N" && count(helpers, bishop) > 1 && helpers.len() < count(helpers, bishop) + 2
    };
    let help = NEEDED_HELP.iter().find(|(known, _)| *known == army);
    help.is_none_or(|(_, sets)| sets.iter().any(has) && !is_too_alike('B') && !is_too_alike('b'))
}
