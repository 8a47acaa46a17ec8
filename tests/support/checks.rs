//! The checks in a report of `verify --json`.

use serde_json::Value;

use super::Outcome;

impl Outcome {
    #[track_caller]
    pub fn check(&self, name: &str) -> Value {
        let report = self.json();
        let gates = ["quality", "security"].map(|gate| report[gate].as_array());
        let found = gates.into_iter().flatten().flatten().find(|check| check["name"] == name);
        found.unwrap_or_else(|| panic!("no check {name} in:\n{}", self.text())).clone()
    }

    /// A check's status, then each finding as `rule file:line`, in brackets unless it blocks.
    #[track_caller]
    pub fn outline(&self, name: &str) -> String {
        let describe = |finding: &Value| {
            let file = finding["file"].as_str().map(|file| format!(" {file}")).unwrap_or_default();
            let line = finding["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
            let text = format!("{}{file}{line}", finding["rule"].as_str().unwrap());
            if finding["blocking"] == true { format!(", {text}") } else { format!(", ({text})") }
        };
        let check = self.check(name);
        let findings: String = check["findings"].as_array().unwrap().iter().map(describe).collect();
        format!("{}{findings}", check["status"].as_str().unwrap())
    }
}
