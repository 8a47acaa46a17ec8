//! Formats only the lines that a change adds, in a file that was not formatted before.

use crate::change::ChangedFile;
use crate::languages;

/// A line of a file, and whether the change added it.
type MarkedLine<'a> = (&'a str, bool);

/// The text of `file` with those parts of the formatter's `edit` that touch no line of the base.
///
/// A part may depend on another, as a new indentation does. So this returns `None` unless the
/// file's grammar shows that the code stays the same.
pub(super) fn with_only_added_lines_formatted(
    file: &ChangedFile,
    edit: &ChangedFile,
) -> Option<String> {
    [true, false].into_iter().find_map(|splits_hunks| {
        let text = with_own_hunks(file, edit, splits_hunks)?;
        let (before, after) = (file.new_syntax()?, languages::parse(&file.path, text)?);
        let is_same_code = after.first_error_line().is_none()
            && after.fingerprint() == before.fingerprint()
            && after.annotations().len() == before.annotations().len();
        (is_same_code && after.text() != file.new_text()).then(|| after.text().to_owned())
    })
}

/// The text with the hunks of only added lines, and with a part of the others if `splits_hunks`.
fn with_own_hunks(file: &ChangedFile, edit: &ChangedFile, splits_hunks: bool) -> Option<String> {
    let is_added = |line: usize| file.added_lines.contains(&line);
    let formatted: Vec<&str> = edit.new_text().split_inclusive('\n').collect();
    let mut lines: Vec<&str> = file.new_text().split_inclusive('\n').collect();
    for hunk in edit.hunks.iter().rev() {
        let (old, new) = (&hunk.old, &hunk.new);
        let (start, end) = (old.start.checked_sub(1)?, old.end.checked_sub(1)?);
        let whole = formatted.get(new.start.checked_sub(1)?..new.end.checked_sub(1)?)?;
        let Some(own) = lines.get(start..end) else { continue };
        let is_own = if old.is_empty() {
            is_added(start) || is_added(old.start)
        } else {
            old.clone().all(is_added)
        };
        let marked: Vec<MarkedLine> = own.iter().copied().zip(old.clone().map(is_added)).collect();
        let in_part =
            || (splits_hunks && !old.is_empty()).then(|| formatted_in_part(&marked, whole))?;
        if let Some(replacement) = is_own.then(|| whole.to_vec()).or_else(in_part) {
            lines.splice(start..end, replacement);
        }
    }
    Some(lines.concat())
}

/// The lines of a hunk, with each run of added lines replaced by its part of `formatted`. The parts
/// are matched by their letters and digits, which a formatter seldom changes.
fn formatted_in_part<'a>(
    lines: &[MarkedLine<'a>],
    mut formatted: &[&'a str],
) -> Option<Vec<&'a str>> {
    let letters = |line: &str| line.chars().filter(|it| it.is_alphanumeric()).count();
    let is_blank = |line: &str| line.trim().is_empty();
    let is_closer = |line: &str| letters(line) == 0 && !is_blank(line);
    let (mut runs, mut result) = (lines.chunk_by(|a, b| a.1 == b.1).peekable(), Vec::new());
    while let Some(run) = runs.next() {
        let (is_added, mut length) = (run.first()?.1, 0);
        let mut missing: usize = run.iter().map(|it| letters(it.0)).sum();
        while missing > 0 {
            missing = missing.checked_sub(letters(formatted.get(length)?))?;
            length += 1;
        }
        let count = |from: usize, is_wanted: &dyn Fn(&str) -> bool| {
            formatted.iter().skip(from).take_while(|it| is_wanted(it)).count()
        };
        if let Some(next) = runs.peek() {
            let kept = next.iter().take_while(|it| is_closer(it.0)).count();
            length += count(length, &is_closer).saturating_sub(kept);
            // The base keeps its own blank lines, and the others go with the added lines.
            let blanks = count(length, &is_blank);
            length += if is_added {
                blanks.saturating_sub(next.iter().take_while(|it| is_blank(it.0)).count())
            } else {
                blanks.min(run.iter().rev().take_while(|it| is_blank(it.0)).count())
            };
        } else {
            length = formatted.len();
        }
        let (part, rest) = formatted.split_at_checked(length)?;
        if is_added {
            result.extend(part)
        } else {
            result.extend(run.iter().map(|it| it.0))
        }
        formatted = rest;
    }
    Some(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn added_lines_are_formatted_beside_old_ones_in_the_same_hunk() {
        for (lines, formatted, expected) in [
            ("a=1|+def f( ):|+ b", "a = 1|||def f():|  b", Some("a=1|||def f():|  b")),
            ("a=[1,2]|+b=2|c=3", "a = [|1,|2,|]|b = 2|c = 3", Some("a=[1,2]|b = 2|c=3")),
            ("+f( ):1|a=1", "f():|  1|||a = 1", Some("f():|  1|||a=1")),
            ("a=u'x'|+bc=2", "a = 'x'|bc = 2", None),
        ] {
            let marked =
                lines.split('|').map(|it| (it.trim_start_matches('+'), it.starts_with('+')));
            let formatted: Vec<_> = formatted.split('|').collect();
            let found = formatted_in_part(&marked.collect::<Vec<_>>(), &formatted);
            assert_eq!(found.map(|it| it.join("|")).as_deref(), expected, "{lines}");
        }
    }
}
