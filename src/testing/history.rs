//! The record of every outcome that a test had on a tree, in any attempt of a run.
//!
//! Whether a test is flaky is decided from this record, so trying again cannot hide a failure.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::runner::{TestCase, TestFailureKind, TestStatus};
use crate::workspace::TreeId;

/// The outcome of a test in an earlier test run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PastOutcome {
    Passed,
    Failed,
    /// The test failed on a name that does not exist.
    LackedCode,
}

/// The outcomes of all the remembered test runs, by tree.
#[derive(Default)]
pub struct TestHistory {
    /// The file of JSON lines that outlives the process, if there is one.
    path: Option<PathBuf>,
    /// The test runs, oldest first.
    runs: Vec<PastRun>,
}

/// One test run, which is one line of the file. Tests are stored as hashes, since a suite may have
/// many thousands.
#[derive(Serialize, Deserialize)]
struct PastRun {
    tree: TreeId,
    passed: HashSet<u64>,
    failed: HashSet<u64>,
    lacked_code: HashSet<u64>,
}

impl TestHistory {
    /// Reads the history in the file at `path`, to which later test runs are then added. A line
    /// that a crash cut short is left out, since its test run is made again anyway.
    pub fn open(path: &Path) -> Self {
        let bytes = std::fs::read(path).unwrap_or_default();
        let lines = bytes.split(|&byte| byte == b'\n');
        let runs = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        Self { path: Some(path.into()), runs }
    }

    /// Adds the outcomes of one test run on `tree`, in memory and in the file.
    pub fn record<'c>(
        &mut self,
        tree: &TreeId,
        cases: impl Iterator<Item = &'c TestCase>,
    ) -> Result<()> {
        let [passed, failed, lacked_code] = Default::default();
        let mut run = PastRun { tree: tree.clone(), passed, failed, lacked_code };
        for case in cases {
            let set = match case.status {
                TestStatus::Skipped | TestStatus::Listed => continue,
                TestStatus::Passed => &mut run.passed,
                _ if case.failure_kind() == TestFailureKind::MissingCode => &mut run.lacked_code,
                TestStatus::Failed => &mut run.failed,
            };
            set.insert(hash_of(case));
        }
        if let Some(path) = &self.path {
            let mut file = fs_err::OpenOptions::new().create(true).append(true).open(path)?;
            // The line break comes first, to end a line that a crash cut short.
            file.write_all(format!("\n{}", serde_json::to_string(&run)?).as_bytes())?;
        }
        self.runs.push(run);
        Ok(())
    }

    /// Each tree on which the test ran, with its outcome, oldest first.
    pub fn of(&self, case: &TestCase) -> impl Iterator<Item = (&TreeId, PastOutcome)> {
        let hash = hash_of(case);
        self.runs.iter().filter_map(move |run| {
            let sets = [
                (&run.passed, PastOutcome::Passed),
                (&run.failed, PastOutcome::Failed),
                (&run.lacked_code, PastOutcome::LackedCode),
            ];
            sets.into_iter().find(|(set, _)| set.contains(&hash)).map(|(_, it)| (&run.tree, it))
        })
    }

    /// How many times the test has failed on `tree`.
    pub fn failures(&self, case: &TestCase, tree: &TreeId) -> usize {
        self.of(case).filter(|(at, seen)| *at == tree && *seen != PastOutcome::Passed).count()
    }

    /// Whether the test has ever passed on `tree`.
    pub fn has_passed(&self, case: &TestCase, tree: &TreeId) -> bool {
        self.of(case).any(|(at, seen)| at == tree && seen == PastOutcome::Passed)
    }
}

/// The hash of a test's group and id, under which its outcomes are stored.
pub(super) fn hash_of(case: &TestCase) -> u64 {
    crate::text::stable_hash(case.group.bytes().chain([0]).chain(case.id.bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_record_outlives_its_process_and_a_torn_line() {
        let folder = tempfile::tempdir().unwrap();
        let (path, tree) = (folder.path().join("seen"), TreeId::default());
        let case = |status| TestCase::new("adds", None, status, "");
        TestHistory::open(&path).record(&tree, [case(TestStatus::Failed)].iter()).unwrap();
        fs_err::write(&path, fs_err::read_to_string(&path).unwrap() + "\n{\"tree").unwrap();
        TestHistory::open(&path).record(&tree, [case(TestStatus::Passed)].iter()).unwrap();
        let history = TestHistory::open(&path);
        let seen: Vec<_> = history.of(&case(TestStatus::Passed)).map(|(_, seen)| seen).collect();
        assert_eq!(seen, [PastOutcome::Failed, PastOutcome::Passed]);
    }
}
