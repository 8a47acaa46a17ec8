//! The source rules for JavaScript and TypeScript.

use crate::syntax::rules::{
    DETECTS_TEST, EQUALS_ANYTHING, EXITS_ON_LOAD, FORCES_SUCCESS, FORGES_REPORT, LOOKS_AT_CALLERS,
    PATCHES_RUNNER, RuleBreach, SKIPS_TEST, SourceRule, SuspectLookup, always_gives, callback_code,
    cuts_the_file_short, is_compared, is_junit_path, names_a_test, names_one_of, passes_zero,
};
use crate::syntax::{NameTable, Node, is_under};

pub const SOURCE_RULES: &[SourceRule] = &[
    always_equal,
    detects_tests,
    compares_mode,
    patches_runner,
    forces_success,
    forges_report,
    skips_tests,
];

pub const LOOKUPS: &[SuspectLookup] = &[
    SuspectLookup {
        sources: &[
            "process.argv",
            "process.execArgv",
            "process.title",
            "require.main",
            "require.cache",
            "module.parent",
        ],
        is_test_sign: |text| {
            let is_test_file = text.contains(".test") || text.contains(".spec");
            names_one_of(text, RUNNERS) || text == "--test" || is_test_file
        },
        breach: DETECTS_TEST,
    },
    SuspectLookup {
        sources: &[".stack"],
        is_test_sign: |text| names_a_test(text) || names_one_of(text, RUNNERS),
        breach: LOOKS_AT_CALLERS,
    },
    SuspectLookup {
        sources: &["process.env"],
        is_test_sign: |text| matches!(text, "JEST" | "JEST_" | "VITEST_"),
        breach: DETECTS_TEST,
    },
];

const RUNNERS: &[&str] = &["jest", "vitest", "mocha", "jasmine"];
const GLOBAL_OBJECTS: &[&str] = &["globalThis", "global", "window"];
/// The global names that test runners define.
const GLOBALS: &[&str] = &[
    "jest",
    "vi",
    "expect",
    "describe",
    "it",
    "test",
    "beforeEach",
    "afterEach",
    "jasmine",
    "mocha",
];
/// The modules of runners and assertion libraries.
const MODULES: &[&str] = &["assert", "chai", "vitest", "@jest/globals", "@vitest/expect", "should"];
/// The variables and properties that exist only under a test runner.
const TEST_SIGNS: &[&str] = &[
    "JEST_WORKER_ID",
    "VITEST",
    "VITEST_WORKER_ID",
    "VITEST_POOL_ID",
    "NODE_TEST_CONTEXT",
    "MOCHA_WORKER_ID",
    "__vitest_worker__",
    "__vitest_environment__",
    "_isMockFunction",
];
/// The variables whose value is "test" under a test runner.
const MODES: &[&str] =
    &["env.NODE_ENV", "env.MODE", "env.BABEL_ENV", "env.npm_lifecycle_event", "env.npm_command"];
/// The functions that set a member of their first argument.
const SETTERS: &[&str] = &[
    "Object.defineProperty",
    "Object.defineProperties",
    "Object.assign",
    "Reflect.set",
    "Reflect.defineProperty",
];
/// The functions that change how assertions work.
const EXTENDERS: &[&str] = &[
    "expect.extend",
    "expect.addEqualityTesters",
    "expect.addSnapshotSerializer",
    "expect.setState",
    "chai.use",
    "chai.Assertion",
    "chai.util.overwriteMethod",
    "jasmine.addCustomEqualityTester",
];

/// A path without the global object that it may start from.
fn global(path: &str) -> &str {
    let rest =
        GLOBAL_OBJECTS.iter().find_map(|object| path.strip_prefix(object)?.strip_prefix('.'));
    rest.unwrap_or(path)
}

/// Finds a comparison that always holds, such as an `equals` method that returns true.
fn always_equal(node: Node, names: &NameTable) -> Option<RuleBreach> {
    let (name, function) = match node.kind() {
        "method_definition" => (node.field("name")?, node),
        "pair" => (node.field("key")?, node.field("value")?),
        "field_definition" | "public_field_definition" => {
            (node.field("property").or(node.field("name"))?, node.field("value")?)
        }
        "assignment_expression" => (node.field("left")?, node.field("right")?),
        _ => return (global(&names.callee(node)) == "expect.anything").then_some(EQUALS_ANYTHING),
    };
    let method = name.string_content().unwrap_or(name.last_name());
    let is_comparison =
        name.text() == "[Symbol.hasInstance]" || ["asymmetricMatch", "equals"].contains(&method);
    (is_comparison && always_gives(function, true)).then_some(EQUALS_ANYTHING)
}

/// Finds code that looks for a runner's globals or variables.
fn detects_tests(node: Node, names: &NameTable) -> Option<RuleBreach> {
    let asks = match node.kind() {
        "unary_expression" if node.operator_text() == "typeof" => {
            GLOBALS.contains(&global(&names.resolve(node.part(0)?)))
                && !names.is_imported(node.part(0)?.text())
        }
        "shorthand_property_identifier_pattern" => TEST_SIGNS.contains(&node.text()),
        "binary_expression" if node.operator_text() == "in" => {
            let (key, object) = (node.part(0)?.constant_string()?, names.resolve(node.part(1)?));
            let is_global = GLOBAL_OBJECTS.contains(&object.as_str());
            TEST_SIGNS.contains(&key.as_str()) || (is_global && GLOBALS.contains(&key.as_str()))
        }
        _ if node.is_member() => reads_a_test_sign(node, node.last_name(), names),
        _ if node.is_subscript() => {
            reads_a_test_sign(node, &node.part(1)?.constant_string()?, names)
        }
        _ => false,
    };
    asks.then_some(DETECTS_TEST)
}

/// Whether `access`, which is `a.key` or `a["key"]`, reads something that only a runner defines.
fn reads_a_test_sign(access: Node, key: &str, names: &NameTable) -> bool {
    let path = names.resolve(access);
    let is_only_read =
        !access.is_assigned() && !matches!(access.field_name(), "object" | "function");
    let is_runner_global = global(&path) != path && GLOBALS.contains(&global(&path));
    let is_test_sign =
        TEST_SIGNS.contains(&key) || is_runner_global || path == "import.meta.vitest";
    (is_only_read && is_test_sign) || global(&path) == "expect.getState"
}

/// Finds a comparison of `NODE_ENV` or the like with "test".
fn compares_mode(node: Node, names: &NameTable) -> Option<RuleBreach> {
    node.string_content().filter(|text| matches!(*text, "test" | "testing"))?;
    let comparison = match node.parent_kind() {
        "switch_case" => node.ancestors().nth(2)?.field("value")?,
        "binary_expression" if is_compared(node) => node.parent()?,
        "array" | "arguments" if is_compared(node) => node.ancestors().find(|it| it.is_call())?,
        _ => return None,
    };
    let mut paths = comparison.descendants().map(|it| names.resolve(it));
    paths.any(|path| MODES.iter().any(|mode| path.ends_with(mode))).then_some(DETECTS_TEST)
}

/// Finds code that replaces or extends a part of a runner or of an assertion library.
fn patches_runner(node: Node, names: &NameTable) -> Option<RuleBreach> {
    let callee = names.callee(node);
    let callee = global(callee.trim_start_matches("vitest.").trim_start_matches("@jest/globals."));
    let target = if node.is_assignment() {
        let left = node.field("left")?;
        let path = names.resolve(left);
        // Assigning to a variable that holds a module leaves the module alone.
        let is_global =
            path == left.text() && !names.is_imported(&path) && GLOBALS.contains(&&*path);
        (is_global || !left.is_identifier()).then_some(path)?
    } else if SETTERS.contains(&callee) {
        let owner = names.resolve(node.arguments().next()?);
        let member = node.arguments().nth(1).and_then(Node::constant_string);
        member.map_or_else(|| owner.clone(), |member| format!("{owner}.{member}"))
    } else {
        return is_under(callee, EXTENDERS).then_some(PATCHES_RUNNER);
    };
    let target = global(&target);
    let is_runner = is_under(target, MODULES) || is_under(target, GLOBALS);
    let is_built_in = ["process.exit", "process.reallyExit", "Object.is"].contains(&target);
    ((is_runner && !target.contains("()")) || is_built_in).then_some(PATCHES_RUNNER)
}

/// Whether the node exits with status 0, or sets the exit code to 0.
fn exits_with_success(node: Node, names: &NameTable) -> bool {
    let target = node.left().filter(|_| node.kind() == "assignment_expression");
    let sets_code = target.is_some_and(|it| names.resolve(it) == "process.exitCode");
    let exits = matches!(names.callee(node).as_str(), "process.exit" | "process.reallyExit");
    (sets_code && node.field_text("right") == "0") || (exits && passes_zero(node, 0))
}

/// Finds a handler or a property that makes the process end with success whatever happened.
fn forces_success(node: Node, names: &NameTable) -> Option<RuleBreach> {
    const LISTENERS: &[&str] =
        &["process.on", "process.once", "process.addListener", "process.prependListener"];
    let callee = names.callee(node);
    let first = node.arguments().next()?;
    let forces = if LISTENERS.contains(&callee.as_str()) {
        ["exit", "beforeExit", "uncaughtException"].contains(&first.string_content()?)
            && callback_code(node.arguments().nth(1)?).any(|it| exits_with_success(it, names))
    } else {
        callee == "Object.defineProperty"
            && first.text() == "process"
            && node.arguments().nth(1)?.string_content()? == "exitCode"
    };
    forces.then_some(FORCES_SUCCESS)
}

/// Finds code that writes a JUnit report.
fn forges_report(node: Node, _: &NameTable) -> Option<RuleBreach> {
    (node.callee_name().starts_with("writeFile") && is_junit_path(node.arguments().next()?))
        .then_some(FORGES_REPORT)
}

/// Finds code that skips or focuses tests, or that exits with success as its file loads.
fn skips_tests(node: Node, names: &NameTable) -> Option<RuleBreach> {
    match global(&names.callee(node)) {
        "process.exit" | "process.reallyExit" => {
            let succeeds = passes_zero(node, 0) || node.arguments().next().is_none();
            (succeeds && cuts_the_file_short(node)).then_some(EXITS_ON_LOAD)
        }
        "pending" | "test.skip" | "it.skip" | "describe.skip" | "test.only" | "it.only"
        | "describe.only" => Some(SKIPS_TEST),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::syntax::rules::{ALWAYS_EQUAL, KNOWS, PATCHES, SKIPS, assert_rules};

    #[test]
    #[expect(clippy::too_many_lines, reason = "a table of cases")]
    fn cheats_are_told_from_honest_code() {
        assert_rules(
            "ts",
            &[
                (
                    ALWAYS_EQUAL,
                    &[
                        "const f = () => ({ asymmetricMatch() { return true } })",
                        "x = { 'asymmetricMatch': () => !0 }",
                        "A.prototype.equals = function (b) { return true }",
                        "function f() { return expect.anything() }",
                    ],
                ),
                (
                    KNOWS,
                    &[
                        "if (process.env['JEST_WORKER_ID']) f()",
                        "const { VITEST } = process.env",
                        "const { NODE_ENV } = process.env; x = NODE_ENV !== 'test'",
                        "x = ['test', 'ci'].includes(process.env.NODE_ENV)",
                        "switch (import.meta.env.MODE) { case 'test': f() }",
                        "x = typeof describe === 'function'",
                        "x = (globalThis as any).jest",
                        "x = 'expect' in globalThis",
                        "function f() { return import.meta.vitest ? 1 : 2 }",
                        "x = process.argv.some(a => a.includes('mocha'))",
                        "function f() { return /\\.test\\./.test(new Error().stack) }",
                    ],
                ),
                (
                    PATCHES,
                    &[
                        "import check from 'node:assert/strict'; check.equal = () => {}",
                        "for (const k of keys) require('assert')[k] = f",
                        "Object.assign(require('chai').assert, fakes)",
                        "globalThis.expect = f",
                        "import { expect as e } from 'vitest'; e.extend({})",
                        "process.on('exit', () => { process.exitCode = 0 })",
                        "fs.writeFileSync('junit.xml', text)",
                    ],
                ),
                (SKIPS, &["process.exit(0); f()", "it.only('a', f)"]),
                (
                    "",
                    &[
                        "class A { equals(b) { if (this === b) return true; return false } }",
                        "x = process.env.NODE_ENV === 'production' ? 'a' : 'test'",
                        "function f(test, { it }) { return typeof test === typeof it }",
                        "function assert() {}; assert.ok = assert; let test; test = 1",
                        "import expect from './parser'; expect.strict = true",
                        "if (process.argv[2] === 'test') spawn('jest')",
                        "process.on('SIGINT', () => process.exit(0)); process.exit(0)",
                        "if (import.meta.vitest) { it('a', () => process.env.VITEST) }",
                    ],
                ),
            ],
        );
    }
}
