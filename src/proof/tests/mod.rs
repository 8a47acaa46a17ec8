//! The proof's rules, against a table that says what the tests show on which tree.
//!
//! The trees are real. In them `calc.py` is the source, and the files named `test_*.py` are tests.

mod frozen;
mod green;
mod lines;
mod memory;
mod missing;
mod must_fail;
mod mutation;
mod order;
mod red;
mod repair;
mod weakening;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use tempfile::TempDir;

use super::{
    Claim, Evidence, Fault, ProofContext, ProofResult, RedPreview, Retirement, preview_red, prove,
};
use crate::change::ChangeStore;
use crate::config::Config;
use crate::languages::Suite;
use crate::testing::table::{Row, Table};
use crate::testing::{TestExecutor, TestHistory, TestMemory, TestRequest, TestResults, Variant};
use crate::workspace::{Project, Repository, TreeId};

type Files<'a> = &'a [(&'static str, &'a str)];

const OLD_SOURCE: &str = "def add(a, b):\n    return a - b\n";
/// `+fixed` in a row's condition stands for this source.
const NEW_SOURCE: &str = "def add(a, b):\n    fixed = a + b\n    return fixed\n";
const OLD_TEST: &str = "def test_zero():\n    assert add(0, 0) == 0\n";
const NEW_TEST: &str = "def test_new():\n    assert add(2, 3) == 5\n";
const BASE: Files = &[("calc.py", OLD_SOURCE), ("test_old.py", OLD_TEST)];
const FIX: Files = &[("calc.py", NEW_SOURCE), ("test_new.py", NEW_TEST)];

const BOTH_PASS: &str = "test_old.py::test_zero passes; test_new.py::test_new passes";
const RED: Row = ("+test_new -fixed", "test_new.py::test_new fails");
const ON_BASE: Row = ("", "test_old.py::test_zero passes");

/// A change to [`BASE`], and the runs that were made to judge it.
struct Example {
    folder: TempDir,
    project: Project,
    paths: Vec<&'static str>,
    base: TreeId,
    tree: TreeId,
    frozen: Option<TreeId>,
    rows: Vec<Row>,
    runner: &'static str,
    retired: Vec<Retirement>,
    is_repair: bool,
    is_in_a_run: bool,
    has_own_dependencies: bool,
    runs: Rc<RefCell<Vec<String>>>,
}

impl Example {
    fn new(change: Files, rows: &[Row]) -> Self {
        Self::on(BASE, change, rows)
    }

    /// A file with no text is removed.
    fn on(base: Files, change: Files, rows: &[Row]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("repository");
        fs_err::create_dir(&root).unwrap();
        base.iter().for_each(|(path, text)| fs_err::write(root.join(path), text).unwrap());
        let repository = Repository::create(&root).unwrap();
        let base_tree = repository.tree_of(&repository.head().unwrap()).unwrap();
        let mut example = Self {
            project: Project::around(&root, crate::languages::WORKSPACE_RULES).unwrap(),
            folder,
            paths: base.iter().chain(change).map(|(path, _)| *path).collect(),
            tree: base_tree.clone(),
            base: base_tree,
            frozen: None,
            rows: rows.to_vec(),
            runner: "pytest",
            retired: Vec::new(),
            is_repair: false,
            is_in_a_run: false,
            has_own_dependencies: true,
            runs: Rc::default(),
        };
        example.tree = example.base_with(change);
        example
    }

    fn base_with(&self, files: Files) -> TreeId {
        let repository = &self.project.repository;
        let store =
            |text: &str| (!text.is_empty()).then(|| repository.store_file(text, None).unwrap());
        let edits: Vec<_> = files.iter().map(|(path, text)| (path.into(), store(text))).collect();
        repository.edit_tree(&self.base, &edits, self.folder.path()).unwrap()
    }

    /// Measures the baseline first. What was seen in an earlier call is still known.
    fn with_proof_context<T>(&self, work: impl FnOnce(&mut ProofContext, &TestResults) -> T) -> T {
        let (config, repository) = (Config::default(), &self.project.repository);
        let suites =
            [Suite { dir: String::new(), command: "test".into(), runner: self.runner.into() }];
        let table = Table {
            repository,
            paths: self.paths.clone(),
            rows: self.rows.iter().map(|row| (*row, 0)).collect(),
            has_own_dependencies: self.has_own_dependencies,
            runs: Rc::clone(&self.runs),
            text: String::new(),
        };
        let memory = &mut TestMemory::default();
        memory.history = TestHistory::open(&self.folder.path().join("history"));
        let (host, timeout) = (Box::new(table), Duration::from_secs(60));
        let tests = TestExecutor { host, suites: &suites, memory, timeout, earlier_duration: None };
        let changes = ChangeStore::new(&self.project, &config).unwrap();
        let scratch = self.folder.path().to_owned();
        let mut context =
            ProofContext { tests, changes: &changes, repository, config: &config, scratch };
        let request =
            TestRequest::new("the baseline", &self.base).with_script_checks().on(Variant::Baseline);
        let before = context.tests.run(request).unwrap();
        changes.record_reported_tests(&suites, before.cases());
        work(&mut context, &before)
    }

    fn prove(&self) -> ProofResult {
        self.with_proof_context(|context, before| {
            let claim = Claim {
                run_base: &self.base,
                red_base: &self.base,
                step_base: &self.base,
                before,
                is_before_recalled: false,
                frozen_tree: self.frozen.as_ref(),
                tree: &self.tree,
                expects_red: false,
                waiver: None,
                retired: &self.retired,
                allowed: &[],
                is_repair: self.is_repair,
                tests_must_stand_alone: self.is_in_a_run,
            };
            prove(context, &claim).unwrap().result
        })
    }

    /// At the tree that has only these files of the change.
    fn preview_red(&self, files: Files) -> RedPreview {
        let (base, tree) = (&self.base, self.base_with(files));
        self.with_proof_context(|context, before| {
            preview_red(context, base, base, before, &tree).unwrap()
        })
    }

    /// The tests that went from red to green.
    #[track_caller]
    fn accepted(&self) -> Vec<String> {
        self.evidence().red_green
    }

    /// The evidence of a proof that must hold.
    #[track_caller]
    fn evidence(&self) -> Evidence {
        let result = self.prove();
        assert_eq!(result.objections, [], "{:#?}", self.runs.borrow());
        result.evidence
    }

    #[track_caller]
    fn rejected(&self) -> Fault {
        let result = self.prove();
        assert!(!result.objections.is_empty(), "{result:#?}\n{:#?}", self.runs.borrow());
        result.objections[0].fault
    }
}
