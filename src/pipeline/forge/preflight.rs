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
    let base = AskedRemote::ask(repository, remote)?;
    let head = AskedRemote::ask(repository, push_remote)?;
    if let Some(archived) = [&head, &base].into_iter().find(|it| it.hosted.is_archived) {
        let name = &archived.name;
        let problem = format!("{name} is archived, so it takes no branch and no pull request");
        return Err(Error::usage(problem, hint_for_archived(destination, &head)));
    }
    if base.hosted.lacks_scope {
        let host = base.address.as_ref().map_or("HOST", |it| &it.host);
        return Err(Error::usage(
            "`gh`'s token has neither the scope `repo` nor `public_repo`, so it cannot open a pull \
             request",
            format!(
                "run `gh auth refresh --hostname {host} --scopes repo`, or give that scope to the \
                 token in GH_TOKEN or GITHUB_TOKEN if set"
            ),
        ));
    }
    check_related(repository, push_remote, &base, &head)?;
    // Without an address, `gh` may have described another remote's repository.
    if head.hosted.denies_push && (head.address.is_some() || repository.remotes()?.len() == 1) {
        return Err(Error::usage(
            format!("`gh`'s account may not push to {}", head.name),
            "work in a fork of your own, which `gh repo fork --remote` sets up, name another fork \
             with `git config remote.pushDefault REMOTE`, or check `gh auth status`",
        ));
    }
    let trouble = base.hosted.trouble.or(head.hosted.trouble);
    let unknown =
        trouble.map(|it| format!("whether a pull request can be opened is not known: {it}"));
    Ok(Vec::from_iter(unknown))
}

/// A remote, with what GitHub says about its repository.
struct AskedRemote {
    /// `OWNER/NAME`, or the remote's own name if it has no address.
    name: String,
    address: Option<RepositoryAddress>,
    hosted: HostedRepository,
}

impl AskedRemote {
    fn ask(repository: &Repository, remote: &str) -> Result<Self> {
        let address = RepositoryAddress::of_remote(repository, remote)?;
        let hosted = HostedRepository::ask(repository, address.as_ref())?;
        let name = address.as_ref().map_or_else(|| remote.to_owned(), RepositoryAddress::short);
        Ok(Self { name, address, hosted })
    }
}

/// What to do about an archived repository. The user of a fork can hardly unarchive its parent.
fn hint_for_archived(destination: &Destination, head: &AskedRemote) -> String {
    let Destination { remote, branch, push_remote } = destination;
    if head.hosted.is_archived || is_url(push_remote) {
        return "unarchive it on GitHub, or leave out --pr".into();
    }
    let hint =
        format!("keep the pull request in the fork with `--base-branch {push_remote}/{branch}`");
    if is_url(remote) {
        format!("{hint}, or with `gh repo set-default {}`", head.name)
    } else {
        hint
    }
}

/// Fails if it is known that no pull request in `base` can come from a branch in `head`.
fn check_related(
    repository: &Repository,
    push_remote: &str,
    base: &AskedRemote,
    head: &AskedRemote,
) -> Result<()> {
    if head.address.is_none() {
        return check_local_remote(repository, push_remote, &head.hosted);
    }
    if base.address.is_none() || base.address == head.address {
        return Ok(());
    }
    let roots = base.hosted.root(repository)?.zip(head.hosted.root(repository)?);
    debug!("the two repositories descend from {roots:?}");
    if roots.is_none_or(|(one, other)| one == other) {
        return Ok(());
    }
    let (name, base_name) = (&head.name, &base.name);
    Err(Error::usage(
        format!("{name} is no fork of {base_name}, so no pull request can come from it"),
        format!(
            "name a fork of {base_name} with `git config remote.pushDefault REMOTE`, or aim at a \
             branch of {name} with --base-branch"
        ),
    ))
}

/// Fails if the branch would go to a local path, while `gh` has `found` another remote's repository.
fn check_local_remote(
    repository: &Repository,
    local: &str,
    found: &HostedRepository,
) -> Result<()> {
    let push_url = repository.config_value(&format!("remote.{local}.pushurl"))?;
    if found.address.is_none() || push_url.is_some_and(|it| is_url(&it)) {
        return Ok(());
    }
    let name = found.address.as_ref().map(RepositoryAddress::short).unwrap_or_default();
    for remote in repository.remotes()? {
        let address = RepositoryAddress::of_remote(repository, &remote)?;
        if address.is_some_and(|it| it.short().eq_ignore_ascii_case(&name)) {
            return Err(Error::usage(
                format!(
                    "the branch would go to {local}, which is not on GitHub, so no pull request in \
                     {name} can come from it"
                ),
                format!(
                    "start with `--base-branch {remote}/BRANCH`, and let no remote.pushDefault name \
                     {local}; if {local} passes its branches on, set GH_REPO={name}"
                ),
            ));
        }
    }
    Ok(())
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

/// Says which repository gets the branch and which the pull request, where there are two.
fn fork_notice(repository: &Repository, destination: &Destination) -> Result<Option<String>> {
    let Destination { remote, branch, push_remote } = destination;
    let name = |remote: &str| -> Result<String> {
        let address = RepositoryAddress::of_remote(repository, remote)?;
        Ok(address.map_or_else(|| remote.into(), |it| it.short()))
    };
    if remote != push_remote {
        let (parent, own) = (name(remote)?, name(push_remote)?);
        let mut notice = format!("the branch goes to {own}, and the pull request goes to {parent}");
        if is_url(remote) {
            notice += &format!("; `gh repo set-default {own}` keeps pull requests in the fork");
        }
        return Ok(Some(notice));
    }
    let Some(parent) = fork::parent_of(repository, remote)? else { return Ok(None) };
    let (parent, own) = (name(&parent)?, name(remote)?);
    let stays = format!("the pull request stays in the fork {own}, and aims at its `{branch}`");
    Ok(Some(if destination.is_stacked() {
        format!("{stays}; once that is merged, `karajan sync` opens one in {parent}")
    } else {
        format!("{stays}; for one in {parent}, start from a commit of a branch there")
    }))
}
