//! A best guess at the reply, for when a CLI has changed its output's format.

use serde_json::Value;

/// Finds the model's words in an event of unknown shape. It skips a tool's output, and the echo of
/// the prompt, which has an example of an approval in it.
pub fn text_within(value: &Value) -> Option<&str> {
    let mut labels = ["type", "role"].iter().filter_map(|key| value[key].as_str());
    let is_not_the_models =
        labels.any(|label| ["user", "tool", "system"].iter().any(|other| label.contains(other)));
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
