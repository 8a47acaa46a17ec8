//! An agent as the settings and flags name it: `name` or `name:model`.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The name of an agent, and the model that it should use if one is chosen.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct AgentName {
    pub name: String,
    pub model: Option<String>,
}

impl FromStr for AgentName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A model may have colons of its own, as in `aider:ollama/qwen3:8b`.
        let (name, model) =
            text.split_once(':').map_or((text, None), |(name, model)| (name, Some(model)));
        if name.is_empty() || model.is_some_and(|it| it.is_empty() || it.starts_with('-')) {
            return Err(format!(
                "`{text}` names no agent: write `name` or `name:model`, like `claude:opus`"
            ));
        }
        Ok(Self { name: name.to_owned(), model: model.map(str::to_owned) })
    }
}

impl TryFrom<String> for AgentName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<AgentName> for String {
    fn from(agent: AgentName) -> Self {
        agent.to_string()
    }
}

impl Display for AgentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.model {
            Some(model) => write!(f, "{}:{model}", self.name),
            None => f.write_str(&self.name),
        }
    }
}
