//! Red: a test counts only if it was seen to fail on the old source. One that is absent there, or
//! that sat behind a crash, does not.

use std::collections::HashSet;

use super::mutation_probe::WeakRed;
use super::old_outcome::{OldOutcome, RedKind, explain_no_red, how_it_failed};
use super::old_source::OldSourceRuns;
use super::test_diff::TestDiff;
use super::{Fault, NO_WAIVERS, Prover, RedStatus};
use crate::change::{Change, ChangedFile, FileKind};
use crate::error::Result;
use crate::runner::{SuiteErrorKind, TestCase};
use crate::syntax::Syntax;
use crate::testing::{
    PastOutcome, TestOutcome, TestRequest, TestResults, Variant, files_of, is_exit_code_only,
};
use crate::text::tokens::words;
use crate::workspace::TreeId;

/// Tests that failed on the old source, each with the way in which it did.
type RedTests<'r> = Vec<(&'r TestCase, RedKind)>;

/// The inputs that all the ways of looking for red share.
struct RedSearch<'s, 'r> {
    /// The change from the base, which includes the earlier steps.
    whole: &'s Change,
    /// The tree with the base's source and the test side of `whole`.
    old_source: &'s TreeId,
    diff: &'s TestDiff<'r>,
}

/// The tests that are red, and the explanation for a new test that has no result on the old source.
type RedFindings<'r> = (RedTests<'r>, Option<String>);

impl Prover<'_, '_> {
    /// Objects if red is needed and no test is red. If the red that was seen leaves open whether
    /// the tests check anything, returns the reason, so that the mutation probe runs.
    pub(super) fn check_red(&mut self, diff: &TestDiff) -> Result<Option<WeakRed>> {
        let is_needed = self.claim.expects_red || self.change.has_source();
        if let Some(reason) = self.claim.waiver.filter(|_| self.context.config.tests.waivers) {
            let has_source = self.change.has_source();
            self.evidence().red_status =
                Some(if has_source { RedStatus::Waived } else { RedStatus::NotNeeded });
            self.evidence().waivers.extend(has_source.then(|| reason.to_owned()));
            return Ok(None);
        }
        let only_tests = self.change.files.iter().all(|file| file.kind.is_test_side());
        if !is_needed && only_tests && self.claim.step_base == self.claim.red_base {
            self.evidence().red_status = Some(RedStatus::NotNeeded);
            return Ok(None);
        }
        let (mut red, why_unknown) = self.find_red(diff, is_needed)?;
        red.iter().for_each(|(case, how)| tracing::debug!(?how, "{} is red", case.id));
        self.evidence().red_green = red.iter().map(|(case, _)| case.id.clone()).collect();
        self.evidence().red_status =
            Some(if red.is_empty() { RedStatus::NotNeeded } else { RedStatus::RedGreen });
        if red.is_empty() && is_needed && self.holds() {
            let detail = match (self.claim.waiver, &why_unknown, diff.own.is_empty()) {
                (Some(_), ..) => NO_WAIVERS,
                (None, Some(why), _) => why,
                (None, None, true) => "The change brings no test that ran, and cures none.",
                (None, None, false) => "Its tests pass on the old source too.",
            };
            self.object(Fault::NeverRed, "", detail);
        }
        // Skip mutation when the change only fixed a load error.
        let mends_loading =
            self.claim.before.load_errors().next().is_some() && !self.change.has_test_side();
        if red.is_empty() || !self.change.has_source() || mends_loading {
            return Ok(None);
        }
        red.retain(|(_, how)| *how != RedKind::MissingCode);
        if red.iter().any(|(_, how)| *how == RedKind::UnknownCause) && self.tests_may_use_new_code()
        {
            red.retain(|(_, how)| *how == RedKind::WrongResult);
        }
        Ok(self.weakness_of(red.iter().map(|(case, _)| diff.new_text(case)).collect()))
    }

    /// Looks for red in the change's own tests, then in the old tests, then with the old manifests.
    fn find_red<'r>(&mut self, diff: &TestDiff<'r>, is_needed: bool) -> Result<RedFindings<'r>> {
        // The old source gets the tests of the earlier steps too.
        let whole = self.context.change(self.claim.red_base, self.claim.tree)?;
        let old_source =
            self.context.new_tests_on(self.claim.red_base, &whole, self.claim.frozen_tree)?;
        let search = &RedSearch { whole: &whole, old_source: &old_source, diff };
        let (mut red, why_unknown) = self.red_own_tests(search)?;
        if red.iter().all(|(_, how)| *how == RedKind::MissingCode) && is_needed && self.holds() {
            red.extend(self.red_old_tests(search, red.is_empty())?);
        }
        if red.is_empty() && is_needed && self.holds() {
            red = self.red_by_old_manifests(search)?;
        }
        Ok((red, why_unknown))
    }

    /// Runs the new and edited tests on the old source, and returns those that are red.
    fn red_own_tests<'r>(&mut self, search: &RedSearch<'_, 'r>) -> Result<RedFindings<'r>> {
        let RedSearch { whole, old_source, diff } = *search;
        let own: Vec<&TestCase> = diff.own_passing().collect();
        if diff.own.is_empty() {
            return Ok((Vec::new(), None));
        }
        let files = self.files_around(&diff.own);
        let (files, before) = (files.as_deref(), self.claim.before);
        let after = Some(diff.after);
        let mut runs = OldSourceRuns { change: whole, before, files, after, rounds: Vec::new() };
        let (suites, test_files) = (self.context.tests.suites, diff.files_of(&own));
        let judge = |runs: &OldSourceRuns| -> Vec<OldOutcome> {
            let tests = own.iter().zip(&test_files);
            tests
                .map(|(case, file)| runs.outcome_of(case, *file, is_exit_code_only(suites, case)))
                .collect()
        };
        runs.run(self.context, old_source, |runs| !judge(runs).contains(&OldOutcome::Unknown))?;
        let Some((first, last)) = runs.rounds.first().zip(runs.rounds.last()) else {
            return Ok((Vec::new(), None));
        };
        self.object_to_new_skips(&first.results, diff.after);
        let mut seen = judge(&runs);
        let parsed = own.iter().zip(&test_files).filter(|(case, _)| diff.new_item(case).is_some());
        let exited = parsed.filter(|(case, test_file)| runs.exited_in(case, **test_file));
        let exited: Vec<&TestCase> = exited.map(|(case, _)| *case).collect();
        let stop = (old_source, SuiteErrorKind::Unexplained);
        let mut red = Vec::new();
        if let Some(found) = self.isolate(stop, files, &exited, diff)? {
            let exited: HashSet<_> = exited.iter().map(|case| case.key()).collect();
            let tried = own.iter().zip(&mut seen).filter(|(case, _)| exited.contains(&case.key()));
            tried.for_each(|(_, seen)| *seen = OldOutcome::NotRed);
            red = found;
        }
        let unknown = self.add_known_red(own.iter().copied().zip(seen), search, &mut red)?;
        if last.results.timed_out() {
            let stop = (&last.tree, SuiteErrorKind::TimedOut);
            red.extend(self.isolate(stop, files, &unknown, diff)?.unwrap_or_default());
        }
        Ok((red, own.iter().find_map(|case| explain_no_red(case, &first.results))))
    }

    /// Adds the red ones among `tests` to `red`, taking the run's history into account. Returns the
    /// tests whose outcome on the old source is still unknown.
    fn add_known_red<'r>(
        &mut self,
        tests: impl Iterator<Item = (&'r TestCase, OldOutcome)>,
        &RedSearch { old_source, diff, .. }: &RedSearch,
        red: &mut RedTests<'r>,
    ) -> Result<Vec<&'r TestCase>> {
        let mut unknown = Vec::new();
        for (case, seen) in tests {
            let has_passed = self.context.tests.history.has_passed(case, old_source);
            match seen {
                // The test passed on this same tree in an earlier attempt, so it is flaky.
                OldOutcome::Red(_) if has_passed => {}
                OldOutcome::Red(how) => red.push((case, how)),
                OldOutcome::NotRed if has_passed && self.was_red_earlier(case, old_source)? => {
                    red.push((case, RedKind::WrongResult));
                }
                OldOutcome::NotRed => {}
                OldOutcome::Unknown if diff.is_in_new_source(case) => {
                    red.push((case, RedKind::MissingCode));
                }
                OldOutcome::Unknown => unknown.push(case),
            }
        }
        Ok(unknown)
    }

    /// Objects to a new test that fails on the old source and is skipped on the new.
    fn object_to_new_skips(&mut self, on_old_source: &TestResults, after: &TestResults) {
        for case in on_old_source.failed() {
            let is_new = self.claim.before.get(case).is_none();
            if is_new && after.outcome_of(case) == TestOutcome::Skipped {
                let detail = "It fails without the change, and is skipped with it.";
                self.object(Fault::Silenced, &case.id, detail);
            }
        }
    }

    /// Whether a test that passes on the old source now failed there earlier in this run, with the
    /// same code and helpers. Running the change can leave state behind, as a migration does.
    fn was_red_earlier(&mut self, case: &TestCase, old_source: &TreeId) -> Result<bool> {
        let mut trees = HashSet::new();
        let first_runs = self.context.tests.history.of(case).filter(|it| trees.insert(it.0));
        let failed_on: Vec<TreeId> =
            first_runs.filter(|it| it.1 == PastOutcome::Failed).map(|it| it.0.clone()).collect();
        for tree in failed_on {
            let since = self.context.change(&tree, old_source)?;
            let only_adds = |file: &ChangedFile| {
                let is_test_side = file.kind.is_test_side() || file.changes_tests();
                (is_test_side || file.kind == FileKind::Manifest)
                    && !(file.changes_source() || file.changes_runner() || since.alters_tests(file))
            };
            if since.files.iter().all(only_adds) {
                self.evidence().caveats.push(format!(
                    "{} failed on the old source before the change ran, and passes there now: it \
                     is flaky, or it uses state that outlives a test run, such as a database",
                    case.id
                ));
                self.red_earlier.push(case.id.clone());
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The old tests that are red: failures that the change cures, and tests that its new data or
    /// helpers make fail on the old source.
    fn red_old_tests<'r>(
        &mut self,
        &RedSearch { old_source, diff, .. }: &RedSearch<'_, 'r>,
        has_no_other_red: bool,
    ) -> Result<RedTests<'r>> {
        let cured = diff.matches.iter().filter(|pair| pair.old.is_failed());
        let cured: Vec<&TestCase> =
            cured.filter_map(|pair| pair.new).filter(|it| it.is_passed()).collect();
        let files = if self.needs_whole_suite || (self.change.has_test_side() && has_no_other_red) {
            None
        } else if cured.is_empty() {
            return Ok(Vec::new());
        } else {
            files_of(cured)
        };
        let request = TestRequest::new("the tests on the old source", old_source);
        let mut red = self.red_in(request.files(files.as_deref()), diff.after)?;
        let own: HashSet<_> = diff.own.iter().map(|case| case.key()).collect();
        red.retain(|(case, _)| !own.contains(&case.key()) || has_no_other_red);
        red.retain(|(case, _)| !self.context.tests.history.has_passed(case, old_source));
        self.confirm_red(red, old_source, diff.after)
    }

    /// The tests that are red when the old source also has its old manifests. It normally gets the
    /// new ones, which new tests may need, but that hides the red if a new dependency is the fix.
    fn red_by_old_manifests<'r>(&mut self, search: &RedSearch<'_, 'r>) -> Result<RedTests<'r>> {
        let RedSearch { whole, old_source, diff } = *search;
        let tree = self.context.undo(old_source, whole.files_of_kind(FileKind::Manifest))?;
        if tree == *old_source || diff.own.is_empty() {
            return Ok(Vec::new());
        }
        let files = self.files_around(&diff.own);
        let request = TestRequest::new("the new tests with the old dependencies", &tree);
        let mut red = self.red_in(request.files(files.as_deref()), diff.after)?;
        // What is missing here may be a library that only the tests use.
        red.retain(|(_, how)| *how != RedKind::MissingCode);
        self.confirm_red(red, &tree, diff.after)
    }

    /// The tests that fail in this run on the old source, and that pass in `after`.
    fn red_in<'r>(&mut self, request: TestRequest, after: &'r TestResults) -> Result<RedTests<'r>> {
        let results = self.run(request.with_ids_of(after).on(Variant::OldSource))?;
        let red = results.failed().filter_map(|failed| {
            let case = after.get(failed).filter(|case| case.is_passed())?;
            Some((case, how_it_failed(failed, self.is_exit_code_only(failed))))
        });
        Ok(red.filter(|(case, _)| !self.result.evidence.flaky.contains(&case.id)).collect())
    }

    /// Runs the tests once more on each side, and keeps those that again fail on the old source and
    /// pass on the new. The others are flaky, and prove nothing.
    fn confirm_red<'r>(
        &mut self,
        mut red: RedTests<'r>,
        old_source: &TreeId,
        after: &TestResults,
    ) -> Result<RedTests<'r>> {
        for (tree, must_fail) in [(old_source, true), (self.claim.tree, false)] {
            if red.is_empty() {
                break;
            }
            let files = files_of(red.iter().map(|it| it.0)).filter(|_| !self.needs_whole_suite);
            let request = TestRequest::new("the cured tests again", tree).files(files.as_deref());
            let again = self.run(request.with_ids_of(after).afresh())?;
            let flaky = red.extract_if(.., |(case, _)| {
                let outcome = again.outcome_of(case);
                !if must_fail { outcome.is_failed() } else { outcome.is_passed() }
            });
            self.result.evidence.flaky.extend(flaky.map(|(case, _)| case.id.clone()));
        }
        Ok(red)
    }

    /// Whether the tests may use a file or a name that the old source lacks. If not, a failure of
    /// unknown cause is not put down to missing code. It compares words, so it needs no grammar.
    fn tests_may_use_new_code(&self) -> bool {
        let change = self.change;
        let old_texts = change.files.iter().filter_map(|it| it.old.as_ref()?.text.as_deref());
        let old: HashSet<&str> = old_texts.flat_map(words).collect();
        let source = change.changed_sources().flat_map(ChangedFile::added_text);
        let mut new: HashSet<&str> = source.flat_map(|(_, line)| words(line)).collect();
        new.retain(|word| !old.contains(word) && !word.starts_with(char::is_numeric));
        let mut test_lines = change.changed_tests().flat_map(ChangedFile::added_text).peekable();
        // Tests that the change does not edit are not read, so they may use any of the names.
        let uses_a_name = match test_lines.peek() {
            Some(_) => test_lines.any(|(_, line)| words(line).any(|word| new.contains(word))),
            None => !new.is_empty(),
        };
        uses_a_name || change.changed_sources().any(|file| file.old.is_none())
    }

    /// The reason why the red is weak, if it is. `tests` has an entry for each test that failed on
    /// a wrong result, with its text where that is known.
    fn weakness_of(&self, tests: Vec<Option<&str>>) -> Option<WeakRed> {
        if tests.is_empty() {
            return Some(WeakRed::CodeWasMissing);
        }
        let sources = || self.change.changed_sources();
        let old: HashSet<&str> =
            sources().filter_map(ChangedFile::old_syntax).flat_map(|it| words(it.text())).collect();
        let parsed = sources().filter_map(ChangedFile::new_syntax);
        let defined = parsed.flat_map(Syntax::function_and_class_names);
        let new: HashSet<&str> = defined.filter(|name| !old.contains(name)).collect();
        let names_new_code = |text: &str| words(text).any(|word| new.contains(word));
        tests.iter().all(|text| text.is_some_and(names_new_code)).then_some(WeakRed::NamesNewCode)
    }
}
