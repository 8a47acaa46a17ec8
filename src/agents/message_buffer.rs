//! The model's words, from an agent that sends them in fragments.

use super::transcript::Transcript;
use crate::process::Tail;

const LONGEST_LOG_LINE: usize = 64 << 10;

/// The model's current message, put together from fragments and logged line by line.
pub struct MessageBuffer {
    /// What the model has said since it last used a tool.
    text: Tail,
    limit: usize,
    /// The line of it that is not complete yet.
    unlogged: String,
}

impl MessageBuffer {
    /// Keeps the last `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self { text: Tail::new(limit), limit, unlogged: String::new() }
    }

    pub fn push_text(&mut self, fragment: &str, transcript: &mut Transcript) {
        transcript.retrying = None;
        self.text.push(fragment.as_bytes());
        self.unlogged.push_str(fragment);
        if fragment.contains('\n') || self.unlogged.len() > LONGEST_LOG_LINE {
            let end = self.unlogged.rfind('\n').map_or(self.unlogged.len(), |index| index + 1);
            transcript.log.extend(self.unlogged.drain(..end));
        }
    }

    /// Makes the message the transcript's last text, and starts afresh.
    pub fn end(&mut self, transcript: &mut Transcript) {
        let ended = std::mem::replace(self, Self::new(self.limit));
        transcript.note(&ended.unlogged);
        let text = ended.text.text();
        if !text.trim().is_empty() {
            transcript.last_text = text;
        }
    }
}
