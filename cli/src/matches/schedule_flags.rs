//! The flags that say who plays whom, and how often.

use rookery_tournament::SequentialTest;

use super::syntax::Flag;
use crate::{Result, bad_input};

/// The rounds for `-sprt` without `-rounds`: in practice, no limit.
const SPRT_ROUNDS: u32 = SequentialTest::DEFAULT_MAX_GAMES / 2;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ScheduleKind {
    #[default]
    RoundRobin,
    Gauntlet,
    Knockout,
    Pyramid,
}

#[derive(Default)]
pub struct ScheduleFlags {
    pub kind: ScheduleKind,
    /// How many engines are a gauntlet's challengers, or are seeded in a knockout.
    pub seeds: usize,
    pub rounds: Option<u32>,
    pub games: Option<u32>,
    /// Whether `-repeat` has asked for each opening to be played more than once.
    repeats: Option<bool>,
}

impl ScheduleFlags {
    pub fn set(&mut self, flag: Flag) -> Result<()> {
        match flag.name() {
            "rounds" => self.rounds = Some(flag.value()?.count()?),
            "games" => self.games = Some(flag.value()?.count()?),
            "repeat" => {
                let times = if flag.words.is_empty() { 2 } else { flag.value()?.count()? };
                (self.games, self.repeats) = (self.games.max(Some(times)), Some(times > 1));
            }
            "seeds" => self.seeds = flag.value()?.number()?,
            _ => {
                self.kind = flag.value()?.one_of(&[
                    ("roundrobin", ScheduleKind::RoundRobin),
                    ("round-robin", ScheduleKind::RoundRobin),
                    ("gauntlet", ScheduleKind::Gauntlet),
                    ("knockout", ScheduleKind::Knockout),
                    ("pyramid", ScheduleKind::Pyramid),
                ])?;
            }
        }
        Ok(())
    }

    /// Returns how many openings two engines play, and how many games on each: 1 or 2.
    pub fn rounds_and_games(&self, has_sprt: bool) -> Result<(u32, u32)> {
        let games = self.games.unwrap_or(2);
        let rounds = self.rounds.unwrap_or(match self.kind {
            ScheduleKind::Knockout => 1,
            _ if has_sprt && games <= 2 => SPRT_ROUNDS,
            _ => 2,
        });
        let total = games.checked_mul(rounds);
        let total =
            || total.ok_or_else(|| bad_input("-games times -rounds is too many games; lower one"));
        let plays_pairs = match self.repeats {
            _ if self.kind == ScheduleKind::Knockout => true,
            _ if games <= 2 => return Ok((rounds, games)),
            Some(repeats) => repeats,
            // fastchess swaps a `-games` above 2 with `-rounds`.
            None => rounds == 2,
        };
        Ok(if plays_pairs { (total()?.div_ceil(2), 2) } else { (total()?, 1) })
    }
}

#[cfg(test)]
mod tests {
    use super::{super::syntax, *};

    #[test]
    fn repeat_pairs_the_games_and_never_lowers_their_number() {
        for (line, expected) in [
            ("-rounds 5", (5, 2)),
            ("-games 12", (12, 2)),
            ("-games 12 -repeat", (12, 2)),
            ("-games 12 -repeat 1", (24, 1)),
            ("-games 12 -rounds 1", (12, 1)),
            ("-games 12 -repeat -rounds 1", (6, 2)),
            ("-repeat -games 4 -rounds 5", (10, 2)),
            ("-games 4 -rounds 5", (20, 1)),
            ("-games 1 -repeat -rounds 5", (5, 2)),
            ("-games 2 -repeat 1 -rounds 5", (5, 2)),
            ("-tournament knockout -games 3", (2, 2)),
        ] {
            let (words, mut flags) =
                (Vec::from_iter(line.split(' ').map(String::from)), ScheduleFlags::default());
            assert!(
                syntax::flags(&words)
                    .is_ok_and(|all| all.into_iter().all(|flag| flags.set(flag).is_ok()))
            );
            assert_eq!(flags.rounds_and_games(false).ok(), Some(expected), "{line}");
        }
    }
}
