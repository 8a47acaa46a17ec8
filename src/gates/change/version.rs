//! One side of a changed file: its bytes, and what can be read from them.

use super::encoding::Encoding;
use crate::gates::syntax::{Doctests, Language, Syntax, TestItem};
use crate::workspace::Entry;

/// A file as one tree has it.
pub struct Version {
    pub entry: Entry,
    /// `None` for a submodule or a huge file.
    pub bytes: Option<Vec<u8>>,
    /// With every line ending in `\n`. `None` for a binary file too.
    pub text: Option<String>,
    pub syntax: Option<Syntax>,
    pub doctests: Doctests,
}

impl Version {
    pub(super) fn new(path: &str, entry: Entry, bytes: Option<Vec<u8>>) -> Self {
        let text = bytes.as_deref().and_then(|bytes| Encoding::of(bytes).decode(bytes));
        let language = Language::of(path).filter(|_| !entry.is_link());
        let syntax = language.and_then(|language| Syntax::parse(language, text.clone()?));
        let doctests = syntax.as_ref().map(Syntax::doctests).unwrap_or_default();
        Self { entry, bytes, text, syntax, doctests }
    }

    /// The tests in its text.
    pub fn tests(&self) -> Vec<TestItem> {
        self.outline().to_vec()
    }

    /// The same, without a copy.
    pub fn outline(&self) -> &[TestItem] {
        self.syntax.as_ref().map_or(&[], Syntax::outline)
    }

    /// Another text, saved in this version's encoding and with its line endings.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        Encoding::of(self.bytes.as_deref().unwrap_or_default()).encode(text)
    }
}
