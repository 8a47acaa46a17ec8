//! Runs git so that neither the user's settings nor their language change what it does.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Output;

use super::pipes;
use crate::error::{Error, Result};
use crate::process::{Command, Environment};
use crate::text;
use crate::workspace::WorkspaceRuleSet;

const SETTINGS: &[&str] = &[
    "core.hooksPath=/dev/null",
    "core.quotePath=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    // A tree that the journal names must still be there after a power cut.
    "core.fsync=objects,reference",
    "core.fsyncMethod=batch",
    // Each of these would let git overlook a changed file.
    "core.checkStat=default",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.splitIndex=false",
    "core.trustctime=true",
    "core.untrackedCache=false",
    "core.safecrlf=false",
    // git streams a file over `LARGEST_TEXT` and shows no lines of it. It maps only so much of its
    // packs.
    "core.bigFileThreshold=4m",
    "core.packedGitLimit=128m",
    "core.packedGitWindowSize=8m",
];

/// A way to run git: in one folder, with given variables and settings.
#[derive(Debug, Clone, Default)]
pub struct Git {
    /// The folder that git runs in.
    pub dir: PathBuf,
    env: Environment,
    settings: Vec<Cow<'static, str>>,
    /// Whether children write to `dir`.
    is_shared: bool,
    /// The rules that say which untracked files its listings leave out.
    pub rules: WorkspaceRuleSet,
}

impl Git {
    pub fn new(dir: &Path) -> Self {
        Self::with_environment(dir, Environment::default())
    }

    /// git in `dir` with the variables and the sandbox of `env`. Where a child can have written
    /// git's configuration, `env` must confine git like that child.
    pub fn with_environment(dir: &Path, mut env: Environment) -> Self {
        env.set("LC_ALL", "C");
        env.set("GIT_TERMINAL_PROMPT", "0");
        env.set("GIT_OPTIONAL_LOCKS", "0");
        env.set("GIT_LITERAL_PATHSPECS", "1");
        env.set("GIT_NO_REPLACE_OBJECTS", "1");
        env.remove("GIT_CONFIG");
        env.remove("GIT_DIFF_OPTS");
        let settings = SETTINGS.iter().copied().map(Cow::from).collect();
        Self { dir: dir.into(), env, settings, ..Self::default() }
    }

    pub fn in_folder(&self, dir: &Path) -> Self {
        Self { dir: dir.into(), ..self.clone() }
    }

    pub fn env(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut git = self.clone();
        git.env.set(name, value);
        git
    }

    /// This git with one more setting, written as `key=value`.
    pub fn setting(&self, setting: impl Into<Cow<'static, str>>) -> Self {
        let mut git = self.clone();
        git.settings.push(setting.into());
        git
    }

    /// Marks the folder as one in which a child may have left anything, such as a pipe that git
    /// would wait on.
    pub fn shared_with_children(self) -> Self {
        Self { is_shared: true, ..self }
    }

    pub fn with_index(&self, index: &Path) -> Self {
        self.env("GIT_INDEX_FILE", index)
    }

    /// Makes git write the index with a checksum. Agents get a copy of some indexes, and their
    /// tools may insist on one.
    pub fn with_index_checksum(&self) -> Self {
        self.setting("index.skipHash=false")
    }

    /// Runs git with `input` on stdin, and returns its stdout. Any exit code but 0 is an error.
    pub fn feed(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.output(args, input)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let verb = args.first().map(|verb| verb.as_ref().to_string_lossy()).unwrap_or_default();
        Err(failure(&verb, &output))
    }

    pub fn run(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        self.feed(args, &[])
    }

    /// Runs git, and returns the first line that it prints.
    pub fn line(&self, args: &[impl AsRef<OsStr>]) -> Result<String> {
        self.run(args).map(|output| first_line(&output))
    }

    pub fn lines(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<String>> {
        Ok(String::from_utf8_lossy(&self.run(args)?).lines().map(str::to_owned).collect())
    }

    /// Runs a command that answers with its exit code. Returns its first line for "yes", and `None`
    /// for "no".
    pub fn ask(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.output(args, &[])?;
        Ok(output.status.success().then(|| first_line(&output.stdout)))
    }

    /// Runs a command that has `-z` among its arguments, and returns the paths that it lists.
    pub fn paths(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<PathBuf>> {
        Ok(fields(&self.run(args)?).map(to_path).collect())
    }

    /// Runs a command with `paths` on stdin, or does nothing if there are none.
    pub fn feed_paths(&self, args: &[&str], paths: &[PathBuf]) -> Result<()> {
        if !paths.is_empty() {
            self.feed(args, &path_list(paths))?;
        }
        Ok(())
    }

    fn output(&self, args: &[impl AsRef<OsStr>], input: &[u8]) -> Result<Output> {
        let run = || self.command(args).output(input);
        if self.is_shared { pipes::without_waiting(&self.dir, run) } else { run() }
    }

    pub fn command(&self, args: &[impl AsRef<OsStr>]) -> Command {
        let settings = self.settings.iter().flat_map(|setting| ["-c", setting.as_ref()]);
        Command::new("git", &self.dir).envs(&self.env).args(settings).args(args)
    }
}

/// The fields of output that was printed with `-z`, without the empty ones.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

pub fn first_line(output: &[u8]) -> String {
    String::from_utf8_lossy(output).lines().next().unwrap_or_default().to_owned()
}

/// A path from the bytes that git printed for it, which need not be UTF-8.
pub fn to_path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Paths as `-z --stdin` reads them, each with a NUL after it.
pub fn path_list(paths: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_ref().as_bytes(), b"\0"].concat()).collect()
}

/// The error for a git command that failed, with what it printed on stderr.
pub fn failure(verb: &str, output: &Output) -> Error {
    let cause = text::excerpt(&String::from_utf8_lossy(&output.stderr), 2000);
    Error::failed(format!("`git {verb}` failed: {cause}"))
}
