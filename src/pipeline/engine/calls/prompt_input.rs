//! Gathers what a role needs to know, from the state and from the artifacts as they are on disk.

use std::collections::HashSet;

use super::AgentCaller;
use super::gaps::describe_gaps;
use crate::checks::Analysis;
use crate::config::Role;
use crate::error::Result;
use crate::pipeline::state::RunProgress;
use crate::pipeline::{Stage, State};
use crate::proof::{Mark, MutationReport, Statement, UnprovedReason};
use crate::roles::{ArbiterRequest, Attachment, Complaint, MOST_ITEMS, PromptInput, Question};
use crate::store::Artifact;
use crate::workspace::TreeId;
use crate::{secrets, text};

/// The most bytes of a diff in a prompt. A longer one is handed over as a file.
const LONGEST_DIFF: usize = 100 << 10;
const LONGEST_DIFF_FILE: usize = 16 << 20;
const LONGEST_TEST_LOG: u64 = 256 << 10;
/// The most files that are pointed out to an agent.
const MOST_FILES: usize = 30;

impl AgentCaller<'_, '_> {
    pub(super) fn prompt_input(&self, question: Question, state: &State) -> Result<PromptInput> {
        let (work, folder) = (&state.progress.work, self.recorder.folder);
        let findings = state.progress.assessment.analysis.iter().flat_map(Analysis::findings);
        let artifact = |artifact: Artifact, author: Role| {
            if question.role() > author { folder.read(artifact.file_name()) } else { Ok(None) }
        };
        let is_planned = !state.plan.is_empty() || question.role() <= Role::Planner;
        let is_about_step =
            !work.is_whole_change && !matches!(question, Question::Review | Question::Audit);
        let (complaints, has_test_output) = self.complaints_for(question, state)?;
        let (lines, proof) = (&state.progress.lines, &state.progress.assessment.lines);
        let is_writer = question.role().edits_files();
        let one_file_commands = state.one_file_commands.iter().filter(|_| is_writer);
        Ok(PromptInput {
            task: self.task_for_prompt(state)?,
            guidance: state.guidance_for(question.role()),
            may_ask: state.may_ask(question.role()),
            assumptions: state.assumptions_for_prompt(),
            house_rules: self.context.config.prompts.rules.clone(),
            route: state.route,
            requirements: state.requirements_to_test().to_vec(),
            requirement_tests: requirement_tests(state),
            research: artifact(Artifact::Research, Role::Researcher)?.filter(|_| is_planned),
            architecture: artifact(Artifact::Architecture, Role::Architect)?.filter(|_| is_planned),
            plan: state.plan.clone(),
            step: is_about_step.then(|| state.step()),
            step_number: state.step_number(),
            is_revision: work.is_whole_change,
            is_follow_up: state.progress.follow_up.is_some(),
            is_closing_gaps: question == Question::Tests && lines.round.is_some(),
            test_commands: state.test_commands.clone(),
            one_file_commands: one_file_commands.cloned().collect(),
            old_failures: state.old_failures.clone(),
            red: work.failing_tests.clone(),
            waiver: work.waiver.clone(),
            test_log: has_test_output.then(|| self.hand_over_test_log()).transpose()?,
            complaints,
            diff: self.diff_for(question, state)?,
            explanation: work.explanation.clone(),
            request: match state.stage() {
                Stage::Arbitrate(request) => Some(request.clone()),
                _ => None,
            },
            facts: facts(state),
            has_unproved: proof.as_ref().is_some_and(|it| !it.unproved.is_empty()),
            gap_reply: lines.gap_reply.clone(),
            findings: findings.map(ToString::to_string).collect(),
            ..self.handed_over(question, state)?
        })
    }

    /// The task. A follow-up run has that of its parent only as the background of its own work.
    fn task_for_prompt(&self, state: &State) -> Result<String> {
        let task = self.recorder.folder.read(Artifact::Task.file_name())?.unwrap_or_default();
        match (state.sync_plan(), state.feedback()) {
            (Some(plan), _) if state.progress.accepted_commits == 0 => {
                self.context.templates.follow_up_task(&task, &plan.onto, &[])
            }
            (_, []) => Ok(task),
            (_, feedback) => self.context.templates.follow_up_task(&task, "", feedback),
        }
    }

    /// What the role is told is wrong, with any gaps last, and whether that has a test's output.
    fn complaints_for(&self, question: Question, state: &State) -> Result<(Vec<Complaint>, bool)> {
        let RunProgress { work, lines, .. } = &state.progress;
        let addressee =
            if question == Question::FailureNotes { Role::Coder } else { question.role() };
        let mut complaints = work.complaints.get(&addressee).cloned().unwrap_or_default();
        let is_before_tests = state.sync_plan().is_some() && work.objections.is_empty();
        let has_test_output = !is_before_tests && complaints.iter().any(|it| !it.detail.is_empty());
        if let (Some(round), Question::Tests) = (&lines.round, question) {
            complaints.extend(describe_gaps(round, state, self.workspace.repository())?);
        }
        Ok((complaints, has_test_output))
    }

    /// The diff that the question is about, or `None` if its role does not judge one.
    fn diff_for(&self, question: Question, state: &State) -> Result<Option<Attachment>> {
        let from = match (question, state.stage()) {
            (_, Stage::Arbitrate(ArbiterRequest::Edit { .. })) => &state.progress.work.frozen_tree,
            // A suppression may be from an earlier step.
            (_, Stage::Arbitrate(ArbiterRequest::Allow { .. })) => &state.start.base_tree,
            (Question::Ruling | Question::FailureNotes | Question::HeldOutTests, _) => {
                state.step_base()
            }
            (Question::Review | Question::Audit, _) => &state.start.base_tree,
            _ => return Ok(None),
        };
        self.attach_diff(from, &state.progress.tree).map(Some)
    }

    fn attach_diff(&self, from: &TreeId, to: &TreeId) -> Result<Attachment> {
        let workspace = self.workspace;
        // Added secrets never get this far, but a removed one is still a secret.
        let diff = workspace.repository().readable_patch(from, to, LONGEST_DIFF_FILE)?;
        let diff = secrets::redact(&diff).into_owned();
        if diff.len() <= LONGEST_DIFF {
            return Ok(Attachment::Text(diff));
        }
        Ok(Attachment::File {
            path: workspace.hand_over("change.diff", &diff)?,
            summary: text::excerpt(&workspace.repository().diffstat(from, to)?, 8000),
        })
    }

    /// Copies the end of the tests' log to where the agent can read it, and returns that path.
    fn hand_over_test_log(&self) -> Result<String> {
        let name = self.files.log_name(Role::TestRun, "log");
        let tail = self.recorder.folder.read_tail(&name, LONGEST_TEST_LOG)?;
        self.workspace.hand_over("tests.log", &secrets::redact(&tail))
    }

    /// The files that the change has touched or that the artifacts name, relative to the project.
    pub(super) fn files_of_interest(&self, state: &State) -> Result<Vec<String>> {
        let workspace = self.workspace;
        let differences =
            workspace.repository().differences(&state.start.base_tree, &state.progress.tree)?;
        let prefix = &workspace.project.prefix;
        let changed =
            differences.iter().filter_map(|it| it.path.strip_prefix(prefix).ok()?.to_str());
        let texts = self.texts_about_the_work(state)?;
        let named = words_like_paths(&texts).filter(|word| word.contains('.'));
        let is_inside = |path: &&str| !path.starts_with(['/', '.']) && !path.contains("..");
        let mut seen = HashSet::new();
        let paths = changed.chain(named.take(1000)).filter(is_inside);
        let files = paths.filter(|path| seen.insert(*path) && workspace.dir.join(path).is_file());
        Ok(files.take(MOST_FILES).map(str::to_owned).collect())
    }

    /// The task, the plan, the design and the research, and what the user has added to them.
    pub(super) fn texts_about_the_work(&self, state: &State) -> Result<String> {
        let mut texts = vec![self.task_for_prompt(state)?];
        for artifact in [Artifact::Plan, Artifact::Architecture, Artifact::Research] {
            texts.extend(self.recorder.folder.read(artifact.file_name())?);
        }
        texts.extend(state.guidance_for(Role::Coder));
        Ok(texts.join("\n"))
    }
}

/// The words of a text, each with the characters that a path usually has.
pub(super) fn words_like_paths(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !(c.is_alphanumeric() || "./_-".contains(c)));
    words.map(|word| word.trim_end_matches('.')).filter(|word| !word.is_empty())
}

/// Each requirement with its tests, as a list for a prompt.
fn requirement_tests(state: &State) -> Vec<String> {
    state.checked_requirements().iter().map(|it| it.statement().to_string()).collect()
}

/// What Karajan has measured and what the arbiter has granted, as a list for a prompt.
fn facts(state: &State) -> Vec<String> {
    let progress = &state.progress;
    let granted = progress.granted_rulings().map(|(request, ruling)| {
        Statement::new(Mark::Weak, format!("the arbiter granted {request}: {}", ruling.reason))
    });
    let suspicions = &progress.evidence.suspicions;
    let mut all = [state.follow_up_statements(), progress.evidence.statements()].concat();
    if !suspicions.is_empty() && progress.assessment.lines.is_none() {
        all.push(Statement::new(Mark::Weak, "worth a look").about(suspicions));
    }
    if let Some(mut lines) = progress.assessment.lines.clone() {
        // A long list is cut, and what is known to be wrong matters most.
        lines.unproved.sort_by_key(|it| match it.reason {
            UnprovedReason::NotChecked => 2,
            UnprovedReason::Untested => 1,
            _ => 0,
        });
        all.extend(lines.statements());
    }
    all.extend(progress.assessment.mutants.iter().map(MutationReport::statement).chain(granted));
    all.into_iter().map(|statement| statement.bounded(MOST_ITEMS).to_string()).collect()
}
