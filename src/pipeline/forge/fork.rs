//! The two remotes of someone who works in a fork: the fork gets the branch, and its parent the
//! pull request.

use tracing::debug;

use super::account;
use super::address::{RepositoryAddress, without_login};
use super::hosted::HostedRepository;
use crate::error::Result;
use crate::workspace::Repository;

/// The usual name of the remote that pull requests go to, which `gh` prefers too.
const UPSTREAM: &str = "upstream";
/// The remote that the user has cloned.
const ORIGIN: &str = "origin";

/// The remote that takes the pull requests of `remote`, if that is a fork. It is a URL if the user
/// has no remote for it.
pub(super) fn parent_of(repository: &Repository, remote: &str) -> Result<Option<String>> {
    let own = RepositoryAddress::of_remote(repository, remote)?;
    let Some(own) = own.filter(|_| remote != UPSTREAM) else { return Ok(None) };
    let chosen = chosen_repository(repository, &own.host)?;
    // A workflow's own token can open a pull request in no other repository.
    let of_workflow = RepositoryAddress::from_variable("GITHUB_REPOSITORY");
    if chosen.as_ref().or(of_workflow.as_ref()) == Some(&own) {
        debug!("pull requests stay in {own}, which is the chosen repository");
        return Ok(None);
    }
    let hosted = HostedRepository::if_known(repository, &own)?;
    if hosted.address.is_some() && hosted.parent.is_none() {
        return Ok(None);
    }
    let has_upstream = repository.remotes()?.iter().any(|it| it == UPSTREAM);
    let upstream = has_upstream.then(|| RepositoryAddress::of_remote(repository, UPSTREAM));
    let named = chosen.or(upstream.transpose()?.flatten());
    let parent = match (named.filter(|it| it.host == own.host && *it != own), hosted.parent) {
        (Some(named), _) => named.as_remote(repository, remote)?,
        // A team that has no remote for the parent works in its fork.
        (None, Some(parent)) if hosted.is_in_organization => parent.named_remote(repository)?,
        (None, Some(parent)) => parent.as_remote(repository, remote)?,
        (None, None) => None,
    };
    debug!("the parent of {remote} is {parent:?}");
    Ok(parent)
}

/// The user's fork of `remote`, if they are meant to push there: `usual` if that is one, or else
/// any other if they may not push to `remote` itself. Someone else's fork is never picked, even if
/// the user may push to it.
pub(super) fn fork_of(
    repository: &Repository,
    remote: &str,
    usual: &str,
) -> Result<Option<String>> {
    let Some(address) = RepositoryAddress::of_remote(repository, remote)? else { return Ok(None) };
    // One remote can fetch from the parent and push to the fork.
    let push_url = repository.config_value(&format!("remote.{remote}.pushurl"))?;
    let is_fork = |it: RepositoryAddress| !it.owner.eq_ignore_ascii_case(&address.owner);
    if let Some(url) = push_url.filter(|it| RepositoryAddress::of_url(it).is_some_and(is_fork)) {
        return Ok(Some(without_login(&url)));
    }
    if remote != usual
        && parent_of(repository, usual)?.as_deref() == Some(remote)
        && is_own(repository, usual)?.unwrap_or(usual == ORIGIN)
    {
        return Ok(Some(usual.into()));
    }
    let hosted = HostedRepository::if_known(repository, &address)?;
    if !hosted.denies_push {
        return Ok(None);
    }
    let parent = hosted.address.or(Some(address));
    for other in repository.remotes()? {
        let Some(address) = RepositoryAddress::of_remote(repository, &other)? else { continue };
        let hosted = HostedRepository::if_known(repository, &address)?;
        if hosted.parent == parent
            && !hosted.denies_push
            && is_own(repository, &other)? == Some(true)
        {
            debug!("{remote} may not be pushed to, and {other} is the user's fork of it");
            return Ok(Some(other));
        }
    }
    Ok(None)
}

/// The repository whose issue a bare number means: the one that the user has chosen for `gh`, or
/// else the one that takes the current branch's pull requests. `None` leaves the choice to `gh`.
pub(super) fn home_of_issues(repository: &Repository) -> Result<Option<RepositoryAddress>> {
    let head = repository.full_name("HEAD")?.unwrap_or_default();
    let key = head.strip_prefix("refs/heads/").map(|branch| format!("branch.{branch}.remote"));
    let tracked = key.map(|key| repository.config_value(&key)).transpose()?.flatten();
    let remote = tracked.filter(|it| it != ".").unwrap_or_else(|| ORIGIN.into());
    let Some(own) = RepositoryAddress::of_remote(repository, &remote)? else { return Ok(None) };
    if let Some(chosen) = chosen_repository(repository, &own.host)? {
        return Ok(Some(chosen));
    }
    match parent_of(repository, &remote)? {
        Some(parent) => RepositoryAddress::of_remote(repository, &parent),
        None => Ok(HostedRepository::if_known(repository, &own)?.address.map(|_| own)),
    }
}

/// Whether `gh`'s account owns the remote's repository, if that can be found out.
fn is_own(repository: &Repository, remote: &str) -> Result<Option<bool>> {
    let Some(address) = RepositoryAddress::of_remote(repository, remote)? else { return Ok(None) };
    let Some(now) = HostedRepository::if_known(repository, &address)?.address else {
        return Ok(None);
    };
    Ok(account::login(repository, &now.host)?.map(|it| it.eq_ignore_ascii_case(&now.owner)))
}

/// The repository that `GH_REPO` or `gh repo set-default` names.
fn chosen_repository(repository: &Repository, host: &str) -> Result<Option<RepositoryAddress>> {
    if let Some(named) = RepositoryAddress::from_variable("GH_REPO") {
        return Ok(Some(named));
    }
    for remote in repository.remotes()? {
        match repository.config_value(&format!("remote.{remote}.gh-resolved"))?.as_deref() {
            Some("base") => return RepositoryAddress::of_remote(repository, &remote),
            Some(other) => return Ok(RepositoryAddress::of_argument(other, host)),
            None => {}
        }
    }
    Ok(None)
}
