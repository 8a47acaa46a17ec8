//! Decides whether an item that waits for others can start, and from whose results.

use tracing::debug;

use super::queue::ItemQueue;
use super::{BatchItem, ItemResult, RunReceipt};
use crate::error::Result;
use crate::pipeline::lifecycle::predecessors::Predecessor;
use crate::pipeline::{Run, RunOutcome, RunStatus};
use crate::store::Store;
use crate::workspace::Repository;

/// An item that another one waits for.
#[derive(Debug, Clone)]
pub struct AwaitedItem {
    pub number: usize,
    /// Whether it needs no run, because it is ticked or was done as a part of its parent.
    pub(super) is_done: bool,
    /// The newest run that it had when the batch began.
    pub(super) run: Option<RunReceipt>,
}

/// The results that `item` starts from. If it has to wait, this is `None`, and `result` says why.
pub(super) fn predecessors_of(
    item: &BatchItem,
    queue: &ItemQueue,
    (store, repository): (&Store, &Repository),
    result: &mut ItemResult,
) -> Result<Option<Vec<Predecessor>>> {
    let (mut predecessors, mut reasons) = (Vec::new(), Vec::new());
    for awaited in &item.after {
        if awaited.is_done {
            predecessors.extend(awaited.result_of_done_item(store, repository)?);
            continue;
        }
        let earlier = awaited.run.as_ref();
        let id = queue.run_of(awaited.number).or_else(|| Some(earlier?.run.clone()));
        // The run is read anew, since the user's hook may have resumed it.
        let run = id.as_deref().and_then(|id| store.find(Some(id)).and_then(Run::load).ok());
        let status = run.map(|it| it.status()).or_else(|| earlier?.verdict.map(RunStatus::from));
        let state = match (id, status) {
            (Some(id), Some(RunStatus::Accepted) | None) => {
                predecessors.push(Predecessor::find(store, repository, &id)?);
                continue;
            }
            (None, _) => "has not started".into(),
            (Some(id), Some(RunStatus::Failed)) => format!("has failed (run {id})"),
            (Some(id), Some(status)) => format!("is {status} (run {id})"),
        };
        result.waits_for.push(awaited.number);
        reasons.push(format!("item {}, which {state}", awaited.number));
    }
    if reasons.is_empty() {
        return Ok(Some(predecessors));
    }
    debug!(item = item.number, waits_for = ?result.waits_for, "the item cannot start");
    result.error = Some(format!("waits for {}", reasons.join(", and for ")));
    result.hint = Some("once that is accepted, run the batch again".into());
    Ok(None)
}

impl AwaitedItem {
    /// The result of its run, if that was accepted and has not been thrown away. An item that is
    /// ticked as soon as it has a pull request may not be in the batch's starting point yet.
    fn result_of_done_item(
        &self,
        store: &Store,
        repository: &Repository,
    ) -> Result<Option<Predecessor>> {
        let accepted = self.run.iter().find(|it| it.verdict == Some(RunOutcome::Accepted));
        let found = accepted.and_then(|it| Predecessor::find(store, repository, &it.run).ok());
        let Some(predecessor) = found else { return Ok(None) };
        let is_kept = repository.reference(&predecessor.reference())?.is_some()
            || predecessor.merged_into(repository)?.is_some();
        Ok(is_kept.then_some(predecessor))
    }
}
