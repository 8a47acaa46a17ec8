//! What an event can mean for the order of the pipeline. `transitions.rs` has the stage that each
//! leads to.

use super::Stage;
use crate::config::Role;
use crate::roles::ArbiterRequest;

/// What an event means for the order of the pipeline, once its facts are recorded.
pub(super) enum Trigger {
    /// The event has no bearing on the stage.
    Nothing,
    /// Tests fail on the base, and the settings forbid that.
    BaselineBlocked,
    /// The base is measured or its tests have loaded, and the user has named no route.
    BaselineMeasured,
    /// The user or triage has chosen the route.
    RouteChosen,
    /// The researcher has answered.
    Researched,
    /// The architect has answered.
    Designed,
    /// The plan has a step that is still to begin.
    Planned,
    /// The test writer or the coder has had a turn.
    Edited(Role),
    /// The role's edit adds no secret, and any request that came with it has been ruled on.
    EditAccepted(Role),
    /// The new tests are red, or red is waived, or the held-out tests were written.
    TestsReady,
    /// Tests fail on the coder's attempt, and the coder has another attempt left.
    CodeFailedTests,
    /// The proof holds for the newest attempt.
    CodePassed,
    /// The held-out tests pass. `has_changed` says whether the tree differs from the one that was
    /// proved.
    HeldOutTestsPassed { has_changed: bool },
    /// The arbiter has dropped a held-out test that the code fails.
    HeldOutTestDropped,
    /// A step or a revision was committed.
    Committed,
    /// The analysers have no blocking finding, or the lines or the mutants have been tried.
    ChecksPassed,
    /// The gap round has gone wrong, for this reason.
    GapRoundFailed(String),
    /// The run is back at the tree that was proved before the gap round.
    GapRoundLeft,
    /// Unproved lines block the change, and no role can mend them.
    LinesNotChecked,
    /// The reviewer or the security agent has answered.
    Reviewed,
    /// No review blocks the change.
    Approved,
    /// The work goes to this role: with a gate's complaints, or because the user says so.
    SentTo(Role),
    /// The work would go to this role, but another attempt is not allowed or would not help.
    GaveUp { role: Role, reason: String },
    /// This request needs the arbiter's ruling.
    ArbiterAsked(ArbiterRequest),
    /// The arbiter has allowed a suppression, or else the breaking of a source rule.
    ExceptionGranted { is_suppression: bool },
    /// A racer has passed the gates.
    RaceWon,
    /// No racer passed. The best one would have gone on at this stage.
    RaceLost(Stage),
    /// The user has given a rejected run more iterations.
    Retried,
    /// The user has asked for the newest attempt to be judged again.
    ProofVoided,
    /// The user has removed all the steps that were still to do.
    PlanShortened,
    /// The user has edited the workspace. `was_proved` says whether all of the change was proved.
    UserEdited { was_proved: bool },
}
