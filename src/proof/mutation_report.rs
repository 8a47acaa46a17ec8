//! Mutants of every changed function, for as long as the budget lasts. It informs and never blocks.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::mutation_probe::{describe, mutants_of};
use super::variant::{Detectors, VariantOutcome};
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
    pub caught: usize,
    /// Each says where, and what was changed.
    pub survivors: Vec<String>,
    /// How many were not tried, for lack of time.
    pub untried: usize,
    /// The tests did not end on these, which is not the same as catching them.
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
        let edits = [file.rewrite(context.repository, &mutant.text)?];
        let is_selective = context.tests.is_selective(Some(&own_tests));
        let mut try_on = |files| {
            // The same tests run on the right source first, once, to show which pass and how long they take.
            let request = TestRequest::new("the tests before any mutant", tree).files(files);
            let results = &context.tests.run(request)?;
            let cases =
                &Vec::from_iter(results.passed().filter(|it| !evidence.flaky.contains(&it.id)));
            Detectors { tree, results, cases, files }.try_on(context, &edits)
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

/// Every function has its first mutant tried before any has its second. Also counts how many
/// were dropped: each has a copy of its file, so a large change has more than fit in memory.
fn mutants<'c>(change: &'c Change, dropped: &mut usize) -> Vec<(&'c ChangedFile, Mutant)> {
    const MOST_BYTES: usize = 48 << 20;
    let (mut ranked, mut counts, mut bytes) = (Vec::new(), HashMap::new(), 0);
    for file in change.files.iter().filter(|file| file.changes_source()) {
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
                (bytes, *dropped) = (bytes - last.text.len(), *dropped + 1);
            }
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, mutant)| mutant).collect()
}

impl MutationReport {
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
