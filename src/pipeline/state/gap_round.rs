//! The rules of the gap round, in which the test writer adds the tests that a proved change lacks.
//!
//! The round is a revision with a way back. If the writer's edit goes wrong twice, the run returns
//! to the tree that was proved. That way is closed while a test has shown a bug in that tree.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{RunProgress, State, Trigger};
use crate::agents::{Failure, FailureKind};
use crate::config::Role;
use crate::pipeline::event::GapTests;
use crate::proof::{Fault, LineProof, Objection, Unproved, UnprovedReason};
use crate::roles::{Complaint, WriterReply};
use crate::text::{self, tokens::has_phrase};
use crate::workspace::TreeId;

const FOR_THE_CODER: &str = "the test writer has added tests for what the change had left \
                             untested, and they show a bug or a part of the task that is not done";

/// A gap round in progress.
#[derive(Debug, Clone)]
pub struct GapRound {
    /// The progress before the round, to which the run returns if the round goes wrong.
    pub proved: Arc<RunProgress>,
    /// The entries of the line proof that the test writer is asked about.
    pub gaps: Vec<Unproved>,
    /// The tree that the test writer's last turn began on.
    pub tree_before_writer: TreeId,
    /// Whether the test writer has been sent back for a mistake.
    has_had_chance: bool,
    has_syntax_error: bool,
    /// Whether the coder has been given the new tests.
    has_coder: bool,
    /// The new tests that were seen to fail, unless they turned out wrong or flaky.
    failing: BTreeSet<String>,
    /// Whether the last call crashed or timed out, which no wait and no login would mend.
    pub has_crashed: bool,
}

impl GapRound {
    /// Whether the run may return to the proved tree, which is so unless that has a known bug.
    pub fn may_be_dropped(&self) -> bool {
        self.failing.is_empty()
    }

    pub(super) fn has_requirement(&self) -> bool {
        self.gaps.iter().any(|gap| gap.reason == UnprovedReason::Requirement)
    }

    /// Whether the objection is one that new code could answer. A test for a forgotten requirement
    /// may not load until the code is there.
    fn is_for_coder(&self, objection: &Objection) -> bool {
        let awaits_code = self.has_requirement() && !self.has_syntax_error;
        objection.fault == Fault::Failing
            || (awaits_code && matches!(objection.fault, Fault::DoesNotLoad | Fault::Build))
    }
}

impl State {
    /// Begins the round, if it has not been had and a test could close some gap.
    pub(super) fn begin_gap_round(&mut self) -> Option<Trigger> {
        use UnprovedReason::*;
        let is_gap = |it: &&Unproved| {
            matches!(it.reason, Untested | Requirement | ReadsSource | Order | Fitted)
        };
        let unproved = &self.progress.assessment.lines.as_ref()?.unproved;
        let gaps: Vec<_> = unproved.iter().filter(is_gap).cloned().collect();
        let has_writer = !self.agents_for(Role::TestWriter).is_empty();
        if gaps.iter().all(|gap| self.is_known_gap(gap))
            || self.progress.lines.gap_reply.is_some()
            || !has_writer
        {
            return None;
        }
        self.progress.lines.round = Some(GapRound {
            proved: Arc::new(self.progress.clone()),
            gaps,
            tree_before_writer: self.progress.tree.clone(),
            has_had_chance: false,
            has_syntax_error: false,
            has_coder: false,
            failing: BTreeSet::new(),
            has_crashed: false,
        });
        self.work_on_whole_change();
        self.progress.last_failure = None;
        Some(Trigger::SentTo(Role::TestWriter))
    }

    /// The gap round, if there is one and the run may still return from it.
    pub fn droppable_gap_round(&self) -> Option<&GapRound> {
        self.progress.lines.round.as_ref().filter(|round| round.may_be_dropped())
    }

    pub(super) fn note_failure_in_gap_round(&mut self, failure: Option<&Failure>) {
        use FailureKind::{ContextTooLong, Crash, Timeout, UnusableReply};
        let kinds = [Crash, Timeout, ContextTooLong, UnusableReply];
        if let Some(round) = &mut self.progress.lines.round {
            round.has_crashed = failure.is_some_and(|it| kinds.contains(&it.kind));
        }
    }

    /// Records a turn of the test writer in the round. `None` if there is no round.
    pub(super) fn after_gap_tests(
        &mut self,
        reply: &WriterReply,
        tree: &TreeId,
    ) -> Option<Trigger> {
        let RunProgress { lines, work, retired, tree: before, .. } = &mut self.progress;
        let round = lines.round.as_mut()?;
        let is_first = lines.gap_reply.replace(reply.summary.clone()).is_none();
        round.tree_before_writer = before.clone();
        let has_failure = work.objections.iter().any(|it| it.fault == Fault::Failing);
        let has_given_up = tree == before || reply.untestable.is_some();
        if has_given_up && round.may_be_dropped() && !has_failure {
            return Some(match &reply.untestable {
                _ if is_first && tree == before => self.return_to_proved_tree(),
                Some(why) => {
                    Trigger::GapRoundFailed(format!("the test writer sees no test: {why}"))
                }
                None => self.drop_round_for_objections(),
            });
        }
        // Only new behaviour can make an old test wrong.
        let has_coder = round.has_coder;
        if has_coder || round.has_requirement() {
            retired.extend(reply.retired.iter().cloned());
        }
        let trigger = self.after_edit(Role::TestWriter, tree.clone(), reply.summary.clone(), None);
        if !has_coder {
            self.progress.work.attempts.clear();
        }
        Some(trigger)
    }

    /// Takes the part of the writer's edit that the screening kept. Returns a trigger if that is
    /// nothing.
    pub(super) fn keep_gap_tests(&mut self, tests: GapTests) -> Option<Trigger> {
        let RunProgress { lines, work, tree, .. } = &mut self.progress;
        let round = lines.round.as_mut()?;
        round.has_syntax_error = tests.has_syntax_error;
        *tree = tests.tree;
        let files = text::enumeration(&tests.undone, 10);
        let undone = Complaint::new(format!("only tests may be edited, and not {files}"), "");
        if !tests.undone.is_empty() {
            work.complaints.entry(Role::TestWriter).or_default().push(undone.clone());
        }
        if *tree != round.tree_before_writer || !round.may_be_dropped() {
            None
        } else if tests.undone.is_empty() {
            Some(Trigger::GapRoundFailed("the test writer only repeated an earlier edit".into()))
        } else {
            self.fault_writer(vec![undone])
        }
    }

    /// Decides on the proof's objections in the round. `None` leaves them to the usual rules.
    pub(super) fn weigh_gap_objections(&mut self) -> Option<Trigger> {
        let RunProgress { lines, work, .. } = &mut self.progress;
        let (round, objections) = (lines.round.as_mut()?, &work.objections);
        let with = |fault| objections.iter().filter(move |it| it.fault == fault);
        with(Fault::Flaky).for_each(|it| _ = round.failing.remove(&it.subject));
        let complaints: Vec<Complaint> = objections.iter().map(Into::into).collect();
        if work.last_editor != Some(Role::TestWriter) {
            let is_in_tests = objections.iter().any(|it| it.fault.is_in_tests());
            return if is_in_tests { self.fault_writer(complaints) } else { None };
        }
        // A test that fails is never dropped for the mistakes beside it.
        let would_drop_failure = round.has_had_chance && with(Fault::Failing).next().is_some();
        let failing: Vec<String> = with(Fault::Failing).map(|it| it.subject.clone()).collect();
        if !would_drop_failure && !objections.iter().all(|it| round.is_for_coder(it)) {
            let trigger = self.fault_writer(complaints);
            self.progress.lines.round.as_mut()?.failing.extend(failing);
            return trigger;
        }
        round.failing.extend(failing);
        round.has_coder = true;
        let complaints = [Complaint::new(FOR_THE_CODER, "")].into_iter().chain(complaints);
        Some(self.send_back(complaints.map(|it| (Role::Coder, it)).collect()))
    }

    /// Takes note that the arbiter found a test wrong. `None` leaves it to the usual rules.
    pub(super) fn uphold_gap_dispute(&mut self, test: &str, why: &Complaint) -> Option<Trigger> {
        let failing = &mut self.progress.lines.round.as_mut()?.failing;
        // The coder may have named the test in words of its own, which can only mean a sole one.
        let is_sole = failing.len() == 1;
        failing.retain(|id| !(is_sole || has_phrase(id, test) || has_phrase(test, id)));
        self.fault_writer(vec![why.clone()])
    }

    /// Whether there is a round in which only the test writer has worked.
    pub(super) fn is_writers_gap_round(&self) -> bool {
        self.progress.lines.round.as_ref().is_some_and(|round| !round.has_coder)
    }

    /// Gives the test writer one chance to mend its tests, which costs no attempt, and after that
    /// gives the round up. `None` if the run cannot return from a round.
    pub(super) fn fault_writer(&mut self, complaints: Vec<Complaint>) -> Option<Trigger> {
        let RunProgress { lines, work, .. } = &mut self.progress;
        let round = lines.round.as_mut().filter(|round| round.may_be_dropped())?;
        work.coder_is_due = false;
        let known = work.complaints.entry(Role::TestWriter).or_default();
        known.extend(complaints);
        known.dedup();
        let has_had_chance = std::mem::replace(&mut round.has_had_chance, true);
        Some(if has_had_chance {
            self.drop_round_for_objections()
        } else {
            Trigger::SentTo(Role::TestWriter)
        })
    }

    fn drop_round_for_objections(&self) -> Trigger {
        Trigger::GapRoundFailed(self.why_gap_round_failed("the test writer changed nothing"))
    }

    /// The open complaints in one line, or `otherwise` if there are none.
    pub(super) fn why_gap_round_failed(&self, otherwise: &str) -> String {
        let complaints = self.progress.work.complaints.values().flatten();
        let problems = complaints.map(|it| &it.what).filter(|what| *what != FOR_THE_CODER);
        let problems = text::enumeration(problems.map(|what| text::headline(what, 200)), 5);
        if problems.is_empty() { otherwise.to_owned() } else { problems }
    }

    /// Gives the round up if the writer's edit has left more of the same source untested.
    pub(super) fn refuse_weaker_tests(&self, lines: &LineProof) -> Option<Trigger> {
        let round = self.progress.lines.round.as_ref().filter(|round| !round.has_coder)?;
        let before = round.proved.assessment.lines.as_ref()?;
        let untested = |lines: &LineProof| {
            lines.unproved.iter().filter(|it| it.reason == UnprovedReason::Untested).count()
        };
        let is_weaker =
            lines.pieces?.proved < before.pieces?.proved && untested(lines) > untested(before);
        is_weaker.then(|| Trigger::GapRoundFailed("the tests prove less than before".into()))
    }
}
