//! What GitHub says about a repository, and whether `gh` is logged in to ask.
//!
//! Only an answer that is understood counts. `gh auth status` also fails without a network, and a
//! script in the place of `gh` may say nothing at all.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use regex::regex;
use serde_json::Value;
use tracing::debug;

use super::account;
use super::address::RepositoryAddress;
use super::github::{failure, gh};
use crate::error::{Error, Result};
use crate::text;
use crate::workspace::Repository;

const TIMEOUT: Duration = Duration::from_secs(30);
/// `gh` 2.4 knows all of these.
const FIELDS: &str = "nameWithOwner,parent,isInOrganization,isArchived,viewerPermission";
/// The exit code with which `gh` asks for a login.
const NEEDS_LOGIN: i32 = 4;
/// How far a chain of forks is followed.
const MOST_ANCESTORS: usize = 5;

/// The answers so far, by address, since finding a destination and checking it ask the same.
static ANSWERS: Mutex<BTreeMap<String, HostedRepository>> = Mutex::new(BTreeMap::new());

/// A repository as GitHub describes it. The default value says that nothing is known.
#[derive(Debug, Clone, Default)]
pub(super) struct HostedRepository {
    /// Its address now, which differs from a remote's if it has been renamed.
    pub address: Option<RepositoryAddress>,
    /// The repository that it is a fork of.
    pub parent: Option<RepositoryAddress>,
    pub is_in_organization: bool,
    pub is_archived: bool,
    /// Whether `gh`'s account is known to lack the right to push. GitHub does not say for an app.
    pub denies_push: bool,
    /// Whether `gh`'s token is known to lack the scope that a pull request needs.
    pub lacks_scope: bool,
    /// Why `gh` gave no answer, if it failed.
    pub trouble: Option<String>,
}

impl HostedRepository {
    /// Asks about the repository at `address`, or else the one that `gh` finds by itself. It is a
    /// usage error if `gh` is missing, is not logged in there, or knows no such repository.
    pub fn ask(repository: &Repository, address: Option<&RepositoryAddress>) -> Result<Self> {
        let key = address.map(ToString::to_string).unwrap_or_default();
        let answers = || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = answers().get(&key) {
            return Ok(known.clone());
        }
        let found = Self::ask_anew(repository, address)?;
        debug!("GitHub says about `{key}`: {found:?}");
        if found.trouble.is_none() {
            answers().insert(key, found.clone());
        }
        Ok(found)
    }

    /// [`Self::ask`] for a caller that can do without an answer.
    pub fn if_known(repository: &Repository, address: &RepositoryAddress) -> Result<Self> {
        match Self::ask(repository, Some(address)) {
            Err(error) if !error.is_interrupt() => Ok(Self::default()),
            answer => answer,
        }
    }

    /// The repository that this one is a fork of in the end, or itself, if GitHub says which.
    pub fn root(&self, repository: &Repository) -> Result<Option<RepositoryAddress>> {
        let mut hosted = self.clone();
        for _ in 0..MOST_ANCESTORS {
            let Some(parent) = hosted.parent else { return Ok(hosted.address) };
            hosted = Self::if_known(repository, &parent)?;
        }
        Ok(None)
    }

    fn ask_anew(repository: &Repository, address: Option<&RepositoryAddress>) -> Result<Self> {
        // The login comes first, so that nothing is sent to a host that `gh` does not know.
        let host = address.iter().flat_map(|it| ["--hostname", &it.host]);
        let login = gh(repository)?.args(["auth", "status"]).args(host).capture(TIMEOUT)?;
        let lacks_login = regex!(r"(?i-u)not logged in|not found among authenticated");
        let status = login.stdout + &login.stderr;
        if !login.exit.success() && lacks_login.is_match(&status) {
            return Err(no_login(address));
        }
        let lacks_scope = address.map(|it| account::lacks_scope(repository, &it.host, &status));
        let known = Self { lacks_scope: lacks_scope.transpose()? == Some(true), ..Self::default() };
        let view = gh(repository)?.args(["repo", "view"]).args(address.map(ToString::to_string));
        let view = view.args(["--json", FIELDS]).capture(TIMEOUT)?;
        if view.exit.success() {
            return match serde_json::from_str::<Value>(&view.stdout) {
                Ok(answer) => Ok(known.with_answer(&answer, address.map_or("", |it| &it.host))),
                Err(_) if login.exit.success() => Ok(known),
                Err(_) => Err(no_login(address)),
            };
        }
        let trouble = failure("repo view", view.exit.ending, &text::headline(&view.stderr, 200));
        match refusal(&view.stderr, address) {
            Some(error) => Err(error),
            None if view.exit.code() == Some(NEEDS_LOGIN) => Err(no_login(address)),
            None => Ok(Self { trouble: Some(trouble), ..known }),
        }
    }

    fn with_answer(self, answer: &Value, host: &str) -> Self {
        let address = |name: &str| RepositoryAddress::of_argument(name, host);
        let parent = &answer["parent"];
        let parent = parent["owner"]["login"].as_str().zip(parent["name"].as_str());
        Self {
            address: answer["nameWithOwner"].as_str().and_then(address),
            parent: parent.and_then(|(owner, name)| address(&format!("{owner}/{name}"))),
            is_in_organization: answer["isInOrganization"] == true,
            is_archived: answer["isArchived"] == true,
            denies_push: matches!(answer["viewerPermission"].as_str(), Some("READ" | "TRIAGE")),
            ..self
        }
    }
}

/// The error for what `gh` said, if that shows that no pull request can be opened.
fn refusal(said: &str, address: Option<&RepositoryAddress>) -> Option<Error> {
    let name = address.map_or_else(|| "the remote's repository".into(), ToString::to_string);
    let says = |words: &[&str]| words.iter().any(|it| said.contains(it));
    if says(&["none of the git remotes"]) {
        Some(Error::usage(
            "no remote of this repository is on a GitHub host that `gh` knows",
            "check `git remote -v`; for GitHub Enterprise, run `gh auth login --hostname HOST`",
        ))
    } else if says(&["Could not resolve to a Repository"]) {
        Some(Error::usage(
            format!("GitHub has no repository {name}, or does not show it to `gh`'s account"),
            "check the address in `git remote -v`, and the account in `gh auth status`",
        ))
    } else if says(&["SAML enforcement"]) {
        Some(Error::usage(
            format!("the organisation of {name} has not authorised `gh`'s token"),
            "authorise it for single sign-on, as `gh auth refresh` offers to",
        ))
    } else if says(&["HTTP 401", "401 Unauthorized", "Bad credentials"]) {
        Some(Error::usage(
            "GitHub refuses `gh`'s login, which may have expired",
            format!("run `{}`, or renew GH_TOKEN or GITHUB_TOKEN if set", login_command(address)),
        ))
    } else {
        None
    }
}

fn no_login(address: Option<&RepositoryAddress>) -> Error {
    let host = address.map_or("GitHub", |it| &it.host);
    let mut hint = format!("run `{}`, or set GH_TOKEN", login_command(address));
    if address.is_some_and(|it| it.host != "github.com") {
        let command = login_command(address);
        hint = format!("run `{command}`; if that host is no GitHub server, leave out --pr");
    }
    Error::usage(format!("`gh` is not logged in to {host}"), hint)
}

fn login_command(address: Option<&RepositoryAddress>) -> String {
    format!(
        "gh auth login{}",
        address.map(|it| format!(" --hostname {}", it.host)).unwrap_or_default()
    )
}
