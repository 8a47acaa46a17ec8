//! A stand-in for the workspace in unit tests: a table says what the suite shows on which tree.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use regex::Regex;

use super::{TestHost, TestRequest};
use crate::building::Readiness;
use crate::error::Result;
use crate::languages::Suite;
use crate::runner::{
    FailedCommand, LoadError, SuiteError, SuiteErrorKind, TestCase, TestReport, TestStatus,
};
use crate::workspace::{Repository, TreeId};

/// A condition on the tree, and what the runs on such a tree show, one after the other.
///
/// The condition is a list of words: `+word` if some file must have the word, and `-word` if none
/// may. `+whole` holds for a run of the whole suite, and `+planted` for a tree with a planted test.
/// `+picked(a,b)` holds for a run that picks exactly the tests with those names.
/// The runs are separated by ` | `, and the last one repeats. Each is written as for [`report`],
/// with `PLANT` for the name of the planted test.
pub type Row = (&'static str, &'static str);

/// A [`TestHost`] that runs nothing, and answers from its rows.
pub struct Table<'a> {
    pub repository: &'a Repository,
    /// Every path that a tree may have.
    pub paths: Vec<&'a str>,
    /// The rows, each with the number of runs that it has answered. The first that fits counts.
    pub rows: Vec<(Row, usize)>,
    pub has_own_dependencies: bool,
    /// The description of each run that was made.
    pub runs: Rc<RefCell<Vec<String>>>,
    /// The text of all files in the current tree.
    pub text: String,
}

impl TestHost for Table<'_> {
    fn prepare(&mut self, what: &str, tree: &TreeId) -> Result<Readiness> {
        self.runs.borrow_mut().push(what.to_owned());
        let files = self.paths.iter().filter_map(|it| self.repository.file_in(tree, it).unwrap());
        self.text = files.map(|bytes| String::from_utf8(bytes).unwrap()).collect();
        Ok(Readiness::Ready)
    }

    fn run(&mut self, _: &Suite, request: &TestRequest) -> Result<(TestReport, Duration)> {
        let plant = Regex::new("[a-z]{10}0").unwrap().find(&self.text).map(|it| it.as_str());
        let whole = request.files.map_or("whole", |_| "");
        let names = Vec::from_iter(request.cases.unwrap_or_default().iter().map(|it| &*it.name));
        let picked = format!("picked({})", names.join(","));
        let text = format!("{} {whole} {picked} {}", self.text, plant.map_or("", |_| "planted"));
        let holds = |word: &str| text.contains(&word[1..]) == word.starts_with('+');
        let row = self.rows.iter_mut().find(|((when, _), _)| when.split_whitespace().all(holds));
        let ((_, shows), count) = row.unwrap_or_else(|| panic!("no row fits this tree:\n{text}"));
        *count += 1;
        let shown = shows.split(" | ").take(*count).last().unwrap();
        let mut report = report(&shown.replace("PLANT", plant.unwrap_or_default()));
        if let Some(files) =
            request.files.filter(|files| files.iter().any(|it| it.ends_with(".py")))
        {
            report.cases.retain(|case| case.file.as_ref().is_none_or(|it| files.contains(it)));
        }
        follow_hints(&mut report, request);
        report.failed_checks.retain(|_| request.with_script_checks);
        Ok((report, Duration::from_secs(1)))
    }

    fn has_left_files(&mut self) -> Result<bool> {
        Ok(false)
    }

    fn has_own_dependencies(&self, _: &TreeId) -> bool {
        self.has_own_dependencies
    }
}

/// Leaves out the tests that the request does not pick, as a runner would.
fn follow_hints(report: &mut TestReport, request: &TestRequest) {
    let (cases, count) = (request.cases.unwrap_or_default(), report.cases.len());
    let names = cases.iter().map(|it| &it.name).chain(request.names.iter().map(|it| &it.name));
    let is_marked = |case: &TestCase| request.name_marker.is_some_and(|it| case.name.contains(it));
    let has_ran = |name: &String| report.cases.iter().any(|case| case.name == *name);
    if request.only_lists {
        report.cases.iter_mut().for_each(|case| case.status = TestStatus::Listed);
    } else if names.clone().next().is_some() && names.clone().all(has_ran) {
        report.cases.retain(|case| is_marked(case) || names.clone().any(|it| *it == case.name));
    }
    report.was_narrowed = report.cases.len() < count;
}

/// Makes a report from clauses separated by `; `, such as `a.py::test_a passes; is killed`.
pub fn report(shown: &str) -> TestReport {
    let mut report = TestReport::default();
    for clause in shown.split("; ").filter(|clause| !clause.is_empty()) {
        let error = |kind, output: &str| Some(SuiteError::new(kind, output));
        match clause.split_once(' ').unwrap() {
            ("is", "killed") => {
                report.suite_error = error(SuiteErrorKind::Killed, "error in test_mul.py")
            }
            ("times", "out") => {
                report.suite_error = error(SuiteErrorKind::TimedOut, "it timed out")
            }
            ("exits", output) => report.suite_error = error(SuiteErrorKind::Unexplained, output),
            ("lint", "fails") => {
                report
                    .failed_checks
                    .push(FailedCommand { command: "lint".into(), output: String::new() });
            }
            (file, "does not load") => report.load_errors.push(LoadError {
                file: Some(file.into()),
                message: "ImportError: no such name".into(),
                is_syntax: false,
            }),
            (id, verb) => report.cases.push(case(id, verb)),
        }
    }
    report
}

fn case(id: &str, verb: &str) -> TestCase {
    let (status, message) = match verb {
        "passes" => (TestStatus::Passed, ""),
        "is skipped" => (TestStatus::Skipped, ""),
        "fails" => (TestStatus::Failed, "AssertionError: 5 != 6"),
        "raises" => (TestStatus::Failed, "ConnectionRefusedError: no database"),
        "lacks code" => (TestStatus::Failed, "NameError: name 'mul' is not defined"),
        _ => panic!("`{verb}` is no outcome"),
    };
    let (file, name) = id.split_once("::").map_or((None, id), |(file, name)| (Some(file), name));
    TestCase { id: id.into(), ..TestCase::new(name, file, status, message) }
}
