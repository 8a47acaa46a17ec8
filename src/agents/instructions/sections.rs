//! Remembers the instructions that a model gets, so that a copy of them is not sent too.
//!
//! Many repositories keep one text under several names, often with a title of its own in each. So
//! texts are compared section by section, and without their titles.

use std::collections::HashMap;

use regex::regex;

use super::files::InstructionFile;
use crate::text::path::below;

/// The texts that a model gets, each with the instruction files that they came with.
#[derive(Default)]
pub(super) struct KnownSections<'a> {
    whole: HashMap<&'a str, &'a InstructionFile>,
    sections: HashMap<&'a str, Vec<&'a InstructionFile>>,
}

/// What a text adds to the known ones.
pub(super) enum TextNovelty<'a> {
    Nothing,
    /// It is known, but only for the folder or the paths of this other file.
    SameAs(&'a InstructionFile),
    New(String),
}

impl<'a> KnownSections<'a> {
    /// Records that the model gets `content` as a part of `file`.
    pub fn add(&mut self, content: &'a str, file: &'a InstructionFile) {
        self.whole.entry(content).or_insert(file);
        for (_, key) in sections(content) {
            self.sections.entry(key).or_default().push(file);
        }
    }

    /// What is new in `content`, as a part of `file`.
    pub fn novelty(&self, content: &str, file: &InstructionFile) -> TextNovelty<'a> {
        let covers = |known: &&InstructionFile| {
            below(&known.folder, &file.folder).is_some()
                && (known.patterns.is_empty() || known.path == file.path)
        };
        let is_known = |key: &str| self.sections.get(key).is_some_and(|it| it.iter().any(covers));
        let all = sections(content);
        // A heading without text of its own stays with the sections that follow it.
        let new: Vec<_> =
            all.iter().filter(|it| !says_something(it.0) || !is_known(it.1)).collect();
        let has_only_headings = all.iter().all(|it| !says_something(it.0));
        let is_news = |it: &&(&str, &str)| {
            says_something(it.0) || (has_only_headings && !is_known(it.1) && it.1.starts_with('#'))
        };
        match self.whole.get(content) {
            _ if !new.iter().any(is_news) => TextNovelty::Nothing,
            Some(other) => TextNovelty::SameAs(other),
            None => TextNovelty::New(new.iter().map(|it| it.0).collect()),
        }
    }
}

/// Whether a section has more than headings and lines that only import a file.
fn says_something(section: &str) -> bool {
    let is_filler = regex!(r"^(#+ .*|@[^ \t]+)?$");
    section.lines().any(|line| !is_filler.is_match(line.trim()))
}

/// Divides Markdown before each heading. Each section comes with the text by which it is compared,
/// which for the first one lacks the title.
fn sections(content: &str) -> Vec<(&str, &str)> {
    let (mut starts, mut offset, mut is_fenced) = (vec![0], 0, false);
    for line in content.split_inclusive('\n') {
        is_fenced ^= line.trim_start().starts_with("```");
        if offset > 0 && !is_fenced && regex!(r"^#+ ").is_match(line) {
            starts.push(offset);
        }
        offset += line.len();
    }
    let ends = starts.iter().skip(1).copied().chain([content.len()]);
    let describe = |(&start, end): (&usize, usize)| {
        let section = &content[start..end];
        let title = section.split_once('\n').filter(|_| start == 0 && section.starts_with("# "));
        (section, title.map_or(section, |(_, rest)| rest).trim())
    };
    starts.iter().zip(ends).map(describe).collect()
}
