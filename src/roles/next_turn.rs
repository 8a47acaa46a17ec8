//! The message for a role whose session is continued: the parts of its prompt that are new to it.
//!
//! The parts are found in the rendered prompt, so a project's own templates need no second form.

use serde::{Deserialize, Serialize};

use super::templates::heading_for;
use super::{Attachment, MOST_ITEMS, PromptInput, Question, Templates};
use crate::error::Result;
use crate::{secrets, text};

const OPENING: &str = "It is your turn again. Only what is new follows, and it replaces what it \
                       contradicts. All else that you were told still holds, and so does the form \
                       of your reply.";
/// The most bytes with which an instruction that no longer holds is named.
const LONGEST_LABEL: usize = 90;

/// What a session has been told, and need not be told again. The results of an attempt are never
/// part of it: the same failure a second time is news.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Instructions(Vec<Instruction>);

/// One part of a prompt that a session has been given.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Instruction {
    hash: u64,
    /// Its first words, or nothing if it is a quotation, which a new one simply replaces.
    label: Option<String>,
}

/// A paragraph or a list item of a prompt, with any quotation that it introduces.
#[derive(Debug, PartialEq, Eq)]
struct PromptPart<'a> {
    /// The heading of its section, which is empty before the first.
    heading: &'a str,
    text: String,
}

impl PromptPart<'_> {
    fn hash(&self) -> u64 {
        text::stable_hash(self.heading.bytes().chain(self.text.trim().bytes()))
    }
}

impl Templates {
    /// The parts of the prompt that do not come from the last attempt.
    pub fn instructions(&self, question: Question, input: &PromptInput) -> Result<Instructions> {
        let without_attempt = PromptInput {
            red: Vec::new(),
            complaints: Vec::new(),
            failure_notes: None,
            test_log: None,
            explanation: None,
            diff: input.diff.as_ref().map(|_| Attachment::Text(String::new())),
            ..input.clone()
        };
        // A template that needs one of those values has all its parts sent each time.
        let standing = self.body(question, &without_attempt).unwrap_or_default();
        let (standing, body) = (parts(&standing), self.body(question, input)?);
        let told = parts(&body).into_iter().filter(|part| standing.contains(part)).map(|part| {
            let label = text::headline(&secrets::redact(&part.text), LONGEST_LABEL);
            Instruction { hash: part.hash(), label: (!label.starts_with("```")).then_some(label) }
        });
        let tests = Instruction { hash: hash_of_new_tests(input), label: None };
        Ok(Instructions(told.chain([tests]).collect()))
    }

    /// The message that continues a session which has been `told` these instructions.
    /// `changed_files` has a line for each file that is not as the role last saw it.
    pub fn render_next_turn(
        &self,
        question: Question,
        input: &PromptInput,
        told: &Instructions,
        changed_files: &[String],
    ) -> Result<String> {
        if let Some(correction) = input.correction_notice() {
            return Ok(heading_for(question) + &correction);
        }
        let mut input = input.clone();
        if told.0.iter().any(|it| it.hash == hash_of_new_tests(&input)) {
            input.new_tests.clear();
        }
        let body = self.body(question, &input)?;
        let (parts, mut heading) = (parts(&body), "");
        let mut message = format!("{}\n{OPENING}\n\n", heading_for(question));
        for part in parts.iter().filter(|part| told.0.iter().all(|it| it.hash != part.hash())) {
            if std::mem::replace(&mut heading, part.heading) != part.heading {
                message = format!("{}\n\n{heading}\n\n", message.trim_end());
            }
            message += &part.text;
        }
        let gone = told.0.iter().filter(|it| parts.iter().all(|part| part.hash() != it.hash));
        let gone: Vec<String> = gone.filter_map(|it| it.label.clone()).collect();
        for (title, items) in [
            ("What no longer holds", gone.as_slice()),
            ("Files that have changed since your last turn", changed_files),
        ] {
            let items = items.iter().map(|it| it.trim_start_matches("- ").to_owned());
            let items = text::bounded(items, MOST_ITEMS).join("\n- ");
            if !items.is_empty() {
                message = format!("{}\n\n## {title}\n\n- {items}", message.trim_end());
            }
        }
        Ok(format!("{}\n", message.trim_end()))
    }
}

/// The hash of the new tests' names. A prompt has some in their own list and some with their
/// failures, so its parts do not show that a session has had them all.
fn hash_of_new_tests(input: &PromptInput) -> u64 {
    text::stable_hash(input.new_tests.join("\n").into_bytes())
}

/// Divides a prompt into its parts. Nothing inside a code block begins one.
fn parts(prompt: &str) -> Vec<PromptPart<'_>> {
    let (mut parts, mut heading) = (Vec::<PromptPart>::new(), "");
    let (mut fence, mut is_after_heading) = (0, true);
    for line in prompt.lines() {
        let is_quoted = fence > 0;
        let ticks = line.len() - line.trim_start_matches('`').len();
        if is_quoted && ticks >= fence && ticks == line.trim_end().len() {
            fence = 0;
        } else if !is_quoted && ticks >= 3 {
            fence = ticks;
        }
        if !is_quoted && line.starts_with('#') && line.trim_start_matches('#').starts_with(' ') {
            (heading, is_after_heading) = (line, true);
            continue;
        }
        let is_blank = line.trim().is_empty();
        match parts.last_mut().filter(|_| !is_after_heading) {
            Some(part) if is_quoted || is_blank || goes_on(&part.text, line) => {
                part.text.extend([line, "\n"]);
            }
            _ if is_blank => {}
            _ => {
                parts.push(PromptPart { heading, text: format!("{line}\n") });
                is_after_heading = false;
            }
        }
    }
    parts
}

/// Whether the line belongs to the part that has this text so far.
fn goes_on(text: &str, line: &str) -> bool {
    text.trim_end().ends_with(':') || !(text.ends_with("\n\n") || line.starts_with("- "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::roles::Complaint;

    fn first() -> PromptInput {
        PromptInput {
            task: "THE TASK\n\n## A heading\n\n```\n- code\n```".into(),
            house_rules: Some("THE RULES".into()),
            architecture: Some("THE DESIGN".into()),
            complaints: vec![Complaint::new("a fails", "THE OUTPUT")],
            ..PromptInput::default()
        }
    }

    fn next(templates: &Templates, question: Question, input: &PromptInput) -> String {
        let told = templates.instructions(question, &first()).unwrap();
        templates.render_next_turn(question, input, &told, &["a.txt was changed".into()]).unwrap()
    }

    #[test]
    fn the_same_failure_is_sent_again_and_the_instructions_are_not() {
        let input = PromptInput { guidance: vec!["A NOTE".into()], ..first() };
        insta::assert_snapshot!(next(&Templates::default(), Question::Code, &input), @r"
        # Your role: coder

        It is your turn again. Only what is new follows, and it replaces what it contradicts. All else that you were told still holds, and so does the form of your reply.

        ## The task

        The user added:

        ```
        A NOTE
        ```

        ## What has to be put right

        The work so far is in the files.

        - a fails
        ```
        THE OUTPUT
        ```

        ## Files that have changed since your last turn

        - a.txt was changed
        ");
    }

    #[test]
    fn an_instruction_that_has_changed_is_sent_and_the_old_one_is_withdrawn() {
        let architecture = Some("ANOTHER DESIGN".into());
        let input = PromptInput { is_closing_gaps: true, architecture, ..first() };
        let message = next(&Templates::default(), Question::Tests, &input);
        let (new, gone) = message.split_once("## What no longer holds").unwrap();
        assert!(new.contains("Edit no source") && new.contains("ANOTHER DESIGN"), "{message}");
        assert!(gone.contains("- Karajan runs your tests on the source as it was"), "{message}");
        assert!(!message.contains("THE TASK") && !message.contains("no network"), "{message}");
    }

    #[test]
    fn a_session_hears_once_of_the_new_tests_and_of_what_was_said() {
        let failure = crate::proof::Objection::new(crate::proof::Fault::Failing, "a::one", "");
        let first = PromptInput {
            new_tests: vec!["a::one".into(), "a::two".into()],
            test_reply: Some("THE REPLY".into()),
            earlier_steps: vec![Complaint::new("In step 1, the coder said:", "THE STEP")],
            red: vec![(&failure).into()],
            ..PromptInput::default()
        };
        let templates = Templates::default();
        let whole = templates.render(Question::Code, &first).unwrap();
        for words in ["a::one", "a::two", "THE REPLY", "THE STEP"] {
            assert_eq!(whole.matches(words).count(), 1, "{words} in {whole}");
        }
        let told = templates.instructions(Question::Code, &first).unwrap();
        let next = |input| templates.render_next_turn(Question::Code, input, &told, &[]).unwrap();
        let complaints = vec![Complaint::new("THE FINDING", "")];
        let minor_findings = vec!["A TRIFLE".into()];
        let revision = PromptInput { complaints, minor_findings, ..first.clone() };
        let message = next(&revision);
        assert!(message.contains("THE FINDING") && message.contains("A TRIFLE"), "{message}");
        for words in ["a::", "THE REPLY", "THE STEP", "no longer holds"] {
            assert!(!message.contains(words), "{words} in {message}");
        }
        let (new_tests, test_reply) = (vec!["a::three".into()], Some("ANOTHER REPLY".into()));
        let amended = PromptInput { new_tests, test_reply, ..revision.clone() };
        let message = next(&amended);
        assert!(message.contains("a::three") && message.contains("ANOTHER REPLY"), "{message}");
        assert!(!message.contains("no longer holds"), "{message}");
    }

    #[test]
    fn a_projects_own_template_words_the_news() {
        let own = "Do {{ task }}\n\n{% for it in complaints %}MEND {{ it.what }}{% endfor %}";
        let templates = serde_json::from_value(serde_json::json!({"coder.md": own})).unwrap();
        let message = next(&templates, Question::Code, &first());
        assert!(message.contains("MEND a fails") && !message.contains("THE TASK"), "{message}");
    }
}
