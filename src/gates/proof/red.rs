//! Red: the change's test side, laid over the source of the base, must fail.

use std::collections::HashSet;

use super::lineage::Lineage;
use super::mutation::{Doubt, words};
use super::overlay::Overlay;
use super::results::{files_of, is_opaque};
use super::{Fault, Proof, Prover, Results};
use crate::error::Result;
use crate::gates::change::File;
use crate::gates::runners::{Case, FailureKind, Status};
use crate::gates::syntax::Syntax;

impl Prover<'_, '_> {
    /// Returns why, if red showed only that the code was missing and not that it was wrong.
    pub(super) fn check_red(
        &mut self,
        after: &Results,
        lineage: &Lineage,
        overlay: &mut Overlay,
    ) -> Result<Option<Doubt>> {
        let is_needed = self.claim.expects_red || self.change.has_source();
        if let Some(reason) = self.claim.waiver.filter(|_| self.lab.config.tests.waivers) {
            let has_source = self.change.has_source();
            self.evidence().proof = Some(if has_source { Proof::Waived } else { Proof::NotNeeded });
            self.evidence().waivers.extend(has_source.then(|| reason.to_owned()));
            return Ok(None);
        }
        let only_tests = self.change.files.iter().all(|file| file.kind.is_test_side());
        if !is_needed && only_tests && self.claim.start == self.claim.base {
            self.evidence().proof = Some(Proof::NotNeeded);
            return Ok(None);
        }
        let mut red = self.red_own_tests(after, lineage, overlay)?;
        if !red.iter().any(|(_, is_wrong)| *is_wrong) && is_needed && self.holds() {
            red.extend(self.red_old_tests(after, lineage, overlay, red.is_empty())?);
        }
        self.evidence().red_green = red.iter().map(|(case, _)| case.id.clone()).collect();
        self.evidence().proof =
            Some(if red.is_empty() { Proof::NotNeeded } else { Proof::RedGreen });
        if red.is_empty() && is_needed && self.holds() {
            let detail = match (self.claim.waiver, lineage.own.is_empty()) {
                (Some(_), _) => "This project allows no waivers (tests.waivers = false).",
                (None, true) => "The change brings no test that ran, and cures none.",
                (None, false) => "Its tests pass on the old source too.",
            };
            self.object(Fault::NeverRed, "", detail);
        }
        // Old tests that load again were not written to vouch for the lines that mended them.
        let mends_loading =
            !self.claim.before.load_errors().is_empty() && !self.change.has_test_side();
        if red.is_empty() || !self.change.has_source() || mends_loading {
            return Ok(None);
        }
        red.retain(|(_, is_wrong)| *is_wrong);
        Ok(self.doubt_about(red.iter().map(|(case, _)| lineage.new_text(case)).collect()))
    }

    /// `tests` has the text of each test that failed on a wrong result, where it is known.
    fn doubt_about(&self, tests: Vec<Option<&str>>) -> Option<Doubt> {
        if tests.is_empty() {
            return Some(Doubt::CodeWasMissing);
        }
        let sources = || self.change.files.iter().filter(|file| file.changes_source());
        let old: HashSet<&str> =
            sources().filter_map(File::old_syntax).flat_map(|it| words(it.text())).collect();
        let defined = sources().filter_map(File::new_syntax).flat_map(Syntax::defined_names);
        let new: HashSet<&str> = defined.filter(|name| !old.contains(name)).collect();
        let names_new_code = |text: &str| words(text).any(|word| new.contains(word));
        tests.iter().all(|text| text.is_some_and(names_new_code)).then_some(Doubt::NamesNewCode)
    }

    /// Each with whether it failed on a wrong result.
    fn red_own_tests<'r>(
        &mut self,
        after: &Results,
        lineage: &Lineage<'r>,
        overlay: &mut Overlay,
    ) -> Result<Vec<(&'r Case, bool)>> {
        if lineage.own.is_empty() {
            return Ok(Vec::new());
        }
        let results = overlay.results(self, self.files_around(lineage.own.iter().copied()))?;
        if results.timed_out() {
            let detail =
                "On the old source the tests time out. That is not a failure that was seen.";
            self.object(Fault::NeverRed, "", detail);
            return Ok(Vec::new());
        }
        for case in results.with(Status::Failed) {
            let is_new = self.claim.before.get(case).is_none();
            if is_new && after.status_of(case) == Some(Status::Skipped) {
                self.object(
                    Fault::Silenced,
                    &case.id,
                    "It fails without the change, and is skipped with it.",
                );
            }
        }
        let passed = lineage.own.iter().filter(|case| case.status == Status::Passed);
        let red = passed.filter_map(|&case| match results.get(case) {
            Some(old) if old.status == Status::Failed => Some((case, self.shows_wrong_result(old))),
            Some(_) => None,
            // An id can depend on the source, so a test of that name that passed there is this one.
            None if results
                .with(Status::Passed)
                .any(|it| it.name == case.name && it.group == case.group) =>
            {
                None
            }
            None => Some((case, false)),
        });
        Ok(red.collect())
    }

    /// Old failures that are cured, and old tests that new data or helpers made fail.
    fn red_old_tests<'r>(
        &mut self,
        after: &'r Results,
        lineage: &Lineage<'r>,
        overlay: &mut Overlay,
        is_last_hope: bool,
    ) -> Result<Vec<(&'r Case, bool)>> {
        let cured = lineage.heirs.iter().filter(|heir| heir.old.status == Status::Failed);
        let cured: Vec<&Case> =
            cured.filter_map(|heir| heir.new).filter(|it| it.status == Status::Passed).collect();
        let files = match self.change.has_test_side() && is_last_hope {
            true => None,
            false if cured.is_empty() => return Ok(Vec::new()),
            false => files_of(cured),
        };
        let results = overlay.results(self, files)?;
        let failed = results.with(Status::Failed).filter_map(|old| Some((after.get(old)?, old)));
        let mut red: Vec<_> = (failed.filter(|(new, _)| new.status == Status::Passed))
            .map(|(new, old)| (new, self.shows_wrong_result(old)))
            .collect();
        // A flaky test proves nothing, so both results have to be the same twice running.
        let files = files_of(red.iter().map(|(case, _)| *case));
        let Some(old_source) = overlay.tree().filter(|_| !red.is_empty()) else { return Ok(red) };
        for (tree, expected) in [(old_source, Status::Failed), (self.claim.tree, Status::Passed)] {
            let again = self.lab.run("the cured tests again", tree, files.as_deref())?;
            let flaky = red.extract_if(.., |(case, _)| again.status_of(case) != Some(expected));
            self.verdict.evidence.flaky.extend(flaky.map(|(case, _)| case.id.clone()));
        }
        Ok(red)
    }

    fn shows_wrong_result(&self, failed: &Case) -> bool {
        let kind = failed.failure_kind();
        !is_opaque(self.lab.suites, failed)
            && !matches!(kind, FailureKind::MissingCode | FailureKind::NotImplemented)
    }
}
