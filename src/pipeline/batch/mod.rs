//! Batches: a run for each open item of a Markdown checklist.
//!
//! Start with [`Batch::open`], which reads the list and finds the earlier run of each item, and
//! then `scheduler.rs`, which works through the items. The user may edit, move or copy the list
//! between two batches, so `identity.rs` and `record.rs` recognise its items again. `order.rs`
//! reads which items wait for which, and `queue.rs` and `dependents.rs` act on that.

mod claim;
mod dependents;
mod identity;
mod order;
mod queue;
mod receipt;
mod record;
mod result;
mod scheduler;
mod selection;
mod start;

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use self::claim::BatchClaim;
use self::dependents::AwaitedItem;
pub use self::identity::ItemIdentity;
use self::identity::ListedItem;
use self::order::{ItemOrder, ListMistake};
pub use self::receipt::{
    ITEM_FILE, RunReceipt, explain_removed_run, leave_receipt, predecessor_from_receipt,
};
use self::record::ListRecords;
pub use self::result::ItemResult;
pub use self::scheduler::BatchScheduler;
use self::selection::{ItemSelection, LineNotice};
use super::RunOutcome;
use crate::error::{Error, Result};
use crate::process::{self, StopTarget};
use crate::store::{BatchLock, Store};
use crate::text::{self, Checklist};

/// The most bytes that a task may have.
pub const LARGEST_TASK: usize = 1 << 20;
/// The most bytes that a list may have.
const LARGEST_LIST: u64 = 4 << 20;

/// The `index`th of `count` parts of a list, counting from 1.
#[derive(Debug, Clone, Copy)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (index, count) = text.split_once('/').unwrap_or_default();
        match (index.parse(), count.parse()) {
            (Ok(index), Ok(count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("write I/N with I from 1 to N, like 2/4"),
        }
    }
}

impl Shard {
    /// Whether the item with this number, counting from 1, is in the shard.
    fn has(self, number: usize) -> bool {
        number.saturating_sub(1) % self.count == self.index - 1
    }
}

/// An open item of the list.
#[derive(Debug, Clone)]
pub struct BatchItem {
    /// Its position in the list. Ticked items count too, so that ticking one renumbers no other.
    pub number: usize,
    /// The line of the file on which it begins.
    pub line: usize,
    pub task: String,
    pub identity: ItemIdentity,
    /// Its words, as this release and as an earlier one read them.
    words: [String; 2],
    /// The newest run for the item, if it has one.
    pub run: Option<RunReceipt>,
    /// The items that it waits for.
    after: Vec<AwaitedItem>,
}

impl BatchItem {
    /// The verdict of the item's newest run, if that run has one.
    pub fn verdict(&self) -> Option<RunOutcome> {
        self.run.as_ref()?.verdict
    }
}

/// A list that this process has claimed, with the items that it is to work on.
pub struct Batch {
    /// The list's path, relative to the project.
    pub name: String,
    /// The open items of this shard.
    pub items: Vec<BatchItem>,
    /// Warnings about how the list was read.
    pub notices: Vec<String>,
    /// `name`, and then the other names under which the list has been run.
    names: Vec<String>,
    /// The items that are not ticked, in all shards.
    open_items: Vec<BatchItem>,
    /// The runs that were made for the list, newest first.
    runs: Vec<RunReceipt>,
    store: Store,
    _claim: BatchLock,
    /// It is dropped after the claim, so that the batch can start again as soon as `stop` returns.
    _stop_target: StopTarget,
}

impl Batch {
    /// Reads the list, matches its items with their earlier runs, and claims them for this process.
    pub fn open(file: &Path, project: &Path, shard: Option<Shard>) -> Result<Self> {
        let list = read(file)?;
        let listed = &ListedItem::of_all(&list.items);
        let order = &ItemOrder::of(listed).map_err(|ListMistake { line, problem, hint }| {
            Error::usage(format!("{}, line {line}: {problem}", file.display()), hint)
        })?;
        let path = file.canonicalize().unwrap_or_else(|_| file.into());
        let name = path.strip_prefix(project).unwrap_or(&path).display().to_string();

        let store = Store::of(project);
        let guard = store.lock_batches()?;
        // The claims are read before the runs, so that all the runs of a batch that ends in between
        // are found.
        let others = store.live_claims(&guard)?;
        let mut receipts = RunReceipt::all(&store)?;
        let runs: &HashMap<_, _> = &receipts.iter().rev().map(|it| (it.item_id(), it)).collect();
        let mut records = ListRecords::load(&store, &receipts)?;
        let matched = &records.recognise(&name, project, listed, runs);
        let (open, notices) = ItemSelection { listed, order, matched, runs }.open_items(shard);
        let items: Vec<_> = open.iter().filter(|it| it.1).map(|it| it.0.clone()).collect();
        let ids = items.iter().map(|it| it.identity.id.clone()).collect();
        let claim =
            BatchClaim { names: matched.names.clone(), is_shard: shard.is_some(), items: ids };
        let lock = claim.register(&others, &store, &guard)?;
        records.save(matched, &store, &guard)?;
        process::listen_for_interrupts()?;

        let renamed = |other| {
            format!(
                "{name} is taken for the list that was run as {other}; its items keep their runs"
            )
        };
        let notices =
            matched.earlier_names.iter().map(renamed).chain(by_line(file, &list, notices));
        let ids: HashSet<_> = matched.all().map(|it| it.id.as_str()).collect();
        receipts.retain(|it| it.batch == name || ids.contains(it.item_id()));
        Ok(Self {
            notices: notices.collect(),
            name,
            items,
            names: claim.names,
            open_items: open.into_iter().map(|it| it.0).collect(),
            runs: receipts,
            _stop_target: store.register_batch(&guard)?,
            store,
            _claim: lock,
        })
    }
}

/// Reads a list. Fails if it is too large or has no checklist.
fn read(file: &Path) -> Result<Checklist> {
    let (name, mut bytes) = (file.display(), Vec::new());
    let refuse = |problem: String| {
        Error::usage(problem, "give a Markdown file with items like `- [ ] Fix …`")
    };
    fs_err::File::open(file)
        .and_then(|file| file.take(LARGEST_LIST + 1).read_to_end(&mut bytes))
        .map_err(|error| refuse(error.to_string()))?;
    if bytes.len() as u64 > LARGEST_LIST {
        return Err(Error::usage(format!("{name} is larger than 4 MB"), "split the list"));
    }
    let list = Checklist::parse(&text::decode_exactly(&bytes, &name)?)
        .map_err(|problem| refuse(format!("{name}: {problem}")))?;
    if let Some(item) = list.items.iter().find(|it| it.is_open && it.text.len() > LARGEST_TASK) {
        let problem = format!("{name}:{}: the item is larger than 1 MB", item.line);
        let hint = "commit the long material, and name its file in the item";
        return Err(Error::usage(problem, hint));
    }
    if list.items.is_empty() {
        let lines = by_line(file, &list, Vec::new()).into_iter().map(|it| format!("\n! {it}"));
        return Err(refuse(format!("{name} has no checklist{}", lines.collect::<String>())));
    }
    Ok(list)
}

/// Formats the notices in the order of their lines, and adds one for each line that only looks like
/// an open item.
fn by_line(file: &Path, list: &Checklist, mut notices: Vec<LineNotice>) -> Vec<String> {
    notices.extend(list.skipped_lines.iter().map(|(line, why)| (*line, format!("not run: {why}"))));
    notices.sort();
    let place = |(line, notice)| format!("{}, line {line}: {notice}", file.display());
    notices.into_iter().map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shards_share_out_every_item_once() {
        let items_of = |text: &str| {
            let shard: Shard = text.parse().unwrap();
            (1..=7).filter(|&number| shard.has(number)).collect::<Vec<_>>()
        };
        assert_eq!(["1/3", "2/3", "3/3"].map(items_of), [vec![1, 4, 7], vec![2, 5], vec![3, 6]]);
        for text in ["0/3", "4/3", "1/0", "1", "a/b", "-1/2"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
