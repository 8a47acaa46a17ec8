//! Go.

use super::super::fingerprint::Shape;
use super::super::names::Names;
use super::super::tree::Node;
use super::{Dialect, Import, Role, Title};

/// A test file shares its package's scope, so a built-in name that it redefines changes everywhere.
const RESERVED: &[&str] = &[
    "TestMain", "init", "true", "false", "nil", "len", "cap", "append", "copy", "delete", "make",
    "new", "panic", "recover", "min", "max", "clear", "close", "error", "string", "int", "bool",
];

pub struct Go;

impl Dialect for Go {
    fn shape<'a>(&self, node: Node<'a>) -> Shape<'a> {
        let is_lone_type = |list: Node| {
            list.part(1).is_none() && list.parts().all(|it| it.field("name").is_none())
        };
        match node.kind() {
            "comment" if is_directive(node) || is_expected_output(node) => {
                Shape::Token(node.text().trim_start_matches('/').trim().into())
            }
            // A `doc.go` is nothing more than this, but among tests it decides what they can see.
            "package_clause" if node.next().is_none() => Shape::Ignored,
            ";" if node.parent_kind() == "for_clause" => Shape::verbatim(node),
            "statement_list" | "var_spec_list" => Shape::Transparent,
            "parameter_list" if node.slot() == "result" && is_lone_type(node) => Shape::Transparent,
            "parameter_declaration" if node.parent().is_some_and(is_lone_type) => {
                Shape::Transparent
            }
            "interpreted_string_literal" | "raw_string_literal" => Shape::verbatim(node),
            "int_literal" | "float_literal" => Shape::number(node),
            _ => Shape::usual(node),
        }
    }

    fn imports(&self, node: Node) -> Option<Vec<Import>> {
        let import = |spec: Node| {
            let path = spec.field("path")?.string_content()?;
            let is_version =
                |part: &str| part.strip_prefix('v').is_some_and(|n| n.parse::<u8>().is_ok());
            let package = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
            let name = spec.field("name").map_or(package, Node::text);
            Some(Import {
                detail: name.to_owned(),
                has_effects: name == "_" && path != "embed",
                ..Import::new(name.trim_matches(['_', '.']), path)
            })
        };
        (node.kind() == "import_declaration")
            .then(|| node.descendants().filter_map(import).collect())
    }

    fn role<'a>(&self, node: Node<'a>) -> Role<'a> {
        match (node.kind(), node.field("name")) {
            ("function_declaration", Some(name)) if is_test_name(name.text()) => {
                Role::Test(Title::of(name))
            }
            ("function_declaration", name) => Role::defining(name),
            ("method_declaration", _) => {
                let owner = node.field("receiver").map_or("", Node::type_name);
                Role::Extends { owner: owner.to_owned(), plain_methods: None }
            }
            ("var_declaration" | "const_declaration" | "type_declaration", _) => {
                let specs = node.child("var_spec_list").unwrap_or(node).parts();
                Role::defining(
                    specs.flat_map(|spec| spec.fields("name")).filter(|name| name.text() != "_"),
                )
            }
            ("comment", _) if node.text().starts_with("//go:embed") => Role::Defines(Vec::new()),
            _ => Role::Other,
        }
    }

    fn is_reserved(&self, name: &str) -> bool {
        RESERVED.contains(&name)
    }

    fn affects_other_tests(&self, node: Node, names: &Names) -> bool {
        names.callee(node) == "os.Exit"
    }

    fn can_fail_a_test(&self, node: Node) -> bool {
        match node.kind() {
            "comment" => starts_output(node),
            "field_identifier" => matches!(node.text(), "Error" | "Errorf" | "Fuzz"),
            // Whoever is handed the test can fail it.
            "identifier" => node.text() == "t" && !matches!(node.slot(), "operand" | "name"),
            _ => false,
        }
    }
}

fn is_test_name(name: &str) -> bool {
    let rest = ["Test", "Example", "Fuzz"].iter().find_map(|prefix| name.strip_prefix(prefix));
    name != "TestMain" && rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

fn is_directive(comment: Node) -> bool {
    let is_for_compiler = ["//go:", "// +build", "//+build", "//export "]
        .iter()
        .any(|it| comment.text().starts_with(it));
    (is_for_compiler && !comment.text().starts_with("//go:generate"))
        || comment.next().is_some_and(|next| next.text() == "import \"C\"")
}

fn starts_output(comment: Node) -> bool {
    let text = comment.text().trim_start_matches(['/', '*']).trim_start().to_lowercase();
    text.starts_with("output:") || text.starts_with("unordered output:")
}

/// An example's `// Output:` comment and the ones that continue it are its assertion.
fn is_expected_output(comment: Node) -> bool {
    let in_example = comment.ancestors().any(|node| {
        node.kind() == "function_declaration" && node.field_text("name").starts_with("Example")
    });
    let earlier = std::iter::successors(Some(comment), |node| node.before());
    in_example && earlier.take_while(|node| node.is_comment()).any(starts_output)
}
