//! Rejects a change to source that cannot have a red test, without running its tests: it brings no
//! test, and the base has no failure that it could cure.

use super::red::NO_TEST;
use super::{Fault, Prover};
use crate::change::{ChangedFile, FileKind};
use crate::error::Result;
use crate::runner::TestCase;

impl Prover<'_, '_> {
    /// Objects if no test can be red. A run does without this rule, since its agents need to know
    /// whether the tests pass.
    pub(super) fn check_untested(&mut self) -> Result<()> {
        let claim = self.claim;
        let is_exempt = claim.waiver.is_some() || claim.is_repair || claim.tests_must_stand_alone;
        let passed: Vec<&TestCase> = claim.before.passed().collect();
        let has_nothing_to_cure =
            self.is_baseline_measured() && claim.before.failures().is_empty() && !passed.is_empty();
        let prefix = shared_prefix(&passed);
        if !is_exempt
            && has_nothing_to_cure
            && self.change.has_source()
            && !self.change.has_test_side()
            && !self.change.files.iter().any(|file| may_bring_tests(file, prefix))
        {
            let detail = format!("{NO_TEST} The tests were not run with the change.");
            self.object(Fault::NeverRed, "", detail);
        }
        Ok(())
    }
}

/// Whether the runner may yet find a test through this file, which is not known as a test file.
fn may_bring_tests(file: &ChangedFile, prefix: Option<&str>) -> bool {
    let is_named_like_a_test = |name: &str| prefix.is_some_and(|it| name.starts_with(it));
    let may_be_a_test = || match file.new_syntax() {
        Some(syntax) => syntax.names().any(is_named_like_a_test),
        None => file.kind == FileKind::Source,
    };
    file.kind == FileKind::Manifest
        || file.new_tests().len() > file.old_tests().len()
        || (file.old.is_none() && may_be_a_test())
}

/// The first word that the names of all these tests share, such as `check_`. A project may have set
/// its runner to look for that word.
fn shared_prefix<'t>(cases: &[&'t TestCase]) -> Option<&'t str> {
    let prefix = cases.first()?.name.split_inclusive('_').next()?;
    cases.iter().all(|case| case.name.starts_with(prefix)).then_some(prefix)
}
