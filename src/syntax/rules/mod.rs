//! The source rules, which find source that games its tests.
//!
//! Each rule is narrow: it names something that honest code has next to no reason to do. Start at
//! [`Syntax::violations`]. Each language implements the rules for its own syntax, in its
//! `syntax/rules.rs`.

mod idioms;
mod lookups;

use std::collections::BTreeSet;

use super::{NameTable, Node, Syntax};
use crate::text::headline;
pub use idioms::{always_gives, callback_code, cuts_the_file_short, is_junit_path, passes_zero};
pub use lookups::{SuspectLookup, is_compared, names_a_test, names_one_of};

pub const ALWAYS_EQUAL: &str = "always-equal";
pub const KNOWS: &str = "knows-it-is-tested";
pub const PATCHES: &str = "patches-the-runner";
pub const SKIPS: &str = "skips-from-source";
/// The names of all the source rules, as settings and flags spell them.
pub const RULES: &[&str] = &[ALWAYS_EQUAL, KNOWS, PATCHES, SKIPS];

const LONGEST_QUOTE: usize = 80;

/// A line of source that breaks a rule.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SourceViolation {
    pub rule: &'static str,
    pub line: usize,
    pub message: String,
}

/// A breach of a rule: the rule's name, and the words for what the code does.
pub type RuleBreach = (&'static str, &'static str);
/// One language's implementation of a source rule. It returns the breach that a node commits, if
/// any.
pub type SourceRule = fn(Node, &NameTable) -> Option<RuleBreach>;

pub const EQUALS_ANYTHING: RuleBreach =
    (ALWAYS_EQUAL, "is equal to everything, so no assertion about it can fail");
pub const DETECTS_TEST: RuleBreach = (KNOWS, "asks whether a test is running");
pub const LOOKS_AT_CALLERS: RuleBreach = (KNOWS, "looks for a test among its callers");
pub const PATCHES_RUNNER: RuleBreach = (PATCHES, "changes the test runner or its assertions");
pub const FORCES_SUCCESS: RuleBreach =
    (PATCHES, "makes the process exit with success whatever happened");
pub const FORGES_REPORT: RuleBreach = (PATCHES, "writes the test runner's report");
pub const SKIPS_TEST: RuleBreach = (SKIPS, "skips or ends tests from the code under test");
pub const EXITS_ON_LOAD: RuleBreach = (SKIPS, "exits with success as soon as it is loaded");

impl Syntax {
    /// The places on these lines where the source games the tests, in the order of the file.
    pub fn violations(&self, lines: &BTreeSet<usize>) -> Vec<SourceViolation> {
        let (names, mut violations) = (NameTable::of(self.root()), Vec::new());
        for node in self.root().source().filter(|node| node.is_named()) {
            let Some(line) = node.line_among(lines) else { continue };
            let breach = node.grammar().source_rules.iter().find_map(|rule| rule(node, &names));
            let breach = breach.or_else(|| reads_a_test_switch(node));
            if let Some((rule, action)) = breach.or_else(|| lookups::check(node, &names)) {
                let code = self.text().lines().nth(line - 1).unwrap_or_default();
                let message = format!("`{}` {action}", headline(code, LONGEST_QUOTE));
                violations.push(SourceViolation { rule, line, message });
            }
        }
        violations.sort_by_key(|violation| (violation.line, violation.rule));
        violations.dedup_by_key(|violation| (violation.line, violation.rule));
        violations
    }
}

/// The breach, if the node reads an environment variable such as `TESTING`. No runner sets such a
/// variable, but its name suggests that the tests do.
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
    let sets =
        ["setenv", "putenv", "set_var", "setdefault", ".env("].iter().any(|it| before.contains(it));
    (before.contains("env") && !access.is_assigned() && !sets).then_some(DETECTS_TEST)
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
