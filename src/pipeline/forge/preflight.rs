//! The checks, before any agent is paid, that the result can be pushed and get its pull request.
//! None of them writes anything, and what cannot be found out is no reason to refuse.

use regex::regex;
use tracing::debug;

use super::address::{RepositoryAddress, is_url};
use super::hosted::HostedRepository;
use super::{Destination, fork};
use crate::error::{Error, Result};
use crate::pipeline::{RunOptions, RunParent, RunStart};
use crate::workspace::{CommitId, Repository};

/// Checks a new run that starts from `base`, if it is to publish. Returns what to warn of.
pub fn check_new_run(
    repository: &Repository,
    options: &RunOptions,
    base: &CommitId,
) -> Result<Vec<String>> {
    let destination = options.pull_request.as_ref().and_then(|it| it.destination.as_ref());
    let Some(destination) = destination else { return Ok(Vec::new()) };
    let mut notices = check_github(repository, destination, options.parent.as_ref())?;
    check_push(repository, &destination.push_remote, base, true)?;
    if options.parent.is_none() {
        notices.extend(fork_notice(repository, destination)?);
    }
    Ok(notices)
}

/// Checks a stopped run before it goes on. A remote that does not answer is let pass, since the
/// run can be finished without it.
pub fn check_resumed_run(repository: &Repository, start: &RunStart) -> Result<()> {
    let destination = start.pull_request.as_ref().and_then(|it| it.destination.as_ref());
    let Some(destination) = destination else { return Ok(()) };
    let checked = check_github(repository, destination, start.parent.as_deref())
        .and_then(|_| check_push(repository, &destination.push_remote, &start.base, false));
    checked.map_err(|error| match error.hint.clone() {
        Some(hint) => {
            let run = &start.run;
            error
                .hint(format!("{hint}\nor go on for now with `karajan resume {run} --no-pr-check`"))
        }
        None => error,
    })
}

/// Asks GitHub about the repository that gets the pull request, and the one that gets the branch.
fn check_github(
    repository: &Repository,
    destination: &Destination,
    parent: Option<&RunParent>,
) -> Result<Vec<String>> {
    if parent.is_some_and(|it| !needs_github(it)) {
        debug!("the follow-up run can be published without `gh`");
        return Ok(Vec::new());
    }
    let Destination { remote, push_remote, .. } = destination;
    let ask = |remote: &str| {
        let address = RepositoryAddress::of_remote(repository, remote)?;
        let hosted = HostedRepository::ask(repository, address.as_ref())?;
        let name = address.as_ref().map_or_else(|| remote.to_owned(), RepositoryAddress::short);
        if hosted.is_archived {
            let problem = format!("{name} is archived, so it takes no branch and no pull request");
            return Err(Error::usage(problem, "unarchive it on GitHub, or leave out --pr"));
        }
        Ok((name, address, hosted))
    };
    let ((base_name, _, base), (name, address, head)) = (ask(remote)?, ask(push_remote)?);
    // Without an address, `gh` may have described another remote's repository.
    if head.denies_push && (address.is_some() || repository.remotes()?.len() == 1) {
        return Err(Error::usage(
            format!("`gh`'s account may not push to {name}"),
            "work in a fork, which `gh repo fork --remote` sets up, or check `gh auth status`",
        ));
    }
    let is_root = |it: &HostedRepository| it.address.is_some() && it.parent.is_none();
    let are_unrelated = is_root(&base) && is_root(&head) && base.address != head.address;
    let unrelated = are_unrelated.then(|| {
        format!("{name} is no fork of {base_name}, so GitHub may refuse the pull request")
    });
    let trouble = base.trouble.or(head.trouble);
    let unknown =
        trouble.map(|it| format!("whether a pull request can be opened is not known: {it}"));
    Ok(unrelated.into_iter().chain(unknown).collect())
}

/// Whether a follow-up run has more to do on GitHub than to renew the description.
fn needs_github(parent: &RunParent) -> bool {
    parent.url.is_none()
        || parent.sync.as_ref().is_none_or(|plan| plan.retargets)
        || !parent.unsent.is_empty()
}

/// Tries a push that sends nothing. git has credentials of its own, which may be another account's
/// than `gh`'s, or only allow reading.
fn check_push(
    repository: &Repository,
    remote: &str,
    commit: &CommitId,
    must_answer: bool,
) -> Result<()> {
    let branch = format!("karajan/trial-{commit:.12}");
    let Err(error) = repository.try_push(remote, &branch, commit) else { return Ok(()) };
    let denial = regex!(
        r"(?i-u)denied|error: 40[13]|authentication failed|could not read (username|password)|repository not found|read[ -]only"
    );
    if error.is_interrupt() {
        Err(error)
    } else if denial.is_match(&error.message) {
        Err(Error::usage(
            format!("git may not push to {remote}: {error}"),
            "give git credentials that may, as `gh auth setup-git` does, or work in a fork, which \
             `gh repo fork --remote` sets up",
        ))
    } else if must_answer && !error.message.contains("does not support dry-run") {
        Err(Error::usage(
            format!("git cannot reach {remote} to push to it: {error}"),
            format!("make `git push --dry-run {remote} HEAD` work without a prompt"),
        ))
    } else {
        debug!("whether {remote} takes a push stays unknown: {error}");
        Ok(())
    }
}

/// Says which repository gets the pull request, where the user of a fork may expect the other.
fn fork_notice(repository: &Repository, destination: &Destination) -> Result<Option<String>> {
    let Destination { remote, branch, push_remote } = destination;
    let name = |remote: &str| -> Result<String> {
        let address = RepositoryAddress::of_remote(repository, remote)?;
        Ok(address.map_or_else(|| remote.into(), |it| it.short()))
    };
    if is_url(remote) && remote != push_remote {
        let (parent, own) = (name(remote)?, name(push_remote)?);
        return Ok(Some(format!(
            "{own} is a fork, so the pull request goes to {parent}; \
             `gh repo set-default {own}` keeps pull requests in the fork"
        )));
    }
    let parent = if remote == push_remote { fork::parent_of(repository, remote)? } else { None };
    let Some(parent) = parent else { return Ok(None) };
    let (parent, own) = (name(&parent)?, name(remote)?);
    let stays = format!("the pull request stays in the fork {own}, and aims at its `{branch}`");
    Ok(Some(if destination.is_stacked() {
        format!("{stays}; once that is merged, `karajan sync` opens one in {parent}")
    } else {
        format!("{stays}; for one in {parent}, start from a commit of a branch there")
    }))
}
