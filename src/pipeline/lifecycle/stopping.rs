//! Interrupts a run that another process is working on, for `karajan stop`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tracing::debug;

use crate::error::{Error, Result};
use crate::pipeline::{Run, RunStatus};
use crate::process::{self, Moment, StopTarget, TargetProcess};
use crate::store::{RunFolder, Store};
use crate::text;

const POLL: Duration = Duration::from_millis(20);
/// How long a run may be locked by a process that is not registered for it. A process registers
/// right after it has taken the lock, and `clean` holds the lock without being a run.
const TIME_TO_REGISTER: Duration = Duration::from_secs(2);
/// How long a process gets to exit once it has let go of its runs. It may still be running the
/// user's hook, which `stop` does not wait out.
const TIME_TO_EXIT: Duration = Duration::from_secs(5);
/// How long a process gets to leave the plan's prompt. If it takes longer, it waits for the editor.
const TIME_TO_LEAVE_PROMPT: Duration = Duration::from_secs(2);

/// One process of Karajan's that can be stopped, with what it is working on.
pub struct LiveWork {
    process: TargetProcess,
    /// Its runs, newest first. A batch has none between two items.
    pub runs: Vec<RunFolder>,
    /// The folder in which the process is registered as a batch, if it is one.
    batch: Option<PathBuf>,
}

/// How far a process has got in stopping when `stop` returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StopProgress {
    Done,
    /// Its run is paused and unlocked. The process ends once the user closes the plan's editor,
    /// which may have unsaved work.
    WaitsForEditor,
}

impl LiveWork {
    /// The process that works on `run`, or else the only one that works on any run. It is `None` if
    /// there is no such process.
    pub fn find(store: &Store, run: Option<&RunFolder>) -> Result<Option<Self>> {
        let start = Moment::now();
        loop {
            let is_named = |it: &RunFolder| run.is_none_or(|run| run.id == it.id);
            let mut all = Self::all(store)?;
            all.retain(|it| run.is_none() || it.runs.iter().any(is_named));
            // A run that a batch's hook has resumed stops along with the batch.
            let ids: Vec<_> = all.iter().map(|it| it.process.id()).collect();
            all.retain(|it| {
                !ids.iter().any(|&id| id != it.process.id() && it.process.descends_from(id))
            });
            if all.len() > 1 {
                let runs = all.iter().filter_map(|it| it.runs.first()).map(|it| &it.id);
                let problem = format!("several runs are live: {}", text::enumeration(runs, 10));
                return Err(Error::usage(problem, "name one, as in `karajan stop RUN`"));
            }
            if let Some(only) = all.pop() {
                return Ok(Some(only));
            }
            let is_locked = |it: &RunFolder| it.is_live() || StopTarget::is_registered(&it.dir);
            match store.runs()?.into_iter().filter(is_named).find(is_locked) {
                None => return Ok(None),
                Some(run) if start.elapsed() > TIME_TO_REGISTER => return Err(out_of_reach(&run)),
                Some(_) => process::sleep(POLL)?,
            }
        }
    }

    /// Every process that is registered for a run or a batch of this project.
    fn all(store: &Store) -> Result<Vec<Self>> {
        let mut all = BTreeMap::new();
        let new = |process| Self { process, runs: Vec::new(), batch: None };
        for run in store.runs()? {
            if let Some(process) = StopTarget::process_of(&run.dir) {
                all.entry(process).or_insert_with(|| new(process)).runs.push(run);
            }
        }
        for folder in store.batch_stop_folders() {
            if let Some(process) = StopTarget::process_of(&folder) {
                all.entry(process).or_insert_with(|| new(process)).batch = Some(folder);
            }
        }
        Ok(all.into_values().collect())
    }

    pub fn is_batch(&self) -> bool {
        self.batch.is_some()
    }

    /// The runs that stopping the process cuts short. `sync` and `revise` also hold the accepted
    /// run that they continue, which stays as it is.
    pub fn runs_at_work(&self) -> Vec<&RunFolder> {
        let is_accepted = |run: Run| run.status() == RunStatus::Accepted;
        self.runs.iter().filter(|&it| !Run::load(it.clone()).is_ok_and(is_accepted)).collect()
    }

    /// Interrupts the process, and waits until it has let go of its runs. Any other process that is
    /// registered for them is interrupted too. Each gets one signal, since a second one would cut
    /// its children's grace period short.
    pub fn stop(&self) -> Result<StopProgress> {
        let runs = self.runs.iter().map(|it| it.dir.as_path());
        let folders: Vec<&Path> = runs.chain(self.batch.as_deref()).collect();
        let (mut interrupted, start) = (BTreeSet::new(), Moment::now());
        // The holders are asked for anew each time, so that no signal goes to an id that is stale.
        while let Some(holder) = folders.iter().find_map(|it| StopTarget::process_of(it)) {
            if interrupted.insert(holder) {
                holder.interrupt()?;
            }
            holder.wake();
            process::sleep(POLL)?;
            if holder == self.process && self.has_let_go(&folders) {
                break;
            }
            if start.elapsed() > TIME_TO_LEAVE_PROMPT && self.is_at_plan() {
                debug!("the process waits for the user's editor");
                return Ok(StopProgress::WaitsForEditor);
            }
        }
        let start = Moment::now();
        while self.process.is_running() && start.elapsed() < TIME_TO_EXIT {
            process::sleep(POLL)?;
        }
        debug!(processes = interrupted.len(), "stopped");
        Ok(StopProgress::Done)
    }

    /// Whether the process is still there for a run that is unlocked, and paused after the planner.
    fn is_at_plan(&self) -> bool {
        let is_held = |it: &&RunFolder| StopTarget::process_of(&it.dir) == Some(self.process);
        let mut runs = self.runs.iter().filter(is_held).filter(|it| !it.is_live());
        runs.any(|it| Run::load(it.clone()).is_ok_and(|run| run.state.is_paused_at_plan()))
    }

    /// Whether the runs are free, or are held by a process that this one's hook has started since.
    fn has_let_go(&self, folders: &[&Path]) -> bool {
        let mut holders = folders.iter().filter_map(|it| StopTarget::process_of(it));
        holders.all(|it| it != self.process && it.descends_from(self.process.id()))
    }
}

/// The error for a run whose process cannot be found from here.
fn out_of_reach(run: &RunFolder) -> Error {
    Error::usage(
        format!(
            "run {} is held by a process that `stop` cannot reach, such as one in another container \
             or of an earlier release",
            run.id
        ),
        "press Ctrl-C where it runs",
    )
}
