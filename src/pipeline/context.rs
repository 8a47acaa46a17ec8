//! All that a run needs besides its journal and its workspace.

use super::{Event, Lineup, Recorder, UsageTracker};
use crate::agents::{AgentSurvey, InstructionCache, WorkspaceSource};
use crate::config::Config;
use crate::error::Result;
use crate::languages::SANDBOX_RULES;
use crate::roles::Templates;
use crate::sandbox::Sandbox;
use crate::workspace::{Project, TreeId};

/// The project, the settings and the agents that a run works with. They stay the same for as long
/// as one process has the run.
pub struct RunContext {
    pub project: Project,
    pub config: Config,
    pub lineup: Lineup,
    pub templates: Templates,
    pub instructions: InstructionCache,
    pub sandbox: Sandbox,
    pub tracker: UsageTracker,
}

impl RunContext {
    /// A context that has no agents yet. Fails if a required sandbox does not work.
    pub(super) fn new(
        project: Project,
        config: Config,
        templates: Templates,
        tracker: UsageTracker,
    ) -> Result<Self> {
        let sandbox = Sandbox::check(&config, &project.dir(), SANDBOX_RULES)?;
        Ok(Self {
            project,
            config,
            lineup: Lineup::default(),
            templates,
            instructions: InstructionCache::default(),
            sandbox,
            tracker,
        })
    }

    /// A survey of the project's agents, whose programs start inside the sandbox.
    /// The run works on `tree`, or in the checkout if that is `None`. `is_current` says whether that
    /// is the user's current work.
    pub(super) fn survey(&self, tree: Option<TreeId>, is_current: bool) -> AgentSurvey<'_> {
        let mut survey = survey_in(&self.sandbox, &self.project, &self.config);
        survey.workspace =
            tree.map(|tree| WorkspaceSource { project: &self.project, tree, is_current });
        survey
    }

    /// Says who gets to see the code. A run with only programs of the user's own has nothing to say.
    pub(super) fn announce_agents(&self, recorder: &Recorder) -> Result<()> {
        if self.lineup.is_all_users_own() {
            return Ok(());
        }
        recorder.record(Event::Agents { recipients: self.lineup.recipients.clone() })
    }

    /// The warnings to show before any call: agents that are skipped or bill a key, and what is not sandboxed.
    pub(super) fn notices(&self, is_in_place: bool) -> Vec<String> {
        let agents = self.lineup.notices.iter().cloned();
        let in_place = is_in_place.then_some(
            "with --in-place, your checkout's files and its .git are not protected from agents \
             and tests",
        );
        agents.chain(self.sandbox.notices.clone()).chain(in_place.map(String::from)).collect()
    }
}

/// A survey of the project's agents, for a command that has no run.
pub fn survey_agents<'a>(project: &'a Project, config: &'a Config) -> Result<AgentSurvey<'a>> {
    let mut survey =
        survey_in(&Sandbox::check(config, &project.dir(), SANDBOX_RULES)?, project, config);
    survey.workspace = workspace_from_head(project);
    Ok(survey)
}

/// What the workspace of a run from `HEAD` is made from, if there is such a commit.
pub(super) fn workspace_from_head(project: &Project) -> Option<WorkspaceSource<'_>> {
    let tree = project.repository.tree_of(&project.repository.head().ok()?).ok()?;
    Some(WorkspaceSource { project, tree, is_current: true })
}

fn survey_in<'a>(sandbox: &Sandbox, project: &Project, config: &'a Config) -> AgentSurvey<'a> {
    AgentSurvey::new(config, project.dir(), sandbox.for_question(&project.repository.root))
}
