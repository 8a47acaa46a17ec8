//! `doctor --live` with the real CLIs.

use serde_json::{Value, json};

use super::calculator;
use super::model::{agent, karajan};
use crate::support::tools;

#[test]
fn each_cli_is_called_once_to_edit_run_and_reply() {
    let it = calculator::project();
    let programs = fs_err::read_dir(tools().join("agents")).unwrap();
    let clis = Vec::from_iter(programs.map(|it| it.unwrap().file_name().into_string().unwrap()));
    let agents = Vec::from_iter(clis.iter().map(|cli| agent(cli)));
    it.configure(&format!("sandbox.mode = 'require'\nroles.default = {}\n", json!(agents)));
    let checkout = it.checkout();
    let edit = json!({"edit": "note.txt", "old": "before\n", "new": "after\n"});
    let answer = json!({"actions": [edit, {"run": "sh check.sh"}], "text": r#"{"printed": "1"}"#});

    let (run, requests) =
        karajan(&it, &["doctor", "--live", "--json"], &json!({"coder": [answer]}));

    let report = run.exits(0).says("Making one small real call").json();
    let checks = report["checks"].as_array().unwrap();
    for name in agents {
        let is_live = |check: &&Value| check["name"] == name && check["live"].is_object();
        let command = (!name.starts_with("aider")).then_some(true);
        let expected = json!({"edit": true, "command": command, "reply": true});
        assert_eq!(checks.iter().find(is_live).unwrap()["live"], expected, "{name}");
    }
    assert!(!requests.mention("test_add"), "the project's files were sent");
    assert_eq!(it.checkout(), checkout);
}
