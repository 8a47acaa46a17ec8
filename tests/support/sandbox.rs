//! A repository with a home of its own, in which `karajan` can find no real agent.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::{Outcome, system_programs};

pub struct Sandbox {
    _folder: TempDir,
    pub root: PathBuf,
    /// The user's checkout.
    pub repo: PathBuf,
    /// Where commands start.
    pub dir: PathBuf,
    /// All of the environment.
    pub env: BTreeMap<String, OsString>,
}

impl Sandbox {
    /// A repository of these files, committed on `main`. The scripted agent `fake` has every role;
    /// `spare` is another that plays the same scripts.
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::named("repo", files)
    }

    pub fn named(name: &str, files: &[(&str, &str)]) -> Self {
        let folder = tempfile::Builder::new().prefix("karajan-test-").tempdir().unwrap();
        let root = fs_err::canonicalize(folder.path()).unwrap();
        let path = std::env::join_paths([&root.join("bin"), system_programs()]).unwrap();
        let env = [
            ("HOME".into(), root.join("home").into()),
            ("PATH".into(), path),
            // Or a change of a lock file would have `npm audit` ask a registry.
            ("npm_config_offline".into(), "true".into()),
            ("TMPDIR".into(), root.join("tmp").into()),
        ];
        let repo = root.join(name);
        let sandbox = Self { _folder: folder, root, dir: repo.clone(), repo, env: env.into() };
        for folder in [name, "bin", "tmp"] {
            fs_err::create_dir_all(sandbox.root.join(folder)).unwrap();
        }
        let agent = sandbox.root.join("stage/agent.sh");
        write(&agent, include_str!("agent.sh"));
        let command = |name| format!("agents.{name}.command = ['sh', {agent:?}, '{name}']\n");
        let config = format!("roles.default = 'fake'\n{}{}", command("fake"), command("spare"));
        write(&sandbox.root.join("home/.config/karajan/config.toml"), config);
        write(
            &sandbox.root.join("home/.gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n",
        );
        sandbox.git(&["init", "--quiet", "--initial-branch=main"]);
        for (path, text) in files {
            sandbox.write(path, text);
        }
        sandbox.commit("Start");
        sandbox
    }

    /// Without the system's sandbox, for a script that plays the user or tests another layer.
    pub fn unconfined(mut self) -> Self {
        self.env.insert("KARAJAN_SANDBOX".into(), "off".into());
        self
    }

    /// Adds to the user's own configuration file.
    pub fn configure_user(&self, toml: &str) -> &Self {
        let file = "../home/.config/karajan/config.toml";
        self.write(file, format!("{}{toml}\n", self.read(file)))
    }

    /// Puts a program on the `PATH`.
    pub fn link(&self, program: &Path) -> &Self {
        let link = self.root.join("bin").join(program.file_name().unwrap());
        fs_err::os::unix::fs::symlink(program, link).unwrap();
        self
    }

    /// Leaves on the `PATH` only these of the system's programs, and what [`Self::link`] adds.
    pub fn with_only(mut self, programs: &str) -> Self {
        for name in programs.split_whitespace() {
            self.link(&system_programs().join(name));
        }
        self.env.insert("PATH".into(), self.root.join("bin").into());
        self
    }

    /// In the checkout. A file that starts with `#!` is executable.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        write(&self.repo.join(path), content);
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs_err::read_to_string(self.repo.join(path)).unwrap()
    }

    pub fn commit(&self, message: &str) -> &Self {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self
    }

    /// Adds to `karajan.toml`, and commits that.
    pub fn configure(&self, toml: &str) -> &Self {
        let old = fs_err::read_to_string(self.repo.join("karajan.toml")).unwrap_or_default();
        self.write("karajan.toml", format!("{old}{toml}\n")).commit("Configure")
    }

    /// What the agent runs, in `sh`, for `part`: `coder`, `coder.STEP`, `coder.STEP.ATTEMPT`, or
    /// for one agent `fake:coder` and `fake:`. See `agent.sh`.
    pub fn script(&self, part: &str, shell: &str) -> &Self {
        write(&self.stage().join(format!("{part}.sh")), shell);
        self
    }

    pub fn unscript(&self, part: &str) -> &Self {
        fs_err::remove_file(self.stage().join(format!("{part}.sh"))).unwrap();
        self
    }

    pub fn reply(&self, part: &str, text: &str) -> &Self {
        self.script(part, &format!("printf '%s\\n' {}", shell_words::quote(text)))
    }

    /// The scripts' `$stage`.
    pub fn stage(&self) -> PathBuf {
        self.root.join("stage")
    }

    /// Each call that began, as `ROLE.STEP.ATTEMPT AGENT`.
    pub fn calls(&self) -> Vec<String> {
        let calls = fs_err::read_to_string(self.stage().join("calls")).unwrap_or_default();
        calls.lines().map(str::to_owned).collect()
    }

    /// The roles that were called, in order and apart by spaces.
    pub fn roles(&self) -> String {
        let calls = self.calls();
        calls.iter().filter_map(|call| call.split('.').next()).collect::<Vec<_>>().join(" ")
    }

    pub fn forget_calls(&self) -> &Self {
        write(&self.stage().join("calls"), "");
        self
    }

    pub fn prompt(&self, call: &str) -> String {
        fs_err::read_to_string(self.stage().join(format!("{call}.prompt"))).unwrap()
    }

    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.dir).stdin(Stdio::null());
        command
    }

    /// Runs a shell script that may mount file systems, with Karajan as its `$0`.
    pub fn shell_with_mounts(&self, script: &str) -> Outcome {
        let mut command = self.program("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-ec", script]);
        command.arg(env!("CARGO_BIN_EXE_karajan")).output().unwrap().into()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_karajan"));
        command.args(args);
        command
    }

    pub fn karajan(&self, args: &[&str]) -> Outcome {
        self.command(args).output().unwrap().into()
    }

    /// `karajan run` with some task and these flags.
    pub fn run(&self, flags: &[&str]) -> Outcome {
        self.karajan(&[&["run", "--task", "Add mul"], flags].concat())
    }

    pub fn shell(&self, script: &str) -> Outcome {
        self.program("sh").args(["-ec", script]).output().unwrap().into()
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let output = self.program("git").current_dir(&self.repo).args(args).output().unwrap();
        Outcome::from(output).exits(0).stdout.trim_end().to_owned()
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.karajan(&["status", "--json"]).exits(0).json()
    }

    /// Of the newest run.
    pub fn branch(&self) -> String {
        self.status()["branch"].as_str().unwrap().to_owned()
    }

    /// A file as the newest run delivered it.
    pub fn delivered(&self, path: &str) -> String {
        self.git(&["show", &format!("{}:{path}", self.branch())])
    }

    /// The files that the newest run's branch changes.
    pub fn delivered_paths(&self) -> Vec<String> {
        let names = self.git(&["diff", "--name-only", "HEAD", &self.branch()]);
        names.lines().map(str::to_owned).collect()
    }

    /// The newest run's journal.
    pub fn events(&self) -> Vec<Value> {
        let journal =
            fs_err::read_to_string(self.dir.join(".karajan/events.jsonl")).unwrap_or_default();
        journal.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// All that is the user's: files, index, HEAD, stash and configuration.
    pub fn checkout(&self) -> String {
        let script = "git status --porcelain=v2 --branch --show-stash; git diff; git diff --cached; \
                      git config --local --list";
        self.shell(script).exits(0).stdout
    }
}

fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs_err::create_dir_all(path.parent().unwrap()).unwrap();
    fs_err::write(path, &content).unwrap();
    if content.as_ref().starts_with(b"#!") {
        fs_err::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
}
