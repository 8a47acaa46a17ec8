//! Comments and attributes that a change adds to silence a check.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder, regex};

use super::diagnostic::{Diagnostic, line_source};
use super::{Check, CheckMethod, CheckResult, Subject, analyser, novelty, sonar};
use crate::change::{Change, ChangedFile, FileKind};
use crate::config::{Severity, Suppressions};
use crate::error::Result;
use crate::languages::files::{self, Convention, Suppression};
use crate::syntax::Syntax;
use crate::text::{self, globs::has_extension, globs::is_listed};
use crate::{languages, secrets};

pub(super) const CHECK: &str = "suppressions";

/// The extensions of files that talk about code or hold data, in which a directive silences
/// nothing.
const NOT_CODE: &str = "md mdx rst txt adoc json snap lock csv";

/// A tool's suppression, with its pattern once that is compiled.
struct SuppressionMatcher {
    /// The names of the checks that the suppression silences. The first is the finding's rule.
    check: &'static str,
    suppression: Suppression,
    regex: OnceLock<Regex>,
}

static MATCHERS: LazyLock<Vec<SuppressionMatcher>> = LazyLock::new(|| {
    let of_tools = analyser::all().filter_map(|tool| Some((tool.name, tool.suppression?)));
    let of_languages = files::all().flat_map(|rules| rules.suppressions).copied();
    let matcher =
        |(check, suppression)| SuppressionMatcher { check, suppression, regex: OnceLock::new() };
    of_tools.chain([(sonar::CHECK, sonar::SUPPRESSION)]).chain(of_languages).map(matcher).collect()
});

impl SuppressionMatcher {
    fn regex(&self) -> &Regex {
        // Without Unicode's classes a pattern compiles much faster.
        let compile = || RegexBuilder::new(self.suppression.pattern).unicode(false).build();
        self.regex.get_or_init(|| compile().expect("the tests compile every pattern"))
    }

    fn rule(&self) -> &'static str {
        self.check.split(' ').next().unwrap_or_default()
    }

    /// The directive in this comment or attribute, on one line, or `None` if it has no directive.
    fn quote(&self, annotation: &str) -> Option<String> {
        let annotation = without_inner_comments(annotation);
        let found = self.regex().captures(&annotation)?.iter().skip(1).flatten().next()?;
        let found = text::printable(&String::from_utf8_lossy(found.as_bytes()));
        Some(found.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

/// Removes the comments inside an attribute, which are no part of what it allows.
fn without_inner_comments(annotation: &str) -> Cow<'_, [u8]> {
    if Convention::AttributeStart.entries().any(|start| annotation.starts_with(start)) {
        let string_or_comment = regex!(r#"(?s-u)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/"#);
        string_or_comment.replace_all(annotation.as_bytes(), b"$1")
    } else {
        annotation.as_bytes().into()
    }
}

/// Reports the suppressions that the change adds. One blocks only if it may silence one of the
/// `checks`, since Karajan does not enforce other tools.
pub(super) fn check(change: &Change, checks: &[Check], mode: Suppressions) -> Result<CheckResult> {
    let finding = |diagnostic: Diagnostic| {
        // A project's own command can be any tool.
        let matchers = || MATCHERS.iter().filter(|it| it.rule() == diagnostic.rule);
        let is_silenced = |check: &Check| {
            matchers().any(|it| is_listed(it.check, check.name))
                || matches!(check.method, CheckMethod::Command(_))
        };
        let blocking = mode == Suppressions::Block && checks.iter().any(is_silenced);
        let severity = if blocking { Severity::Major } else { Severity::Minor };
        Diagnostic { severity, ..diagnostic }.into_finding(CHECK, blocking)
    };
    Ok(CheckResult::of(CHECK, added(change)?.into_iter().map(finding).collect()))
}

/// The directives on added lines that no changed file had before.
fn added(change: &Change) -> Result<Vec<Diagnostic>> {
    let files = || change.files.iter().filter(|it| !has_extension(&it.path, NOT_CODE));
    let in_new = |file: &ChangedFile| {
        let mut found =
            find(&file.path, file.new_text(), file.new_syntax(), |line| file.adds_line(line));
        found.retain(|it| file.kind == FileKind::Source || !expects_type_error(&it.source));
        found
    };
    let now: Vec<_> = files().flat_map(in_new).collect();
    if !now.iter().any(|it| it.is_in_change(change)) {
        return Ok(Vec::new());
    }
    // Every file that differs counts, since a line may have moved from one to another.
    let mut before = Vec::new();
    for file in files() {
        before.extend(find(&file.path, &change.old_text(file)?, file.old_syntax(), |_| false));
    }
    let new = novelty::compare(novelty::ANY_MATCH, now, before, change).new;
    Ok(new.into_iter().filter(|it| it.is_in_change(change)).collect())
}

/// Whether a line has a type checker's own directive, which fails unless there is an error. Outside
/// the source, that is how a test asserts that a type is refused.
fn expects_type_error(line: &str) -> bool {
    let checkers = analyser::all().filter(|tool| matches!(tool.subject, Subject::Types(_)));
    checkers.flat_map(|tool| tool.suppression).flat_map(|it| it.clues).any(|it| line.contains(it))
}

/// Finds the directives in a file. One that spans several lines is placed on the first of them that
/// `is_added`, if there is one. The text is parsed here unless its `syntax` is given.
fn find(
    path: &str,
    text: &str,
    syntax: Option<&Syntax>,
    is_added: impl Fn(u64) -> bool,
) -> Vec<Diagnostic> {
    let matchers = matchers_for(text);
    if matchers.is_empty() {
        return Vec::new();
    }
    let lines: Vec<&str> = text.lines().collect();
    // With a grammar, a directive inside a string is not taken for one.
    let parsed = syntax.is_none().then(|| languages::parse(path, text.into())).flatten();
    let annotations = match syntax.or(parsed.as_ref()) {
        Some(syntax) => syntax.annotations(),
        None => (1..).zip(lines.iter().copied()).collect(),
    };
    let mut diagnostics = Vec::new();
    for (first, annotation) in annotations {
        for matcher in &matchers {
            let Some(directive) = matcher.quote(annotation) else { continue };
            let (check, directive) =
                (matcher.check.replace(' ', " and "), secrets::redact(&directive));
            let message = format!("`{directive}` silences {check}. Mend what it reports instead.");
            let source = line_source(lines.get(first - 1).unwrap_or(&""));
            let mut span = (first as u64..).take(annotation.lines().count());
            let line = span.find(|&line| is_added(line)).unwrap_or(first as u64);
            let diagnostic =
                Diagnostic::new(matcher.rule(), Severity::Major, message).at(path, Some(line));
            diagnostics.push(Diagnostic { source, ..diagnostic });
        }
    }
    diagnostics
}

/// The matchers that have a clue in the text. Only their patterns need to be compiled.
fn matchers_for(text: &str) -> Vec<&'static SuppressionMatcher> {
    let squeezed = text.split_ascii_whitespace().collect::<String>().to_ascii_lowercase();
    let has_clue =
        |it: &&SuppressionMatcher| it.suppression.clues.iter().any(|clue| squeezed.contains(clue));
    MATCHERS.iter().filter(has_clue).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(path: &str, text: &str) -> Vec<String> {
        let quoted =
            |diagnostic: Diagnostic| diagnostic.message.split('`').nth(1).unwrap().to_owned();
        find(path, text, None, |_| true).into_iter().map(quoted).collect()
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
            ("a.rs", "#[allow(\n  // Why (not).\n  a\n)]\nfn f() {}", "allow( a )"),
            ("a.rs", "#[allow(a, reason = \"x://y\")]\nfn f() {}", "allow(a, reason = \"x://y\")"),
            ("a.rs", "#[cfg_attr(unix, expect(unused))]\nfn f() {}", "expect(unused)"),
            ("a.go", "package a //nolint:errcheck", "nolint:errcheck"),
            ("A.java", "run(); // it is fine NOSONAR", "NOSONAR"),
            ("a.yml", "key: abc # gitleaks:allow", "gitleaks:allow"),
        ] {
            assert_eq!(found(path, text), [expected], "{text}");
        }
    }

    #[test]
    fn every_pattern_has_a_group_for_the_directive() {
        assert!(MATCHERS.iter().all(|matcher| matcher.regex().captures_len() > 1));
    }

    #[test]
    fn everyday_code_needs_no_pattern() {
        assert!(matchers_for("expect(allowed).toBe(1); a.expect(b); // ignore it").is_empty());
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
