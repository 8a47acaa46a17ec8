//! Works through a batch's items, several at once.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::{Batch, BatchItem, ItemResult};
use crate::config::{AgentName, Layers, Role};
use crate::error::{Result, exit};
use crate::pipeline::{self, PreparedRun, Presenter, ResumeOptions, RunOptions, Watcher};
use crate::process;
use crate::store::{RunFolder, Store};
use crate::workspace::Project;

/// The scheduler that starts or resumes a run for each item of a batch. It holds what those runs
/// have in common.
pub struct BatchScheduler<'a> {
    pub project: &'a Project,
    pub layers: Layers,
    /// The options of a new run, without its task. A run that has begun keeps its own.
    pub options: RunOptions,
    /// The roles that unfinished runs give to another agent.
    pub reassign: Vec<(Role, AgentName)>,
    pub presenter: Presenter,
    /// Makes the display for an item's run.
    pub watch: &'a (dyn Fn(&BatchItem) -> Box<dyn Watcher + 'a> + Sync),
}

impl BatchScheduler<'_> {
    /// Gives every item its turn, `jobs` at a time. The results are in the order of the list.
    pub fn run(mut self, batch: &Batch, jobs: usize) -> Result<Vec<ItemResult>> {
        let (repository, base) = (&self.project.repository, self.options.base.clone());
        let start = batch.starting_point(repository, base.as_deref())?;
        batch.count_spending(&self.options.tracker);
        process::listen_for_interrupts()?;
        self.options.start = Some(start.clone());
        self.options.batch = Some(batch.name.clone());
        if batch.has_items_to_start() {
            self.options.find_destination(repository)?;
        }
        let keep_runs = self.prepare(self.options.clone())?.context.config.limits.keep_runs;
        batch.keep_starting_point(&start, base.as_deref())?;
        let moved = || batch.notice_if_moved(repository, &start, base.as_deref());
        let had_moved = moved().map(self.presenter.warn).is_some();

        let mut results = self.process_all(&batch.items, jobs);
        pipeline::prune_runs(self.project, keep_runs).unwrap_or_else(self.presenter.warn);
        if !had_moved && let Some(notice) = moved() {
            (self.presenter.warn)(notice);
        }
        let kept = batch.store.runs()?;
        for it in &mut results {
            it.is_removed = it.run.as_ref().is_some_and(|id| kept.iter().all(|run| run.id != *id));
        }
        Ok(results)
    }

    /// Processes the items on `jobs` threads, each of which takes the next item when it is free.
    fn process_all(&self, items: &[BatchItem], jobs: usize) -> Vec<ItemResult> {
        let (next, is_halted) = (AtomicUsize::new(0), AtomicBool::new(false));
        let work = |_: &()| {
            let taken = std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::SeqCst)));
            taken.map(|item| self.process_item(item, &is_halted)).collect::<Vec<_>>()
        };
        let by_job = process::side_by_side(&vec![(); jobs.min(items.len())], work);
        let mut results: Vec<_> = by_job.into_iter().flatten().collect();
        results.sort_by_key(|it| it.line);
        results
    }

    /// Works on one item. `is_halted` is set once a run stops for a reason that would stop the
    /// others too, and from then on no unfinished item is worked on.
    fn process_item(&self, item: &BatchItem, is_halted: &AtomicBool) -> ItemResult {
        let (mut result, store) = (ItemResult::of(item), Store::of(&self.project.dir()));
        let folder = item.run.as_ref().map_or(Ok(None), |receipt| receipt.folder(&store));
        match (item.verdict(), folder) {
            (_, Err(error)) => result.note_error(error),
            (Some(verdict), Ok(None)) => result.exit_code = Some(verdict.verdict_code()),
            (None, _)
                if is_halted.load(Ordering::SeqCst) || process::check_interrupt().is_err() => {}
            (_, Ok(folder)) => {
                self.work_on(item, folder, &mut result).unwrap_or_else(|it| result.note_error(it));
                // A spent budget, a usage limit or a project that cannot be tested would stop the
                // next run too.
                let is_unfit = result.exit_code == Some(exit::USAGE) && item.run.is_none();
                let is_limited =
                    result.exit_code == Some(exit::PAUSED) && result.question.is_none();
                is_halted.fetch_or(is_unfit || is_limited, Ordering::SeqCst);
            }
        }
        result.branch = result.run.as_ref().map(|id| format!("karajan/{id}"));
        let lacks_pull_request = self.options.pull_request.is_some()
            && result.exit_code == Some(exit::ACCEPTED)
            && result.pull_request.is_none();
        if let Some(branch) = result.branch.as_ref().filter(|_| lacks_pull_request) {
            let commands = format!("push {branch}, then `gh pr create --head {branch}`");
            result.hint = Some(format!("no pull request is on record; {commands}"));
        }
        result
    }

    /// Resumes the run in `folder`, or else starts one, and delivers its result.
    fn work_on(
        &self,
        item: &BatchItem,
        folder: Option<RunFolder>,
        result: &mut ItemResult,
    ) -> Result<()> {
        let (watcher, options) = (&mut *(self.watch)(item), self.options.clone());
        let mut stopped = if let Some(folder) = folder {
            let reassign =
                if item.verdict().is_none() { self.reassign.clone() } else { Vec::new() };
            let given = pipeline::Resumption { assumes: options.assumes, ..Default::default() };
            let options =
                ResumeOptions { given, reassign, tracker: options.tracker, ..Default::default() };
            pipeline::resume(self.project.clone(), folder, &self.layers, options, watcher)?
        } else {
            let (task, item) = (item.task.clone(), Some(item.identity.clone()));
            self.prepare(RunOptions { task, item, ..options })?.launch(watcher)?
        };
        result.note_run(&stopped.run);
        stopped.deliver(self.project, watcher, self.presenter)?;
        result.note_run(&stopped.run);
        result.exit_code = Some(stopped.ending.exit_code);
        Ok(())
    }

    fn prepare(&self, options: RunOptions) -> Result<PreparedRun> {
        PreparedRun::check(self.project.clone(), self.layers.clone(), options)
    }
}
