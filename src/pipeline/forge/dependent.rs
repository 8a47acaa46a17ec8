//! Where the pull request of a run that comes after others goes: to its predecessor's branch, to a
//! branch with the merge of several, or to the branch that they have been merged into.

use std::collections::HashMap;

use tracing::debug;

use super::{Destination, fork};
use crate::error::{Error, Result};
use crate::pipeline::lifecycle::predecessors::{Predecessor, PredecessorResult};
use crate::pipeline::merged::branch_name;
use crate::pipeline::{Run, StartingPoint};
use crate::workspace::{CommitId, Repository};

/// Where a predecessor's result is on the remote. It is a usage error if it is not there, since the
/// push of its dependent would publish it.
pub fn published_result(
    repository: &Repository,
    predecessor: &Predecessor,
) -> Result<PredecessorResult> {
    let Predecessor { run, branch, targets, .. } = predecessor;
    let result = |start, destination| PredecessorResult { name: run.clone(), start, destination };
    let own_start = predecessor.own_start();
    let push_remote = predecessor.destination.as_ref().map(|it| it.push_remote.clone());
    let pushed = push_remote.map(|push_remote| {
        let there =
            Destination { remote: push_remote.clone(), branch: branch.clone(), push_remote };
        there.confirm(repository, &own_start).map(|()| there)
    });
    let error = match pushed
        .and_then(Result::ok)
        .map_or_else(|| Destination::find(repository, &own_start), Ok)
    {
        Ok(destination) => return Ok(result(own_start, Some(destination))),
        Err(error) => error,
    };
    // If the remote does not answer, the first error has said so.
    match merged_on_remote(repository, std::slice::from_ref(predecessor), targets) {
        Ok(Some((start, destination))) => Ok(result(start, Some(destination))),
        Ok(None) if !repository.remotes()?.is_empty() => Err(Error::usage(
            format!(
                "the result of run {run} is not on the remote, so no pull request can aim at it"
            ),
            format!(
                "push its branch {branch} first; if it has been merged, use --base-branch instead"
            ),
        )),
        Err(other) if other.is_interrupt() => Err(other),
        _ => Err(error),
    }
}

/// The destination for a run that starts from `merge`: a new branch beside its first predecessor's.
pub fn destination_of_merge(first: &Destination, merge: &CommitId) -> Destination {
    Destination { branch: merge_branch(merge), ..first.clone() }
}

fn merge_branch(merge: &CommitId) -> String {
    format!("karajan/after-{merge:.12}")
}

/// Makes sure that a dependent run has a branch to aim at, just before its first push. It pushes the
/// merge of several predecessors. If the predecessors have been merged while the run worked, and
/// the branch to aim at is gone, it returns the branch that they were merged into.
pub fn prepare_destination(
    repository: &Repository,
    run: &Run,
    destination: &Destination,
) -> Result<Option<Destination>> {
    let (start, Destination { remote, branch, .. }) = (&run.state.start, destination);
    let is_there = || repository.remote_branches(remote).map(|it| it.contains_key(branch));
    if start.after.is_empty() || is_there()? {
        return Ok(None);
    }
    if *branch == merge_branch(&start.base) {
        debug!(branch, "pushing the merge of the predecessors");
        // Another run with the same predecessors may be pushing the same commit.
        let pushed = repository.push(remote, branch, &start.base, None);
        return pushed.or_else(|error| is_there()?.then_some(()).ok_or(error)).map(|()| None);
    }
    let find = |id: &String| Predecessor::find(&run.folder.store, repository, id).ok();
    let Some(predecessors) = start.after.iter().map(find).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let merged = merged_on_remote(repository, &predecessors, &run.merge_targets(&HashMap::new()))?;
    let push_remote = destination.push_remote.clone();
    Ok(merged.map(|(_, merged_into)| Destination { push_remote, ..merged_into }))
}

/// The newest commit of the first branch on a remote into which all the `predecessors` have been
/// merged, and that branch as a destination. The branches of `targets` are tried, and then the
/// remote's default branch.
fn merged_on_remote(
    repository: &Repository,
    predecessors: &[Predecessor],
    targets: &[String],
) -> Result<Option<(StartingPoint, Destination)>> {
    let (remotes, known) =
        (repository.remotes()?, predecessors.iter().find_map(|it| it.destination.as_ref()));
    for remote in remotes_to_search(repository, known, targets)? {
        let (branches, default) =
            (repository.remote_branches(&remote)?, repository.remote_default_branch(&remote)?);
        let names =
            targets.iter().filter_map(|it| branch_name(it, &remotes)).chain(default.as_deref());
        for (name, commit) in names.filter_map(|it| branches.get_key_value(it)) {
            repository.fetch_if_missing(&remote, name, commit)?;
            let found = predecessors.iter().map(|it| it.is_in(repository, commit));
            if found.collect::<Result<Vec<_>>>()?.contains(&false) {
                continue;
            }
            let push_remote = known.map_or(&remote, |it| &it.push_remote).clone();
            let there = Destination { remote: remote.clone(), branch: name.clone(), push_remote };
            debug!("the predecessors have been merged into {there}");
            let (commit, reference) = (commit.clone(), Some(there.reference()));
            let start = StartingPoint { commit, reference, original_branch: None };
            let there =
                if known.is_some() { there } else { Destination::find(repository, &start)? };
            return Ok(Some((start, there)));
        }
    }
    Ok(None)
}

/// The remotes on which a predecessor may have been merged, given where its pull request went. A
/// fork's parent comes first, since the fork may have caught up with it.
fn remotes_to_search(
    repository: &Repository,
    known: Option<&Destination>,
    targets: &[String],
) -> Result<Vec<String>> {
    if let Some(known) = known.filter(|it| !it.is_stacked()) {
        return Ok(vec![known.remote.clone()]);
    }
    let remotes = repository.remotes()?;
    let is_named = |remote: &&String| {
        targets.iter().any(|it| it.starts_with(&format!("refs/remotes/{remote}/")))
    };
    let usual = remotes.iter().find(|it| *it == "origin").or(remotes.first());
    let mut found = Vec::from_iter(remotes.iter().filter(is_named).cloned());
    found.extend(usual.filter(|_| found.is_empty()).cloned());
    for own in found.clone() {
        if let Some(parent) = fork::parent_of(repository, &own)? {
            found.retain(|it| *it != parent);
            found.insert(0, parent);
        }
    }
    Ok(found)
}
