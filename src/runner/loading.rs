//! Tells, while a test run is still going, whether its tests load.
//!
//! The signs come from the test run itself, so no test runs twice. They only decide when agents may
//! be called, and are never evidence.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{TestReport, events};
use crate::store::Confined;

/// The most bytes of a reporter's events that are read at once.
const LARGEST_READ: u64 = 4 << 20;

/// Something that a runner reports on its way, and that bears on whether its tests load.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LoadSign {
    /// The tests were collected or compiled, and begin to run.
    Loaded,
    Passed,
    Failed,
    /// A file did not load, or the runner reported an error that is no test's.
    Error,
}

/// A function that finds the sign in a line of a runner's output, if the line has one.
pub type LoadSignReader = fn(&str) -> Option<LoadSign>;

/// The signs of one test run, which another thread can read while the tests go on.
#[derive(Default)]
pub struct LoadWatch(Mutex<SeenSigns>);

/// What a [`LoadWatch`] has seen so far.
#[derive(Default)]
struct SeenSigns {
    /// The command of each suite, in the order in which they run.
    commands: Vec<String>,
    /// Whether the suite that is running is the last. Until then, a later one may yet fail to load.
    is_last_suite: bool,
    /// The distinct signs of the runner that is running.
    current: Vec<LoadSign>,
    /// The folder of that runner's events, if it has a reporter, and how much of them was read.
    events: Option<(PathBuf, u64)>,
    /// Whether any runner has reported a failed test.
    has_failure: bool,
    /// Whether any runner has reported something that may make the base a broken one.
    has_error: bool,
}

impl LoadWatch {
    /// Records the commands of the suites that are going to run.
    pub fn expect_suites(&self, commands: Vec<String>) {
        self.seen().commands = commands;
    }

    /// Records that the suite with this command begins.
    pub fn begin_suite(&self, command: &String) {
        let mut seen = self.seen();
        seen.is_last_suite = seen.commands.last() == Some(command);
    }

    /// The suites' commands, if the signs so far say that every suite loads. A suite whose tests
    /// have only failed does not count, since it may lack something that they all need.
    pub fn loaded_commands(&self) -> Option<Vec<String>> {
        let seen = self.up_to_date();
        let has = |sign| seen.current.contains(&sign);
        let loads = has(LoadSign::Passed) || (has(LoadSign::Loaded) && !has(LoadSign::Failed));
        (loads && seen.is_last_suite && !seen.has_error).then(|| seen.commands.clone())
    }

    /// Whether a test has failed so far, or a file has not loaded.
    pub fn has_failure(&self) -> bool {
        let seen = self.up_to_date();
        seen.has_failure || seen.has_error
    }

    pub(super) fn note(&self, sign: LoadSign) {
        self.seen().note(sign);
    }

    /// Takes the signs from the events that a reporter writes to `folder`.
    pub(super) fn follow_events_in(&self, folder: &Path) {
        self.seen().events = Some((folder.into(), 0));
    }

    /// Records the report of a runner that has ended.
    pub(super) fn note_report(&self, report: &TestReport) {
        let mut seen = self.seen();
        let has_failure = report.cases.iter().any(|case| case.is_failed());
        let has_only_failures = has_failure && !report.cases.iter().any(|case| case.is_passed());
        seen.has_failure |= has_failure;
        seen.has_error |=
            has_only_failures || report.suite_error.is_some() || !report.load_errors.is_empty();
        seen.current.clear();
        seen.events = None;
    }

    fn up_to_date(&self) -> MutexGuard<'_, SeenSigns> {
        let mut seen = self.seen();
        for line in seen.new_events().unwrap_or_default().split(|&byte| byte == b'\n') {
            events::load_sign(line).into_iter().for_each(|sign| seen.note(sign));
        }
        seen
    }

    fn seen(&self) -> MutexGuard<'_, SeenSigns> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl SeenSigns {
    fn note(&mut self, sign: LoadSign) {
        self.has_failure |= sign == LoadSign::Failed;
        self.has_error |= sign == LoadSign::Error;
        if !self.current.contains(&sign) {
            tracing::debug!(?sign, "the runner has given a sign of whether its tests load");
            self.current.push(sign);
        }
    }

    /// The whole lines that the reporter has written since the last call, if there are any.
    fn new_events(&mut self) -> Option<Vec<u8>> {
        let (folder, offset) = self.events.as_mut()?;
        let mut file = Confined::to(folder).open(events::FILE).ok()?;
        file.seek(SeekFrom::Start(*offset)).ok()?;
        let mut bytes = Vec::new();
        file.take(LARGEST_READ).read_to_end(&mut bytes).ok()?;
        bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n')? + 1);
        *offset += bytes.len() as u64;
        Some(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::LoadSign::*;
    use super::*;
    use crate::testing::table::report;

    /// A watch of these suites, the first of which has begun.
    fn watch_of(commands: &[&str]) -> LoadWatch {
        let watch = LoadWatch::default();
        watch.expect_suites(commands.iter().map(ToString::to_string).collect());
        watch.begin_suite(&commands[0].into());
        watch
    }

    #[test]
    fn a_suite_loads_unless_it_has_an_error_or_only_failures() {
        for (signs, loads) in [
            (&[][..], false),
            (&[Loaded], true),
            (&[Passed], true),
            (&[Loaded, Failed], false),
            (&[Loaded, Failed, Passed], true),
            (&[Error, Loaded, Passed], false),
        ] {
            let watch = watch_of(&["test"]);
            signs.iter().for_each(|sign| watch.note(*sign));
            assert_eq!(watch.loaded_commands().is_some(), loads, "{signs:?}");
        }
    }

    #[test]
    fn each_of_several_suites_has_to_load() {
        for (first, loads) in [
            ("a::x passes; a::y fails", true),
            ("a::y fails", false),
            ("a::x passes; b does not load", false),
            ("a::x passes; times out", false),
        ] {
            let watch = watch_of(&["first", "last"]);
            watch.note(Passed);
            assert_eq!(watch.loaded_commands(), None);
            watch.note_report(&report(first));
            watch.begin_suite(&"last".into());
            assert_eq!(watch.loaded_commands(), None);
            watch.note(Passed);
            assert_eq!(watch.loaded_commands().is_some(), loads, "{first}");
            assert!(watch.has_failure());
        }
    }

    #[test]
    fn an_event_counts_once_its_line_is_whole() {
        let (watch, folder) = (watch_of(&["test"]), tempfile::tempdir().unwrap());
        watch.follow_events_in(folder.path());
        let text = "not JSON\n{\"event\": \"start\"}\n{\"event\": \"load_warning\"}\n";
        for (length, loads) in [(0, false), (20, false), (35, true), (text.len(), false)] {
            fs_err::write(folder.path().join(events::FILE), &text[..length]).unwrap();
            assert_eq!(watch.loaded_commands().is_some(), loads, "{length}");
        }
    }
}
