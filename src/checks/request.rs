//! Runs the checks side by side on the change, and on the base where that is needed.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::blame::{CheckOutcome, to_result};
use super::plan::CheckPlanner;
use super::{
    Analysis, Check, CheckContext, CheckMethod, CheckResult, CheckedTree, Diagnostic, Folder,
    SecretScan, Subject, other_checks, suppressions,
};
use crate::change::{Change, ChangedFile};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::process::{self, Environment};
use crate::store::{Log, write_atomically};
use crate::workspace::{TreeId, Workspace};

/// A change to check, with all that its checks share.
pub struct AnalysisRequest<'a> {
    /// The workspace, which is at `tree` on entry and may be left at `base`.
    pub workspace: &'a Workspace,
    /// The workspace's environment at `tree`. The base is checked with the same one.
    pub env: Environment,
    pub config: &'a Config,
    pub base: &'a TreeId,
    pub tree: &'a TreeId,
    /// The difference between `base` and `tree`.
    pub change: &'a Change,
    /// The linters' log, then the security scanners' log. Checks write to them side by side.
    pub logs: [Mutex<Log>; 2],
    /// Called with the process id of each program that starts.
    pub on_start: &'a (dyn Fn(u32) + Sync),
    pub running: super::RunningChecks<'a>,
}

impl AnalysisRequest<'_> {
    /// Runs every check. Fails if a tool that the user configured cannot do its work.
    pub fn analyse(&self) -> Result<Analysis> {
        let Self { workspace, env, config, change, .. } = self;
        let (root, project) = (&workspace.root, Path::new(&workspace.project.prefix));
        let checks = CheckPlanner { root, project, env, config, change: Some(change) }.checks()?;
        // The checks may leave the workspace at the base, so this is read first.
        let others = other_checks::result(root, change, &checks, config);
        let leaks = SecretScan::of(change, &config.security).into_result();
        let (mut quality, mut security) = (Vec::new(), vec![leaks]);
        for (check, result) in checks.iter().zip(self.run(&checks)?) {
            let gate = if check.is_security { &mut security } else { &mut quality };
            gate.push(result);
        }
        quality.push(suppressions::check(change, &checks, config.quality.suppressions)?);
        quality.extend(others);
        for CheckResult { name, status, reason, findings } in quality.iter().chain(&security) {
            let reason = reason.as_ref().map(tracing::field::display);
            tracing::debug!(findings = findings.len(), reason, "{name}: {status:?}");
        }
        Ok(Analysis { quality, security })
    }

    /// Returns a result for each check, in their order. May leave the workspace at the base.
    fn run(&self, checks: &[Check]) -> Result<Vec<CheckResult>> {
        if let Some(check) = checks.iter().find(|it| it.is_configured && it.problem.is_some()) {
            return Err(failure(check, check.problem.as_deref().unwrap_or_default()));
        }
        let mut bases: Vec<_> = checks.iter().map(|check| self.cached(check)).collect();
        // SonarQube knows what is new only from the order of its scans, so it scans the base first.
        if self.measure_base(checks, &mut bases, |index| checks[index].is_sonar())? {
            self.workspace.restore(self.tree)?;
        }
        let outcomes = try_each(checks, |check| match self.diagnostics(check, CheckedTree::New) {
            Ok(Err(reason)) if check.is_configured => Err(failure(check, &reason)),
            outcome => outcome,
        })?;
        // Most changes are clean, and then the base does not matter.
        let has_findings = |index: usize| outcomes[index].iter().flatten().any(|it| !it.is_note());
        self.measure_base(checks, &mut bases, has_findings)?;
        let results = checks.iter().zip(outcomes).zip(bases).map(|((check, outcome), base)| {
            let base = base.unwrap_or(Ok(Vec::new()));
            match outcome {
                Ok(diagnostics) => to_result(check, diagnostics, base, self.change, self.config),
                Err(reason) => CheckResult::not_checked(check.name, reason),
            }
        });
        Ok(results.collect())
    }

    /// Runs the checks on the base whose entry in `bases` is needed and missing, and fills those
    /// in. Returns whether that moved the workspace to the base.
    fn measure_base(
        &self,
        checks: &[Check],
        bases: &mut [Option<CheckOutcome>],
        is_needed: impl Fn(usize) -> bool,
    ) -> Result<bool> {
        let missing: Vec<_> =
            (0..checks.len()).filter(|&index| bases[index].is_none() && is_needed(index)).collect();
        if missing.is_empty() {
            return Ok(false);
        }
        self.workspace.restore(self.base)?;
        fs_err::create_dir_all(self.cache())?;
        let outcomes =
            try_each(&missing, |&index| self.diagnostics(&checks[index], CheckedTree::Base))?;
        for (index, outcome) in missing.into_iter().zip(outcomes) {
            let check = &checks[index];
            if outcome.is_ok() || !check.is_remote() {
                write_atomically(&self.cache_file(check), &serde_json::to_vec(&outcome)?[..])?;
            }
            bases[index] = Some(outcome);
        }
        Ok(true)
    }

    /// The private folder that keeps the base's diagnostics for the run.
    fn cache(&self) -> PathBuf {
        self.workspace.location.dir.join("analysis")
    }

    /// The check's outcome on the base, if an earlier attempt has measured it.
    fn cached(&self, check: &Check) -> Option<CheckOutcome> {
        serde_json::from_slice(&std::fs::read(self.cache_file(check)).ok()?).ok()
    }

    fn cache_file(&self, check: &Check) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        (self.base, check.name, check.is_security, check.command_line()).hash(&mut hasher);
        for dir in &check.dirs {
            (dir, self.files(check, dir, CheckedTree::Base)).hash(&mut hasher);
        }
        self.cache().join(format!("{:016x}.json", hasher.finish()))
    }

    /// Runs one check in each of its folders. The outer error is an interrupt, and the inner one is
    /// a failure of the tool.
    fn diagnostics(&self, check: &Check, tree: CheckedTree) -> Result<CheckOutcome> {
        if let Some(problem) = &check.problem {
            return Ok(Err(problem.clone()));
        }
        let mut all: Vec<Diagnostic> = Vec::new();
        for dir in &check.dirs {
            let folder = Folder::on_disk(&self.workspace.root, dir);
            let (env, files) = (folder.environment(&self.env), self.files(check, dir, tree));
            let context = CheckContext { request: self, check, tree, folder, env, files };
            if has_nothing_to_read(&context) {
                continue;
            }
            let place = if matches!(tree, CheckedTree::Base) { " on the base" } else { "" };
            match self.running.during(format!("{}{place}", check.name), || context.diagnostics()) {
                Ok(diagnostics) => all.extend(diagnostics),
                Err(error) if error.is_interrupt() => return Err(error),
                Err(error) => return Ok(Err(context.sanitize(&error.message))),
            }
        }
        if matches!(check.method, CheckMethod::Analyser(_)) {
            // Folders may overlap, and a tool may repeat itself for each target that it builds.
            all.sort();
            all.dedup();
        }
        Ok(Ok(all))
    }

    /// The changed files that the check is given when it runs in `dir`. A file goes to the nearest
    /// of the check's folders. A tool that reads whole folders gets none.
    fn files(&self, check: &Check, dir: &Path, tree: CheckedTree) -> Vec<PathBuf> {
        let is_per_file = matches!(check.subject(), Subject::ChangedFiles | Subject::Secrets);
        let is_read = |path: &Path| match check.method {
            CheckMethod::Analyser(tool) => is_per_file && tool.reads(path),
            CheckMethod::Sonar(_) => tree == CheckedTree::New,
            CheckMethod::Command(_) => false,
        };
        // The folders are sorted, so of those that hold a path the last is the nearest.
        let belongs_here = |path: &Path| {
            check.dirs.iter().rfind(|it| path.starts_with(it)).is_some_and(|it| it == dir)
        };
        let is_plain = |file: &&ChangedFile| {
            let version = if tree == CheckedTree::Base { &file.old } else { &file.new };
            version.as_ref().is_some_and(|it| it.entry.is_plain_file())
        };
        let paths = self.change.files.iter().filter(is_plain).map(ChangedFile::exact_path);
        let paths = BTreeSet::from_iter(paths.filter(|path| is_read(path) && belongs_here(path)));
        let relative = paths.iter().filter_map(|it| it.strip_prefix(dir).ok());
        relative.map(|it| Path::new(".").join(it)).collect()
    }
}

/// Whether the tool would have no input in this folder of this tree.
fn has_nothing_to_read(context: &CheckContext) -> bool {
    let CheckMethod::Analyser(tool) = context.check.method else { return false };
    match tool.subject {
        Subject::Folder | Subject::Types(_) => !context.folder.absolute().is_dir(),
        Subject::ChangedFiles | Subject::Secrets => context.files.is_empty(),
        Subject::Dependencies => {
            context.tree == CheckedTree::Base && !(tool.is_set_up)(&context.folder)
        }
    }
}

/// The error for a check that the user configured and that cannot be made.
fn failure(check: &Check, reason: &str) -> Error {
    let gate = if check.is_security { "security" } else { "quality" };
    let error = Error::failed(format!("could not check with `{}`: {reason}", check.name));
    let hint = format!("make it work, or take it out of the [{gate}] settings");
    if error.hint.is_some() { error } else { error.hint(hint) }
}

/// Does `work` for all items side by side. Once all have ended, returns their results or the first
/// error.
fn try_each<T: Sync, R: Send>(list: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    process::side_by_side(list, work).into_iter().collect()
}
