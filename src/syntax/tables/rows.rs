//! Reads the lists of a file as rows, and decides whether a new row leaves the old ones alone.

use std::collections::HashSet;
use std::ops::Range;

use super::naming::names_a_row;
use crate::syntax::additions::effects::{acts_when_loaded, outlasts_its_test};
use crate::syntax::statement::StatementRole;
use crate::syntax::{DEPTH, Fingerprint, NameTable, Node, unescape_quotes};

/// The names in a row that keep it, or all the other rows, from running.
const SWITCHES: &[&str] = &["focus", "ignore", "only", "skip", "todo", "xfail"];

/// A list that may be a table of cases.
pub(super) struct CaseTable<'a> {
    /// The list, or the item or block that has the rows if they are loose.
    pub node: Node<'a>,
    /// The names of the tests and the definitions around it, the nearest first.
    pub owners: Vec<&'a str>,
    pub rows: Vec<CaseRow<'a>>,
}

/// One entry of a list.
pub(super) struct CaseRow<'a> {
    /// One node, or several where the grammar does not group them.
    pub nodes: Vec<Node<'a>>,
    pub print: Fingerprint,
}

impl<'a> CaseTable<'a> {
    /// The lists that are not part of another's row.
    pub fn all_in(root: Node<'a>) -> Vec<Self> {
        let (mut tables, mut around) = (Vec::new(), Vec::<(Node, &str)>::new());
        for node in root.descendants().filter(|it| it.is_named() && !it.is_leaf()) {
            while around.pop_if(|(owner, _)| !owner.contains(node)).is_some() {}
            around.extend(name_of(node).map(|name| (node, name)));
            let loose = node.children().filter_map(loose_row);
            let mut rows: Vec<Vec<Node>> = loose.map(|row| vec![row]).collect();
            if rows.is_empty() && is_list(node) && !is_in_a_row(node) {
                rows = entries(node);
            }
            if !rows.is_empty() {
                let owners = around.iter().rev().take(DEPTH).map(|(_, name)| *name).collect();
                tables.push(Self {
                    node,
                    owners,
                    rows: rows.into_iter().map(CaseRow::of).collect(),
                });
            }
        }
        tables
    }

    /// Whether the rows stand among other code, as the attributes of a test do.
    pub fn has_loose_rows(&self) -> bool {
        !is_list(self.node)
    }

    /// The rows that this list has besides those of `old`. `None` unless it has all of those.
    pub fn rows_added_to(&self, old: &Self) -> Option<Vec<&CaseRow<'a>>> {
        let mut wanted = old.rows.iter().peekable();
        let is_new = |row: &&CaseRow| wanted.next_if(|it| it.print == row.print).is_none();
        let added = self.rows.iter().filter(is_new).collect();
        let is_same_list = self.node.has_kind_of(old.node) && self.header() == old.header();
        (is_same_list && wanted.peek().is_none()).then_some(added)
    }

    /// The names of the columns, if the table is a text.
    fn header(&self) -> Option<String> {
        let first = self.rows.first()?.nodes.first().filter(|_| self.node.is_string())?;
        let text = self.node.file_text().get(self.node.bytes().start..first.bytes().start)?;
        Some(text.split_whitespace().collect())
    }

    /// Whether the added rows neither shadow another row nor act on any. If the list `is_map`, the
    /// first cell of each row is its key.
    pub fn takes_safely(&self, added: &[&CaseRow<'a>], is_map: bool, names: &NameTable) -> bool {
        let is_added: HashSet<usize> = added.iter().map(|row| row.bytes().start).collect();
        let old: Vec<_> =
            self.rows.iter().filter(|it| !is_added.contains(&it.bytes().start)).collect();
        let mut keys: HashSet<String> = old.iter().filter_map(|row| row.key(is_map)).collect();
        let needs_key = is_map || old.iter().any(|row| pair_in(&row.nodes).is_some());
        let width = old.first().map(|row| row.nodes.len()).filter(|_| self.node.is_string());
        let is_like_the_others = |row: &CaseRow| {
            width.is_none_or(|it| it == row.nodes.len())
                && (!self.has_loose_rows() || old.iter().any(|it| it.maker() == row.maker()))
        };
        added.iter().all(|row| {
            let is_fresh = row.key(is_map).map_or(!needs_key, |key| keys.insert(key));
            is_fresh && is_like_the_others(row) && !row.acts(names)
        })
    }
}

impl<'a> CaseRow<'a> {
    fn of(nodes: Vec<Node<'a>>) -> Self {
        Self { print: Fingerprint::of_all(nodes.iter().copied()), nodes }
    }

    /// Its bytes, with the semicolon that may follow.
    pub fn bytes(&self) -> Range<usize> {
        let (Some(first), Some(last)) = (self.nodes.first(), self.nodes.last()) else {
            return 0..0;
        };
        first.bytes().start..last.next().filter(|it| it.text() == ";").unwrap_or(*last).bytes().end
    }

    /// Whether it is more than a single name or value.
    pub fn has_cells(&self) -> bool {
        self.nodes.len() > 1 || self.nodes.iter().any(|it| !it.is_string() && it.part(0).is_some())
    }

    /// The name of the attribute or the macro that makes a loose row.
    pub fn maker(&self) -> Option<&'a str> {
        self.nodes.first()?.descendants().find(|it| it.is_identifier()).map(Node::text)
    }

    /// What no other row may have too: its key in a map, or the name that it gives its case.
    fn key(&self, is_map: bool) -> Option<String> {
        if let Some((key, _)) = pair_in(&self.nodes) {
            return Some(spelling(key));
        }
        let holds_cells = |it: &Node| it.is_collection() || it.is_argument_list();
        let cells = self.nodes.first()?.descendants().find(holds_cells)?;
        if is_map {
            return cells.part(0).map(spelling);
        }
        let mut pairs = cells.parts().filter_map(|cell| pair_in(&[cell]));
        pairs.find(|(key, _)| names_a_row(&spelling(*key))).map(|(_, value)| spelling(value))
    }

    /// Whether the row does more than give a case: it binds a name, changes what other tests see, or
    /// switches tests off.
    fn acts(&self, names: &NameTable) -> bool {
        let is_switch = |node: Node| {
            let pair = pair_in(&[node]).filter(|(_, value)| value.is_true());
            let name = pair.map(|(key, _)| key).or(Some(node).filter(|it| it.is_member()));
            let name = name.map(|it| it.string_content().unwrap_or(it.last_name()));
            name.is_some_and(|name| SWITCHES.iter().any(|it| it.eq_ignore_ascii_case(name)))
        };
        let binds = |it: Node| it.is_assignment() || it.is_helper_name() || is_switch(it);
        self.nodes.iter().any(|&node| {
            acts_when_loaded(node)
                || node.pruned(|it| !it.is_function()).any(binds)
                || node.descendants().any(|it| outlasts_its_test(it, names))
        })
    }
}

fn is_list(node: Node) -> bool {
    node.is_collection() || node.is_row_list()
}

/// Whether the list is a cell of another, with no function in between.
fn is_in_a_row(list: Node) -> bool {
    list.ancestors().take_while(|it| !it.is_function()).any(is_list)
}

/// The node, if it is a row that stands among other code or the statement of such a row.
fn loose_row(node: Node<'_>) -> Option<Node<'_>> {
    let inner = node.part(0).filter(|_| node.is_expression_statement());
    inner.unwrap_or(node).is_loose_row().then_some(node)
}

/// The nodes of each entry of a list.
fn entries(list: Node<'_>) -> Vec<Vec<Node<'_>>> {
    if list.is_string() {
        let cells: Vec<Node> = list.children().filter(|it| it.is_interpolation()).collect();
        return cells.chunk_by(|a, b| a.last_line() == b.line()).map(<[_]>::to_vec).collect();
    }
    let has_semicolon = list.children().any(|it| it.token() == ";");
    if list.is_collection() {
        // A semicolon makes the list a repetition of one value.
        return list.parts().filter(|_| !has_semicolon).map(|it| vec![it]).collect();
    }
    let tokens: Vec<Node> = list.children().filter(|it| !it.is_comment()).collect();
    let inside = tokens.get(1..tokens.len().saturating_sub(1)).unwrap_or_default();
    let rows = inside.split(|it| it.token() == if has_semicolon { ";" } else { "," });
    rows.filter(|it| !it.is_empty()).map(<[_]>::to_vec).collect()
}

/// The key and the value of an entry such as `a: 1`, which is one node or a run of tokens.
fn pair_in<'a>(nodes: &[Node<'a>]) -> Option<(Node<'a>, Node<'a>)> {
    let tokens: Vec<Node> = match nodes {
        [only] => only.children().filter(|it| !it.is_comment()).take(3).collect(),
        _ => nodes.iter().take(3).copied().collect(),
    };
    let [key, sign, value] = tokens[..] else { return None };
    let is_closure = matches!(nodes, [only] if only.is_function());
    // A grammar may wrap each side in a node of its own.
    let inner =
        |node: Node<'a>| node.part(0).filter(|it| it.bytes() == node.bytes()).unwrap_or(node);
    (matches!(sign.token(), ":" | "=" | "=>") && !is_closure).then(|| (inner(key), inner(value)))
}

/// The text of a key, which is the same for all the ways to write it.
fn spelling(key: Node) -> String {
    let computed = key.part(0).filter(|_| key.text().starts_with('[') && key.part(1).is_none());
    let key = computed.unwrap_or(key).bare();
    let text = key.constant_string().map_or_else(|| key.compact(), |it| unescape_quotes(&it));
    match text.parse::<f64>() {
        _ if key.is_true() || key.is_false() => u8::from(key.is_true()).to_string(),
        Ok(number) if key.is_number() => number.to_string(),
        _ => text.replace('\'', "\""),
    }
}

/// The name of the test, the function or the variable that this node is.
fn name_of(node: Node<'_>) -> Option<&str> {
    match node.role() {
        Some(StatementRole::Test(title)) => Some(title.string_content().unwrap_or(title.text())),
        _ => node.name().or(node.left().filter(|_| node.is_assignment())).map(Node::text),
    }
}
