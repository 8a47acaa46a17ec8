//! Erases from a file what makes no difference when it runs: its types and its version number.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use super::splice::{self, Splice};
use super::versions::{self, VersionNumber};
use super::{Fingerprint, Node, Syntax};

/// A file, split into the code that runs and the parts that were erased.
pub struct ErasedFile {
    /// The fingerprint of the source that is left.
    pub rest: Fingerprint,
    /// The name and fingerprint of each erased type alias, which other files might use as they run.
    pub types: Vec<(String, Fingerprint)>,
    /// The erased version numbers, in the order of the file.
    pub versions: Vec<VersionNumber>,
}

impl ErasedFile {
    /// The result for a file that does not exist.
    pub fn nothing() -> Self {
        Self { rest: Fingerprint::of_all([]), types: Vec::new(), versions: Vec::new() }
    }
}

/// The parts of a file that are to be erased.
#[derive(Default)]
pub struct TypeCuts {
    /// The edits that erase them from the text.
    pub splices: Vec<Splice>,
    /// The indices of the erased nodes.
    pub nodes: HashSet<usize>,
    /// See [`ErasedFile::types`].
    pub types: Vec<(String, Fingerprint)>,
}

impl TypeCuts {
    /// Erases a node, and leaves this text in its place.
    pub fn replace(&mut self, node: Node, text: impl Into<String>) {
        self.splices.push((node.bytes(), text.into()));
        self.nodes.insert(node.index());
    }

    pub fn remove(&mut self, node: Node) {
        self.replace(node, " ");
    }

    /// Whether this node itself was erased.
    pub fn has(&self, node: Node) -> bool {
        self.nodes.contains(&node.index())
    }

    /// The nodes at and below `top` that are left.
    pub fn rest<'a>(&self, top: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        top.pruned(|node| !self.has(node))
    }

    /// Calls `visit` on each node, except those in a part that is already erased.
    pub fn visit<'a>(&mut self, root: Node<'a>, mut visit: impl FnMut(&mut Self, Node<'a>)) {
        let mut gone: Option<Node> = None;
        for node in root.descendants() {
            if gone.is_some_and(|gone| gone.contains(node)) {
                continue;
            }
            if !self.has(node) {
                visit(self, node);
            }
            gone = self.has(node).then_some(node);
        }
    }
}

impl Syntax {
    /// The file without its types and its version number. `None` if syntax errors leave it unknown
    /// what is a type.
    pub fn erased(&self) -> Option<ErasedFile> {
        let root = self.root();
        let (mut cuts, mut versions) = ((root.grammar().erase_types)(root), Vec::new());
        for (literal, version) in versions::find_all(root) {
            cuts.replace(literal, "A_VERSION_NUMBER");
            versions.push(version);
        }
        if cuts.splices.is_empty() {
            return Some(ErasedFile { rest: self.source_fingerprint(), ..ErasedFile::nothing() });
        }
        // Of two cuts that begin at the same byte, only the outer one is made.
        cuts.splices.sort_by_key(|(bytes, _)| (bytes.start, std::cmp::Reverse(bytes.end)));
        cuts.splices.dedup_by_key(|(bytes, _)| bytes.start);
        let rest = Self::parse(root.grammar(), splice::apply(self.text(), cuts.splices))?;
        let is_whole = rest.first_error_line().is_none() && self.first_error_line().is_none();
        let types = cuts.types;
        is_whole.then(|| ErasedFile { rest: rest.source_fingerprint(), types, versions })
    }
}
