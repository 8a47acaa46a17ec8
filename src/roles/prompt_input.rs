//! The values that a template can use. `docs/prompts.md` lists them for those who write their own.

use serde::Serialize;

use super::grouping::{grouped, show_once};
use super::{ArbiterRequest, CommitToName, Route, Step};
use crate::languages::no_errors_shown;
use crate::proof::Objection;
use crate::text;

/// The most items of any list in a prompt. A suite can have 20,000 failures, and each one in a
/// prompt costs tokens.
pub const MOST_ITEMS: usize = 30;
/// How many complaints keep their details, such as a test's output.
const MOST_DETAILS: usize = 8;
/// The most bytes of one item, or of its detail.
const LONGEST_ITEM: usize = 10_000;

/// The variables of a prompt's template. Users write their own templates, so the names are fixed.
#[derive(Debug, Clone, Default, Serialize)]
pub struct PromptInput {
    pub task: String,
    /// What the user added with `resume --note`. An answer comes with its question.
    pub guidance: Vec<String>,
    /// Whether a question of this role would be put to the user.
    pub may_ask: bool,
    /// What the roles so far have decided where the task left it open.
    pub assumptions: Vec<String>,
    /// The project's own rules, from `prompts.rules`.
    pub house_rules: Option<String>,
    pub route: Option<Route>,
    /// The things that the task asks for, as triage listed them.
    pub requirements: Vec<String>,
    /// Each requirement with the tests that were named for it, once that has been checked.
    pub requirement_tests: Vec<String>,
    pub research: Option<String>,
    pub architecture: Option<String>,
    /// The planner's steps. It is empty on a route without a planner.
    pub plan: Vec<Step>,
    /// The current step, or `None` once the whole change is reviewed or revised.
    pub step: Option<Step>,
    pub step_number: u32,
    /// Whether the work is on the whole change instead of one step, as after a review objected.
    pub is_revision: bool,
    /// Whether the work adds to an accepted result, on which its tests must then fail.
    pub is_follow_up: bool,
    /// Whether the test writer is asked for the tests that the change lacks. `complaints` then has
    /// the unproved lines and requirements.
    pub is_closing_gaps: bool,
    pub test_commands: Vec<String>,
    /// The commands that run one test file, each with what its placeholder stands for.
    pub one_file_commands: Vec<String>,
    /// The tests that already fail on the base.
    pub old_failures: Vec<String>,
    /// The tests that the coder is to make pass.
    pub red: Vec<Complaint>,
    /// The tests that the test writer added or edited, whether or not they could run yet.
    pub new_tests: Vec<String>,
    /// What the test writer said about those tests.
    pub test_reply: Option<String>,
    /// What the test writer and the coder said in the earlier steps.
    pub earlier_steps: Vec<Complaint>,
    /// Why no test has to fail first, if red is waived.
    pub waiver: Option<String>,
    /// What is wrong with the last attempt.
    pub complaints: Vec<Complaint>,
    /// The reviewer's notes on the tests that the last attempt fails.
    #[serde(rename = "advice")]
    pub failure_notes: Option<String>,
    /// The path of the tests' whole output.
    pub test_log: Option<String>,
    /// The change, for the roles that judge it.
    pub diff: Option<Attachment>,
    /// The summary that the test writer or the coder gave of the last edit.
    pub explanation: Option<String>,
    /// The request that the arbiter is to rule on.
    #[serde(rename = "petition")]
    pub request: Option<ArbiterRequest>,
    /// What Karajan measured, and what it could not.
    pub facts: Vec<String>,
    /// Whether `facts` lists anything that the line proof names.
    pub has_unproved: bool,
    /// What the test writer said when it was asked to close the gaps.
    pub gap_reply: Option<String>,
    /// The analysers' findings that do not block.
    pub findings: Vec<String>,
    /// The findings of the earlier reviews, the latest first.
    pub earlier_findings: Vec<String>,
    /// The summaries of the reviews that last sent the change back.
    pub review_summaries: Vec<Complaint>,
    /// The findings of the latest reviews that do not block.
    pub minor_findings: Vec<String>,
    /// The commits that the reviewer is to write the messages of.
    pub commits: Vec<CommitToName>,
    /// The subjects of the repository's newest commits.
    pub recent_subjects: Vec<String>,
    /// What the project's files say about commit messages.
    pub commit_rules: Option<String>,
    /// Why the last reply to this same question was unusable, if it is being asked again.
    pub correction: Option<String>,
}

impl PromptInput {
    /// The paragraph that asks again after an unusable reply.
    pub(super) fn correction_notice(&self) -> Option<String> {
        let why = self.correction.as_ref()?;
        Some(format!("\nYour last reply could not be used: {why}. Answer again.\n"))
    }

    /// Shortens every list to fit in a prompt, except the user's notes and the plan's steps, and
    /// leaves no error twice in a list.
    pub(super) fn bounded(mut self) -> Self {
        self.drop_named_tests();
        let mut lists = vec![
            &mut self.assumptions,
            &mut self.new_tests,
            &mut self.earlier_findings,
            &mut self.minor_findings,
            &mut self.test_commands,
            &mut self.one_file_commands,
            &mut self.old_failures,
            &mut self.facts,
            &mut self.findings,
        ];
        match &mut self.request {
            Some(ArbiterRequest::Edit { files, .. }) => lists.push(files),
            Some(ArbiterRequest::Allow { violations, findings, .. }) => {
                violations.truncate(MOST_ITEMS);
                lists.push(findings);
            }
            _ => {}
        }
        let shorten = |item: &str| text::excerpt(item, LONGEST_ITEM);
        for list in lists {
            *list = text::bounded(list.iter().map(|it| shorten(it)), MOST_ITEMS);
        }
        // The lines that are quoted for a gap are short, unlike a test's output.
        let most_details = if self.is_closing_gaps { MOST_ITEMS } else { MOST_DETAILS };
        for list in [&mut self.red, &mut self.complaints] {
            let mut errors = no_errors_shown();
            *list = grouped(std::mem::take(list), &errors);
            list.iter_mut().skip(most_details).for_each(|it| it.detail.clear());
            show_once(list, &mut errors);
            for Complaint { what, detail, .. } in list {
                (*what, *detail) = (shorten(what), shorten(detail));
            }
        }
        for summary in &mut self.review_summaries {
            summary.detail = shorten(&summary.detail);
        }
        self
    }

    /// Leaves out the new tests that the prompt names anyway, along with their failures.
    fn drop_named_tests(&mut self) {
        let shown = if self.complaints.is_empty() { &self.red } else { &self.complaints };
        let shown = shown.get(..MOST_ITEMS).unwrap_or(shown);
        self.new_tests.retain(|test| {
            let name = test.rsplit("::").next().unwrap_or(test);
            let has_it = |it: &Complaint| match it.subject.as_deref() {
                // The subject of a load error is a file, whose name may be that of a test in it.
                Some(subject) if name != test && test.starts_with(subject) => subject == test,
                subject => subject.is_some_and(|it| text::tokens::has_phrase(it, name)),
            };
            !shown.iter().any(has_it)
        });
    }

    /// Takes the errors that `prompt` shows in its complaints out of the other values. It goes by
    /// the prompt, since a project's own template may leave the complaints out.
    pub(super) fn without_errors_of(mut self, prompt: &str) -> Self {
        let mut errors = no_errors_shown();
        let is_shown = |it: &&Complaint| prompt.contains(&it.detail);
        let mut shown: Vec<_> = self.complaints.iter().filter(is_shown).cloned().collect();
        show_once(&mut shown, &mut errors);
        if !shown.is_empty() {
            show_once(&mut self.red, &mut errors);
        }
        for prose in [&mut self.failure_notes, &mut self.explanation].into_iter().flatten() {
            *prose = errors.without_quotations(prose);
        }
        self
    }
}

/// A text that is in the prompt if it is short, and in a file if it is not.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Attachment {
    Text(String),
    File { path: String, summary: String },
}

/// One thing that is wrong with an attempt, in words for the agent that has to fix it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Complaint {
    /// The problem, in one line.
    pub what: String,
    /// Any longer text, such as a test's output.
    pub detail: String,
    /// The test, file or command that a gate objects to, if the detail may be its output.
    #[serde(skip)]
    pub(super) subject: Option<String>,
}

impl Complaint {
    pub fn new(what: impl ToString, detail: impl ToString) -> Self {
        Self { what: what.to_string(), detail: detail.to_string(), subject: None }
    }
}

impl From<String> for Complaint {
    fn from(what: String) -> Self {
        Self::new(what, "")
    }
}

impl From<&Objection> for Complaint {
    fn from(objection: &Objection) -> Self {
        Self { subject: Some(objection.subject.clone()), ..Self::new(objection, &objection.detail) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lists_are_cut_but_the_users_notes_are_not() {
        let many = vec!["text".to_owned(); 100];
        let red = vec![Complaint::new("fails", "its output"); 100];
        let input =
            PromptInput { guidance: many.clone(), old_failures: many, red, ..Default::default() };
        let input = input.bounded();
        assert_eq!(input.guidance.len(), 100);
        assert!(input.old_failures.len() <= MOST_ITEMS + 1 && input.red.len() <= MOST_ITEMS + 1);
        assert_eq!(input.red.iter().filter(|it| !it.detail.is_empty()).count(), MOST_DETAILS);
    }
}
