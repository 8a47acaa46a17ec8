//! Puts any text into Markdown, so that it stays text.

use super::{WORD_JOINER, printable};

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
