//! Which jobs a worker can run, and what it lacks for the others.

use std::sync::Arc;

use rookery_tournament::{Builtin, Engine, EngineRef, Host, Program, UnmetRequirement};

use crate::model::schedule::{Matchup, Schedule};

/// What a worker can run. Workers with equal abilities share cached results.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Abilities {
    pub host: Host,
    pub runs_uploads: bool,
    pub has_syzygy: bool,
    pub builtins: Vec<Builtin>,
}

/// How many of one tournament's jobs a worker can run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coverage {
    All,
    Some,
    Nothing,
}

/// Why a worker cannot run a job. Each message completes "no connected worker …".
#[derive(Clone, Debug, thiserror::Error)]
pub enum Lack {
    #[error("has Syzygy tables")]
    Syzygy,
    #[error("runs uploaded programs")]
    Sandbox,
    #[error("knows the program of {0}")]
    Program(EngineRef),
    #[error("has version {} of the built-in bot {}", .0.version, .0.name)]
    Builtin(Builtin),
    #[error(transparent)]
    Machine(Arc<UnmetRequirement>),
}

impl Abilities {
    pub fn coverage(&self, schedule: &Schedule) -> Coverage {
        let tournament = &schedule.tournament;
        let seats = tournament.boards.iter().map(|board| board.configuration.seats()).max();
        let live = (0..tournament.engines.len()).filter(|&engine| schedule.is_live(&[engine]));
        let engines = live.map(|engine| &tournament.engines[engine]);
        let can_fill =
            |engine, seats| self.lacks_for(schedule, std::iter::repeat_n(engine, seats)).is_none();
        let seats = seats.unwrap_or(2);
        // A pondering engine's threads add to its opponent's, so a mixed game can be the largest.
        let ponderer =
            engines.clone().filter(|engine| engine.settings.ponder).max_by_key(|e| e.cores());
        let can_face_ponderer = |engine| {
            ponderer.is_none_or(|ponderer| {
                let seated = std::iter::repeat_n(ponderer, seats - 1).chain([engine]);
                self.host.lacks_resources(seated).is_none()
            })
        };
        if engines.clone().all(|engine| can_fill(engine, seats) && can_face_ponderer(engine)) {
            Coverage::All
        } else if engines.filter(|engine| can_fill(engine, 1)).nth(1).is_some() {
            Coverage::Some
        } else {
            Coverage::Nothing
        }
    }

    pub fn lacks(&self, schedule: &Schedule, matchup: &Matchup) -> Option<Lack> {
        let seated = schedule.by_seat(matchup.board, &matchup.group);
        self.lacks_for(schedule, seated.iter().map(|&engine| &schedule.tournament.engines[engine]))
    }

    pub fn can_run(&self, schedule: &Schedule, job: u64) -> bool {
        schedule.matchup(job).is_some_and(|matchup| self.lacks(schedule, &matchup).is_none())
    }

    fn lacks_for<'a>(
        &self,
        schedule: &Schedule,
        seats: impl Iterator<Item = &'a Engine> + Clone,
    ) -> Option<Lack> {
        if schedule.tournament.conditions.adjudication.syzygy.is_some() && !self.has_syzygy {
            return Some(Lack::Syzygy);
        }
        let program = seats.clone().find_map(|engine| self.lacks_program(engine));
        program.or_else(|| self.host.lacks_resources(seats).map(|it| Lack::Machine(it.into())))
    }

    fn lacks_program(&self, engine: &Engine) -> Option<Lack> {
        match &engine.program {
            Program::Bundle(_) if self.runs_uploads => {
                self.host.lacks(engine).map(|it| Lack::Machine(it.into()))
            }
            Program::Bundle(_) => Some(Lack::Sandbox),
            Program::Person => None,
            Program::Registered(bot) => Some(Lack::Program(bot.clone())),
            Program::Builtin(builtin) if self.builtins.contains(builtin) => None,
            Program::Builtin(builtin) => Some(Lack::Builtin(builtin.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::schedule::examples::{schedule, tournament};

    #[test]
    fn a_game_of_a_pondering_engine_and_a_wider_one_needs_the_threads_of_both() {
        let mut mixed = tournament(&["chess"], 2, 1);
        mixed.engines[0].settings.ponder = true;
        mixed.engines[1].settings.threads = Some(2);
        let schedule = schedule(mixed, vec![]);
        let with = |cores| {
            let host = Host { cores, ..Host::default() };
            let builtins = vec![Builtin { name: "random".into(), version: 1 }];
            let worker = Abilities { host, builtins, ..Abilities::default() };
            let lack = worker.lacks(&schedule, &schedule.matchup(0).unwrap());
            (worker.coverage(&schedule), lack.map(|lack| lack.to_string()))
        };
        let lack = r#"has the 3 cores that a game of "e0" and "e1" needs"#;
        assert_eq!(with(2), (Coverage::Some, Some(lack.to_owned())));
        assert_eq!(with(3), (Coverage::All, None));
    }
}
