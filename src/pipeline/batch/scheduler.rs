//! Works through a batch's items, several at once.

use super::dependents::predecessors_of;
use super::queue::ItemQueue;
use super::{Batch, BatchItem, ItemResult};
use crate::config::{AgentName, Layers, Role};
use crate::error::{Result, exit};
use crate::pipeline::{
    self, PreparedRun, Presenter, ResumeOptions, Run, RunOptions, State, StoppedRun, Watcher,
};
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
    /// Is given each run once it has stopped and its result has been delivered. It returns the run
    /// as it is afterwards, if it has taken it further.
    pub on_stop: &'a (dyn Fn(StoppedRun) -> Option<Run> + Sync),
}

impl BatchScheduler<'_> {
    /// Gives every item its turn, `jobs` at a time. The results are in the order of the list.
    pub fn run(mut self, batch: &Batch, jobs: usize) -> Result<Vec<ItemResult>> {
        let (repository, base) = (&self.project.repository, self.options.base.clone());
        let start = batch.starting_point(repository, base.as_deref())?;
        batch.count_spending(&self.options.tracker);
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
        let queue = ItemQueue::new(items);
        process::side_by_side(&vec![(); jobs.min(items.len())], |()| {
            while let Some(item) = queue.take() {
                queue.finish(self.process_item(item, &queue));
            }
        });
        queue.into_results()
    }

    /// Gives one item its turn.
    fn process_item(&self, item: &BatchItem, queue: &ItemQueue) -> ItemResult {
        let mut result = ItemResult::of(item);
        self.work_on(item, queue, &mut result).unwrap_or_else(|error| result.note_error(error));
        // A project that cannot be tested would stop the next run too. A dependent has a base of its
        // own, so its trouble says nothing of the others.
        if result.exit_code == Some(exit::USAGE) && item.run.is_none() && item.after.is_empty() {
            queue.halt();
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

    /// Resumes the item's run or starts one, unless the item is finished or has to wait.
    fn work_on(&self, item: &BatchItem, queue: &ItemQueue, result: &mut ItemResult) -> Result<()> {
        let (store, repository) = (&Store::of(&self.project.dir()), &self.project.repository);
        let folder = item.run.as_ref().map_or(Ok(None), |receipt| receipt.folder(store))?;
        let mut options = self.options.clone();
        if let Some(verdict) = item.verdict().filter(|_| folder.is_none()) {
            result.exit_code = Some(verdict.verdict_code());
            return Ok(());
        }
        let predecessors = match folder {
            None => predecessors_of(item, queue, (store, repository), result)?,
            Some(_) => Some(Vec::new()),
        };
        let may_go_on = item.verdict().is_some() || !queue.is_halted();
        let Some(predecessors) = predecessors.filter(|_| may_go_on) else { return Ok(()) };
        // What was done for a ticked item without a run can only be in the batch's starting point.
        let keeps_start = predecessors.len() < item.after.len();
        options.start_after(self.project, &predecessors, keeps_start)?;
        let mut watcher = (self.watch)(item);
        let mut stopped = self.drive(item, folder, options, &mut *watcher)?;
        // A spent budget or a usage limit would stop the next run too.
        if stopped.ending.exit_code == exit::PAUSED && !waits_for_user(&stopped.run.state) {
            queue.halt();
        }
        result.note_run(&stopped.run);
        let delivered = stopped.deliver(self.project, &mut *watcher, self.presenter);
        result.note_run(&stopped.run);
        result.exit_code = Some(stopped.ending.exit_code);
        drop(watcher);
        let Some(later) = (self.on_stop)(stopped) else { return delivered };
        self.options.tracker.note_spending(&later.folder.id, later.state.spending.clone());
        result.note_run(&later);
        result.exit_code = later.last_exit_code().or(result.exit_code);
        Ok(())
    }

    /// Resumes the run in `folder`, or else starts one with these options.
    fn drive(
        &self,
        item: &BatchItem,
        folder: Option<RunFolder>,
        options: RunOptions,
        watcher: &mut dyn Watcher,
    ) -> Result<StoppedRun> {
        let Some(folder) = folder else {
            let (task, item) = (item.task.clone(), Some(item.identity.clone()));
            return self.prepare(RunOptions { task, item, ..options })?.launch(watcher);
        };
        let reassign = if item.verdict().is_none() { self.reassign.clone() } else { Vec::new() };
        let given = pipeline::Resumption { assumes: options.assumes, ..Default::default() };
        let options =
            ResumeOptions { given, reassign, tracker: options.tracker, ..Default::default() };
        pipeline::resume(self.project.clone(), folder, &self.layers, options, watcher)
    }

    fn prepare(&self, options: RunOptions) -> Result<PreparedRun> {
        PreparedRun::check(self.project.clone(), self.layers.clone(), options)
    }
}

/// Whether a paused run waits for the user, and not for something that all runs share.
fn waits_for_user(state: &State) -> bool {
    state.open_question().is_some() || state.pause_due().is_some()
}
