//! Issues in and pull requests out, through the user's own `gh`.

use std::time::Duration;

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::pipeline::{PullRequest, State};
use crate::process::{Command, Environment};
use crate::text;
use crate::workspace::Project;

const PATIENCE: Duration = Duration::from_secs(300);

/// Before anyone is paid for a change that could not be published.
pub fn check(project: &Project) -> Result<()> {
    gh(project)?;
    project.repository.push_remote().map(drop)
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

/// Pushes the run's branch, and returns the address of its pull request.
pub fn publish(
    project: &Project,
    state: &State,
    wish: &PullRequest,
    report: &str,
) -> Result<String> {
    let retry = format!("the branch is safe; `karajan resume {}` tries again", state.start.run);
    try_to_publish(project, state, wish, report).map_err(|error| error.hint(retry))
}

fn try_to_publish(
    project: &Project,
    state: &State,
    wish: &PullRequest,
    report: &str,
) -> Result<String> {
    let (branch, remote) = (state.branch(), project.repository.push_remote()?);
    // The lease lets a revision replace what this run pushed, and nothing that anyone added to it.
    let lease =
        state.published.as_ref().map(|(commit, _)| format!("--force-with-lease={branch}:{commit}"));
    let push =
        Command::new("git", &project.repository.root).env("GIT_TERMINAL_PROMPT", "0").arg("push");
    succeed(push.args(lease).args(["--", &remote, &format!("refs/heads/{branch}")]))?;

    let body = tempfile::NamedTempFile::new()?;
    let closes = wish.issue.map(|number| format!("\nCloses #{number}\n")).unwrap_or_default();
    fs_err::write(body.path(), format!("{report}{closes}"))?;
    let list = ["pr", "list", "--head", &branch, "--json", "url", "--jq", ".[].url"];
    if let Some(url) = succeed(gh(project)?.args(list))?.lines().next() {
        succeed(gh(project)?.args(["pr", "edit", &branch, "--body-file"]).arg(body.path()))?;
        return Ok(url.to_owned());
    }
    let base = wish
        .base
        .as_ref()
        .map(|base| format!("--base={}", base.trim_start_matches(&format!("{remote}/"))));
    let create = gh(project)?.args(["pr", "create", "--head", &branch]).args(base);
    let title = format!("--title={}", text::headline(&state.start.title, 100));
    let printed = succeed(create.args([&title, "--body-file"]).arg(body.path()))?;
    Ok(printed.lines().last().unwrap_or_default().to_owned())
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
