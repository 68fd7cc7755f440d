//! The keys that say who plays whom, and for how long.

use rookery_tournament::{Engine, Format, SequentialTest};
use toml::Spanned;

use super::Loader;
use crate::choices::{FORMATS, FormatName, MODELS};
use crate::syntax::{Challengers, LadderTable, SprtTable, TournamentFile};
use crate::{LoadCause, error::Result};

pub(super) const DEFAULT_ERROR_RATE: f64 = 0.05;
const DEFAULT_LADDER_ERROR: f64 = 50.0;
const DEFAULT_LADDER_GAMES: u64 = 400;

/// Returns a board's rounds: the number that the file has `set`, limited by an SPRT's `max_games`.
pub(super) fn rounds(file: &TournamentFile, set: Option<u32>) -> u32 {
    let Some(sprt) = &file.sprt else { return set.unwrap_or(1) };
    let within = |games| SequentialTest::rounds_within(games, file.configurations.len());
    let most = sprt.get_ref().max_games.map(|games| within(games.get()));
    set.into_iter().chain(most).min().unwrap_or(within(SequentialTest::DEFAULT_MAX_GAMES))
}

impl Loader<'_> {
    pub(super) fn format(&self, file: &TournamentFile) -> Result<FormatName> {
        Ok(self.toml.choose("format", &file.format, &FORMATS)?.unwrap_or(FormatName::RoundRobin))
    }

    pub(super) fn settings_of(&self, file: &TournamentFile, format: FormatName) -> Result<Format> {
        let knockout = self.table(&file.knockout, "knockout", format)?;
        let adaptive = self.table(&file.adaptive, "adaptive", format)?;
        let ladder = self.table(&file.ladder, "ladder", format)?;
        self.table(&file.tune, "tune", format)?;
        self.table(&file.datagen, "datagen", format)?;
        Ok(match format {
            FormatName::Tune => self.tune_of(file)?,
            FormatName::Datagen => self.datagen_of(file)?,
            FormatName::RoundRobin | FormatName::Gauntlet | FormatName::Sprt => Format::RoundRobin,
            FormatName::Swiss => Format::Swiss,
            FormatName::Ladder => {
                let LadderTable { target_error, max_games, threads, memory_mb } =
                    ladder.copied().unwrap_or_default();
                Format::Ladder {
                    target_error: target_error.unwrap_or(DEFAULT_LADDER_ERROR),
                    max_games: max_games.unwrap_or(DEFAULT_LADDER_GAMES),
                    threads: threads.map_or(Format::ladder_threads(), u32::from),
                    memory_mb: memory_mb.map_or(Format::ladder_memory_mb(), |it| it.get().into()),
                }
            }
            FormatName::Knockout => {
                let rounds = knockout.and_then(|table| table.tiebreak_rounds);
                Format::Knockout {
                    tiebreak_rounds: rounds.unwrap_or(Format::DEFAULT_TIEBREAK_ROUNDS),
                }
            }
            FormatName::Adaptive => Format::Adaptive {
                target_error: adaptive.and_then(|own| own.target_error),
                max_games: adaptive.and_then(|own| own.max_games),
            },
        })
    }

    /// Returns a format's own table, which is refused under any other format.
    fn table<'t, T>(
        &self,
        table: &'t Option<Spanned<T>>,
        name: &'static str,
        chosen: FormatName,
    ) -> Result<Option<&'t T>> {
        match table {
            Some(table) if !FORMATS.contains(&(name, chosen)) => {
                Err(self.toml.error(table, LoadCause::TableOfOtherFormat(name)))
            }
            _ => Ok(table.as_ref().map(Spanned::get_ref)),
        }
    }

    pub(super) fn sprt(
        &self,
        file: &TournamentFile,
        format: FormatName,
    ) -> Result<Option<SequentialTest>> {
        // A tune's [sprt] table is for its closing check.
        if format == FormatName::Tune {
            return Ok(None);
        }
        let own = match (self.table(&file.sprt, "sprt", format)?, &file.format) {
            (Some(own), _) => own,
            (None, Some(key)) if format == FormatName::Sprt => {
                return Err(self.toml.error(key, LoadCause::NoSprtTable));
            }
            (None, _) => return Ok(None),
        };
        self.sprt_in(own).map(Some)
    }

    pub(super) fn sprt_in(&self, own: &SprtTable) -> Result<SequentialTest> {
        Ok(SequentialTest {
            elo0: own.elo0,
            elo1: own.elo1,
            alpha: own.alpha.unwrap_or(DEFAULT_ERROR_RATE),
            beta: own.beta.unwrap_or(DEFAULT_ERROR_RATE),
            model: self.toml.choose("model", &own.model, &MODELS)?.unwrap_or_default(),
            by_games: false,
            allows_for_overshoot: true,
        })
    }

    /// Puts a gauntlet's challengers first, and counts them.
    pub(super) fn challengers<T>(
        &self,
        file: &TournamentFile,
        format: FormatName,
        engines: &mut [(Engine, T)],
    ) -> Result<Option<usize>> {
        let Some(table) = &file.gauntlet else {
            return Ok((format == FormatName::Gauntlet).then_some(1));
        };
        self.table(&file.gauntlet, "gauntlet", format)?;
        let names = match &table.get_ref().challengers {
            Challengers::First(count) => return Ok(Some(*count)),
            Challengers::Named(names) => names,
        };
        let known: Vec<_> = engines.iter().map(|(engine, _)| engine.name.clone()).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(name)).cloned() {
            return Err(self.toml.error(table, LoadCause::UnknownChallenger { name, known }));
        }
        engines.sort_by_key(|(engine, _)| !names.contains(&engine.name));
        Ok(Some(engines.partition_point(|(engine, _)| names.contains(&engine.name))))
    }
}
