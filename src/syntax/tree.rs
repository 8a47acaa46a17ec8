//! A parse tree, flattened into an array in document order.
//!
//! A subtree is then a range of indices: no walk recurses, and a parent is one step away.

use std::collections::{BTreeSet, HashMap};
use std::iter::successors;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::OnceLock;

use super::captures::{Capture, CaptureSet};
use super::query::{CompiledGrammar, DeferredMatch, LEVELS_A_RUN, QueryResults, is_link};
use super::{Fingerprint, Grammar, TestItem, parse_within_limits};

/// How far [`Node::ancestors`] looks, which keeps walks over absurdly deep code linear.
const FARTHEST_ANCESTOR: usize = 64;

#[cfg(test)]
thread_local! {
    /// How often this thread has looked at a node, by which tests measure work without a clock.
    pub static VISITS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// A parsed file: its text and its nodes, each with the captures that the queries gave it.
pub struct Syntax {
    grammar: &'static Grammar,
    language: &'static tree_sitter::Language,
    text: String,
    entries: Vec<NodeEntry>,
    /// The index of the node that a `@title` or a `@group.body` ties to the node with this index.
    links: HashMap<(usize, Capture), usize>,
    pub(super) cache: SyntaxCache,
}

/// The answers about a file that are computed once, because they are asked for many times.
#[derive(Default)]
pub(super) struct SyntaxCache {
    /// The index of each type that the top of the file defines, by its name.
    types: OnceLock<HashMap<String, usize>>,
    pub fingerprint: OnceLock<Fingerprint>,
    pub source_fingerprint: OnceLock<Fingerprint>,
    pub inline_tests_fingerprint: OnceLock<Option<Fingerprint>>,
    pub tests: OnceLock<Vec<TestItem>>,
    pub reaches_other_tests: OnceLock<bool>,
}

/// The stored form of a node. Its numbers are narrow, since a change may have millions of nodes.
struct NodeEntry {
    kind: u16,
    /// The id of the field of its parent that the node fills, or 0.
    field: u16,
    named: bool,
    /// Whether the node is a syntax error, or a token that the parser had to invent.
    broken: bool,
    inline_test: bool,
    /// Whether a child fills a field or is a part, so that a long list is never searched for one.
    has_parts: bool,
    captures: CaptureSet,
    bytes: Range<u32>,
    lines: Range<u32>,
    /// The index of the parent. The root has its own index here.
    parent: u32,
    /// The index after the last descendant.
    end: u32,
    /// The index of the next sibling that is not a comment.
    next: Option<NonZeroU32>,
}

/// A node that waits for its place in the array.
struct PendingNode<'t> {
    node: tree_sitter::Node<'t>,
    field: u16,
    /// The nodes before it that are captured as `@preamble`. They become its first children, so
    /// that an item is one node in every language.
    preamble: Vec<PendingNode<'t>>,
}

impl Syntax {
    /// Parses a text, even one with syntax errors: see [`Self::first_error_line`]. Returns `None`
    /// for a text that is past the limits.
    pub fn parse(grammar: &'static Grammar, text: String) -> Option<Self> {
        let parsed = parse_within_limits(grammar, &text)?;
        let compiled = CompiledGrammar::of(grammar)?;
        let (entries, results) = flatten(&parsed, &text, compiled);
        let (links, cache) = Default::default();
        let mut tree = Self { grammar, language: &compiled.language, text, entries, links, cache };
        tree.apply_deferred(&results);
        let inline_tests = (grammar.inline_tests)(tree.root());
        for index in inline_tests.into_iter().map(Node::index).collect::<Vec<_>>() {
            tree.entries[index].inline_test = true;
        }
        Some(tree)
    }

    /// Applies the matches that need the finished tree, if their predicates hold.
    fn apply_deferred(&mut self, results: &QueryResults) {
        let index = |id: &usize| results.nodes.get(id).map_or(0, |(_, index)| *index);
        let holds = |found: &&DeferredMatch| {
            found.predicates.iter().all(|(id, holds)| holds(Node { tree: self, index: index(id) }))
        };
        for found in results.deferred.iter().filter(holds).collect::<Vec<_>>() {
            let outermost = found.nodes.iter().map(|(id, _)| index(id)).min().unwrap_or_default();
            let captured = found.nodes.iter().filter_map(|it| Some((index(&it.0), it.1?)));
            for (index, capture) in captured {
                self.entries[index].captures.insert(capture);
                let NodeEntry { parent, captures, .. } = self.entries[index];
                self.entries[parent as usize].has_parts |= captures.is_part();
                if is_link(capture) {
                    let linked = self.links.entry((outermost, capture)).or_default();
                    *linked = index.max(*linked);
                }
            }
        }
    }

    pub(super) fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn node_count(&self) -> usize {
        self.entries.len()
    }

    /// The line of the first syntax error. The grammars lag behind their languages, so a compiler
    /// may accept what is an error here.
    pub fn first_error_line(&self) -> Option<usize> {
        self.root().descendants().find(|node| node.is_broken()).map(Node::line)
    }

    /// The lines on which something begins that is no comment, docstring or inline test.
    pub fn source_lines(&self) -> BTreeSet<usize> {
        self.root().source().filter(|node| node.is_leaf()).map(Node::line).collect()
    }

    /// The comments and attributes, each with its first line.
    pub fn annotations(&self) -> Vec<(usize, &str)> {
        let is_annotation = |node: &Node| node.is_comment() || node.is_attribute();
        self.root().descendants().filter(is_annotation).map(|it| (it.line(), it.text())).collect()
    }
}

/// Puts the nodes in document order, and runs the query on each level before it reads that level.
fn flatten(
    tree: &tree_sitter::Tree,
    text: &str,
    compiled: &CompiledGrammar,
) -> (Vec<NodeEntry>, QueryResults) {
    // The limits on parsing keep every number far below this.
    let narrow = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
    let mut entries = Vec::with_capacity(tree.root_node().descendant_count());
    let mut results = QueryResults::default();
    let root = PendingNode { node: tree.root_node(), field: 0, preamble: Vec::new() };
    // Each open node, with the children that it has left.
    let mut stack = vec![(0, Vec::new().into_iter().chain(vec![root]))];
    while let Some((parent, rest)) = stack.last_mut() {
        let (parent, index) = (*parent, narrow(entries.len()));
        let Some(PendingNode { node, field, preamble }) = rest.next() else {
            stack.pop();
            continue;
        };
        if (stack.len() - 1) % LEVELS_A_RUN == 0 {
            compiled.run(node, text, &mut results);
        }
        let captures = results.nodes.get_mut(&node.id()).map(|(captures, place)| {
            *place = entries.len();
            *captures
        });
        let first = preamble.first().map_or(node, |first| first.node);
        let (start, end) = (first.start_position(), node.end_position());
        let ends_with_newline = end.column == 0 && end.row > start.row;
        entries.push(NodeEntry {
            kind: node.kind_id(),
            field,
            named: node.is_named(),
            broken: node.is_error() || node.is_missing(),
            inline_test: false,
            has_parts: false,
            captures: captures.unwrap_or_default(),
            bytes: narrow(first.start_byte())..narrow(node.end_byte()),
            lines: narrow(start.row + 1)..narrow(end.row + 2 - usize::from(ends_with_newline)),
            parent,
            end: index + 1,
            next: None,
        });
        stack.push((index, preamble.into_iter().chain(children(node, &results))));
    }
    link(&mut entries);
    (entries, results)
}

/// Fills in the parts of each entry that depend on later entries: `end`, `has_parts` and `next`.
fn link(entries: &mut [NodeEntry]) {
    for index in (1..entries.len()).rev() {
        let NodeEntry { parent, end, field, captures, .. } = entries[index];
        let above = &mut entries[parent as usize];
        above.end = above.end.max(end);
        above.has_parts |= field != 0 || captures.is_part();
        let sibling = entries.get(end as usize).filter(|it| it.parent == parent);
        let is_comment = |it: &NodeEntry| it.captures.contains(Capture::Comment);
        entries[index].next =
            sibling.and_then(|it| if is_comment(it) { it.next } else { NonZeroU32::new(end) });
    }
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// The children of a node, with each preamble moved into the item that follows it.
fn children<'t>(parent: tree_sitter::Node<'t>, results: &QueryResults) -> Vec<PendingNode<'t>> {
    if parent.child_count() == 0 {
        return Vec::new();
    }
    let (mut children, mut preamble) = (Vec::new(), Vec::new());
    let mut cursor = parent.walk();
    let mut more = cursor.goto_first_child();
    while more {
        let node = cursor.node();
        let field = cursor.field_id().map_or(0, |id| id.get());
        let child = PendingNode { node, field, preamble: Vec::new() };
        let captures = results.nodes.get(&node.id()).map(|it| it.0).unwrap_or_default();
        let is_inside_preamble = captures.contains(Capture::Comment) && !preamble.is_empty();
        if captures.contains(Capture::Preamble) || is_inside_preamble {
            preamble.push(child);
        } else if node.is_named() {
            children.push(PendingNode { preamble: std::mem::take(&mut preamble), ..child });
        } else {
            children.append(&mut preamble);
            children.push(child);
        }
        more = cursor.goto_next_sibling();
    }
    children.append(&mut preamble);
    children
}

/// A node of a [`Syntax`].
///
/// Shared code asks what it is through the methods that `captures.rs` declares. The methods that
/// take the name of a node kind or a field are for the code in a language's own folder.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Syntax,
    index: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.index == other.index
    }
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a NodeEntry {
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

    /// The node's position in document order.
    pub fn index(self) -> usize {
        self.index
    }

    pub fn grammar(self) -> &'static Grammar {
        self.tree.grammar
    }

    pub(super) fn captures(self) -> CaptureSet {
        self.entry().captures
    }

    /// The node that a match of `tests.scm` ties to this one.
    pub(super) fn linked(self, capture: Capture) -> Option<Self> {
        self.tree.links.get(&(self.index, capture)).map(|&index| Self { index, ..self })
    }

    /// The first child that fills this field or is this part.
    pub(super) fn find_part(self, is_it: impl Fn(Self) -> bool) -> Option<Self> {
        self.entry().has_parts.then(|| self.children().find(|&child| is_it(child)))?
    }

    pub fn root(self) -> Self {
        self.tree.root()
    }

    /// The type that the top of the file defines under this name.
    pub fn type_named(self, name: &str) -> Option<Self> {
        let types = self.tree.cache.types.get_or_init(|| {
            let types = self.root().descendants().filter(|it| it.is_type_definition());
            types.map(|it| (it.name_text().to_owned(), it.index)).collect()
        });
        types.get(name).map(|&index| Self { index, ..self })
    }

    /// The grammar's name for this kind of node, such as `call_expression`.
    pub fn kind(self) -> &'static str {
        self.tree.language.node_kind_for_id(self.entry().kind).unwrap_or_default()
    }

    /// Whether two nodes of one grammar are of the same kind.
    pub fn has_kind_of(self, other: Self) -> bool {
        self.entry().kind == other.entry().kind
    }

    /// Whether the node is of one of these kinds.
    pub fn is(self, kinds: &[&str]) -> bool {
        kinds.contains(&self.kind())
    }

    /// The name of the field of its parent that this node fills, or "".
    pub fn field_name(self) -> &'static str {
        self.tree.language.field_name_for_id(self.entry().field).unwrap_or_default()
    }

    /// Whether the node is more than a keyword, an operator or punctuation.
    pub fn is_named(self) -> bool {
        self.entry().named
    }

    /// Whether the node is a syntax error, or a token that the parser had to invent.
    pub fn is_broken(self) -> bool {
        self.entry().broken
    }

    pub fn is_leaf(self) -> bool {
        self.end() == self.index + 1
    }

    /// The spelling of a keyword, an operator or punctuation. It is "" for a named node.
    pub fn token(self) -> &'static str {
        if self.is_named() { "" } else { self.kind() }
    }

    /// Whether this is the outermost node of an inline test.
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

    /// The text before the node on its first line, which is most often its indentation.
    pub fn line_before(self) -> &'a str {
        let before = self.file_text().get(..self.bytes().start).unwrap_or_default();
        before.rsplit('\n').next().unwrap_or_default()
    }

    /// The text without white space.
    pub fn compact(self) -> String {
        self.text().split_whitespace().collect()
    }

    /// The line on which the node begins.
    pub fn line(self) -> usize {
        self.entry().lines.start as usize
    }

    /// The line on which the node ends.
    pub fn last_line(self) -> usize {
        (self.entry().lines.end as usize - 1).max(self.line())
    }

    /// The first of these lines that the node touches.
    pub fn line_among(self, lines: &BTreeSet<usize>) -> Option<usize> {
        lines.range(widen(&self.entry().lines)).next().copied()
    }

    /// Whether `other` is this node or lies below it.
    pub fn contains(self, other: Self) -> bool {
        (self.index..self.end()).contains(&other.index)
    }

    pub fn parent(self) -> Option<Self> {
        self.at(self.entry().parent as usize, self.index)
    }

    pub fn parent_kind(self) -> &'static str {
        self.parent().map_or("", Self::kind)
    }

    /// The nodes above this one, the nearest first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |node| node.parent()).take(FARTHEST_ANCESTOR)
    }

    /// This node, and then its ancestors.
    pub fn and_ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::once(self).chain(self.ancestors())
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let end = self.end();
        successors(self.at(self.index + 1, end), move |child| child.at(child.end(), end))
    }

    /// The children, less punctuation, keywords, comments and attributes.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let is_aside = |node: Self| node.is_comment() || node.is_preamble() || node.is_layout();
        self.children().filter(move |&node| node.is_named() && !is_aside(node))
    }

    pub fn part(self, position: usize) -> Option<Self> {
        self.parts().nth(position)
    }

    /// The first child in the field of this name.
    pub fn field(self, field: &str) -> Option<Self> {
        self.find_part(|child| child.field_name() == field)
    }

    /// All the children in the field of this name.
    pub fn fields(self, field: &'static str) -> impl Iterator<Item = Self> {
        self.parts().filter(move |child| child.field_name() == field)
    }

    /// The text of the child in this field, or "".
    pub fn field_text(self, field: &str) -> &'a str {
        self.field(field).map_or("", Self::text)
    }

    /// The parts of the list in this field, such as a function's parameters.
    pub fn field_parts(self, field: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.field(field).into_iter().flat_map(Self::parts)
    }

    /// The child in this field if the node is a wrapper of this kind, or else the node itself.
    pub fn inside(self, kind: &str, field: &str) -> Self {
        self.field(field).filter(|_| self.kind() == kind).unwrap_or(self)
    }

    /// The first child of this kind.
    pub fn child(self, kind: &str) -> Option<Self> {
        self.children().find(|child| child.kind() == kind)
    }

    /// The next sibling that is not a comment.
    pub fn next(self) -> Option<Self> {
        self.entry().next.map(|index| Self { index: index.get() as usize, ..self })
    }

    /// The node just before this one in document order: the previous token, or else the parent.
    pub fn before(self) -> Option<Self> {
        self.index.checked_sub(1).map(|index| Self { index, ..self })
    }

    /// This node and all below it, in document order.
    pub fn descendants(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator {
        (self.index..self.end()).map(move |index| Self { index, ..self })
    }

    /// Like [`Self::descendants`], but looks inside a node only if `enter` says so.
    pub fn walk(self, enter: impl Fn(Self) -> bool) -> impl Iterator<Item = Self> {
        let end = self.end();
        successors(Some(self), move |&node| {
            node.at(if enter(node) { node.index + 1 } else { node.end() }, end)
        })
    }

    /// Like [`Self::descendants`], less each node that `keep` refuses and all below it.
    pub fn pruned(self, keep: impl Fn(Self) -> bool + Copy) -> impl Iterator<Item = Self> {
        self.walk(keep).filter(move |&node| keep(node))
    }

    /// The descendants for which `is_it` holds, less those inside another such node.
    pub fn outermost(self, is_it: impl Fn(Self) -> bool + Copy) -> impl Iterator<Item = Self> {
        self.walk(move |node| !is_it(node)).filter(move |&node| is_it(node))
    }

    /// Like [`Self::descendants`], less inline tests, comments and docstrings.
    pub fn source(self) -> impl Iterator<Item = Self> {
        self.pruned(|node| !node.is_inline_test() && !node.is_prose())
    }
}
