//! The record of a list: every item that it has had, with the id by which its run is found.
//!
//! Each name of a list has a record. A list that was moved or copied is told by its items, and takes
//! their ids from the record of its other name.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Receipt;
use super::identity::{Identity, Likeness, Sighting, recognise};
use crate::error::Result;
use crate::store::{BatchLock, Store, new_id};
use crate::text;

#[derive(Default, Serialize, Deserialize)]
struct List {
    name: String,
    items: Vec<Identity>,
}

/// The records of all lists, with the names of their files.
pub(super) struct Records(Vec<(String, List)>);

/// What the records say of a list as it is now.
pub(super) struct Recognition {
    /// Its name, and then its other names.
    pub names: Vec<String>,
    /// One for each sighting. A repetition has that of the item which it repeats.
    pub identities: Vec<Identity>,
    /// The items that the list had once, and has no longer.
    former: Vec<Identity>,
    /// The sightings that are known by their words alone, and what each stood under before.
    pub moved: HashMap<usize, Vec<String>>,
    /// The other names from which it has just taken items that have runs.
    pub lenders: Vec<String>,
}

impl Records {
    /// A run whose item is in no record adds it: an earlier release made it, or the record is lost.
    pub fn load(store: &Store, receipts: &[Receipt]) -> Result<Self> {
        let mut records = Self(store.lists()?);
        let items = records.0.iter().flat_map(|(_, list)| &list.items);
        let mut ids: HashSet<_> = items.map(|it| it.id.clone()).collect();
        let mut inherited = HashSet::new();
        for receipt in receipts {
            let identity = match &receipt.item {
                Some(identity) => identity.clone(),
                // Only the newest run for some words counts.
                None if inherited.insert((&receipt.batch, text::wording(&receipt.task))) => {
                    let (id, text) = (receipt.run.clone(), receipt.task.clone());
                    Identity { id, text, context: None, qualifier: Vec::new(), is_listed: true }
                }
                None => continue,
            };
            if ids.insert(identity.id.clone()) {
                records.of(&receipt.batch).1.items.push(identity);
            }
        }
        Ok(records)
    }

    fn of(&mut self, name: &str) -> &mut (String, List) {
        let at = self.0.iter().position(|(_, list)| list.name == name).unwrap_or_else(|| {
            self.0.push((new_id(), List { name: name.into(), items: Vec::new() }));
            self.0.len() - 1
        });
        &mut self.0[at]
    }

    /// `runs` has the newest run of each item, by the item's id.
    pub fn recognise(
        &self,
        name: &str,
        project: &Path,
        sightings: &[Sighting],
        runs: &HashMap<&str, &Receipt>,
    ) -> Recognition {
        let mut names = vec![name.to_owned()];
        let lists = || self.0.iter().map(|(_, list)| list);
        let own = lists().filter(|it| it.name == name).flat_map(|it| &it.items);
        let mut known: Vec<_> = own.cloned().collect();
        let (mut lenders, mut borrowed) = (HashMap::new(), HashSet::new());
        let mut ids: HashSet<_> = known.iter().map(|it| it.id.clone()).collect();
        for other in lists().filter(|it| it.name != name) {
            let is_gone = !project.join(&other.name).is_file();
            if other.is_same_list(sightings, is_gone) {
                names.push(other.name.clone());
                for item in other.items.iter().filter(|it| ids.insert(it.id.clone())) {
                    lenders.insert(item.id.clone(), &other.name);
                    borrowed.extend((!is_gone).then(|| item.id.clone()));
                    known.push(Identity { is_listed: item.is_listed && is_gone, ..item.clone() });
                }
            }
        }
        known.sort_by_key(|it| !runs.contains_key(&*it.id));
        let found = recognise(sightings, &known);
        let identities = identities(sightings, &known, &found, runs);
        let moved = moves(&known, &found);
        let listed: HashSet<_> = identities.iter().map(|it| &it.id).collect();
        known.retain(|it| !listed.contains(&it.id) && !borrowed.contains(&it.id));
        let has_run = identities.iter().filter(|it| runs.contains_key(&*it.id));
        let lenders: HashSet<_> = has_run.filter_map(|it| lenders.get(&it.id).copied()).collect();
        Recognition {
            lenders: names.iter().filter(|it| lenders.contains(it)).cloned().collect(),
            names,
            former: known.into_iter().map(|it| Identity { is_listed: false, ..it }).collect(),
            moved,
            identities,
        }
    }

    pub fn save(&mut self, seen: &Recognition, store: &Store, guard: &BatchLock) -> Result<()> {
        let (file, list) = self.of(&seen.names[0]);
        let mut ids = HashSet::new();
        list.items = seen.all().filter(|it| ids.insert(&it.id)).cloned().collect();
        store.write_list(file, list, guard)
    }
}

impl Recognition {
    /// Every item that the list has or had.
    pub fn all(&self) -> impl Iterator<Item = &Identity> {
        self.identities.iter().chain(&self.former)
    }
}

fn moves(known: &[Identity], found: &[Option<(usize, Likeness)>]) -> HashMap<usize, Vec<String>> {
    let origin = |(index, found): (usize, &Option<(usize, Likeness)>)| {
        let (at, _) = found.filter(|it| it.1 == Likeness::Moved)?;
        Some((index, known[at].context.clone()?))
    };
    found.iter().enumerate().filter_map(origin).collect()
}

/// The known identity of each sighting, or a new one.
fn identities(
    sightings: &[Sighting],
    known: &[Identity],
    found: &[Option<(usize, Likeness)>],
    runs: &HashMap<&str, &Receipt>,
) -> Vec<Identity> {
    let (stem, mut departures) = (new_id(), HashMap::<Vec<String>, usize>::new());
    for origin in moves(known, found).into_values() {
        *departures.entry(origin).or_default() += 1;
    }
    let identify = |index: usize| {
        let it = &sightings[index];
        let now = Identity {
            id: format!("{stem}-{index}"),
            text: it.checkbox.text.clone(),
            context: Some(it.checkbox.context.clone()),
            qualifier: it.qualifier.clone(),
            is_listed: true,
        };
        let Some((at, likeness)) = found[index] else { return now };
        let then = known[at].clone();
        let left_alone = then.context.as_ref().and_then(|it| departures.get(it)) == Some(&1);
        match likeness {
            // It keeps its old place, so that an item which turns up there is the one that was run.
            // If several left together, it is their heading that changed.
            Likeness::Moved if left_alone && runs.contains_key(&*then.id) => {
                Identity { is_listed: true, ..then }
            }
            _ if now.qualifier.is_empty() => {
                Identity { id: then.id, qualifier: then.qualifier, ..now }
            }
            _ => Identity { id: then.id, ..now },
        }
    };
    sightings.iter().enumerate().map(|(index, it)| identify(it.repeats.unwrap_or(index))).collect()
}

impl List {
    /// Whether the sightings are of this list, under another name. Two lists may have a few items
    /// like "Update the changelog" in common, so it takes more while this one's file is still there.
    fn is_same_list(&self, sightings: &[Sighting], is_gone: bool) -> bool {
        let found = recognise(sightings, &self.items);
        let alike = found.iter().flatten().count();
        let same = found.iter().flatten().filter(|it| it.1 != Likeness::Moved).count();
        let here = sightings.iter().filter(|it| it.repeats.is_none()).count();
        let there = self.items.iter().filter(|it| it.is_listed).count();
        let (fewer, more) = (here.min(there), here.max(there));
        if is_gone {
            (same > 0 && 2 * same >= fewer) || (alike > 1 && 2 * alike > more)
        } else {
            (same > 0 && 4 * same >= 3 * more) || (same > 1 && same >= fewer)
        }
    }
}
