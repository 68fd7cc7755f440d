//! A bot, with what it keeps from move to move.

use std::sync::atomic::AtomicBool;

use rookery_rules::Configuration;

use crate::alphabeta::{self, Memory, Settings, Technique};
use crate::eval::Evaluator;
use crate::eval::geometry::Geometry;
use crate::history::History;
use crate::task::{Finding, Task};
use crate::values::Source;
use crate::{Bot, Values, ValuesError, mcts, simple};

pub struct Player {
    bot: Bot,
    pub settings: Settings,
    pub values: Source,
    megabytes: usize,
    /// Only `alphabeta` has one.
    memory: Option<Memory>,
    /// For the last board, unless an option has changed since.
    evaluator: Option<Evaluator>,
}

/// Why a bot plays without the values that it was given.
#[derive(Debug, thiserror::Error)]
pub enum Unvalued {
    #[error("Values: {0}")]
    Unreadable(#[from] ValuesError),
    #[error("Values: none are for {0:?}, so it is played as if they were not set")]
    OtherBoard(String),
}

impl Player {
    pub fn new(bot: Bot) -> Self {
        let settings =
            Settings { threads: 1, skill: alphabeta::FULL_SKILL, without: Default::default() };
        let (values, megabytes) = (Source::default(), Self::default_megabytes(bot));
        let memory = (bot == Bot::AlphaBeta).then(|| Memory::new(megabytes)).flatten();
        Self { bot, settings, values, megabytes, memory, evaluator: None }
    }

    /// Small, because a tournament may run dozens of bots at once. A tree takes only what it uses.
    pub fn default_megabytes(bot: Bot) -> usize {
        if bot == Bot::Mcts { 64 } else { 4 }
    }

    /// `None`, and no change, if there is not that much memory.
    pub fn resize(&mut self, megabytes: usize) -> Option<()> {
        if self.bot == Bot::AlphaBeta {
            self.memory = Some(Memory::new(megabytes)?);
        }
        self.megabytes = megabytes;
        Some(())
    }

    /// Makes its next move depend on no earlier search.
    pub fn forget(&mut self) {
        self.memory.iter_mut().for_each(Memory::forget);
    }

    /// Has it work out its evaluation afresh.
    pub fn reconsider(&mut self) {
        self.evaluator = None;
    }

    /// Gets ready for a board, which takes milliseconds for a new one. It is ready even on `Err`.
    pub fn prepare(&mut self, board: &Configuration) -> Result<(), Unvalued> {
        let is_ready =
            self.evaluator.as_ref().is_some_and(|ready| ready.geometry().board == *board);
        if is_ready || self.bot == Bot::Random {
            return Ok(());
        }
        self.forget();
        let geometry = Geometry::new(board);
        if self.bot == Bot::Greedy || !self.settings.without.spares(Technique::Evaluation) {
            self.evaluator = Some(Evaluator::material(geometry));
            return Ok(());
        }
        let (given, fault) = match self.values.given(board) {
            Ok(None) if self.values.is_given() => {
                (None, Some(Unvalued::OtherBoard(board.name().to_owned())))
            }
            Ok(given) => (given, None),
            Err(cause) => (None, Some(cause.into())),
        };
        let values = match self.values {
            Source::None => None,
            _ => given.or_else(|| Values::builtin(board)),
        };
        self.evaluator = Some(match values {
            Some(values) => values.evaluator(geometry),
            None => Evaluator::untrained(geometry),
        });
        fault.map_or(Ok(()), Err)
    }

    /// Finds a move on the board that it was last prepared for.
    pub fn think(
        &mut self,
        (history, task): (&mut History, &Task),
        stop: &AtomicBool,
        progress: impl FnMut(&Finding),
    ) -> Finding {
        match (self.bot, &self.evaluator, &mut self.memory) {
            (_, None, _) => simple::random(history, task),
            (Bot::Mcts, Some(evaluator), _) => {
                mcts::think((history, task), (evaluator, self.megabytes), stop, progress)
            }
            (_, Some(evaluator), Some(memory)) => alphabeta::think(
                (history, task),
                (evaluator, self.settings, memory),
                stop,
                progress,
            ),
            (_, Some(evaluator), None) => simple::greedy(history, task, evaluator),
        }
    }
}
