//! Finds weakened tests. An edited test is weakened if its new version passes on the old source and
//! its old version fails on the new source.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::test_diff::{TestDiff, TestLocation, TestMatch};
use super::{Fault, Prover, Side};
use crate::change::{ChangedFile, FileKind, Renames};
use crate::error::Result;
use crate::runner::TestCase;
use crate::syntax::{Syntax, TestItem, splice};
use crate::testing::{TestOutcome, TestRequest, TestResults, Variant, files_of};
use crate::text;
use crate::workspace::TreeId;

/// The most times that a single test is copied into the other side's version of its file. Each copy
/// costs a build, so further tests are reported as not checked.
const MOST_SPLICES: usize = 12;

/// The outcome of one version of a test on the other side's source.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CrossOutcome {
    Passes,
    DoesNotPass,
    Unknown,
}

impl CrossOutcome {
    /// Reads an outcome from a run with other tests, any of which may keep the file from loading.
    fn among_others(outcome: TestOutcome) -> Self {
        match outcome {
            TestOutcome::Passed => Self::Passes,
            TestOutcome::Failed(_) | TestOutcome::Skipped => Self::DoesNotPass,
            TestOutcome::DidNotLoad(_) | TestOutcome::NotRun(_) => Self::Unknown,
        }
    }
}

impl Prover<'_, '_> {
    /// Objects to each old test that was weakened and not retired.
    pub(super) fn check_weakening(&mut self, diff: &TestDiff) -> Result<()> {
        let mut suspects = self.suspects(diff)?;
        if suspects.is_empty() {
            return Ok(());
        }
        // The renames are applied, or a test that fails only on an old name would look weakened.
        let (before, renames) = (self.claim.before, self.change.renames());
        let old_tests = self.old_tests(renames)?;
        let files = files_of(suspects.iter().map(|(pair, _)| pair.old));
        let (old, new): (Vec<_>, Vec<_>) = suspects.iter().map(|(it, new)| (it.old, *new)).unzip();
        let request =
            TestRequest::new("the old tests on the new source", &old_tests).for_probe("weakening");
        let request = request.files(files.as_deref()).with_ids_of(before);
        let old_versions = match self.picks(&new, diff) {
            _ if self.may_hide_a_failure_in_company(&suspects, diff) => self.run(request)?,
            // An old version that fails by itself does not need the others, since its new one does not.
            Some(_) => self.run(request.cases(Some(&old)))?,
            None => self.run_alone_first(request, &old)?,
        };
        suspects.retain(|(pair, _)| match old_versions.outcome_of(pair.old) {
            TestOutcome::Failed(_) => true,
            TestOutcome::Passed | TestOutcome::Skipped => false,
            TestOutcome::DidNotLoad(_) | TestOutcome::NotRun(_) => pair.is_edited,
        });
        if suspects.is_empty() || !self.pass_on_base(suspects.iter().map(|(it, _)| it.old))? {
            return Ok(());
        }
        let new: Vec<&TestCase> = suspects.iter().map(|(_, new)| *new).collect();
        let new_versions = self.on_old_source(&new, &renames.reversed(), diff)?;
        let weakened = self.weakened(suspects, diff, renames, &old_versions, &new_versions)?;
        for case in self.failing_again(&old_tests, before, weakened)? {
            let detail =
                "Its new version passes with or without the change; its old one fails now.";
            self.object(Fault::Weakened, &case.id, detail);
        }
        Ok(())
    }

    /// Whether one of the suspects may have been weakened in a way that shows only after the other
    /// tests of its file. That is not so for a test that is red now, or that only gains code at its end
    /// or rows in its table.
    fn may_hide_a_failure_in_company(
        &self,
        suspects: &[(&TestMatch, &TestCase)],
        diff: &TestDiff,
    ) -> bool {
        let red_ids: HashSet<&String> = self.result.evidence.red_green.iter().collect();
        let red = diff.own.iter().filter(|case| red_ids.contains(&case.id));
        let red: HashSet<_> = red.map(|case| (&case.file, &case.name)).collect();
        let only_grows = |old: &TestCase, new: &TestCase| {
            let (file, item) = diff.old_item(old)?;
            let (was, is) = (item.text_in(file.old_syntax()?)?, diff.new_text(new)?);
            let start = was.trim_end_matches(|c: char| c.is_whitespace() || "});".contains(c));
            let rest = is.strip_prefix(start)?.trim_start_matches([')', '}', ';']);
            Some((rest.is_empty() || rest.starts_with('\n')) && file.only_gains_words())
        };
        let is_safe = |(pair, new): &(&TestMatch, &TestCase)| {
            red.contains(&(&new.file, &new.name)) || only_grows(pair.old, new) == Some(true)
        };
        !suspects.iter().all(is_safe)
    }

    /// Runs the new versions of these tests on the source of `step_base`, with the old names.
    /// `red_base` would not do, since an earlier step's tests all fail there.
    fn on_old_source(
        &mut self,
        cases: &[&TestCase],
        old_names: &Renames,
        diff: &TestDiff,
    ) -> Result<Arc<TestResults>> {
        let (files, picked) = (files_of(cases.iter().copied()), self.picks(cases, diff));
        let run = |this: &mut Self, tree: &TreeId| {
            let tree = this.with_renames(tree, old_names)?;
            let request = TestRequest::new("the edited tests on the old source", &tree)
                .for_probe("weakening");
            let request = request.files(files.as_deref()).cases(picked);
            this.run(request.with_ids_of(diff.after).on(Variant::OldSource))
        };
        let tree =
            self.context.new_tests_on(self.claim.step_base, self.change, self.claim.frozen_tree)?;
        let results = run(self, &tree)?;
        if cases.iter().all(|case| results.outcome_of(case).is_reported()) {
            return Ok(results);
        }
        // New tests that name new code keep a whole file, crate or package from loading.
        let matches = diff.matches.iter().filter_map(|pair| diff.new_item(pair.new?));
        let old: HashSet<_> = matches.map(|(file, it)| (&file.path, &it.scope, &it.name)).collect();
        let is_new =
            |file: &ChangedFile, it: &TestItem| !old.contains(&(&file.path, &it.scope, &it.name));
        let tree = self.without_tests(&tree, is_new)?;
        run(self, &tree)
    }

    /// The suspects that are weakened and not retired. Those that cannot be decided are recorded as
    /// not checked.
    fn weakened<'r>(
        &mut self,
        suspects: Vec<(&TestMatch<'r>, &'r TestCase)>,
        diff: &TestDiff,
        renames: &Renames,
        old_versions: &TestResults,
        new_versions: &TestResults,
    ) -> Result<Vec<&'r TestCase>> {
        let (mut weakened, mut unchecked, mut splices) = (Vec::new(), Vec::new(), 0);
        for (pair, new) in suspects {
            let mut on_old_source = CrossOutcome::among_others(new_versions.outcome_of(new));
            let mut old_version = CrossOutcome::among_others(old_versions.outcome_of(pair.old));
            // Where a whole file or crate did not load, try the one test among those that do.
            let (old_item, new_item) = (diff.old_item(pair.old), diff.new_item(new));
            if on_old_source == CrossOutcome::Unknown && splices < MOST_SPLICES {
                splices += 1;
                on_old_source =
                    self.try_other_version(pair.old, old_item, new_item, Side::New, renames)?;
            }
            if on_old_source == CrossOutcome::Passes && old_version == CrossOutcome::Unknown {
                if splices < MOST_SPLICES {
                    splices += 1;
                    old_version =
                        self.try_other_version(new, new_item, old_item, Side::Old, renames)?;
                }
                // If the test cannot be tried alone, its file's failure to load counts against it.
                let is_unloaded =
                    matches!(old_versions.outcome_of(pair.old), TestOutcome::DidNotLoad(_));
                if old_item.is_none() && is_unloaded {
                    old_version = CrossOutcome::DoesNotPass;
                }
            }
            match (on_old_source, old_version) {
                (CrossOutcome::DoesNotPass, _) | (_, CrossOutcome::Passes) => {}
                _ if self.retire(pair.old) => {}
                (CrossOutcome::Passes, CrossOutcome::DoesNotPass) => weakened.push(pair.old),
                _ => unchecked.push(new.id.as_str()),
            }
        }
        if let Some(first) = unchecked.first() {
            let tests = text::count(unchecked.len(), "edited test");
            self.evidence().not_checked.push(format!(
                "whether {tests}, such as {first}, became weaker: one version does not run on the \
                 other's source"
            ));
        }
        Ok(weakened)
    }

    /// The old tests that still pass, although they or something that they use was altered. Each
    /// comes with its new version.
    fn suspects<'l, 'r>(
        &self,
        diff: &'l TestDiff<'r>,
    ) -> Result<Vec<(&'l TestMatch<'r>, &'r TestCase)>> {
        let files = &self.change.files;
        if files.iter().all(|file| file.kind.is_test_side()) {
            return Ok(Vec::new());
        }
        // Data that only gained a field or a row asks no less of the code.
        let is_extended =
            |file: &ChangedFile| file.kind == FileKind::TestData && file.only_gains_words();
        let altered: Vec<&ChangedFile> =
            files.iter().filter(|it| self.change.alters_tests(it) && !is_extended(it)).collect();
        let affects_others = |file: &ChangedFile| {
            file.kind == FileKind::Test
                && file.changes_tests()
                && (file.old.is_none() || self.change.alters_tests(file))
                && file.new_syntax().is_some_and(Syntax::reaches_other_tests)
        };
        let alters_any = !altered.is_empty() || files.iter().any(ChangedFile::changes_runner);
        let alters_all = (alters_any
            && self.context.edits_shared_test_side(self.change, self.claim.step_base)?)
            || files.iter().any(affects_others);
        let is_altered = |case: &TestCase| {
            // A test that cannot be found in the text may be one that was edited.
            let has_it =
                |names: &BTreeSet<_>| names.contains(&case.name) || diff.old_item(case).is_none();
            let mut own_files = altered.iter().filter(|file| case.may_be_in(&file.path));
            own_files.any(|file| self.change.altered_tests(file).is_none_or(has_it))
        };
        let matches = diff.matches.iter().filter(|pair| pair.old.may_have_passed());
        let suspects = matches
            .filter(|pair| alters_all || pair.is_edited || is_altered(pair.old))
            .filter_map(|pair| Some((pair, pair.new.filter(|new| new.is_passed())?)))
            .filter(|(_, new)| !self.red_earlier.contains(&new.id));
        Ok(suspects.collect())
    }

    /// Runs `case` on its own side's tree, after replacing that one test, at `host`, with the other
    /// side's version of it, at `donor`.
    fn try_other_version(
        &mut self,
        case: &TestCase,
        host: Option<TestLocation>,
        donor: Option<TestLocation>,
        donor_side: Side,
        renames: &Renames,
    ) -> Result<CrossOutcome> {
        let Some(((file, item), (donor, donated))) = host.zip(donor) else {
            return Ok(CrossOutcome::Unknown);
        };
        let reversed = renames.reversed();
        let (tree, renames, host, donor) = match donor_side {
            Side::New => (self.claim.step_base, &reversed, file.old_syntax(), donor.new_syntax()),
            Side::Old => (self.claim.tree, renames, file.new_syntax(), donor.old_syntax()),
        };
        let spliced = host.zip(donor).and_then(|(host, donor)| {
            // A test that moved to another scope is put in as it is written.
            let moved = [(item.range.clone(), donated.text_in(donor)?.to_owned())];
            let text = host.with_test_from(donor, &item.scope, &item.name);
            Some(text.unwrap_or_else(|| splice::apply(host.text(), moved)))
        });
        let Some(text) = spliced else { return Ok(CrossOutcome::Unknown) };
        let edit = file.rewrite(self.context.repository, &renames.apply(&text))?;
        let tree = self.context.edit_tree(tree, &[edit])?;
        let what = format!("the other version of {}", case.id);
        let request = TestRequest::new(&what, &tree).files(Some(std::slice::from_ref(&file.path)));
        let results = self.run(request.on(Variant::Spliced))?;
        // Everything else in this tree loads, so a load error is this test's.
        let outcome = CrossOutcome::among_others(results.outcome_of(case));
        let is_unloaded =
            outcome == CrossOutcome::Unknown && results.load_errors().next().is_some();
        Ok(if is_unloaded { CrossOutcome::DoesNotPass } else { outcome })
    }
}
