//! What to start, where, and with which environment.

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Output, Stdio};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use tracing::debug;

use super::{Environment, confinement};
use crate::error::{Error, Result};

/// The variables that no child inherits. A git hook or an agent that started Karajan sets them to
/// describe its own session, so they would mislead a child.
const CALLERS_VARIABLES: &[&str] = &[
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SSE_PORT",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
    "GEMINI_CLI",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
    "KARAJAN_ATTEMPT",
    // A second Karajan among the children would write its trace into the output that we read.
    "KARAJAN_LOG",
    "KARAJAN_ROLE",
    "KARAJAN_STEP",
    "OLDPWD",
    super::package_manager::VARIABLE,
];
/// The variables by which a test runner that started Karajan describes its session, once
/// [`hide_from_children`] has named them.
static RUNNERS_VARIABLES: OnceLock<Vec<&str>> = OnceLock::new();

/// Keeps these variables of ours from every child. Call it once, before the first child starts.
pub fn hide_from_children(variables: Vec<&'static str>) {
    RUNNERS_VARIABLES.get_or_init(|| variables);
}

/// A program to start, with its arguments, its folder and its environment.
#[derive(Debug, Clone)]
pub struct Command {
    pub program: OsString,
    pub args: Vec<OsString>,
    pub dir: PathBuf,
    pub env: Environment,
    /// The file that the child reads as its stdin. Unlike a pipe, a file arrives whole however late
    /// the child reads it.
    pub(super) stdin: Option<PathBuf>,
    pub(super) merge_stderr: bool,
}

impl Command {
    pub fn new(program: impl AsRef<OsStr>, dir: &Path) -> Self {
        Self {
            program: program.as_ref().into(),
            args: Vec::new(),
            dir: dir.into(),
            env: Environment::default(),
            stdin: None,
            merge_stderr: false,
        }
    }

    /// A command that runs `script` in the shell. Arguments added later reach it as `"$@"`.
    pub fn shell(script: &str, dir: &Path) -> Self {
        Self::new("/bin/sh", dir).args(["-c", script, "sh"])
    }

    /// A command that runs Karajan itself.
    pub fn karajan(dir: &Path) -> Result<Self> {
        Ok(Self::new(super::supervisor::own_executable()?, dir))
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.set(name, value);
        self
    }

    /// Applies the variables of `env`, and its sandbox policy if it has one.
    pub fn envs(mut self, env: &Environment) -> Self {
        self.env.extend(env);
        self
    }

    pub fn stdin_from(mut self, file: &Path) -> Self {
        self.stdin = Some(file.into());
        self
    }

    /// Sends both streams down one pipe, which keeps their order. All of it arrives as stdout.
    pub fn merge_stderr(mut self) -> Self {
        self.merge_stderr = true;
        self
    }

    /// Runs the program with `input` on its stdin, and returns its output. This is for git's
    /// plumbing and the like, which end by themselves and leave no children. Anything that runs a
    /// user's or an agent's code goes through [`Command::supervise`].
    pub fn output(&self, input: &[u8]) -> Result<Output> {
        let (start, _waiting) = (Instant::now(), super::watchdog::BusyGuard::waiting());
        let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
        let mut child = self.spawn_plumbing(stdin).map_err(|error| self.could_not_start(error))?;
        let pid = child.id();
        let output = std::thread::scope(|scope| {
            if let Some(mut stdin) = child.stdin.take() {
                // A child that stops reading says why through its exit status.
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output()
        })?;
        debug!(pid, took = ?start.elapsed(), "ended with {}", output.status);
        Ok(output)
    }

    /// Starts the program without a keeper, in the reaper's process group.
    pub(super) fn spawn_plumbing(&self, stdin: Stdio) -> std::io::Result<Child> {
        let _lock = lock_spawning();
        let policy = self.env.policy.as_ref();
        let mut command = self.prepare(confinement::command(&self.program, policy));
        command
            .args(&self.args)
            // Outside the terminal's group, Ctrl-C cannot stop it halfway through a write.
            .process_group(super::reaper::group());
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        confinement::spawn(&mut command, policy)
            .inspect(|it| debug!(pid = it.id(), "started {self}"))
    }

    /// Sets this command's folder and variables on `command`.
    pub(super) fn prepare(&self, mut command: std::process::Command) -> std::process::Command {
        command.current_dir(&self.dir).env("PWD", &self.dir);
        for name in CALLERS_VARIABLES.iter().chain(RUNNERS_VARIABLES.get().into_iter().flatten()) {
            command.env_remove(name);
        }
        for (name, value) in &self.env.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    pub(super) fn could_not_start(&self, cause: impl Display) -> Error {
        debug!("could not start {self}: {cause}");
        Error::failed(format!("could not start `{}`: {cause}", self.program.display()))
    }
}

/// The command as the trace shows it, without its variables. Nothing inside an argument is escaped,
/// so that a secret there is still recognised and masked.
impl Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}", self.program.display())?;
        for arg in self.args.iter().map(|arg| arg.to_string_lossy()) {
            let quote = if arg.is_empty() || arg.contains(char::is_whitespace) { "'" } else { "" };
            write!(f, " {quote}{arg}{quote}")?;
        }
        let confinement = if self.env.is_confined() { "confined" } else { "not confined" };
        write!(f, "` in {}, {confinement}", self.dir.display())
    }
}

/// Takes the lock that lets only one thread at a time start a child, except on Linux. macOS makes a
/// pipe and hides it from children in two steps. A child started between them would hold that pipe
/// open, and whoever reads it would never see its end.
pub(super) fn lock_spawning() -> Option<MutexGuard<'static, ()>> {
    static SPAWNING: Mutex<()> = Mutex::new(());
    (!cfg!(target_os = "linux")).then(|| SPAWNING.lock().unwrap_or_else(PoisonError::into_inner))
}
