//! The rules from a step's commit on: the analysers, the reviews, and the revisions they ask for.

use std::path::Path;

use super::step::Feedback;
use super::{Assessment, CurrentWork, RunProgress, Stage, State, StepCommit};
use crate::checks::{Analysis, Finding};
use crate::config::Role;
use crate::proof::{Proof, Violation};
use crate::roles::{Complaint, Step};
use crate::text;
use crate::workspace::CommitId;

impl State {
    pub(super) fn after_commit(&mut self, id: CommitId) {
        self.own_commits.push(id.clone());
        let (step, is_new) = (self.commit_subject(), id != *self.tip().0);
        let kept = self.commits_kept();
        let progress = &mut self.progress;
        if is_new {
            progress.commits.truncate(kept);
            progress.commits.push(StepCommit { id, tree: progress.tree.clone(), step });
        }
        progress.keep_evidence();
        progress.steps_done += usize::from(!progress.work.is_revision);
        progress.assessment = Assessment::default();
        if self.progress.steps_done < self.step_count() {
            self.begin_step();
        } else if self.must_renew_proof()
            || (self.progress.commits.len() > 1 && !self.progress.work.is_revision)
        {
            // A later step may have rewritten the tests that proved an earlier one.
            self.begin_revision();
        } else {
            self.stage = Stage::Analyse;
        }
    }

    /// How many commits stay below the next one. A revision takes the place of the last.
    pub fn commits_kept(&self) -> usize {
        let RunProgress { work, must_squash, commits, .. } = &self.progress;
        match (work.is_revision, must_squash) {
            (false, _) => commits.len(),
            (true, false) => commits.len().saturating_sub(1),
            (true, true) => 0,
        }
    }

    pub fn commit_subject(&self) -> Step {
        match self.progress.commits.get(self.commits_kept()..).unwrap_or_default() {
            [] => self.step(),
            [replaced] => replaced.step.clone(),
            _ => Step { title: self.start.title.clone(), ..Default::default() },
        }
    }

    pub(super) fn after_analysis(&mut self, analysis: Analysis, test_files: Vec<String>) {
        self.progress.assessment.analysis = Some(analysis);
        self.progress.assessment.test_files = test_files;
        let ground = |finding: &Finding| (Violation::of_finding(finding), finding.to_string());
        let grounds: Vec<_> = self.blocking_findings().map(ground).collect();
        if grounds.is_empty() {
            self.begin_review();
        } else if !self.request_exception(grounds) {
            self.revise_for_findings();
        }
    }

    fn blocking_findings(&self) -> impl Iterator<Item = &Finding> {
        let analysis = self.progress.assessment.analysis.iter();
        analysis.flat_map(Analysis::findings).filter(|finding| finding.blocking)
    }

    pub(super) fn revise_for_findings(&mut self) {
        let has_secret = self.blocking_findings().any(Finding::is_secret);
        let address = |it: &Finding| (self.author_of(it.file.as_deref()), Complaint::new(it, ""));
        let feedback = self.blocking_findings().map(address).collect();
        self.progress.must_squash |= has_secret;
        self.progress.failed_analyses += 1;
        self.revise(feedback, self.progress.failed_analyses, "the analysers still object");
    }

    pub(super) fn begin_review(&mut self) {
        if self.start.is_thorough && self.progress.assessment.survey.is_none() {
            self.stage = Stage::Mutate;
        } else {
            self.stage = Stage::Review;
            self.weigh_reviews();
        }
    }

    pub(super) fn weigh_reviews(&mut self) {
        if !self.open_reviews().is_empty() {
            return;
        }
        let Assessment { review, audit, .. } = &self.progress.assessment;
        let mut feedback = Vec::new();
        for (role, review) in [(Role::Reviewer, review), (Role::Security, audit)] {
            let Some(review) = review.as_ref().filter(|review| review.blocks()) else { continue };
            let blocking = review.findings.iter().filter(|finding| finding.blocks());
            feedback.extend(
                blocking.map(|it| (self.author_of(it.file.as_deref()), Complaint::new(it, ""))),
            );
            if review.findings.is_empty() {
                feedback.push((
                    Role::Coder,
                    Complaint::new(format!("the {role} role asks for changes"), &review.summary),
                ));
            }
        }
        if feedback.is_empty() {
            self.stage = Stage::Accept;
            return;
        }
        self.progress.failed_reviews += 1;
        self.revise(feedback, self.progress.failed_reviews, "the review still objects");
    }

    /// An agent may give a path from the project's folder, or an absolute one.
    fn author_of(&self, file: Option<&str>) -> Role {
        let file = Path::new(file.unwrap_or("/").trim_start_matches("./"));
        let is_it = |test: &String| {
            file.ends_with(test) || (file.file_name().is_some() && Path::new(test).ends_with(file))
        };
        if self.has_test_writer() && self.progress.assessment.test_files.iter().any(is_it) {
            Role::TestWriter
        } else {
            Role::Coder
        }
    }

    pub(super) fn has_test_writer(&self) -> bool {
        self.progress.last_agents.contains_key(&Role::TestWriter)
    }

    fn revise(&mut self, feedback: Vec<Feedback>, round: u32, objection: &str) {
        self.begin_revision();
        self.send_back(feedback);
        if round >= self.start.max_iterations && matches!(self.stage, Stage::Ask(_)) {
            let rounds = text::count(round as usize, "round");
            self.reject(format!("{objection} after {rounds}"), self.stage.clone());
        }
    }

    /// The work in hand becomes the whole change, to be proved again from [`Self::red_base`].
    pub(super) fn begin_revision(&mut self) {
        let has_writer = self.has_test_writer();
        let evidence = self.progress.own_evidence();
        let is_waived = evidence.proof == Some(Proof::Waived) && evidence.red_green.is_empty();
        let waiver = is_waived.then(|| evidence.waivers.join("; "));
        let RunProgress { work, tree, .. } = &mut self.progress;
        *work = CurrentWork {
            is_revision: true,
            approved: tree.clone(),
            has_writer,
            waiver,
            last_editor: work.last_editor,
            ..CurrentWork::default()
        };
        self.stage = Stage::Green;
    }
}
