//! Which repository on GitHub a git remote stands for, read as `gh` reads it.

use std::fmt::{self, Display};
use std::time::Duration;

use regex::regex;

use crate::error::Result;
use crate::process::Command;
use crate::workspace::Repository;

const GITHUB: &str = "github.com";
const SSH_TIMEOUT: Duration = Duration::from_secs(10);

/// The host, the owner and the name of a repository. GitHub ignores their case, and so does `==`.
#[derive(Debug, Clone)]
pub(super) struct RepositoryAddress {
    pub host: String,
    pub owner: String,
    pub name: String,
}

impl RepositoryAddress {
    /// The address of a remote, which is given by its name or its URL. `GH_REPO` stands in for a
    /// remote on another host, such as a mirror. Without that, a local path has no address.
    pub fn of_remote(repository: &Repository, remote: &str) -> Result<Option<Self>> {
        let url = url_of(repository, remote)?;
        let is_on = |named: &Self, it: &Self| it.host.eq_ignore_ascii_case(&named.host);
        let found = Self::of_url(&url).map(|it| it.with_real_host(repository, &url)).transpose()?;
        Ok(match Self::from_variable("GH_REPO") {
            Some(named) => found.filter(|it| is_on(&named, it)).or(Some(named)),
            None => found,
        })
    }

    /// The address in a URL as it is written, or `None` for a local path.
    pub fn of_url(url: &str) -> Option<Self> {
        let pattern = regex!(
            r"^(?:[a-z+]+://(?:[^@/]+@)?([\w.-]+)(?::\d+)?/|(?:[^@/]+@)?([\w.-]+):)([^/]+)/([^/]+?)(?:\.git)?/?$"
        );
        let [host, owner, name] = pattern.captures(url)?.extract().1.map(str::to_owned);
        Some(Self { host, owner, name })
    }

    /// The address that a variable such as `GH_REPO` holds.
    pub fn from_variable(name: &str) -> Option<Self> {
        Self::of_argument(&std::env::var(name).ok()?, &default_host())
    }

    /// The address in a form that `gh` takes: a URL, `HOST/OWNER/NAME`, or `OWNER/NAME` on `host`.
    pub fn of_argument(text: &str, host: &str) -> Option<Self> {
        let new = |host: &str, owner: &str, name: &str| {
            Some(Self { host: host.into(), owner: owner.into(), name: name.into() })
        };
        Self::of_url(text).or_else(|| match text.split('/').collect::<Vec<_>>()[..] {
            [owner, name] => new(host, owner, name),
            [host, owner, name] => new(host, owner, name),
            _ => None,
        })
    }

    /// `OWNER/NAME`.
    pub fn short(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }

    /// The name of the remote with this address, if there is one.
    pub fn named_remote(&self, repository: &Repository) -> Result<Option<String>> {
        for remote in repository.remotes()? {
            if Self::of_remote(repository, &remote)?.as_ref() == Some(self) {
                return Ok(Some(remote));
            }
        }
        Ok(None)
    }

    /// What git can be given to reach this repository: a remote's name, or else a URL in the form
    /// of that of `sibling`, a remote on the same host, so that the same credentials apply.
    pub fn as_remote(&self, repository: &Repository, sibling: &str) -> Result<Option<String>> {
        let url = url_of(repository, sibling)?;
        let path = regex!(r"[^/:]+/[^/]+?(\.git)?/?$");
        let replace = |it: &regex::Captures| self.short() + it.get(1).map_or("", |it| it.as_str());
        let derived = Self::of_url(&url).map(|_| without_login(&path.replace(&url, replace)));
        Ok(self.named_remote(repository)?.or(derived))
    }

    /// Replaces an alias from ssh's settings, such as `github-work`, with the host behind it.
    fn with_real_host(mut self, repository: &Repository, url: &str) -> Result<Self> {
        if !url.starts_with("http") && self.host != GITHUB {
            let ssh = Command::new("ssh", &repository.root).args(["-G", "--", &self.host]);
            let settings = match ssh.capture(SSH_TIMEOUT) {
                Err(error) if error.is_interrupt() => return Err(error),
                printed => printed.map(|it| it.stdout).unwrap_or_default(),
            };
            let real = settings.lines().find_map(|line| line.strip_prefix("hostname "));
            self.host = real.unwrap_or(&self.host).to_owned();
            if !self.host.contains('.') || self.host.starts_with("github.com-") {
                self.host = default_host();
            }
        }
        if self.host.ends_with(".github.com") {
            self.host = GITHUB.into();
        }
        Ok(self)
    }
}

impl PartialEq for RepositoryAddress {
    fn eq(&self, other: &Self) -> bool {
        self.to_string().eq_ignore_ascii_case(&other.to_string())
    }
}

impl Display for RepositoryAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.short())
    }
}

/// Whether a remote is given by its URL. No remote's name has a colon.
pub(super) fn is_url(remote: &str) -> bool {
    remote.contains(':')
}

/// The URL without a password or a token, so that it can be stored and shown.
pub(super) fn without_login(url: &str) -> String {
    regex!(r"^(https?://)[^@/]+@").replace(url, "$1").into_owned()
}

/// A remote's URL as it is set, unless only `url.*.insteadOf` makes an address of it.
fn url_of(repository: &Repository, remote: &str) -> Result<String> {
    let set = repository.config_value(&format!("remote.{remote}.url"))?;
    let set = set.unwrap_or_else(|| remote.into());
    if RepositoryAddress::of_url(&set).is_some_and(|it| it.host.contains('.')) {
        return Ok(set);
    }
    let expanded = repository.expanded_url(remote)?;
    Ok(if RepositoryAddress::of_url(&expanded).is_some() { expanded } else { set })
}

fn default_host() -> String {
    std::env::var("GH_HOST").ok().filter(|it| !it.is_empty()).unwrap_or_else(|| GITHUB.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_in_each_form_and_without_its_password() {
        for text in [
            "https://me:sesame@example.com/ann/shop.git",
            "ssh://git@example.com:22/ann/shop/",
            "git@example.com:ann/shop.git",
            "example.com/ann/shop",
            "ann/shop",
        ] {
            let address = RepositoryAddress::of_argument(text, "example.com").unwrap();
            assert_eq!(address.to_string(), "example.com/ann/shop");
        }
        for path in ["../a.b/ann/shop", "/srv/shop.git", "file:///ann/shop"] {
            assert_eq!(RepositoryAddress::of_url(path), None);
        }
        assert_eq!(without_login("https://me:sesame@a.b/c/d"), "https://a.b/c/d");
        assert_eq!(without_login("ssh://git@a.b/c/d"), "ssh://git@a.b/c/d");
    }
}
