//! The JSON of a tune and of a datagen.

use std::collections::BTreeMap;

use rookery_proto::v1;
use serde::Serialize;
use serde_json::Number;
use utoipa::ToSchema;

use super::all;

documents! {
    /// A tune. `games` are those that the values rest on, and `faults` those of them that the engine forfeited.
    struct Tune from |tune: v1::TuneStatus| {
        parameters: Vec<TunedParameter> = all(&tune.parameters),
        check: TuneCheck = tune.into(),
        games: u64 = tune.games_applied,
        budget: u64,
        faults: u64,
        first_faults: Vec<TuneFault> = tune.first_faults.iter().map(|fault| TuneFault::of(fault, tune)).collect(),
    }

    /// A tuned parameter. The engine crashes at `crashes_below` and `crashes_above`, where they are not null.
    struct TunedParameter from |parameter: v1::TunedValue| {
        name: String,
        start: ParameterValue = parameter.start.into(),
        value: ParameterValue = parameter.value.into(),
        min: ParameterValue = parameter.min.into(),
        max: ParameterValue = parameter.max.into(),
        settled: bool,
        crashes_below: Option<ParameterValue> = parameter.crashes_below.map(Into::into),
        crashes_above: Option<ParameterValue> = parameter.crashes_above.map(Into::into),
    }

    /// The SPRT of the tuned values against the start. `verdict` is H0, H1 or continue.
    struct TuneCheck from |tune: v1::TuneStatus| {
        verdict: String = tune.check.as_ref().map_or(v1::Verdict::Continue, |it| it.verdict()).word().into(),
        llr: f64 = tune.check.as_ref().map_or(0.0, |it| it.llr),
        elo: Option<f64> = tune.gain.as_ref().map(|it| it.elo),
        elo_error: Option<f64> = tune.gain.as_ref().map(|it| it.elo_error),
        games: u64 = tune.check.iter().flat_map(|it| &it.games).sum(),
    }

    /// A datagen's counts. Dropped openings have no stored game, and forfeited games give no positions.
    struct Datagen from |datagen: v1::DatagenStatus| {
        positions: u64,
        positions_wanted: u64 = datagen.positions_wanted(),
        format: String = datagen.data_format().name().into(),
        forfeited_games: u64,
        lopsided_openings: u64,
        repeated_openings: u64,
    }
}

/// A parameter's value. A whole number has no decimal point, so that it can be pasted.
#[derive(Serialize, ToSchema)]
#[schema(value_type = f64)]
pub struct ParameterValue(Option<Number>);

impl From<f64> for ParameterValue {
    fn from(value: f64) -> Self {
        Self(if value.fract() == 0.0 {
            Some((value as i64).into())
        } else {
            Number::from_f64(value)
        })
    }
}

/// A game of a tune that the engine forfeited, and the values that it had. `game` counts from 1.
#[derive(Serialize, ToSchema)]
pub struct TuneFault {
    game: u64,
    reason: String,
    values: BTreeMap<String, ParameterValue>,
}

impl TuneFault {
    fn of(fault: &v1::TuneFault, tune: &v1::TuneStatus) -> Self {
        let values = tune
            .parameters
            .iter()
            .zip(&fault.values)
            .map(|(parameter, &value)| (parameter.name.clone(), value.into()));
        Self { game: fault.index + 1, reason: fault.reason.clone(), values: values.collect() }
    }
}
