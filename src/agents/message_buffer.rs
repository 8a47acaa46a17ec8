//! The model's words, from an agent that sends them in fragments.

use super::transcript::Transcript;
use crate::process::Tail;

/// The length at which a line is logged although it has not ended, in bytes.
const LONGEST_LOG_LINE: usize = 64 << 10;

/// The model's current message, put together from fragments and logged line by line.
#[derive(Default)]
pub struct MessageBuffer {
    /// What the model has said since it last used a tool.
    text: Tail,
    /// The last line of the message, which is not complete and so not logged yet.
    unlogged: String,
    /// Whether the message has anything but white space.
    has_words: bool,
}

impl MessageBuffer {
    /// A buffer that keeps the last `limit` bytes of a message.
    pub fn new(limit: usize) -> Self {
        Self { text: Tail::new(limit), ..Self::default() }
    }

    /// Whether the model has said nothing since the last message ended.
    pub fn is_blank(&self) -> bool {
        !self.has_words
    }

    /// Adds a fragment, and logs the lines that it completes.
    pub fn push_text(&mut self, fragment: &str, transcript: &mut Transcript) {
        transcript.retrying = None;
        self.has_words |= !fragment.trim().is_empty();
        self.text.push(fragment.as_bytes());
        self.unlogged.push_str(fragment);
        if fragment.contains('\n') || self.unlogged.len() > LONGEST_LOG_LINE {
            let end = self.unlogged.rfind('\n').map_or(self.unlogged.len(), |index| index + 1);
            transcript.log.extend(self.unlogged.drain(..end));
        }
    }

    /// Makes the message the transcript's last text, and starts afresh.
    pub fn end(&mut self, transcript: &mut Transcript) {
        transcript.note(&std::mem::take(&mut self.unlogged));
        let text = self.text.take();
        self.has_words = false;
        if !text.trim().is_empty() {
            transcript.last_text = text;
        }
    }
}
