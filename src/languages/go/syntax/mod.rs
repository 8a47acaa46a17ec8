//! The syntax of Go.

mod mutants;
mod rules;
mod signs;

use std::sync::OnceLock;

use crate::syntax::erasure::TypeCuts;
use crate::syntax::mutants::LogicSpelling;
use crate::syntax::pieces::BreakSpelling;
use crate::syntax::{Grammar, ImportedName, Node, Shape};

/// The names that change old tests when a test file defines them. A test file shares its package's
/// scope, so a built-in name that it redefines changes everywhere.
const RESERVED: &[&str] = &[
    "TestMain", "init", "true", "false", "nil", "len", "cap", "append", "copy", "delete", "make",
    "new", "panic", "recover", "min", "max", "clear", "close", "error", "string", "int", "bool",
];

pub static GRAMMAR: Grammar = Grammar {
    extensions: &["go"],
    language: || tree_sitter_go::LANGUAGE.into(),
    queries: &[include_str!("nodes.scm"), include_str!("tests.scm"), include_str!("mutations.scm")],
    predicates: &[("handed-over?", |name| !matches!(name.field_name(), "operand" | "name"))],
    compiled: OnceLock::new(),
    empty_statement: "",
    indents_blocks: false,
    shape,
    imports,
    loaded_module: |_| None,
    test_libraries: &["github.com/onsi", "github.com/stretchr/testify"],
    is_reserved: |name| RESERVED.contains(&name),
    mutating_calls: &["Setenv"],
    affects_other_tests: |node, names| names.callee(node) == "os.Exit",
    inline_tests: |_| Vec::new(),
    documentation: |_| None,
    erase_types: |_| TypeCuts::default(),
    source_rules: rules::SOURCE_RULES,
    lookups: rules::LOOKUPS,
    signs: &signs::RULES,
    mutator: &mutants::GoMutator,
    logic: LogicSpelling::SYMBOLS,
    breaks: BreakSpelling {
        skip: ["if false { ", " }"],
        crash: ["if true { panic(\"", "\") };"],
        nothing: None,
        empty_field: None,
    },
    seldom_tested: &["Error", "Unwrap"],
};

/// How a node counts in a fingerprint, given what gofmt changes.
fn shape(node: Node<'_>) -> Shape<'_> {
    let is_single_type =
        |list: Node| list.part(1).is_none() && list.parts().all(|it| it.field("name").is_none());
    match node.kind() {
        "comment" if is_directive(node) || is_expected_output(node) => {
            Shape::Token(node.text().trim_start_matches('/').trim().into())
        }
        // A `doc.go` is nothing more than this, but among tests it decides what they can see.
        "package_clause" if node.next().is_none() => Shape::Ignored,
        "parameter_list" if node.field_name() == "result" && is_single_type(node) => {
            Shape::Transparent
        }
        "parameter_declaration" if node.parent().is_some_and(is_single_type) => Shape::Transparent,
        _ if node.is_number() => Shape::number(node),
        _ => Shape::usual(node),
    }
}

fn imports(node: Node) -> Option<Vec<ImportedName>> {
    let import = |spec: Node| {
        let path = spec.field("path")?.string_content()?;
        let is_version =
            |part: &str| part.strip_prefix('v').is_some_and(|n| n.parse::<u8>().is_ok());
        let package = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
        let name = spec.field("name").map_or(package, Node::text);
        let has_effects = name == "_" && path != "embed";
        let import = ImportedName::new(name.trim_matches(['_', '.']), path);
        Some(ImportedName { detail: name.to_owned(), has_effects, ..import })
    };
    (node.kind() == "import_declaration").then(|| node.descendants().filter_map(import).collect())
}

/// Whether the compiler reads this comment: a `//go:` directive, a build constraint, or cgo's code.
fn is_directive(comment: Node) -> bool {
    let has = |prefix: &str| comment.text().starts_with(prefix);
    (["//go:", "// +build", "//+build", "//export "].into_iter().any(has) && !has("//go:generate"))
        || comment.next().is_some_and(|next| next.text() == "import \"C\"")
}

/// Whether this is an example's `// Output:` comment or continues one. Those comments are the
/// example's assertion.
fn is_expected_output(comment: Node) -> bool {
    let in_example = comment.ancestors().any(|node| {
        node.kind() == "function_declaration" && node.field_text("name").starts_with("Example")
    });
    let earlier = std::iter::successors(Some(comment), |node| node.before());
    in_example && earlier.take_while(|node| node.is_comment()).any(Node::is_assertion)
}
