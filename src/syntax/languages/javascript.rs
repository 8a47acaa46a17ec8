//! JavaScript and TypeScript, with jest, vitest, mocha and `node --test`.

use super::super::chain::{Chain, module_name};
use super::super::fingerprint::{Shape, unescape_quotes};
use super::super::names::Names;
use super::super::tree::Node;
use super::{Dialect, Import, Role, Title};

const TESTS: &[&str] = &["it", "test", "specify", "xit", "xtest", "fit"];
const GROUPS: &[&str] = &["describe", "suite", "context", "xdescribe", "fdescribe"];
const HOOKS: &[&str] = &["before", "beforeAll", "beforeEach", "after", "afterAll", "afterEach"];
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
/// The runners lift these to the top of the file, or keep them in force after the test.
const MODULE_MOCKS: &[&str] = &["mock", "unmock", "hoisted", "setMock", "unstable_mockModule"];
const DIRECTIVES: &[&str] = &["@jest-environment", "@vitest-environment", "@jsx"];

pub struct JavaScript;

impl Dialect for JavaScript {
    fn shape<'a>(&self, node: Node<'a>) -> Shape<'a> {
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
            ";" | "empty_statement" if node.parent_kind() == "for_statement" => {
                Shape::verbatim(node)
            }
            "arguments" if node.parent_kind() == "new_expression" && node.part(0).is_none() => {
                Shape::Ignored
            }
            "formal_parameters" => Shape::Transparent,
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

    fn imports(&self, node: Node) -> Option<Vec<Import>> {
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

    fn role<'a>(&self, node: Node<'a>) -> Role<'a> {
        let declaration =
            node.field("declaration").filter(|_| node.kind() == "export_statement").unwrap_or(node);
        match declaration.kind() {
            "expression_statement" => {
                node.part(0).and_then(without_await).and_then(call_role).unwrap_or(Role::Other)
            }
            "call_expression" if node.parent_kind() == "arrow_function" => {
                call_role(node).unwrap_or(Role::Other)
            }
            "for_in_statement" | "for_statement" => {
                loop_role(node.field("body")).unwrap_or(Role::Other)
            }
            "if_statement" if is_vitest_guard(node) => node
                .field("consequence")
                .map_or(Role::Other, |body| Role::Group { name: None, body }),
            "lexical_declaration" | "variable_declaration" => {
                let patterns =
                    declaration.parts().filter_map(|declarator| declarator.field("name"));
                Role::defining(
                    patterns
                        .flat_map(Node::descendants)
                        .filter(|it| it.is_identifier() && it.slot() != "key"),
                )
            }
            kind if kind.ends_with("_declaration") => {
                declaration.field("name").map_or(Role::Other, |name| Role::defining([name]))
            }
            _ => Role::Other,
        }
    }

    fn is_reserved(&self, name: &str) -> bool {
        ["require", "undefined", "mochaHooks"].contains(&name)
    }

    fn affects_other_tests(&self, node: Node, _: &Names) -> bool {
        if node.kind() == "pair" {
            let is_option = node.parent().is_some_and(|object| object.parent_kind() == "arguments");
            return is_option && node.field_text("key").trim_matches(['"', '\'']) == "only";
        }
        let Some(path) = Some(node).filter(|it| it.is_call()).and_then(Chain::of) else {
            return false;
        };
        let mut segments = path.dotted.split('.');
        match segments.next().unwrap_or_default() {
            "fit" | "fdescribe" => true,
            "jest" | "vi" => segments.next().is_some_and(|name| MODULE_MOCKS.contains(&name)),
            "process" => segments.next() == Some("exit"),
            first => {
                (TESTS.contains(&first) || GROUPS.contains(&first))
                    && segments.any(|it| it == "only")
            }
        }
    }

    fn can_fail_a_test(&self, node: Node) -> bool {
        const WORDS: &[&str] = &["t", "done", "ok", "is", "same", "match", "eq"];
        let name = node.text();
        node.is_identifier()
            && (WORDS.contains(&name)
                || ["Equal", "equal", "getBy", "findBy", "AllBy"]
                    .iter()
                    .any(|part| name.contains(part)))
    }

    /// A guarded block that does more than test is source that knows it is under test.
    fn inline_tests<'a>(&self, root: Node<'a>) -> Vec<Node<'a>> {
        let is_test_code = |statement: Node| {
            !matches!(self.role(statement), Role::Other)
                || statement.part(0).is_some_and(|call| HOOKS.contains(&call.callee_name()))
        };
        let holds_only_tests = |guard: &Node| {
            guard.field("consequence").is_some_and(|block| block.parts().all(is_test_code))
        };
        root.parts().filter(|&node| is_vitest_guard(node)).filter(holds_only_tests).collect()
    }
}

fn directives(comment: &str) -> Shape<'_> {
    let lines = comment.lines().filter_map(|line| {
        let start = DIRECTIVES.iter().find_map(|directive| line.find(directive))?;
        Some(line.get(start..)?.trim_end_matches(['*', '/', ' ']))
    });
    let text = lines.collect::<Vec<_>>().join("\n");
    if text.is_empty() { Shape::Ignored } else { Shape::Token(text.into()) }
}

fn string_shape(node: Node<'_>) -> Shape<'_> {
    let content = unescape_quotes(node.string_content().unwrap_or(node.text()));
    let is_key = matches!(node.slot(), "key" | "name" | "property");
    Shape::Token(if is_key { content } else { format!("\"{content}") }.into())
}

fn imported(statement: Node) -> Option<Vec<Import>> {
    let module = module_name(statement.field("source")?.string_content()?);
    let Some(clause) = statement.child("import_clause") else {
        return Some(vec![Import { has_effects: true, ..Import::new("", module) }]);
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
        Some(Import { detail, ..Import::new(name.text(), origin) })
    };
    Some(clause.descendants().filter_map(import).collect())
}

/// `const a = require("b")` and `const { a, b: c } = require("d")`.
fn required(declaration: Node, declarator: Node) -> Option<Vec<Import>> {
    let path = Chain::of(declarator.field("value")?)?;
    if path.variable.is_some() || path.dotted.contains("()") || path.dotted.contains("[]") {
        return None;
    }
    let import = |name: Node, origin| {
        let detail = declaration.operator_text().to_owned();
        name.is_identifier().then(|| Import { detail, ..Import::new(name.text(), origin) })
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

fn without_await(node: Node<'_>) -> Option<Node<'_>> {
    if node.kind() == "await_expression" { node.part(0) } else { Some(node) }
}

fn call_role(call: Node<'_>) -> Option<Role<'_>> {
    let callback = call.arguments().filter(|argument| argument.is_function()).last();
    let body = callback.and_then(|function| function.field("body"));
    if call.callee_name() == "forEach" {
        return loop_role(body);
    }
    let path = Chain::of(call.field("function").filter(|_| call.is_call())?)?;
    let mut segments = path.dotted.split('.');
    let first = segments.next()?;
    let is_group = GROUPS.contains(&first) || path.dotted.starts_with("test.describe");
    if !(is_group || TESTS.contains(&first)) || !segments.all(|it| MODIFIERS.contains(&it)) {
        return None;
    }
    let title = Title::of(call.arguments().next()?);
    if is_group {
        return Some(Role::Group { name: Some(title.text), body: body? });
    }
    let is_test = call.arguments().nth(1).is_some() || title.node.is_string() || body.is_some();
    is_test.then_some(Role::Test(title))
}

/// A loop that makes tests and nothing else is a group without a name.
fn loop_role(body: Option<Node<'_>>) -> Option<Role<'_>> {
    let body = body?;
    let statements = if body.kind() == "statement_block" { body.statements() } else { vec![body] };
    let makes_tests = |statement: &Node| {
        let call = if statement.is_call() { Some(*statement) } else { statement.part(0) };
        let name = call.and_then(Chain::of).and_then(|path| path.variable);
        name.is_some_and(|name| TESTS.contains(&name) || GROUPS.contains(&name))
    };
    let is_allowed =
        |statement: &Node| makes_tests(statement) || statement.kind() == "lexical_declaration";
    (statements.iter().any(makes_tests) && statements.iter().all(is_allowed))
        .then_some(Role::Group { name: None, body })
}

fn is_vitest_guard(node: Node) -> bool {
    let path =
        node.field("condition").filter(|_| node.kind() == "if_statement").and_then(Chain::of);
    path.is_some_and(|path| path.dotted == "import.meta.vitest")
        && node.field("alternative").is_none()
}
