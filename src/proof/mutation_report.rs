//! Mutants of every changed function, for as long as the budget lasts. It informs and never blocks.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::mutant::{MutantOutcome, MutantTests, try_mutant};
use super::{Evidence, Mark, ProofContext, Statement};
use crate::change::{Change, File};
use crate::error::Result;
use crate::process::Moment;
use crate::runner::{TestCase, TestStatus};
use crate::syntax::Mutant;
use crate::testing::TestRequest;
use crate::text::count;
use crate::workspace::TreeId;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct MutationReport {
    pub caught: usize,
    /// Each says where, and what was changed.
    pub survivors: Vec<String>,
    /// For lack of time.
    pub untried: usize,
    /// The tests did not end on these, which is not the same as catching them.
    pub timed_out: usize,
}

pub fn test_mutants(
    context: &mut ProofContext,
    base: &TreeId,
    tree: &TreeId,
    evidence: &Evidence,
) -> Result<MutationReport> {
    let (change, start) = (context.change(base, tree)?, Moment::now());
    let (own_tests, mut report) = (change.test_files(), MutationReport::default());
    let (mutants, dropped) = mutants(&change);
    report.untried = dropped;
    for (file, mutant) in mutants {
        if start.elapsed() >= context.config.limits.mutation_time.0 {
            report.untried += 1;
            continue;
        }
        let texts = [(file, &mutant.text)];
        let mut outcome = try_on(context, tree, &texts, Some(&own_tests), evidence)?;
        if outcome == MutantOutcome::Survived && context.tests.is_selective(Some(&own_tests)) {
            outcome = try_on(context, tree, &texts, None, evidence)?;
        }
        match outcome {
            MutantOutcome::Caught => report.caught += 1,
            MutantOutcome::Survived => report
                .survivors
                .push(format!("{}:{}: {}", file.path, mutant.line, mutant.description)),
            MutantOutcome::TimedOut => report.timed_out += 1,
            MutantOutcome::DidNotRun => {}
        }
    }
    Ok(report)
}

/// Every function has its first mutant tried before any has its second. Also returns how many
/// were dropped: each has a copy of its file, so a large change has more than fit in memory.
fn mutants(change: &Change) -> (Vec<(&File, Mutant)>, usize) {
    const MOST_BYTES: usize = 48 << 20;
    let (mut bytes, mut dropped) = (0, 0);
    let (mut ranked, mut counts) = (Vec::new(), HashMap::new());
    for file in change.files.iter().filter(|file| file.changes_source()) {
        for mutant in file.new_syntax().map(|it| it.mutants(&file.added_lines)).unwrap_or_default()
        {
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
                (bytes, dropped) = (bytes - last.text.len(), dropped + 1);
            }
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    (ranked.into_iter().map(|(_, mutant)| mutant).collect(), dropped)
}

/// The same tests run on the right source first, once, to show which pass and how long they take.
fn try_on(
    context: &mut ProofContext,
    tree: &TreeId,
    texts: &[(&File, impl AsRef<str>)],
    files: Option<&[String]>,
    evidence: &Evidence,
) -> Result<MutantOutcome> {
    let results =
        context.tests.run(TestRequest::new("the tests before any mutant", tree).files(files))?;
    let mut cases: Vec<&TestCase> = results.with(TestStatus::Passed).collect();
    cases.retain(|case| !evidence.flaky.contains(&case.id));
    try_mutant(context, texts, &MutantTests { tree, results: &results, cases: &cases, files })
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
