//! Resumes a stopped run, with what the user has changed since.

use super::launch::unclean_checkout_error;
use super::settings::{SettingsComparison, kept_settings_notice};
use crate::config::{AgentName, Layers, Role};
use crate::error::{Error, Result};
use crate::pipeline::engine::{complete_calls, drive};
use crate::pipeline::forge::preflight;
use crate::pipeline::git::backup::back_up_after_verdict;
use crate::pipeline::{
    Event, Lineup, Recorder, Resumption, Run, RunContext, RunEnding, RunOutcome, RunRepository,
    State, StoppedRun, UsageTracker, Watcher,
};
use crate::process::InheritedLock;
use crate::roles::{Plan, Triage};
use crate::store::{Artifact, RunFolder};
use crate::workspace::{BackupGuard, Project, Repository, TreeId, Workspace};

const HAS_OTHER_COPY: &str =
    "another copy of this repository has this run's worktree, so a new one is made";

/// The options of `resume`: what the user asks of the run.
#[derive(Debug, Clone, Default)]
pub struct ResumeOptions {
    /// The flags that go into the journal as they were given. `resume` fills in the other fields.
    pub given: Resumption,
    /// The roles that are to go to another agent.
    pub reassign: Vec<(Role, AgentName)>,
    /// Whether `--new-settings` was given.
    pub takes_new_settings: bool,
    /// Whether the run goes on even if it could not be published now.
    pub skips_pr_check: bool,
    pub tracker: UsageTracker,
    /// How many events the journal had when the user was asked, if this is their reply. It would
    /// mean something else to a run that another command has taken further.
    pub replies_to: Option<usize>,
}

impl ResumeOptions {
    fn check_is_current(&self, run: &Run) -> Result<()> {
        let since = self.replies_to.and_then(|seen| run.entries.get(seen..)).unwrap_or_default();
        if !since.iter().any(|it| matches!(it.event, Event::Resumed(_))) {
            return Ok(());
        }
        let id = &run.folder.id;
        let problem = format!("another command has resumed run {id}, so your reply was not used");
        Err(Error::usage(problem, format!("`karajan status {id}` shows where it stands")))
    }
}

/// Continues a stopped run until it ends or stops again. `current` is the configuration as it is
/// now, and [`SettingsComparison`] decides how much of it applies.
pub fn resume(
    project: Project,
    folder: RunFolder,
    current: &Layers,
    options: ResumeOptions,
    watcher: &mut dyn Watcher,
) -> Result<StoppedRun> {
    let lock = folder.lock()?;
    let run = Run::load(folder.clone())?;
    options.check_is_current(&run)?;
    // A killed process's children are ended even if the run turns out not to go on.
    InheritedLock::end_orphans(&folder.path(InheritedLock::FILE_NAME));
    run.register_copied_secrets(&project)?;
    run.check_encodings()?;
    back_up_after_verdict(&run, &project.repository, &lock, watcher)?;
    let is_newest = run.check_is_newest();
    let (state, repository) = (run.state, project.repository.clone());
    let settings = SettingsComparison::compare(&folder, &project, current)?;
    if let Some(ending) = standing_verdict(&state, &options, &settings)? {
        // The last process may have been killed between the verdict and the clean-up.
        let git = RunRepository { repository: &repository, state: &state };
        let notice = if is_newest.is_ok() { git.restore_branch() } else { Ok(None) };
        git.clean_up()?;
        if let Some(notice) = notice? {
            folder.expand(&lock)?;
            Recorder::open(&folder, &lock, state, watcher)?.notify([notice])?;
        }
        return StoppedRun::with_earlier_verdict(folder, ending, lock);
    }
    is_newest?;
    let _checkout =
        state.start.location.in_place.then(|| repository.reserve_checkout()).transpose()?;
    folder.expand(&lock)?;
    let recorder = Recorder::open(&folder, &lock, state, watcher)?;
    if recorder.state().has_pending_replies() {
        let (config, templates) = settings.kept_settings()?;
        let context = RunContext::new(project.clone(), config, templates, UsageTracker::default())?;
        complete_calls(&context, &recorder, options.given.from.is_some())?;
    }
    let (context, resume) = prepare(project, &folder, &recorder.state(), &options, &settings)?;
    adopt_edits(&context, &recorder, options.given.from)?;
    let tree_at_last_stop = recorder.state().progress.tree;
    recorder.record(Event::Resumed(resume.clone()))?;
    if let Some(change) = &resume.new_settings {
        settings.store_current(&folder, change)?;
    }
    context.announce_agents(&recorder)?;
    recorder.notify(context.notices(recorder.state().start.location.in_place))?;
    if let Some(location) = run.originals_location.filter(|it| !it.in_place) {
        let worktree = location.root(&repository).display().to_string();
        recorder.notify([format!("{HAS_OTHER_COPY}; any edits by hand stay in {worktree}")])?;
    }
    let ending = drive(&context, &recorder, &tree_at_last_stop)?;
    Ok(StoppedRun::new(folder.clone(), ending, lock)?.with_tracker(options.tracker))
}

/// The run's verdict, if it has one and the user asks for nothing that could change it.
fn standing_verdict(
    state: &State,
    options: &ResumeOptions,
    settings: &SettingsComparison,
) -> Result<Option<RunEnding>> {
    let Some(mut ending) = state.ending.clone().filter(|it| it.outcome.is_final()) else {
        return Ok(None);
    };
    let change = settings.change()?.filter(|_| options.takes_new_settings);
    let gets_help =
        !options.reassign.is_empty() || !options.given.flags.is_empty() || change.is_some();
    let is_steered = options.given.from.is_some()
        || options.given.note.is_some()
        || change.is_some_and(|it| it.voids_proof)
        || (ending.outcome == RunOutcome::Rejected && gets_help);
    let kept = settings.ignored_changes();
    if ending.outcome == RunOutcome::Rejected && !kept.is_empty() {
        let lines = [kept_settings_notice(&kept)].into_iter().chain(ending.hint);
        ending.hint = Some(lines.collect::<Vec<_>>().join("\n"));
    }
    Ok((!is_steered).then_some(ending))
}

/// Makes every check that can refuse the options, before any of them is recorded. Returns the
/// context to go on with, and the facts of the `resumed` event.
fn prepare(
    project: Project,
    folder: &RunFolder,
    state: &State,
    options: &ResumeOptions,
    settings: &SettingsComparison,
) -> Result<(RunContext, Resumption)> {
    if let Some(role) = options.given.from {
        state.check_rewind(role)?;
    }
    let mut resume = with_edited_artifacts(options.given.clone(), folder, state)?;
    resume.proves_lines = true;
    if options.takes_new_settings {
        resume.new_settings = settings.change()?;
        resume.assignments = settings.reassign(&state.start.assignments, &project)?;
    } else {
        resume.kept_settings = settings.ignored_changes();
    }
    for (role, agent) in &options.reassign {
        let assignments = resume.assignments.get_or_insert_with(|| state.start.assignments.clone());
        assignments.reassign(*role, agent);
    }
    let mut ahead = state.clone();
    ahead.after_resume(resume.clone());
    ahead.check_flags(&options.given.flags)?;
    check_repository(&project.repository, &ahead)?;
    // A reply on the terminal goes to a run that this very command has checked.
    if !options.skips_pr_check && options.replies_to.is_none() {
        preflight::check_resumed_run(&project.repository, &state.start)?;
    }
    let (config, templates) = match resume.new_settings {
        Some(_) => settings.new_settings(&project, state)?,
        None => settings.kept_settings()?,
    };
    let mut context = RunContext::new(project, config, templates, options.tracker.clone())?;
    let tree = (!state.start.location.in_place).then(|| state.start.base_tree.clone());
    let survey = context.survey(tree, false);
    context.lineup = Lineup::of(&survey, &ahead.start.assignments, |it| ahead.may_call(it))?;
    if ahead.start.parent.as_ref().is_none_or(|parent| parent.sync.is_none()) {
        context.lineup.check(&ahead.start.racers)?;
    }
    resume.sandbox = context.sandbox.mechanism.map(Into::into);
    Ok((context, resume))
}

/// Makes the user's edits of the workspace during a pause a part of the run.
fn adopt_edits(context: &RunContext, recorder: &Recorder, from: Option<Role>) -> Result<()> {
    let (state, repository) = (&recorder.state(), &context.project.repository);
    let (location, progress) = (&state.start.location, &state.progress);
    let is_users_again = location.in_place && repository.current_branch()?.is_some();
    if is_users_again || !state.ending.as_ref().is_some_and(|ending| ending.is_at_runs_tree) {
        return Ok(());
    }
    let git = RunRepository { repository, state };
    let backup_guard = BackupGuard { adopts_edits: true, ..git.backup_guard(None)? };
    let Some(workspace) =
        Workspace::open(&context.project, location, state.tip().0, &context.config, &backup_guard)?
    else {
        return Ok(());
    };
    let tree = workspace.snapshot()?;
    let differences = repository.differences(&progress.tree, &tree)?;
    if differences.is_empty() {
        return Ok(());
    }
    // Only the user's edits enter the frozen tree, and not an agent's edit that still waits for its
    // ruling.
    let edits: Vec<_> = differences.into_iter().map(|it| (it.path, it.new)).collect();
    let frozen_tree = if progress.work.frozen_tree == TreeId::default() {
        tree.clone()
    } else {
        workspace.edit_tree(&progress.work.frozen_tree, &edits)?
    };
    git.keep_attempt(&frozen_tree, "The frozen files, with the user's edits")?;
    git.keep_attempt(&tree, "The user's edits during a pause")?;
    if from.is_some_and(|role| role <= Role::Coder) {
        git.backup().keep_tree(&tree, "in case going back drops any, your edits", &[])?;
    }
    recorder.record(Event::Edited { tree, frozen_tree })
}

/// Fails if the repository has lost what the run needs, or if going on could lose the user's work.
fn check_repository(repository: &Repository, state: &State) -> Result<()> {
    if !repository.has_tree(&state.start.base_tree)? {
        return Err(Error::usage("the repository no longer has the run's base", "start a new run"));
    }
    if !repository.has_tree(&state.progress.tree)?
        || repository.resolve(&state.tip().0.to_string())?.is_none()
    {
        let problem = "git has since discarded the tree that the run would go on from";
        return Err(Error::usage(problem, "resume with `--from test-writer`"));
    }
    let location = &state.start.location;
    let is_users_again =
        location.in_place && (repository.current_branch()?.is_some() || !location.is_complete());
    if is_users_again && !repository.uncommitted_work()?.is_empty() {
        return Err(unclean_checkout_error());
    }
    if location.in_place {
        repository.check_fit_for_run_in_place()?;
    }
    RunRepository { repository, state }.check_branch_is_ours()
}

/// Adds the route, the requirements and the plan if the user has edited their artifacts, so that
/// the state stays a function of the journal alone.
fn with_edited_artifacts(
    mut event: Resumption,
    folder: &RunFolder,
    state: &State,
) -> Result<Resumption> {
    let is_kept = |author: Role| event.from.is_none_or(|from| from > author);
    if state.route.is_some() && is_kept(Role::Triage) {
        let triage: Option<Triage> = folder.read_json(Artifact::Triage.file_name())?;
        let (route, requirements) = triage.map(|it| (it.route, it.requirements)).unzip();
        event.route = route.filter(|&route| Some(route) != state.route);
        event.requirements = requirements.filter(|it| *it != state.requirements);
    }
    // A role after the coder could not act on a new plan.
    let is_in_time = event.from.is_none_or(|from| from <= Role::Coder);
    if !state.plan.is_empty() && is_kept(Role::Planner) && is_in_time {
        let plan: Option<Plan> = folder.read_json(Artifact::Plan.file_name())?;
        event.plan = plan.filter(|plan| plan.steps != state.plan);
    }
    if state.is_paused_at_plan() && !is_kept(Role::Planner) && event.note.is_some() {
        event.earlier_plan = earlier_plan(folder, state, is_kept(Role::Architect))?;
    }
    Ok(event)
}

/// The artifacts that replanning is about to replace, with any edits of the user's, as one text.
fn earlier_plan(folder: &RunFolder, state: &State, keeps_design: bool) -> Result<Option<String>> {
    let design = folder.read(Artifact::Architecture.file_name())?.filter(|_| !keeps_design);
    let parts = Vec::from_iter(design.into_iter().chain(folder.read(Artifact::Plan.file_name())?));
    Ok((!state.plan.is_empty()).then(|| parts.join("\n\n")))
}
