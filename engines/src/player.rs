//! A bot, with the state that it keeps between moves.

use std::sync::atomic::AtomicBool;

use rookery_rules::Configuration;

use crate::alphabeta::{self, SearchTables, Settings, Technique};
use crate::eval::Evaluator;
use crate::eval::geometry::Geometry;
use crate::history::History;
use crate::task::{SearchResult, SearchTask};
use crate::values::Source;
use crate::{Bot, Values, ValuesError, mcts, simple};

pub struct Player {
    bot: Bot,
    pub settings: Settings,
    pub values: Source,
    megabytes: usize,
    /// The search tables, which only `alphabeta` has.
    tables: Option<SearchTables>,
    /// The evaluator for the current board. [`Self::prepare`] rebuilds it if it is `None`.
    pub evaluator: Option<Evaluator>,
}

/// Why a bot plays without the values that it was given.
#[derive(Debug, thiserror::Error)]
pub enum ValuesWarning {
    #[error("Values: {0}")]
    Unreadable(#[from] ValuesError),
    #[error("Values: none are for {0:?}, so that board is played as if the option were not set")]
    OtherBoard(String),
}

impl Player {
    pub fn new(bot: Bot) -> Self {
        let settings =
            Settings { threads: 1, skill: alphabeta::FULL_SKILL, without: Default::default() };
        let (values, megabytes) = (Source::default(), Self::default_megabytes(bot));
        let tables = (bot == Bot::AlphaBeta).then(|| SearchTables::new(megabytes)).flatten();
        Self { bot, settings, values, megabytes, tables, evaluator: None }
    }

    /// Returns the default `Hash`. It is small, since a tournament may run dozens of bots at once.
    pub fn default_megabytes(bot: Bot) -> usize {
        if bot == Bot::Mcts { 64 } else { 4 }
    }

    /// Sets `Hash`. Returns `None`, and changes nothing, if the memory cannot be allocated.
    pub fn resize(&mut self, megabytes: usize) -> Option<()> {
        if self.bot == Bot::AlphaBeta {
            self.tables = Some(SearchTables::new(megabytes)?);
        }
        self.megabytes = megabytes;
        Some(())
    }

    /// Clears the search tables, so that earlier searches cannot affect the next move.
    pub fn clear(&mut self) {
        self.tables.iter_mut().for_each(SearchTables::clear);
    }

    /// Builds the evaluator for `board`, if needed. The bot can play even after an error.
    pub fn prepare(&mut self, board: &Configuration) -> Result<(), ValuesWarning> {
        let is_ready =
            self.evaluator.as_ref().is_some_and(|ready| ready.geometry().board == *board);
        if is_ready || self.bot == Bot::Random {
            return Ok(());
        }
        self.clear();
        let geometry = Geometry::new(board);
        if self.bot == Bot::Greedy || !self.settings.without.allows(Technique::Evaluation) {
            self.evaluator = Some(Evaluator::material(geometry));
            return Ok(());
        }
        let (given, error) = match self.values.given(board) {
            Ok(None) if self.values.is_given() => {
                (None, Some(ValuesWarning::OtherBoard(board.name().to_owned())))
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
        error.map_or(Ok(()), Err)
    }

    /// Finds a move. [`Self::prepare`] must have been called for the position's board.
    pub fn think(
        &mut self,
        history: &mut History,
        task: &SearchTask,
        stop: &AtomicBool,
        progress: impl FnMut(&SearchResult),
    ) -> SearchResult {
        let Some(evaluator) = &self.evaluator else { return simple::random(history, task) };
        match &mut self.tables {
            _ if self.bot == Bot::Mcts => {
                mcts::think(history, task, evaluator, self.megabytes, stop, progress)
            }
            Some(tables) => {
                alphabeta::think(history, task, evaluator, self.settings, tables, stop, progress)
            }
            None => simple::greedy(history, task, evaluator),
        }
    }
}
