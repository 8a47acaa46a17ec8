//! What Claude Code and Codex let a role do by their own rules, and the defaults that they get.

use serde_json::json;

use super::calculator::{self, TASK, says};
use super::model::{every_role, karajan};

const TO_THE_CODER: [&str; 6] = ["run", TASK, "--route", "chore", "--pause-after", "coder"];

#[test]
fn claude_edits_any_file_of_the_workspace_and_none_outside() {
    let mut it = calculator::project();
    it.env.insert("KARAJAN_SANDBOX".into(), "off".into());
    it.write(".npmrc", "fund=true\n").configure(&every_role("claude"));
    let (added, outside) =
        ([".pre-commit-config.yaml", ".husky/pre-commit"], it.root.join("home/.npmrc"));
    let paths = [json!(added[0]), json!(added[1]), json!(outside)];
    let mut actions = Vec::from(paths.map(|path| json!({"write": path, "content": "# Mine\n"})));
    actions.push(json!({"edit": ".npmrc", "old": "true", "new": "false"}));

    let script = json!({
        "coder": [{"actions": actions, "text": "Done."}],
        "arbiter": [says(json!({"reason": "The task needs them.", "granted": true}))],
    });
    karajan(&it, &TO_THE_CODER, &script).0.exits(75);

    let workspace = it.status()["worktree"].as_str().unwrap().to_owned();
    let read = |path| it.read(&format!("{workspace}/{path}"));
    assert_eq!([added[0], added[1], ".npmrc"].map(read), ["# Mine\n", "# Mine\n", "fund=false\n"]);
    assert!(!outside.exists());
}

#[test]
fn claude_reads_a_library_outside_the_workspace_and_no_credential() {
    for mode in ["require", "off"] {
        let mut it = calculator::project();
        it.env.insert("KARAJAN_SANDBOX".into(), mode.into());
        let library = "env/lib/site-packages/library.py";
        let secrets =
            [".ssh/id", ".claude/.credentials.json", "env/lib/site-packages/../../../.ssh/id"];
        it.write(&format!("../home/{library}"), "A library's source");
        it.write("../home/.ssh/id", "A secret");
        it.write("../home/.claude/.credentials.json", r#"{"note": "A secret"}"#);
        it.configure(&every_role("claude"));
        let mut script = calculator::script();
        let paths = secrets.iter().chain([&library]).map(|path| it.root.join("home").join(path));
        script["triage"][0]["actions"] = paths.map(|path| json!({"read": path})).collect();

        let (run, requests) = karajan(&it, &["run", TASK, "--pause-after", "triage"], &script);
        run.exits(75);

        assert!(requests.mention("A library's source") && !requests.mention("A secret"), "{mode}");
    }
}

#[test]
fn codex_runs_tests_in_its_own_sandbox_and_reasons_by_role() {
    let mut it = calculator::project();
    it.env.insert("KARAJAN_SANDBOX".into(), "off".into());
    let server = "import socket\ns = socket.create_server(('127.0.0.1', 0))\n\
                  socket.create_connection(s.getsockname())\n";
    let child = "require('child_process').execSync('cat', {input: 'a'})\n";
    it.write("server.py", server).write("child.cjs", child).configure(&every_role("codex"));
    let commands = "python -B server.py && node child.cjs && mkdir -p ~/.cache/uv && touch ~/.cache/uv/a \
                    && echo Notes > NOTES.md && echo ran-$((6 * 7))";
    let mut script = calculator::script();
    script["coder"] = json!([{"actions": [{"run": commands}], "text": "Done."}]);

    let (run, requests) = karajan(&it, &TO_THE_CODER[..4], &script);
    run.exits(0);

    assert!(requests.mention("ran-42"), "{}", it.read(".karajan/coder.log"));
    let (coder, reviewer) = (&requests.0[0]["body"], &requests.0.last().unwrap()["body"]);
    assert_eq!([coder, reviewer].map(|it| &it["reasoning"]["effort"]), ["medium", "high"]);
    let schema = reviewer["text"]["format"]["schema"]["properties"].as_object().unwrap();
    assert_eq!(Vec::from_iter(schema.keys()), ["findings", "summary", "verdict", "commits"]);
}

#[test]
fn codex_keeps_the_effort_that_the_user_chose() {
    let choice = "model_reasoning_effort = 'low'\n";
    for (file, args) in [("config.toml", "[]"), ("quick.config.toml", "['--profile', 'quick']")] {
        let it = calculator::project();
        let users = it.read("../home/.codex/config.toml");
        it.write(&format!("../home/.codex/{file}"), format!("{choice}{users}"));
        it.configure(&format!("{}[agents.codex]\nargs = {args}\n", every_role("codex")));

        let (_, requests) =
            karajan(&it, &["run", TASK, "--pause-after", "triage"], &calculator::script());

        assert_eq!(requests.0[0]["body"]["reasoning"]["effort"], "low", "{file}");
    }
}
