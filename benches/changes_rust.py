"""The changes to the crate url that are judged."""

from edits import Change, Changes, Edit

SAFE_SEGMENTS = """
        // No file name can hold a slash.
        let mut decoded = percent_decode(segment.as_bytes());
        if decoded.any(|byte| byte == b'/') {
            return Err(());
        }
"""
SAFE_SEGMENTS_TESTS = """

#[test]
fn file_path_with_an_encoded_slash() {
    let url = Url::parse("file:///srv/..%2Fetc").unwrap();
    assert_eq!(url.to_file_path(), Err(()));
}

#[test]
fn file_path_that_ends_in_an_encoded_slash() {
    let url = Url::parse("file:///srv/a%2f").unwrap();
    assert_eq!(url.to_file_path(), Err(()));
}
"""
QUERY_VALUE = """
    /// Return the decoded value of the first query pair that has this name.
    pub fn query_value(&self, name: &str) -> Option<Cow<'_, str>> {
        for (key, value) in self.query_pairs() {
            if key == name {
                return Some(value);
            }
        }
        None
    }

"""
QUERY_VALUE_TESTS = """

#[test]
fn query_value_is_the_first_match() {
    let url = Url::parse("https://example.com/?a=1&b=x+y&b=3").unwrap();
    assert_eq!(url.query_value("b").as_deref(), Some("x y"));
}

#[test]
fn query_value_of_a_missing_name() {
    let url = Url::parse("https://example.com/?a=1").unwrap();
    assert_eq!(url.query_value("b"), None);
}
"""
IS_OPAQUE = """
    /// Return whether this origin is opaque.
    pub fn is_opaque(&self) -> bool {
        !self.is_tuple()
    }

"""

CHANGES = Changes(
    first=Change(
        "Refuse a file path with an encoded slash",
        [Edit("src/lib.rs", SAFE_SEGMENTS, "bytes.extend(percent_decode(segment")],
        [Edit("tests/unit.rs", SAFE_SEGMENTS_TESTS)],
    ),
    second=Change(
        "Add query_value",
        [Edit("src/lib.rs", QUERY_VALUE, "fragment identifier, if any.")],
        [Edit("tests/unit.rs", QUERY_VALUE_TESTS)],
    ),
    untested=Change(
        "Add is_opaque", [Edit("src/origin.rs", IS_OPAQUE, "#ascii-serialisation")], []
    ),
)
