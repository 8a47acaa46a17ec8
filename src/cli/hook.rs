//! Runs the user's `hooks.on_stop`. Whatever goes wrong with it is only a warning.

use std::cell::Cell;
use std::io::Write;
use std::time::Duration;

use tracing::debug;

use super::status;
use crate::config::Layers;
use crate::error::{Error, Result};
use crate::pipeline::{Run, StoppedRun};
use crate::process::{self, Command, Ending, Flow, Lines, Moment, Observer, StopTarget, Stream};
use crate::store::Store;
use crate::ui::{self, Page, Verbosity};
use crate::workspace::Project;

/// The variable that counts the hooks which this process runs inside of.
const DEPTH_VARIABLE: &str = "KARAJAN_HOOK_DEPTH";
/// How many hooks may run inside one another. Without a limit, a hook that always resumes a run
/// that always fails would spend money for ever.
const DEEPEST: u32 = 10;
const LONGEST_LINE: usize = 4 << 10;
/// How many lines of a hook's output are shown.
const MOST_LINES: usize = 1000;
/// How often it is checked whether a hook is working on a run.
const CHECK_INTERVAL: Duration = Duration::from_millis(250);

/// Lets go of the run, so that the hook can resume it, and runs the hook if one is due. Returns the
/// run as it is afterwards, if the hook has taken it further.
pub fn on_stop(stopped: StoppedRun, project: &Project, output: Verbosity) -> Option<Run> {
    let run = stopped.release()?;
    let result = process::despite_interrupt(|| run_hook(&run, project, output));
    result.unwrap_or_else(|error| ui::warn(format!("hooks.on_stop: {error}")));
    run.if_taken_further()
}

fn run_hook(run: &Run, project: &Project, output: Verbosity) -> Result<()> {
    let hooks = Layers::of_user(Some(&project.dir()))?.config()?.hooks;
    let Some(script) = hooks.on_stop.as_deref().filter(|it| !it.trim().is_empty()) else {
        return Ok(());
    };
    let depth = std::env::var(DEPTH_VARIABLE).ok().and_then(|it| it.parse().ok()).unwrap_or(0);
    if depth >= DEEPEST {
        let problem =
            format!("it was not run, since it has started Karajan {depth} times in a row");
        return Err(Error::failed(problem));
    }
    debug!(run = run.folder.id, depth, "running hooks.on_stop");
    let input = tempfile::NamedTempFile::new()?;
    writeln!(input.as_file(), "{:#}", status::describe(run, project))?;
    let command = Command::shell(script, &project.dir())
        .env("KARAJAN_RUN", &run.folder.id)
        .env(DEPTH_VARIABLE, (depth + 1).to_string())
        .stdin_from(input.path())
        .merge_stderr();
    let lines_left = if output.quiet { 0 } else { MOST_LINES };
    let mut observer = HookObserver::new(&run.folder.store, hooks.timeout(), lines_left);
    let ending = command.supervise(Duration::MAX, &mut observer)?.ending;
    let last_line = observer.lines.finish();
    observer.show(last_line);
    match ending {
        Ending::Exited(0) => Ok(()),
        Ending::Stopped => Err(Error::failed("it took longer than hooks.timeout, and was stopped")),
        other => Err(Error::failed(format!("it {other}"))),
    }
}

/// The observer that shows a hook's output on stderr, and stops a hook that takes too long. The
/// time for which the hook works on a run, as with `karajan resume`, does not count.
struct HookObserver<'a> {
    store: &'a Store,
    pid: Option<u32>,
    lines: Lines,
    /// How many more lines are shown.
    lines_left: usize,
    time_left: Cell<Duration>,
    checked_at: Cell<Moment>,
}

impl<'a> HookObserver<'a> {
    fn new(store: &'a Store, timeout: Duration, lines_left: usize) -> Self {
        let (time_left, checked_at) = (Cell::new(timeout), Cell::new(Moment::now()));
        Self {
            store,
            pid: None,
            lines: Lines::new(LONGEST_LINE),
            lines_left,
            time_left,
            checked_at,
        }
    }

    fn show(&mut self, lines: impl IntoIterator<Item = String>) {
        for line in lines.into_iter().take(self.lines_left) {
            self.lines_left -= 1;
            Page::default().line(line).print_to_stderr();
        }
    }

    /// Whether a process that the hook has started is working on one of the project's runs.
    fn is_working_on_a_run(&self) -> bool {
        let runs = self.store.runs().unwrap_or_default().into_iter();
        let mut processes = runs.filter_map(|run| StopTarget::process_of(&run.dir));
        self.pid.is_some_and(|hook| processes.any(|it| it.descends_from(hook)))
    }
}

impl Observer for HookObserver<'_> {
    fn started(&mut self, pid: u32) -> Result<()> {
        self.pid = Some(pid);
        Ok(())
    }

    fn output(&mut self, _stream: Stream, bytes: &[u8]) -> Result<Flow> {
        if self.lines_left > 0 {
            let lines = self.lines.push(bytes);
            self.show(lines);
        }
        Ok(Flow::Continue)
    }

    fn is_cancelled(&self) -> bool {
        let passed = self.checked_at.get().elapsed();
        if passed >= CHECK_INTERVAL {
            self.checked_at.set(Moment::now());
            if !self.is_working_on_a_run() {
                self.time_left.set(self.time_left.get().saturating_sub(passed));
            }
        }
        self.time_left.get().is_zero()
    }
}
