//! Making a stage of a test from a preset.

use rookery_tournament::{
    Adjudication, BoardSettings, Conditions, Draw, Engine, Openings, Resign, SequentialTest,
    TimeControl, Tournament,
};
use std::time::Duration;
use toml::Spanned;

use super::{Loader, format::DEFAULT_ERROR_RATE, self_play::DATAGEN_OPENINGS};
use crate::choices::{FormatName, MODELS, POLICIES};
use crate::syntax::{OpeningsTable, PresetTable, ProjectFile};
use crate::{LoadCause, LoadError, LoadedTournament, error::Result, load_board};

const BUILT_IN: [BuiltInPreset; 6] = [
    BuiltInPreset { name: "stc", time_control: Some("8+0.08"), ..DEFAULT_PRESET },
    BuiltInPreset { name: "ltc", time_control: Some("40+0.4"), hash_mb: 64, ..DEFAULT_PRESET },
    BuiltInPreset {
        name: "smp",
        time_control: Some("5+0.05"),
        threads: Some(4),
        hash_mb: 64,
        ..DEFAULT_PRESET
    },
    BuiltInPreset { name: "regression", bounds: Some([-5.0, 0.0]), ..DEFAULT_PRESET },
    BuiltInPreset { name: "tune", ..DEFAULT_PRESET },
    BuiltInPreset { name: "datagen", ..DEFAULT_PRESET },
];
const DEFAULT_PRESET: BuiltInPreset =
    BuiltInPreset { name: "default", time_control: None, threads: None, bounds: None, hash_mb: 16 };
const TIME_CONTROL: &str = "8+0.08";
const DATAGEN_TIME_CONTROL: &str = "nodes=5000";
pub(super) const BOUNDS: [f64; 2] = [0.0, 5.0];
pub(super) const OPENINGS: Openings = Openings::Balanced { plies: 8, max_score: 150 };
const TIME_MARGIN: Duration = Duration::from_millis(250);

/// What is set here is the point of the preset, and so wins over the user's `default`. `hash_mb` does not.
struct BuiltInPreset {
    name: &'static str,
    time_control: Option<&'static str>,
    threads: Option<u32>,
    bounds: Option<[f64; 2]>,
    hash_mb: u32,
}

/// One stage, as the command line asks for it. What is set here wins over the preset.
#[derive(Clone, Debug, Default)]
pub struct StageRequest {
    pub preset: String,
    pub time_control: Option<TimeControl>,
    pub bounds: Option<[f64; 2]>,
    pub max_games: Option<u32>,
}

/// The sources of a stage's settings.
pub(super) struct Layers<'a> {
    own: Option<&'a PresetTable>,
    built_in: &'a BuiltInPreset,
    default: Option<&'a PresetTable>,
}

impl<'a> Layers<'a> {
    fn get<T>(&self, key: impl Fn(&'a PresetTable) -> Option<T>) -> Option<T> {
        self.get_with_built_in(None, key)
    }

    fn get_with_built_in<T>(
        &self,
        built_in: Option<T>,
        key: impl Fn(&'a PresetTable) -> Option<T>,
    ) -> Option<T> {
        self.own.and_then(&key).or(built_in).or_else(|| self.default.and_then(key))
    }

    pub(super) fn max_games(&self, request: &StageRequest) -> Option<u32> {
        request.max_games.or(self.get(|it| it.sprt.max_games).map(u32::from))
    }

    /// The options that some layer asks for, the weakest layer's first.
    fn options(&self) -> Vec<(String, String)> {
        let of = |preset: Option<&'a PresetTable>| {
            preset.into_iter().flat_map(|it| it.options.0.clone())
        };
        let threads = self.built_in.threads.map(|count| ("Threads".to_owned(), count.to_string()));
        of(self.default).chain(threads).chain(of(self.own)).collect()
    }
}

impl Loader<'_> {
    pub(super) fn stage(
        self,
        file: &ProjectFile,
        request: &StageRequest,
        name: String,
        engines: Vec<Engine>,
    ) -> Result<LoadedTournament> {
        let (tournament, syzygy) = self.stage_tournament(file, request, name, engines)?;
        let locate = |_, cause| {
            LoadError::from(LoadCause::Preset {
                name: request.preset.clone(),
                cause: Box::new(cause),
            })
        };
        Ok(LoadedTournament { syzygy, ..self.builder.finish_with(tournament, locate)? })
    }

    /// Also returns the folders of the Syzygy tables. The engines' own options win over the preset's.
    pub(super) fn stage_tournament(
        &self,
        file: &ProjectFile,
        request: &StageRequest,
        name: String,
        mut engines: Vec<Engine>,
    ) -> Result<(Tournament, Option<String>)> {
        let layers = self.layers(file, &request.preset)?;
        let optional_options = set_options(&layers, &mut engines);
        let (adjudication, syzygy) =
            match self.get_skipping_default_in_datagen(&layers, |it| it.adjudication.as_ref()) {
                Some(table) => self.adjudication(table),
                None if self.format == FormatName::Datagen => Default::default(),
                None => (usual_adjudication(), None),
            };
        let reference_nps = layers.get(|it| it.nps).map(u64::from);
        let tournament = Tournament {
            name,
            seed: self.draw_seed()?,
            priority: 0,
            boards: self.boards_of(&layers, request)?,
            engines,
            conditions: Conditions {
                time_margin: self
                    .seconds(layers.get(|it| it.time_margin.as_ref()))?
                    .or(Some(TIME_MARGIN)),
                adjudication,
                scale_time: reference_nps.is_some(),
                reference_nps,
                strict_options: true,
                optional_options,
                ..Conditions::default()
            },
            format: rookery_tournament::Format::RoundRobin,
            pairing: Default::default(),
            sprt: Some(self.sprt_of(&layers, request)?),
            max_faults: Tournament::DEFAULT_MAX_FAULTS,
            tolerance: Tournament::DEFAULT_TOLERANCE,
            contest: None,
            event: Default::default(),
        };
        Ok((tournament, syzygy))
    }

    /// Returns a key of the presets, except that a datagen does not take it from `default`, which is meant for tests.
    fn get_skipping_default_in_datagen<'a, T>(
        &self,
        layers: &Layers<'a>,
        key: impl Fn(&'a PresetTable) -> Option<T>,
    ) -> Option<T> {
        if self.format == FormatName::Datagen { layers.own.and_then(key) } else { layers.get(key) }
    }

    pub(super) fn openings_of<'a>(
        &self,
        layers: &Layers<'a>,
    ) -> Option<&'a Spanned<OpeningsTable>> {
        self.get_skipping_default_in_datagen(layers, |it| it.openings.as_ref())
    }

    pub(super) fn layers<'a>(&self, file: &'a ProjectFile, preset: &str) -> Result<Layers<'a>> {
        let (own, built_in) =
            (file.presets.get(preset), BUILT_IN.iter().find(|it| it.name == preset));
        if own.is_none() && built_in.is_none() && preset != DEFAULT_PRESET.name {
            let others =
                file.presets.keys().filter(|name| BUILT_IN.iter().all(|it| it.name != *name));
            let choices =
                BUILT_IN.iter().map(|it| it.name.to_owned()).chain(others.cloned()).collect();
            return Err(LoadCause::BadChoice {
                key: "--preset",
                typed: preset.to_owned(),
                choices,
            }
            .into());
        }
        Ok(Layers {
            own,
            built_in: built_in.unwrap_or(&DEFAULT_PRESET),
            default: file.presets.get(DEFAULT_PRESET.name),
        })
    }

    fn boards_of(&self, layers: &Layers, request: &StageRequest) -> Result<Vec<BoardSettings>> {
        let built_in =
            |text: &str| text.parse::<TimeControl>().map_err(|cause| LoadCause::from(cause).into());
        let is_datagen = self.format == FormatName::Datagen;
        let own = |table: &PresetTable| Some(self.time_control(table.time_control.as_ref()?));
        let of_presets = if is_datagen {
            layers.own.and_then(own)
        } else {
            layers.get_with_built_in(layers.built_in.time_control.map(built_in), own)
        };
        let time_control =
            request.time_control.clone().map(Ok).or(of_presets).unwrap_or_else(|| {
                built_in(if is_datagen { DATAGEN_TIME_CONTROL } else { TIME_CONTROL })
            })?;
        let table = self.openings_of(layers);
        let usual = if is_datagen { DATAGEN_OPENINGS } else { OPENINGS };
        let openings = table.map_or(Ok(usual), |table| self.openings(table))?;
        let policy = table.map_or(&None, |table| &table.get_ref().policy);
        let opening_policy = self.toml.choose("policy", policy, &POLICIES)?.unwrap_or_default();
        let configurations = match layers.get(|it| it.configurations.as_ref()) {
            Some(names) => names
                .iter()
                .map(|name| {
                    self.check_path(name.get_ref(), name)?;
                    load_board(name.get_ref(), self.base)
                        .map_err(|error| self.toml.error(name, LoadCause::BoardFile(error)))
                })
                .collect::<Result<_>>()?,
            None => vec![load_board("chess", self.base).map_err(LoadCause::BoardFile)?],
        };
        let rounds = SequentialTest::rounds_within(
            layers.max_games(request).unwrap_or(SequentialTest::DEFAULT_MAX_GAMES),
            configurations.len(),
        );
        let board = |configuration| BoardSettings {
            configuration,
            rounds,
            time_control: time_control.clone(),
            openings: openings.clone(),
            opening_policy,
            book_name: table.and_then(super::book_name),
        };
        Ok(configurations.into_iter().map(board).collect())
    }

    pub(super) fn sprt_of(
        &self,
        layers: &Layers,
        request: &StageRequest,
    ) -> Result<SequentialTest> {
        let bound = |side: usize| {
            layers
                .get_with_built_in(layers.built_in.bounds.map(|bounds| bounds[side]), |it| {
                    [it.sprt.elo0, it.sprt.elo1][side]
                })
                .unwrap_or(BOUNDS[side])
        };
        let [elo0, elo1] = request.bounds.unwrap_or([bound(0), bound(1)]);
        Ok(SequentialTest {
            elo0,
            elo1,
            alpha: layers.get(|it| it.sprt.alpha).unwrap_or(DEFAULT_ERROR_RATE),
            beta: layers.get(|it| it.sprt.beta).unwrap_or(DEFAULT_ERROR_RATE),
            model: self
                .toml
                .choose("model", &layers.get(|it| it.sprt.model.clone()), &MODELS)?
                .unwrap_or_default(),
            by_games: false,
            allows_for_overshoot: true,
        })
    }
}

/// Puts the preset's options before each engine's own. Returns those that no user asked for, which an engine may lack.
fn set_options(layers: &Layers, engines: &mut [Engine]) -> Vec<String> {
    let usual = [("Threads", 1), ("Hash", layers.built_in.hash_mb)]
        .map(|(name, value)| (name.to_owned(), value.to_string()));
    let mut optional = Vec::from_iter(usual.iter().map(|(name, _)| name.clone()));
    for engine in engines {
        let mut options = usual.to_vec();
        for (name, value) in layers.options().into_iter().chain(engine.settings.options.drain(..)) {
            optional.retain(|it| !it.eq_ignore_ascii_case(&name));
            match options.iter_mut().find(|(set, _)| set.eq_ignore_ascii_case(&name)) {
                Some(option) => option.1 = value,
                None => options.push((name, value)),
            }
        }
        engine.settings.options = options;
    }
    optional
}

fn usual_adjudication() -> Adjudication {
    Adjudication {
        resign: Some(Resign { score: 400, moves: 3, two_sided: true }),
        draw: Some(Draw { score: 10, moves: 8, after: 40 }),
        ..Adjudication::default()
    }
}
