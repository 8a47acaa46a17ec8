//! The opening of an accepted run's report: what changed and why.

use regex::regex;
use serde::Serialize;

use crate::error::Result;
use crate::pipeline::{Run, RunOutcome};
use crate::roles::CommitMessage;

/// The most commits that are described.
const MOST_COMMITS: usize = 30;

/// What one commit changes, and why.
#[derive(Debug, Serialize)]
pub(super) struct DescribedCommit {
    pub subject: String,
    pub paragraphs: Vec<BodyParagraph>,
}

/// A paragraph or a list item of a commit's body, on one line, or else a block of code as it is.
#[derive(Debug, Serialize)]
pub(super) struct BodyParagraph {
    pub text: String,
    pub is_code: bool,
}

impl DescribedCommit {
    /// The commits of an accepted run. Any other run has changed nothing yet.
    pub fn all_of(run: &Run) -> Result<Vec<Self>> {
        let state = &run.state;
        if state.verdict() != Some(RunOutcome::Accepted) {
            return Ok(Vec::new());
        }
        Ok(run.commit_messages()?.into_iter().take(MOST_COMMITS).map(Self::of).collect())
    }

    fn of(message: CommitMessage) -> Self {
        let code =
            regex!(r"(?ms)^```[^\n]*\n(.*?)\n```$|(?:\A|\n\n)((?:(?: {4}|\t)[^\n]*(?:\n|\z))+)");
        let (body, mut paragraphs, mut done) = (&message.body, Vec::new(), 0);
        for found in code.captures_iter(body) {
            let (whole, [text]) = (found.get_match(), found.extract().1);
            paragraphs.extend(paragraphs_of(&body[done..whole.start()]));
            paragraphs.push(BodyParagraph { text: text.trim_end().to_owned(), is_code: true });
            done = whole.end();
        }
        paragraphs.extend(paragraphs_of(&body[done..]));
        Self { subject: message.subject, paragraphs }
    }
}

fn paragraphs_of(prose: &str) -> Vec<BodyParagraph> {
    let prose = prose.replace("\n- ", "\n\n- ").replace("\n* ", "\n\n- ");
    let on_one_line = |it: &str| it.split_whitespace().collect::<Vec<_>>().join(" ");
    let lines = prose.split("\n\n").map(on_one_line).filter(|it| !it.is_empty());
    lines.map(|text| BodyParagraph { text, is_code: false }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_in_a_body_keeps_its_lines() {
        let body = "One\nline:\n\n    >>> a\n    1\n\n- item\n```py\nb\n\nc\n```\nEnd".into();
        let commit = DescribedCommit::of(CommitMessage { subject: String::new(), body });
        let found: Vec<_> = commit.paragraphs.iter().map(|it| (&*it.text, it.is_code)).collect();
        let code = [("    >>> a\n    1", true), ("b\n\nc", true)];
        assert_eq!(
            found,
            [("One line:", false), code[0], ("- item", false), code[1], ("End", false)]
        );
    }
}
