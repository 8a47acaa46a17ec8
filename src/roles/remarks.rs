//! Finds what a role asks the user, and what it has assumed, in a reply of any form.

use std::borrow::Cow;
use std::ops::Range;

use regex::{Captures, regex};
use serde_json::Value;

use super::Question;
use super::reply::{self, ReplyObject};
use crate::{secrets, text};

/// The most bytes of a question.
const LONGEST_QUESTION: usize = 6000;
/// The most assumptions of one reply, and the most bytes of each.
const MOST_ASSUMPTIONS: usize = 15;
const LONGEST_ASSUMPTION: usize = 600;
/// The keys of the replies. An object with any other key is the project's own JSON, quoted.
const REPLY_KEYS: &str = "question questions assumptions summary reason retired covers untestable \
                          dispute exception blocked answers";

/// What a reply says to the user, beside or instead of the role's work.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Remarks {
    /// What the role needs to know before it can do its work.
    pub question: Option<String>,
    /// What the role decided where the task left it open.
    pub assumptions: Vec<String>,
}

impl Remarks {
    /// Reads the remarks in a reply to `asked_for`. A role that may not ask has none.
    pub fn read(asked_for: Question, reply: &str) -> Self {
        let reply = &with_escaped_newlines(reply);
        let objects = match asked_for {
            Question::Triage => last_object_with(reply, "route"),
            Question::Plan => last_object_with(reply, "steps"),
            Question::Design | Question::Tests | Question::Code => {
                objects_for_user(reply).map(|(object, _)| object).collect()
            }
            _ => Vec::new(),
        };
        let texts_of = |key| {
            let last = objects.iter().rev().find_map(|object| object.get(key));
            let texts = last.map(reply::texts).unwrap_or_default().into_iter();
            // Masking comes before any cut, which could leave a secret unrecognisable.
            let clean = texts.map(|it| secrets::redact(text::printable(&it).trim()).into_owned());
            clean.filter(|it| !is_placeholder(it))
        };
        let question = Vec::from_iter(texts_of("question").chain(texts_of("questions"))).join("\n");
        let as_line = |it: String| {
            text::headline(&Vec::from_iter(it.split_whitespace()).join(" "), LONGEST_ASSUMPTION)
        };
        Self {
            question: (!question.is_empty()).then(|| text::excerpt(&question, LONGEST_QUESTION)),
            assumptions: texts_of("assumptions").map(as_line).take(MOST_ASSUMPTIONS).collect(),
        }
    }

    /// A reply in prose, without the JSON of its remarks. Assumptions that begin a line are taken
    /// out wherever they stand, since the user may have added text after them.
    pub fn strip_from(reply: &str) -> String {
        let for_user = Vec::from_iter(objects_for_user(reply).map(|(_, range)| range));
        let is_remark = |(object, range): &(ReplyObject, Range<usize>)| {
            let has_own_line = reply[..range.start].trim_end_matches([' ', '`']).ends_with('\n');
            for_user.contains(range)
                || (has_own_line
                    && object.contains_key("assumptions")
                    && has_only_reply_keys(object))
        };
        let mut prose = reply.to_owned();
        for (_, range) in Vec::from_iter(reply::objects(reply).filter(is_remark)).into_iter().rev()
        {
            prose.replace_range(range, "\0");
        }
        regex!(r"```\w*\s*\x00\s*```|`?\x00`?").replace_all(&prose, "").trim().to_owned()
    }

    /// Makes the question one of the assumptions, for a reply whose work is taken as it is.
    pub fn leave_unanswered(&mut self) {
        let line = |it: String| Vec::from_iter(it.split_whitespace()).join(" ");
        self.assumptions
            .extend(self.question.take().map(|it| format!("its own answer to: {}", line(it))));
    }
}

/// The reply with the line breaks inside a question escaped. A list of questions is often written
/// with plain ones, which JSON forbids, and the user would then never be asked.
fn with_escaped_newlines(reply: &str) -> Cow<'_, str> {
    let question = regex!(r#"("questions?"\s*:\s*)("(?:[^"\\]|\\.)*")"#);
    question.replace_all(reply, |it: &Captures| format!("{}{}", &it[1], it[2].replace('\n', "\\n")))
}

/// The last object that is a reply of a role which answers in JSON, whose work is under `key`.
fn last_object_with(reply: &str, key: &str) -> Vec<ReplyObject> {
    let objects: Vec<_> = reply::objects(reply).map(|(object, _)| object).collect();
    let has = |object: &ReplyObject, key| object.get(key).is_some_and(|it| !Value::is_null(it));
    // Whatever comes before the work is a quotation.
    let start = objects.iter().rposition(|it| has(it, key));
    let is_remark = |(index, object): &(usize, ReplyObject)| {
        start.is_none_or(|start| *index == start || (*index > start && has_only_reply_keys(object)))
    };
    objects.into_iter().enumerate().filter(is_remark).map(|(_, object)| object).collect()
}

fn has_only_reply_keys(object: &ReplyObject) -> bool {
    object.keys().all(|key| REPLY_KEYS.split(' ').any(|known| known == key))
}

/// The objects in a reply of prose that are meant for the user, and are not quoted as examples.
fn objects_for_user(reply: &str) -> impl Iterator<Item = (ReplyObject, Range<usize>)> {
    let objects: Vec<_> = reply::objects(reply).filter(|it| has_only_reply_keys(&it.0)).collect();
    // A reply may end with several objects, as one for `covers` and one for its question.
    let mut prose_end = reply.len();
    for (_, range) in objects.iter().rev() {
        if !without_fence(&reply[range.end..prose_end]).is_empty() {
            break;
        }
        prose_end = range.start;
    }
    let has_headings = regex!(r"(?m)^#+ ").is_match(reply);
    objects.into_iter().filter(move |(object, range)| {
        let is_last = range.start >= prose_end;
        if !object.contains_key("question") && !object.contains_key("questions") {
            return is_last && !object.is_empty();
        }
        let before = without_fence(&reply[..range.start.min(prose_end)]);
        let after = if is_last { "" } else { without_fence(&reply[range.end..]) };
        let lead_in = before.lines().next_back().unwrap_or_default();
        before.is_empty()
            || [lead_in, after.lines().next().unwrap_or_default()].into_iter().any(addresses_user)
            || (is_last && !introduces_example(lead_in, has_headings))
    })
}

/// The text without the space and the marks of code at its ends.
fn without_fence(text: &str) -> &str {
    let is_edge = |c: char| c.is_whitespace() || c == '`';
    let text = text.trim_end();
    let opening = text.strip_suffix("json").filter(|it| it.ends_with("```"));
    opening.unwrap_or(text).trim_matches(is_edge)
}

/// Whether a line says that its author needs an answer.
fn addresses_user(line: &str) -> bool {
    regex!(
        r"(?ix) clarif | unclear | ambiguous | \bvague | let\ me\ know | \bplease\b
        | \b(before|until)\ I\b | \bI\ (need|must\ ask|cannot|can't|have\ (a|one)\ question)\b
        | \b(my|open)\ question | ^\W*questions?\W*$"
    )
    .is_match(line)
}

/// Whether a line leads into the JSON after it as into an example of the project's own data.
fn introduces_example(line: &str, is_in_document: bool) -> bool {
    let names_data = regex!(
        r"(?ix) \b( examples? | e\.g | such\ as | like | return | respon[ds] | request | payload
        | body | format | shape | schema | store | send | print | input | output | fixture
        | entry | record | accept | post | give | yield | serve )"
    );
    let is_finished = line.ends_with(['.', '!', '?']) && !line.ends_with("e.g.");
    !is_finished && (is_in_document || names_data.is_match(line))
}

/// Whether a text only fills a field that its role had nothing for.
fn is_placeholder(text: &str) -> bool {
    let words = regex!(
        r"(?ix) ^( <[^>]*> | \W*( n/?a | null | nil | nothing | string | false
        | (no|none)(\ (further\ |open\ )?(questions?|assumptions?|needed))? )?\W* )$"
    );
    words.is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ASKS: &str = r#"{"question": "Round how?"}"#;
    const ROLES: [Question; 5] =
        [Question::Triage, Question::Design, Question::Plan, Question::Tests, Question::Code];

    fn question(role: Question, reply: &str) -> Option<String> {
        Remarks::read(role, &reply.replace("ASKS", ASKS)).question
    }

    #[test]
    fn a_question_is_found_alone_in_a_fence_after_prose_and_beside_other_fields() {
        for reply in [
            "ASKS",
            "`ASKS`",
            "```json\nASKS\n```\n",
            "ASKS\nThanks.",
            "The output format is not given.\n\nASKS",
            "One thing first: ASKS",
            "# Design\n\nTwo ways would do.\n\n```json\nASKS\n```",
            "# Design\n\n## Question\n\nASKS",
            "The format is unclear:\n```\nASKS\n```\nThen it can be done.",
            "Two ways.\nASKS\nPlease choose.",
            "Done so far.\nASKS\n{\"covers\": []}",
            r#"Wrote one. {"covers": [], "question": "Round how?"}"#,
        ] {
            for role in ROLES {
                assert_eq!(question(role, reply).as_deref(), Some("Round how?"), "{reply}");
            }
        }
        assert!(question(Question::Triage, r#"{"route": "chore", "question": "How?"}"#).is_some());
        assert!(question(Question::Plan, r#"{"steps": null, "question": "How?"}"#).is_some());
        assert_eq!(question(Question::Code, r#"{"question": ["A?", "B?"]}"#).unwrap(), "A?\nB?");
        assert_eq!(question(Question::Tests, "{\"question\": \"A?\nB?\"}").unwrap(), "A?\nB?");
        for role in ROLES {
            assert_eq!(question(role, r#"{"questions": ["A?", "B?"]}"#).unwrap(), "A?\nB?");
        }
        assert_eq!(question(Question::Review, "ASKS"), None);
    }

    #[test]
    fn quoted_json_is_no_question() {
        for reply in [
            "# Design\n\n`GET /quiz` gives\n\n```json\nASKS\n```\n\nand 404 if there is none.",
            "# Design\n\n## API\n\n```json\nASKS\n```",
            "Each card is stored like this:\n```json\nASKS\n```",
            "The endpoint now returns `ASKS`.",
            r#"The endpoint now returns {"questions": ["What is 2+2?"]}"#,
            "Cards such as ASKS are loaded from a file.",
            r#"Added it. {"question": "What is 2+2?", "answer": "4"}"#,
            r#"Added it. [{"id": 1, "card": {"question": "What is 2+2?"}}]"#,
        ] {
            for role in [Question::Design, Question::Tests, Question::Code] {
                assert_eq!(question(role, reply), None, "{reply}");
            }
        }
        assert_eq!(question(Question::Triage, r#"It has ASKS. {"route": "chore"}"#), None);
    }

    #[test]
    fn null_or_a_placeholder_is_no_question() {
        for value in r#"null|""|"…"|"..."|"N/A"|"None."|"No questions"|"<what>"|7|[]"#.split('|')
        {
            for role in ROLES {
                assert_eq!(question(role, &format!(r#"{{"question": {value}}}"#)), None, "{value}");
            }
        }
        assert!(question(Question::Code, r#"{"question": "None or zero?"}"#).is_some());
    }

    #[test]
    fn remarks_are_printable_and_bounded() {
        let long = "日".repeat(9000);
        let reply = serde_json::json!({
            "question": format!("\u{1b}[2JHow?{long}"), "assumptions": vec![format!("a\n{long}"); 99],
        });
        let Remarks { question, assumptions } = Remarks::read(Question::Code, &reply.to_string());
        assert!(question.is_some_and(|it| it.starts_with("How?") && it.len() < 6100));
        assert_eq!(assumptions.len(), MOST_ASSUMPTIONS);
        assert!(assumptions[0].starts_with("a 日") && assumptions[0].len() < 610);
    }

    #[test]
    fn a_design_reads_without_its_remarks() {
        let design = "Use `{}`.\n\n```json\n{\"assumptions\": [\"Half up.\"]}\n```\n";
        assert_eq!(Remarks::read(Question::Design, design).assumptions, ["Half up."]);
        assert_eq!(Remarks::strip_from(design), "Use `{}`.");
        let added_to = Remarks::strip_from(&format!("{design}Also this."));
        assert!(added_to.ends_with("\nAlso this.") && !added_to.contains("Half up"), "{added_to}");
        assert_eq!(Remarks::strip_from(ASKS), "");
    }

    #[test]
    fn a_question_may_stand_beside_the_answers_to_feedback() {
        let reply = r#"{"answers": [{"feedback": 1, "text": "Done."}], "question": "And item 2?"}"#;
        assert_eq!(Remarks::read(Question::Code, reply).question.unwrap(), "And item 2?");
    }
}
