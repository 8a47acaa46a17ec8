//! Runs the checks side by side on the change, and on the base where that is needed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::bench::{Bench, Gate};
use super::change::{Change, Side};
use super::check::{Check, Method};
use super::finding::CheckResult;
use super::folder::Folder;
use super::judge::{Outcome, judge};
use super::remark::Remark;
use super::tool::Subject;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::process::{self, Environment};
use crate::secrets::ChangedFile;
use crate::store::write_atomically;
use crate::workspace::{TreeId, Workspace};

pub(super) struct Session<'a> {
    pub workspace: &'a Workspace,
    pub env: &'a Environment,
    pub config: &'a Config,
    pub base: &'a TreeId,
    pub tree: &'a TreeId,
    pub change: &'a Change<'a>,
    pub changed: &'a [ChangedFile],
    pub cache: &'a Path,
    pub quality: Gate<'a>,
    pub security: Gate<'a>,
}

impl Session<'_> {
    /// A result for each check, in their order. May leave the workspace at the base.
    pub fn run(&self, checks: &[Check]) -> Result<Vec<CheckResult>> {
        if let Some(check) = checks.iter().find(|it| it.is_configured && it.problem.is_some()) {
            return Err(failure(check, check.problem.as_deref().unwrap_or_default()));
        }
        let mut bases: Vec<_> = checks.iter().map(|check| self.cached(check)).collect();
        // SonarQube knows what is new only from the order of its scans.
        if self.measure_base(checks, &mut bases, |index| checks[index].is_sonar())? {
            self.workspace.restore(self.tree)?;
        }
        let outcomes = try_each(checks, |check| match self.remarks(check, Side::New) {
            Ok(Err(reason)) if check.is_configured => Err(failure(check, &reason)),
            outcome => outcome,
        })?;
        // Most changes are clean, and then the base does not matter.
        let has_findings = |index: usize| outcomes[index].iter().flatten().any(|it| !it.is_note());
        self.measure_base(checks, &mut bases, has_findings)?;
        let results = checks.iter().zip(outcomes).zip(bases).map(|((check, outcome), base)| {
            let base = base.unwrap_or(Ok(Vec::new()));
            match outcome {
                Ok(remarks) => judge(check, remarks, base, self.changed, self.config),
                Err(reason) => CheckResult::not_checked(check.name, reason),
            }
        });
        Ok(results.collect())
    }

    /// Fills in the `bases` that are needed and missing. Says whether that moved the workspace.
    fn measure_base(
        &self,
        checks: &[Check],
        bases: &mut [Option<Outcome>],
        is_needed: impl Fn(usize) -> bool,
    ) -> Result<bool> {
        let missing: Vec<_> =
            (0..checks.len()).filter(|&index| bases[index].is_none() && is_needed(index)).collect();
        if missing.is_empty() {
            return Ok(false);
        }
        self.workspace.restore(self.base)?;
        fs_err::create_dir_all(self.cache)?;
        let outcomes = try_each(&missing, |&index| self.remarks(&checks[index], Side::Base))?;
        for (index, outcome) in missing.into_iter().zip(outcomes) {
            let check = &checks[index];
            if outcome.is_ok() || !check.is_remote() {
                write_atomically(&self.cache_file(check), &serde_json::to_vec(&outcome)?[..])?;
            }
            bases[index] = Some(outcome);
        }
        Ok(true)
    }

    fn cached(&self, check: &Check) -> Option<Outcome> {
        serde_json::from_slice(&std::fs::read(self.cache_file(check)).ok()?).ok()
    }

    fn cache_file(&self, check: &Check) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        (self.base, check.name, check.is_security, check.command_line()).hash(&mut hasher);
        for home in &check.homes {
            (home, self.files(check, home, Side::Base)).hash(&mut hasher);
        }
        self.cache.join(format!("{:016x}.json", hasher.finish()))
    }

    /// The outer error is an interrupt; the inner one is the tool's.
    fn remarks(&self, check: &Check, side: Side) -> Result<Outcome> {
        if let Some(problem) = &check.problem {
            return Ok(Err(problem.clone()));
        }
        let mut all: Vec<Remark> = Vec::new();
        for home in &check.homes {
            let bench = self.bench(check, home, side);
            if has_nothing_to_read(check, &bench) {
                continue;
            }
            match check.run(&bench) {
                Ok(remarks) => all.extend(remarks),
                Err(error) if error.is_interrupt() => return Err(error),
                Err(error) => return Ok(Err(bench.tidy(&error.message))),
            }
        }
        if matches!(check.method, Method::Tool(_)) {
            // Folders may overlap, and clippy repeats itself for each target.
            all.sort();
            all.dedup();
        }
        Ok(Ok(all))
    }

    fn bench<'b>(&'b self, check: &'b Check, home: &'b Path, side: Side) -> Bench<'b> {
        let folder = Folder::on_disk(&self.workspace.root, home);
        Bench {
            name: check.name,
            gate: if check.is_security { &self.security } else { &self.quality },
            workspace: self.workspace,
            base: self.base,
            side,
            env: folder.environment(self.env),
            folder,
            words: &check.words,
            files: self.files(check, home, side),
            logs_report: !(check.is_security && matches!(check.method, Method::Tool(_))),
        }
    }

    /// For a tool that looks only at what changed: the files whose nearest home this is.
    fn files(&self, check: &Check, home: &Path, side: Side) -> Vec<PathBuf> {
        let is_read = |path: &Path| match check.method {
            Method::Tool(tool) => tool.subject.is_per_file() && (tool.reads)(path),
            Method::Sonar(_) => side == Side::New,
            Method::Command(_) => false,
        };
        // The homes are sorted, so of those that hold a path the last is the nearest.
        let is_at_home = |path: &Path| {
            path.starts_with(home)
                && check.homes.iter().rfind(|it| path.starts_with(it)).is_some_and(|it| it == home)
        };
        let paths = self.change.plain_files(side).filter(|path| is_read(path) && is_at_home(path));
        paths.filter_map(|path| Some(Path::new(".").join(path.strip_prefix(home).ok()?))).collect()
    }
}

fn has_nothing_to_read(check: &Check, bench: &Bench) -> bool {
    let Method::Tool(tool) = check.method else { return false };
    match tool.subject {
        Subject::Folder => !bench.folder.absolute().is_dir(),
        Subject::ChangedFiles | Subject::Secrets => bench.files.is_empty(),
        Subject::Dependencies => bench.side == Side::Base && !(tool.is_set_up)(&bench.folder),
    }
}

fn failure(check: &Check, reason: &str) -> Error {
    let gate = if check.is_security { "security" } else { "quality" };
    let error = Error::failed(format!("could not check with `{}`: {reason}", check.name));
    let hint = format!("make it work, or take it out of the [{gate}] settings");
    if error.hint.is_some() { error } else { error.hint(hint) }
}

/// Side by side. The first error counts once all have ended.
fn try_each<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    process::side_by_side(items, work).into_iter().collect()
}
