//! Formats only the lines that a change adds, in a file that was not formatted before.

use crate::change::ChangedFile;
use crate::languages;

/// The text of `file` with those hunks of the formatter's `edit` that touch no line of the base.
///
/// A hunk may depend on another, as a new indentation does. So this returns `None` unless the
/// file's grammar shows that the code stays the same.
pub(super) fn with_only_added_lines_formatted(
    file: &ChangedFile,
    edit: &ChangedFile,
) -> Option<String> {
    let is_added = |line: usize| file.added_lines.contains(&line);
    let formatted: Vec<&str> = edit.new_text().split_inclusive('\n').collect();
    let mut lines: Vec<&str> = file.new_text().split_inclusive('\n').collect();
    for hunk in edit.hunks.iter().rev() {
        let (old, new) = (&hunk.old, &hunk.new);
        let (start, end) = (old.start.checked_sub(1)?, old.end.checked_sub(1)?);
        let is_own = if old.is_empty() {
            is_added(start) || is_added(old.start)
        } else {
            old.clone().all(is_added)
        };
        if is_own && end <= lines.len() {
            let replacement = formatted.get(new.start.checked_sub(1)?..new.end.checked_sub(1)?)?;
            lines.splice(start..end, replacement.iter().copied());
        }
    }
    let (before, after) = (file.new_syntax()?, languages::parse(&file.path, lines.concat())?);
    let is_same_code = after.first_error_line().is_none()
        && after.fingerprint() == before.fingerprint()
        && after.annotations().len() == before.annotations().len();
    (is_same_code && after.text() != file.new_text()).then(|| after.text().to_owned())
}
