//! A repository, a home with dummy logins, and a network that holds only the scripted model.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Each stage has a network of its own, so they can all use one port.
const MODEL: &str = "http://127.0.0.1:8899";
const MODEL_V1: &str = "http://127.0.0.1:8899/v1";

const ENVIRONMENT: &[(&str, &str)] = &[
    ("LANG", "C.UTF-8"),
    ("TZ", "UTC"),
    ("ANTHROPIC_BASE_URL", MODEL),
    // Claude Code reports a usage limit only to a subscriber.
    ("CLAUDE_CODE_OAUTH_TOKEN", "dummy"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("GOOGLE_GEMINI_BASE_URL", MODEL),
    ("GEMINI_API_KEY", "dummy"),
    ("OPENAI_API_BASE", MODEL_V1),
    ("OPENAI_API_KEY", "dummy"),
    ("LITELLM_LOCAL_MODEL_COST_MAP", "True"),
    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
    ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
    ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
];

pub fn tools() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(".tools")
}

/// The agent's name, with a model where the CLI needs to be told one.
pub fn agent(cli: &str) -> &str {
    match cli {
        "gemini" => "gemini:gemini-2.5-pro",
        "opencode" => "opencode:scripted/model",
        "aider" => "aider:openai/scripted",
        _ => cli,
    }
}

/// The `[roles]` table that gives every role to one CLI.
pub fn every_role(cli: &str) -> String {
    format!("[roles]\ndefault = '{0}'\nreviewer = '{0}'\n", agent(cli))
}

/// The standard output of a command that must succeed.
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

pub struct Stage {
    folder: TempDir,
}

pub struct Outcome {
    pub output: Output,
    /// What the scripted model was asked: see `Model.answer` for the fields.
    pub requests: Vec<Value>,
}

impl Stage {
    pub fn new() -> Self {
        let stage = Self { folder: tempfile::tempdir().unwrap() };
        for folder in ["bin", "tmp", "project"] {
            fs_err::create_dir(stage.path(folder)).unwrap();
        }
        // All five, so that none of the machine's own is found further down PATH.
        let agents = ["claude", "codex", "gemini", "opencode", "aider"];
        let pinned = (agents.map(|name| tools().join("agents").join(name)).into_iter()).chain(
            ["python", "python3", "pytest", "rg"].map(|name| tools().join("bin").join(name)),
        );
        for program in pinned.chain(["node", "git"].map(|name| which::which(name).unwrap())) {
            assert!(
                program.exists(),
                "{} is missing: run scripts/install-tools",
                program.display()
            );
            symlink(&program, stage.path("bin").join(program.file_name().unwrap())).unwrap();
        }
        stage.point_the_clis_at_the_model();
        stage
    }

    fn point_the_clis_at_the_model(&self) {
        let codex = format!(
            "model_provider = 'scripted'\n\
             analytics.enabled = false\n\
             features.plugins = false\n\
             [model_providers.scripted]\n\
             name = 'scripted'\n\
             base_url = '{MODEL_V1}'\n\
             env_key = 'OPENAI_API_KEY'\n"
        );
        let gemini = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
        });
        let opencode = json!({"enabled_providers": ["scripted"], "provider": {"scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "models": {"model": {}},
            "options": {"baseURL": MODEL_V1, "apiKey": "dummy"},
        }}});
        let aider = json!({"openai/scripted": {
            "litellm_provider": "openai", "mode": "chat", "max_input_tokens": 1_000_000,
        }});
        self.write("home/.codex/config.toml", &codex);
        self.write("home/.gemini/settings.json", &gemini.to_string());
        self.write("home/.config/opencode/opencode.json", &opencode.to_string());
        self.write("home/.aider.model.metadata.json", &aider.to_string());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: &str) {
        fs_err::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs_err::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs_err::read_to_string(self.path(name)).unwrap()
    }

    /// Commits what is in `project/`, with this as its `karajan.toml`.
    pub fn commit(&self, config: &str) {
        self.write("project/karajan.toml", config);
        self.git(&["init", "--initial-branch=main"]);
        self.git(&["add", "--all"]);
        self.git(&["-c", "user.name=Test", "-c", "user.email=test@localhost", "commit", "-mStart"]);
    }

    /// Starts in the project, with nothing of this machine's environment.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("project")).stdin(Stdio::null()).env_clear();
        command.env("PATH", format!("{}:/usr/bin:/bin", self.path("bin").display()));
        command.envs(
            [("HOME", "home"), ("TMPDIR", "tmp"), ("PWD", "project")]
                .map(|(name, folder)| (name, self.path(folder))),
        );
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        output_of(self.command("git").args(args))
    }

    /// `tests/full/scripted_model/script.py` describes the script.
    pub fn karajan(&self, args: &[&str], script: &Value) -> Outcome {
        self.write("script.json", &script.to_string());
        self.write("requests.jsonl", "");
        let output = (self.command("unshare").envs(ENVIRONMENT.iter().copied()))
            .args(["--map-root-user", "--net", "python", "-B"])
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/full/scripted_model"))
            .args([self.path("script.json"), self.path("requests.jsonl")])
            .arg(env!("CARGO_BIN_EXE_karajan"))
            .args(args)
            .output()
            .unwrap();
        Outcome { output, requests: self.json_lines("requests.jsonl") }
    }

    fn json_lines(&self, name: &str) -> Vec<Value> {
        self.read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn events(&self) -> Vec<Value> {
        self.json_lines("project/.karajan/events.jsonl")
    }

    pub fn status(&self) -> Value {
        self.karajan(&["status", "--json"], &json!({})).json()
    }

    /// The files that the run's branch changes, like `M\tcalc.py`.
    pub fn changes(&self) -> Vec<String> {
        let diff = self.git(&["diff", "--name-status", "main", &self.branch()]);
        diff.lines().map(Into::into).collect()
    }

    pub fn branch(&self) -> String {
        self.status()["branch"].as_str().unwrap().into()
    }

    /// All that a run must leave alone.
    pub fn checkout(&self) -> [String; 4] {
        [
            self.git(&["status", "--porcelain", "--branch"]),
            self.git(&["rev-parse", "HEAD"]),
            self.git(&["ls-files", "--stage"]),
            self.git(&["config", "--local", "--list"]),
        ]
    }
}

impl Outcome {
    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&[&self.output.stdout[..], &self.output.stderr].concat()).into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.output.status.code(), Some(code), "{}", self.printed());
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.output.stdout).unwrap_or_else(|_| panic!("{}", self.printed()))
    }

    /// Who asked the model, like `coder 1 claude`.
    pub fn calls(&self) -> BTreeSet<String> {
        let call = |request: &Value| {
            format!("{} {} {}", request["role"], request["call"], request["cli"]).replace('"', "")
        };
        self.requests.iter().map(call).collect()
    }

    pub fn prompt(&self, role: &str, call: u32) -> &str {
        let is_it = |request: &&Value| request["role"] == role && request["call"] == call;
        self.requests.iter().find(is_it).unwrap()["prompt"].as_str().unwrap()
    }
}
