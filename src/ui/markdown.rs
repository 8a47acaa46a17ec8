//! A report as Markdown, fit to be the body of a pull request.

use super::opening::{BodyParagraph, DescribedCommit};
use super::reading_list::{DetailPart, ReadingList};
use super::report::{ReportStatement, RunReport};
use crate::text::markup::{REPORT_CUT, code, escape, escape_in_line, prose, shortened};
use crate::text::{self, fenced};

/// The most unproved entries that are listed, which leaves a pull request's body room for the rest.
const UNPROVED_LISTED: usize = 30;
/// The most bytes of the sections together. GitHub takes 65,536 characters in the body of a pull
/// request, and the rest is for the headings and the closing lines.
const SECTIONS_LIMIT: usize = 60_000;
/// The bytes that a section keeps at least, so that all of them together always fit.
const LEAST_KEPT: usize = 4000;
/// The sections in the order in which they are cut, the least needed first.
const CUT_FIRST: &str = "Cost,Plan,Task,Evidence,Requirements,Security audit,Review,Notices,\
                         Decisions,What changed and why,Question,What to read,Verdict";

impl RunReport {
    pub fn to_markdown(&self) -> String {
        let mut sections = self.sections();
        fit(&mut sections);
        let mut page = format!("# {}\n", escape(&self.title));
        for (position, (heading, body)) in sections.iter().enumerate() {
            // A verdict that comes first needs no heading.
            if position > 0 || *heading != "Verdict" {
                page += &format!("\n## {heading}\n");
            }
            page += &format!("\n{}\n", body.trim_end());
        }
        let identity: Vec<_> =
            self.identity.iter().map(|(name, value)| format!("{name} {}", code(value))).collect();
        page + &format!("\nMade by Karajan: {}.\n", identity.join(", "))
    }

    /// The heading and the body of each section that has something to say.
    fn sections(&self) -> Vec<(&'static str, String)> {
        let numbered =
            (1..).zip(&self.plan).map(|(number, title)| format!("{number}. {}\n", escape(title)));
        let decisions = self.decisions.iter().map(|it| format!("- {}\n", prose(it))).collect();
        let mut sections = vec![
            ("What changed and why", self.changes.iter().map(change).collect()),
            ("Decisions", decisions),
            ("Verdict", format!("**{}**", escape(&self.verdict.text))),
            ("Question", self.question.as_deref().map(fenced).unwrap_or_default()),
            ("What to read", self.to_read.as_ref().map(reading_list).unwrap_or_default()),
            ("Task", fenced(&self.task)),
            ("Requirements", self.requirements.iter().map(bullet).collect()),
            ("Plan", numbered.collect()),
            ("Evidence", self.evidence.iter().map(bullet).collect()),
        ];
        // Whoever reads of a run that was not accepted wants to know first why not.
        if self.changes.is_empty() {
            sections[1..4].rotate_left(1);
        }
        sections.extend(self.reviews.iter().map(|(heading, review)| (*heading, fenced(review))));
        let notices = self.notices.iter().map(|notice| format!("- {}\n", escape(notice)));
        sections.extend([("Notices", notices.collect()), ("Cost", table(&self.cost))]);
        sections.retain(|(_, body)| !body.is_empty());
        // Only the title and the task are the user's words. An agent can influence all the rest, so
        // that must not mention anyone or close an issue.
        for (_, body) in sections.iter_mut().filter(|(heading, _)| *heading != "Task") {
            *body = text::without_directives(body);
        }
        sections
    }
}

/// Cuts the least needed sections, between lines, until all of them fit into a pull request's body.
fn fit(sections: &mut [(&str, String)]) {
    for heading in CUT_FIRST.split(',') {
        let size: usize = sections.iter().map(|(_, body)| body.len()).sum();
        let Some(excess @ 1..) = size.checked_sub(SECTIONS_LIMIT) else { return };
        let is_it = |it: &&mut (&str, String)| it.0 == heading && it.1.len() > LEAST_KEPT;
        let Some((_, body)) = sections.iter_mut().find(is_it) else { continue };
        *body = shortened(body, body.len().saturating_sub(excess).max(LEAST_KEPT), REPORT_CUT);
        tracing::debug!("the report's section `{heading}` was cut to {} bytes", body.len());
    }
}

fn change(commit: &DescribedCommit) -> String {
    let render = |it: &BodyParagraph| if it.is_code { fenced(&it.text) } else { prose(&it.text) };
    let paragraphs: String = commit.paragraphs.iter().map(|it| render(it) + "\n\n").collect();
    format!("**{}**\n\n{paragraphs}", prose(&commit.subject))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_needed_sections_are_cut_first_and_all_of_them_fit() {
        let lines = |count| "a line of prose é\n".repeat(count);
        let mut sections =
            [("Decisions", lines(2500)), ("Task", fenced(&lines(2500))), ("Review", lines(300))];
        fit(&mut sections);
        assert!(sections[0].1 == lines(2500) && sections[2].1 == lines(300));
        assert!(sections[1].1.ends_with(&format!("prose é\n```\n\n{REPORT_CUT}")));

        let mut sections: Vec<_> = CUT_FIRST.split(',').map(|it| (it, lines(9000))).collect();
        sections[0].1 = "é".repeat(100_000);
        (sections[11].1, sections[12].1) = (lines(400), lines(1));
        fit(&mut sections);
        assert_eq!(sections[11], ("What to read", lines(400)));
        assert!(sections.iter().map(|(_, body)| body.len()).sum::<usize>() <= SECTIONS_LIMIT);
    }
}
