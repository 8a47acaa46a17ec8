//! Hands a batch's items to its jobs, each item only after those that it waits for.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{BatchItem, ItemResult};
use crate::process;

/// How often a job that has nothing to do looks for an item that has become ready.
const POLL: Duration = Duration::from_millis(20);

/// The items that have not had their turn, and the results of those that have.
pub(super) struct ItemQueue<'a>(Mutex<QueuedItems<'a>>);

/// What the jobs share through an [`ItemQueue`].
struct QueuedItems<'a> {
    waiting: VecDeque<&'a BatchItem>,
    /// The result of each item by its number, or `None` until its turn is over.
    results: BTreeMap<usize, Option<ItemResult>>,
    is_halted: bool,
}

impl<'a> ItemQueue<'a> {
    pub fn new(items: &'a [BatchItem]) -> Self {
        let results = items.iter().map(|it| (it.number, None)).collect();
        Self(Mutex::new(QueuedItems { waiting: items.iter().collect(), results, is_halted: false }))
    }

    /// Takes the first item whose predecessors have had their turns, and waits for one if need be.
    /// It returns `None` once all are taken. After an interrupt nothing starts, so nothing waits.
    pub fn take(&self) -> Option<&'a BatchItem> {
        loop {
            let is_interrupted = process::check_interrupt().is_err();
            let mut items = self.items();
            let is_over = |number: usize| items.results.get(&number).is_none_or(Option::is_some);
            let is_ready = |item: &&BatchItem| item.after.iter().all(|it| is_over(it.number));
            let ready = items.waiting.iter().position(|it| is_interrupted || is_ready(it));
            if ready.is_some() || items.waiting.is_empty() {
                return items.waiting.remove(ready?);
            }
            drop(items);
            let _ = process::sleep(POLL);
        }
    }

    /// Records that a run has stopped for a reason that would stop the others too.
    pub fn halt(&self) {
        self.items().is_halted = true;
    }

    /// Whether no unfinished item is to be worked on any more.
    pub fn is_halted(&self) -> bool {
        process::check_interrupt().is_err() || self.items().is_halted
    }

    pub fn finish(&self, result: ItemResult) {
        self.items().results.insert(result.number, Some(result));
    }

    /// The id of the run that the item with this number has after its turn.
    pub fn run_of(&self, number: usize) -> Option<String> {
        self.items().results.get(&number)?.as_ref()?.run.clone()
    }

    /// The results in the order of the list.
    pub fn into_results(self) -> Vec<ItemResult> {
        let results = std::mem::take(&mut self.items().results);
        let mut results: Vec<_> = results.into_values().flatten().collect();
        results.sort_by_key(|it| it.line);
        results
    }

    fn items(&self) -> MutexGuard<'_, QueuedItems<'a>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
