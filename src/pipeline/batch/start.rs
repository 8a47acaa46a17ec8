//! The starting point of a batch, kept on disk so that a batch that is started again stays on it.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::identity::words_of;
use super::{Batch, BatchItem, RunReceipt};
use crate::error::{Error, Result};
use crate::pipeline::{Run, StartingPoint, UsageTracker};
use crate::store::new_id;
use crate::workspace::Repository;

/// The stored record of where a batch began. A list is used again and again, so the record applies
/// only until the tasks that were open then have their verdicts.
#[derive(Serialize, Deserialize)]
struct BatchStart {
    /// The name of the list.
    batch: String,
    /// The record's id, which sorts before the id of every run that was made from it.
    id: String,
    /// `--base-branch`, as it was typed.
    base: Option<String>,
    start: StartingPoint,
    /// The tasks that were open, in all shards.
    tasks: Vec<String>,
    /// The ids of their items. An earlier release stored none.
    #[serde(default)]
    items: HashSet<String>,
}

impl BatchStart {
    /// Whether any of these items was open when the batch began.
    fn has_any<'a>(&self, mut items: impl Iterator<Item = &'a BatchItem>) -> bool {
        if !self.items.is_empty() {
            return items.any(|it| self.items.contains(&it.identity.id));
        }
        let words: HashSet<_> = self.tasks.iter().map(|task| words_of(task)).collect();
        items.any(|item| item.words.iter().any(|it| words.contains(it)))
    }
}

impl Batch {
    /// The starting point for the items that have no run yet. An unfinished batch stays where it
    /// began, unless `base` names something else now. A new one starts at `base`, or at `HEAD`.
    pub fn starting_point(
        &self,
        repository: &Repository,
        base: Option<&str>,
    ) -> Result<StartingPoint> {
        let earlier = match self.newest_record() {
            Some(record) => {
                let is_same_base = base.is_none() || base == record.base.as_deref();
                (is_same_base && self.continues(&record)).then_some(record.start)
            }
            None if base.is_none() => self.start_of_stopped_run(repository)?,
            None => None,
        };
        let Some(start) = earlier else { return StartingPoint::find(repository, base) };
        if self.has_items_to_start() && repository.resolve(&start.commit.to_string())?.is_none() {
            return Err(Error::usage(
                format!("git has discarded commit {:.12}, at which the batch began", start.commit),
                "name another base for the rest with --base-branch",
            ));
        }
        Ok(start)
    }

    /// Stores the starting point, unless the batch continues from a stored one that is the same.
    pub fn keep_starting_point(&self, start: &StartingPoint, base: Option<&str>) -> Result<()> {
        let records = self.records();
        let is_kept = records.iter().any(|(_, it)| it.start == *start && self.continues(it));
        if is_kept || !self.has_items_to_start() {
            return Ok(());
        }
        let record = BatchStart {
            batch: self.name.clone(),
            id: new_id(),
            base: base.map(str::to_owned),
            start: start.clone(),
            tasks: self.open_items.iter().map(|it| it.task.clone()).collect(),
            items: self.open_items.iter().map(|it| it.identity.id.clone()).collect(),
        };
        self.store.write_batch(&record.id, &serde_json::to_vec(&record)?)?;
        for (path, _) in records.iter().filter(|(_, it)| it.batch == self.name) {
            // Another shard may have removed it.
            let _ = std::fs::remove_file(path);
        }
        Ok(())
    }

    /// A warning that `base`, or else `HEAD`, has moved away from `start`, if any item still needs
    /// a run.
    pub(super) fn notice_if_moved(
        &self,
        repository: &Repository,
        start: &StartingPoint,
        base: Option<&str>,
    ) -> Option<String> {
        let is_same =
            |now: StartingPoint| now.commit == start.commit && now.reference == start.reference;
        if !self.has_items_to_start() || StartingPoint::find(repository, base).is_ok_and(is_same) {
            return None;
        }
        let branch =
            start.reference.as_ref().map_or(String::new(), |_| format!(" of {}", start.name()));
        let (base, commit) = (base.unwrap_or("HEAD"), &start.commit);
        Some(format!(
            "{base} has moved, but the batch stays on commit {commit:.12}{branch}, where it began; \
             another --base-branch moves the items that have not started"
        ))
    }

    /// Whether any item still needs a run.
    pub fn has_items_to_start(&self) -> bool {
        self.items.iter().any(|item| item.run.is_none())
    }

    /// Tells the tracker what the list's runs have spent. A removed run counts until its batch is
    /// over.
    pub(super) fn count_spending(&self, tracker: &UsageTracker) {
        let since = self.newest_record().filter(|it| self.continues(it)).map(|it| it.id);
        for receipt in &self.runs {
            if receipt.has_folder || since.as_ref().is_some_and(|id| receipt.run >= *id) {
                tracker.note_spending(&receipt.run, receipt.spending());
            }
        }
    }

    /// Whether this batch continues the one in `record`. A batch that made no run does not count as
    /// begun, since the user may have had to commit a repair first.
    fn continues(&self, record: &BatchStart) -> bool {
        let has_begun = self.runs.first().is_some_and(|it| it.run >= record.id);
        let has_stopped_run = self.unfinished_items().any(|it| it.run.is_some());
        (has_begun || has_stopped_run) && record.has_any(self.unfinished_items())
    }

    fn unfinished_items(&self) -> impl Iterator<Item = &BatchItem> {
        self.items.iter().filter(|item| item.verdict().is_none())
    }

    /// The starting point of an unfinished item's run. It stands in for the record, which earlier
    /// releases did not store.
    fn start_of_stopped_run(&self, repository: &Repository) -> Result<Option<StartingPoint>> {
        let load = |it: &RunReceipt| self.store.find(Some(&it.run)).and_then(Run::load).ok();
        let mut runs = self.unfinished_items().flat_map(|item| &item.run).filter_map(load);
        match runs.find(|run| run.state.start.after.is_empty()) {
            Some(run) if repository.has_tree(&run.state.start.base_tree)? => {
                StartingPoint::of_run(repository, &run.state.start).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn newest_record(&self) -> Option<BatchStart> {
        self.records().into_iter().map(|(_, record)| record).max_by(|a, b| a.id.cmp(&b.id))
    }

    /// The stored starting points that belong to this list, each with its path.
    fn records(&self) -> Vec<(PathBuf, BatchStart)> {
        let files = std::fs::read_dir(self.store.batches_path()).into_iter().flatten().flatten();
        let read = |path: PathBuf| {
            let record: BatchStart = serde_json::from_slice(&std::fs::read(&path).ok()?).ok()?;
            let is_ours = self.names.contains(&record.batch)
                || self.open_items.iter().any(|it| record.items.contains(&it.identity.id));
            (is_ours && path.ends_with(&record.id)).then_some((path, record))
        };
        files.map(|file| file.path()).filter_map(read).collect()
    }
}
