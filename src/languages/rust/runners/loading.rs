//! The lines by which `cargo test` and nextest show early that the tests load. Both compile every
//! test before they run one, so after a failed build there is no such line.

use regex::regex;

use crate::runner::LoadSign;

pub fn cargo_sign(line: &str) -> Option<LoadSign> {
    if regex!(r"^running [1-9]\d* tests?$").is_match(line) {
        return Some(LoadSign::Loaded);
    }
    match line.strip_prefix("test ")?.rsplit_once(" ... ")?.1 {
        "ok" => Some(LoadSign::Passed),
        "FAILED" => Some(LoadSign::Failed),
        _ => None,
    }
}

pub fn nextest_sign(line: &str) -> Option<LoadSign> {
    match line.trim_start().split_once(' ')? {
        ("Starting", rest) if rest.contains(" across ") => Some(LoadSign::Loaded),
        ("PASS", _) => Some(LoadSign::Passed),
        ("FAIL", _) => Some(LoadSign::Failed),
        _ => None,
    }
}
