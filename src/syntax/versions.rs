//! Constants that may hold a package's own version.

use super::tree::Node;

const NAMES: &[&str] = &[
    "APP_VERSION",
    "LIB_VERSION",
    "PACKAGE_VERSION",
    "SDK_VERSION",
    "VERSION",
    "VERSION_INFO",
    "Version",
    "__version__",
    "__version_info__",
    "__version_tuple__",
    "version",
    "version_info",
    "version_tuple",
];
const LONGEST_VERSION: usize = 40;

/// A constant that is named like a version, and whose value is written as one.
#[derive(Debug, PartialEq, Eq)]
pub struct VersionNumber {
    pub name: String,
    /// With dots between the parts of a tuple.
    pub value: String,
}

/// Those at the top of a file, each with its literal.
pub fn of(root: Node<'_>) -> Vec<(Node<'_>, VersionNumber)> {
    let is_top = |node: Node| {
        !node.is_function()
            && !node.is_inline_test()
            && !node.kind().contains("class")
            && !node.is(&["impl_item", "mod_item"])
    };
    root.walk(is_top).filter_map(constant).collect()
}

fn constant(node: Node<'_>) -> Option<(Node<'_>, VersionNumber)> {
    let (name, literal) = match node.kind() {
        "assignment" | "assignment_expression" => (node.field("left")?, node.field("right")?),
        "variable_declarator" | "const_item" | "static_item" | "const_spec" | "var_spec" => {
            (node.field("name")?, node.field("value")?.only_item().bare())
        }
        _ => return None,
    };
    let is_own =
        !name.is_member() || matches!(name.field_text("object"), "exports" | "module.exports");
    let name = Some(name.last_name()).filter(|name| is_own && NAMES.contains(name))?.to_owned();
    let value = spelling(literal).filter(|value| looks_like_a_version(value))?;
    Some((literal, VersionNumber { name, value }))
}

fn spelling(literal: Node) -> Option<String> {
    if !literal.is(&["tuple", "expression_list", "tuple_expression", "array", "array_expression"]) {
        return literal.string_content().map(str::to_owned);
    }
    let parts = literal
        .parts()
        .map(|it| if it.is_number() { Some(it.text()) } else { it.string_content() });
    Some(parts.collect::<Option<Vec<_>>>()?.join("."))
}

/// Such as `1.2`, `v1.2.3-rc.1` and `2024.1.dev0`.
fn looks_like_a_version(text: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    let Some((major, rest)) = text.trim_start_matches('v').split_once('.') else { return false };
    is_number(major)
        && rest.starts_with(|c: char| c.is_ascii_digit())
        && rest.len() < LONGEST_VERSION
        && rest.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c))
}
