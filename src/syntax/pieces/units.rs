//! Reads a file as nested lists of units.
//!
//! A *unit* is a statement, a definition or an entry of a collection that begins its own line. Its
//! *heading* is all of it that is in no nested list: the whole of a simple statement, the signature
//! of a function, or the conditions of an `if`.

use std::ops::{Range, RangeInclusive};

use crate::syntax::{DEPTH, Fingerprint, Node};
use crate::text::headline;

/// How many lists deep units are looked for, which bounds the recursion.
const DEEPEST: usize = 40;
/// How many nodes of a function are searched for an earlier use of a variable.
const FARTHEST_USE: usize = 5_000;
const LONGEST_QUOTE: usize = 60;

/// The units of a list, including those that are left alone. There are none if the node is no list,
/// or if two of its items share a line.
pub fn of(list: Node<'_>) -> Vec<Node<'_>> {
    let is_root = list.parent().is_none();
    let holds_statements =
        (list.is_block() && list.statement_list().is_none()) || list.is_statement_list();
    let holds_items = list.is_item_list() || list.is_unit_list() || list.is_collection();
    if !(is_root || holds_statements || holds_items) {
        return Vec::new();
    }
    let mut units: Vec<Node> =
        list.parts().skip_while(|it| !is_root && !begins_line(*it)).collect();
    if !is_root
        && (!units.iter().all(|it| begins_line(*it)) || list.ancestors().nth(DEEPEST).is_some())
    {
        units.clear();
    }
    units
}

fn begins_line(node: Node) -> bool {
    let before = node.file_text().get(..node.bytes().start).unwrap_or_default();
    let rest = before.trim_end_matches([' ', '\t']);
    rest.is_empty() || rest.ends_with('\n')
}

/// The white space before a unit, or nothing if other code stands there.
pub fn indentation(unit: Node<'_>) -> &str {
    if begins_line(unit) { unit.line_before() } else { "" }
}

/// A unit, divided into the nodes of its heading and its outermost lists.
pub struct UnitLayout<'a> {
    /// The nodes that are in no list, in the order of the text.
    pub heading: Vec<Node<'a>>,
    /// The units of each list. No list is empty.
    pub lists: Vec<Vec<Node<'a>>>,
}

impl<'a> UnitLayout<'a> {
    pub fn of(unit: Node<'a>) -> Self {
        let (mut heading, mut lists) = (Vec::new(), Vec::new());
        let mut pending = vec![unit];
        while let Some(node) = pending.pop() {
            if node.is_prose() || node.is_inline_test() {
                continue;
            }
            heading.push(node);
            let units = if node.is_left_alone() { Vec::new() } else { of(node) };
            let listed = extent(&units);
            let is_outside = |it: &Node| !listed.contains(&it.bytes().start);
            let children: Vec<Node> = node.children().filter(is_outside).collect();
            pending.extend(children.into_iter().rev());
            lists.extend((!units.is_empty()).then_some(units));
        }
        lists.sort_by_key(|units| extent(units).start);
        Self { heading, lists }
    }

    /// The bytes of the heading: before the first list, between any two, and after the last.
    pub fn segments(&self, unit: Node) -> Vec<Range<usize>> {
        let (mut segments, mut start) = (Vec::new(), unit.bytes().start);
        for list in self.lists.iter().map(|units| extent(units)) {
            segments.push(start..list.start);
            start = list.end;
        }
        segments.push(start..unit.bytes().end.max(start));
        segments
    }

    /// The lines that have code of the heading, in order.
    pub fn lines(&self) -> Vec<usize> {
        let leaves = self.heading.iter().filter(|it| it.is_leaf() && !it.text().trim().is_empty());
        let mut lines: Vec<usize> = leaves.flat_map(|it| lines(*it)).collect();
        lines.dedup();
        lines
    }
}

/// The bytes from the first of these units to the last.
pub fn extent(units: &[Node]) -> Range<usize> {
    let ends = units.first().zip(units.last());
    ends.map_or(0..0, |(first, last)| first.bytes().start..last.bytes().end)
}

/// The lines of a node, without the comments that stand before it as its preamble.
pub fn lines(node: Node) -> RangeInclusive<usize> {
    let first = node.children().find(|it| !it.is_comment()).unwrap_or(node);
    first.line()..=node.last_line().max(first.line())
}

/// A unit, and all the units inside it.
pub fn nested<'a>(unit: &Node<'a>) -> Vec<Node<'a>> {
    let (mut all, mut next) = (vec![*unit], 0);
    while let Some(&unit) = all.get(next) {
        all.extend(UnitLayout::of(unit).lists.into_iter().flatten());
        next += 1;
    }
    all
}

/// The fingerprint of a unit, without its inline tests.
pub fn fingerprint(unit: Node) -> Fingerprint {
    Fingerprint::without(unit, Node::is_inline_test)
}

/// The node that says what a unit is: the function under its decorators, the expression of an
/// expression statement, or the only variable of a declaration.
pub fn core(unit: Node<'_>) -> Node<'_> {
    fn inner<'a>(node: &Node<'a>) -> Option<Node<'a>> {
        let only = node.part(0).filter(|_| node.part(1).is_none());
        let holds_one = |it: &Node| node.is_expression_statement() || it.is_variable();
        node.wrapped().or(only.filter(holds_one))
    }
    std::iter::successors(Some(unit), inner).take(DEPTH).last().unwrap_or(unit)
}

/// The named function that a unit defines, directly or as the value of a variable or a key.
pub fn function(unit: Node<'_>) -> Option<Node<'_>> {
    let core = core(unit);
    let function = if core.is_function() { core } else { core.value()? };
    (function.is_function() && function.function_name().is_some()).then_some(function)
}

/// The name of the function, class, constant or variable that a unit defines.
pub fn defined_name(unit: Node<'_>) -> Option<&str> {
    let core = core(unit);
    let own = || {
        let is_named = core.is_declaration() || core.is_variable();
        let key = core.key().filter(|_| !is_entry(unit));
        let name = core.name().or(core.left()).filter(|_| is_named).or(key)?;
        Some(name.last_name()).filter(|name| !name.is_empty())
    };
    function(unit).and_then(Node::function_name).or_else(own).or_else(|| bound_names(unit).pop())
}

/// The variables that a simple statement binds.
pub fn bound_names(unit: Node<'_>) -> Vec<&str> {
    let core = core(unit);
    let bindings = core.children().filter(|it| it.is_binding() && !core.is_iteration());
    let is_target = |it: &Node| it.is_member() || it.is_subscript();
    let names = bindings.flat_map(|it| it.pruned(move |node| !is_target(&node)));
    names.filter(|it| it.is_identifier()).map(Node::text).collect()
}

/// Whether a unit only introduces names. A variable that has had a value before is assigned to.
pub fn is_declaration(unit: Node) -> bool {
    let (core, names) = (core(unit), bound_names(unit));
    let Some(function) = unit.enclosing_function() else {
        let is_field = core.key().is_some() && !is_entry(unit);
        return !names.is_empty() || core.is_variable() || core.is_declaration() || is_field;
    };
    let mut earlier = function.descendants().take_while(|it| *it != unit).take(FARTHEST_USE);
    let is_earlier_use = |it: Node| {
        it.is_identifier()
            && names.contains(&it.text())
            && !it.before().is_some_and(Node::is_accessor)
    };
    let is_reassignment = core.is_assignment() && earlier.any(is_earlier_use);
    !names.is_empty() && !is_reassignment
}

/// The expression of a `match` arm that has no statements of its own.
pub fn arm_value(unit: Node<'_>) -> Option<Node<'_>> {
    let is_arm = unit.pattern().is_some() && unit.parent().is_some_and(Node::is_unit_list);
    unit.value().filter(|value| is_arm && of(*value).is_empty() && !value.is_left_alone())
}

/// Whether a unit is one of the statements of a function, a branch or a loop.
pub fn is_statement(unit: Node) -> bool {
    unit.enclosing_function().is_some() && !is_entry(unit)
}

/// Whether a unit is an entry of a collection, with commas between it and the others.
pub fn is_entry(unit: Node) -> bool {
    unit.parent().is_some_and(|list| list.is_collection())
}

/// The first line of a node's code, between backticks.
pub fn quote(node: Node) -> String {
    let start = node
        .children()
        .find(|it| !it.is_comment() && !it.is_attribute())
        .unwrap_or(node)
        .bytes()
        .start;
    quote_text(node.file_text().get(start..node.bytes().end).unwrap_or_default())
}

/// The first line of some code, between backticks.
pub fn quote_text(code: &str) -> String {
    format!("`{}`", headline(code, LONGEST_QUOTE).trim().trim_end_matches([' ', '{', ':', ';']))
}
