//! Issues in and pull requests out, through the user's own `gh`.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::pipeline::{self, Destination, PullRequest, Run, RunOptions, StartingPoint, State};
use crate::process::{Command, Environment};
use crate::proof::Mark;
use crate::secrets;
use crate::text;
use crate::ui::Page;
use crate::workspace::{Project, Repository};

const PATIENCE: Duration = Duration::from_secs(300);

/// Before anyone is paid for a change that could not be published.
pub fn check(project: &Project) -> Result<()> {
    gh(project).map(drop)
}

/// Fixes where the order's run starts and where its pull request goes, if it is to have one.
/// It refuses a run whose push would publish commits of the user's.
pub fn aim(project: &Project, mut order: RunOptions) -> Result<RunOptions> {
    if let Some(wanted) = order.pull_request.take() {
        let start = order.starting_point(&project.repository)?;
        let destination = Some(Destination::find(&project.repository, &start)?);
        (order.start, order.pull_request) =
            (Some(start), Some(PullRequest { destination, ..wanted }));
    }
    Ok(order)
}

pub fn read_issue(project: &Project, number: u64) -> Result<String> {
    #[derive(Deserialize)]
    struct Issue {
        title: String,
        body: String,
    }
    let view = gh(project)?.args(["issue", "view", &number.to_string(), "--json", "title,body"]);
    let found = succeed(view).and_then(|json| Ok(serde_json::from_str(&json)?));
    let Issue { title, body } = found.map_err(|error| {
        Error::usage(
            format!("could not read issue {number}: {error}"),
            "check the number, and `gh auth status`",
        )
    })?;
    Ok(format!("{title}\n\n{}", body.replace("\r\n", "\n")))
}

/// Pushes the run's commits, and returns the address of its pull request.
pub fn publish(project: &Project, run: &Run, wanted: &PullRequest, report: &str) -> Result<String> {
    pipeline::scan_before_push(project, run)?;
    // The journal has a value as it is, if it has become a secret only since.
    let (state, report) = (&run.state, &secrets::mask_values(report));
    let retry = format!("the branch is safe; `karajan resume {}` tries again", state.start.run);
    try_to_publish(project, state, wanted, report).map_err(|error| error.hint(retry))
}

fn try_to_publish(
    project: &Project,
    state: &State,
    wanted: &PullRequest,
    report: &str,
) -> Result<String> {
    let (repository, branch) = (&project.repository, state.branch());
    let destination = push(repository, state, wanted)?;

    let body = tempfile::NamedTempFile::new()?;
    let closes = wanted.issue.map(|number| format!("\nCloses #{number}\n")).unwrap_or_default();
    fs_err::write(body.path(), format!("{report}{closes}"))?;
    let (repo, head) = name_on_github(repository, &destination, &branch)?;
    let pr = |verb: &str| gh(project).map(|gh| gh.args(["pr", verb]).args(&repo));
    let list = pr("list")?.args(["--head", &branch, "--json", "url", "--jq", ".[].url"]);
    if let Some(url) = succeed(list)?.lines().next() {
        succeed(pr("edit")?.args([&head, "--body-file"]).arg(body.path()))?;
        return Ok(url.to_owned());
    }
    let create = pr("create")?.args(["--head", &head, &format!("--base={}", destination.branch)]);
    let title =
        format!("--title={}", text::headline(&secrets::mask_values(&state.start.title), 100));
    let printed = succeed(create.args([&title, "--body-file"]).arg(body.path()))?;
    Ok(printed.lines().last().unwrap_or_default().to_owned())
}

/// Pushes the accepted commit, after a last look at what the remote has.
fn push(repository: &Repository, state: &State, wanted: &PullRequest) -> Result<Destination> {
    let (branch, tip) = (state.branch(), state.tip().0);
    let start = StartingPoint::of_run(repository, &state.start)?;
    let destination = match &wanted.destination {
        Some(destination) => destination.clone(),
        None => Destination::find(repository, &start).map_err(refusal)?,
    };
    let mut branches = repository.remote_branches(&destination.push_remote)?;
    let pushed = branches.remove(&branch).filter(|commit| state.own_commits.contains(commit));
    let published = state.published.as_ref().map(|(commit, _)| commit);
    // While the pull request's branch is there, the remote has all that lies below it.
    if pushed.is_none() || published.is_none() {
        destination.confirm(repository, &start).map_err(refusal)?;
    }
    // A revision may replace what this run pushed, and nothing that anyone added to it.
    repository.push(&destination.push_remote, &branch, tip, pushed.as_ref().or(published))?;
    if repository.reference(&format!("refs/heads/{branch}"))?.is_some_and(|it| it != *tip) {
        let notice =
            format!("{branch} has changed since the run; only the run's commits were pushed");
        Page::default().marked(Mark::Weak, notice).print_to_stderr();
    }
    Ok(destination)
}

/// Once the run is accepted, the advice on how to start one is of no use, and exit code 2 is untrue.
fn refusal(error: Error) -> Error {
    if error.is_interrupt() { error } else { Error::failed(format!("nothing was pushed: {error}")) }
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

/// The host, the owner and the name in a repository's address. `None` for a path.
fn parse_address(url: &str) -> Option<[String; 3]> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let host = r"(?:[a-z+]+://(?:[^@/]+@)?([\w.-]+)(?::\d+)?/|(?:[^@/]+@)?([\w.-]+):)";
        Regex::new(&format!(r"^{host}([^/]+)/([^/]+?)(?:\.git)?/?$")).expect("the pattern is valid")
    });
    Some(ADDRESS.captures(url)?.extract().1.map(str::to_owned))
}

fn gh(project: &Project) -> Result<Command> {
    let dir = project.dir();
    let program = Environment::default().find_program("gh", &dir).ok_or_else(|| {
        Error::usage("GitHub's `gh` is not on PATH", "install it, and run `gh auth login`")
    })?;
    Ok(Command::new(program, &dir).env("GH_PROMPT_DISABLED", "1"))
}

fn succeed(command: Command) -> Result<String> {
    let output = command.capture(PATIENCE)?;
    if output.exit.success() {
        return Ok(output.stdout);
    }
    let program = std::path::Path::new(&command.program).file_name().unwrap_or_default().display();
    let verb = command.args.first().map(|verb| verb.to_string_lossy()).unwrap_or_default();
    Err(Error::failed(format!(
        "`{program} {verb}` {}: {}",
        output.exit.ending,
        text::excerpt(&output.stderr, 1000)
    )))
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
