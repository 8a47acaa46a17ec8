//! Which item of a list, as it is now, is which item that a batch has seen before.
//!
//! An item is what its agent is told: its words, and what it stands under if another item has the
//! same words. Its place and its layout do not count.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::text::{self, Checkbox};

/// An item as it was first seen.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ItemIdentity {
    pub(super) id: String,
    pub(super) text: String,
    /// What it stood under. `None` if it is known only from a run of an earlier release.
    pub(super) context: Option<Vec<String>>,
    /// The parts of that which told it from other items with the same words.
    pub(super) qualifier: Vec<String>,
    /// Whether the list had it when it was last read.
    pub(super) is_listed: bool,
}

/// An item of the list as it is now.
pub(super) struct ListedItem<'a> {
    pub checkbox: &'a Checkbox,
    pub words: String,
    /// The words that an earlier release took for it.
    pub old_words: String,
    pub qualifier: Vec<String>,
    /// The index of the item that stands for it, if one has the same words and context.
    pub repeats: Option<usize>,
}

impl<'a> ListedItem<'a> {
    pub fn of_all(checkboxes: &'a [Checkbox]) -> Vec<Self> {
        let sight = |checkbox: &'a Checkbox| Self {
            checkbox,
            words: text::wording(&checkbox.text),
            old_words: text::wording(&checkbox.indented_text),
            qualifier: Vec::new(),
            repeats: None,
        };
        let mut all: Vec<_> = checkboxes.iter().map(sight).collect();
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
        for twins in by_words.values().filter(|it| it.len() > 1) {
            let mut uses = HashMap::<&String, usize>::new();
            for part in twins.iter().flat_map(|&it| &checkboxes[it].context) {
                *uses.entry(part).or_default() += 1;
            }
            for &index in twins {
                let parts = checkboxes[index].context.iter();
                all[index].qualifier = match parts.clone().find(|it| uses[it] == 1) {
                    Some(own) => vec![own.clone()],
                    None => parts.filter(|it| uses[it] < twins.len()).cloned().collect(),
                };
            }
        }
        all
    }

    /// What the agents are told.
    pub fn task(&self) -> String {
        let Checkbox { text, context, .. } = self.checkbox;
        if self.qualifier.is_empty() {
            return text.clone();
        }
        format!("{text}\n\nIn its checklist, this item stands under: {}", context.join(" > "))
    }
}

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
    /// The same words under the heading that told it from its twins.
    Qualified,
    /// The words of a run of an earlier release, which stored no headings.
    EarlierRelease,
    /// The same words, which no other item had, and which have left their old place.
    Moved,
}

/// The index of the known item that a listed item is, and how it was recognised. It is `None` for
/// a new item.
pub(super) type ItemMatch = Option<(usize, MatchKind)>;

/// For each listed item, the index of the known item that it is. No two get the same one, and of
/// equally good ones the first is taken.
pub(super) fn recognise(listed: &[ListedItem], known: &[ItemIdentity]) -> Vec<ItemMatch> {
    use MatchKind::*;
    let mut by_words = HashMap::<String, Vec<usize>>::new();
    for (index, identity) in known.iter().enumerate() {
        by_words.entry(text::wording(&identity.text)).or_default().push(index);
    }
    let (mut found, mut taken) = (vec![None; listed.len()], HashSet::new());
    for kind in [Exact, Qualified, EarlierRelease, Moved] {
        for index in open_first(listed) {
            let it = &listed[index];
            if found[index].is_some() || it.repeats.is_some() {
                continue;
            }
            let old_words = (kind == EarlierRelease).then_some(&it.old_words);
            let words = [&it.words].into_iter().chain(old_words);
            let mut candidates = words.filter_map(|words| by_words.get(words)).flatten().copied();
            let fits = |at: &usize| !taken.contains(at) && known[*at].fits(it, kind);
            if let Some(at) = candidates.find(fits) {
                taken.insert(at);
                found[index] = Some((at, kind));
            }
        }
    }
    found
}

impl ItemIdentity {
    /// Whether a listed item with its words is this item.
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
        let found =
            recognised("- [ ] One\n- [ ] Two\n", "- [ ] New\n- [x] Two\n# Later\n- [ ] One\n");
        assert_eq!(found, [None, Some((1, MatchKind::Exact)), Some((0, MatchKind::Moved))]);
    }

    #[test]
    fn items_with_the_same_words_are_told_apart_by_their_headings() {
        let found =
            recognised("# A\n- [ ] Fix\n# B\n- [ ] Fix\n", "# B\n- [ ] Fix\n# C\n- [ ] Fix\n");
        assert_eq!(found, [Some((1, MatchKind::Exact)), None]);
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
