//! `karajan status`: shows where a run stands.

use serde_json::{Value, json};

use super::context::RunArg;
use crate::error::Result;
use crate::pipeline::{Run, RunParent, RunStatus};
use crate::proof::Mark;
use crate::ui::{self, Page, Verbosity};
use crate::workspace::Project;

pub fn status(run: &RunArg, output: Verbosity) -> Result<()> {
    let (project, run) = run.load()?;
    if output.json {
        return ui::print_json(&describe(&run, &project));
    }
    let state = &run.state;
    let warning = ui::wrong_checkout_warning(&run, &run.wrong_files(&project.repository));
    Page::default()
        .heading(&state.start.title)
        .aside(format!("run {}, started {}", run.folder.id, ui::age(state.started_at)))
        .line("")
        .marked_each(Mark::Bad, warning)
        .print();
    ui::plan_page(&run).print();
    ui::run_summary(&run).print();
    Ok(())
}

/// The run's status as JSON, which `report` prints too.
pub fn describe(run: &Run, project: &Project) -> Value {
    describe_with(run, project, run.is_merged(&project.repository))
}

/// [`describe`] for `list`, which finds out for all its runs at once whether they are merged.
pub fn describe_with(run: &Run, project: &Project, is_merged: Option<bool>) -> Value {
    let (state, is_running) = (&run.state, run.status() == RunStatus::Running);
    let at_work = state.at_work().next().filter(|_| is_running);
    let worktree = Some(state.start.location.root(&project.repository))
        .filter(|_| state.start.location.is_complete());
    let lines = run.line_proof().unwrap_or_default();
    json!({
        "run": run.folder.id,
        "state": run.status(),
        "reason": state.ending.as_ref().map(|ending| &ending.reason),
        "question": state.open_question().map(|(_, question)| question),
        "plan": ui::plan_json(run),
        "decisions": state.decisions(),
        "assumptions": state.assumptions(),
        "title": state.start.title,
        "started": state.started_at,
        "route": state.route,
        "step": state.step_number(),
        "steps": state.step_count(),
        "role": at_work.map(|(_, role, _)| role).or(state.stage().role()),
        "pid": at_work.and_then(|(.., pid)| pid),
        "proof": state.red_status(),
        "waivers": state.progress.evidence.waivers,
        "pieces": lines.pieces,
        "unproved": lines.unproved,
        "branch": state.branch(),
        "base": state.start.base,
        "after": state.start.after,
        "parent": state.start.parent.as_deref().map(|parent| &parent.run),
        "command": state.start.parent.as_deref().map_or("run", RunParent::command),
        "merged": is_merged,
        "commit": state.tip().0,
        "tree": state.progress.tree,
        "worktree": worktree.map(|path| path.display().to_string()),
        "wrong_files": run.wrong_files(&project.repository),
        "kept_in": state.backup_locations,
        "sandbox": state.start.sandbox,
        "pull_request": state.pull_request_url(),
        "usage": state.spending.total,
        "usage_by_role": state.spending.by_role,
    })
}
