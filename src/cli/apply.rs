//! `karajan apply`: brings a run's change into the user's checkout.

use serde_json::json;

use super::context::{self, RunArg};
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::{MissingPredecessors, RunStatus};
use crate::proof::Mark;
use crate::ui::{self, Page, Verbosity};
use crate::workspace::Applier;
use crate::{process, text};

/// The arguments of `karajan apply`.
#[derive(clap::Args)]
pub struct ApplyArgs {
    #[command(flatten)]
    run: RunArg,

    /// Take the last attempt of a run that was not accepted; nothing of yours is overwritten
    #[arg(long)]
    force: bool,
}

pub fn apply(args: &ApplyArgs, output: Verbosity) -> Result<()> {
    process::defer_interrupts()?;
    let project = context::project()?;
    let applier = Applier::new(&project.repository)?;
    // An interrupted `apply` is recovered before the run is looked for, since that may have been
    // removed.
    applier.recover()?.into_iter().for_each(ui::warn);
    let (_, mut run) = args.run.load()?;
    if let Some(later) = run.newest_follow_up()?.filter(|_| !args.force) {
        ui::warn(format!("run {} has the newest result of this branch", later.folder.id));
        run = later;
    }
    let (id, state, repository) = (&run.folder.id, &run.state, &project.repository);
    let is_accepted = run.status() == RunStatus::Accepted;
    if !is_accepted && !args.force {
        let hint = format!(
            "read its last attempt with `karajan diff {id}`; --force takes it all the same"
        );
        return Err(Error::usage(format!("run {id} is {}, not accepted", run.status()), hint));
    }
    let tree = &state.progress.tree;
    if !repository.has_tree(tree)? {
        let problem = format!("the repository no longer has the tree of run {id}");
        return Err(Error::usage(problem, format!("try `karajan diff {id} | git apply`")));
    }
    let missing = MissingPredecessors::of(&run, repository, &applier)?;
    check_predecessors(id, &missing, args.force)?;
    let applied = applier.apply(&state.start.base, tree).map_err(|error| match error.kind {
        ErrorKind::Conflict if error.hint.is_some() => error,
        ErrorKind::Conflict if is_accepted => error.hint(format!(
            "commit your work; `karajan sync {id}` then has the coder resolve the conflict, or \
                 `git merge {}` leaves it to you",
            state.branch()
        )),
        ErrorKind::Conflict => {
            error.hint(format!("commit your work, then `karajan diff {id} | git apply --3way`"))
        }
        _ => error,
    })?;
    if !applied.is_runs_tree && !missing.unknown.is_empty() {
        let runs = text::enumeration(&missing.unknown, 10);
        ui::warn(format!("run {id} builds on {runs}, which your checkout may lack"));
    }
    let is_tested = is_accepted && applied.is_runs_tree;
    let hidden: Vec<_> = applied.hidden.iter().map(|path| path.display().to_string()).collect();
    let value = json!({
        "run": id, "files_changed": applied.files, "is_tested_tree": is_tested,
        "hidden_files": hidden,
    });
    describe(applied.files, hidden, is_tested).print_or_json(&value, output.json)
}

/// Refuses to apply a change without those that it builds on. With `force`, it only warns.
fn check_predecessors(id: &str, missing: &MissingPredecessors, force: bool) -> Result<()> {
    if missing.absent.is_empty() {
        return Ok(());
    }
    let runs = text::enumeration(&missing.absent, 10);
    let problem = format!("run {id} builds on {runs}, which your checkout lacks");
    if force {
        ui::warn(problem);
        return Ok(());
    }
    let ids = missing.absent.iter().map(String::as_str).chain([id]);
    let commands = Vec::from_iter(ids.map(|it| format!("karajan apply {it}"))).join(" && ");
    Err(Error::usage(problem, format!("type `{commands}`; --force takes this change alone")))
}

/// The result for a person: how many files changed, and any warnings.
fn describe(files: usize, hidden: Vec<String>, is_tested: bool) -> Page {
    let mut page = Page::default();
    let count = text::count(files, "file");
    let done = match files {
        0 => "Your checkout has this change already.".to_owned(),
        _ => format!("Changed {count} in your checkout. Nothing is committed."),
    };
    page.marked(Mark::Good, done);
    if !hidden.is_empty() {
        let names = text::bounded(hidden, 20).join(", ");
        let why = "they are outside your sparse checkout, or marked to be overlooked";
        page.marked(Mark::Note, format!("`git add` may skip these, since {why}: {names}"));
    }
    if !is_tested {
        page.marked(Mark::Weak, "Your checkout is not a tree that passed the gates.")
            .suggestion("karajan verify", "judge it as it is now");
    }
    page
}
