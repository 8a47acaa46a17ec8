//! A report as Markdown, fit to be the body of a pull request.

use super::reading_list::{DetailPart, ReadingList};
use super::report::{ReportStatement, RunReport};
use crate::text::{self, WORD_JOINER, fenced};

/// The most unproved entries that are listed, which leaves a pull request's body room for the rest.
const UNPROVED_LISTED: usize = 30;

impl RunReport {
    pub fn to_markdown(&self) -> String {
        let numbered =
            (1..).zip(&self.plan).map(|(number, title)| format!("{number}. {}\n", escape(title)));
        let mut sections = vec![
            ("Requirements", self.requirements.iter().map(bullet).collect()),
            ("Plan", numbered.collect()),
            ("Evidence", self.evidence.iter().map(bullet).collect()),
        ];
        sections.extend(self.reviews.iter().map(|(heading, review)| (*heading, fenced(review))));
        let notices = self.notices.iter().map(|notice| format!("- {}\n", escape(notice)));
        sections.extend([("Notices", notices.collect()), ("Cost", table(&self.cost))]);
        // Only the title and the task are the user's words. An agent can influence all the rest, so
        // that must not mention anyone or close an issue.
        let sections =
            sections.into_iter().map(|(heading, body)| (heading, text::without_directives(&body)));
        let to_read = self.to_read.as_ref().map(reading_list).unwrap_or_default();
        let question = self.question.as_deref().map(fenced).unwrap_or_default();
        let first = [
            ("Question", text::without_directives(&question)),
            ("What to read", text::without_directives(&to_read)),
            ("Task", fenced(&self.task)),
        ];
        let sections = first.into_iter().chain(sections);
        let verdict = text::without_directives(&escape(&self.verdict.text));
        let mut page = format!("# {}\n\n**{verdict}**\n", escape(&self.title));
        for (heading, body) in sections.filter(|(_, body)| !body.is_empty()) {
            page += &format!("\n## {heading}\n\n{}\n", body.trim_end());
        }
        let identity: Vec<_> =
            self.identity.iter().map(|(name, value)| format!("{name} {}", code(value))).collect();
        page + &format!("\nMade by Karajan: {}.\n", identity.join(", "))
    }
}

/// The count of the proved pieces, and a bullet for each of the first unproved entries.
fn reading_list(list: &ReadingList) -> String {
    let mut lines = format!("{}:\n\n", escape(&list.count));
    for entry in list.entries.iter().take(UNPROVED_LISTED) {
        let place = entry.place.as_ref().map(|it| format!("{} ", code(it))).unwrap_or_default();
        let detail = entry.detail.iter().map(|part| match part {
            DetailPart::Code(name) => code(name),
            DetailPart::Words(words) => escape_in_line(words).replace('_', "\\_"),
        });
        lines += &format!("- {place}**{}:** {}\n", entry.label, detail.collect::<String>());
    }
    if list.total > UNPROVED_LISTED {
        let more = list.total - UNPROVED_LISTED;
        lines += &format!("- and {more} more; `karajan report --json` has them all\n");
    }
    lines
}

fn bullet(statement: &ReportStatement) -> String {
    let items: String =
        statement.items.iter().map(|item| format!("  - {}\n", code(item))).collect();
    format!("- {} {}\n{items}", statement.symbol, escape(&statement.text))
}

/// The table of costs. The first row holds the headings.
fn table(rows: &[[String; 6]]) -> String {
    let mut lines: Vec<_> =
        rows.iter().map(|row| row.each_ref().map(|cell| escape(cell)).join(" | ")).collect();
    lines.insert(1.min(lines.len()), "--- | --- | --: | --: | --: | --:".into());
    lines.iter().map(|line| format!("| {line} |\n")).collect()
}

/// The text as one line, escaped so that it makes no markup, link or image.
fn escape(text: &str) -> String {
    escape_in_line(&text::printable(text).split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Escapes a part of a line, and keeps its spaces.
fn escape_in_line(text: &str) -> String {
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
fn code(text: &str) -> String {
    let text = text::printable(text).replace('\n', " ");
    match text.split(|c| c != '`').map(str::len).max() {
        None | Some(0) => format!("`{text}`"),
        Some(longest) => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(escape("![x](y)\n# <b>a|b"), "!\\[x](y) #\u{2060} \\<b>a\\|b");
        assert_eq!(code("a``b"), "``` a``b ```");
        assert_eq!(code("a\n\n&commat;b"), "`a  &commat;b`");
        assert_eq!(fenced("```\n<b>"), "````\n```\n<b>\n````");
    }
}
