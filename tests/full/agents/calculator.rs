//! A small Python project, and the script of a model that adds multiplication to it.

use serde_json::{Value, json};

use super::model;
use crate::support::Sandbox;

pub const TASK: &str = "Add multiplication";
pub const CHANGES: [&str; 3] = ["calc.py", "product.py", "tests/test_product.py"];

const PRODUCT: &str = "def multiply(a, b):\n    return a * b\n";
const TEST: &str = "import calc\n\n\ndef test_multiply():\n    assert calc.multiply(3, 4) == 12\n";

pub fn project() -> Sandbox {
    model::sandbox(&[
        ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['.']\n"),
        ("calc.py", "__all__ = [\"add\"]\n\n\ndef add(a, b):\n    return a + b\n"),
        (
            "tests/test_calc.py",
            "import calc\n\n\ndef test_add():\n    assert calc.add(3, 4) == 7\n",
        ),
    ])
}

pub fn add_file() -> Value {
    json!({"write": "product.py", "content": PRODUCT})
}

pub fn edit_file() -> Value {
    json!({
        "edit": "calc.py",
        "old": "__all__ = [\"add\"]\n",
        "new": "from product import multiply\n\n__all__ = [\"add\", \"multiply\"]\n",
    })
}

/// An answer that is only this JSON.
pub fn says(reply: Value) -> Value {
    json!({"text": reply.to_string()})
}

pub fn approval() -> Value {
    says(json!({"verdict": "approve", "summary": "It does the task.", "findings": []}))
}

pub fn script() -> Value {
    let step = json!({"title": TASK, "description": "In a module of its own.", "kind": "behavior"});
    json!({
        "triage": [says(json!({"route": "feature", "complexity": "low", "reason": "It is new."}))],
        "researcher": [{"text": "There is only addition so far."}],
        "architect": [{"text": "Give it a module of its own."}],
        "planner": [says(json!({"steps": [step]}))],
        "test-writer": [{
            "actions": [{"write": "tests/test_product.py", "content": TEST}],
            "text": "One product is tested.",
        }],
        "coder": [{"actions": [add_file(), edit_file()], "text": "It multiplies now."}],
        "arbiter": [says(json!({"granted": false, "reason": "Three fours are twelve."}))],
        "reviewer": [approval()],
        "security": [approval()],
    })
}
