//! JSON with comments and trailing commas, in which several CLIs keep their settings.

use regex::regex;
use serde_json::Value;

/// Parses such JSON. A text with nothing in it is an empty object.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    // Each pattern matches strings too, and puts them back, so that it finds nothing inside one.
    let comment = regex!(r#"("(?:[^"\\]|\\.)*")|//[^\n]*|/\*(?s:.*?)\*/"#);
    let trailing_comma = regex!(r#"("(?:[^"\\]|\\.)*")|,(\s*[\]}])"#);
    let text = comment.replace_all(text.trim_start_matches('\u{feff}'), "$1");
    let plain = trailing_comma.replace_all(&text, "$1$2");
    serde_json::from_str(if plain.trim().is_empty() { "{}" } else { &plain })
}

/// Lays `upper` over `lower`. Objects are merged key by key, and any other value is replaced.
pub fn merge(lower: &mut Value, upper: Value) {
    match (lower, upper) {
        (Value::Object(lower), Value::Object(upper)) => {
            for (key, value) in upper {
                merge(lower.entry(key).or_insert(Value::Null), value);
            }
        }
        (lower, upper) => *lower = upper,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn comments_and_trailing_commas_are_dropped_outside_strings_only() {
        let text = "// a \"\n{\"url\": \"http://a/*b*/\\\",}\", /* c */ \"list\": [1, // d\n],}";
        assert_eq!(parse(text).unwrap(), json!({"url": "http://a/*b*/\",}", "list": [1]}));
        assert_eq!(parse(" // nothing\n").unwrap(), json!({}));
        assert!(parse("{\"a\": ").is_err());
    }
}
