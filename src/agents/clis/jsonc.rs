//! JSON with comments and trailing commas, in which several CLIs keep their settings.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

const STRING: &str = r#"("(?:[^"\\]|\\.)*")"#;

/// Each pattern matches strings too, and puts them back, so that it finds nothing inside one.
static EXTENSIONS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [r"//[^\n]*|/\*(?s:.*?)\*/", r",(\s*[\]}])"]
        .map(|pattern| Regex::new(&format!("{STRING}|{pattern}")).expect("the pattern is valid"))
});

/// A text with nothing in it is an empty object.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    let text = text.trim_start_matches('\u{feff}').to_owned();
    let plain = EXTENSIONS.iter().fold(text, |text, it| it.replace_all(&text, "$1$2").into_owned());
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
