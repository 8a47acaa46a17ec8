//! Where red showed only that code was missing, the new tests must also catch code that is wrong.

use std::time::Duration;

use super::lineage::Lineage;
use super::results::files_of;
use super::{Fault, Probe, Prover};
use crate::error::Result;
use crate::gates::change::File;
use crate::gates::runners::{Case, Status};
use crate::gates::syntax::Mutant;

const MOST_SURVIVORS: usize = 10;
const MOST_TRIES: usize = 20;
const PATIENCE: Duration = Duration::from_secs(10);

struct Candidate<'a> {
    file: &'a File,
    mutant: Mutant,
    /// The new tests mention the function by name.
    is_named: bool,
}

impl<'a> Prover<'a, '_> {
    pub(super) fn check_mutants(&mut self, lineage: &Lineage) -> Result<()> {
        let red_green = &self.verdict.evidence.red_green;
        let is_witness =
            |case: &&Case| case.status == Status::Passed && red_green.contains(&case.id);
        let old = lineage.heirs.iter().filter_map(|heir| heir.new).filter(is_witness);
        let own = lineage.own.iter().copied().filter(|case| case.status == Status::Passed);
        let tests: Vec<&Case> = own.chain(old).collect();
        let files = files_of(tests.iter().copied());
        let candidates = self.candidates();
        let mut is_exhaustive = candidates.len() <= MOST_TRIES;
        let mut survivors = Vec::new();
        for candidate in candidates.iter().take(MOST_TRIES) {
            if survivors.len() == MOST_SURVIVORS {
                is_exhaustive = false;
                break;
            }
            let edit =
                candidate.file.rewrite(self.lab.workspace.repository(), &candidate.mutant.text)?;
            let tree = self.lab.workspace.edit_tree(self.claim.tree, &[edit])?;
            let timeout = PATIENCE + 3 * self.lab.longest_run;
            let results = self.lab.run_within(
                timeout,
                "the new tests on a mutant",
                &tree,
                files.as_deref(),
            )?;
            let has = |status| tests.iter().any(|case| results.status_of(case) == Some(status));
            if has(Status::Failed) {
                self.evidence().mutation = Probe::Pass;
                return Ok(());
            } else if has(Status::Passed)
                && results.trouble().is_none()
                && results.load_errors().is_empty()
            {
                survivors.push(candidate);
            }
        }
        let asserts = |case: &&Case| lineage.new_item(case).is_none_or(|(_, item)| item.asserts);
        // Mutants of code that the tests never meant to reach say nothing against them.
        let is_telling =
            is_exhaustive || survivors.iter().any(|it| it.is_named) || !tests.iter().any(asserts);
        self.evidence().mutation = if survivors.is_empty() {
            Probe::NotChecked("nothing in the new code could be mutated".to_owned())
        } else if is_telling {
            self.object(Fault::AssertsNothing, "", describe(&survivors));
            Probe::Fail
        } else {
            Probe::NotChecked(format!("the new tests reach none of {} mutants", survivors.len()))
        };
        Ok(())
    }

    /// Functions that the tests name come first, and the files take turns.
    fn candidates(&self) -> Vec<Candidate<'a>> {
        let test_text: String = (self.change.files.iter().filter(|file| file.changes_tests()))
            .flat_map(|file| {
                let text = file.new_syntax().map_or("", |syntax| syntax.text());
                let tests = file.new.iter().flat_map(|version| version.tests());
                tests.filter_map(move |test| text.get(test.range))
            })
            .collect();
        let words: std::collections::HashSet<&str> =
            test_text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let mut ranked = Vec::new();
        for file in self.change.files.iter().filter(|file| file.changes_source()) {
            let mutants =
                file.new_syntax().map(|it| it.mutants(&file.added_lines)).unwrap_or_default();
            let old_text = file.old_syntax().map_or("", |syntax| syntax.text());
            for (rank, mutant) in mutants.into_iter().enumerate() {
                let function = mutant.function.as_deref();
                let is_named = function.is_some_and(|name| words.contains(name));
                let is_old = function.is_some_and(|name| old_text.contains(name));
                ranked.push(((!is_named, is_old, rank), Candidate { file, mutant, is_named }));
            }
        }
        ranked.sort_by_key(|(order, _)| *order);
        ranked.into_iter().map(|(_, candidate)| candidate).collect()
    }
}

fn describe(survivors: &[&Candidate]) -> String {
    let lines = survivors.iter().take(5).map(|Candidate { file, mutant, .. }| {
        format!("\n- {}:{}: {}", file.path, mutant.line, mutant.description)
    });
    format!("They caught none of these changes:{}", lines.collect::<String>())
}
