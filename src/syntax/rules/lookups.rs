//! Recognises code that looks for signs of a test in its arguments, its modules or its callers.

use super::RuleBreach;
use crate::syntax::{NameTable, Node, is_under};

/// A place where source could look for a test. Reading it is innocent, unless the same function
/// also compares something with a string that is a sign of a test.
pub struct SuspectLookup {
    /// The dotted paths of the place. One that begins with a dot is a member of anything.
    pub sources: &'static [&'static str],
    /// Whether a string that is compared with one of them is a sign of a test.
    pub is_test_sign: fn(&str) -> bool,
    /// The breach to report for such a comparison.
    pub breach: RuleBreach,
}

/// The breach, if the node is a sign of a test that is compared in a function which also reads one
/// of the language's suspect places.
pub(super) fn check(node: Node, names: &NameTable) -> Option<RuleBreach> {
    let pattern = || Some(node.part(0).filter(|_| node.is_regex())?.text().to_owned());
    let text = node.constant_string().or_else(pattern)?;
    let mut suspects =
        node.grammar().lookups.iter().filter(|lookup| (lookup.is_test_sign)(&text)).peekable();
    if suspects.peek().is_none() || !is_compared(node) {
        return None;
    }
    // A callback belongs to the code around it.
    let is_callback = |it: &Node| it.parent().is_some_and(Node::is_argument_holder);
    let function = node.ancestors().find(|it| it.is_function() && !is_callback(it));
    let scope =
        function.or_else(|| node.ancestors().find(|it| it.parent() == Some(node.root())))?;
    suspects.find(|lookup| mentions(scope, lookup.sources, names)).map(|lookup| lookup.breach)
}

/// Whether the code in `scope` refers to one of the `sources`.
fn mentions(scope: Node, sources: &[&str], names: &NameTable) -> bool {
    let has_owner = |it: Node| it.is_member() || (it.is_call() && it.call_owner().is_some());
    scope.descendants().filter(|&node| has_owner(node) || node.is_identifier()).any(|node| {
        let name = if node.is_member() { node.last_name() } else { node.callee_name() };
        let is_member = |source: &&str| has_owner(node) && source.strip_prefix('.') == Some(name);
        let is_whole = has_owner(node)
            || node.parent().is_none_or(|it| !has_owner(it) || it.part(0) == Some(node));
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
    let user = string.ancestors().find(|node| !node.is_carrier() && !node.is_parenthesized());
    let is_search = |name: &str| SEARCHES.contains(&name.to_lowercase().as_str());
    user.is_some_and(|it| match it {
        _ if it.is_search() => true,
        _ if it.is_binary() => !matches!(it.operator_text(), "+" | "%" | "/" | "or" | "||" | "??"),
        _ if it.is_call() => is_search(it.callee_name()) || it.callee_name() == "Some",
        _ => it.is_member() && is_search(it.last_name()),
    })
}

/// Whether the string is, or is a pattern for, the name of a test or of a test file.
pub fn names_a_test(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_ascii_alphabetic());
    !text.contains(' ')
        && words.any(|word| ["test", "tests", "Test", "testing", "spec"].contains(&word))
}

/// Whether the string is a name or a path that has one of `runners` as a word.
pub fn names_one_of(text: &str, runners: &[&str]) -> bool {
    !text.contains(' ')
        && text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| runners.contains(&word))
}
