//! Tries the mutants of every changed function, for as long as `limits.mutation_time` lasts. The
//! report informs the user and never rejects a change.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::mutation_probe::{describe, mutants_of};
use super::variant::{PassingTests, VariantOutcome, mutant_edit};
use super::{Evidence, Mark, ProofContext, Statement};
use crate::change::{Change, ChangedFile};
use crate::error::Result;
use crate::process::Moment;
use crate::syntax::Mutant;
use crate::testing::TestRequest;
use crate::text::count;
use crate::workspace::TreeId;

/// How the tests did against the mutants of every changed function.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct MutationReport {
    /// The number of mutants on which a test failed.
    pub caught: usize,
    /// The mutants that no test caught, each with its place and what it changes.
    pub survivors: Vec<String>,
    /// The number of mutants that were not tried, for lack of time or memory.
    pub untried: usize,
    /// The number of mutants on which the tests did not end, which is not the same as catching
    /// them.
    pub timed_out: usize,
}

/// Tries each mutant on the change's own tests, and on the whole suite if it survives those.
pub fn test_mutants(
    context: &mut ProofContext,
    base: &TreeId,
    tree: &TreeId,
    evidence: &Evidence,
) -> Result<MutationReport> {
    let (change, start) = (context.change(base, tree)?, Moment::now());
    let (own_tests, mut report) = (change.test_files(), MutationReport::default());
    for (file, mutant) in mutants(&change, &mut report.untried) {
        if start.elapsed() >= context.config.limits.mutation_time.0 {
            report.untried += 1;
            continue;
        }
        let edits = [mutant_edit(context.repository, file, &mutant)?];
        let is_selective = context.tests.is_selective(Some(&own_tests));
        let mut try_on = |files| {
            // The tests first run on the right source, to show which pass and how long they take.
            // The executor remembers that run for the later mutants.
            let request = TestRequest::new("the tests before any mutant", tree)
                .for_probe("mutation")
                .files(files);
            let results = &context.tests.run(request.as_control())?;
            let cases =
                &Vec::from_iter(results.passed().filter(|it| !evidence.flaky.contains(&it.id)));
            PassingTests { tree, results, cases, files, picked: None }.try_on(context, &edits)
        };
        let mut outcome = try_on(Some(own_tests.as_slice()))?;
        if outcome == VariantOutcome::Survived && is_selective {
            outcome = try_on(None)?;
        }
        match outcome {
            VariantOutcome::Caught => report.caught += 1,
            VariantOutcome::Survived => report.survivors.push(describe(file, &mutant)),
            VariantOutcome::TimedOut => report.timed_out += 1,
            VariantOutcome::DidNotRun => {}
        }
    }
    Ok(report)
}

/// The change's mutants, with the first mutant of every function before the second of any. Each
/// mutant holds a copy of its file, so those that do not fit in memory are left out and counted in
/// `dropped`.
fn mutants<'c>(change: &'c Change, dropped: &mut usize) -> Vec<(&'c ChangedFile, Mutant)> {
    const MOST_BYTES: usize = 48 << 20;
    let (mut ranked, mut counts, mut bytes) = (Vec::new(), HashMap::new(), 0);
    for file in change.changed_sources() {
        for mutant in mutants_of(file) {
            let rank: &mut usize = counts.entry((&file.path, mutant.function.clone())).or_default();
            *rank += 1;
            bytes += mutant.text.len();
            ranked.push((*rank, (file, mutant)));
        }
        if bytes > MOST_BYTES {
            ranked.sort_by_key(|(rank, _)| *rank);
            while bytes > MOST_BYTES / 2
                && let Some((_, (_, last))) = ranked.pop()
            {
                bytes -= last.text.len();
                *dropped += 1;
            }
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, mutant)| mutant).collect()
}

impl MutationReport {
    /// The report as one line of the result, with the survivors as its items.
    pub fn statement(&self) -> Statement {
        let tried = self.caught + self.survivors.len();
        let mut text = match tried {
            0 => "mutants of the changed functions: not checked: none could be run".to_owned(),
            _ => format!("the tests catch {} of {}", self.caught, count(tried, "mutant")),
        };
        if self.untried > 0 {
            text += &format!("; limits.mutation_time left {} untried", self.untried);
        }
        if self.timed_out > 0 {
            text += &format!("; they timed out on {}, which shows nothing", self.timed_out);
        }
        let is_clean = tried > 0 && self.survivors.is_empty() && self.untried + self.timed_out == 0;
        Statement::new(if is_clean { Mark::Good } else { Mark::Weak }, text).about(&self.survivors)
    }
}
