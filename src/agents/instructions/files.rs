//! The files that hold instructions for agents: their names, and what their text refers to.

use globset::GlobBuilder;
use regex::regex;

use crate::text;
use crate::text::path::{below, file_name, join, parent};

/// The paths, from the folder that they apply to, of the files that hold instructions. One that ends
/// in `/` stands for the Markdown files under it. The files of one folder are given in this order.
const NAMES: &[&str] = &[
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "GEMINI.md",
    "QWEN.md",
    ".github/copilot-instructions.md",
    ".claude/rules/",
    ".github/instructions/",
    "AGENTS.override.md",
    "CLAUDE.local.md",
];
/// The most files that one instruction file may bring in, itself included.
const MOST_TEXTS: usize = 50;

/// A file of instructions, with the files that it imports.
#[derive(Debug, Clone)]
pub struct InstructionFile {
    pub(in crate::agents) path: String,
    /// The folder that it applies to.
    pub(in crate::agents) folder: String,
    /// The globs to which its front matter narrows that folder, if any.
    pub(in crate::agents) patterns: Vec<String>,
    /// Its own text, and then those that it imports. A link that leaves the repository has none.
    pub(super) texts: Vec<InstructionText>,
}

/// The text of an instruction file, or of a file that one imports.
#[derive(Debug, Clone)]
pub(super) struct InstructionText {
    /// The path after links have been followed.
    pub path: String,
    /// The text without control characters, or `None` if the file is too large. It is empty for a
    /// binary file, such as an encrypted one.
    pub content: Option<String>,
    /// Whether it is in UTF-16, at least in part. The CLIs read every file as UTF-8, and lose it.
    pub is_utf_16: bool,
}

impl InstructionText {
    pub fn new(path: String, bytes: Option<Vec<u8>>) -> Self {
        let Some(mut bytes) = bytes else { return Self { path, content: None, is_utf_16: false } };
        let (size, has_mark) = (bytes.len(), matches!(*bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]));
        // Without its NULs, ASCII in UTF-16 is ASCII, as where PowerShell has appended a line.
        bytes.retain(|&it| has_mark || it != 0);
        let (nuls, decoded) = (size - bytes.len(), text::decode(&bytes));
        let is_binary = nuls > 0 && decoded.matches('\u{fffd}').count() * 5 > bytes.len();
        let content = text::printable(if is_binary { "" } else { &decoded }).trim().to_owned();
        Self { path, content: Some(content), is_utf_16: has_mark || nuls > 1 }
    }
}

impl InstructionFile {
    /// Reads the file at `path` and all that it imports. `open` gives `None` for a path that leads
    /// to no file of the repository.
    pub(super) fn read(path: &str, open: &dyn Fn(&str) -> Option<InstructionText>) -> Self {
        let mut texts = Vec::from_iter(open(path));
        let mut next = 0;
        while let Some(InstructionText { path: real, content, .. }) = texts.get(next).cloned() {
            for import in imports(&content.unwrap_or_default()) {
                // The CLIs differ in whether an import starts at a link or at its target.
                let starts = [&*real].into_iter().chain((next == 0).then_some(path));
                let found =
                    starts.filter_map(|it| join(parent(it), &import)).find_map(|it| open(&it));
                let is_new = |found: &InstructionText| {
                    texts.len() < MOST_TEXTS && texts.iter().all(|it| it.path != found.path)
                };
                texts.extend(found.filter(is_new));
            }
            next += 1;
        }
        let own = texts.first().and_then(|it| it.content.as_deref());
        let folder = folder_of(path).unwrap_or_default().to_owned();
        Self {
            path: path.to_owned(),
            folder,
            patterns: own.map(patterns).unwrap_or_default(),
            texts,
        }
    }

    /// The file's path from its `folder`, such as `.claude/CLAUDE.md`.
    pub(in crate::agents) fn name(&self) -> &str {
        below(&self.folder, &self.path).unwrap_or(&self.path)
    }

    /// The file's place among those of its folder.
    pub(super) fn rank(&self) -> Option<usize> {
        NAMES.iter().position(|name| self.name().starts_with(name))
    }

    /// The file's path and, if it is a link, that of its target.
    pub(super) fn own_paths(&self) -> impl Iterator<Item = &str> {
        let target = self.texts.first().map(|it| &*it.path).filter(|it| *it != self.path);
        [&*self.path].into_iter().chain(target)
    }

    /// The texts that a CLI gets by loading the file, if it follows the imports within `reach`.
    pub(super) fn loaded_texts(&self, reach: Option<&str>) -> Vec<&str> {
        let Some((own, imported)) = self.texts.split_first().filter(|it| !it.0.is_utf_16) else {
            return Vec::new();
        };
        let is_loaded = |text: &&InstructionText| {
            !text.is_utf_16 && reach.is_some_and(|it| below(it, &text.path).is_some())
        };
        let texts = [own].into_iter().chain(imported.iter().filter(is_loaded));
        texts.filter_map(|it| it.content.as_deref()).collect()
    }

    /// Whether the file applies to one of these paths.
    pub(super) fn applies_to_any(&self, paths: &[String]) -> bool {
        let mut inside = paths.iter().filter_map(|path| below(&self.folder, path));
        let globs = self.patterns.iter().filter_map(|it| GlobBuilder::new(it).build().ok());
        let globs: Vec<_> = globs.map(|it| it.compile_matcher()).collect();
        inside.any(|path| globs.is_empty() || globs.iter().any(|it| it.is_match(path)))
    }
}

/// The folder that the file at `path` applies to, or `None` if it is no instruction file.
pub(super) fn folder_of(path: &str) -> Option<&str> {
    if !file_name(path).ends_with(".md") {
        return None;
    }
    let before = |name: &&str| {
        let under = || path.split_once(*name).map(|(before, _)| before);
        if name.ends_with('/') { under() } else { path.strip_suffix(*name) }
    };
    let folders = NAMES.iter().filter_map(before).filter(|it| it.is_empty() || it.ends_with('/'));
    folders.min_by_key(|it| it.len()).map(|it| it.trim_end_matches('/'))
}

/// Whether a link at `path` could stand for a folder of instruction files, as `.claude` can.
pub(super) fn may_hold_instructions(path: &str) -> bool {
    let is_above = |name: &&str| {
        name.match_indices('/').any(|(end, _)| std::path::Path::new(path).ends_with(&name[..end]))
    };
    NAMES.iter().any(is_above) || folder_of(&format!("{path}/a.md")).is_some()
}

/// The paths that a text imports with `@path`. A word in code is no import.
fn imports(content: &str) -> Vec<String> {
    let prose = regex!(r"(?s)```.*?```|`[^`\n]*`").replace_all(content, " ");
    let found = regex!(r"(?:^|[ \t\n])@([^ \t\n#]+)").captures_iter(&prose);
    found.map(|it| it[1].to_owned()).collect()
}

/// The globs under `paths` or `applyTo` in a text's front matter. They are not read as YAML, since
/// the CLIs accept a bare `**/*.md`, which YAML does not.
fn patterns(content: &str) -> Vec<String> {
    let header = content.strip_prefix("---\n").and_then(|it| it.split_once("\n---"));
    let key = regex!(r"(?m)^(?:paths|applyTo):(.*(?:\n[ \t-].*)*)");
    let Some(value) = header.and_then(|(header, _)| key.captures(header)) else {
        return Vec::new();
    };
    let globs = regex!(r#"(?:\{[^{}\n]*\}|[^ \t\n,"'\[\]])+"#).find_iter(&value[1]);
    globs.map(|it| it.as_str().to_owned()).filter(|it| it != "-").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_applies_to_the_folder_above_its_name() {
        for (path, folder) in [
            ("AGENTS.md", Some("")),
            ("a/b/GEMINI.md", Some("a/b")),
            ("a/.claude/CLAUDE.md", Some("a")),
            (".claude/rules/deep/AGENTS.md", Some("")),
            ("MY-AGENTS.md", None),
            ("a.claude/rules/a.md", None),
            (".claude/rules/a.txt", None),
        ] {
            assert_eq!(folder_of(path), folder, "{path}");
        }
    }

    #[test]
    fn front_matter_is_read_in_each_form() {
        for value in [" a/**, *.{c,h}", " ['a/**', \"*.{c,h}\"]", "\n  - a/**\n  - '*.{c,h}'\nb: c"]
        {
            assert_eq!(
                patterns(&format!("---\npaths:{value}\n---\npaths: d")),
                ["a/**", "*.{c,h}"]
            );
        }
    }

    #[test]
    fn an_address_or_a_word_in_code_is_no_import() {
        assert_eq!(imports("@a me@b `see @c`\n```\n@d\n```\n- @e/f.md#part"), ["a", "e/f.md"]);
    }
}
