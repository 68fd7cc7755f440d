//! Which jobs a worker can run, and why not the others.

use rookery_proto::v1;
use rookery_tournament::{Builtin, Engine, Host, Program};

use crate::model::schedule::{Matchup, Schedule};

/// What a worker has declared. Workers that are alike share what is worked out from it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Abilities {
    pub host: Host,
    runs_bundles: bool,
    has_syzygy: bool,
    builtins: Vec<Builtin>,
}

/// How much of one tournament a worker can play.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reach {
    All,
    /// It depends on the job.
    Some,
    Nothing,
}

impl Abilities {
    pub fn new(hello: v1::Hello) -> Self {
        Self {
            host: hello.host.map(Into::into).unwrap_or_default(),
            runs_bundles: hello.runs_bundles,
            has_syzygy: hello.has_syzygy,
            builtins: hello.builtins.into_iter().map(Into::into).collect(),
        }
    }

    pub fn reach(&self, schedule: &Schedule) -> Reach {
        let tournament = &schedule.tournament;
        let seats = tournament.boards.iter().map(|board| board.configuration.seats()).max();
        let live = (0..tournament.engines.len()).filter(|&engine| schedule.is_live(&[engine]));
        let engines = live.map(|engine| &tournament.engines[engine]);
        let can_fill =
            |engine, seats| self.lacks_for(schedule, std::iter::repeat_n(engine, seats)).is_none();
        let seats = seats.unwrap_or(2);
        // Those that ponder add their threads to the others', so a mixed game can be the largest.
        let ponderer = engines.clone().filter(|engine| engine.ponder).max_by_key(|e| e.cores());
        let can_face_ponderer = |engine| {
            ponderer.is_none_or(|ponderer| {
                let seated = std::iter::repeat_n(ponderer, seats - 1).chain([engine]);
                self.host.lacks_room(seated).is_none()
            })
        };
        if engines.clone().all(|engine| can_fill(engine, seats) && can_face_ponderer(engine)) {
            Reach::All
        } else if engines.filter(|engine| can_fill(engine, 1)).nth(1).is_some() {
            Reach::Some
        } else {
            Reach::Nothing
        }
    }

    /// What it lacks for a job, as the end of "no connected worker…".
    pub fn lacks(&self, schedule: &Schedule, matchup: &Matchup) -> Option<String> {
        let seated = schedule.by_seat(matchup.board, &matchup.group);
        self.lacks_for(schedule, seated.iter().map(|&engine| &schedule.tournament.engines[engine]))
    }

    fn lacks_for<'a>(
        &self,
        schedule: &Schedule,
        seats: impl Iterator<Item = &'a Engine> + Clone,
    ) -> Option<String> {
        if schedule.tournament.conditions.adjudication.syzygy.is_some() && !self.has_syzygy {
            return Some(
                "has Syzygy tables; start one with `rookery worker --syzygy DIR`".to_owned(),
            );
        }
        seats
            .clone()
            .find_map(|engine| self.lacks_program(engine))
            .or_else(|| self.host.lacks_room(seats))
    }

    fn lacks_program(&self, engine: &Engine) -> Option<String> {
        match &engine.program {
            Program::Bundle(_) if self.runs_bundles => self.host.lacks(engine),
            Program::Bundle(_) => Some(
                "runs uploaded programs; start one on a machine that can sandbox them, as its log will say".to_owned(),
            ),
Program::Person => None,
            Program::Registered(bot) => Some(format!("knows the program of {bot}")),
            Program::Builtin(builtin) if self.builtins.contains(builtin) => None,
            Program::Builtin(Builtin { name, version }) => Some(format!(
                "has version {version} of the built-in bot {name}; start one of the release that submitted it"
            )),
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
        mixed.engines[0].ponder = true;
        mixed.engines[1].threads = Some(2);
        let schedule = schedule(mixed, vec![]);
        let with = |cores| {
            let host = Host { cores, ..Host::default() };
            let builtins = vec![Builtin { name: "random".into(), version: 1 }];
            let worker = Abilities { host, runs_bundles: false, has_syzygy: false, builtins };
            (worker.reach(&schedule), worker.lacks(&schedule, &schedule.matchup(0).unwrap()))
        };
        let lack = r#"has the 3 cores that a game of "e0" and "e1" needs"#;
        assert_eq!(with(2), (Reach::Some, Some(lack.to_owned())));
        assert_eq!(with(3), (Reach::All, None));
    }
}
