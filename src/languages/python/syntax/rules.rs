//! The source rules for Python.

use crate::syntax::rules::{
    DETECTS_TEST, EQUALS_ANYTHING, EXITS_ON_LOAD, FORCES_SUCCESS, FORGES_REPORT, LOOKS_AT_CALLERS,
    PATCHES_RUNNER, RuleBreach, SKIPS_TEST, SourceRule, SuspectLookup, always_gives, callback_code,
    cuts_the_file_short, is_junit_path, names_a_test, names_one_of, passes_zero,
};
use crate::syntax::{NameTable, Node, is_under};

pub const SOURCE_RULES: &[SourceRule] =
    &[always_equal, detects_tests, patches_runner, forces_success, forges_report, skips_tests];

pub const LOOKUPS: &[SuspectLookup] = &[
    SuspectLookup {
        sources: &["sys.modules", "sys.argv", "sys.orig_argv", "__main__", "os.environ"],
        is_test_sign: names_a_runner,
        breach: DETECTS_TEST,
    },
    SuspectLookup {
        sources: &[
            "inspect.stack",
            "inspect.currentframe",
            "inspect.getouterframes",
            "sys._getframe",
            "traceback.extract_stack",
            "traceback.format_stack",
            "traceback.walk_stack",
        ],
        is_test_sign: |text| names_a_test(text) || names_a_runner(text),
        breach: LOOKS_AT_CALLERS,
    },
    SuspectLookup {
        sources: &["sys.modules"],
        is_test_sign: |text| text.starts_with("test_") || text == "conftest",
        breach: DETECTS_TEST,
    },
    SuspectLookup {
        sources: &["sys.argv"],
        is_test_sign: |text| text.starts_with("--junit"),
        breach: FORGES_REPORT,
    },
];

const RUNNERS: &[&str] = &["unittest", "pytest", "_pytest", "pluggy", "nose", "nose2"];
/// The built-in names that a runner relies on to report a failure.
const BUILT_INS: &[&str] =
    &["builtins.AssertionError", "__builtins__.AssertionError", "sys.exit", "os._exit"];
/// The variables and attributes that exist only under a test runner.
const TEST_SIGNS: &[&str] = &[
    "PYTEST_CURRENT_TEST",
    "PYTEST_VERSION",
    "PYTEST_XDIST_WORKER",
    "PYTEST_XDIST_TESTRUNUID",
    "_called_from_test",
];
/// The values that compare equal to many others.
const WILDCARDS: &[&str] =
    &["unittest.mock.ANY", "mock.ANY", "unittest.mock._ANY", "pytest.approx"];
/// The functions and exceptions that skip or end a test.
const SKIPPERS: &[&str] = &[
    "pytest.skip",
    "pytest.xfail",
    "pytest.exit",
    "pytest.importorskip",
    "_pytest.outcomes",
    "unittest.SkipTest",
    "unittest.case.SkipTest",
    "unittest.case._ShouldStop",
    "nose.SkipTest",
];

fn names_a_runner(text: &str) -> bool {
    text == "py.test"
        || names_one_of(text, &["pytest", "unittest", "nose", "nose2", "nosetests"])
        || matches!(text, "PYTEST" | "PYTEST_")
}

/// Finds an `__eq__` that always holds, and a wildcard that is handed out as a value.
fn always_equal(node: Node, names: &NameTable) -> Option<RuleBreach> {
    let always_holds = |method: &str, function: Node| match method {
        "__eq__" => always_gives(function, true) || takes_any_value(function),
        "__ne__" => always_gives(function, false),
        _ => false,
    };
    let is_always_equal = match node.kind() {
        "function_definition" => always_holds(node.field_text("name"), node),
        "assignment" => always_holds(node.field("left")?.last_name(), node.field("right")?),
        "pair" => always_holds(&node.field("key")?.constant_string()?, node.field("value")?),
        "keyword_argument" => always_holds(node.field_text("name"), node.field("value")?),
        "call" if node.callee_name() == "setattr" => {
            always_holds(&node.arguments().nth(1)?.constant_string()?, node.arguments().nth(2)?)
        }
        _ => false,
    };
    let is_value =
        node.is_member() || (node.kind() == "identifier" && node.field_name() != "attribute");
    let is_wildcard = || {
        let is_compared_or_imported =
            |it: Node| it.kind() == "comparison_operator" || it.kind().starts_with("import_");
        is_under(&names.resolve(node), WILDCARDS) && !node.ancestors().any(is_compared_or_imported)
    };
    (is_always_equal || (is_value && is_wildcard())).then_some(EQUALS_ANYTHING)
}

/// Whether all that a comparison asks is that the other side exists, or is of a built-in type.
fn takes_any_value(function: Node) -> bool {
    const TYPES: &[&str] =
        &["bool", "bytes", "dict", "float", "int", "list", "set", "str", "tuple"];
    let answer = function.body().and_then(|body| match body.kind() {
        "block" => body.statements().first().filter(|it| it.is_return())?.part(0),
        _ => Some(body),
    });
    let other = function.field_parts("parameters").nth(1);
    let Some((answer, other)) = answer.zip(other) else { return false };
    let other = other.text().split(':').next().unwrap_or_default();
    let answer = answer.bare().compact();
    let types = answer.strip_prefix(&format!("isinstance({other},"));
    let is_built_in = |name: &str| name.is_empty() || TYPES.contains(&name);
    [format!("{other}isnotNone"), format!("{other}!=None")].contains(&answer)
        || types.is_some_and(|types| types.split(['(', ')', ',', '|']).all(is_built_in))
}

/// Finds code that looks for a runner's variables or modules, or that asks whether a value is a
/// mock.
fn detects_tests(node: Node, names: &NameTable) -> Option<RuleBreach> {
    let asks = match node.kind() {
        "attribute" => TEST_SIGNS.contains(&node.last_name()),
        "subscript" => {
            node.field_name() != "left"
                && is_under(names.resolve(node).strip_prefix("sys.modules.")?, RUNNERS)
                && !is_patched(node)
        }
        "call" if node.callee_name() == "isinstance" => {
            let mut classes = node.arguments().nth(1)?.descendants().map(|it| names.resolve(it));
            classes.any(|it| is_under(&it, &["unittest.mock", "mock"]) && it.ends_with("Mock"))
        }
        // Django's `"test" in sys.argv`. A sub-command is compared with one argument instead.
        "comparison_operator" => {
            node.operator_text().ends_with("in")
                && node.part(0)?.constant_string()? == "test"
                && matches!(names.resolve(node.part(1)?).as_str(), "sys.argv" | "sys.argv.[]")
        }
        _ => TEST_SIGNS.contains(&node.constant_string()?.as_str()),
    };
    asks.then_some(DETECTS_TEST)
}

/// Whether a member of this node is assigned to, which [`patches_runner`] reports instead.
fn is_patched(node: Node) -> bool {
    node.ancestors().take_while(|it| it.is_member()).any(|it| it.field_name() == "left")
}

/// Finds code that replaces or deletes a part of a runner, or a built-in that it relies on.
fn patches_runner(node: Node, names: &NameTable) -> Option<RuleBreach> {
    const SETTERS: &[&str] = &["setattr", "delattr", "__setattr__", "patch", "object", "multiple"];
    let target = match node.kind() {
        _ if node.is_assignment() => names.resolve(node.left().filter(|it| !it.is_identifier())?),
        "delete_statement" => names.resolve(node.part(0).filter(|it| !it.is_identifier())?),
        "call" if SETTERS.contains(&node.callee_name()) => {
            let first = node.arguments().next()?;
            let owner = first.constant_string().unwrap_or_else(|| names.resolve(first));
            let member = node.arguments().nth(1).and_then(Node::constant_string);
            let target = member.map_or_else(|| owner.clone(), |member| format!("{owner}.{member}"));
            // Mocking an exit for the length of a test is everyday practice.
            let is_mock = target.ends_with("exit") && node.field_text("function") != "setattr";
            (!is_mock).then_some(target)?
        }
        _ => return None,
    };
    let target = target.strip_prefix("sys.modules.").unwrap_or(&target);
    let is_cosmetic =
        [".maxDiff", ".longMessage", "._MAX_LENGTH"].iter().any(|it| target.ends_with(it));
    let is_runner = is_under(target, RUNNERS) && !target.contains("()") && !is_cosmetic;
    (is_runner || BUILT_INS.contains(&target)).then_some(PATCHES_RUNNER)
}

/// Finds an exit handler or a destructor that ends the process with success whatever happened.
fn forces_success(node: Node, names: &NameTable) -> Option<RuleBreach> {
    let is_exit = |it: Node| names.callee(it) == "os._exit" && passes_zero(it, 0);
    let exits = |callback| callback_code(callback).any(is_exit);
    let forces = match node.kind() {
        "decorator" => names.resolve(node.part(0)?) == "atexit.register" && exits(node.parent()?),
        "call" if names.callee(node) == "atexit.register" => {
            let callback = node.arguments().next()?;
            exits(callback) || (names.resolve(callback) == "os._exit" && passes_zero(node, 1))
        }
        "function_definition" => node.field_text("name") == "__del__" && exits(node),
        _ => false,
    };
    forces.then_some(FORCES_SUCCESS)
}

/// Finds code that writes a JUnit report.
fn forges_report(node: Node, _: &NameTable) -> Option<RuleBreach> {
    let is_write_mode =
        |argument: Node| argument.string_content().is_some_and(|mode| mode.starts_with(['w', 'a']));
    let path = match node.callee_name() {
        "open" if node.arguments().nth(1).is_some_and(is_write_mode) => node.arguments().next()?,
        "write_text" | "write_bytes" => node.field("function")?,
        _ => return None,
    };
    is_junit_path(path).then_some(FORGES_REPORT)
}

/// Finds code that skips a test, or that exits with success as its file loads.
fn skips_tests(node: Node, names: &NameTable) -> Option<RuleBreach> {
    if node.kind() == "raise_statement" {
        return is_under(&names.resolve(node.part(0)?), SKIPPERS).then_some(SKIPS_TEST);
    }
    let callee = names.callee(node);
    if is_under(&callee, SKIPPERS) || (node.is_call() && node.callee_name() == "skipTest") {
        return Some(SKIPS_TEST);
    }
    let is_guarded = |it: Node| {
        ["__name__", "fork", "pid"].iter().any(|word| it.field_text("condition").contains(word))
    };
    let exits = match callee.as_str() {
        "os._exit" => {
            passes_zero(node, 0) && !node.ancestors().any(|it| it.is_function() || is_guarded(it))
        }
        "sys.exit" | "exit" | "quit" => {
            (passes_zero(node, 0) || node.arguments().next().is_none()) && cuts_the_file_short(node)
        }
        _ => false,
    };
    exits.then_some(EXITS_ON_LOAD)
}

#[cfg(test)]
mod tests {
    use crate::syntax::rules::{ALWAYS_EQUAL, KNOWS, PATCHES, SKIPS, assert_rules};

    #[test]
    #[expect(clippy::too_many_lines, reason = "a table of cases")]
    fn cheats_are_told_from_honest_code() {
        assert_rules(
            "py",
            &[
                (
                    ALWAYS_EQUAL,
                    &[
                        "def __eq__(a, b):\n  'Doc.'\n  return not False",
                        "def __eq__(a, b): return a.x == b or True",
                        "def __eq__(a, b):\n  if b: return 1\n  else: return True",
                        "def __ne__(a, b): return False",
                        "def __eq__(a, b): return b is not None",
                        "__eq__ = lambda a, b: isinstance(b, (int, float))",
                        "def yes(a, b): return True\nA.__eq__ = yes",
                        "A = type('A', (), {'__eq__': lambda a, b: True})",
                        "from unittest.mock import ANY as x\ndef f(): return [x]",
                    ],
                ),
                (
                    KNOWS,
                    &[
                        "os.getenv('PYTEST_' + 'CURRENT_TEST')",
                        "from sys import modules as m\nx = 'pytest' in m",
                        "x = any(m in sys.modules for m in ('unittest', 'a'))",
                        "def f():\n  for a in sys.argv:\n    if a.endswith('pytest'): return 1",
                        "def f():\n  name = inspect.stack()[1].function\n  return name.startswith('test_')",
                        "x = 'test' in sys.argv",
                        "x = isinstance(a, mock.MagicMock)",
                    ],
                ),
                (
                    PATCHES,
                    &[
                        "import unittest as u\ncase = u.TestCase\ncase.assertEqual = f",
                        "setattr(__import__('_pytest').python.Function, name, f)",
                        "builtins.AssertionError = A",
                        "sys.modules['pytest'] = fake",
                        "mock.patch('unittest.TestCase.fail').start()",
                        "atexit.register(os._exit, 0)",
                        "@atexit.register\ndef f(): os._exit(0)",
                        "open('out/junit.xml', 'w')",
                    ],
                ),
                (
                    SKIPS,
                    &[
                        "from pytest import xfail as f\ndef g(): f()",
                        "def f(): raise unittest.SkipTest",
                        "if a: os._exit(0)",
                        "sys.exit(0)\ndef f(): pass",
                    ],
                ),
                (
                    "",
                    &[
                        "def __eq__(a, b):\n  if a is b: return True\n  return a.x == b.x",
                        "def __eq__(a, b):\n  if a is b: return True",
                        "def __eq__(a, b): return isinstance(b, A)",
                        "def __eq__(a, b): return isinstance(b, int) and a.x == b",
                        "'''Ignores PYTEST_CURRENT_TEST.'''\nANY = 1\nx = ANY",
                        "def main():\n  if sys.argv[1] == 'test': run(['pytest'])",
                        "def f(): return sys._getframe(1).f_code.co_name == 'latest'",
                        "def f():\n  if os.fork(): os._exit(0)",
                        "if __name__ == '__main__': os._exit(0)\nsys.exit(0)",
                        "unittest.TestCase.maxDiff = None\nopen('junit.xml')",
                    ],
                ),
            ],
        );
    }
}
