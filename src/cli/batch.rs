//! `karajan batch`: makes a run for each open item of a checklist.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::options::RunFlags;
use super::{context, hook};
use crate::error::Result;
use crate::pipeline::{Batch, BatchScheduler, ItemResult, Shard};
use crate::process;
use crate::ui::{self, BatchDisplay, Verbosity};

/// The arguments of `karajan batch`.
#[derive(clap::Args)]
pub struct BatchArgs {
    /// A Markdown file with items like `- [ ] Fix …`; it is only read
    file: PathBuf,

    /// How many runs work at once
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,

    /// Take only every Nth item, starting with the Ith
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    #[command(flatten)]
    options: RunFlags,
}

pub fn batch(args: &BatchArgs, output: Verbosity) -> Result<u8> {
    let (project, display) = (&context::project()?, BatchDisplay::new(output));
    let layers = args.options.layers(project)?;
    let batch = Batch::open(&args.file, &project.dir(), args.shard)?;
    batch.notices.iter().for_each(ui::warn);
    let scheduler = BatchScheduler {
        project,
        layers,
        options: args.options.run_options(project)?,
        reassign: args.options.reassign(),
        presenter: ui::PRESENTER,
        watch: &|item| Box::new(display.line(item.number, &item.task)),
        on_stop: &|stopped| hook::on_stop(stopped, project, output),
    };
    let results = scheduler.run(&batch, args.jobs.get())?;
    ui::batch_table(&results).print_or_json(&results, output.json)?;
    process::check_interrupt().map_err(|error| error.hint("the same command resumes the batch"))?;
    Ok(ItemResult::exit_code_of(&results))
}
