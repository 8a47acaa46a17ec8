//! The syntax of Python.

mod doctests;
mod erasure;
mod mutants;
mod rules;
mod signs;

use std::sync::OnceLock;

use crate::syntax::mutants::LogicSpelling;
use crate::syntax::pieces::BreakSpelling;
use crate::syntax::{Chain, Grammar, ImportedName, NameTable, Node, Shape, unescape_quotes};

/// The names that change old tests when a test file defines them: the runners' hooks, and the
/// methods that `unittest.TestCase` calls by itself.
const RESERVED: &[&str] = &[
    "setup",
    "teardown",
    "load_tests",
    "pytestmark",
    "collect_ignore",
    "collect_ignore_glob",
    "run",
    "debug",
    "id",
    "fail",
    "failureException",
    "skipTest",
    "subTest",
    "doCleanups",
    "addCleanup",
    "assertEqual",
    "assertListEqual",
    "assertDictEqual",
    "assertSetEqual",
    "assertTupleEqual",
    "assertSequenceEqual",
    "assertMultiLineEqual",
    "_baseAssertEqual",
    "_getAssertEqualityFunc",
    "setup_module",
    "setup_function",
    "setup_class",
    "setup_method",
    "teardown_module",
    "teardown_function",
    "teardown_class",
    "teardown_method",
    "AssertionError",
];
const RESERVED_PREFIXES: &[&str] =
    &["setUp", "tearDown", "asyncSetUp", "asyncTearDown", "pytest_", "_call", "__"];

pub static GRAMMAR: Grammar = Grammar {
    extensions: &["py", "pyi"],
    language: || tree_sitter_python::LANGUAGE.into(),
    queries: &[include_str!("nodes.scm"), include_str!("tests.scm"), include_str!("mutations.scm")],
    predicates: &[
        ("outside-functions?", |node| node.enclosing_function().is_none()),
        ("fixture?", |node| fixture_decorator(node).is_some()),
        ("implicit-fixture?", is_implicit_fixture),
        ("assigns-to-names?", assigns_only_to_names),
        ("gives-cases?", gives_cases),
    ],
    compiled: OnceLock::new(),
    empty_statement: "pass",
    indents_blocks: true,
    shape,
    imports,
    loaded_module,
    test_libraries: &["pytest", "unittest"],
    is_reserved,
    mutating_calls: &["setattr", "delattr", "__enter__", "_exit", "importorskip"],
    affects_other_tests,
    inline_tests: |_| Vec::new(),
    documentation: doctests::docstring,
    erase_types: erasure::cuts,
    source_rules: rules::SOURCE_RULES,
    lookups: rules::LOOKUPS,
    signs: &signs::RULES,
    mutator: &mutants::MUTATOR,
    logic: LogicSpelling { booleans: ["False", "True"], negate: "not (", disable: "False and (" },
    breaks: BreakSpelling {
        skip: ["if False: ", ""],
        crash: ["raise SystemError('", "');"],
        nothing: Some("None"),
        empty_field: None,
    },
    seldom_tested: &["__repr__", "__hash__", "__del__"],
};

/// Whether an argument of `parametrize` or its like has the cases or their ids, and not the names
/// of the parameters.
fn gives_cases(argument: Node) -> bool {
    if argument.kind() == "keyword_argument" {
        return ["argvalues", "ids", "params"].contains(&argument.name_text());
    }
    let call = argument.ancestors().nth(1).filter(|it| it.callee_name() == "parametrize");
    call.is_none_or(|call| call.arguments().next() != Some(argument))
}

/// How a node counts in a fingerprint, given what formatters such as Black change.
fn shape(node: Node<'_>) -> Shape<'_> {
    let is_single = |list: Node| list.part(1).is_none();
    let has_one_index = |it: Node| it.kind() == "subscript" && it.part(2).is_none();
    match node.kind() {
        _ if node.is_prose() => Shape::Ignored,
        "argument_list" if node.field_name() == "superclasses" && node.part(0).is_none() => {
            Shape::Ignored
        }
        // `x[1,]` indexes by a tuple.
        "," if node.parent().is_some_and(has_one_index) => Shape::verbatim(node),
        "tuple_pattern" if is_single(node) && node.child(",").is_none() => Shape::Transparent,
        "tuple" | "expression_list" | "tuple_pattern" | "pattern_list" => Shape::Branch("tuple"),
        "string" => string_shape(node),
        "concatenated_string" => node.part(0).map_or(Shape::Ignored, string_shape),
        "string_content" => Shape::Piece(string_piece(node)),
        _ if node.is_number() => Shape::number(node),
        _ => Shape::usual(node),
    }
}

fn imports(node: Node) -> Option<Vec<ImportedName>> {
    let module = match node.kind() {
        "import_statement" => None,
        "import_from_statement" => Some(node.field("module_name")?.compact()),
        "future_import_statement" => Some("__future__".to_owned()),
        _ => return None,
    };
    if node.child("wildcard_import").is_some() {
        return Some(vec![ImportedName { has_effects: true, ..ImportedName::new("", module?) }]);
    }
    let import = |item: Node| {
        let path = item.field("name").unwrap_or(item).compact();
        match (&module, item.field("alias").map(Node::text)) {
            (Some(module), alias) => {
                ImportedName::new(alias.unwrap_or(&path), format!("{module}.{path}"))
            }
            (None, Some(alias)) => ImportedName::new(alias, path),
            (None, None) => {
                let package = path.split('.').next().unwrap_or_default();
                ImportedName { detail: path.clone(), ..ImportedName::new(package, package) }
            }
        }
    };
    Some(node.fields("name").map(import).collect())
}

fn loaded_module(call: Node) -> Option<String> {
    let loads = matches!(call.callee_name(), "__import__" | "import_module");
    call.arguments().next().filter(|_| loads)?.constant_string()
}

fn is_reserved(name: &str) -> bool {
    RESERVED.contains(&name) || RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

fn affects_other_tests(node: Node, names: &NameTable) -> bool {
    let patches_import = || {
        let target = node.arguments().next().and_then(Chain::of);
        target.is_some_and(|path| path.variable.is_none_or(|name| names.is_imported(name)))
    };
    match node.kind() {
        "decorator" => has_keyword(node, "autouse") && has_keyword(node, "scope"),
        "call" => match names.callee(node).as_str() {
            "setattr" | "delattr" => patches_import(),
            callee => ["globals", "pytest.exit", "os._exit"].contains(&callee),
        },
        _ => false,
    }
}

/// Whether a string literal has this letter before its quotes, as `f"…"` has `f`.
fn has_prefix(string: Node, letter: char) -> bool {
    string.part(0).is_some_and(|start| start.text().to_ascii_lowercase().contains(letter))
}

fn string_shape(string: Node<'_>) -> Shape<'_> {
    Shape::Branch(if has_prefix(string, 'b') { "bytes" } else { "string" })
}

/// The content of a string, spelt the same whatever its quotes and its prefix are.
fn string_piece(content: Node) -> String {
    let has = |letter| content.parent().is_some_and(|string| has_prefix(string, letter));
    let written = content.text();
    let text = if has('r') { written.replace('\\', "\\\\") } else { unescape_quotes(written) };
    if has('f') { text.replace("{{", "{").replace("}}", "}") } else { text }
}

/// The decorator that makes a function a fixture.
fn fixture_decorator(definition: Node<'_>) -> Option<Node<'_>> {
    definition.parts().filter(|part| part.is_decorator()).find(|decorator| {
        let path = decorator.part(0).and_then(Chain::of);
        path.is_some_and(|path| path.dotted.split('.').any(|segment| segment == "fixture"))
    })
}

/// Whether a function is a fixture that reaches tests which never mention the function's name.
fn is_implicit_fixture(definition: Node) -> bool {
    fixture_decorator(definition)
        .is_some_and(|it| has_keyword(it, "autouse") || has_keyword(it, "name"))
}

/// Whether a decorator is called with this keyword argument.
fn has_keyword(decorator: Node, keyword: &str) -> bool {
    let mut arguments = decorator.part(0).into_iter().flat_map(Node::arguments);
    arguments.any(|argument| argument.field_text("name") == keyword)
}

/// Whether a statement assigns to nothing but plain names.
fn assigns_only_to_names(statement: Node) -> bool {
    let targets = statement.walk(|node| !node.is_function()).filter(|node| node.is_helper_name());
    let mut parts = targets.flat_map(Node::descendants).filter(|it| it.is_named());
    parts.all(|it| it.is(&["identifier", "pattern_list", "tuple_pattern"]))
}
