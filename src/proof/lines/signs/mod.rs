//! Names what undoing a piece cannot show, by reading the change. `docs/signs.md` describes it for
//! users, and `syntax/signs/` reads the single files.
//!
//! Start at [`SignSearch::run`]. Each other file finds one or two kinds of sign. A false alarm
//! costs more than a miss here, so every rule says nothing when it is unsure.

mod code;
mod expectations;
mod fitted;
mod imports;
mod scratch;
mod snapshots;
mod source_reads;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub(in crate::proof) use fitted::fitted_code;
use regex::regex;

use super::{LineClaim, Unproved};
use crate::change::{Change, ChangedFile, Version};
use crate::error::Result;
use crate::languages::TreeReader;
use crate::languages::files::Convention;
use crate::proof::test_diff::TestDiff;
use crate::proof::{ProofContext, Retirement};
use crate::syntax::signs::{TokenRun, runs_in_text};
use crate::text::path::folders_of;

/// A change, with all else that its signs are read from.
struct SignSearch<'a> {
    change: &'a Change,
    old: TreeReader<'a>,
    new: TreeReader<'a>,
    retired: &'a [Retirement],
    /// The files of the old tests that the change makes pass.
    cured_files: BTreeSet<&'a str>,
}

/// The signs of shortcuts in a change.
pub(super) fn find(
    context: &mut ProofContext,
    claim: &LineClaim,
    diff: &TestDiff,
) -> Result<Vec<Unproved>> {
    let [old, new] = [claim.base, claim.tree].map(|it| TreeReader::new(context.repository, it));
    let cured_files = diff.cured().filter_map(|case| case.file.as_deref()).collect();
    SignSearch { change: diff.change, old, new, retired: &claim.evidence.retired, cured_files }
        .run()
}

impl SignSearch<'_> {
    fn run(&self) -> Result<Vec<Unproved>> {
        let mut found = self.scratch_files()?;
        let scratch: BTreeSet<_> = found.iter().map(|it| it.file.clone()).collect();
        let others = [
            self.code_signs()?,
            code::commented_out(self.change),
            self.broken_imports()?,
            self.source_reads()?,
            self.fitted()?,
            self.changed_expectations(),
        ];
        // A scratch file is named once, whatever is in it.
        found.extend(others.into_iter().flatten().filter(|it| !scratch.contains(&it.file)));
        for entry in &found {
            tracing::debug!(reason = ?entry.reason, "sign: {entry}");
        }
        Ok(found)
    }
}

/// The files that the change adds or edits, less those that nobody wrote for this project.
fn written_files(change: &Change) -> impl Iterator<Item = &ChangedFile> {
    let generated = regex!(r"(?i-u)@generated|generated (by|from|code|file)|do not edit");
    change.files.iter().filter(move |file| {
        file.new.is_some()
            && !folders_of(&file.path).any(|it| Convention::InstalledFolder.includes(it))
            && !file.new_text().lines().take(5).any(|line| generated.is_match(line))
    })
}

/// The statements of a version, with or without a grammar.
fn runs_of(version: Option<&Version>) -> Vec<TokenRun<'_>> {
    match version.filter(|it| !it.is_past_limit) {
        Some(it) => it
            .syntax
            .as_ref()
            .map_or_else(|| runs_in_text(Version::text_of(version)), |it| it.token_runs()),
        None => Vec::new(),
    }
}
