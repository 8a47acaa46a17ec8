//! Where red showed only that code was missing, the new tests must also catch code that is wrong.

use std::collections::HashSet;

use super::test_diff::TestDiff;
use super::variant::{Detectors, VariantOutcome};
use super::{Fault, Probe, Prover};
use crate::change::ChangedFile;
use crate::error::Result;
use crate::runner::TestCase;
use crate::syntax::Mutant;
use crate::text::words::words;

const MOST_SURVIVORS: usize = 10;
const MOST_TRIES: usize = 20;

/// A mutant, with what decides how soon it is tried.
struct Candidate<'a> {
    file: &'a ChangedFile,
    mutant: Mutant,
    /// Its place among the mutants of its file.
    rank: usize,
    /// The new tests mention the function or constant by name.
    is_named: bool,
    is_new: bool,
}

/// The reason why the red that was seen does not show that the tests check anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WeakRed {
    CodeWasMissing,
    /// An assertion failed, but it may only ask whether a new name exists.
    NamesNewCode,
}

impl<'a> Prover<'a, '_> {
    pub(super) fn check_mutants(&mut self, diff: &TestDiff, weakness: WeakRed) -> Result<()> {
        let red_green: HashSet<&String> = self.verdict.evidence.red_green.iter().collect();
        let was_red = |case: &&TestCase| case.is_passed() && red_green.contains(&case.id);
        let old = diff.matches.iter().filter_map(|pair| pair.new).filter(was_red);
        let tests: Vec<&TestCase> = diff.own_passing().chain(old).collect();
        let files = self.files_around(&tests);
        let (tree, files) = (self.claim.tree, files.as_deref());
        let detectors = Detectors { tree, results: diff.after, cases: &tests, files };
        let candidates = self.candidates(tests.iter().filter_map(|case| diff.new_text(case)));
        let (mut survivors, mut tried) = (Vec::new(), 0);
        for candidate in candidates.iter().take(MOST_TRIES) {
            tried += 1;
            let edit = candidate.file.rewrite(self.context.repository, &candidate.mutant.text)?;
            match detectors.try_on(self.context, &[edit])? {
                VariantOutcome::Caught => {
                    self.evidence().mutation = Probe::Pass;
                    return Ok(());
                }
                VariantOutcome::Survived => survivors.push(candidate),
                VariantOutcome::DidNotRun | VariantOutcome::TimedOut => {}
            }
            if survivors.len() == MOST_SURVIVORS {
                break;
            }
        }
        let asserts = |case: &&TestCase| diff.new_item(case).is_none_or(|(_, item)| item.asserts);
        // Mutants of code that the tests never meant to reach say nothing against them.
        let is_telling = tried == candidates.len()
            || (weakness == WeakRed::CodeWasMissing
                && survivors.iter().any(|it| it.is_named && it.is_new))
            || !tests.iter().any(asserts);
        self.evidence().mutation = if tried == 0 {
            Probe::NotChecked("nothing in the new code could be mutated".to_owned())
        } else if survivors.is_empty() {
            Probe::NotChecked("the tests ran to the end on no mutant".to_owned())
        } else if is_telling || self.try_all_at_once(&detectors)? == VariantOutcome::Survived {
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

    /// One mutant of every changed function at once, for a change too large to try them in turn.
    fn try_all_at_once(&mut self, detectors: &Detectors) -> Result<VariantOutcome> {
        let sources = self.change.files.iter().filter(|file| file.changes_source());
        let gutted = sources.filter_map(|it| Some((it, it.new_syntax()?.gutted(&it.added_lines))));
        let edits = gutted.map(|(file, text)| file.rewrite(self.context.repository, &text));
        let edits: Vec<_> = edits.collect::<Result<_>>()?;
        detectors.try_on(self.context, &edits)
    }

    /// Functions that the tests name come first, and the files take turns.
    fn candidates<'t>(&self, tests: impl Iterator<Item = &'t str>) -> Vec<Candidate<'a>> {
        let mentioned: HashSet<&str> = tests.flat_map(words).collect();
        let mut ranked: Vec<Candidate> = Vec::new();
        for file in self.change.files.iter().filter(|file| file.changes_source()) {
            let old_text = file.old_syntax().map_or("", |syntax| syntax.text());
            let old_words: HashSet<&str> = words(old_text).collect();
            for (rank, mutant) in mutants_of(file).into_iter().enumerate() {
                let function = mutant.function.as_deref();
                let line = || mutant.text.lines().nth(mutant.line.checked_sub(1)?);
                let name = function.or_else(|| words(line()?.split_once('=')?.0).last());
                let is_named = name.is_some_and(|name| mentioned.contains(name));
                let is_new = function.is_none_or(|name| !old_words.contains(name));
                ranked.push(Candidate { file, mutant, rank, is_named, is_new });
            }
            // Each has a copy of its file. One more than is tried shows that there were more.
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

pub(super) fn describe(file: &ChangedFile, mutant: &Mutant) -> String {
    format!("{}:{}: {}", file.path, mutant.line, mutant.description)
}
