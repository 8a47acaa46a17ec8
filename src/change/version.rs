//! One side of a changed file: what can be read from its bytes.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::encoding::Encoding;
use super::formats::Content;
use crate::secrets::Secret;
use crate::syntax::{Doctests, Grammar, Syntax, TestItem};
use crate::workspace::TreeEntry;

/// A file as one tree has it.
pub struct Version {
    pub entry: TreeEntry,
    pub(super) reading: Arc<Reading>,
}

/// How far a file is read. The limits on a change's memory decide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Depth {
    /// Only for what kind of content it has.
    Glance,
    Text,
    Syntax,
}

/// What was read of one blob. Every change that has the blob shares it.
pub struct Reading {
    /// With every line ending in `\n`. `None` for a submodule, a binary file, or one that is not read.
    pub text: Option<Arc<str>>,
    pub syntax: Option<Syntax>,
    pub doctests: Doctests,
    /// Whether a limit kept it from being read, or from being parsed though it has a grammar.
    pub is_past_limit: bool,
    pub(super) content: Content,
    pub(super) lines: usize,
    /// Those of a file without `text`, once it has been searched.
    pub(super) secrets: OnceLock<Vec<Secret>>,
    encoding: Encoding,
}

impl Reading {
    /// `bytes` are `None` for a file that is too large.
    pub(super) fn new(
        bytes: Option<&[u8]>,
        grammar: Option<&'static Grammar>,
        depth: Depth,
    ) -> Self {
        let encoding = Encoding::of(bytes.unwrap_or_default());
        let whole = bytes.and_then(|bytes| encoding.decode(bytes));
        let text = whole.as_deref().filter(|_| depth != Depth::Glance);
        let parse = |grammar| Syntax::parse(grammar, text?.to_owned());
        let syntax = grammar.filter(|_| depth == Depth::Syntax).and_then(parse);
        let is_partial = text.is_none() || (grammar.is_some() && syntax.is_none());
        Self {
            is_past_limit: bytes.is_none() || (whole.is_some() && is_partial),
            content: Content::of_text(whole.as_deref()),
            lines: text.map_or(0, |text| text.lines().count()),
            text: text.map(Arc::from),
            doctests: syntax.as_ref().map(Syntax::doctests).unwrap_or_default(),
            syntax,
            secrets: OnceLock::new(),
            encoding,
        }
    }
}

impl Deref for Version {
    type Target = Reading;

    fn deref(&self) -> &Reading {
        &self.reading
    }
}

impl Version {
    /// The tests in its text.
    pub fn tests(&self) -> &[TestItem] {
        self.syntax.as_ref().map_or(&[], Syntax::tests)
    }

    /// Another text, saved in this version's encoding and with its line endings.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        self.encoding.encode(text)
    }
}
