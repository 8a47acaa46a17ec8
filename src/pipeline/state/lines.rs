//! The rules for the line proof: when it runs, what the requirements need, and what becomes of the
//! things that it names. `gap_round.rs` has the round in which the test writer closes the gaps.

use std::collections::{BTreeMap, BTreeSet};

use super::send_back::AddressedComplaint;
use super::{GapRound, RunProgress, State, Trigger};
use crate::config::Role;
use crate::proof::{
    CheckedRequirement, Fault, LineProof, TaskRequirement, Unproved, UnprovedReason,
};
use crate::roles::{Complaint, CoveringTests};
use crate::workspace::TreeId;

/// What a run remembers for the line proof from one commit to the next.
#[derive(Debug, Clone, Default)]
pub struct LineProgress {
    pub last: Option<LastLineProof>,
    /// The tests that the test writer has named for each requirement, by the requirement's words.
    pub covers: BTreeMap<String, BTreeSet<String>>,
    /// The ids of the tests that failed in a revision, such as the gap round, until the code was
    /// changed.
    pub mended_tests: BTreeSet<String>,
    /// The trees that the test writer has handed in outside a gap round.
    pub writers_trees: Vec<TreeId>,
    /// The gap round, while it lasts.
    pub round: Option<GapRound>,
    /// The test writer's last reply in the gap round. There is one round for a run and one for each
    /// follow-up, so there is none while this is set.
    pub gap_reply: Option<String>,
    /// How often `tests.unproved = "block"` has sent the change back.
    pub times_blocked: u32,
    /// The tree that it last sent back.
    pub blocked_tree: Option<TreeId>,
}

/// The newest line proof, from which the next one starts.
#[derive(Debug, Clone)]
pub struct LastLineProof {
    pub tree: TreeId,
    /// The result, without the entries for requirements.
    pub lines: LineProof,
    /// How many tests had been retired by then.
    retirements: usize,
    /// Whether it left lines not checked and the run was resumed since, perhaps with more time.
    is_worth_repeating: bool,
}

impl State {
    pub(super) fn needs_line_proof(&self) -> bool {
        self.start.proves_lines && self.progress.assessment.lines.is_none()
    }

    /// The line proof of the newest tree, if there is one that need not be repeated.
    pub fn known_line_proof(&self) -> Option<&LineProof> {
        let (progress, last) = (&self.progress, self.progress.lines.last.as_ref()?);
        let is_current = last.tree == progress.tree && last.retirements == progress.retired.len();
        (is_current && !last.is_worth_repeating).then_some(&last.lines)
    }

    /// The requirements that need a test. A route on which no test has to be red has none.
    pub fn requirements_to_test(&self) -> &[String] {
        let has_red = self.route.is_some_and(|route| route.has(Role::TestWriter));
        if has_red { &self.requirements } else { &[] }
    }

    /// Each of [`Self::requirements_to_test`], with the tests that have been named for it.
    pub fn requirements_with_tests(&self) -> Vec<TaskRequirement<'_>> {
        let tests = |words: &String| self.progress.lines.covers.get(words).into_iter().flatten();
        let requirements = self.requirements_to_test().iter();
        requirements
            .map(|words| TaskRequirement {
                words,
                tests: tests(words).map(String::as_str).collect(),
            })
            .collect()
    }

    /// Adds the tests that the test writer names to those that it has named before.
    pub(super) fn note_covers(&mut self, covers: &[CoveringTests]) {
        for CoveringTests { requirement, tests } in covers {
            if let Some(words) = self.requirements.get(requirement.wrapping_sub(1)) {
                let known = self.progress.lines.covers.entry(words.clone()).or_default();
                known.extend(tests.iter().cloned());
            }
        }
    }

    /// The requirements with their tests, once the newest attempt has had its line proof.
    pub fn checked_requirements(&self) -> &[CheckedRequirement] {
        let assessment = &self.progress.assessment;
        if assessment.lines.is_some() && self.is_proved() { &assessment.requirements } else { &[] }
    }

    /// Follows the tests that fail in a revision, from the proof's objections to each attempt. Only
    /// those count as mended that came to pass without another edit by their writer.
    pub(super) fn note_mended_tests(&mut self) {
        let RunProgress { work, lines, .. } = &mut self.progress;
        let with = |fault| work.objections.iter().filter(move |it| it.fault == fault);
        if work.is_whole_change && work.last_editor == Some(Role::TestWriter) {
            work.failed_after_writer = with(Fault::Failing).map(|it| it.subject.clone()).collect();
        }
        let flaky: BTreeSet<_> = with(Fault::Flaky).map(|it| &it.subject).collect();
        work.failed_after_writer.retain(|test| !flaky.contains(test));
        if work.objections.is_empty() {
            lines.mended_tests.extend(work.failed_after_writer.drain(..));
        }
    }

    pub(super) fn after_line_proof(
        &mut self,
        tree: TreeId,
        lines: LineProof,
        requirements: Vec<CheckedRequirement>,
    ) -> Trigger {
        if let Some(trigger) = self.refuse_weaker_tests(&lines) {
            return trigger;
        }
        let progress = &mut self.progress;
        let (mut own, retirements) = (lines.clone(), progress.retired.len());
        own.unproved.retain(|it| it.reason != UnprovedReason::Requirement);
        progress.lines.last =
            Some(LastLineProof { tree, lines: own, retirements, is_worth_repeating: false });
        progress.assessment.lines = Some(lines);
        progress.assessment.requirements = requirements;
        Trigger::ChecksPassed
    }

    /// Has the next line proof go on where the last one stopped, if that left lines not checked.
    /// Returns whether it did.
    pub(super) fn reopen_unchecked_lines(&mut self) -> bool {
        let Some(last) = &mut self.progress.lines.last else { return false };
        let mut reasons = last.lines.unproved.iter().map(|it| it.reason);
        last.is_worth_repeating = reasons.any(|it| it == UnprovedReason::NotChecked);
        last.is_worth_repeating
    }

    /// Ends any gap round, and decides on what the line proof names. `None` lets the change go on.
    pub(super) fn weigh_lines(&mut self) -> Option<Trigger> {
        self.progress.lines.round = None;
        self.begin_gap_round().or_else(|| self.revise_for_lines())
    }

    /// The entries of the line proof that keep the change from being accepted.
    pub fn blocking_lines(&self) -> Vec<&Unproved> {
        let lines = self.progress.assessment.lines.iter().filter(|_| self.start.blocks_unproved);
        lines.flat_map(|lines| lines.blocking(&self.progress.retired)).collect()
    }

    /// Sends the change back for [`Self::blocking_lines`], if there are any.
    fn revise_for_lines(&mut self) -> Option<Trigger> {
        let entries = self.blocking_lines();
        if entries.is_empty() {
            return None;
        }
        let feedback: Vec<_> = entries.into_iter().filter_map(|it| self.who_mends(it)).collect();
        if feedback.is_empty() {
            return Some(Trigger::LinesNotChecked);
        }
        let lines = &mut self.progress.lines;
        lines.times_blocked += 1;
        lines.blocked_tree = Some(self.progress.tree.clone());
        let (round, objection) = (lines.times_blocked, "the line proof still objects");
        Some(self.revise(feedback, round, objection))
    }

    /// The complaint for an entry, addressed to the role that can mend it, if any role can.
    fn who_mends(&self, entry: &Unproved) -> Option<AddressedComplaint> {
        use UnprovedReason::*;
        // Lines for which the test writer has found no test may be lines that the task can do
        // without.
        let has_stalled = self.progress.lines.blocked_tree.as_ref() == Some(&self.progress.tree);
        let to = |role, advice: &str| (role, Complaint::new(format!("{entry}{advice}"), ""));
        Some(match entry.reason {
            NotChecked => return None,
            Untested if has_stalled => to(
                Role::Coder,
                "; add a test, or remove these lines if the task does not need them",
            ),
            Requirement => {
                let why = self.progress.assessment.why_not_met(&entry.detail);
                (Role::TestWriter, Complaint::new(entry, why))
            }
            Untested | ReadsSource | Order => to(Role::TestWriter, ""),
            Expectation => to(Role::TestWriter, "; retire the test if the task asks for that"),
            Fitted => to(Role::Coder, ""),
            Stub | Litter | Import | Swallowed => self.feedback_for(entry.file.as_deref(), entry),
        })
    }
}
