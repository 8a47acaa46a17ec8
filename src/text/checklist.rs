//! A Markdown checklist, read as GitHub renders it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use regex::{Regex, regex};

use super::markdown::{width, words};
use super::{AfterSuffix, headline};

/// The deepest nesting of lists that is accepted. Each level repeats the text of those below it.
const DEEPEST_NESTING: usize = 32;
/// The most bytes of one entry of an item's context.
const LONGEST_LABEL: usize = 200;

/// Anything that a person could take for an open item, whether or not Markdown does.
static OPEN_BOX: LazyLock<Regex> = LazyLock::new(|| {
    let bullet = r"(?:[-*+•–—]|\d+[.)]|[a-zA-Z][.)])";
    let before =
        format!(r"^[\s>#]*|(?:^|[\s>]|<!--)\\?{bullet}[\s\u{{200b}}*_]*|(?:\||<li>|<!--)\s*");
    let pattern = format!(r"(?:{before})(?:\\?\[\s+\\?\]|☐)|^[\s>]*{bullet}\s*\[\](?:[^(\[]|$)");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// The items of a list, and the lines that only look like open ones.
#[derive(Debug, Default)]
pub struct Checklist {
    /// The items in the file's order. One that is nested in an open item is only a part of that
    /// item's text.
    pub items: Vec<Checkbox>,
    /// The number of each line that looks like an open item but is none, and the reason.
    pub skipped_lines: Vec<(usize, String)>,
}

/// An item of a checklist, open or ticked.
#[derive(Debug)]
pub struct Checkbox {
    pub line: usize,
    pub is_open: bool,
    /// All that follows the box, nested items included.
    pub text: String,
    /// The item's first line and the lines indented under it. Batches that earlier releases stored
    /// identify the item by this text.
    pub indented_text: String,
    /// What the item stands under, outermost first: headings, the paragraph before its list, and
    /// items.
    pub context: Vec<String>,
    /// The index of the ticked item that it is nested in.
    pub parent: Option<usize>,
}

impl Checklist {
    /// Reads the checklist in a Markdown text. It fails with the reason if lists are nested too
    /// deeply.
    pub fn parse(source: &str) -> Result<Self, String> {
        let breaks = source.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = [0].into_iter().chain(breaks).collect();
        let mut reader = ChecklistParser { source, line_starts, ..ChecklistParser::default() };
        let start = front_matter_length(source);
        reader.literals.push((0..start, "it is in the front matter"));
        let parser = Parser::new_ext(&source[start..], Options::ENABLE_TASKLISTS);
        for (event, range) in parser.into_offset_iter() {
            let range = start + range.start..start + range.end;
            reader.take(&event, range.clone());
            if reader.nesting.len() > DEEPEST_NESTING {
                let line = reader.line_of(range.start);
                return Err(format!("line {line} is nested more than {DEEPEST_NESTING} deep"));
            }
        }
        Ok(reader.finish())
    }
}

/// The length of the file's front matter, or 0. The parser's own option would take any two
/// horizontal rules for front matter, anywhere in the file.
fn front_matter_length(source: &str) -> usize {
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        let yaml = r#"---[ \t]*\n(?:#.*\n)*[\w"'][\w"' .-]*:(?s:.*?)\n(?:---|\.\.\.)"#;
        Regex::new(&format!(r"^(?:{yaml}|\+\+\+[ \t]*\n(?s:.*?)\n\+\+\+)[ \t]*(?:\n|$)"))
            .expect("the pattern is valid")
    });
    BLOCK.find(source).map_or(0, |it| it.end())
}

/// The state of a pass over the Markdown parser's events.
#[derive(Default)]
struct ChecklistParser<'a> {
    source: &'a str,
    line_starts: Vec<usize>,
    /// The headings above the current place, outermost first.
    headings: Vec<(HeadingLevel, String)>,
    /// The last paragraph or `<summary>` since the last heading, outside any list.
    lead_in: Option<String>,
    /// The depth of block quotes at the current place.
    quotes: usize,
    /// The list items around the current place, outermost first.
    nesting: Vec<ListItem>,
    boxes: Vec<RawCheckbox>,
    /// The lines that have a real box.
    marked_lines: BTreeSet<usize>,
    /// The stretches in which a box is only text, in order, each with the reason.
    literals: Vec<(Range<usize>, &'static str)>,
    /// The comments that hold open items, in order. They are left out of what an agent reads.
    commented_out: Vec<Range<usize>>,
}

/// A list item that the parser is inside of, with or without a box.
struct ListItem {
    range: Range<usize>,
    /// The item's own words, without those of nested blocks.
    label: String,
    has_whole_label: bool,
}

/// A checkbox as the parser met it, before its text is extracted.
struct RawCheckbox {
    /// The source from the end of the box to the end of the item.
    range: Range<usize>,
    is_open: bool,
    quotes: usize,
    context: Vec<String>,
    parent: Option<usize>,
}

impl ChecklistParser<'_> {
    /// Handles one event of the parser, which covers `range` of the source.
    fn take(&mut self, event: &Event, range: Range<usize>) {
        let source = &self.source[range.clone()];
        self.extend_label(event);
        match event {
            Event::Start(Tag::Heading { level, .. }) if self.is_outside_lists(range.start) => {
                self.headings.retain(|(above, _)| above < level);
                self.headings.push((*level, label(source)));
                self.lead_in = None;
            }
            Event::Start(Tag::Paragraph) if self.is_outside_lists(range.start) => {
                self.lead_in = Some(label(source));
            }
            Event::Start(Tag::BlockQuote(_)) => self.quotes += 1,
            Event::End(TagEnd::BlockQuote(_)) => self.quotes = self.quotes.saturating_sub(1),
            Event::Start(Tag::Item) => {
                let label = String::new();
                self.nesting.push(ListItem { range, label, has_whole_label: false });
            }
            Event::End(TagEnd::Item) => drop(self.nesting.pop()),
            Event::TaskListMarker(is_ticked) => self.take_box(!is_ticked, range.end),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => {
                self.literals.push((range, "it is indented so far that it is code"));
            }
            Event::Start(Tag::CodeBlock(_)) => self.literals.push((range, "it is in a code block")),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => self.take_html(range),
            _ => {}
        }
    }

    fn extend_label(&mut self, event: &Event) {
        let Some(item) = self.nesting.last_mut().filter(|it| !it.has_whole_label) else { return };
        match event {
            Event::Text(text) | Event::Code(text) => item.label += text,
            Event::SoftBreak | Event::HardBreak => item.label += " ",
            Event::Start(Tag::List(_) | Tag::CodeBlock(_)) | Event::End(TagEnd::Paragraph) => {
                item.has_whole_label = true;
            }
            _ => {}
        }
        item.has_whole_label |= item.label.len() > 2 * LONGEST_LABEL;
    }

    /// Records a checkbox. One inside an open item only extends that item.
    fn take_box(&mut self, is_open: bool, end_of_box: usize) {
        self.marked_lines.insert(self.line_of(end_of_box));
        let Some((item, outer)) = self.nesting.split_last() else { return };
        let end = self.end_of_indented_lines(end_of_box, item.range.end.max(end_of_box));
        let parent = self.box_around(end_of_box);
        if let Some(whole) = parent.map(|it| &mut self.boxes[it]).filter(|it| it.is_open) {
            whole.range.end = whole.range.end.max(end);
            return;
        }
        let headings = self.headings.iter().map(|(_, text)| text.clone());
        let labels = outer.iter().map(|it| label(&AfterSuffix::remove_all(&it.label)));
        let context = headings.chain(self.lead_in.clone()).chain(labels);
        let context = context.filter(|it| !it.is_empty()).collect();
        let range = end_of_box..end;
        self.boxes.push(RawCheckbox { range, is_open, quotes: self.quotes, context, parent });
    }

    /// Extends an item's `end` over the lines that are indented two columns past its bullet. Under
    /// `1.` CommonMark asks for three, so a list whose bullets were changed to numbers would lose
    /// its details.
    fn end_of_indented_lines(&self, end_of_box: usize, end: usize) -> usize {
        let line_start = self.line_starts[self.line_of(end_of_box) - 1];
        let before = self.source[line_start..end_of_box].rsplit_once('[').unwrap_or_default().0;
        let column = width(before.trim_end().trim_end_matches(|it: char| !it.is_whitespace()));
        let (mut end, first) = (end, self.line_of(self.source[..end].trim_end().len()));
        for &start in self.line_starts.iter().skip(first).take_while(|_| self.quotes == 0) {
            let line = self.line_around(start);
            if !line.trim().is_empty() {
                if width(&line[..indent_of(line)]) < column + 2 {
                    break;
                }
                end = end.max(start + line.len());
            }
        }
        end
    }

    /// The index of the innermost box whose item contains the offset `at`, which must not be before
    /// the last box.
    fn box_around(&self, at: usize) -> Option<usize> {
        std::iter::successors(self.boxes.len().checked_sub(1), |&it| self.boxes[it].parent)
            .find(|&it| at < self.boxes[it].range.end)
    }

    fn is_outside_lists(&self, at: usize) -> bool {
        self.nesting.is_empty() && self.box_around(at).is_none()
    }

    /// Handles HTML: a `<summary>` is a lead-in, and a box in it or in a comment is only text.
    fn take_html(&mut self, range: Range<usize>) {
        const IN_HTML: &str = "it is in a block of HTML, which only a blank line ends";
        let (source, mut from) = (self.source, range.start);
        let parts = regex!(r"(?is)<!--.*?(?:-->|$)|<summary[^>]*>(.*?)</summary>|(</details>)");
        for part in parts.captures_iter(&source[range.clone()]) {
            let whole = part.get_match();
            if !whole.as_str().starts_with("<!--") {
                if self.is_outside_lists(range.start) {
                    self.lead_in = part.get(1).map(|it| label(it.as_str()));
                }
            } else if whole.as_str().lines().any(|line| OPEN_BOX.is_match(line)) {
                let comment = range.start + whole.start()..range.start + whole.end();
                self.literals.push((from..comment.start, IN_HTML));
                self.literals.push((comment.clone(), "it is in a comment"));
                from = comment.end;
                self.commented_out.push(comment);
            }
        }
        self.literals.push((from..range.end, IN_HTML));
    }

    fn finish(self) -> Checklist {
        let mut list = Checklist::default();
        // Where each box is in the list. One without text is left out.
        let mut indices: Vec<Option<usize>> = Vec::new();
        for found in &self.boxes {
            let (line, text) = (self.line_of(found.range.start), self.text_of(found));
            let parent = found.parent.and_then(|it| indices[it]);
            indices.push((!text.is_empty()).then_some(list.items.len()));
            if !text.is_empty() {
                let (is_open, context) = (found.is_open, found.context.clone());
                let indented_text = self.indented_text_of(found);
                list.items.push(Checkbox { line, is_open, text, indented_text, context, parent });
            } else if found.is_open {
                list.skipped_lines.push((line, "it has no text".into()));
            }
        }
        let open: Vec<_> = self.boxes.iter().filter(|it| it.is_open).collect();
        for (index, line) in self.source.split('\n').enumerate() {
            if !self.marked_lines.contains(&(index + 1))
                && let Some(look_alike) = OPEN_BOX.find(line)
            {
                let at = self.line_starts[index] + look_alike.end() - 1;
                list.skipped_lines.push((index + 1, self.why_no_item(at, &open)));
            }
        }
        list.skipped_lines.sort();
        list
    }

    /// Explains why what looks like a box at the offset `at` is no item.
    fn why_no_item(&self, at: usize, open: &[&RawCheckbox]) -> String {
        let literal = self.literals.get(self.literals.partition_point(|it| it.0.end <= at));
        let around = open.get(open.partition_point(|it| it.range.end <= at));
        match (literal.filter(|it| it.0.contains(&at)), around.filter(|it| it.range.contains(&at)))
        {
            (Some((_, reason)), _) => (*reason).to_owned(),
            (_, Some(item)) => {
                format!("it is more text of the item in line {}", self.line_of(item.range.start))
            }
            _ => "it is no list item; write `- [ ] …` after a blank line".into(),
        }
    }

    /// The item's text as if its list were not nested or quoted.
    fn text_of(&self, found: &RawCheckbox) -> String {
        let (mut text, mut from) = (String::new(), found.range.start);
        let later = &self.commented_out[self.commented_out.partition_point(|it| it.start < from)..];
        for comment in later.iter().take_while(|it| it.end <= found.range.end) {
            text += &self.source[from..comment.start];
            from = comment.end;
        }
        text += &self.source[from..found.range.end];
        let indent = indent_of(unquoted(self.line_around(found.range.start), found.quotes));
        let lines = text.lines().enumerate().map(|(index, line)| {
            let line = if index == 0 { line } else { unquoted(line, found.quotes) };
            &line[indent.min(indent_of(line))..]
        });
        lines.collect::<Vec<_>>().join("\n").trim().to_owned()
    }

    fn indented_text_of(&self, found: &RawCheckbox) -> String {
        let indent = indent_of(self.line_around(found.range.start));
        let mut lines = self.source[found.range.start..].lines();
        let first = lines.next();
        let rest = lines.take_while(|it| it.trim().is_empty() || indent_of(it) > indent);
        first.into_iter().chain(rest).collect::<Vec<_>>().join("\n").trim().to_owned()
    }

    /// The number of the line that has the offset `at`, counting from 1.
    fn line_of(&self, at: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= at)
    }

    fn line_around(&self, at: usize) -> &str {
        self.source[self.line_starts[self.line_of(at) - 1]..].lines().next().unwrap_or_default()
    }
}

fn label(markdown: &str) -> String {
    headline(&words(markdown).replace('\u{2423}', " "), LONGEST_LABEL)
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The line without the marks of `depth` block quotes. A continuation line may have fewer.
fn unquoted(mut line: &str, depth: usize) -> &str {
    for _ in 0..depth {
        let Some(rest) = line.trim_start().strip_prefix('>') else { break };
        line = rest.strip_prefix(' ').unwrap_or(rest);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The open items' texts, and the lines that were passed over.
    fn read(source: &str) -> (Vec<String>, Vec<usize>) {
        let list = Checklist::parse(source).unwrap();
        let open = list.items.into_iter().filter(|it| it.is_open).map(|it| it.text);
        (open.collect(), list.skipped_lines.into_iter().map(|it| it.0).collect())
    }

    #[test]
    fn every_open_item_is_read_or_named() {
        let cases: &[(&str, &[&str], &[usize])] = &[
            ("* [ ] A\n\n  More.\n  - [ ] B\n- plain\n", &["A\n\n  More.\n  - [ ] B"], &[]),
            ("- [ ] A, but only\nwhen B\n\nProse.\n", &["A, but only\nwhen B"], &[]),
            ("1. [ ] A\n2. [X] B\n\n7) [ ] C", &["A", "C"], &[]),
            ("- [ ] A\n<!--\n- [ ] B\n-->\n<!-- - [ ] C -->\n", &["A"], &[3, 5]),
            ("- [ ] A\n  <!--\n  - [ ] B\n  -->\n", &["A"], &[3]),
            ("- [ ] Drop <!-- old --> here\n", &["Drop <!-- old --> here"], &[]),
            ("- [ ] A\n\n```make``` passes.\n\n- [ ] B\n", &["A", "B"], &[]),
            ("````md\n```\n- [ ] A\n```\n````\n- [ ] B\n", &["B"], &[3]),
            ("- [ ] A\n\n```\n- [ ] B\n", &["A"], &[4]),
            ("Prose.\n\n    - [ ] A\n", &[], &[3]),
            ("> - [ ] A\n>   b\nc\n> > - [ ] D\n", &["A\n  b\nc", "D"], &[]),
            ("---\ntodo:\n  - [ ] A\n---\n- [ ] B\n", &["B"], &[3]),
            ("+++\nx = '''\n- [ ] A\n'''\n+++\n- [ ] B\n", &["B"], &[3]),
            ("---\n- [ ] A\n---\n- [ ] B\n\n---\n- [ ] C\n---\n", &["A", "B", "C"], &[]),
            ("<details>\n- [ ] A\n\n- [ ] B\n\n</details>\n", &["B"], &[2]),
            ("- [x] A\n  - [ ] B\n    c\n  - [x] D\n    - [ ] E\n", &["B\n  c", "E"], &[]),
            ("1. [ ] A\n\n  b\n  - [ ] C\nd\n2. [ ] E", &["A\n\n  b\n  - [ ] C\nd", "E"], &[]),
            ("- [ ] A\n - [ ] B\n- - [ ] C\n  - [ ] D", &["A", "B", "C", "D"], &[]),
            ("- A\n\t- [ ] B\n\t- [ ] C\n", &["B", "C"], &[]),
            ("- [ ] A\n-[ ] B\n- [] C\n- [ ]D\n- [\u{a0}] E\n", &["A\n-[ ] B"], &[2, 3, 4, 5]),
            ("- [ ]\n- [ ] \n- [ ] A\n", &["A"], &[1, 2]),
            ("Prose\n2. [ ] A\n\n[ ] B\n\n| [ ] | C |\n\n## [ ] D\n☐ E", &[], &[2, 4, 6, 8, 9]),
            ("- **[ ] A**\n- _[ ] B_\n", &[], &[1, 2]),
            ("- [](a.png)\n- a[ ] and b = []\n", &[], &[]),
        ];
        for (source, open, skipped_lines) in cases {
            let (texts, lines) = read(source);
            assert_eq!(texts, *open, "{source}");
            assert_eq!(lines, *skipped_lines, "{source}");
        }
    }

    #[test]
    fn an_item_knows_what_it_stands_under() {
        let source =
            "Plan\n===\n## Old\nNo.\n## Lexer ##\nSoon:\n- Big\n  one\n  - [x] Epic\n    - [ ] A\n";
        let items = Checklist::parse(source).unwrap().items;
        assert_eq!(items[1].context, ["Plan", "Lexer", "Soon:", "Big one", "Epic"]);
        assert_eq!((items[1].line, items[1].parent), (10, Some(0)));
        assert!(Checklist::parse(&"- + ".repeat(20)).is_err());
    }

    proptest::proptest! {
        #[test]
        fn no_open_item_is_lost_in_silence(
            lines in proptest::collection::vec(
                r"( {0,5}|\t|> ?)(- \[ \] é|1\. \[ \] é|- \[x\] a|- \[ \]|- |```|<!--|-->|<p>|---|# a|a|)",
                0..12,
            )
        ) {
            let numbered = |(index, it): (usize, &String)| it.replace('é', &format!("é{index};"));
            let lines: Vec<_> = lines.iter().enumerate().map(numbered).collect();
            let (texts, skipped_lines) = read(&lines.join("\n"));
            for (index, _) in lines.iter().enumerate().filter(|(_, it)| it.contains('é')) {
                let holders = texts.iter().filter(|it| it.contains(&format!("é{index};"))).count();
                let is_named = skipped_lines.contains(&(index + 1));
                assert!(holders == 1 || (holders == 0 && is_named), "{index} of {lines:?}");
            }
        }
    }
}
