//! `karajan clean`.

use bytesize::ByteSize;

use super::context;
use crate::error::Result;
use crate::gates::proof::Mark;
use crate::store::Store;
use crate::ui::{self, Page, Verbosity};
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
    let runs = if args.runs.is_empty() {
        store.runs()?
    } else {
        args.runs.iter().map(|id| store.find(Some(id))).collect::<Result<_>>()?
    };
    // What is saved from a workspace must not take a copied file's secrets into git.
    for run in runs.iter().filter_map(|folder| pipeline::Run::load(folder.clone()).ok()) {
        if run.state.start.place.home.exists() {
            let _ = run.learn_secrets(&project);
        }
    }
    let sweep = pipeline::sweep(&runs, &project.repository, args.force)?;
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
