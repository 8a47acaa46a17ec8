//! Tells a table of cases from a list that is one test's input, its expected value, or its
//! exemptions. A table is a list whose rows are checked one by one.

use std::collections::{HashMap, HashSet};

use super::naming::ListName;
use super::rows::{CaseRow, CaseTable};
use crate::syntax::test_items::{checking_helpers, may_assert};
use crate::syntax::{DEPTH, Node};

/// The functions and methods that hand on every row of a list.
const KEEP_ROWS: &str = "Map Set chain cloned concat copied dict entries enumerate flatMap freeze from \
                         into_iter items iter keys list map product reversed sorted to_vec tuple \
                         values zip";
/// Those among them that make a map of pairs, in which a later row can replace an earlier one.
const MAKE_MAPS: &[&str] = &["Map", "dict", "from"];
/// The most uses of one name that are followed.
const MOST_USES: usize = 200;

/// What is known of a list that is a table of cases.
#[derive(Default)]
pub(super) struct TablePurpose<'a> {
    /// The variables and the functions that hold it.
    pub names: Vec<&'a str>,
    /// The definition of the first of those.
    pub declaration: Option<Node<'a>>,
    /// Whether its rows become the entries of a map.
    pub is_map: bool,
}

/// Where the value of an expression goes.
enum RowsFate<'a> {
    /// This expression is run through, row by row.
    Iterated(Node<'a>),
    /// This definition gives it that name.
    Named(Node<'a>, &'a str),
    /// This call gets it as an argument.
    Passed(Node<'a>),
    /// Only some rows are used, by their positions, so that a new one could push an old one out.
    Picked,
    Other,
}

/// The uses of each name in a file.
pub(super) struct TableUses<'a> {
    uses: HashMap<&'a str, Vec<Node<'a>>>,
    /// The names of the file's functions that assert.
    helpers: HashSet<&'a str>,
}

impl<'a> TableUses<'a> {
    pub fn of(root: Node<'a>) -> Self {
        let mut uses: HashMap<_, Vec<_>> = HashMap::new();
        for node in root.descendants().filter(|it| it.is_identifier()) {
            uses.entry(node.text()).or_default().push(node);
        }
        Self { uses, helpers: checking_helpers(root) }
    }

    /// What holds the list, if it is a table of cases.
    pub fn purpose_of(
        &self,
        table: &CaseTable<'a>,
        added: &[&CaseRow],
    ) -> Option<TablePurpose<'a>> {
        let (node, mut purpose) = (table.node, TablePurpose::default());
        if table.has_loose_rows() {
            let makers: HashSet<_> = added.iter().filter_map(|row| row.maker()).collect();
            return makers.iter().all(|name| self.makes_tests(name)).then_some(purpose);
        }
        if let Some(call) = node.parent().filter(|it| it.is_loose_row()) {
            let name = call.part(0)?.last_name();
            let has_rows = table.rows.iter().all(CaseRow::has_cells);
            return (has_rows && self.makes_tests(name)).then_some(purpose);
        }
        // A list of a type such as `testList` says by that what it is.
        let kind = node.parent().filter(|_| node.is_body()).and_then(|it| it.part(0));
        let mut is_table = kind.is_some_and(|it| ListName::of(it.last_name()) == ListName::Cases);
        let (mut pending, mut calls) = (vec![node], Vec::new());
        while let Some(value) = pending.pop() {
            match fate_of(value, &mut purpose.is_map) {
                RowsFate::Iterated(rows) => is_table |= self.checks_each_row(rows)?,
                RowsFate::Named(definition, name) if !purpose.names.contains(&name) => {
                    let meaning =
                        Some(ListName::of(name)).filter(|it| *it != ListName::Exemptions)?;
                    is_table |= meaning == ListName::Cases && purpose.names.is_empty();
                    purpose.declaration.get_or_insert(definition);
                    purpose.names.push(name);
                    let follows = purpose.names.len() < DEPTH;
                    pending.extend(self.uses_of(name, definition).filter(|_| follows));
                }
                RowsFate::Passed(call) if !calls.contains(&call) && calls.len() < DEPTH => {
                    calls.push(call);
                    pending.extend(self.uses_in_callee(call, value).unwrap_or_default());
                }
                RowsFate::Picked => return None,
                RowsFate::Named(..) | RowsFate::Passed(_) | RowsFate::Other => {}
            }
        }
        is_table.then_some(purpose)
    }

    /// The places where a name is used, in the function that defines it or else anywhere.
    fn uses_of(&self, name: &str, definition: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        let scope = definition.enclosing_function().unwrap_or(definition.root());
        let is_use = move |it: &Node| scope.contains(*it) && !definition.contains(*it);
        self.uses.get(name).into_iter().flatten().copied().filter(is_use).take(MOST_USES)
    }

    /// The uses of the parameter that takes this argument, if the call is of a function in the file.
    fn uses_in_callee(&self, call: Node<'a>, argument: Node<'a>) -> Option<Vec<Node<'a>>> {
        let places = self.uses.get(call.callee_name())?.iter().filter(|it| it.is_name());
        let holder = places.filter_map(|it| it.parent()).find(|it| it.is_declaration())?;
        let body = holder.body()?;
        // They are counted from the end, since a method's first parameter has no argument.
        let later =
            call.arguments().skip_while(|it| !it.contains(argument)).count().checked_sub(1)?;
        let after_name = holder.parts().skip_while(|it| !it.is_name());
        let parameters =
            after_name.take_while(|it| *it != body).find(|it| it.text().starts_with('('))?;
        let parameter = *Vec::from_iter(parameters.parts()).iter().rev().nth(later)?;
        let name = parameter.descendants().find(|it| it.is_identifier())?.text();
        let uses = self.uses.get(name)?.iter().copied().filter(|it| body.contains(*it));
        Some(uses.take(MOST_USES).collect())
    }

    /// Whether the code that runs through these rows makes a test or an assertion. `None` if it is
    /// skipped or expected to fail.
    fn checks_each_row(&self, rows: Node<'a>) -> Option<bool> {
        let is_statement = |it: &Node| {
            it.parent().is_some_and(|outer| {
                outer.is_block()
                    || outer.is_statement_list()
                    || outer.is_item_list()
                    || outer == it.root()
            })
        };
        let statement = rows.ancestors().find(is_statement).unwrap_or(rows);
        let is_head = |it: Node| !(it.is_function() || it.is_body() || it.is_collection());
        let mut modifiers =
            statement.pruned(is_head).filter(|it| it.is_member()).map(Node::last_name);
        if modifiers.any(|it| it == "fails" || ListName::of(it) == ListName::Exemptions) {
            return None;
        }
        let mut code = statement.pruned(|it| it != rows);
        Some(
            rows.ancestors().any(|it| it.is_decorator() || it.is_attribute())
                || code.any(|it| it.is_test() || it.is_group() || may_assert(it, &self.helpers)),
        )
    }

    /// Whether an attribute or a macro of this name makes tests, by its name or by its definition.
    fn makes_tests(&self, name: &str) -> bool {
        let mut places = self.uses.get(name).into_iter().flatten();
        let definition = places.find(|it| it.is_name()).and_then(|it| it.parent());
        let says_so = |text: &str| text.contains("test") || text.contains("case");
        let is_off = |word: &str| ["ignore", "should_panic"].contains(&word);
        ListName::of(name) != ListName::Exemptions
            && definition.map_or(says_so(name), |it| says_so(it.text()) && !it.words().any(is_off))
    }
}

/// Follows a value outwards, through whatever hands all its rows on.
fn fate_of<'a>(start: Node<'a>, is_map: &mut bool) -> RowsFate<'a> {
    for node in start.and_ancestors().take(2 * DEPTH) {
        let Some(outer) = node.parent() else { break };
        if node.is_iterated() {
            return RowsFate::Iterated(node);
        }
        let name = outer.name().or(outer.left()).or(outer.pattern());
        let name =
            name.filter(|_| node.is_value() && !outer.is_argument_holder() && !outer.is_binary());
        if let Some(name) = name {
            return RowsFate::Named(outer, name.only_item().last_name());
        }
        if outer.is_return() || (node.is_tail() && outer.is_body()) {
            let function = outer.enclosing_function();
            let named = function.and_then(|it| Some(RowsFate::Named(it, it.function_name()?)));
            return named.unwrap_or(RowsFate::Other);
        }
        if picks_rows(outer, node) {
            return RowsFate::Picked;
        }
        if outer.is_call() || node.is_argument_list() {
            let function = outer.callee().or(outer.part(0)).map_or("", Node::last_name);
            if function != start.text() && !KEEP_ROWS.split(' ').any(|it| it == function) {
                return RowsFate::Passed(outer);
            }
            *is_map |= MAKE_MAPS.contains(&function);
        } else if !hands_rows_on(outer, node) {
            break;
        }
    }
    RowsFate::Other
}

/// Whether `outer` takes some rows of `list` by a position that is written out.
fn picks_rows(outer: Node, list: Node) -> bool {
    let after = outer.file_text().get(list.bytes().end..outer.bytes().end).unwrap_or_default();
    let is_indexed = after.starts_with('[')
        && outer.parts().skip(1).flat_map(Node::descendants).any(Node::is_number);
    is_indexed || (outer.is_member() && ["skip", "slice", "take"].contains(&outer.last_name()))
}

/// Whether the value of `outer`, which is no call, has the rows of its part `list`.
fn hands_rows_on(outer: Node, list: Node) -> bool {
    let is_spread = outer.is_collection() && list.text().starts_with(['*', '.']);
    let is_wrapper = outer.part(1).is_none() && !outer.is_collection() && !outer.is_block();
    let is_typed = (list.is_body() || list.is_row_list()) && !outer.is_function();
    let is_sum = outer.is_binary() && outer.operator_text() == "+";
    let is_link = outer.is_cast() || outer.is_member() || outer.is_argument_holder();
    is_spread || is_wrapper || is_typed || is_sum || is_link
}
