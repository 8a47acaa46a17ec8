//! One change, from a vague task to a branch that is proved on the newest `main`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use super::{OLD_GH, OnGitHub};

/// The events after which a resumed run would be where it was before.
const NO_PROGRESS: [&str; 4] = ["resumed", "began", "spawned", "notice"];
const WRITES_CODE: &str = "put src/mul.sh 'echo $(($1 * $2))'; put README.md 'It multiplies.'";
const WRITES_DEFAULT_TEST: &str = r#"put tests/test_one.sh '[ "$(sh src/mul.sh 4)" = 4 ]'"#;
const WRITES_DEFAULT: &str = r#"put src/mul.sh 'echo $(($1 * ${2:-1}))'; put CHANGES 'Multiply.'
    echo '{"answers": [{"feedback": 1, "text": "It is `1` now. Thanks, @bob."}]}'"#;

#[test]
fn a_task_goes_all_the_way_with_the_gh_of_debian() {
    go_all_the_way(&OnGitHub::with_addresses(OLD_GH), |it, args| it.karajan(args).code);
}

#[test]
fn each_stage_of_the_way_survives_a_kill() {
    go_all_the_way(&OnGitHub::new(), with_kills);
}

/// Runs the command, and kills it after every event that is progress, after a push and after each
/// request that changes something. Each time, it goes on as a user would. Returns the exit code.
fn with_kills(it: &OnGitHub, args: &[&str]) -> Option<i32> {
    let hook = "#!/bin/sh\nkill -9 \"$(cat \"$HOME/karajan.pid\")\"\n";
    let (mut args, mut kills) = (args, 0);
    loop {
        let mut hub = it.hub();
        let mut command = it.command(&[args, &["--json", "--quiet"]].concat());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        hub.kill_on_write = Some(child.id());
        drop(hub);
        it.write("../home/karajan.pid", child.id().to_string());
        it.write("../remote/hooks/post-receive", hook);
        let mut last = Value::Null;
        for line in BufReader::new(child.stdout.take().unwrap()).lines() {
            last = serde_json::from_str(&line.unwrap()).unwrap_or_default();
            if last["event"].as_str().is_some_and(|event| !NO_PROGRESS.contains(&event)) {
                child.kill().unwrap();
            }
        }
        it.hub().kill_on_write = None;
        let code = child.wait().unwrap().code();
        it.shell("rm ../remote/hooks/post-receive").exits(0);
        let is_paused = last["event"] == "ended" && last["state"] == "paused";
        if code.is_some() || is_paused || last["event"] == "published" {
            assert!(kills > 0, "{args:?} was never killed");
            return if is_paused { Some(75) } else { code.or(Some(0)) };
        }
        kills += 1;
        assert!(kills < 60, "{args:?} makes no progress");
        if matches!(args[0], "run" | "resume") {
            args = &["resume"];
        }
    }
}

fn go_all_the_way(it: &OnGitHub, karajan: fn(&OnGitHub, &[&str]) -> Option<i32>) {
    let checkout = it.checkout();
    let asks_once = r#"grep -q 'Whole numbers' "$stage/$$.prompt" &&
        echo '{"route": "simple_fix"}' || echo '{"question": "Which numbers?"}'"#;
    it.script("triage", asks_once).script("coder", WRITES_CODE);
    assert_eq!(karajan(it, &["run", "Add mul", "--pr"]), Some(75));
    it.karajan(&["status"]).says("Which numbers?");
    assert_eq!(karajan(it, &["resume", "--note", "Whole numbers."]), Some(0));
    let (first, branch) = (it.status(), it.branch());
    assert!(it.hub().field("body").contains("Whole numbers."));
    let journal = || it.karajan(&["report", "--json", first["run"].as_str().unwrap()]).json();
    let report = journal();

    let formatted = it.push_as("formatter", &branch, "printf '\\n' >>src/mul.sh");
    let thread = it.hub().comment_on("src/mul.sh", "bob", "The second factor should default to 1.");
    it.hub().check(&formatted, "changes", Some("failure"), "CHANGES has no entry");
    it.script("test-writer", WRITES_DEFAULT_TEST).script("coder", WRITES_DEFAULT);
    assert_eq!(karajan(it, &["revise"]), Some(0));
    let (prompt, revised) = (it.prompt("coder.1.1"), it.pushed(&branch));
    for words in ["should default to 1", "CHANGES has no entry", "Whole numbers."] {
        assert!(prompt.contains(words), "no {words:?} in:\n{prompt}");
    }
    assert_eq!(it.git(&["rev-parse", &format!("{revised}^")]), formatted);
    let [_, answer] = &it.hub().thread(thread)[..] else { panic!("there is not one answer") };
    for words in ["It is `1` now.", &revised[..12], "tests/test_one.sh", "@\u{2060}bob"] {
        assert!(answer.contains(words), "no {words:?} in:\n{answer}");
    }

    let tidied = it.push_as("formatter", &branch, "printf '\\n' >>CHANGES");
    let main = it.push_as("bob", "main", "echo 'It adds.' >README.md");
    it.script("coder", "grep -q '^<<<<<<< ' README.md && put README.md 'It adds and multiplies.'");
    assert_eq!(karajan(it, &["sync"]), Some(0));
    let last = it.status();
    assert_eq!((&last["state"], &last["proof"]), (&"accepted".into(), &"red_green".into()));
    assert_eq!(
        (&last["base"], &last["commit"]),
        (&main.clone().into(), &it.pushed(&branch).into())
    );
    assert_eq!(it.git(&["rev-parse", &format!("{branch}^{{tree}}")]), last["tree"]);
    assert!(
        [&formatted, &revised, &tidied, &main].iter().all(|commit| it.has_commit(&branch, commit))
    );
    assert_eq!(it.delivered("README.md"), "It adds and multiplies.");
    assert!(it.hub().field("body").contains(last["tree"].as_str().unwrap()));

    let runs = it.runs();
    let calls: Vec<_> = runs.iter().map(|run| run["usage"]["calls"].as_u64().unwrap()).collect();
    assert_eq!(calls, [2, 4, 5]);
    assert!(runs[0]["parent"] == runs[1]["run"] && runs[1]["parent"] == first["run"]);
    assert_eq!(journal()["commit"], report["commit"]);
    it.karajan(&["revise"]).exits(0).says("no new comment");
    assert_eq!((it.runs().len(), it.hub().thread(thread).len()), (3, 2));
    assert_eq!((it.checkout(), it.survivors()), (checkout, Vec::new()));
}
