//! A Markdown checklist of tasks, and how far earlier batches have come with each.

use std::path::Path;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Outcome, Pool, Run};
use crate::error::{Error, Result};
use crate::store::{Store, write_atomically};
use crate::text;

/// The `index`th of `count` parts of a list, counting from 1.
#[derive(Debug, Clone, Copy)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard
            .filter(|it| (1..=it.count).contains(&it.index))
            .ok_or("write I/N with I from 1 to N, like 2/4")
    }
}

#[derive(Debug, Clone)]
pub struct Item {
    /// Its place in the list, ticked items included, so that ticking one moves no other.
    pub number: usize,
    pub task: String,
    /// The newest run for it.
    pub run: Option<String>,
    pub verdict: Option<Outcome>,
}

pub struct Batch {
    /// The list's path from the project, by which its runs are known.
    pub name: String,
    pub items: Vec<Item>,
    pub pool: Pool,
    /// The tasks that are not ticked, in all shards.
    pub(super) open_tasks: Vec<String>,
    /// The id of the last run that was made for the list.
    pub(super) newest_run: Option<String>,
    pub(super) store: Store,
    _lock: std::fs::File,
}

impl Batch {
    pub fn open(file: &Path, project: &Path, shard: Option<Shard>) -> Result<Self> {
        let unreadable =
            |error| Error::usage(error, "give a Markdown file with items like `- [ ] Fix …`");
        let list = text::read(file).map_err(unreadable)?;
        let lock = fs_err::File::open(file)?.into_file();
        // Shards have no item in common, so they may run side by side.
        let locked = if shard.is_some() { lock.try_lock_shared() } else { lock.try_lock() };
        locked.map_err(|_| {
            Error::usage("another batch is at work on this list", "see `karajan list`")
        })?;
        let path = file.canonicalize().unwrap_or_else(|_| file.into());
        let name = path.strip_prefix(project).unwrap_or(&path).display().to_string();
        let Some(mut items) = open_items(&list) else {
            return Err(unreadable(std::io::Error::other(format!(
                "{} has no checklist",
                file.display()
            ))));
        };
        let open_tasks = items.iter().map(|item| item.task.clone()).collect();
        items.retain(|item| shard.is_none_or(|it| (item.number - 1) % it.count == it.index - 1));
        let (pool, store) = (Pool::default(), Store::of(project));
        let mut batch =
            Self { name, items, pool, open_tasks, newest_run: None, store, _lock: lock };
        batch.recall()?;
        Ok(batch)
    }

    fn recall(&mut self) -> Result<()> {
        let mut known = Vec::new();
        for run in self.store.runs()?.into_iter().filter_map(|folder| Run::load(folder).ok()) {
            if run.state.start.batch.as_ref() == Some(&self.name) {
                self.pool.note_spending(&run.folder.id, run.state.ledger.clone());
                known.extend(Receipt::of(&run)?);
            }
        }
        for file in std::fs::read_dir(self.store.receipts_path()).into_iter().flatten().flatten() {
            known.extend(serde_json::from_slice::<Receipt>(&fs_err::read(file.path())?));
        }
        known.sort_by(|a, b| b.run.cmp(&a.run));
        self.newest_run = known.iter().find(|it| it.batch == self.name).map(|it| it.run.clone());
        for item in &mut self.items {
            if let Some(receipt) =
                known.iter().find(|it| it.batch == self.name && it.task == item.task)
            {
                (item.run, item.verdict) = (Some(receipt.run.clone()), receipt.verdict);
            }
        }
        Ok(())
    }
}

/// What a batch needs to know of a run.
#[derive(Serialize, Deserialize)]
struct Receipt {
    batch: String,
    task: String,
    run: String,
    verdict: Option<Outcome>,
}

impl Receipt {
    fn of(run: &Run) -> Result<Option<Self>> {
        let Some(batch) = run.state.start.batch.clone() else { return Ok(None) };
        let verdict =
            run.state.ending.as_ref().map(|ending| ending.state).filter(|it| it.is_final());
        Ok(Some(Self {
            batch,
            task: run.exact_task()?.trim().to_owned(),
            run: run.folder.id.clone(),
            verdict,
        }))
    }
}

/// It outlives the run's folder, so that pruning that does not have the task paid for again.
pub(super) fn leave_receipt(run: &Run, store: &Store) -> Result<()> {
    let Some(receipt) = Receipt::of(run)?.filter(|it| it.verdict.is_some()) else { return Ok(()) };
    write_atomically(&store.receipts_path().join(&receipt.run), &serde_json::to_vec(&receipt)?[..])
}

/// An item takes the indented lines under it, nested checklists included. `None` without a list.
fn open_items(list: &str) -> Option<Vec<Item>> {
    static BOX: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*(?:[-*+]|\d+[.)])\s+\[([ xX])\]\s+(\S.*)").expect("the pattern is valid")
    });
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut items, mut number, mut is_fenced) = (Vec::<Item>::new(), 0, false);
    let mut lines = list.lines().peekable();
    while let Some(line) = lines.next() {
        is_fenced ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        let Some(found) = BOX.captures(line).filter(|_| !is_fenced) else { continue };
        let mut task = found[2].to_owned();
        while let Some(more) =
            lines.next_if(|next| next.trim().is_empty() || indent(next) > indent(line))
        {
            task.extend(["\n", more]);
        }
        number += 1;
        let task = task.trim().to_owned();
        if &found[1] == " " && items.iter().all(|item| item.task != task) {
            items.push(Item { number, task, run: None, verdict: None });
        }
    }
    (number > 0).then_some(items)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn open_items_come_with_their_details_and_keep_their_numbers() {
        let list = "# Backlog\n- [x] Done\n  - [ ] Part of it\n* [ ] One\n\n  More.\n  - [ ] Part\n\n\
                    ```\n- [ ] An example\n```\n- plain\n1. [ ] Two\n- [ ] Two\n- [ ]\n";
        let items: Vec<_> =
            open_items(list).unwrap().into_iter().map(|it| (it.number, it.task)).collect();
        assert_eq!(items, [(2, "One\n\n  More.\n  - [ ] Part".into()), (3, "Two".into())]);
        assert!(open_items("No list.").is_none());
    }
}
