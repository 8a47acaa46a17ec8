//! Code that looks for signs of a test in its arguments, its modules or its callers.

use super::super::chain::is_under;
use super::super::expression::BINARIES;
use super::super::names::Names;
use super::super::tree::Node;
use super::Finding;

/// Something that is innocent to read, unless the same function compares it with a telltale string.
pub struct Probe {
    /// Dotted paths. One that begins with a dot is a member of anything.
    pub sources: &'static [&'static str],
    pub is_telltale: fn(&str) -> bool,
    pub finding: Finding,
}

pub fn probed(node: Node, probes: &[Probe], names: &Names) -> Option<Finding> {
    let text = node.constant_string().or_else(|| {
        Some(node.field("pattern").filter(|_| node.kind() == "regex")?.text().to_owned())
    })?;
    let mut suspects = probes.iter().filter(|probe| (probe.is_telltale)(&text)).peekable();
    if suspects.peek().is_none() || !is_compared(node) {
        return None;
    }
    // A callback belongs to the code around it.
    let scope =
        node.ancestors().find(|it| it.is_function() && !it.parent_kind().contains("argument"));
    let scope = scope.or_else(|| node.ancestors().find(|it| it.parent() == Some(node.root())))?;
    suspects.find(|probe| mentions(scope, probe.sources, names)).map(|probe| probe.finding)
}

fn mentions(scope: Node, sources: &[&str], names: &Names) -> bool {
    scope.descendants().filter(|node| node.is_member() || node.is_identifier()).any(|node| {
        let is_member =
            |source: &&str| node.is_member() && source.strip_prefix('.') == Some(node.last_name());
        let is_whole = node.is_member()
            || node.parent().is_none_or(|it| !it.is_member() || it.part(0) == Some(node));
        sources.iter().any(is_member) || (is_whole && is_under(&names.resolve(node), sources))
    })
}

/// Whether a string is looked for, as opposed to printed or passed on.
pub fn is_compared(string: Node) -> bool {
    const CARRIERS: &[&str] = &[
        "tuple",
        "list",
        "set",
        "array",
        "parenthesized_expression",
        "argument_list",
        "arguments",
    ];
    const SEARCHES: &[&str] = &[
        "startswith",
        "endswith",
        "starts_with",
        "ends_with",
        "hasprefix",
        "hassuffix",
        "contains",
        "includes",
        "indexof",
        "find",
        "search",
        "match",
        "matchstring",
        "test",
        "some",
        "get",
    ];
    let Some(user) = string.ancestors().find(|node| !node.is(CARRIERS)) else { return false };
    let is_search = |name: &str| SEARCHES.contains(&name.to_lowercase().as_str());
    match user.kind() {
        "for_in_clause" | "for_statement" => true,
        _ if user.is(BINARIES) => {
            !matches!(user.operator_text(), "+" | "%" | "/" | "or" | "||" | "??")
        }
        _ if user.is_call() => is_search(user.callee_name()) || user.callee_name() == "Some",
        _ => user.is_member() && is_search(user.last_name()),
    }
}

/// Whether the string is, or is a pattern for, the name of a test or of a test file.
pub fn names_a_test(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_ascii_alphabetic());
    !text.contains(' ')
        && words.any(|word| ["test", "tests", "Test", "testing", "spec"].contains(&word))
}

pub fn names_one_of(text: &str, runners: &[&str]) -> bool {
    !text.contains(' ')
        && text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| runners.contains(&word))
}
