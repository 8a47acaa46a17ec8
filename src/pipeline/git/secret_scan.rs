//! Scans commits that no gate has read, before they get onto a run's branch or a remote.

use std::path::PathBuf;

use crate::change::ChangeStore;
use crate::checks::{Finding, SecretScan};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::pipeline::{Run, StartingPoint};
use crate::text;
use crate::workspace::{CommitId, Project, TreeId};

/// How many secrets or refused files an error lists.
const MOST_NAMED: usize = 10;

/// The tree of the checkout as it is, without the `copied` files, or `None` if that is `head`'s.
/// Fails if it adds a secret, or a file that may not be stored. Warnings are added to `notices`.
pub fn scan_uncommitted_work(
    project: &Project,
    config: &Config,
    head: &CommitId,
    copied: &[PathBuf],
    notices: &mut Vec<String>,
) -> Result<Option<TreeId>> {
    let repository = &project.repository;
    let base = repository.tree_of(head)?;
    let change = repository.working_change(&base, copied)?;
    notices.extend(change.notice);
    let tree = change.tree;
    let found = if change.excluded.is_empty() {
        secrets_between(&ChangeStore::new(project, config)?, config, &base, &tree)?
    } else {
        change.excluded.iter().map(|it| format!("{}: {}", it.path, it.reason)).collect()
    };
    if found.is_empty() {
        return Ok((tree != base).then_some(tree));
    }
    Err(Error::usage(
        format!("your uncommitted work cannot go on a branch:\n{}", listing(found)),
        "take it out, or have git ignore the file; if the tests need it, name it in workspace.copy",
    ))
}

/// Fails unless every commit that a push of the run would publish is free of secrets, in its files
/// and in its message. A secret that a later commit removes would be pushed all the same.
pub fn scan_before_push(project: &Project, run: &Run) -> Result<()> {
    let (repository, config) = (&project.repository, run.register_copied_secrets(project)?);
    let start = StartingPoint::of_run(repository, &run.state.start)?.commit;
    let changes = ChangeStore::new(project, &config)?;
    let pushed = run.state.start.parent.as_deref().and_then(|parent| parent.pushed.as_ref());
    for commit in repository.commits_after(&start, run.state.tip().0)? {
        if pushed.map(|pushed| repository.is_ancestor(&commit, pushed)).transpose()? == Some(true) {
            continue;
        }
        // After a `sync`, the earlier commits have an older base.
        let base = repository
            .tree_of(&repository.merge_base(&start, &commit)?.unwrap_or(start.clone()))?;
        let mut found = secrets_between(&changes, &config, &base, &repository.tree_of(&commit)?)?;
        let message = repository.message_of(&commit)?;
        found.extend(SecretScan::of_message(&message, &config.security).leaks.iter().map(describe));
        if !found.is_empty() {
            let problem = format!("nothing was pushed, because of commit {commit:.12}");
            let hint = format!("rewrite {} without it, and push that yourself", run.state.branch());
            return Err(Error::failed(format!("{problem}:\n{}", listing(found))).hint(hint));
        }
    }
    Ok(())
}

/// Each secret that `tree` adds, in words, and any file that could not be searched.
fn secrets_between(
    changes: &ChangeStore,
    config: &Config,
    base: &TreeId,
    tree: &TreeId,
) -> Result<Vec<String>> {
    let scan = SecretScan::of(&*changes.between(base, tree)?, &config.security);
    Ok(scan.leaks.iter().map(describe).chain(scan.gap).collect())
}

fn describe(leak: &Finding) -> String {
    format!("{}{}", text::place(leak.file.as_deref(), leak.line), leak.message)
}

fn listing(found: Vec<String>) -> String {
    text::bounded(found, MOST_NAMED).join("\n")
}
