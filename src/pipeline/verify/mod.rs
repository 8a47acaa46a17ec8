//! `verify`: the same gates as a run's, with no agent, for a change that anyone made.
//!
//! Start with [`verify`]. This is its way to the rules of the proof:
//!
//! 1. [`verify`] finds the base, reads its settings, and makes a workspace.
//! 2. [`prove_and_analyse`] has the change proved, and then runs the analysers.
//! 3. [`ChangeToVerify::prove`] gets a baseline, and states the change as a `Claim`.
//! 4. [`Judge::prove_claim`] installs, builds and scans for secrets. From here on, a run takes the
//!    same way.
//! 5. [`crate::proof::prove`] applies the rules. The one for red is `proof/red.rs`.

mod against_base;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::against_base::ChangeToVerify;
use super::exceptions::DeclaredExceptions;
use super::recorder::redacted;
use super::{ExceptionFlags, Remedy};
use crate::building::{ProgressSink, TreeBuilder};
use crate::change::ChangeStore;
use crate::checks::{self, Analysis};
use crate::config::{self, Config, Layers};
use crate::error::{Error, Result};
use crate::judge::{Judge, run_checks};
use crate::proof::{
    Evidence, Fault, LineProof, MutationReport, Objection, ProofResult, RedStatus,
    allow_suppressions, check_allowed_rules,
};
use crate::sandbox::Sandbox;
use crate::store::Log;
use crate::testing::TestMemory;
use crate::workspace::{CommitId, Project, Repository, TemporaryLocation, TreeId, Workspace};
use crate::{languages, secrets, text};

/// The options of `verify`.
#[derive(Debug, Clone, Default)]
pub struct VerifyOptions {
    /// The branch that the change is for, if not the default one.
    pub base: Option<String>,
    pub flags: ExceptionFlags,
    /// Whether to try mutants of every changed function.
    pub is_thorough: bool,
}

impl VerifyOptions {
    /// The exceptions that the flags declare, and those of the commit trailers since `base` if the
    /// base's `config` lets them count.
    fn declarations(
        &self,
        repository: &Repository,
        base: &CommitId,
        config: &Config,
    ) -> Result<DeclaredExceptions> {
        self.flags.check()?;
        let mut declared = self.flags.declarations();
        for trailer in repository.trailers(base)? {
            declared.add(trailer, config.verify.trailers)?;
        }
        Ok(declared)
    }
}

/// The result of `verify`, with its verdict and all the reasons, as `--json` prints it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct VerifyReport {
    pub accepted: bool,
    #[serde(rename = "proof")]
    pub red_status: Option<RedStatus>,
    pub base: CommitId,
    pub tree: TreeId,
    pub objections: Vec<Objection>,
    pub evidence: Evidence,
    /// The line proof. It is empty if the other rules of the proof do not hold.
    #[serde(flatten)]
    pub lines: LineProof,
    /// The mutants of `--thorough`, or `None` without that flag or if the proof does not hold.
    pub mutants: Option<MutationReport>,
    /// The analysers' results. They are empty if the proof does not hold.
    #[serde(flatten)]
    pub analysis: Analysis,
    /// Changed settings of a test runner or a linter, which a person should read.
    pub settings_changed: Vec<String>,
    /// The flags and keys that would let a rejected change pass.
    pub remedies: Vec<Remedy>,
    /// The path of the log with the output of the tests and the analysers.
    pub log: PathBuf,
    /// The mechanism that confined the tests and the analysers.
    pub sandbox: Option<String>,
    /// Warnings about the sandbox, and about files that were left out.
    pub notices: Vec<String>,
}

/// Judges the checkout around `dir`, uncommitted work included, in a workspace of its own.
pub fn verify(
    dir: &Path,
    options: &VerifyOptions,
    on_activity: &dyn Fn(&str),
) -> Result<VerifyReport> {
    let repository = Repository::around(dir, languages::WORKSPACE_RULES)?;
    let base = find_base(&repository, options.base.as_deref())?;
    let base_tree = repository.tree_of(&base)?;
    // The change has no say in how it is judged: not in the settings, nor in which file holds them.
    let is_in_base = |path: &Path| {
        repository.file_in(&base_tree, &path.to_string_lossy()).is_ok_and(|file| file.is_some())
    };
    let project = Project::within(&repository, dir, is_in_base)?;
    let config = config_in(&project, &base_tree)?;
    let declared = options.declarations(&repository, &base, &config)?;
    let sandbox = Sandbox::check(&config, &project.dir(), languages::SANDBOX_RULES)?;
    // A copied file of secrets is no part of the change, even if git does not ignore it.
    let mut secret_files = checks::register_copied_secrets(&project, &config, &base_tree)?;
    secret_files.retain(|path| secrets::has_registered_values(path));
    let change = repository.working_change(&base_tree, &secret_files)?;
    let report = VerifyReport {
        base,
        tree: change.tree,
        objections: change.excluded.iter().map(Into::into).collect(),
        sandbox: sandbox.mechanism.map(Into::into),
        notices: sandbox.notices.iter().cloned().chain(change.notice).collect(),
        ..VerifyReport::default()
    };
    let temporary = TemporaryLocation::new(&repository)?;
    let mut log = open_log(&temporary.log, &config)?;
    log.line(&format!("Verifying tree {} against {}", report.tree, report.base))?;
    if !report.objections.is_empty() {
        for objection in &report.objections {
            log.line(&format!("{objection}: {}", objection.detail))?;
        }
        return redacted(&VerifyReport { log: temporary.log.clone(), ..report });
    }
    let mut sink = ProgressSink { log, on_start: &|_| {}, on_activity, load_watch: None };
    let workspace = Workspace::create(&project, &temporary.location, &report.base, &config)?;
    let builder = TreeBuilder::new(workspace, &config, &sandbox)?;
    let report = prove_and_analyse(builder, &base_tree, report, &declared, options, &mut sink)?;
    redacted(&report.with_remedies(&declared, &config))
}

/// Opens a log that masks secrets, for work that has no run folder.
pub fn open_log(path: &Path, config: &Config) -> Result<Log> {
    Ok(Log::open(path, config.limits.max_artifact_size.as_u64())?.masked(secrets::mask_output))
}

/// Runs the proof and then the analysers, and fills in `report`.
fn prove_and_analyse(
    mut builder: TreeBuilder,
    base: &TreeId,
    mut report: VerifyReport,
    declared: &DeclaredExceptions,
    &VerifyOptions { is_thorough, .. }: &VerifyOptions,
    sink: &mut ProgressSink,
) -> Result<VerifyReport> {
    report.log = sink.log.path().to_owned();
    let changes = ChangeStore::new(&builder.workspace.project, builder.config)?;
    builder.set_up(base, sink)?;
    let config = builder.config;
    let mut memory = TestMemory::default();
    let mut judge = Judge::new(&mut builder, &changes, sink, &mut memory);
    let to_verify = ChangeToVerify {
        base,
        tree: &report.tree,
        declared,
        changes: &changes,
        config,
        is_thorough,
    };
    let (ProofResult { objections, evidence }, lines, mutants) = to_verify.prove(&mut judge)?;
    report.lines = lines;
    report.mutants = mutants;
    report.red_status = evidence.red_status;
    report.objections = objections;
    report.evidence = evidence;

    let change = changes.between(base, &report.tree)?;
    let settings =
        change.files.iter().filter(|file| file.changes_runner() || file.changes_linter());
    report.settings_changed = settings.map(|file| file.path.clone()).collect();
    // A secret is a finding of the security scans too, where scripts look for it.
    if report.objections.iter().all(|it| matches!(it.fault, Fault::Secret | Fault::Unproved)) {
        (sink.on_activity)("running the analysers");
        let logs = [sink.log.reopen()?, sink.log.reopen()?];
        report.analysis =
            run_checks(&builder, &changes, [base, &report.tree], logs, &|_| {}, &|_| {})?;
        report.evidence.note_allowed(allow_suppressions(&mut report.analysis, &declared.allowed));
        let is_blocked = report.analysis.findings().any(|finding| finding.blocking);
        report.accepted = report.objections.is_empty() && !is_blocked;
    }
    Ok(report)
}

/// The merge base of `HEAD` and `name`, which defaults to the default branch. If there is no
/// default branch either, it is `HEAD`.
fn find_base(repository: &Repository, name: Option<&str>) -> Result<CommitId> {
    let head = repository.head()?;
    let name = name.map_or_else(|| repository.default_branch(), |it| Ok(Some(it.to_owned())))?;
    let Some(name) = name else { return Ok(head) };
    let target = repository.resolve(&name)?.ok_or_else(|| {
        let problem = format!("`{name}` is no branch or commit");
        Error::usage(problem, "fetch it, or see `git branch --all`")
    })?;
    repository.merge_base(&head, &target)?.ok_or_else(|| {
        let problem = format!("HEAD and `{name}` have no commit in common");
        Error::usage(problem, "in a shallow clone, run `git fetch --unshallow` first")
    })
}

/// The user's own settings, and the project's as they are in `tree`.
fn config_in(project: &Project, tree: &TreeId) -> Result<Config> {
    let path = Path::new(&project.prefix).join(config::FILE_NAME).to_string_lossy().into_owned();
    let mut layers = Layers::of_user(Some(&project.dir()))?;
    if let Some(bytes) = project.repository.file_in(tree, &path)? {
        layers.add_text(&text::decode(&bytes), &format!("{path} of the base"))?;
    }
    let config = layers.config()?;
    check_allowed_rules(&config.tests).map(|()| config)
}
