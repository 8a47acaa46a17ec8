//! One attempt at a suite: what a runner needs to start its program and read its output.

use std::borrow::Cow;
use std::collections::HashMap;
use std::time::Duration;

use tempfile::TempDir;

#[cfg(test)]
pub(super) use super::live::supervise;
use super::report::Clipped;
use super::script::{Plan, Progress, Stop};
use super::{FailedCheck, Site, TestReport, Tree, Trial, diagnosis, environment};
use crate::error::Result;
use crate::process::{Ending, Environment, Flow, Lines, Moment, Observer, Stream};
use crate::secrets;
use crate::store::{Confined, Log};
use crate::text;

const LONGEST_LINE: usize = 1 << 20;
const KEPT_FROM_EACH_END: usize = 32 << 10;

/// Follows a runner's output as it comes, so that none of it has to be kept.
pub trait Reader {
    /// Returns what the log should show for this line.
    fn line<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>>;
}

struct Verbatim;

impl Reader for Verbatim {
    fn line<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        Some(line.into())
    }
}

pub struct Job<'a> {
    pub tree: Tree,
    pub env: Environment,
    /// The files to run, or `None` for all. Each exists, and the suite covers it.
    pub selection: Option<Vec<String>>,
    /// New for each attempt, so that no report in it can be an old one.
    scratch: TempDir,
    time_left: Duration,
    log: &'a mut Log,
    on_start: &'a dyn Fn(u32),
    ending: Ending,
    /// What the tests printed, without the steps around them.
    output: Clipped,
    with_checks: bool,
    plan: Plan,
    failed_checks: Vec<FailedCheck>,
    stop: Option<Stop>,
}

impl<'a> Job<'a> {
    pub fn new(site: &Site, tree: Tree, trial: &'a mut Trial) -> Result<Self> {
        Ok(Self {
            env: environment::for_tests(site, &tree),
            tree,
            selection: None,
            scratch: tempfile::Builder::new().prefix("run").tempdir_in(trial.scratch)?,
            time_left: trial.timeout,
            log: trial.log,
            on_start: trial.on_start,
            ending: Ending::Exited(0),
            output: Clipped::default(),
            with_checks: trial.with_checks,
            plan: Plan::default(),
            failed_checks: Vec::new(),
            stop: None,
        })
    }

    pub fn scratch(&self, name: &str) -> String {
        self.scratch.path().join(name).to_string_lossy().into_owned()
    }

    /// The way to the files in the scratch folder, which the tests can write to.
    pub fn scratch_files(&self) -> Confined<'_> {
        Confined::to(self.scratch.path())
    }

    /// Writes a file to the scratch folder, and returns its path.
    pub fn write(&self, name: &str, contents: &str) -> Result<String> {
        self.scratch_files().write(name, contents)?;
        Ok(self.scratch(name))
    }

    pub fn selected_paths(&self) -> Option<Vec<String>> {
        let absolute = |file: &String| self.tree.absolute(file).to_string_lossy().into_owned();
        Some(self.selection.as_ref()?.iter().map(absolute).collect())
    }

    /// Sets the steps that run around the runner's command.
    pub fn set_plan(&mut self, plan: &Plan) {
        self.plan = if self.with_checks { plan.clone() } else { plan.without_checks() };
    }

    /// Runs shell text, in which `"$@"` stands for `args`.
    pub fn execute(&mut self, script: &str, args: &[String]) -> Result<()> {
        self.follow(script, args, &mut Verbatim)
    }

    /// Like [`Self::execute`], for a runner whose results are read from its output.
    pub fn follow(&mut self, script: &str, args: &[String], reader: &mut dyn Reader) -> Result<()> {
        let name = self.scratch.path().file_name().unwrap_or_default().to_string_lossy();
        let progress = Progress::new(&self.plan, script, &format!("karajan-step-{name}"));
        let whole = progress.script();
        if whole.is_none() {
            self.log.line(&announcement(script, args))?;
        }
        self.output = Clipped::keeping(KEPT_FROM_EACH_END);
        let (dir, env) = (self.tree.working_dir(), self.env.clone());
        let (start, timeout) = (Moment::now(), self.time_left);
        let lines = Lines::new(LONGEST_LINE);
        let mut follower = Follower { job: self, reader, lines, progress, args };
        let command = (whole.as_deref().unwrap_or(script), args);
        let ending = supervise(command, (&dir, &env), timeout, &mut follower)?;
        let last_line = follower.lines.finish();
        follower.show(last_line)?;
        let mut progress = follower.progress;
        self.time_left = timeout.saturating_sub(start.elapsed());
        (self.ending, self.stop) = progress.finish(ending);
        // A runner that is stopped may end just before the shell does.
        let was_late = progress.tests_ended_at.is_some_and(|end| end - start >= timeout);
        if ending == Ending::TimedOut && was_late {
            self.ending = ending;
        }
        self.failed_checks.append(&mut progress.failed_checks);
        // A runner that is started again, after a crash, does not repeat the checks.
        self.plan = self.plan.without_checks();
        Ok(())
    }

    pub fn ending(&self) -> Ending {
        self.ending
    }

    /// Whether the runner ended by itself. Only then may its output be read for a load error.
    pub fn has_exited(&self) -> bool {
        diagnosis::kind_of(self.ending).is_none()
    }

    /// For a runner whose exit code only meant that there were no tests.
    pub fn excuse_exit_code(&mut self) {
        if matches!(self.ending, Ending::Exited(_)) {
            self.ending = Ending::Exited(0);
        }
    }

    /// The two ends of the output.
    pub fn output(&self) -> String {
        text::printable(self.output.as_str())
    }

    /// Applies the rules that hold for every runner.
    pub fn conclude(mut self, mut report: TestReport) -> TestReport {
        if let Some(stop) = &self.stop {
            let output = self.portable(&text::printable(&stop.output));
            let trouble = Some(diagnosis::of_stop(stop, self.ending, output));
            report = TestReport { trouble, ..TestReport::default() };
        } else {
            report.trouble = diagnosis::of_run(&report, self.ending, self.portable(&self.output()));
        }
        report.failed_checks = std::mem::take(&mut self.failed_checks);
        let cases = report.cases.iter_mut();
        let cases = cases.flat_map(|it| [&mut it.id, &mut it.group, &mut it.name, &mut it.message]);
        let errors = report.load_errors.iter_mut().map(|error| &mut error.message);
        let checks =
            report.failed_checks.iter_mut().flat_map(|it| [&mut it.command, &mut it.output]);
        let trouble = report.trouble.iter_mut().map(|it| &mut it.message);
        for text in cases.chain(errors).chain(checks).chain(trouble) {
            if text.contains('/') {
                *text = self.portable(text);
            }
            // Here, since results are stored, and compared with stored ones.
            if let Cow::Owned(masked) = secrets::mask_values(text) {
                *text = masked;
            }
        }
        let files = report.cases.iter_mut().map(|case| &mut case.file);
        let mut originals = HashMap::new();
        for file in files.chain(report.load_errors.iter_mut().map(|it| &mut it.file)).flatten() {
            let original =
                originals.entry(file.clone()).or_insert_with(|| self.tree.original_of(file));
            original.iter().for_each(|original| file.clone_from(original));
        }
        report.make_ids_unique();
        report
    }

    /// The text without the paths that differ from one run to the next.
    fn portable(&self, text: &str) -> String {
        self.tree.shorten(&text.replace(&*self.scratch.path().to_string_lossy(), "<scratch>"))
    }
}

#[cfg(not(test))]
pub(super) fn supervise(
    (script, args): (&str, &[String]),
    (dir, env): (&std::path::Path, &Environment),
    timeout: Duration,
    observer: &mut dyn Observer,
) -> Result<Ending> {
    let command = crate::process::Command::shell(script, dir).args(args).envs(env).merge_stderr();
    Ok(command.supervise(timeout, observer)?.ending)
}

fn announcement(script: &str, args: &[String]) -> String {
    format!("$ {}", script.replace("\"$@\"", &shell_words::join(args)))
}

struct Follower<'a, 'b> {
    job: &'a mut Job<'b>,
    reader: &'a mut dyn Reader,
    lines: Lines,
    progress: Progress,
    args: &'a [String],
}

impl Follower<'_, '_> {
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
        self.job.log.write(shown.as_bytes())
    }

    /// Hands a line to whoever reads the current step. Returns what the log should show.
    fn take<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        if !self.progress.is_in_tests() {
            self.progress.keep(line);
            return Some(line.into());
        }
        self.reader.line(line).inspect(|line| self.job.output.push_line(line))
    }
}

impl Observer for Follower<'_, '_> {
    fn started(&mut self, pid: u32) -> Result<()> {
        (self.job.on_start)(pid);
        Ok(())
    }

    fn output(&mut self, _: Stream, bytes: &[u8]) -> Result<Flow> {
        let lines = self.lines.push(bytes);
        self.show(lines)?;
        Ok(Flow::Continue)
    }
}
