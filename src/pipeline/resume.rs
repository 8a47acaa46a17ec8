//! A stopped run, taken up again with what the user has changed since.

use jiff::Timestamp;

use super::engine::{complete_calls, drive};
use super::event::{Ending, Resume};
use super::history::History;
use super::kit::Kit;
use super::launch::unclean_checkout;
use super::recorder::Recorder;
use super::settings::{Settings, kept_settings_notice};
use super::{Casting, Entry, Event, Flags, Outcome, Pool, Run, State, Stopped, Watcher};
use crate::config::{AgentName, Layers, Role};
use crate::error::{Error, Result};
use crate::process::FamilyLock;
use crate::roles::{Plan, Triage};
use crate::store::{Artifact, RunFolder};
use crate::workspace::{Custody, Project, Repository, TreeId, Workspace};

#[derive(Debug, Clone, Default)]
pub struct Resumption {
    pub from: Option<Role>,
    pub note: Option<String>,
    pub pause_after: Option<Role>,
    pub recast: Vec<(Role, AgentName)>,
    pub flags: Flags,
    pub takes_new_settings: bool,
    pub no_wait: bool,
    pub pool: Pool,
}

/// `current` is the configuration as it is now. [`Settings`] says how much of it counts.
pub fn resume(
    project: Project,
    folder: RunFolder,
    current: &Layers,
    wish: Resumption,
    watcher: &mut dyn Watcher,
) -> Result<Stopped> {
    let lock = folder.lock()?;
    let run = Run::load(folder.clone())?;
    // Also if the run turns out not to go on.
    FamilyLock::end_strays(&folder.path(FamilyLock::FILE_NAME));
    run.learn_secrets(&project)?;
    run.check_encodings()?;
    super::set_aside::rescue_after_verdict(&run, &project.repository, &lock, watcher)?;
    let (state, repository) = (run.state, project.repository.clone());
    let settings = Settings::compare(&folder, &project, current)?;
    if let Some(ending) = standing_verdict(&state, &wish, &settings)? {
        // It may have been killed between its verdict and tidying up.
        let history = History { repository: &repository, state: &state };
        let notice = history.restore_branch();
        history.tidy_up()?;
        if let Some(notice) = notice? {
            folder.expand(&lock)?;
            Recorder::new(folder.open_journal(&lock)?, state, watcher).notice(notice)?;
        }
        return Stopped::new(folder, ending, lock);
    }
    let _checkout =
        state.start.place.in_place.then(|| repository.reserve_checkout()).transpose()?;
    folder.expand(&lock)?;
    let recorder = Recorder::new(folder.open_journal(&lock)?, state, watcher);
    if recorder.state().has_replies() {
        let (config, templates) = settings.as_kept()?;
        let kit = Kit::assemble(project.clone(), config, &Casting::default(), &[], templates)?;
        complete_calls(&kit, &folder, &recorder, wish.from.is_some())?;
    }
    let (kit, resume) = prepare(project, &folder, &recorder.state(), &wish, &settings)?;
    adopt_edits(&kit, &recorder, wish.from)?;
    let left = recorder.state().progress.tree;
    recorder.record(Event::Resumed(resume.clone()))?;
    resume.new_settings.iter().try_for_each(|change| settings.keep_current(&folder, change))?;
    kit.notices(recorder.state().start.place.in_place)
        .into_iter()
        .try_for_each(|notice| recorder.notice(notice))?;
    if let Some(place) = run.originals_place.filter(|it| !it.in_place) {
        recorder.notice(originals_notice(&place.root(&repository)))?;
    }
    let ending = drive(&kit, &folder, &recorder, &left)?;
    Stopped::new(folder.clone(), ending, lock)
}

fn originals_notice(worktree: &std::path::Path) -> String {
    format!(
        "another copy of this repository has this run's worktree, so a new one is made; any edits by hand stay in {}",
        worktree.display()
    )
}

/// The run's verdict, if it has one and the user asks for nothing that could change it.
fn standing_verdict(
    state: &State,
    wish: &Resumption,
    settings: &Settings,
) -> Result<Option<Ending>> {
    let Some(mut ending) = state.ending.clone().filter(|it| it.state.is_final()) else {
        return Ok(None);
    };
    let change = settings.change()?.filter(|_| wish.takes_new_settings);
    let gets_help = !wish.recast.is_empty() || !wish.flags.is_empty() || change.is_some();
    let is_steered = wish.from.is_some()
        || wish.note.is_some()
        || change.is_some_and(|it| it.voids_proof)
        || (ending.state == Outcome::Rejected && gets_help);
    let kept = settings.passed_over();
    if ending.state == Outcome::Rejected && !kept.is_empty() {
        let lines = [kept_settings_notice(&kept)].into_iter().chain(ending.hint);
        ending.hint = Some(lines.collect::<Vec<_>>().join("\n"));
    }
    Ok((!is_steered).then_some(ending))
}

/// All that can refuse the wish, which it does before any of that is on the record.
fn prepare(
    project: Project,
    folder: &RunFolder,
    state: &State,
    wish: &Resumption,
    settings: &Settings,
) -> Result<(Kit, Resume)> {
    wish.from.map(|role| state.check_rewind(role)).transpose()?;
    let mut resume = describe(folder, state, wish)?;
    if wish.takes_new_settings {
        resume.new_settings = settings.change()?;
        resume.casting = settings.recast(&state.start.casting, &project)?;
    } else {
        resume.kept_settings = settings.passed_over();
    }
    for (role, agent) in &wish.recast {
        resume.casting.get_or_insert_with(|| state.start.casting.clone()).recast(*role, agent);
    }
    let mut ahead = state.clone();
    ahead.apply(&Entry {
        at: Timestamp::now(),
        racer: None,
        suspended_ms: None,
        event: Event::Resumed(resume.clone()),
    });
    ahead.check_flags(&wish.flags)?;
    check_repository(&project.repository, &ahead)?;
    let (config, templates) = match resume.new_settings {
        Some(_) => settings.as_now(&project, state)?,
        None => settings.as_kept()?,
    };
    let kit = Kit::assemble(project, config, &ahead.start.casting, &ahead.start.racers, templates)?;
    resume.sandbox = kit.sandbox.mechanism.map(Into::into);
    Ok((Kit { no_wait: wish.no_wait, pool: wish.pool.clone(), ..kit }, resume))
}

/// What the user changed in the worktree during a pause becomes part of the run.
fn adopt_edits(kit: &Kit, recorder: &Recorder, from: Option<Role>) -> Result<()> {
    let (state, repository) = (&recorder.state(), &kit.project.repository);
    let (place, progress) = (&state.start.place, &state.progress);
    let is_left_behind = place.in_place && repository.current_branch()?.is_some();
    if is_left_behind || !state.ending.as_ref().is_some_and(|ending| ending.is_tidy) {
        return Ok(());
    }
    let copy = &kit.config.workspace.copy;
    let history = History { repository, state };
    let custody = Custody { adopts_edits: true, ..history.custody(None)? };
    let Some(workspace) = Workspace::open(&kit.project, place, state.tip().0, copy, &custody)?
    else {
        return Ok(());
    };
    let tree = workspace.snapshot()?;
    let differences = repository.differences(&progress.tree, &tree)?;
    if differences.is_empty() {
        return Ok(());
    }
    // These edits alone are approved, and not an agent's that is waiting for its ruling.
    let edits: Vec<_> = differences.into_iter().map(|it| (it.path, it.new)).collect();
    let approved = if progress.work.approved == TreeId::default() {
        tree.clone()
    } else {
        workspace.edit_tree(&progress.work.approved, &edits)?
    };
    history.keep(&approved, "The frozen files, with the user's edits")?;
    history.keep(&tree, "The user's edits during a pause")?;
    if from.is_some_and(|role| role <= Role::Coder) {
        history.shelf().keep_tree(&tree, "in case going back drops any, your edits", &[])?;
    }
    recorder.record(Event::Edited { tree, approved })
}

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
    let place = &state.start.place;
    let is_users_again =
        place.in_place && (repository.current_branch()?.is_some() || !place.is_whole());
    if is_users_again && !repository.uncommitted_work()?.is_empty() {
        return Err(unclean_checkout());
    }
    place.in_place.then(|| repository.check_fit_for_run_in_place()).transpose()?;
    History { repository, state }.check_branch_is_ours()
}

/// An edited artifact goes into the journal, so that the state stays a function of the journal alone.
fn describe(folder: &RunFolder, state: &State, wish: &Resumption) -> Result<Resume> {
    let is_kept = |author: Role| wish.from.is_none_or(|from| from > author);
    let mut event = Resume {
        from: wish.from,
        note: wish.note.clone(),
        pause_after: wish.pause_after,
        flags: wish.flags.clone(),
        ..Resume::default()
    };
    if state.route.is_some() && is_kept(Role::Triage) {
        let triage: Option<Triage> = folder.read_json(Artifact::Triage.file_name())?;
        event.route = triage.map(|triage| triage.route).filter(|&route| Some(route) != state.route);
    }
    // A role after the coder could not act on a new plan.
    let is_in_time = wish.from.is_none_or(|from| from <= Role::Coder);
    if !state.plan.is_empty() && is_kept(Role::Planner) && is_in_time {
        let plan: Option<Plan> = folder.read_json(Artifact::Plan.file_name())?;
        event.plan = plan.filter(|plan| plan.steps != state.plan);
    }
    Ok(event)
}
