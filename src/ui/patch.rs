//! Prepares a diff for display, file by file and line by line.

use serde::Serialize;

use super::marks::{LineMark, LineNote};
use crate::{secrets, text};

/// The words that begin each file's part of a diff. In a hunk, every line begins with another sign.
const FILE_START: &str = "diff --git ";

/// What a line of a diff is, which decides its colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum DiffLineKind {
    /// The `diff --git` line that begins a file.
    File,
    /// Any other line of a file's header, or the `@@` line that begins a hunk.
    Note,
    Added,
    Removed,
    Context,
}

/// One file's part of a diff, as git wrote it.
pub(super) struct FilePatch<'a> {
    /// The file's path after the change, or before it if the file was deleted.
    pub path: String,
    pub text: &'a str,
}

/// A line of a diff, with its secrets masked and its control characters escaped.
#[derive(Debug, Serialize)]
pub(super) struct DiffLine {
    pub kind: DiffLineKind,
    pub text: String,
    /// The line's number in the new file. A removed line has the number of the line that follows.
    pub number: Option<usize>,
    pub mark: Option<LineMark>,
    /// What is said above this line, about it and the lines that follow.
    pub notes: Vec<LineNote>,
}

impl<'a> FilePatch<'a> {
    /// Splits a diff into its files.
    pub fn all(diff: &'a str) -> Vec<Self> {
        let later = diff.match_indices(FILE_START).map(|(at, _)| at);
        let mut bounds = vec![0];
        bounds.extend(later.filter(|&at| diff[..at].ends_with('\n')).chain([diff.len()]));
        let texts = bounds.windows(2).map(|it| &diff[it[0]..it[1]]).filter(|it| !it.is_empty());
        texts.map(|text| Self { path: path_in(text), text }).collect()
    }

    /// The lines in the first `limit` bytes. They have no numbers if a masked secret took several
    /// lines, since the numbers after it would be wrong.
    pub fn lines(&self, limit: usize) -> Vec<DiffLine> {
        let masked = secrets::redact(self.text);
        let is_countable = masked.lines().count() == self.text.lines().count();
        // The number of the next line of the new file, once a hunk has begun.
        let mut next = None;
        let read = |line: &str| {
            let kind = kind_of(line, next.is_some());
            let is_in_file = !matches!(kind, DiffLineKind::File | DiffLineKind::Note);
            let number = next.filter(|_| is_in_file && is_countable);
            match kind {
                DiffLineKind::Note if line.starts_with("@@") => next = Some(first_new_line(line)),
                DiffLineKind::Added | DiffLineKind::Context => {
                    next = next.map(|it| it.saturating_add(1));
                }
                _ => {}
            }
            DiffLine { kind, text: escape_controls(line), number, mark: None, notes: Vec::new() }
        };
        masked[..masked.floor_char_boundary(limit)].lines().map(read).collect()
    }
}

fn kind_of(line: &str, is_in_hunk: bool) -> DiffLineKind {
    match line.as_bytes() {
        _ if line.starts_with(FILE_START) => DiffLineKind::File,
        // In a hunk, `--- a` is the removal of the line `-- a`.
        _ if !is_in_hunk => DiffLineKind::Note,
        [b'@', b'@', ..] | [b'\\', ..] => DiffLineKind::Note,
        [b'+', ..] => DiffLineKind::Added,
        [b'-', ..] => DiffLineKind::Removed,
        _ => DiffLineKind::Context,
    }
}

/// The 7 of `@@ -5,2 +7,3 @@`. A file that is left without lines has 1.
fn first_new_line(header: &str) -> usize {
    let range = header.split_once('+').map_or("", |(_, range)| range);
    range.split([',', ' ']).next().and_then(|it| it.parse().ok()).unwrap_or(1).max(1)
}

/// The path that the header of a file's patch names.
fn path_in(patch: &str) -> String {
    let mut header = patch.split('\n').take_while(|line| !line.starts_with("@@")).take(8);
    let both = header.next().and_then(|line| line.strip_prefix(FILE_START)).unwrap_or_default();
    if let Some(path) = header.find_map(|line| line.strip_prefix("rename to ")) {
        return unquote(path);
    }
    // A name may hold spaces, but the two are equally long.
    let second = unquote(both.get(both.len() / 2 + 1..).unwrap_or_default());
    second.strip_prefix("b/").unwrap_or(&second).to_owned()
}

/// Reads a name that git has put in quotes, with the escapes of C, or returns any other as it is.
fn unquote(name: &str) -> String {
    let Some(quoted) = name.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else {
        return name.to_owned();
    };
    let (mut rest, mut bytes) = (quoted.bytes(), Vec::new());
    while let Some(byte) = rest.next() {
        bytes.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            None => byte,
            Some(first @ b'0'..=b'3') => {
                rest.by_ref().take(2).fold(first & 7, |value, digit| (value << 3) | (digit & 7))
            }
            Some(letter) => {
                (7..).zip(b"abtnvfr").find(|it| *it.1 == letter).map_or(letter, |it| it.0)
            }
        });
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Escapes the control characters and line breaks. Whoever reads a change has to see them, so they
/// are not dropped as in other output.
pub(super) fn escape_controls(line: &str) -> String {
    let is_hidden = |c: char| c == '\n' || text::printable(c.encode_utf8(&mut [0; 4])).is_empty();
    let mut escaped = String::with_capacity(line.len());
    for c in line.chars() {
        if !matches!(c, ' '..='~') && is_hidden(c) {
            escaped.extend(c.escape_unicode());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::DiffLineKind::{Added, Context, File, Note, Removed};
    use super::*;

    #[test]
    fn a_changed_line_cannot_pass_for_a_header_or_hide_anything() {
        let diff = "diff --git a/a b/a\n--- a\n@@ -1 +1 @@\n--- a\n+++ \x1b]é\u{202e}\tb\n\
                    +diff --git a/b b/b\n";
        let [file] = &FilePatch::all(diff)[..] else { panic!("one file") };
        let lines = file.lines(usize::MAX);
        let kinds: Vec<_> = lines.iter().map(|line| line.kind).collect();
        assert_eq!(kinds, [File, Note, Note, Removed, Added, Added]);
        assert_eq!(lines[4].text, "+++ \\u{1b}]é\\u{202e}\tb");
    }

    #[test]
    fn lines_have_their_numbers_in_the_new_file() {
        let diff = "diff --git a/a b/a\n@@ -5,2 +7,3 @@ a+1\n a\n-b\n\\ No newline\n+c\n+d\n";
        let lines = FilePatch::all(diff)[0].lines(usize::MAX);
        let numbered: Vec<_> = lines.iter().filter_map(|it| Some((it.kind, it.number?))).collect();
        assert_eq!(numbered, [(Context, 7), (Removed, 8), (Added, 8), (Added, 9)]);
    }

    #[test]
    fn a_path_is_read_however_git_wrote_it() {
        for (header, path) in [
            ("a/x b/é b/x b/é", "x b/é"),
            (r#""a/\"\n\033\\" "b/\"\n\033\\""#, "\"\n\x1b\\"),
            ("a/old b/a new\nsimilarity index 90%\nrename from old\nrename to a new", "a new"),
            ("a/a b/a\n@@ -1 +1 @@\nrename to b", "a"),
            ("é", ""),
        ] {
            assert_eq!(path_in(&format!("{FILE_START}{header}\n")), path);
        }
    }
}
