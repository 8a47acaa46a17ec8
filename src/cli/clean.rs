//! `karajan clean`.

use bytesize::ByteSize;

use super::context;
use crate::error::Result;
use crate::pipeline::CleanupResult;
use crate::process::FamilyLock;
use crate::proof::Mark;
use crate::store::Store;
use crate::ui::{self, Page, Verbosity};
use crate::workspace::Project;
use crate::{pipeline, text};

#[derive(clap::Args)]
pub struct Args {
    /// The runs to remove [default: all]
    #[arg(value_name = "RUN")]
    runs: Vec<String>,

    /// Also those that could be resumed, and attempts that exist nowhere else
    #[arg(long)]
    force: bool,
}

pub fn clean(args: &Args, output: Verbosity) -> Result<()> {
    let project = context::project()?;
    let store = Store::of(&project.dir());
    let sweep = sweep(args, &project, &store)?;
    if output.json {
        return ui::print_json(&sweep);
    }
    let mut page = Page::default();
    page.marked(
        Mark::Good,
        format!(
            "Removed {} ({}).",
            text::count(sweep.removed.len(), "run"),
            ByteSize(sweep.freed_bytes)
        ),
    );
    for place in &sweep.deleted {
        page.marked(Mark::Note, format!("Deleted {place}."));
    }
    for saved in &sweep.set_aside {
        page.marked(Mark::Weak, saved);
    }
    for kept in &sweep.kept {
        page.marked(Mark::Note, format!("Kept {}: {}.", kept.run, kept.reason));
    }
    if !args.force && !sweep.kept.is_empty() {
        page.suggestion("karajan clean --force", "remove those too, unless they are running");
    }
    page.print();
    Ok(())
}

/// Takes the runs that have a folder, and then those that have lost it.
fn sweep(args: &Args, project: &Project, store: &Store) -> Result<CleanupResult> {
    let is_named = |run: &str, id: &String| run.starts_with(id.trim_start_matches("karajan/"));
    let lost = project.repository.remains_of_lost_runs()?;
    let is_one_lost = |id: &String| lost.keys().filter(|run| is_named(run, id)).count() == 1;
    let (mut runs, mut lost_ids) = (Vec::new(), Vec::new());
    for id in &args.runs {
        match store.find(Some(id)) {
            Err(_) if is_one_lost(id) => lost_ids.push(id),
            found => runs.push(found?),
        }
    }
    if args.runs.is_empty() {
        runs = store.runs()?;
    }
    for run in &runs {
        FamilyLock::end_strays(&run.path(FamilyLock::FILE_NAME));
    }
    // What is saved from a workspace must not take a copied file's secrets into git.
    for run in runs.iter().filter_map(|folder| pipeline::Run::load(folder.clone()).ok()) {
        if run.state.start.place.home.exists() {
            let _ = run.learn_secrets(project);
        }
    }
    let mut sweep = pipeline::sweep(&runs, &project.repository, args.force)?;
    for (run, remains) in lost {
        if args.runs.is_empty() || lost_ids.iter().any(|id| is_named(&run, id)) {
            sweep.take_lost(run, &remains, &project.repository, args.force)?;
        }
    }
    Ok(sweep)
}
