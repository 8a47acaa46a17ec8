//! What the proof reads from code: what is a test, what really changed, and what games the tests.
//!
//! Everything here is a pure function of text. Lines count from 1. No language and no node kind is
//! named here: each language hands in a [`Grammar`], whose query files mark the nodes with the
//! capture names in `captures.rs`.

mod additions;
mod captures;
mod chain;
mod definitions;
mod doctests;
pub mod erasure;
mod expression;
mod fingerprint;
mod grammar;
#[cfg(test)]
mod growth;
mod inline;
mod literals;
pub mod mutants;
mod names;
mod outline;
mod parser;
mod query;
pub mod rules;
#[cfg(test)]
mod samples;
mod splice;
mod statement;
mod tree;
mod truth;
mod usage;
mod versions;

use std::collections::BTreeSet;
use std::sync::OnceLock;

pub use chain::{Chain, is_under};
pub use definitions::Definition;
pub use doctests::{Doctests, Documentation};
pub use erasure::Erased;
pub use expression::DEPTH;
pub use fingerprint::{Fingerprint, Shape, unescape_quotes};
pub use grammar::Grammar;
pub use mutants::Mutant;
pub use names::NameTable;
pub use outline::TestItem;
pub use parser::parse_within_limits;
pub use rules::{RULES, SourceViolation};
pub use splice::Splice;
pub use statement::ImportedName;
pub use tree::Node;
use tree::SyntaxTree;
pub use truth::either;
pub use usage::Usage;
pub use versions::VersionNumber;

/// What a test library is called in any language. `Grammar::test_libraries` has the others.
const TEST_LIBRARIES: &[&str] = &["test", "testing"];

/// A parsed file.
pub struct Syntax {
    tree: SyntaxTree,
    // Kept, because the proof asks for them many times.
    fingerprint: OnceLock<Fingerprint>,
    source_fingerprint: OnceLock<Fingerprint>,
    inline_tests_fingerprint: OnceLock<Option<Fingerprint>>,
    tests: OnceLock<Vec<TestItem>>,
    reaches_other_tests: OnceLock<bool>,
}

impl Syntax {
    /// Text with syntax errors parses too: see [`Self::first_error_line`]. Text that is past the
    /// limits does not.
    pub fn parse(grammar: &'static Grammar, text: String) -> Option<Self> {
        Some(Self {
            tree: SyntaxTree::parse(grammar, text)?,
            fingerprint: OnceLock::new(),
            source_fingerprint: OnceLock::new(),
            inline_tests_fingerprint: OnceLock::new(),
            tests: OnceLock::new(),
            reaches_other_tests: OnceLock::new(),
        })
    }

    /// See [`Grammar::empty_statement`].
    pub fn empty_statement(&self) -> &'static str {
        self.root().grammar().empty_statement
    }

    pub fn text(&self) -> &str {
        self.root().file_text()
    }

    pub fn node_count(&self) -> usize {
        self.root().descendants().len()
    }

    /// The grammars lag behind their languages, so a compiler may accept what is an error here.
    pub fn first_error_line(&self) -> Option<usize> {
        self.root().descendants().find(|node| node.is_broken()).map(Node::line)
    }

    /// Of the whole file.
    pub fn fingerprint(&self) -> Fingerprint {
        *self.fingerprint.get_or_init(|| Fingerprint::of_all([self.root()]))
    }

    /// Of the file without its inline tests.
    pub fn source_fingerprint(&self) -> Fingerprint {
        let compute = || Fingerprint::without(self.root(), Node::is_inline_test);
        *self.source_fingerprint.get_or_init(compute)
    }

    /// Whether there is anything but comments, docstrings and inline tests.
    pub fn has_source(&self) -> bool {
        self.source_fingerprint() != Fingerprint::of_all([])
    }

    /// The file without its types and its version number. `None` if it has syntax errors among them.
    pub fn erased(&self) -> Option<Erased> {
        erasure::of(self.root())
    }

    /// What the file does with a constant of its own, and the names that hold values made from it.
    pub fn usage_of_own<'a>(&'a self, name: &'a str) -> (Usage, Vec<&'a str>) {
        usage::of_own(self.root(), name)
    }

    /// What the file does with these names of the file at `home`, whose scope it may share.
    pub fn usage_of(&self, names: &[&str], home: &str, shares_scope: bool) -> Usage {
        usage::of_others(self.root(), names, home, shares_scope)
    }

    /// The lines on which something begins that is no comment, docstring or inline test.
    pub fn source_lines(&self) -> BTreeSet<usize> {
        self.root().source().filter(|node| node.is_leaf()).map(Node::line).collect()
    }

    pub fn imports_a_test_library(&self) -> bool {
        let libraries = [TEST_LIBRARIES, self.root().grammar().test_libraries].concat();
        let mut imports = self.root().source().filter_map(Node::imports).flatten();
        imports.any(|import| is_under(&import.origin, &libraries))
    }

    /// `None` if the file has no inline tests.
    pub fn inline_tests_fingerprint(&self) -> Option<Fingerprint> {
        *self.inline_tests_fingerprint.get_or_init(|| {
            let tests = inline::tests(self.root());
            (!tests.is_empty()).then(|| Fingerprint::of_all(tests))
        })
    }

    /// The names of the modules that exist only under test, and whose code is in another file.
    pub fn test_modules(&self) -> Vec<String> {
        let tests = inline::tests(self.root()).into_iter();
        tests.filter_map(self.root().grammar().outside_module).collect()
    }

    /// In the order of the file. Subtests are part of the test that runs them.
    pub fn tests(&self) -> &[TestItem] {
        self.tests.get_or_init(|| outline::test_items(self.root()))
    }

    /// The names of all that the source defines outside its functions.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        definitions::named(self.root()).map(|(_, name)| name.text())
    }

    /// What the source defines under the names that are `wanted`.
    pub fn definitions(&self, wanted: impl Fn(&str) -> bool) -> Vec<Definition<'_>> {
        definitions::of(self.root(), wanted)
    }

    /// Whether this test file is `old` with only new tests, imports and helpers, reformatted at will.
    pub fn only_adds_tests_to(&self, old: &Self) -> bool {
        additions::to_test_file(old.root(), self.root())
    }

    /// The same for the inline tests of a source file, whatever became of its source.
    pub fn only_adds_inline_tests_to(&self, old: &Self) -> bool {
        additions::to_inline_tests(old.root(), self.root())
    }

    /// This file's source with the donor's inline tests in place of its own.
    ///
    /// Tests inside a module or `impl` that only the donor has are left out with it.
    pub fn with_inline_tests_of(&self, donor: &Self) -> String {
        inline::transplant(self.root(), donor.root())
    }

    pub fn doctests(&self) -> Doctests {
        doctests::of(self.root())
    }

    /// This file with the donor's examples in its docs, on the items that both have.
    pub fn with_doctests_of(&self, donor: &Self) -> String {
        doctests::transplant(self.root(), donor.root())
    }

    /// Whether this test file changes what the tests of other files see.
    pub fn reaches_other_tests(&self) -> bool {
        *self.reaches_other_tests.get_or_init(|| additions::reaches_other_files(self.root()))
    }

    /// The names of the functions and classes in the source.
    pub fn defined_names(&self) -> impl Iterator<Item = &str> {
        let is_definition = |node: &Node| node.is_function() || node.is_class();
        self.root().source().filter(is_definition).filter_map(Node::function_name)
    }

    /// This file with the donor's version of one test. `None` unless both have that test.
    pub fn with_test_from(&self, donor: &Self, scope: &[String], name: &str) -> Option<String> {
        outline::transplant(self.root(), donor.root(), scope, name)
    }

    /// Wrong versions of the source on these lines, the most telling first.
    pub fn mutants(&self, lines: &BTreeSet<usize>) -> Vec<Mutant> {
        mutants::of(self.root(), lines)
    }

    /// This file with every function on these lines made to give a wrong answer at once.
    pub fn gutted(&self, lines: &BTreeSet<usize>) -> String {
        mutants::gutted(self.root(), lines)
    }

    /// Where the source on these lines games the tests, in the order of the file.
    pub fn violations(&self, lines: &BTreeSet<usize>) -> Vec<SourceViolation> {
        rules::check(self.root(), lines)
    }

    /// The distinctive strings and numbers on these lines, either in tests or in other code.
    pub fn literals(&self, lines: &BTreeSet<usize>, in_tests: bool) -> BTreeSet<String> {
        literals::on(self.root(), lines, in_tests)
    }

    /// The comments and attributes, each with its first line.
    pub fn annotations(&self) -> Vec<(usize, &str)> {
        let is_annotation = |node: &Node| node.is_comment() || node.is_attribute();
        self.root().descendants().filter(is_annotation).map(|it| (it.line(), it.text())).collect()
    }

    fn root(&self) -> Node<'_> {
        self.tree.root()
    }
}

#[cfg(test)]
mod tests {
    use super::samples::*;
    use super::*;

    const SAMPLES: &[(&str, &str)] = &[
        ("py", "import os\nclass Té:\n  def test_é(s):\n    assert f'é{s}' == b'\\'é' + 1.\n"),
        ("rs", "use a::{é, b::*};\nfn é() -> u8 { 'é' + r#\"é\"# }\n#[test]\nfn t() { a!(1,) }"),
        ("tsx", "import é from 'é';\ndescribe('é', () => { it(`é`, () => <é>é {1.0}</é>) })"),
        ("go", "package é\nimport \"é\"\nfunc Testé(t *T) (é, error) { return `é`, nil }\n"),
    ];

    fn ask_everything(syntax: &Syntax) {
        let lines = every_line(syntax);
        assert!(syntax.only_adds_tests_to(syntax) && syntax.only_adds_inline_tests_to(syntax));
        assert_eq!(syntax.with_inline_tests_of(syntax), syntax.text());
        assert_eq!(syntax.with_doctests_of(syntax), syntax.text());
        assert!(syntax.tests().iter().all(|test| syntax.text().get(test.range.clone()).is_some()));
        assert!(syntax.mutants(&lines).iter().all(|mutant| mutant.text != syntax.text()));
        assert!(syntax.violations(&lines).is_empty());
        assert!(!syntax.literals(&lines, false).contains(""));
    }

    #[test]
    fn a_file_may_be_cut_anywhere() {
        for (extension, text) in SAMPLES {
            for (cut, _) in text.char_indices() {
                for part in <[&str; 2]>::from(text.split_at(cut)) {
                    ask_everything(&Syntax::parse(grammar(extension), part.to_owned()).unwrap());
                }
            }
        }
    }

    #[test]
    fn deep_nesting_needs_no_stack() {
        let nest = |open: &str, core: &str, close: &str| {
            format!("{}{core}{}", open.repeat(3000), close.repeat(3000))
        };
        let files = [
            ("py", format!("def __eq__(a, b):\n  return {}", nest("(not ", "a", ")"))),
            ("rs", format!("use {};", nest("a::{", "b", "}"))),
            ("rs", format!("#[cfg({})] fn f() {{}}", nest("not(", "unix", ")"))),
            ("rs", format!("fn f() -> {} {{ g() }}", nest("Option<", "u8", ">"))),
            ("js", format!("function f() {{ return {} }}", nest("a + (", "b", ")"))),
            ("go", format!("package a\nfunc f() {}\n", nest("{", "", "}"))),
        ];
        let check = move || files.map(|(extension, text)| ask_everything(&parse(extension, &text)));
        std::thread::Builder::new().stack_size(256 << 10).spawn(check).unwrap().join().unwrap();
    }

    #[test]
    fn errors_have_a_line() {
        let broken = Syntax::parse(grammar("py"), "a = 1\ndef f(:\n".to_owned()).unwrap();
        assert_eq!(broken.first_error_line(), Some(2));
    }

    #[test]
    fn comments_doctests_and_inline_tests_are_not_source() {
        for (extension, text, expected) in [
            ("py", "", false),
            ("py", "'''Doc.\n>>> f()\n1\n'''\n# note\n", false),
            ("py", "from a import b\n", true),
            ("rs", "//! ```\n//! f();\n//! ```\n#[cfg(test)]\nmod tests { fn f() {} }", false),
            ("rs", "#![cfg(test)]\nfn helper() {}", false),
            ("rs", "#[cfg(any(test, unix))]\nfn f() {}", true),
            ("ts", "if (import.meta.vitest) { it('a', () => {}) }", false),
            ("ts", "if (import.meta.vitest) { limit = 3 }", true),
            ("go", "// Package a.\npackage a\n", false),
            ("go", "package a\nconst A = 1\n", true),
        ] {
            assert_eq!(parse(extension, text).has_source(), expected, "{text}");
        }
    }
}
