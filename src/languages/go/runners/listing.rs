//! Lists the tests of `go test`.
//!
//! `go test -list` links every test binary, which takes most of its time, and it ignores `-run`. So
//! the real command runs, with `list-tests.sh` in the linker's place. It then compiles and vets as
//! in a test run, and each package prints its tests and the filters that go has given it.

use std::collections::{BTreeMap, BTreeSet};

use regex::{Regex, regex};

use super::events::{GoEvent, GoEvents};
use super::go_test::excuse_lack_of_packages;
use super::packages::files_by_function;
use crate::error::Result;
use crate::limits::MOST_TESTS;
use crate::runner::size::ExceededLimit;
use crate::runner::{Invocation, SuiteContext, TestCase, TestJob, TestReport, TestStatus};

const SCRIPT: &str = include_str!("list-tests.sh");

/// What the script in the place of one package's test binary has printed.
#[derive(Default)]
struct PackageListing {
    /// The arguments that go gives the test binary.
    arguments: Vec<String>,
    tests: BTreeSet<String>,
    /// If the package has a `TestMain`, the tests that its real binary has not listed yet.
    unconfirmed: Option<BTreeSet<String>>,
    /// The start of a line that go has divided among several events.
    partial_line: String,
}

pub fn list(job: &mut TestJob, mut command: Invocation, packages: &[String]) -> Result<TestReport> {
    let Some(wrapper) = take_wrapper(job, &mut command) else {
        return Ok(TestReport::without_listing("the command's `-toolexec` cannot be read"));
    };
    let script = job.write("list-tests.sh", SCRIPT)?;
    let quote = if script.contains('\'') { '"' } else { '\'' };
    command.prepend(&[&format!("-toolexec=sh {quote}{script}{quote} {wrapper}")]);
    let mut events = GoEvents::default();
    let mut listings = BTreeMap::<String, PackageListing>::new();
    job.follow(&command.script(), packages, &mut |line| {
        if let Ok(GoEvent { package: Some(name), output: Some(text), .. }) =
            serde_json::from_str(line)
        {
            listings.entry(name).or_default().output(&text);
        }
        events.line(line).filter(|shown| !shown.starts_with("karajan-"))
    })?;
    excuse_lack_of_packages(job, &events);
    let mut report = events.problems(&job.context);
    for (import_path, listing) in &listings {
        // `problems` has said why any other package did not get to its end.
        if events.packages.get(import_path).is_some_and(|it| it.is_complete()) {
            listing.add_to(&mut report, import_path, &job.context);
        }
    }
    if events.packages.values().any(|package| !package.tests.is_empty()) {
        report.record_error("the tests cannot be listed, because a `TestMain` runs them anyway");
    }
    Ok(report)
}

/// Takes the user's own `-toolexec` out of the command, since go has only one, and returns its value.
/// That is empty if there is none, and `None` if only the shell can work it out.
fn take_wrapper(job: &TestJob, command: &mut Invocation) -> Option<String> {
    let flags = job.context.env.get("GOFLAGS").unwrap_or_default();
    let mut words = shell_words::split(&flags.to_string_lossy()).ok()?;
    words.extend(command.args.iter().map(|word| word.text.clone()));
    let option = regex!("^--?toolexec(=|$)");
    let place = words.iter().rposition(|word| option.is_match(word));
    let value = place.and_then(|place| match words[place].split_once('=') {
        Some((_, value)) => Some(value),
        None => words.get(place + 1).map(String::as_str),
    });
    let value = value.unwrap_or_default().to_owned();
    command.remove_options("-toolexec --toolexec");
    let is_set_by_shell = command.launcher.iter().any(|word| word.text.contains("-toolexec"));
    (!is_set_by_shell && !value.contains(['$', '`', '~'])).then_some(value)
}

impl PackageListing {
    fn output(&mut self, text: &str) {
        self.partial_line.push_str(text);
        if !text.ends_with('\n') && self.partial_line.len() < 1 << 20 {
            return;
        }
        let line = std::mem::take(&mut self.partial_line);
        let line = line.trim_end_matches('\n');
        if let Some(unconfirmed) = &mut self.unconfirmed {
            // What `TestMain` printed last may stand before the first name.
            let starts = regex!("Test|Example|Fuzz").find_iter(line).map(|found| found.start());
            starts.filter_map(|start| line.get(start..)).any(|name| unconfirmed.remove(name));
        } else if let Some(argument) = line.strip_prefix("karajan-argument ") {
            self.arguments.push(argument.into());
        } else if let Some(name) = line.strip_prefix("karajan-test ") {
            self.tests.extend((self.tests.len() <= MOST_TESTS).then(|| name.to_owned()));
        } else if line == "karajan-main" {
            self.unconfirmed = Some(self.tests.clone());
        }
    }

    fn add_to(&self, report: &mut TestReport, import_path: &str, context: &SuiteContext) {
        let mut refuse = |reason: &str| {
            report.merge(TestReport::without_listing(&format!("{reason} {import_path}")));
        };
        if self.unconfirmed.as_ref().is_some_and(|tests| !tests.is_empty()) {
            return refuse("`TestMain` does not start the tests of");
        }
        let (Some(run), Some(skip)) = (self.filter("run"), self.filter("skip")) else {
            return refuse("Karajan cannot read the filter for");
        };
        if self.tests.len() > MOST_TESTS {
            return report.mark_over_limit(ExceededLimit::Tests);
        }
        let files = files_by_function(context, import_path).unwrap_or_default();
        for name in &self.tests {
            let matches = |it: &NameFilter| it.function.is_match(name);
            let is_skipped = skip.iter().find(|it| matches(it)).is_some_and(|it| !it.has_subtests);
            if !is_skipped && (run.is_empty() || run.iter().any(matches)) {
                let file = files.get(name).map(String::as_str);
                let case = TestCase::new(name, file, TestStatus::Listed, "");
                report.add_case(TestCase { group: import_path.into(), ..case }, context);
            }
        }
    }

    /// The alternatives of the last `-test.run` or `-test.skip`, or `None` if one cannot be read.
    fn filter(&self, option: &str) -> Option<Vec<NameFilter>> {
        let (mut pattern, mut arguments) = ("", self.arguments.iter());
        while let Some(argument) = arguments.next() {
            let name = argument.trim_start_matches('-').strip_prefix("test.");
            match name.and_then(|name| name.strip_prefix(option)) {
                Some("") => pattern = arguments.next()?,
                Some(rest) => pattern = rest.strip_prefix('=').unwrap_or(pattern),
                None => {}
            }
        }
        if pattern.is_empty() { Some(Vec::new()) } else { alternatives(pattern) }
    }
}

/// One alternative of a filter such as `TestA/empty|TestB`.
struct NameFilter {
    /// The pattern for the test function.
    function: Regex,
    /// Whether patterns for subtests follow it.
    has_subtests: bool,
}

/// Divides a filter as go does: at each `|` and `/` that is in no brackets or parentheses.
fn alternatives(pattern: &str) -> Option<Vec<NameFilter>> {
    let (mut filters, mut function, mut has_subtests) = (Vec::new(), String::new(), false);
    let (mut brackets, mut parentheses, mut is_escaped) = (0_usize, 0_isize, false);
    for c in pattern.chars() {
        let is_outside = brackets == 0 && parentheses == 0;
        match c {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '[' => brackets += 1,
            ']' => brackets = brackets.saturating_sub(1),
            '(' if brackets == 0 => parentheses += 1,
            ')' if brackets == 0 => parentheses -= 1,
            '/' if is_outside => has_subtests = true,
            '|' if is_outside => {
                filters.push(NameFilter { function: Regex::new(&function).ok()?, has_subtests });
                (function, has_subtests) = (String::new(), false);
                continue;
            }
            _ => {}
        }
        function.extend((!has_subtests).then_some(c));
    }
    filters.push(NameFilter { function: Regex::new(&function).ok()?, has_subtests });
    Some(filters)
}
