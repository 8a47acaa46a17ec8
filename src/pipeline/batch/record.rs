//! The record of a list: every item that it has had, with the id by which its run is found.
//!
//! Each name of a list has its own record. A list that was moved or copied is recognised by its
//! items, and takes their ids from the record of its other name.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::RunReceipt;
use super::identity::{ItemIdentity, ItemMatch, ListedItem, MatchKind, recognise, words_of};
use crate::error::Result;
use crate::store::{BatchLock, Store, new_id};

/// The stored record of one list: every item that the list with this name has had.
#[derive(Default, Serialize, Deserialize)]
struct ListRecord {
    name: String,
    items: Vec<ItemIdentity>,
}

/// The records of all lists, each with the name of the file that stores it.
pub(super) struct ListRecords(Vec<(String, ListRecord)>);

/// The result of matching a list, as it is now, with the records.
pub(super) struct ListMatch {
    /// The list's name, and then its other names.
    pub names: Vec<String>,
    /// The identity of each listed item. A repeated item has the identity of the item that it
    /// repeats.
    pub identities: Vec<ItemIdentity>,
    /// The items that the list had once, and has no longer.
    former: Vec<ItemIdentity>,
    /// The former headings of each item that was recognised by its words alone, by its index.
    pub moved: HashMap<usize, Vec<String>>,
    /// The other names from whose records the list has just taken items that have runs.
    pub earlier_names: Vec<String>,
}

impl ListRecords {
    /// Reads the records, and adds the item of any run that is in none of them. Such a run was made
    /// by an earlier release, or its record is lost.
    pub fn load(store: &Store, receipts: &[RunReceipt]) -> Result<Self> {
        let mut records = Self(store.lists()?);
        let items = records.0.iter().flat_map(|(_, list)| &list.items);
        let mut ids: HashSet<_> = items.map(|it| it.id.clone()).collect();
        let mut from_earlier_release = HashSet::new();
        for receipt in receipts {
            let identity = match &receipt.item {
                Some(identity) => identity.clone(),
                // Of an earlier release's runs with the same words, only the newest counts.
                None if from_earlier_release.insert((&receipt.batch, words_of(&receipt.task))) => {
                    let (id, text) = (receipt.run.clone(), receipt.task.clone());
                    ItemIdentity { id, text, context: None, qualifier: Vec::new(), is_listed: true }
                }
                None => continue,
            };
            if ids.insert(identity.id.clone()) {
                records.of(&receipt.batch).1.items.push(identity);
            }
        }
        Ok(records)
    }

    /// The record of the list with this name, which is created if there is none.
    fn of(&mut self, name: &str) -> &mut (String, ListRecord) {
        let at = self.0.iter().position(|(_, list)| list.name == name).unwrap_or_else(|| {
            self.0.push((new_id(), ListRecord { name: name.into(), items: Vec::new() }));
            self.0.len() - 1
        });
        &mut self.0[at]
    }

    /// Matches the listed items with those of the list's own record, and of the records that it was
    /// moved or copied from. `runs` has the newest run of each item, by the item's id.
    pub fn recognise(
        &self,
        name: &str,
        project: &Path,
        listed: &[ListedItem],
        runs: &HashMap<&str, &RunReceipt>,
    ) -> ListMatch {
        let mut names = vec![name.to_owned()];
        let lists = || self.0.iter().map(|(_, list)| list);
        let own = lists().filter(|it| it.name == name).flat_map(|it| &it.items);
        let mut known: Vec<_> = own.cloned().collect();
        let (mut earlier_names, mut borrowed) = (HashMap::new(), HashSet::new());
        let mut ids: HashSet<_> = known.iter().map(|it| it.id.clone()).collect();
        for other in lists().filter(|it| it.name != name) {
            let is_gone = !project.join(&other.name).is_file();
            if other.is_same_list(listed, is_gone) {
                names.push(other.name.clone());
                for item in other.items.iter().filter(|it| ids.insert(it.id.clone())) {
                    earlier_names.insert(item.id.clone(), &other.name);
                    borrowed.extend((!is_gone).then(|| item.id.clone()));
                    let is_listed = item.is_listed && is_gone;
                    known.push(ItemIdentity { is_listed, ..item.clone() });
                }
            }
        }
        known.sort_by_key(|it| !runs.contains_key(&*it.id));
        let matches = recognise(listed, &known);
        let moved = moves(&known, &matches);
        let identities = identities(listed, &known, &matches, runs);
        let current_ids: HashSet<_> = identities.iter().map(|it| &it.id).collect();
        known.retain(|it| !current_ids.contains(&it.id) && !borrowed.contains(&it.id));
        let has_run = identities.iter().filter(|it| runs.contains_key(&*it.id));
        let earlier_names: HashSet<_> =
            has_run.filter_map(|it| earlier_names.get(&it.id).copied()).collect();
        ListMatch {
            earlier_names: names.iter().filter(|it| earlier_names.contains(it)).cloned().collect(),
            names,
            former: known.into_iter().map(|it| ItemIdentity { is_listed: false, ..it }).collect(),
            moved,
            identities,
        }
    }

    /// Stores the matched items as the list's record.
    pub fn save(&mut self, matched: &ListMatch, store: &Store, guard: &BatchLock) -> Result<()> {
        let (file, list) = self.of(&matched.names[0]);
        let mut ids = HashSet::new();
        list.items = matched.all().filter(|it| ids.insert(&it.id)).cloned().collect();
        store.write_list(file, list, guard)
    }
}

impl ListMatch {
    /// Every item that the list has or had.
    pub fn all(&self) -> impl Iterator<Item = &ItemIdentity> {
        self.identities.iter().chain(&self.former)
    }
}

/// The former headings of each listed item that has moved, by the item's index.
fn moves(known: &[ItemIdentity], matches: &[ItemMatch]) -> HashMap<usize, Vec<String>> {
    let origin = |(index, matched): (usize, &ItemMatch)| {
        let (at, _) = matched.filter(|it| it.1 == MatchKind::Moved)?;
        Some((index, known[at].context.clone()?))
    };
    matches.iter().enumerate().filter_map(origin).collect()
}

/// The known identity of each listed item, or a new one.
fn identities(
    listed: &[ListedItem],
    known: &[ItemIdentity],
    matches: &[ItemMatch],
    runs: &HashMap<&str, &RunReceipt>,
) -> Vec<ItemIdentity> {
    let (stem, mut departures) = (new_id(), HashMap::<Vec<String>, usize>::new());
    for origin in moves(known, matches).into_values() {
        *departures.entry(origin).or_default() += 1;
    }
    let identify = |index: usize| {
        let it = &listed[index];
        let now = ItemIdentity {
            id: format!("{stem}-{index}"),
            text: it.checkbox.text.clone(),
            context: Some(it.checkbox.context.clone()),
            qualifier: it.qualifier.clone(),
            is_listed: true,
        };
        let Some((at, kind)) = matches[index] else { return now };
        let then = known[at].clone();
        let left_alone = then.context.as_ref().and_then(|it| departures.get(it)) == Some(&1);
        match kind {
            // An item that moved alone keeps its old headings, so that an item which appears under
            // them later is taken for the one that was run. If several items moved together, their
            // heading was renamed.
            MatchKind::Moved if left_alone && runs.contains_key(&*then.id) => {
                ItemIdentity { is_listed: true, ..then }
            }
            _ if now.qualifier.is_empty() => {
                ItemIdentity { id: then.id, qualifier: then.qualifier, ..now }
            }
            _ => ItemIdentity { id: then.id, ..now },
        }
    };
    listed.iter().enumerate().map(|(index, it)| identify(it.repeats.unwrap_or(index))).collect()
}

impl ListRecord {
    /// Whether the listed items are this list under another name. Two lists may have a few items
    /// like "Update the changelog" in common, so more items must match unless this list's file
    /// `is_gone`.
    fn is_same_list(&self, listed: &[ListedItem], is_gone: bool) -> bool {
        let matches = recognise(listed, &self.items);
        let alike = matches.iter().flatten().count();
        let same = matches.iter().flatten().filter(|it| it.1 != MatchKind::Moved).count();
        let here = listed.iter().filter(|it| it.repeats.is_none()).count();
        let there = self.items.iter().filter(|it| it.is_listed).count();
        let (fewer, more) = (here.min(there), here.max(there));
        if is_gone {
            (same > 0 && 2 * same >= fewer) || (alike > 1 && 2 * alike > more)
        } else {
            (same > 0 && 4 * same >= 3 * more) || (same > 1 && same >= fewer)
        }
    }
}
