//! Reads a pull request's comments and reviews, and posts the answers to them.
//!
//! `gh` acts as the user, so a comment's author does not say whether Karajan wrote it. Each answer
//! therefore ends in a mark that GitHub does not show, with the keys of the comments that it answers.

use serde::Deserialize;
use serde_json::{Value, json};
use tracing::debug;

use super::api::PullRequestApi;
use super::description::LONGEST_BODY;
use crate::error::Result;
use crate::pipeline::PreparedAnswer;
use crate::secrets;
use crate::text::markup;

const MARK_START: &str = "<!-- karajan answers";
const MARK_END: &str = "-->";
/// Only GraphQL says whether a thread is resolved.
const THREADS: &str = "reviewThreads(first: 50, after: $endCursor) { \
    pageInfo { hasNextPage endCursor } \
    nodes { id isResolved path line comments(first: 100) { \
    nodes { id body diffHunk state author { __typename login } } } } }";
const REPLY: &str = "mutation($threadId: ID!, $body: String!) { addPullRequestReviewThreadReply(\
    input: {pullRequestReviewThreadId: $threadId, body: $body}) { comment { id } } }";

/// All that has been said on a pull request.
#[derive(Debug, Default)]
pub(super) struct Discussion {
    pub threads: Vec<ReviewThread>,
    /// The comments of the conversation, and the texts of the reviews that still stand.
    pub remarks: Vec<PostedComment>,
}

/// The review comments on one place of the diff.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReviewThread {
    pub id: String,
    pub is_resolved: bool,
    pub path: Option<String>,
    /// The line in the newest commit, or `None` if that has changed since.
    pub line: Option<u64>,
    pub comments: Nodes<PostedComment>,
}

/// A list in a GraphQL response.
#[derive(Debug, Deserialize)]
pub(super) struct Nodes<T> {
    pub nodes: Vec<T>,
}

/// A comment or a review, as either of GitHub's APIs gives it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct PostedComment {
    /// A number in the REST API, and a string in GraphQL.
    id: Value,
    /// The start of its key. Each kind of comment has ids of its own.
    #[serde(skip)]
    pub kind: &'static str,
    /// `None` if the account has been deleted.
    #[serde(alias = "user")]
    pub author: Option<CommentAuthor>,
    pub body: Option<String>,
    pub diff_hunk: Option<String>,
    pub state: String,
}

/// The account that wrote a comment.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct CommentAuthor {
    pub login: String,
    #[serde(rename = "type", alias = "__typename")]
    pub kind: String,
}

impl PostedComment {
    pub fn key(&self) -> String {
        format!("{}:{}", self.kind, self.id.to_string().trim_matches('"'))
    }

    pub fn login(&self) -> &str {
        self.author.as_ref().map_or("a deleted account", |author| &author.login)
    }

    /// The comment's text, without Karajan's mark.
    pub fn words(&self) -> &str {
        self.split_at_mark().map_or(self.body.as_deref().unwrap_or_default(), |it| it.0).trim()
    }

    /// The keys of the comments that this one answers, or `None` if Karajan did not write it.
    pub fn answered_keys(&self) -> Option<impl Iterator<Item = &str>> {
        Some(self.split_at_mark()?.1.split_whitespace())
    }

    /// The mark counts only as the last line, since a person's reply may quote it.
    fn split_at_mark(&self) -> Option<(&str, &str)> {
        let (words, last_line) = self.body.as_deref()?.trim_end().rsplit_once('\n')?;
        Some((words, last_line.strip_prefix(MARK_START)?.strip_suffix(MARK_END)?))
    }
}

impl Discussion {
    pub fn comments(&self) -> impl Iterator<Item = &PostedComment> {
        self.threads.iter().flat_map(|thread| &thread.comments.nodes).chain(&self.remarks)
    }
}

impl PullRequestApi<'_> {
    pub(super) fn discussion(&self) -> Result<Discussion> {
        /// One page of the threads.
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct ThreadsPage {
            review_threads: Nodes<ReviewThread>,
        }
        let pages = self.query::<ThreadsPage>(THREADS)?.into_iter();
        let mut threads: Vec<_> = pages.flat_map(|page| page.review_threads.nodes).collect();
        for comments in threads.iter_mut().map(|thread| &mut thread.comments.nodes) {
            // A pending comment is a draft of the user's.
            comments.retain(|comment| comment.state != "PENDING");
            comments.iter_mut().for_each(|comment| comment.kind = "thread");
        }
        let list = |kind, path: String| -> Result<Vec<PostedComment>> {
            let comments = self.pages::<Vec<PostedComment>>(&path)?.into_iter().flatten();
            Ok(comments.map(|comment| PostedComment { kind, ..comment }).collect())
        };
        let mut remarks =
            standing_reviews(list("review", format!("pulls/{}/reviews", self.number))?);
        remarks.extend(list("comment", format!("issues/{}/comments", self.number))?);
        Ok(Discussion { threads, remarks })
    }

    /// Posts each answer that is not there yet. An earlier process may have died between two.
    pub(super) fn post_answers(&self, answers: &[PreparedAnswer]) -> Result<()> {
        let discussion = self.discussion()?;
        for PreparedAnswer { keys, thread, body } in answers {
            let is_there = |id: &String| discussion.threads.iter().any(|it| it.id == *id);
            let is_gone = !thread.iter().all(is_there);
            let is_it = |it: &PostedComment| it.answered_keys().is_some_and(|found| found.eq(keys));
            if is_gone || discussion.comments().any(is_it) {
                debug!("{keys:?} has its answer already, or was deleted");
                continue;
            }
            let (body, keys) = (secrets::redact(body), keys.join(" "));
            let mark = format!("\n\n{MARK_START} {keys} {MARK_END}");
            let room = LONGEST_BODY.saturating_sub(mark.len());
            let body = markup::shortened(&body, room, "The rest is left out.") + &mark;
            match thread {
                Some(id) => self.mutate(REPLY, &json!({"threadId": id, "body": body}))?,
                None => {
                    self.post(&format!("issues/{}/comments", self.number), &json!({"body": body}))?
                }
            }
        }
        Ok(())
    }
}

/// The reviews that ask for something: not a draft, an approval or a dismissed one, and not one
/// whose author has approved since.
fn standing_reviews(reviews: Vec<PostedComment>) -> Vec<PostedComment> {
    let mut standing: Vec<PostedComment> = Vec::new();
    for review in reviews {
        match review.state.as_str() {
            "APPROVED" => standing.retain(|earlier| earlier.login() != review.login()),
            "CHANGES_REQUESTED" | "COMMENTED" => standing.push(review),
            _ => {}
        }
    }
    standing
}

#[cfg(test)]
mod tests {
    use super::*;

    fn comment(body: &str) -> PostedComment {
        PostedComment { body: Some(body.into()), ..PostedComment::default() }
    }

    #[test]
    fn a_quoted_mark_does_not_make_a_comment_karajans() {
        let own = comment("Done.\r\n\r\n<!-- karajan answers thread:1 thread:2 -->\r\n");
        assert_eq!(own.answered_keys().unwrap().collect::<Vec<_>>(), ["thread:1", "thread:2"]);
        assert_eq!(own.words(), "Done.");
        for body in ["No:\n> <!-- karajan answers a -->", "x\n<!-- karajan answers a -->\nNot yet."]
        {
            assert!(comment(body).answered_keys().is_none(), "{body}");
        }
    }

    #[test]
    fn an_approval_ends_only_its_authors_earlier_reviews() {
        let reviews = json!([
            {"id": 1, "user": {"login": "a"}, "state": "CHANGES_REQUESTED"},
            {"id": 2, "user": {"login": "b"}, "state": "COMMENTED", "body": null},
            {"id": 3, "user": {"login": "a"}, "state": "APPROVED"},
            {"id": 4, "user": null, "state": "DISMISSED"},
            {"id": 5, "user": {"login": "a"}, "state": "COMMENTED"},
        ]);
        let standing = standing_reviews(serde_json::from_value(reviews).unwrap());
        assert_eq!(standing.iter().map(|it| it.id.clone()).collect::<Vec<_>>(), [2, 5]);
    }
}
