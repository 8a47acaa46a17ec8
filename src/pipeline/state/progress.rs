//! What has been built and judged so far. `resume --from ROLE` rolls this back.

use std::collections::BTreeMap;

use super::LineProgress;
use super::exceptions::ExceptionRequests;
use super::follow_up::FollowUpProgress;
use super::formatting::FormatProgress;
use super::handover::Handover;
use crate::checks::Analysis;
use crate::config::{AgentName, Role};
use crate::pipeline::RacerStanding;
use crate::proof::{
    Allowance, CheckedRequirement, Evidence, LineProof, MutationReport, Objection, RedStatus,
    Retirement,
};
use crate::roles::{ArbiterRequest, CommitMessage, Complaint, Review, Ruling, Step};
use crate::workspace::{CommitId, TreeId};

/// What has been built and judged so far. It is the part of the state that `resume --from` rolls
/// back.
#[derive(Debug, Clone, Default)]
pub struct RunProgress {
    /// The tree of the newest attempt.
    pub tree: TreeId,
    /// The commit of each finished step that changed something, oldest first.
    pub commits: Vec<StepCommit>,
    /// How many of the first commits were part of a result that was accepted.
    pub accepted_commits: usize,
    pub steps_done: usize,
    /// The messages that the reviewer gave, each with the tree of its commit.
    pub messages: Vec<(TreeId, CommitMessage)>,
    pub handover: Handover,
    pub work: CurrentWork,
    /// The evidence for all the finished steps together.
    pub evidence: Evidence,
    /// What the user asked for after the run was accepted, until that is accepted too.
    pub follow_up: Option<FollowUp>,
    pub as_follow_up: FollowUpProgress,
    /// The old tests that were removed or weakened on purpose.
    pub retired: Vec<Retirement>,
    /// The rules that the user or the arbiter has allowed the change to break.
    pub allowed: Vec<Allowance>,
    pub exceptions: ExceptionRequests,
    pub rulings: Vec<(ArbiterRequest, Ruling)>,
    /// The files of the held-out tests that have become ordinary tests.
    pub held_out_files: Vec<String>,
    /// The standings of each step that was raced.
    pub races: Vec<Vec<RacerStanding>>,
    pub assessment: Assessment,
    pub lines: LineProgress,
    pub formatting: FormatProgress,
    /// Whether some commit was proved under settings that have been replaced since.
    pub has_outdated_proof: bool,
    /// How often the analysers have sent the change back.
    pub failed_analyses: u32,
    /// Whether the last of those rounds put off the test writer's findings.
    pub has_put_off_findings: bool,
    /// How often the reviews have sent the change back.
    pub failed_reviews: u32,
    /// Whether a secret got into a commit, so that the steps' commits must be squashed into one.
    pub must_squash: bool,
    /// The number of finished calls, by step and role.
    pub calls: BTreeMap<(u32, Role), u32>,
    /// The agent that last answered in each role.
    pub last_agents: BTreeMap<Role, AgentName>,
    /// The role that was last sent back, with its tree and the complaints. If that repeats, its
    /// agent is stuck.
    pub last_failure: Option<(Role, TreeId, Vec<String>)>,
    /// The agents that handed in the same failure twice, and so no longer play that role.
    pub stuck: Vec<(Role, AgentName)>,
}

/// More work on an accepted result. It is proved from that result, and not from the run's base.
#[derive(Debug, Clone)]
pub struct FollowUp {
    /// The accepted tree.
    pub base: TreeId,
    /// The evidence for that tree.
    pub earlier: Evidence,
    /// The evidence for what has been committed since.
    pub evidence: Evidence,
    /// How many of the run's retirements were for the earlier work.
    pub earlier_retirements: usize,
}

/// The commit of a finished step.
#[derive(Debug, Clone)]
pub struct StepCommit {
    pub id: CommitId,
    pub tree: TreeId,
    pub step: Step,
}

/// The work in progress: one step, or a revision of the whole change.
#[derive(Debug, Clone, Default)]
pub struct CurrentWork {
    /// Whether the work is on the whole change, which the glossary calls a *revision*. That is so
    /// after an analyser or a review objected, for the final proof of several steps, and for a
    /// follow-up.
    pub is_whole_change: bool,
    /// The tree that frozen files are compared with. It includes every edit of a frozen file that
    /// was allowed.
    pub frozen_tree: TreeId,
    /// The tree to go on from if the arbiter refuses an edit of frozen files, or drops a held-out
    /// test. It lacks that edit or that test.
    pub tree_if_refused: TreeId,
    /// The tree that the current turn began on, if its role has edited files and then asked.
    pub tree_before_question: Option<TreeId>,
    /// Whether the test writer has a part in this work.
    pub has_writer: bool,
    /// How many attempts each role has made at this work.
    pub attempts: BTreeMap<Role, u32>,
    /// How many of the coder's disputes the arbiter has upheld.
    pub disputes_upheld: u32,
    pub last_editor: Option<Role>,
    /// The last editor's summary of its edit.
    pub explanation: Option<String>,
    /// A request to the arbiter, which waits until the edit that came with it has been screened.
    pub request: Option<ArbiterRequest>,
    /// Why no test has to fail first, if red is waived.
    pub waiver: Option<String>,
    /// The failing tests that the coder is to make pass.
    pub failing_tests: Vec<Complaint>,
    /// In a revision, the ids of the tests that failed straight after the test writer's last edit.
    pub failed_after_writer: Vec<String>,
    /// A gate's objections to the newest attempt.
    pub objections: Vec<Objection>,
    /// What each role will be told is wrong, at its next turn.
    pub complaints: BTreeMap<Role, Vec<Complaint>>,
    /// Whether the coder has a turn coming, whatever the tests say.
    pub coder_is_due: bool,
    /// The reviewer's notes on the tests that the newest attempt fails.
    pub failure_notes: Option<String>,
    /// The notes that the newest attempt was made in answer to.
    pub answered_notes: Option<String>,
    /// Whether the tests need the rows that the coder added to their tables, which makes those an
    /// edit for the arbiter.
    pub needs_coders_rows: bool,
    /// Whether the code may have been written along with the tests.
    pub may_have_code: bool,
    pub held_out: HeldOutState,
    /// The files of this step's held-out tests, until they become ordinary tests.
    pub held_out_files: Vec<String>,
    /// The evidence for the attempt that passed, until it is committed.
    pub evidence: Evidence,
}

/// Where the held-out tests of a step are.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum HeldOutState {
    /// The examiner has not written them.
    #[default]
    Unwritten,
    /// They are in the run's folder, hidden from the coder.
    Hidden,
    /// They have been added to the tree that passed the visible tests, which this variant holds.
    /// The arbiter may yet drop some.
    Revealed(TreeId),
    /// They have become ordinary tests.
    Released,
}

/// The results of the analysers, the line proof, the mutants and the reviews for the whole change,
/// as last committed.
#[derive(Debug, Clone, Default)]
pub struct Assessment {
    pub analysis: Option<Analysis>,
    /// The changed files whose findings go to the test writer.
    pub test_files: Vec<String>,
    /// Whether the analysers' findings in those files wait until the source has none.
    pub is_coder_first: bool,
    pub lines: Option<LineProof>,
    /// The requirements, as they were checked along with `lines`.
    pub requirements: Vec<CheckedRequirement>,
    pub mutants: Option<MutationReport>,
    pub review: Option<Review>,
    pub audit: Option<Review>,
    /// The run's commits as they were before they got the review's messages, once they have.
    pub first_commits: Option<Vec<CommitId>>,
}

impl Assessment {
    /// Why the tests that were named for the requirement with these words do not count.
    pub fn why_not_met(&self, words: &str) -> String {
        let requirement = self.requirements.iter().find(|it| it.text == words);
        requirement.map(CheckedRequirement::why_not_met).unwrap_or_default()
    }
}

impl CurrentWork {
    /// The role that has the first turn at this work.
    pub(super) fn first_editor(&self) -> Role {
        if self.has_writer { Role::TestWriter } else { Role::Coder }
    }
}

impl RunProgress {
    /// The requests that the arbiter has granted, each with its ruling.
    pub fn granted_rulings(&self) -> impl Iterator<Item = &(ArbiterRequest, Ruling)> {
        self.rulings.iter().filter(|(_, ruling)| ruling.granted)
    }
    /// The evidence for what has been committed since [`super::State::red_base`].
    pub(super) fn own_evidence(&self) -> &Evidence {
        self.follow_up.as_ref().map_or(&self.evidence, |follow_up| &follow_up.evidence)
    }

    /// Adds the evidence for the work that has just been committed to that of the run.
    pub(super) fn keep_evidence(&mut self) {
        let mut new = std::mem::take(&mut self.work.evidence);
        let own = self.follow_up.as_mut().map_or(&mut self.evidence, |it| &mut it.evidence);
        if self.work.is_whole_change {
            // The whole change was proved anew, but that does not prove a step that was waived.
            if own.red_status == Some(RedStatus::Waived)
                && new.red_status == Some(RedStatus::RedGreen)
            {
                new.red_status = Some(RedStatus::Waived);
                new.waivers = own.waivers.clone();
            }
            *own = new;
        } else {
            own.extend(new);
        }
        if let Some(FollowUp { earlier, evidence, .. }) = &self.follow_up {
            self.evidence = earlier.clone();
            self.evidence.extend(evidence.clone());
            self.as_follow_up.evidence = evidence.clone();
            // A later proof from the base cannot see a test fail that only the change had broken.
            self.lines.mended_tests.extend(evidence.red_green.iter().cloned());
        }
    }
}
