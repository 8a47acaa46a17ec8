//! The rules from a step's commit on: the analysers, the reviews, and the revisions they ask for.

use std::path::Path;

use super::send_back::AddressedComplaint;
use super::{Assessment, CurrentWork, RunProgress, State, StepCommit, Trigger};
use crate::checks::{Analysis, Finding};
use crate::config::Role;
use crate::pipeline::RunParent;
use crate::proof::{RedStatus, Violation};
use crate::roles::{Complaint, Step};
use crate::text;
use crate::workspace::CommitId;

impl State {
    pub(super) fn after_commit(&mut self, id: CommitId) -> Trigger {
        self.own_commits.push(id.clone());
        let (step, is_new) = (self.commit_subject(), id != *self.tip().0);
        let kept = self.commits_kept();
        let progress = &mut self.progress;
        if is_new {
            progress.commits.truncate(kept);
            progress.accepted_commits = progress.accepted_commits.min(kept);
            progress.commits.push(StepCommit { id, tree: progress.tree.clone(), step });
        }
        progress.keep_evidence();
        if is_new {
            progress.drop_unseen_own_tests();
        }
        if !progress.work.is_whole_change {
            progress.steps_done += 1;
        }
        progress.assessment = Assessment::default();
        if self.are_steps_done() && self.progress.has_outdated_proof {
            // Only a revision that was proved from the run's base renews the proof of every commit.
            let was_follow_up = self.progress.follow_up.take().is_some();
            self.progress.has_outdated_proof = was_follow_up || !self.progress.work.is_whole_change;
            if was_follow_up {
                self.expect_parents_evidence();
            }
        }
        Trigger::Committed
    }

    /// Whether the commits must be proved as a whole before anything else judges them. A later step
    /// may have rewritten the tests that proved an earlier one.
    pub(super) fn needs_whole_proof(&self) -> bool {
        let RunProgress { has_outdated_proof, commits, work, .. } = &self.progress;
        let has_steps = commits.len() > 1 || self.progress.own_evidence().lacks_suites;
        *has_outdated_proof || (has_steps && !work.is_whole_change)
    }

    /// How many commits stay below the next one. A revision takes the place of the last, unless
    /// that is fixed.
    pub fn commits_kept(&self) -> usize {
        let RunProgress { work, must_squash, commits, .. } = &self.progress;
        if !work.is_whole_change {
            commits.len()
        } else if *must_squash {
            self.fixed_commits()
        } else {
            commits.len().saturating_sub(1).max(self.fixed_commits())
        }
    }

    /// The step that the next commit is named after. A squashed commit is named after the task.
    pub fn commit_subject(&self) -> Step {
        match self.progress.commits.get(self.commits_kept()..).unwrap_or_default() {
            [] => self.step(),
            [replaced] => replaced.step.clone(),
            _ => Step { title: self.start.title.clone(), ..Default::default() },
        }
    }

    pub(super) fn after_analysis(&mut self, analysis: Analysis, tests: Vec<String>) -> Trigger {
        self.progress.assessment.analysis = Some(analysis);
        self.progress.assessment.test_files = tests;
        let gate_objection =
            |finding: &Finding| (Violation::of_finding(finding), finding.to_string());
        let objections: Vec<_> = self.blocking_findings().map(gate_objection).collect();
        if objections.is_empty() {
            return Trigger::ChecksPassed;
        }
        if self.is_writers_gap_round() {
            return self.revise_for_findings();
        }
        self.request_exception(objections).unwrap_or_else(|| self.revise_for_findings())
    }

    fn blocking_findings(&self) -> impl Iterator<Item = &Finding> {
        let analysis = self.progress.assessment.analysis.iter();
        analysis.flat_map(Analysis::findings).filter(|finding| finding.blocking)
    }

    /// Sends the change back for the analysers' blocking findings.
    pub(super) fn revise_for_findings(&mut self) -> Trigger {
        let has_secret = self.blocking_findings().any(Finding::is_secret);
        let address = |it: &Finding| self.feedback_for(it.file.as_deref(), it);
        let mut feedback: Vec<_> = self.blocking_findings().map(address).collect();
        self.progress.must_squash |= has_secret;
        // The change had no finding before the round, so any is the test writer's doing.
        if self.is_writers_gap_round() {
            self.work_on_whole_change();
            let complaints = feedback.iter().map(|(_, complaint)| complaint.clone()).collect();
            if let Some(trigger) = self.fault_writer(complaints) {
                return trigger;
            }
        }
        // A finding in a test may only follow from one in the source, as an untyped call does.
        let (all, is_for_coder) = (feedback.len(), feedback.iter().any(|it| it.0 == Role::Coder));
        if is_for_coder && self.progress.assessment.is_coder_first {
            feedback.retain(|(role, _)| *role == Role::Coder);
        }
        // The test writer's turn for what is left belongs to the same round.
        let is_same_round = self.progress.has_put_off_findings && !is_for_coder;
        self.progress.has_put_off_findings = feedback.len() < all;
        self.progress.failed_analyses += u32::from(!is_same_round);
        self.revise(feedback, self.progress.failed_analyses, "the analysers still object")
    }

    /// Approves the change or sends it back, once all the reviews are in.
    pub(super) fn weigh_reviews(&mut self) -> Trigger {
        let Assessment { review, audit, .. } = &self.progress.assessment;
        let mut feedback = Vec::new();
        for (role, review) in [(Role::Reviewer, review), (Role::Security, audit)] {
            let Some(review) = review.as_ref().filter(|review| review.blocks()) else { continue };
            let blocking = review.findings.iter().filter(|finding| finding.blocks());
            feedback.extend(blocking.map(|it| self.feedback_for(it.file.as_deref(), it)));
            if review.findings.is_empty() {
                let what = format!("the {role} role asks for changes");
                feedback.push((Role::Coder, Complaint::new(what, &review.summary)));
            }
        }
        self.keep_reviews(feedback.is_empty());
        if feedback.is_empty() {
            return Trigger::Approved;
        }
        self.progress.failed_reviews += 1;
        self.revise(feedback, self.progress.failed_reviews, "the review still objects")
    }

    /// The complaint for a finding, addressed to the role that answers for its file. An agent may
    /// give that path relative to the project, or absolute.
    pub(super) fn feedback_for(
        &self,
        file: Option<&str>,
        finding: impl ToString,
    ) -> AddressedComplaint {
        let file = Path::new(file.unwrap_or("/").trim_start_matches("./"));
        let is_it = |test: &String| {
            file.ends_with(test) || (file.file_name().is_some() && Path::new(test).ends_with(file))
        };
        let is_test = self.progress.assessment.test_files.iter().any(is_it);
        let role = if is_test && self.has_test_writer() { Role::TestWriter } else { Role::Coder };
        (role, Complaint::new(finding, ""))
    }

    /// Whether the test writer has had any turn in this run, or has proved its parent's change.
    pub(super) fn has_test_writer(&self) -> bool {
        let has_tests = |parent: &RunParent| !parent.inherited.evidence.red_green.is_empty();
        self.progress.last_agents.contains_key(&Role::TestWriter)
            || self.start.parent.as_deref().is_some_and(has_tests)
    }

    /// Begins a revision with this feedback, or gives up if `round` is the last one allowed.
    pub(super) fn revise(
        &mut self,
        issues: Vec<AddressedComplaint>,
        round: u32,
        objection: &str,
    ) -> Trigger {
        self.work_on_whole_change();
        match self.send_back(issues) {
            Trigger::SentTo(role) if round >= self.start.max_iterations => {
                let reason = format!("{objection} after {}", text::count(round as usize, "round"));
                Trigger::GaveUp { role, reason }
            }
            trigger => trigger,
        }
    }

    /// Makes the whole change the current work, to be proved again from [`Self::red_base`].
    pub(super) fn work_on_whole_change(&mut self) {
        let has_writer = self.has_test_writer();
        let evidence = self.progress.own_evidence();
        let is_waived =
            evidence.red_status == Some(RedStatus::Waived) && evidence.red_green.is_empty();
        let waiver = is_waived.then(|| evidence.waivers.join("; "));
        let RunProgress { work, tree, .. } = &mut self.progress;
        *work = CurrentWork {
            is_whole_change: true,
            frozen_tree: tree.clone(),
            has_writer,
            waiver,
            last_editor: work.last_editor,
            ..CurrentWork::default()
        };
    }
}
