//! The option with which Surefire runs only some classes or methods.

use regex::regex;

use crate::runner::{TestCase, TestJob, names_for_command};
use crate::text::{globs::is_listed, path};

/// The option that runs only the picked methods or else the selected classes, if there is one.
pub fn filter(job: &mut TestJob) -> Option<String> {
    let methods = method_patterns(job);
    job.is_narrowed |= methods.is_some();
    let patterns =
        methods.or_else(|| job.selection.as_ref()?.iter().map(|it| class_of(it)).collect());
    Some(format!("-Dtest={}", patterns?.join(",")))
}

/// The class of a file. `-Dtest` overrides the project's own patterns, so this is `None` unless the
/// default patterns match the name.
fn class_of(file: &str) -> Option<String> {
    let class = path::file_name(file).split('.').next()?;
    is_test_class(class).then(|| class.to_owned())
}

/// Whether Surefire's default patterns match the name of a class, which has no sign of a pattern.
fn is_test_class(class: &str) -> bool {
    is_listed("Test* *Test *Tests", class) && class.chars().all(|c| c == '_' || c.is_alphanumeric())
}

/// A pattern for each picked method, or `None` unless all of them have one.
fn method_patterns(job: &TestJob) -> Option<Vec<String>> {
    let in_file = |file: &str, before: &str, name: &str| {
        let class = class_of(file).filter(|_| regex!(r"^\w+$").is_match(name))?;
        Some(format!("{class}#{before}{name}*"))
    };
    let mut patterns = Vec::from_iter(job.hints.cases.iter().map(method_pattern));
    patterns.extend(job.hints.names.iter().map(|it| in_file(&it.file, "", &it.name)));
    if let Some(marker) = &job.hints.name_marker {
        patterns.extend(job.selection.as_ref()?.iter().map(|file| in_file(file, "*", marker)));
    }
    names_for_command(patterns.into_iter().collect::<Option<Vec<_>>>()?)
}

/// Surefire's pattern for the test's method, with all of its parameters. It is `None` for a test of
/// an inner class, and for one that is reported under a title.
pub fn method_pattern(case: &TestCase) -> Option<String> {
    let id = regex!(r"(?s)^((?:\w+\.)*)(\w+)\.(\w+)([\[({].*|)$");
    let (_, [package, class, method, parameters]) = id.captures(&case.id)?.extract();
    let any_ending = if parameters.is_empty() { "" } else { "*" };
    is_test_class(class).then(|| format!("{package}{class}#{method}{any_ending}"))
}
