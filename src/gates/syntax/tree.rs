//! A parse tree, flattened into an array in document order.
//!
//! A subtree is then a range of indices: no walk recurses, and a parent is one step away.

use std::collections::{BTreeSet, HashMap};
use std::iter::successors;
use std::ops::Range;
use std::sync::OnceLock;

use super::languages::{Dialect, Language};

/// How far [`Node::ancestors`] looks, which keeps walks over absurdly deep code linear.
const FARTHEST_ANCESTOR: usize = 64;

#[cfg(test)]
thread_local! {
    /// How often this thread has looked at a node, by which tests measure work without a clock.
    pub static VISITS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

pub struct Tree {
    language: Language,
    text: String,
    entries: Vec<Entry>,
    /// The index of each type that the top of the file defines, by its name.
    types: OnceLock<HashMap<String, usize>>,
}

struct Entry {
    kind: &'static str,
    slot: &'static str,
    named: bool,
    broken: bool,
    inline_test: bool,
    bytes: Range<usize>,
    lines: Range<usize>,
    parent: Option<usize>,
    /// The index after the last descendant.
    end: usize,
    /// The next sibling that is not a comment.
    next: Option<usize>,
    /// Whether a child fills a field, so that a long list is never searched for one.
    has_fields: bool,
}

/// A node that waits for its place in the array.
struct Pending<'t> {
    node: tree_sitter::Node<'t>,
    slot: &'static str,
    parent: Option<usize>,
    /// Rust's attributes and doc comments, which the grammar puts beside their item. Here they
    /// become its first children, so that an item is one node in every language.
    preamble: Vec<Pending<'t>>,
}

impl Tree {
    pub fn parse(language: Language, text: String) -> Option<Self> {
        let grammar = language.grammar();
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(grammar).ok()?;
        let entries = flatten(&parser.parse(&text, None)?, grammar);
        let mut tree = Self { language, text, entries, types: OnceLock::new() };
        let inline_tests = language.dialect().inline_tests(tree.root());
        for index in inline_tests.into_iter().map(Node::index).collect::<Vec<_>>() {
            tree.entries[index].inline_test = true;
        }
        Some(tree)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

fn flatten(tree: &tree_sitter::Tree, grammar: &'static tree_sitter::Language) -> Vec<Entry> {
    let mut entries = Vec::new();
    let root = Pending { node: tree.root_node(), slot: "", parent: None, preamble: Vec::new() };
    let mut stack = vec![root];
    while let Some(Pending { node, slot, parent, preamble }) = stack.pop() {
        let index = entries.len();
        let first = preamble.first().map_or(node, |first| first.node);
        let (start, end) = (first.start_position(), node.end_position());
        let ends_with_newline = end.column == 0 && end.row > start.row;
        entries.push(Entry {
            kind: grammar.node_kind_for_id(node.kind_id()).unwrap_or_default(),
            slot,
            named: node.is_named(),
            broken: node.is_error() || node.is_missing(),
            inline_test: false,
            bytes: first.start_byte()..node.end_byte(),
            lines: start.row + 1..end.row + 2 - usize::from(ends_with_newline),
            parent,
            end: index + 1,
            next: None,
            has_fields: false,
        });
        let children = preamble.into_iter().chain(children(node, grammar));
        stack.extend(children.rev().map(|child| Pending { parent: Some(index), ..child }));
    }
    link(&mut entries);
    entries
}

/// Fills in what an entry knows of those that follow it.
fn link(entries: &mut [Entry]) {
    for index in (0..entries.len()).rev() {
        let Entry { parent: Some(parent), end, slot, .. } = entries[index] else { continue };
        entries[parent].end = entries[parent].end.max(end);
        entries[parent].has_fields |= !slot.is_empty();
        let sibling = entries.get(end).filter(|it| it.parent == Some(parent));
        entries[index].next =
            sibling.and_then(|it| if it.kind.ends_with("comment") { it.next } else { Some(end) });
    }
}

fn children<'t>(
    parent: tree_sitter::Node<'t>,
    grammar: &'static tree_sitter::Language,
) -> Vec<Pending<'t>> {
    let (mut children, mut preamble) = (Vec::new(), Vec::new());
    let mut cursor = parent.walk();
    let mut more = cursor.goto_first_child();
    while more {
        let node = cursor.node();
        let slot = cursor.field_id().and_then(|id| grammar.field_name_for_id(id.get()));
        let child = Pending { node, slot: slot.unwrap_or(""), parent: None, preamble: Vec::new() };
        let is_comment = node.kind().ends_with("_comment");
        let is_doc_comment = is_comment && node.child_by_field_name("outer").is_some();
        if node.kind() == "attribute_item" || is_doc_comment || (is_comment && !preamble.is_empty())
        {
            preamble.push(child);
        } else if node.is_named() {
            children.push(Pending { preamble: std::mem::take(&mut preamble), ..child });
        } else {
            children.append(&mut preamble);
            children.push(child);
        }
        more = cursor.goto_next_sibling();
    }
    children.append(&mut preamble);
    children
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree,
    index: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.index == other.index
    }
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry {
        #[cfg(test)]
        VISITS.set(VISITS.get() + 1);
        &self.tree.entries[self.index]
    }

    /// The node at `index`, if that is before `end`.
    fn at(self, index: usize, end: usize) -> Option<Self> {
        (index < end).then_some(Self { index, ..self })
    }

    /// The place in document order.
    pub fn index(self) -> usize {
        self.index
    }

    pub fn dialect(self) -> &'static dyn Dialect {
        self.tree.language.dialect()
    }

    pub fn language(self) -> Language {
        self.tree.language
    }

    pub fn root(self) -> Self {
        self.tree.root()
    }

    /// The Rust struct or enum, or the Go type, that the top of the file defines under this name.
    pub fn type_named(self, name: &str) -> Option<Self> {
        let types = self.tree.types.get_or_init(|| {
            let items = self
                .root()
                .parts()
                .flat_map(|item| item.walk(|it| it.kind() == "type_declaration"));
            let types =
                items.filter(|it| it.is(&["enum_item", "struct_item", "type_spec", "type_alias"]));
            types.map(|it| (it.field_text("name").to_owned(), it.index)).collect()
        });
        types.get(name).map(|&index| Self { index, ..self })
    }

    pub fn kind(self) -> &'static str {
        self.entry().kind
    }

    pub fn is(self, kinds: &[&str]) -> bool {
        kinds.contains(&self.kind())
    }

    /// The field of its parent that this node fills, or "".
    pub fn slot(self) -> &'static str {
        self.entry().slot
    }

    pub fn is_named(self) -> bool {
        self.entry().named
    }

    pub fn is_broken(self) -> bool {
        self.entry().broken
    }

    pub fn is_leaf(self) -> bool {
        self.entry().end == self.index + 1
    }

    pub fn is_comment(self) -> bool {
        self.kind().ends_with("comment")
    }

    /// True of the outermost node of an inline test only.
    pub fn is_inline_test(self) -> bool {
        self.entry().inline_test
    }

    pub fn bytes(self) -> Range<usize> {
        self.entry().bytes.clone()
    }

    pub fn file_text(self) -> &'a str {
        &self.tree.text
    }

    pub fn text(self) -> &'a str {
        self.file_text().get(self.bytes()).unwrap_or_default()
    }

    /// What stands before the node on its first line: most often, its indentation.
    pub fn line_before(self) -> &'a str {
        let before = self.file_text().get(..self.bytes().start).unwrap_or_default();
        before.rsplit('\n').next().unwrap_or_default()
    }

    /// The text without white space.
    pub fn compact(self) -> String {
        self.text().split_whitespace().collect()
    }

    pub fn line(self) -> usize {
        self.entry().lines.start
    }

    /// The first of these lines that the node touches.
    pub fn line_among(self, lines: &BTreeSet<usize>) -> Option<usize> {
        lines.range(self.entry().lines.clone()).next().copied()
    }

    pub fn contains(self, other: Self) -> bool {
        (self.index..self.entry().end).contains(&other.index)
    }

    pub fn parent(self) -> Option<Self> {
        self.entry().parent.map(|index| Self { index, ..self })
    }

    pub fn parent_kind(self) -> &'static str {
        self.parent().map_or("", Self::kind)
    }

    /// The nearest first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |node| node.parent()).take(FARTHEST_ANCESTOR)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let end = self.entry().end;
        successors(self.at(self.index + 1, end), move |child| child.at(child.entry().end, end))
    }

    /// The children, less punctuation, keywords, comments and attributes.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let is_aside = |node: Self| node.is(&["attribute_item", "line_continuation"]);
        self.children()
            .filter(move |&node| node.is_named() && !node.is_comment() && !is_aside(node))
    }

    pub fn part(self, position: usize) -> Option<Self> {
        self.parts().nth(position)
    }

    pub fn field(self, slot: &str) -> Option<Self> {
        self.entry().has_fields.then(|| self.children().find(|child| child.slot() == slot))?
    }

    pub fn fields(self, slot: &'static str) -> impl Iterator<Item = Self> {
        self.parts().filter(move |child| child.slot() == slot)
    }

    pub fn field_text(self, slot: &str) -> &'a str {
        self.field(slot).map_or("", Self::text)
    }

    pub fn child(self, kind: &str) -> Option<Self> {
        self.children().find(|child| child.kind() == kind)
    }

    /// The next sibling that is not a comment.
    pub fn next(self) -> Option<Self> {
        self.entry().next.map(|index| Self { index, ..self })
    }

    /// What comes just before in document order: the previous token, or else the parent.
    pub fn before(self) -> Option<Self> {
        self.index.checked_sub(1).map(|index| Self { index, ..self })
    }

    /// This node and all below it, in document order.
    pub fn descendants(self) -> impl DoubleEndedIterator<Item = Self> {
        (self.index..self.entry().end).map(move |index| Self { index, ..self })
    }

    /// Like [`Self::descendants`], but looks inside a node only if `enter` says so.
    pub fn walk(self, enter: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        let end = self.entry().end;
        successors(Some(self), move |&node| {
            node.at(if enter(node) { node.index + 1 } else { node.entry().end }, end)
        })
    }

    /// Like [`Self::descendants`], less inline tests, comments and docstrings.
    pub fn source(self) -> impl Iterator<Item = Self> {
        let counts = |node: Self| !node.is_inline_test() && !node.is_prose();
        self.walk(counts).filter(move |&node| counts(node))
    }
}
