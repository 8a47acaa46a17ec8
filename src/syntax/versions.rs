//! Finds the constants that may hold a package's own version.

use super::{DEPTH, Node};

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
    /// The version as text, with dots between the parts of a tuple.
    pub value: String,
}

/// The version numbers at the top of a file, each with the node of its literal.
pub fn find_all(root: Node<'_>) -> Vec<(Node<'_>, VersionNumber)> {
    let is_top = |node: Node| !node.is_function() && !node.is_inline_test() && !node.is_namespace();
    root.walk(is_top).filter_map(constant).collect()
}

/// Whether the node gives a version number to a name for one.
pub fn is_version_number(node: Node) -> bool {
    // In `__version__ = version = "1.0"`, the value is another assignment.
    std::iter::successors(Some(node), |it| it.value()).take(DEPTH).any(|it| constant(it).is_some())
}

fn constant(node: Node<'_>) -> Option<(Node<'_>, VersionNumber)> {
    let value = node.value().filter(|_| node.is_variable())?;
    let literal = if node.is_assignment() { value } else { value.only_item().bare() };
    let name = node.left().or(node.name())?.last_name();
    let name = NAMES.contains(&name).then(|| name.to_owned())?;
    let value = spelling(literal).filter(|value| looks_like_a_version(value))?;
    Some((literal, VersionNumber { name, value }))
}

/// The text of a string literal, or the items of a tuple with dots between them.
fn spelling(literal: Node) -> Option<String> {
    if !literal.is_tuple() {
        return literal.string_content().map(str::to_owned);
    }
    let text = |it| if Node::is_number(it) { Some(it.text()) } else { it.string_content() };
    Some(literal.parts().map(text).collect::<Option<Vec<_>>>()?.join("."))
}

/// Whether the text is written like `1.2`, `v1.2.3-rc.1` or `2024.1.dev0`.
fn looks_like_a_version(text: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    let Some((major, rest)) = text.trim_start_matches('v').split_once('.') else { return false };
    is_number(major)
        && rest.starts_with(|c: char| c.is_ascii_digit())
        && rest.len() < LONGEST_VERSION
        && rest.chars().all(|c| c.is_ascii_alphanumeric() || ".-+".contains(c))
}
