//! An event's settings and an organiser's rulings, to and from their messages.

use rookery_tournament::{
    Event, NextStage, OrganiserRuling, RulingKind, TieBreakRule, TimeControl,
};

use super::{BadMessage, all, parse};
use crate::v1;

const RULES: [TieBreakRule; 4] = [
    TieBreakRule::DirectEncounter,
    TieBreakRule::SonnebornBerger,
    TieBreakRule::Buchholz,
    TieBreakRule::Wins,
];

fn text(control: &Option<TimeControl>) -> Option<String> {
    control.as_ref().map(ToString::to_string)
}

fn control(text: Option<String>) -> Result<Option<TimeControl>, BadMessage> {
    text.map(|text| parse("time_control", &text)).transpose()
}

impl From<TieBreakRule> for v1::TieBreakRule {
    fn from(rule: TieBreakRule) -> Self {
        match rule {
            TieBreakRule::DirectEncounter => Self::DirectEncounter,
            TieBreakRule::SonnebornBerger => Self::SonnebornBerger,
            TieBreakRule::Buchholz => Self::Buchholz,
            TieBreakRule::Wins => Self::Wins,
        }
    }
}

impl From<&Event> for v1::Event {
    fn from(event: &Event) -> Self {
        let number = |&rule: &TieBreakRule| v1::TieBreakRule::from(rule).into();
        Self {
            true_rounds: event.true_rounds,
            broadcast: event.broadcast,
            tie_breaks: event
                .tie_breaks
                .as_ref()
                .map(|rules| v1::TieBreaks { rules: rules.iter().map(number).collect() }),
            final_rounds: event.final_rounds,
            tiebreak_time_control: text(&event.tiebreak_time_control),
            next_stages: event.next_stages.iter().map(Into::into).collect(),
            rated: event.rated,
        }
    }
}

impl TryFrom<v1::Event> for Event {
    type Error = BadMessage;

    fn try_from(message: v1::Event) -> Result<Self, BadMessage> {
        let rule = |given| {
            super::required(
                "tie_breaks",
                RULES.into_iter().find(|&rule| v1::TieBreakRule::from(rule) as i32 == given),
            )
        };
        Ok(Self {
            true_rounds: message.true_rounds,
            broadcast: message.broadcast,
            tie_breaks: message
                .tie_breaks
                .map(|it| it.rules.into_iter().map(rule).collect())
                .transpose()?,
            final_rounds: message.final_rounds,
            tiebreak_time_control: control(message.tiebreak_time_control)?,
            next_stages: all(message.next_stages)?,
            rated: message.rated,
            ..Self::default()
        })
    }
}

impl From<&NextStage> for v1::NextStage {
    fn from(stage: &NextStage) -> Self {
        Self {
            name: stage.name.clone(),
            top: stage.top,
            format: Some((&stage.format).into()),
            rounds: stage.rounds,
            time_control: text(&stage.time_control),
            final_rounds: stage.final_rounds,
            tiebreak_time_control: text(&stage.tiebreak_time_control),
        }
    }
}

impl TryFrom<v1::NextStage> for NextStage {
    type Error = BadMessage;

    fn try_from(message: v1::NextStage) -> Result<Self, BadMessage> {
        Ok(Self {
            name: message.name,
            top: message.top,
            format: message.format.unwrap_or_default().into(),
            rounds: message.rounds,
            time_control: control(message.time_control)?,
            final_rounds: message.final_rounds,
            tiebreak_time_control: control(message.tiebreak_time_control)?,
        })
    }
}

impl From<&OrganiserRuling> for v1::OrganiserRuling {
    fn from(ruling: &OrganiserRuling) -> Self {
        let OrganiserRuling { number, kind, index, engine, old_places, places, reason, at } =
            ruling.clone();
        Self {
            number,
            kind: v1::RulingKind::from(kind).into(),
            index,
            engine,
            old_places,
            places,
            reason,
            at,
        }
    }
}

impl From<&v1::OrganiserRuling> for OrganiserRuling {
    fn from(message: &v1::OrganiserRuling) -> Self {
        let v1::OrganiserRuling { number, index, engine, old_places, places, reason, at, .. } =
            message.clone();
        Self {
            number,
            kind: message.kind().known().unwrap_or(RulingKind::Replay),
            index,
            engine,
            old_places,
            places,
            reason,
            at,
        }
    }
}
