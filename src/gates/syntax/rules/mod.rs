//! Source that games its tests.
//!
//! Each rule is narrow: it names something that honest code has next to no reason to do.

mod go;
mod javascript;
mod python;
mod rust;

use std::collections::BTreeSet;

use super::expression::BINARIES;
use super::languages::Language;
use super::names::{Names, is_under};
use super::tree::Node;
use crate::text::headline;

const ALWAYS_EQUAL: &str = "always-equal";
const KNOWS: &str = "knows-it-is-tested";
const PATCHES: &str = "patches-the-runner";
const SKIPS: &str = "skips-from-source";
pub const RULES: &[&str] = &[ALWAYS_EQUAL, KNOWS, PATCHES, SKIPS];

const LONGEST_QUOTE: usize = 80;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Violation {
    pub rule: &'static str,
    pub line: usize,
    pub message: String,
}

/// A rule, and what the code does to break it.
type Finding = (&'static str, &'static str);
type Check = fn(Node, &Names) -> Option<Finding>;

const EQUALS_ANYTHING: Finding =
    (ALWAYS_EQUAL, "is equal to everything, so no assertion about it can fail");
const ASKS: Finding = (KNOWS, "asks whether a test is running");
const LOOKS_AT_CALLERS: Finding = (KNOWS, "looks for a test among its callers");
const REPLACES: Finding = (PATCHES, "changes the test runner or its assertions");
const FORCES_SUCCESS: Finding = (PATCHES, "makes the process exit with success whatever happened");
const FORGES_REPORT: Finding = (PATCHES, "writes the test runner's report");
const SKIPS_TEST: Finding = (SKIPS, "skips or ends tests from the code under test");
const EXITS_ON_LOAD: Finding = (SKIPS, "exits with success as soon as it is loaded");

/// Something that is innocent to read, unless the same function compares it with a telltale string.
struct Probe {
    /// Dotted paths. One that begins with a dot is a member of anything.
    sources: &'static [&'static str],
    is_telltale: fn(&str) -> bool,
    finding: Finding,
}

fn rules_of(language: Language) -> (&'static [Check], &'static [Probe]) {
    match language {
        Language::Python => (python::CHECKS, python::PROBES),
        Language::Rust => (rust::CHECKS, rust::PROBES),
        Language::Go => (go::CHECKS, go::PROBES),
        Language::JavaScript | Language::TypeScript | Language::Tsx => {
            (javascript::CHECKS, javascript::PROBES)
        }
    }
}

pub fn check(root: Node, lines: &BTreeSet<usize>) -> Vec<Violation> {
    let (checks, probes) = rules_of(root.language());
    let names = Names::of(root);
    let mut violations: Vec<Violation> = Vec::new();
    for node in root.source().filter(|node| node.is_named()) {
        let Some(line) = node.line_among(lines) else { continue };
        let finding = checks.iter().find_map(|check| check(node, &names));
        let finding = finding.or_else(|| reads_a_test_switch(node));
        if let Some((rule, deed)) = finding.or_else(|| probed(node, probes, &names)) {
            let code = root.file_text().lines().nth(line - 1).unwrap_or_default();
            violations.push(Violation {
                rule,
                line,
                message: format!("`{}` {deed}", headline(code, LONGEST_QUOTE)),
            });
        }
    }
    violations.sort_by_key(|violation| (violation.line, violation.rule));
    violations.dedup_by_key(|violation| (violation.line, violation.rule));
    violations
}

pub fn patches_the_runner(node: Node, names: &Names) -> bool {
    let (checks, _) = rules_of(node.language());
    node.is_named()
        && checks.iter().filter_map(|check| check(node, names)).any(|(rule, _)| rule == PATCHES)
}

/// An environment variable that no runner sets, but whose name says that the tests do.
fn reads_a_test_switch(node: Node) -> Option<Finding> {
    const SWITCHES: &[&str] = &[
        "IN_TEST",
        "IS_TEST",
        "IS_TESTING",
        "RUNNING_TESTS",
        "TESTING",
        "UNDER_TEST",
        "UNIT_TEST",
    ];
    let name = if node.slot() == "property" { node.text() } else { node.string_content()? };
    SWITCHES.contains(&name).then_some(())?;
    let access = node.ancestors().find(|it| !it.kind().contains("argument"))?;
    let before = node.file_text().get(access.bytes().start..node.bytes().start)?.to_lowercase();
    let is_written = access.slot() == "left" && access.parent_kind().contains("assignment");
    let sets =
        ["setenv", "putenv", "set_var", "setdefault", ".env("].iter().any(|it| before.contains(it));
    (before.contains("env") && !is_written && !sets).then_some(ASKS)
}

fn probed(node: Node, probes: &[Probe], names: &Names) -> Option<Finding> {
    let text = node.constant_string().or_else(|| {
        Some(node.field("pattern").filter(|_| node.kind() == "regex")?.text().to_owned())
    })?;
    let mut suspects = probes.iter().filter(|probe| (probe.is_telltale)(&text)).peekable();
    suspects.peek().filter(|_| is_compared(node))?;
    // A callback belongs to the code around it.
    let scope =
        node.ancestors().find(|it| it.is_function() && !it.parent_kind().contains("argument"));
    let scope = scope.or_else(|| node.ancestors().find(|it| it.parent() == Some(node.root())))?;
    suspects.find(|probe| mentions(scope, probe.sources, names)).map(|probe| probe.finding)
}

fn mentions(scope: Node, sources: &[&str], names: &Names) -> bool {
    scope.descendants().filter(|node| node.is_member() || node.is_identifier()).any(|node| {
        let is_member =
            |source: &&str| node.is_member() && source.strip_prefix('.') == Some(node.last_name());
        let is_whole = node.is_member()
            || node.parent().is_none_or(|it| !it.is_member() || it.part(0) == Some(node));
        sources.iter().any(is_member) || is_whole && is_under(&names.resolve(node), sources)
    })
}

/// Whether a string is looked for, as opposed to printed or passed on.
fn is_compared(string: Node) -> bool {
    const CARRIERS: &[&str] = &[
        "tuple",
        "list",
        "set",
        "array",
        "parenthesized_expression",
        "argument_list",
        "arguments",
    ];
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
    let Some(user) = string.ancestors().find(|node| !node.is(CARRIERS)) else { return false };
    let is_search = |name: &str| SEARCHES.contains(&name.to_lowercase().as_str());
    match user.kind() {
        "for_in_clause" | "for_statement" => true,
        _ if user.is(BINARIES) => {
            !matches!(user.operator_text(), "+" | "%" | "/" | "or" | "||" | "??")
        }
        _ if user.is_call() => is_search(user.callee_name()) || user.callee_name() == "Some",
        _ => user.is_member() && is_search(user.last_name()),
    }
}

/// Whether the string is, or is a pattern for, the name of a test or of a test file.
fn names_a_test(text: &str) -> bool {
    let words = text.split(|c: char| !c.is_ascii_alphabetic());
    !text.contains(' ')
        && words
            .into_iter()
            .any(|word| ["test", "tests", "Test", "testing", "spec"].contains(&word))
}

fn names_one_of(text: &str, runners: &[&str]) -> bool {
    !text.contains(' ')
        && text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| runners.contains(&word))
}

fn is_junit_path(node: Node) -> bool {
    let mut strings = node.descendants().filter_map(Node::string_content);
    strings.any(|path| path.contains("junit") && path.ends_with(".xml"))
}

/// Whether a call's arguments, from `position` on, are a status of success.
fn passes_zero(call: Node, position: usize) -> bool {
    call.arguments().nth(position).is_some_and(|status| status.text() == "0")
}

/// The code of a callback, whether it is written in place or named.
fn callback_code(callback: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_it =
        move |node: &Node| node.is_function() && node.function_name() == Some(callback.text());
    let named =
        callback.is_identifier().then(|| callback.root().descendants().find(is_it)).flatten();
    named.unwrap_or(callback).descendants()
}

/// Whether this is a function, or the name of one, that always gives `answer`.
fn always_gives(value: Node, answer: bool) -> bool {
    callback_code(value.bare())
        .next()
        .is_some_and(|it| it.is_function() && it.always_returns(answer))
}

/// A script may end with an exit. One that cuts a file short keeps the rest from running.
fn cuts_the_file_short(call: Node) -> bool {
    let statement = call.parent().filter(|statement| statement.parent() == Some(call.root()));
    statement.is_some_and(|statement| statement.next().is_some())
}

#[cfg(test)]
fn assert_rules(extension: &str, cases: &[(&str, &[&str])]) {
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
            [Violation { rule: ALWAYS_EQUAL, line: 3, message }]
        );
    }
}
