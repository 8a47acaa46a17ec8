//! The model vendors' keys, and what each coding CLI keeps outside the project.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::clouds::{AWS, AZURE, Cloud, GOOGLE};
use super::locations::ToolPath;
use crate::config::SandboxSettings;

/// The keys that any client of a vendor's API may use.
pub(super) const API_KEYS: &[&str] = &[
    "AI_GATEWAY_API_KEY",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AZURE_API_KEY",
    "AZURE_OPENAI_API_KEY",
    "BAILIAN_CODING_PLAN_API_KEY",
    "BAILIAN_TOKEN_PLAN_API_KEY",
    "CEREBRAS_API_KEY",
    "COHERE_API_KEY",
    "DASHSCOPE_API_KEY",
    "DEEPINFRA_API_KEY",
    "DEEPSEEK_API_KEY",
    "FIREWORKS_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "GROQ_API_KEY",
    "HF_TOKEN",
    "HUGGINGFACE_API_KEY",
    "KIMI_API_KEY",
    "MINIMAX_API_KEY",
    "MISTRAL_API_KEY",
    "MOONSHOT_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "PERPLEXITY_API_KEY",
    "TOGETHER_API_KEY",
    "XAI_API_KEY",
    "ZHIPU_API_KEY",
];

/// The user's keys and files that one coding CLI needs. Each path is written as a [`ToolPath`].
#[derive(Debug)]
pub struct CliAccess {
    /// The variables that hold its keys.
    pub(super) keys: &'static [&'static str],
    /// Whether it also gets all of [`API_KEYS`].
    pub(super) serves_any_vendor: bool,
    /// The folders that it writes. Karajan creates them, since the CLI could not from inside the
    /// sandbox.
    pub(super) state: &'static [&'static str],
    /// The folders that it writes only if they exist.
    pub(super) optional_state: &'static [&'static str],
    /// The files that it only reads. They may hold keys, so they are hidden from other children,
    /// like its state.
    pub(super) private: &'static [&'static str],
    /// The files that it reads from another CLI's folder. None of them is a login.
    pub(super) borrowed: &'static [&'static str],
    /// The files that say which provider it uses.
    pub(super) settings: &'static [&'static str],
    /// The prefixes of the variables that say which provider it uses.
    pub(super) variables: &'static [&'static str],
    /// Each cloud that it can use, and a pattern of the setting that chooses it.
    pub(super) clouds: &'static [(&'static Cloud, &'static str)],
}

pub const CLAUDE: CliAccess = CliAccess {
    keys: &[
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_AWS_API_KEY",
        "ANTHROPIC_FOUNDRY_API_KEY",
        "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
        "ANTHROPIC_IDENTITY_TOKEN",
        "CLAUDE_CODE_OAUTH_REFRESH_TOKEN",
        "CLAUDE_CODE_OAUTH_TOKEN",
    ],
    serves_any_vendor: false,
    state: &["$CLAUDE_CONFIG_DIR"],
    optional_state: &[
        "$ANTHROPIC_CONFIG_DIR",
        "$CLAUDE_SECURESTORAGE_CONFIG_DIR",
        "$XDG_CONFIG_HOME/anthropic",
    ],
    private: &["~/.claude.json", "~/.claude.json.backup"],
    borrowed: &[],
    settings: &[
        "$CLAUDE_CONFIG_DIR/settings.json",
        "/etc/claude-code/managed-settings.json",
        "/Library/Application Support/ClaudeCode/managed-settings.json",
    ],
    variables: &["CLAUDE_CODE_USE_"],
    clouds: &[
        (&AWS, r"CLAUDE_CODE_USE_(BEDROCK|MANTLE|ANTHROPIC_AWS)\W+(1|true|yes|on)\b"),
        (&GOOGLE, r"CLAUDE_CODE_USE_(VERTEX|ANTHROPIC_GOOGLE_CLOUD)\W+(1|true|yes|on)\b"),
        (&AZURE, r"CLAUDE_CODE_USE_FOUNDRY\W+(1|true|yes|on)\b"),
    ],
};

pub const CODEX: CliAccess = CliAccess {
    keys: &["CODEX_ACCESS_TOKEN", "CODEX_API_KEY", "OPENAI_API_KEY"],
    serves_any_vendor: false,
    state: &["$CODEX_HOME", "$CODEX_SQLITE_HOME"],
    optional_state: &[],
    private: &[],
    borrowed: &[],
    settings: &["$CODEX_HOME/config.toml", "/etc/codex/config.toml"],
    variables: &[],
    clouds: &[(&AWS, r"model_provider\W+amazon-bedrock")],
};

pub const GEMINI: CliAccess = CliAccess {
    keys: &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_ACCESS_TOKEN"],
    serves_any_vendor: false,
    state: &["$GEMINI_CLI_HOME/.gemini"],
    optional_state: &[],
    private: &[],
    borrowed: &[],
    settings: &[
        "$GEMINI_CLI_HOME/.gemini/settings.json",
        "$GEMINI_CLI_HOME/.gemini/.env",
        "/etc/gemini-cli/settings.json",
        "/Library/Application Support/GeminiCli/settings.json",
    ],
    variables: &["GOOGLE_GENAI_USE_", "GEMINI_CLI_USE_"],
    clouds: &[(
        &GOOGLE,
        r"_USE_(VERTEXAI|COMPUTE_ADC)\W+true|(selected|enforced)Type\W+(vertex-ai|compute-default)",
    )],
};

pub const OPENCODE: CliAccess = CliAccess {
    keys: &["OPENCODE_API_KEY", "OPENCODE_AUTH_CONTENT"],
    serves_any_vendor: true,
    // It installs its plugins' packages beside its configuration.
    state: &["$XDG_DATA_HOME/opencode", "$XDG_STATE_HOME/opencode", "$XDG_CONFIG_HOME/opencode"],
    optional_state: &["$OPENCODE_CONFIG_DIR"],
    private: &[],
    borrowed: &["~/.claude/CLAUDE.md", "~/.claude/skills"],
    settings: &[
        "$XDG_CONFIG_HOME/opencode/config.json",
        "$XDG_CONFIG_HOME/opencode/opencode.json",
        "$XDG_CONFIG_HOME/opencode/opencode.jsonc",
        "$OPENCODE_CONFIG",
    ],
    variables: &["OPENCODE_CONFIG_CONTENT"],
    clouds: &[
        (&AWS, r#"amazon-bedrock(/|"\s*:)"#),
        (&GOOGLE, r#"google-vertex(-anthropic)?(/|"\s*:)"#),
        (&AZURE, r#"(^|[\s"=])azure(/|"\s*:)"#),
    ],
};

/// It does not get `GH_TOKEN` or `GITHUB_TOKEN`, which it would also take: those can push.
pub const COPILOT: CliAccess = CliAccess {
    keys: &["COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"],
    serves_any_vendor: false,
    state: &["$COPILOT_HOME"],
    optional_state: &[],
    private: &["$COPILOT_PROVIDERS_CONFIG"],
    borrowed: &[],
    settings: &["$COPILOT_HOME/providers.json", "$COPILOT_PROVIDERS_CONFIG"],
    variables: &["COPILOT_PROVIDER_API_KEY_COMMAND"],
    clouds: &[],
};

/// The key that a CLI takes from the environment once a provider of this vendor's type is chosen.
const ANTHROPIC: Cloud =
    Cloud { variables: &["ANTHROPIC_API_KEY"], stores: &[], token_caches: &[] };
const GOOGLE_AI: Cloud =
    Cloud { variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"], stores: &[], token_caches: &[] };
const OPENAI: Cloud = Cloud { variables: &["OPENAI_API_KEY"], stores: &[], token_caches: &[] };

pub const QWEN: CliAccess = CliAccess {
    keys: &[
        "BAILIAN_CODING_PLAN_API_KEY",
        "BAILIAN_TOKEN_PLAN_API_KEY",
        "DASHSCOPE_API_KEY",
        "OPENAI_API_KEY",
    ],
    serves_any_vendor: false,
    state: &["$QWEN_HOME"],
    optional_state: &["$QWEN_RUNTIME_DIR"],
    private: &[],
    borrowed: &[],
    settings: &["$QWEN_HOME/settings.json", "$QWEN_HOME/.env"],
    variables: &["ANTHROPIC_MODEL", "GEMINI_MODEL", "GOOGLE_MODEL"],
    clouds: &[
        (&ANTHROPIC, r"selectedType\W+anthropic|ANTHROPIC_MODEL="),
        (&GOOGLE_AI, r"selectedType\W+(gemini|vertex-ai)|(GEMINI|GOOGLE)_MODEL="),
        (&GOOGLE, r"selectedType\W+vertex-ai|GOOGLE_MODEL="),
    ],
};

pub const KIMI: CliAccess = CliAccess {
    keys: &[
        "KIMI_API_KEY",
        "KIMI_MODEL_API_KEY",
        "KIMI_REGISTRY_API_KEY",
        "KIMI_WEB_FETCH_API_KEY",
        "KIMI_WEB_SEARCH_API_KEY",
        "MOONSHOT_API_KEY",
    ],
    serves_any_vendor: false,
    state: &["$KIMI_CODE_HOME"],
    optional_state: &[],
    private: &[],
    borrowed: &[],
    settings: &["$KIMI_CODE_HOME/config.toml"],
    variables: &[],
    clouds: &[
        (&ANTHROPIC, r"\btype\W+anthropic"),
        (&GOOGLE_AI, r"\btype\W+(google-genai|vertexai)"),
        (&GOOGLE, r"\btype\W+vertexai"),
        (&OPENAI, r"\btype\W+openai"),
    ],
};

pub const AIDER: CliAccess = CliAccess {
    keys: &["AIDER_ANTHROPIC_API_KEY", "AIDER_API_KEY", "AIDER_OPENAI_API_KEY"],
    serves_any_vendor: true,
    state: &["~/.aider"],
    // LiteLLM keeps its login to GitHub Copilot there.
    optional_state: &["$XDG_CONFIG_HOME/litellm"],
    private: &["~/.aider.conf.yml"],
    borrowed: &[],
    settings: &["~/.aider.conf.yml"],
    variables: &["AIDER_MODEL", "AIDER_WEAK_MODEL", "AIDER_EDITOR_MODEL"],
    clouds: &[(&AWS, r"\bbedrock/"), (&GOOGLE, r"\bvertex_ai/"), (&AZURE, r"\bazure(_ai)?/")],
};

pub(super) const ALL_CLIS: &[&CliAccess] =
    &[&CLAUDE, &CODEX, &GEMINI, &OPENCODE, &COPILOT, &QWEN, &KIMI, &AIDER];

/// Every variable that holds a vendor's key.
pub(super) fn vendor_keys() -> impl Iterator<Item = &'static str> {
    ALL_CLIS.iter().flat_map(|cli| cli.keys).chain(API_KEYS).copied()
}

/// Whether the variable holds a vendor's key.
pub fn is_vendor_key(name: &str) -> bool {
    vendor_keys().any(|key| key == name)
}

/// The files and folders in which the coding CLIs keep logins and transcripts: in their usual
/// places, and wherever our variables or the user's settings for an agent move them.
pub(super) fn logins(settings: &SandboxSettings) -> Vec<PathBuf> {
    let unchanged = BTreeMap::new();
    let lists = ALL_CLIS.iter().flat_map(|it| [it.state, it.optional_state, it.private]);
    let places = |location: ToolPath| {
        let envs = settings.user_agent_env.values().chain([&unchanged]);
        envs.map(move |env| location.path_with(env)).chain([location.usual_path()])
    };
    let home = super::home().unwrap_or_default();
    let all = lists.flatten().flat_map(|it| places(ToolPath(it))).flatten();
    all.filter(|path| !home.starts_with(path) && !path.starts_with("/dev")).collect()
}
