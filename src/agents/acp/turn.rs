//! What the agent says, does and asks, turned into a transcript.

use std::collections::HashMap;

use agent_client_protocol::v1::schema::{
    ContentBlock, PromptResponse, RequestPermissionOutcome, RequestPermissionRequest,
    SessionUpdate, StopReason, ToolCall, ToolCallContent, ToolCallId, ToolCallStatus,
    ToolCallUpdate, ToolKind, Usage,
};
use agent_client_protocol::{Error, ErrorCode};
use tracing::debug;

use super::notice;
use super::permission::{self, PermissionPolicy};
use crate::agents::call::UsageScope;
use crate::agents::message_buffer::MessageBuffer;
use crate::agents::transcript::{ToolUse, Transcript};
use crate::agents::{Failure, FailureKind, Tokens};

/// How often an agent that stops after a refused tool is told to go on.
const MAX_NUDGES: u32 = 5;

/// The state of an agent's work on a prompt: its words, its tool calls and the refusals.
pub struct Turn {
    pub transcript: Transcript,
    policy: PermissionPolicy,
    /// The tool calls that have not ended. They are kept because an update holds only what changed.
    tools: HashMap<ToolCallId, TrackedTool>,
    message: MessageBuffer,
    /// Why the last tool was refused. It is cleared when the model speaks again.
    refusal: Option<&'static str>,
    /// How often the agent has been told to go on.
    nudges: u32,
}

/// A tool call that is in progress.
struct TrackedTool {
    call: ToolCall,
    is_logged: bool,
    /// Whether the agent asked for permission first.
    has_asked: bool,
}

impl Turn {
    pub fn new(policy: PermissionPolicy, reply_limit: usize) -> Self {
        Self {
            transcript: Transcript {
                usage_scope: UsageScope::SessionCost,
                ..Transcript::default()
            },
            policy,
            tools: HashMap::new(),
            message: MessageBuffer::new(reply_limit),
            refusal: None,
            nudges: 0,
        }
    }

    /// Records one of the agent's reports.
    pub fn update(&mut self, update: SessionUpdate) {
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => {
                if let ContentBlock::Text(fragment) = chunk.content {
                    if self.message.is_blank() && notice::is_information(&fragment.text) {
                        self.transcript.note(&fragment.text);
                    } else {
                        self.message.push_text(&fragment.text, &mut self.transcript);
                    }
                }
            }
            SessionUpdate::ToolCall(call) => self.follow(call.into()),
            SessionUpdate::ToolCallUpdate(update) => self.follow(update),
            SessionUpdate::UsageUpdate(usage) => {
                // The cost is the session's total, and zero if the agent does not know the price.
                let cost = usage.cost.filter(|it| it.currency == "USD" && it.amount > 0.0);
                let total = &mut self.transcript.usage.cost_usd;
                *total = cost.map(|it| it.amount).or(*total);
            }
            _ => {}
        }
    }

    /// Grants or refuses a request for permission, by the role's policy.
    pub fn answer(&mut self, question: RequestPermissionRequest) -> RequestPermissionOutcome {
        let mut tool = self.take_tool(question.tool_call);
        self.log_once(&mut tool);
        let reason = self.policy.reason_to_refuse(&tool.call);
        if let Some(reason) = reason {
            self.end_message();
            self.transcript.note_error(&format!("refused: {reason}"));
            self.refusal = Some(reason);
        }
        tool.has_asked = true;
        self.tools.insert(tool.call.tool_call_id.clone(), tool);
        permission::answer(&question.options, reason.is_none())
    }

    /// Ends the turn. Sets the call's outcome, or returns a further prompt if the agent should go
    /// on.
    pub fn end(&mut self, response: PromptResponse) -> Option<String> {
        let has_last_words = self.end_message();
        if let Some(usage) = response.usage.filter(|usage| usage.total_tokens > 0) {
            self.transcript.usage.add_request(tokens(&usage), None);
        }
        // Some agents take a refusal to mean that a person wants to speak.
        if let Some(reason) = self.refusal.take()
            && matches!(response.stop_reason, StopReason::EndTurn | StopReason::Cancelled)
        {
            // What the model said on its way to the refused tool is no reply.
            self.transcript.last_text.clear();
            if self.nudges < MAX_NUDGES {
                self.nudges += 1;
                debug!("the agent stopped after a refusal, and is told to go on");
                return Some(format!("That was refused: {reason}. Finish your work without it."));
            }
        }
        if has_last_words && let Some(failure) = notice::failure_in(&self.transcript.last_text) {
            self.transcript.fail(failure);
            return None;
        }
        let has_worked = self.policy.edits_files && self.transcript.has_used_tools;
        let why = match response.stop_reason {
            StopReason::EndTurn if has_worked || !self.transcript.last_text.is_empty() => {
                self.transcript.succeed();
                return None;
            }
            StopReason::EndTurn => "its reply is empty",
            StopReason::MaxTokens => "it stopped at its limit of tokens",
            StopReason::MaxTurnRequests => "it stopped at its limit of requests",
            StopReason::Refusal => "the model refused to go on",
            _ => "it ended before the model had finished",
        };
        self.transcript.fail(Failure::unusable(why));
        None
    }

    /// Ends the current message. Returns whether it had any words but a report of a refusal.
    pub fn end_message(&mut self) -> bool {
        let earlier = std::mem::take(&mut self.transcript.last_text);
        self.message.end(&mut self.transcript);
        let text = &self.transcript.last_text;
        let has_words =
            !text.is_empty() && (self.refusal.is_none() || !notice::reports_refusal(text));
        if has_words {
            self.refusal = None;
        } else {
            self.transcript.last_text = earlier;
        }
        has_words
    }

    /// Applies an update to a tool call, and logs its start or its failure.
    fn follow(&mut self, update: ToolCallUpdate) {
        let mut tool = self.take_tool(update);
        // A pending tool call may not have all its arguments yet.
        if tool.call.status != ToolCallStatus::Pending {
            self.log_once(&mut tool);
        }
        let is_edit = matches!(tool.call.kind, ToolKind::Edit | ToolKind::Delete | ToolKind::Move);
        match tool.call.status {
            ToolCallStatus::Failed => self.transcript.note_error(error_text(&tool.call)),
            ToolCallStatus::Completed if is_edit && !tool.has_asked && !self.policy.edits_files => {
                self.transcript.warn("it edited in a reading role without asking: set it to ask");
            }
            ToolCallStatus::Completed => {}
            _ => drop(self.tools.insert(tool.call.tool_call_id.clone(), tool)),
        }
    }

    /// Takes the tool call out of `tools`, or begins a new one, and applies the update to it.
    fn take_tool(&mut self, update: ToolCallUpdate) -> TrackedTool {
        let mut tool = self.tools.remove(&update.tool_call_id).unwrap_or_else(|| {
            self.end_message();
            let call = ToolCall::new(update.tool_call_id, "");
            TrackedTool { call, is_logged: false, has_asked: false }
        });
        tool.call.update(update.fields);
        tool
    }

    fn log_once(&mut self, tool: &mut TrackedTool) {
        if std::mem::replace(&mut tool.is_logged, true) {
            return;
        }
        let title = tool.call.title.as_str();
        let path = permission::paths(&tool.call).next();
        let path = path.map(|path| path.strip_prefix(&self.policy.dir).unwrap_or(path));
        let path = path.and_then(|path| path.to_str()).unwrap_or(title);
        self.transcript.use_tool(match tool.call.kind {
            ToolKind::Execute => ToolUse::Run(title),
            ToolKind::Edit => ToolUse::Edit(path),
            ToolKind::Read => ToolUse::Other { tool: "read", subject: path },
            ToolKind::Delete => ToolUse::Other { tool: "delete", subject: path },
            ToolKind::Search => ToolUse::Other { tool: "search", subject: title },
            _ => ToolUse::Other { tool: "use", subject: title },
        });
    }
}

/// The error message of a tool call that failed.
fn error_text(tool: &ToolCall) -> &str {
    let words = tool.content.iter().find_map(|content| match content {
        ToolCallContent::Content(it) if let ContentBlock::Text(words) = &it.content => Some(words),
        _ => None,
    });
    words.map_or("it failed", |words| &words.text)
}

/// Classifies an error that the agent answered with.
pub fn failure(error: &Error) -> Failure {
    let message = match &error.data {
        Some(data) => format!("{} {data}", error.message),
        None => error.message.clone(),
    };
    // "Internal error" is JSON-RPC's title for any failure. It must not be taken for an error of
    // the model's server.
    let cause = message.trim_start_matches("Internal error").trim_start_matches([':', ' ']);
    let kind = match error.code {
        ErrorCode::AUTH_REQUIRED => FailureKind::Login,
        // Gemini CLI passes on the HTTP status as the code.
        code => FailureKind::of_error(cause, code.value().try_into().ok()),
    };
    Failure::new(kind, if cause.is_empty() { &message } else { cause })
}

/// Converts the agent's token counts. Agents differ on whether the input includes cached tokens,
/// and the total shows which way this agent counts.
fn tokens(usage: &Usage) -> Tokens {
    let cached = usage.cached_read_tokens.unwrap_or(0);
    let whole_input = usage.total_tokens.saturating_sub(usage.output_tokens);
    let input = if whole_input >= usage.input_tokens.saturating_add(cached) {
        usage.input_tokens.saturating_add(usage.cached_write_tokens.unwrap_or(0))
    } else {
        usage.input_tokens.saturating_sub(cached)
    };
    let output = usage.output_tokens.saturating_add(usage.thought_tokens.unwrap_or(0));
    Tokens { input, cached, output }
}
