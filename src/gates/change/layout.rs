//! What a file is to the proof in one project, where its path alone would mislead.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::{Kind, Version, kind};
use crate::config::Config;
use crate::error::Result;
use crate::gates::runners::{Suite, file_name};
use crate::gates::syntax::{Language, Syntax};
use crate::text;
use crate::workspace::{Project, Repository, TreeId};

/// Each `cd` of a command doubles them.
const MOST_FOLDERS: usize = 256;

/// What is needed to tell one project's files apart.
pub struct Layout<'a> {
    pub(super) repository: &'a Repository,
    project: &'a str,
    /// Files that the test commands name, such as a script or a Makefile.
    runner_files: BTreeSet<String>,
    linter_files: BTreeSet<String>,
}

impl<'a> Layout<'a> {
    pub fn new(whole: &'a Project, suites: &[Suite], config: &Config) -> Self {
        let project = &whole.prefix;
        let checks = config.quality.checks.iter().chain(&config.security.checks);
        // A known runner's arguments are tests and source; any other command's are its machinery.
        let scripted = suites.iter().filter(|suite| !suite.can_select());
        Self {
            repository: &whole.repository,
            project,
            runner_files: scripted.flat_map(|it| scripts_of(&it.dir, &it.command)).collect(),
            linter_files: checks.flat_map(|check| scripts_of(project, &check.command)).collect(),
        }
    }

    /// `tree` is one that has this version of the file.
    pub(super) fn kind_of(
        &self,
        path: &str,
        version: Option<&Version>,
        is_new: bool,
        tree: &TreeId,
    ) -> Result<Kind> {
        let inside = Path::new(path).strip_prefix(self.project).unwrap_or(Path::new(path));
        let is_script =
            version.and_then(|it| it.text.as_ref()).is_some_and(|it| it.starts_with("#!"));
        let has_tests = || version.is_some_and(|version| !version.tests().is_empty());
        let name_says_test = file_name(path).starts_with("test");
        Ok(match kind::by_path(inside, is_script) {
            // A script that holds the tests themselves is where new ones go.
            kind @ (Kind::Test | Kind::TestData) => kind,
            Kind::Source if self.runner_files.contains(path) && name_says_test => Kind::Test,
            _ if self.runner_files.contains(path) => Kind::RunnerConfig,
            _ if self.linter_files.contains(path) => Kind::LinterConfig,
            Kind::Source if path.ends_with(".rs") => {
                // Asking costs calls to git, which the many old files of a large change are spared.
                let is_suspect = is_new || path.contains("test") || has_tests();
                if is_suspect && self.is_test_module(path, tree)? {
                    Kind::Test
                } else {
                    Kind::Source
                }
            }
            Kind::Source if name_says_test && has_tests() => Kind::Test,
            kind => kind,
        })
    }

    /// Whether a Rust file is named by a `#[cfg(test)] mod name;`.
    fn is_test_module(&self, path: &str, tree: &TreeId) -> Result<bool> {
        let module = Path::new(path.trim_end_matches(".rs").trim_end_matches("/mod"));
        let (Some(name), Some(folder)) = (module.file_name(), module.parent()) else {
            return Ok(false);
        };
        let name = name.to_string_lossy();
        for parent in [".rs", "/mod.rs", "/lib.rs", "/main.rs"] {
            let parent = self.repository.file_in(tree, &format!("{}{parent}", folder.display()))?;
            let parent = parent.map(|it| text::decode(&it)).filter(|it| it.contains("test"));
            let syntax = parent.and_then(|text| Syntax::parse(Language::Rust, text));
            if syntax.is_some_and(|syntax| syntax.test_modules().iter().any(|it| *it == name)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The files that a command line runs: each program, and the first argument of an interpreter.
/// A `cd` may be undone in many ways, so a script is looked for in every folder entered so far.
fn scripts_of(dir: &str, command: &str) -> Vec<String> {
    let (mut folders, mut scripts) = (vec![PathBuf::from(dir)], Vec::new());
    for part in command.split(['&', ';', '|', '\n', '(', ')']) {
        let mut words = part.split_whitespace().filter(|word| !is_setting(word));
        let names = match words.next() {
            Some("cd") => {
                let target = words.next().unwrap_or_default();
                let entered: Vec<_> = folders.iter().map(|it| follow(it, target)).collect();
                folders
                    .extend(entered.into_iter().take(MOST_FOLDERS.saturating_sub(folders.len())));
                continue;
            }
            Some("make") => vec!["Makefile", "GNUmakefile", "makefile"],
            Some("just") => vec!["justfile", "Justfile"],
            Some(program) if is_interpreter(program) => Vec::from_iter(words.next()),
            program => Vec::from_iter(program),
        };
        let paths = names.iter().flat_map(|name| folders.iter().map(|it| follow(it, name)));
        scripts.extend(paths.map(|path| path.to_string_lossy().into_owned()));
    }
    scripts
}

/// Where a path in a command leads from `folder`. A `..` too many stops at the root, since the
/// command may have entered a folder in a way that is not followed here.
fn follow(folder: &Path, word: &str) -> PathBuf {
    let mut path = folder.to_owned();
    for part in Path::new(word.trim_matches(['"', '\''])).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(path.pop()),
            _ => path.push(part),
        }
    }
    path
}

/// A variable, or a flag that leaves an interpreter running its script. With others, as in `sh -n`
/// and `node --check`, the file is only input.
fn is_setting(word: &str) -> bool {
    let is_plain_flag = |letters: &str| letters.chars().all(|letter| "euvwxB".contains(letter));
    word.contains('=') || word == "env" || word.strip_prefix('-').is_some_and(is_plain_flag)
}

fn is_interpreter(program: &str) -> bool {
    let name = file_name(program).trim_end_matches(|c: char| c == '.' || c.is_ascii_digit());
    matches!(name, "sh" | "bash" | "zsh" | "python" | "node" | "ruby" | "perl")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_found_after_a_change_of_folder() {
        let scripts = scripts_of("", "(cd api && ./run) && cd web && make && sh ../ci/check.sh");
        for script in ["api/run", "web/Makefile", "ci/check.sh"] {
            assert!(scripts.contains(&script.into()), "{script}");
        }
    }

    #[test]
    fn a_command_names_its_scripts_but_not_their_input() {
        let scripts = scripts_of("api", "A=1 ./ci/prepare src/a.py && sh 'run.sh' src/b.py");
        assert_eq!(scripts, ["api/ci/prepare", "api/run.sh"]);
        let scripts =
            scripts_of("", "/bin/bash -e a.sh; env A=1 .venv/bin/python3.12 -u b.py c.py");
        assert_eq!(scripts, ["a.sh", "b.py"]);
        assert!(!scripts_of("", "node --check a.js").contains(&"a.js".into()));
    }
}
