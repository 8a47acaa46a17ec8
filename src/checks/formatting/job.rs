//! Runs one formatter on some files of a tree, and reads what it made of them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::FormatRequest;
use super::plan::FormatCommand;
use crate::checks::Folder;
use crate::config::Role;
use crate::error::Result;
use crate::process::{self, Command, Ending, Flow, Stream};
use crate::workspace::TreeId;
use crate::{secrets, text};

/// How long one start of a formatter may take, unless `limits.timeouts.quality` says otherwise.
const TIME_LIMIT: Duration = Duration::from_secs(60);
const FILES_PER_COMMAND: usize = 200;
/// How many bytes of a formatter's output are kept.
const KEPT_OUTPUT: usize = 64 << 10;

/// What a formatter left in the workspace.
pub(super) struct FormatOutput {
    /// The workspace's files afterwards.
    pub tree: TreeId,
    /// The files on which it failed, each with the reason.
    pub failures: Vec<(PathBuf, String)>,
}

/// A start of a formatter that did not succeed.
struct FormatFailure {
    /// How it ended, such as "exited with code 1".
    ending: String,
    output: String,
    /// Whether it exited by itself, so that another start may fare better.
    has_exited: bool,
}

impl FormatRequest<'_> {
    /// Sets the workspace to `tree`, and runs the command on these files there.
    pub(super) fn run_on(
        &mut self,
        tree: &TreeId,
        command: &FormatCommand,
        paths: &[&Path],
    ) -> Result<FormatOutput> {
        let workspace = self.workspace;
        workspace.restore(tree)?;
        if workspace.location.in_place {
            workspace.begin_agent_edits()?;
        }
        let failures = self.run_in_batches(command, paths);
        // Even after an interrupt, since in place the user may have edited a file meanwhile.
        let found = process::clean_up(|| -> Result<TreeId> {
            let found = workspace.snapshot_attempt()?;
            let differences = workspace.repository().differences(tree, &found)?.into_iter();
            let mut others: Vec<PathBuf> = differences.map(|it| it.path).collect();
            others.retain(|path| paths.binary_search(&path.as_path()).is_err());
            if !others.is_empty() {
                tracing::debug!("the edits of {} other files are not taken", others.len());
                (self.on_other_edits)(&found, &others)?;
            }
            Ok(found)
        });
        Ok(FormatOutput { failures: failures?, tree: found? })
    }

    fn run_in_batches(
        &mut self,
        command: &FormatCommand,
        paths: &[&Path],
    ) -> Result<Vec<(PathBuf, String)>> {
        let (mut failures, mut hang) = (Vec::new(), None);
        for batch in paths.chunks(FILES_PER_COMMAND) {
            let mut failure = match hang.take() {
                Some(earlier) => Some(earlier),
                None => self.start(command, batch)?,
            };
            // A command in the manner of a hook fails whenever it has changed a file.
            if command.is_configured() && failure.as_ref().is_some_and(|it| it.has_exited) {
                failure = self.start(command, batch)?;
            }
            let Some(failure) = failure else { continue };
            let line_about = |path: &Path| {
                let name = path.strip_prefix(&command.dir).unwrap_or(path).to_string_lossy();
                let is_about =
                    |it: &&str| it.contains(&*name) && it.to_lowercase().contains("error");
                failure.output.lines().find(is_about).filter(|_| failure.has_exited)
            };
            // If its errors name some of the files, it has dealt with the others.
            let names_files = batch.iter().any(|path| line_about(path).is_some());
            for path in batch.iter().filter(|path| !names_files || line_about(path).is_some()) {
                let said = text::headline(line_about(path).unwrap_or(failure.output.trim()), 200);
                let reason = format!("`{}` {}: {said}", command.name, failure.ending);
                failures.push((path.into(), reason.trim_end_matches([':', ' ']).into()));
            }
            hang = Some(failure).filter(|it| !it.has_exited);
        }
        Ok(failures)
    }

    /// Starts the command once, and logs it. Only an interrupt or a log that fails is an error.
    fn start(&mut self, command: &FormatCommand, paths: &[&Path]) -> Result<Option<FormatFailure>> {
        let folder = Folder::on_disk(&self.workspace.root, &command.dir);
        let argument = |path: &&Path| {
            let path = path.strip_prefix(&command.dir).unwrap_or(path);
            let is_plain = path.to_string_lossy().starts_with(|c: char| c.is_alphanumeric());
            if is_plain { path.to_owned() } else { Path::new(".").join(path) }
        };
        let child =
            Command::new(command.argv.first().map_or("", String::as_str), &folder.absolute())
                .args(command.argv.iter().skip(1))
                .args(paths.iter().map(argument))
                .envs(&folder.environment(&self.workspace.environment()))
                .merge_stderr();
        let mut printed = Vec::new();
        let collect = |_: Stream, bytes: &[u8]| {
            printed.extend(bytes.iter().take(KEPT_OUTPUT.saturating_sub(printed.len())));
            Ok(Flow::Continue)
        };
        let limits = &self.config.limits;
        let own_limit = limits.timeouts.get(&Role::Quality).map(|it| it.0);
        let limit = own_limit.unwrap_or(TIME_LIMIT.min(limits.timeout.0));
        let ended = child.supervise(limit, &mut (self.on_start, collect)).map(|it| it.ending);
        let root = format!("{}/", self.workspace.root.display());
        let output = text::printable(&secrets::redact(&String::from_utf8_lossy(&printed)));
        let output = output.replace(&root, "");
        let ending = match &ended {
            Ok(ending) => ending.to_string(),
            Err(error) if error.is_interrupt() => return Err(error.clone()),
            Err(error) => format!("did not start ({})", error.message),
        };
        let files = text::count(paths.len(), "file");
        self.log.line(
            format!("[format] $ {}, on {files}\n{ending}\n{output}", command.shown).trim_end(),
        )?;
        let has_exited = matches!(ended, Ok(Ending::Exited(_)));
        let has_failed = !matches!(ended, Ok(Ending::Exited(0)));
        Ok(has_failed.then_some(FormatFailure { ending, output, has_exited }))
    }
}
