//! The runner for Maven, whose results are read from the XML reports of Surefire and Failsafe.

use std::path::{Path, PathBuf};

use regex::regex;
use walkdir::{DirEntry, WalkDir};

use super::picking;
use crate::error::Result;
use crate::runner::junit_xml::JunitCase;
use crate::runner::size::MOST_LOAD_ERRORS;
use crate::runner::{
    Invocation, Picking, ProjectFolder, Proposal, ShellWord, SuiteContext, SuiteEvidence, TestCase,
    TestJob, TestReport, TestRunner, clip_message, junit_xml,
};
use crate::text::globs::is_listed;

pub const RUNNER: TestRunner = TestRunner {
    name: "maven",
    recognise,
    propose,
    run,
    one_file,
    picking: Picking {
        can_pick: |case| picking::method_pattern(case).is_some(),
        loads_files_apart: false,
        ..Picking::BY_NAME
    },
    can_list: false,
};

const REPORT_FOLDERS: [&str; 2] = ["target/surefire-reports", "target/failsafe-reports"];
const FLAGS: &[&str] = &[
    "--batch-mode",
    "-Dstyle.color=never",
    // Without this option, a failure in one module keeps the later modules from being tested.
    "-Dmaven.test.failure.ignore=true",
    "-Dsurefire.failIfNoSpecifiedTests=false",
    "-DfailIfNoTests=false",
];

fn recognise(words: &[ShellWord], _: &SuiteContext) -> Option<usize> {
    let phases = ["test", "package", "verify", "install"];
    let is_maven = matches!(words.first()?.program(), "mvn" | "mvnw");
    (is_maven && words.iter().any(|word| phases.contains(&&*word.text))).then_some(1)
}

fn propose(folder: &ProjectFolder) -> Option<Proposal> {
    let program = if folder.context.has_program("./mvnw") { "./mvnw" } else { "mvn" };
    let has_modules = folder.read("pom.xml").contains("<module>");
    let evidence = if has_modules { SuiteEvidence::Workspace } else { SuiteEvidence::Tests };
    folder.has("pom.xml").then(|| (format!("{program} test"), evidence))
}

fn one_file(invocation: &mut Invocation, _: &SuiteContext) -> Option<&'static str> {
    invocation.remove_switches("-Dtest");
    invocation.append(&["-Dtest=CLASS", "-Dsurefire.failIfNoSpecifiedTests=false"]);
    Some("CLASS is the name of its class")
}

fn run(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    let modules = modules(&job.context);
    // Maven keeps old reports, and runs the compiled class of a test whose source is gone.
    for folder in REPORT_FOLDERS.iter().chain(&["target/test-classes"]) {
        modules.iter().try_for_each(|module| job.context.files().remove(module.join(folder)))?;
    }
    invocation.append(FLAGS);
    let stops = job.hints.stops_at_a_failure && !has_reruns(&invocation, &modules, &job.context);
    let failures = u8::from(stops);
    invocation.append(&[&format!("-Dsurefire.skipAfterFailureCount={failures}")]);
    let filter = if invocation.has("-Dtest") { None } else { picking::filter(job) };
    let (mut output, context) = (MavenOutput::default(), &job.context.clone());
    job.follow(&invocation.script(), filter.as_slice(), &mut |line| {
        output.line(line, context);
        Some(line.into())
    })?;
    let mut report = output.report;
    for module in &modules {
        for file in reports(module) {
            junit_xml::read_file(context.files().open(file), &mut report, |report, test| {
                report.add_case(case(&test, module, context), context);
            });
        }
    }
    Ok(report)
}

/// The absolute path of each folder in the suite that has a `pom.xml`.
fn modules(context: &SuiteContext) -> Vec<PathBuf> {
    let may_hold_module = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !is_listed(".* src target node_modules", &name)
    };
    let walk = WalkDir::new(context.working_dir()).sort_by_file_name().into_iter();
    let paths = walk.filter_entry(may_hold_module).flatten().map(DirEntry::into_path);
    paths.filter(|path| path.join("pom.xml").is_file()).collect()
}

/// Whether the project has failed tests run again. Surefire would skip those reruns too when it
/// stops early, and so report a failure that an ordinary run does not have.
fn has_reruns(invocation: &Invocation, modules: &[PathBuf], context: &SuiteContext) -> bool {
    let files = modules.iter().flat_map(|it| [it.join("pom.xml"), it.join(".mvn/maven.config")]);
    let settings = files.filter_map(|file| Some(context.read(&context.locate(file.to_str()?)?)));
    settings.chain([invocation.script()]).any(|text| text.contains("rerunFailingTestsCount"))
}

/// The XML reports that a module's tests have written.
fn reports(module: &Path) -> impl Iterator<Item = PathBuf> {
    let list = |folder| WalkDir::new(module.join(folder)).max_depth(1).sort_by_file_name();
    let paths = REPORT_FOLDERS.into_iter().flat_map(list).flatten().map(DirEntry::into_path);
    paths.filter(|path| is_listed("TEST-*.xml", &path.to_string_lossy()))
}

/// The test case, with its source file and without the stack frames of JUnit and Maven.
fn case(test: &JunitCase, module: &Path, context: &SuiteContext) -> TestCase {
    let outer_class = test.class.split('$').next().unwrap_or_default().replace('.', "/");
    let sources = [("java", "java"), ("kotlin", "kt"), ("groovy", "groovy"), ("scala", "scala")];
    let place = |(folder, end)| module.join(format!("src/test/{folder}/{outer_class}.{end}"));
    let source = sources.into_iter().map(place).find(|file| file.is_file());
    let file = source.and_then(|file| context.locate(file.to_str()?));
    let is_own_frame = |line: &&str| {
        let libraries = ["\tat org.junit.", "\tat org.apache.maven.", "\tat java.base/"];
        !libraries.iter().any(|start| line.starts_with(start))
    };
    let message = test.message.as_str().lines().filter(is_own_frame).collect::<Vec<_>>().join("\n");
    let group = context.locate(&module.to_string_lossy()).unwrap_or_default();
    TestCase { group, message, ..test.to_case(format!("{}.{}", test.class, test.name), file) }
}

/// A reader of Maven's output, for what leaves no report: compile errors, and a process that died.
#[derive(Default)]
struct MavenOutput {
    report: TestReport,
    /// Whether the last line belonged to a compile error, which an indented line then continues.
    in_error: bool,
}

impl MavenOutput {
    fn line(&mut self, line: &str, context: &SuiteContext) {
        let pattern = regex!(r"^\[ERROR\] (.+\.(?:java|kt)):\s?[\[(]\d+,\s?\d+[\])] (.*)");
        let continues_error = std::mem::take(&mut self.in_error) && line.starts_with("  ");
        if let Some((whole, [file, what])) = pattern.captures(line).map(|found| found.extract()) {
            let (message, errors) =
                (whole.trim_start_matches("[ERROR] "), &self.report.load_errors);
            // Maven repeats each error in its summary.
            let is_repeat = errors.iter().any(|error| error.message.starts_with(message));
            self.in_error = !is_repeat && errors.len() < MOST_LOAD_ERRORS;
            if self.in_error {
                let is_syntax = is_syntax_error(what);
                self.report.add_load_error(context.locate(file), message, is_syntax, context);
            }
        } else if continues_error && let Some(error) = self.report.load_errors.last_mut() {
            error.message = clip_message(&format!("{}\n{line}", error.message));
            self.in_error = true;
        } else if line.contains("The forked VM terminated") || line.contains("There was a timeout")
        {
            self.report.record_error("the process that ran the tests ended before they did");
        }
    }
}

/// Whether the compiler's message says that a file does not parse.
fn is_syntax_error(message: &str) -> bool {
    regex!("^(illegal |not a statement|reached end of file|unclosed )| expected$").is_match(message)
        || message.starts_with("invalid method declaration")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::recordings::{self, outline, recording};

    #[test]
    fn a_compile_error_is_reported_once_with_its_symbol() {
        let (mut output, context) = (MavenOutput::default(), recordings::context());
        recordings::feed(recording!("maven-load-error.txt"), |line| output.line(line, &context));
        assert_eq!(outline(&output.report), ["load error in src/test/java/NewTest.java"]);
        assert!(output.report.load_errors[0].message.contains("method subtract(int,int)"));
    }

    #[test]
    fn no_output_causes_a_panic() {
        let recorded = String::from_utf8_lossy(recording!("maven-load-error.txt"));
        let mut pieces: Vec<&str> = recorded.split_inclusive([' ', ':', '\n']).collect();
        pieces.extend(recorded.split_inclusive('\n'));
        recordings::check_noise(&pieces, |text| {
            let (mut output, context) = (MavenOutput::default(), recordings::context());
            recordings::feed(text.as_bytes(), |line| output.line(line, &context));
        });
    }
}
