//! What makes a tournament an event: its tie-breaks, its knockout's final, and the stages that follow it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Engine, Format, Pairing, TimeControl, Tournament};

const MAX_STAGES: usize = 20;
const MAX_STAGE_NAME_BYTES: usize = 60;
/// With a stage's name, this is within the limit on a tournament's.
const MAX_EVENT_NAME_BYTES: usize = 130;

/// The default is how a tournament was played before it had these settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Event {
    /// Whether each engine of a round-robin meets one opponent in each round.
    pub true_rounds: bool,
    /// Whether spectators get each search's principal variation, and the results each engine's mean depth, speed and time.
    pub broadcast: bool,
    /// If set, engines are placed by points and then by these, and those that stay level share a place.
    pub tie_breaks: Option<Vec<TieBreakRule>>,
    /// The rounds of a knockout's final, if they differ from the other matches'.
    pub final_rounds: Option<u32>,
    /// The time control of a knockout's extra rounds.
    pub tiebreak_time_control: Option<TimeControl>,
    pub next_stages: Vec<NextStage>,
    /// Whether the games count in ratings across tournaments. Unset means that they do, and in an edit keeps the old value.
    pub rated: Option<bool>,
    /// The numbers of the disqualified engines. Set by the arbiter; it does not cross the network.
    pub disqualified: BTreeSet<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TieBreakRule {
    DirectEncounter,
    SonnebornBerger,
    Buchholz,
    Wins,
}

/// A tournament between the best engines of the one before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextStage {
    /// The whole name of the stage's tournament.
    pub name: String,
    /// How many engines go on to this stage.
    pub top: u32,
    pub format: Format,
    pub rounds: u32,
    /// The default is that of the stage before.
    pub time_control: Option<TimeControl>,
    pub final_rounds: Option<u32>,
    pub tiebreak_time_control: Option<TimeControl>,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidEvent {
    #[error("only a round-robin or a Swiss has `tie_breaks`, and it lists each once")]
    TieBreaks,
    #[error("only a knockout has `final_rounds`, of at least 1, and a `tiebreak_time_control`")]
    Knockout,
    #[error(
        "each of an event's stages is a round-robin, a Swiss or a knockout, of at least 1 round"
    )]
    StageFormat,
    #[error("an event has at most {MAX_STAGES} stages after its first")]
    TooManyStages,
    #[error("stage {name:?}: `top` must be from 2 to {most}, the engines of the stage before")]
    Top { name: String, most: usize },
    #[error("a stage's name is one line of at most {MAX_STAGE_NAME_BYTES} bytes")]
    StageName,
    #[error("a stage's or a tie-break's time control sets no limit, so no engine would ever move")]
    NoLimit,
}

impl TieBreakRule {
    /// The tie-breaks of a round-robin that must have places, and chooses none.
    pub const USUAL: [Self; 3] = [Self::DirectEncounter, Self::SonnebornBerger, Self::Wins];
}

impl NextStage {
    pub fn name_in(event: &str, stage: &str) -> Result<String, InvalidEvent> {
        let event = &event[..event.floor_char_boundary(MAX_EVENT_NAME_BYTES)];
        let fits = (1..=MAX_STAGE_NAME_BYTES).contains(&stage.len());
        fits.then(|| format!("{event}: {stage}")).ok_or(InvalidEvent::StageName)
    }
}

fn check_knockout(
    format: &Format,
    final_rounds: Option<u32>,
    tiebreak: &Option<TimeControl>,
) -> Result<(), InvalidEvent> {
    let is_knockout = matches!(format, Format::Knockout { .. });
    if final_rounds == Some(0) || !is_knockout && (final_rounds.is_some() || tiebreak.is_some()) {
        Err(InvalidEvent::Knockout)
    } else if *tiebreak == Some(TimeControl::NONE) {
        Err(InvalidEvent::NoLimit)
    } else {
        Ok(())
    }
}

impl Tournament {
    pub(crate) fn check_event(&self) -> Result<(), InvalidEvent> {
        let Event { tie_breaks, final_rounds, tiebreak_time_control, next_stages, .. } =
            &self.event;
        let has_places = |format: &Format| {
            matches!(format, Format::RoundRobin | Format::Swiss | Format::Knockout { .. })
        };
        let is_neither_sprt_nor_gauntlet =
            self.sprt.is_none() && self.pairing.challengers.is_none();
        if let Some(rules) = tie_breaks {
            let has_repeat = (0..rules.len()).any(|at| rules[..at].contains(&rules[at]));
            if has_repeat || !is_neither_sprt_nor_gauntlet || !has_places(&self.format) {
                return Err(InvalidEvent::TieBreaks);
            }
        }
        check_knockout(&self.format, *final_rounds, tiebreak_time_control)?;
        if next_stages.len() > MAX_STAGES {
            return Err(InvalidEvent::TooManyStages);
        }
        let mut most = self.engines.len();
        for stage in next_stages {
            if !is_neither_sprt_nor_gauntlet
                || !has_places(&self.format)
                || !has_places(&stage.format)
                || stage.rounds == 0
            {
                return Err(InvalidEvent::StageFormat);
            } else if crate::validation::check_name(&stage.name).is_err() {
                return Err(InvalidEvent::StageName);
            } else if !(2..=most).contains(&(stage.top as usize)) {
                return Err(InvalidEvent::Top { name: stage.name.clone(), most });
            } else if stage.time_control == Some(TimeControl::NONE) {
                return Err(InvalidEvent::NoLimit);
            }
            check_knockout(&stage.format, stage.final_rounds, &stage.tiebreak_time_control)?;
            most = stage.top as usize;
        }
        Ok(())
    }

    /// Returns the tie-breaks that place the engines of a round-robin or a Swiss, if any do.
    pub fn tie_breaks(&self) -> Option<&[TieBreakRule]> {
        let must_have_places =
            self.format == Format::RoundRobin && !self.event.next_stages.is_empty();
        self.event.tie_breaks.as_deref().or(must_have_places.then_some(&TieBreakRule::USUAL))
    }

    /// Returns a stage between these engines, the best first, under this tournament's conditions. It leaves out the
    /// boards that fewer than two of them play. Returns `None` if no board is left.
    pub fn followed_by(
        &self,
        stage: &NextStage,
        mut engines: Vec<Engine>,
        seed: u64,
    ) -> Option<Self> {
        let mut boards = self.boards.clone();
        boards.retain(|board| {
            engines.iter().filter(|it| it.plays(board.configuration.name())).count() >= 2
        });
        for board in &mut boards {
            board.rounds = stage.rounds;
            board.time_control = stage.time_control.as_ref().unwrap_or(&board.time_control).clone();
        }
        let names = Vec::from_iter(boards.iter().map(|board| board.configuration.name()));
        engines.retain(|engine| names.iter().any(|name| engine.plays(name)));
        for engine in &mut engines {
            engine.settings.configurations.retain(|name| names.contains(&name.as_str()));
            // A knockout seats everyone on every board, so an engine forfeits on a board that it cannot play.
            if matches!(stage.format, Format::Knockout { .. }) {
                engine.settings.configurations.clear();
            }
        }
        let usual = (stage.format == Format::RoundRobin).then(|| TieBreakRule::USUAL.into());
        let event = Event {
            true_rounds: true,
            tie_breaks: self.event.tie_breaks.clone().or(usual),
            final_rounds: stage.final_rounds,
            tiebreak_time_control: stage.tiebreak_time_control.clone(),
            next_stages: self.event.next_stages.iter().skip(1).cloned().collect(),
            disqualified: BTreeSet::new(),
            ..self.event.clone()
        };
        let (name, format, pairing) =
            (stage.name.clone(), stage.format.clone(), Pairing::default());
        (!boards.is_empty()).then(|| Self {
            name,
            seed,
            boards,
            engines,
            format,
            pairing,
            event,
            contest: None,
            ..self.clone()
        })
    }
}
