//! The account that `gh` is logged in to: its name, and whether its token can open a pull request.

use std::time::Duration;

use regex::regex;
use tracing::debug;

use super::github::gh;
use crate::error::Result;
use crate::workspace::Repository;

const TIMEOUT: Duration = Duration::from_secs(30);

/// The account's name, unless GitHub does not say, as for an app's token.
pub(super) fn login(repository: &Repository, host: &str) -> Result<Option<String>> {
    let printed = ask_about_user(repository, host, "--jq=.login")?;
    debug!("`gh`'s account on {host} is `{}`", printed.trim());
    Ok(regex!(r"^[A-Za-z0-9_-]+$").find(printed.trim()).map(|it| it.as_str().to_owned()))
}

/// Whether the token is a classic one with neither `repo` nor `public_repo`. `status` is what
/// `gh auth status` printed for the host. Other kinds of token have no scopes.
pub(super) fn lacks_scope(repository: &Repository, host: &str, status: &str) -> Result<bool> {
    // The active account comes first.
    let heading = regex!(r"Logged in to|Failed to log in|Timeout trying");
    let active = heading.find_iter(status).nth(1).map_or(status, |it| &status[..it.start()]);
    let listed = |text: &str| {
        let line = regex!(r"(?i-u)(?:token |x-oauth-)scopes:").splitn(text, 2).nth(1)?;
        line.lines().next().map(str::to_owned)
    };
    let mut scopes = listed(active);
    // Older releases only say that `repo` is missing, also where `public_repo` would do.
    if scopes.is_none() && active.contains("missing required scope") {
        scopes = listed(&ask_about_user(repository, host, "--include")?);
    }
    debug!("the scopes of `gh`'s token are {scopes:?}");
    let suffices = regex!(r"(?:^|[ ,'])(?:public_)?repo(?:$|[ ,'])");
    Ok(scopes.is_some_and(|it| !it.trim().is_empty() && !suffices.is_match(&it)))
}

/// What `gh api user` prints with this flag, or nothing if it fails.
fn ask_about_user(repository: &Repository, host: &str, flag: &str) -> Result<String> {
    let output =
        gh(repository)?.args(["api", "user", "--hostname", host, flag]).capture(TIMEOUT)?;
    Ok(if output.exit.success() { output.stdout } else { String::new() })
}
