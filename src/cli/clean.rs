//! `karajan clean`.

use bytesize::ByteSize;

use super::context;
use crate::error::Result;

use crate::proof::Mark;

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
    let result = pipeline::clean(&context::project()?, &args.runs, args.force)?;
    if output.json {
        return ui::print_json(&result);
    }
    let mut page = Page::default();
    let (runs, size) = (text::count(result.removed.len(), "run"), ByteSize(result.freed_bytes));
    page.marked(Mark::Good, format!("Removed {runs} ({size})."));
    for place in &result.deleted {
        page.marked(Mark::Note, format!("Deleted {place}."));
    }
    for saved in &result.set_aside {
        page.marked(Mark::Weak, saved);
    }
    for kept in &result.kept {
        page.marked(Mark::Note, format!("Kept {}: {}.", kept.run, kept.reason));
    }
    if !args.force && !result.kept.is_empty() {
        page.suggestion("karajan clean --force", "remove those too, unless they are running");
    }
    page.print();
    Ok(())
}
