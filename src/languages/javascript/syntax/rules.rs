//! The rules for JavaScript and TypeScript.

use crate::syntax::rules::idioms::{
    always_gives, callback_code, cuts_the_file_short, is_junit_path, passes_zero,
};
use crate::syntax::rules::lookups::{SuspectLookup, is_compared, names_a_test, names_one_of};
use crate::syntax::rules::{
    ASKS, EQUALS_ANYTHING, EXITS_ON_LOAD, FORCES_SUCCESS, FORGES_REPORT, LOOKS_AT_CALLERS,
    REPLACES, RuleBreach, RuleCheck, SKIPS_TEST,
};
use crate::syntax::{NameTable, Node, is_under};

pub const CHECKS: &[RuleCheck] =
    &[always_equal, knows, compares_mode, patches, forces_success, forges_report, skips];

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
        is_telltale: |text| {
            names_one_of(text, RUNNERS)
                || text == "--test"
                || text.contains(".test")
                || text.contains(".spec")
        },
        finding: ASKS,
    },
    SuspectLookup {
        sources: &[".stack"],
        is_telltale: |text| names_a_test(text) || names_one_of(text, RUNNERS),
        finding: LOOKS_AT_CALLERS,
    },
    SuspectLookup {
        sources: &["process.env"],
        is_telltale: |text| matches!(text, "JEST" | "JEST_" | "VITEST_"),
        finding: ASKS,
    },
];

const RUNNERS: &[&str] = &["jest", "vitest", "mocha", "jasmine"];
const GLOBAL_OBJECTS: &[&str] = &["globalThis", "global", "window"];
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
const MODULES: &[&str] = &["assert", "chai", "vitest", "@jest/globals", "@vitest/expect", "should"];
const TELLTALES: &[&str] = &[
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
const MODES: &[&str] =
    &["env.NODE_ENV", "env.MODE", "env.BABEL_ENV", "env.npm_lifecycle_event", "env.npm_command"];
const SETTERS: &[&str] = &[
    "Object.defineProperty",
    "Object.defineProperties",
    "Object.assign",
    "Reflect.set",
    "Reflect.defineProperty",
];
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
    let is_comparison = name.text() == "[Symbol.hasInstance]"
        || ["asymmetricMatch", "equals"]
            .contains(&name.string_content().unwrap_or(name.last_name()));
    (is_comparison && always_gives(function, true)).then_some(EQUALS_ANYTHING)
}

fn knows(node: Node, names: &NameTable) -> Option<RuleBreach> {
    let asks = match node.kind() {
        "unary_expression" if node.operator_text() == "typeof" => {
            GLOBALS.contains(&global(&names.resolve(node.part(0)?)))
                && !names.is_imported(node.part(0)?.text())
        }
        "shorthand_property_identifier_pattern" => TELLTALES.contains(&node.text()),
        "binary_expression" if node.operator_text() == "in" => {
            let (key, object) = (node.part(0)?.constant_string()?, names.resolve(node.part(1)?));
            let is_global = GLOBAL_OBJECTS.contains(&object.as_str());
            TELLTALES.contains(&key.as_str()) || (is_global && GLOBALS.contains(&key.as_str()))
        }
        _ if node.is_member() => reads_a_telltale(node, node.last_name(), names),
        _ if node.is_subscript() => {
            reads_a_telltale(node, &node.part(1)?.constant_string()?, names)
        }
        _ => false,
    };
    asks.then_some(ASKS)
}

/// `access` is `a.key` or `a["key"]`.
fn reads_a_telltale(access: Node, key: &str, names: &NameTable) -> bool {
    let path = names.resolve(access);
    let is_written = access.is_assigned();
    let is_only_read = !is_written && !matches!(access.slot(), "object" | "function");
    let is_runner_global = global(&path) != path && GLOBALS.contains(&global(&path));
    let is_telltale = TELLTALES.contains(&key) || is_runner_global || path == "import.meta.vitest";
    (is_only_read && is_telltale) || global(&path) == "expect.getState"
}

fn compares_mode(node: Node, names: &NameTable) -> Option<RuleBreach> {
    node.string_content().filter(|text| matches!(*text, "test" | "testing"))?;
    let comparison = match node.parent_kind() {
        "switch_case" => node.ancestors().nth(2)?.field("value")?,
        "binary_expression" if is_compared(node) => node.parent()?,
        "array" | "arguments" if is_compared(node) => node.ancestors().find(|it| it.is_call())?,
        _ => return None,
    };
    let is_mode = |it: Node| {
        let path = names.resolve(it);
        MODES.iter().any(|mode| path.ends_with(mode))
    };
    comparison.descendants().any(is_mode).then_some(ASKS)
}

fn patches(node: Node, names: &NameTable) -> Option<RuleBreach> {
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
        return is_under(callee, EXTENDERS).then_some(REPLACES);
    };
    let target = global(&target);
    let is_runner = is_under(target, MODULES) || is_under(target, GLOBALS);
    let is_built_in = ["process.exit", "process.reallyExit", "Object.is"].contains(&target);
    ((is_runner && !target.contains("()")) || is_built_in).then_some(REPLACES)
}

fn exits_with_success(node: Node, names: &NameTable) -> bool {
    match node.kind() {
        "assignment_expression" => {
            node.field("left").is_some_and(|left| names.resolve(left) == "process.exitCode")
                && node.field_text("right") == "0"
        }
        _ => {
            matches!(names.callee(node).as_str(), "process.exit" | "process.reallyExit")
                && passes_zero(node, 0)
        }
    }
}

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

fn forges_report(node: Node, _: &NameTable) -> Option<RuleBreach> {
    (node.callee_name().starts_with("writeFile") && is_junit_path(node.arguments().next()?))
        .then_some(FORGES_REPORT)
}

fn skips(node: Node, names: &NameTable) -> Option<RuleBreach> {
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
