//! Triage picks the route, which decides the roles that are called.

use std::fmt::{self, Display};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use super::reply;
use crate::config::Role;
use crate::text;

/// The most requirements of a task. Each one is in every prompt of the test writer.
const MOST_REQUIREMENTS: usize = 20;
/// The most bytes of one requirement.
const LONGEST_REQUIREMENT: usize = 500;

/// The kind of a task, which decides the roles that work on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Route {
    /// A test, the code and a review
    #[value(alias = "simple-fix")]
    SimpleFix,
    /// Research, a design and a plan first; a security audit after
    Feature,
    /// Like a feature, but no behaviour changes, so no test has to fail first
    Refactor,
    /// Docs, styles, configuration or tests alone
    Chore,
}

impl Route {
    /// Whether the route has a researcher, an architect, a planner and a security agent.
    pub fn is_long(self) -> bool {
        matches!(self, Self::Feature | Self::Refactor)
    }

    /// Whether the role takes part in this route.
    pub fn has(self, role: Role) -> bool {
        match role {
            Role::Researcher | Role::Architect | Role::Planner | Role::Security => self.is_long(),
            Role::TestWriter | Role::Examiner => matches!(self, Self::SimpleFix | Self::Feature),
            _ => true,
        }
    }
}

/// Whether a run may call an agent in this role, on a route that is known or that triage will pick.
pub fn is_called(role: Role, route: Option<Route>, is_thorough: bool) -> bool {
    role.has_agent()
        && (role != Role::Examiner || is_thorough)
        && route.is_none_or(|route| role != Role::Triage && route.has(role))
}

impl Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::SimpleFix => "simple_fix",
            Self::Feature => "feature",
            Self::Refactor => "refactor",
            Self::Chore => "chore",
        })
    }
}

/// Triage's estimate of how hard the task is. It decides nothing.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Complexity {
    Low,
    Medium,
    High,
}

/// The answer of triage.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Triage {
    pub route: Route,
    pub complexity: Option<Complexity>,
    #[serde(default, deserialize_with = "read_reason")]
    pub reason: String,
    /// The things that the task asks for, each of which is to get a test.
    #[serde(default, deserialize_with = "read_requirements")]
    pub requirements: Vec<String>,
}

/// Reads the reason, which the schema allows to be null.
fn read_reason<'de, D: Deserializer<'de>>(field: D) -> Result<String, D::Error> {
    Option::deserialize(field).map(Option::unwrap_or_default)
}

/// Reads the texts in a list of requirements, each as one line. An entry without words is left
/// out, since a mistake in this optional field is not worth another call.
fn read_requirements<'de, D: Deserializer<'de>>(field: D) -> Result<Vec<String>, D::Error> {
    let list = Value::deserialize(field)?;
    let entries = list.as_array().map_or(std::slice::from_ref(&list), Vec::as_slice);
    let texts: Vec<_> = entries.iter().map(words_in).collect();
    let as_line = |words: &String| {
        text::headline(&Vec::from_iter(words.lines().map(str::trim)).join(" "), LONGEST_REQUIREMENT)
    };
    let lines = texts.iter().map(as_line).filter(|it| it.chars().any(char::is_alphanumeric));
    Ok(lines.take(MOST_REQUIREMENTS).collect())
}

/// The words of a requirement in any shape. For an object they are those under a usual key, or else
/// all that it has.
fn words_in(entry: &Value) -> String {
    let parts: Vec<_> = match entry {
        Value::String(words) => return words.clone(),
        Value::Array(items) => items.iter().map(words_in).collect(),
        Value::Object(fields) => {
            let keys = ["text", "requirement", "description"];
            let mut usual = keys.iter().filter_map(|key| fields.get(*key)).map(words_in);
            let usual = usual.find(|words| words.contains(char::is_alphabetic));
            usual.map_or_else(|| fields.values().map(words_in).collect(), |words| vec![words])
        }
        _ => Vec::new(),
    };
    parts.join(" ")
}

impl Triage {
    pub(super) fn read(reply: &str) -> Result<Self, String> {
        reply::last(reply, "route", "reason")
    }

    pub(super) fn schema() -> Value {
        let routes = json!(["simple_fix", "feature", "refactor", "chore", null]);
        reply::schema_with_remarks(json!({
            "reason": {"type": ["string", "null"]},
            "complexity": {"type": ["string", "null"], "enum": ["low", "medium", "high", null]},
            "route": {"type": ["string", "null"], "enum": routes},
            "requirements": {"type": ["array", "null"], "items": {"type": "string"}},
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn requirements(value: Value) -> Vec<String> {
        let reply = json!({"route": "feature", "requirements": value}).to_string();
        Triage::read(&reply).unwrap().requirements
    }

    #[test]
    fn requirements_of_the_wrong_shape_do_not_spoil_the_reply() {
        assert!(Triage::read(r#"{"route": "chore"}"#).unwrap().requirements.is_empty());
        assert!(requirements(json!(null)).is_empty() && requirements(json!(7)).is_empty());
        assert_eq!(requirements(json!("It adds.")), ["It adds."]);
        assert_eq!(requirements(json!([" It\n adds. ", 7, "…", {}])), ["It adds."]);
    }

    #[test]
    fn a_requirement_that_is_an_object_keeps_its_place() {
        let list =
            json!([{"id": "R1", "text": "It adds."}, {"n": 2, "what": "It halves."}, "It ends."]);
        assert_eq!(requirements(list), ["It adds.", "It halves.", "It ends."]);
    }

    #[test]
    fn requirements_are_bounded_and_read_back_the_same() {
        let read = requirements(json!(vec!["日".repeat(1000); 100]));
        assert_eq!(read.len(), MOST_REQUIREMENTS);
        assert!(read[0].len() <= LONGEST_REQUIREMENT + "…".len());
        assert_eq!(requirements(json!(read)), read);
    }
}
