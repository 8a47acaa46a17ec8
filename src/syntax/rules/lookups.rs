//! Code that looks for signs of a test in its arguments, its modules or its callers.

use super::RuleBreach;
use crate::syntax::{NameTable, Node, is_under};

/// Something that is innocent to read, unless the same function compares it with a telltale string.
pub struct SuspectLookup {
    /// Dotted paths. One that begins with a dot is a member of anything.
    pub sources: &'static [&'static str],
    /// Whether a string that is compared with one of them is a sign of a test.
    pub is_telltale: fn(&str) -> bool,
    pub finding: RuleBreach,
}

/// What the node does, if it is a telltale string that is compared with one of the sources.
pub fn check(node: Node, names: &NameTable) -> Option<RuleBreach> {
    let text = node
        .constant_string()
        .or_else(|| Some(node.part(0).filter(|_| node.is_regex())?.text().to_owned()))?;
    let mut suspects =
        node.grammar().lookups.iter().filter(|lookup| (lookup.is_telltale)(&text)).peekable();
    if suspects.peek().is_none() || !is_compared(node) {
        return None;
    }
    // A callback belongs to the code around it.
    let scope = node
        .ancestors()
        .find(|it| it.is_function() && !it.parent().is_some_and(Node::is_argument_holder));
    let scope = scope.or_else(|| node.ancestors().find(|it| it.parent() == Some(node.root())))?;
    suspects.find(|lookup| mentions(scope, lookup.sources, names)).map(|lookup| lookup.finding)
}

fn mentions(scope: Node, sources: &[&str], names: &NameTable) -> bool {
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
    let Some(user) = string.ancestors().find(|node| !node.is_carrier() && !node.is_parenthesized())
    else {
        return false;
    };
    let is_search = |name: &str| SEARCHES.contains(&name.to_lowercase().as_str());
    match user {
        _ if user.is_search() => true,
        _ if user.is_binary() => {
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
