//! Recognises code in a test file that acts beyond its own test.

use crate::syntax::statement::StatementRole;
use crate::syntax::{Chain, NameTable, Node, rules::PATCHES};

/// The names of calls that change shared state in any language. A statement that makes such a call
/// does more than define a constant.
const MUTATORS: &[&str] = &[
    "exec", "eval", "start", "exit", "Exit", "skip", "reload", "update", "clear", "pop", "append",
    "insert", "push", "splice", "mock", "stub", "method", "assign", "set", "Set", "before",
    "after",
];

/// Whether the node changes something that later tests will see.
pub fn outlasts_its_test(node: Node, names: &NameTable) -> bool {
    let mut breaches = node.grammar().source_rules.iter().filter_map(|rule| rule(node, names));
    node.has_global_effect()
        || assigns_to_import(node, names)
        || (node.grammar().affects_other_tests)(node, names)
        || (node.is_named() && breaches.any(|(rule, _)| rule == PATCHES))
}

/// Whether a statement changes shared state as soon as its file is loaded.
pub fn acts_when_loaded(statement: Node) -> bool {
    let is_deferred = |node: Node| {
        node.is_function()
            || node.is_decorator()
            || matches!(node.role(), Some(StatementRole::Test(_)))
    };
    let mut loaded = statement.walk(|node| !is_deferred(node));
    let acts = |call: Node| {
        let Some(function) = call.callee().map(Node::bare) else { return false };
        // A bare `set()` is a constructor.
        let makes_a_set =
            call.callee_name() == "set" && !function.is_member() && call.call_owner().is_none();
        let mut names = MUTATORS.iter().chain(call.grammar().mutating_calls);
        function.is_function() || (names.any(|name| *name == call.callee_name()) && !makes_a_set)
    };
    loaded.any(|node| node.is_call() && acts(node))
}

/// Whether the node is an assignment such as `module.name = …`. Unlike a mock that is undone, that
/// outlasts the test which does it.
fn assigns_to_import(node: Node, names: &NameTable) -> bool {
    let target = node.left().filter(|_| node.is_assignment()).map(|left| left.only_item().bare());
    let path = target.filter(|target| target.is_member()).and_then(Chain::of);
    path.is_some_and(|path| path.variable.is_none_or(|name| names.is_imported(name)))
}
