//! The runner for `go test`, which starts a package again after a crash.

use regex::{Regex, regex};

use super::events::{GoEvents, load_sign};
use super::listing;
use super::packages::{files_by_function, selected_packages, take_packages};
use crate::error::Result;
use crate::runner::{
    Invocation, Picking, ProjectFolder, Proposal, RunHints, SuiteContext, SuiteEvidence, TestCase,
    TestFailureKind, TestJob, TestReport, TestRunner, names_for_command,
};

pub const RUNNER: TestRunner = TestRunner {
    name: "go",
    recognise: |words, _| {
        matches!(words, [go, test, ..] if go.program() == "go" && test.text == "test").then_some(2)
    },
    propose,
    run,
    one_file,
    picking: Picking { subtest_separator: Some("/"), loads_files_apart: false, ..Picking::BY_NAME },
    can_list: true,
};

/// The most times that a package is started again after a crash.
const MOST_RESUMPTIONS: usize = 50;
/// The longest pattern of tests to skip, since Linux limits one argument to 128 KB.
const LONGEST_PATTERN: usize = 100_000;

fn propose(folder: &ProjectFolder) -> Option<Proposal> {
    let is_ignored = folder.context.dir.split('/').any(|part| part.starts_with('_'));
    let is_inner = folder.context.upwards("go.mod").skip(1).any(|manifest| manifest.exists());
    let has_tests = folder.files.iter().any(|file| file.ends_with("_test.go"));
    // A module without tests inside another is a sample or a list of tools.
    let is_suite = !is_inner || (has_tests && !is_ignored);
    (folder.has("go.mod") && is_suite).then(|| ("go test ./...".into(), SuiteEvidence::Tests))
}

fn one_file(invocation: &mut Invocation, _: &SuiteContext) -> Option<&'static str> {
    take_packages(invocation);
    invocation.remove(|_, word| word.spelling == "\"$@\"");
    invocation.remove_options("-run");
    invocation.prepend(&["./FOLDER", "-run", "^(TESTS)$"]);
    Some("FOLDER is its folder, and TESTS are its test functions with `|` between them")
}

fn run(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    invocation.remove_switches("-json -failfast -update");
    invocation.remove_options("-count -coverprofile");
    let stops = job.hints.stops_at_a_failure;
    invocation.prepend(&["-json", "-count=1", &format!("-failfast={stops}")]);
    if stops || job.hints.name_marker.is_some() {
        // Only the results of the tests count on a mutant, and beside planted tests.
        invocation.prepend(&["-vet=off"]);
    }
    if let Some(filter) = name_filter(job, &invocation) {
        invocation.prepend(&[&filter]);
        job.is_narrowed = true;
    }
    let named = take_packages(&mut invocation);
    let selected =
        selected_packages(job, &named).filter(|_| !invocation.has("-C") || named == ["./..."]);
    job.is_narrowed |= job.hints.picks_tests() && selected.is_some() && named != ["./..."];
    let packages = selected.unwrap_or(named);
    if job.hints.only_lists {
        return listing::list(job, invocation, &packages);
    }
    let script = invocation.script();
    let mut events = GoEvents::default();
    job.load_sign = load_sign;
    job.follow(&script, &packages, &mut |line| events.line(line))?;
    excuse_lack_of_packages(job, &events);
    if !invocation.has("-skip") && !stops {
        resume_after_crashes(job, &script, &mut events)?;
    }
    Ok(report(&events, &job.context))
}

/// The option that runs only the picked test functions, each with all of its subtests. It is `None`
/// if the user has such an option, since go takes only one.
fn name_filter(job: &TestJob, invocation: &Invocation) -> Option<String> {
    if has_option(job, invocation, regex!(r"(^|[ =])--?(test\.)?run\b")) {
        return None;
    }
    let RunHints { cases, names, name_marker, .. } = &job.hints;
    let names = cases.iter().map(|it| &it.name).chain(names.iter().map(|it| &it.name));
    let marked = name_marker.iter().map(|marker| format!(".*{}.*", regex::escape(marker)));
    let names = names_for_command(names.map(|name| regex::escape(name)).chain(marked))?;
    Some(format!("-run=^({})$", names.join("|")))
}

/// Whether the command or `GOFLAGS` has an option that matches the pattern.
fn has_option(job: &TestJob, invocation: &Invocation, pattern: &Regex) -> bool {
    let mut words = invocation.launcher.iter().chain(&invocation.args);
    let flags = job.context.env.get("GOFLAGS").unwrap_or_default();
    words.any(|word| pattern.is_match(&word.text)) || pattern.is_match(&flags.to_string_lossy())
}

/// Counts it as a success if the command's patterns match no package.
pub fn excuse_lack_of_packages(job: &mut TestJob, events: &GoEvents) {
    if events.packages.is_empty() && job.output().contains("no packages to test") {
        job.excuse_exit_code();
    }
}

/// Starts each crashed package again without its finished tests, since a crash says nothing of the
/// tests that were still to come.
fn resume_after_crashes(job: &mut TestJob, script: &str, events: &mut GoEvents) -> Result<()> {
    for (name, package) in &mut events.packages {
        for _ in 0..MOST_RESUMPTIONS {
            let skip = format!("-skip=^({})$", package.finished().collect::<Vec<_>>().join("|"));
            if !package.can_resume() || skip.len() > LONGEST_PATTERN {
                break;
            }
            let mut rest = GoEvents::default();
            job.follow(script, &[name.into(), skip], &mut |line| rest.line(line))?;
            if !rest.packages.remove(name).is_some_and(|rest| package.resume_with(rest)) {
                break;
            }
        }
    }
    Ok(())
}

fn report(events: &GoEvents, context: &SuiteContext) -> TestReport {
    let mut report = events.problems(context);
    for (import_path, package) in events.packages.iter().filter(|it| !it.1.tests.is_empty()) {
        let files = files_by_function(context, import_path).unwrap_or_default();
        for (id, test) in &package.tests {
            let Some(status) = test.status else { continue };
            let name = id.split('/').next().unwrap_or_default();
            let file = files.get(name).map(String::as_str);
            let case = TestCase::new(name, file, status, test.output.as_str());
            let (id, group) = (id.clone(), import_path.clone());
            // Short of a panic, a Go test fails only by saying so.
            let reported_kind = Some(TestFailureKind::Assertion);
            report.add_case(TestCase { id, group, reported_kind, ..case }, context);
        }
    }
    report
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::recordings::{self, outline, project, recording};

    fn events(bytes: &[u8]) -> GoEvents {
        let mut events = GoEvents::default();
        recordings::feed(bytes, |line| _ = events.line(line));
        events
    }

    fn read(bytes: &[u8]) -> TestReport {
        let folder = project(&[
            ("go.mod", "module example.com/toy\n"),
            ("calc_test.go", "func TestPasses(t *testing.T) {}\nfunc TestFails(t *testing.T) {}"),
            ("new_test.go", "func TestSkipped(t *testing.T) {}"),
        ]);
        report(&events(bytes), &recordings::context_in(folder.path()))
    }

    #[test]
    fn tests_are_placed_in_their_files() {
        let report = read(recording!("go.jsonl"));
        assert_eq!(
            outline(&report),
            [
                "Failed TestFails (TestFails in calc_test.go)",
                "Passed TestPasses (TestPasses in calc_test.go)",
                "Skipped TestSkipped (TestSkipped in new_test.go)",
            ]
        );
        assert_eq!(report.cases[0].message, "calc_test.go:13: got 4, want 5");
    }

    #[test]
    fn a_compile_error_is_a_load_error() {
        assert_eq!(
            outline(&read(recording!("go-load-error.jsonl"))),
            ["load error in new_test.go"]
        );
    }

    #[test]
    fn a_panic_is_trouble_until_the_other_tests_have_run() {
        assert!(read(recording!("go-panic.jsonl")).suite_error.is_some());
        let mut first = events(recording!("go-panic.jsonl"));
        let package = first.packages.get_mut("example.com/toy").unwrap();
        assert!(package.can_resume());
        assert!(
            package.resume_with(events(recording!("go.jsonl")).packages.pop_first().unwrap().1)
        );
        let report = report(&first, &recordings::context());
        assert_eq!((report.cases.len(), report.suite_error), (4, None));
    }

    #[test]
    fn damage_is_noticed() {
        recordings::check_damage(recording!("go.jsonl"), |bytes| {
            report(&events(bytes), &recordings::context())
        });
    }
}
