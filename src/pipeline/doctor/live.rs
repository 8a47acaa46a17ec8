//! `doctor --live`: one small real call to each agent, in a scratch repository inside the sandbox.
//!
//! The call asks for an edit, a command and a structured reply. The first two are judged by the
//! files that they leave, and never by what the agent says of them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::DoctorCheck;
use crate::agents::{
    Agent, AgentContext, AgentSurvey, CallRequest, CallResult, Diagnosis, FailureKind,
    GivenInstructions, SessionRequest, SurveyedAgent, discard_session,
};
use crate::config::{Config, Role};
use crate::error::{Error, Result};
use crate::process::{self, Environment};
use crate::sandbox::{Sandbox, SandboxFolders};
use crate::store::{Confined, Log};
use crate::workspace::Repository;
use crate::{roles, text};

pub const AREA: &str = "Live calls";
const PROMPT: &str = include_str!("live_prompt.md");
const NOTE: &str = "note.txt";
const SCRIPT: &str = "check.sh";
/// The file that the script writes.
const PRODUCT: &str = "product.txt";
/// The one field of the reply.
const FIELD: &str = "printed";
const TIMEOUT: Duration = Duration::from_mins(3);
/// The most bytes of the reply, and of each log.
const LIMIT: usize = 1 << 20;

/// The means to make the live calls.
pub struct LiveCalls<'a> {
    pub sandbox: &'a Sandbox,
    /// The user's checkout, which stays read-only.
    pub checkout: &'a Path,
    /// Called with what is about to be done, before the first call.
    pub announce: &'a dyn Fn(&str),
}

/// One agent that is to be called.
pub struct LiveCall<'a> {
    agent: &'a Agent,
    diagnosis: &'a Diagnosis,
    roles: Vec<Role>,
}

/// The folders and the expected result of one call.
struct ScratchProject {
    /// The folder that holds the repository, the logs and the session. It is removed afterwards.
    folder: tempfile::TempDir,
    repository: PathBuf,
    /// What the script prints, which a model cannot be expected to work out from its text.
    product: String,
}

impl LiveCalls<'_> {
    /// Announces the calls, makes them side by side, and returns a check for each.
    pub(super) fn make(
        &self,
        calls: &[LiveCall],
        survey: &AgentSurvey,
    ) -> Result<Vec<DoctorCheck>> {
        if calls.is_empty() {
            return Ok(Vec::new());
        }
        let payers = calls
            .iter()
            .map(|it| format!("\n  {} (billed: {})", it.agent.name, it.diagnosis.billing));
        (self.announce)(&format!(
            "Making one small real call to each of these agents, in a scratch repository with none \
             of your code:{}",
            payers.collect::<String>()
        ));
        let (sandbox, checkout) = (self.sandbox, self.checkout);
        let (config, project) = (survey.config, survey.context().dir);
        let check = |call: &LiveCall| {
            let scratch = ScratchProject::new()?;
            let env = scratch.environment(sandbox, checkout)?;
            let result =
                scratch.call(&call.agent.with_full_paths(project), config, sandbox, &env)?;
            Ok(call.judge(&result, &scratch))
        };
        process::side_by_side(calls, check).into_iter().collect()
    }
}

impl ScratchProject {
    fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("karajan-doctor-").tempdir()?;
        let repository = fs_err::canonicalize(folder.path())?.join("project");
        let [a, b] = [(); 2].map(|()| fastrand::u64(100_000_000..1_000_000_000));
        fs_err::create_dir(&repository)?;
        fs_err::write(repository.join(NOTE), "before\n")?;
        fs_err::write(repository.join(SCRIPT), format!("echo $(({a} * {b})) | tee {PRODUCT}\n"))?;
        Repository::create(&repository)?;
        Ok(Self { folder, repository, product: (a * b).to_string() })
    }

    /// The environment of a writing role, whose workspace is this repository.
    fn environment(&self, sandbox: &Sandbox, checkout: &Path) -> Result<Environment> {
        let (mut env, settings) = (Environment::default(), self.folder.path().to_owned());
        sandbox.write_settings(&settings)?;
        let (writable, read_only) = (vec![self.repository.clone()], vec![checkout.into()]);
        sandbox.confine(
            &mut env,
            &SandboxFolders { writable, read_only, settings, hidden: Vec::new() },
        );
        Ok(env)
    }

    /// Makes the call, and removes its session from the CLI's history.
    fn call(
        &self,
        agent: &Agent,
        config: &Config,
        sandbox: &Sandbox,
        env: &Environment,
    ) -> Result<CallResult> {
        let (dir, session) = (&self.repository, self.folder.path().join("session"));
        let log = |name| Log::open(self.folder.path().join(name), LIMIT as u64);
        let schema = json!({
            "type": "object",
            "properties": {FIELD: {"type": "string"}},
            "required": [FIELD],
            "additionalProperties": false,
        });
        let result = agent.call(CallRequest {
            role: Role::Coder,
            step: 1,
            attempt: 1,
            prompt: PROMPT,
            session: SessionRequest { folder: &session, continued: None },
            schema: Some(&schema),
            files: &[NOTE.into(), SCRIPT.into()],
            dir,
            root: dir,
            env,
            sandbox,
            instructions: &GivenInstructions::default(),
            scratch: &dir.join(".karajan"),
            log: &mut log("log")?,
            raw_log: &mut log("raw.log")?,
            timeout: TIMEOUT,
            idle_timeout: TIMEOUT,
            reply_limit: LIMIT,
            on_start: &|_| {},
            on_activity: &|_| {},
        });
        let discard = || discard_session(&session, config, AgentContext { dir, env });
        if let Err(error) = process::despite_interrupt(discard) {
            tracing::debug!("the session of {} was not removed: {error}", agent.name);
        }
        result
    }

    /// The text of a file in the repository, without the space around it.
    fn read(&self, name: &str) -> String {
        Confined::to(&self.repository).read_text(name).unwrap_or_default().trim().into()
    }

    /// The last lines of what the agent said and did.
    fn end_of_log(&self) -> String {
        let log = Confined::to(self.folder.path()).read_text("log").unwrap_or_default();
        let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
        let last = lines.iter().skip(lines.len().saturating_sub(6));
        last.map(|line| format!("\n  {}", text::headline(line, 200))).collect()
    }
}

impl<'a> LiveCall<'a> {
    /// The call of an agent with these roles, or `None` if it is known that it cannot work.
    pub fn of(found: &'a SurveyedAgent, roles: Vec<Role>) -> Option<Self> {
        let agent = found.agent.as_ref().filter(|_| found.diagnosis.blocker().is_none())?;
        Some(Self { agent, diagnosis: &found.diagnosis, roles })
    }

    /// The check for the call's result. A failure blocks if one of the agent's roles needs the part
    /// that failed.
    fn judge(&self, result: &CallResult, scratch: &ScratchProject) -> DoctorCheck {
        let (name, has_role) = (self.agent.name.to_string(), !self.roles.is_empty());
        let reply = match (&result.denial, &result.outcome) {
            (None, Ok(reply)) => reply,
            (Some(denial), _) => {
                let error = denial.error(format!("the call of {name}"));
                return DoctorCheck::new(AREA, &name, "").with_problem(has_role, error);
            }
            (None, Err(failure)) => {
                let what = format!("the call failed: {}", failure.message);
                let error = Error::usage(what, fix_for(failure.kind));
                let blocks = has_role && failure.kind != FailureKind::UsageLimit;
                return DoctorCheck::new(AREA, &name, "").with_problem(blocks, error);
            }
        };
        let writes = self.roles.iter().any(|role| role.edits_files());
        let ran =
            (!self.diagnosis.runs_no_commands).then(|| scratch.read(PRODUCT) == scratch.product);
        let replied =
            roles::last_json::<Value>(reply, FIELD, FIELD).is_ok_and(|it| it[FIELD].is_string());
        let parts = [
            ("edit", Some(scratch.read(NOTE) == "after"), writes),
            ("command", ran, writes),
            ("structured reply", Some(replied), has_role),
        ];
        let words = |(part, works, _): &(&str, Option<bool>, bool)| match works {
            Some(true) => format!("{part}: works"),
            Some(false) => format!("{part}: failed"),
            None => format!("{part}: not checked, since this CLI runs none"),
        };
        let detail = parts.iter().map(words).chain(result.warnings.iter().cloned());
        let mut check = DoctorCheck::new(AREA, &name, Vec::from_iter(detail).join("\n"));
        check.live = Some(json!({"edit": parts[0].1, "command": ran, "reply": replied}));
        let failed: Vec<_> = parts.iter().filter(|(_, works, _)| *works == Some(false)).collect();
        if failed.is_empty() {
            return check;
        }
        let what = format!(
            "{name} did not do all that it was asked; its log ends:{}",
            scratch.end_of_log()
        );
        let fix = "check its permission settings and its `args`, or choose a stronger model";
        check.with_problem(failed.iter().any(|(.., is_needed)| *is_needed), Error::usage(what, fix))
    }
}

/// What to do about a call that failed in this way.
fn fix_for(kind: FailureKind) -> &'static str {
    match kind {
        FailureKind::Login => "log in to that CLI again, or correct its key",
        FailureKind::NoCredit => "add credit to that account",
        FailureKind::UsageLimit => "wait until the limit resets",
        FailureKind::Transient | FailureKind::Timeout => "check the network, and try again",
        _ => "start that CLI by itself, to see whether it works",
    }
}
