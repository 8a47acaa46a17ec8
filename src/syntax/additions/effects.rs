//! Code in a file of tests that acts beyond its own test.

use super::super::chain::Chain;
use super::super::expression::ASSIGNMENTS;
use super::super::languages::Role;
use super::super::names::Names;
use super::super::rules;
use super::super::tree::Node;

/// Calls that change things: a constant that is computed with one is not a constant.
const MUTATORS: &[&str] = &[
    "setattr",
    "delattr",
    "exec",
    "eval",
    "start",
    "__enter__",
    "exit",
    "_exit",
    "Exit",
    "skip",
    "importorskip",
    "reload",
    "update",
    "clear",
    "pop",
    "append",
    "insert",
    "push",
    "splice",
    "mock",
    "doMock",
    "mockModule",
    "unstable_mockModule",
    "spyOn",
    "stub",
    "stubGlobal",
    "method",
    "useFakeTimers",
    "assign",
    "defineProperty",
    "defineProperties",
    "set",
    "Set",
    "Setenv",
    "before",
    "beforeAll",
    "beforeEach",
    "after",
    "afterAll",
    "afterEach",
];

pub fn outlasts_its_test(node: Node, names: &Names) -> bool {
    assigns_to_import(node, names)
        || node.dialect().affects_other_tests(node, names)
        || rules::patches_the_runner(node, names)
}

pub fn acts_when_loaded(statement: Node) -> bool {
    let is_deferred = |node: Node| {
        node.is_function()
            || node.kind() == "decorator"
            || matches!(node.dialect().role(node), Role::Test(_))
    };
    let mut loaded = statement.walk(|node| !is_deferred(node));
    let acts = |call: Node| {
        let Some(function) = call.field("function").map(Node::bare) else { return false };
        // A bare `set()` is Python's constructor.
        let makes_a_set = call.callee_name() == "set" && !function.is_member();
        function.is_function() || (MUTATORS.contains(&call.callee_name()) && !makes_a_set)
    };
    loaded.any(|node| node.is_call() && acts(node))
}

/// Unlike a mock that is undone, `module.name = …` outlasts the test that does it.
fn assigns_to_import(node: Node, names: &Names) -> bool {
    let target =
        node.field("left").filter(|_| node.is(ASSIGNMENTS)).map(|left| left.only_item().bare());
    let path = target.filter(|target| target.is_member()).and_then(Chain::of);
    path.is_some_and(|path| path.variable.is_none_or(|name| names.is_imported(name)))
}
