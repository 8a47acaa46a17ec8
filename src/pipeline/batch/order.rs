//! The order that the suffixes `(after: 1, 2)` impose on a list's items.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::identity::ListedItem;
use crate::text;

/// A mistake in a list: the number of its line, what is wrong, and what to do.
#[derive(Debug)]
pub(super) struct ListMistake {
    pub line: usize,
    pub problem: String,
    pub hint: &'static str,
}

/// The numbers of a list's items, and which items each one waits for. All lists are by the index.
pub(super) struct ItemOrder {
    /// Each item's number. Nested items are numbered after all others, so that ticking a parent
    /// renumbers no other item.
    pub numbers: Vec<usize>,
    /// The number that decides each item's shard. A nested item goes with its parent, and items
    /// that are connected by suffixes go with the first of them, since a shard on another machine
    /// would not have their results.
    pub places: Vec<usize>,
    /// The indexes of the items that each open item waits for.
    pub predecessors: Vec<BTreeSet<usize>>,
}

impl ItemOrder {
    /// Reads the suffixes. It fails if an open item could never start.
    pub fn of(listed: &[ListedItem]) -> Result<Self, ListMistake> {
        let parents = listed.iter().map(|it| it.checkbox.parent);
        let (mut outer, mut nested) = (0, parents.clone().filter(Option::is_none).count());
        let number = |parent: Option<usize>| {
            let counter = if parent.is_some() { &mut nested } else { &mut outer };
            *counter += 1;
            (*counter, outer)
        };
        let (numbers, places): (Vec<_>, _) = parents.map(number).unzip();
        let indexes: HashMap<_, _> = numbers.iter().copied().zip(0..).collect();
        let mut order = Self { numbers, places, predecessors: vec![BTreeSet::new(); listed.len()] };
        // A repeated item shares the run of the first, and so stands for that one.
        let first = |index: usize| listed[index].repeats.unwrap_or(index);
        let mut links = Vec::new();
        for (index, item) in listed.iter().enumerate() {
            if item.checkbox.is_open {
                order.check_suffix(index, item)?;
            }
            let numbers = item.suffix.numbers().unwrap_or_default();
            for &other in numbers.iter().filter_map(|it| indexes.get(it)) {
                links.push([first(index), first(other)].map(|it| order.places[it]));
                if item.checkbox.is_open && first(other) != first(index) {
                    order.predecessors[first(index)].insert(first(other));
                }
            }
        }
        order.join_places(&links);
        order.check_for_cycles(listed).map(|()| order)
    }

    fn check_suffix(&self, index: usize, item: &ListedItem) -> Result<(), ListMistake> {
        let (own, count) = (self.numbers[index], self.numbers.len());
        let hint = "name other items by their positions, counted from 1 and with the ticked ones, \
                    as in `(after: 1, 2)`";
        let mistake = |problem| Err(ListMistake { line: item.checkbox.line, problem, hint });
        let numbers = match item.suffix.numbers() {
            Ok(numbers) => numbers,
            Err(list) => {
                return mistake(format!(
                    "`(after: {})` is no list of numbers",
                    text::headline(list, 40)
                ));
            }
        };
        match numbers.into_iter().find(|&it| it == own || !(1..=count).contains(&it)) {
            Some(number) if number == own => {
                mistake(format!("item {own} waits for itself, which is a cycle"))
            }
            Some(number) => {
                let count = text::count(count, "item");
                mistake(format!("item {own} waits for item {number}, but the list has {count}"))
            }
            None if item.suffix.task.is_empty() => mistake(format!("item {own} has no task")),
            None => Ok(()),
        }
    }

    /// Gives all the places that are connected by `links` the lowest of them.
    fn join_places(&mut self, links: &[[usize; 2]]) {
        let mut neighbours = BTreeMap::<usize, Vec<usize>>::new();
        for &[a, b] in links {
            neighbours.entry(a).or_default().push(b);
            neighbours.entry(b).or_default().push(a);
        }
        let mut lowest = HashMap::new();
        while let Some((start, mut reached)) = neighbours.pop_first() {
            while let Some(place) = reached.pop() {
                lowest.insert(place, start);
                reached.extend(neighbours.remove(&place).unwrap_or_default());
            }
        }
        self.places.iter_mut().for_each(|place| *place = *lowest.get(place).unwrap_or(place));
    }

    /// Follows each item's predecessors depth first. It uses no recursion, since a chain may be as
    /// long as the list.
    fn check_for_cycles(&self, listed: &[ListedItem]) -> Result<(), ListMistake> {
        let mut unvisited: Vec<_> = self.predecessors.iter().map(BTreeSet::iter).collect();
        let mut is_on_path = vec![false; listed.len()];
        for start in 0..listed.len() {
            let mut path = vec![start];
            while let Some(&index) = path.last() {
                let next = unvisited[index].next();
                is_on_path[index] = next.is_some();
                match next {
                    Some(&next) if is_on_path[next] => {
                        let cycle = path.iter().skip_while(|&&it| it != next).chain([&next]);
                        let items = cycle.map(|&it| format!("item {}", self.numbers[it]));
                        let cycle = text::bounded(items, 20).join(" waits for ");
                        let problem = format!("the items form a cycle: {cycle}");
                        let hint = "take one of those numbers out of its `(after: …)`";
                        return Err(ListMistake {
                            line: listed[next].checkbox.line,
                            problem,
                            hint,
                        });
                    }
                    Some(&next) => path.push(next),
                    None => drop(path.pop()),
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Checklist;

    fn order(source: &str) -> Result<ItemOrder, ListMistake> {
        ItemOrder::of(&ListedItem::of_all(&Checklist::parse(source).unwrap().items))
    }

    #[test]
    fn an_item_that_could_never_start_is_refused() {
        for (source, line, words) in [
            ("- [ ] A (after: 1)", 1, "item 1 waits for itself"),
            ("- [ ] A\n- [ ] B (after: 0)", 2, "item 2 waits for item 0, but the list has 2 items"),
            ("- [x] A\n- [ ] B (after: 1, 3)", 2, "waits for item 3"),
            ("- [ ] A\n- [ ] B (after: 1 or 2)", 2, "`(after: 1 or 2)` is no list"),
            ("- [ ] A\n- [ ] (after: 1)", 2, "has no task"),
            (
                "- [ ] A (after: 2)\n- [ ] B (after: 3)\n- [ ] C (after: 2)",
                2,
                "cycle: item 2 waits for item 3 waits for item 2",
            ),
        ] {
            let mistake = order(source).err().unwrap();
            assert!(mistake.line == line && mistake.problem.contains(words), "{mistake:?}");
        }
    }

    #[test]
    fn a_ticked_item_waits_for_nothing_and_a_diamond_is_no_cycle() {
        assert!(order("- [x] A (after: 2, 9)\n- [ ] B (after: 1)").is_ok());
        assert!(
            order("- [ ] A (after: 2, 3)\n- [ ] B (after: 4)\n- [ ] C (after: 4)\n- [ ] D").is_ok()
        );
    }

    #[test]
    fn connected_items_share_a_shard_whether_or_not_they_are_ticked() {
        for tick in [' ', 'x'] {
            let list = format!("- [ ] A\n- [ ] B\n- [ ] C\n- [{tick}] D (after: 5, 2)\n- [ ] E");
            assert_eq!(order(&list).unwrap().places, [1, 2, 3, 2, 2]);
        }
    }

    #[test]
    fn a_repeated_item_stands_for_the_first() {
        let order = order("- [ ] A\n- [ ] B\n- [ ] A (after: 2)\n- [ ] C (after: 3)").unwrap();
        assert_eq!(order.predecessors, [[1].into(), [].into(), [].into(), [0].into()]);
    }
}
