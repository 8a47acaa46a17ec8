//! The part of a repository's history that lies between some changes and their targets.

use std::collections::{BTreeSet, HashMap};

use super::{CommittedChange, GraphEvidence};
use crate::error::Result;
use crate::workspace::{CommitId, Repository};

/// The commits of some changes and their targets, back to the commit that all of them descend from.
/// A commit is named by its position, and parents come before their children.
pub(super) struct CommitGraph {
    pub commits: Vec<GraphCommit>,
    positions: HashMap<String, usize>,
}

/// One commit of a [`CommitGraph`].
pub(super) struct GraphCommit {
    pub id: String,
    tree: String,
    /// The id of the first parent, which may lie outside the graph.
    pub first_parent: Option<String>,
    parents: Vec<usize>,
}

impl CommitGraph {
    /// Reads the history of those commits in `pairs` that the repository still has.
    pub fn read(repository: &Repository, pairs: &[(&CommittedChange, &CommitId)]) -> Result<Self> {
        let named = pairs.iter().flat_map(|(change, target)| [&change.base, &change.tip, *target]);
        let mut heads = Vec::new();
        // The ids are from journals, which may have come with a clone.
        let is_id = |it: &&str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_hexdigit());
        for id in named.map(|it| &*it.0).filter(is_id).collect::<BTreeSet<_>>() {
            heads.extend(repository.reference(id)?.map(|it| it.0));
        }
        let mut graph = Self { commits: Vec::new(), positions: HashMap::new() };
        if heads.is_empty() {
            return Ok(graph);
        }
        let heads: Vec<_> = heads.iter().map(String::as_str).collect();
        let oldest = repository.git.ask(&[&["merge-base", "--octopus"], &heads[..]].concat())?;
        let below = oldest.map(|it| format!("^{it}^@\n")).unwrap_or_default();
        let format = ["--no-commit-header", "--format=%H %T %P"];
        let args = [&["rev-list", "--topo-order", "--reverse", "--stdin"], &format[..]].concat();
        let input = format!("{}\n{below}", heads.join("\n"));
        let listing = repository.git.feed(&args, input.as_bytes())?;
        String::from_utf8_lossy(&listing).lines().for_each(|line| graph.add(line));
        Ok(graph)
    }

    /// Adds a commit from a line with its id, its tree and its parents.
    fn add(&mut self, line: &str) {
        let words: Vec<_> = line.split_ascii_whitespace().collect();
        let [id, tree, parents @ ..] = &words[..] else { return };
        self.positions.insert((*id).into(), self.commits.len());
        self.commits.push(GraphCommit {
            id: (*id).into(),
            tree: (*tree).into(),
            first_parent: parents.first().map(|&it| it.into()),
            parents: parents.iter().filter_map(|&it| self.positions.get(it).copied()).collect(),
        });
    }

    /// What the commits say of each pair.
    pub fn weigh(&self, pairs: &[(&CommittedChange, &CommitId)]) -> Vec<GraphEvidence> {
        // Runs share their targets, and those of a batch their base too.
        let mut histories = HashMap::new();
        let ends = pairs.iter().flat_map(|(change, target)| [&change.base.0, &target.0]);
        for (id, &position) in ends.filter_map(|id| self.positions.get_key_value(id)) {
            histories.entry(id).or_insert_with(|| self.history_of(position));
        }
        let weigh = |(change, target): &(&CommittedChange, &CommitId)| match (
            histories.get(&change.base.0),
            histories.get(&target.0),
        ) {
            (Some(of_base), Some(of_target)) => self.weigh_one(change, of_base, of_target),
            _ => GraphEvidence::Settled(None),
        };
        pairs.iter().map(weigh).collect()
    }

    fn weigh_one(&self, change: &CommittedChange, base: &[bool], target: &[bool]) -> GraphEvidence {
        let tip = self.positions.get(&change.tip.0);
        if tip.is_some_and(|&it| target[it]) {
            return GraphEvidence::Settled(Some(true));
        }
        let later: Vec<_> = (0..target.len()).filter(|&it| target[it] && !base[it]).collect();
        if later.iter().any(|&it| self.commits[it].tree == change.tree.0) {
            return GraphEvidence::Settled(Some(true));
        }
        // Histories that never meet are most likely those of a shallow clone.
        if !base.iter().zip(target).any(|(in_base, in_target)| *in_base && *in_target) {
            return GraphEvidence::Settled(None);
        }
        if later.is_empty() {
            GraphEvidence::Settled(Some(false))
        } else {
            GraphEvidence::Later(later)
        }
    }

    /// For each commit, whether it is the one at `position` or an ancestor of that.
    fn history_of(&self, position: usize) -> Vec<bool> {
        let mut is_in = vec![false; self.commits.len()];
        is_in[position] = true;
        for at in (0..=position).rev() {
            if is_in[at] {
                self.commits[at].parents.iter().for_each(|&parent| is_in[parent] = true);
            }
        }
        is_in
    }
}
