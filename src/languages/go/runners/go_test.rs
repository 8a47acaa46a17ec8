//! The runner for `go test`, which starts a package again after a crash.

use std::collections::{BTreeSet, HashMap};

use regex::regex;

use super::events::{GoEvents, load_sign};
use crate::error::Result;
use crate::runner::{
    Invocation, Picking, ProjectFolder, Proposal, ShellWord, SuiteContext, SuiteEvidence, TestCase,
    TestFailureKind, TestJob, TestReport, TestRunner, names_for_command, shell,
};
use crate::store::{entries, file_name};
use crate::text::{globs::is_listed, path};

pub const RUNNER: TestRunner = TestRunner {
    name: "go",
    recognise: |words, _| {
        matches!(words, [go, test, ..] if go.program() == "go" && test.text == "test").then_some(2)
    },
    propose,
    run,
    picking: Picking { subtest_separator: Some("/"), ..Picking::BY_NAME },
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

fn run(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    invocation.remove_switches("-json -failfast -update");
    invocation.remove_options("-count -coverprofile");
    let stops = job.hints.stops_at_a_failure;
    invocation.prepend(&["-json", "-count=1", &format!("-failfast={stops}")]);
    if let Some(filter) = name_filter(job, &invocation) {
        invocation.prepend(&[&filter]);
    }
    let named = take_packages(&mut invocation);
    let packages = selected_packages(job).filter(|_| named == ["./..."]).unwrap_or(named);
    let script = invocation.script();
    let mut events = GoEvents::default();
    job.load_sign = load_sign;
    job.follow(&script, &packages, &mut |line| events.line(line))?;
    if events.packages.is_empty() && job.output().contains("no packages to test") {
        job.excuse_exit_code();
    }
    if !invocation.has("-skip") && !stops {
        resume_after_crashes(job, &script, &mut events)?;
    }
    Ok(report(&events, &job.context))
}

/// The option that runs only the picked test functions, each with all of its subtests. It is `None`
/// if the user has such an option, since go takes only one.
fn name_filter(job: &TestJob, invocation: &Invocation) -> Option<String> {
    let is_filter = |text: &str| regex!(r"(^|[ =])--?(test\.)?run\b").is_match(text);
    let mut words = invocation.launcher.iter().chain(&invocation.args);
    let flags = job.context.env.get("GOFLAGS").unwrap_or_default();
    if words.any(|word| is_filter(&word.text)) || is_filter(&flags.to_string_lossy()) {
        return None;
    }
    let names = names_for_command(job.hints.cases.iter().map(|case| regex::escape(&case.name)))?;
    Some(format!("-run=^({})$", names.join("|")))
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

/// Takes the package patterns out of the command, and leaves `"$@"` in their place.
fn take_packages(invocation: &mut Invocation) -> Vec<String> {
    let is_package = |previous: &str, word: &ShellWord| {
        let text = word.text.as_str();
        let is_value = ["-coverpkg", "-o", "-C", "-exec", "-modfile", "-run"].contains(&previous);
        let is_pattern = text == "." || text.starts_with("./") || text.ends_with("/...");
        // The shell must still expand a word with `*` or `$`.
        is_pattern && !is_value && !text.contains(['*', '$'])
    };
    let args = || shell::with_previous(&invocation.args);
    let place = args().position(|(previous, word)| is_package(previous, word));
    let packages = args().filter(|(previous, word)| is_package(previous, word));
    let packages = packages.map(|(_, word)| word.text.clone()).collect();
    invocation.remove(is_package);
    invocation.place_arguments(place.unwrap_or(invocation.args.len()));
    packages
}

/// The packages of the selected files. Returns `None` if a file might lie outside `./...`, where
/// naming its folder would be an error.
fn selected_packages(job: &TestJob) -> Option<Vec<String>> {
    let context = &job.context;
    let mut packages = BTreeSet::new();
    for file in job.selection.as_ref()? {
        let dir = path::below(&context.dir, path::parent(file))?;
        let is_ignored = dir.split('/').any(|part| is_listed(".* _* testdata vendor", part));
        let is_inner = module_of(context, path::parent(file)) != module_of(context, &context.dir);
        if is_ignored || is_inner || context.read(file).contains("//go:build") {
            return None;
        }
        packages.insert(format!("./{dir}"));
    }
    Some(packages.into_iter().collect())
}

/// The folder and the import path of the nearest module around `dir`.
fn module_of<'a>(context: &SuiteContext, dir: &'a str) -> Option<(&'a str, String)> {
    path::ancestors(dir).find_map(|dir| {
        let manifest = context.read(&path::join(dir, "go.mod")?);
        let line = manifest.lines().find_map(|line| line.strip_prefix("module"))?;
        Some((dir, line.split_whitespace().next()?.trim_matches('"').to_owned()))
    })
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

/// The test file of each function in a package, since go's events name no file.
fn files_by_function(context: &SuiteContext, import_path: &str) -> Option<HashMap<String, String>> {
    let (module_dir, module) = module_of(context, &context.dir)?;
    let dir = path::join(module_dir, path::below(&module, import_path)?)?;
    let listed = entries(&context.absolute(&dir));
    let paths = BTreeSet::from_iter(listed.filter_map(|it| path::join(&dir, file_name(&it))));
    let mut files = HashMap::new();
    for path in paths.iter().filter(|path| path.ends_with("_test.go")) {
        let text = context.read(path);
        let functions = text.lines().filter_map(|line| line.strip_prefix("func ")?.split_once('('));
        files.extend(functions.map(|(name, _)| (name.to_owned(), path.clone())));
    }
    Some(files)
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
