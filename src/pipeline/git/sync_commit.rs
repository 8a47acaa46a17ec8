//! The commits by which `sync` puts a branch on its new base.

use super::{RUN_TRAILER, RunRepository};
use crate::error::Result;
use crate::limits::LARGEST_TEXT;
use crate::pipeline::{RunParent, SyncPlan};
use crate::text;
use crate::workspace::{CommitId, Difference, LoggedCommit, TreeEdit, TreeId};

impl RunRepository<'_> {
    /// Commits the tree that has just passed, if the run is a `sync` that has not been accepted
    /// yet. A corrected tree gets all its commits anew, so no failed attempt is among them.
    pub(super) fn commit_sync(&self) -> Result<Option<CommitId>> {
        let is_due = self.state.progress.accepted_commits == 0;
        let Some(parent @ RunParent { sync: Some(plan), heads, .. }) =
            self.state.start.parent.as_deref().filter(|_| is_due)
        else {
            return Ok(None);
        };
        match (&plan.rebased_from, heads.first()) {
            (Some(old_base), Some(head)) => self.rebase(head, old_base, plan).map(Some),
            _ => self.merge(parent, plan).map(Some),
        }
    }

    /// Keeps the commits that a follow-up run builds on from git's garbage collection. Those that
    /// were fetched are on no reference.
    pub fn keep_starting_point(&self) -> Result<()> {
        let (start, reference) = (&self.state.start, self.state.attempts_reference());
        let Some(parent) = start.parent.as_deref().filter(|_| !self.state.has_baseline()) else {
            return Ok(());
        };
        let parents: Vec<_> = parent.heads.iter().chain([&start.base]).collect();
        let commit = self.repository.commit_on(&parent.tree, &parents, "The starting point")?;
        self.repository.set_reference(&reference, &commit)
    }

    /// A commit on top of all that the branch has, and of the new base.
    fn merge(&self, parent: &RunParent, plan: &SyncPlan) -> Result<CommitId> {
        let (base, tree) = (&self.state.start.base, &self.state.progress.tree);
        let mut parents: Vec<_> = parent.heads.iter().collect();
        let mut has_base = false;
        for head in &parent.heads {
            has_base |= self.repository.is_ancestor(base, head)?;
        }
        parents.extend((!has_base).then_some(base));
        let subject = match parents[..] {
            [head] if self.repository.tree_of(head)? == *tree => return Ok(head.clone()),
            [_] => "Make the tests pass after the latest commits".to_owned(),
            _ if has_base => format!("Merge the pushed commits of {}", parent.branch),
            _ => format!("Merge {} into {}", plan.onto, parent.branch),
        };
        self.repository.commit_on(tree, &parents, &self.sync_message(&subject, plan))
    }

    /// Copies each commit after `old_base` onto the new base, with its author and its message. The
    /// last one gets the tree that passed, unless it is someone else's.
    fn rebase(&self, head: &CommitId, old_base: &CommitId, plan: &SyncPlan) -> Result<CommitId> {
        let (repository, proved) = (self.repository, &self.state.progress.tree);
        let (mut tip, mut tree) =
            (self.state.start.base.clone(), self.state.start.base_tree.clone());
        let commits = repository.log(head, &[old_base, &tip])?;
        for (number, commit) in (1..).zip(&commits) {
            let takes_rest = number == commits.len() && commit.message.contains(RUN_TRAILER);
            let next =
                if takes_rest { Some(proved.clone()) } else { self.pick(commit, &tree, head)? };
            let Some(next) = next.filter(|next| !takes_rest || *next != tree) else { continue };
            (tip, tree) = (repository.copy_commit(commit, &next, &tip)?, next);
        }
        if tree == *proved {
            return Ok(tip);
        }
        let subject = format!("Adapt the change to {}", plan.onto);
        repository.commit(proved, &tip, &self.sync_message(&subject, plan))
    }

    /// `tree` with the commit's change, or `None` if it has that change already. A file that is in
    /// conflict is taken from the tree that passed, without the edits of the commits up to `head`.
    fn pick(
        &self,
        commit: &LoggedCommit,
        tree: &TreeId,
        head: &CommitId,
    ) -> Result<Option<TreeId>> {
        let (repository, proved) = (self.repository, &self.state.progress.tree);
        let (own, head) = (repository.tree_of(&commit.id)?, repository.tree_of(head)?);
        let [ours, theirs] = repository.commits_from(&commit.parent, [tree, &own])?;
        let merged = repository.merge_commits(&ours, &theirs)?;
        if merged.is_clean() {
            return Ok(Some(merged.tree).filter(|it| it != tree));
        }
        let mut edits: Vec<TreeEdit> = Vec::new();
        for Difference { path, mut new, .. } in repository.differences(&merged.tree, proved)? {
            let name = path.to_string_lossy();
            if !merged.conflicts.iter().any(|it| *it == name) {
                continue;
            }
            let text = |tree| -> Result<Option<String>> {
                let bytes = repository.small_file_in(tree, &name, LARGEST_TEXT)?;
                Ok(bytes.and_then(|it| String::from_utf8(it).ok()))
            };
            if let (Some(own), Some(head), Some(proved)) =
                (text(&own)?, text(&head)?, text(proved)?)
            {
                let content = text::without_edits(&own, &head, &proved);
                new = Some(repository.store_file(content, new.as_ref())?);
            }
            edits.push((path, new));
        }
        repository.edit_tree(&merged.tree, &edits, &std::env::temp_dir()).map(Some)
    }

    fn sync_message(&self, subject: &str, plan: &SyncPlan) -> String {
        let files = text::bounded(plan.conflicts.iter().map(|it| format!("  {it}")), 50).join("\n");
        let merged = self.state.start.parent.as_ref().map(|parent| &parent.tree);
        let mut words = vec![subject.to_owned()];
        if !files.is_empty() {
            words.push(format!("Conflicts were resolved in:\n{files}"));
        } else if merged != Some(&self.state.progress.tree) {
            words.push("Some files were edited after the merge, so that the checks pass.".into());
        }
        let words = text::without_directives(&words.join("\n\n"));
        format!("{words}\n\n{RUN_TRAILER} {}\n", self.state.start.run)
    }
}
