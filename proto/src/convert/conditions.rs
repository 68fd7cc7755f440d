//! The conditions of play and the rules of adjudication, to and from their messages.

use rookery_tournament::{Adjudication, Conditions};

use super::{duration, millis};
use crate::v1;

impl From<&Conditions> for v1::Conditions {
    fn from(conditions: &Conditions) -> Self {
        Self {
            time_margin_ms: conditions.time_margin.map(millis),
            start_timeout_ms: Some(millis(conditions.start_timeout)),
            adjudication: Some((&conditions.adjudication).into()),
            scale_time: conditions.scale_time,
            check_engine: conditions.check_engine,
            strict_options: conditions.strict_options,
            check_output: conditions.check_output,
            check_mate_pvs: conditions.check_mate_pvs,
            new_game_timeout_ms: conditions.new_game_timeout.map(millis),
            ping_timeout_ms: conditions.ping_timeout.map(millis),
            recording: Some((&conditions.recording).into()),
        }
    }
}

impl From<v1::Conditions> for Conditions {
    fn from(message: v1::Conditions) -> Self {
        Self {
            time_margin: message.time_margin_ms.map(duration),
            start_timeout: message.start_timeout_ms.map_or(Self::default().start_timeout, duration),
            adjudication: message.adjudication.unwrap_or_default().into(),
            scale_time: message.scale_time,
            check_engine: message.check_engine,
            strict_options: message.strict_options,
            check_output: message.check_output,
            check_mate_pvs: message.check_mate_pvs,
            new_game_timeout: message.new_game_timeout_ms.map(duration),
            ping_timeout: message.ping_timeout_ms.map(duration),
            recording: message.recording.unwrap_or_default().into(),
        }
    }
}

impl From<&Adjudication> for v1::Adjudication {
    fn from(rules: &Adjudication) -> Self {
        Self {
            resign: rules.resign.as_ref().map(Into::into),
            draw: rules.draw.as_ref().map(Into::into),
            max_moves: rules.max_moves,
            syzygy: rules.syzygy.as_ref().map(Into::into),
        }
    }
}

impl From<v1::Adjudication> for Adjudication {
    fn from(message: v1::Adjudication) -> Self {
        Self {
            resign: message.resign.map(Into::into),
            draw: message.draw.map(Into::into),
            max_moves: message.max_moves,
            syzygy: message.syzygy.map(Into::into),
        }
    }
}
