//! What a language tells this module about its syntax.

use super::languages::Language;

/// A tree-sitter grammar, with all that is needed to read its trees.
pub struct Grammar {
    /// The extensions of its files, without the dot, such as `["py", "pyi"]`.
    pub extensions: &'static [&'static str],
    /// What stands in the place of a removed statement, where a block may not be empty: `"pass"`.
    pub empty_statement: &'static str,
    pub dialect: Language,
}
