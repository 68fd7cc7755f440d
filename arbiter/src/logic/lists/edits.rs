//! Renaming, joining, grouping and excluding entries. No edit changes a game, so each can be undone.

use rookery_proto::v1::{EditEntriesRequest, EntryEdit};

use super::Lists;
use crate::logic::error::{Error, Result, invalid};
use crate::logic::fit::{Entries, Scope};
use crate::logic::text::one_line;
use crate::storage::store::{EntryEdits, Transaction};

const MAX_NAME_CHARS: usize = 100;

#[derive(Debug, thiserror::Error)]
enum BadEdit {
    #[error("name at least one entry, and only one to rename")]
    Count,
    #[error("no entry is called {0:.200?}{1}")]
    Unknown(String, String),
    #[error("another entry is called {0:?}; choose another name, or say that the two are the same")]
    NameTaken(String),
    #[error("{0:?} is counted as that entry already, or is that entry")]
    Cycle(String),
}

/// Returns the edits that are not undone. Each `same_as` is an entry's name, and not its key.
pub fn list_edits(tx: &Transaction) -> Result<Vec<EntryEdit>> {
    let edits = tx.entry_edits()?;
    let name_of =
        |key: &String| edits.get(key).map(|it| it.name.clone().unwrap_or(it.entry.clone()));
    let is_made =
        |edit: &&EntryEdit| **edit != EntryEdit { entry: edit.entry.clone(), ..Default::default() };
    let mut items = Vec::from_iter(
        edits
            .values()
            .filter(is_made)
            .map(|it| EntryEdit { same_as: it.same_as.as_ref().and_then(name_of), ..it.clone() }),
    );
    items.sort_by(|a, b| a.entry.cmp(&b.entry));
    Ok(items)
}

impl Lists {
    pub async fn edit_entries(&self, by: String, request: EditEntriesRequest) -> Result<()> {
        if request.entries.is_empty() || request.entries.len() > 1 && !request.name().is_empty() {
            return Err(invalid(BadEdit::Count));
        }
        let fit = self.overall.current(Scope::default()).await?;
        let write = self.tournaments.store.write(move |tx| {
            let mut edits = tx.entry_edits()?;
            request
                .entries
                .iter()
                .try_for_each(|entry| edit(tx, &fit.entries, &mut edits, entry, &request))?;
            let EditEntriesRequest { entries, name, same_as, family, excluded } = request;
            let changes = [
                ("name", name),
                ("same as", same_as),
                ("family", family),
                ("excluded", excluded.map(|it| it.to_string())),
            ];
            let changes = Vec::from_iter(
                changes
                    .into_iter()
                    .filter_map(|(what, value)| Some(format!("{what} {:?}", value?))),
            );
            Ok::<_, Error>(tx.audit(
                &by,
                "edited the entry",
                &format!("{}: {}", entries.join(", "), changes.join(", ")),
                None,
            )?)
        });
        write.await?;
        self.refresh().await
    }
}

fn edit(
    tx: &Transaction,
    entries: &Entries,
    edits: &mut EntryEdits,
    entry: &str,
    request: &EditEntriesRequest,
) -> Result<()> {
    let line = |what, text: &str| {
        (!text.trim().is_empty())
            .then(|| one_line(what, &rookery_text::composed(text), MAX_NAME_CHARS))
            .transpose()
    };
    let (key, mut edit) = require_entry(entries, edits, entry)?;
    let old_name = edit.name.clone().unwrap_or(edit.entry.clone());
    if let Some(name) = &request.name {
        edit.name = line("an entry's name", name)?.filter(|name| *name != edit.entry);
        let new_name = edit.name.clone().unwrap_or(edit.entry.clone());
        if entries.find(&new_name).is_some_and(|other| entries.origins[other].key != key) {
            return Err(invalid(BadEdit::NameTaken(new_name)));
        } else if new_name != old_name {
            rename_in_lists(tx, &old_name, &new_name)?;
        }
    }
    edit.same_as = match request.same_as.as_deref().map(str::trim) {
        None => edit.same_as,
        Some("") => None,
        Some(other) => {
            let (other_key, others_edit) = require_entry(entries, edits, other)?;
            if std::iter::successors(Some(&other_key), |at| edits.get(*at)?.same_as.as_ref())
                .any(|at| *at == key)
            {
                return Err(invalid(BadEdit::Cycle(other.to_owned())));
            }
            // The other entry is saved too, so that `list_edits` can show its name.
            tx.save_entry_edit(&other_key, &others_edit)?;
            Some(other_key)
        }
    };
    edit.family = request
        .family
        .as_ref()
        .map_or(Ok(edit.family), |family| line("a family's name", family))?;
    edit.excluded = request.excluded.unwrap_or(edit.excluded);
    tx.save_entry_edit(&key, &edit)?;
    edits.insert(key, edit);
    Ok(())
}

/// Returns an entry's key and its edits so far. An entry whose games are all deleted is still found by its edits.
fn require_entry(
    entries: &Entries,
    edits: &EntryEdits,
    typed: &str,
) -> Result<(String, EntryEdit)> {
    let name = rookery_text::composed(typed.trim());
    if let Some(origin) = entries.find(&name).map(|entry| &entries.origins[entry]) {
        return Ok((
            origin.key.clone(),
            EntryEdit {
                entry: origin.name.clone(),
                ..edits.get(&origin.key).cloned().unwrap_or_default()
            },
        ));
    }
    let gone = edits.iter().find(|(_, it)| it.entry == name || it.name() == name);
    gone.map(|(key, edit)| (key.clone(), edit.clone())).ok_or_else(|| {
        let nearest =
            rookery_rules::nearest_name(&name, entries.standings.iter().map(|it| &it.engine));
        invalid(BadEdit::Unknown(
            name.clone(),
            nearest.map(|it| format!("; did you mean {it:?}?")).unwrap_or_default(),
        ))
    })
}

fn rename_in_lists(tx: &Transaction, old: &str, new: &str) -> Result<()> {
    for mut list in tx.rating_lists()?.into_iter().map(|it| it.settings) {
        for anchor in list.filter.iter_mut().flat_map(|filter| &mut filter.anchors) {
            if let Some((_, elo)) = anchor
                .rsplit_once('=')
                .filter(|(name, _)| rookery_text::composed(name.trim()) == old)
            {
                *anchor = format!("{new}={elo}");
            }
        }
        let key = list.anchor_keys.remove(old);
        list.anchor_keys.extend(key.map(|key| (new.to_owned(), key)));
        tx.save_list(&list)?;
    }
    Ok(())
}
