//! Committed files that a test derives from the code.

use std::path::Path;

/// Fails unless the file at `path`, from the repository's root, holds `fresh`.
/// With `UPDATE_DOCS=1` it writes the file instead.
#[track_caller]
pub fn assert_current(path: &str, fresh: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    let committed = fs_err::read_to_string(&file).unwrap_or_default();
    if committed == fresh {
        return;
    }
    if std::env::var_os("UPDATE_DOCS").is_some_and(|value| value == "1") {
        return fs_err::write(file, fresh).unwrap();
    }
    let diff = similar::TextDiff::from_lines(committed.as_str(), fresh);
    panic!("{}\n{path} is stale: run `UPDATE_DOCS=1 cargo test`", diff.unified_diff());
}
