//! The suffix `(after: 1, 2)`, by which an item of a checklist names the items that it waits for.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Regex, regex};

use super::markdown::opening_fence;

/// The suffix, plain or emphasised. The space before it tells it from a call with a named argument.
static SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
    let plain = r"\(\s*after\s*:([^()]*)\)";
    Regex::new(&format!(r"(?i)(?:^|\s+)(?:{plain}|[*_]{{1,3}}{plain}[*_]{{1,3}})"))
        .expect("the pattern is valid")
});

/// Anything else that a person could mean as the suffix, such as `(after 1)` or `[after: 1]`.
static LOOK_ALIKE: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"(?:after|depends\s+on)[\s*_]*";
    let list = r"[\s*_]*(?:(?:item|task)s?\s*)?#?\d(?:[\d\s,#&*_]|and)*";
    let pattern =
        format!(r"(?im)(?:^|\s)[*_`]*(?:[(\[][\s*_]*{word}[:=]?{list}[)\]]|{word}:{list}\.?$)");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// An item's text, split into its task and what it waits for.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct AfterSuffix {
    /// The text without the suffix.
    pub task: String,
    /// What stands after the colon of each suffix, as it was typed.
    lists: Vec<String>,
    /// Whether the text also has something that looks like a suffix and is left in the task.
    pub has_look_alike: bool,
}

impl AfterSuffix {
    /// Takes the suffix from the end of any line of `text` that is not code, so that an item can
    /// have it on its first line and details below.
    pub fn split(text: &str) -> Self {
        let (mut split, mut from, fences) = (Self::default(), 0, fence_offsets(text));
        for found in SUFFIX.captures_iter(text) {
            let (whole, list) = (found.get_match(), list_of(&found));
            if is_code(&fences, whole.end()) {
                continue;
            }
            let rest = text[whole.end()..].lines().next().unwrap_or_default();
            let is_last =
                regex!(r"(?i)^(?:[\s*_]*\(\s*after\s*:[^()]*\)[*_]*)*\.?\s*$").is_match(rest);
            if is_last && has_numbers(list) {
                split.task += &text[from..whole.start()];
                split.lists.push(list.to_owned());
                from = whole.end();
            } else {
                split.has_look_alike = true;
            }
        }
        split.task = (split.task + &text[from..]).trim().to_owned();
        let fences = fence_offsets(&split.task);
        split.has_look_alike |=
            LOOK_ALIKE.find_iter(&split.task).any(|it| !is_code(&fences, it.end()));
        split
    }

    /// The numbers of the items that it waits for. It fails with the text that is no list of numbers.
    pub fn numbers(&self) -> Result<Vec<usize>, &str> {
        let mut numbers = Vec::new();
        for list in &self.lists {
            let words = list.split([',', ' ', '\t', '\n']).filter(|it| !["", "and"].contains(it));
            let parsed: Option<Vec<usize>> =
                words.map(|word| word.trim_start_matches('#').parse().ok()).collect();
            numbers.extend(parsed.filter(|it| !it.is_empty()).ok_or(list.as_str())?);
        }
        Ok(numbers)
    }

    /// The text without any suffix, wherever that stands. An item is recognised by this, so that it
    /// stays the same when its suffix is changed or its lines are wrapped anew.
    pub fn remove_all(text: &str) -> Cow<'_, str> {
        let keep_prose = |it: &regex::Captures| {
            if has_numbers(list_of(it)) { String::new() } else { it[0].to_owned() }
        };
        SUFFIX.replace_all(text, keep_prose)
    }
}

/// What stands after the colon of a match of [`SUFFIX`].
fn list_of<'a>(found: &regex::Captures<'a>) -> &'a str {
    found.get(1).or(found.get(2)).map_or("", |it| it.as_str().trim())
}

/// Whether the offset `at` is in a code block, given the offsets of the fences.
fn is_code(fences: &[usize], at: usize) -> bool {
    fences.partition_point(|&it| it < at) % 2 == 1
}

/// Whether the text after the colon is meant as numbers, unlike that of "(after: the release)".
fn has_numbers(list: &str) -> bool {
    list.chars().next().is_none_or(|it| it.is_ascii_digit() || "#-+,".contains(it))
}

/// The offsets of the lines that open and close the text's code blocks.
fn fence_offsets(text: &str) -> Vec<usize> {
    let (mut offsets, mut at, mut open) = (Vec::new(), 0, None);
    for line in text.split_inclusive('\n') {
        let fence = opening_fence(line.trim());
        if fence.is_some_and(|fence| open.is_none_or(|open| fence.starts_with(open))) {
            offsets.push(at);
            open = if open.is_some() { None } else { fence };
        }
        at += line.len();
    }
    offsets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suffix_ends_a_line_and_is_no_part_of_the_task() {
        let cases: &[(&str, &str, &[usize])] = &[
            ("Add é (after: 1, 2)", "Add é", &[1, 2]),
            ("Add (After:3)\n  In full.", "Add\n  In full.", &[3]),
            ("Add\n  in full (after: #1 and\n  2).", "Add\n  in full.", &[1, 2]),
            ("Add (after: 1) (after: 2)", "Add", &[1, 2]),
            ("```\na (after: 1)\n```\n(after: 2)", "```\na (after: 1)\n```", &[2]),
            ("Add _(after: 1)_ **(after: 2)**", "Add", &[1, 2]),
            (
                "Retry (after 3 seconds), and stop after 5",
                "Retry (after 3 seconds), and stop after 5",
                &[],
            ),
            ("Call index(after: 1)", "Call index(after: 1)", &[]),
        ];
        for (text, task, numbers) in cases {
            let split = AfterSuffix::split(text);
            assert_eq!((split.task.as_str(), split.numbers()), (*task, Ok(numbers.to_vec())));
            assert!(!split.has_look_alike, "{text}");
        }
    }

    #[test]
    fn what_only_looks_like_one_is_noticed_and_a_bad_list_is_an_error() {
        for text in [
            "Add (after: 1) in full",
            "Add (after: the release)",
            "Add (after 1)",
            "Add _(after items 1 and 2)_",
            "Add [after: #1]",
            "Add (**after:** 1)",
            "Add, after: 1, 2",
        ] {
            let split = AfterSuffix::split(text);
            assert!(split.task == text && split.has_look_alike && split.lists.is_empty(), "{text}");
        }
        for list in ["", "-1", "1, x", "1-3", "99999999999999999999999"] {
            assert_eq!(AfterSuffix::split(&format!("Add (after: {list})")).numbers(), Err(list));
        }
    }
}
