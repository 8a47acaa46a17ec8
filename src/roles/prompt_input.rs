//! What a template can say. `docs/prompts.md` lists these names for those who write their own.

use serde::Serialize;

use super::{ArbiterRequest, Route, Step};
use crate::proof::Objection;
use crate::text;

/// The most items of any list in a prompt. A suite can have 20,000 failures, and each is paid for.
pub const MOST_ITEMS: usize = 30;
/// Only the first complaints keep their details, such as a test's output.
const MOST_DETAILS: usize = 8;
/// In bytes, for an item or its detail.
const LONGEST_ITEM: usize = 10_000;

/// The variables of a prompt's template. Users write their own templates, so the names are fixed.
#[derive(Debug, Clone, Default, Serialize)]
pub struct PromptInput {
    pub task: String,
    /// What the user added with `resume --note`.
    pub guidance: Vec<String>,
    pub house_rules: Option<String>,
    pub route: Option<Route>,
    pub research: Option<String>,
    pub architecture: Option<String>,
    /// Empty on a route without a planner.
    pub plan: Vec<Step>,
    /// The step at hand. There is none once the whole change is under review.
    pub step: Option<Step>,
    pub step_number: u32,
    pub is_revision: bool,
    /// Whether the work adds to an accepted result, on which its tests must then fail.
    pub is_follow_up: bool,
    pub test_commands: Vec<String>,
    pub old_failures: Vec<String>,
    /// The tests that the coder is to make pass.
    pub red: Vec<Complaint>,
    /// Why no test has to fail first.
    pub waiver: Option<String>,
    /// What is wrong with the last attempt.
    pub complaints: Vec<Complaint>,
    /// The reviewer's notes on it.
    pub advice: Option<String>,
    /// The path of the tests' whole output.
    pub test_log: Option<String>,
    pub diff: Option<Attachment>,
    /// The last words of whoever edited the tree.
    pub explanation: Option<String>,
    pub petition: Option<ArbiterRequest>,
    /// What Karajan measured, and what it could not.
    pub facts: Vec<String>,
    /// What the analysers found that does not block.
    pub findings: Vec<String>,
    /// Why the last reply to this very question was unusable.
    pub correction: Option<String>,
}

impl PromptInput {
    /// The same with every list cut to size, except the user's notes and the plan's steps.
    pub(super) fn bounded(mut self) -> Self {
        let mut lists = vec![
            &mut self.test_commands,
            &mut self.old_failures,
            &mut self.facts,
            &mut self.findings,
        ];
        match &mut self.petition {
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
        for list in [&mut self.red, &mut self.complaints] {
            let abridged = list.iter().enumerate().map(|(index, Complaint { what, detail })| {
                let detail = if index < MOST_DETAILS { detail } else { "" };
                Complaint::new(shorten(what), shorten(detail))
            });
            *list = text::bounded(abridged, MOST_ITEMS);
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

/// One thing that is wrong with an attempt, in words for the agent that is to mend it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Complaint {
    pub what: String,
    pub detail: String,
}

impl Complaint {
    pub fn new(what: impl ToString, detail: impl ToString) -> Self {
        Self { what: what.to_string(), detail: detail.to_string() }
    }
}

impl From<String> for Complaint {
    fn from(what: String) -> Self {
        Self::new(what, "")
    }
}

impl From<&Objection> for Complaint {
    fn from(objection: &Objection) -> Self {
        Self::new(objection, &objection.detail)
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
