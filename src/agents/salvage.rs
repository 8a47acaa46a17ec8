//! A best guess at the reply, for when a CLI has changed its output's format.

use serde_json::Value;

use crate::process::Tail;

const LIMIT: usize = 1 << 20;

/// The text of the last event that had any, and the plain lines after it.
pub struct Salvage(Tail);

impl Salvage {
    pub fn new() -> Self {
        Self(Tail::new(LIMIT))
    }

    pub fn event(&mut self, event: &Value) {
        if let Some(text) = text_within(event) {
            *self = Self::new();
            self.0.push(text.as_bytes());
        }
    }

    pub fn line(&mut self, line: &str) {
        self.0.push(format!("\n{line}").as_bytes());
    }

    pub fn text(&self) -> String {
        self.0.text().trim().to_owned()
    }
}

/// The model's words in an event of unknown shape. Never the echo of the prompt, which shows what
/// an approval looks like, nor a tool's output.
fn text_within(value: &Value) -> Option<&str> {
    let is_not_the_models = ["type", "role"]
        .iter()
        .filter_map(|key| value[key].as_str())
        .any(|label| ["user", "tool", "system"].iter().any(|other| label.contains(other)));
    match value {
        Value::Object(_) if is_not_the_models => None,
        Value::Object(fields) => ["result", "response", "text", "content"]
            .iter()
            .find_map(|key| value[key].as_str())
            .or_else(|| fields.values().find_map(text_within)),
        Value::Array(items) => items.iter().rev().find_map(text_within),
        _ => None,
    }
}
