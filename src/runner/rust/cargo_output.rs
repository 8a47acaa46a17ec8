//! Reads what `cargo test` prints. Stable Rust reports the build in JSON, but the tests only as text.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::libtest::{Test, Transcript};
use super::modules::Modules;
use super::rustc::Diagnostics;
use super::targets::Target;
use crate::runner::report::Clipped;
use crate::runner::size::Excess;
use crate::runner::{Reader, TestCase, TestReport, TestStatus, Tree, TroubleKind, tree};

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

#[derive(Default)]
struct Binary {
    /// The crate's root file, or `doctests of NAME`.
    group: String,
    is_doc: bool,
    manifest: Option<String>,
    transcript: Transcript,
    output: Clipped,
    has_failed: bool,
    was_killed: bool,
}

pub struct Output {
    tree: Tree,
    report: TestReport,
    diagnostics: Diagnostics,
    is_built: bool,
    /// The test binaries that have not run yet, by file name.
    waiting: HashMap<String, Binary>,
    /// Those whose doctests have not run yet.
    libraries: HashSet<String>,
    current: Option<Binary>,
    modules: Modules,
}

impl Reader for Output {
    fn line<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        if self.report.is_refused() {
            return Some(line.into());
        }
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
            binary.was_killed |= line.starts_with("  process didn't exit successfully: ")
                && line.contains("(signal: ");
            if binary.transcript.blocks == 0 && line.ends_with("` (never executed)") {
                let reason =
                    format!("cargo could not start the program that runs {}", binary.group);
                self.report.distrust_as(TroubleKind::NotInstalled, reason);
            }
            binary.transcript.line(line);
            binary.output.push_line(line);
            if binary.transcript.has_too_many_tests() {
                self.report.refuse(Excess::Tests);
            }
        }
        Some(line.into())
    }
}

impl Output {
    pub fn new(tree: Tree) -> Self {
        Self {
            tree,
            report: TestReport::default(),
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
            let group = self.tree.locate(&target.src_path).unwrap_or(target.src_path);
            let manifest = message.manifest_path.and_then(|path| self.tree.locate(&path));
            let binary = Binary { group, manifest, ..Binary::default() };
            self.waiting.insert(tree::file_name(&executable).into(), binary);
        }
    }

    /// A heading counts only if it names something that was built and has not run yet.
    fn next_binary(&mut self, line: &str) -> Option<Binary> {
        if let Some((_, name)) = line.split_once("   Doc-tests ") {
            let group = format!("doctests of {}", self.libraries.take(&name.replace('-', "_"))?);
            return Some(Binary { group, is_doc: true, ..Binary::default() });
        }
        let (_, path) = line.split_once("     Running ")?;
        self.waiting.remove(tree::file_name(path.strip_suffix(')')?))
    }

    fn close_binary(&mut self) {
        let Some(binary) = self.current.take() else { return };
        if binary.was_killed
            && (binary.transcript.is_within_block() || binary.transcript.blocks == 0)
        {
            let reason = format!("a signal ended the tests in {}", binary.group);
            return self.report.distrust_as(TroubleKind::Killed, reason);
        }
        if binary.has_own_harness(&self.tree) {
            return self.report.add_case(binary.into_one_case());
        }
        let (group, is_doc) = (binary.group.clone(), binary.is_doc);
        let Some(tests) = binary.into_tests() else {
            let reason =
                format!("the tests in {group} ended early, or their results do not add up");
            return self.report.distrust(reason);
        };
        self.add_tests(&group, is_doc, tests);
    }

    /// For a run that was stopped: keeps the results that the running binary had printed.
    pub fn stop(&mut self) {
        if let Some(binary) = self.current.take() {
            self.add_tests(&binary.group, binary.is_doc, binary.transcript.finished_tests());
        }
    }

    fn add_tests(&mut self, group: &str, is_doc: bool, mut tests: Vec<Test>) {
        // Doctests of one item are numbered in the order of their lines.
        tests.sort_by_key(|test| split_line_number(&test.name).1);
        for Test { name, status, message } in tests {
            let id = split_line_number(&name).0.to_owned();
            let (name, file) = if is_doc {
                (id.clone(), self.tree.locate(id.split(" -").next().unwrap_or_default()))
            } else {
                let name = id.rsplit([':', ' ']).next().unwrap_or_default();
                (name.into(), Some(self.modules.file_of(&self.tree, group, &id)))
            };
            let (group, reported_kind) = (group.to_owned(), None);
            self.report.add_case(TestCase {
                id,
                group,
                name,
                file,
                status,
                message,
                reported_kind,
            });
        }
    }

    pub fn finish(mut self) -> TestReport {
        self.close_binary();
        if !self.is_built {
            self.report.distrust("the tests could not be built");
            return self.diagnostics.report(&self.tree).unwrap_or(self.report);
        }
        if let Some(root) = self.waiting.values().map(|binary| &binary.group).min() {
            self.report.distrust(format!("the tests in {root} were built but never ran"));
        }
        self.report
    }
}

impl Binary {
    fn has_own_harness(&self, tree: &Tree) -> bool {
        let says_so = |path: &String| tree.read(path).replace(' ', "").contains("harness=false");
        self.transcript.blocks == 0 && self.manifest.as_ref().is_some_and(says_so)
    }

    /// With no libtest to list its tests, only the binary's exit tells anything.
    fn into_one_case(self) -> TestCase {
        TestCase {
            id: self.group.clone(),
            name: self.group.clone(),
            file: Some(self.group.clone()),
            group: self.group,
            status: if self.has_failed { TestStatus::Failed } else { TestStatus::Passed },
            message: self.output.as_str().into(),
            reported_kind: None,
        }
    }

    /// `None` unless the transcript is whole, and agrees with cargo on whether anything failed.
    fn into_tests(self) -> Option<Vec<Test>> {
        let blocks = self.transcript.blocks;
        let tests = self.transcript.finish()?;
        let has_failure = tests.iter().any(|test| test.status == TestStatus::Failed);
        let is_whole = blocks == 1 || (self.is_doc && blocks > 1);
        (is_whole && has_failure == self.has_failed).then_some(tests)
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
    use super::*;
    use crate::runner::recordings::{self, outline, project, recording};

    fn read_in(tree: Tree, bytes: &[u8]) -> TestReport {
        let mut output = Output::new(tree);
        recordings::feed(bytes, &mut output);
        output.finish()
    }

    fn read(bytes: &[u8]) -> TestReport {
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
    fn a_missing_rustdoc_is_not_installed() {
        let whole = str::from_utf8(recording!("cargo.txt")).unwrap();
        let (tests, rest) = whole.split_once("   Doc-tests ").unwrap();
        let error = "  could not execute process `rustdoc` (never executed)";
        let output = format!("{tests}   Doc-tests {}\n{error}", rest.lines().next().unwrap());
        assert_eq!(read(output.as_bytes()).trouble.unwrap().kind, TroubleKind::NotInstalled);
    }

    #[test]
    fn damage_is_noticed() {
        // Nothing announces the doctests, so only cargo's exit can show that they were cut off.
        let whole = str::from_utf8(recording!("cargo.txt")).unwrap();
        let (without_doctests, _) = whole.split_once(", to rerun pass").unwrap();
        recordings::check_damage(without_doctests.as_bytes(), read);
    }
}
