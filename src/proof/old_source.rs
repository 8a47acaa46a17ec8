//! Runs the new tests on the old source, where one file that does not load can hide all the others.
//!
//! The tests therefore run in *rounds*. The files that stop a round, its *blockers*, are taken out
//! for the next. That shows what the hidden tests do, and that the command works without the
//! blockers.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use regex::regex;

use super::ProofContext;
use crate::change::{Change, ChangedFile, FileKind};
use crate::error::Result;
use crate::runner::{SuiteErrorKind, TestCase, WrittenName};
use crate::testing::{TestRequest, TestResults, Variant, is_about};
use crate::text::path::file_name;
use crate::text::tokens::{has_phrase, words};
use crate::workspace::{Repository, TreeEdit, TreeId};

const MOST_ROUNDS: usize = 5;

/// The test runs of one change's test side on the old source.
pub(super) struct OldSourceRuns<'a> {
    /// The change from the old source to the tree that has the tests.
    pub change: &'a Change,
    /// The results on the old source with its own tests. Load errors that are already in these
    /// results are ignored when looking for the file that stopped a round.
    pub before: &'a TestResults,
    /// The files to run, or `None` for the whole suite.
    pub files: Option<&'a [String]>,
    /// The tests to pick from those files, or `None` for all. They pass by themselves with the change.
    pub cases: Option<&'a [&'a TestCase]>,
    /// The tests to pick by their written names, if no runner has reported them yet.
    pub names: &'a [WrittenName],
    /// The results of the same tests with the change, if the change has its source yet.
    pub after: Option<&'a TestResults>,
    /// The rounds so far. The first has the whole test side, and each later one has fewer files.
    pub rounds: Vec<Round<'a>>,
}

/// One test run on the old source.
pub(super) struct Round<'a> {
    pub tree: TreeId,
    pub results: Arc<TestResults>,
    /// The changed files that stopped this round. The next round has their old versions.
    pub blockers: Vec<&'a ChangedFile>,
}

impl<'a> OldSourceRuns<'a> {
    /// Runs rounds, starting on the tree `old_source`, until `is_enough` holds or no more files can
    /// be taken out.
    pub fn run_until(
        &mut self,
        context: &mut ProofContext,
        old_source: &TreeId,
        is_enough: impl Fn(&Self) -> bool,
    ) -> Result<()> {
        let mut tree = old_source.clone();
        let mut what = "the new tests on the old source";
        while self.rounds.len() < MOST_ROUNDS {
            let left = self.cases_outside_blockers();
            let mut request =
                TestRequest::new(what, &tree).files(self.files).on(Variant::OldSource);
            // A later round lacks some of the picked tests, and so runs what is left of the files.
            if self.rounds.iter().all(|round| round.blockers.is_empty()) {
                request = request.cases(self.cases).named(self.names, None);
            } else if self.cases.is_some() {
                request = request.cases(Some(&left));
            }
            if let Some(after) = self.after {
                request = request.with_ids_of(after);
            }
            let results = context.tests.run(request)?;
            let placeholders = self.placeholders(context.repository, &tree, &results)?;
            let blockers =
                if placeholders.is_empty() { self.blockers(&results) } else { Vec::new() };
            let undone = blockers.iter().map(|file| file.undo());
            let edits: Vec<TreeEdit> = undone.chain(placeholders).collect();
            self.rounds.push(Round { tree: tree.clone(), results, blockers });
            if edits.is_empty() || is_enough(self) {
                break;
            }
            tree = context.edit_tree(&tree, &edits)?;
            what = "the same without the files that stopped them";
        }
        Ok(())
    }

    /// The picked tests whose files no round has taken out.
    fn cases_outside_blockers(&self) -> Vec<&'a TestCase> {
        let blockers = || self.rounds.iter().flat_map(|round| &round.blockers);
        let is_left = |case: &&TestCase| !blockers().any(|file| case.may_be_in(&file.path));
        self.cases.unwrap_or_default().iter().copied().filter(is_left).collect()
    }

    /// Whether the last round got to its end, which shows that the blockers were the cause.
    pub fn ends_cleanly(&self) -> bool {
        let Some(Round { results, .. }) = self.rounds.last() else { return false };
        results.suite_error().is_none() && results.new_load_errors(self.before).is_empty()
    }

    /// The changed files that the old source was given, and that no round has taken out.
    fn candidates(&self) -> Vec<&'a ChangedFile> {
        let taken_out: HashSet<&str> =
            self.rounds.iter().flat_map(|it| &it.blockers).map(|it| it.path.as_str()).collect();
        let is_laid_over = |file: &&ChangedFile| {
            file.changes_test_side()
                || matches!(file.kind, FileKind::RunnerConfig | FileKind::Manifest)
        };
        let files = self.change.files.iter().filter(is_laid_over);
        files.filter(|file| !taken_out.contains(file.path.as_str())).collect()
    }

    /// The changed files that are most likely to have stopped the test run with these results.
    /// There are none if it got to its end.
    fn blockers(&self, results: &TestResults) -> Vec<&'a ChangedFile> {
        let (manifests, tests): (Vec<&ChangedFile>, Vec<&ChangedFile>) =
            self.candidates().into_iter().partition(|file| file.kind == FileKind::Manifest);
        let errors = results.new_load_errors(self.before);
        let mut blockers = tests.clone();
        blockers.retain(|file| errors.iter().any(|error| is_about(error, &file.path)));
        if blockers.is_empty() {
            let messages = errors.iter().map(|error| error.message.as_str());
            let output: Vec<&str> = messages.chain(self_exited_output(results)).collect();
            blockers = self.named_in(&output.join("\n"), &tests);
        }
        let cannot_install =
            results.suite_errors().any(|it| it.kind == SuiteErrorKind::NotInstalled);
        let is_stopped =
            !errors.is_empty() || cannot_install || self_exited_output(results).next().is_some();
        if !blockers.is_empty() || !is_stopped {
            blockers
        } else if !manifests.is_empty() {
            manifests
        } else if errors.iter().any(|error| error.file.is_none()) {
            // The runner says that some test code did not load, but not in which file.
            tests
        } else {
            Vec::new()
        }
    }

    /// The files that the output blames. It looks for a file's name on a line about an error, then
    /// for a missing name that a file uses, and last for a file's name anywhere.
    fn named_in(&self, output: &str, files: &[&'a ChangedFile]) -> Vec<&'a ChangedFile> {
        let lines_where = |is_wanted: fn(&str) -> bool| {
            output.lines().filter(|line| is_wanted(line)).collect::<Vec<_>>().join("\n")
        };
        let files_where = |is_named: &dyn Fn(&ChangedFile) -> bool| {
            let named: Vec<_> = files.iter().copied().filter(|file| is_named(file)).collect();
            (!named.is_empty()).then_some(named)
        };
        let (errors, missing) = (lines_where(reports_an_error), lines_where(reports_missing_code));
        let missing = self.new_names_among(words(&missing));
        let uses_missing_name = |file: &ChangedFile| {
            file.added_text().any(|(_, line)| words(line).any(|word| missing.contains(word)))
        };
        files_where(&|file| has_phrase(&errors, file_name(&file.path)))
            .or_else(|| files_where(&uses_missing_name))
            .or_else(|| files_where(&|file| has_phrase(output, file_name(&file.path))))
            .unwrap_or_default()
    }

    /// Keeps those of `names` that the change's source adds. If the change has no source yet, any
    /// name may be new, so all are kept.
    fn new_names_among<'w>(&self, names: impl Iterator<Item = &'w str>) -> BTreeSet<&'w str> {
        let mut names: BTreeSet<&str> = names.filter(|name| name.len() > 2).collect();
        if self.change.has_source() {
            let mut new = HashSet::new();
            for file in self.change.changed_sources() {
                new.extend(file.added_text().flat_map(|(_, line)| words(line)));
                if file.old.is_none() {
                    new.extend(words(file_name(&file.path)).take(1));
                }
            }
            names.retain(|name| new.contains(name));
        }
        names
    }

    /// Edits that add an empty file for each new source file that the failed build asks for. A new
    /// build file may list such a file, and an empty one lets the build get as far as the tests.
    fn placeholders(
        &self,
        git: &Repository,
        tree: &TreeId,
        run: &TestResults,
    ) -> Result<Vec<TreeEdit>> {
        let output = self_exited_output(run).collect::<Vec<_>>().join("\n");
        if !self.candidates().iter().any(|file| file.kind == FileKind::Manifest) {
            return Ok(Vec::new());
        }
        let mut edits = Vec::new();
        for file in &self.change.files {
            if file.kind == FileKind::Source
                && file.old.is_none()
                && has_phrase(&output, file_name(&file.path))
                && git.file_in(tree, &file.path)?.is_none()
            {
                edits.push(file.rewrite(git, "")?);
            }
        }
        Ok(edits)
    }
}

/// The output of the suites that exited early by themselves. A signal or a time-out blames no file.
fn self_exited_output(results: &TestResults) -> impl Iterator<Item = &str> {
    let kinds = [SuiteErrorKind::Unexplained, SuiteErrorKind::BuildFailed];
    results.suite_errors().filter(move |it| kinds.contains(&it.kind)).map(|it| it.output.as_str())
}

fn reports_missing_code(line: &str) -> bool {
    let pattern = regex!(
        "(?i-u)undefined|undeclared|unresolved|uninitialized|unknown|no such|missing|\
         not (found|defined|declared|exist)|(cannot|can't|could not) (find|load|open|import)"
    );
    pattern.is_match(line)
}

fn reports_an_error(line: &str) -> bool {
    regex!("(?i-u)error|fatal|fail").is_match(line) || reports_missing_code(line)
}
