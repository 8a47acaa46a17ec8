//! Chooses the items that a batch runs, with a notice for each choice that may surprise the user.

use std::collections::HashMap;

use super::dependents::AwaitedItem;
use super::identity::{ListedItem, words_of};
use super::order::ItemOrder;
use super::record::ListMatch;
use super::{BatchItem, RunOutcome, RunReceipt, Shard};

const IS_NO_SUFFIX: &str = "its `(after: …)`, or what looks like one, is taken as a part of the task; to wait for items, end a line as in `(after: 1, 2)`";

/// A notice for the user about one line of the list: the line's number, and the text.
pub(super) type LineNotice = (usize, String);

/// A list as it is now, with the identities and the earlier runs of its items.
pub(super) struct ItemSelection<'a> {
    pub listed: &'a [ListedItem<'a>],
    pub order: &'a ItemOrder,
    pub matched: &'a ListMatch,
    /// The newest run of each item of any list, by the item's id.
    pub runs: &'a HashMap<&'a str, &'a RunReceipt>,
}

impl ItemSelection<'_> {
    /// The open items of all shards, each with whether it is in `shard`, and notices by line.
    pub fn open_items(&self, shard: Option<Shard>) -> (Vec<(BatchItem, bool)>, Vec<LineNotice>) {
        let (mut items, mut notices) = (Vec::new(), Vec::new());
        let mut runs_by_words: Vec<_> = self.runs.values().copied().collect();
        runs_by_words.sort_by(|a, b| a.run.cmp(&b.run));
        let words = |it: &RunReceipt| words_of(it.item.as_ref().map_or(&it.task, |it| &it.text));
        let runs_by_words: HashMap<_, _> =
            runs_by_words.into_iter().map(|it| (words(it), it)).collect();
        for (index, (&number, &place)) in
            self.order.numbers.iter().zip(&self.order.places).enumerate()
        {
            let (it, identity) = (&self.listed[index], &self.matched.identities[index]);
            let line = it.checkbox.line;
            if !it.checkbox.is_open {
                continue;
            }
            if let Some(reason) = self.reason_to_skip(index) {
                notices.push((line, format!("not run: {reason}")));
                continue;
            }
            let is_in_shard = shard.is_none_or(|it| it.has(place));
            let notice = self.ambiguity_notice(index, runs_by_words.get(&it.words).copied());
            notices.extend(notice.filter(|_| is_in_shard).map(|notice| (line, notice)));
            if is_in_shard && it.suffix.has_look_alike {
                notices.push((line, IS_NO_SUFFIX.into()));
            }
            let after = self.order.predecessors[index].iter().map(|&it| self.awaited(it)).collect();
            let (task, identity, run) = (it.task(), identity.clone(), self.run_of(index).cloned());
            let words = [it.words.clone(), it.old_words.clone()];
            items
                .push((BatchItem { number, line, task, identity, words, run, after }, is_in_shard));
        }
        (items, notices)
    }

    /// The item at `index`, as one that another waits for.
    fn awaited(&self, index: usize) -> AwaitedItem {
        let parent = self.accepted_parent(index);
        AwaitedItem {
            number: self.order.numbers[index],
            is_done: !self.listed[index].checkbox.is_open || parent.is_some(),
            run: self.run_of(index).or(parent.map(|it| it.1)).cloned(),
        }
    }

    fn run_of(&self, index: usize) -> Option<&RunReceipt> {
        self.runs.get(&*self.matched.identities[index].id).copied()
    }

    /// Why an open item is not run, if it repeats another or was done as a part of its parent.
    fn reason_to_skip(&self, index: usize) -> Option<String> {
        let line = |at: usize| self.listed[at].checkbox.line;
        if let Some(first) = self.listed[index].repeats {
            return Some(format!("it repeats line {}", line(first)));
        }
        let (at, receipt) = self.accepted_parent(index)?;
        let origin = format!("it was part of line {}, which run {} did", line(at), receipt.run);
        Some(origin + "; move it out of that item to have it run")
    }

    /// The index and the accepted run of the item that this one was done as a part of, if it has no
    /// run of its own.
    fn accepted_parent(&self, index: usize) -> Option<(usize, &RunReceipt)> {
        let parent = |at: &usize| self.listed[*at].checkbox.parent;
        let accepted = |at: usize| {
            Some((at, self.run_of(at).filter(|it| it.verdict == Some(RunOutcome::Accepted))?))
        };
        let found = std::iter::successors(parent(&index), parent).find_map(accepted);
        found.filter(|_| self.run_of(index).is_none())
    }

    /// A notice that says what was decided, where the words alone cannot tell whether the item has
    /// been run before. `same_words` is the newest run of any item with those words.
    fn ambiguity_notice(&self, index: usize, same_words: Option<&RunReceipt>) -> Option<String> {
        let place = |context: Option<&[String]>| match context {
            None | Some([]) => String::new(),
            Some(parts) => format!(" under \"{}\"", parts.join(" > ")),
        };
        if let Some(receipt) = self.run_of(index) {
            return self.matched.moved.get(&index).map(|origin| {
                let (run, place) = (&receipt.run, place(Some(origin)));
                format!("taken for the item{place} that has run {run}; reword it if it is another")
            });
        }
        let other = same_words?;
        let is_in_this_list = self.matched.identities.iter().any(|it| it.id == other.item_id());
        (!is_in_this_list).then(|| {
            let place = place(other.item.as_ref().and_then(|it| it.context.as_deref()));
            format!(
                "gets a run of its own, though run {} had the same words{place} in {}",
                other.run, other.batch
            )
        })
    }
}
