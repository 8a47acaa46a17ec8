//! One attempt at a suite: what a runner needs to start its program and read its output.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::{Report, Site, Tree, Trial, Trouble, TroubleKind, environment, report};
use crate::error::Result;
use crate::process::{Command, Ending, Environment, Flow, Lines, Observer, Stream, Tail};
use crate::store::Log;
use crate::text;

const LONGEST_LINE: usize = 1 << 20;
const KEPT_OUTPUT: usize = 64 << 10;
const QUOTED_OUTPUT: usize = 1500;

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
    output: Tail,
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
            output: Tail::new(KEPT_OUTPUT),
        })
    }

    pub fn scratch(&self, name: &str) -> String {
        self.scratch.path().join(name).to_string_lossy().into_owned()
    }

    /// Writes a file to the scratch folder, and returns its path.
    pub fn write(&self, name: &str, contents: &str) -> Result<String> {
        fs_err::write(self.scratch(name), contents)?;
        Ok(self.scratch(name))
    }

    pub fn selected_paths(&self) -> Option<Vec<String>> {
        let absolute = |file: &String| self.tree.absolute(file).to_string_lossy().into_owned();
        Some(self.selection.as_ref()?.iter().map(absolute).collect())
    }

    /// Runs shell text, in which `"$@"` stands for `args`.
    pub fn execute(&mut self, script: &str, args: &[String]) -> Result<()> {
        self.follow(script, args, &mut Verbatim)
    }

    /// Like [`Self::execute`], for a runner whose results are read from its output.
    pub fn follow(&mut self, script: &str, args: &[String], reader: &mut dyn Reader) -> Result<()> {
        self.log.line(&format!("$ {}", script.replace("\"$@\"", &shell_words::join(args))))?;
        self.output = Tail::new(KEPT_OUTPUT);
        let command = Command::shell(script, &self.tree.working_dir());
        let command = command.args(args).envs(&self.env).merge_stderr();
        let (start, timeout) = (Instant::now(), self.time_left);
        let mut follower = Follower { job: self, reader, lines: Lines::new(LONGEST_LINE) };
        let exit = command.supervise(timeout, &mut follower)?;
        let last_line = follower.lines.finish();
        follower.show(last_line)?;
        self.time_left = timeout.saturating_sub(start.elapsed());
        self.ending = exit.ending;
        Ok(())
    }

    pub fn ending(&self) -> Ending {
        self.ending
    }

    /// For a runner whose exit code only meant that there were no tests.
    pub fn excuse_exit_code(&mut self) {
        if matches!(self.ending, Ending::Exited(_)) {
            self.ending = Ending::Exited(0);
        }
    }

    /// The end of the output.
    pub fn output(&self) -> String {
        text::printable(&self.output.text())
    }

    /// Applies the rules that hold for every runner.
    pub fn conclude(&self, mut report: Report) -> Report {
        report.make_ids_unique();
        let cases = report.cases.iter_mut().map(|case| &mut case.message);
        let errors = report.load_errors.iter_mut().map(|error| &mut error.message);
        for message in cases.chain(errors).filter(|message| !message.is_empty()) {
            *message = self.tree.shorten(message);
        }
        let kind = match self.ending {
            Ending::TimedOut => TroubleKind::TimedOut,
            Ending::Exited(126 | 127) => TroubleKind::NotInstalled,
            Ending::Exited(_) => TroubleKind::Unexplained,
            _ => TroubleKind::Killed,
        };
        let reason = trouble(&report, self.ending);
        let message = reason.map(|reason| match self.output_tail().as_str() {
            "" => format!("{reason}; it printed nothing"),
            tail => format!("{reason}; its output ends:\n{tail}"),
        });
        report.trouble = message.map(|message| Trouble {
            kind,
            message,
            output: self.tree.shorten(&self.output()),
        });
        report
    }

    fn output_tail(&self) -> String {
        let output = self.tree.shorten(&self.output());
        let start = output.ceil_char_boundary(output.len().saturating_sub(QUOTED_OUTPUT));
        output.get(start..).unwrap_or_default().trim().to_owned()
    }
}

fn trouble(report: &Report, ending: Ending) -> Option<String> {
    let reason = report.trouble.as_ref().map(|trouble| report::bounded(&trouble.message));
    match (ending, reason) {
        (Ending::Exited(126 | 127), _) if report.cases.is_empty() => {
            Some(format!("a program is not installed or cannot be run: the test command {ending}"))
        }
        (Ending::Exited(_), Some(reason)) => Some(format!("{reason}: the test command {ending}")),
        (Ending::Exited(0), None) => None,
        (Ending::Exited(_), None) if report.explains_a_failure() => None,
        (Ending::Exited(_), None) => Some(format!("no test failed, yet the test command {ending}")),
        _ => Some(format!("the test command {ending}")),
    }
}

struct Follower<'a, 'b> {
    job: &'a mut Job<'b>,
    reader: &'a mut dyn Reader,
    lines: Lines,
}

impl Follower<'_, '_> {
    fn show(&mut self, lines: impl IntoIterator<Item = String>) -> Result<()> {
        let mut shown = String::new();
        for line in lines {
            if let Some(line) = self.reader.line(&line) {
                shown.extend([&*line, "\n"]);
            }
        }
        self.job.output.push(shown.as_bytes());
        self.job.log.write(shown.as_bytes())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_reported_failure_explains_a_failing_exit_code() {
        let mut report = Report::default();
        assert_eq!(trouble(&report, Ending::Exited(0)), None);
        assert!(trouble(&report, Ending::Exited(1)).unwrap().starts_with("no test failed"));
        assert!(trouble(&report, Ending::Exited(127)).unwrap().contains("not installed"));
        report.add_load_error(None, "no such module", false);
        assert_eq!(trouble(&report, Ending::Exited(1)), None);
        assert!(trouble(&report, Ending::Signalled(9)).is_some());
        assert!(trouble(&report, Ending::TimedOut).is_some());
        report.distrust("no report");
        assert!(trouble(&report, Ending::Exited(0)).unwrap().starts_with("no report"));
    }
}
