//! Mutants of every changed function, for as long as the budget lasts. It informs and never blocks.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{Evidence, Lab, Mark, Statement};
use crate::error::Result;
use crate::gates::change::{Change, File};
use crate::gates::runners::Status;
use crate::gates::syntax::Mutant;
use crate::text::count;
use crate::workspace::TreeId;

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Survey {
    pub caught: usize,
    /// Each says where, and what was changed.
    pub survivors: Vec<String>,
    /// For lack of time.
    pub untried: usize,
}

enum Fate {
    Caught,
    Survived,
    DoesNotCompile,
}

pub fn survey(lab: &mut Lab, base: &TreeId, tree: &TreeId, evidence: &Evidence) -> Result<Survey> {
    let (change, start) = (lab.change(base, tree)?, Instant::now());
    let (own_tests, mut survey) = (change.test_files(), Survey::default());
    for (file, mutant) in mutants(&change) {
        if start.elapsed() >= lab.config.limits.mutation_time.0 {
            survey.untried += 1;
            continue;
        }
        let edit = file.rewrite(lab.workspace.repository(), &mutant.text)?;
        let mutated = lab.workspace.edit_tree(tree, &[edit])?;
        let fate = match try_on(lab, &mutated, Some(&own_tests), evidence)? {
            Fate::Survived if lab.suites.iter().any(|it| it.can_select()) => {
                try_on(lab, &mutated, None, evidence)?
            }
            fate => fate,
        };
        match fate {
            Fate::Caught => survey.caught += 1,
            Fate::Survived => survey
                .survivors
                .push(format!("{}:{}: {}", file.path, mutant.line, mutant.description)),
            Fate::DoesNotCompile => {}
        }
    }
    Ok(survey)
}

/// Every function has its first mutant tried before any has its second.
fn mutants(change: &Change) -> Vec<(&File, Mutant)> {
    let (mut ranked, mut counts) = (Vec::new(), HashMap::new());
    for file in change.files.iter().filter(|file| file.changes_source()) {
        for mutant in file.new_syntax().map(|it| it.mutants(&file.added_lines)).unwrap_or_default()
        {
            let rank: &mut usize = counts.entry((&file.path, mutant.function.clone())).or_default();
            *rank += 1;
            ranked.push((*rank, (file, mutant)));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, mutant)| mutant).collect()
}

fn try_on(
    lab: &mut Lab,
    tree: &TreeId,
    files: Option<&[String]>,
    evidence: &Evidence,
) -> Result<Fate> {
    // The whole suite may rightly take far longer than anything that ran so far.
    let results = match files {
        Some(_) => lab.run_within(
            PATIENCE + 3 * lab.longest_run,
            "the new tests on a mutant",
            tree,
            files,
        )?,
        None => lab.run("the whole suite on a mutant", tree, None)?,
    };
    let is_news =
        |name: &String| !evidence.old_failures.contains(name) && !evidence.flaky.contains(name);
    Ok(if results.timed_out() || results.with(Status::Failed).any(|case| is_news(&case.id)) {
        Fate::Caught
    } else if results.trouble().is_some() || results.failures().iter().any(is_news) {
        Fate::DoesNotCompile
    } else {
        Fate::Survived
    })
}

impl Survey {
    pub fn statement(&self) -> Statement {
        let tried = self.caught + self.survivors.len();
        let mut text = match tried {
            0 => "mutants of the changed functions: not checked: none could be run".to_owned(),
            _ => format!("the tests catch {} of {}", self.caught, count(tried, "mutant")),
        };
        if self.untried > 0 {
            text += &format!("; limits.mutation_time left {} untried", self.untried);
        }
        let is_clean = tried > 0 && self.survivors.is_empty() && self.untried == 0;
        Statement::new(if is_clean { Mark::Good } else { Mark::Weak }, text).about(&self.survivors)
    }
}
