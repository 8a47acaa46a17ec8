//! One pull request in GitHub's API, which is reached through `gh api`.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::address::RepositoryAddress;
use super::github::{gh, succeed};
use super::hosted::HostedRepository;
use crate::error::{Error, Result};
use crate::process::Command;
use crate::workspace::Repository;

/// A pull request, with what is needed to ask GitHub about it.
pub struct PullRequestApi<'a> {
    repository: &'a Repository,
    pub url: String,
    host: String,
    pub(super) owner: String,
    pub(super) name: String,
    pub(super) number: u64,
}

/// Where a pull request stands.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullRequestStatus {
    pub state: PullRequestState,
    /// The branch that it aims at.
    #[serde(rename = "baseRefName")]
    pub target: String,
    #[serde(default)]
    pub body: String,
    /// `CONFLICTING` if it conflicts with its target.
    #[serde(default)]
    mergeable: String,
}

/// Whether a pull request is open.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum PullRequestState {
    Open,
    Closed,
    Merged,
}

impl PullRequestStatus {
    pub fn has_conflicts(&self) -> bool {
        self.mergeable == "CONFLICTING"
    }

    /// Why there is no more work on the pull request, or `None` if it is open.
    pub fn why_ended(&self) -> Option<&'static str> {
        match self.state {
            PullRequestState::Open => None,
            PullRequestState::Closed => Some("the pull request has been closed"),
            PullRequestState::Merged => Some("the pull request has been merged"),
        }
    }
}

impl<'a> PullRequestApi<'a> {
    /// The pull request with this address.
    pub fn at(repository: &'a Repository, url: &str) -> Result<Self> {
        static URL: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^https?://([^/]+)/([\w.-]+)/([\w.-]+)/pull/([0-9]{1,18})$")
                .expect("the pattern is valid")
        });
        let Some(found) = URL.captures(url) else {
            let problem = format!("`{url}` is not the address of a pull request on GitHub");
            return Err(Error::failed(problem));
        };
        let [host, owner, name, number] = found.extract().1.map(str::to_owned);
        let number = number.parse().unwrap_or_default();
        Ok(Self { repository, url: url.to_owned(), host, owner, name, number })
    }

    pub fn status(&self) -> Result<PullRequestStatus> {
        let fields = "state,baseRefName,body,mergeable";
        let view = gh(self.repository)?.args(["pr", "view", &self.url, "--json", fields]);
        Ok(serde_json::from_str(&succeed(view)?)?)
    }

    /// Changes some fields, such as `body`. `gh pr edit` is not used, since GitHub refuses what its
    /// older releases ask for.
    pub(super) fn update(&self, fields: &Value) -> Result<()> {
        send(self.request(&format!("pulls/{}", self.number))?, "PATCH", fields)
    }

    /// Reads a path below the repository.
    pub(super) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        Ok(serde_json::from_str(&succeed(self.request(path)?)?)?)
    }

    /// Reads each page of a list below the repository.
    pub(super) fn pages<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        read_pages(self.request(&format!("{path}?per_page=100"))?)
    }

    /// Reads a log. Newer releases of `gh` print one with colours only if a flag allows it, and
    /// older ones refuse that flag.
    pub(super) fn log(&self, path: &str) -> Result<String> {
        const FLAG: &str = "--allow-escape-sequences";
        match succeed(self.request(path)?) {
            Err(error) if error.message.contains(FLAG) => succeed(self.request(path)?.arg(FLAG)),
            read => read,
        }
    }

    /// Reads each page of a GraphQL query about the pull request, and returns the `pullRequest` of
    /// each. `fields` may use the variable `$endCursor`.
    pub(super) fn query<T: DeserializeOwned>(&self, fields: &str) -> Result<Vec<T>> {
        let query = format!(
            "query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {{ \
             repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{ {fields} }} }} }}"
        );
        let texts = [("query", &query), ("owner", &self.owner), ("name", &self.name)];
        let texts = texts.into_iter().flat_map(|(key, it)| ["-f".into(), format!("{key}={it}")]);
        let command = self.api()?.arg("graphql").args(texts);
        let pages: Vec<Value> =
            read_pages(command.args(["-F", &format!("number={}", self.number)]))?;
        let read = |page: &Value| Ok(T::deserialize(&page["data"]["repository"]["pullRequest"])?);
        pages.iter().map(read).collect()
    }

    /// Posts JSON to a path below the repository.
    pub(super) fn post(&self, path: &str, body: &Value) -> Result<()> {
        send(self.request(path)?, "POST", body)
    }

    /// Makes a GraphQL mutation.
    pub(super) fn mutate(&self, query: &str, variables: &Value) -> Result<()> {
        send(self.api()?.arg("graphql"), "POST", &json!({"query": query, "variables": variables}))
    }

    /// Fails with a usage error if `gh` is missing, or may not see the pull request's repository.
    pub fn check_login(&self) -> Result<()> {
        HostedRepository::ask(self.repository, Some(&self.address())).map(drop)
    }

    /// The remote for the pull request's repository, given the one that has its branch.
    pub fn remote(&self, push_remote: &str) -> Result<String> {
        let own = RepositoryAddress::of_remote(self.repository, push_remote)?;
        let other = (own != Some(self.address()))
            .then(|| self.address().as_remote(self.repository, push_remote));
        Ok(other.transpose()?.flatten().unwrap_or_else(|| push_remote.into()))
    }

    fn address(&self) -> RepositoryAddress {
        let [host, owner, name] = [&self.host, &self.owner, &self.name].map(String::clone);
        RepositoryAddress { host, owner, name }
    }

    fn request(&self, path: &str) -> Result<Command> {
        Ok(self.api()?.arg(format!("repos/{}/{}/{path}", self.owner, self.name)))
    }

    fn api(&self) -> Result<Command> {
        Ok(gh(self.repository)?.args(["api", "--hostname", &self.host]))
    }
}

/// Runs `gh api` with a body. That goes through a file, so that no text of it is an argument.
fn send(command: Command, method: &str, body: &Value) -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    fs_err::write(file.path(), body.to_string())?;
    succeed(command.args(["--method", method, "--input"]).arg(file.path())).map(drop)
}

/// Runs `gh api` for every page. It prints them one after another.
fn read_pages<T: DeserializeOwned>(command: Command) -> Result<Vec<T>> {
    let printed = succeed(command.arg("--paginate"))?;
    Ok(serde_json::Deserializer::from_str(&printed).into_iter().collect::<Result<_, _>>()?)
}
