//! A parse tree, flattened into an array in document order.
//!
//! A subtree is then a range of indices: no walk recurses, and a parent is one step away.

use std::collections::{BTreeSet, HashMap};
use std::iter::successors;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::OnceLock;

use super::languages::{Dialect, Language};
use super::parser::{Vocabulary, parse_within_limits};

/// How far [`Node::ancestors`] looks, which keeps walks over absurdly deep code linear.
const FARTHEST_ANCESTOR: usize = 64;

#[cfg(test)]
thread_local! {
    /// How often this thread has looked at a node, by which tests measure work without a clock.
    pub static VISITS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

pub struct Tree {
    language: Language,
    vocabulary: &'static Vocabulary,
    text: String,
    entries: Vec<Entry>,
    /// The index of each type that the top of the file defines, by its name.
    types: OnceLock<HashMap<String, usize>>,
}

/// A node. Its numbers are narrow, since a change may have millions of them.
struct Entry {
    kind: u16,
    /// 0 for none.
    slot: u16,
    named: bool,
    broken: bool,
    inline_test: bool,
    /// Whether a child fills a field, so that a long list is never searched for one.
    has_fields: bool,
    bytes: Range<u32>,
    lines: Range<u32>,
    /// The root is its own.
    parent: u32,
    /// The index after the last descendant.
    end: u32,
    /// The next sibling that is not a comment.
    next: Option<NonZeroU32>,
}

/// A node that waits for its place in the array.
struct Pending<'t> {
    node: tree_sitter::Node<'t>,
    slot: u16,
    /// Rust's attributes and doc comments, which the grammar puts beside their item. Here they
    /// become its first children, so that an item is one node in every language.
    preamble: Vec<Pending<'t>>,
}

impl Tree {
    pub fn parse(language: Language, text: String) -> Option<Self> {
        let vocabulary = Vocabulary::of(language);
        let entries = flatten(&parse_within_limits(language, &text)?, vocabulary);
        let mut tree = Self { language, vocabulary, text, entries, types: OnceLock::new() };
        let inline_tests = language.dialect().inline_tests(tree.root());
        for index in inline_tests.into_iter().map(Node::index).collect::<Vec<_>>() {
            tree.entries[index].inline_test = true;
        }
        Some(tree)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn node_count(&self) -> usize {
        self.entries.len()
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

fn flatten(tree: &tree_sitter::Tree, vocabulary: &Vocabulary) -> Vec<Entry> {
    // The limits on parsing keep every number far below this.
    let narrow = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
    let mut entries = Vec::with_capacity(tree.root_node().descendant_count());
    let root = Pending { node: tree.root_node(), slot: 0, preamble: Vec::new() };
    // Each open node, with the children that it has left.
    let mut stack = vec![(0, Vec::new().into_iter().chain(vec![root]))];
    while let Some((parent, rest)) = stack.last_mut() {
        let (parent, index) = (*parent, narrow(entries.len()));
        let Some(Pending { node, slot, preamble }) = rest.next() else {
            stack.pop();
            continue;
        };
        let first = preamble.first().map_or(node, |first| first.node);
        let (start, end) = (first.start_position(), node.end_position());
        let ends_with_newline = end.column == 0 && end.row > start.row;
        entries.push(Entry {
            kind: node.kind_id(),
            slot,
            named: node.is_named(),
            broken: node.is_error() || node.is_missing(),
            inline_test: false,
            has_fields: false,
            bytes: narrow(first.start_byte())..narrow(node.end_byte()),
            lines: narrow(start.row + 1)..narrow(end.row + 2 - usize::from(ends_with_newline)),
            parent,
            end: index + 1,
            next: None,
        });
        stack.push((index, preamble.into_iter().chain(children(node))));
    }
    link(&mut entries, vocabulary);
    entries
}

/// Fills in what an entry knows of those that follow it.
fn link(entries: &mut [Entry], vocabulary: &Vocabulary) {
    for index in (1..entries.len()).rev() {
        let Entry { parent, end, slot, .. } = entries[index];
        let above = &mut entries[parent as usize];
        above.end = above.end.max(end);
        above.has_fields |= slot != 0;
        let sibling = entries.get(end as usize).filter(|it| it.parent == parent);
        let is_comment = |it: &Entry| vocabulary.kind(it.kind).ends_with("comment");
        entries[index].next =
            sibling.and_then(|it| if is_comment(it) { it.next } else { NonZeroU32::new(end) });
    }
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

fn children(parent: tree_sitter::Node<'_>) -> Vec<Pending<'_>> {
    if parent.child_count() == 0 {
        return Vec::new();
    }
    let (mut children, mut preamble) = (Vec::new(), Vec::new());
    let mut cursor = parent.walk();
    let mut more = cursor.goto_first_child();
    while more {
        let node = cursor.node();
        let slot = cursor.field_id().map_or(0, |id| id.get());
        let child = Pending { node, slot, preamble: Vec::new() };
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

    /// The index after the last descendant.
    fn end(self) -> usize {
        self.entry().end as usize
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
        self.tree.vocabulary.kind(self.entry().kind)
    }

    pub fn is(self, kinds: &[&str]) -> bool {
        kinds.contains(&self.kind())
    }

    /// The field of its parent that this node fills, or "".
    pub fn slot(self) -> &'static str {
        self.tree.vocabulary.field(self.entry().slot)
    }

    pub fn is_named(self) -> bool {
        self.entry().named
    }

    pub fn is_broken(self) -> bool {
        self.entry().broken
    }

    pub fn is_leaf(self) -> bool {
        self.end() == self.index + 1
    }

    pub fn is_comment(self) -> bool {
        self.kind().ends_with("comment")
    }

    /// True of the outermost node of an inline test only.
    pub fn is_inline_test(self) -> bool {
        self.entry().inline_test
    }

    pub fn bytes(self) -> Range<usize> {
        widen(&self.entry().bytes)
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
        self.entry().lines.start as usize
    }

    /// The first of these lines that the node touches.
    pub fn line_among(self, lines: &BTreeSet<usize>) -> Option<usize> {
        lines.range(widen(&self.entry().lines)).next().copied()
    }

    pub fn contains(self, other: Self) -> bool {
        (self.index..self.end()).contains(&other.index)
    }

    pub fn parent(self) -> Option<Self> {
        self.at(self.entry().parent as usize, self.index)
    }

    pub fn parent_kind(self) -> &'static str {
        self.parent().map_or("", Self::kind)
    }

    /// The nearest first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |node| node.parent()).take(FARTHEST_ANCESTOR)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let end = self.end();
        successors(self.at(self.index + 1, end), move |child| child.at(child.end(), end))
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
        self.entry().next.map(|index| Self { index: index.get() as usize, ..self })
    }

    /// What comes just before in document order: the previous token, or else the parent.
    pub fn before(self) -> Option<Self> {
        self.index.checked_sub(1).map(|index| Self { index, ..self })
    }

    /// This node and all below it, in document order.
    pub fn descendants(self) -> impl DoubleEndedIterator<Item = Self> {
        (self.index..self.end()).map(move |index| Self { index, ..self })
    }

    /// Like [`Self::descendants`], but looks inside a node only if `enter` says so.
    pub fn walk(self, enter: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        let end = self.end();
        successors(Some(self), move |&node| {
            node.at(if enter(node) { node.index + 1 } else { node.end() }, end)
        })
    }

    /// Like [`Self::descendants`], less inline tests, comments and docstrings.
    pub fn source(self) -> impl Iterator<Item = Self> {
        let counts = |node: Self| !node.is_inline_test() && !node.is_prose();
        self.walk(counts).filter(move |&node| counts(node))
    }
}
