//! Starting an event's next stage, and starting it again if a ruling changes who advances.

use rookery_proto::v1::{Standing, State};
use rookery_tournament::{Engine, Format, Tournament, TournamentId};

use super::{begin_stage, new_id};
use crate::model::schedule::Schedule;
use crate::storage::store::{Result, Transaction};

/// Call this when a tournament finishes, with its standings. Returns the tournaments that were started or cancelled.
pub fn advance(
    tx: &Transaction,
    schedule: &Schedule,
    standings: &[Standing],
) -> Result<Vec<TournamentId>> {
    let (id, event) = (schedule.id, schedule.with_suspended_withdrawn());
    let Some(stage) = event.event.next_stages.first() else { return Ok(Vec::new()) };
    // Editing a finished stage makes it finish again, which must not replace the later stages.
    if !tx.note_advance(id)? {
        return Ok(Vec::new());
    }
    let engine = |standing: &Standing| {
        event
            .engines
            .iter()
            .find(|it| it.name == standing.engine && !it.settings.withdrawn)
            .cloned()
    };
    let best: Vec<Engine> = standings.iter().filter_map(engine).take(stage.top as usize).collect();
    let wanted =
        schedule.with_unused_openings().followed_by(stage, best, event.seed.wrapping_add(1));

    let (mut changed, (_, mut old)) = (Vec::new(), tx.neighbouring_stages(id)?);
    if let (Some(old), Some(wanted)) = (old, &wanted)
        && seeds(&tx.schedule_of(old)?.tournament) == seeds(wanted)
    {
        return Ok(changed);
    }
    while let Some(replaced) = old {
        let cancelled = tx.schedule_of(replaced)?;
        let mut unrated = cancelled.tournament.clone();
        unrated.event.rated = Some(false);
        tx.save(&Schedule::new(
            replaced,
            cancelled.kind,
            unrated,
            cancelled.batches.clone(),
            tx.books(),
        ))?;
        tx.set_state(replaced, State::Cancelled, None)?;
        changed.push(replaced);
        old = tx.neighbouring_stages(replaced)?.1;
    }
    tx.set_next_stage(id, None)?;
    if let Some(next) = wanted {
        let next_id = new_id()?;
        tx.audit("", "started", &next.name, Some(next_id))?;
        begin_stage(tx, next_id, schedule.kind, next)?;
        tx.set_tournament_owner(next_id, &tx.tournament_owner(id)?.unwrap_or_default())?;
        tx.set_next_stage(id, Some(next_id))?;
        changed.push(next_id);
    }
    Ok(changed)
}

/// Returns the engines' names. Their order matters only where it decides who meets whom, and who wins a tie.
fn seeds(stage: &Tournament) -> Vec<&str> {
    let mut names = Vec::from_iter(stage.engines.iter().map(|engine| engine.name.as_str()));
    if !matches!(stage.format, Format::Knockout { .. }) {
        names.sort_unstable();
    }
    names
}
