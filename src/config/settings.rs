//! Every key of the configuration, with its default. `docs/configuration.md` describes them.
//!
//! A key's comment is its description in `schema.json`.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

use super::{
    AgentName, HookSettings, HumanDuration, ProjectSettings, Quality, Role, SandboxSettings,
    Security,
};

/// Karajan's settings.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Which agents play which role. A list is the order of failover.
    pub roles: Roles,
    /// Settings for a built-in agent, or a program of your own, by name.
    pub agents: BTreeMap<String, AgentSettings>,
    /// How the tests run, and what the proof allows.
    pub tests: Tests,
    /// What a fresh workspace needs before its tests can run.
    pub workspace: WorkspaceSettings,
    /// What `karajan verify` accepts besides its flags.
    pub verify: VerifySettings,
    /// Whose comments `karajan revise` acts on, and when its watch ends.
    pub revise: super::revise::ReviseSettings,
    /// The linters that judge a change.
    pub quality: Quality,
    /// The scanners that judge a change.
    pub security: Security,
    /// What the agents are told.
    pub prompts: Prompts,
    /// Time-outs, attempts, budgets and disk space.
    pub limits: Limits,
    /// What agents, tests, builds and analysers may touch.
    pub sandbox: SandboxSettings,
    /// Commands of your own that Karajan runs. They count only in your own file.
    pub hooks: HookSettings,
    /// Settings for one project, by its folder. They count only in your own file.
    pub projects: BTreeMap<PathBuf, ProjectSettings>,
}

/// The `[roles]` table: the agents that play each role.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Roles {
    /// Plays every role that names no agent.
    pub default: Option<AgentList>,
    /// Chooses the route.
    triage: Option<AgentList>,
    /// Reads the code that the task touches.
    researcher: Option<AgentList>,
    /// Designs the change.
    architect: Option<AgentList>,
    /// Splits the change into steps.
    planner: Option<AgentList>,
    /// Writes the tests that must fail first.
    test_writer: Option<AgentList>,
    /// Writes the held-out tests of `--thorough`. By default, another CLI than the coder's.
    examiner: Option<AgentList>,
    /// Makes the tests pass.
    coder: Option<AgentList>,
    /// Rules on disputes and on edits of frozen files. By default, the reviewer's agent.
    arbiter: Option<AgentList>,
    /// Reviews the change. By default, another CLI than the coder's.
    reviewer: Option<AgentList>,
    /// Audits the change for vulnerabilities.
    security: Option<AgentList>,
}

impl Roles {
    /// The agents that are named for this role itself, without falling back to `default`.
    pub fn of(&self, role: Role) -> Option<&AgentList> {
        match role {
            Role::Triage => self.triage.as_ref(),
            Role::Researcher => self.researcher.as_ref(),
            Role::Architect => self.architect.as_ref(),
            Role::Planner => self.planner.as_ref(),
            Role::TestWriter => self.test_writer.as_ref(),
            Role::Examiner => self.examiner.as_ref(),
            Role::Coder => self.coder.as_ref(),
            Role::Arbiter => self.arbiter.as_ref(),
            Role::Reviewer => self.reviewer.as_ref(),
            Role::Security => self.security.as_ref(),
            Role::TestRun | Role::Quality => None,
        }
    }

    /// The agents that are named for any role, or as the default.
    pub fn named(&self) -> impl Iterator<Item = &AgentName> {
        let lists = Role::ALL.into_iter().filter_map(|role| self.of(role));
        lists.chain(&self.default).flat_map(|list| &list.0)
    }
}

/// One agent, or several in the order in which they are tried. Never empty.
#[derive(Debug, Clone)]
pub struct AgentList(pub Vec<AgentName>);

// This is written by hand because an untagged enum would hide why a name was refused.
impl<'de> Deserialize<'de> for AgentList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        /// The visitor that accepts one name or a list of names.
        struct OneOrMany;

        impl<'de> Visitor<'de> for OneOrMany {
            type Value = AgentList;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an agent like \"claude\", or a list of at least one")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<AgentList, E> {
                Ok(AgentList(vec![name.parse().map_err(E::custom)?]))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<AgentList, A::Error> {
                let names = Vec::deserialize(de::value::SeqAccessDeserializer::new(list))?;
                if names.is_empty() {
                    return Err(de::Error::invalid_length(0, &self));
                }
                Ok(AgentList(names))
            }
        }

        deserializer.deserialize_any(OneOrMany)
    }
}

/// The settings of one agent.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// Your own program and its arguments, which may name the files `{input}` and `{output}`.
    pub command: Option<Vec<String>>,
    /// The command line of an agent that speaks the Agent Client Protocol.
    pub acp: Option<Vec<String>>,
    /// The version that must be installed, or the start of it.
    pub version: Option<String>,
    /// Arguments that follow Karajan's own.
    pub args: Vec<String>,
    /// Variables added to the agent's environment.
    pub env: BTreeMap<String, String>,
    /// A command, such as a sandbox, to which the agent's command line is appended.
    pub wrapper: Vec<String>,
    /// Keeps the agent's API keys from it, so that a subscription is billed.
    pub withhold_api_key: bool,
    /// Lets the agent bill paid extra usage, which otherwise counts as a usage limit.
    pub allow_extra_usage: bool,
}

/// The `[tests]` table: how the tests run, and what the proof allows.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Tests {
    /// Runs the tests; detected by default. An unknown runner writes JUnit XML to `{report}`.
    pub command: Option<String>,
    /// The suites to run, instead of the detected ones. `command` adds one more.
    pub suites: Vec<SuiteSettings>,
    /// What becomes of tests that fail before any change.
    pub known_failures: KnownFailures,
    /// What becomes of a change with lines that no test proves.
    pub unproved: UnprovedPolicy,
    /// Whether source may change with no failing test first, as in a refactor.
    pub waivers: bool,
    /// The source rules that do not apply to this project.
    pub allow_rules: Vec<String>,
    /// Patterns, from the project's folder, for files that are tests whatever their names suggest.
    pub paths: Vec<String>,
    /// Patterns, from the project's folder, for files that are source whatever their names suggest.
    pub source_paths: Vec<String>,
    /// Whether concurrent runs in one repository may run their tests at the same time.
    pub parallel: bool,
}

impl Default for Tests {
    fn default() -> Self {
        Self {
            command: None,
            suites: Vec::new(),
            known_failures: KnownFailures::Report,
            unproved: UnprovedPolicy::Report,
            waivers: true,
            allow_rules: Vec::new(),
            paths: Vec::new(),
            source_paths: Vec::new(),
            parallel: false,
        }
    }
}

/// One suite of tests.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SuiteSettings {
    /// The suite's folder, from the project's.
    #[serde(default)]
    pub dir: String,
    /// Runs the suite; detected by default.
    pub command: Option<String>,
}

/// Whether tests that fail before any change are only reported, or block the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "kebab-case")]
pub enum KnownFailures {
    Report,
    Block,
}

/// Whether lines that no test proves are only listed, or reject the change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "kebab-case")]
pub enum UnprovedPolicy {
    Report,
    Block,
}

/// The `[workspace]` table: what a workspace needs before its tests can run.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct WorkspaceSettings {
    /// A shell command, run in a new workspace and when a manifest or a lock file changes.
    pub setup: Option<String>,
    /// Patterns, from the project's folder, for untracked files that the tests need.
    pub copy: Vec<String>,
    /// A shell command that builds each tree before its tests; detected by default.
    pub build: Option<String>,
    /// A shell command that formats the files appended to it; detected by default, and `""` for none.
    pub format: Option<String>,
}

/// The `[verify]` table: the settings of `karajan verify`.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct VerifySettings {
    /// Whether the change's commit trailers act as `--refactor`, `--retire` and `--allow`.
    pub trailers: bool,
}

/// The `[prompts]` table: additions to the prompts, and replacements for them.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Prompts {
    /// House rules, added to the prompts.
    pub rules: Option<String>,
    /// A folder of templates that replace the built-in ones of the same name.
    pub dir: Option<PathBuf>,
}

/// The `[limits]` table: time-outs, attempts, budgets and disk space.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The time limit for one call of an agent, one run of the tests, or one analyser.
    pub timeout: HumanDuration,
    /// Replaces `timeout` for a role.
    pub timeouts: BTreeMap<Role, HumanDuration>,
    /// How long an agent may show no sign of work. Ten minutes by default.
    pub idle_timeout: Option<HumanDuration>,
    /// The most attempts at a gate, and the most rounds of review.
    pub max_iterations: NonZeroU32,
    /// How often a call is repeated after a crash, a time-out or an unusable reply.
    pub retries: u32,
    /// Pauses the run once its agents have reported this cost.
    pub max_cost_usd: Option<f64>,
    /// Pauses the run once its agents have reported this many tokens, including cached input.
    pub max_tokens: Option<u64>,
    /// Pauses the run once it has worked this long.
    pub max_time: Option<HumanDuration>,
    /// How long the line proof may take. The default is about one run of the suite, and at least 30
    /// seconds.
    pub proof_time: Option<HumanDuration>,
    /// How long `--thorough` goes on trying mutants.
    pub mutation_time: HumanDuration,
    /// The space for a run's logs and diff together. A log that outgrows its share loses its
    /// middle.
    #[cfg_attr(test, schemars(with = "super::schema::Size"))]
    #[cfg_attr(test, serde(serialize_with = "super::schema::Size::in_decimal_units"))]
    pub max_artifact_size: ByteSize,
    /// How many of the newest runs are kept.
    pub keep_runs: usize,
    /// The space for the workspaces that are kept for reuse, over all repositories. 0 turns reuse
    /// off.
    #[cfg_attr(test, schemars(with = "super::schema::Size"))]
    #[cfg_attr(test, serde(serialize_with = "super::schema::Size::in_decimal_units"))]
    pub max_workspace_cache: ByteSize,
}

impl Limits {
    pub fn timeout_for(&self, role: Role) -> Duration {
        self.timeouts.get(&role).unwrap_or(&self.timeout).0
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: HumanDuration::minutes(20),
            timeouts: BTreeMap::new(),
            idle_timeout: None,
            max_iterations: const { NonZeroU32::new(3).expect("three is not zero") },
            retries: 1,
            max_cost_usd: None,
            max_tokens: None,
            max_time: None,
            proof_time: None,
            mutation_time: HumanDuration::minutes(5),
            max_artifact_size: ByteSize::mb(50),
            keep_runs: 20,
            max_workspace_cache: ByteSize::gb(20),
        }
    }
}
