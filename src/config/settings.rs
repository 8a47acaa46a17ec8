//! Every key of the configuration, with its default. `docs/configuration.md` describes them.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

use super::{AgentName, Quality, Role, Security, Span};

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub roles: Roles,
    pub agents: BTreeMap<String, AgentSettings>,
    pub tests: Tests,
    pub workspace: WorkspaceSettings,
    pub quality: Quality,
    pub security: Security,
    pub prompts: Prompts,
    pub limits: Limits,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Roles {
    pub default: Option<Failover>,
    triage: Option<Failover>,
    researcher: Option<Failover>,
    architect: Option<Failover>,
    planner: Option<Failover>,
    test_writer: Option<Failover>,
    examiner: Option<Failover>,
    coder: Option<Failover>,
    arbiter: Option<Failover>,
    reviewer: Option<Failover>,
    security: Option<Failover>,
}

impl Roles {
    /// The agents named for this very role.
    pub fn of(&self, role: Role) -> Option<&Failover> {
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
            Role::Tester | Role::Quality => None,
        }
    }
}

/// One agent, or several in the order in which they are tried. Never empty.
#[derive(Debug, Clone)]
pub struct Failover(pub Vec<AgentName>);

// Written out because an untagged enum would hide why a name was refused.
impl<'de> Deserialize<'de> for Failover {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMany;

        impl<'de> Visitor<'de> for OneOrMany {
            type Value = Failover;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an agent like \"claude\", or a list of at least one")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Failover, E> {
                Ok(Failover(vec![name.parse().map_err(E::custom)?]))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Failover, A::Error> {
                let names = Vec::deserialize(de::value::SeqAccessDeserializer::new(list))?;
                if names.is_empty() {
                    return Err(de::Error::invalid_length(0, &self));
                }
                Ok(Failover(names))
            }
        }

        deserializer.deserialize_any(OneOrMany)
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    pub command: Option<Vec<String>>,
    pub acp: Option<Vec<String>>,
    pub version: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub wrapper: Vec<String>,
    pub withhold_api_key: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tests {
    pub command: Option<String>,
    pub suites: Vec<SuiteSettings>,
    pub known_failures: KnownFailures,
    pub waivers: bool,
    pub allow_rules: Vec<String>,
}

impl Default for Tests {
    fn default() -> Self {
        Self {
            command: None,
            suites: Vec::new(),
            known_failures: KnownFailures::Report,
            waivers: true,
            allow_rules: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SuiteSettings {
    #[serde(default)]
    pub dir: String,
    pub command: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KnownFailures {
    Report,
    Block,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkspaceSettings {
    pub setup: Option<String>,
    pub copy: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prompts {
    pub rules: Option<String>,
    pub dir: Option<PathBuf>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub timeout: Span,
    pub timeouts: BTreeMap<Role, Span>,
    pub idle_timeout: Option<Span>,
    pub max_iterations: NonZeroU32,
    pub retries: u32,
    pub max_cost_usd: Option<f64>,
    pub max_tokens: Option<u64>,
    pub max_time: Option<Span>,
    pub mutation_time: Span,
    pub max_artifact_size: ByteSize,
    pub keep_runs: usize,
}

impl Limits {
    pub fn timeout_for(&self, role: Role) -> Duration {
        self.timeouts.get(&role).unwrap_or(&self.timeout).0
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Span::minutes(20),
            timeouts: BTreeMap::new(),
            idle_timeout: None,
            max_iterations: const { NonZeroU32::new(3).expect("three is not zero") },
            retries: 1,
            max_cost_usd: None,
            max_tokens: None,
            max_time: None,
            mutation_time: Span::minutes(5),
            max_artifact_size: ByteSize::mb(50),
            keep_runs: 20,
        }
    }
}
