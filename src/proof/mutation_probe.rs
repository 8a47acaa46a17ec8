//! The mutation probe: if red showed only that code was missing, the new tests must also catch code
//! that is wrong.

use std::collections::HashSet;

use super::test_diff::TestDiff;
use super::variant::{PassingTests, VariantOutcome, mutant_edit};
use super::weak_red::WeakRed;
use super::{Fault, Probe, Prover};
use crate::change::ChangedFile;
use crate::error::Result;
use crate::runner::TestCase;
use crate::syntax::Mutant;
use crate::text::tokens::words;

/// The probe gives up after this many mutants have survived, or [`MOST_TRIES`] were tried.
const MOST_SURVIVORS: usize = 10;
const MOST_TRIES: usize = 20;

/// A mutant, with the facts that decide how soon it is tried.
struct RankedMutant<'a> {
    file: &'a ChangedFile,
    mutant: Mutant,
    /// The mutant's position among those of its file.
    rank: usize,
    /// Whether the new tests mention the mutated function or constant by name.
    is_named: bool,
    /// Whether the mutant is in a function that the change adds, or outside any function.
    is_new: bool,
}

impl<'a> Prover<'a, '_> {
    /// Tries mutants of the new code until the tests catch one, and objects if they catch none.
    pub(super) fn check_mutants(&mut self, diff: &TestDiff, weakness: WeakRed) -> Result<()> {
        let red_green: HashSet<&String> = self.result.evidence.red_green.iter().collect();
        let was_red = |case: &&TestCase| case.is_passed() && red_green.contains(&case.id);
        let old = diff.matches.iter().filter_map(|pair| pair.new).filter(was_red);
        let tests: Vec<&TestCase> = diff.own_passing().chain(old).collect();
        let files = self.files_around(&tests);
        let (tree, files) = (self.claim.tree, files.as_deref());
        let picked = self.picks(&tests, diff);
        let passing = PassingTests { tree, results: diff.after, cases: &tests, files, picked };
        let mutants = self.ranked_mutants(tests.iter().filter_map(|case| diff.new_text(case)));
        let (mut survivors, mut tried) = (Vec::new(), 0);
        for ranked in mutants.iter().take(MOST_TRIES) {
            tried += 1;
            let edit = mutant_edit(self.context.repository, ranked.file, &ranked.mutant)?;
            match passing.try_on(self.context, &[edit])? {
                VariantOutcome::Caught => {
                    self.evidence().mutation = Probe::Pass;
                    return Ok(());
                }
                VariantOutcome::Survived => survivors.push(ranked),
                VariantOutcome::DidNotRun | VariantOutcome::TimedOut => {}
            }
            if survivors.len() == MOST_SURVIVORS {
                break;
            }
        }
        let asserts = |case: &&TestCase| diff.new_item(case).is_none_or(|(_, item)| item.asserts);
        // The survivors count against the tests only if the tests were meant to reach them.
        let were_in_reach = tried == mutants.len()
            || (weakness == WeakRed::CodeWasMissing
                && survivors.iter().any(|it| it.is_named && it.is_new))
            || !tests.iter().any(asserts);
        self.evidence().mutation = if tried == 0 {
            Probe::NotChecked("nothing in the new code could be mutated".to_owned())
        } else if survivors.is_empty() {
            Probe::NotChecked("the tests ran to the end on no mutant".to_owned())
        } else if were_in_reach || self.try_all_at_once(&passing)? == VariantOutcome::Survived {
            let lines = survivors.iter().take(5).map(|it| describe(it.file, &it.mutant));
            let lines = Vec::from_iter(lines).join("\n- ");
            let detail = format!("They caught none of these changes:\n- {lines}");
            self.object(Fault::AssertsNothing, "", detail);
            Probe::Fail
        } else {
            Probe::NotChecked(format!("the new tests reach none of {} mutants", survivors.len()))
        };
        Ok(())
    }

    /// Stubs every changed function at once, for a change with too many mutants to try in turn.
    fn try_all_at_once(&mut self, passing: &PassingTests) -> Result<VariantOutcome> {
        tracing::debug!("the next mutant stubs every changed function");
        let mut edits = Vec::new();
        for file in self.change.changed_sources() {
            let text = file.new_syntax().map(|it| it.with_functions_stubbed(&file.added_lines));
            edits.extend(text.map(|it| file.rewrite(self.context.repository, &it)).transpose()?);
        }
        passing.try_on(self.context, &edits)
    }

    /// The mutants in the order in which to try them, given the text of each test. Mutants of
    /// functions that the tests name come first, and mutants of different files alternate.
    fn ranked_mutants<'t>(&self, tests: impl Iterator<Item = &'t str>) -> Vec<RankedMutant<'a>> {
        let mentioned: HashSet<&str> = tests.flat_map(words).collect();
        let mut ranked: Vec<RankedMutant> = Vec::new();
        for file in self.change.changed_sources() {
            let old_text = file.old_syntax().map_or("", |syntax| syntax.text());
            let old_words: HashSet<&str> = words(old_text).collect();
            for (rank, mutant) in mutants_of(file).into_iter().enumerate() {
                let function = mutant.function.as_deref();
                let line = || mutant.text.lines().nth(mutant.line.checked_sub(1)?);
                let name = function.or_else(|| words(line()?.split_once('=')?.0).last());
                let is_named = name.is_some_and(|name| mentioned.contains(name));
                let is_new = function.is_none_or(|name| !old_words.contains(name));
                ranked.push(RankedMutant { file, mutant, rank, is_named, is_new });
            }
            // Each mutant holds a copy of its file, so the list is cut. One extra mutant is kept,
            // to show that there were more than were tried.
            ranked.sort_by_key(|it| (!it.is_named, !it.is_new, it.rank));
            ranked.truncate(MOST_TRIES + 1);
        }
        ranked
    }
}

/// The mutants of the lines that the change adds to a file.
pub(super) fn mutants_of(file: &ChangedFile) -> Vec<Mutant> {
    file.new_syntax().map(|it| it.mutants(&file.added_lines)).unwrap_or_default()
}

/// Where a mutant is and what it changes, in one line.
pub(super) fn describe(file: &ChangedFile, mutant: &Mutant) -> String {
    format!("{}:{}: {}", file.path, mutant.line, mutant.description)
}
