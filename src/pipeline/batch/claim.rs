//! Keeps two batches from working on the same items. The list's file cannot serve as the lock,
//! since editors replace it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::store::{BatchLock, Store};

/// The list and the items that a live batch is working on, so that no other batch takes them.
#[derive(Serialize, Deserialize)]
pub(super) struct BatchClaim {
    /// The list's name, and then its other names.
    pub names: Vec<String>,
    /// Whether the batch takes only a part of the list, with `--shard`.
    pub is_shard: bool,
    /// The ids of its items.
    pub items: HashSet<String>,
}

impl BatchClaim {
    /// Stores the claim, which lasts as long as the returned lock. Fails if one of the `others`
    /// works on the same list, unless both are shards with no item in common.
    pub fn register(&self, others: &[Self], store: &Store, guard: &BatchLock) -> Result<BatchLock> {
        let clashes = |other: &&Self| {
            let is_same_list = other.names.first().is_some_and(|it| self.names.contains(it));
            (is_same_list && !(self.is_shard && other.is_shard))
                || !self.items.is_disjoint(&other.items)
        };
        let Some(other) = others.iter().find(clashes) else { return store.claim(self, guard) };
        let name = other.names.first().filter(|&it| Some(it) != self.names.first());
        let name = name.map(|it| format!(", under the name {it}")).unwrap_or_default();
        let hint = "start this one when it has ended; `karajan list` shows its runs";
        Err(Error::usage(format!("another batch is at work on this list{name}"), hint))
    }
}
