//! Comments and attributes that a change adds to silence a check.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::change::{Change, ChangedFile, Side};
use super::check::{Check, Method};
use super::finding::{CheckResult, Remark, line_source};
use super::novelty;
use super::tool::has_extension;
use crate::config::{Severity, Suppressions};
use crate::error::Result;
use crate::gates::secrets;
use crate::gates::syntax::{Language, Syntax};

pub(super) const CHECK: &str = "suppressions";

/// Files that talk about code, or hold data.
const NOT_CODE: &[&str] = &["md", "mdx", "rst", "txt", "adoc", "json", "snap", "lock", "csv"];

/// The check that is silenced, and the directive with its list of rules.
#[rustfmt::skip]
const DIRECTIVES: [(&str, &str); 11] = [
    ("ruff", r"#\s*((?:(?:ruff|flake8):\s*)?(?i:noqa)\b(?::\s*[A-Z]+\d+(?:[, ]+[A-Z]+\d+)*)?|ruff:\s*(?:disable|ignore|file-ignore)\[[^\]]*\])"),
    ("eslint", r"(?://|/\*)\s*(eslint-disable(?:-next-line|-line)?(?:[, ]+[\w@][\w@/-]*)*)|/\*\s*(eslint\s[^*]*:\s*\[?\s*['\x22]?(?:off|warn|0|1)\b)"),
    ("clippy", r"^#!?\[\s*(?:cfg_attr\([^\]]*?)?((?:allow|expect)\s*\([^)]*\))"),
    ("bandit", r"#\s*(nosec\b(?:[:, ]+B\d+)*)"),
    ("semgrep", r"(?:#|//|/\*|<!--)\s*(nosem(?:grep)?\b(?::\s*[\w.-]+(?:,\s*[\w.-]+)*)?)"),
    ("gitleaks", r"(gitleaks:allow)\b"),
    ("sonar", r"(?:#|//|/\*).*?\b(NOSONAR)\b|(@SuppressWarnings\([^)]*\bS\d+[^)]*\))"),
    ("mypy", r"#\s*((?:type|pyright):\s*ignore(?:\[[^\]]*\])?|mypy:\s*ignore-errors)"),
    ("pylint", r"#\s*(pylint:\s*(?:skip-file|disable[\w=,-]*))"),
    ("tsc", r"(?://|/\*)\s*(@ts-(?:ignore|nocheck))\b"),
    ("golangci-lint", r"//\s*(nolint\b(?::[\w,-]+)?)"),
];

/// In lower case. Every directive holds one, so most changes need neither patterns nor parsing.
const CLUES: &[&str] = &[
    "noqa",
    "ruff:",
    "eslint",
    "allow",
    "expect(",
    "nosec",
    "nosem",
    "nosonar",
    "suppresswarnings",
    "ignore",
    "pylint:",
    "@ts-",
    "nolint",
];

static PATTERNS: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    let compile = |source| RegexBuilder::new(source).unicode(false).build();
    let compile =
        |(tool, source)| (tool, compile(source).expect("the tests compile every pattern"));
    DIRECTIVES.into_iter().map(compile).collect()
});

/// One blocks only if it may silence one of the `checks`: the others are not Karajan's to enforce.
pub(super) fn check(
    change: &Change,
    changed: &[ChangedFile],
    checks: &[Check],
    policy: Suppressions,
) -> Result<CheckResult> {
    let may_add_one = |path: &Path| {
        let file = changed.iter().find(|file| Path::new(&file.path) == path);
        file.is_some_and(|file| file.added.iter().any(|(_, line)| has_clue(line)))
    };
    let on = |side, wanted: &dyn Fn(&Path) -> bool| -> Result<Vec<Remark>> {
        let texts = change.texts(side, |path| !has_extension(path, NOT_CODE) && wanted(path))?;
        Ok(texts.into_iter().flat_map(|(path, text)| find(&path.to_string_lossy(), text)).collect())
    };
    let mut remarks = on(Side::New, &may_add_one)?;
    if !remarks.is_empty() {
        // Every changed file on both sides, since a line may have moved from one to another.
        let (now, before) = (on(Side::New, &|_| true)?, on(Side::Base, &|_| true)?);
        remarks = novelty::compare(now, before, changed).new;
    }
    remarks.retain(|remark| changed.iter().any(|file| file.adds(remark)));
    let finding = |remark: Remark| {
        // A project's own command can be any tool.
        let silences =
            |it: &Check| it.name == remark.rule || matches!(it.method, Method::Command(_));
        let blocking = policy == Suppressions::Block && checks.iter().any(silences);
        let severity = if blocking { Severity::Major } else { Severity::Minor };
        Remark { severity, ..remark }.into_finding(CHECK, blocking)
    };
    Ok(CheckResult::of(CHECK, remarks.into_iter().map(finding).collect()))
}

fn has_clue(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    CLUES.iter().any(|clue| lower.contains(clue))
}

fn find(path: &str, text: String) -> Vec<Remark> {
    if !has_clue(&text) {
        return Vec::new();
    }
    let lines: Vec<&str> = text.lines().collect();
    // With a grammar, a directive inside a string is not taken for one.
    let syntax = Language::of(path).and_then(|language| Syntax::parse(language, text.clone()));
    let candidates = match &syntax {
        Some(syntax) => syntax.annotations(),
        None => (1..).zip(lines.iter().copied()).collect(),
    };
    let mut remarks = Vec::new();
    for (line, candidate) in candidates.into_iter().filter(|(_, it)| has_clue(it)) {
        for (tool, directive) in directives_in(candidate) {
            let directive = secrets::redact(&directive);
            let message = format!("`{directive}` silences {tool}. Mend what it reports instead.");
            let source = line_source(lines.get(line - 1).unwrap_or(&""));
            let remark = Remark::new(tool, Severity::Major, message).at(path, Some(line as u64));
            remarks.push(Remark { source, ..remark });
        }
    }
    remarks
}

fn directives_in(comment: &str) -> impl Iterator<Item = (&'static str, String)> {
    PATTERNS.iter().filter_map(|(tool, pattern)| {
        let found = pattern.captures(comment.as_bytes())?.iter().skip(1).flatten().next()?;
        let found = crate::text::printable(&String::from_utf8_lossy(found.as_bytes()));
        Some((*tool, found.split_whitespace().collect::<Vec<_>>().join(" ")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(path: &str, text: &str) -> Vec<String> {
        let quoted = |remark: Remark| remark.message.split('`').nth(1).unwrap().to_owned();
        find(path, text.into()).into_iter().map(quoted).collect()
    }

    #[test]
    fn a_directive_is_quoted_with_its_rules() {
        for (path, text, expected) in [
            ("a.py", "import os  # NOQA: F401, E501 needed", "NOQA: F401, E501"),
            ("a.py", "# ruff: noqa", "ruff: noqa"),
            ("a.py", "# ruff: disable[E501]", "ruff: disable[E501]"),
            ("a.py", "eval(x)  # nosec B307", "nosec B307"),
            ("a.py", "eval(x)  # fine # nosemgrep: no-eval", "nosemgrep: no-eval"),
            ("a.py", "x: int = ''  # type: ignore[assignment]", "type: ignore[assignment]"),
            ("a.py", "# pylint: disable=no-member", "pylint: disable=no-member"),
            ("a.js", "f() // eslint-disable-line no-eval -- safe", "eslint-disable-line no-eval"),
            ("a.js", "/* eslint no-eval: 0 */", "eslint no-eval: 0"),
            ("a.ts", "// @ts-ignore\nf()", "@ts-ignore"),
            ("a.rs", "#![allow(clippy::all)]", "allow(clippy::all)"),
            ("a.rs", "#[allow(\n  a,\n  b\n)]\nfn f() {}", "allow( a, b )"),
            ("a.rs", "#[cfg_attr(unix, expect(unused))]\nfn f() {}", "expect(unused)"),
            ("a.go", "package a //nolint:errcheck", "nolint:errcheck"),
            ("A.java", "run(); // it is fine NOSONAR", "NOSONAR"),
            ("a.yml", "key: abc # gitleaks:allow", "gitleaks:allow"),
        ] {
            assert_eq!(found(path, text), [expected], "{text}");
        }
    }

    #[test]
    fn strings_and_talk_of_directives_are_not_directives() {
        for (path, text) in [
            ("a.py", "marker = '# noqa'\n# We never use noqa here.\n# nosecone"),
            ("a.js", "const a = `// eslint-disable-line`\n/* eslint no-eval: 2 */"),
            ("a.rs", "/// #[allow(unused)]\nfn f() { \"#[allow(unused)]\"; a.expect(b); }"),
        ] {
            assert_eq!(found(path, text), [""; 0], "{text}");
        }
    }
}
