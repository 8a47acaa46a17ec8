//! What a CLI has said and done so far, in terms that are the same for all of them.

use super::spending::Spending;
use super::{Call, Failure, FailureKind, Usage};
use crate::process::Exit;
use crate::text;

const MAX_WARNINGS: usize = 10;

#[derive(Debug, Default)]
pub struct Transcript {
    pub usage: Usage,
    pub spending: Spending,
    pub warnings: Vec<String>,
    /// Lines for the log that are not in it yet.
    pub log: String,
    pub last_text: String,
    pub has_used_tools: bool,
    /// How the CLI says that the call ended.
    pub outcome: Option<Result<String, Failure>>,
    /// Why the CLI should be stopped now.
    pub abandoned: Option<Failure>,
    /// What the CLI is retrying after, and how often in a row it has.
    pub retrying: Option<(Failure, u32)>,
}

#[derive(Debug, Clone, Copy)]
pub enum Action<'a> {
    Run(&'a str),
    Edit(&'a str),
    Other { tool: &'a str, subject: &'a str },
}

impl Transcript {
    pub fn note(&mut self, line: &str) {
        if !line.trim().is_empty() {
            self.log.push_str(line.trim_end());
            self.log.push('\n');
        }
    }

    pub fn say(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.note(text);
            text.clone_into(&mut self.last_text);
            self.retrying = None;
        }
    }

    pub fn act(&mut self, action: Action) {
        self.has_used_tools = true;
        self.retrying = None;
        self.note(&match action {
            Action::Run(command) => format!("$ {}", text::excerpt(command, 2000)),
            Action::Edit(path) => format!("> edit {path}"),
            Action::Other { tool, subject } => {
                format!("> {} {}", tool.to_lowercase(), text::headline(subject, 200))
            }
        });
    }

    /// Something went wrong that the agent can work around.
    pub fn mishap(&mut self, what: &str) {
        self.note(&format!("! {}", text::headline(what, 400)));
    }

    pub fn warn(&mut self, warning: &str) {
        let warning = text::headline(warning, 400);
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.mishap(&warning);
            self.warnings.push(warning);
        }
    }

    /// The CLI met an error and means to try again. Left alone, it may do so for minutes or for ever.
    pub fn retry(&mut self, failure: Failure) {
        self.mishap(&format!("retrying: {}", failure.message));
        let count = self.retrying.take().map_or(1, |(_, count)| count + 1);
        let patience = match failure.kind {
            FailureKind::UsageLimit | FailureKind::NoCredit => 0,
            // A retry is how an expired token gets refreshed.
            FailureKind::Login => 2,
            // Stopping costs the agent all that it has read, so a hiccup is left to the CLI.
            _ => 5,
        };
        if count > patience {
            self.abandon(failure.clone());
        }
        self.retrying = Some((failure, count));
    }

    pub fn abandon(&mut self, failure: Failure) {
        self.abandoned.get_or_insert(failure);
    }

    pub fn succeed(&mut self) {
        self.outcome = Some(Ok(self.last_text.clone()));
    }

    pub fn fail(&mut self, failure: Failure) {
        self.mishap(&failure.message);
        self.outcome = Some(Err(failure));
    }

    /// The call, and what is still to be logged.
    pub fn into_call(self, exit: Exit, outcome: Result<String, Failure>) -> (Call, String) {
        let Self { usage, warnings, log, .. } = self;
        (Call { usage, warnings, ..Call::new(exit, outcome) }, log)
    }
}
