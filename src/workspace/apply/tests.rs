//! An `apply` that stops after each of its operations, as a kill would leave it.

use std::collections::BTreeMap;

use walkdir::WalkDir;

use super::*;

const MINE: &str = "mine\n1\n2\n3\n4\n";

struct Case {
    _folder: tempfile::TempDir,
    repository: Repository,
    base: CommitId,
    result: TreeId,
}

impl Case {
    /// A change with every kind of operation, and a checkout with edits in two of its files.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let shell = |script| {
            let output = process::Command::shell(script, folder.path()).output(&[]).unwrap();
            assert!(output.status.success(), "{output:?}");
        };
        shell(
            "mkdir dir; echo a >dir/a; echo b >file; seq 4 >edited; seq 10 40 >moved; ln -s a link",
        );
        let repository = Repository::create(folder.path()).unwrap();
        shell(
            "rm -r dir file link; mkdir file; echo A >dir; echo B >file/b; echo 5 >>edited
               mv moved to; ln -s b link; echo new >new",
        );
        let (base, result) = (repository.head().unwrap(), repository.working_tree().unwrap());
        shell("git clean -qfd; git checkout -q .; (echo mine; seq 4) >edited; echo mine >>moved");
        Self { _folder: folder, repository, base, result }
    }

    /// Returns whether there were so many operations.
    fn stop_after(&self, count: usize) -> bool {
        let applier = Applier::new(&self.repository).unwrap();
        let (plan, _) = applier.prepare(&self.base, &self.result).unwrap();
        plan.write(&applier.staging).unwrap();
        plan.operations
            .iter()
            .take(count)
            .for_each(|operation| operation.take(&applier.staging).unwrap());
        count <= plan.operations.len()
    }

    fn recover(&self) -> String {
        Applier::new(&self.repository).unwrap().recover().unwrap().unwrap()
    }

    fn files(&self) -> BTreeMap<PathBuf, (Option<String>, Option<PathBuf>)> {
        let entries = WalkDir::new(&self.repository.root).into_iter();
        let paths = entries.filter_entry(|it| it.file_name() != ".git").flatten();
        let read = |path: PathBuf| {
            let content = (std::fs::read_to_string(&path).ok(), std::fs::read_link(&path).ok());
            (path, content)
        };
        paths.map(|it| read(it.into_path())).collect()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.repository.root.join(name)
    }

    fn kept(&self, name: &str) -> Vec<String> {
        let is_kept =
            |path: &Path| path.starts_with(self.path(staging::NAME)) && path.ends_with(name);
        self.files().into_iter().filter(|(path, _)| is_kept(path)).filter_map(|it| it.1.0).collect()
    }
}

#[test]
fn a_kill_after_any_step_is_undone_by_the_next_apply() {
    let case = Case::new();
    let before = case.files();
    for count in 0.. {
        let has_more = case.stop_after(count);
        // As if the first undoing had been killed just before it tidied up.
        let staging = Staging::of(&case.repository.root).unwrap();
        if count % 2 == 0 {
            ApplyPlan::read(&staging).unwrap().unwrap().undo(&staging).unwrap();
        }
        assert!(case.recover().ends_with("It was undone."));
        assert_eq!(case.files(), before, "after {count} steps");
        if !has_more {
            break;
        }
    }
}

#[test]
fn a_file_that_was_edited_after_the_kill_stays_and_its_earlier_version_is_kept() {
    let case = Case::new();
    case.stop_after(usize::MAX);
    let later = format!("later\n{MINE}5\n");
    fs_err::write(case.path("edited"), &later).unwrap();
    assert!(case.recover().contains("edited since: edited. The earlier versions are in"));
    assert!(case.path("moved").exists() && !case.path("new").exists());
    Applier::new(&case.repository).unwrap().apply(&case.base, &case.result).unwrap();
    assert_eq!(fs_err::read_to_string(case.path("edited")).unwrap(), later);
    assert!(fs_err::read_to_string(case.path("to")).unwrap().ends_with("40\nmine\n"));
    assert_eq!(case.kept("edited"), [MINE]);
}

#[test]
fn what_may_have_been_committed_since_is_not_undone() {
    let case = Case::new();
    case.stop_after(usize::MAX);
    let commit = case.repository.commit(&case.result, &case.base, "Later").unwrap();
    case.repository.set_reference("refs/heads/main", &commit).unwrap();
    assert!(case.recover().contains("HEAD has moved"));
    assert!(case.path("new").exists());
    assert_eq!(case.kept("edited"), [MINE]);
}

#[test]
fn a_plan_that_is_damaged_or_leads_out_of_the_checkout_is_not_followed() {
    let case = Case::new();
    let applier = Applier::new(&case.repository).unwrap();
    for path in ["../out", "/out", ".git/hooks", ""] {
        let operations =
            vec![operation::FileOperation::new(Path::new(path), operation::FileAction::MakeFolder)];
        ApplyPlan { head: None, operations }.write(&applier.staging).unwrap();
        assert!(applier.recover().unwrap_err().message.contains("is damaged"), "{path}");
    }
}
