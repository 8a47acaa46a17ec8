//! Reads issues and opens pull requests on GitHub, through the user's own `gh`.

use std::fmt::Display;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::address::RepositoryAddress;
use super::hosted::HostedRepository;
use super::{Destination, description, fork, update};
use crate::error::{Error, Result};
use crate::pipeline::State;
use crate::process::{Command, Environment};
use crate::workspace::{Project, Repository};
use crate::{secrets, text};

const TIMEOUT: Duration = Duration::from_secs(300);

/// Fails if `gh` is missing, so that no agent is called for a change that could not be published.
pub fn check_installed(project: &Project) -> Result<()> {
    gh(&project.repository).map(drop)
}

/// The title and the body of an issue, as a task, and its repository if that is known.
pub fn read_issue(project: &Project, number: u64) -> Result<(String, Option<String>)> {
    /// The fields that `gh issue view` is asked for.
    #[derive(Deserialize)]
    struct GitHubIssue {
        title: String,
        body: String,
    }
    let repository = &project.repository;
    let view = gh(repository)?.args(["issue", "view", &number.to_string(), "--json", "title,body"]);
    // By itself, `gh` finds a fork's parent only by a remote, and prefers any `upstream`.
    let home = fork::home_of_issues(repository)?.map(|it| it.to_string());
    tracing::debug!("issue {number} is read from {home:?}");
    let view = view.args(home.iter().map(|it| format!("--repo={it}")));
    let found = succeed(view).and_then(|json| Ok(serde_json::from_str(&json)?));
    let GitHubIssue { title, body } = found.map_err(|error| {
        let problem = format!("could not read issue {number}: {error}");
        Error::usage(problem, "check the number, and `gh auth status`")
    })?;
    Ok((format!("{title}\n\n{}", body.replace("\r\n", "\n")), home))
}

/// Opens the pull request for the run's pushed branch, or gives an open one this report. Returns its
/// address.
pub(super) fn open_pull_request(
    repository: &Repository,
    state: &State,
    destination: &Destination,
    report: &str,
    warn: fn(String),
) -> Result<String> {
    let ends = PullRequestEnds::between(repository, &destination.remote, &destination.push_remote)?;
    let (branch, body) = (state.branch(), description::of_run(state, report, ends.base.as_ref()));
    if let Some(url) = ends.find(repository, &branch)? {
        return update::describe(repository, &url, Ok(body), warn).map(|()| url);
    }
    let file = tempfile::NamedTempFile::new()?;
    fs_err::write(file.path(), body)?;
    let head = ends.fork_owner.iter().fold(branch, |branch, owner| format!("{owner}:{branch}"));
    let base = format!("--base={}", destination.branch);
    let title = format!("--title={}", secrets::mask_values(&state.pull_request_title()));
    let create = ends.command(repository, "create")?.args(["--head", &head, &base, &title]);
    let printed = succeed(create.arg("--body-file").arg(file.path()))?;
    Ok(printed.lines().last().unwrap_or_default().to_owned())
}

/// The address of the open pull request for a branch of `push_remote`, if there is one. It may be
/// in that repository, in its parent, or in that of any other remote.
pub fn find_pull_request(
    repository: &Repository,
    push_remote: &str,
    branch: &str,
) -> Result<Option<String>> {
    let own = RepositoryAddress::of_remote(repository, push_remote)?;
    HostedRepository::ask(repository, own.as_ref())?;
    let likely = Vec::from_iter(fork::parent_of(repository, push_remote)?);
    let likely = [likely, vec![push_remote.to_owned()]].concat();
    let others = repository.remotes()?.into_iter().filter(|it| !likely.contains(it));
    for remote in likely.iter().cloned().chain(others) {
        let ends = PullRequestEnds::between(repository, &remote, push_remote)?;
        if ends.base.as_ref().map(|it| &it.host) != own.as_ref().map(|it| &it.host) {
            continue;
        }
        match ends.find(repository, branch) {
            Ok(None) => {}
            Err(error) if !error.is_interrupt() && !likely.contains(&remote) => {
                tracing::debug!("the pull requests of {remote} cannot be listed: {error}");
            }
            found => return found,
        }
    }
    Ok(None)
}

/// The two repositories of a pull request, as `gh` must be told of them. Among several remotes, it
/// would choose by rules of its own.
struct PullRequestEnds {
    /// The repository that gets the pull request, unless its remote has no address.
    base: Option<RepositoryAddress>,
    /// The owner of the repository that has the branch, if that is another one.
    fork_owner: Option<String>,
}

impl PullRequestEnds {
    fn between(repository: &Repository, remote: &str, push_remote: &str) -> Result<Self> {
        let base = RepositoryAddress::of_remote(repository, remote)?;
        let head = RepositoryAddress::of_remote(repository, push_remote)?;
        let Some(head) = head.filter(|it| Some(it) != base.as_ref()) else {
            return Ok(Self { base, fork_owner: None });
        };
        // GitHub follows a renamed owner in a URL, but not in the name of a branch.
        let head = HostedRepository::if_known(repository, &head)?.address.unwrap_or(head);
        let fork_owner = (Some(&head) != base.as_ref()).then_some(head.owner);
        Ok(Self { base, fork_owner })
    }

    /// The address of the branch's open pull request. `gh` lists those of every fork's branch of
    /// that name, and the others are other people's.
    fn find(&self, repository: &Repository, branch: &str) -> Result<Option<String>> {
        let is_ours = self.fork_owner.as_ref().map_or(".isCrossRepository | not".into(), |owner| {
            let owner = json!(owner.to_ascii_lowercase());
            format!(r#"(.headRepositoryOwner.login // "" | ascii_downcase) == {owner}"#)
        });
        let list = self.command(repository, "list")?.args(["--head", branch]);
        let list = list.args(["--json", "url,isCrossRepository,headRepositoryOwner", "--jq"]);
        let listed = succeed(list.arg(format!(".[] | select({is_ours}) | .url")))?;
        Ok(listed.lines().find(|it| !it.is_empty()).map(str::to_owned))
    }

    fn command(&self, repository: &Repository, verb: &str) -> Result<Command> {
        let base = self.base.as_ref().map(|it| format!("--repo={it}"));
        Ok(gh(repository)?.args(["pr", verb]).args(base))
    }
}

pub(super) fn gh(repository: &Repository) -> Result<Command> {
    let dir = &repository.root;
    let program = Environment::default().find_program("gh", dir).ok_or_else(|| {
        Error::usage("GitHub's `gh` is not on PATH", "install it, and run `gh auth login`")
    })?;
    // A user's setting that forces colours or a terminal would spoil the JSON.
    let mut env = Environment::default();
    ["CLICOLOR_FORCE", "GH_FORCE_TTY"].iter().for_each(|name| env.remove(name));
    Ok(Command::new(program, dir).envs(&env).env("GH_PROMPT_DISABLED", "1"))
}

/// Runs `gh` and returns its output. Fails unless it exits with 0.
pub(super) fn succeed(command: Command) -> Result<String> {
    let output = command.capture(TIMEOUT)?;
    if output.exit.success() {
        return Ok(output.stdout);
    }
    // Every command but `api` has subcommands.
    let length = if command.args.first().is_some_and(|it| it == "api") { 1 } else { 2 };
    let words = Vec::from_iter(command.args.iter().take(length).map(|it| it.to_string_lossy()));
    let said = text::excerpt(&output.stderr, 1000);
    Err(Error::failed(failure(&words.join(" "), output.exit.ending, &said)))
}

/// The words for a command of `gh`'s that failed, with what it said, if anything.
pub(super) fn failure(command: &str, ending: impl Display, said: &str) -> String {
    match said.trim() {
        "" => format!("`gh {command}` {ending}, and gave no reason"),
        said => format!("`gh {command}` {ending}: {said}"),
    }
}
