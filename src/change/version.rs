//! One version of a changed file, and what was read from its bytes.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::encoding::Encoding;
use super::formats::ContentKind;
use crate::secrets::Secret;
use crate::syntax::{Doctests, Grammar, Syntax};
use crate::workspace::TreeEntry;

/// A file as one tree has it. It dereferences to the file's parsed content.
pub struct Version {
    pub entry: TreeEntry,
    pub(super) blob: Arc<ParsedBlob>,
}

/// How far a file is read, which depends on how much memory the change has left.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ReadDepth {
    /// Only the kind of its content is kept.
    KindOnly,
    /// Its text is kept, but not parsed.
    Text,
    /// Its text is kept, and parsed if it has a grammar.
    Syntax,
}

/// The content of one blob, as far as it was read. Every change that has the blob shares it.
pub struct ParsedBlob {
    /// The text, with every line ending in `\n`. `None` for a submodule, a binary file, or a file
    /// that was not read.
    pub text: Option<Arc<str>>,
    pub syntax: Option<Syntax>,
    pub doctests: Doctests,
    /// Whether a limit kept the blob from being read, or from being parsed although it has a
    /// grammar.
    pub is_past_limit: bool,
    pub(super) content: ContentKind,
    pub(super) lines: usize,
    /// The secrets in a blob that has no `text`, once it has been searched.
    pub(super) secrets: OnceLock<Vec<Secret>>,
    pub(super) encoding: Encoding,
}

impl ParsedBlob {
    /// Reads a blob as far as `depth` allows. `bytes` is `None` for a file that is too large.
    pub(super) fn new(
        bytes: Option<&[u8]>,
        grammar: Option<&'static Grammar>,
        depth: ReadDepth,
    ) -> Self {
        let encoding = Encoding::of(bytes.unwrap_or_default());
        let whole = bytes.and_then(|bytes| encoding.decode(bytes));
        let text = whole.as_deref().filter(|_| depth != ReadDepth::KindOnly);
        let parse = |grammar| Syntax::parse(grammar, text?.to_owned());
        let syntax = grammar.filter(|_| depth == ReadDepth::Syntax).and_then(parse);
        let is_partial = text.is_none() || (grammar.is_some() && syntax.is_none());
        Self {
            is_past_limit: bytes.is_none() || (whole.is_some() && is_partial),
            content: ContentKind::of_text(whole.as_deref()),
            lines: text.map_or(0, |text| text.lines().count()),
            text: text.map(Arc::from),
            doctests: syntax.as_ref().map(Syntax::doctests).unwrap_or_default(),
            syntax,
            secrets: OnceLock::new(),
            encoding,
        }
    }
}

impl Version {
    /// The text of a version. It is empty for one that is missing, binary or unread.
    pub fn text_of(version: Option<&Self>) -> &str {
        version.and_then(|version| version.text.as_deref()).unwrap_or_default()
    }
}

impl Deref for Version {
    type Target = ParsedBlob;

    fn deref(&self) -> &ParsedBlob {
        &self.blob
    }
}
