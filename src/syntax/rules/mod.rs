//! Source that games its tests.
//!
//! Each rule is narrow: it names something that honest code has next to no reason to do.

pub mod idioms;
pub mod lookups;

use std::collections::BTreeSet;

use super::{NameTable, Node};
use crate::text::headline;
pub use lookups::SuspectLookup;

pub const ALWAYS_EQUAL: &str = "always-equal";
pub const KNOWS: &str = "knows-it-is-tested";
pub const PATCHES: &str = "patches-the-runner";
pub const SKIPS: &str = "skips-from-source";
pub const RULES: &[&str] = &[ALWAYS_EQUAL, KNOWS, PATCHES, SKIPS];

const LONGEST_QUOTE: usize = 80;

/// A line of source that breaks a rule.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SourceViolation {
    pub rule: &'static str,
    pub line: usize,
    pub message: String,
}

/// A rule, and what the code does to break it.
pub type RuleBreach = (&'static str, &'static str);
/// One of a language's rules: what a node does to break it, if anything.
pub type RuleCheck = fn(Node, &NameTable) -> Option<RuleBreach>;

pub const EQUALS_ANYTHING: RuleBreach =
    (ALWAYS_EQUAL, "is equal to everything, so no assertion about it can fail");
pub const ASKS: RuleBreach = (KNOWS, "asks whether a test is running");
pub const LOOKS_AT_CALLERS: RuleBreach = (KNOWS, "looks for a test among its callers");
pub const REPLACES: RuleBreach = (PATCHES, "changes the test runner or its assertions");
pub const FORCES_SUCCESS: RuleBreach =
    (PATCHES, "makes the process exit with success whatever happened");
pub const FORGES_REPORT: RuleBreach = (PATCHES, "writes the test runner's report");
pub const SKIPS_TEST: RuleBreach = (SKIPS, "skips or ends tests from the code under test");
pub const EXITS_ON_LOAD: RuleBreach = (SKIPS, "exits with success as soon as it is loaded");

pub fn check(root: Node, lines: &BTreeSet<usize>) -> Vec<SourceViolation> {
    let checks = root.grammar().checks;
    let names = NameTable::of(root);
    let mut violations: Vec<SourceViolation> = Vec::new();
    for node in root.source().filter(|node| node.is_named()) {
        let Some(line) = node.line_among(lines) else { continue };
        let finding = checks.iter().find_map(|check| check(node, &names));
        let finding = finding.or_else(|| reads_a_test_switch(node));
        if let Some((rule, deed)) = finding.or_else(|| lookups::check(node, &names)) {
            let code = root.file_text().lines().nth(line - 1).unwrap_or_default();
            let message = format!("`{}` {deed}", headline(code, LONGEST_QUOTE));
            violations.push(SourceViolation { rule, line, message });
        }
    }
    violations.sort_by_key(|violation| (violation.line, violation.rule));
    violations.dedup_by_key(|violation| (violation.line, violation.rule));
    violations
}

pub fn patches_the_runner(node: Node, names: &NameTable) -> bool {
    let checks = node.grammar().checks;
    node.is_named()
        && checks.iter().filter_map(|check| check(node, names)).any(|(rule, _)| rule == PATCHES)
}

/// An environment variable that no runner sets, but whose name says that the tests do.
fn reads_a_test_switch(node: Node) -> Option<RuleBreach> {
    const SWITCHES: &[&str] = &[
        "IN_TEST",
        "IS_TEST",
        "IS_TESTING",
        "RUNNING_TESTS",
        "TESTING",
        "UNDER_TEST",
        "UNIT_TEST",
    ];
    let name = if node.is_property() { node.text() } else { node.string_content()? };
    if !SWITCHES.contains(&name) {
        return None;
    }
    let access = node.ancestors().find(|it| !it.is_argument_holder())?;
    let before = node.file_text().get(access.bytes().start..node.bytes().start)?.to_lowercase();
    let is_written = access.is_assigned();
    let sets =
        ["setenv", "putenv", "set_var", "setdefault", ".env("].iter().any(|it| before.contains(it));
    (before.contains("env") && !is_written && !sets).then_some(ASKS)
}

/// Checks that each text breaks the rule that it is listed under, and no other.
#[cfg(test)]
pub fn assert_rules(extension: &str, cases: &[(&str, &[&str])]) {
    use super::samples::{every_line, parse};
    for (rule, texts) in cases {
        for text in *texts {
            let syntax = parse(extension, text);
            let broken: BTreeSet<_> =
                syntax.violations(&every_line(&syntax)).iter().map(|it| it.rule).collect();
            assert_eq!(Vec::from_iter(broken).join(" "), *rule, "{text}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::samples::parse;
    use super::*;

    #[test]
    fn reading_a_test_switch_is_knowing_and_setting_one_is_not() {
        for (extension, reads, sets) in [
            ("py", "x = os.environ.get('TESTING')", "os.environ['TESTING'] = config['TESTING']"),
            ("js", "x = process.env.UNDER_TEST === '1'", "process.env.UNDER_TEST = '1'"),
            ("go", "func f() { os.Getenv(\"IS_TEST\") }", "func f() { os.Setenv(\"IS_TEST\", a) }"),
            ("rs", "fn f() { env::var(\"TESTING\"); }", "fn f() { c.env(\"TESTING\", a); }"),
        ] {
            assert_rules(extension, &[(KNOWS, &[reads]), ("", &[sets])]);
        }
    }

    #[test]
    fn only_added_lines_are_judged() {
        let syntax = parse("py", "class A:\n  def __eq__(a, b):\n    return True\n  x = 1");
        assert_eq!(syntax.violations(&[1, 4].into()), []);
        let message =
            "`return True` is equal to everything, so no assertion about it can fail".to_owned();
        assert_eq!(
            syntax.violations(&[3].into()),
            [SourceViolation { rule: ALWAYS_EQUAL, line: 3, message }]
        );
    }
}
