//! The format of `src/languages/NAME/conformance.toml`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::{BASE, CASES};

/// The text of a project's files, by path.
type Files = BTreeMap<String, String>;

/// What one language gives the conformance suite: a project and changes to it, but no verdicts.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LanguageData {
    /// The programs that the project needs from `.tools/bin`, such as `["go"]`.
    pub tools: Vec<String>,
    /// What Karajan cannot do for this language. A unit test in `src/languages/` compares this
    /// with the `Language` value, so that it cannot be used to avoid a verdict.
    #[serde(default)]
    lacks: Vec<Capability>,
    /// The `tests.command` of a language that lacks a runner. It writes JUnit XML to `{report}`.
    pub test_command: Option<String>,
    /// The project that [`BASE`] describes.
    pub base: Files,
    /// The change for each of [`CASES`], by its name.
    #[serde(default, rename = "case")]
    pub cases: BTreeMap<String, FileChanges>,
}

/// Something that Karajan has for some languages only, and on which a verdict depends.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    /// A tree-sitter grammar, for finding tests in a file, source rules and mutants.
    Grammar,
    /// A runner that is detected, and in whose test files failing tests can be planted.
    Runner,
    /// Knowledge of which files, or which keys of a manifest, decide what tests are run.
    RunnerSettings,
}

/// The edits that make up one case, each kind by the file's path.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileChanges {
    /// The whole text of new or rewritten files.
    #[serde(default)]
    write: Files,
    /// Text for the end of a file.
    #[serde(default)]
    append: Files,
    #[serde(default)]
    replace: BTreeMap<String, Replacement>,
    #[serde(default)]
    delete: Vec<String>,
}

/// An edit within a file, where `old` must occur exactly once.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Replacement {
    old: String,
    new: String,
}

/// The name of every folder in `src/languages/`, in alphabetical order.
pub fn language_folders() -> Vec<String> {
    let entries = fs_err::read_dir(root().join("src/languages")).unwrap().map(Result::unwrap);
    let folders = entries.filter(|entry| entry.path().is_dir());
    let mut names: Vec<_> = folders.map(|it| it.file_name().into_string().unwrap()).collect();
    names.sort();
    assert!(!names.is_empty(), "src/languages/ has no folders");
    names
}

fn root() -> PathBuf {
    env!("CARGO_MANIFEST_DIR").into()
}

impl LanguageData {
    /// Reads the data of the language in `folder`. The error says all that must be added or mended.
    pub fn read(folder: &str) -> Result<Self, String> {
        let path = format!("src/languages/{folder}/conformance.toml");
        let text = fs_err::read_to_string(root().join(&path)).map_err(|error| {
            let cases: Vec<_> = missing_cases(&BTreeMap::new()).collect();
            format!(
                "{error}\nWrite {path}, with src/languages/python/conformance.toml as a model:\n\
                 - add [base]: {BASE}\n- {}",
                cases.join("\n- ")
            )
        })?;
        Self::parse(&text).map_err(|problems| format!("In {path}:\n- {problems}"))
    }

    /// Reads the text of a `conformance.toml`, and checks that it is complete.
    pub fn parse(text: &str) -> Result<Self, String> {
        let data: Self = toml::from_str(text).map_err(|error| error.to_string())?;
        let problems = data.problems();
        if problems.is_empty() { Ok(data) } else { Err(problems.join("\n- ")) }
    }

    pub fn has(&self, capability: Capability) -> bool {
        !self.lacks.contains(&capability)
    }

    fn problems(&self) -> Vec<String> {
        let mut problems: Vec<_> = missing_cases(&self.cases).collect();
        if self.has(Capability::Runner) == self.test_command.is_some() {
            problems.push("give a `test_command` if `lacks` has \"runner\", and only then".into());
        }
        if self.base.contains_key("karajan.toml") {
            problems.push("remove karajan.toml from [base]: the runner must be detected".into());
        }
        let known: Vec<_> = CASES.iter().map(|case| case.name).collect();
        for (name, changes) in &self.cases {
            if !known.contains(&name.as_str()) {
                problems.push(format!("remove [case.{name}]: the cases are {}", known.join(", ")));
            } else if let Err(problem) = changes.applied_to(&self.base) {
                problems.push(format!("mend [case.{name}]: {problem}"));
            }
        }
        problems
    }
}

fn missing_cases(given: &BTreeMap<String, FileChanges>) -> impl Iterator<Item = String> {
    let missing = CASES.iter().filter(|case| !given.contains_key(case.name));
    missing.map(|case| format!("add [case.{}]: {}", case.name, case.instructions))
}

impl FileChanges {
    /// All of the project's files after the change.
    pub fn applied_to(&self, base: &Files) -> Result<Files, String> {
        let absent = |path: &str| format!("[base] has no {path}");
        let mut files = base.clone();
        for (path, Replacement { old, new }) in &self.replace {
            let text = files.get_mut(path).ok_or_else(|| absent(path))?;
            match text.matches(old).count() {
                1 => *text = text.replace(old, new),
                count => return Err(format!("{path} must have {old:?} once, not {count} times")),
            }
        }
        for (path, more) in &self.append {
            files.get_mut(path).ok_or_else(|| absent(path))?.push_str(more);
        }
        for path in &self.delete {
            files.remove(path).ok_or_else(|| absent(path))?;
        }
        files.extend(self.write.clone());
        if files == *base { Err("it changes nothing".into()) } else { Ok(files) }
    }
}
