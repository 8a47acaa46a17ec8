//! Python, with pytest and unittest.

use super::super::chain::Chain;
use super::super::fingerprint::{Shape, unescape_quotes};
use super::super::names::Names;
use super::super::tree::Node;
use super::{Dialect, Import, Role, Title};

/// Hooks, and what `unittest.TestCase` calls by itself.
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

pub struct Python;

impl Dialect for Python {
    fn shape<'a>(&self, node: Node<'a>) -> Shape<'a> {
        let is_single = |list: Node| list.part(1).is_none();
        let has_one_index = |it: Node| it.kind() == "subscript" && it.part(2).is_none();
        match node.kind() {
            _ if node.is_prose() => Shape::Ignored,
            "pass_statement" | "line_continuation" | "string_start" | "string_end" => {
                Shape::Ignored
            }
            "argument_list" if node.slot() == "superclasses" && node.part(0).is_none() => {
                Shape::Ignored
            }
            // `x[1,]` indexes by a tuple.
            "," if node.parent().is_some_and(has_one_index) => Shape::verbatim(node),
            "tuple_pattern" if is_single(node) && node.child(",").is_none() => Shape::Transparent,
            "tuple" | "expression_list" if node.parent_kind() == "delete_statement" => {
                Shape::Transparent
            }
            "tuple" | "expression_list" | "tuple_pattern" | "pattern_list" => {
                Shape::Branch("tuple")
            }
            "string" if node.parent_kind() == "concatenated_string" => Shape::Transparent,
            "string" => string_shape(node),
            "concatenated_string" => node.part(0).map_or(Shape::Ignored, string_shape),
            "string_content" => Shape::Piece(string_piece(node)),
            "format_specifier" => Shape::verbatim(node),
            "integer" | "float" => Shape::number(node),
            _ => Shape::usual(node),
        }
    }

    fn imports(&self, node: Node) -> Option<Vec<Import>> {
        let module = match node.kind() {
            "import_statement" => None,
            "import_from_statement" => Some(node.field("module_name")?.compact()),
            "future_import_statement" => Some("__future__".to_owned()),
            _ => return None,
        };
        if node.child("wildcard_import").is_some() {
            return Some(vec![Import { has_effects: true, ..Import::new("", module?) }]);
        }
        let import = |item: Node| {
            let path = item.field("name").unwrap_or(item).compact();
            match (&module, item.field("alias").map(Node::text)) {
                (Some(module), alias) => {
                    Import::new(alias.unwrap_or(&path), format!("{module}.{path}"))
                }
                (None, Some(alias)) => Import::new(alias, path),
                (None, None) => {
                    let package = path.split('.').next().unwrap_or_default();
                    Import { detail: path.clone(), ..Import::new(package, package) }
                }
            }
        };
        Some(node.fields("name").map(import).collect())
    }

    fn role<'a>(&self, node: Node<'a>) -> Role<'a> {
        match node.kind() {
            _ if node.slot() == "definition" => Role::Other,
            "decorated_definition" | "function_definition" | "class_definition" => {
                definition_role(node).unwrap_or(Role::Other)
            }
            "expression_statement" => {
                node.part(0).and_then(assigned_names).map_or(Role::Other, Role::defining)
            }
            "type_alias_statement" => Role::defining(node.field("left")),
            "if_statement" if is_main_guard(node) => Role::Defines(Vec::new()),
            _ => Role::Other,
        }
    }

    fn is_reserved(&self, name: &str) -> bool {
        RESERVED.contains(&name) || RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    }

    fn affects_other_tests(&self, node: Node, names: &Names) -> bool {
        let patches_import = || {
            let target = node.arguments().next().and_then(Chain::of);
            target.is_some_and(|path| path.variable.is_none_or(|name| names.is_imported(name)))
        };
        match node.kind() {
            "global_statement" => true,
            "decorator" => has_keyword(node, "autouse") && has_keyword(node, "scope"),
            "call" => match names.callee(node).as_str() {
                "setattr" | "delattr" => patches_import(),
                callee => ["globals", "pytest.exit", "os._exit"].contains(&callee),
            },
            _ => false,
        }
    }

    fn can_fail_a_test(&self, node: Node) -> bool {
        // A method of the test's own class may be inherited from another file.
        let function = node.field("function").filter(|_| node.is_call());
        function.is_some_and(|it| {
            it.field_text("object") == "self" || it.last_name() == "deprecated_call"
        })
    }

    fn name_in_string<'a>(&self, node: Node<'a>) -> Option<&'a str> {
        let content = node.string_content()?;
        let call = node.parent()?.parent()?;
        ["usefixtures", "getfixturevalue"].contains(&call.callee_name()).then_some(content)
    }
}

fn has_prefix(string: Node, letter: char) -> bool {
    string.part(0).is_some_and(|start| start.text().to_ascii_lowercase().contains(letter))
}

fn string_shape(string: Node<'_>) -> Shape<'_> {
    Shape::Branch(if has_prefix(string, 'b') { "bytes" } else { "string" })
}

fn string_piece(content: Node) -> String {
    let has = |letter| content.parent().is_some_and(|string| has_prefix(string, letter));
    let text = if has('r') {
        content.text().replace('\\', "\\\\")
    } else {
        unescape_quotes(content.text())
    };
    if has('f') { text.replace("{{", "{").replace("}}", "}") } else { text }
}

fn definition_role(node: Node<'_>) -> Option<Role<'_>> {
    let definition = node.field("definition").unwrap_or(node);
    let name = definition.field("name")?;
    if definition.kind() == "class_definition" {
        return Some(Role::Group {
            name: Some(name.text().to_owned()),
            body: definition.field("body")?,
        });
    }
    let is_fixture = |part: &Node| {
        let path = part.part(0).filter(|_| part.kind() == "decorator").and_then(Chain::of);
        path.is_some_and(|path| path.dotted.split('.').any(|segment| segment == "fixture"))
    };
    match node.parts().find(is_fixture) {
        // Either reaches tests that never mention the function.
        Some(fixture) if has_keyword(fixture, "autouse") || has_keyword(fixture, "name") => None,
        None if name.text().starts_with("test") && node.enclosing_function().is_none() => {
            Some(Role::Test(Title::of(name)))
        }
        _ => Some(Role::defining([name])),
    }
}

fn has_keyword(decorator: Node, keyword: &str) -> bool {
    let mut arguments = decorator.part(0).into_iter().flat_map(Node::arguments);
    arguments.any(|argument| argument.field_text("name") == keyword)
}

/// `None` if anything but plain names is assigned to.
fn assigned_names(assignment: Node<'_>) -> Option<Vec<Node<'_>>> {
    let mut names = Vec::new();
    for node in assignment.walk(|node| !node.is_function()) {
        match node.kind() {
            "assignment" => {
                names.extend(node.field("left")?.descendants().filter(|it| it.is_named()));
            }
            "named_expression" => names.extend(node.field("name")),
            _ => {}
        }
    }
    names.retain(|name| !name.is(&["pattern_list", "tuple_pattern"]));
    (assignment.kind() == "assignment" && names.iter().all(|name| name.is_identifier()))
        .then_some(names)
}

fn is_main_guard(statement: Node) -> bool {
    let condition = statement.field("condition").map(|it| it.compact().replace('"', "'"));
    statement.field("alternative").is_none()
        && condition.is_some_and(|it| it == "__name__=='__main__'")
}
