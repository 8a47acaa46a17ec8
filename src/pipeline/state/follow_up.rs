//! The rules of a follow-up run, which `sync` or `revise` begins from an accepted run.
//!
//! For `sync`, the merged tree is the first attempt at the whole change. For `revise`, the branch's
//! newest commit counts as an accepted result, and the steps follow it as a note's follow-up does.

use std::collections::{BTreeMap, BTreeSet};

use super::step::UNTESTABLE;
use super::{FollowUp, RunProgress, State, StepCommit, Trigger};
use crate::config::Role;
use crate::pipeline::{Inheritance, RunParent, SyncPlan, TestedRequirement};
use crate::proof::{Evidence, Fault, Objection, RedStatus, Unproved};
use crate::roles::{Complaint, Feedback, FeedbackAnswer, Route, Step};
use crate::workspace::TreeId;

const HOW_TO_RESOLVE: &str = "Between git's markers, the first side is this branch's and the \
    second is the other's. Keep what both mean, and leave no marker. Resolve those in tests too: \
    keeping the tests of both sides needs no arbiter. A file without markers has one side's content \
    for now, and `git show COMMIT:PATH` prints either side's.";

/// The part of a run's progress that only a follow-up run has.
#[derive(Debug, Clone, Default)]
pub struct FollowUpProgress {
    /// How many of the first commits are those that `sync` made, once it has been accepted.
    sync_commits: usize,
    /// The evidence for the work on top of the parent's result.
    pub evidence: Evidence,
    /// The newest answer to each item of feedback, by its number.
    pub answers: BTreeMap<usize, String>,
    /// Whether the user has asked for a review or has edited the files, which needs one.
    pub is_review_asked: bool,
    /// Whether the feedback seems to ask only for tests, so that red is needed only if source changes.
    pub may_add_only_tests: bool,
}

impl RunProgress {
    /// Keeps, of the tests that proved the work on top of the parent's result, only those that the
    /// newest proof has seen too. A revision of the whole change may have renamed or removed some.
    pub(super) fn drop_unseen_own_tests(&mut self) {
        let seen = &self.evidence.red_green;
        self.as_follow_up.evidence.red_green.retain(|test| seen.contains(test));
    }
}

impl State {
    pub fn sync_plan(&self) -> Option<&SyncPlan> {
        self.start.parent.as_deref()?.sync.as_ref()
    }

    /// The feedback that the run acts on. There is some exactly if `revise` began the run.
    pub fn feedback(&self) -> &[Feedback] {
        self.start.parent.as_deref().map_or(&[], |parent| &parent.feedback)
    }

    pub fn is_revising(&self) -> bool {
        !self.feedback().is_empty()
    }

    /// The address of the run's pull request, which an earlier run may have opened.
    pub fn pull_request_url(&self) -> Option<&str> {
        let inherited = self.start.parent.as_deref().and_then(|parent| parent.url.as_deref());
        self.published.as_ref().map(|(_, url)| url.as_str()).or(inherited)
    }

    /// Whether this is a follow-up run in which no agent has changed anything, so that there is
    /// nothing new to review.
    pub fn has_nothing_to_review(&self) -> bool {
        let has_editor = self.progress.last_agents.keys().any(|role| role.edits_files());
        let is_unchanged = |parent: &RunParent| !has_editor || parent.tree == self.progress.tree;
        self.start.parent.as_deref().is_some_and(is_unchanged)
            && !self.sync_plan().is_some_and(SyncPlan::has_conflicts)
            && !self.progress.as_follow_up.is_review_asked
    }

    /// Whether the route has a researcher, an architect, a planner and a security agent. A refactor
    /// that a review comment asks for is too small for them.
    pub fn has_long_route(&self) -> bool {
        self.route.is_some_and(|it| it.is_long() && !(it == Route::Refactor && self.is_revising()))
    }

    /// Whether the test writer has been asked about this gap in an earlier run. `sync` asks about
    /// none, since it is to add nothing.
    pub(super) fn is_known_gap(&self, gap: &Unproved) -> bool {
        let is_known = |parent: &RunParent| parent.inherited.known_gaps.contains(&gap_key(gap));
        self.sync_plan().is_some() || self.start.parent.as_deref().is_some_and(is_known)
    }

    /// The files in which the coder has resolved conflicts, in this run or an earlier one.
    pub(super) fn resolved_conflicts(&self) -> Vec<String> {
        let earlier = self.start.parent.iter().flat_map(|parent| &parent.inherited.resolved);
        let own = self.sync_plan().into_iter().flat_map(|plan| &plan.conflicts);
        Vec::from_iter(earlier.chain(own).cloned().collect::<BTreeSet<_>>())
    }

    /// How many of the first commits hold the parent's change, and no step of this run.
    pub fn inherited_commits(&self) -> usize {
        if self.is_revising() { 1 } else { self.progress.as_follow_up.sync_commits }
    }

    /// Takes note of the commits of a `sync` that has just been accepted for the first time.
    pub(super) fn note_sync_commits(&mut self) {
        if self.sync_plan().is_some() && self.progress.accepted_commits == 0 {
            self.progress.as_follow_up.sync_commits = self.progress.commits.len();
        }
    }

    /// Takes over what the parent has left. The branch keeps the parent's result until this run is
    /// accepted.
    pub(super) fn inherit(&mut self) {
        self.progress = self.first_progress();
        let Some(parent) = self.start.parent.as_deref() else { return };
        self.was_accepted = true;
        self.own_commits.extend(parent.local.iter().chain(&parent.pushed).cloned());
        self.guidance.clone_from(&parent.inherited.guidance);
    }

    /// The progress with which the run begins, and to which `resume --from` goes back.
    pub(super) fn first_progress(&self) -> RunProgress {
        let Some(parent @ RunParent { inherited, tree, .. }) = self.start.parent.as_deref() else {
            return RunProgress { tree: self.start.base_tree.clone(), ..RunProgress::default() };
        };
        let Inheritance { evidence, retired, allowed, .. } = inherited.clone();
        let mut progress =
            RunProgress { tree: tree.clone(), evidence, retired, allowed, ..Default::default() };
        progress.lines.mended_tests.extend(inherited.mended_tests.iter().cloned());
        if let (None, Some(head)) = (&parent.sync, parent.heads.first()) {
            let (id, step) = (head.clone(), Step::default());
            progress.commits.push(StepCommit { id, tree: tree.clone(), step });
            progress.accepted_commits = 1;
            progress.has_outdated_proof = true;
            progress.follow_up = Some(FollowUp {
                base: tree.clone(),
                earlier: inherited.evidence.clone(),
                evidence: Evidence::default(),
                earlier_retirements: inherited.retired.len(),
            });
        }
        progress
    }

    /// Makes the merged tree the current work, if `sync` began the run. The coder is called only if
    /// there are conflicts, or once a gate objects.
    pub(super) fn begin_sync(&mut self) -> Option<Trigger> {
        let RunParent { sync: Some(plan), inherited, .. } =
            self.start.parent.as_deref().cloned()?
        else {
            return None;
        };
        self.route = inherited.route;
        self.plan.clear();
        self.requirements = inherited.requirements.iter().map(|it| it.words.clone()).collect();
        let covers = inherited.requirements.into_iter();
        self.progress.lines.covers =
            covers.map(|it| (it.words, it.tests.into_iter().collect())).collect();
        self.progress.steps_done = 1;
        self.work_on_whole_change();
        if !plan.has_conflicts() {
            return Some(Trigger::ProofVoided);
        }
        let what = format!("the change conflicts with {}", plan.onto);
        let detail = format!("{}\n\n{HOW_TO_RESOLVE}", plan.messages.join("\n"));
        self.progress.work.complaints.insert(Role::Coder, vec![Complaint::new(what, detail)]);
        Some(Trigger::SentTo(Role::Coder))
    }

    /// Sets what the proof of the whole change has to show again, once the steps of a `revise` are
    /// done: all that was shown for the parent's. A refactor on top of it, or a repair of someone
    /// else's commit, therefore waives nothing of that.
    pub(super) fn expect_parents_evidence(&mut self) {
        let Some(parent) = self.start.parent.as_ref().filter(|_| self.is_revising()) else {
            return;
        };
        let (earlier, progress) = (&parent.inherited.evidence, &mut self.progress);
        let evidence = &mut progress.evidence;
        if !earlier.red_green.is_empty() {
            evidence
                .waivers
                .retain(|it| earlier.waivers.contains(it) || it.starts_with(UNTESTABLE));
            let is_waived = !evidence.waivers.is_empty();
            evidence.red_status =
                Some(if is_waived { RedStatus::Waived } else { RedStatus::RedGreen });
            evidence.red_green.clone_from(&earlier.red_green);
        } else if earlier.red_status == Some(RedStatus::Waived) {
            // A test for a bug that the refactor brought passes on the base.
            evidence.red_green.clear();
        }
    }

    /// Takes the test writer's tests although they pass, if it has been told so and stands by them.
    /// A comment may ask for no more than a test, whichever route triage chose.
    pub(super) fn takes_passing_tests(&mut self, objections: &[Objection]) -> bool {
        let attempts = self.progress.work.attempts.get(&Role::TestWriter);
        let takes_them = self.is_revising()
            && attempts.is_some_and(|&count| count > 1)
            && self.progress.tree != *self.tip().1
            && objections.iter().all(|it| it.fault == Fault::NeverRed);
        self.progress.as_follow_up.may_add_only_tests |= takes_them;
        takes_them
    }

    /// Gives up if the new base has made the change's tests pass by itself. No agent could mend
    /// that, other than by inventing work.
    pub(super) fn give_up_if_redundant(&self) -> Option<Trigger> {
        let (plan, progress) = (self.sync_plan()?, &self.progress);
        let is_redundant = |fault| matches!(fault, Fault::NeverRed | Fault::NoChange);
        let is_so = !progress.evidence.red_green.is_empty()
            && !progress.last_agents.contains_key(&Role::TestWriter)
            && progress.work.objections.iter().any(|it| is_redundant(it.fault));
        let is_own = self.start.parent.as_ref().is_some_and(|it| it.other_commits.is_empty());
        let why = if is_own { "which may no longer be needed" } else { "as others have left it" };
        let reason = format!("no test fails on {} without the change, {why}", plan.onto);
        is_so.then_some(Trigger::GaveUp { role: Role::TestWriter, reason })
    }

    /// Records an editor's answers to the feedback. Returns a trigger if it has answered every item
    /// and the branch is still unchanged: the coder then has the last word, and no commit is made.
    pub(super) fn after_answers(
        &mut self,
        role: Role,
        answers: &[FeedbackAnswer],
        tree: &TreeId,
    ) -> Option<Trigger> {
        let numbers = 1..=self.feedback().len();
        let known = answers.iter().filter(|it| numbers.contains(&it.feedback));
        let given: BTreeMap<_, _> = known.map(|it| (it.feedback, it.text.clone())).collect();
        let is_settled = self.is_revising()
            && given.len() == self.feedback().len()
            && self.progress.commits.len() == self.progress.accepted_commits
            && self.step_count() == 1
            && tree == self.tip().1;
        self.progress.as_follow_up.answers.extend(given);
        if !is_settled {
            return None;
        }
        self.progress.tree = tree.clone();
        self.progress.work.complaints.clear();
        if role == Role::TestWriter {
            return Some(Trigger::SentTo(Role::Coder));
        }
        self.progress.steps_done = 1;
        self.progress.follow_up = None;
        let is_proved = self.start.parent.as_ref().is_some_and(|it| it.inherited.is_proved);
        self.progress.has_outdated_proof = !is_proved;
        self.requirements.clear();
        self.work_on_whole_change();
        Some(Trigger::Committed)
    }

    /// What a follow-up of this accepted run takes over.
    pub fn inheritance(&self) -> Inheritance {
        let earlier =
            self.start.parent.as_deref().map(|it| it.inherited.clone()).unwrap_or_default();
        let progress = &self.progress;
        let mut requirements = if self.is_revising() { earlier.requirements } else { Vec::new() };
        requirements.extend(self.requirements_with_tests().into_iter().map(|it| {
            let tests = it.tests.into_iter().map(str::to_owned).collect();
            TestedRequirement { words: it.words.to_owned(), tests }
        }));
        let unproved = progress.assessment.lines.iter().flat_map(|lines| &lines.unproved);
        Inheritance {
            route: earlier.route.or(self.route),
            is_thorough: earlier.is_thorough || self.start.is_thorough,
            evidence: progress.evidence.clone(),
            is_proved: false,
            retired: progress.retired.clone(),
            allowed: progress.allowed.clone(),
            requirements,
            mended_tests: progress.lines.mended_tests.iter().cloned().collect(),
            known_gaps: unproved.map(gap_key).collect(),
            guidance: self.guidance.clone(),
            resolved: self.resolved_conflicts(),
            decisions: self.decisions(),
            changes: earlier.changes,
            title: self.pull_request_title(),
        }
    }
}

/// What identifies a gap from one run to the next, in which its lines may have moved.
fn gap_key(gap: &Unproved) -> String {
    format!("{}: {}", gap.file.as_deref().unwrap_or_default(), gap.detail)
}
