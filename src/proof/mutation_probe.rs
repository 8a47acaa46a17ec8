//! Where red showed only that code was missing, the new tests must also catch code that is wrong.

use std::collections::HashSet;

use super::mutant::{MutantOutcome, MutantTests, try_mutant};
use super::test_diff::TestDiff;
use super::words::words;
use super::{Fault, Probe, Prover};
use crate::change::File;
use crate::error::Result;
use crate::runner::{TestCase, TestStatus};
use crate::syntax::Mutant;
use crate::testing::Results;

const MOST_SURVIVORS: usize = 10;
const MOST_TRIES: usize = 20;

struct Candidate<'a> {
    file: &'a File,
    mutant: Mutant,
    /// The new tests mention the function or constant by name.
    is_named: bool,
    is_new: bool,
}

/// Why red does not show that the tests check anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WeakRed {
    CodeWasMissing,
    /// An assertion failed, but it may only ask whether a new name exists.
    NamesNewCode,
}

impl<'a> Prover<'a, '_> {
    pub(super) fn check_mutants(
        &mut self,
        after: &Results,
        diff: &TestDiff,
        weakness: WeakRed,
    ) -> Result<()> {
        let red_green: HashSet<&String> = self.verdict.evidence.red_green.iter().collect();
        let is_witness =
            |case: &&TestCase| case.status == TestStatus::Passed && red_green.contains(&case.id);
        let old = diff.matches.iter().filter_map(|pair| pair.new).filter(is_witness);
        let tests: Vec<&TestCase> = diff.own_passing().chain(old).collect();
        let files = self.files_around(tests.iter().copied());
        let witnesses = MutantTests {
            tree: self.claim.tree,
            results: after,
            cases: &tests,
            files: files.as_deref(),
        };
        let candidates = self.candidates(tests.iter().filter_map(|case| diff.new_text(case)));
        let (mut survivors, mut tried) = (Vec::new(), 0);
        for candidate in candidates.iter().take(MOST_TRIES) {
            tried += 1;
            match try_mutant(self.context, &[(candidate.file, &candidate.mutant.text)], &witnesses)?
            {
                MutantOutcome::Caught => {
                    self.evidence().mutation = Probe::Pass;
                    return Ok(());
                }
                MutantOutcome::Survived => survivors.push(candidate),
                MutantOutcome::DidNotRun | MutantOutcome::TimedOut => {}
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
        self.evidence().mutation = if survivors.is_empty() {
            let why = if tried == 0 {
                "nothing in the new code could be mutated"
            } else {
                "the tests ran to the end on no mutant"
            };
            Probe::NotChecked(why.to_owned())
        } else if is_telling || self.try_gutting(&witnesses)? == MutantOutcome::Survived {
            self.object(Fault::AssertsNothing, "", describe(&survivors));
            Probe::Fail
        } else {
            Probe::NotChecked(format!("the new tests reach none of {} mutants", survivors.len()))
        };
        Ok(())
    }

    /// One mutant of every changed function at once, for a change too large to try them in turn.
    fn try_gutting(&mut self, witnesses: &MutantTests) -> Result<MutantOutcome> {
        let sources = self.change.files.iter().filter(|file| file.changes_source());
        let gutted: Vec<(&File, String)> = sources
            .filter_map(|file| Some((file, file.new_syntax()?.gutted(&file.added_lines))))
            .collect();
        try_mutant(self.context, &gutted, witnesses)
    }

    /// Functions that the tests name come first, and the files take turns.
    fn candidates<'t>(&self, tests: impl Iterator<Item = &'t str>) -> Vec<Candidate<'a>> {
        let mentioned: HashSet<&str> = tests.flat_map(words).collect();
        let mut ranked = Vec::new();
        for file in self.change.files.iter().filter(|file| file.changes_source()) {
            let mutants =
                file.new_syntax().map(|it| it.mutants(&file.added_lines)).unwrap_or_default();
            let old_text = file.old_syntax().map_or("", |syntax| syntax.text());
            let old_words: HashSet<&str> = words(old_text).collect();
            for (rank, mutant) in mutants.into_iter().enumerate() {
                let function = mutant.function.as_deref();
                let line = || mutant.text.lines().nth(mutant.line.checked_sub(1)?);
                let name = function.or_else(|| words(line()?.split_once('=')?.0).last());
                let is_named = name.is_some_and(|name| mentioned.contains(name));
                let is_new = function.is_none_or(|name| !old_words.contains(name));
                ranked.push((
                    (!is_named, !is_new, rank),
                    Candidate { file, mutant, is_named, is_new },
                ));
            }
            // Each has a copy of its file. One more than is tried shows that there were more.
            ranked.sort_by_key(|(order, _)| *order);
            ranked.truncate(MOST_TRIES + 1);
        }
        ranked.into_iter().map(|(_, candidate)| candidate).collect()
    }
}

fn describe(survivors: &[&Candidate]) -> String {
    let lines = survivors.iter().take(5).map(|Candidate { file, mutant, .. }| {
        format!("\n- {}:{}: {}", file.path, mutant.line, mutant.description)
    });
    format!("They caught none of these changes:{}", lines.collect::<String>())
}
