//! `karajan batch`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde::Serialize;

use super::options::RunFlags;
use super::{context, ending, github};
use crate::config::{AgentName, Layers, Role};
use crate::error::{Error, Result, exit};
use crate::pipeline::{
    self, Batch, BatchItem, PreparedRun, ResumeOptions, Run, RunOptions, RunReceipt, RunState,
    Shard, Spending, StartingPoint, StoppedRun, Watcher,
};
use crate::proof::{Mark, Proof};
use crate::store::{RunFolder, Store};
use crate::ui::{self, BatchDisplay, Page, Verbosity};
use crate::workspace::Project;
use crate::{process, text};

#[derive(clap::Args)]
pub struct Args {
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

#[derive(Default, Serialize)]
struct Row {
    number: usize,
    line: usize,
    title: String,
    /// A run's state, or `not_started`.
    state: String,
    run: Option<String>,
    branch: Option<String>,
    /// Whether the run's folder is gone, so that only its branch is left.
    is_removed: bool,
    pull_request: Option<String>,
    proof: Option<Proof>,
    usage: Spending,
    exit_code: Option<u8>,
    error: Option<String>,
    hint: Option<String>,
}

impl Row {
    fn describe(&mut self, run: &Run) {
        self.run = Some(run.folder.id.clone());
        self.state = run.run_state().to_string();
        self.proof = run.state.proof();
        self.usage = run.state.spending.total.clone();
        self.pull_request = run.state.published.as_ref().map(|(_, url)| url.clone());
    }

    fn recall(&mut self, receipt: &RunReceipt) {
        self.run = Some(receipt.run.clone());
        if let Some(verdict) = receipt.verdict {
            self.state = RunState::from(verdict).to_string();
        }
        self.proof = receipt.proof;
        self.usage = receipt.usage.clone();
        self.pull_request.clone_from(&receipt.pull_request);
    }

    /// Returns the error's exit code.
    fn note_error(&mut self, error: &Error) -> u8 {
        (self.error, self.hint) = (Some(error.message.clone()), error.hint.clone());
        error.exit_code()
    }
}

/// What every item's run starts from.
struct Worker<'a> {
    project: &'a Project,
    layers: Layers,
    order: RunOptions,
    reassign: Vec<(Role, AgentName)>,
    board: BatchDisplay,
    is_held_up: AtomicBool,
}

pub fn batch(args: &Args, output: Verbosity) -> Result<u8> {
    let project = &context::project()?;
    let layers = args.options.layers(project)?;
    let batch = Batch::open(&args.file, &project.dir(), args.shard)?;
    for notice in &batch.notices {
        Page::default().marked(Mark::Weak, notice).print_to_stderr();
    }
    let (items, order) = (&batch.items, args.options.order(project, None)?);
    let start = batch.starting_point(&project.repository, order.base.as_deref())?;
    process::listen_for_interrupts()?;
    let order = order_of(&batch, project, RunOptions { start: Some(start.clone()), ..order })?;
    let checked = PreparedRun::check(project.clone(), layers.clone(), order.clone())?;
    let (keep_runs, base) = (checked.config().limits.keep_runs, order.base.clone());
    batch.keep_starting_point(&start, base.as_deref())?;
    let say_if_moved =
        || batch.has_items_to_start() && say_if_moved(project, &start, base.as_deref());
    let had_moved = say_if_moved();

    let worker = Worker {
        project,
        layers,
        order,
        reassign: args.options.reassign(),
        board: BatchDisplay::new(output),
        is_held_up: AtomicBool::new(false),
    };
    let next = AtomicUsize::new(0);
    let work = |_: &()| {
        let taken = std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::SeqCst)));
        taken.map(|item| worker.take(item)).collect::<Vec<_>>()
    };
    let jobs = vec![(); args.jobs.get().min(items.len())];
    let mut rows: Vec<Row> = process::side_by_side(&jobs, work).into_iter().flatten().collect();
    rows.sort_by_key(|row| row.line);
    ending::tidy(project, keep_runs);
    if !had_moved {
        say_if_moved();
    }

    show(&mut rows, project, output)?;
    process::check_interrupt().map_err(|error| error.hint("the same command resumes the batch"))?;
    // What can be resumed outranks what was rejected.
    Ok(rows
        .iter()
        .map(|row| row.exit_code.unwrap_or(exit::REJECTED))
        .max()
        .unwrap_or(exit::ACCEPTED))
}

fn show(rows: &mut [Row], project: &Project, output: Verbosity) -> Result<()> {
    let kept = Store::of(&project.dir()).runs()?;
    for row in &mut *rows {
        row.is_removed = row.run.as_ref().is_some_and(|id| kept.iter().all(|it| it.id != *id));
    }
    if output.json {
        return ui::print_json(&rows);
    }
    table(rows).print();
    Ok(())
}

/// Makes the order one for the batch's new runs. A run that has begun has its own.
fn order_of(batch: &Batch, project: &Project, order: RunOptions) -> Result<RunOptions> {
    let order =
        RunOptions { batch: Some(batch.name.clone()), tracker: batch.tracker.clone(), ..order };
    if batch.has_items_to_start() { github::aim(project, order) } else { Ok(order) }
}

/// Tells the user if `base`, or else `HEAD`, is no longer where the batch began. Returns whether so.
fn say_if_moved(project: &Project, start: &StartingPoint, base: Option<&str>) -> bool {
    let now = StartingPoint::find(&project.repository, base);
    if now.is_ok_and(|now| (&now.commit, &now.reference) == (&start.commit, &start.reference)) {
        return false;
    }
    let branch = start.reference.as_ref().map(|_| format!(" of {}", start.name()));
    let notice = format!(
        "{} has moved, but the batch stays on commit {:.12}{}, where it began; another --base-branch \
         moves the items that have not started",
        base.unwrap_or("HEAD"),
        start.commit,
        branch.unwrap_or_default(),
    );
    Page::default().marked(Mark::Weak, notice).print_to_stderr();
    true
}

impl Worker<'_> {
    fn take(&self, item: &BatchItem) -> Row {
        let (title, state) = (text::headline(&item.task, 200), "not_started".into());
        let mut row = Row { number: item.number, line: item.line, title, state, ..Row::default() };
        item.run.iter().for_each(|receipt| row.recall(receipt));
        let store = Store::of(&self.project.dir());
        let folder = item.run.as_ref().map_or(Ok(None), |receipt| receipt.folder(&store));
        match (item.verdict(), folder) {
            (_, Err(error)) => row.exit_code = Some(row.note_error(&error)),
            (Some(verdict), Ok(None)) => row.exit_code = Some(verdict.verdict_code()),
            (None, _) if self.is_held_up.load(Ordering::SeqCst) => {}
            (None, _) if process::check_interrupt().is_err() => {}
            (_, Ok(folder)) => self.work_on(item, folder, &mut row),
        }
        let branch = row.run.as_ref().map(|id| format!("karajan/{id}"));
        let lacks_pull_request = self.order.pull_request.is_some()
            && row.exit_code == Some(exit::ACCEPTED)
            && row.pull_request.is_none();
        if let Some(branch) = branch.as_ref().filter(|_| lacks_pull_request) {
            row.hint = Some(format!(
                "no pull request is on record; push {branch}, then `gh pr create --head {branch}`"
            ));
        }
        Row { branch, ..row }
    }

    fn work_on(&self, item: &BatchItem, folder: Option<RunFolder>, row: &mut Row) {
        let watcher = &mut self.board.row(item.number, &item.task);
        let delivered = self.run(item, folder, watcher).and_then(|mut stopped| {
            row.describe(&stopped.run);
            ending::deliver(&mut stopped, self.project, watcher)?;
            row.describe(&stopped.run);
            Ok(stopped.ending.exit_code)
        });
        let exit_code = delivered.unwrap_or_else(|error| row.note_error(&error));
        row.exit_code = Some(exit_code);
        // A spent budget, a limit or a project that cannot be tested would stop the next run too.
        let stops_others =
            exit_code == exit::PAUSED || (exit_code == exit::USAGE && item.run.is_none());
        self.is_held_up.fetch_or(stops_others, Ordering::SeqCst);
    }

    fn run(
        &self,
        item: &BatchItem,
        folder: Option<RunFolder>,
        watcher: &mut dyn Watcher,
    ) -> Result<StoppedRun> {
        let (project, order) = (self.project.clone(), self.order.clone());
        let Some(folder) = folder else {
            let order =
                RunOptions { task: item.task.clone(), item: Some(item.identity.clone()), ..order };
            return PreparedRun::check(project, self.layers.clone(), order)?.launch(watcher);
        };
        let reassign = if item.verdict().is_none() { self.reassign.clone() } else { Vec::new() };
        let wanted = ResumeOptions {
            reassign,
            no_wait: order.no_wait,
            tracker: order.tracker,
            ..ResumeOptions::default()
        };
        pipeline::resume(project, folder, &self.layers, wanted, watcher)
    }
}

fn table(rows: &[Row]) -> Page {
    let mut page = Page::default();
    page.line("");
    for row in rows {
        let (mark, state) = match (row.exit_code, row.proof) {
            (Some(exit::ACCEPTED), Some(Proof::Waived)) => (Mark::Weak, "waived".into()),
            (Some(_), Some(Proof::Waived)) if row.state == "accepted" => {
                (Mark::Bad, "waived".into())
            }
            (Some(exit::ACCEPTED), _) => (Mark::Good, row.state.clone()),
            (code, _) => (code.map_or(Mark::Note, |_| Mark::Bad), row.state.replace('_', " ")),
        };
        let (run, cost) = (row.run.as_deref().unwrap_or_default(), ui::cost(&row.usage));
        let (number, title) = (row.number, text::headline(&row.title, 29));
        page.marked(mark, format!("{number:>2}. {run:21}  {state:11} {cost:>7}  {title}"));
        for line in row.error.iter().chain(&row.hint) {
            page.line(format!("      {line}"));
        }
    }
    let accepted = rows.iter().filter(|row| row.state == "accepted").count();
    page.heading(format!("{accepted} of {} accepted", text::count(rows.len(), "task")));
    let removed = rows.iter().filter(|row| row.is_removed).count();
    if removed > 0 {
        page.aside(format!(
            "Removed by `clean` or limits.keep_runs: {}. In place of `apply`, use `git merge karajan/ID`.",
            text::count(removed, "run")
        ));
    }
    if rows.iter().any(|row| row.exit_code.is_none_or(|code| code > exit::REJECTED)) {
        page.aside("The same command resumes the rest.");
    }
    page
}
