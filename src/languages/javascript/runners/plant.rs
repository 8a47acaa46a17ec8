//! Plants failing tests at the top level of a JavaScript file. They use only names that the file
//! already has there, so that they load alike in CommonJS, ES modules and TypeScript.

use super::node;
use crate::runner::PlantTarget;

const EXPECT_STYLES: &[(&str, &str)] = &[
    (").toBe(", "expect(1).toBe(2)"),
    (").toEqual(", "expect(1).toEqual(2)"),
    (").toStrictEqual(", "expect(1).toStrictEqual(2)"),
    (").toBeTruthy(", "expect(0).toBeTruthy()"),
    (").toThrow(", "expect(() => 1).toThrow()"),
    (").to.equal(", "expect(1).to.equal(2)"),
    (").to.deep.equal(", "expect(1).to.deep.equal(2)"),
    (").to.eql(", "expect(1).to.eql(2)"),
];
/// Each method of an assertion module, with arguments that make it fail.
const ASSERT_METHODS: &[(&str, &str)] = &[
    ("strictEqual", "1, 2"),
    ("deepStrictEqual", "1, 2"),
    ("equal", "1, 2"),
    ("deepEqual", "1, 2"),
    ("ok", "false"),
    ("throws", "() => 1"),
];

pub fn plant(target: &PlantTarget) -> Option<String> {
    // Vitest lists the tests of such a file, but only checks their types.
    if [".test-d.", ".spec-d."].iter().any(|kind| target.path.contains(kind)) {
        return None;
    }
    if target.matches(r"\b(test|it|describe|suite)\.only\b|\b(fit|fdescribe)\(|\bonly: *true") {
        return None;
    }
    let is_used =
        |name: &&str| target.matches(&format!(r"(?m)(^|[^\w.]){name}(\.\w+)?\(\s*['`\x22\[]"));
    let test = ["test", "it"].into_iter().filter(is_used).find(|name| is_in_scope(target, name))?;
    let mut statements = vec!["throw new Error('planted')".to_owned()];
    if is_in_scope(target, "expect") {
        statements.extend(target.styles(EXPECT_STYLES).into_iter().map(String::from));
    }
    statements.extend(ASSERT_METHODS.iter().filter_map(|it| assertion(target, *it)));
    if target.matches(r"[^\w.]assert\(") && is_declared_at_top(target, "assert") {
        statements.push("assert(false)".into());
    }
    let tests =
        target.tests(&statements, |name, body| format!("{test}('{name}', () => {{ {body}; }});\n"));
    // The test script may run a linter first.
    target.append(&format!("/* eslint-disable */\n{tests}"))
}

/// A failing call of the method, written as the file writes it: `assert.equal`,
/// `assert.strict.equal` or `equal`. Returns `None` if the file imports no such assertion.
fn assertion(target: &PlantTarget, (method, args): (&str, &str)) -> Option<String> {
    let callee = target.callee(r"\w+\.(?:strict\.)?", method)?;
    let name = callee.split('.').next()?;
    // Another module's `equal` may be the code under test.
    let source = r#"['"][^'"]*(assert|chai|vitest)[^'"]*['"]"#;
    let import = format!(
        r#"(?m)^(import\b[^;'"]*\b{name}\b[^;'"]*|(const|let|var)\b[^=;]*\b{name}\b[^=;]*= *require\(){source}"#
    );
    target.matches(&import).then(|| format!("{callee}({args})"))
}

fn is_declared_at_top(target: &PlantTarget, name: &str) -> bool {
    target.matches(&format!(r#"(?m)^(import\b[^;'"]*|(const|let|var)\b[^=;]*)\b{name}\b"#))
}

/// Whether `name` can be used at the top level. A name that is declared nowhere is taken for one of
/// the runner's globals, except under node, which has none.
fn is_in_scope(target: &PlantTarget, name: &str) -> bool {
    let is_local = || {
        let variable = format!(r"\b(const|let|var)\b[^=;]*\b{name}\b");
        let parameter = format!(r"\(\{{[^}}]*\b{name}\b[^}}]*\}}\) *=>");
        target.matches(&format!("{variable}|{parameter}"))
    };
    is_declared_at_top(target, name) || (target.runner != node::RUNNER.name && !is_local())
}
