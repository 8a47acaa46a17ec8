//! A stopped run, taken up again with what the user has changed since.

use super::engine::{Kit, drive};
use super::event::Resume;
use super::history::History;
use super::launch::{CONFIG_FILE, PROMPTS_FILE, Stopped, unclean_checkout};
use super::recorder::Recorder;
use super::{Event, Pool, Run, State, Watcher};
use crate::config::{AgentName, Config, Layers, Limits, Role};
use crate::error::{Error, Result};
use crate::roles::{Plan, Triage};
use crate::store::{Artifact, RunFolder};
use crate::workspace::{Project, Repository};

#[derive(Debug, Clone, Default)]
pub struct Resumption {
    pub from: Option<Role>,
    pub note: Option<String>,
    pub pause_after: Option<Role>,
    pub recast: Vec<(Role, AgentName)>,
    pub no_wait: bool,
    pub pool: Pool,
}

/// `limits` are the project's as they are now: a spent budget or a short time-out can be raised.
pub fn resume(
    project: Project,
    folder: RunFolder,
    limits: Limits,
    wish: Resumption,
    watcher: &mut dyn Watcher,
) -> Result<Stopped> {
    let lock = folder.lock()?;
    let (state, repository) = (Run::load(folder.clone())?.state, project.repository.clone());
    let verdict = state.ending.clone().filter(|ending| ending.state.is_final());
    if let Some(ending) = verdict.filter(|_| wish.from.is_none() && wish.note.is_none()) {
        // It may have been killed between its verdict and tidying up.
        History { repository: &repository, state: &state }.tidy_up()?;
        return Stopped::new(folder, ending, lock);
    }
    wish.from.map(|role| state.check_rewind(role)).transpose()?;
    let _checkout =
        state.start.place.in_place.then(|| repository.reserve_checkout()).transpose()?;
    check_repository(&repository, &state)?;
    folder.expand(&lock)?;

    let event = describe(&folder, &state, &wish)?;
    let casting = event.casting.as_ref().unwrap_or(&state.start.casting);
    let templates = folder.read_json(PROMPTS_FILE)?.unwrap_or_default();
    let kit = Kit::assemble(
        project,
        kept_config(&folder, limits)?,
        casting,
        &state.start.racers,
        templates,
    )?;
    let kit = Kit { no_wait: wish.no_wait, pool: wish.pool, ..kit };

    // Going back to a role discards the tree, and with it any edit of the user's.
    let was_tidy = state.ending.as_ref().is_some_and(|it| it.is_tidy)
        && wish.from.is_none_or(|role| role > Role::Coder);
    let recorder = Recorder::new(folder.open_journal(&lock)?, state, watcher);
    recorder.record(Event::Resumed(event))?;
    kit.billing_notices().into_iter().try_for_each(|notice| recorder.notice(notice))?;
    let ending = drive(kit, &folder, &recorder, was_tidy)?;
    Stopped::new(folder.clone(), ending, lock)
}

fn check_repository(repository: &Repository, state: &State) -> Result<()> {
    for tree in [&state.start.base_tree, &state.progress.tree] {
        if !repository.has_tree(tree)? {
            let problem = format!("the repository no longer has the run's tree {tree}");
            return Err(Error::usage(problem, "start a new run"));
        }
    }
    let is_users_again =
        || Ok::<_, Error>(repository.current_branch()?.is_some() || !state.start.place.is_whole());
    if state.start.place.in_place && is_users_again()? && !repository.uncommitted_work()?.is_empty()
    {
        return Err(unclean_checkout());
    }
    History { repository, state }.check_branch_is_ours()
}

fn kept_config(folder: &RunFolder, limits: Limits) -> Result<Config> {
    let mut layers = Layers::default();
    layers.add_file(&folder.path(CONFIG_FILE))?;
    Ok(Config { limits, ..layers.config()? })
}

/// An edited artifact goes into the journal, so that the state stays a function of the journal alone.
fn describe(folder: &RunFolder, state: &State, wish: &Resumption) -> Result<Resume> {
    let is_kept = |author: Role| wish.from.is_none_or(|from| from > author);
    let mut event = Resume {
        from: wish.from,
        note: wish.note.clone(),
        pause_after: wish.pause_after,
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
    for (role, agent) in &wish.recast {
        event.casting.get_or_insert_with(|| state.start.casting.clone()).recast(*role, agent);
    }
    Ok(event)
}
