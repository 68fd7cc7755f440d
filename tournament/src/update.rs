//! Editing a stored tournament. An edit is refused if it would change the meaning of a played game.

use std::collections::{HashMap, HashSet};

use crate::{
    BoardSettings, Bundle, BundledFile, Conditions, Contest, Engine, EngineSettings, Event, Format,
    InvalidSprt, Program, SequentialTest, Tournament,
};

type Result<T, E = Change> = std::result::Result<T, E>;

/// An edit that would change what the stored games mean.
#[derive(Debug, thiserror::Error)]
#[error(
    "{0}. A tournament can only gain engines, configurations, rounds and a datagen's positions, or have an engine withdrawn"
)]
pub struct RefusedChange(Change);

#[derive(Debug, thiserror::Error)]
enum Change {
    #[error("`{0}` has changed")]
    Key(String),
    #[error("{kind} {name:?}: {change}")]
    InPart { kind: &'static str, name: String, change: Box<Change> },
    #[error("{0}, but a knockout's bracket is fixed, and takes only withdrawals")]
    InKnockout(Box<Change>),
    #[error(transparent)]
    Sprt(InvalidSprt),
    #[error("the contest has ended, so its [contest] table is final")]
    ContestEnded,
    #[error("it is gone from `configurations`; put it back")]
    BoardRemoved,
    #[error("`rounds` fell from {old} to {new}")]
    FewerRounds { old: u32, new: u32 },
    #[error("it is gone; put it back, with `withdrawn = true` if it is to play no more")]
    EngineRemoved,
    #[error("it was `withdrawn`, which is final; enter it again under another name")]
    EngineReturned,
    #[error("the built-in bot was version {old} and is now {new}")]
    BuiltinVersion { old: u32, new: u32 },
    #[error("its file {0:?} has changed or was rebuilt; enter the new one under another name")]
    File(String),
}

impl Tournament {
    /// Returns this tournament with the engines, boards, rounds and withdrawals of `edited`.
    ///
    /// Parts are matched by name and keep their positions; new ones go last.
    pub fn updated(&self, edited: &Self) -> Result<Self, RefusedChange> {
        self.merge(edited).map_err(RefusedChange)
    }

    fn challengers(&self) -> HashSet<&str> {
        let challengers = self.engines.iter().take(self.pairing.challengers.unwrap_or(0));
        challengers.map(|engine| engine.name.as_str()).collect()
    }

    fn merge(&self, edited: &Self) -> Result<Self> {
        let with_stored_rule = |new: SequentialTest| SequentialTest {
            allows_for_overshoot: self.sprt.unwrap_or(new).allows_for_overshoot,
            ..new
        };
        let sprt = edited.sprt.map(with_stored_rule);
        unchanged(&[
            ("name", self.name == edited.name),
            ("seed", self.seed == edited.seed),
            ("format", self.pairing.challengers.is_some() == edited.pairing.challengers.is_some()),
            ("challengers", self.challengers() == edited.challengers()),
            ("format", self.pairing == edited.pairing),
            // The test takes the stored games from the first, so one may be added at any time.
            ("sprt", self.sprt.is_none() || self.sprt == sprt),
            ("contest", self.contest.is_some() == edited.contest.is_some()),
            ("final_rounds", self.event.final_rounds == edited.event.final_rounds),
            (
                "tiebreak_time_control",
                self.event.tiebreak_time_control == edited.event.tiebreak_time_control,
            ),
            (
                "stages",
                self.event.next_stages.is_empty()
                    || self.event.next_stages == edited.event.next_stages,
            ),
            ("max_faults", self.max_faults == edited.max_faults),
            ("tolerance", self.tolerance == edited.tolerance),
            ("engines", edited.sprt.is_none() || first_engine(self) == first_engine(edited)),
            ("adjudication", self.conditions.adjudication == edited.conditions.adjudication),
            ("scale_time", self.conditions.scale_time == edited.conditions.scale_time),
            ("nps", self.conditions.reference_nps == edited.conditions.reference_nps),
            ("time_margin", self.conditions.time_margin == edited.conditions.time_margin),
            ("start_timeout", self.conditions.start_timeout == edited.conditions.start_timeout),
        ])?;
        let format = self.merge_format(edited)?;
        let boards =
            merge_by_name(&self.boards, &edited.boards, "configuration", board_name, merge_board)?;
        let merge = |old: &Engine, new: Option<&Engine>| {
            // No file lists the bots that authors entered on a ladder. And an author who retires a
            // bot must not make the organiser's file unusable.
            let is_retired_bot = old.settings.withdrawn && old.version.is_some();
            let is_kept = format.is_ladder() && (new.is_none() || is_retired_bot);
            if is_kept { Ok(old.clone()) } else { merge_engine(old, new, &self.boards) }
        };
        let engines =
            merge_by_name(&self.engines, &edited.engines, "engine", |it| &it.name, merge)?;
        // Settings for recording, output checks and timeouts off the clock may change freely.
        let conditions = Conditions {
            strict_options: self.conditions.strict_options,
            check_engine: self.conditions.check_engine,
            ..edited.conditions.clone()
        };
        let updated = Self {
            boards,
            engines,
            format,
            conditions,
            sprt,
            priority: edited.priority,
            contest: self.merge_contest(edited)?,
            event: Event {
                tie_breaks: edited.event.tie_breaks.clone(),
                next_stages: edited.event.next_stages.clone(),
                rated: edited.event.rated.or(self.event.rated),
                ..self.event.clone()
            },
            ..self.clone()
        };
        updated.check_sprt().map(|()| updated).map_err(Change::Sprt)
    }

    fn merge_contest(&self, edited: &Self) -> Result<Option<Contest>> {
        match (&self.contest, edited.contest.clone()) {
            (Some(old), Some(new)) if old.has_ended => {
                let new = Contest { has_ended: true, ..new };
                if *old == new { Ok(Some(new)) } else { Err(Change::ContestEnded) }
            }
            (_, new) => Ok(new),
        }
    }

    fn merge_format(&self, edited: &Self) -> Result<Format> {
        match (&self.format, &edited.format) {
            (old @ Format::Knockout { .. }, new @ Format::Knockout { .. }) => {
                let seeds =
                    |of: &Self| Vec::from_iter(of.engines.iter().map(|engine| engine.name.clone()));
                let entry = |board: &BoardSettings| (board_name(board).to_owned(), board.rounds);
                let rounds = |of: &Self| of.boards.iter().map(entry).collect::<HashMap<_, _>>();
                unchanged(&[
                    ("tiebreak_rounds", old == new),
                    ("engines", seeds(self) == seeds(edited)),
                    ("configurations", self.boards.len() == edited.boards.len()),
                    ("rounds", rounds(self) == rounds(edited)),
                ])
                .map_err(|change| Change::InKnockout(change.into()))
            }
            // `max_games` stands for `rounds` here, and so may rise.
            (
                Format::Adaptive { target_error: old_target, max_games: old_most },
                Format::Adaptive { target_error, max_games },
            ) => unchanged(&[
                ("target_error", old_target == target_error),
                ("max_games", old_most <= max_games),
            ]),
            (Format::Tune(old), Format::Tune(new)) => unchanged(&[
                ("parameters", old.parameters == new.parameters && old.method == new.method),
                ("games", old.games == new.games),
                ("sprt", old == new),
                ("configurations", self.boards.len() == edited.boards.len()),
            ]),
            // `positions` may rise.
            (Format::Datagen(old), Format::Datagen(new)) => unchanged(&[
                ("positions", old.positions <= new.positions),
                ("format", old.format == new.format),
                ("rev", old.commit == new.commit),
                ("configurations", self.boards.len() == edited.boards.len()),
            ]),
            (old, new) => unchanged(&[("format", old == new)]),
        }
        .map(|()| edited.format.clone())
    }
}

fn board_name(board: &BoardSettings) -> &str {
    board.configuration.name()
}

fn first_engine(tournament: &Tournament) -> Option<&str> {
    tournament.engines.first().map(|engine| engine.name.as_str())
}

fn merge_by_name<T: Clone>(
    old: &[T],
    new: &[T],
    kind: &'static str,
    name: fn(&T) -> &str,
    merge: impl Fn(&T, Option<&T>) -> Result<T>,
) -> Result<Vec<T>> {
    let mut unmatched: HashMap<_, _> = new.iter().map(|item| (name(item), item)).collect();
    let kept = old.iter().map(|item| {
        let in_part =
            |it: Change| Change::InPart { kind, name: name(item).into(), change: it.into() };
        merge(item, unmatched.remove(name(item))).map_err(in_part)
    });
    let mut merged = kept.collect::<Result<Vec<_>, _>>()?;
    merged.extend(new.iter().filter(|item| unmatched.contains_key(name(item))).cloned());
    Ok(merged)
}

fn merge_board(old: &BoardSettings, new: Option<&BoardSettings>) -> Result<BoardSettings> {
    let new = new.ok_or(Change::BoardRemoved)?;
    unchanged(&[
        ("board", old.configuration.exact_hash() == new.configuration.exact_hash()),
        ("time_control", old.time_control == new.time_control),
        ("openings", old.openings == new.openings),
        ("policy", old.opening_policy == new.opening_policy),
    ])?;
    if new.rounds < old.rounds {
        return Err(Change::FewerRounds { old: old.rounds, new: new.rounds });
    }
    Ok(BoardSettings { rounds: new.rounds, ..old.clone() })
}

fn merge_engine(
    old: &Engine,
    new: Option<&Engine>,
    old_boards: &[BoardSettings],
) -> Result<Engine> {
    let (new, mut merged) = (new.ok_or(Change::EngineRemoved)?, old.clone());
    if new.settings.withdrawn {
        merged.settings.withdrawn = true;
        return Ok(merged);
    }
    if old.settings.withdrawn {
        return Err(Change::EngineReturned);
    }
    let ((old_command, old_options), (new_command, new_options)) =
        (old.by_content(), new.by_content());
    unchanged(&[("builds", old.builds.len() == new.builds.len())])?;
    for (old, new) in old.builds.iter().zip(&new.builds) {
        same_files(&old.bundle, &new.bundle)?;
        let same_command = old.bundle.command == new.bundle.command
            || old.bundle.by_content() == new.bundle.by_content();
        unchanged(&[("builds", old.target == new.target && same_command)])?;
    }
    match (&old.program, &new.program) {
        (Program::Bundle(old), Program::Bundle(new)) => {
            same_files(old, new)?;
            unchanged(&[
                ("build", old.build == new.build),
                ("command", old.command == new.command || old_command == new_command),
            ])?;
        }
        (Program::Builtin(old), Program::Builtin(new))
            if old.name == new.name && old.version != new.version =>
        {
            return Err(Change::BuiltinVersion { old: old.version, new: new.version });
        }
        (old, new) => unchanged(&[("builtin", old == new)])?,
    }
    let mut played = old_boards.iter().map(board_name);
    unchanged(&[
        ("options", old.settings.options == new.settings.options || old_options == new_options),
        ("builds", old.target == new.target),
        ("configurations", played.all(|name| old.plays(name) == new.plays(name))),
    ])?;
    merged.settings.configurations.clone_from(&new.settings.configurations);
    // Every other setting must be just what it was.
    let edited = EngineSettings { options: old.settings.options.clone(), ..new.settings.clone() };
    merged.settings.changed_key(&edited).map_or(Ok(merged), |key| Err(Change::Key(key)))
}

fn same_files(old: &Bundle, new: &Bundle) -> Result<()> {
    let holds = |bundle: &Bundle, hash| bundle.files.iter().any(|file| file.hash == hash);
    let is_written =
        |path: &String| new.files.iter().any(|file| file.written && file.path == *path);
    let mut kept = old.files.iter().filter(|file| !is_written(&file.path));
    let is_replaced = |old: &BundledFile| {
        new.files.iter().any(|file| file.path == old.path && file.hash != old.hash)
    };
    if let Some(changed) = kept.find(|file| !holds(new, file.hash) || is_replaced(file)) {
        return Err(Change::File(changed.path.clone()));
    }
    // Only `files` gives a file that nothing mentions. Any other that is new did not exist at first,
    // and so is the engine's own output.
    let is_newly_listed =
        |file: &BundledFile| file.mentions.is_empty() && !file.written && !holds(old, file.hash);
    unchanged(&[("files", !new.files.iter().any(is_newly_listed))])
}

fn unchanged(keys: &[(&str, bool)]) -> Result<()> {
    keys.iter().find(|(_, same)| !same).map_or(Ok(()), |(key, _)| Err(Change::Key(key.to_string())))
}

#[test]
fn an_edit_that_changes_a_setting_is_refused_by_its_key() {
    let old = Engine::new("a".into(), Program::Person);
    let refusal = |edit: fn(&mut EngineSettings)| {
        let mut new = old.clone();
        edit(&mut new.settings);
        merge_engine(&old, Some(&new), &[]).err().map(|change| change.to_string())
    };
    assert_eq!(refusal(|it| it.configurations = vec!["chess".into()]), None);
    assert_eq!(refusal(|it| it.restart = true).unwrap(), "`restart` has changed");
    let add_book = |it: &mut EngineSettings| {
        it.book = Some(crate::EngineBook { hash: crate::ContentHash::of(b""), plies: 2 });
    };
    assert_eq!(refusal(add_book).unwrap(), "`book` has changed");
}
