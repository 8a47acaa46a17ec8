//! Matches the items of a list, as it is now, with the items that a batch has seen before.
//!
//! An item is identified by what its agent is told: its words, and the headings above it if another
//! item has the same words. Its position and its layout do not count.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::text::{self, AfterSuffix, Checkbox};

/// The stored identity of an item: its id, and the text and headings by which it is recognised.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ItemIdentity {
    pub(super) id: String,
    pub(super) text: String,
    /// The headings and parent items above it. It is `None` if the item is known only from a run of
    /// an earlier release.
    pub(super) context: Option<Vec<String>>,
    /// The parts of `context` that distinguished the item from other items with the same words.
    pub(super) qualifier: Vec<String>,
    /// Whether the list had the item when the list was last read.
    pub(super) is_listed: bool,
}

/// An item of the list as it is now.
pub(super) struct ListedItem<'a> {
    pub checkbox: &'a Checkbox,
    /// Its task, and the items that it waits for.
    pub suffix: AfterSuffix,
    /// Its text without any layout.
    pub words: String,
    /// Its words as an earlier release read them.
    pub old_words: String,
    /// The headings that distinguish the item from other items with the same words, if there are
    /// any.
    pub qualifier: Vec<String>,
    /// The index of the item that this one repeats, with the same words under the same headings.
    pub repeats: Option<usize>,
}

impl<'a> ListedItem<'a> {
    /// Makes an item of each checkbox, and works out which ones have the same words.
    pub fn of_all(checkboxes: &'a [Checkbox]) -> Vec<Self> {
        let list_item = |checkbox: &'a Checkbox| Self {
            checkbox,
            suffix: AfterSuffix::split(&checkbox.text),
            words: words_of(&checkbox.text),
            old_words: words_of(&checkbox.indented_text),
            qualifier: Vec::new(),
            repeats: None,
        };
        let mut all: Vec<_> = checkboxes.iter().map(list_item).collect();
        let mut firsts = HashMap::new();
        let mut by_words = HashMap::<String, Vec<usize>>::new();
        for index in open_first(&all) {
            let (it, context) = (&mut all[index], &checkboxes[index].context);
            let first = *firsts.entry((it.words.clone(), context)).or_insert(index);
            if first == index {
                by_words.entry(it.words.clone()).or_default().push(index);
            } else {
                it.repeats = Some(first);
            }
        }
        for alike in by_words.values().filter(|it| it.len() > 1) {
            let mut uses = HashMap::<&String, usize>::new();
            for part in alike.iter().flat_map(|&it| &checkboxes[it].context) {
                *uses.entry(part).or_default() += 1;
            }
            for &index in alike {
                let parts = checkboxes[index].context.iter();
                all[index].qualifier = match parts.clone().find(|it| uses[it] == 1) {
                    Some(own) => vec![own.clone()],
                    None => parts.filter(|it| uses[it] < alike.len()).cloned().collect(),
                };
            }
        }
        all
    }

    /// The task that the agents are given. It names the item's headings only if they are needed.
    pub fn task(&self) -> String {
        let (text, context) = (&self.suffix.task, &self.checkbox.context);
        if self.qualifier.is_empty() {
            return text.clone();
        }
        format!("{text}\n\nIn its checklist, this item stands under: {}", context.join(" > "))
    }
}

/// The words by which an item with this text is recognised. What it waits for is no part of them.
pub(super) fn words_of(text: &str) -> String {
    text::normalize_markdown(&AfterSuffix::remove_all(text))
}

/// The indexes of the items, with the open ones before the ticked ones.
fn open_first(listed: &[ListedItem]) -> Vec<usize> {
    let mut order: Vec<_> = (0..listed.len()).collect();
    order.sort_by_key(|&it| !listed[it].checkbox.is_open);
    order
}

/// How an item was recognised, from the surest way to the least sure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum MatchKind {
    /// The same words under the same headings.
    Exact,
    /// The same words under the heading that distinguished the item from others with those words.
    Qualified,
    /// The words of a run of an earlier release, which stored no headings.
    EarlierRelease,
    /// The same words, which no other item had, under other headings.
    Moved,
}

/// The index of the known item that matches a listed item, and how it was recognised. It is `None`
/// for a new item.
pub(super) type ItemMatch = Option<(usize, MatchKind)>;

/// Matches each listed item with a known one. No known item is matched twice, and of equally good
/// ones the first is taken.
pub(super) fn recognise(listed: &[ListedItem], known: &[ItemIdentity]) -> Vec<ItemMatch> {
    use MatchKind::*;
    let mut by_words = HashMap::<String, Vec<usize>>::new();
    for (index, identity) in known.iter().enumerate() {
        by_words.entry(words_of(&identity.text)).or_default().push(index);
    }
    let (mut matches, mut taken) = (vec![None; listed.len()], HashSet::new());
    for kind in [Exact, Qualified, EarlierRelease, Moved] {
        for index in open_first(listed) {
            let it = &listed[index];
            if matches[index].is_some() || it.repeats.is_some() {
                continue;
            }
            let old_words = (kind == EarlierRelease).then_some(&it.old_words);
            let words = [&it.words].into_iter().chain(old_words);
            let mut candidates = words.filter_map(|words| by_words.get(words)).flatten().copied();
            let fits = |at: &usize| !taken.contains(at) && known[*at].fits(it, kind);
            if let Some(at) = candidates.find(fits) {
                taken.insert(at);
                matches[index] = Some((at, kind));
            }
        }
    }
    matches
}

impl ItemIdentity {
    /// Whether a listed item that has the same words matches this one in the given way.
    fn fits(&self, listed_item: &ListedItem, kind: MatchKind) -> bool {
        let now = &listed_item.checkbox.context;
        match (kind, &self.context) {
            (MatchKind::EarlierRelease, context) => context.is_none(),
            (_, None) => false,
            (MatchKind::Exact, Some(context)) => context == now,
            (MatchKind::Qualified, _) => {
                !self.qualifier.is_empty() && self.qualifier.iter().all(|it| now.contains(it))
            }
            (MatchKind::Moved, _) => self.qualifier.is_empty() && self.is_listed,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Checklist;

    /// For each item of the list `now`, which item of the list `before` it is.
    fn recognised(before: &str, now: &str) -> Vec<Option<(usize, MatchKind)>> {
        let (before, now) = (Checklist::parse(before).unwrap(), Checklist::parse(now).unwrap());
        let identity = |it: ListedItem| ItemIdentity {
            id: String::new(),
            text: it.checkbox.text.clone(),
            context: Some(it.checkbox.context.clone()),
            qualifier: it.qualifier,
            is_listed: true,
        };
        let known: Vec<_> = ListedItem::of_all(&before.items).into_iter().map(identity).collect();
        recognise(&ListedItem::of_all(&now.items), &known)
    }

    #[test]
    fn an_item_is_known_by_its_words_wherever_it_stands() {
        let matches =
            recognised("- [ ] One\n- [ ] Two\n", "- [ ] New\n- [x] Two\n# Later\n- [ ] One\n");
        assert_eq!(matches, [None, Some((1, MatchKind::Exact)), Some((0, MatchKind::Moved))]);
    }

    #[test]
    fn an_item_stays_the_same_whatever_it_waits_for() {
        let before = "- [ ] One (after: 2)\n  in full\n- [ ] Two\n";
        let matches = recognised(before, "- [ ] Two (after: 2)\n- [ ] One in full\n");
        assert_eq!(matches, [Some((1, MatchKind::Exact)), Some((0, MatchKind::Exact))]);
    }

    #[test]
    fn items_with_the_same_words_are_told_apart_by_their_headings() {
        let matches =
            recognised("# A\n- [ ] Fix\n# B\n- [ ] Fix\n", "# B\n- [ ] Fix\n# C\n- [ ] Fix\n");
        assert_eq!(matches, [Some((1, MatchKind::Exact)), None]);
    }

    #[test]
    fn only_an_item_that_needs_its_heading_has_it_in_its_task() {
        let list =
            Checklist::parse("# A\n- [ ] Fix\n- [ ] Fix\n- [ ] Add\n# B\n- [ ] Fix\n").unwrap();
        let listed = ListedItem::of_all(&list.items);
        assert_eq!((listed[1].repeats, listed[2].task().as_str()), (Some(0), "Add"));
        assert_eq!(listed[3].task(), "Fix\n\nIn its checklist, this item stands under: B");
    }
}
