//! What the test writer's work comes to, before a coder is paid to make it pass.

use serde::{Deserialize, Serialize};

use super::overlay::{changed_tests_on, edits_shared_test_side};
use super::results::subject_of;
use super::{Fault, Lab, Objection, Results};
use crate::error::Result;
use crate::gates::change::{Change, File, Kind};
use crate::gates::runners::{Case, Status};
use crate::workspace::TreeId;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FirstLook {
    /// The tests that fail and the files that do not load yet.
    pub red: Vec<Objection>,
    pub objections: Vec<Objection>,
}

/// Only a forecast: [`super::prove`] looks for red again, in the tree that is delivered.
pub fn first_look(
    lab: &mut Lab,
    base: &TreeId,
    start: &TreeId,
    before: &Results,
    tree: &TreeId,
) -> Result<FirstLook> {
    let change = lab.change(start, tree)?;
    let mut look = FirstLook::default();
    if change.has_test_side() {
        let with_earlier_steps = (start != base).then(|| lab.change(base, tree)).transpose()?;
        let whole = with_earlier_steps.as_deref().unwrap_or(&change);
        let overlay = changed_tests_on(lab, base, whole, Some(tree))?;
        let files = Some(change.test_files()).filter(|_| !edits_shared_test_side(&change));
        let results = lab.run("the new tests on the old source", &overlay, files.as_deref())?;
        look.note_failures(&change, before, &results);
        look.note_new_modules(&change, &results);
    }
    // The test to go by may be an old failure, or one that an earlier step wrote.
    let may_be_red_already = start != base || !before.failures().is_empty();
    if look.red.is_empty() && look.objections.is_empty() && !may_be_red_already {
        let detail = if change.has_test_side() {
            "Every test passes, or is skipped, on the source as it was."
        } else {
            "No test was written."
        };
        look.objections.push(Objection::new(Fault::NeverRed, "", detail));
    }
    lab.workspace.restore(tree)?;
    Ok(look)
}

impl FirstLook {
    fn note_failures(&mut self, change: &Change, before: &Results, results: &Results) {
        let is_known = |case: &Case| before.status_of(case) == Some(Status::Failed);
        for case in results.with(Status::Failed).filter(|case| !is_known(case)) {
            self.red.push(Objection::new(Fault::Failing, &case.id, &case.message));
        }
        for error in results.load_errors().iter().filter(|it| !before.has_load_error_like(it)) {
            let list = if error.is_syntax { &mut self.objections } else { &mut self.red };
            list.push(Objection::new(Fault::DoesNotLoad, subject_of(error), &error.message));
        }
        if let Some(trouble) = results.trouble()
            && (results.timed_out() || self.red.is_empty())
        {
            // A manifest can name a file that only the new source has.
            let is_red = change.has_manifest() && !results.timed_out();
            let list = if is_red { &mut self.red } else { &mut self.objections };
            list.push(Objection::new(Fault::Incomplete, "", trouble));
        }
    }

    /// Rust compiles a new file only once the coder has declared its module or its crate.
    fn note_new_modules(&mut self, change: &Change, results: &Results) {
        let has_run =
            |file: &File| results.cases().iter().any(|it| it.file.as_ref() == Some(&file.path));
        let is_waiting = |file: &&File| {
            let is_unseen = file.path.ends_with(".rs") && results.load_errors().is_empty();
            file.old.is_none() && !has_run(file) && (file.kind == Kind::Source || is_unseen)
        };
        for file in change.files.iter().filter(is_waiting).filter(|file| file.changes_tests()) {
            self.red.push(Objection::new(Fault::DoesNotLoad, &file.path, "It is a new module."));
        }
    }
}
