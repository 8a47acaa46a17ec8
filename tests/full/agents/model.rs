//! Runs `karajan` with the pinned CLIs and dummy logins, in a network that holds only the scripted
//! model. No other command of a sandbox has an agent CLI on its `PATH`.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox, tools};

/// Each command has a network of its own, so they can all use one port.
const MODEL: &str = "http://127.0.0.1:8899";
pub const MODEL_V1: &str = "http://127.0.0.1:8899/v1";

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
    ("COPILOT_OFFLINE", "true"),
    ("COPILOT_PROVIDER_BASE_URL", MODEL_V1),
    ("KIMI_DISABLE_TELEMETRY", "1"),
];

/// The agent's name, with a model where the CLI needs to be told one.
pub fn agent(cli: &str) -> &str {
    match cli {
        "gemini" => "gemini:gemini-2.5-pro",
        "opencode" => "opencode:scripted/model",
        "copilot" => "copilot:for-copilot",
        "qwen" => "qwen:for-qwen",
        "kimi" => "kimi:for-kimi",
        "aider" => "aider:openai/scripted",
        _ => cli,
    }
}

/// The `[roles]` table that gives every role to one CLI.
pub fn every_role(cli: &str) -> String {
    format!("[roles]\ndefault = '{0}'\nreviewer = '{0}'\n", agent(cli))
}

/// A Python project that has the real CLIs for agents, instead of the sandbox's scripted one.
pub fn sandbox(files: &[(&str, &str)]) -> Sandbox {
    let it = Sandbox::new(files);
    for name in ["python", "python3", "pytest", "rg"] {
        it.link(&tools().join("bin").join(name));
    }
    it.write("../home/.config/karajan/config.toml", "");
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
    let provider = json!({"id": "for-qwen", "baseUrl": MODEL_V1, "envKey": "OPENAI_API_KEY"});
    let qwen = json!({
        "security": {"auth": {"selectedType": "openai"}},
        "privacy": {"usageStatisticsEnabled": false},
        "modelProviders": {"openai": [provider]},
    });
    let kimi = format!(
        "default_model = 'for-kimi'\n\
         providers.scripted = {{ type = 'kimi', base_url = '{MODEL_V1}', api_key = 'dummy' }}\n\
         models.for-kimi = {{ provider = 'scripted', model = 'for-kimi', max_context_size = 262144 }}"
    );
    it.write("../home/.codex/config.toml", codex)
        .write("../home/.qwen/settings.json", qwen.to_string())
        .write("../home/.kimi-code/config.toml", kimi)
        .write("../home/.gemini/settings.json", gemini.to_string())
        .write("../home/.config/opencode/opencode.json", opencode.to_string())
        .write("../home/.aider.model.metadata.json", aider.to_string());
    it
}

/// Leaves only these CLIs on the `PATH` of [`karajan`].
pub fn install_only(it: &Sandbox, clis: &[&str]) {
    let folder = it.root.join("agents");
    fs_err::create_dir(&folder).unwrap();
    for cli in clis {
        fs_err::os::unix::fs::symlink(tools().join("agents").join(cli), folder.join(cli)).unwrap();
    }
}

/// What the scripted model was asked. `Model.answer` in `scripted_model` has the fields.
pub struct Requests(pub Vec<Value>);

/// `tests/full/scripted_model/script.py` describes the script.
pub fn karajan(it: &Sandbox, args: &[&str], script: &Value) -> (Outcome, Requests) {
    it.write("../script.json", script.to_string()).write("../requests.jsonl", "");
    let own = Some(it.root.join("agents")).filter(|folder| folder.exists());
    let agents = own.unwrap_or_else(|| tools().join("agents"));
    let path = format!("{}:{}", agents.display(), it.env["PATH"].display());
    let mut command = it.program("unshare");
    // A shell's `PWD` would lead OpenCode into the user's checkout.
    command.envs(ENVIRONMENT.iter().copied()).env("PATH", path).env("PWD", &it.dir);
    // A test takes a variable away by making it empty.
    for (name, _) in it.env.iter().filter(|(_, value)| value.is_empty()) {
        command.env_remove(name);
    }
    command
        .args(["--map-root-user", "--net", "python", "-B"])
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/full/scripted_model"))
        .args([it.root.join("script.json"), it.root.join("requests.jsonl")])
        .arg(env!("CARGO_BIN_EXE_karajan"))
        .args(args);
    let outcome = command.output().unwrap().into();
    let requests = it.read("../requests.jsonl");
    (outcome, Requests(requests.lines().map(|line| serde_json::from_str(line).unwrap()).collect()))
}

impl Requests {
    pub fn mention(&self, words: &str) -> bool {
        self.0.iter().any(|request| request["body"].to_string().contains(words))
    }

    /// Who asked the model, like `coder 1 claude`.
    pub fn calls(&self) -> BTreeSet<String> {
        let call = |request: &Value| {
            format!("{} {} {}", request["role"], request["call"], request["cli"]).replace('"', "")
        };
        self.0.iter().map(call).collect()
    }

    /// All that Karajan had said in the call's session, at the call's first request.
    pub fn prompt(&self, role: &str, call: u32) -> &str {
        self.first_of(role, call)["prompt"].as_str().unwrap()
    }

    /// The message with which Karajan began the call.
    pub fn latest_prompt(&self, role: &str, call: u32) -> &str {
        self.first_of(role, call)["latest_prompt"].as_str().unwrap()
    }

    fn first_of(&self, role: &str, call: u32) -> &Value {
        self.0.iter().find(|request| request["role"] == role && request["call"] == call).unwrap()
    }
}
