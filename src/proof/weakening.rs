//! An edited test that was not red, and whose old version the new source fails, has been weakened.

use std::collections::HashSet;
use std::rc::Rc;

use super::test_diff::{TestDiff, TestMatch};
use super::variant::edits_shared_test_side;
use super::{Fault, Prover, Side};
use crate::change::{ChangedFile, FileKind, Renames};
use crate::error::Result;
use crate::runner::TestCase;
use crate::syntax::{Syntax, TestItem};
use crate::testing::{TestOutcome, TestRequest, TestResults, Variant, files_of};
use crate::text;
use crate::workspace::TreeId;

/// Each costs a build. Past this many, the tests are reported as not checked.
const MOST_SPLICES: usize = 12;

/// How one version of a test does on the other side's source.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CrossOutcome {
    Passes,
    DoesNotPass,
    Unknown,
}

impl CrossOutcome {
    /// Among other tests, whose fault it may be that the file does not load.
    fn among_others(outcome: TestOutcome) -> Self {
        match outcome {
            TestOutcome::Passed => Self::Passes,
            TestOutcome::Failed(_) | TestOutcome::Skipped => Self::DoesNotPass,
            TestOutcome::DidNotLoad(_) | TestOutcome::NotRun(_) => Self::Unknown,
        }
    }
}

impl Prover<'_, '_> {
    pub(super) fn check_weakening(&mut self, diff: &TestDiff) -> Result<()> {
        let mut suspects = self.suspects(diff);
        if suspects.is_empty() {
            return Ok(());
        }
        // A test that fails only for want of a new name would hide whatever else its edit did.
        let (before, renames) = (self.claim.before, self.change.renames());
        let underlay = self.old_tests(&renames)?;
        let files = files_of(suspects.iter().map(|(pair, _)| pair.old));
        let request = TestRequest::new("the old tests on the new source", &underlay);
        let old_versions = self.run(request.files(files.as_deref()).with_ids_of(before))?;
        suspects.retain(|(pair, _)| match old_versions.outcome_of(pair.old) {
            TestOutcome::Failed(_) => true,
            TestOutcome::Passed | TestOutcome::Skipped => false,
            TestOutcome::DidNotLoad(_) | TestOutcome::NotRun(_) => pair.is_edited,
        });
        if suspects.is_empty() {
            return Ok(());
        }
        let new: Vec<&TestCase> = suspects.iter().map(|(_, new)| *new).collect();
        let new_versions = self.on_old_source(&new, &renames.reversed(), diff)?;
        let weakened = self.weakened(suspects, diff, &renames, &old_versions, &new_versions)?;
        for case in self.failing_again(&underlay, before, weakened)? {
            let detail =
                "Its new version passes with or without the change; its old one fails now.";
            self.object(Fault::Weakened, &case.id, detail);
        }
        Ok(())
    }

    /// The source is that of the step's start: on the base, an earlier step's tests all fail.
    fn on_old_source(
        &mut self,
        cases: &[&TestCase],
        old_names: &Renames,
        diff: &TestDiff,
    ) -> Result<Rc<TestResults>> {
        let files = files_of(cases.iter().copied());
        let run = |this: &mut Self, tree: &TreeId| {
            let tree = this.with_renames(tree, old_names)?;
            let request = TestRequest::new("the edited tests on the old source", &tree);
            this.run(request.files(files.as_deref()).with_ids_of(diff.after).on(Variant::OldSource))
        };
        let tree = self.context.new_tests_on(self.claim.start, self.change, self.claim.frozen)?;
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

    /// The suspects that pass on the old source as they are now, and are not retired.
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
                on_old_source = self.splice(pair.old, old_item, new_item, Side::New, renames)?;
            }
            if on_old_source == CrossOutcome::Passes && old_version == CrossOutcome::Unknown {
                if splices < MOST_SPLICES {
                    splices += 1;
                    old_version = self.splice(new, new_item, old_item, Side::Old, renames)?;
                }
                // With no way to try it alone, its file's failure to load is all that was seen.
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

    /// Old tests that still pass, though they or what they rest on were altered.
    fn suspects<'l, 'r>(&self, diff: &'l TestDiff<'r>) -> Vec<(&'l TestMatch<'r>, &'r TestCase)> {
        let files = &self.change.files;
        if files.iter().all(|file| file.kind.is_test_side()) {
            return Vec::new();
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
        let alters_all =
            (alters_any && edits_shared_test_side(self.change)) || files.iter().any(affects_others);
        let is_altered = |case: &TestCase| altered.iter().any(|file| case.may_be_in(&file.path));
        let matches = diff.matches.iter().filter(|pair| pair.old.is_passed());
        matches
            .filter(|pair| alters_all || pair.is_edited || is_altered(pair.old))
            .filter_map(|pair| Some((pair, pair.new.filter(|new| new.is_passed())?)))
            .filter(|(_, new)| !self.red_earlier.contains(&new.id))
            .collect()
    }

    /// Runs `case` on its own side's tree, with the other side's version of that one test.
    fn splice(
        &mut self,
        case: &TestCase,
        host: Option<(&ChangedFile, &TestItem)>,
        donor: Option<(&ChangedFile, &TestItem)>,
        donor_side: Side,
        renames: &Renames,
    ) -> Result<CrossOutcome> {
        let spliced = host.zip(donor).and_then(|((host, item), (donor, donated))| {
            let (host_syntax, donor_syntax): (&Syntax, &Syntax) = match donor_side {
                Side::New => (host.old_syntax()?, donor.new_syntax()?),
                Side::Old => (host.new_syntax()?, donor.old_syntax()?),
            };
            let (before, after) = (..item.range.start, item.range.end..);
            let moved = || {
                let (text, body) =
                    (host_syntax.text(), donor_syntax.text().get(donated.range.clone())?);
                Some([text.get(before)?, body, text.get(after)?].concat())
            };
            let text = host_syntax.with_test_from(donor_syntax, &item.scope, &item.name);
            Some((host, text.or_else(moved)?))
        });
        let Some((file, text)) = spliced else { return Ok(CrossOutcome::Unknown) };
        let (tree, text) = match donor_side {
            Side::New => (self.claim.start, renames.reversed().apply(&text)),
            Side::Old => (self.claim.tree, renames.apply(&text)),
        };
        let tree =
            self.context.edit_tree(tree, &[file.rewrite(self.context.repository, &text)?])?;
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
