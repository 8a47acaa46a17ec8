//! What has been built and judged so far. Going back to a role sets this back.

use std::collections::BTreeMap;

use super::exceptions::ExceptionRequests;
use crate::checks::Analysis;
use crate::config::{AgentName, Role};
use crate::pipeline::event::RacerStanding;
use crate::proof::{Allowance, Evidence, MutationReport, Objection, Proof, Retirement};
use crate::roles::{ArbiterRequest, Complaint, Review, Ruling, Step};
use crate::workspace::{CommitId, TreeId};

/// What has been built and judged so far. It is the part of the state that `resume --from` sets
/// back.
#[derive(Debug, Clone, Default)]
pub struct RunProgress {
    /// The newest attempt.
    pub tree: TreeId,
    /// One for each finished step that changed something, oldest first.
    pub commits: Vec<StepCommit>,
    pub steps_done: usize,
    pub work: CurrentWork,
    /// The evidence for all the finished steps together.
    pub evidence: Evidence,
    /// What the user asked for after the run was accepted, until that is accepted too.
    pub follow_up: Option<FollowUp>,
    pub retired: Vec<Retirement>,
    /// The rules that the change may break, by leave of the user or of the arbiter.
    pub allowed: Vec<Allowance>,
    pub exceptions: ExceptionRequests,
    pub rulings: Vec<(ArbiterRequest, Ruling)>,
    /// The files of held-out tests that have joined the others.
    pub held_out_files: Vec<String>,
    /// One for each step that was raced.
    pub races: Vec<Vec<RacerStanding>>,
    pub assessment: Assessment,
    /// Whether some commit was proved under settings that have been replaced since.
    pub has_outdated_proof: bool,
    pub failed_analyses: u32,
    pub failed_reviews: u32,
    /// Whether a secret got into a commit, so that the steps' commits must give way to one.
    pub must_squash: bool,
    /// The finished calls, by step and role.
    pub calls: BTreeMap<(u32, Role), u32>,
    pub last_agents: BTreeMap<Role, AgentName>,
    /// Who was last sent back, with which tree and for what. A repetition shows a stuck agent.
    pub last_failure: Option<(Role, TreeId, Vec<String>)>,
    /// Agents that handed in the same failure twice.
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

/// The step, or the revision of the whole change, that is in hand.
#[derive(Debug, Clone, Default)]
pub struct CurrentWork {
    pub is_revision: bool,
    /// The tree that the freeze is judged against.
    pub approved: TreeId,
    /// The tree without the edit or the held-out test that the arbiter is ruling on.
    pub put_back: TreeId,
    /// Whether the test writer has a part in this work.
    pub has_writer: bool,
    pub attempts: BTreeMap<Role, u32>,
    pub disputes_upheld: u32,
    pub last_editor: Option<Role>,
    /// The last editor's summary of its edit.
    pub explanation: Option<String>,
    /// A request to the arbiter, which waits until the edit that came with it has been screened.
    pub request: Option<ArbiterRequest>,
    pub waiver: Option<String>,
    pub red: Vec<Complaint>,
    /// What a gate held against the newest attempt.
    pub objections: Vec<Objection>,
    pub complaints: BTreeMap<Role, Vec<Complaint>>,
    /// Whether the coder has a turn coming, whatever the tests say.
    pub coder_is_due: bool,
    pub advice: Option<String>,
    /// Whether the code may have been written along with the tests.
    pub may_have_code: bool,
    pub held_out: HeldOutState,
    pub held_out_files: Vec<String>,
    pub evidence: Evidence,
}

/// Where the held-out tests of a step are.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum HeldOutState {
    #[default]
    Unwritten,
    Held,
    /// They are in the tree, on top of this one, and some may yet be dropped.
    Open(TreeId),
    Over,
}

/// The verdicts on the whole change, as last committed.
#[derive(Debug, Clone, Default)]
pub struct Assessment {
    pub analysis: Option<Analysis>,
    pub test_files: Vec<String>,
    pub mutants: Option<MutationReport>,
    pub review: Option<Review>,
    pub audit: Option<Review>,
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
    /// The evidence for what has been committed since the tree on which red is measured.
    pub(super) fn own_evidence(&self) -> &Evidence {
        self.follow_up.as_ref().map_or(&self.evidence, |follow_up| &follow_up.evidence)
    }

    /// Takes in the evidence for the work in hand, which has just been committed.
    pub(super) fn keep_evidence(&mut self) {
        let mut new = std::mem::take(&mut self.work.evidence);
        let own = self.follow_up.as_mut().map_or(&mut self.evidence, |it| &mut it.evidence);
        if self.work.is_revision {
            // The whole change was proved anew, but that does not prove a step that was waived.
            if own.proof == Some(Proof::Waived) && new.proof == Some(Proof::RedGreen) {
                (new.proof, new.waivers) = (Some(Proof::Waived), own.waivers.clone());
            }
            *own = new;
        } else {
            own.extend(new);
        }
        if let Some(FollowUp { earlier, evidence, .. }) = &self.follow_up {
            self.evidence = earlier.clone();
            self.evidence.extend(evidence.clone());
        }
    }
}
