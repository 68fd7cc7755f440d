//! The keys that say who plays whom, and for how long.

use rookery_tournament::{Engine, Format, SequentialTest};
use toml::Spanned;

use super::Loader;
use crate::{
    LoadCause, LoadError,
    choices::{FORMATS, FormatName, MODELS},
    syntax,
};

const DEFAULT_ERROR_RATE: f64 = 0.05;
const DEFAULT_TIEBREAK_ROUNDS: u32 = 2;
const DEFAULT_LADDER_ERROR: f64 = 50.0;
const DEFAULT_LADDER_GAMES: u64 = 400;

/// A configuration's rounds, given those that the file sets for it.
pub(super) fn rounds(file: &syntax::TournamentFile, set: Option<u32>) -> u32 {
    let Some(sprt) = &file.sprt else { return set.unwrap_or(1) };
    let within = |games| SequentialTest::rounds_within(games, file.configurations.len());
    let most = sprt.get_ref().max_games.map(|games| within(games.get()));
    set.into_iter().chain(most).min().unwrap_or(within(SequentialTest::DEFAULT_MAX_GAMES))
}

impl Loader<'_> {
    pub(super) fn format(&self, file: &syntax::TournamentFile) -> Result<FormatName, LoadError> {
        Ok(self.toml.choose("format", &file.format, &FORMATS)?.unwrap_or(FormatName::RoundRobin))
    }

    pub(super) fn planning(
        &self,
        file: &syntax::TournamentFile,
        format: FormatName,
    ) -> Result<Format, LoadError> {
        let knockout =
            self.table("knockout", file.knockout.as_ref(), format == FormatName::Knockout)?;
        let adaptive =
            self.table("adaptive", file.adaptive.as_ref(), format == FormatName::Adaptive)?;
        let ladder = self.table("ladder", file.ladder.as_ref(), format == FormatName::Ladder)?;
        Ok(match format {
            FormatName::RoundRobin | FormatName::Gauntlet | FormatName::Sprt => Format::RoundRobin,
            FormatName::Swiss => Format::Swiss,
            FormatName::Ladder => Format::Ladder {
                target_error: ladder
                    .and_then(|own| own.target_error)
                    .unwrap_or(DEFAULT_LADDER_ERROR),
                max_games: ladder.and_then(|own| own.max_games).unwrap_or(DEFAULT_LADDER_GAMES),
                threads: ladder
                    .and_then(|own| own.threads)
                    .map_or(Format::ladder_threads(), u32::from),
                memory_mb: ladder
                    .and_then(|own| own.memory_mb)
                    .map_or(Format::ladder_memory_mb(), |size| size.get().into()),
            },
            FormatName::Knockout => Format::Knockout {
                tiebreak_rounds: knockout
                    .and_then(|own| own.tiebreak_rounds)
                    .unwrap_or(DEFAULT_TIEBREAK_ROUNDS),
            },
            FormatName::Adaptive => Format::Adaptive {
                target_error: adaptive.and_then(|own| own.target_error),
                max_games: adaptive.and_then(|own| own.max_games),
            },
        })
    }

    /// A format's own table, which is refused under any other format.
    fn table<'t, T>(
        &self,
        name: &'static str,
        table: Option<&'t Spanned<T>>,
        is_chosen: bool,
    ) -> Result<Option<&'t T>, LoadError> {
        match table {
            Some(table) if !is_chosen => {
                Err(self.toml.error(table, LoadCause::TableOfOtherFormat(name)))
            }
            _ => Ok(table.map(Spanned::get_ref)),
        }
    }

    pub(super) fn sprt(
        &self,
        file: &syntax::TournamentFile,
        format: FormatName,
    ) -> Result<Option<SequentialTest>, LoadError> {
        let own = match (
            self.table("sprt", file.sprt.as_ref(), format == FormatName::Sprt)?,
            &file.format,
        ) {
            (Some(own), _) => own,
            (None, Some(key)) if format == FormatName::Sprt => {
                return Err(self.toml.error(key, LoadCause::NoSprtTable));
            }
            (None, _) => return Ok(None),
        };
        Ok(Some(SequentialTest {
            elo0: own.elo0,
            elo1: own.elo1,
            alpha: own.alpha.unwrap_or(DEFAULT_ERROR_RATE),
            beta: own.beta.unwrap_or(DEFAULT_ERROR_RATE),
            model: self.toml.choose("model", &own.model, &MODELS)?.unwrap_or_default(),
            by_games: false,
        }))
    }

    /// Puts a gauntlet's challengers first, and counts them.
    pub(super) fn challengers<T>(
        &self,
        file: &syntax::TournamentFile,
        format: FormatName,
        engines: &mut [(Engine, T)],
    ) -> Result<Option<usize>, LoadError> {
        let Some(table) = &file.gauntlet else {
            return Ok((format == FormatName::Gauntlet).then_some(1));
        };
        self.table("gauntlet", Some(table), format == FormatName::Gauntlet)?;
        let names = match &table.get_ref().challengers {
            syntax::Challengers::First(count) => return Ok(Some(*count)),
            syntax::Challengers::Named(names) => names,
        };
        let known: Vec<_> = engines.iter().map(|(engine, _)| engine.name.clone()).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(name)).cloned() {
            return Err(self.toml.error(table, LoadCause::UnknownChallenger { name, known }));
        }
        engines.sort_by_key(|(engine, _)| !names.contains(&engine.name));
        Ok(Some(engines.partition_point(|(engine, _)| names.contains(&engine.name))))
    }
}
