//! The text of `test-results.json`. A suite may be too large to be held as JSON values, so its
//! tests are written one by one.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::error::Result;
use crate::pipeline::recorder::redacted;
use crate::runner::TestCase;
use crate::secrets;
use crate::testing::TestResults;

/// How many tests are searched for secrets as one text, which is far quicker than one by one.
const TESTS_AT_ONCE: usize = 256;

/// The content of `test-results.json`.
#[derive(Serialize)]
struct TestResultsFile<'a> {
    #[serde(flatten)]
    head: Value,
    #[serde(serialize_with = "without_secrets")]
    tests: Vec<&'a TestCase>,
}

/// The file's bytes: the fields of `head` and then `tests`, with all secrets masked.
pub(super) fn render(head: &Value, results: &TestResults) -> Result<Vec<u8>> {
    let document = TestResultsFile { head: redacted(head)?, tests: results.cases().collect() };
    let mut bytes = serde_json::to_vec_pretty(&document)?;
    bytes.push(b'\n');
    Ok(bytes)
}

fn without_secrets<S: Serializer>(tests: &[&TestCase], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(tests.chunks(TESTS_AT_ONCE).flat_map(|tests| {
        let texts: Vec<&str> = tests.iter().flat_map(|case| texts_of(case)).collect();
        let has_secret = matches!(secrets::redact(&texts.join("\n")), Cow::Owned(_));
        let mask = move |it| if has_secret { Cow::Owned(masked(it)) } else { Cow::Borrowed(it) };
        tests.iter().copied().map(mask)
    }))
}

fn texts_of(case: &TestCase) -> [&str; 5] {
    [&case.id, &case.group, &case.name, case.file.as_deref().unwrap_or_default(), &case.message]
}

fn masked(case: &TestCase) -> TestCase {
    let [id, group, name, file, message] =
        texts_of(case).map(|it| secrets::redact(it).into_owned());
    TestCase { id, group, name, file: case.file.as_ref().map(|_| file), message, ..*case }
}
