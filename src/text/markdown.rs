//! Normalises Markdown, so that two texts compare equal if they differ only in layout.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::regex;

/// A form of the text that stays the same when it is indented or wrapped anew, and when its nested
/// items get other bullets, numbers, ticks or places. Case, punctuation and code count.
///
/// Blocks are found line by line, because a Markdown parser would give indentation a meaning.
pub fn normalize_markdown(markdown: &str) -> String {
    let (mut parts, mut part, mut prose) = (Vec::new(), String::new(), String::new());
    let mut lines = markdown.lines();
    while let Some(line) = lines.next() {
        let mut line = line.trim();
        let bullet = regex!(r"^(?:[-*+]|\d{1,9}[.)])\s+(?:\[[ xX]\](?:\s+|$))?");
        if let Some(bullet) = bullet.find(line).filter(|_| !(part.is_empty() && prose.is_empty())) {
            parts.push(std::mem::take(&mut part) + &inline(&std::mem::take(&mut prose)));
            line = &line[bullet.end()..];
        }
        let is_first = parts.is_empty() && part.is_empty() && prose.is_empty();
        if line.starts_with("<!--") && !is_first {
            // A comment on lines of its own is a note to the reader. What follows it counts.
            let mut rest = std::iter::once(line).chain(lines.by_ref());
            line = rest.find_map(|it| Some(it.split_once("-->")?.1)).unwrap_or_default().trim();
        }
        if let Some(fence) = opening_fence(line) {
            let closes =
                |it: &str| it.starts_with(fence) && it.chars().all(|mark| fence.starts_with(mark));
            let code: Vec<_> = lines.by_ref().take_while(|it| !closes(it.trim())).collect();
            part += &inline(&std::mem::take(&mut prose));
            part += &format!("\n```{}\n{}```\n", line[fence.len()..].trim(), dedented(&code));
        } else {
            // Where a quote is wrapped, each line gets a mark.
            let line = if is_first { line } else { line.trim_start_matches(['>', ' ']) };
            prose.extend([line, " "]);
        }
    }
    parts.push(part + &inline(&prose));
    parts[1..].sort();
    parts.join("\n- ")
}

/// The fence with which this line opens a code block, if it does.
pub(super) fn opening_fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|it| matches!(it, '`' | '~'))?;
    let (fence, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !info.contains('`')).then_some(fence)
}

/// The lines that are not blank, without the indentation that all of them have.
fn dedented(code: &[&str]) -> String {
    let indent = |line: &str| width(&line[..line.len() - line.trim_start().len()]);
    let lines = code.iter().filter(|line| !line.trim().is_empty());
    let least = lines.clone().map(|line| indent(line)).min().unwrap_or(0);
    lines.map(|line| " ".repeat(indent(line) - least) + line.trim() + "\n").collect()
}

/// The number of columns that the start of a line takes, with a tab stop at every fourth.
pub(super) fn width(text: &str) -> usize {
    text.chars().fold(0, |column, it| if it == '\t' { column / 4 * 4 + 4 } else { column + 1 })
}

/// The words of one line. The full stop keeps a leading `#` or `1.` from being read as markup.
fn inline(line: &str) -> String {
    words(&format!(". {line}"))
}

/// Prose on one line, with one spelling for emphasis, escapes and links.
pub(super) fn words(prose: &str) -> String {
    let mut text = String::new();
    for event in Parser::new(prose) {
        match event {
            Event::Text(it) | Event::Html(it) | Event::InlineHtml(it) => text += &it,
            Event::Code(code) => text += &format!("`{}`", code.replace(' ', "\u{2423}")),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => text += "*",
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => text += "**",
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                text += &format!("<{dest_url}>");
            }
            _ => text += " ",
        }
    }
    // Chinese and Japanese are wrapped where there is no space.
    let is_unspaced = |it: char| matches!(it, '\u{2e80}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}');
    let mut line = String::new();
    for word in text.split_whitespace() {
        if !(line.is_empty() || line.ends_with(is_unspaced) || word.starts_with(is_unspaced)) {
            line.push(' ');
        }
        line += word;
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_does_not_count() {
        for (one, other) in [
            ("Fix add\n  It subtracts.", "Fix  add It\n\n        subtracts.  "),
            ("Do\n  - [ ] a\n  - b", "Do\n\n\t7) b\n\t8) [x] a"),
            ("Use *a* and __b__ in `c d` a_b", "Use _a_ and **b** in `c\n  d` a\\_b"),
            (
                "Do\n  ```py\n  if a:\n    b\n  ```",
                "Do\n\n    ~~~~py\n    if a:\n      b\n    ~~~~",
            ),
            ("Do\n  > a b", "Do\n  > a\n  > b"),
            ("Do it", "Do\n  <!-- on\n  Monday -->\n  <!-- soon --> it"),
            ("修正する", "修正\n  する"),
        ] {
            assert_eq!(normalize_markdown(one), normalize_markdown(other));
        }
    }

    #[test]
    fn words_signs_and_code_count() {
        for (one, other) in [
            ("Rename a to b", "Rename b to a"),
            ("Rename Foo", "Rename foo"),
            ("Allow a - b", "Allow a + b"),
            ("Fix step 1.", "Fix step 2."),
            ("1. is no number", "2. is no number"),
            ("Fix __init__", "Fix init"),
            ("Split on `a b`", "Split on `a  b`"),
            ("See [it](a)", "See [it](b)"),
            ("Style <b>", "Style <i>"),
            ("Do\n  ```\n  - a\n  ```", "Do\n  ```\n  + a\n  ```"),
            ("Do\n  ```\n  a:\n  b\n  ```", "Do\n  ```\n  a:\n    b\n  ```"),
        ] {
            assert_ne!(normalize_markdown(one), normalize_markdown(other));
        }
    }
}
