//! Editing a tournament by a few settings instead of a whole file, and saying what an edit has changed.

use rookery_proto::time;
use rookery_proto::v1::{ContestSettings, EditTournamentRequest};
use rookery_tournament::{Contest, Format, Tournament, TournamentId};

use super::{Tournaments, require_tournament};
use crate::logic::error::{Conflict, Error, Invalid, Result, invalid, invalid_in};
use crate::logic::registry::bot_named;
use crate::model::work::WorkKind;

#[derive(Debug, thiserror::Error)]
#[error("a contest's final is a round-robin, a swiss or a knockout")]
struct UnknownFinal;

impl Tournaments {
    /// Returns the stored tournament with these settings, or `None` if that changes nothing. Its new registered bots are
    /// still to be resolved.
    pub async fn with_settings(
        &self,
        id: TournamentId,
        edit: EditTournamentRequest,
    ) -> Result<Option<Tournament>> {
        let read =
            self.store.read(move |tx| Ok::<_, Error>(tx.schedule(&require_tournament(tx, id)?)?));
        let schedule = read.await?;
        if schedule.kind == WorkKind::Import {
            return Err(Conflict::EditOfImport.into());
        }
        let old = &schedule.tournament;
        let mut new = Tournament { priority: edit.priority.unwrap_or(old.priority), ..old.clone() };
        new.event.rated = edit
            .rated
            .filter(|&rated| rated != old.event.rated.unwrap_or(true))
            .or(old.event.rated);
        new.boards.iter_mut().for_each(|board| board.rounds = edit.rounds.unwrap_or(board.rounds));
        if let Some(settings) = edit.contest {
            edit_contest(new.contest.as_mut().ok_or(Conflict::NotAContest(id))?, settings)?;
        }
        for name in &edit.withdraw_engines {
            let unknown = || Invalid::NotInTournament { kind: "engine", name: name.clone() };
            new.engines
                .iter_mut()
                .find(|it| it.name == *name)
                .ok_or_else(unknown)?
                .settings
                .withdrawn = true;
        }
        if new == *old && edit.add_engines.is_empty() {
            return Ok(None);
        }
        // An edit of a ladder keeps the engines that it does not list, so it cannot undo an entry that is made meanwhile.
        new.engines.retain(|engine| {
            !old.format.is_ladder() || edit.withdraw_engines.contains(&engine.name)
        });
        for name in edit.add_engines {
            new.engines.push(bot_named(name, &self.builtins).map_err(invalid)?);
        }
        new.check().map_err(invalid)?;
        Ok(Some(new))
    }
}

fn edit_contest(contest: &mut Contest, settings: ContestSettings) -> Result<()> {
    let milliseconds = |key, text: Option<String>| {
        text.map(|text| {
            text.parse()
                .map(jiff::Timestamp::as_millisecond)
                .map_err(|cause| invalid_in(key, cause))
        })
        .transpose()
    };
    contest.opens_ms = milliseconds("opens", settings.opens)?.or(contest.opens_ms);
    contest.closes_ms = milliseconds("closes", settings.closes)?.unwrap_or(contest.closes_ms);
    if let Some(code) = settings.join_code {
        contest.join_code = Some(code.trim().to_owned()).filter(|code| !code.is_empty());
    }
    contest.uploads_per_day = settings.uploads_per_day.unwrap_or(contest.uploads_per_day);
    contest.final_rounds = settings.final_rounds.unwrap_or(contest.final_rounds);
    if let Some(name) = settings.final_format.filter(|name| name != contest.final_format.name()) {
        let formats = [
            Format::RoundRobin,
            Format::Swiss,
            Format::Knockout { tiebreak_rounds: Format::DEFAULT_TIEBREAK_ROUNDS },
        ];
        contest.final_format = formats
            .into_iter()
            .find(|it| it.name() == name)
            .ok_or_else(|| invalid(UnknownFinal))?;
    }
    Ok(())
}

/// Returns the tournament's name and its changes, for the audit log.
pub(super) fn describe(old: &Tournament, new: &Tournament) -> String {
    let settings = |of: &Tournament| {
        let mut all = vec![
            format!("priority {}", of.priority),
            if of.event.rated == Some(false) { "unrated" } else { "rated" }.into(),
        ];
        all.extend(
            of.boards
                .iter()
                .map(|board| format!("{} rounds of {}", board.rounds, board.configuration.name())),
        );
        if let Some(contest) = &of.contest {
            all.extend(contest.opens_ms.map(|opens| format!("opens {}", time(opens))));
            all.push(format!("closes {}", time(contest.closes_ms)));
            all.push(format!("{} uploads a day", contest.uploads_per_day));
            all.push(format!(
                "a {} final of {} rounds",
                contest.final_format.name(),
                contest.final_rounds
            ));
        }
        all
    };
    let (before, mut changes) = (settings(old), settings(new));
    changes.retain(|setting| !before.contains(setting));
    let code = |of: &Tournament| of.contest.as_ref()?.join_code.clone();
    changes.extend((code(old) != code(new)).then(|| "the join code".to_owned()));
    for (index, engine) in new.engines.iter().enumerate() {
        match old.engines.get(index) {
            None => changes.push(format!("added {}", engine.name)),
            Some(old) if engine.settings.withdrawn && !old.settings.withdrawn => {
                changes.push(format!("withdrew {}", engine.name))
            }
            Some(_) => {}
        }
    }
    format!(
        "{}: {}",
        new.name,
        if changes.is_empty() { "other settings".to_owned() } else { changes.join(", ") }
    )
}
