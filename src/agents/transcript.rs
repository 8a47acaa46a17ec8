//! What a CLI has said and done so far, in terms that are the same for all of them.

use super::billing::BillingState;
use super::call::UsageScope;
use super::{CallResult, Failure, FailureKind, Usage};
use crate::process::Exit;
use crate::text;

const MAX_WARNINGS: usize = 10;

/// The record of one call so far, which the reader of the agent's output fills in.
#[derive(Debug, Default)]
pub struct Transcript {
    pub usage: Usage,
    pub usage_scope: UsageScope,
    /// The id of the session, if the agent has reported one that it can continue.
    pub session_id: Option<String>,
    pub billing: BillingState,
    pub warnings: Vec<String>,
    /// Lines that have not been written to the log yet.
    pub log: String,
    /// The model's latest message, which is the reply unless the CLI gives another.
    pub last_text: String,
    pub has_used_tools: bool,
    /// The reply or the failure, once the CLI has said that the call is over.
    pub outcome: Option<Result<String, Failure>>,
    /// The failure for which the CLI should be stopped now.
    pub abandoned: Option<Failure>,
    /// The error after which the CLI is retrying, and the number of retries in a row.
    pub retrying: Option<(Failure, u32)>,
}

/// One use of a tool by the model, as the log shows it.
#[derive(Debug, Clone, Copy)]
pub enum ToolUse<'a> {
    /// A shell command.
    Run(&'a str),
    /// An edit of the file with this path.
    Edit(&'a str),
    /// Any other tool, and what it was used on.
    Other { tool: &'a str, subject: &'a str },
}

impl Transcript {
    /// Adds a line to the log, unless it is blank.
    pub fn note(&mut self, line: &str) {
        if !line.trim().is_empty() {
            self.log.push_str(line.trim_end());
            self.log.push('\n');
        }
    }

    /// Records the session's id, if this is the first that the CLI reports.
    pub fn begin_session(&mut self, id: &str) {
        if self.session_id.is_none() && !id.is_empty() {
            self.session_id = Some(id.to_owned());
        }
    }

    /// Records a whole message of the model.
    pub fn say(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.note(text);
            text.clone_into(&mut self.last_text);
            self.retrying = None;
        }
    }

    /// Records that the model used a tool.
    pub fn use_tool(&mut self, action: ToolUse) {
        self.has_used_tools = true;
        self.retrying = None;
        self.note(&match action {
            ToolUse::Run(command) => format!("$ {}", text::excerpt(command, 2000)),
            ToolUse::Edit(path) => format!("> edit {path}"),
            ToolUse::Other { tool, subject } => {
                format!("> {} {}", tool.to_lowercase(), text::headline(subject, 200))
            }
        });
    }

    /// Logs an error that need not end the call.
    pub fn note_error(&mut self, what: &str) {
        self.note(&format!("! {}", text::headline(what, 400)));
    }

    /// Adds a warning for the user, unless it is a repeat or there are too many.
    pub fn warn(&mut self, warning: &str) {
        let warning = text::headline(warning, 400);
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.note_error(&warning);
            self.warnings.push(warning);
        }
    }

    /// Records that the CLI met an error and means to try again. Left alone it may do so for ever,
    /// so it is abandoned after a few retries.
    pub fn retry(&mut self, failure: Failure) {
        self.note_error(&format!("retrying: {}", failure.message));
        let count = self.retrying.take().map_or(1, |(_, count)| count + 1);
        let max_retries = match failure.kind {
            FailureKind::UsageLimit | FailureKind::NoCredit => 0,
            // A retry is how an expired token gets refreshed.
            FailureKind::Login => 2,
            // Stopping loses all that the agent has read, so a brief outage is left to the CLI.
            _ => 5,
        };
        if count > max_retries {
            self.abandon(failure.clone());
        }
        self.retrying = Some((failure, count));
    }

    /// Asks for the CLI to be stopped. The first such failure becomes the outcome.
    pub fn abandon(&mut self, failure: Failure) {
        self.abandoned.get_or_insert(failure);
    }

    /// Ends the call with the model's latest message as the reply.
    pub fn succeed(&mut self) {
        self.outcome = Some(Ok(self.last_text.clone()));
    }

    /// Ends the call with a failure, and logs it.
    pub fn fail(&mut self, failure: Failure) {
        self.note_error(&failure.message);
        self.outcome = Some(Err(failure));
    }

    /// Returns the finished call, and the text that has not been logged yet.
    pub fn into_call(self, exit: Exit, outcome: Result<String, Failure>) -> (CallResult, String) {
        let Self { usage, usage_scope, session_id, warnings, log, .. } = self;
        let call = CallResult::new(exit, outcome);
        (CallResult { usage, usage_scope, session_id, warnings, ..call }, log)
    }
}
