//! The settings of a tune or a datagen, from a tournament file or from an engine's `rookery.toml`.

use std::path::PathBuf;

use rookery_tournament::{
    Book, Datagen, Engine, Format, Openings, SequentialTest, SprtModel, Tune,
};
use toml::Spanned;

use super::format::DEFAULT_ERROR_RATE;
use super::presets::{BOUNDS, OPENINGS};
use super::{Loader, StageRequest};
use crate::choices::{DATA_FORMATS, FormatName};
use crate::syntax::{OpeningsTable, ProjectFile, TournamentFile, TuneTable};
use crate::{LoadCause, LoadError, LoadedTournament, ParameterRequest, error::Result};

pub(super) const DATAGEN_OPENINGS: Openings = Openings::Random { plies: 8 };
/// A check may take as many games as its tune did, and at least this many.
const MIN_CHECK_GAMES: u64 = 2_000;

/// A tune or a datagen, as the command line asks for it. What is set here wins over the preset.
pub struct SelfPlayRequest {
    pub kind: SelfPlay,
    pub name: String,
    pub stage: StageRequest,
    pub seed: Option<u64>,
    pub openings: Option<Openings>,
    /// A book, in place of `openings`.
    pub book: Option<PathBuf>,
}

pub enum SelfPlay {
    Tune { parameters: ParameterRequest, games: u64 },
    Datagen { settings: Datagen, max_score: Option<u32> },
}

fn tune(
    request: &ParameterRequest,
    games: u64,
    check: SequentialTest,
    check_games: Option<u32>,
) -> Format {
    let check_games = check_games.map_or(games.max(MIN_CHECK_GAMES), u64::from);
    Format::Tune(Box::new(Tune {
        parameters: Vec::new(),
        method: request.method(),
        games,
        check,
        check_games,
    }))
}

/// Returns a format's openings where the user names none.
pub(super) fn default_openings(format: FormatName) -> Openings {
    match format {
        FormatName::Tune => OPENINGS,
        FormatName::Datagen => DATAGEN_OPENINGS,
        _ => Openings::Start,
    }
}

/// Returns the tables of openings that apply to the file's boards.
fn openings_tables(file: &TournamentFile) -> impl Iterator<Item = Option<&Spanned<OpeningsTable>>> {
    file.configurations
        .iter()
        .map(|entry| entry.get_ref().0.openings.as_ref().or(file.openings.as_ref()))
}

/// Returns the books that the engine's `genfens` reads, as options, so that they are found and sent as its files.
pub(super) fn genfens_books(file: &TournamentFile) -> Vec<(String, String)> {
    let tables = openings_tables(file)
        .flatten()
        .map(Spanned::get_ref)
        .filter(|table| table.genfens_arguments().is_some());
    tables
        .filter_map(|table| Some(("book".to_owned(), table.file.as_ref()?.get_ref().clone())))
        .collect()
}

impl OpeningsTable {
    pub(super) fn genfens_arguments(&self) -> Option<&str> {
        match self.genfens.as_ref()?.0.as_str() {
            "false" => None,
            "true" => Some(""),
            words => Some(words),
        }
    }
}

impl Loader<'_> {
    pub(super) fn parameter_request(&self, table: &Spanned<TuneTable>) -> Result<ParameterRequest> {
        match table.get_ref() {
            TuneTable { parameters, file: None, .. } if !parameters.is_empty() => {
                Ok(ParameterRequest::Patterns(parameters.clone()))
            }
            TuneTable { parameters, file: Some(file), .. } if parameters.is_empty() => {
                self.check_path(file, table)?;
                ParameterRequest::read(&self.base.join(file))
            }
            _ => Err(self.toml.error(table, LoadCause::ParametersOrFile)),
        }
    }

    pub(super) fn tune_of(&self, file: &TournamentFile) -> Result<Format> {
        let table = file
            .tune
            .as_ref()
            .ok_or_else(|| self.whole(LoadCause::NoTable("tune", "`parameters` and `games`")))?;
        let ([elo0, elo1], rate, model) = (BOUNDS, DEFAULT_ERROR_RATE, SprtModel::default());
        let usual = SequentialTest {
            elo0,
            elo1,
            alpha: rate,
            beta: rate,
            model,
            by_games: false,
            allows_for_overshoot: true,
        };
        let sprt = file.sprt.as_ref().map(Spanned::get_ref);
        let check = sprt.map_or(Ok(usual), |table| self.sprt_in(table))?;
        Ok(tune(
            &self.parameter_request(table)?,
            table.get_ref().games,
            check,
            sprt.and_then(|it| it.max_games).map(u32::from),
        ))
    }

    pub(super) fn datagen_of(&self, file: &TournamentFile) -> Result<Format> {
        let table = file
            .datagen
            .as_ref()
            .ok_or_else(|| self.whole(LoadCause::NoTable("datagen", "`positions`")))?
            .get_ref();
        let format = self.toml.choose("format", &table.format, &DATA_FORMATS)?.unwrap_or_default();
        Ok(Format::Datagen(Box::new(Datagen {
            positions: table.positions,
            format,
            commit: self.commit.clone(),
        })))
    }

    /// Returns a datagen's limit on the first score of a game.
    pub(super) fn max_first_score(&self, file: &TournamentFile) -> Result<u32> {
        let mut limits = Vec::from_iter(
            openings_tables(file).map(|table| table.and_then(|it| it.get_ref().max_score)),
        );
        limits.dedup();
        match limits[..] {
            [_, _, ..] => Err(self.whole(LoadCause::SeveralMaxScores)),
            _ => Ok(limits.pop().flatten().unwrap_or(Datagen::DEFAULT_MAX_SCORE)),
        }
    }

    fn whole(&self, cause: LoadCause) -> LoadError {
        LoadError::whole(&self.toml.path, cause)
    }

    /// Returns a tune or a datagen with the settings of a preset.
    pub(super) fn self_play(
        mut self,
        file: &ProjectFile,
        request: SelfPlayRequest,
        engine: Engine,
    ) -> Result<LoadedTournament> {
        let SelfPlayRequest { kind, name, stage, seed, mut openings, book } = request;
        self.format =
            if let SelfPlay::Tune { .. } = kind { FormatName::Tune } else { FormatName::Datagen };
        let (mut tournament, syzygy) = self.stage_tournament(file, &stage, name, vec![engine])?;
        let layers = self.layers(file, &stage.preset)?;
        let book_name =
            book.as_ref().and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
        if let Some(path) = book {
            let book = self.builder.books().add(&path, None).map_err(LoadCause::from)?;
            openings =
                Some(Openings::Book(Book { order: rookery_tournament::BookOrder::Random, ..book }));
        }
        for board in &mut tournament.boards {
            board.rounds = 1;
            if let Some(openings) = &openings {
                (board.openings, board.book_name) = (openings.clone(), book_name.clone());
            }
        }
        tournament.sprt = None;
        let parameter_request = match kind {
            SelfPlay::Tune { parameters, games } => {
                let check = self.sprt_of(&layers, &stage)?;
                tournament.format = tune(&parameters, games, check, layers.max_games(&stage));
                Some(parameters)
            }
            SelfPlay::Datagen { settings, max_score } => {
                let of_preset =
                    self.openings_of(&layers).and_then(|table| table.get_ref().max_score);
                tournament.conditions.adjudication.max_first_score =
                    max_score.or(of_preset).or(Some(Datagen::DEFAULT_MAX_SCORE));
                tournament.format = Format::Datagen(Box::new(settings));
                None
            }
        };
        tournament.seed = seed.unwrap_or(tournament.seed);
        let loaded = self.builder.finish_with(tournament, |_, cause| cause.into())?;
        Ok(LoadedTournament { syzygy, seed_is_drawn: seed.is_none(), parameter_request, ..loaded })
    }
}
