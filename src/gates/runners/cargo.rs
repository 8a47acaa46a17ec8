//! `cargo test`. Stable Rust reports the build in JSON, but the tests only as text.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::cargo_layout::{Modules, Target, Workspace};
use super::folder::{Basis, Proposal};
use super::job::Reader;
use super::libtest::{Test, Transcript};
use super::report::Clipped;
use super::rustc::Diagnostics;
use super::tree::{self, Tree};
use super::{Case, Folder, Invocation, Job, Language, Report, Runner, Status, Word};
use crate::error::Result;

pub const RUNNER: Runner = Runner {
    name: "cargo",
    language: Language::Rust,
    recognise: |words| subcommand(words, &["test"]).or(subcommand(words, &["t"])),
    propose: |folder| propose(folder, "cargo test"),
    run,
};

/// How many words `cargo [+toolchain] <names>` takes, if that is what they begin with.
pub fn subcommand(words: &[Word], names: &[&str]) -> Option<usize> {
    let start =
        1 + words.iter().skip(1).take_while(|word| word.text.starts_with(['+', '-'])).count();
    let found = words.get(start..start + names.len())?.iter().map(|word| &word.text);
    (words.first()?.program() == "cargo" && found.eq(names)).then_some(start + names.len())
}

pub fn propose(folder: &Folder, command: &str) -> Option<Proposal> {
    let manifest = folder.read("Cargo.toml");
    let is_workspace = manifest.lines().any(|line| line.starts_with("[workspace"));
    folder.has_manifest(Language::Rust).then(|| {
        match (is_workspace, manifest.contains("default-members")) {
            (true, false) => Proposal::new(format!("{command} --workspace"), Basis::Workspace),
            (true, true) => Proposal::new(command, Basis::Workspace),
            (false, _) => Proposal::new(command, Basis::Tests),
        }
    })
}

fn run(job: &mut Job, mut invocation: Invocation) -> Result<Report> {
    // Each of these changes the text that the results are read from.
    let verbosity = ["-q", "--quiet", "-v", "-vv", "--verbose"];
    invocation.launcher.retain(|word| !verbosity.contains(&&*word.text));
    invocation.remove_switches(&verbosity);
    invocation.remove_switches(&["--nocapture", "--no-capture", "--show-output", "--no-fail-fast"]);
    invocation.remove_options(&["--message-format", "--format", "--color"]);
    invocation.append(&["--no-fail-fast", "--message-format=json-render-diagnostics"]);
    let targets = match job.selection {
        Some(_) => Workspace::read(job).select(job, &mut invocation),
        None => Vec::new(),
    };
    let mut output = Output::new(job.tree.clone());
    job.execute(&invocation.script(), &targets, &mut output)?;
    Ok(output.finish())
}

#[derive(Deserialize)]
struct BuildMessage {
    reason: String,
    target: Option<Target>,
    executable: Option<String>,
    manifest_path: Option<String>,
    profile: Option<Profile>,
    success: Option<bool>,
}

#[derive(Deserialize)]
struct Profile {
    test: bool,
}

struct Binary {
    /// The crate's root file, or `doctests of NAME`.
    group: String,
    is_doc: bool,
    manifest: String,
    transcript: Transcript,
    output: Clipped,
    has_failed: bool,
}

struct Output {
    tree: Tree,
    report: Report,
    diagnostics: Diagnostics,
    is_built: bool,
    /// The test binaries that have not run yet, by file name: crate root and manifest.
    waiting: HashMap<String, (String, String)>,
    libraries: HashSet<String>,
    current: Option<Binary>,
    modules: Modules,
}

impl Reader for Output {
    fn line<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        if !self.is_built {
            match serde_json::from_str(line) {
                Ok(message) => {
                    self.build_message(message);
                    return None;
                }
                Err(_) => self.diagnostics.line(line),
            }
        } else if let Some(next) = self.next_binary(line) {
            self.close_binary();
            self.current = Some(next);
        } else if let Some(binary) = &mut self.current {
            binary.has_failed |= !binary.transcript.is_within_block()
                && (line.starts_with("error: test failed")
                    || line.starts_with("error: doctest failed"));
            binary.transcript.line(line);
            binary.output.push_line(line);
        }
        Some(line.into())
    }
}

impl Output {
    fn new(tree: Tree) -> Self {
        Self {
            tree,
            report: Report::default(),
            diagnostics: Diagnostics::default(),
            is_built: false,
            waiting: HashMap::new(),
            libraries: HashSet::new(),
            current: None,
            modules: Modules::default(),
        }
    }

    fn build_message(&mut self, message: BuildMessage) {
        self.is_built = message.reason == "build-finished" && message.success == Some(true);
        let Some(target) = message.target else { return };
        if target.kind() == "lib" {
            self.libraries.insert(target.name.replace('-', "_"));
        }
        if let Some(executable) = message.executable
            && message.profile.is_some_and(|profile| profile.test)
        {
            let root = self.tree.locate(&target.src_path).unwrap_or(target.src_path);
            let manifest = message.manifest_path.and_then(|path| self.tree.locate(&path));
            self.waiting
                .insert(tree::file_name(&executable).into(), (root, manifest.unwrap_or_default()));
        }
    }

    /// A heading counts only if it names something that was built and has not run yet.
    fn next_binary(&mut self, line: &str) -> Option<Binary> {
        let doctests = line.split_once("   Doc-tests ").map(|(_, library)| library);
        let (group, manifest) = match doctests {
            Some(name) => (
                format!("doctests of {}", self.libraries.take(&name.replace('-', "_"))?),
                String::new(),
            ),
            None => {
                let (_, path) = line.split_once("     Running ")?;
                self.waiting.remove(tree::file_name(path.strip_suffix(')')?))?
            }
        };
        let (transcript, output) = Default::default();
        Some(Binary {
            group,
            is_doc: doctests.is_some(),
            manifest,
            transcript,
            output,
            has_failed: false,
        })
    }

    fn close_binary(&mut self) {
        let Some(binary) = self.current.take() else { return };
        let Binary { group, is_doc, has_failed, .. } = binary;
        let blocks = binary.transcript.blocks;
        if blocks == 0
            && self.tree.read(&binary.manifest).replace(' ', "").contains("harness=false")
        {
            let status = if has_failed { Status::Failed } else { Status::Passed };
            let (id, name, file) = (group.clone(), group.clone(), Some(group.clone()));
            let message = binary.output.as_str().into();
            return self.report.add_case(Case { id, group, name, file, status, message });
        }
        let is_sound = |tests: &Vec<Test>| {
            (blocks == 1 || (is_doc && blocks > 1))
                && has_failed == tests.iter().any(|test| test.status == Status::Failed)
        };
        let Some(mut tests) = binary.transcript.finish().filter(is_sound) else {
            return self.report.distrust(format!(
                "the tests in {group} ended early, or their results do not add up"
            ));
        };
        // Doctests of one item are numbered in the order of their lines.
        tests.sort_by_key(|test| split_line_number(&test.name).1);
        for Test { name, status, message } in tests {
            let id = split_line_number(&name).0.to_owned();
            let file = if is_doc {
                self.tree.locate(id.split(" -").next().unwrap_or_default())
            } else {
                Some(self.modules.file_of(&self.tree, &group, &id))
            };
            let name = id.rsplit([':', ' ']).next().unwrap_or_default().to_owned();
            let name = if is_doc { id.clone() } else { name };
            self.report.add_case(Case { id, group: group.clone(), name, file, status, message });
        }
    }

    fn finish(mut self) -> Report {
        self.close_binary();
        if !self.is_built {
            self.report.distrust("the tests could not be built");
            return self.diagnostics.report(&self.tree).unwrap_or(self.report);
        }
        if let Some((root, _)) = self.waiting.values().min() {
            self.report.distrust(format!("the tests in {root} were built but never ran"));
        }
        self.report
    }
}

/// `src/lib.rs - add (line 5)` is the same test when it moves to line 6.
fn split_line_number(name: &str) -> (&str, u32) {
    match name.rsplit_once("(line ") {
        Some((id, line)) => {
            (id.trim_end_matches([' ', '-']), line.trim_end_matches(')').parse().unwrap_or(0))
        }
        None => (name, 0),
    }
}

#[cfg(test)]
mod tests {
    use super::super::recordings::{self, outline, project, recording};
    use super::*;

    fn read_in(tree: Tree, bytes: &[u8]) -> Report {
        let mut output = Output::new(tree);
        recordings::feed(bytes, &mut output);
        output.finish()
    }

    fn read(bytes: &[u8]) -> Report {
        read_in(recordings::tree(), bytes)
    }

    #[test]
    fn each_binary_is_a_group_and_doctests_lose_their_line_numbers() {
        let report = read(recording!("cargo.txt"));
        assert_eq!(
            outline(&report),
            [
                "Passed tests::adds (adds in src/lib.rs)",
                "Failed fails (fails in tests/calc.rs)",
                "Passed panics (panics in tests/calc.rs)",
                "Skipped skipped (skipped in tests/calc.rs)",
                "Passed src/lib.rs - add (src/lib.rs - add)",
                "Passed src/lib.rs - add (src/lib.rs - add)",
            ]
        );
        assert!(report.cases[1].message.starts_with("thread 'fails' panicked at tests/calc.rs"));
    }

    #[test]
    fn a_missing_name_is_not_a_syntax_error() {
        let folder = project(&[("tests/new.rs", ""), ("tests/broken.rs", "")]);
        let mut found =
            outline(&read_in(Tree::new(folder.path(), ""), recording!("cargo-load-errors.txt")));
        found.sort();
        assert_eq!(found, ["load error in tests/new.rs", "syntax error in tests/broken.rs"]);
    }

    #[test]
    fn damage_is_noticed() {
        // Nothing announces the doctests, so only cargo's exit can show that they were cut off.
        let whole = str::from_utf8(recording!("cargo.txt")).unwrap();
        let (without_doctests, _) = whole.split_once(", to rerun pass").unwrap();
        recordings::check_damage(without_doctests.as_bytes(), read);
    }
}
