//! Finds the tables of test cases that an edit only adds rows to.
//!
//! A new row is a new test, although it is written inside an old one. Start at [`GrownTables`].
//! `rows.rs` reads a table's rows, `purpose.rs` tells a table of cases from any other list, and
//! `naming.rs` says what a list's name reveals.

mod naming;
mod purpose;
mod rows;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::{Fingerprint, NameTable, Node, Splice, Syntax, TestItem, splice};
use crate::text::tokens::words;
pub use naming::{ListName, names_a_row};
use purpose::TableUses;
use rows::{CaseRow, CaseTable};

/// The most lists of one file that may grow, since each takes a search for its uses.
const MOST_GROWN: usize = 100;
/// The most lists that are tried as the new version of one old list.
const MOST_CANDIDATES: usize = 8;

/// The tables of a file that have gained rows, and kept all that they had.
pub struct GrownTables {
    /// The new file with those tables as they were.
    pub rest: Syntax,
    /// The names of the tests that run the new rows, as far as the file shows them.
    pub tests: BTreeSet<String>,
}

impl GrownTables {
    /// `None` if no table has grown. A table with a row that was edited, removed or shadowed stays
    /// in `rest` as it is now, and so does a list that is no table of cases.
    pub fn between(old: &Syntax, new: &Syntax) -> Option<Self> {
        let (was, is) = (CaseTable::all_in(old.root()), CaseTable::all_in(new.root()));
        let grown = grown_pairs(&was, &is);
        if grown.is_empty() || grown.len() > MOST_GROWN {
            return None;
        }
        let (uses, imports) = (TableUses::of(new.root()), NameTable::of(new.root()));
        let tests = new.tests();
        let (mut splices, mut names, mut places) = (Vec::new(), BTreeSet::new(), Vec::new());
        for GrownList { old, new, added } in grown {
            let purpose = uses
                .purpose_of(new, &added)
                .filter(|it| new.takes_safely(&added, it.is_map, &imports));
            tracing::debug!(
                is_table = purpose.is_some(),
                "the list at line {} grew",
                new.node.line()
            );
            let Some(purpose) = purpose else { continue };
            splices.extend(undo(old, new, &added, purpose.declaration));
            // A table inside a test is that test's alone, even if another has one of the same name.
            let place = new.node.bytes().start;
            if !tests.iter().any(|test| test.range.contains(&place)) {
                names.extend(purpose.names);
            }
            places.push(place);
        }
        let runs_them = |test: &&TestItem| {
            places.iter().any(|place| test.range.contains(place))
                || words(test.text_in(new).unwrap_or_default()).any(|word| names.contains(word))
        };
        let tests = tests.iter().filter(runs_them).map(|it| it.name.clone()).collect();
        let text = (!splices.is_empty()).then(|| splice::apply(new.text(), splices))?;
        Some(Self { rest: Syntax::parse(new.root().grammar(), text)?, tests })
    }
}

/// Two versions of a list, of which the new one has all the old rows in their order, and more.
struct GrownList<'t, 'a> {
    old: &'t CaseTable<'a>,
    new: &'t CaseTable<'a>,
    added: Vec<&'t CaseRow<'a>>,
}

/// Finds each old list among the new ones, by its owners and its first row. A wrong guess does no
/// harm, since the caller still compares the whole file with the old one.
fn grown_pairs<'t, 'a>(
    was: &'t [CaseTable<'a>],
    is: &'t [CaseTable<'a>],
) -> Vec<GrownList<'t, 'a>> {
    let mut by_row: HashMap<(&[&str], Fingerprint), VecDeque<usize>> = HashMap::new();
    for (position, table) in is.iter().enumerate() {
        for row in &table.rows {
            by_row.entry((&table.owners, row.print)).or_default().push_back(position);
        }
    }
    let (mut is_taken, mut grown) = (vec![false; is.len()], Vec::new());
    for old in was {
        let key = old.rows.first().map(|first| (&old.owners[..], first.print));
        let Some(candidates) = key.and_then(|key| by_row.get_mut(&key)) else { continue };
        while candidates.pop_front_if(|it| is_taken[*it]).is_some() {}
        let free = candidates.iter().take(MOST_CANDIDATES).filter(|it| !is_taken[**it]);
        let mut found = free.filter_map(|&it| Some((it, is[it].rows_added_to(old)?)));
        if let Some((position, added)) = found.next() {
            is_taken[position] = true;
            let pair = GrownList { old, new: &is[position], added };
            grown.extend((!pair.added.is_empty()).then_some(pair));
        }
    }
    grown
}

/// The splices that take the added rows out again. `declaration` may give the table's length.
fn undo(
    old: &CaseTable,
    new: &CaseTable,
    added: &[&CaseRow],
    declaration: Option<Node>,
) -> Vec<Splice> {
    if new.has_loose_rows() {
        return added.iter().map(|row| (row.bytes(), String::new())).collect();
    }
    let around = declaration.into_iter().flat_map(|it| it.pruned(|node| node != new.node));
    let lengths = around.filter(|it| it.is_number() && it.text() == new.rows.len().to_string());
    let lengths = lengths.take(1).map(|it| (it.bytes(), old.rows.len().to_string()));
    lengths.chain([(new.node.bytes(), old.node.text().to_owned())]).collect()
}
