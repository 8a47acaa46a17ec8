//! Finds the JSON in a reply that may have prose, code fences and quoted examples around it.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Map, Value, json};

/// A JSON object that was found in a reply.
pub(super) type ReplyObject = Map<String, Value>;

/// The last complete object that has `key`, as a `T`. Nothing is ever repaired.
///
/// If that object is malformed or cut short, the reply is unusable. Falling back on an earlier
/// one could take a quoted example for the verdict. The reasons come before the verdict, so an
/// object may break off before `key`, and is then known by `first_key`, with which it begins.
pub fn last<T: DeserializeOwned>(reply: &str, key: &str, first_key: &str) -> Result<T, String> {
    let mut verdict = Err(format!("it has no complete JSON object with \"{key}\""));
    let (quoted, mut broken) = (format!("\"{key}\""), BrokenObjects::default());
    let mut read = 0;
    for (object, range) in objects(reply).chain([(ReplyObject::new(), reply.len()..reply.len())]) {
        if broken.read(&reply[read..range.start], &quoted, &format!("\"{first_key}\"")) {
            verdict = Err(format!("its last JSON object with {quoted} is not valid JSON"));
        }
        if object.contains_key(key) && !broken.is_inside_one_with_key() {
            verdict = Ok(object);
        }
        read = range.end;
    }
    let object = verdict?;
    serde_json::from_value(object.into()).map_err(|error| format!("its JSON is wrong: {error}"))
}

/// A stack of the braces that are open in text which did not parse as JSON. Each entry says whether
/// the wanted key has come up inside that brace.
#[derive(Default)]
struct BrokenObjects(Vec<bool>);

impl BrokenObjects {
    /// Follows the braces in `text`, and returns whether the key came up inside any of them.
    fn read(&mut self, text: &str, quoted_key: &str, quoted_first_key: &str) -> bool {
        let mut has_key = false;
        for (at, c) in text.char_indices() {
            let after_key = text[at..].strip_prefix(quoted_key);
            match (c, self.0.last_mut()) {
                ('{', _) => {
                    let is_the_reply = text[at + 1..].trim_start().starts_with(quoted_first_key);
                    self.0.push(is_the_reply);
                    has_key |= is_the_reply;
                }
                ('}', _) => drop(self.0.pop()),
                (_, Some(open)) if after_key.is_some_and(|it| it.trim_start().starts_with(':')) => {
                    *open = true;
                    has_key = true;
                }
                _ => {}
            }
        }
        has_key
    }

    /// Whether the text so far ends inside a broken object that has the key.
    fn is_inside_one_with_key(&self) -> bool {
        self.0.contains(&true)
    }
}

/// The last value of `key` that is a `T`. It is for the fields that a reply may leave out.
pub(super) fn optional<T: DeserializeOwned>(reply: &str, key: &str) -> Option<T> {
    let values = objects(reply).filter_map(|(mut object, _)| object.remove(key));
    values.filter_map(|value| serde_json::from_value(value).ok()).last()
}

/// The reply without the JSON objects at its end, which are meant for Karajan.
pub fn without_closing_json(reply: &str) -> &str {
    fn trim(text: &str) -> &str {
        text.trim_end().trim_end_matches("```json").trim_end_matches("```").trim_end()
    }
    let (ranges, mut rest): (Vec<_>, _) = (objects(reply).map(|it| it.1).collect(), reply);
    for range in ranges.into_iter().rev() {
        if range.end == trim(rest).len() {
            rest = trim(&reply[..range.start]);
        }
    }
    rest
}

/// The strings in a list. A single string counts as a list of one.
pub(super) fn texts(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

/// Each outermost JSON object in the text, with its range of bytes.
pub(super) fn objects(text: &str) -> impl Iterator<Item = (ReplyObject, Range<usize>)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            offset += text[offset..].find('{')?;
            let mut stream = Deserializer::from_str(&text[offset..]).into_iter();
            if let Some(Ok(object)) = stream.next() {
                let start = offset;
                offset += stream.byte_offset();
                return Some((object, start..offset));
            }
            offset += 1;
        }
    })
}

/// The schema of an object with exactly these properties. The strict modes of the model APIs accept
/// no other kind, so a property that a reply may leave out has `null` among its types.
///
/// A model writes the properties in their order here, so the reasons go before what they decide.
pub(super) fn object_schema(properties: Value) -> Value {
    let required: Vec<&String> = properties.as_object().into_iter().flat_map(Map::keys).collect();
    json!({
        "type": "object",
        "required": required,
        "properties": properties,
        "additionalProperties": false,
    })
}

/// The schema of a reply with these properties, which may also ask the user or say what it assumed.
/// A reply may only ask, so every property should allow `null`.
pub(super) fn schema_with_remarks(mut properties: Value) -> Value {
    properties["question"] = json!({"type": ["string", "null"]});
    properties["assumptions"] = json!({"type": ["array", "null"], "items": {"type": "string"}});
    object_schema(properties)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    struct Vote {
        yes: bool,
    }

    fn vote(reply: &str) -> Option<bool> {
        last::<Vote>(reply, "yes", "why").ok().map(|vote| vote.yes)
    }

    #[test]
    fn a_reply_that_breaks_off_in_its_reasons_does_not_fall_back_on_an_example() {
        assert_eq!(vote(r#"Not {"yes": true}, but {"why": "It is wro"#), None);
        assert_eq!(vote(r#"{"why": "It prints {"yes": true} and"#), None);
        assert_eq!(vote(r#"{"why": "cut. Again: } {"why": "a", "yes": false}"#), Some(false));
    }

    #[test]
    fn the_last_object_decides() {
        assert_eq!(vote("```json\n{\"yes\": true}\n```"), Some(true));
        assert_eq!(vote(r#"Not {"yes": true}, but {"yes": false}. See {"a": 1}."#), Some(false));
        assert_eq!(vote(r#"fn main() { {"yes": false, "quote": "{\"yes\": true}"}"#), Some(false));
    }

    #[test]
    fn only_the_json_at_the_end_is_left_out_of_a_replys_words() {
        let reply = "It gives {\"a\": 1} now.\n```json\n{\"covers\": []}\n```\n{\"retired\": []}\n";
        assert_eq!(without_closing_json(reply), "It gives {\"a\": 1} now.");
        assert_eq!(without_closing_json("See:\n```\na\n```"), "See:\n```\na\n```");
    }

    #[test]
    fn a_broken_verdict_does_not_fall_back_on_an_example() {
        assert_eq!(vote(r#"Like {"yes": true}. Mine: {"yes": false, "why": "cut sh"#), None);
        assert_eq!(vote(r#"Like {"yes": true}. Mine: {"yes": "no"}"#), None);
        assert_eq!(vote(r#"{"yes": false, "why": "it prints {"yes": true} for all"}"#), None);
        assert_eq!(vote(r#"Asked for {"yes": true | false}, I say {"yes": false}"#), Some(false));
        assert_eq!(vote("Looks good to me!"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_verdict_is_found_after_any_text(before in "[{}\\[\\]:, a-z\n日😀]*", yes: bool) {
            prop_assert_eq!(vote(&format!("{before}\n{{\"yes\": {yes}}}\nThanks.")), Some(yes));
        }

        #[test]
        fn no_part_of_a_verdict_is_one(why: String, cut: prop::sample::Index) {
            let whole = json!({"yes": true, "why": why}).to_string();
            prop_assert_eq!(vote(&whole[..whole.floor_char_boundary(cut.index(whole.len()))]), None);
        }
    }
}
