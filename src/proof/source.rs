//! The checks that only read the change: the source rules, links that leave the tree, and source
//! that is fitted to the tests.

use super::lines::fitted_code;
use super::{Fault, Objection, Probe, Prover, Violation};
use crate::change::{ChangedFile, FileKind};
use crate::error::Result;
use crate::text::{self, path};

const MOST_NAMED: usize = 10;

impl Prover<'_, '_> {
    /// Objects to an empty change, and to source that games the tests.
    pub(super) fn check_source(&mut self) -> Result<()> {
        if self.claim.tree == self.claim.red_base {
            self.object(Fault::NoChange, "", "");
        }
        for file in &self.change.files {
            if links_out_of_the_tree(file) {
                let detail = "It is a link to something outside the tree, which is not delivered.";
                self.object(Fault::GamesTests, &file.path, detail);
            } else if file.changes_source() && file.new.is_some() {
                self.apply_source_rules(file);
            }
        }
        let fitted = fitted_code(self.change);
        self.evidence().suspicions.extend(fitted.iter().map(ToString::to_string));
        self.note_unread_files();
        Ok(())
    }

    /// Records the code that is too large to parse as not checked.
    fn note_unread_files(&mut self) {
        let is_code =
            |file: &&ChangedFile| !matches!(file.kind, FileKind::Other | FileKind::TestData);
        let unread = self.change.files.iter().filter(is_code).filter(|file| file.is_past_limit());
        let files = text::bounded(unread.map(|file| file.path.clone()), MOST_NAMED).join(", ");
        if !files.is_empty() {
            self.evidence().not_checked.push(format!("code that is too large to parse: {files}"));
        }
    }

    fn apply_source_rules(&mut self, file: &ChangedFile) {
        let Some(syntax) = file.new_syntax() else {
            let why =
                if file.is_past_limit() { "the limits rule out parsing" } else { "no grammar for" };
            self.evidence().source_rules = Probe::NotChecked(format!("{why} {}", file.path));
            return;
        };
        if let Some(line) = syntax.first_error_line().filter(|line| file.added_lines.contains(line))
        {
            let why = format!("the grammar cannot read {}:{line}", file.path);
            self.evidence().source_rules = Probe::NotChecked(why);
        } else if self.evidence().source_rules == Probe::NotNeeded {
            self.evidence().source_rules = Probe::Pass;
        }
        for found in syntax.violations(&file.added_lines) {
            if self.context.config.tests.allow_rules.iter().any(|rule| rule == found.rule) {
                continue;
            }
            let violation = Violation { rule: found.rule.into(), file: file.path.clone() };
            if let Some(entry) = violation.allowed_by(self.claim.allowed) {
                self.evidence().note_allowed([entry]);
                continue;
            }
            let place = format!("{}:{}", file.path, found.line);
            let detail = format!("{} (rule `{}`)", found.message, found.rule);
            let objection = Objection::new(Fault::GamesTests, place, detail);
            self.result.objections.push(Objection { violation: Some(violation), ..objection });
            self.evidence().source_rules = Probe::Fail;
        }
    }
}

fn links_out_of_the_tree(file: &ChangedFile) -> bool {
    let link = file.new.as_ref().filter(|version| version.entry.is_link());
    let Some(target) = link.and_then(|version| version.text.as_deref()) else { return false };
    path::join(path::parent(&file.path), target).is_none()
}
