//! Whose comments are instructions: those of people who may push, and of the bots that a setting
//! names. Anyone can comment on a public repository, and the agents can run commands.

use std::collections::BTreeMap;

use serde_json::Value;
use tracing::debug;

use super::api::PullRequestApi;
use super::comments::CommentAuthor;
use crate::error::{Error, Result};

/// What GitHub's REST API adds to the login of an app.
const BOT_SUFFIX: &str = "[bot]";
/// What anyone may read about who can push.
const PUSHERS: &str = "headRepositoryOwner { login } reviews(first: 100, after: $endCursor) { \
    pageInfo { hasNextPage endCursor } nodes { authorCanPushToRepository author { login } } }";

/// The answers so far to whether an author may give instructions, so that each is asked for once.
pub(super) struct AuthorTrust<'a> {
    api: &'a PullRequestApi<'a>,
    bots: &'a [String],
    known: BTreeMap<String, bool>,
}

impl<'a> AuthorTrust<'a> {
    pub fn new(api: &'a PullRequestApi, bots: &'a [String]) -> Self {
        Self { api, bots, known: BTreeMap::new() }
    }

    pub fn is_trusted(&mut self, author: Option<&CommentAuthor>) -> Result<bool> {
        let Some(author) = author else { return Ok(false) };
        if self.bots.iter().any(|name| is_named(author, name)) {
            return Ok(true);
        }
        let is_login = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        if is_app(author) || author.login.is_empty() || !author.login.chars().all(is_login) {
            return Ok(false);
        }
        if let Some(&known) = self.known.get(&author.login) {
            return Ok(known);
        }
        let may_push = self.may_push(&author.login)?;
        debug!("{} may push: {may_push}", author.login);
        self.known.insert(author.login.clone(), may_push);
        Ok(may_push)
    }

    /// A comment's "association" is not used, since a member or a collaborator may only be allowed
    /// to read.
    fn may_push(&self, login: &str) -> Result<bool> {
        let is_status = |error: &Error, code| error.message.contains(&format!("(HTTP {code})"));
        match self.api.get::<Value>(&format!("collaborators/{login}/permission")) {
            Ok(found) => Ok(matches!(found["permission"].as_str(), Some("admin" | "write"))),
            Err(error) if is_status(&error, 404) => Ok(false),
            // Only someone who may push can ask, which the author of a fork's pull request may not.
            Err(error) if is_status(&error, 403) => self.is_known_to_push(login),
            Err(error) => Err(error),
        }
    }

    /// Whether the account owns the repository or the fork, or GitHub says on one of its reviews
    /// that it may push. Every comment on the diff belongs to a review.
    fn is_known_to_push(&self, login: &str) -> Result<bool> {
        let vouches = |review: &Value| {
            review["author"]["login"] == login && review["authorCanPushToRepository"] == true
        };
        let names_it = |page: &Value| {
            page["headRepositoryOwner"]["login"] == login
                || page["reviews"]["nodes"].as_array().is_some_and(|all| all.iter().any(vouches))
        };
        Ok(self.api.owner == login || self.api.query::<Value>(PUSHERS)?.iter().any(names_it))
    }
}

fn is_app(author: &CommentAuthor) -> bool {
    author.kind == "Bot" || author.login.ends_with(BOT_SUFFIX)
}

/// Whether `name`, from the settings, means this author. With `[bot]` it means only an app.
fn is_named(author: &CommentAuthor, name: &str) -> bool {
    let login = author.login.trim_end_matches(BOT_SUFFIX);
    login.eq_ignore_ascii_case(name.trim_end_matches(BOT_SUFFIX))
        && (is_app(author) || !name.ends_with(BOT_SUFFIX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_person_cannot_pass_for_a_named_app() {
        let author =
            |login: &str, kind: &str| CommentAuthor { login: login.into(), kind: kind.into() };
        assert!(is_named(&author("linter", "Bot"), "linter[bot]"));
        assert!(is_named(&author("Linter[bot]", "Bot"), "linter"));
        assert!(!is_named(&author("linter", "User"), "linter[bot]"));
        assert!(!is_named(&author("linter2", "Bot"), "linter"));
    }
}
