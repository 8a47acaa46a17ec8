//! The logs, and the artifacts that show a run's work to the next role, to people and to scripts.

use serde::Serialize;
use serde_json::json;

use super::test_results;
use crate::checks::{Analysis, CheckResult, CheckStatus};
use crate::config::{Config, Role};
use crate::error::Result;
use crate::pipeline::recorder::redacted;
use crate::pipeline::{Recorder, RunRepository, State};
use crate::proof::ProofResult;
use crate::roles::{Answer, Review};
use crate::secrets;
use crate::store::{Artifact, Log};
use crate::testing::TestResults;
use crate::workspace::{Repository, TreeId};

/// The writer of the logs and the artifacts in a run's folder.
pub(super) struct RunFiles<'w> {
    recorder: Recorder<'w>,
    repository: Repository,
    /// `limits.max_artifact_size`, in bytes.
    max_size: u64,
    /// The tree whose diff was last written.
    shown_diff: Option<TreeId>,
}

impl<'w> RunFiles<'w> {
    pub fn new(recorder: Recorder<'w>, repository: &Repository, config: &Config) -> Self {
        let max_size = config.limits.max_artifact_size.as_u64();
        Self { recorder, repository: repository.clone(), max_size, shown_diff: None }
    }

    /// The name of a role's log. `extension` is `log` or `raw.log`.
    pub fn log_name(&self, role: Role, extension: &str) -> String {
        let racer = self.recorder.racer.map(|racer| format!(".{racer}")).unwrap_or_default();
        format!("{role}{racer}.{extension}")
    }

    /// Opens a role's log, in which secrets are masked.
    pub fn log(&self, role: Role, extension: &str) -> Result<Log> {
        let log = self.recorder.folder.log(&self.log_name(role, extension), self.max_size)?;
        Ok(log.masked(secrets::mask_output))
    }

    /// The most bytes for one artifact, so that none takes up the room of the whole run.
    pub fn artifact_limit(&self) -> usize {
        usize::try_from(self.max_size / 10).unwrap_or(usize::MAX).max(16 << 10)
    }

    /// Writes the artifact that shows an agent's answer, if that kind of answer has one.
    pub fn write_answer(&self, answer: &Answer, reply: &str, state: &State) -> Result<()> {
        let text = |artifact: Artifact, text: &str| {
            self.write(artifact, format!("{}\n", secrets::redact(text.trim())))
        };
        match answer {
            Answer::Triage(triage) => self.write_json(Artifact::Triage, triage),
            Answer::Research => text(Artifact::Research, reply),
            Answer::Design => text(Artifact::Architecture, reply),
            Answer::Plan(plan) => self.write_json(Artifact::Plan, plan),
            Answer::FailureNotes(notes) => {
                text(Artifact::ReviewNotes, &format!("# Notes on the failing tests\n\n{notes}"))
            }
            Answer::Review(review) => {
                let verdict = if review.blocks() { "changes requested" } else { "approved" };
                text(Artifact::ReviewNotes, &format!("# Review: {verdict}\n\n{review}"))
            }
            Answer::Audit(audit) => {
                let scans = state.progress.assessment.analysis.as_ref().map(|it| &it.security[..]);
                self.write_security(scans.unwrap_or_default(), Some(audit))
            }
            Answer::HeldOutTests | Answer::Tests(_) | Answer::Code(_) | Answer::Ruling(_) => Ok(()),
        }
    }

    /// Writes the diff from `base` to `tree`. With `has_secret`, the secrets in it are masked.
    pub fn write_diff(&mut self, base: &TreeId, tree: &TreeId, has_secret: bool) -> Result<()> {
        if self.shown_diff.as_ref() == Some(tree) {
            return Ok(());
        }
        let (repository, limit) = (&self.repository, self.artifact_limit());
        let mut patch = match repository.small_patch(base, tree, limit)? {
            Some(patch) => patch,
            None => format!(
                "Cut to fit limits.max_artifact_size; `karajan diff` has all of it.\n\n{}",
                repository.readable_patch(base, tree, limit)?
            )
            .into_bytes(),
        };
        if has_secret {
            patch = secrets::redact(&String::from_utf8_lossy(&patch)).into_owned().into_bytes();
        }
        self.write(Artifact::Diff, patch)?;
        self.shown_diff = Some(tree.clone());
        Ok(())
    }

    pub fn write_test_results(
        &self,
        tree: &TreeId,
        proof: &ProofResult,
        results: &TestResults,
    ) -> Result<()> {
        let status =
            if proof.objections.is_empty() { CheckStatus::Pass } else { CheckStatus::Fail };
        let ProofResult { objections, evidence } = proof;
        let head =
            json!({"status": status, "tree": tree, "objections": objections, "evidence": evidence});
        self.write(Artifact::TestResults, test_results::render(&head, results)?)
    }

    /// Writes the artifacts of the linters and of the security scans.
    pub fn write_analysis(&self, analysis: &Analysis) -> Result<()> {
        let checks = &analysis.quality;
        let status = match overall(checks) {
            CheckStatus::Pass if !analysis.has_linter() => CheckStatus::NotChecked,
            status => status,
        };
        self.write_json(Artifact::Quality, &json!({"status": status, "checks": checks}))?;
        self.write_security(&analysis.security, None)
    }

    fn write_security(&self, checks: &[CheckResult], audit: Option<&Review>) -> Result<()> {
        let status =
            if audit.is_some_and(Review::blocks) { CheckStatus::Fail } else { overall(checks) };
        let content = json!({"status": status, "checks": checks, "audit": audit});
        self.write_json(Artifact::Security, &content)
    }

    fn write_json(&self, artifact: Artifact, value: &impl Serialize) -> Result<()> {
        self.write(artifact, format!("{:#}\n", redacted(&serde_json::to_value(value)?)?))
    }

    /// Writes an artifact. A racer writes none, since its work is shown only once it has won.
    fn write(&self, artifact: Artifact, content: impl AsRef<[u8]>) -> Result<()> {
        if self.recorder.racer.is_some() {
            return Ok(());
        }
        // If the user has edited the artifact, their version is set aside, and the engine's loop
        // announces that.
        let git = RunRepository { repository: &self.repository, state: &self.recorder.state() };
        git.write_artifact(self.recorder.folder, artifact, content.as_ref()).map(drop)
    }
}

/// The worst status of any of the checks.
fn overall(checks: &[CheckResult]) -> CheckStatus {
    let has = |status: &CheckStatus| checks.iter().any(|check| check.status == *status);
    [CheckStatus::Fail, CheckStatus::NotChecked].into_iter().find(has).unwrap_or(CheckStatus::Pass)
}
