//! Jobs and their conditions of play, to and from their messages.

use rookery_rules::Game;
use rookery_tournament::{
    Conditions, GenfensCall, Job, JobKey, Opening, PlannedGame, Player, TuneValues,
};

use super::{BadMessage, ConfigurationCache, all, duration, millis, moves, parse, required, texts};
use crate::v1;

impl From<JobKey> for v1::JobKey {
    fn from(key: JobKey) -> Self {
        Self { tournament: key.tournament.to_string(), first_index: key.first_index }
    }
}

impl TryFrom<v1::JobKey> for JobKey {
    type Error = BadMessage;

    fn try_from(message: v1::JobKey) -> Result<Self, BadMessage> {
        let tournament = parse("tournament", &message.tournament)?;
        Ok(Self { tournament, first_index: message.first_index })
    }
}

impl From<&Job> for v1::Job {
    fn from(job: &Job) -> Self {
        let player = |player: &Player| v1::Player {
            engine: Some((&player.engine).into()),
            time_control: player.time_control.to_string(),
        };
        let game = |game: &PlannedGame| v1::PlannedGame {
            index: game.index,
            seating: game.seating.iter().map(|&player| player as u32).collect(),
        };
        Self {
            key: Some(job.key.into()),
            board: job.opening.start.configuration().to_json(),
            fen: job.opening.start.fen(),
            opening: texts(&job.opening.moves),
            players: job.players.iter().map(player).collect(),
            games: job.games.iter().map(game).collect(),
            conditions: Some((&job.conditions).into()),
            seed: job.seed,
            max_opening_score: job.opening.max_score,
            tune_values: job.tune_values.clone().map(Into::into),
            genfens: job.opening.genfens.clone().map(Into::into),
        }
    }
}

impl ConfigurationCache {
    /// Reads a job. Its opening is legal, and each of its games has a player in every seat.
    pub fn job(&mut self, message: v1::Job) -> Result<Job, BadMessage> {
        let start = self.position(message.board, &message.fen)?;
        let seats = start.configuration().seats();
        let moves = moves(&message.opening)?;
        Game::replay(start.clone(), &moves, &[])
            .map_err(|cause| BadMessage::at("opening", cause))?;

        let players: Vec<Player> = all(message.players)?;
        let game = |game: v1::PlannedGame| {
            let seating: Vec<_> = game.seating.into_iter().map(|player| player as usize).collect();
            if seating.len() != seats || seating.iter().any(|&player| player >= players.len()) {
                return Err(BadMessage::Seating);
            }
            Ok(PlannedGame { index: game.index, seating })
        };
        Ok(Job {
            key: required("key", message.key)?.try_into()?,
            opening: Opening {
                max_score: message.max_opening_score,
                genfens: message.genfens.map(Into::into),
                ..Opening::new(start, moves)
            },
            games: message.games.into_iter().map(game).collect::<Result<_, _>>()?,
            players,
            conditions: message.conditions.unwrap_or_default().into(),
            seed: message.seed,
            tune_values: message.tune_values.map(Into::into),
        })
    }
}

impl From<TuneValues> for v1::TuneValues {
    fn from(TuneValues { step, options }: TuneValues) -> Self {
        let [first, second] = options.map(|side| {
            side.into_iter().map(|(name, value)| v1::EngineOption { name, value }).collect()
        });
        Self { step, first, second }
    }
}

impl From<v1::TuneValues> for TuneValues {
    fn from(v1::TuneValues { step, first, second }: v1::TuneValues) -> Self {
        let options =
            [first, second].map(|side| side.into_iter().map(|it| (it.name, it.value)).collect());
        Self { step, options }
    }
}

impl From<GenfensCall> for v1::GenfensCall {
    fn from(GenfensCall { count, seed, book, arguments, chosen }: GenfensCall) -> Self {
        Self { count, seed, settings: Some(v1::Genfens { book, arguments }), chosen }
    }
}

impl From<v1::GenfensCall> for GenfensCall {
    fn from(v1::GenfensCall { count, seed, settings, chosen }: v1::GenfensCall) -> Self {
        let v1::Genfens { book, arguments } = settings.unwrap_or_default();
        Self { count, seed, book, arguments, chosen }
    }
}

impl TryFrom<v1::Player> for Player {
    type Error = BadMessage;

    fn try_from(message: v1::Player) -> Result<Self, BadMessage> {
        Ok(Self {
            engine: required("engine", message.engine)?.try_into()?,
            time_control: parse("time_control", &message.time_control)?,
        })
    }
}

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
            keep_stderr: conditions.keep_stderr,
            reference_nps: conditions.reference_nps,
            optional_options: conditions.optional_options.clone(),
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
            keep_stderr: message.keep_stderr,
            reference_nps: message.reference_nps,
            optional_options: message.optional_options,
            recording: message.recording.unwrap_or_default().into(),
        }
    }
}
