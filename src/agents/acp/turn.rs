//! What the agent says, does and asks, turned into a transcript.

use std::collections::HashMap;

use agent_client_protocol::v1::schema::{
    ContentBlock, PromptResponse, RequestPermissionOutcome, RequestPermissionRequest,
    SessionUpdate, StopReason, ToolCall, ToolCallContent, ToolCallId, ToolCallStatus,
    ToolCallUpdate, ToolKind, Usage,
};
use agent_client_protocol::{Error, ErrorCode};

use super::permission::{self, Policy};
use crate::agents::message_buffer::MessageBuffer;
use crate::agents::transcript::{Action, Transcript};
use crate::agents::{Failure, FailureKind, Tokens};

/// How often an agent that gives up at a refusal is told to go on.
const MAX_NUDGES: u32 = 5;

pub struct Turn {
    pub transcript: Transcript,
    policy: Policy,
    /// Those that have not ended. An update holds only what changed.
    tools: HashMap<ToolCallId, Tool>,
    message: MessageBuffer,
    /// Why a tool was refused, unless the model has spoken since.
    refusal: Option<&'static str>,
    nudges: u32,
}

struct Tool {
    call: ToolCall,
    is_logged: bool,
    has_asked: bool,
}

impl Turn {
    pub fn new(policy: Policy, reply_limit: usize) -> Self {
        Self {
            transcript: Transcript::default(),
            policy,
            tools: HashMap::new(),
            message: MessageBuffer::new(reply_limit),
            refusal: None,
            nudges: 0,
        }
    }

    pub fn update(&mut self, update: SessionUpdate) {
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => {
                if let ContentBlock::Text(fragment) = chunk.content {
                    self.refusal.take_if(|_| !fragment.text.trim().is_empty());
                    self.message.push_text(&fragment.text, &mut self.transcript);
                }
            }
            SessionUpdate::ToolCall(call) => self.follow(call.into()),
            SessionUpdate::ToolCallUpdate(update) => self.follow(update),
            SessionUpdate::UsageUpdate(usage) => {
                // It is the session's total, and zero for a price that the agent does not know.
                if let Some(cost) = usage.cost.filter(|it| it.currency == "USD" && it.amount > 0.0)
                {
                    self.transcript.usage.cost_usd = Some(cost.amount);
                }
            }
            _ => {}
        }
    }

    pub fn answer(&mut self, question: RequestPermissionRequest) -> RequestPermissionOutcome {
        let mut tool = self.take_tool(question.tool_call);
        self.log_once(&mut tool);
        let objection = self.policy.objection(&tool.call);
        if let Some(objection) = objection {
            self.transcript.mishap(&format!("refused: {objection}"));
            self.refusal = Some(objection);
        }
        tool.has_asked = true;
        self.tools.insert(tool.call.tool_call_id.clone(), tool);
        permission::answer(&question.options, objection.is_none())
    }

    /// Sets the outcome, or else returns a further prompt.
    pub fn end(&mut self, response: PromptResponse) -> Option<String> {
        self.end_message();
        if let Some(usage) = response.usage.filter(|usage| usage.total_tokens > 0) {
            self.transcript.usage.add_request(tokens(&usage), None);
        }
        // Some agents take a refusal to mean that a person wants to speak.
        if let Some(objection) = self.refusal.take()
            && matches!(response.stop_reason, StopReason::EndTurn | StopReason::Cancelled)
            && self.nudges < MAX_NUDGES
        {
            self.nudges += 1;
            return Some(format!("That was refused: {objection}. Finish your work without it."));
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
        self.transcript.fail(Failure::new(FailureKind::UnusableReply, why));
        None
    }

    pub fn end_message(&mut self) {
        self.message.end(&mut self.transcript);
    }

    fn follow(&mut self, update: ToolCallUpdate) {
        let mut tool = self.take_tool(update);
        // Until it starts, its arguments may not all have arrived.
        if tool.call.status != ToolCallStatus::Pending {
            self.log_once(&mut tool);
        }
        let is_edit = matches!(tool.call.kind, ToolKind::Edit | ToolKind::Delete | ToolKind::Move);
        match tool.call.status {
            ToolCallStatus::Failed => self.transcript.mishap(complaint(&tool.call)),
            ToolCallStatus::Completed if is_edit && !tool.has_asked && !self.policy.edits_files => {
                self.transcript.warn("it edited in a reading role without asking: set it to ask");
            }
            ToolCallStatus::Completed => {}
            _ => drop(self.tools.insert(tool.call.tool_call_id.clone(), tool)),
        }
    }

    fn take_tool(&mut self, update: ToolCallUpdate) -> Tool {
        let mut tool = self.tools.remove(&update.tool_call_id).unwrap_or_else(|| {
            self.end_message();
            Tool {
                call: ToolCall::new(update.tool_call_id, ""),
                is_logged: false,
                has_asked: false,
            }
        });
        tool.call.update(update.fields);
        tool
    }

    fn log_once(&mut self, tool: &mut Tool) {
        if std::mem::replace(&mut tool.is_logged, true) {
            return;
        }
        let title = tool.call.title.as_str();
        let path = permission::paths(&tool.call).next();
        let path = path.map(|path| path.strip_prefix(&self.policy.dir).unwrap_or(path));
        let path = path.and_then(|path| path.to_str()).unwrap_or(title);
        self.transcript.act(match tool.call.kind {
            ToolKind::Execute => Action::Run(title),
            ToolKind::Edit => Action::Edit(path),
            ToolKind::Read => Action::Other { tool: "read", subject: path },
            ToolKind::Delete => Action::Other { tool: "delete", subject: path },
            ToolKind::Search => Action::Other { tool: "search", subject: title },
            _ => Action::Other { tool: "use", subject: title },
        });
    }
}

fn complaint(tool: &ToolCall) -> &str {
    let words = tool.content.iter().find_map(|content| match content {
        ToolCallContent::Content(it) if let ContentBlock::Text(words) = &it.content => Some(words),
        _ => None,
    });
    words.map_or("it failed", |words| &words.text)
}

pub fn failure(error: &Error) -> Failure {
    let message = match &error.data {
        Some(data) => format!("{} {data}", error.message),
        None => error.message.clone(),
    };
    // JSON-RPC's title for any failure, which would pass for a model server's.
    let cause = message.trim_start_matches("Internal error").trim_start_matches([':', ' ']);
    let kind = match error.code {
        ErrorCode::AUTH_REQUIRED => FailureKind::Login,
        // Gemini CLI passes on the HTTP status as the code.
        code => FailureKind::of_error(cause, code.value().try_into().ok()),
    };
    Failure::new(kind, if cause.is_empty() { &message } else { cause })
}

/// Agents differ on whether the input includes what was cached. The total tells.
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
