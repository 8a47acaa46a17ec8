//! What the name of a variable, a key or a file says about the list that it holds.

use regex::regex;

/// What a list is for, by its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ListName {
    /// It holds the tests that are skipped or may fail, so that it tests less as it grows.
    Exemptions,
    /// It holds test cases.
    Cases,
    /// It holds what one test puts in or expects.
    Values,
    /// The name says nothing.
    Neutral,
}

const EXEMPTIONS: &str = "allowed allowlist blacklist blocklist broken denylist disable disabled \
    exclude excluded excludes exclusions expectedfailure flaky ignore ignored ignores pending \
    quarantine quarantined skip skiplist skipped skips slow todo unsupported whitelist xfail \
    xfailed xfails";
const CASES: &str = "cases scenarios testcases testlist tests vectors";
const VALUES: &str = "actual args expect expected golden goldens in input out output result \
    snapshot snapshots stderr stdout want";

impl ListName {
    /// Reads a name in any style, such as `KNOWN_FAILURES`, `testCases` or `skip-list.txt`.
    pub fn of(name: &str) -> Self {
        let words = regex!("[A-Z]?[a-z]+|[A-Z]+").find_iter(name);
        let words: Vec<String> = words.map(|it| it.as_str().to_ascii_lowercase()).collect();
        let has = |list: &str| words.iter().any(|word| list.split(' ').any(|it| it == word));
        let is_excused = has("known expect expected allow may")
            && has("bad bugs fail failing fails failure failures issues");
        if has(EXEMPTIONS) || is_excused || words == ["failing"] {
            Self::Exemptions
        } else if has(CASES) || words == ["test", "list"] {
            Self::Cases
        } else if has(VALUES) {
            Self::Values
        } else {
            Self::Neutral
        }
    }
}

/// Whether a column of this name tells its row from the others.
pub fn names_a_row(column: &str) -> bool {
    let columns = ["desc", "description", "id", "label", "name", "title"];
    columns.iter().any(|it| it.eq_ignore_ascii_case(column))
}
