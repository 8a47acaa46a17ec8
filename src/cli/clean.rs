//! `karajan clean`: removes finished runs, and the workspaces that were kept for reuse.

use bytesize::ByteSize;

use super::context;
use crate::error::Result;
use crate::proof::Mark;
use crate::ui::{Page, Verbosity};
use crate::{pipeline, text};

/// The arguments of `karajan clean`.
#[derive(clap::Args)]
pub struct CleanArgs {
    /// The runs to remove [default: all]
    #[arg(value_name = "RUN")]
    runs: Vec<String>,

    /// Also those that could be resumed, and attempts that exist nowhere else
    #[arg(long)]
    force: bool,
}

pub fn clean(args: &CleanArgs, output: Verbosity) -> Result<()> {
    let result = pipeline::clean(&context::project()?, &args.runs, args.force)?;
    let mut page = Page::default();
    let (runs, size) = (text::count(result.removed.len(), "run"), ByteSize(result.freed_bytes));
    page.marked(Mark::Good, format!("Removed {runs} ({size})."));
    let free = &result.free_workspaces;
    let amount = |count, bytes| {
        (count > 0)
            .then(|| format!("{} ({})", text::count(count, "free workspace"), ByteSize(bytes)))
    };
    page.marked_each(
        Mark::Good,
        amount(free.removed, free.freed_bytes).map(|it| format!("Removed {it}.")),
    );
    let others = amount(free.others, free.others_bytes);
    page.marked_each(Mark::Note, others.map(|it| format!("Kept {it} of other repositories.")));
    page.marked_each(Mark::Note, result.deleted.iter().map(|place| format!("Deleted {place}.")));
    page.marked_each(Mark::Weak, &result.set_aside);
    let kept = result.kept.iter().map(|kept| format!("Kept {}: {}.", kept.run, kept.reason));
    page.marked_each(Mark::Note, kept);
    if !args.force && !result.kept.is_empty() {
        page.suggestion("karajan clean --force", "remove those too, unless they are running");
    }
    page.print_or_json(&result, output.json)
}
