//! Which of the run's commits may still be rewritten.

use super::{RunProgress, State};

impl State {
    /// How many leading entries of `progress.commits` this run may neither replace nor give another
    /// message. The next commit has the last of them below it.
    pub fn fixed_commits(&self) -> usize {
        match (&self.start.parent, self.progress.accepted_commits) {
            (None, _) => self.accepted_commits_that_stay(),
            // `sync` makes and words its commits by rules of its own.
            (Some(_), 0) => self.progress.commits.len(),
            (Some(_), accepted) => accepted,
        }
    }

    /// How many of the commits that were accepted, and so may have been pushed, stay as they are. A
    /// revision still replaces the last one, and all of them if a secret got into a commit.
    fn accepted_commits_that_stay(&self) -> usize {
        let RunProgress { accepted_commits, commits, must_squash, tree, work, .. } = &self.progress;
        if !work.is_whole_change || self.tip().1 == tree {
            *accepted_commits
        } else if *must_squash {
            0
        } else {
            commits.len().saturating_sub(1).min(*accepted_commits)
        }
    }
}
