//! Recognises an error that has been seen before, whatever test, line or stack it comes with.

use std::collections::HashMap;
use std::ops::Range;

use regex::regex;

use super::ErrorPatternKind::{AssertionLine, ErrorLine, Preamble};
use super::{ErrorPatterns, TestCase, TestFailureKind, TestStatus};

/// The fewest bytes of an error that is looked for in prose, where a short text may mean anything.
const SHORTEST_QUOTATION: usize = 20;

/// The start of the line that stands for an error which has been shown.
const REFERENCE: &str = "[the same error as";

/// The errors that one text, such as a prompt, has shown so far.
pub struct ShownErrors {
    patterns: &'static ErrorPatterns,
    /// The test or file for which each error was first shown, by the error's key.
    subjects: HashMap<String, String>,
    /// The causes of the outputs, word for word.
    causes: Vec<String>,
}

impl ShownErrors {
    pub fn new(patterns: &'static ErrorPatterns) -> Self {
        Self { patterns, subjects: HashMap::new(), causes: Vec::new() }
    }

    /// The keys of the output of `subject`, a test or a file. Two failures have the same cause if
    /// they have a key in common. One key keeps the subject's name, which may be in an error by
    /// chance, as a test called `multiply` is in "multiply is not defined".
    pub fn keys_of(&self, subject: &str, output: &str) -> [String; 2] {
        use TestFailureKind::{Assertion, Unknown};
        let lines: Vec<&str> = output.lines().collect();
        let cause = self.patterns.cause_of(output);
        let failed = TestCase::new("", None, TestStatus::Failed, output);
        // The values of an assertion may be anywhere in its output.
        let has_values = matches!(self.patterns.failure_kind(&failed), Assertion | Unknown);
        let mut errors = if has_values { Vec::new() } else { self.errors_in(&lines) };
        let has_cause = |error: &Range<usize>| lines[error.clone()].concat().contains(&cause);
        errors.drain(..errors.iter().position(has_cause).unwrap_or(0));
        if errors.is_empty() {
            errors.push(0..lines.len());
        }
        let mut keys = vec![message_of(&cause)];
        for key in errors.into_iter().map(|error| self.key(&lines[error])) {
            keys.extend((!keys.contains(&key)).then_some(key));
        }
        let mut key = keys.join("\n");
        if !has_values {
            key = regex!(r"(\.\w+:|\bline )\d+(:\d+)?").replace_all(&key, "$1").into_owned();
        }
        [without_name(&key, subject, has_values), key]
    }

    /// The output of `subject`, with a reference in place of each error that has been shown. Its
    /// other errors count as shown from now on.
    pub fn show(&mut self, subject: &str, output: &str) -> String {
        let lines: Vec<&str> = output.lines().collect();
        let (mut kept, mut next) = (Vec::<String>::new(), 0);
        for error in self.errors_in(&lines) {
            let key = self.key(&lines[error.clone()]);
            let Some(first) = self.subjects.get(&key).filter(|_| !key.is_empty()) else {
                self.subjects.insert(key, subject.to_owned());
                continue;
            };
            kept.extend(lines[next..error.start].iter().map(|&line| line.to_owned()));
            let place = lines[error.clone()].iter().find_map(|line| place_in(line));
            let place = place.map(|it| format!(", at {it}")).unwrap_or_default();
            let is_above = first == subject || first.is_empty();
            let whose = if is_above { "above".to_owned() } else { format!("for {first}") };
            let reference = format!("{REFERENCE} {whose}{place}]");
            if kept.iter().rfind(|line| !line.trim().is_empty()) != Some(&reference) {
                kept.push(reference);
            }
            next = error.end;
        }
        let cause = self.patterns.cause_of(output);
        if !self.causes.contains(&cause) && !cause.starts_with(REFERENCE) {
            self.causes.push(cause);
        }
        kept.extend(lines[next..].iter().map(|&line| line.to_owned()));
        kept.join("\n")
    }

    /// The prose, with a reference in place of each cause that it quotes. With several causes, a
    /// reference would not say which is meant, so it keeps the first words.
    pub fn without_quotations(&self, prose: &str) -> String {
        let causes = self.causes.iter().filter(|it| it.len() >= SHORTEST_QUOTATION);
        let is_only = causes.clone().count() == 1;
        causes.fold(prose.to_owned(), |prose, cause| {
            let start = &cause[..cause.floor_char_boundary(cause.len() / 2)];
            let is_clear = self.causes.iter().filter(|it| it.starts_with(start)).count() == 1;
            match (is_only, is_clear) {
                (true, _) => prose.replace(cause, "[the error above]"),
                (false, true) => prose.replace(cause, &format!("{start}… [as above]")),
                (false, false) => prose,
            }
        })
    }

    /// The lines of each error in some output.
    fn errors_in(&self, lines: &[&str]) -> Vec<Range<usize>> {
        let is_marked = |line: &str| self.patterns.shows(ErrorLine, line) && !self.is_frame(line);
        let begins = |&index: &usize| {
            let line = lines[index];
            let goes_on = is_marked(line) && index > 0 && is_marked(lines[index - 1]);
            if self.is_frame(line) {
                // The line that says where a thread panicked comes before the message.
                return self.patterns.shows(AssertionLine, line);
            }
            !goes_on && self.patterns.error_in(line).is_some()
        };
        let starts: Vec<usize> = (0..lines.len()).filter(begins).collect();
        let limits = starts.iter().skip(1).copied().chain([lines.len()]);
        let error =
            |(&start, limit): (&usize, usize)| start..start + self.length(&lines[start..limit]);
        starts.iter().zip(limits).map(error).collect()
    }

    /// How many of these lines belong to the error that the first one reports.
    fn length(&self, lines: &[&str]) -> usize {
        let is_call = |line: &&str| line.trim_start().starts_with("at ");
        let Some((first, rest)) = lines.split_first() else { return 0 };
        // A stack that follows its error ends it, and the message may have blank lines.
        if let Some(stack) = rest.iter().position(|line| self.is_frame(line))
            && rest.get(stack).is_some_and(is_call)
        {
            return 1 + stack + rest.iter().skip(stack).copied().take_while(is_call).count();
        }
        let is_one_line = without_place(first) != first.trim_start();
        let goes_on = |line: &&&str| {
            let is_indented = indent(line) > indent(first);
            let is_other = is_one_line || (self.is_frame(line) && !line.contains('|'));
            !line.trim().is_empty() && (is_indented || !is_other)
        };
        1 + rest.iter().take_while(goes_on).count()
    }

    /// What these lines say, without stack frames, quoted source, places and addresses.
    fn key(&self, lines: &[&str]) -> String {
        let (mut words, mut frame_indent) = (Vec::new(), None);
        for line in lines.iter().filter(|line| !line.trim().is_empty()) {
            if self.is_frame(line) {
                // A frame that names its function is followed by its line of source.
                frame_indent = line.contains(" in ").then(|| indent(line));
            } else if frame_indent.is_none_or(|outer| indent(line) <= outer) {
                frame_indent = None;
                words.push(message_of(line));
            }
        }
        words.join("\n")
    }

    /// Whether the line only says where an error was: a stack frame, or a line of quoted source.
    fn is_frame(&self, line: &str) -> bool {
        let frame = regex!(
            r#"^(-->|note: |>? ?\d+ +\||[|^~ ]+$|File ".*", line \d+|\S+\.\w+:\d+:?( in \S+| \+0x\w+)?$|\.\.\. \d+ more)| at \S+:\d+:\d+:$"#
        );
        frame.is_match(line.trim()) || self.patterns.shows(Preamble, line.trim())
    }
}

/// What one line says, without its place, its underlining and the addresses of objects.
fn message_of(line: &str) -> String {
    regex!(r"^\|[ |^~-]*|\bat 0x[0-9a-f]+").replace_all(without_place(line), "").into_owned()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The line without its indentation, and without the file and line with which it begins.
fn without_place(line: &str) -> &str {
    let line = line.trim_start();
    let place = regex!(r"^\S+\.\w+(:\d+(:\d+)?|\(\d+,\d+\)|:\[\d+,\d+\])(:| -)? ").find(line);
    &line[place.map_or(0, |it| it.end())..]
}

/// The first file and line that a line of output names.
fn place_in(line: &str) -> Option<&str> {
    regex!(r"[\w./-]+\.[a-z]+(:\d+|\(\d+,\d+\))").find(line).map(|it| it.as_str())
}

/// The key without the name of its test or file. Where the key `has_values`, a plain title stays,
/// since a test may be named after the value that it expects.
fn without_name(key: &str, subject: &str, has_values: bool) -> String {
    let parts = regex!("::| > |#").split(subject);
    let is_name = |part: &&str| !has_values || part.to_lowercase().contains("test");
    let names = [subject].into_iter().chain(parts).filter(|it| it.len() > 3).filter(is_name);
    names.fold(key.to_owned(), |key, name| key.replace(name, "\0"))
}
