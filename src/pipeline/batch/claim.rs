//! What a batch at work has taken on. The list's file is not locked, since editors replace it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::store::{BatchLock, Store};

/// The list and the items that a live batch is working on, so that no other batch takes them.
#[derive(Serialize, Deserialize)]
pub(super) struct BatchClaim {
    /// The list's name, and then its other names.
    pub names: Vec<String>,
    pub is_shard: bool,
    /// The ids of its items.
    pub items: HashSet<String>,
}

impl BatchClaim {
    /// Fails if one of the `others` is at work on the list, unless both are shards with no item in
    /// common.
    pub fn register(&self, others: &[Self], store: &Store, guard: &BatchLock) -> Result<BatchLock> {
        let clashes = |other: &&Self| {
            let is_same_list = other.names.first().is_some_and(|it| self.names.contains(it));
            (is_same_list && !(self.is_shard && other.is_shard))
                || !self.items.is_disjoint(&other.items)
        };
        let Some(other) = others.iter().find(clashes) else { return store.claim(self, guard) };
        let name = other.names.first().filter(|&it| Some(it) != self.names.first());
        let name = name.map(|it| format!(", under the name {it}")).unwrap_or_default();
        Err(Error::usage(
            format!("another batch is at work on this list{name}"),
            "start this one when it has ended; `karajan list` shows its runs",
        ))
    }
}
