//! The syntax of JavaScript and TypeScript.

mod erasure;
mod mutants;
mod rules;
mod signs;

use std::sync::OnceLock;

use crate::syntax::erasure::TypeCuts;
use crate::syntax::mutants::LogicSpelling;
use crate::syntax::pieces::BreakSpelling;
use crate::syntax::{Chain, Grammar, ImportedName, NameTable, Node, Shape, unescape_quotes};

/// The functions that declare a test.
const TESTS: &[&str] = &["it", "test", "specify", "xit", "xtest", "fit"];
/// The functions that declare a group of tests.
const GROUPS: &[&str] = &["describe", "suite", "context", "xdescribe", "fdescribe"];
const HOOKS: &[&str] = &["before", "beforeAll", "beforeEach", "after", "afterAll", "afterEach"];
/// The names that may follow a function of [`TESTS`] or [`GROUPS`] in a chain, as in
/// `it.concurrent.each(rows)(…)`.
const MODIFIERS: &[&str] = &[
    "()",
    "only",
    "skip",
    "todo",
    "each",
    "for",
    "concurrent",
    "sequential",
    "serial",
    "shuffle",
    "failing",
    "fails",
    "skipIf",
    "runIf",
    "describe",
    "it",
    "test",
];
/// The methods of `jest` and `vi` whose effect outlasts a test: the runners lift them to the top of
/// the file, or keep them in force.
const MODULE_MOCKS: &[&str] = &["mock", "unmock", "hoisted", "setMock", "unstable_mockModule"];
const MUTATING_CALLS: &[&str] = &[
    "doMock",
    "mockModule",
    "unstable_mockModule",
    "spyOn",
    "stubGlobal",
    "useFakeTimers",
    "defineProperty",
    "defineProperties",
    "beforeAll",
    "beforeEach",
    "afterAll",
    "afterEach",
];
const TEST_LIBRARIES: &[&str] =
    &["@jest", "@playwright/test", "@testing-library", "assert", "chai", "msw", "sinon", "vitest"];
/// The words that make a comment count, because a runner or a compiler reads it.
const DIRECTIVES: &[&str] = &["@jest-environment", "@vitest-environment", "@jsx"];

const SHARED_QUERIES: &str =
    concat!(include_str!("nodes.scm"), include_str!("tests.scm"), include_str!("mutations.scm"));
const JAVASCRIPT_QUERIES: &[&str] = &[SHARED_QUERIES, include_str!("javascript.scm")];
const TYPESCRIPT_QUERIES: &[&str] = &[SHARED_QUERIES, include_str!("typescript.scm")];

pub static JAVASCRIPT: Grammar =
    grammar(&["js", "mjs", "cjs", "jsx"], || tree_sitter_javascript::LANGUAGE.into(), false);
pub static TYPESCRIPT: Grammar =
    grammar(&["ts", "mts", "cts"], || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), true);
pub static TSX: Grammar = grammar(&["tsx"], || tree_sitter_typescript::LANGUAGE_TSX.into(), true);

const fn grammar(
    extensions: &'static [&'static str],
    language: fn() -> tree_sitter::Language,
    has_types: bool,
) -> Grammar {
    Grammar {
        extensions,
        language,
        queries: if has_types { TYPESCRIPT_QUERIES } else { JAVASCRIPT_QUERIES },
        predicates: &[
            ("test-call?", is_test_call),
            ("group-call?", |call| declaring_function(call) == Some(GROUPS)),
            ("loop-of-tests?", is_loop_of_tests),
            ("vitest-guard?", is_vitest_guard),
            ("in-exports?", is_in_exports),
        ],
        compiled: OnceLock::new(),
        empty_statement: "",
        indents_blocks: false,
        shape,
        imports,
        loaded_module,
        test_libraries: TEST_LIBRARIES,
        is_reserved: |name| matches!(name, "require" | "undefined" | "mochaHooks"),
        mutating_calls: MUTATING_CALLS,
        affects_other_tests,
        inline_tests,
        documentation: |_| None,
        erase_types: if has_types { erasure::cuts } else { |_| TypeCuts::default() },
        source_rules: rules::SOURCE_RULES,
        lookups: rules::LOOKUPS,
        signs: &signs::RULES,
        mutator: if has_types { &mutants::TYPESCRIPT } else { &mutants::JAVASCRIPT },
        logic: LogicSpelling::SYMBOLS,
        breaks: BreakSpelling {
            skip: ["if (false) { ", " }"],
            crash: ["if (Boolean(1)) throw new Error('", "');"],
            nothing: Some(if has_types { "undefined as never" } else { "undefined" }),
            empty_field: None,
        },
        seldom_tested: &[],
    }
}

/// Whether the node is an entry of the object that a CommonJS module exports.
fn is_in_exports(entry: Node) -> bool {
    entry.ancestors().nth(1).is_some_and(|it| it.field_text("left") == "module.exports")
}

/// How a node counts in a fingerprint, given what formatters such as Prettier change.
fn shape(node: Node<'_>) -> Shape<'_> {
    match node.kind() {
        "comment" => directives(node.text()),
        "string" if node.is_named() => string_shape(node),
        "number" if node.is_named() => match Shape::number(node) {
            Shape::Token(text) => Shape::Token(text.trim_end_matches(".0").to_owned().into()),
            other => other,
        },
        "regex_flags" => {
            let mut flags: Vec<_> = node.text().chars().collect();
            flags.sort_unstable();
            Shape::Token(String::from_iter(flags).into())
        }
        // A hole in an array.
        "," if node.parent_kind().starts_with("array")
            && node.before().is_some_and(|it| it.is(&[",", "["])) =>
        {
            Shape::verbatim(node)
        }
        "arguments" if node.parent_kind() == "new_expression" && node.part(0).is_none() => {
            Shape::Ignored
        }
        "required_parameter" if node.part(1).is_none() => Shape::Transparent,
        "union_type" | "intersection_type" if node.part(1).is_none() => Shape::Transparent,
        "|" | "&" if node.before() == node.parent() => Shape::Ignored,
        // Formatters move the spaces of markup between line ends and `{" "}`.
        "jsx_text" => {
            Shape::Piece(node.text().split_whitespace().flat_map(|word| [word, " "]).collect())
        }
        "jsx_expression" if node.parts().all(|part| part.string_content() == Some(" ")) => {
            Shape::Ignored
        }
        _ => Shape::usual(node),
    }
}

fn imports(node: Node) -> Option<Vec<ImportedName>> {
    match node.kind() {
        "import_statement" => imported(node),
        "lexical_declaration" | "variable_declaration"
            if node.parent_kind() != "export_statement" =>
        {
            let lists: Option<Vec<_>> = node.parts().map(|it| required(node, it)).collect();
            Some(lists?.into_iter().flatten().collect())
        }
        _ => None,
    }
}

fn loaded_module(call: Node) -> Option<String> {
    let loads = matches!(call.callee_name(), "require" | "import");
    let specifier = call.arguments().next().filter(|_| loads)?.constant_string()?;
    Some(module_name(&specifier).to_owned())
}

fn module_name(specifier: &str) -> &str {
    specifier.strip_prefix("node:").unwrap_or(specifier)
}

fn affects_other_tests(node: Node, _: &NameTable) -> bool {
    let Some(path) = Some(node).filter(|it| it.is_call()).and_then(Chain::of) else {
        return false;
    };
    let mut segments = path.dotted.split('.');
    match segments.next().unwrap_or_default() {
        "fit" | "fdescribe" => true,
        "jest" | "vi" => segments.next().is_some_and(|name| MODULE_MOCKS.contains(&name)),
        "process" => segments.next() == Some("exit"),
        first => {
            (TESTS.contains(&first) || GROUPS.contains(&first)) && segments.any(|it| it == "only")
        }
    }
}

/// The `if (import.meta.vitest)` blocks that hold only tests. Such a block that does more is source
/// which knows that it is under test.
fn inline_tests(root: Node<'_>) -> Vec<Node<'_>> {
    let is_test_code = |statement: Node| {
        statement.role().is_some()
            || statement.part(0).is_some_and(|call| HOOKS.contains(&call.callee_name()))
    };
    let holds_only_tests = |block: Node| block.parts().all(is_test_code);
    let groups = root.parts().filter(|it| it.is_group());
    groups.filter(|it| it.consequence().is_some_and(holds_only_tests)).collect()
}

/// The shape of a comment, of which only the directives count.
fn directives(comment: &str) -> Shape<'_> {
    let lines = comment.lines().filter_map(|line| {
        let start = DIRECTIVES.iter().find_map(|directive| line.find(directive))?;
        Some(line.get(start..)?.trim_end_matches(['*', '/', ' ']))
    });
    let text = lines.collect::<Vec<_>>().join("\n");
    if text.is_empty() { Shape::Ignored } else { Shape::Token(text.into()) }
}

/// The shape of a string. A key is the same with or without its quotes.
fn string_shape(node: Node<'_>) -> Shape<'_> {
    let content = unescape_quotes(node.string_content().unwrap_or(node.text()));
    let is_key = matches!(node.field_name(), "key" | "name" | "property");
    Shape::Token(if is_key { content } else { format!("\"{content}") }.into())
}

/// The names that an `import` statement binds.
fn imported(statement: Node) -> Option<Vec<ImportedName>> {
    let module = module_name(statement.field("source")?.string_content()?);
    let Some(clause) = statement.child("import_clause") else {
        return Some(vec![ImportedName { has_effects: true, ..ImportedName::new("", module) }]);
    };
    let attributes = statement.child("import_attribute").map(|it| it.compact().replace('"', "'"));
    let import = |node: Node| {
        let (name, origin) = match (node.kind(), node.parent_kind()) {
            ("import_specifier", _) => {
                let name = node.field("name")?;
                (node.field("alias").unwrap_or(name), format!("{module}.{}", name.text()))
            }
            ("identifier", "import_clause" | "namespace_import") => (node, module.to_owned()),
            _ => return None,
        };
        let is_type = statement.child("type").or(node.child("type")).is_some();
        let detail = format!("{} {is_type} {attributes:?}", node.parent_kind());
        Some(ImportedName { detail, ..ImportedName::new(name.text(), origin) })
    };
    Some(clause.descendants().filter_map(import).collect())
}

/// The names that `const a = require("b")` or `const { a, b: c } = require("d")` binds.
fn required(declaration: Node, declarator: Node) -> Option<Vec<ImportedName>> {
    let path = Chain::of(declarator.field("value")?)?;
    if path.variable.is_some() || path.dotted.contains("()") || path.dotted.contains("[]") {
        return None;
    }
    let import = |name: Node, origin| {
        let import = ImportedName::new(name.is_identifier().then(|| name.text())?, origin);
        Some(ImportedName { detail: declaration.operator_text().to_owned(), ..import })
    };
    let pattern = declarator.field("name")?;
    if pattern.kind() != "object_pattern" {
        return Some(vec![import(pattern, path.dotted)?]);
    }
    let member = |item: Node| {
        let origin = format!("{}.{}", path.dotted, item.field("key").unwrap_or(item).text());
        import(item.field("value").unwrap_or(item), origin)
    };
    pattern.parts().map(member).collect()
}

/// Whether a call is a whole statement, or the whole body of an arrow function.
fn stands_alone(call: Node) -> bool {
    call.is_wrapped() || call.parent_kind() == "arrow_function"
}

/// [`TESTS`] or [`GROUPS`], if the call stands alone and calls a function of that list with only
/// modifiers.
fn declaring_function(call: Node) -> Option<&'static [&'static str]> {
    let path = Chain::of(call.callee().filter(|_| stands_alone(call))?)?;
    let mut segments = path.dotted.split('.');
    let first = segments.next()?;
    let first = if path.dotted.starts_with("test.describe") { "describe" } else { first };
    let family = [TESTS, GROUPS].into_iter().find(|names| names.contains(&first))?;
    segments.all(|it| MODIFIERS.contains(&it)).then_some(family)
}

fn is_test_call(call: Node) -> bool {
    let is_enough = |only: Node| only.is_string() || only.is_function();
    declaring_function(call) == Some(TESTS)
        && (call.arguments().nth(1).is_some() || call.arguments().any(is_enough))
}

/// Whether a loop, or a call of `forEach`, makes tests and nothing else.
fn is_loop_of_tests(node: Node) -> bool {
    let is_for_each = node.callee_name() == "forEach" && stands_alone(node);
    let callback =
        is_for_each.then(|| node.arguments().filter(|it| it.is_function()).last()).flatten();
    let statements = callback.unwrap_or(node).body().map(Node::body_statements).unwrap_or_default();
    let makes_tests = |statement: &Node| {
        let call = if statement.is_call() { Some(*statement) } else { statement.part(0) };
        let name = call.and_then(Chain::of).and_then(|path| path.variable);
        name.is_some_and(|name| TESTS.contains(&name) || GROUPS.contains(&name))
    };
    let is_allowed =
        |statement: &Node| makes_tests(statement) || statement.kind() == "lexical_declaration";
    statements.iter().any(makes_tests) && statements.iter().all(is_allowed)
}

/// Whether the statement is `if (import.meta.vitest)`.
fn is_vitest_guard(statement: Node) -> bool {
    let path = statement.field("condition").and_then(Chain::of);
    path.is_some_and(|path| path.dotted == "import.meta.vitest")
}
