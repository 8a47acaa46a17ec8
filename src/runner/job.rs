//! One attempt at a suite, through which a runner starts its program and reads its output.

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;

#[cfg(test)]
pub(super) use super::live::supervise;
use super::loading::{LoadSignReader, LoadWatch};
use super::progress::ScriptProgress;
use super::{
    ClippedText, ErrorPatternKind, FailedCommand, RunHints, ScriptPlan, SuiteContext, TestReport,
    diagnosis,
};
use crate::error::Result;
use crate::process::{Ending, Flow, Lines, Moment, Observer, Stream};
use crate::store::{Confined, Log};
use crate::{secrets, text};

/// The most bytes of output that are read as one line.
const LONGEST_LINE: usize = 1 << 20;
/// The bytes that are kept from each end of the tests' output.
const KEPT_FROM_EACH_END: usize = 32 << 10;

/// A function that follows a runner's output as it comes, so that none of it has to be kept. It
/// returns what the log should show for each line.
pub type LineReader<'a> = &'a mut dyn FnMut(&str) -> Option<Cow<str>>;

/// A request to run one suite once, with the places where its output goes.
pub struct SuiteRequest<'a> {
    pub context: SuiteContext,
    /// The files whose tests must run. If the list is empty or they hold no test, all tests run.
    pub files: Vec<String>,
    pub hints: RunHints,
    /// A private folder outside the checkout, given by its absolute path.
    pub scratch: &'a Path,
    /// The time that is left. It goes down by the time that each command takes.
    pub timeout: Duration,
    /// Whether the script's checks, such as a linter before the runner, run too.
    pub with_script_checks: bool,
    pub log: &'a mut Log,
    /// A function that is called with the pid of each process that is started.
    pub on_start: &'a dyn Fn(u32),
    /// The receiver of the signs that the tests load, if anything waits for them.
    pub load_watch: Option<&'a LoadWatch>,
}

/// One test run by one runner. It starts the runner's commands, and records their output and
/// ending.
pub struct TestJob<'a, 'r> {
    pub context: SuiteContext,
    /// The files to run, or `None` for all. Each of them exists, and the suite covers it.
    pub selection: Option<Vec<String>>,
    /// The hints to follow. The runner's [`super::Picking`] has accepted each picked test.
    pub hints: RunHints,
    /// Whether the runner was told to leave out tests that the hints do not pick.
    pub is_narrowed: bool,
    /// How the latest command ended.
    pub ending: Ending,
    /// For a runner without a reporter, how its output shows early that the tests load.
    pub load_sign: LoadSignReader,
    request: &'a mut SuiteRequest<'r>,
    /// The job's scratch folder. It is new for each job, so no report in it can be an old one.
    scratch: TempDir,
    /// What the tests printed, without the commands around them.
    output: ClippedText,
    /// The commands of the test script that run around the runner's command.
    plan: ScriptPlan,
    failed_checks: Vec<FailedCommand>,
    /// The command at which the test run ended before its tests had begun, if it did.
    stop: Option<FailedCommand>,
}

impl<'a, 'r> TestJob<'a, 'r> {
    pub fn new(request: &'a mut SuiteRequest<'r>) -> Result<Self> {
        Ok(Self {
            context: request.context.clone(),
            selection: Some(request.files.clone()).filter(|files| !files.is_empty()),
            hints: request.hints.clone(),
            scratch: tempfile::Builder::new().prefix("run").tempdir_in(request.scratch)?,
            request,
            is_narrowed: false,
            ending: Ending::Exited(0),
            load_sign: |_| None,
            output: ClippedText::default(),
            plan: ScriptPlan::default(),
            failed_checks: Vec::new(),
            stop: None,
        })
    }

    /// The absolute path of a file in the job's scratch folder.
    pub fn scratch(&self, name: &str) -> String {
        self.scratch.path().join(name).to_string_lossy().into_owned()
    }

    /// Access to the scratch folder that follows no link out of it, since tests can write there.
    pub fn scratch_files(&self) -> Confined<'_> {
        Confined::to(self.scratch.path())
    }

    /// Writes a file to the scratch folder, and returns its path.
    pub fn write(&self, name: &str, contents: &str) -> Result<String> {
        self.scratch_files().write(name, contents)?;
        Ok(self.scratch(name))
    }

    /// Has the signs that the tests load taken from the events of the runner's reporter.
    pub(super) fn watch_events(&self) {
        self.request.load_watch.inspect(|it| it.follow_events_in(self.scratch.path()));
    }

    /// The absolute paths of the files to run, or `None` for all.
    pub fn selected_paths(&self) -> Option<Vec<String>> {
        let absolute = |file: &String| self.context.absolute(file).to_string_lossy().into_owned();
        Some(self.selection.as_ref()?.iter().map(absolute).collect())
    }

    /// Sets the commands that run around the runner's command.
    pub fn set_plan(&mut self, plan: &ScriptPlan) {
        self.plan = if self.request.with_script_checks {
            plan.clone()
        } else {
            plan.without_script_checks()
        };
    }

    /// Runs shell text, in which `"$@"` stands for `args`.
    pub fn execute(&mut self, script: &str, args: &[String]) -> Result<()> {
        self.follow(script, args, &mut |line| Some(line.into()))
    }

    /// Like [`Self::execute`], for a runner whose results are read from its output.
    pub fn follow(&mut self, script: &str, args: &[String], reader: LineReader) -> Result<()> {
        let name = self.scratch.path().file_name().unwrap_or_default().to_string_lossy();
        let progress = ScriptProgress::new(&self.plan, script, &format!("karajan-step-{name}"));
        let whole = progress.script();
        if whole.is_none() {
            self.request.log.line(&announcement(script, args))?;
        }
        let start = Moment::now();
        let timeout = self.request.timeout;
        let lines = Lines::new(LONGEST_LINE);
        let output = ClippedText::keeping(KEPT_FROM_EACH_END);
        let (request, load_sign) = (&mut *self.request, self.load_sign);
        let mut observer =
            JobObserver { request, reader, load_sign, lines, output, progress, args };
        let command = whole.as_deref().unwrap_or(script);
        let ending = supervise(command, args, &self.context, timeout, &mut observer)?;
        let last_line = observer.lines.finish();
        observer.show(last_line)?;
        let mut progress = observer.progress;
        self.output = observer.output;
        self.request.timeout = timeout.saturating_sub(start.elapsed());
        (self.ending, self.stop) = progress.finish(ending);
        // A runner that is stopped may end just before the shell does.
        let was_late = progress.tests_ended_at.is_some_and(|end| end - start >= timeout);
        if ending == Ending::TimedOut && was_late {
            self.ending = ending;
        }
        self.failed_checks.append(&mut progress.failed_checks);
        // A runner that is started again, after a crash, does not repeat the checks.
        self.plan = self.plan.without_script_checks();
        Ok(())
    }

    /// Whether the runner ended by itself. Only then may its output be read for a load error.
    pub fn has_exited(&self) -> bool {
        diagnosis::kind_of(self.ending).is_none()
    }

    /// Counts the exit as a success, for a runner whose exit code only meant that it had no tests.
    pub fn excuse_exit_code(&mut self) {
        if matches!(self.ending, Ending::Exited(_)) {
            self.ending = Ending::Exited(0);
        }
    }

    /// The beginning and the end of what the tests printed.
    pub fn output(&self) -> String {
        text::printable(self.output.as_str())
    }

    /// Whether a line of [`Self::output`] matches a pattern of this kind.
    pub fn shows(&self, kind: ErrorPatternKind) -> bool {
        self.context.errors.shows(kind, &self.output())
    }

    /// Completes a runner's report. This adds the failed checks and any error that the ending
    /// shows, removes local paths and secrets, and makes the ids unique.
    pub fn conclude(mut self, mut report: TestReport) -> TestReport {
        let printed = self.stop.as_ref().map_or(self.output.as_str(), |stop| &stop.output);
        let output = self.portable(&text::printable(printed));
        let died = || self.context.errors.shows(ErrorPatternKind::ProcessKilled, &output);
        let error = if let Some(stop) = &self.stop {
            report = TestReport::default();
            Some(diagnosis::of_stop(&stop.command, self.ending, died()))
        } else {
            diagnosis::of_run(&report, self.ending, died)
        };
        report.suite_error =
            error.map(|it| diagnosis::with_output(it, output, self.context.errors));
        report.failed_checks = std::mem::take(&mut self.failed_checks);
        let cases = report.cases.iter_mut();
        let cases = cases.flat_map(|it| [&mut it.id, &mut it.group, &mut it.name, &mut it.message]);
        let errors = report.load_errors.iter_mut().map(|error| &mut error.message);
        let checks =
            report.failed_checks.iter_mut().flat_map(|it| [&mut it.command, &mut it.output]);
        let error = report.suite_error.iter_mut().map(|it| &mut it.message);
        for text in cases.chain(errors).chain(checks).chain(error) {
            if text.contains('/') {
                *text = self.portable(text);
            }
            // Secrets are masked this early because results are stored, and compared with stored
            // ones.
            if let Cow::Owned(masked) = secrets::mask_values(text) {
                *text = masked;
            }
        }
        report.was_narrowed = self.is_narrowed;
        report.make_ids_unique();
        self.request.load_watch.inspect(|it| it.note_report(&report));
        report
    }

    /// The text without the paths that differ from one run to the next.
    fn portable(&self, text: &str) -> String {
        self.context.shorten(&text.replace(&*self.scratch.path().to_string_lossy(), "<scratch>"))
    }
}

/// Runs shell text in the suite's folder, under the supervisor and with stderr in stdout.
#[cfg(not(test))]
pub(super) fn supervise(
    script: &str,
    args: &[String],
    context: &SuiteContext,
    timeout: Duration,
    observer: &mut dyn Observer,
) -> Result<Ending> {
    let command = crate::process::Command::shell(script, &context.working_dir()).args(args);
    Ok(command.envs(&context.env).merge_stderr().supervise(timeout, observer)?.ending)
}

/// The line of the log that shows which command is about to run.
fn announcement(script: &str, args: &[String]) -> String {
    format!("$ {}", script.replace("\"$@\"", &shell_words::join(args)))
}

/// The observer of a job's process. It sends each line to the current command's reader and the log.
struct JobObserver<'a, 'b> {
    request: &'a mut SuiteRequest<'b>,
    reader: LineReader<'a>,
    load_sign: LoadSignReader,
    lines: Lines,
    output: ClippedText,
    progress: ScriptProgress,
    args: &'a [String],
}

impl JobObserver<'_, '_> {
    /// Passes lines of output to the readers and the log, and the shell's notes to the progress.
    fn show(&mut self, lines: impl IntoIterator<Item = String>) -> Result<()> {
        let mut shown = String::new();
        for line in lines {
            let (line, note) = self.progress.split(&line);
            if note.is_none() || !line.is_empty() {
                self.take(line).iter().for_each(|line| shown.extend([line, "\n"]));
            }
            if let Some(command) = note.and_then(|note| self.progress.note(note)) {
                shown.extend([&announcement(command, self.args), "\n"]);
            }
        }
        self.request.log.write(shown.as_bytes())
    }

    /// Passes a line to the reader of the current command, and returns what the log should show.
    fn take<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        if !self.progress.is_in_tests() {
            self.progress.output.push_line(line);
            return Some(line.into());
        }
        if let Some(watch) = self.request.load_watch
            && let Some(sign) = (self.load_sign)(line)
        {
            watch.note(sign);
        }
        (self.reader)(line).inspect(|line| self.output.push_line(line))
    }
}

impl Observer for JobObserver<'_, '_> {
    fn started(&mut self, pid: u32) -> Result<()> {
        (self.request.on_start)(pid);
        Ok(())
    }

    fn output(&mut self, _: Stream, bytes: &[u8]) -> Result<Flow> {
        let lines = self.lines.push(bytes);
        self.show(lines)?;
        Ok(Flow::Continue)
    }
}
