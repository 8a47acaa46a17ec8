//! What the proof has to know about the way in which a language's tests are written.

use std::path::{Path, PathBuf};

use crate::runner::TestCase;

/// The habits of a language's tests that its grammar and its runners do not describe.
pub struct TestIdioms {
    /// Words that nearly every test has, with spaces between them, such as `"def self"`. They are
    /// left out when an old test is compared with the tests that may have replaced it.
    pub common_words: &'static str,
    /// For a language that compiles a file only once a module above it declares it: the folder
    /// whose files the source at this path can declare, such as `src/cart` for `src/cart.rs`. It
    /// gives `None` for a file of another language.
    pub module_folder: Option<fn(&Path) -> Option<PathBuf>>,
    /// For a runner that reports an expected failure as a pass: whether a test with the first text
    /// has been turned into such a one by the second, as with `#[should_panic]`.
    pub is_inverted: Option<fn(&str, &str) -> bool>,
    /// Whether a case that is reported in a source file is an example in its documentation, such
    /// as `|case| case.id.contains(".py::")`.
    pub is_doctest: Option<fn(&TestCase) -> bool>,
}
