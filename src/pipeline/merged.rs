//! Whether runs have been merged, from git alone. `workspace/merged/` compares the commits, and this
//! file chooses which ones to compare.

use std::collections::{BTreeMap, HashMap};

use tracing::debug;

use super::{Destination, Predecessor, Run, RunStart, StartingPoint, State};
use crate::error::Result;
use crate::workspace::{CommitId, CommittedChange, Repository};

impl State {
    /// The run's change, as far as it has been committed.
    pub fn committed_change(&self) -> CommittedChange {
        let (tip, tree) = self.tip();
        CommittedChange { base: self.start.base.clone(), tip: tip.clone(), tree: tree.clone() }
    }
}

impl RunStart {
    /// The full names of the branches that the run started from and that its pull request aims at.
    /// A run of an earlier release stored only the branch that the user was on.
    pub(super) fn home_branches(&self) -> Vec<String> {
        let destination = self.pull_request.as_ref().and_then(|it| it.destination.as_ref());
        let aim = destination.map(Destination::reference);
        let own = self.base_reference.clone().filter(|it| !it.starts_with("refs/tags/"));
        let mut names: Vec<_> = own.into_iter().chain(aim).collect();
        if names.is_empty() && self.after.is_empty() {
            names.extend(self.original_branch.iter().map(|it| format!("refs/heads/{it}")));
        }
        names
    }
}

impl Run {
    /// The full names of the branches that the run may be merged into, the nearest first: its own
    /// home branches, and then those of its predecessors. `known` are runs that are loaded already.
    pub(super) fn merge_targets(&self, known: &HashMap<&str, &Run>) -> Vec<String> {
        let (mut names, mut ids) =
            (self.state.start.home_branches(), self.state.start.after.clone());
        let mut next = 0;
        while let Some(id) = ids.get(next).cloned() {
            next += 1;
            let load = || self.folder.store.find(Some(&id)).and_then(Run::load).ok();
            let start = known.get(&*id).map(|it| it.state.start.clone());
            let Some(start) = start.or_else(|| Some(load()?.state.start)) else {
                // The predecessor has been removed. It most likely started where the user was.
                let branch = &self.state.start.original_branch;
                names.extend(branch.iter().map(|it| format!("refs/heads/{it}")));
                continue;
            };
            names.extend(start.home_branches());
            let earlier: Vec<_> = start.after.into_iter().filter(|it| !ids.contains(it)).collect();
            ids.extend(earlier);
        }
        names
    }

    /// Whether the run's change has been merged, or `None` if git cannot tell.
    pub fn is_merged(&self, repository: &Repository) -> Option<bool> {
        if !self.has_result() {
            return Some(false);
        }
        // Later runs may have moved the branch on, and it is their commits that get merged.
        let later = self.folder.store.runs().unwrap_or_default().into_iter();
        let later = later.take_while(|it| it.id > self.folder.id).flat_map(Run::load);
        let mut runs: Vec<_> =
            later.filter(|it| it.state.branch() == self.state.branch()).collect();
        runs.push(self.clone());
        Self::are_merged(&runs, repository).pop().flatten()
    }

    /// [`Self::is_merged`] for each of these runs, which are sorted newest first.
    pub fn are_merged(runs: &[Self], repository: &Repository) -> Vec<Option<bool>> {
        let search = MergeSearch::new(runs, repository);
        search.and_then(|it| it.answers(runs)).unwrap_or_else(|error| {
            debug!("what is merged stays unknown: {error}");
            vec![None; runs.len()]
        })
    }

    /// Whether the run has had a verdict, and has commits that could be merged.
    fn has_result(&self) -> bool {
        let state = &self.state;
        (state.was_accepted || state.verdict().is_some()) && *state.tip().0 != state.start.base
    }
}

impl Predecessor {
    /// Whether its result is known to have been merged into the history of `commit`.
    pub(super) fn is_in(&self, repository: &Repository, commit: &CommitId) -> Result<bool> {
        let changes = MergeSearch::new(&[], repository)?.changes_of(&self.change, &self.branch)?;
        Ok(changes.iter().any(|change| repository.is_merged(change, commit) == Some(true)))
    }

    /// The local or remote-tracking branch that it is known to have been merged into.
    pub(super) fn merged_into(&self, repository: &Repository) -> Result<Option<StartingPoint>> {
        let search = MergeSearch::new(&[], repository)?;
        for (name, commit) in self.targets.iter().flat_map(|it| search.branches_like(it)) {
            if self.is_in(repository, commit)? {
                let (commit, reference) = (commit.clone(), Some(name.to_owned()));
                return Ok(Some(StartingPoint { commit, reference, original_branch: None }));
            }
        }
        Ok(None)
    }
}

/// The search for the merges of several runs.
struct MergeSearch<'a> {
    repository: &'a Repository,
    runs: HashMap<&'a str, &'a Run>,
    /// The commit of each local and remote-tracking branch, and its upstream, by its full name.
    branches: BTreeMap<String, (CommitId, String)>,
    remotes: Vec<String>,
}

impl<'a> MergeSearch<'a> {
    fn new(runs: &'a [Run], repository: &'a Repository) -> Result<Self> {
        let runs = runs.iter().map(|it| (it.folder.id.as_str(), it)).collect();
        Ok(Self {
            repository,
            runs,
            branches: repository.branches()?,
            remotes: repository.remotes()?,
        })
    }

    fn answers(&self, runs: &[Run]) -> Result<Vec<Option<bool>>> {
        let mut questions = Vec::new();
        for run in runs {
            let changes = || self.changes_of(&run.state.committed_change(), &run.state.branch());
            let changes = run.has_result().then(changes).transpose()?.unwrap_or_default();
            questions.push((changes, self.targets_of(run)));
        }
        let pairs = questions.iter().flat_map(|(changes, targets)| {
            changes.iter().flat_map(move |change| targets.iter().map(move |it| (change, *it)))
        });
        let mut found = self.repository.are_merged(&pairs.collect::<Vec<_>>()).into_iter();
        let (mut answers, mut merged_branches) = (Vec::new(), Vec::new());
        for (run, (changes, targets)) in runs.iter().zip(&questions) {
            let own: Vec<_> = found.by_ref().take(changes.len() * targets.len()).collect();
            if own.contains(&Some(true)) {
                merged_branches.push(run.state.branch());
            }
            let is_carried =
                run.state.was_accepted && merged_branches.contains(&run.state.branch());
            answers.push(if own.contains(&Some(true)) || is_carried {
                Some(true)
            } else {
                (changes.is_empty() || !(own.is_empty() || own.contains(&None))).then_some(false)
            });
        }
        Ok(answers)
    }

    /// A run's change, and the same with any commits that others have added to its branch. A
    /// squash of those, such as a formatter's, may have none of the run's own lines.
    fn changes_of(&self, own: &CommittedChange, branch: &str) -> Result<Vec<CommittedChange>> {
        let mut changes = vec![own.clone()];
        for (_, tip) in self.branches_like(&format!("refs/heads/{branch}")) {
            if changes.iter().all(|it| it.tip != *tip)
                && self.repository.is_ancestor(&own.tip, tip)?
            {
                let tree = self.repository.tree_of(tip)?;
                changes.push(CommittedChange { tip: tip.clone(), tree, ..own.clone() });
            }
        }
        Ok(changes)
    }

    /// The commits of the branches that the run may be merged into.
    fn targets_of(&self, run: &Run) -> Vec<&CommitId> {
        let own_branch = format!("/{}", run.state.branch());
        let names =
            run.merge_targets(&self.runs).into_iter().filter(|it| !it.ends_with(&own_branch));
        let mut commits = Vec::new();
        for (_, commit) in names.flat_map(|name| self.branches_like(&name)) {
            if !commits.contains(&commit) {
                commits.push(commit);
            }
        }
        commits
    }

    /// The full name and the commit of a branch, of its upstream, and of its namesakes here and on
    /// each remote.
    fn branches_like(&self, reference: &str) -> Vec<(&str, &CommitId)> {
        let Some(name) = branch_name(reference, &self.remotes) else { return Vec::new() };
        let tracking = self.remotes.iter().map(|remote| format!("refs/remotes/{remote}/{name}"));
        let upstream = self.branches.get(reference).map(|(_, upstream)| upstream.clone());
        let names = [format!("refs/heads/{name}")].into_iter().chain(upstream).chain(tracking);
        let found = names.filter_map(|it| self.branches.get_key_value(&it));
        found.map(|(name, (commit, _))| (name.as_str(), commit)).collect()
    }
}

/// The name of a local or remote-tracking branch without its remote, given its full name.
pub(super) fn branch_name<'a>(reference: &'a str, remotes: &[String]) -> Option<&'a str> {
    let on_remote = |remote: &String| {
        reference.strip_prefix("refs/remotes/")?.strip_prefix(remote.as_str())?.strip_prefix('/')
    };
    // A remote's name may have a slash in it, and then the longest one that fits is meant.
    let shortest = || remotes.iter().filter_map(on_remote).min_by_key(|it| it.len());
    reference.strip_prefix("refs/heads/").or_else(shortest)
}
