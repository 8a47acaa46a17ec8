//! Puts any text into Markdown, so that it stays text.

use super::{WORD_JOINER, printable};

/// The note that stands for what was cut from a report.
pub const REPORT_CUT: &str =
    "The rest is left out for lack of room. `karajan report --format html` has more.";

/// The text as one line, escaped so that it makes no markup, link or image.
pub fn escape(text: &str) -> String {
    escape_in_line(&printable(text).split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Escapes a part of a line, and keeps its spaces.
pub fn escape_in_line(text: &str) -> String {
    let mut line = String::new();
    for c in text.chars() {
        match c {
            '\\' | '`' | '*' | '[' | '<' | '|' | '&' | '~' | '$' => line.extend(['\\', c]),
            '@' | '#' => line.extend([c, WORD_JOINER]),
            _ => line.push(c),
        }
    }
    line
}

/// The text as a code span. It is put on one line, since an empty line would end the span.
pub fn code(text: &str) -> String {
    let text = printable(text).replace('\n', " ");
    match text.split(|c| c != '`').map(str::len).max() {
        None | Some(0) => format!("`{text}`"),
        Some(longest) => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

/// Like [`escape`], but the words between backticks stay code.
pub fn prose(text: &str) -> String {
    let line = printable(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let parts: Vec<&str> = line.split('`').collect();
    if parts.len().is_multiple_of(2) || line.contains("``") {
        return words(&line);
    }
    let render = |(index, part): (usize, &str)| match index % 2 {
        0 => words(part),
        _ => code(part),
    };
    parts.into_iter().enumerate().map(render).collect()
}

/// Escapes words that may begin a paragraph. An underscore inside a word makes no markup.
fn words(text: &str) -> String {
    let marks = regex::regex!(r"^>|\b_+|_+\b");
    let escape_each =
        |it: &regex::Captures| it[0].chars().flat_map(|c| ['\\', c]).collect::<String>();
    marks.replace_all(&escape_in_line(text), escape_each).into_owned()
}

/// The Markdown, or if it has more than `room` bytes, as many of its first lines as fit along with
/// the `note`. A block of code that the cut falls into is closed.
pub fn shortened(markdown: &str, room: usize, note: &str) -> String {
    if markdown.len() <= room {
        return markdown.to_owned();
    }
    let longest_fence = markdown.lines().filter(is_fence).map(str::len).max().unwrap_or(0);
    let room = room.saturating_sub(note.len() + longest_fence + "\n\n\n".len());
    match markdown[..markdown.floor_char_boundary(room)].rsplit_once('\n') {
        Some((kept, _)) => format!("{kept}\n{}\n\n{note}", open_fence(kept)),
        None => note.to_owned(),
    }
}

fn is_fence(line: &&str) -> bool {
    line.len() >= 3 && line.bytes().all(|it| it == b'`')
}

/// The fence of the code block in which the text ends, or nothing if it ends in none.
fn open_fence(text: &str) -> &str {
    text.lines().filter(is_fence).fold("", |open, fence| match open {
        "" => fence,
        _ if fence == open => "",
        _ => open,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::fenced;

    #[test]
    fn text_stays_text() {
        assert_eq!(escape("![x](y)\n# <b>a|b"), "!\\[x](y) #\u{2060} \\<b>a\\|b");
        assert_eq!(prose("use `a<b>` for <i>"), "use `a<b>` for \\<i>");
        assert_eq!(prose("odd ` <i>"), "odd \\` \\<i>");
        assert_eq!(prose("> __init__.py, a_b"), "\\> \\_\\_init\\_\\_.py, a_b");
        assert_eq!(code("a``b"), "``` a``b ```");
        assert_eq!(code("a\n\n&commat;b"), "`a  &commat;b`");
        assert_eq!(fenced("```\n<b>"), "````\n```\n<b>\n````");
    }
}
