//! The planner cuts the work into steps, each of which is proved and committed by itself.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::reply;

/// The most steps of a plan. Every step costs at least one call, so a longer plan is refused.
const MOST_STEPS: usize = 50;

/// The steps of a change, in order.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedPlan")]
pub struct Plan {
    /// The steps. There is at least one.
    pub steps: Vec<Step>,
}

/// A plan as it was read, before its steps are checked.
#[derive(Deserialize)]
struct UncheckedPlan {
    steps: Vec<Step>,
}

/// A part of the change that is proved and committed by itself.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    pub title: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub kind: StepKind,
}

/// What a step changes, which decides whether a test has to fail first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    /// New or changed behaviour, which needs a red test.
    #[default]
    #[serde(alias = "behaviour")]
    Behavior,
    /// A change to source that keeps its behaviour, for which red is waived.
    Refactor,
    /// A change outside the source, such as to docs or configuration.
    Chore,
}

impl TryFrom<UncheckedPlan> for Plan {
    type Error = String;

    fn try_from(UncheckedPlan { steps }: UncheckedPlan) -> Result<Self, String> {
        if !(1..=MOST_STEPS).contains(&steps.len()) {
            Err(format!("a plan has 1 to {MOST_STEPS} steps, not {}", steps.len()))
        } else if steps.iter().any(|step| step.title.trim().is_empty()) {
            Err("every step needs a title".into())
        } else {
            Ok(Self { steps })
        }
    }
}

impl Plan {
    pub(super) fn read(reply: &str) -> Result<Self, String> {
        reply::last(reply, "steps", "steps")
    }

    pub(super) fn schema() -> Value {
        let step = reply::object_schema(json!({
            "title": {"type": "string"},
            "description": {"type": "string"},
            "kind": {"type": "string", "enum": ["behavior", "refactor", "chore"]},
        }));
        reply::schema_with_remarks(json!({"steps": {"type": ["array", "null"], "items": step}}))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plan_of(count: usize, title: &str) -> Result<Plan, String> {
        Plan::read(&json!({"steps": vec![json!({"title": title}); count]}).to_string())
    }

    #[test]
    fn a_plan_has_a_bounded_number_of_steps_with_titles() {
        assert_eq!(plan_of(MOST_STEPS, "Add").unwrap().steps[0].kind, StepKind::Behavior);
        assert!(plan_of(0, "Add").is_err() && plan_of(MOST_STEPS + 1, "Add").is_err());
        assert!(plan_of(1, " ").unwrap_err().ends_with("every step needs a title"));
    }
}
