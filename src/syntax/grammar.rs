//! The description of a language's syntax, which each language hands to this module.

use std::sync::OnceLock;

use super::doctests::Documentation;
use super::erasure::TypeCuts;
use super::mutants::{LogicSpelling, Mutator};
use super::pieces::BreakSpelling;
use super::query::CompiledGrammar;
use super::rules::{SourceRule, SuspectLookup};
use super::signs::SignRules;
use super::{ImportedName, NameTable, Node, Shape};

/// A question about a node that a query cannot ask by itself.
pub type NodePredicate = fn(Node) -> bool;

/// A tree-sitter grammar, with all that is needed to read its trees.
///
/// Most of that is in the query files, whose capture names `captures.rs` documents. The functions
/// here are for what needs code. Each may be asked about any node, also in a file with errors.
pub struct Grammar {
    /// The extensions of its files, without the dot, such as `["py", "pyi"]`.
    pub extensions: &'static [&'static str],
    /// The parser's tables: `|| tree_sitter_go::LANGUAGE.into()`.
    pub language: fn() -> tree_sitter::Language,
    /// The texts of the query files: `nodes.scm`, `tests.scm` and `mutations.scm`.
    pub queries: &'static [&'static str],
    /// The predicates that those files use besides tree-sitter's: `("fixture?", is_fixture)`.
    pub predicates: &'static [(&'static str, NodePredicate)],
    /// Always `OnceLock::new()`. The queries are compiled into it when the first file is parsed.
    pub compiled: OnceLock<Option<CompiledGrammar>>,

    /// The statement that replaces a removed one, where a block may not be empty: `"pass"`.
    pub empty_statement: &'static str,
    /// Whether indentation makes the blocks, so that a test is indented anew when it is moved.
    pub indents_blocks: bool,
    /// The shape of a node that has no `@shape` capture. The function undoes what the language's
    /// formatters change, such as the quotes of a string, and falls back on [`Shape::usual`].
    pub shape: for<'a> fn(Node<'a>) -> Shape<'a>,
    /// The names that a statement imports. `None` if the node is no import statement.
    pub imports: fn(Node) -> Option<Vec<ImportedName>>,
    /// The module that a call loads, such as `fs` for `require("node:fs")`.
    pub loaded_module: fn(Node) -> Option<String>,

    /// The modules that only tests import, with all that is under them: `["pytest", "unittest"]`.
    pub test_libraries: &'static [&'static str],
    /// Whether defining this name changes old tests that never mention it, as `TestMain` does.
    pub is_reserved: fn(&str) -> bool,
    /// The functions that change shared state, besides those that all languages have: `["spyOn"]`.
    /// A test file that calls one as it loads does more than add tests.
    pub mutating_calls: &'static [&'static str],
    /// Whether the node acts beyond the test or helper that it is in, as a call of `os.Exit` does.
    /// Use this when the answer needs name resolution, and otherwise use the `@global_effect`
    /// capture.
    pub affects_other_tests: fn(Node, &NameTable) -> bool,
    /// The outermost nodes below the root that exist only under test: `#[cfg(test)] mod tests`.
    pub inline_tests: for<'a> fn(Node<'a>) -> Vec<Node<'a>>,
    /// The documentation of a node, if the node can have any and a runner runs the examples in it.
    pub documentation: for<'a> fn(Node<'a>) -> Option<Documentation<'a>>,
    /// The parts of a file that make no difference when it runs, such as type annotations.
    /// It is `|_| TypeCuts::default()` where types decide what a program does.
    pub erase_types: fn(Node) -> TypeCuts,

    /// The source rules. Each is asked about every changed node, and the first breach counts.
    pub source_rules: &'static [SourceRule],
    /// The places where source could look for signs of a test, such as `sys.argv`.
    pub lookups: &'static [SuspectLookup],
    /// How the language writes stubs, prints, catch-alls and the other signs of a shortcut.
    pub signs: &'static SignRules,

    /// The maker of wrong values of the right type, for mutants.
    pub mutator: &'static dyn Mutator,
    /// How conditions are written, most often [`LogicSpelling::SYMBOLS`].
    pub logic: LogicSpelling,
    /// How a statement is skipped, and how an error is raised, for the line proof.
    pub breaks: BreakSpelling,
    /// The functions that tests seldom check, besides `main` and its like: `["__repr__"]`.
    pub seldom_tested: &'static [&'static str],
}
