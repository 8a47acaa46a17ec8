//! Reads issues and opens pull requests on GitHub, through the user's own `gh`.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::Deserialize;

use super::Destination;
use crate::error::{Error, Result};
use crate::pipeline::State;
use crate::process::{Command, Environment};
use crate::workspace::{Project, Repository};
use crate::{secrets, text};

const TIMEOUT: Duration = Duration::from_secs(300);

/// Fails if `gh` is missing, so that no agent is called for a change that could not be published.
pub fn check_installed(project: &Project) -> Result<()> {
    gh(project).map(drop)
}

/// The title and the body of an issue, as a task.
pub fn read_issue(project: &Project, number: u64) -> Result<String> {
    /// The fields that `gh issue view` is asked for.
    #[derive(Deserialize)]
    struct GitHubIssue {
        title: String,
        body: String,
    }
    let view = gh(project)?.args(["issue", "view", &number.to_string(), "--json", "title,body"]);
    let found = succeed(view).and_then(|json| Ok(serde_json::from_str(&json)?));
    let GitHubIssue { title, body } = found.map_err(|error| {
        let problem = format!("could not read issue {number}: {error}");
        Error::usage(problem, "check the number, and `gh auth status`")
    })?;
    Ok(format!("{title}\n\n{}", body.replace("\r\n", "\n")))
}

/// Opens the pull request for the run's pushed branch, or gives an open one this body. Returns its
/// address.
pub(super) fn open_pull_request(
    project: &Project,
    state: &State,
    destination: &Destination,
    report: &str,
) -> Result<String> {
    let (branch, body) = (state.branch(), tempfile::NamedTempFile::new()?);
    let issue = state.start.pull_request.as_ref().and_then(|it| it.issue);
    let closes = issue.map(|number| format!("\nCloses #{number}\n")).unwrap_or_default();
    // The report is masked again, since a value may have become a secret after it was journalled.
    fs_err::write(body.path(), format!("{}{closes}", secrets::mask_values(report)))?;
    let (repo, head) = name_on_github(&project.repository, destination, &branch)?;
    let pr = |verb: &str| gh(project).map(|gh| gh.args(["pr", verb]).args(&repo));
    let list = pr("list")?.args(["--head", &branch, "--json", "url", "--jq", ".[].url"]);
    if let Some(url) = succeed(list)?.lines().next() {
        succeed(pr("edit")?.args([&head, "--body-file"]).arg(body.path()))?;
        return Ok(url.to_owned());
    }
    let create = pr("create")?.args(["--head", &head, &format!("--base={}", destination.branch)]);
    let title = format!("--title={}", secrets::mask_values(&state.pull_request_title()));
    let printed = succeed(create.args([&title, "--body-file"]).arg(body.path()))?;
    Ok(printed.lines().last().unwrap_or_default().to_owned())
}

/// The address of the open pull request for a branch, if there is one.
pub fn find_pull_request(project: &Project, branch: &str) -> Result<Option<String>> {
    let list =
        gh(project)?.args(["pr", "list", "--head", branch, "--json", "url", "--jq", ".[].url"]);
    Ok(succeed(list)?.lines().next().map(str::to_owned))
}

/// The `--repo` argument, and the run's branch as `gh` must be told of it. Among several remotes,
/// `gh` would choose by rules of its own.
fn name_on_github(
    repository: &Repository,
    destination: &Destination,
    branch: &str,
) -> Result<(Option<String>, String)> {
    if repository.remotes()?.len() < 2 {
        return Ok((None, branch.into()));
    }
    let address = |remote: &str| -> Result<Option<[String; 3]>> {
        let url = repository.config_value(&format!("remote.{remote}.url"))?;
        Ok(parse_address(url.as_deref().unwrap_or(remote)))
    };
    let (base, fork) = (address(&destination.remote)?, address(&destination.push_remote)?);
    let head = match fork.filter(|_| destination.push_remote != destination.remote) {
        Some([_, owner, _]) => format!("{owner}:{branch}"),
        None => branch.into(),
    };
    // A host without a dot is an alias of ssh's, which `gh` knows only in a remote's address.
    let base = base.filter(|[host, ..]| host.contains('.') && !host.starts_with("github.com-"));
    Ok((base.map(|parts| format!("--repo={}", parts.join("/"))), head))
}

/// The host, the owner and the name in a repository's address, or `None` for a local path.
pub(super) fn parse_address(url: &str) -> Option<[String; 3]> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let host = r"(?:[a-z+]+://(?:[^@/]+@)?([\w.-]+)(?::\d+)?/|(?:[^@/]+@)?([\w.-]+):)";
        Regex::new(&format!(r"^{host}([^/]+)/([^/]+?)(?:\.git)?/?$")).expect("the pattern is valid")
    });
    Some(ADDRESS.captures(url)?.extract().1.map(str::to_owned))
}

pub(super) fn gh(project: &Project) -> Result<Command> {
    let dir = project.dir();
    let program = Environment::default().find_program("gh", &dir).ok_or_else(|| {
        Error::usage("GitHub's `gh` is not on PATH", "install it, and run `gh auth login`")
    })?;
    Ok(Command::new(program, &dir).env("GH_PROMPT_DISABLED", "1"))
}

/// Runs `gh` and returns its output. Fails unless it exits with 0.
pub(super) fn succeed(command: Command) -> Result<String> {
    let output = command.capture(TIMEOUT)?;
    if output.exit.success() {
        return Ok(output.stdout);
    }
    let verb = command.args.first().map(|verb| verb.to_string_lossy()).unwrap_or_default();
    let (ending, why) = (output.exit.ending, text::excerpt(&output.stderr, 1000));
    Err(Error::failed(format!("`gh {verb}` {ending}: {why}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_in_each_form_and_without_its_password() {
        for url in [
            "https://me:sesame@example.com/ann/shop.git",
            "ssh://git@example.com:22/ann/shop/",
            "git@example.com:ann/shop.git",
        ] {
            assert_eq!(parse_address(url).unwrap(), ["example.com", "ann", "shop"]);
        }
        for path in ["../a.b/ann/shop", "/srv/shop.git", "file:///ann/shop"] {
            assert_eq!(parse_address(path), None);
        }
    }
}
