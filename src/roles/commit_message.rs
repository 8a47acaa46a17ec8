//! The words of a commit: those that the reviewer gives, or else those of the task or the step.

use regex::regex;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use super::reply;
use crate::secrets;
use crate::text::{self, MESSAGE_WIDTH, WORD_JOINER};

/// The most characters of a reviewer's subject, which is the limit of the laxest usual convention.
const LONGEST_SUBJECT: usize = 100;
/// The most characters of a body.
const LONGEST_BODY: usize = 4000;
/// The most messages that are read from one reply.
const MOST_MESSAGES: usize = 100;

/// The subject and the body of a commit, before they are wrapped and made harmless.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct CommitMessage {
    /// The first line. It is empty in the place of an entry that could not be used.
    pub subject: String,
    pub body: String,
}

impl CommitMessage {
    /// The message for a text such as a task. Its first line is the subject, and if that is too
    /// long, the subject is its beginning and the body has the rest.
    pub fn of_text(text: &str) -> Self {
        Self::split(text, MESSAGE_WIDTH)
    }

    fn split(text: &str, longest_subject: usize) -> Self {
        let text = plain(text);
        let mut lines = text.trim().lines().peekable();
        let mut first: Vec<&str> = lines.next().unwrap_or_default().split_whitespace().collect();
        // A sentence that was wrapped by its author goes on in the next line.
        let is_wrapped = first.join(" ").len() > MESSAGE_WIDTH * 3 / 4;
        while let Some(line) = lines.next_if(|it| is_wrapped && it.starts_with(char::is_lowercase))
        {
            first.extend(line.split_whitespace());
        }
        let (first, rest) = (first.join(" "), lines.collect::<Vec<_>>().join("\n"));
        let fits = first.chars().count() <= longest_subject;
        let subject = if fits { &first } else { text::beginning_of(&first, MESSAGE_WIDTH) };
        let after = &first[subject.len()..];
        let is_sentence = after.is_empty() || after.starts_with(['.', '!', '?', '。', '！', '？']);
        // Half a sentence would be hard to read, so the body then has all of it.
        let left = if is_sentence { after.chars().skip(1).collect() } else { first.clone() };
        let body = text::abridged(format!("{}\n{rest}", left.trim()).trim(), LONGEST_BODY);
        let subject = subject.strip_suffix('.').filter(|it| !it.ends_with('.')).unwrap_or(subject);
        Self { subject: subject.to_owned(), body }
    }

    /// The same message with one more paragraph.
    pub fn with_paragraph(self, paragraph: &str) -> Self {
        let body = format!("{}\n\n{}", self.body, plain(paragraph).trim_matches('\n'));
        Self { body: text::abridged(body.trim_matches('\n'), LONGEST_BODY), ..self }
    }

    /// Reads a review's `commits`. Nothing in it can spoil the review: an entry that cannot be used
    /// becomes an empty message, so that the others keep their places.
    pub(super) fn read_list<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Self>, D::Error> {
        let value = Value::deserialize(from)?;
        let entries = match &value {
            Value::Array(entries) => entries.as_slice(),
            Value::Object(_) => std::slice::from_ref(&value),
            _ => &[],
        };
        Ok(entries
            .iter()
            .take(MOST_MESSAGES)
            .map(|it| Self::read(it).unwrap_or_default())
            .collect())
    }

    fn read(entry: &Value) -> Option<Self> {
        let message = Self::split(entry.get("subject")?.as_str()?, LONGEST_SUBJECT);
        // `git rebase --autosquash` would fold such a commit into another.
        let is_command = regex!(r"^(fixup|squash|amend)!").is_match(&message.subject);
        let body = entry.get("body").map(reply::texts).unwrap_or_default().join("\n");
        let is_usable = !is_command && message.subject.contains(char::is_alphanumeric);
        is_usable.then(|| message.with_paragraph(body.trim()))
    }

    pub(super) fn list_schema() -> Value {
        let properties = json!({"subject": {"type": "string"}, "body": {"type": "string"}});
        json!({"type": "array", "items": reply::object_schema(properties)})
    }
}

/// The text without control characters and secrets. The secrets are masked last, since taking
/// characters out may put one together.
fn plain(text: &str) -> String {
    secrets::redact(&text::printable(text).replace(WORD_JOINER, "")).into_owned()
}

/// A commit that the reviewer is asked to write the message of.
#[derive(Debug, Clone, Default, Serialize)]
pub struct CommitToName {
    /// The title of its step.
    pub title: String,
    /// The files that it changes, as one line.
    pub files: String,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::roles::Review;

    fn parts(message: &CommitMessage) -> (&str, &str) {
        (&message.subject, &message.body)
    }

    #[test]
    fn a_task_loses_no_word() {
        let sentence = "Round the total of an order to the nearest cent before the invoice is \
                        printed or mailed";
        let cut = "Round the total of an order to the nearest cent before the invoice";
        for (task, subject, body) in [
            ("Add mul.".to_owned(), "Add mul", ""),
            ("Add mul\n\nIt is missing.\n".into(), "Add mul", "It is missing."),
            (format!("Add mul. {sentence}"), "Add mul", sentence),
            (sentence.into(), cut, sentence),
            (sentence.replace(" is ", " is\n"), cut, sentence),
        ] {
            assert_eq!(parts(&CommitMessage::of_text(&task)), (subject, body));
        }
    }

    #[test]
    fn no_list_of_commits_spoils_a_review() {
        let read = |commits: Value| {
            let reply = json!({"verdict": "approve", "commits": commits}).to_string();
            Review::read(&reply).unwrap().commits
        };
        for nothing in [json!(null), json!(7), json!("feat: add"), json!([])] {
            assert_eq!(read(nothing), []);
        }
        let commits = read(json!([
            7, {"body": "b"}, {"subject": 1}, {"subject": "…"}, {"subject": "fixup! Start"},
            {"subject": "feat(api)!: a\u{1b}[2J\u{0}b\nMore", "body": null},
            {"subject": "fix: c", "body": "word ".repeat(100_000)},
        ]));
        assert!(commits[..5].iter().all(|it| *it == CommitMessage::default()));
        assert_eq!(parts(&commits[5]), ("feat(api)!: ab", "More"));
        assert!(commits[6].body.len() < 4010 && commits[6].body.ends_with("word …"));
    }
}
