//! A file without what makes no difference when it runs: its types and its version number.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use super::splice::{self, Splice};
use super::versions::{self, VersionNumber};
use super::{Fingerprint, Node, Syntax};

/// A file, taken apart into what runs and what does not.
pub struct Erased {
    /// Of the source that is left.
    pub rest: Fingerprint,
    /// The aliases that were left out, which other files might still use when they run.
    pub types: Vec<(String, Fingerprint)>,
    /// The version numbers that were left out, in the order of the file.
    pub versions: Vec<VersionNumber>,
}

impl Erased {
    /// Of a file that does not exist.
    pub fn nothing() -> Self {
        Self { rest: Fingerprint::of_all([]), types: Vec::new(), versions: Vec::new() }
    }
}

/// The parts of a file that are to be left out.
#[derive(Default)]
pub struct TypeCuts {
    /// The edits of the text.
    pub splices: Vec<Splice>,
    /// The indices of the nodes that are gone.
    pub nodes: HashSet<usize>,
    /// See [`Erased::types`].
    pub types: Vec<(String, Fingerprint)>,
}

impl TypeCuts {
    pub fn replace(&mut self, node: Node, text: impl Into<String>) {
        self.splices.push((node.bytes(), text.into()));
        self.nodes.insert(node.index());
    }

    pub fn remove(&mut self, node: Node) {
        self.replace(node, " ");
    }

    pub fn has(&self, node: Node) -> bool {
        self.nodes.contains(&node.index())
    }

    /// The nodes at and below `top` that are left.
    pub fn rest<'a>(&self, top: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        top.walk(|node| !self.has(node)).filter(|&node| !self.has(node))
    }

    /// Visits each node that no earlier visit has cut away.
    pub fn visit<'a>(&mut self, root: Node<'a>, mut visit: impl FnMut(&mut Self, Node<'a>)) {
        let mut gone: Option<Node> = None;
        for node in root.descendants() {
            if gone.is_some_and(|gone| gone.contains(node)) {
                continue;
            }
            if !self.has(node) {
                visit(self, node);
            }
            if self.has(node) {
                gone = Some(node);
            }
        }
    }
}

/// The nodes of a file that exist when it runs.
pub fn running_code(root: Node<'_>) -> Vec<Node<'_>> {
    let cuts = (root.grammar().erase_types)(root);
    let runs = |node: Node| !cuts.has(node) && !node.is_inline_test() && !node.is_prose();
    root.walk(runs).filter(|&node| runs(node)).collect()
}

/// `None` if the grammar cannot read the file, since then it is unknown what is a type.
pub fn of(root: Node) -> Option<Erased> {
    let mut cuts = (root.grammar().erase_types)(root);
    let mut versions = Vec::new();
    for (literal, version) in versions::of(root) {
        cuts.replace(literal, "A_VERSION_NUMBER");
        versions.push(version);
    }
    if cuts.splices.is_empty() {
        let rest = Fingerprint::without(root, Node::is_inline_test);
        return Some(Erased { rest, ..Erased::nothing() });
    }
    // The outer of two cuts that begin together is the one to make.
    cuts.splices.sort_by_key(|(bytes, _)| (bytes.start, std::cmp::Reverse(bytes.end)));
    cuts.splices.dedup_by_key(|(bytes, _)| bytes.start);
    let rest = Syntax::parse(root.grammar(), splice::apply(root.file_text(), cuts.splices))?;
    let is_whole = rest.first_error_line().is_none() && !root.descendants().any(Node::is_broken);
    is_whole.then(|| Erased { rest: rest.source_fingerprint(), types: cuts.types, versions })
}

/// The names in a piece of code, also those in its strings, as a forward reference has.
pub fn words(node: Node<'_>) -> impl Iterator<Item = &str> {
    node.text().split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
